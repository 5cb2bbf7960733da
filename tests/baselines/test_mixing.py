from dataclasses import replace

import numpy as np
import pytest

from synth.baselines.alterations import OnMelPower, OnSamples
from synth.baselines.mixing import Mixer
from synth.baselines.reverberation import Room
from synth.baselines.settings import load_settings
from synth.baselines.spectra import Mel, Waveform
from synth.baselines.system import Annotated, Example, Material, Reverberation

MEL, WAVEFORM = Mel(44100, 512, 1024, 16), Waveform(16000, 256)
UNALTERED = dict.fromkeys(["equalize", "snr_margin", "snr_spread", "noise", "quiet", "recorded", "reverberation"], 0)
UNALTERED |= {"transpose": 1, "contrast": 1, "speed": 1}


def in_band(band, frames):
    return np.eye(16, dtype=np.float32)[[band] * frames]


def tone(hertz, frames):
    return WAVEFORM(np.sin(2 * np.pi * hertz * np.arange(frames * 256) / 16000).astype(np.float32))


def draws(material, alterations=OnMelPower, transform=MEL, **changes):
    settings = load_settings("pretrained", changes=UNALTERED | changes)
    mixer = Mixer(material, alterations(transform, material.weighting, settings, np.random.default_rng(0)), settings)
    return map(np.concatenate, zip(*(mixer.draw() for _ in range(20)), strict=True))


def test_events_sound_exactly_where_they_are_marked_and_at_the_snr():
    pause = Annotated(in_band(9, 200), np.zeros((200, 2), bool))
    material = Material(("a", "b"), [Example(in_band(0, 50), 0), Example(5 * in_band(1, 80), 1)], [pause], (6, 6))
    power, active = draws(material)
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


def test_distractors_and_a_room_s_tail_are_heard_but_not_marked():
    sources = {"distractors": [Example(in_band(4, 60), 0)], "backgrounds": [in_band(9, 600)]}
    power, active = draws(Material(("a",), [Example(in_band(0, 50), 0)], **sources, rooms=[Reverberation(0.5)]))
    assert (power[active[:, 0], 0] > 0).all()
    assert 0 < (power[~active[:, 0], 0] > 0).mean() < 0.5
    assert 0.1 < (power[~active[:, 0], 4] > 0).mean() < 0.9
    assert 0.02 < (power[:, 9] > 2).mean() < 0.4  # bursts of the background


@pytest.mark.parametrize(("weighting", "flat_snr"), [("flat", 6), ("A", 6 - 16.2)])
def test_samples_are_mixed_at_the_weighted_snr(weighting, flat_snr):
    """A-weighting leaves 1 kHz as it is, and takes 16.2 dB from 125 Hz."""
    sources = {"snr": (6, 6), "weighting": weighting, "backgrounds": [tone(125, 400)]}
    rows, active = draws(Material(("a",), [Example(tone(1000, 60), 0)], **sources), OnSamples, WAVEFORM, splicing=0)
    power = np.abs(np.fft.rfft(rows)) ** 2
    snr = 10 * np.log10(power[active[:, 0], 16].mean() / power[:, 2].mean())
    assert snr == pytest.approx(flat_snr, abs=1)
    assert power[~active[:, 0], 16].max() < 1e-4 * power[:, 16].max()


def test_a_measured_room_is_heard_in_scenes_that_are_mixed_as_audio():
    """Its one echo comes after 0.5 s, where an invented room of any RT60 has been dying away for as long."""
    response = np.zeros(16000, np.float32)
    response[[0, 8000]] = 1
    click = np.zeros((4, 256), np.float32)
    click[2, 128] = 1
    material = Material(("a",), [Example(click, 0)], snr=(60, 60), rooms=[Reverberation(1.0, response)])

    def echoes(material):
        rows, active = draws(material, OnSamples, WAVEFORM, splicing=0, density=1)
        power, onsets = np.square(rows).sum(axis=1), np.flatnonzero(np.diff(active[:, 0].astype(int)) == 1)
        return sum(power[at + 27 : at + 42].sum() > 100 * power[at + 8 : at + 23].sum() for at in onsets[:-1])

    assert echoes(material) >= 4
    assert echoes(replace(material, rooms=[Reverberation(1.0)])) == 0


def test_a_room_s_tail_flutters_in_mel_power_as_noise_does():
    settings, rng = load_settings("crnn", changes={"equalize": 0, "contrast": 1}), np.random.default_rng(0)
    heard = OnMelPower(MEL, "flat", settings, rng).heard(np.ones((1, 16), np.float32), 0, Room(2, 0, None, 44100, rng))
    noise = MEL(rng.standard_normal(44100 * 4, np.float32))
    decibels = 10 * np.log10(heard[1:])
    assert np.polyfit(np.arange(len(decibels)) * 512 / 44100, decibels.mean(axis=1), 1)[0] == pytest.approx(-30, abs=1)
    assert np.diff(decibels, axis=0).std() == pytest.approx(np.diff(10 * np.log10(noise), axis=0).std(), rel=0.15)


def test_the_frames_of_short_events_weigh_more():
    examples = [Example(in_band(0, 20), 0), Example(in_band(0, 180), 1)]
    settings = load_settings("crnn")
    alterations = OnMelPower(MEL, "flat", settings, np.random.default_rng(0))
    weights = Mixer(Material(("short", "long", "without takes"), examples), alterations, settings).class_weights()
    assert weights == pytest.approx(1.5 * np.array([100 / 20, 100 / 180, 1]) ** 0.7)
