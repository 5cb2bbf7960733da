import statistics

import pandas as pd
import pytest
import slow_scores as slow
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from slow_scores import CLIPS, of, table

import synth
from synth.metrics.detection import CLASS_WISE

pytestmark = pytest.mark.filterwarnings("ignore::synth.SynthWarning")

COUNTERS = {
    "frame": lambda r, e: slow.frame_counts(r, e, 10_000),
    "segment": lambda r, e: slow.frame_counts(r, e, 1_000_000),
    "event_onset": lambda r, e: slow.event_counts(r, e, 100_000, None),
    "event_onset_offset": lambda r, e: slow.event_counts(r, e, 100_000, 0.5),
}


def evaluate(reference, estimate, clips=CLIPS, **options):
    return synth.evaluate(table(reference, clips), table(estimate, clips), **options)


def seconds(*rows):
    return [(clip, round(onset * 1e6), round(offset * 1e6), label) for clip, onset, offset, label in rows]


def share(above, below):
    return above / below if below else None


def mean(values):
    values = [value for value in values if value is not None]
    return statistics.fmean(values) if values else None


def rates(reference, estimate, metric):
    n_ref, n_est, n_correct, *_ = COUNTERS[metric](reference, estimate)
    errors = sum(slow.aeer_errors(*COUNTERS[metric](of(reference, clip), of(estimate, clip))) for clip in CLIPS)
    return [share(n_correct, n_est), share(n_correct, n_ref), share(2 * n_correct, n_ref + n_est), share(errors, n_ref)]


def class_average(reference, estimate, metric):
    each = [rates(of(reference, label=label), of(estimate, label=label), metric) for label in {r[3] for r in reference}]
    return [mean([values[index] or 0 for values in each if values[1] is not None]) for index in range(4)]


def rates_of(score):
    return [score.precision, score.recall, score.f_measure, score.aeer]


@given(slow.events, slow.events)
def test_blocks_agree_with_the_slow_way(reference, estimate):
    result = evaluate(reference, estimate)
    for metric, counter in COUNTERS.items():
        score, counts = result.scores[metric], counter(reference, estimate)
        assert (score.n_ref, score.n_est, score.n_correct, score.n_substitutions)[: len(counts)] == counts
        assert rates_of(score) == approx(rates(reference, estimate, metric))
        assert rates_of(result.scores[CLASS_WISE[metric]]) == approx(class_average(reference, estimate, metric))
        for label, scores in result.per_class.items():
            own = rates(of(reference, label=label), of(estimate, label=label), metric)
            assert rates_of(scores[metric]) == approx(own)


@given(slow.events, slow.events)
def test_recording_average_is_the_mean_of_the_clips(reference, estimate):
    result = evaluate(reference, estimate, average="recording", per_clip=True)
    listed = result.to_dict()["per_clip"]
    for metric in COUNTERS:
        for block, scorer in ((metric, rates), (CLASS_WISE[metric], class_average)):
            clips = [scorer(of(reference, clip), of(estimate, clip), metric) for clip in CLIPS]
            assert rates_of(result.scores[block]) == approx([mean(column) for column in zip(*clips, strict=True)])
            assert [listed[clip][block]["f_measure"] for clip in CLIPS] == approx([each[2] for each in clips])


@given(slow.events, slow.events, st.sampled_from([("event_onset", None), ("event_onset_offset", 0.5)]))
def test_substitutions_pair_the_unmatched_events(reference, estimate, case):
    result = evaluate(reference, estimate, metrics=[case[0]])
    outcomes = result.outcomes(case[0])
    misses, alarms = (
        seconds(*outcomes.loc[outcomes.outcome == kind, ["filename", "onset", "offset", "event_label"]].to_numpy())
        for kind in ("miss", "false_alarm")
    )
    substitutions = slow.most_pairs(misses, alarms, lambda r, e: slow.fits(r, e, 100_000, case[1]))
    score = result.scores[case[0]]
    assert (len(misses), len(alarms)) == (score.n_ref - score.n_correct, score.n_est - score.n_correct)
    assert score.error_rate == approx(share(len(misses) + len(alarms) - substitutions, len(reference)))


@given(slow.events, slow.events, st.sampled_from([0.1, 0.5, 1]), st.sampled_from([0.1, 0.5, 1]))
def test_intersection_agrees_with_the_slow_way(reference, estimate, dtc, gtc):
    result = evaluate(reference, estimate, metrics=["intersection"], dtc=dtc, gtc=gtc)
    for label, scores in result.per_class.items():
        hits, false = slow.intersections(of(reference, label=label), of(estimate, label=label), dtc, gtc)
        score = scores["intersection"]
        assert (score.n_correct, score.n_est - score.n_correct) == (len(hits), len(false))


