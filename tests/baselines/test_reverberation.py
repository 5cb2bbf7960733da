import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from synth.baselines.reverberation import Room, Rooms
from synth.baselines.system import Material, Reverberation


def responses(rt60, tail_db=0, measured=None, rate=16000):
    rng = np.random.default_rng(0)
    return np.array([Room(rt60, tail_db, measured, rate, rng).response() for _ in range(60)])


def measured_rt60(responses, band):
    power = np.square(sosfilt(butter(4, band, "band", fs=16000, output="sos"), responses)).mean(axis=0)
    part = np.arange(800, len(power) // 2)
    return -60 / np.polyfit(part / 16000, 10 * np.log10(power[part]), 1)[0]


@pytest.mark.parametrize("rt60", [0.3, 1.2])
def test_an_invented_room_dies_away_as_asked_and_its_highs_sooner(rt60):
    assert measured_rt60(responses(rt60), (200, 600)) == pytest.approx(rt60, rel=0.1)
    assert measured_rt60(responses(rt60), (6000, 7500)) < 0.9 * rt60


@pytest.mark.parametrize("tail_db", [-12, 9])
def test_a_measured_room_gets_a_tail_of_any_strength_and_keeps_its_direct_sound_first(tail_db):
    measured = np.zeros(4000, np.float32)
    measured[[4, 2000]] = 1, 0.01
    power = np.square(responses(0.5, tail_db, measured))
    assert (power[:, :1000].argmax(axis=1) < 7).all()
    ratios = 10 * np.log10(power[:, 1000:].sum(axis=1) / power[:, :1000].sum(axis=1))
    assert ratios.mean() == pytest.approx(tail_db, abs=1)


@pytest.mark.parametrize(("rt60", "measured"), [(0, np.ones(1, np.float32)), (0.001, None), (60, None)])
def test_a_room_without_a_tail_or_with_an_endless_one_gives_a_usable_response(rt60, measured):
    rng = np.random.default_rng(0)
    rooms = Rooms(Material(("a",), [], rooms=[Reverberation(rt60, measured)]), 1, 4000, rng)
    for room in (rooms.draw() for _ in range(100)):
        response = room.response()
        assert room.rt60 > 0
        assert len(response) <= 2 * 4000 + 1
        assert 0.01 < np.square(response).sum() < np.inf


def test_most_scenes_are_in_a_room_where_the_dataset_has_any_and_cover_its_range():
    def rt60s(*known):
        rooms = Rooms(Material(("a",), [], rooms=list(map(Reverberation, known))), 0.2, 16000, np.random.default_rng(0))
        return [room.rt60 for room in (rooms.draw() for _ in range(1000)) if room]

    assert (len(rt60s()), max(rt60s())) == pytest.approx((200, 0.7), rel=0.15)
    assert (len(rt60s(1.5)), max(rt60s(1.5))) == pytest.approx((800, 1.5), rel=0.05)
