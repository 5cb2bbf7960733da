"""How many events sound at once. Intervals are half-open, so events that only touch, or have no length, add nothing."""

import numpy as np
from numpy.typing import ArrayLike

from synth.events.table import EventTable, Integers


def steps(clip: Integers, onset: Integers, offset: Integers) -> tuple[Integers, Integers, Integers, Integers]:
    """The stretches in which the number of sounding events is constant and not 0: their clip, start, end and level."""
    clips, times = np.concatenate([clip, clip]), np.concatenate([onset, offset])
    order = np.lexsort((times, clips))
    times = times[order]
    level = np.cumsum(np.where(order < len(clip), 1, -1))[:-1]
    kept = (level > 0) & (times[1:] > times[:-1])
    return clips[order[:-1][kept]], times[:-1][kept], times[1:][kept], level[kept]


def polyphony(table: EventTable) -> Integers:
    """The most events that sound at once in each clip."""
    clip, _, _, level = steps(table.clip, table.onset, table.offset)
    peaks = np.zeros(len(table.clips), np.int64)
    np.maximum.at(peaks, clip, level)
    return peaks


def time_at_levels(onset: ArrayLike, offset: ArrayLike, clip: Integers | None = None) -> Integers:
    """Entry k is the time, in the unit given, during which exactly k events sound; the last k is the polyphony.

    Entry 0 is 0, since the events don't tell how long their clip is. With `clip`, the times are summed over clips.
    """
    onsets, offsets = np.asarray(onset, np.int64), np.asarray(offset, np.int64)
    _, start, end, level = steps(np.zeros_like(onsets) if clip is None else clip, onsets, offsets)
    times = np.zeros(level.max(initial=0) + 1, np.int64)
    np.add.at(times, level, end - start)
    return times
