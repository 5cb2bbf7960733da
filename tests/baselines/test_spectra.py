import numpy as np
import pytest

from synth.baselines.spectra import ConstantQ, Mel, sounding

MEL = Mel(44100, 512, 1024, 64)
CONSTANT_Q = ConstantQ(44100, 1024, 27.5, 9, 60)


def tone(frequency, seconds=1):
    return np.sin(2 * np.pi * frequency * np.arange(44100 * seconds) / 44100).astype(np.float32)


@pytest.mark.parametrize("frequency", [90, 1000, 21000])
def test_mel_bands_add_up_to_the_mean_square(frequency):
    assert MEL(tone(frequency))[5:-5].sum(axis=1) == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("index", [20, 240, 333, 539])
def test_a_tone_peaks_in_its_constant_q_bin(index):
    assert CONSTANT_Q(tone(27.5 * 2 ** (index / 60), seconds=4))[86].argmax() == index


@pytest.mark.parametrize("transform", [MEL, CONSTANT_Q])
def test_a_click_peaks_in_the_frame_that_holds_it(transform):
    samples = np.zeros(200 * transform.hop, np.float32)
    samples[100 * transform.hop + transform.hop // 2] = 1
    peaks = transform(samples).argmax(axis=0)
    assert np.abs(peaks - 100).max() <= 1
    assert (peaks[len(peaks) // 3 :] == 100).all()


def test_constant_q_magnitudes_are_those_of_a_direct_sum():
    samples = np.random.default_rng(0).normal(size=44100 * 4).astype(np.float32)
    spectra = CONSTANT_Q(samples)
    for index in (130, 299, 300, 480):
        frequency = 27.5 * 2 ** (index / 60)
        length = 44100 / frequency / (2 ** (1 / 60) - 1)
        direct = []
        for frame in range(40, 130, 3):
            time = np.arange(len(samples)) - (frame + 0.5) * 1024
            taper = np.where(np.abs(time) < length / 2, 1 + np.cos(2 * np.pi * time / length), 0)
            direct.append(abs(samples @ (taper * np.exp(2j * np.pi * frequency * time / 44100))) / np.sqrt(length))
        assert spectra[40:130:3, index] == pytest.approx(direct, abs=0.02)


@pytest.mark.parametrize("transform", [MEL, CONSTANT_Q])
@pytest.mark.parametrize("length", [0, 1, 100])
def test_less_than_a_frame_gives_one_frame(transform, length):
    spectra = transform(np.ones(length, np.float32))
    assert spectra.shape == (1, transform.bands)
    assert np.isfinite(spectra).all()


def test_padding_does_not_sound_unless_there_is_nothing_else():
    audible = sounding(MEL(np.pad(tone(500), (0, 44100))))
    assert audible[:86].all()
    assert not audible[88:].any()
    assert sounding(MEL(np.zeros(5000, np.float32))).all()
