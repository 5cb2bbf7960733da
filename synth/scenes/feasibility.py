"""Refusing requests that can't be met, with a value that can."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from synth.bank.bank import Bank
from synth.errors import SynthError, counted
from synth.scenes.allotment import allot
from synth.scenes.distributions import constant
from synth.scenes.planning import Overfull, Planner
from synth.scenes.recipe import Recipe
from synth.scenes.scene import Scene
from synth.scenes.settings import MAX_EVENTS, Amount, Condition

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


def every_scene(recipe: Recipe, planner: Planner) -> Iterator[tuple[Scene, bool]]:
    """As `Planner.scenes`, but if one doesn't fit, the error says what would."""
    try:
        yield from planner.scenes()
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
    """Tries smaller requests, so that the value named is one that works."""
    assert error.condition is not None
    condition, split = error.condition, planner.split
    amount, cause = condition.amount, f"{error}{_of_split(planner)}"
    polyphony = condition.polyphony.high if condition.polyphony else len(planner.weights)
    room = 0.9 * polyphony * 60 / _average_length(planner, split.duration.low)
    value = math.floor(min(amount.value.high * 0.95, math.inf if amount.per_class else room))
    while value > 0:
        if _works(recipe, planner, replace(condition, amount=Amount(constant(float(value)), amount.per_class))):
            crowded = (
                planner.drawn_events(amount, split.duration.low, _TOP) * 0.9 * 60 / split.duration.low > room * 0.6
            )
            other = "raise --polyphony" if crowded and polyphony < len(planner.weights) else "add classes"
            return SynthError(f"{cause}; use {_option(amount)} {value} or less, or {other}")
        value = math.floor(value * 0.85)
    if _works(recipe, Planner(recipe, replace(split, overlap=constant(0.0)), planner.bank), condition):
        return SynthError(f"{cause} with so many in peaks; use --overlap 0, or even out the classes' weights")
    longer = replace(split, duration=constant(split.duration.high * 2))
    if _works(recipe, Planner(recipe, longer, planner.bank), condition):
        return SynthError(f"{cause}; use --duration {longer.duration.low:g}")
    return SynthError(f"{cause}; use shorter clips (--excerpt cuts them), or leave the longest out with --classes")


def _works(recipe: Recipe, planner: Planner, condition: Condition) -> bool:
    events = planner.drawn_events(condition.amount, planner.split.duration.high, _TOP)
    scenes = min(planner.split.scenes, _TRIAL_EVENTS // (events + 1) + 1)
    trial = Planner(recipe, replace(planner.split, conditions=(condition,), scenes=scenes), planner.bank)
    try:
        _check(trial, condition)
        for _ in trial.scenes():
            pass
    except SynthError:
        return False
    return True


def _option(amount: Amount) -> str:
    return "--per-class" if amount.per_class else "--density"


def _of_split(planner: Planner) -> str:
    return f" (in the split {planner.split.name})" if planner.split.name else ""
