"""Sources that may not be parted, and dealing them out to splits."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from synth.bank.sources import Ambience, SourceEvent
from synth.errors import SynthError, counted, listing

_DEALS = 200


def connected(keys: Sequence[Iterable[Hashable]]) -> list[int]:
    """For each item, the index of the first item that it is linked to by a chain of shared keys."""
    leader = list(range(len(keys)))

    def first(item: int) -> int:
        while leader[item] != item:
            leader[item] = leader[leader[item]]
            item = leader[item]
        return item

    holder: dict[Hashable, int] = {}
    for item, own in enumerate(keys):
        for key in own:
            earlier, later = sorted((first(holder.setdefault(key, item)), first(item)))
            leader[later] = earlier
    return [first(item) for item in range(len(keys))]


def apportion(total: int, shares: Mapping[str, float]) -> dict[str, int]:
    """`total` things in these shares, at least one each. There must be enough."""
    due = {name: total * share / sum(shares.values()) for name, share in shares.items()}
    counts = {name: max(int(amount + 1e-9), 1) for name, amount in due.items()}
    while (short := total - sum(counts.values())) != 0:
        step = 1 if short > 0 else -1
        able = (name for name in counts if counts[name] + step > 0)
        counts[max(able, key=lambda name: step * (due[name] - counts[name]))] += step
    return counts


def deal_events(events: Sequence[SourceEvent], shares: Mapping[str, float], rng: random.Random) -> dict[str, str]:
    """The split of each group, so that every class has about these shares of its groups, and at least one, in each."""
    labels_of: dict[str, set[str]] = defaultdict(set)
    for event in events:
        labels_of[event.group].add(event.label)
    sizes = Counter(label for labels in labels_of.values() for label in labels)
    if few := [f"{label} has {counted(size, 'group')}" for label, size in sorted(sizes.items()) if size < len(shares)]:
        raise SynthError(
            f"{len(shares)} splits need {len(shares)} independent sources of each class, but {listing(few, most=20)}. "
            "Add recordings, leave such a class out with --classes, or use fewer splits"
        )
    quota = {label: apportion(size, shares) for label, size in sizes.items()}
    groups = sorted(labels_of)
    # Only groups that span several classes, such as a speaker's, can make a deal fail.
    for _ in range(_DEALS):
        rng.shuffle(groups)
        groups.sort(key=lambda group: (min(sizes[label] for label in labels_of[group]), -len(labels_of[group])))
        held: dict[str, Counter[str]] = {split: Counter() for split in shares}
        split_of = {}
        for group in groups:
            split_of[group] = split = _neediest(sorted(labels_of[group]), held, quota)
            held[split].update(labels_of[group])
        if not (absent := sorted({label for label in sizes for split in shares if not held[split][label]})):
            return split_of
    raise SynthError(
        f"the groups can't be dealt so that {listing(absent)} occurs in every split, because they are shared with "
        "other classes. Add recordings, leave the class out with --classes, or use fewer splits"
    )


def _neediest(labels: list[str], held: Mapping[str, Counter[str]], quota: Mapping[str, Mapping[str, int]]) -> str:
    return max(held, key=lambda split: sum(1 - held[split][label] / quota[label][split] for label in labels))


def deal_whole(names: Iterable[str], shares: Mapping[str, float], rng: random.Random) -> dict[str, str] | None:
    """The split of each name, at random and in these shares; None if there are too few to go round."""
    order = sorted(set(names))
    if len(order) < len(shares):
        return None
    rng.shuffle(order)
    splits = [split for split, count in apportion(len(order), shares).items() for _ in range(count)]
    return dict(zip(order, splits, strict=True))


def cut_up(ambiences: Iterable[Ambience], shares: Mapping[str, float]) -> dict[str, list[Ambience]]:
    """For each split, its own part of every ambience."""
    parts: dict[str, list[Ambience]] = {split: [] for split in shares}
    edges = [edge / sum(shares.values()) for edge in accumulate(shares.values(), initial=0.0)]
    for ambience in ambiences:
        cuts = [ambience.start + round(edge * (ambience.stop - ambience.start)) for edge in edges]
        for split, (start, stop) in zip(shares, pairwise(cuts), strict=True):
            parts[split].append(replace(ambience, start=start, stop=stop))
    return parts
