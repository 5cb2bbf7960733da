"""What the models are built from: resonating bodies, blows, shaped noise and rooms.

Times are seconds and frequencies hertz. A decay time is the time taken to fall by 60 dB.
"""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

RATE = 44100

Wave: TypeAlias = NDArray[np.float64]
Colour: TypeAlias = Mapping[float, float]
"""A spectrum's outline: decibels at rising frequencies, joined by straight lines on a logarithmic axis."""

_LN_1000 = np.log(1000)


def samples(seconds: float) -> int:
    return round(seconds * RATE)


def clock(seconds: float) -> Wave:
    """The time of each sample."""
    return np.arange(samples(seconds), dtype=np.float64) / RATE


def decibels(level: float) -> float:
    """The amplitude of a level in decibels."""
    return float(10 ** (level / 20))


def around(rng: Generator, centre: float, factor: float) -> float:
    """A draw between `centre / factor` and `centre * factor`, even on a logarithmic scale."""
    return float(centre * factor ** rng.uniform(-1, 1))


def unit(wave: Wave) -> Wave:
    """`wave` at a mean square of 1."""
    return wave / float(np.sqrt(np.mean(np.square(wave))))


def mix(parts: Iterable[tuple[float, Wave]]) -> Wave:
    """The sum of waves that each start at their own time."""
    placed = [(samples(time), wave) for time, wave in parts]
    total = np.zeros(max(start + len(wave) for start, wave in placed))
    for start, wave in placed:
        total[start : start + len(wave)] += wave
    return total


def gate(seconds: float, attack: float, release: float) -> Wave:
    """An envelope that rises to 1, holds and falls."""
    return np.interp(clock(seconds), [0, attack, seconds - release, seconds], [0, 1, 1, 0])


def drift(rng: Generator, length: int, rate: float) -> Wave:
    """`length` samples of a random curve of about unit size that turns `rate` times a second."""
    knots = rng.standard_normal(int(length / RATE * rate) + 2)
    return np.interp(np.arange(length), np.arange(len(knots)) * RATE / rate, knots)


def white(rng: Generator, length: int) -> Wave:
    """White noise of unit power."""
    return rng.uniform(-np.sqrt(3), np.sqrt(3), length)


def gains(colour: Colour, frequencies: Wave) -> Wave:
    levels = np.interp(np.log(frequencies + 1), np.log(list(colour)), list(colour.values()))
    amplitudes: Wave = np.exp(levels * (np.log(10) / 20))
    return amplitudes


def varied(rng: Generator, colour: Colour, *, shift: float = 1.3, ripple: float = 3) -> Colour:
    """The colour of another object of the same kind: of another size, and with its own peaks and dips."""
    size = around(rng, 1, shift)
    grid = np.geomspace(20, RATE / 2, 36)
    levels = np.interp(np.log(grid / size), np.log(list(colour)), list(colour.values()))
    return dict(zip(grid, levels + rng.normal(0, ripple, len(grid)), strict=True))


def noise(rng: Generator, seconds: float, colour: Colour) -> Wave:
    """Coloured noise of unit power."""
    size = fft.next_fast_len(samples(seconds), real=True)
    outline = gains(colour, np.fft.rfftfreq(size, 1 / RATE).astype(np.float64))
    spectrum = white(rng, 2 * len(outline)).view(np.complex128) * outline
    return unit(fft.irfft(spectrum, size)[: samples(seconds)])


def convolve(wave: Wave, response: Wave) -> Wave:
    length = len(wave) + len(response) - 1
    size = fft.next_fast_len(length, real=True)
    result: Wave = fft.irfft(fft.rfft(wave, size) * fft.rfft(response, size), size)[:length]
    return result


