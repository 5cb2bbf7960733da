"""The evaluation of a tagger, which says of each clip which classes it holds: mAP, and macro and micro F."""

from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

from synth.events.table import SECOND
from synth.events.times import MAX_SECONDS
from synth.metrics.bootstrap import Bootstrap, Origins, Resampling
from synth.metrics.conditions import Conditions
from synth.metrics.curves import Ranked, average_precision, class_estimates, mean_of_classes
from synth.metrics.estimates import Estimate, ratio
from synth.metrics.scored import Measure
from synth.metrics.timeline import Floats, Ints, Mask, Spans

MEASURES = {
    "map": Measure("map", "mAP"),
    "macro_f": Measure("macro_f", "macro F"),
    "micro_f": Measure("micro_f", "micro F"),
}


@dataclass(frozen=True)
class Tags:
    """Both sides on the same sorted clips and classes: `truth`, `scores` and `given` are clips × labels.

    `given` are the tags that the system gives, if there is a threshold for its scores. No score at all is -inf.
    """

    clips: tuple[str, ...]
    labels: tuple[str, ...]
    truth: Mask
    scores: Floats
    given: Mask | None


@dataclass(frozen=True)
class TagScores:
    """The `estimates` of some rates by name, and the numbers of tags behind them.

    The rates of a class are `ap`, `precision`, `recall` and `f_measure`. Those of a set of clips are `map`, `macro_f`,
    `micro_f`, and the `precision` and `recall` that go with the last.
    """

    estimates: dict[str, Estimate]
    n_clips: int
    n_ref: int
    n_est: int
    n_correct: int

    def to_dict(self) -> dict[str, Any]:
        intervals = {name: each.interval and list(each.interval) for name, each in self.estimates.items()}
        values = {name: each.value for name, each in self.estimates.items()}
        return values | self._counts() | {"intervals": intervals if any(intervals.values()) else None}

    def row(self) -> dict[str, Any]:
        cells = (cell for name, each in self.estimates.items() for cell in each.columns(name).items())
        return dict(cells) | self._counts()

    def _counts(self) -> dict[str, int]:
        return {"n_clips": self.n_clips, "n_ref": self.n_ref, "n_est": self.n_est, "n_correct": self.n_correct}


@dataclass(frozen=True, eq=False)
class TaggingEvaluation:
    """`map`, `macro_f` and `micro_f`; with intervals in `overall`, `by[column][value]` and `per_class[label]`.

    `threshold` is the score above which a class was a tag, and None if the system gave its tags itself.
    """

    task: ClassVar[str] = "tagging"

    overall: TagScores
    by: dict[str, dict[str, TagScores]] = field(repr=False)
    per_class: dict[str, TagScores] = field(repr=False)
    threshold: float | None
    resampling: Resampling
    missing_clips: tuple[str, ...]
    unknown_labels: tuple[str, ...]
    conditions: Conditions = field(repr=False)
    tags: Tags = field(repr=False)

    @property
    def n_clips(self) -> int:
        return self.overall.n_clips

    @property
    def map(self) -> float | None:
        return self.overall.estimates["map"].value

    @property
    def macro_f(self) -> float | None:
        return self.overall.estimates["macro_f"].value

    @property
    def micro_f(self) -> float | None:
        return self.overall.estimates["micro_f"].value

    def measured(self, measure: Measure, at: tuple[str, str] | None = None) -> Estimate:
        return (self.by[at[0]][at[1]] if at else self.overall).estimates[measure.rate]

    def to_dict(self) -> dict[str, Any]:
        """The document that `synth evaluate --json` prints."""
        return {
            **self.conditions.heading(self.task, self.n_clips, self.missing_clips, self.unknown_labels),
            "settings": {"threshold": self.threshold},
            "bootstrap": asdict(self.resampling),
            **self.overall.to_dict(),
            "by": {name: {value: part.to_dict() for value, part in parts.items()} for name, parts in self.by.items()},
            "per_class": {label: scores.to_dict() for label, scores in self.per_class.items()},
        }

    def rows(self) -> list[dict[str, Any]]:
        """The scores as one long table, which `synth evaluate --csv` prints."""
        found = [("all", "", self.overall)]
        found += [(name, value, part) for name, parts in self.by.items() for value, part in parts.items()]
        found += [("class", label, scores) for label, scores in self.per_class.items()]
        return [{"by": by, "value": value} | scores.row() for by, value, scores in found]


class TagScorer:
    """Scores any part of the clips. The means are over the classes that the reference has there."""

    def __init__(self, tags: Tags, sample: Bootstrap) -> None:
        self.tags, self.sample = tags, sample
        clips = np.arange(len(tags.clips))
        self.ranked = [
            Ranked(scores, truth, clips, self._origins(clips, np.full(len(clips), label)))
            for label, (scores, truth) in enumerate(zip(tags.scores.T, tags.truth.T, strict=True))
        ]
        given = np.zeros_like(tags.truth) if tags.given is None else tags.given
        self.clip, self.label = np.nonzero(tags.truth | given)
        self.sides = [side[self.clip, self.label] for side in (tags.truth, given, tags.truth & given)]
        self.origins = self._origins(self.clip, self.label)

    def whole(self) -> tuple[TagScores, dict[str, TagScores]]:
        """The scores over all clips, and each class's."""
        counts, precisions = self._draws(self.sample)
        labels, rates = self.tags.labels, {"ap": precisions} | self._rates(counts, "f_measure")
        estimates = {name: class_estimates(draws, labels, self.sample) for name, draws in rates.items()}
        classes = {
            label: _scores({name: each[label] for name, each in estimates.items()}, counts[:, index], self.sample)
            for index, label in enumerate(labels)
        }
        return self._overall(counts, precisions, self.sample), classes

    def part(self, chosen: Mask) -> TagScores:
        part = self.sample.only(chosen)
        return self._overall(*self._draws(part), part)

    def _origins(self, clip: Ints, label: Ints) -> Origins | None:
        whole_clips = Spans(clip, np.zeros_like(clip), np.full_like(clip, MAX_SECONDS * SECOND))
        return self.sample.origins(whole_clips, label, self.tags.labels)

    def _draws(self, part: Bootstrap) -> tuple[Floats, Floats]:
        """Each class's three counts, and its average precision."""
        counts = part.sums(self.clip, self.sides, self.label, len(self.tags.labels), self.origins)
        return counts, np.reshape([average_precision(items, part) for items in self.ranked], counts[0].shape)

    def _rates(self, counts: Floats, f_name: str) -> dict[str, Floats]:
        n_ref, n_est, n_correct = counts if self.tags.given is not None else counts * np.nan
        return {
            f_name: ratio(2 * n_correct, n_ref + n_est),
            "precision": ratio(n_correct, n_est),
            "recall": ratio(n_correct, n_ref),
        }

    def _overall(self, counts: Floats, precisions: Floats, part: Bootstrap) -> TagScores:
        f_measures = np.where(counts[0] > 0, self._rates(counts, "f")["f"], np.nan)
        rates = {"map": mean_of_classes(precisions, part.design), "macro_f": mean_of_classes(f_measures, part.design)}
        rates |= self._rates(counts.sum(axis=1), "micro_f")
        return _scores({name: part.design.estimate(draws) for name, draws in rates.items()}, counts.sum(axis=1), part)


def _scores(estimates: dict[str, Estimate], counts: Floats, part: Bootstrap) -> TagScores:
    return TagScores(estimates, int(part.chosen.sum()), *map(round, counts[:, 0].tolist()))
