"""Scores with their uncertainty: from draws to 95% intervals and paired tests.

Arrays of *draws* have one last axis. Entry 0 is the value on the data, and a `Design` says what the others are. Any
score is worked out once on such arrays, so the difference of two of them is paired.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from synth.metrics.timeline import Floats, Ints, Mask

Interval: TypeAlias = tuple[float, float]
Scale: TypeAlias = Literal["share", "positive", "any"]
"""The values that a score can take: 0 to 1, 0 or more, or any."""

SIGNIFICANT = 0.05
_Z = 1.959964
STEP = 0.25
"""How far a source's draw moves the weights. Far less than leaving it out, so that scores stay defined."""


@dataclass(frozen=True)
class Design:
    """What follows entry 0 of draws, in this order.

    - `resamples` bootstrap resamples of `n_units` clips, groups or blocks of time.
    - For each class, `sources[class]` draws that each weigh down one of its sources: a jackknife.
    - For each class, `shuffled[class]` such draws with its events dealt to made-up sources at random. They measure
      how much of the sources' spread is only the events' own, which the resamples already hold.
    - The values of `runs` runs of one system. If `redealt`, each run had test data of its own, so their spread
      is all there is; the resamples only keep a few runs that agree by chance from claiming too much.
    """

    resamples: int = 0
    n_units: int = 0
    sources: tuple[int, ...] = ()
    shuffled: tuple[int, ...] = ()
    runs: int = 0
    redealt: bool = False
    most_trials: float = math.inf
    """A share's interval is no narrower than that of so many independent trials."""

    @property
    def size(self) -> int:
        """The length of the draws."""
        return 1 + self.resamples + sum(self.sources) + sum(self.shuffled) + self.runs

    @property
    def has_intervals(self) -> bool:
        return self.resamples > 0 or self.redealt

    def intervals(self, draws: Floats, scale: Scale = "share") -> list[Interval | None]:
        """The 95% interval of each row: the resamples' central 95%, or with sources or runs one by Student's t."""
        if not self.has_intervals:
            return [None] * len(draws)
        if not (self.sources or self.runs):
            return _central(draws[:, 1:])
        return _around(draws[:, 0], _combined(self.variances(draws)), scale, self.most_trials)

    def estimate(self, draws: Floats, scale: Scale = "share") -> "Estimate":
        return Estimate(defined(draws[0]), self.intervals(draws[None], scale)[0], draws, self, scale)

    def difference(self, draws: Floats) -> "Difference":
        """From the draws of one score minus those of another."""
        if not self.has_intervals:
            return Difference(defined(draws[0]), None, None)
        if self.sources or self.runs:
            return _tested(draws[0], self.variances(draws[None]))
        resampled = draws[1:][~np.isnan(draws[1:])]
        against = min(np.count_nonzero(resampled <= 0), np.count_nonzero(resampled >= 0))
        p_value = min(1.0, float(2 * (against + 1) / (len(resampled) + 1))) if len(resampled) else None
        return Difference(defined(draws[0]), _central(draws[None, 1:])[0], p_value)

    def of_classes(self, shares: Floats, n_sources: list[int]) -> list["Design"]:
        """The design for each class's own scores, given one share's draws for each, and its number of sources.

        Two or three sources may agree by chance, so a class is taken to vary no less than the classes do on average.
        One with a single source has no interval.
        """
        if not self.sources:
            return [self] * len(shares)
        sources = np.array(n_sources)
        spread = _combined(self.variances(shares)).size * sources
        greatest = shares[:, 0] * (1 - shares[:, 0])
        known = (sources > 1) & ~np.isnan(spread + greatest)
        likeness = float(spread[known].sum() / greatest[known].sum()) if greatest[known].sum() else 0
        trials = [number / likeness if number and likeness else math.inf for number in n_sources]
        designs = [replace(self, most_trials=most) for most in trials]
        return [Design() if number == 1 else design for number, design in zip(n_sources, designs, strict=True)]

    def variances(self, draws: Floats) -> list["_Variance"]:
        """The independent parts of each row's variance."""
        ends = np.cumsum([1, self.resamples, sum(self.sources), sum(self.shuffled)])
        value, resampled, sources, shuffled, runs = np.split(draws, ends, axis=1)
        parts = []
        if self.resamples:
            parts.append(_Variance(_spread(resampled) * self.n_units / (self.n_units - 1), self.n_units - 1))
        if self.sources:
            parts.append(self._between_sources(sources - value, shuffled - value))
        if self.runs:
            parts.append(_Variance(runs.var(axis=1, ddof=1) / self.runs, self.runs - 1))
        return [_wider(*parts)] if self.redealt and self.resamples else parts

    def _between_sources(self, sources: Floats, shuffled: Floats) -> "_Variance":
        sizes = np.array(self.sources)
        of_class = np.add.reduceat(np.nan_to_num(sources / STEP) ** 2, np.cumsum(sizes) - sizes, axis=1)
        total = of_class.sum(axis=1)
        own = (np.nan_to_num(shuffled / STEP) ** 2).sum(axis=1)
        # Satterthwaite's degrees of freedom, without the bias that squaring variances from few sources brings.
        freedom = np.clip(ratio(total**2, (of_class**2 / (sizes + 1)).sum(axis=1)) - 2, 1, (sizes - 1).sum())
        return _Variance(np.maximum(total - own, 0), np.nan_to_num(freedom, nan=1))


