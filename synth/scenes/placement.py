"""Onsets that give an exact polyphony, by construction. Times are samples.

Events are bound into peaks or left single, put in a random order and packed as early as the rules allow. The time
left over is then dealt out at random between them. That only ever moves a later cluster further from an earlier one,
so no rule can break. If the packing is too long, the next of a few ever tighter designs is used.
"""

import random
from bisect import insort
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeAlias

from synth.scenes import peaks
from synth.scenes.peaks import Cluster

Window: TypeAlias = tuple[int, int]

_LOOKAHEAD = 24


@dataclass(frozen=True)
class Demand:
    """Events to place, by their `lengths` and `classes`, and the rules for it."""

    lengths: Sequence[int]
    classes: Sequence[int]
    polyphony: int
    in_peaks: int
    """At least this many events take part in a peak."""
    gap: int
    """The least time between two events of a class."""
    windows: Sequence[Window]
    """The parts of the scene that the events may use, at least `gap` apart."""


class _Design(NamedTuple):
    clusters: list[Cluster]
    crowded: bool = False
    """Whether the polyphony may be reached by chance too, and clusters may jump the queue to fill a hole."""


def place(demand: Demand, rng: random.Random) -> list[int] | None:
    """Each event's onset, or None if they don't fit."""
    if sum(demand.lengths) > demand.polyphony * sum(stop - start for start, stop in demand.windows):
        return None
    for design in _designs(demand, rng):
        packings = [
            (_pack(clusters, demand, design.crowded), window)
            for clusters, window in zip(_share_out(design.clusters, demand, rng), demand.windows, strict=True)
        ]
        if any(_end(packed, demand) > stop - start for packed, (start, stop) in packings):
            continue
        # Spreading out thins the peaks that arose by chance; where too few are left, the packing moves as a whole.
        for rigid in (False, True):
            placed = [event for packed, window in packings for event in _spread(packed, window, demand, rng, rigid)]
            if not design.crowded or peaks.taking_part(placed, demand.lengths, demand.polyphony) >= demand.in_peaks:
                return [onset for onset, _ in sorted(placed, key=lambda pair: pair[1])]
    return None


def _designs(demand: Demand, rng: random.Random) -> Iterator[_Design]:
    """Ways to cluster and order the events, from the most natural to the most compact."""
    lengths, size = demand.lengths, demand.polyphony
    singles = [[(0, event)] for event in range(len(lengths))]
    rng.shuffle(singles)
    if size == 1:
        yield _Design(singles)
    else:
        most = peaks.most_sets(size, demand.classes)
        count, shape = min(-(-demand.in_peaks // size), most), peaks.loose
        while True:
            sets = peaks.random_sets(count, size, demand.classes, rng)
            yield from _around([shape(members, lengths, rng) for members in sets], demand, rng)
            if count == most and shape is peaks.nested:
                break
            count, shape = min(count + 1 + count // 4, most), peaks.nested
        sets = peaks.matched_sets(size, lengths, demand.classes)
        yield from _around([peaks.nested(members, lengths, rng) for members in sets], demand, rng)
    # Without set peaks, short events can follow each other under a long one. Ending on short ones evens out the end.
    for shuffled in (len(singles) * 2 // 3, 0):
        yield _Design(singles[:shuffled] + sorted(singles[shuffled:], key=lambda one: -lengths[one[0][1]]), True)


def _around(clusters: list[Cluster], demand: Demand, rng: random.Random) -> Iterator[_Design]:
    """The design with these peaks and all other events single, if enough events can take part."""
    bound = {event for cluster in clusters for _, event in cluster}
    free = [event for event in range(len(demand.lengths)) if event not in bound]
    rng.shuffle(free)
    missing = demand.in_peaks - len(bound)
    for index, cluster in enumerate(clusters):
        for extra in range(min(missing, demand.polyphony - 1), 0, -1):
            members = [event for _, event in cluster] + free[:extra]
            if double := peaks.bridged(members, demand.polyphony, demand.lengths, demand.classes, demand.gap):
                clusters[index], free, missing = double, free[extra:], missing - extra
                break
    if missing <= 0:
        clusters += [[(0, event)] for event in free]
        rng.shuffle(clusters)
        yield _Design(clusters)


def _share_out(clusters: list[Cluster], demand: Demand, rng: random.Random) -> list[list[Cluster]]:
    """The clusters of each window, in their order. A window's chance goes with the room that it has left."""
    if len(demand.windows) == 1:
        return [clusters]
    room = [stop - start for start, stop in demand.windows]
    spans = [_end([cluster], demand) for cluster in clusters]
    chosen = {}
    for index in sorted(range(len(clusters)), key=lambda index: -spans[index]):
        spare = [max(left - spans[index] + 1, 0) for left in room]
        chosen[index] = rng.choices(range(len(room)), spare)[0] if any(spare) else room.index(max(room))
        room[chosen[index]] -= spans[index] + demand.gap
    return [[cluster for i, cluster in enumerate(clusters) if chosen[i] == window] for window in range(len(room))]


def _pack(clusters: list[Cluster], demand: Demand, crowded: bool) -> list[Cluster]:
    """The clusters moved to their earliest onsets, none starting before an event of an earlier one."""
    lengths, classes = demand.lengths, demand.classes
    company = demand.polyphony - (1 if crowded else 2)  # earlier events that may still sound when one starts
    offsets = [0] * demand.polyphony  # the latest so far, ascending
    class_free: dict[int, int] = defaultdict(int)
    last_onset = 0

    def earliest(cluster: Cluster) -> int:
        start = last_onset
        for rank, (delay, event) in enumerate(cluster):
            start = max(start, class_free[classes[event]] - delay, offsets[-1 - max(company - rank, 0)] - delay)
        return start

    queue, packed = deque(clusters), []
    while queue:
        cluster = min(islice(queue, _LOOKAHEAD), key=earliest) if crowded else queue[0]
        queue.remove(cluster)
        start = earliest(cluster)
        packed.append([(start + delay, event) for delay, event in cluster])
        for last_onset, event in packed[-1]:
            insort(offsets, last_onset + lengths[event])
            del offsets[0]
            class_free[classes[event]] = last_onset + lengths[event] + demand.gap
    return packed


def _end(packed: list[Cluster], demand: Demand) -> int:
    return max((onset + demand.lengths[event] for cluster in packed for onset, event in cluster), default=0)


def _spread(packed: list[Cluster], window: Window, demand: Demand, rng: random.Random, rigid: bool) -> Cluster:
    """Onset and position of each event, once the window's spare time is dealt out."""
    start, stop = window
    choices = stop - start - _end(packed, demand) + 1
    shifts = sorted(int(rng.random() * choices) for _ in (packed[:1] if rigid else packed))
    shifts *= len(packed) if rigid else 1
    placed = [(onset + shift, e) for cluster, shift in zip(packed, shifts, strict=True) for onset, e in cluster]
    # Packing leans to the start, so half of the scenes are packed from the end.
    if rng.random() < 0.5:
        return [(start + onset, event) for onset, event in placed]
    return [(stop - onset - demand.lengths[event], event) for onset, event in placed]
