"""The other side of `scoring.py` and `crosscheck.py`: sed_eval, psds_eval and sed_scores_eval on a list of jobs.

It runs under the peers' interpreter, which lacks `synth`. Files are read before a job's clock starts.
"""

import json
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path


def ask_peers(jobs):
    """The result of each job, with the `seconds` that it took. A job names a `tool` of this file and its arguments."""
    command = [os.environ["SYNTH_PEERS_PYTHON"], __file__]
    done = subprocess.run(command, input=json.dumps(jobs, default=str), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def read(path):
    import pandas as pd

    return pd.read_csv(path, sep="," if str(path).endswith(".csv") else "\t")


def sed_eval(reference, estimate, metric, collar=0.2, offset_ratio=0.2, unit=1):
    """With `unit=1e6` times are whole microseconds, on which its comparisons are exact."""
    from dcase_util.containers import MetaDataContainer
    from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics

    tables = [read(reference), read(estimate)]
    sides = [{clip: [] for clip in tables[0].filename} for _ in tables]
    for table, side in zip(tables, sides, strict=True):
        if unit > 1:
            table[["onset", "offset"]] = (table[["onset", "offset"]] * unit).round()
        for event in table.dropna()[["filename", "onset", "offset", "event_label"]].to_dict("records"):
            side[event["filename"]].append(event)
    clips = [[MetaDataContainer(side[clip]) for side in sides] for clip in sides[0]]
    labels = sorted({label for table in tables for label in table.event_label.dropna()})

    def score():
        if metric in ("frame", "segment"):
            scorer = SegmentBasedMetrics(labels, time_resolution=float(unit * (0.01 if metric == "frame" else 1)))
        else:
            tolerances = {"t_collar": float(collar * unit), "percentage_of_length": offset_ratio}
            scorer = EventBasedMetrics(labels, evaluate_offset=metric == "event_onset_offset", **tolerances)
        for pair in clips:
            scorer.evaluate(*pair)
        counts = {"n_ref": "Nref", "n_est": "Nsys", "n_correct": "Ntp"}
        found = {ours: int(scorer.overall[theirs]) for ours, theirs in counts.items()}
        return found | {"error_rate": float(scorer.results_overall_metrics()["error_rate"]["error_rate"])}

    return score


def psds_eval(reference, estimate, durations, dtc, gtc, cttc, alpha_ct, alpha_st, max_efpr):
    """Also the class-wise intersection F of the first operating point."""
    from psds_eval import PSDSEval

    truth, lengths = read(reference), read(durations)
    points = [read(path).dropna() for path in sorted(Path(estimate).iterdir())]

    def score():
        scorer = PSDSEval(dtc, gtc, cttc, ground_truth=truth, metadata=lengths)
        for point in points:
            scorer.add_operating_point(point)
        first = scorer.operating_points.counts[0]
        return {
            "psds": float(scorer.psds(alpha_ct, alpha_st, max_efpr).value),
            "hits": int(first.diagonal()[:-1].sum()),
            "false_positives": int(first[:-1, -1].sum()),
        }

    return score


def sed_scores_eval(reference, estimate, durations, dtc, gtc, cttc, alpha_ct, alpha_st, max_efpr):
    from sed_scores_eval import intersection_based, io

    truth, lengths = io.read_ground_truth_events(reference), io.read_audio_durations(durations)
    scores = {path.stem: read(path) for path in Path(estimate).iterdir()}
    criteria = {"dtc_threshold": dtc, "gtc_threshold": gtc, "cttc_threshold": cttc if alpha_ct else None}
    costs = {"alpha_ct": alpha_ct, "alpha_st": alpha_st, "max_efpr": max_efpr}
    return lambda: {"psds": float(intersection_based.psds(scores, truth, lengths, **criteria, **costs)[0])}


def run(tool, **arguments):
    score = {"sed_eval": sed_eval, "psds_eval": psds_eval, "sed_scores_eval": sed_scores_eval}[tool](**arguments)
    start = time.perf_counter()
    return score() | {"seconds": time.perf_counter() - start}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps([run(**job) for job in json.load(sys.stdin)]))
