"""The class balance and speed of `synth split`, beside StratifiedGroupKFold and iterative-stratification.

Imbalance is the mean distance, in clips, between a fold's count of a class and its equal share.
"""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from sklearn.model_selection import StratifiedGroupKFold

from synth.datasets.folds import Strata, assign, event_strata
from synth.events.reading import read_events

FOLDS = 5
SEEDS = 100
LARGE = 100_000


def imbalance(holds, fold):
    counts = np.array([holds[fold == k].sum(axis=0) for k in range(FOLDS)])
    return np.abs(counts - counts.mean(axis=0)).mean()


def ours(strata, group, seed):
    fold = assign(strata, group, [1 / FOLDS] * FOLDS, seed)
    if len(set(zip(group, fold, strict=True))) > len(set(group)):
        raise AssertionError("a group is in two folds")
    return fold


def theirs(splitter, targets, group=None):
    fold = np.empty(len(targets), int)
    for k, (_, held_out) in enumerate(splitter.split(targets, targets, group)):
        fold[held_out] = k
    return fold


def grouped(labels, sources):
    """The classes that each clip holds, and our folds and the peer's for a seed."""
    group = pd.factorize(np.asarray(sources))[0]
    return (
        pd.get_dummies(labels).to_numpy(),
        lambda seed: ours([Strata.of_column("class", labels)], group, seed),
        lambda seed: theirs(StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed), labels, group),
    )


def event_counts(events):
    counts = np.zeros((len(events.clips), len(events.labels)), int)
    np.add.at(counts, (events.clip, events.label), 1)
    return counts


def multilabel(events):
    holds = event_counts(events) > 0
    return (
        holds,
        lambda seed: ours(event_strata(events), np.arange(len(holds)), seed),
        lambda seed: theirs(MultilabelStratifiedKFold(FOLDS, shuffle=True, random_state=seed), holds),
    )


def compare_balance(name, holds, *systems):
    own, peer = (np.array([imbalance(holds, system(seed)) for seed in range(SEEDS)]) for system in systems)
    worse = int((own > peer + 1e-9).sum())
    print(
        f"| Imbalance, {name}, mean of {SEEDS} seeds | {own.mean():.3f} | {peer.mean():.3f} "
        f"| {peer.mean() / own.mean():.2f}× (worse on {worse} seeds) | at least 1× |"
    )


def compare_speed(name, holds, *systems):
    cells, seconds = [], []
    for system in systems:
        start = time.perf_counter()
        fold = system(0)
        seconds.append(time.perf_counter() - start)
        cells.append(f"{seconds[-1]:.1f} s (imbalance {imbalance(holds, fold):.2f})")
    print(f"| Time, {name} | {cells[0]} | {cells[1]} | {seconds[1] / seconds[0]:.1f}× | seconds |")


def main():
    data = Path(os.environ["SYNTH_TEST_DATA"])
    esc10 = pd.read_csv(data / "esc10" / "meta.csv")
    desed = read_events(data / "annotations" / "desed" / "validation.tsv")
    print("| Five folds | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|")
    compare_balance("ESC-10 by source, StratifiedGroupKFold", *grouped(esc10["label"].tolist(), esc10["source"]))
    compare_balance("DESED, iterative-stratification", *multilabel(desed))
    compare_balance("the same in events, not clips", event_counts(desed), *multilabel(desed)[1:])

    rng = np.random.default_rng(0)
    speakers = np.repeat(np.arange(60), rng.geometric(1 / 30, 60))
    words = rng.integers(10, size=len(speakers)).tolist()
    compare_balance("60 uneven groups that span 10 classes, StratifiedGroupKFold", *grouped(words, speakers))
    sources = rng.integers(LARGE // 4, size=LARGE)
    compare_speed(f"{LARGE:,} clips in groups, StratifiedGroupKFold", *grouped((sources % 50).tolist(), sources))
    drawn = rng.integers(len(desed.clips), size=LARGE)
    frame = desed.to_frame().merge(pd.DataFrame({"filename": np.array(desed.clips)[drawn], "copy": range(LARGE)}))
    frame["filename"] = frame.pop("copy").astype(str) + ".wav"
    compare_speed(f"{LARGE:,} clips drawn from DESED, iterative-stratification", *multilabel(read_events(frame)))


if __name__ == "__main__":
    main()
