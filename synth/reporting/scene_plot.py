"""One scene as a figure: its spectrogram over the timeline of its events."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from synth.reporting import style
from synth.reporting.excerpts import Excerpt, Mark

_LOOKS: dict[str, dict[str, Any]] = {
    "event": {"facecolor": style.BLUE, "edgecolor": style.BLUE},
    "hit": {"facecolor": style.BLUE, "edgecolor": style.BLUE},
    "miss": {"facecolor": "white", "edgecolor": style.INK},
    "false_alarm": {"facecolor": "#fde3c8", "edgecolor": style.VERMILION, "hatch": "//////"},
}
_KEY = {"hit": "hit", "miss": "miss (upper row)", "false_alarm": "false alarm (lower row)"}


def scene(excerpt: Excerpt, marks: list[Mark], title: str, *, judged: bool) -> Figure:
    """If the marks were `judged`, each class has the reference above the detections."""
    marks = excerpt.within(marks)
    labels = sorted({mark.label for mark in marks}, key=str.casefold)
    lanes = (0.25 if judged else 0.19) * len(labels)
    with style.canvas(2.3 + lanes, 8) as figure:
        grid = figure.add_gridspec(2 if labels else 1, height_ratios=[1.6, lanes] if labels else None)
        axes = spectrum = figure.add_subplot(grid[0])
        span = excerpt.start, max(excerpt.stop, excerpt.start + 0.001)
        spectrum.imshow(
            excerpt.spectrogram(), "magma", aspect="auto", origin="lower", extent=(*span, 0, 1), vmin=0, vmax=1
        )
        ticks = excerpt.frequency_ticks()
        spectrum.set_yticks(list(ticks.values()), [f"{name} kHz" for name in ticks])
        spectrum.set_title(style.short(title, 110))
        spectrum.spines[:].set_visible(False)
        if labels:
            axes = figure.add_subplot(grid[1], sharex=spectrum)
            spectrum.tick_params(bottom=False, labelbottom=False)
            _timeline(axes, marks, labels, judged)
        axes.set(xlim=span, xlabel="Time (s)")
        if judged:
            keys = [Patch(**_LOOKS[outcome], linewidth=0.8, label=name) for outcome, name in _KEY.items()]
            figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
    return figure


def _timeline(axes: Axes, marks: list[Mark], labels: list[str], judged: bool) -> None:
    bars: dict[tuple[str, str, str], list[tuple[float, float]]] = {}
    for mark in marks:
        bars.setdefault((mark.label, mark.side, mark.outcome), []).append((mark.onset, mark.offset - mark.onset))
    for lane in range(0, len(labels), 2):
        axes.axhspan(lane - 0.5, lane + 0.5, color=style.WASH, linewidth=0, zorder=0)
    for (label, side, outcome), spans in bars.items():
        top, height = (-0.3, 0.6) if not judged else (-0.39, 0.33) if side == "reference" else (0.06, 0.33)
        axes.broken_barh(spans, (labels.index(label) + top, height), linewidth=0.7, **_LOOKS[outcome])
    style.name_rows(axes, labels)
    axes.grid(axis="x")
