"""The PSD-ROC and its area, the polyphonic sound detection score (Bilen et al. 2020)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from synth.errors import SynthError
from synth.events.table import SECOND
from synth.metrics.thresholds import Detections
from synth.metrics.timeline import Floats, Ints, Spans, covered, overlapping, run_ends, run_starts, share, totals

_HOUR = 3600 * SECOND
_MOST_PAIRS = 1_000_000
_FULL_COST = 2**40
"""`max_efpr` in the whole units that false positives are added in, so that additions and removals cancel exactly."""


@dataclass(frozen=True)
class Scenario:
    """The three tolerance criteria, the costs of cross-triggers and of uneven classes, and false positives per hour."""

    dtc: float
    gtc: float
    cttc: float = 0.3
    alpha_ct: float = 0.0
    alpha_st: float = 1.0
    max_efpr: float = 100.0

    def __post_init__(self) -> None:
        ranges = {"cttc": (1e-6, 1), "alpha_ct": (0, 1), "alpha_st": (0, 1000), "max_efpr": (0.001, 1_000_000)}
        for name, (low, high) in ranges.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise SynthError(f"--{name.replace('_', '-')} {value:g} is out of range; give {low:g} to {high:,}")


SCENARIOS = {1: Scenario(dtc=0.7, gtc=0.7), 2: Scenario(dtc=0.1, gtc=0.1, alpha_ct=0.5)}


@dataclass(frozen=True)
class Psds:
    """The score, None without reference events, and each class's own.

    The curve holds `etpr[i]` from `efpr[i]` false positives an hour up to the next.
    """

    psds: float | None
    per_class: dict[str, float]
    efpr: Floats
    etpr: Floats

    def to_dict(self) -> dict[str, Any]:
        return {"psds": self.psds, "per_class": {label: {"psds": area} for label, area in self.per_class.items()}}


class Roc:
    """Each class's hits and cost as step functions of the threshold, added up over the detections given so far.

    `reference` is sorted and disjoint, in the groups clip × number of labels + label. `duration` is microseconds.
    """

    def __init__(self, reference: Spans, labels: tuple[str, ...], duration: float, scenario: Scenario) -> None:
        self.labels, self.scenario = labels, scenario
        cells, cell = np.unique(reference.group, return_inverse=True)
        self.cell_clip, self.cell_label = np.divmod(cells, len(labels))
        self.cells = reference.regrouped(cell)
        label = self.cell_label[cell]
        by_clip = reference.regrouped(self.cell_clip[cell])
        self.events = {number: by_clip[label == number] for number in np.unique(label).tolist()}
        self.steps = {number: (np.zeros(0), *np.zeros((2, 0), np.int64)) for number in self.events}

        hourly = _HOUR * _FULL_COST / scenario.max_efpr
        self.false_cost = hourly / duration
        sounding = np.maximum(totals(label, reference.length, len(labels)), 1)
        self.trigger_cost = hourly / sounding * scenario.alpha_ct / max(len(self.events) - 1, 1)

    def add(self, detections: Detections) -> None:
        """All detections of one class in one clip at one threshold must come in the same call."""
        if (events := self.events.get(detections.label)) is None or not len(spans := detections.spans):
            return
        relevant = covered(spans, by=events) >= share(spans.length, self.scenario.dtc, up=True)
        false = detections[~relevant]
        cost = np.rint(np.minimum(self.false_cost + self._triggers(false), 2 * _FULL_COST)).astype(np.int64)
        at, hits = self._hit_changes(events, detections[relevant])
        thresholds, costs, gains = self.steps[detections.label]
        self.steps[detections.label] = _compacted(
            np.concatenate([thresholds, false.high, false.low, at]),
            np.concatenate([costs, cost, -cost, np.zeros_like(hits)]),
            np.concatenate([gains, np.zeros(2 * len(cost), np.int64), hits]),
        )

    def area(self) -> Psds:
        """The mean of the classes' curves less `alpha_st` standard deviations, integrated up to `max_efpr`."""
        curves = {self.labels[label]: self._curve(label) for label in self.events}
        if not curves:
            return Psds(None, {}, np.zeros(0), np.zeros(0))
        cost = np.concatenate([cost for cost, _ in curves.values()])
        order = np.argsort(cost, kind="stable")
        last = run_ends(cost[order])
        rises = (np.concatenate([np.diff(rate**power, prepend=0) for _, rate in curves.values()]) for power in (1, 2))
        mean, mean_square = (np.cumsum(rise[order])[last] / len(curves) for rise in rises)
        variance = mean_square - mean**2
        deviation = np.sqrt(np.where(variance > 1e-13, variance, 0))  # the root would magnify rounding errors
        cost, etpr = cost[order][last], np.clip(mean - self.scenario.alpha_st * deviation, 0, 1)
        per_class = {label: _area(*curve) for label, curve in curves.items()}
        return Psds(_area(cost, etpr), per_class, cost * self.scenario.max_efpr, etpr)

    def _curve(self, label: int) -> tuple[Floats, Floats]:
        """The costs, as shares of `max_efpr`, at which the class's best rate of hits rises, and that rate."""
        cost, hits = (np.append(0, np.cumsum(changes)) for changes in self.steps[label][1:])
        order = np.argsort(cost, kind="stable")
        best = np.maximum.accumulate(hits[order])
        rises = run_starts(best)
        return cost[order][rises] / _FULL_COST, best[rises] / len(self.events[label])

    def _triggers(self, false: Detections) -> Floats:
        """What each false positive costs for the other classes of its clip that it cross-triggers."""
        spans, cost = false.spans, np.zeros(len(false.spans))
        if not self.scenario.alpha_ct or not len(spans):
            return cost
        first = np.searchsorted(self.cell_clip, spans.group, "left")
        number = np.searchsorted(self.cell_clip, spans.group, "right") - first
        needed = share(spans.length, self.scenario.cttc, up=True)
        nearby = self.cells[np.arange(*np.searchsorted(self.cells.group, [first.min(), (first + number).max()]))]
        for rows in np.array_split(np.arange(len(spans)), 1 + number.sum() // _MOST_PAIRS):
            row = np.repeat(rows, number[rows])
            cell = np.arange(len(row)) + np.repeat(first[rows] + number[rows] - np.cumsum(number[rows]), number[rows])
            label = self.cell_label[cell]
            triggers = (covered(spans[row].regrouped(cell), by=nearby) >= needed[row]) & (label != false.label)
            cost += totals(row[triggers], self.trigger_cost[label[triggers]], len(spans))
        return cost

    def _hit_changes(self, events: Spans, relevant: Detections) -> tuple[Floats, Ints]:
        """The thresholds at which the number of hits changes on the way down, and by how much.

        An event within one detection is a hit outright. Only the two events at a detection's ends can be covered
        in part, and their coverage is followed from threshold to threshold.
        """
        spans = relevant.spans
        first, stop = overlapping(events, spans)
        cut_first = (events.onset[first] < spans.onset) | (events.offset[first] > spans.offset)
        cut_last = (stop - 1 > first) & (events.offset[stop - 1] > spans.offset)
        whole = stop - first - cut_first - cut_last

        partial = relevant[np.concatenate([np.flatnonzero(cut_first), np.flatnonzero(cut_last)])]
        event = np.concatenate([first[cut_first], stop[cut_last] - 1])
        ends = np.minimum(events.offset[event], partial.spans.offset)
        time = ends - np.maximum(events.onset[event], partial.spans.onset)
        event, at, time = np.tile(event, 2), np.concatenate([partial.high, partial.low]), np.concatenate([time, -time])
        order = np.lexsort((-at, event))
        hit = np.cumsum(time[order]) >= share(events.length, self.scenario.gtc, up=True)[event[order]]
        change = np.diff(hit.astype(np.int64), prepend=0)
        thresholds = np.concatenate([relevant.high, relevant.low, at[order]])
        changes = np.concatenate([whole, -whole, change])
        return thresholds[changes != 0], changes[changes != 0]


def _compacted(threshold: Floats, cost: Ints, hits: Ints) -> tuple[Floats, Ints, Ints]:
    """These changes with one entry per threshold, in falling order.

    Further clips can only add to a cost, so thresholds already past `max_efpr` are levelled and need no entries.
    That bounds the size, however many scores there are.
    """
    order = np.argsort(-threshold)
    threshold = threshold[order]
    last = np.flatnonzero(run_ends(threshold))
    cost, hits = np.cumsum(cost[order])[last], np.cumsum(hits[order])[last]
    beyond = cost > _FULL_COST
    cost[beyond], hits[beyond] = _FULL_COST + 1, 0
    cost, hits = np.diff(cost, prepend=0), np.diff(hits, prepend=0)
    changed = (cost != 0) | (hits != 0)
    return threshold[last[changed]], cost[changed], hits[changed]


def _area(cost: Floats, rate: Floats) -> float:
    return float(np.sum(np.diff(cost, append=1) * rate))
