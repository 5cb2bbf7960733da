"""Refusing requests that can't be met, with a value that can."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import fmean

from synth.bank.bank import Bank
from synth.errors import SynthError, counted
from synth.scenes.allotment import allot
from synth.scenes.distributions import constant
from synth.scenes.planning import Overfull, Planner
from synth.scenes.recipe import Recipe
from synth.scenes.scene import Scene
from synth.scenes.settings import MAX_EVENTS, Amount, Condition, Split

_TOP = 1 - 1e-12  # the highest quantile
_TRIAL_EVENTS = 20_000


def planners(recipe: Recipe, bank: Bank) -> dict[str, Planner]:
    """A planner for each split. Raises `SynthError` if events of average length wouldn't do what is asked."""
    found = {name: Planner(recipe, recipe.splits[name], part) for name, part in allot(recipe, bank).items()}
    for planner in found.values():
        for condition in {(c.polyphony, c.amount): c for c in planner.split.conditions}.values():
            try:
                _check(planner, condition)
            except Overfull as error:
                raise _with_remedy(error, recipe, planner) from None
    return found


def planned(recipe: Recipe, planner: Planner, numbers: Iterable[int]) -> Iterator[tuple[Scene, bool]]:
    """Each of these scenes as `Planner.numbered` gives it, but if one doesn't fit, the error says what would."""
    try:
        yield from map(planner.numbered, numbers)
    except Overfull as error:
        raise _with_remedy(error, recipe, planner) from None


def _check(planner: Planner, condition: Condition) -> None:
    split, amount = planner.split, condition.amount
    duration, timed = split.duration.low, len(split.timed)
    if not amount.value.high:
        return
    if (most := planner.drawn_events(amount, split.duration.high, _TOP)) > MAX_EVENTS:
        raise SynthError(f"a scene would have {most:,} events, and the limit is {MAX_EVENTS:,}; make shorter scenes")
    polyphony = round(condition.polyphony.high) if condition.polyphony else 0
    classes = len(planner.weights)
    if polyphony > classes and not split.self_overlap:
        raise SynthError(
            f"polyphony {polyphony} needs {polyphony} different classes, but there are {classes}; "
            f"use --polyphony {classes} or less, add classes, or allow --self-overlap"
        )
    count = planner.drawn_events(amount, duration, 0)
    if count < polyphony or (
        not amount.per_class and amount.chosen and round(amount.value.low * duration / 60) < timed
    ):
        enough = math.ceil(polyphony / classes) if amount.per_class else math.ceil((polyphony + timed) * 60 / duration)
        need = " and ".join(
            [f"polyphony {polyphony}"] * bool(polyphony) + [counted(timed, "timed event")] * bool(timed)
        )
        raise SynthError(
            f"{_option(amount)} {amount.value.low:g} gives a scene of {duration:g} s too few events for {need}; "
            f"use {_option(amount)} {enough} or more"
        )
    average = _average_length(planner, duration)
    count = planner.drawn_events(amount, duration, _TOP)
    lanes = polyphony or (count if split.self_overlap else classes)
    if count * average > lanes * duration:
        at = f" at polyphony {polyphony}" if polyphony else ""
        raise Overfull(
            f"{counted(count, 'event')} averaging {average:.1f} s don't fit in {duration:g} s{at}", condition
        )


def _average_length(planner: Planner, duration: float) -> float:
    """Of the clips that fit in a scene, as often as they are drawn."""
    averages = []
    for label in planner.weights:
        treatment = planner.treatments.get(label, planner.split.treatment)
        excerpt = treatment.excerpt.high if treatment.excerpt else math.inf
        lengths = [min(event.duration, excerpt) for event in planner.pools[label]]
        if (shortest := min(lengths) * treatment.stretch.high) > duration:
            raise SynthError(
                f"the shortest {label}{_of_split(planner)} lasts {shortest:.2f} s, longer than a scene of {duration:g} "
                f"s; use --duration {math.ceil(shortest)} or more, cut it with --excerpt, or choose other --classes"
            )
        averages.append(fmean(length for length in lengths if length <= duration or length == min(lengths)))
        averages[-1] *= treatment.stretch.mean
    return fmean(averages, list(planner.weights.values()))


def _with_remedy(error: Overfull, recipe: Recipe, planner: Planner) -> SynthError:
    """Tries milder requests, so that the value named is one that works."""
    cause = f"{error}{_of_split(planner)}"
    for remedy, split in _milder(planner, error.condition):
        trial = Planner(recipe, split, planner.bank)
        events = trial.drawn_events(split.conditions[0].amount, split.duration.high, _TOP)
        try:
            _check(trial, split.conditions[0])
            for number in range(min(split.size, _TRIAL_EVENTS // (events + 1) + 1)):
                trial.numbered(number)
        except SynthError:
            continue
        return SynthError(f"{cause}; use {remedy}")
    return SynthError(f"{cause}; use shorter clips (--excerpt cuts them), or leave the longest out with --classes")


def _milder(planner: Planner, condition: Condition) -> Iterator[tuple[str, Split]]:
    """Changes that may make the condition possible, the smallest first."""
    split, amount = replace(planner.split, conditions=(condition,)), condition.amount
    for overlap in (0.75, 0.5):
        if overlap < split.overlap.high:
            yield f"--overlap {overlap} or less", replace(split, overlap=constant(overlap))
    classes = len(planner.weights)
    polyphony = condition.polyphony.high if condition.polyphony else classes
    room = 0.9 * polyphony * 60 / _average_length(planner, split.duration.low)
    value = math.floor(min(amount.value.high * 0.95, math.inf if amount.per_class else room))
    other = ", or raise --polyphony" if polyphony < classes and (amount.per_class or value > room / 2) else ""
    while value > 0:
        fewer = replace(condition, amount=Amount(constant(float(value)), amount.per_class))
        yield f"{_option(amount)} {value} or less{other}", replace(split, conditions=(fewer,))
        value = math.floor(value * 0.85)
    yield "--overlap 0", replace(split, overlap=constant(0.0))
    yield f"--duration {split.duration.high * 2:g}", replace(split, duration=constant(split.duration.high * 2))


def _option(amount: Amount) -> str:
    return "--per-class" if amount.per_class else "--density"


def _of_split(planner: Planner) -> str:
    return f" (in the split {planner.split.name})" if planner.split.name else ""
