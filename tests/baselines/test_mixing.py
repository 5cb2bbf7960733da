import numpy as np
import pytest

from synth.baselines.mixing import Mixer
from synth.baselines.settings import load_settings
from synth.baselines.spectra import Mel
from synth.baselines.system import Annotated, Example, Material

MEL = Mel(44100, 512, 1024, 16)
UNALTERED = {"equalize": 0, "transpose": 1, "snr_margin": 0, "snr_spread": 0, "noise": 0, "contrast": 1}


def in_band(band, frames):
    return np.eye(16, dtype=np.float32)[[band] * frames]


def draws(material, **changes):
    mixer = Mixer(material, MEL, load_settings("crnn", changes=UNALTERED | changes), np.random.default_rng(0))
    return map(np.concatenate, zip(*(mixer.draw() for _ in range(20)), strict=True))


def test_events_sound_exactly_where_they_are_marked_and_at_the_snr():
    pause = Annotated(in_band(9, 200), np.zeros((200, 2), bool))
    material = Material(("a", "b"), [Example(in_band(0, 50), 0), Example(5 * in_band(1, 80), 1)], [pause], (6, 6))
    power, active = draws(material, recorded=0, reverberation=0)
    assert active.all(axis=1).any()
    assert power[:, :2] == pytest.approx(active * 10**0.6, rel=1e-4)
    assert power[:, 9] == pytest.approx(1)


def test_without_isolated_events_those_of_the_scenes_are_mixed():
    active = np.zeros((900, 2), bool)
    active[100:160, 0] = active[500:560, 1] = True
    spectra = in_band(9, 900)
    spectra[:, :2] = active
    power, marked = draws(Material(("a", "b"), [], [Annotated(spectra, active)]), splicing=0)
    assert marked.all(axis=1).any()
    assert ((power[:, :2] > 0) == marked).all()