@dataclass(frozen=True)
class Estimate:
    """A score and its 95% interval; either may be undefined. Make one with `Design.estimate`.

    `trials` has each outcome where the score is a share of trials that McNemar's test can pair, and `units`
    the number of its group.
    """

    value: float | None
    interval: Interval | None
    draws: Floats = field(repr=False, compare=False)
    design: Design = field(repr=False, compare=False)
    scale: Scale = field(default="share", repr=False, compare=False)
    trials: Mask | None = field(default=None, repr=False, compare=False)
    units: Ints | None = field(default=None, repr=False, compare=False)

    @property
    def runs(self) -> list[float | None]:
        """Each run's value, if this is the mean of several."""
        return list(map(defined, self.draws[len(self.draws) - self.design.runs :]))

    def to_dict(self, name: str = "value") -> dict[str, Any]:
        return {name: self.value, "interval": self.interval and list(self.interval)}

    def columns(self, name: str) -> dict[str, Any]:
        """As cells of a table's row."""
        low, high = self.interval or (None, None)
        return {name: self.value, f"{name}_low": low, f"{name}_high": high}


@dataclass(frozen=True)
class Difference:
    """One score minus another, with the 95% interval and two-sided p-value of the paired resampling."""

    difference: float | None
    interval: Interval | None
    p_value: float | None

    def to_dict(self) -> dict[str, Any]:
        ends = self.interval and list(self.interval)
        return {"difference": self.difference, "interval": ends, "p_value": self.p_value}


def shared_design(first: Design, second: Design) -> Design:
    """For arithmetic on one system's scores on two subsets of the clips. Cut both draws to its `size`."""
    if not (first.has_intervals and second.has_intervals):
        return Design()
    return replace(first, n_units=min(first.n_units, second.n_units))


def drop(first: Estimate, second: Estimate) -> Difference:
    """One system's score on some clips minus that on others."""
    design = shared_design(first.design, second.design)
    return design.difference(first.draws[: design.size] - second.draws[: design.size])


def lead(first: Estimate, second: Estimate) -> Difference:
    """One system's score minus another's on the same clips. Their runs are paired only by having their own data."""
    sides = first, second
    if first.design.redealt or not any(side.design.runs for side in sides):
        return drop(first, second)
    design = replace(first.design, runs=0)
    draws = first.draws[: design.size] - second.draws[: design.size]
    if not design.has_intervals:
        return design.difference(draws)
    between_runs = [side.design.variances(side.draws[None])[-1] for side in sides if side.design.runs]
    return _tested(draws[0], design.variances(draws[None]) + between_runs)


