"""Each split's own part of a bank."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from synth.bank import groups
from synth.bank.bank import Bank
from synth.bank.sources import Ambience, Response
from synth.bank.trimming import SHORTEST_AMBIENCE_SECONDS
from synth.errors import SynthError
from synth.scenes.casting import generator
from synth.scenes.recipe import Recipe


def allot(recipe: Recipe, bank: Bank) -> dict[str, Bank]:
    """A bank for each split. They share no group of events, no stretch of background and no room."""
    shares = {name: split.share for name, split in recipe.splits.items()}
    if len(shares) == 1 or recipe["share_sources"]:
        return dict.fromkeys(shares, bank)
    split_of = groups.deal_events(bank.events, shares, generator(recipe["seed"], "groups"))
    ambiences, rooms = _ambiences(recipe, bank, shares), _rooms(recipe, bank, shares)
    return {
        name: bank.part((event for event in bank.events if split_of[event.group] == name), ambiences[name], rooms[name])
        for name in shares
    }


def _ambiences(recipe: Recipe, bank: Bank, shares: Mapping[str, float]) -> dict[str, list[Ambience]]:
    """Whole files where each split gets one for each of its layers, and otherwise parts of every file."""
    files = (ambience.source for ambience in bank.ambiences)
    if split_of := groups.deal_whole(files, shares, generator(recipe["seed"], "backgrounds")):
        layers = ((name, layer) for name, split in recipe.splits.items() for layer in split.layers)
        if all(any(split_of[f] == name and fnmatchcase(f, layer.source) for f in split_of) for name, layer in layers):
            return {name: [part for part in bank.ambiences if split_of[part.source] == name] for name in shares}
    needed = SHORTEST_AMBIENCE_SECONDS / min(shares.values())
    if not (long_enough := [ambience for ambience in bank.ambiences if ambience.duration >= needed]):
        raise SynthError(f"the backgrounds are too short to part among the splits; add one of {needed:.1f} s or more")
    return groups.cut_up(long_enough, shares)


def _rooms(recipe: Recipe, bank: Bank, shares: Mapping[str, float]) -> dict[str, list[Response]]:
    rooms = [response.room or response.source for response in bank.responses]
    split_of = groups.deal_whole(rooms, shares, generator(recipe["seed"], "rooms")) or {}
    if rooms and not split_of:
        raise SynthError(
            f"{len(shares)} splits need {len(shares)} rooms, but --rooms has {len(set(rooms))}. Each folder in it is "
            "one room, and so is each file outside a folder; add rooms, or use fewer splits"
        )
    return {
        name: [response for response, room in zip(bank.responses, rooms, strict=True) if split_of[room] == name]
        for name in shares
    }
