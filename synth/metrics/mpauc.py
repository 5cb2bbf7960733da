"""The mean partial area under the ROC, over segments of time: the mpAUC of DCASE 2024 task 4."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from synth.errors import SynthError
from synth.events.table import SECOND, EventTable, ScoreTable
from synth.metrics.alignment import Classes, estimate_clips, missing_clips, unknown_labels, used_labels
from synth.metrics.areas import Area, AreaEvaluation
from synth.metrics.bootstrap import Bootstrap
from synth.metrics.conditions import Conditions
from synth.metrics.confidence import pairs
from synth.metrics.curves import MAX_FPR, Ranked, class_estimates, mean_of_classes, partial_auc
from synth.metrics.timeline import Floats, Ints, Spans

_MOST_CELLS = 300_000_000


@dataclass(frozen=True)
class Mpauc(Area):
    """The mean, and each class's partial area. That is undefined for a class in no segment, or in all."""

    name = "mpauc"
    class_name = "pauc"

    @property
    def mpauc(self) -> float | None:
        return self.estimate.value


@dataclass(frozen=True, eq=False)
class MpaucEvaluation(AreaEvaluation[Mpauc]):
    """`mpauc` and its `interval`, the classes in `overall`, and the same in `by[column][value]`."""

    segment: float

    @property
    def mpauc(self) -> float | None:
        return self.overall.mpauc

    def to_dict(self) -> dict[str, Any]:
        """The document that `synth evaluate --mpauc --json` prints."""
        return self._document({"segment": self.segment, "max_fpr": MAX_FPR})


