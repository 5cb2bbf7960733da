"""A source-filter voice: glottal pulses and breath through the moving formants of a vocal tract."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from synth.bank.builtin.acoustics import RATE, Colour, Wave, around, drift, gains, noise, samples, unit, varied

Formants: TypeAlias = tuple[float, float, float]
"""The three lowest resonances of a tract of 17.5 cm, in hertz."""

_TIMBRE = {300: 4, 600: -4, 1100: -3, 1800: 2, 3500: 2, 5500: -4, 8000: 1, 13000: -7, 20000: -18}
"""What the formants leave out: the windpipe, the nose, the pockets beside the larynx and the lips."""

_HOP = 256
_SIZE = 4 * _HOP
_FREQUENCIES = np.linspace(0, RATE / 2, _SIZE // 2 + 1)
_DELAYS = np.exp(-2j * np.pi / RATE * np.outer([0, 1, 2], _FREQUENCIES))


@dataclass(frozen=True)
class Speaker:
    pitch: float
    """Hertz, in ordinary speech."""
    scale: float
    """How much higher the formants lie than in a tract of 17.5 cm."""
    timbre: Colour

    @classmethod
    def draw(cls, rng: Generator) -> "Speaker":
        pitch, scale = (205, 1.16) if rng.random() < 0.5 else (115, 1.0)
        tilt = rng.uniform(-3.5, 1.5)  # decibels an octave: a lax voice, or a pressed one
        timbre = varied(rng, {f: level + tilt * np.log2(f / 300) for f, level in _TIMBRE.items()}, shift=1.15, ripple=4)
        return cls(around(rng, pitch, 1.22), around(rng, scale, 1.07), timbre)


@dataclass(frozen=True)
class Gesture:
    """A posture of the voice, reached over `seconds` from the one before."""

    seconds: float
    formants: Formants
    voice: float = 0
    """The strength of the glottal pulses; about 1 in a vowel."""
    breath: float = 0
    """The strength of turbulence at the glottis, on the same scale."""
    pitch: float = 1
    """Relative to the speaker's."""
    rough: float = 0
    """0 for vocal folds that beat regularly, 1 for a rasp."""


def utter(rng: Generator, speaker: Speaker, gestures: Sequence[Gesture]) -> Wave:
    """The sound of `gestures` in turn; the first is where the voice starts."""
    times = np.cumsum([gesture.seconds for gesture in gestures]) * RATE
    length = round(times[-1])

    def track(values: Sequence[float], step: int = 1) -> Wave:
        return np.interp(np.arange(0, length, step), times, values)

    rough = track([gesture.rough for gesture in gestures])
    waver = 0.012 * drift(rng, length, 25) + (0.006 + 0.2 * rough) * drift(rng, length, 220)
    cycles = np.cumsum(speaker.pitch / RATE * track([gesture.pitch for gesture in gestures]) * np.exp(waver))
    flow = _glottal_flow(cycles % 1)
    shimmer = np.exp((0.04 + 0.5 * rough) * drift(rng, length, 120))
    pulses = unit(np.diff(flow, prepend=0)) * shimmer * track([gesture.voice for gesture in gestures])
    turbulence = noise(rng, length / RATE, {100: -4, 500: 0, 2000: -3, 8000: -12, 20000: -18})
    breath = turbulence * (0.7 + 0.6 * flow) * track([gesture.breath for gesture in gestures])
    formants = [track([gesture.formants[k] for gesture in gestures], _HOP) * speaker.scale for k in range(3)]
    flutter = np.exp(0.7 * rough * drift(rng, length, 70))  # of mucus and loose tissue
    openness = track([gesture.breath / (gesture.breath + gesture.voice + 0.01) for gesture in gestures], _HOP)
    return _through_tract((pulses + breath) * flutter, speaker, formants, openness)


def _glottal_flow(phase: Wave) -> Wave:
    """Air through the folds, from 0 to 1: they open slowly, snap shut and stay shut for the rest of the cycle."""
    opening: Wave = np.minimum(phase / 0.62, 1)
    return 6.75 * opening * opening * (1 - opening)


def _through_tract(source: Wave, speaker: Speaker, formants: Sequence[Wave], openness: Wave) -> Wave:
    """Filter overlapping frames, each by the formants of its moment. An open glottis damps them."""
    count = len(openness)
    frames = sliding_window_view(np.pad(source, (_HOP, 2 * _HOP)), 2 * _HOP)[::_HOP][:count]
    upper = np.arange(3500 * speaker.scale, RATE / 2, 1000 * speaker.scale)
    fixed = gains(speaker.timbre, _FREQUENCIES) / _antiresonances(upper, 40 + 0.045 * upper).prod(axis=0)
    moving = np.ones((count, len(_FREQUENCIES)), np.complex128)
    for centres in formants:
        moving *= _antiresonances(centres, (55 + 0.03 * centres) * (1 + 0.6 * openness))
    spectra = fft.rfft(frames * np.hanning(2 * _HOP + 1)[:-1], _SIZE) * fixed / moving
    quarters = fft.irfft(spectra, _SIZE).reshape(count, -1, _HOP)
    sound = np.zeros((count + _SIZE // _HOP, _HOP))
    for quarter in range(_SIZE // _HOP):
        sound[quarter : quarter + count] += quarters[:, quarter]
    return sound.ravel()[_HOP : len(source) + samples(0.01)]


def _antiresonances(centres: Wave, bandwidths: Wave) -> NDArray[np.complex128]:
    """The inverse responses of two-pole resonators that have unit gain at 0 Hz, one per row."""
    radius = np.exp(-np.pi * bandwidths / RATE)
    taps = np.stack([np.ones_like(radius), -2 * radius * np.cos(2 * np.pi * centres / RATE), radius**2], axis=1)
    responses: NDArray[np.complex128] = taps / taps.sum(axis=1, keepdims=True) @ _DELAYS
    return responses
