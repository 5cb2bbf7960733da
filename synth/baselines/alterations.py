"""How the mixer makes sounds that nobody recorded: on mel power, which is cheap, or on samples, for an encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy.fft
import soxr
from numpy.typing import NDArray
from scipy.signal import lfilter

from synth.audio.levels import Weighting, fft_size
from synth.audio.weighting import weighting_response
from synth.baselines.augmentation import equalized, excerpt, factor, one_of, power_ratio, transposed
from synth.baselines.reverberation import Room
from synth.baselines.spectra import SILENCE, Frames, Mel, Transform, Waveform
from synth.baselines.system import Settings

_REVERSED_SHARE = 0.25  # of distractors
_DISTRACTOR_LICENCE = 1.7  # no label has to stay true, so they are altered this much further
_FILTER_BANDS = 64
_FLUTTER_SECONDS = 40


class Alterations(ABC):
    """Sounds are arrays with a row for each frame. Levels are in dB over a weighted mean square of 1."""

    def __init__(self, transform: Transform, settings: Settings, rng: np.random.Generator) -> None:
        self.rate, self.frame_rate = transform.rate, transform.rate / transform.hop
        self.settings, self.rng = settings, rng

    def event(self, takes: Sequence[Frames], licence: float = 1) -> Frames:
        """One of the `takes` or, spliced, the start of one and the end of another."""
        rng = self.rng
        event = self._varied(one_of(takes, rng), licence)
        if rng.random() < self.settings["splicing"]:
            other = self._varied(one_of(takes, rng), licence)
            end, start = (int(len(take) * rng.uniform(0.25, 0.75)) for take in (event, other))
            event = np.concatenate([event[: end + 1], other[start:]])
        return event

    def distractor(self, takes: Sequence[Frames]) -> Frames:
        sound = self.event(takes, _DISTRACTOR_LICENCE)
        return self._reversed(sound) if self.rng.random() < _REVERSED_SHARE else sound

    def loud_part(self, sound: Frames, length: int) -> Frames:
        """At most `length` frames, around one that is drawn by its power."""
        if len(sound) <= length:
            return sound
        energy = np.cumsum(self._powers(sound), dtype=np.float64)
        centre = np.searchsorted(energy, self.rng.uniform(0, energy[-1]))
        start = np.clip(centre - int(length * self.rng.uniform(0, 0.6)), 0, len(sound) - length)
        return sound[start : start + length]

    @abstractmethod
    def heard(self, event: Frames, level: float, room: Room | None) -> Frames:
        """Through another microphone and in a room, whose tail follows. `level` holds within the event's length."""

    @abstractmethod
    def background(self, sound: Frames) -> Frames:
        """Altered, at level 0."""

    @abstractmethod
    def noise(self, length: int) -> Frames:
        """Of any colour, at level 0."""

    @abstractmethod
    def recording(self, sound: Frames, length: int) -> tuple[Frames, NDArray[np.intp]]:
        """An altered stretch of a whole scene, and the frames that it was taken from."""

    @abstractmethod
    def scene(self, sound: Frames) -> Frames:
        """The finished mix."""

    @abstractmethod
    def without(self, event: Frames, pauses: Frames) -> Frames:
        """An event that was cut from a scene, less what can be removed of the background in its `pauses`."""

    @abstractmethod
    def at_level(self, sound: Frames, level: float) -> Frames: ...

    @abstractmethod
    def _varied(self, take: Frames, licence: float) -> Frames: ...

    @abstractmethod
    def _reversed(self, sound: Frames) -> Frames: ...

    @abstractmethod
    def _powers(self, sound: Frames) -> Frames: ...


