"""Levels: peaks, and mean squares that are flat or frequency-weighted.

Sums of squares use `einsum`, not `dot`: BLAS rounds differently from one processor or number of threads to another.
"""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from synth.audio.io import Samples, cache_sized

Weighting: TypeAlias = Literal["flat", "A", "K"]

_SETTLING_SECONDS = 0.15
_A_POLES_HZ = (20.598997, 20.598997, 107.65265, 737.86223, 12194.217, 12194.217)  # IEC 61672-1
_K_SECTIONS_AT_48_KHZ = (  # ITU-R BS.1770: the shelf, then the high-pass, each as numerator and denominator
    ((1.53512485958697, -2.69169618940638, 1.19839281085285), (1.0, -1.69065929318241, 0.73248077421585)),
    ((1.0, -2.0, 1.0), (1.0, -1.99004745483398, 0.99007225036621)),
)


def amplitude(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def frame_energies(samples: Samples, size: int) -> Samples:
    """The sum of squares of each run of `size` samples, the last of which may be short."""
    whole = len(samples) // size * size
    frames, rest = samples[:whole].reshape(-1, size), samples[whole:]
    energies: Samples = np.einsum("ij,ij->i", frames, frames)
    return np.append(energies, np.einsum("i,i", rest, rest)) if len(rest) else energies


def mean_square(signal: Samples, start: int, stop: int, rate: int, weighting: Weighting) -> float:
    """The mean square of `signal[start:stop]`, as if all of `signal` had gone through the weighting filter."""
    span = signal[start:stop] if weighting == "flat" else _filtered_span(signal, start, stop, rate, weighting)
    parts = cache_sized(span)  # float32 sums stay short
    return sum(float(np.einsum("i,i", part, part)) for part in parts) / (stop - start)


def peak(samples: Samples) -> float:
    """The largest magnitude."""
    return float(max(max(block.max(), -block.min()) for block in cache_sized(samples)))


class Sound:
    """Samples that are mixed again and again, with their levels, which are measured once."""

    def __init__(self, samples: Samples, rate: int) -> None:
        self.samples, self.rate, self.peak = samples, rate, peak(samples)
        self._powers: dict[tuple[int, Weighting], float] = {}

    @property
    def nbytes(self) -> int:
        return self.samples.nbytes

    def power(self, length: int, weighting: Weighting) -> float:
        """The mean square of the first `length` samples."""
        if (length, weighting) not in self._powers:
            self._powers[length, weighting] = mean_square(self.samples, 0, length, self.rate, weighting)
        return self._powers[length, weighting]


def fft_size(least: int) -> int:
    """A length of at least `least` at which FFTs are fast."""
    return min(odd << (-(-least // odd) - 1).bit_length() for odd in (1, 3, 5, 9, 15))


def _filtered_span(signal: Samples, start: int, stop: int, rate: int, weighting: Weighting) -> Samples:
    # Filtering in the frequency domain gives the standard's curve at any rate; a bilinear transform would not.
    settling = round(_SETTLING_SECONDS * rate)
    first = max(start - settling, 0)
    size = fft_size(stop - first + settling)
    spectrum = np.fft.rfft(signal[first : stop + settling // 10].astype(np.float64), size)
    response = (_a_response if weighting == "A" else _k_response)(np.fft.rfftfreq(size, 1 / rate))
    return np.fft.irfft(spectrum * response, size)[start - first : stop - first].astype(np.float32)


def _a_response(hertz: NDArray[np.floating]) -> NDArray[np.complex128]:
    s = 1j * np.append(hertz, 1000)
    response: NDArray[np.complex128] = np.square(s * s)
    for pole in _A_POLES_HZ:
        response /= s + pole
    response /= abs(response[-1])
    return response[:-1]


def _k_response(hertz: NDArray[np.floating]) -> NDArray[np.complex128]:
    z = np.exp(2j * np.pi * np.minimum(hertz, 24000) / 48000)
    response = np.ones(len(z), np.complex128)
    for numerator, denominator in _K_SECTIONS_AT_48_KHZ:
        response *= np.polyval(numerator, z) / np.polyval(denominator, z)
    return response
