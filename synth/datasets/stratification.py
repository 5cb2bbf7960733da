"""Dealing whole groups into parts so that every stratum is spread in given shares.

The misfit is the chi-square distance between what each part holds of each stratum and its share of the total.
Groups are dealt greedily, the weightiest first; then moves and swaps between two parts lower the misfit further.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from synth.events.table import Integers

Reals: TypeAlias = NDArray[np.float64]

_CANDIDATES = 160
"""How many groups of a part are weighed against those of another at a time."""
_ROUNDS = 12
_PAIRS = 600
"""The most pairs of parts visited in all rounds together."""
_TINY = 1e-12


def tally(rows: Integers, columns: Integers, shape: tuple[int, int]) -> csr_array:
    """How often each pair of a row and a column occurs."""
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def deal(counts: csr_array, shares: Sequence[float], rng: Generator) -> Integers:
    """The part of each group, where `counts[group, stratum]` is how much of a stratum the group holds.

    `shares` sum to 1. Scaling a column scales its stratum's part in the misfit.
    """
    totals = counts.sum(axis=0)
    scaled = csr_array(counts.multiply(1 / np.sqrt(np.maximum(totals, _TINY))))
    wanted = np.asarray(shares)
    # Swaps can get stuck among a few large groups, and there another start costs little.
    starts = int(np.clip(30_000 // (counts.shape[0] * len(shares) ** 2), 1, 8))
    with threadpool_limits(1):  # the matrices are small, and threads would mostly wait for each other
        attempts = [_attempt(scaled, wanted, rng) for _ in range(starts)]
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _attempt(groups: csr_array, shares: Reals, rng: Generator) -> tuple[float, Integers]:
    """The misfit reached from one random start, and the part of each group."""
    part, loads = _greedy(groups, shares, rng)
    pairs = np.array(list(combinations(range(len(shares)), 2)))
    for _ in range(np.clip(_PAIRS // len(pairs), 1, _ROUNDS)):
        visited = rng.permutation(pairs)[:_PAIRS]
        if not sum(_trade(groups, shares, part, loads, pair, rng) for pair in visited):
            break
    return float(shares @ np.square(loads - groups.sum(axis=0)).sum(axis=1)), part


def _greedy(groups: csr_array, shares: Reals, rng: Generator) -> tuple[Integers, Reals]:
    """Each group's part, and each part's load: what it holds of each stratum, over its share."""
    sizes = groups.power(2).sum(axis=1)
    order = rng.permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    part, loads = np.empty(len(sizes), np.int64), np.zeros((groups.shape[1], len(shares)))
    bounds, halves = groups.indptr.tolist(), 0.5 / shares
    for group in order.tolist():
        span = slice(bounds[group], bounds[group + 1])
        strata, amounts = groups.indices[span], groups.data[span]
        part[group] = best = (amounts @ loads[strata] + sizes[group] * halves).argmin()
        loads[strata, best] += amounts / shares[best]
    return part, loads.T.copy()


def _trade(groups: csr_array, shares: Reals, part: Integers, loads: Reals, pair: Integers, rng: Generator) -> int:
    """Move and swap groups between a `pair` of parts while that lowers the misfit. Returns how many times."""
    first, second = pair
    members = np.concatenate([rng.permutation(np.flatnonzero(part == side))[:_CANDIDATES] for side in pair])
    # Each side also has a group of nothing, with which a swap is a move.
    rows = np.vstack([groups[members].toarray(), np.zeros((2, groups.shape[1]))])
    in_first = np.concatenate([part[members] == first, [True, False]])
    products = rows @ rows.T
    distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
    costs = distances * (1 / shares[first] + 1 / shares[second])
    trades = 0
    while True:
        pull = 2 * rows @ (loads[first] - loads[second])
        givers, takers = np.flatnonzero(in_first), np.flatnonzero(~in_first)
        changes = costs[givers][:, takers] - pull[givers, None] + pull[takers]
        giver, taker = np.unravel_index(changes.argmin(), changes.shape)
        if changes[giver, taker] > -_TINY * (1 + np.abs(pull).max()):
            break
        given, taken = givers[giver], takers[taker]
        loads[first] -= (rows[given] - rows[taken]) / shares[first]
        loads[second] += (rows[given] - rows[taken]) / shares[second]
        in_first[[given, taken]] = False, True
        in_first[-2:] = True, False
        trades += 1
    part[members] = np.where(in_first[:-2], first, second)
    return trades
