"""The sound of an office in which nothing happens: ventilation, fans, mains hum and distant traffic."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from synth.bank.builtin.acoustics import RATE, Colour, Wave, decibels, gains, unit, varied, white

SECONDS = 30


@dataclass(frozen=True)
class Office:
    air: Colour
    hums: tuple[tuple[float, float], ...]
    """The fundamental of each machine, and how many decibels it stands above the noise in a band of 1 Hz."""
    swell: float
    """How far the level wanders, in decibels."""


OFFICES = {
    "air-conditioning": Office({20: -6, 60: 0, 250: -6, 1000: -17, 4000: -31, 20000: -54}, ((100, 17), (147, 14)), 0.4),
    "computer-fans": Office({20: -8, 120: 0, 700: -4, 2500: -14, 8000: -29, 20000: -46}, ((233, 20), (317, 17)), 0.2),
    "fluorescent-lights": Office({20: -4, 70: 0, 300: -13, 2000: -28, 8000: -36, 20000: -46}, ((120, 27),), 0.2),
    "open-plan": Office({20: -6, 90: 0, 450: -3, 1200: -12, 4000: -27, 20000: -52}, ((100, 12),), 0.8),
    "quiet-room": Office({20: -3, 50: 0, 200: -12, 1000: -28, 5000: -39, 20000: -46}, ((50, 14),), 0.3),
    "street-window": Office({20: -4, 55: 0, 200: -9, 900: -14, 3000: -29, 20000: -56}, ((60, 9),), 1.3),
}


def room_tone(rng: Generator, office: Office) -> Wave:
    """Thirty seconds at −30 dB re full scale. It is made from its spectrum, so its end runs on into its start."""
    length = SECONDS * RATE
    frequencies = np.linspace(0, RATE / 2, length // 2 + 1)
    outline = gains(varied(rng, office.air, shift=1.1, ripple=1.5), frequencies) * np.minimum(frequencies / 30, 1) ** 2
    spectrum = white(rng, 2 * len(outline)).view(np.complex128) * outline
    for fundamental, level in office.hums:
        harmonics = np.arange(1, 17)
        bins = np.round(fundamental * SECONDS * harmonics).astype(int)
        strengths = decibels(level) * np.sqrt(2 * SECONDS) * rng.uniform(0.3, 1, len(bins)) / harmonics**0.4
        spectrum[bins] = outline[bins] * strengths * np.exp(2j * np.pi * rng.random(len(bins)))
    levels = rng.normal(0, office.swell, 10)
    swell = np.interp(
        np.linspace(0, len(levels), length), range(len(levels) + 1), 10 ** (np.r_[levels, levels[0]] / 20)
    )
    return unit(fft.irfft(spectrum, length) * swell) * decibels(-30)
