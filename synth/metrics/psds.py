"""The evaluation of a detector over all its thresholds: PSDS, overall and by condition."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from synth.errors import SynthError
from synth.events.table import EventTable, ScoreTable
from synth.metrics.alignment import Classes, estimate_clips, missing_clips, unknown_labels, used_labels
from synth.metrics.areas import AreaEvaluation
from synth.metrics.conditions import Conditions
from synth.metrics.roc import Psds, Roc, Scenario
from synth.metrics.thresholds import Detections, from_confidences, from_operating_points, from_score_tables
from synth.metrics.timeline import Floats, Ints, Mask, Spans, merged


@dataclass(frozen=True)
class Cleanup:
    """The events that PSDS can't take as they are: those merged into another of their class, and those of no length."""

    merged: int = 0
    zero_length: int = 0


@dataclass(frozen=True, eq=False)
class PsdsEvaluation(AreaEvaluation[Psds]):
    """`psds` and its `interval`, the curve and classes in `overall`, and the same in `by[column][value]`.

    `n_operating_points` is None for scores and confidences. `missing_clips` are in no point, or have no table.
    """

    scenario: Scenario
    n_operating_points: int | None
    reference: Cleanup
    estimate: Cleanup

    @property
    def psds(self) -> float | None:
        return self.overall.psds

    def to_dict(self) -> dict[str, Any]:
        """The document that `synth evaluate --psds N --json` prints."""
        document = self._document(
            asdict(self.scenario),
            n_operating_points=self.n_operating_points,
            merged_events={"reference": self.reference.merged, "estimate": self.estimate.merged},
            zero_length_events={"reference": self.reference.zero_length, "estimate": self.estimate.zero_length},
        )
        return document | {"curve": {"efpr": self.overall.efpr.tolist(), "etpr": self.overall.etpr.tolist()}}


class PsdsScorer:
    """Scores one system against a reference, from any kind of input. `conditions` must have durations."""

    def __init__(
        self, reference: EventTable, conditions: Conditions, scenario: Scenario, resamples: int, seed: int
    ) -> None:
        if conditions.durations is None:
            raise SynthError(
                "PSDS counts false positives per hour of audio; add --durations FILE, a table of filename and duration"
            )
        self.reference, self.conditions, self.scenario, self.seed = reference, conditions, scenario, seed
        self.clips = tuple(sorted(reference.clips))
        self.classes = Classes.of(used_labels(reference))
        self.durations = np.array([conditions.durations[clip] for clip in self.clips], np.float64)
        number = {name: index for index, name in enumerate(self.clips)}
        clip = np.array([number[name] for name in reference.clips], np.int64)[reference.clip]
        group = clip * len(self.classes) + self.classes.numbers(reference.labels)[reference.label]
        self.events, self.cleanup = _cleaned(Spans(group, reference.onset, reference.offset))
        if not len(self.events):
            raise SynthError("PSDS needs a reference with at least one event that has a length")
        self.sample = conditions.sample(self.clips, resamples, seed, self.durations.astype(np.int64))
        self.overall = self._roc(np.ones(len(self.clips), bool))
        self.parts = {
            (column, value): self._roc(chosen)
            for column in conditions.by
            for value, chosen in conditions.subsets(column, self.clips)
        }

    def operating_points(self, points: Iterable[tuple[str, EventTable]]) -> PsdsEvaluation:
        """From the name and detections of each point."""
        given: list[Ints] = []
        labels: set[str] = set()
        cleanup: list[Cleanup] = []

        def disjoint() -> Iterator[Spans]:
            for where, table in points:
                clips, spans, scored = self._placed(table, where)
                spans, changes = _cleaned(spans[scored])
                given.append(clips)
                labels.update(table.labels)
                cleanup.append(changes)
                yield spans

        self._add(from_operating_points(disjoint(), len(self.clips)))
        estimate = Cleanup(sum(each.merged for each in cleanup), sum(each.zero_length for each in cleanup))
        return self._evaluation(len(given), np.concatenate(given), labels, estimate)

    def confidences(self, table: EventTable, confidence: Floats, where: str) -> PsdsEvaluation:
        """From events, each of which is detected at the thresholds up to its confidence."""
        given, spans, scored = self._placed(table, where)
        sounding = scored & (spans.length > 0)
        self._add(from_confidences(spans[sounding], confidence[sounding], len(self.clips)))
        return self._evaluation(None, given, table.labels, _cleaned(spans[scored])[1])

    def score_tables(self, tables: Sequence[tuple[int, ScoreTable]]) -> PsdsEvaluation:
        """From the index in `clips` and the scores of each table, which all have the same columns. Reads them twice."""
        labels = tables[0][1].labels
        unknown_labels(self.reference.labels, labels)  # a misspelling is refused before all is read
        number, given = self.classes.numbers(labels), []
        peaks = np.full((len(self.clips), len(self.classes) + 1), -np.inf)
        for clip, table in tables:
            lasting = table.offset > table.onset
            peaks[clip, number] = (table.scores if lasting.all() else table.scores[lasting]).max(0, initial=-np.inf)
            given.append(clip)
        floors = np.min([roc.floors(peaks[:, :-1]) for roc in (self.overall, *self.parts.values())], axis=0)
        self._add(from_score_tables(tables, number, np.append(floors, np.inf)[number]))
        return self._evaluation(None, np.array(given), labels, Cleanup())

    def _placed(self, table: EventTable, where: str) -> tuple[Ints, Spans, Mask]:
        """The clips that a table has, its events in the groups label × clips + clip, and which of them are scored."""
        given = estimate_clips(self.reference, table, self.clips, self.conditions.others, where)
        clip, label = given[table.clip], self.classes.numbers(table.labels)[table.label]
        return given, Spans(label * len(self.clips) + clip, table.onset, table.offset), (clip >= 0) & (label >= 0)

    def _add(self, stream: Iterable[Detections]) -> None:
        for detections in stream:
            self.overall.add(detections)
            for roc in self.parts.values():
                roc.add(detections[roc.sample.chosen[detections.spans.group]])

    def _roc(self, chosen: Mask) -> Roc:
        events = self.events[chosen[self.events.group // len(self.classes)]]
        return Roc(events, self.classes.labels, self.durations, self.scenario, self.sample.only(chosen))

    def _evaluation(
        self, n_points: int | None, given: Ints, labels: Iterable[str], estimate: Cleanup
    ) -> PsdsEvaluation:
        by: dict[str, dict[str, Psds]] = {column: {} for column in self.conditions.by}
        for (column, value), roc in self.parts.items():
            by[column][value] = roc.area()
        return PsdsEvaluation(
            overall=self.overall.area(),
            by=by,
            scenario=self.scenario,
            resampling=self.sample.summary(self.seed),
            n_clips=len(self.clips),
            n_operating_points=n_points,
            missing_clips=missing_clips(self.clips, given),
            unknown_labels=unknown_labels(self.reference.labels, labels),
            reference=self.cleanup,
            estimate=estimate,
            conditions=self.conditions,
        )


def _cleaned(spans: Spans) -> tuple[Spans, Cleanup]:
    disjoint, sounding = merged(spans[spans.order()]), int(np.count_nonzero(spans.length))
    return disjoint, Cleanup(merged=sounding - len(disjoint), zero_length=len(spans) - sounding)
