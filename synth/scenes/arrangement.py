"""Onsets for all of a scene's takes: those at set times, and the others around them."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from synth.scenes.placement import Demand, Window, place
from synth.scenes.takes import Take


@dataclass(frozen=True)
class Stage:
    """What the takes must fit into. Times are samples."""

    length: int
    overlap: float
    gap: int | None
    """The least time between two events of a class; None if they may overlap."""
    timed: Sequence[tuple[int, Take]]
    """The events at set times, with their onsets."""


def arrange(takes: Sequence[Take], polyphony: int | None, stage: Stage, rng: random.Random) -> list[int] | None:
    """The onsets of `takes` at this polyphony, or with overlap left to chance. None if they don't fit."""
    if not takes:
        return []
    if polyphony is None:
        return _by_chance(takes, stage, rng)
    number: dict[object, int] = {}
    classes = [number.setdefault(_kind(index, take, stage), len(number)) for index, take in enumerate(takes)]
    share = math.ceil(stage.overlap * (len(takes) + len(stage.timed)) - 1e-9)
    in_peaks = max(min(share, len(takes)), polyphony)
    lengths = [take.length for take in takes]
    return place(Demand(lengths, classes, polyphony, in_peaks, stage.gap or 0, _windows(stage.timed, stage)), rng)


def _by_chance(takes: Sequence[Take], stage: Stage, rng: random.Random) -> list[int] | None:
    """Each class is placed without regard to the others."""
    members: dict[object, list[int]] = defaultdict(list)
    for index, take in enumerate(takes):
        members[_kind(index, take, stage)].append(index)
    onsets = [0] * len(takes)
    for kind, indices in members.items():
        windows = _windows(((onset, take) for onset, take in stage.timed if take.event.label == kind), stage)
        lengths = [takes[index].length for index in indices]
        if (placed := place(Demand(lengths, [0] * len(indices), 1, 1, stage.gap or 0, windows), rng)) is None:
            return None
        for index, onset in zip(indices, placed, strict=True):
            onsets[index] = onset
    return onsets


def _kind(index: int, take: Take, stage: Stage) -> object:
    """Equal for takes that must stay apart."""
    return index if stage.gap is None else take.event.label


def _windows(timed: Iterable[tuple[int, Take]], stage: Stage) -> list[Window]:
    gap, start, windows = stage.gap or 0, 0, []
    for onset, take in sorted(timed, key=lambda pair: pair[0]):
        windows.append((start, onset - gap))
        start = max(start, onset + take.length + gap)
    return [(start, stop) for start, stop in [*windows, (start, stage.length)] if stop > start]
