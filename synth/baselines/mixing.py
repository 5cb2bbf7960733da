"""Endless training scenes, mixed from altered events, distractors and backgrounds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from synth.baselines.alterations import Alterations
from synth.baselines.augmentation import excerpt, one_of
from synth.baselines.reverberation import Room, Rooms
from synth.baselines.spectra import Frames
from synth.baselines.system import Annotated, Example, Material, Mix, Settings

_SAME_CLASS_GAP = 0.15  # seconds
_TAIL = 0.2  # seconds beside an annotation that may still hold some of its event
_QUIETER_DB = 45
_LAYERED_SHARE = 0.3  # of backgrounds, which get a second one
_ACTIVE_WEIGHT = 1.5
_MOST_SHORTNESS = 8
_BURST_SHARE = 0.2  # of distractors, which are cut from backgrounds
_DISTRACTOR_SECONDS = (0.3, 6.0)


@dataclass(frozen=True)
class _Draft:
    """A scene while it is mixed, with the SNR and the room that its sounds share."""

    sound: Frames
    active: NDArray[np.bool_]
    snr: float
    room: Room | None


class Mixer:
    """Draws scenes of `excerpt` frames, in whatever form `alterations` work on, and their (frames, classes) targets."""

    def __init__(self, material: Material, alterations: Alterations, settings: Settings) -> None:
        self._alter, self._settings, self._rng = alterations, settings, alterations.rng
        self._length, self._classes = settings["excerpt"], len(material.labels)
        self._frame_rate = alterations.frame_rate
        self._scenes = material.scenes
        self._events = _by_label(material.examples or (cut for scene in self._scenes for cut in self._lifted(scene)))
        self._distractors = list(_by_label(material.distractors).values())
        self._backgrounds = list(material.backgrounds) or self._pauses()
        # Events that were cut from scenes keep traces of their backgrounds, so the scenes themselves count for more.
        self._recorded_share = settings["recorded"] if material.examples else max(settings["recorded"], 0.5)
        self._scene_ends = np.cumsum([len(scene.spectra) for scene in self._scenes])
        lowest, highest = sorted(material.snr or settings["snr"])
        self._snr = (lowest - settings["snr_margin"], highest + settings["snr_margin"])
        self._rooms = Rooms(material, settings["reverberation"], alterations.rate, self._rng)

    def class_weights(self) -> Frames:
        """For the loss in each class's active frames. Scores count events, so a short one's frames weigh more."""
        shortness = np.ones(self._classes)
        if self._events:
            lengths = [np.mean([min(len(take), self._length) for take in takes]) for takes in self._events.values()]
            shortness[list(self._events)] = np.minimum(np.mean(lengths) / lengths, _MOST_SHORTNESS)
        return np.asarray(_ACTIVE_WEIGHT * shortness**0.7, np.float32)

    def draw(self) -> Mix:
        recorded = self._scenes and (not self._events or self._rng.random() < self._recorded_share)
        return self._recorded() if recorded else self._synthesized()

    def _recorded(self) -> Mix:
        """An altered stretch of an annotated scene."""
        frame = self._rng.integers(self._scene_ends[-1])
        scene = self._scenes[np.searchsorted(self._scene_ends, frame, side="right")]
        sound, frames = self._alter.recording(scene.spectra, self._length)
        return sound, scene.active[frames]

    def _synthesized(self) -> Mix:
        rng = self._rng
        snr = rng.uniform(*self._snr) + (rng.uniform(0, _QUIETER_DB) if rng.random() < self._settings["quiet"] else 0)
        draft = _Draft(self._background(), np.zeros((self._length, self._classes), bool), snr, self._rooms.draw())
        labels = list(self._events)
        for _ in range(self._count("density", least=0 if self._distractors else 1)):
            label = one_of(labels, rng)
            self._add(draft, self._alter.event(self._events[label]), label)
        for _ in range(self._count("distractor_density", least=0) if self._distractors else 0):
            self._add(draft, self._distractor(), None)
        return self._alter.scene(draft.sound), draft.active

    def _count(self, density: str, least: int) -> int:
        mean = self._settings[density] / 60 * self._length / self._frame_rate
        return int(self._rng.integers(least, 2 * max(1, round(mean)), endpoint=True))

    def _add(self, draft: _Draft, event: Frames, label: int | None) -> None:
        """Mix in an event at a random time, unless it would run into another of its class."""
        onset = int(self._rng.integers(-len(event) // 3, max(1, self._length - len(event) // 2)))
        start, stop = max(0, onset), min(self._length, onset + len(event))
        gap = round(_SAME_CLASS_GAP * self._frame_rate)
        if stop <= start or (label is not None and draft.active[max(0, start - gap) : stop + gap, label].any()):
            return
        snr = draft.snr + self._rng.normal(0, self._settings["snr_spread"])
        heard = self._alter.heard(event, snr, draft.room)[start - onset : self._length - onset]
        draft.sound[start : start + len(heard)] += heard
        if label is not None:
            draft.active[start:stop, label] = True

    def _distractor(self) -> Frames:
        """Cut to any length, or a network would know distractors by how long they last."""
        rng = self._rng
        takes = [one_of(self._distractor_kind(), rng) for _ in range(2)]
        length = int(np.exp(rng.uniform(*np.log(_DISTRACTOR_SECONDS))) * self._frame_rate) + 1
        return self._alter.distractor([self._alter.loud_part(take, length) for take in takes])

    def _distractor_kind(self) -> list[Frames]:
        """Backgrounds are one, since a burst of rain or of an engine is no event either."""
        if self._backgrounds and self._rng.random() < _BURST_SHARE:
            return self._backgrounds
        return one_of(self._distractors, self._rng)

    def _background(self) -> Frames:
        layer = self._layer()
        if self._rng.random() < _LAYERED_SHARE:
            layer = self._alter.at_level(layer + self._alter.at_level(self._layer(), self._rng.uniform(-10, 0)), 0)
        return layer

    def _layer(self) -> Frames:
        rng = self._rng
        if not self._backgrounds or rng.random() < self._settings["noise"]:
            return self._alter.noise(self._length)
        source = one_of(self._backgrounds, rng)
        return self._alter.background(source[excerpt(len(source), self._length, 1.0, rng)])

    def _pauses(self) -> list[Frames]:
        reach = 2 * round(_TAIL * self._frame_rate) + 1
        pauses = (scene.spectra[~maximum_filter1d(scene.active.any(axis=1), reach)] for scene in self._scenes)
        return [pause for pause in pauses if len(pause) > self._frame_rate / 2 and pause.any()]

    def _lifted(self, scene: Annotated) -> Iterator[Example]:
        """The scene's lone events, less its steady background."""
        pauses = scene.spectra[~scene.active.any(axis=1)]
        for event in scene.lone_events():
            yield Example(self._alter.without(event.spectra, pauses), event.label)


def _by_label(examples: Iterable[Example]) -> dict[int, list[Frames]]:
    takes: dict[int, list[Frames]] = {}
    for example in examples:
        takes.setdefault(example.label, []).append(example.spectra)
    return takes
