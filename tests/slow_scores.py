"""The detection scores, written the slow and obvious way, and random events to try them on.

An event is `(clip, onset, offset, label)` in microseconds.
"""

import math
import statistics
from collections import defaultdict
from fractions import Fraction

from hypothesis import strategies as st

from synth.events.table import EventTable

CLIPS = ("a.wav", "b.wav", "c.wav")
STEP = 50_000

# Times on a coarse grid make ties at the collar, nested events and duplicates common; the 1 µs nudges just miss them.
_times = st.builds(lambda steps, nudge: steps * STEP + nudge, st.integers(0, 16), st.sampled_from([0, 0, 0, 1]))
_event = st.builds(
    lambda clip, onset, length, label: (clip, onset, onset + length, label),
    st.sampled_from(CLIPS[:2]),
    _times,
    _times,
    st.sampled_from(["cough", "door", "keys"]),
)
events = st.lists(_event, max_size=25)


def table(rows, clips=CLIPS):
    return EventTable.from_rows(rows, clips)


def of(rows, clip=None, label=None):
    return [row for row in rows if clip in (None, row[0]) and label in (None, row[3])]


def active(rows, frame):
    """The classes in each (clip, frame)."""
    classes = defaultdict(set)
    for clip, onset, offset, label in rows:
        for index in range(math.floor(Fraction(onset, frame)), math.ceil(Fraction(offset, frame))):
            classes[clip, index].add(label)
    return classes


def frame_counts(reference, estimate, frame, level=None):
    """n_ref, n_est, n_correct and substitutions."""
    truth, found = active(reference, frame), active(estimate, frame)
    pairs = [(truth[key], found[key]) for key in {*truth, *found} if level in (None, len(truth[key]))]
    return (
        sum(len(r) for r, _ in pairs),
        sum(len(e) for _, e in pairs),
        sum(len(r & e) for r, e in pairs),
        sum(min(len(r - e), len(e - r)) for r, e in pairs),
    )


def fits(r, e, collar, ratio):
    """Whether two events of one clip agree in time."""
    offsets = ratio is None or abs(r[2] - e[2]) <= max(collar, Fraction(str(ratio)) * (r[2] - r[1]))
    return r[0] == e[0] and abs(r[1] - e[1]) <= collar and offsets


def most_pairs(reference, estimate, allowed):
    owner = {}

    def place(r, tried):
        for e in range(len(estimate)):
            if e not in tried and allowed(reference[r], estimate[e]):
                tried.add(e)
                if e not in owner or place(owner[e], tried):
                    owner[e] = r
                    return True
        return False

    return sum(place(r, set()) for r in range(len(reference)))


def event_counts(reference, estimate, collar, ratio):
    """n_ref, n_est and n_correct."""
    correct = most_pairs(reference, estimate, lambda r, e: r[3] == e[3] and fits(r, e, collar, ratio))
    return len(reference), len(estimate), correct


def aeer_errors(n_ref, n_est, n_correct, *_):
    deletions, insertions = n_ref - n_correct, n_est - n_correct
    return deletions + insertions + min(deletions, insertions)


def merged(rows):
    joined = []
    for clip, label, onset, offset in sorted((c, label, on, off) for c, on, off, label in rows if off > on):
        if joined and (joined[-1][0], joined[-1][3]) == (clip, label) and onset < joined[-1][2]:
            joined[-1] = (clip, joined[-1][1], max(offset, joined[-1][2]), label)
        else:
            joined.append((clip, onset, offset, label))
    return joined


def is_covered(event, others, share):
    time = sum(max(0, min(event[2], other[2]) - max(event[1], other[1])) for other in of(others, event[0]))
    return time >= Fraction(str(share)) * (event[2] - event[1])


def intersections(reference, estimate, dtc, gtc):
    """The hits and the false positives of one class."""
    reference, estimate = merged(reference), merged(estimate)
    relevant = [event for event in estimate if is_covered(event, reference, dtc)]
    hits = [event for event in reference if is_covered(event, relevant, gtc)]
    return hits, [event for event in estimate if event not in relevant]


def psds(reference, points, hours, *, dtc, gtc, cttc, alpha_ct, alpha_st, max_efpr):
    truth = {label: of(merged(reference), label=label) for label in {row[3] for row in merged(reference)}}
    curves = {label: [(0, 0)] for label in truth}
    for point in points:
        for label, own in truth.items():
            hits, false = intersections(own, of(point, label=label), dtc, gtc)
            triggers = [
                sum(is_covered(event, rows, cttc) for event in false) / (sum(r[2] - r[1] for r in rows) / 3.6e9)
                for other, rows in truth.items()
                if other != label
            ]
            curves[label].append(
                (len(false) / hours + alpha_ct * statistics.fmean(triggers or [0]), len(hits) / len(own))
            )
    edges = sorted({rate for curve in curves.values() for rate, _ in curve if rate < max_efpr})
    area = 0
    for left, right in zip(edges, [*edges[1:], max_efpr], strict=True):
        best = [max(hit for rate, hit in curve if rate <= left) for curve in curves.values()]
        area += (right - left) * max(0, statistics.fmean(best) - alpha_st * statistics.pstdev(best))
    return area / max_efpr


def detections(scores, threshold):
    """One event per run of frames at or above the threshold; `scores[clip][label]` has a value per `STEP`."""
    rows = []
    for clip, columns in scores.items():
        for label, column in columns.items():
            on = [False, *(score >= threshold for score in column), False]
            edges = [index * STEP for index in range(len(on) - 1) if on[index] != on[index + 1]]
            rows += [(clip, onset, offset, label) for onset, offset in zip(edges[::2], edges[1::2], strict=True)]
    return rows
