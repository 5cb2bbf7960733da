"""Which parts of a recording sound. Spans are half-open, in frames."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from synth.audio.io import Samples

Span: TypeAlias = tuple[int, int]

HOP_SECONDS = 0.0025
LONG_PAUSE_SECONDS = 1.0
SHORTEST_AMBIENCE_SECONDS = 0.1
_RANGE_DB = 45  # below the loudest moment
_STRAY = 10 ** (-25 / 10)  # a part this much weaker than its clip is a stray noise, not an event of the class
_SILENT = 1e-9  # a mean square of -90 dB re full scale: dither, at most
_SHORT_PAUSE_SECONDS = 0.05
_WINDOW = 20  # hops over which a noise floor is steady
_STEADY_SECONDS = 0.3


@dataclass(frozen=True)
class Envelope:
    """The mean square of each `hop` frames of a recording."""

    power: Samples
    hop: int
    rate: int
    frames: int

    def hops(self, seconds: float) -> float:
        return seconds * self.rate / self.hop

    def span(self, first: int, last: int) -> Span:
        return first * self.hop, min(last * self.hop, self.frames)


def sounding(envelope: Envelope, within: Span | None = None) -> list[tuple[Span, tuple[Span, ...]]]:
    """The events of a clip, each with its short pauses; none if it is silent.

    A pause of over a second parts two events. `within` is an annotated span, which stays one event.
    """
    low, high = within or (0, envelope.frames)
    base = low // envelope.hop
    power = envelope.power[base : -(-high // envelope.hop)]
    if not len(power) or power.max() <= _SILENT:
        return []
    threshold = max(power.max() * 10 ** (-_RANGE_DB / 10), _SILENT, _noise_ceiling(power, envelope))
    events: list[tuple[int, int, list[Span]]] = []
    for first, last in (_runs(power > threshold, bridging=envelope.hops(_SHORT_PAUSE_SECONDS)) + base).tolist():
        if events and (within or first - events[-1][1] <= envelope.hops(LONG_PAUSE_SECONDS)):
            start, stop, pauses = events[-1]
            pauses.append(envelope.span(stop, first))
            events[-1] = start, last, pauses
        else:
            events.append((first, last, []))
    events = [event for event in events if envelope.power[event[0] : event[1]].max() > power.max() * _STRAY]
    spans = (envelope.span(first, last) for first, last, _ in events)
    return [((max(a, low), min(b, high)), tuple(event[2])) for (a, b), event in zip(spans, events, strict=True)]


def steady(envelope: Envelope) -> list[tuple[Span, float]]:
    """The stretches of a background between digital silences, without fades at their ends, with their mean squares."""
    power = envelope.power
    stretches = []
    for first, last in _runs(power > max(power.mean(dtype=np.float64) * 1e-6, 1e-20)).tolist():
        # The hop next to a silence is partly silent.
        first, last = first + (first > 0), last - (last < len(power))
        if last - first >= max(envelope.hops(SHORTEST_AMBIENCE_SECONDS), _WINDOW):
            levels = _windows(power[first:last]).mean(axis=1)
            full = np.flatnonzero(levels >= np.quantile(levels, 0.25) / 2)
            first, last = first + int(full[0]) * _WINDOW, last - (len(levels) - 1 - int(full[-1])) * _WINDOW
            stretches.append((envelope.span(first, last), float(power[first:last].mean(dtype=np.float64))))
    return stretches


def _noise_ceiling(power: Samples, envelope: Envelope) -> float:
    """A level just above the recording's own steady noise, or 0 where it shows none.

    A quiet, level stretch is taken for noise if it outlasts the sound, comes back, or is very faint. One that only
    leads up to the sound is more likely part of it, as a drawer slides before it shuts.
    """
    windows = _windows(power)
    levels = windows.mean(axis=1)
    audible = np.flatnonzero(levels > _SILENT / 100)
    shortest = envelope.hops(_STEADY_SECONDS) / _WINDOW
    if len(audible) <= shortest:
        return 0
    floor = np.sort(levels[audible])[len(audible) // 10]
    runs = _runs((levels < floor * 4) & (levels > floor / 4), bridging=1).tolist()
    if not (long := [(first, last) for first, last in runs if last - first >= shortest]):
        return 0
    ceiling = 2 * max(float(windows[first + 1 : last - 1].max()) for first, last in long)
    recurs = long[-1][1] >= audible[-1] or sum(last - first >= shortest / 2 for first, last in runs) > 1
    return ceiling if ceiling < power.max() / (100 if recurs else 1000) else 0


def _windows(power: Samples) -> Samples:
    return power[: len(power) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)


def _runs(mask: NDArray[np.bool_], bridging: float = 0) -> NDArray[np.intp]:
    """The start and stop of each run of True, shape (runs, 2). Gaps of up to `bridging` don't end a run."""
    true = np.flatnonzero(mask)
    breaks = np.flatnonzero(np.diff(true) > bridging + 1)
    return np.stack([np.append(true[:1], true[breaks + 1]), np.append(true[breaks], true[-1:]) + 1], axis=1)