class Modes:
    """Damped sines that can be set ringing at any amplitudes, for as long as the slowest lasts."""

    def __init__(self, frequencies: Wave, decays: Wave) -> None:
        poles = (2j * np.pi * frequencies - _LN_1000 / decays) / RATE
        side = int(np.sqrt(decays.max() * RATE)) + 1
        # Sample `row * side + column` of a mode is a product of two powers of its pole: all are one matrix product.
        rows = np.vander(np.exp(poles * side), side, increasing=True).T
        columns = np.vander(np.exp(poles), side, increasing=True)
        self._rows, self._columns = np.hstack([rows.real, rows.imag]), np.vstack([columns.imag, columns.real])

    def ring(self, amplitudes: Wave) -> Wave:
        square: Wave = self._rows * np.concatenate([amplitudes, amplitudes]) @ self._columns
        return square.ravel()


class Body:
    """An object that rings with the spectrum `colour`.

    `decay` holds at 1 kHz; higher modes die sooner, the more so with `loss`. The share `diffuse` of the energy is in
    modes too many to tell apart, which are a burst of noise.
    """

    def __init__(
        self, rng: Generator, colour: Colour, *, modes: int, decay: float, loss: float = 0.4, diffuse: float = 0.3
    ) -> None:
        # The modes of plates and boxes lie closer together at low frequencies than even spacing would put them.
        roots = np.interp(np.arange(modes) + rng.random(modes), [0, modes], np.cbrt([min(colour), max(colour)]))
        self._frequencies = roots**3
        decays = decay * (1000 / (self._frequencies + 150)) ** loss * rng.uniform(0.5, 1.2, modes)
        self._modes = Modes(self._frequencies, decays)
        colour = varied(rng, {min(colour) / 3: -60, **colour, max(colour) * 1.5: -90})
        energies = (gains(colour, self._frequencies) * roots) ** 2
        self._amplitudes = np.sqrt((1 - diffuse) * energies / energies.sum() * 0.2 / decays)
        self._burst = np.sqrt(diffuse * 0.1 / decay) * np.exp(-_LN_1000 * clock(0.9 * decay) / decay)
        self._burst *= gate(0.9 * decay, min(0.003, 0.4 / max(colour, key=colour.__getitem__)), 0.1 * decay)  # no click
        self._noise = noise(rng, 3 * decay, colour)

    def struck(self, rng: Generator, level: float = 0, *, hardness: float = 40000) -> Wave:
        """One blow of `level` dB, at a spot of its own. A soft striker excites few modes above `hardness` Hz."""
        spot = rng.standard_normal(len(self._frequencies))
        amplitudes = self._amplitudes * spot / (1 + (self._frequencies / hardness) ** 2)
        burst = self._noise[rng.integers(len(self._burst)) :][: len(self._burst)] * self._burst
        burst *= np.linalg.norm(amplitudes) / np.linalg.norm(self._amplitudes * spot)
        return mix([(0, self._modes.ring(amplitudes)), (0, burst)]) * decibels(level)

    def driven(self, rng: Generator, force: Wave) -> Wave:
        """The sound under a continuous `force`; white noise comes out about as strong as it went in."""
        response = self.struck(rng)
        return convolve(force, response / np.linalg.norm(response))


def crackle(rng: Generator, rate: Wave) -> Wave:
    """Impulses at `rate` per second, sample by sample. As in buckling paper, most are small and a few are large."""
    hits = np.flatnonzero(rng.random(len(rate)) < rate / RATE)
    force = np.zeros(len(rate))
    force[hits] = rng.lognormal(0, 1, len(hits)) * rng.choice([-1, 1], len(hits))
    return force


def in_room(rng: Generator, wave: Wave) -> Wave:
    """`wave` near a microphone in an office: direct sound, early reflections and a tail that dulls as it decays."""
    decay = rng.uniform(0.15, 0.4)
    time = clock(0.8 * decay)
    lows = noise(rng, 0.8 * decay, {30: -6, 100: 0, 1500: 0, 6000: -12, 20000: -40})
    tail = (lows + 1.2 * white(rng, len(time)) * np.exp(-4 * time / decay)) * np.exp(-_LN_1000 * time / decay)
    tail[: samples(0.004)] = 0
    tail[rng.integers(samples(0.002), samples(0.025), 6)] += rng.normal(0, 8, 6)
    tail *= decibels(rng.uniform(-26, -13)) / np.sqrt(np.sum(np.square(tail)))
    tail[0] = 1
    return convolve(wave, tail)