class OnMelPower(Alterations):
    """Powers add as unrelated sounds do, so mixing needs no audio."""

    def __init__(self, mel: Mel, weighting: Weighting, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(mel, settings, rng)
        self._mel = mel
        self._weights = np.square(np.abs(weighting_response(mel.edges[1:-1], weighting))).astype(np.float32)

    def heard(self, event: Frames, level: float, room: Room | None) -> Frames:
        rng, decibels = self.rng, self.settings["equalize"]
        swell = equalized(np.ones((1, len(event)), np.float32), decibels / 2, rng).T
        power = equalized(event ** np.float32(factor(self.settings["contrast"], rng)), decibels, rng) * swell
        if room:
            power = np.pad(power, ((0, int(room.seconds * self.frame_rate)), (0, 0)))
            decay = 1e-6 ** (1 / (room.rt60 * self.frame_rate))
            tail = np.asarray(lfilter([0, 1 - decay], [1, -decay], power, axis=0), np.float32)
            tail *= self._flutter[excerpt(len(self._flutter), len(tail), 1.0, rng)]
            power += room.tail_power() * equalized(tail, decibels / 3, rng)
        return power * self._gain(power[: len(event)], level)

    def background(self, sound: Frames) -> Frames:
        power = transposed(sound, self._mel, factor(self.settings["transpose"], self.rng), self.rng)
        return self.at_level(equalized(power, self.settings["equalize"], self.rng), 0)

    def noise(self, length: int) -> Frames:
        rng, mel = self.rng, self._mel
        widths = mel.edges[2:] - mel.edges[:-2]
        independent = np.maximum(1, widths * mel.window / mel.rate / 3)  # a wide band averages more bins
        power = rng.standard_gamma(independent, (length, mel.bands), np.float32)
        power *= widths / independent * mel.edges[1:-1] ** -rng.uniform(0.5, 3)
        return self.at_level(equalized(power, self.settings["equalize"], rng), 0)

    def recording(self, sound: Frames, length: int) -> tuple[Frames, NDArray[np.intp]]:
        rng = self.rng
        frames = excerpt(len(sound), length, factor(self.settings["stretch"], rng), rng)
        return self.scene(transposed(sound[frames], self._mel, factor(self.settings["transpose"], rng), rng)), frames

    def scene(self, sound: Frames) -> Frames:
        return equalized(sound, self.settings["equalize"] / 2, self.rng)

    def without(self, event: Frames, pauses: Frames) -> Frames:
        background = 2 * np.median(pauses, axis=0) if len(pauses) else 0
        return np.asarray(np.maximum(event - background, event / 100), np.float32)

    def at_level(self, sound: Frames, level: float) -> Frames:
        return sound * self._gain(sound, level)

    @cached_property
    def _flutter(self) -> Frames:
        """How the bands of noise vary around their means. A room's tail does so too, and a smooth one sounds false."""
        power = self._mel(self.rng.standard_normal(_FLUTTER_SECONDS * self.rate, np.float32))
        flutter: Frames = power / (power.mean(axis=0) + np.float32(SILENCE))
        return flutter

    def _gain(self, power: Frames, level: float) -> np.float32:
        return power_ratio(level) / np.float32(self._powers(power).mean() + SILENCE**2)

    def _varied(self, take: Frames, licence: float) -> Frames:
        rng = self.rng
        frames = np.arange(0, len(take), factor(self.settings["stretch"], rng) ** licence).astype(int)
        ratio = factor(self.settings["transpose"], rng) ** licence
        return self.at_level(transposed(take[frames], self._mel, ratio, rng), 0)

    def _reversed(self, sound: Frames) -> Frames:
        return sound[::-1]

    def _powers(self, sound: Frames) -> Frames:
        powers: Frames = sound @ self._weights
        return powers


class OnSamples(Alterations):
    """Speed and pitch change together, as on a tape."""

    def __init__(self, waveform: Waveform, weighting: Weighting, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(waveform, settings, rng)
        self._waveform = waveform
        self._bands = Mel(waveform.rate, waveform.hop, waveform.hop, _FILTER_BANDS).edges[1:-1]
        self._band_weights = np.square(np.abs(weighting_response(self._bands, weighting)))
        self._band_of_bin: dict[int, NDArray[np.intp]] = {}

    def heard(self, event: Frames, level: float, room: Room | None) -> Frames:
        size = event.size + (int(room.seconds * self.rate) if room else 0)
        spectrum = self._filtered(event, fft_size(size), self.settings["equalize"])
        if room:
            spectrum *= scipy.fft.rfft(room.response(), fft_size(size))
        spectrum *= self._gain(spectrum, event.size, level)
        return self._waveform(scipy.fft.irfft(spectrum, fft_size(size))[:size])

    def background(self, sound: Frames) -> Frames:
        return self.heard(sound, 0, None)

    def noise(self, length: int) -> Frames:
        size = length * self._waveform.hop
        white = self.rng.standard_normal((size // 2 + 1, 2), np.float32).view(np.complex64)[:, 0]
        slope = (self._bands / 1000) ** -self.rng.uniform(0.25, 1.5)
        return self.background(self._waveform(scipy.fft.irfft(white * self._per_bin(slope, len(white)), size)))

    def recording(self, sound: Frames, length: int) -> tuple[Frames, NDArray[np.intp]]:
        frames = excerpt(len(sound), length, 1.0, self.rng)
        return self.background(sound[frames]), frames

    def scene(self, sound: Frames) -> Frames:
        return sound

    def without(self, event: Frames, pauses: Frames) -> Frames:
        return event

    def at_level(self, sound: Frames, level: float) -> Frames:
        return sound * self._gain(scipy.fft.rfft(sound.ravel(), fft_size(sound.size)), sound.size, level)

    def _filtered(self, sound: Frames, size: int, decibels: float) -> NDArray[np.complex64]:
        spectrum: NDArray[np.complex64] = scipy.fft.rfft(sound.ravel(), size)
        curve = np.sqrt(equalized(np.ones((1, _FILTER_BANDS), np.float32), decibels, self.rng)[0])
        return spectrum * self._per_bin(curve, len(spectrum))

    def _gain(self, spectrum: NDArray[np.complex64], samples: int, level: float) -> np.float32:
        energy = (spectrum.real**2 + spectrum.imag**2) @ self._per_bin(self._band_weights, len(spectrum))
        return np.float32(np.sqrt(power_ratio(level) / (energy / len(spectrum) / samples + SILENCE**2)))

    def _per_bin(self, values: NDArray[np.floating], bins: int) -> Frames:
        if bins not in self._band_of_bin:
            hertz = np.linspace(0, self._waveform.rate / 2, bins)
            self._band_of_bin[bins] = np.searchsorted((self._bands[1:] + self._bands[:-1]) / 2, hertz)
        return values.astype(np.float32)[self._band_of_bin[bins]]

    def _varied(self, take: Frames, licence: float) -> Frames:
        speed = factor(self.settings["speed"], self.rng) ** licence
        samples = soxr.resample(take.ravel(), speed, 1, "QQ")
        return self._waveform(samples / (samples.std() + np.float32(SILENCE)) if len(samples) else samples)

    def _reversed(self, sound: Frames) -> Frames:
        return sound[::-1, ::-1]

    def _powers(self, sound: Frames) -> Frames:
        powers: Frames = np.square(sound).mean(axis=1)
        return powers
