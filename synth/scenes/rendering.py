"""From a scene to audio."""

import math
from dataclasses import dataclass

import numpy as np

from synth.audio import effects, rooms
from synth.audio.io import Samples
from synth.audio.levels import Sound, amplitude, mean_square, peak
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
    floors = [mean_square(mix, event.onset, event.offset, scene.sample_rate, scene.weighting) for event in scene.events]
    background = mix.copy() if stems else None
    sounds: dict[str, list[tuple[int, Samples]]] = {}
    loudest = 0.0
    for event, floor in zip(scene.events, floors, strict=True):
        sound = _sound(event, scene, bank)
        if not (floor > 0 and (power := sound.power(event.length, scene.weighting)) > 0):
            raise SynthError(f"{scene.id}: no SNR can be set for {event.source}; it or the background is silent there")
        gain = amplitude(event.snr) * math.sqrt(floor / power)
        scaled = sound.samples[: scene.length - event.onset] * np.float32(gain)
        mix[event.onset : event.onset + len(scaled)] += scaled
        loudest = max(loudest, gain * sound.peak)
        if stems:
            sounds.setdefault(event.label, []).append((event.onset, scaled))
    scale = CEILING / max(loudest, peak(mix), CEILING)
    if scale < 1:
        mix *= np.float32(scale)
        if background is not None:
            background *= np.float32(scale)
    return Rendering(mix, scale, background, sounds)


def _sound(event: Event, scene: Scene, bank: Bank) -> Sound:
    """The event from its onset on, with its room's tail."""
    rate = scene.sample_rate
    clip = bank.clip(event.source, event.source_start, event.source_stop, rate)
    samples = clip.samples
    if event.pitch != 0 or event.stretch != 1:
        samples = effects.transformed(samples, rate, pitch=event.pitch, stretch=event.stretch, length=event.length)
    if event.response is not None:
        samples = rooms.convolve(samples, bank.response(event.response, rate))
    elif scene.room and event.position:
        samples = rooms.convolve(samples, rooms.simulate(scene.room, event.position, rate))
    return clip if samples is clip.samples else Sound(samples, rate)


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
