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
    owner = _Contest(np.column_stack([first, stop, low, high])[rivals].tolist(), offset).settle()
    partner[rivals[list(owner.values())]] = list(owner)
    return partner


class _Contest:
    """References that compete for estimates. Each has a window: its `first`, `stop`, `low` and `high`."""

    def __init__(self, windows: list[list[int]], offset: Ints) -> None:
        self.windows, self.offset = windows, offset
        self.owner: dict[int, int] = {}
        # Flags in bytes, because `find` skips a long run of cleared ones at once.
        self.free = bytearray(b"\1") * len(offset)
        self.unseen = bytearray(b"\1") * len(offset)

    def settle(self) -> dict[int, int]:
        """The reference that gets each estimate in a maximum matching."""
        for reference in [reference for reference in range(len(self.windows)) if not self._take_free(reference)]:
            self._augment(reference)
        return self.owner

    def _take_free(self, reference: int) -> bool:
        start, stop, low, high = self.windows[reference]
        size = _FIRST_SCAN
        while (start := self.free.find(1, start, stop)) >= 0:
            if low <= self.offset[start] <= high:
                self.free[start], self.owner[start] = False, reference
                return True
            end = min(start + size, stop)
            start, size = next(iter(self._fitting(start, end, low, high, self.free)), end), 4 * size
        return False

    def _augment(self, root: int) -> None:
        """Give `root` an estimate along the shortest chain of references that can each move to another.

        What a failed search has seen can never be part of such a chain, so it stays marked.
        """
        claims: dict[int, tuple[int, int]] = {}  # by estimate: the reference that wants it, and the one it would free
        queue = [(root, -1)]
        for claim in queue:
            start, stop, low, high = self.windows[claim[0]]
            for estimate in self._fitting(start, stop, low, high, self.unseen):
                claims[estimate], self.unseen[estimate] = claim, False
                if self.free[estimate]:
                    self.free[estimate] = False
                    self._move(estimate, claims)
                    return
                queue.append((self.owner[estimate], estimate))

    def _move(self, estimate: int, claims: dict[int, tuple[int, int]]) -> None:
        while estimate >= 0:
            reference, freed = claims[estimate]
            self.owner[estimate], estimate = reference, freed
        for seen in claims:
            self.unseen[seen] = True

    def _fitting(self, start: int, stop: int, low: int, high: int, among: bytearray) -> list[int]:
        """The estimates in [start, stop) that are marked in `among` and end in [low, high]."""
        if (start := among.find(1, start, stop)) < 0:
            return []
        offset, marked = self.offset[start:stop], np.frombuffer(among, bool, stop - start, start)
        found: list[int] = (start + ((low <= offset) & (offset <= high) & marked).nonzero()[0]).tolist()
        return found
