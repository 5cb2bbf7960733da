"""The rooms that training scenes are heard in: those of the dataset, altered, and invented ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
import soxr

from synth.audio.effects import with_length
from synth.audio.io import Samples
from synth.audio.levels import fft_size
from synth.baselines.augmentation import factor, one_of, power_ratio
from synth.baselines.spectra import SILENCE
from synth.baselines.system import Material, Reverberation

_USUAL_RT60 = (0.1, 0.7)
_SHARE_IN_ROOMS = 0.8  # of scenes, at least, where the dataset has rooms
_MEASURED_SHARE = 0.3  # of rooms, where it has measured ones
_TAIL_DB = (-15, 9)  # over the direct sound: from beside the microphone to the far end of a bathroom
_LONGEST_SECONDS = 2.0
_EARLY_SECONDS = 0.025
_DIRECT_SECONDS = 0.005
_HERTZ = (150, 600, 2400, 8000)  # at which an invented room's decay is drawn
_ABSORPTION = np.array([0, 0, 0.3, 1])  # how much of the highs' faster decay applies there


@dataclass(frozen=True, eq=False)
class Room:
    """`tail_db` is how strong its reverberation is around the scene's sounds. Without `measured`, it is invented."""

    rt60: float
    tail_db: float
    measured: Samples | None
    rate: int
    rng: np.random.Generator

    @property
    def seconds(self) -> float:
        """How long it is heard after a sound."""
        return min(0.8 * self.rt60, _LONGEST_SECONDS)

    def tail_power(self) -> np.float32:
        """Over that of the direct sound, at a random distance."""
        return power_ratio(self.tail_db + self.rng.normal(0, 3))

    def response(self) -> Samples:
        """From a random distance. It starts with the direct sound, and lasts for `seconds`."""
        direct, tail = self._parts
        response: Samples = direct + np.sqrt(self.tail_power()) * tail
        return response

    @cached_property
    def _parts(self) -> list[Samples]:
        length = int(self.seconds * self.rate) + 1
        parts = self._invented(length) if self.measured is None else self._altered(self.measured, length)
        return [part / np.float32(np.linalg.norm(part) + SILENCE) for part in parts]

    def _invented(self, length: int) -> tuple[Samples, Samples]:
        """A few early reflections, and noise that dies away at another pace in each band."""
        rng, size = self.rng, fft_size(length)
        direct = np.zeros(length, np.float32)
        reflections = rng.integers(min(length, int(_EARLY_SECONDS * self.rate)), size=rng.integers(8))
        direct[reflections] = rng.normal(0, 0.3, len(reflections))
        direct[0] = 1

        hertz = np.fft.rfftfreq(size, 1 / self.rate)
        filters = np.array([np.interp(hertz, _HERTZ, peak) for peak in np.eye(len(_HERTZ))], np.float32)
        noise = scipy.fft.rfft(rng.standard_normal(size, np.float32))
        bands = scipy.fft.irfft(noise * filters, size)[:, :length]
        rt60s = self.rt60 * np.exp(rng.normal(0, 0.15, len(_HERTZ)) - rng.uniform(0, 0.8) * _ABSORPTION)
        time = np.arange(length, dtype=np.float32) / self.rate
        decays = np.exp(np.outer((np.log(1e-3) / rt60s).astype(np.float32), time))
        tail: Samples = (10 ** rng.normal(0, 0.1, len(_HERTZ))).astype(np.float32) @ (bands * decays)
        tail[time < rng.uniform(0.001, _EARLY_SECONDS / 2)] = 0
        return direct, tail

    def _altered(self, measured: Samples, length: int) -> tuple[Samples, Samples]:
        """As if the room were a little larger or smaller."""
        whole = with_length(soxr.resample(measured, factor(1.15, self.rng), 1), length)
        is_direct = np.arange(length) < _DIRECT_SECONDS * self.rate * factor(1.7, self.rng)
        return whole * is_direct, whole * ~is_direct


class Rooms:
    """Draws a room for a scene or, for all but a `share` of scenes, None."""

    def __init__(self, material: Material, share: float, rate: int, rng: np.random.Generator) -> None:
        self._rate, self._rng = rate, rng
        ringing = [room for room in material.rooms if room.rt60 >= _EARLY_SECONDS]
        self._measured = [room for room in ringing if room.response is not None]
        rt60s = [*_USUAL_RT60, *(room.rt60 for room in ringing)]
        self._rt60 = min(rt60s), max(rt60s)
        self._share = max(share, _SHARE_IN_ROOMS if material.rooms else 0)

    def draw(self) -> Room | None:
        rng = self._rng
        if rng.random() >= self._share:
            return None
        if self._measured and rng.random() < _MEASURED_SHARE:
            model = one_of(self._measured, rng)
        else:
            model = Reverberation(rng.uniform(*self._rt60))
        return Room(model.rt60, rng.uniform(*_TAIL_DB), model.response, self._rate, rng)