def ratio(above: Floats, below: Floats) -> Floats:
    """`above / below`, and NaN where that is undefined."""
    return above / np.where(below > 0, below, np.nan)


def defined(value: float) -> float | None:
    """`value` as results give it: None in place of NaN."""
    return None if value != value else float(value)


@dataclass(frozen=True)
class _Variance:
    """One entry per score, with the degrees of freedom that it was estimated on."""

    size: Floats
    freedom: Floats | int


def _spread(resampled: Floats) -> Floats:
    """The variance of each row, without the resamples on which a score is undefined."""
    count = np.count_nonzero(~np.isnan(resampled), axis=1).astype(np.float64)
    mean = ratio(np.nansum(resampled, axis=1), count)
    return ratio(np.nansum((resampled - mean[:, None]) ** 2, axis=1), count - 1)


def _combined(parts: list[_Variance]) -> _Variance:
    """The sum, by Welch and Satterthwaite."""
    size: Floats = np.sum([part.size for part in parts], axis=0)
    freedom = ratio(size**2, np.sum([part.size**2 / part.freedom for part in parts], axis=0))
    return _Variance(size, np.nan_to_num(freedom, nan=1))


def _wider(first: _Variance, second: _Variance) -> _Variance:
    """For each score, the one that gives the wider interval."""
    chosen = _margin(first) > _margin(second)
    return _Variance(np.where(chosen, first.size, second.size), np.where(chosen, first.freedom, second.freedom))


def _margin(variance: _Variance) -> Floats:
    from scipy.special import stdtrit

    return np.asarray(stdtrit(variance.freedom, 1 - SIGNIFICANT / 2) * np.sqrt(variance.size), np.float64)


def _central(resampled: Floats) -> list[Interval | None]:
    """The central 95% of each row, without the resamples on which a score is undefined."""
    ranked = np.sort(resampled, axis=1)
    count = np.count_nonzero(~np.isnan(ranked), axis=1)
    outside, rows = np.maximum(count - 1, 0) // 40, np.arange(len(ranked))
    ends = zip(ranked[rows, outside].tolist(), ranked[rows, count - 1 - outside].tolist(), strict=True)
    return [interval if some else None for interval, some in zip(ends, count.tolist(), strict=True)]


def _around(value: Floats, variance: _Variance, scale: Scale, most_trials: float = math.inf) -> list[Interval | None]:
    """Student's interval. A share gets Wilson's, for the number of trials that would vary as much."""
    margin = _margin(variance)
    centre = value
    if scale == "share":
        pull = np.nan_to_num(ratio(np.square(margin), value * (1 - value)))
        pull = np.maximum(pull, _Z**2 / most_trials)
        centre = (value + pull / 2) / (1 + pull)
        margin = ratio(np.sqrt(pull * np.maximum(value * (1 - value), 0) + pull**2 / 4), 1 + pull)
    lowest, highest = {"share": (0, 1), "positive": (0, np.inf), "any": (-np.inf, np.inf)}[scale]
    ends = np.clip([centre - margin, centre + margin], lowest, highest).T.tolist()
    return [None if low != low else (low, high) for low, high in ends]


def _tested(value: float, parts: list[_Variance]) -> Difference:
    from scipy.special import stdtr

    variance = _combined(parts)
    (interval,) = _around(np.array([value]), variance, "any")
    if interval is None:
        return Difference(defined(value), None, None)
    error = max(float(np.sqrt(variance.size[0])), float(np.finfo(np.float32).eps))
    return Difference(float(value), interval, 2 * float(np.sum(stdtr(variance.freedom, -abs(value) / error))))
