"""Scores that rest on a ranking: average precision and the partial area under the ROC, with their draws.

The score on the data is exact. The other draws use a coarser curve, and are moved so that they vary around that score.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from synth.metrics.bootstrap import Bootstrap, Origins
from synth.metrics.estimates import Design, Estimate, ratio
from synth.metrics.timeline import Floats, Ints, Mask

MAX_FPR = 0.1

_POINTS = 32
"""Of a curve that is resampled."""

_Area: TypeAlias = Callable[[Floats, Floats], Floats]
"""From the positives and the negatives at or above each threshold, and in a last row all, to the score of each draw."""


@dataclass(frozen=True)
class Ranked:
    """The clips or segments that one class's scores rank, and which of them have the class."""

    scores: Floats
    positive: Mask
    clip: Ints
    origins: Origins | None


def average_precision(items: Ranked, sample: Bootstrap) -> Floats:
    """Draws of the mean, over the positives, of the precision at their score. NaN without positives."""
    return _draws(_mean_precision, items, sample, most_fpr=1)


def partial_auc(items: Ranked, sample: Bootstrap) -> Floats:
    """Draws of the area under the ROC's steps up to `MAX_FPR`, divided by that. NaN without positives or negatives."""
    return _draws(_partial_area, items, sample, most_fpr=2 * MAX_FPR)


def mean_of_classes(draws: Floats, design: Design) -> Floats:
    """The mean of the rows that are defined, in each draw."""
    present = ~np.isnan(draws)
    mean = ratio(np.nansum(draws, axis=0), present.sum(axis=0).astype(np.float64))
    return centred(mean, mean[0], design)


def class_estimates(draws: Floats, labels: Sequence[str], sample: Bootstrap) -> dict[str, Estimate]:
    """From the draws of a share for each class."""
    rows = zip(labels, sample.class_designs(draws, labels), draws, strict=True)
    return {label: design.estimate(row[: design.size]) for label, design, row in rows}


def centred(draws: Floats, value: float, design: Design) -> Floats:
    """Draws of a share, moved so that they vary around `value`.

    Resampling repeats items, which biases a score of ranks or of many small classes by more than its own spread.
    """
    moved: Floats = draws + (value - draws[0])
    resampled = moved[1 : 1 + design.resamples]
    if not np.isnan(resampled).all():
        resampled += value - np.nanmean(resampled)
    moved[0] = value
    return np.clip(moved, 0, 1, out=moved)


def thinned(heights: Floats | Ints) -> Ints:
    """The indices of a few of these rising heights, evenly spaced up to the last; all, if there are few."""
    if len(heights) <= _POINTS:
        return np.arange(len(heights))
    return np.unique(np.searchsorted(heights, np.linspace(0, heights[-1], _POINTS + 1)[1:]))


def _draws(area: _Area, items: Ranked, sample: Bootstrap, most_fpr: float) -> Floats:
    scores, positive, used = items.scores, items.positive, sample.chosen[items.clip]
    sides = np.sort(-scores[used & positive]), np.sort(-scores[used & ~positive])
    thresholds = np.unique(sides[0])
    hits, false = (np.append(np.searchsorted(side, thresholds, "right"), len(side)) for side in sides)
    (exact,) = area(hits[:, None].astype(np.float64), false[:, None].astype(np.float64))
    if np.isnan(exact) or sample.design.size == 1:
        return np.full(sample.design.size, exact)
    reached = np.count_nonzero(false[:-1] <= most_fpr * false[-1] + 10)
    thresholds = thresholds[thinned(hits[:reached])]
    point = np.searchsorted(thresholds, -scores)
    counts = sample.sums(items.clip, [positive, ~positive], point, len(thresholds) + 1, items.origins)
    return centred(area(*np.cumsum(counts, axis=1)), exact, sample.design)


def _mean_precision(hits: Floats, false: Floats) -> Floats:
    precision = hits[:-1] / np.maximum(hits[:-1] + false[:-1], 1e-9)
    return ratio(np.sum(np.diff(hits[:-1], axis=0, prepend=0) * precision, axis=0), hits[-1])


def _partial_area(hits: Floats, false: Floats) -> Floats:
    widths = np.maximum(1 - ratio(false[:-1], MAX_FPR * false[-1]), 0)
    area = np.sum(np.diff(hits[:-1], axis=0, prepend=0) * widths, axis=0)
    return ratio(area, hits[-1] * (false[-1] > 0))