@given(slow.events, slow.events)
def test_overlap_levels_agree_with_the_slow_way_and_add_up(reference, estimate):
    result = evaluate(reference, estimate)
    for level, found in result.by_overlap.items():
        counts = found.frame.n_ref, found.frame.n_est, found.frame.n_correct, found.frame.n_substitutions
        assert counts == slow.frame_counts(reference, estimate, 10_000, level)
        assert found.events["event_onset"].n_ref == [highest(event, reference) for event in reference].count(level)
    for key in ("n_ref", "n_est", "n_correct"):
        assert sum(getattr(level.frame, key) for level in result.by_overlap.values()) == getattr(
            result.scores["frame"], key
        )
    found = sum(level.events["event_onset_offset"].n_correct for level in result.by_overlap.values())
    assert found == result.scores["event_onset_offset"].n_correct


def highest(event, reference):
    rows = of(reference, event[0])
    instants = [event[1], *(row[1] for row in rows if event[1] < row[1] < event[2])]
    return max(1, *(len({row[3] for row in rows if row[1] <= time < row[2]}) for time in instants))


@given(slow.events, slow.events, st.randoms())
def test_row_order_changes_nothing(reference, estimate, random):
    expected = evaluate(reference, estimate, per_clip=True).to_dict()
    reference, estimate, clips = (random.sample(rows, len(rows)) for rows in (reference, estimate, CLIPS))
    assert evaluate(reference, estimate, clips, per_clip=True).to_dict() == expected


@given(slow.events, slow.events)
def test_huge_timestamps_change_nothing(reference, estimate):
    """The early clip keeps the timeline from being shifted back as a whole."""
    early = [("c.wav", 0, 1, "door")]
    late = (
        [(clip, on + 4 * 10**18, off + 4 * 10**18, label) for clip, on, off, label in rows]
        for rows in (reference, estimate)
    )
    assert (
        evaluate(*(rows + early for rows in late)).to_dict() == evaluate(reference + early, estimate + early).to_dict()
    )


@given(slow.events, slow.events)
def test_a_condition_scores_as_its_clips_alone_do(reference, estimate):
    parts = evaluate(reference, estimate, by=["filename"]).by["filename"]
    for clip in CLIPS:
        assert parts[clip].scores == evaluate(of(reference, clip), of(estimate, clip), [clip]).scores


def test_tolerances_are_inclusive():
    reference = seconds(("a.wav", 2.0, 3.0, "door"))
    scores = evaluate(reference, seconds(("a.wav", 2.2, 3.3, "door")), collar=0.2, offset_ratio=0.3).scores
    assert scores["event_onset_offset"].f_measure == 1
    scores = evaluate(reference, seconds(("a.wav", 2.2, 3.300001, "door")), collar=0.2, offset_ratio=0.3).scores
    assert (scores["event_onset"].f_measure, scores["event_onset_offset"].f_measure) == (1, 0)


def test_the_two_error_rates_differ_on_a_substitution():
    score = evaluate(seconds(("a.wav", 1, 2, "door")), seconds(("a.wav", 1, 2, "cough"))).scores["event_onset"]
    assert (score.aeer, score.error_rate) == (3, 1)


def test_false_alarms_per_frame_need_durations_only_where_nothing_sounds():
    reference, estimate = (
        seconds(("a.wav", 0, 1, "door")),
        seconds(("a.wav", 0.5, 2, "cough"), ("b.wav", 9, 12, "door")),
    )
    levels = evaluate(reference, estimate).by_overlap
    assert (levels[0].false_alarms_per_frame, levels[1].false_alarms_per_frame) == (None, 0.5)
    quiet = evaluate(reference, estimate, durations=pd.DataFrame({"filename": CLIPS, "duration": 10})).by_overlap[0]
    assert (quiet.n_frames, quiet.false_alarms_per_frame) == (3100, approx(400 / 3100))


def test_no_drop_starts_from_event_free_clips():
    reference = seconds(("a.wav", 1, 2, "door"), ("b.wav", 1, 2, "door"), ("b.wav", 1, 2, "keys"))
    result = evaluate(reference, [*reference[:2], ("c.wav", 0, 1, "door")])
    assert [drop.difference for drop in result.drops("polyphony", "event_onset").values()] == [None, None]
    assert result.drops("polyphony", "event_onset", "recall", start="1")["2"].difference == 0.5
