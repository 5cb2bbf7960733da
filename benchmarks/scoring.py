"""The speed of scoring beside sed_eval, psds_eval and sed_scores_eval, and its time and memory at scale.

Needs SYNTH_TEST_DATA and SYNTH_PEERS_PYTHON. `python benchmarks/scoring.py speed` or `scale` runs one half.
"""

import multiprocessing
import os
import sys
import tempfile
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import random_annotations as random
from peer_scorers import ask_peers

import synth
from synth.events.reading import read_events, read_scores
from synth.metrics.roc import SCENARIOS

warnings.simplefilter("ignore", synth.SynthWarning)


def seconds(reference, estimate, **options):
    """The best of three evaluations."""
    return min(timeit.repeat(lambda: synth.evaluate(reference, estimate, **options).to_dict(), number=1, repeat=3))


def speed(scratch):
    """Both sides score annotations that are in memory; the last column adds our reading of the files."""
    desed = Path(os.environ["SYNTH_TEST_DATA"], "annotations/desed")
    reference, estimate = desed / "validation.tsv", desed / "predictions0.5.csv"
    durations, points = desed / "validation_durations.tsv", desed / "operating_points"
    tables = random.score_tables(np.random.default_rng(0), pd.read_csv(reference, sep="\t"))
    scores = random.save_scores(tables, scratch / "scores")
    loaded = {
        estimate: read_events(estimate),
        points: [read_events(path) for path in sorted(points.iterdir())],
        scores: {path.name: read_scores(path) for path in scores.iterdir()},
    }

    def row(work, source, peer, target, **options):
        ours = seconds(read_events(reference), loaded[source], **options)
        with_reading = seconds(reference, source, **options)
        times = f"{ours * 1e3:,.1f} ms | {peer * 1e3:,.0f} ms | {peer / ours:,.0f}× | {target}×"
        print(f"| {work} | {times} | {with_reading * 1e3:,.1f} ms, {peer / with_reading:,.1f}× |", flush=True)

    metrics = ["event_onset_offset", "event_onset", "segment", "frame"]
    jobs = [{"tool": "sed_eval", "reference": reference, "estimate": estimate, "metric": name} for name in metrics]
    peer = [answer["seconds"] for answer in ask_peers(jobs)]
    print("| DESED validation | Ours | Peer | Ratio | Target | Ours from files |\n|---|---|---|---|---|---|")
    same_work = {"preset": "desed", "resamples": 0, "by": []}
    row("Event-based, sed_eval", estimate, peer[0], 30, metrics=metrics[:1], **same_work)
    row("All four families, sed_eval", estimate, sum(peer), 200, metrics=metrics, **same_work)
    row("The same with intersection F, polyphony and intervals", estimate, sum(peer), 200, preset="desed")
    for tool, source, work, target in (
        ("psds_eval", points, "from 50 operating points", 10),
        ("sed_scores_eval", scores, "at every threshold", 2),
    ):
        job = {"tool": tool, "reference": reference, "estimate": source, "durations": durations}
        answers = ask_peers([job | asdict(scenario) for scenario in SCENARIOS.values()])
        for number, answer in zip(SCENARIOS, answers, strict=True):
            row(f"PSDS {number} {work}, {tool}", source, answer["seconds"], target, psds=number, durations=durations)


def measured(reference, estimate, options):
    """The seconds to read and score, and this process's peak memory in GB (on Linux)."""
    evaluate, start = synth.evaluate, time.perf_counter()
    evaluate(reference, estimate, **options).to_dict()
    elapsed = time.perf_counter() - start
    return elapsed, int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1e6


def in_fresh_process(reference, estimate, **options):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measured, reference, estimate, options).result()


def scale(scratch):
    rng = np.random.default_rng(0)

    def cost(reference, jitter=0.1):
        sides = {"reference.tsv": reference, "estimate.tsv": random.detected(rng, reference, jitter)}
        return in_fresh_process(*(random.save(table, scratch / name) for name, table in sides.items()))

    def row(work, full, part, target):
        ratio = f"{part[0]:.2f} s | {full[0] / part[0]:.1f}×" if part else " | "
        print(f"| {work} | {full[0]:.2f} s | {full[1]:.2f} GB | {ratio} | {target} |", flush=True)

    print("\n| Read and scored | Time | Memory | Smaller case | Ratio | Target |\n|---|---|---|---|---|---|")
    sizes = [cost(random.events(rng, n, n // 10, 400)) for n in (1_000_000, 100_000)]
    row("A million events a side, 100,000 clips, 400 classes; a tenth", *sizes, "12×, 2 GB")
    sizes = [cost(random.events(rng, n, 1, 10, seconds=n)) for n in (100_000, 10_000)]
    row("100,000 events in one recording; a tenth", *sizes, "12×, 2 GB")
    sizes = [cost(random.events(rng, 100_000, 10_000, 10, seconds=length)) for length in (1e9, 1e3)]
    row("100,000 events at times up to 10⁹ s; up to 10³ s", *sizes, "1×")
    crowds = (random.events(rng, n, 1, 1, seconds=2.15) for n in (10_000, 1000))
    row("10,000 events within one collar; a tenth", *(cost(crowd, jitter=0.02) for crowd in crowds), "")

    reference = random.events(rng, 75_000, 15_000, 300)
    for number in range(20):
        point = random.detected(rng, reference, confused=0.5 - number / 40).sample(
            frac=1 - number / 20, random_state=rng
        )
        random.save(point, scratch / f"points/{number}.tsv")
    files = random.save(reference, scratch / "reference.tsv"), scratch / "points"
    full = in_fresh_process(*files, psds=2, durations=random.durations(reference))
    row("PSDS 2, 15,000 clips, 300 classes, 20 operating points", full, None, "4 GB")


if __name__ == "__main__":
    for half in sys.argv[1:] or ["speed", "scale"]:
        with tempfile.TemporaryDirectory() as folder:
            {"speed": speed, "scale": scale}[half](Path(folder))
