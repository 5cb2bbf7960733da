"""From a scene to audio."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from synth.audio import effects, rooms
from synth.audio.io import Samples
from synth.audio.levels import amplitude, mean_square
from synth.bank.bank import Bank
from synth.errors import SynthError
from synth.scenes.scene import Background, Event, Scene

CEILING = 0.99
"""No sample of a mix, or of an event in it, is larger."""


@dataclass(frozen=True, eq=False)
class Rendering:
    """A scene's samples: mono float32 at its rate."""

    audio: Samples
    scale: float
    """The factor, at most 1, by which the whole scene was lowered so as not to clip."""
    _background: Samples | None
    _sounds: dict[str, list[tuple[int, Samples]]]

    @property
    def background(self) -> Samples:
        """The stem of all that isn't an event."""
        if self._background is None:
            raise SynthError("the scene was rendered without stems; pass stems=True")
        return self._background

    @property
    def labels(self) -> list[str]:
        """The classes that have a stem."""
        return sorted(self._sounds)

    def stem(self, label: str) -> Samples:
        """The events of one class. It is made on each call, so that long scenes never hold all their stems."""
        stem = np.zeros_like(self.background)
        for onset, sound in self._sounds.get(label, ()):
            stem[onset : onset + len(sound)] += sound
        stem *= np.float32(self.scale)
        return stem


def render(scene: Scene, bank: Bank, *, stems: bool = False) -> Rendering:
    """The scene's audio, which is the same with or without `stems`."""
    mix = _background(scene, bank)
    power = partial(mean_square, rate=scene.sample_rate, weighting=scene.weighting)
    floors = [power(mix, event.onset, event.offset) for event in scene.events]
    background = mix.copy() if stems else None
    sounds: dict[str, list[tuple[int, Samples]]] = {}
    peak = 0.0
    for event, floor in zip(scene.events, floors, strict=True):
        sound = _sound(event, scene, bank)
        if not (floor > 0 and (own := power(sound, 0, event.length)) > 0):
            raise SynthError(
                f"{scene.id}: no SNR can be set for {event.source}, as it or the background is silent there"
            )
        sound = sound * np.float32(amplitude(event.snr) * math.sqrt(floor / own))
        mix[event.onset : event.onset + len(sound)] += sound
        peak = max(peak, _peak(sound))
        if stems:
            sounds.setdefault(event.label, []).append((event.onset, sound))
    peak = max(peak, _peak(mix))
    scale = CEILING / peak if peak > CEILING else 1.0
    if scale < 1:
        mix *= np.float32(scale)
        if background is not None:
            background *= np.float32(scale)
    return Rendering(mix, scale, background, sounds)


def _peak(samples: Samples) -> float:
    return float(max(samples.max(), -samples.min()))


def _sound(event: Event, scene: Scene, bank: Bank) -> Samples:
    """The event from its onset on, with its room's tail as far as the scene lasts."""
    rate = scene.sample_rate
    clip = bank.clip(event.source, event.source_start, event.source_stop, rate)
    sound = effects.transformed(clip, rate, pitch=event.pitch, stretch=event.stretch, length=event.length)
    if event.response is not None:
        sound = rooms.convolve(sound, bank.response(event.response, rate))
    elif scene.room and event.position:
        sound = rooms.convolve(sound, rooms.simulate(scene.room, event.position, rate))
    return sound[: scene.length - event.onset]


def _background(scene: Scene, bank: Bank) -> Samples:
    mix = _layer(scene.backgrounds[0], scene, bank)
    for layer in scene.backgrounds[1:]:
        mix += _layer(layer, scene, bank)
    if scene.noise:
        noise = np.random.default_rng(scene.noise.seed).standard_normal(scene.length, np.float32)
        mix += np.multiply(noise, np.float32(amplitude(scene.noise.level)), out=noise)
    return mix


def _layer(layer: Background, scene: Scene, bank: Bank) -> Samples:
    rate, file_rate = scene.sample_rate, bank.file("background", layer.source).rate
    first, last = -(-layer.source_start * rate // file_rate), layer.source_stop * rate // file_rate
    gain = np.float32(amplitude(layer.gain))
    out = np.empty(scene.length, np.float32)

    def fill(target: Samples, start: int) -> None:
        for piece in bank.background(layer.source, start, start + len(target), rate):
            np.multiply(piece, gain, out=target[: len(piece)])
            target = target[len(piece) :]

    if layer.loop_start is None:
        fill(out, first)
        return out
    seam, period = bank.loop(layer.source, first, last, rate)
    done, position = 0, layer.loop_start % period
    while done < scene.length:
        lap = out[done : done + period - position]
        joint = seam[position : position + len(lap)]
        np.multiply(joint, gain, out=lap[: len(joint)])
        fill(lap[len(joint) :], first + position + len(joint))
        done, position = done + len(lap), 0
    return out
