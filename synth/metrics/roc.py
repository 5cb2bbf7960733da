"""The PSD-ROC and its area, the polyphonic sound detection score (Bilen et al. 2020)."""

from dataclasses import dataclass, field

import numpy as np

from synth.errors import SynthError
from synth.events.table import SECOND
from synth.metrics.areas import Area
from synth.metrics.bootstrap import Bootstrap, Origins
from synth.metrics.curves import centred, class_estimates, thinned
from synth.metrics.estimates import ratio
from synth.metrics.steps import FULL_COST, Changes, Curve, Steps
from synth.metrics.thresholds import Detections
from synth.metrics.timeline import Floats, Ints, Spans, covered, overlapping, run_ends, share, totals

_HOUR = 3600 * SECOND
_MOST_PAIRS = 1_000_000
_GRID = 50
"""Steps of cost in a curve that is resampled."""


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
class Psds(Area):
    """The score, which is undefined without reference events, and each class's own.

    The curve holds `etpr[i]` from `efpr[i]` false positives an hour up to the next.
    """

    name = class_name = "psds"

    efpr: Floats = field(repr=False)
    etpr: Floats = field(repr=False)

    @property
    def psds(self) -> float | None:
        return self.estimate.value


class Roc:
    """Each class's hits and cost as step functions of the threshold, added up over the detections given so far.

    `reference` is sorted and disjoint, in the groups clip × number of labels + label, and has only the clips that
    `sample` has chosen. `durations` has the microseconds of all.
    """

    def __init__(
        self, reference: Spans, labels: tuple[str, ...], durations: Floats, scenario: Scenario, sample: Bootstrap
    ) -> None:
        self.labels, self.scenario, self.durations, self.sample = labels, scenario, durations, sample
        cells, cell = np.unique(reference.group, return_inverse=True)
        self.cell_clip, self.cell_label = np.divmod(cells, len(labels))
        self.cells = reference.regrouped(cell)
        label = self.cell_label[cell]
        by_clip = reference.regrouped(self.cell_clip[cell])
        self.events = {number: by_clip[label == number] for number in np.unique(label).tolist()}

        hourly = _HOUR * FULL_COST / scenario.max_efpr
        self.false_cost = hourly / max(durations[sample.chosen].sum(), 1)
        sounding = np.maximum(totals(label, reference.length, len(labels)), 1)
        self.trigger_cost = hourly / sounding * scenario.alpha_ct / max(len(self.events) - 1, 1)

        # A resample may have fewer false positives than the data, by a few times the root of their number.
        self.resampled = sample.design.size > 1
        margin = min(1.1 + 4 * np.sqrt(self.false_cost / FULL_COST), 20) if self.resampled else 1
        self.details = 1
        if sample.blocks:
            self.details = int(durations.max() // SECOND) + 2
        elif sample.jackknives and sample.placed:
            self.details = len(sample.placed) + 1
        self.limit = round(margin * FULL_COST)
        self.steps = {number: Steps(self.limit, itemized=self.resampled) for number in self.events}

    def floors(self, peaks: Floats) -> Floats:
        """For each class, a threshold at and below which it has too many false positives to matter.

        `peaks` is the highest score of each class in each clip. A clip without the class has a false positive as soon
        as the threshold is down to that.
        """
        peaks = peaks.copy()
        peaks[self.cell_clip, self.cell_label] = -np.inf
        peaks = peaks[self.sample.chosen]
        allowed = int(self.limit // np.rint(self.false_cost).clip(1))
        floors = np.full(len(self.labels), np.inf)
        scored = list(self.events)
        floors[scored] = -np.partition(-peaks[:, scored], allowed, axis=0)[allowed] if allowed < len(peaks) else -np.inf
        return floors

    def add(self, detections: Detections) -> None:
        """All detections of one class in one clip at one threshold must come in the same call."""
        events, spans = self.events.get(detections.label), detections.spans
        if events is None or not len(spans):
            return
        relevant = covered(spans, by=events) >= share(spans.length, self.scenario.dtc, up=True)
        false = detections[~relevant]
        cost = np.rint(np.minimum(self.false_cost + self._triggers(false), 2 * self.limit)).astype(np.int64)
        costs = Changes.while_present(false, self._items(false), cost)
        self.steps[detections.label].add(costs, self._hit_changes(events, detections[relevant]))

    def area(self) -> Psds:
        """The mean of the classes' curves less `alpha_st` standard deviations, integrated up to `max_efpr`."""
        design = self.sample.design
        curves = {label: self.steps[label].curve() for label in self.events}
        if not curves:
            return Psds(design.estimate(np.full(design.size, np.nan)), {}, np.zeros(0), np.zeros(0))
        exact = [curve.within_budget(len(self.events[label])) for label, curve in curves.items()]
        cost, etpr = self._effective(exact)
        overall, classes = self._draws(curves) if self.resampled else (np.zeros(1), np.zeros((len(curves), 1)))
        pairs = zip(classes, exact, strict=True)
        classes = np.array([centred(draws, _area(*curve), design) for draws, curve in pairs])
        per_class = class_estimates(classes, [self.labels[label] for label in curves], self.sample)
        estimate = design.estimate(centred(overall, _area(cost, etpr), design))
        return Psds(estimate, per_class, cost * self.scenario.max_efpr, etpr)

    def _effective(self, curves: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
        cost = np.concatenate([cost for cost, _ in curves])
        order = np.argsort(cost, kind="stable")
        last = run_ends(cost[order])
        rises = (np.concatenate([np.diff(rate**power, prepend=0) for _, rate in curves]) for power in (1, 2))
        mean, mean_square = (np.cumsum(rise[order])[last] / len(curves) for rise in rises)
        return cost[order][last], self._penalized(mean, mean_square)

    def _penalized(self, mean: Floats, mean_square: Floats) -> Floats:
        variance = mean_square - mean**2
        deviation = np.sqrt(np.where(variance > 1e-13, variance, 0))  # the root would magnify rounding errors
        return np.clip(mean - self.scenario.alpha_st * deviation, 0, 1)

    def _draws(self, curves: dict[int, Curve]) -> tuple[Floats, Floats]:
        """Of the score and of each class's own, from coarse curves on a grid of costs."""
        clips = np.arange(len(self.durations))
        duration = self.sample.time_in(Spans(clips, np.zeros_like(clips), self.durations.astype(np.int64)))
        unit = np.maximum(duration, 1) / max(duration[0], 1) * FULL_COST / _GRID
        draw = np.arange(len(unit))
        sums, squares, present, classes = *np.zeros((2, _GRID, len(unit))), np.zeros(len(unit)), []
        for label, curve in curves.items():
            cost, hits, n_events = self._counts(label, np.sort(curve.threshold[thinned(curve.hits)])[::-1])
            rates = np.zeros((_GRID + 1) * len(unit))
            place = np.rint(np.clip(cost / unit, 0, _GRID)).astype(np.int64) * len(unit) + draw
            np.maximum.at(rates, place.ravel(), (hits / np.maximum(n_events, 1e-9)).ravel())
            rate = np.maximum.accumulate(rates.reshape(_GRID + 1, -1)[:-1])
            sums += rate
            squares += rate * rate
            present += n_events > 0
            classes.append(np.where(n_events > 0, rate.mean(axis=0), np.nan))
        return self._penalized(ratio(sums, present), ratio(squares, present)).mean(axis=0), np.array(classes)

    def _counts(self, label: int, thresholds: Floats) -> tuple[Floats, Floats, Floats]:
        """Draws of a class's cost and hits at each of these falling thresholds, and of its number of events."""
        events, steps, size = self.events[label], self.steps[label], len(thresholds)
        point, item, amount = steps.costs.by_point(thresholds)
        clip, detail = np.divmod(item, self.details)
        origins = Origins(detail - 1, detail * SECOND) if self.details > 1 else None
        (cost,) = self.sample.sums(clip, [amount], point, size, origins)

        point, first, amount = steps.hits.by_point(thresholds)
        width = len(events) + 1
        gained = np.cumsum(totals(point * width + first, amount, (size + 1) * width).reshape(-1, width), axis=1)[:, :-1]
        gained[size] = 1
        point, event = np.nonzero(gained)
        origins = self.sample.origins(events, np.full(len(events), label), self.labels)
        values = [gained[point, event]]
        (hits,) = self.sample.sums(events.group[event], values, point, size + 1, origins and origins[event])
        return np.cumsum(cost, axis=0), np.cumsum(hits[:size], axis=0), hits[size]

    def _items(self, false: Detections) -> Ints:
        """For resampling: each false positive's clip × `details`, plus its second, or 1 + the sound behind it."""
        spans = false.spans
        origins = self.sample.origins(spans, np.full(len(spans), false.label), self.labels)
        if origins is None:
            return spans.group * self.details
        detail = np.minimum(origins.time // SECOND, self.details - 1) if self.sample.blocks else origins.event + 1
        return spans.group * self.details + detail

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

    def _hit_changes(self, events: Spans, relevant: Detections) -> Changes:
        """The thresholds at which the number of hits changes on the way down, and by how much.

        An event within one detection is a hit outright. Only the two events at a detection's ends can be covered
        in part, and their coverage is followed from threshold to threshold.
        """
        spans = relevant.spans
        first, stop = overlapping(events, spans)
        cut_first = (events.onset[first] < spans.onset) | (events.offset[first] > spans.offset)
        cut_last = (stop - 1 > first) & (events.offset[stop - 1] > spans.offset)
        covering = np.flatnonzero(stop - cut_last > first + cut_first)
        ones = np.ones(len(covering), np.int64)

        partial = relevant[np.concatenate([np.flatnonzero(cut_first), np.flatnonzero(cut_last)])]
        event = np.concatenate([first[cut_first], stop[cut_last] - 1])
        ends = np.minimum(events.offset[event], partial.spans.offset)
        time = ends - np.maximum(events.onset[event], partial.spans.onset)
        event, at, time = np.tile(event, 2), np.concatenate([partial.high, partial.low]), np.concatenate([time, -time])
        order = np.lexsort((-at, event))
        hit = np.cumsum(time[order]) >= share(events.length, self.scenario.gtc, up=True)[event[order]]
        change = np.diff(hit.astype(np.int64), prepend=0)
        at, event, change = at[order][change != 0], event[order][change != 0], change[change != 0]
        return Changes.joined(
            Changes.while_present(relevant[covering], (first + cut_first)[covering], ones),
            Changes.while_present(relevant[covering], (stop - cut_last)[covering], -ones),
            Changes(at, event, change),
            Changes(at, event + 1, -change),
        )


def _area(cost: Floats, rate: Floats) -> float:
    return float(np.sum(np.diff(cost, append=1) * rate))
