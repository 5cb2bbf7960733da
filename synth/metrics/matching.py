"""Maximum one-to-one matching of events that fit in time.

Candidate pairs are never listed, so memory stays linear even when thousands of events share one collar.
Events are sorted first, so the matching does not depend on their order, nor on the events of other groups.
"""

import numpy as np

from synth.metrics.timeline import Ints, Mask, Spans, search, share

_TRIMMING_ROUNDS = 6
_FIRST_SCAN = 256


def match(reference: Spans, estimate: Spans, *, collar: int, offset_ratio: float | None = None) -> tuple[Ints, Ints]:
    """As many pairs as possible, as indices into `reference` and into `estimate`.

    A pair shares its group, and its onsets lie at most `collar` apart. With `offset_ratio`, its offsets also lie
    within the larger of the collar and that share of the reference's length.
    """
    reference_order, estimate_order = reference.order(), estimate.order()
    reference, estimate = reference[reference_order], estimate[estimate_order]
    first = search(estimate.group, estimate.onset, reference.group, reference.onset - collar, "left")
    stop = search(estimate.group, estimate.onset, reference.group, reference.onset + collar, "right")
    near = np.flatnonzero(stop > first)
    reference, first, stop = reference[near], first[near], stop[near]
    if offset_ratio is None:
        partner = _earliest_free(first, stop)
    else:
        slack = np.maximum(collar, share(reference.length, offset_ratio))
        partner = _with_offsets(first, stop, reference.offset - slack, reference.offset + slack, estimate.offset)
    found = partner >= 0
    return reference_order[near[found]], estimate_order[partner[found]]


def _earliest_free(first: Ints, stop: Ints) -> Ints:
    """Each reference's partner in [first, stop), or -1. The windows only move forward, so greed is optimal."""
    partner, free = [], 0
    for start, end in zip(first.tolist(), stop.tolist(), strict=True):
        if free < start:
            free = start
        partner.append(free if free < end else -1)
        free += free < end
    return np.array(partner, np.int64)


def _with_offsets(first: Ints, stop: Ints, low: Ints, high: Ints, offset: Ints) -> Ints:
    """Each reference's partner in [first, stop) whose offset lies in [low, high], or -1."""

    def fits(references: Ints, estimates: Ints) -> Mask:
        return (low[references] <= offset[estimates]) & (offset[estimates] <= high[references])

    cluster = np.cumsum(first >= np.append(0, stop[:-1]))
    first, stop = first.copy(), stop.copy()
    trimming = np.arange(len(first))
    for _ in range(_TRIMMING_ROUNDS):
        head, tail = ~fits(trimming, first[trimming]), ~fits(trimming, stop[trimming] - 1)
        first[trimming] += head
        stop[trimming] -= tail
        trimming = trimming[(head | tail) & (first[trimming] < stop[trimming])]

    # An estimate that only one reference can take belongs to it. That settles nearly all events of real data.
    hopeful = np.flatnonzero(first < stop)
    opened, closed = (np.bincount(ends[hopeful], minlength=len(offset) + 1) for ends in (first, stop))
    alone = (np.cumsum(opened - closed)[first[hopeful]] == 1) & fits(hopeful, first[hopeful])
    partner = np.full(len(first), -1)
    partner[hopeful[alone]] = first[hopeful[alone]]

    rivals = hopeful[~alone]
    contest = _Contest(np.column_stack([first, stop, low, high])[rivals].tolist(), offset)
    start = 0
    for size in np.unique(cluster[rivals], return_counts=True)[1].tolist():
        contest.settle(list(range(start, start + size)))
        start += size
    partner[rivals[list(contest.owner.values())]] = list(contest.owner)
    return partner


class _Contest:
    """References that compete for estimates, matched along augmenting paths (Pothen and Fan's method)."""

    def __init__(self, windows: list[list[int]], offset: Ints) -> None:
        self.windows, self.offset = windows, offset
        self.owner: dict[int, int] = {}
        self.free = bytearray(b"\1") * len(offset)
        self.unseen = bytearray(b"\1") * len(offset)
        self.seen: list[int] = []

    def settle(self, waiting: list[int]) -> None:
        """Match as many of these references as possible. No others may compete with them."""
        while waiting:
            unmatched = [reference for reference in waiting if not self._augment(reference)]
            while self.seen:
                self.unseen[self.seen.pop()] = True
            waiting = unmatched if len(unmatched) < len(waiting) else []

    def _augment(self, root: int) -> bool:
        """Give `root` an estimate, moving others to their alternatives if need be."""
        references, estimates = [root], []
        found = self._fitting(root, self.free)
        while found < 0:
            contested = self._fitting(references[-1], self.unseen)
            if contested >= 0:
                self.unseen[contested] = False
                self.seen.append(contested)
                estimates.append(contested)
                references.append(self.owner[contested])
                found = self._fitting(references[-1], self.free)
            elif estimates:
                del references[-1], estimates[-1]
            else:
                return False
        self.free[found] = False
        self.owner.update(zip([*estimates, found], references, strict=True))
        return True

    def _fitting(self, reference: int, among: bytearray) -> int:
        """The first estimate that fits the reference and is marked in `among`, or -1."""
        start, stop, low, high = self.windows[reference]
        size = _FIRST_SCAN
        while (start := among.find(1, start, stop)) >= 0:
            if low <= self.offset[start] <= high:
                return start
            end = min(start + size, stop)
            offset = self.offset[start:end]
            fitting = (low <= offset) & (offset <= high) & np.frombuffer(among, bool, end - start, start)
            if best := int(fitting.argmax()):
                return start + best
            start, size = end, 4 * size
        return -1
