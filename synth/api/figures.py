"""`synth.figures`: the report's figures as Matplotlib figures, made without pyplot."""

from pathlib import Path

from matplotlib.figure import Figure

from synth.api.evaluation import evaluate
from synth.api.references import Annotations
from synth.datasets.dataset import Dataset, open_dataset
from synth.errors import SynthError, counted, listing
from synth.events import names
from synth.files import PathLike, write_whole
from synth.metrics.detection import DetectionEvaluation
from synth.reporting import excerpts, scene_plot, style


def save(figure: Figure, path: PathLike) -> Path:
    """Write a figure as PNG, SVG or PDF, as the name ends. It appears whole or not at all."""
    path = Path(path)
    if (format := path.suffix.lower().removeprefix(".")) not in style.FORMATS:
        raise SynthError(f"{path}: a figure's name must end in one of {listing(f'.{end}' for end in style.FORMATS)}")
    write_whole(path, style.rendered(figure, format))
    return path


def scene(
    dataset: PathLike, clip: int | str = 0, estimate: "Annotations | None" = None, *, start: float | None = None
) -> Figure:
    """A clip's spectrogram over its events, and with an `estimate` over its hits, misses and false alarms.

    `clip` is a name, or a row of `clips.tsv`; with an estimate, a row of the test split. Of a clip that is longer
    than a minute, the busiest minute is shown, or the one from `start` seconds.
    """
    opened = open_dataset(dataset)
    name = _clip_name(opened, clip, "test" if estimate is not None and "test" in opened.splits else None)
    row = opened.clips.set_index("filename").loc[name]
    marks = []
    if estimate is not None:
        split = str(row["split"]) if opened.splits else None
        scored = evaluate(opened, estimate, task="detection", split=split, by=(), metrics=["event_onset"], resamples=0)
        assert isinstance(scored, DetectionEvaluation)
        marks = excerpts.judged_marks(scored, "event_onset", [name])[name]
    elif opened.task == "detection":
        marks = excerpts.reference_marks(opened.events(), name)
    excerpt = excerpts.Excerpt.of(opened.path / name, excerpts.busiest(marks) if start is None else start)
    return scene_plot.scene(excerpt, marks, names.stem(name), judged=estimate is not None)


def _clip_name(dataset: Dataset, clip: int | str, split: str | None) -> str:
    clips: list[str] = dataset.clips_of(None if isinstance(clip, str) else split)["filename"].tolist()
    if isinstance(clip, str):
        return clips[names.match_clips([clip], clips, where="the request", among=str(dataset.path))[0]]
    if not -len(clips) <= clip < len(clips):
        raise SynthError(f"there is no clip {clip} among {counted(len(clips), 'clip')}, which are counted from 0")
    return clips[clip]
