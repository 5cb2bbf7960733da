import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from measuring import class_gap, peaks

from synth.scenes.placement import Demand, place

GAP = 150


def placed(lengths, classes, polyphony, in_peaks, windows, seed):
    onsets = place(Demand(lengths, classes, polyphony, in_peaks, GAP, windows), random.Random(seed))
    return onsets and [
        (onset, onset + length, label) for onset, length, label in zip(onsets, lengths, classes, strict=True)
    ]


@settings(max_examples=300)
@given(
    lengths=st.lists(st.integers(1, 3000), min_size=8, max_size=30),
    polyphony=st.integers(1, 7),
    spare_classes=st.integers(0, 8),
    share=st.floats(0, 1),
    fill=st.floats(0.05, 1),
    hole=st.booleans(),
    seed=st.integers(0, 99),
)
def test_whatever_is_placed_keeps_every_rule(lengths, polyphony, spare_classes, share, fill, hole, seed):
    classes = [event % (polyphony + spare_classes) for event in range(len(lengths))]
    end, in_peaks = round(sum(lengths) / polyphony / fill), max(round(share * len(lengths)), polyphony)
    windows = [(0, end // 3), (end // 3 + GAP, end + GAP)] if hole else [(0, end)]
    events = placed(lengths, classes, polyphony, in_peaks, windows, seed)
    if events is None:
        roomy = windows[-1][1] - windows[-1][0] >= 2 * sum(length + GAP for length in lengths)
        assert not roomy or in_peaks > len(lengths) // polyphony * polyphony
        return
    most, taking_part = peaks(events)
    assert most == polyphony
    assert taking_part >= in_peaks
    assert class_gap(events) >= GAP
    assert all(any(start <= onset and offset <= stop for start, stop in windows) for onset, offset, _ in events)


@pytest.mark.parametrize("polyphony", [1, 2, 3, 6])
def test_events_filling_85_percent_of_every_lane_fit(polyphony):
    for seed in range(20):
        rng = random.Random(seed)
        lengths = [rng.randint(300, 2500) for _ in range(40 * polyphony)]
        end = round(sum(lengths) / polyphony / 0.85)
        events = placed(
            lengths, [event % 11 for event in range(len(lengths))], polyphony, len(lengths) // 2, [(0, end)], seed
        )
        assert peaks(events)[0] == polyphony


def test_short_events_queue_under_one_that_fills_the_scene():
    events = placed([10_000, 2000, 2000, 2000, 2000], [0, 1, 2, 3, 4], 2, 3, [(0, 10_000)], 0)
    assert events[0][:2] == (0, 10_000)
    assert peaks(events) == (2, 5)


@pytest.mark.parametrize("polyphony", [2, 3, 4, 6])
def test_the_share_in_peaks_runs_from_one_peak_to_all_events(polyphony):
    for seed in range(30):
        rng = random.Random(seed)
        lengths, classes = [rng.randint(100, 3000) for _ in range(23)], [event % 11 for event in range(23)]
        for in_peaks in (polyphony, 23):
            assert peaks(placed(lengths, classes, polyphony, in_peaks, [(0, 90_000)], seed)) == (polyphony, in_peaks)