class MpaucScorer:
    """A segment has a class if any of its events reaches into it, and the highest score of the frames that do.

    A clip lasts for its duration. Where that is unknown, it lasts as long as its scores or events.
    """

    def __init__(self, reference: EventTable, conditions: Conditions, segment: int, resamples: int, seed: int) -> None:
        self.clips = tuple(sorted(reference.clips))
        self.reference, self.conditions = reference.only(self.clips), conditions
        self.segment, self.resamples, self.seed = segment, resamples, seed
        self.classes = Classes.of(used_labels(reference))
        if not len(self.classes):
            raise SynthError("mpAUC needs a reference with at least one event")
        self.ends = np.zeros(len(self.clips), np.int64)
        np.maximum.at(self.ends, self.reference.clip, self.reference.offset)

    def score_tables(self, tables: Iterable[tuple[int, ScoreTable]], labels: tuple[str, ...]) -> MpaucEvaluation:
        """From the index in `clips` and the scores of each table."""
        unknown = unknown_labels(self.reference.labels, labels)
        number, ends, found = self.classes.numbers(labels), self.ends.copy(), {}
        for clip, table in tables:
            ends[clip] = max(ends[clip], table.offset.max(initial=0))
            self._check_size(ends[clip] // self.segment)
            found[clip] = _highest(table, self.segment)
        starts = self._starts(ends)
        scores = np.full((starts[-1], len(self.classes) + 1), -np.inf)
        for clip, highest in found.items():
            own = scores[starts[clip] : starts[clip + 1]][: len(highest)]
            own[:, number] = highest[: len(own)]
        return self._evaluation(scores, starts, np.array(list(found)), unknown)

    def confidences(self, table: EventTable, confidence: Floats, where: str) -> MpaucEvaluation:
        """From events, whose confidence is the score of each segment that they reach into."""
        given = estimate_clips(self.reference, table, self.clips, self.conditions.others, where)
        scored = np.flatnonzero(given[table.clip] >= 0)
        spans, ends = Spans(given[table.clip], table.onset, table.offset)[scored], self.ends.copy()
        np.maximum.at(ends, spans.group, spans.offset)
        starts = self._starts(ends)
        event, segment = self._reached(spans, starts)
        scores = np.full((starts[-1], len(self.classes) + 1), -np.inf)
        label = self.classes.numbers(table.labels)[table.label]
        np.maximum.at(scores, (segment, label[scored[event]]), confidence[scored[event]])
        return self._evaluation(scores, starts, given, unknown_labels(self.reference.labels, table.labels))

    def _starts(self, ends: Ints) -> Ints:
        """The number of each clip's first segment among all, and then the number of all."""
        if self.conditions.durations is not None:
            ends = np.array([self.conditions.durations[clip] for clip in self.clips])
        starts = np.append(0, np.cumsum(-(-ends // self.segment)))
        self._check_size(starts[-1])
        return starts

    def _check_size(self, n_segments: int) -> None:
        if n_segments * len(self.classes) > _MOST_CELLS:
            raise SynthError(
                f"{n_segments:,} segments of {len(self.classes):,} classes are more than the limit of "
                f"{_MOST_CELLS:,} scores; check that times are in seconds, or raise --segment"
            )

    def _reached(self, spans: Spans, starts: Ints) -> tuple[Ints, Ints]:
        """Each span, which is grouped by clip, with each segment that it reaches into."""
        first = starts[spans.group] + spans.onset // self.segment
        stop = np.minimum(starts[spans.group] - (-spans.offset // self.segment), starts[spans.group + 1])
        return pairs(first, stop)

    def _evaluation(self, scores: Floats, starts: Ints, given: Ints, unknown: tuple[str, ...]) -> MpaucEvaluation:
        truth = self.reference
        event, segment = self._reached(Spans(truth.clip, truth.onset, truth.offset), starts)
        active = np.zeros((len(self.classes), len(scores)), bool)
        active[self.classes.numbers(truth.labels)[truth.label[event]], segment] = True
        clip = np.repeat(np.arange(len(self.clips)), np.diff(starts))
        onset = (np.arange(len(clip)) - starts[clip]) * self.segment
        segments, conditions, labels = Spans(clip, onset, onset + self.segment), self.conditions, self.classes.labels
        sample = conditions.sample(self.clips, self.resamples, self.seed, np.diff(starts) * self.segment)
        ranked = [
            Ranked(scores[:, label], row, clip, sample.origins(segments, np.full(len(clip), label), labels))
            for label, row in enumerate(active)
        ]

        def score(part: Bootstrap) -> Mpauc:
            draws = np.array([partial_auc(items, part) for items in ranked])
            mean = part.design.estimate(mean_of_classes(draws, part.design))
            return Mpauc(mean, class_estimates(draws, labels, part))

        return MpaucEvaluation(
            overall=score(sample),
            by={
                column: {value: score(sample.only(chosen)) for value, chosen in conditions.subsets(column, self.clips)}
                for column in conditions.by
            },
            segment=self.segment / SECOND,
            resampling=sample.summary(self.seed),
            n_clips=len(self.clips),
            missing_clips=missing_clips(self.clips, given),
            unknown_labels=unknown,
            conditions=conditions,
        )


def segments_as_events(tables: Sequence[tuple[int, ScoreTable]], clips: Sequence[str], segment: int) -> EventTable:
    """An event for each segment and class, whose confidence is its score. They have the mpAUC that the tables have."""
    labels, highest = tables[0][1].labels, [_highest(table, segment) for _, table in tables]
    sizes, scores = list(map(len, highest)), np.concatenate(highest)
    clip, onset = np.repeat([clip for clip, _ in tables], sizes), np.concatenate(list(map(np.arange, sizes))) * segment
    row, label = np.nonzero(scores > -np.inf)
    return EventTable(
        tuple(clips), labels, clip[row], label, onset[row], onset[row] + segment, confidence=scores[row, label]
    )


def _highest(table: ScoreTable, segment: int) -> Floats:
    """Segments × columns, up to the table's end."""
    edges = np.arange(-(-table.offset.max(initial=0) // segment) + 1) * segment
    first, stop = np.searchsorted(table.offset, edges[:-1], "right"), np.searchsorted(table.onset, edges[1:])
    highest: Floats = np.maximum(np.maximum.reduceat(table.scores, first), table.scores[stop - 1])
    return np.where((stop > first)[:, None], highest, -np.inf)
