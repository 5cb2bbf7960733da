"""Peaks: sets of events of different classes that sound together for at least half the shortest of them.

Events are known by their position in `lengths` (samples) and `classes`.
"""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

Cluster: TypeAlias = list[tuple[int, int]]
"""Events that move as one: each one's onset, counted from the first, and its position; sorted."""


def random_sets(count: int, size: int, classes: Sequence[int], rng: random.Random) -> list[list[int]]:
    """`count` disjoint sets of `size` events of different classes, chosen blind to length; none if there aren't."""
    order = list(range(len(classes)))
    rng.shuffle(order)
    # No class can be in a set twice, and with no more than `count` of any, dealing the commonest first never fails.
    chosen: dict[int, list[int]] = defaultdict(list)
    missing = count * size
    for event in order:
        if missing and len(chosen[classes[event]]) < count:
            chosen[classes[event]].append(event)
            missing -= 1
    if missing:
        return []
    piles = [(-len(pile), rng.random(), pile) for pile in chosen.values()]
    heapq.heapify(piles)
    sets = []
    for _ in range(count):
        taken = [heapq.heappop(piles)[2] for _ in range(size)]
        sets.append([pile.pop() for pile in taken])
        for pile in filter(None, taken):
            heapq.heappush(piles, (-len(pile), rng.random(), pile))
    return sets


def most_sets(size: int, classes: Sequence[int]) -> int:
    """How many disjoint sets of `size` different classes there are at most."""
    counts = Counter(classes).values()
    return next(k for k in range(len(classes) // size, -1, -1) if sum(min(n, k) for n in counts) >= k * size)


def matched_sets(size: int, lengths: Sequence[int], classes: Sequence[int]) -> list[list[int]]:
    """Sets of events of about equal length, which waste the least time."""
    full: list[list[int]] = []
    filling: list[dict[int, int]] = []
    for event in sorted(range(len(lengths)), key=lambda event: -lengths[event]):
        members = next((members for members in filling if classes[event] not in members), None)
        if members is None:
            filling.append(members := {})
        members[classes[event]] = event
        if len(members) == size:
            filling.remove(members)
            full.append(list(members.values()))
    return full


def loose(members: list[int], lengths: Sequence[int], rng: random.Random) -> Cluster:
    """Each event anywhere that it covers a common core of half the shortest."""
    shortest = min(lengths[event] for event in members)
    core = min(shortest // 2 + 2, shortest)  # a sample to spare, for times rounded to microseconds
    return _cluster((-rng.randint(0, lengths[event] - core), event) for event in members)


def nested(members: list[int], lengths: Sequence[int], rng: random.Random) -> Cluster:
    """Each event inside all longer ones, so that the peak takes no more time than its longest."""
    pivot = rng.random()
    return _cluster((-round(pivot * lengths[event]), event) for event in members)


def bridged(members: list[int], size: int, lengths: Sequence[int], classes: Sequence[int], gap: int) -> Cluster | None:
    """Two peaks in a row from more than `size` events but fewer than twice that: the longest take part in both."""
    changing = len(members) - size
    counts = Counter(classes[event] for event in members)
    single = sorted((event for event in members if counts[classes[event]] == 1), key=lambda event: -lengths[event])
    shared = single[: size - changing]
    if len(shared) < size - changing or max(counts.values()) > 2:
        return None
    others = sorted((event for event in members if event not in shared), key=classes.__getitem__)
    half_gap = -(-gap // 2) if len(counts) < len(members) else 0
    cluster = _cluster(
        [(-lengths[event] // 2, event) for event in shared]
        + [(-half_gap - lengths[event], event) for event in others[::2]]
        + [(half_gap, event) for event in others[1::2]]
    )
    return cluster if taking_part(cluster, lengths, size) == len(members) else None


def taking_part(placed: Iterable[tuple[int, int]], lengths: Sequence[int], size: int) -> int:
    """How many events, given as onset and position, take part in a peak of `size`."""
    changes = sorted(change for onset, e in placed for change in ((onset, True, e), (onset + lengths[e], False, e)))
    sounding: set[int] = set()
    found: set[int] = set()
    since = 0
    for time, starts, event in changes:
        if len(sounding) == size and 2 * (time - since) >= min(lengths[other] for other in sounding):
            found |= sounding
        (sounding.add if starts else sounding.remove)(event)
        since = time
    return len(found)


def _cluster(placed: Iterable[tuple[int, int]]) -> Cluster:
    ordered = sorted(placed)
    return [(onset - ordered[0][0], event) for onset, event in ordered]
