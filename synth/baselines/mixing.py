"""Endless training scenes, mixed as mel power from altered events and from the backgrounds of annotated scenes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d
from scipy.signal import lfilter

from synth.baselines.augmentation import equalized, excerpt, factor, power_ratio, transposed
from synth.baselines.spectra import SILENCE, Frames, Mel
from synth.baselines.system import Annotated, Example, Material, Settings

_SAME_CLASS_GAP = 0.15  # seconds
_TAIL = 0.2  # seconds beside an annotation that may still hold some of its event


class Mixer:
    """Draws scenes of `excerpt` frames: power of shape (frames, bands), and activity of shape (frames, classes)."""

    def __init__(self, material: Material, mel: Mel, settings: Settings, rng: np.random.Generator) -> None:
        self._mel, self._settings, self._rng = mel, settings, rng
        self._length, self._classes = settings["excerpt"], len(material.labels)
        self._frame_rate = mel.rate / mel.hop
        self._events: dict[int, list[Frames]] = {}
        for example in material.examples or [event for scene in material.scenes for event in _lifted(scene)]:
            self._events.setdefault(example.label, []).append(example.spectra)
        self._scenes = material.scenes
        # Events that were cut from scenes keep traces of their backgrounds, so the scenes themselves count for more.
        self._recorded_share = settings["recorded"] if material.examples else max(settings["recorded"], 0.5)
        lengths = np.array([len(scene.spectra) for scene in material.scenes])
        self._scene_ends = np.cumsum(lengths)
        pauses = (scene.spectra[self._far_from_events(scene.active)] for scene in material.scenes)
        self._pauses = [pause for pause in pauses if len(pause) > self._frame_rate / 2 and pause.any()]
        lowest, highest = sorted(material.snr or settings["snr"])
        self._snr = (lowest - settings["snr_margin"], highest + settings["snr_margin"])

    def draw(self) -> tuple[Frames, NDArray[np.bool_]]:
        recorded = self._scenes and (not self._events or self._rng.random() < self._recorded_share)
        power, active = self._recorded() if recorded else self._synthesized()
        return equalized(power, self._settings["equalize"] / 2, self._rng), active

    def _recorded(self) -> tuple[Frames, NDArray[np.bool_]]:
        """An altered stretch of an annotated scene."""
        rng = self._rng
        scene = self._scenes[np.searchsorted(self._scene_ends, rng.integers(self._scene_ends[-1]), side="right")]
        frames = excerpt(len(scene.spectra), self._length, factor(self._settings["stretch"], rng), rng)
        ratio = factor(self._settings["transpose"], rng)
        return transposed(scene.spectra[frames], self._mel, ratio, rng), scene.active[frames]

    def _synthesized(self) -> tuple[Frames, NDArray[np.bool_]]:
        rng = self._rng
        power = self._background()
        active = np.zeros((self._length, self._classes), bool)
        labels, gap = list(self._events), round(_SAME_CLASS_GAP * self._frame_rate)
        snr = rng.uniform(*self._snr)
        count = self._settings["density"] / 60 * self._length / self._frame_rate
        for _ in range(rng.integers(1, 2 * max(1, round(count)), endpoint=True)):
            label = labels[rng.integers(len(labels))]
            event = self._event(label)
            onset = int(rng.integers(-len(event) // 3, max(1, self._length - len(event) // 2)))
            start, stop = max(0, onset), min(self._length, onset + len(event))
            if stop > start and not active[max(0, start - gap) : stop + gap, label].any():
                gain = power_ratio(snr + rng.normal(0, self._settings["snr_spread"]))
                power[start:stop] += gain * event[start - onset : stop - onset]
                active[start:stop, label] = True
        return power, active

    def _event(self, label: int) -> Frames:
        """A take of this class that nobody recorded, with a mean square of 1."""
        rng, settings = self._rng, self._settings
        event = self._take(label)
        if rng.random() < settings["splicing"]:
            other = self._take(label)
            event = np.concatenate([event[: _middle(len(event), rng) + 1], other[_middle(len(other), rng) :]])
        if rng.random() < settings["reverberation"]:
            event = self._reverberant(event)
        event = event ** np.float32(factor(settings["contrast"], rng))
        swell = equalized(np.ones((1, len(event)), np.float32), settings["equalize"] / 2, rng).T
        return _unit(equalized(event, settings["equalize"], rng) * swell)

    def _take(self, label: int) -> Frames:
        rng = self._rng
        source = self._events[label][rng.integers(len(self._events[label]))]
        frames = np.arange(0, len(source), factor(self._settings["stretch"], rng)).astype(int)
        return _unit(transposed(source[frames], self._mel, factor(self._settings["transpose"], rng), rng))

    def _reverberant(self, event: Frames) -> Frames:
        """With a room's exponential decay, cut off where the event ends."""
        decay = 1e-6 ** (1 / (self._rng.uniform(0.1, 0.7) * self._frame_rate))
        tail: Frames = lfilter([0, 1 - decay], [1, -decay], event, axis=0).astype(np.float32)
        return event + power_ratio(self._rng.uniform(-15, 0)) * tail

    def _background(self) -> Frames:
        """The pauses of a scene, or coloured noise, with a mean square of 1."""
        rng, mel = self._rng, self._mel
        if self._pauses and rng.random() >= self._settings["noise"]:
            pause = self._pauses[rng.integers(len(self._pauses))]
            power = pause[excerpt(len(pause), self._length, 1.0, rng)]
            power = transposed(power, mel, factor(self._settings["transpose"], rng), rng)
        else:
            widths = mel.edges[2:] - mel.edges[:-2]
            independent = np.maximum(1, widths * mel.window / mel.rate / 3)  # a wide band averages more bins
            power = rng.standard_gamma(independent, (self._length, mel.bands), np.float32)
            power *= widths / independent * mel.edges[1:-1] ** -rng.uniform(0.5, 3)
        return _unit(equalized(power, self._settings["equalize"], rng))

    def _far_from_events(self, active: NDArray[np.bool_]) -> NDArray[np.bool_]:
        near: NDArray[np.bool_] = maximum_filter1d(active.any(axis=1), 2 * round(_TAIL * self._frame_rate) + 1)
        return ~near


def _lifted(scene: Annotated) -> Iterator[Example]:
    """The scene's lone events, less its steady background."""
    pauses = scene.spectra[~scene.active.any(axis=1)]
    background = 2 * np.median(pauses, axis=0) if len(pauses) else 0
    for event in scene.lone_events():
        yield Example(np.maximum(event.spectra - background, event.spectra / 100), event.label)


def _middle(length: int, rng: np.random.Generator) -> int:
    return int(length * rng.uniform(0.25, 0.75))


def _unit(power: Frames) -> Frames:
    scaled: Frames = power / (power.sum() / np.float32(len(power)) + np.float32(SILENCE**2))
    return scaled
