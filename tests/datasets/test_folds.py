from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold

from synth.datasets.folds import Strata, assign, event_strata
from synth.events.reading import read_events


def imbalance(holds, fold):
    counts = np.array([holds[fold == k].sum(axis=0) for k in np.unique(fold)])
    return np.abs(counts - counts.mean(axis=0)).mean().round(9)


def folds_of(splits, count):
    fold = np.empty(count, int)
    for k, (_, held_out) in enumerate(splits):
        fold[held_out] = k
    return fold


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 14)), min_size=1), st.integers(2, 5), st.integers(0, 9))
def test_groups_stay_whole_and_no_fold_is_needlessly_empty(rows, folds, seed):
    labels, sources = zip(*rows, strict=True)
    group = pd.factorize(np.array(sources))[0]
    fold = assign([Strata.of_column("class", labels)], group, [1 / folds] * folds, seed)
    assert len(set(zip(group, fold, strict=True))) == len(set(group))
    assert len(set(fold)) == min(folds, len(set(group)))


def test_swaps_find_the_deal_that_largest_first_misses():
    group = np.repeat(np.arange(5), [3, 3, 2, 2, 2])
    assert np.bincount(assign([], group, [0.5, 0.5], 0)).tolist() == [6, 6]


def test_single_clips_are_within_one_of_their_share():
    labels = np.random.default_rng(0).zipf(1.5, 3000) % 40
    shares = [0.7, 0.2, 0.1]
    part = assign([Strata.of_column("class", labels.tolist())], np.arange(len(labels)), shares, 0)
    counts = pd.crosstab(labels, part).to_numpy()
    assert np.abs(counts - counts.sum(axis=1, keepdims=True) * shares).max() < 1


def test_esc10_over_100_seeds_is_as_even_as_scikit_learn_makes_it(data):
    meta = pd.read_csv(data / "esc10/meta.csv")
    holds, group = pd.get_dummies(meta["label"]).to_numpy(), pd.factorize(meta["source"])[0]
    strata = [Strata.of_column("class", meta["label"].tolist())]
    least = {}
    for folds, seed in product([4, 5], range(3)):
        peer = StratifiedGroupKFold(folds, shuffle=True, random_state=seed).split(holds, holds.argmax(axis=1), group)
        least[folds] = min(least.get(folds, np.inf), imbalance(holds, folds_of(peer, len(meta))))
    for folds, seed in product(least, range(50)):
        fold = assign(strata, group, [1 / folds] * folds, seed)
        assert meta.assign(fold=fold).groupby("source")["fold"].nunique().max() == 1
        assert imbalance(holds, fold) <= least[folds]


def test_desed_is_as_even_as_iterative_stratification_makes_it(data):
    stratifiers = pytest.importorskip("iterstrat.ml_stratifiers")
    events = read_events(data / "annotations/desed/validation.tsv")
    holds = np.zeros((len(events.clips), len(events.labels)), bool)
    holds[events.clip, events.label] = True
    for folds, seed in product([3, 5, 10], range(5)):
        fold = assign(event_strata(events), np.arange(len(holds)), [1 / folds] * folds, seed)
        peer = stratifiers.MultilabelStratifiedKFold(folds, shuffle=True, random_state=seed).split(holds, holds)
        assert imbalance(holds, fold) <= imbalance(holds, folds_of(peer, len(holds)))
