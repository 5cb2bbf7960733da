"""Random changes to mel power spectra. Powers add as unrelated sounds do, so mixing needs no audio."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from synth.baselines.spectra import Frames, Mel

_Item = TypeVar("_Item")


def one_of(items: Sequence[_Item], rng: np.random.Generator) -> _Item:
    return items[int(rng.integers(len(items)))]


def factor(most: float, rng: np.random.Generator) -> float:
    """A ratio between 1 / `most` and `most`."""
    return float(most ** rng.uniform(-1, 1))


def power_ratio(decibels: float) -> np.float32:
    return np.float32(10 ** (decibels / 10))


def excerpt(frames: int, length: int, speed: float, rng: np.random.Generator) -> NDArray[np.intp]:
    """The indices of `length` of a sound's `frames`, from a random start at `speed`. A short sound repeats."""
    spare = frames - length * speed
    start = rng.uniform(0, spare if spare > 0 else frames)
    return (start + speed * np.arange(length)).astype(np.intp) % frames


def transposed(power: Frames, mel: Mel, ratio: float, rng: np.random.Generator | None = None) -> Frames:
    """Every frequency multiplied by `ratio`. Bands are picked, since interpolating would blur the harmonics."""
    centres = mel.edges[1:-1]
    origins = np.interp(centres / ratio, centres, np.arange(mel.bands))
    return power[:, (origins + (rng.uniform(0.25, 0.75) if rng else 0.5)).astype(int)]


def equalized(power: Frames, decibels: float, rng: np.random.Generator) -> Frames:
    """Filtered by a smooth curve that strays by about `decibels`, as another microphone or room would."""
    knots = rng.normal(0, decibels, rng.integers(2, 9))
    curve = np.interp(np.linspace(0, len(knots) - 1, power.shape[1]), np.arange(len(knots)), knots)
    return power * (10 ** (curve / 10)).astype(np.float32)


def mask(features: Frames, frames: int, bands: int, rng: np.random.Generator) -> None:
    """Zero, in place, one run of up to `frames` frames and one of up to `bands` bands."""
    for view, most in ((features, frames), (features.swapaxes(0, 1), bands)):
        start = rng.integers(len(view))
        view[start : start + rng.integers(most + 1)] = 0
