"""Two detectors whose log-odds are averaged: `crnn`, which knows when, and one on embeddings, which knows what."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor, nn

from synth.baselines.alterations import OnMelPower, OnSamples
from synth.baselines.encoders import Embeddings
from synth.baselines.mixing import Mixer
from synth.baselines.spectra import SILENCE, Frames, Mel, Waveform
from synth.baselines.system import Annotated, Example, Material, Mix, Scorer, Settings, Weights
from synth.baselines.systems import crnn, neural
from synth.progress import Progress

CONTEXT = crnn.CONTEXT

_HEAD = "head."
_LEVEL = 0.02  # the median amplitude at which the encoder hears a recording
_FIRST_SCENES = 200  # which give the embeddings' means and variances
_FEWEST_STEPS = 600
_MOST_BYTES = 2 << 30  # of the latest scenes' embeddings, which the head trains on


class Head(nn.Module):
    centre: Tensor
    gain: Tensor

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__()
        hidden = settings["hidden"]
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("gain", torch.ones(features))
        self.projection = nn.Sequential(nn.Linear(features, 2 * hidden), nn.GELU(), nn.Dropout(settings["dropout"]))
        self._dropout = settings["encoder_dropout"]
        self.recurrence = nn.LSTM(2 * hidden, hidden, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * hidden, classes)
        nn.init.constant_(self.output.bias, -2.5)

    def forward(self, embeddings: Tensor) -> Tensor:
        # A feature is dropped for a whole scene: neighbouring frames would stand in for a single one.
        gains = nn.functional.dropout(self.gain.expand(len(embeddings), 1, -1), self._dropout, self.training)
        with neural.reduced_precision():
            projected = self.projection((embeddings - self.centre) * gains).float()
        logits: Tensor = self.output(self.recurrence(projected)[0] + projected)
        return logits


def transform(settings: Settings) -> Waveform:
    return Waveform(settings["sample_rate"], settings["hop"])


def train(material: Material, settings: Settings, seed: int, progress: Progress) -> Iterator[Weights]:
    signature = _embeddings(settings).signature()
    head = _train_head(material, settings, seed, progress)
    weights = _train_crnn(material, settings, seed, progress)
    yield weights | {_HEAD + name: value for name, value in head.items()} | signature


def scorer(weights: Weights, settings: Settings) -> Scorer:
    embeddings, mel = _embeddings(settings), crnn.transform(settings)
    embeddings.check_signature(weights)
    of_head = {name.removeprefix(_HEAD): value for name, value in weights.items() if name.startswith(_HEAD)}
    head = neural.restored(Head(embeddings.bands, len(of_head["output.bias"]), settings), of_head)
    others = {_HEAD + name for name in of_head} | embeddings.signature().keys()
    spectral = crnn.log_odds({name: value for name, value in weights.items() if name not in others}, settings)
    share, step = np.float32(settings["encoder_share"]), settings["encoder_hop"]

    def score(rows: Frames) -> Frames:
        """The probability that each class is active."""
        power = mel(rows.ravel())
        coarse = head(embeddings(_levelled(rows))[None])[0].numpy()
        times = (np.arange(len(rows)) + 0.5) / step - 0.5
        fine = np.stack([np.interp(times, np.arange(len(coarse)), track) for track in coarse.T], axis=1)
        logits = share * fine.astype(np.float32) + (1 - share) * spectral(power)
        probabilities = np.asarray(expit(logits), np.float32)
        probabilities[power.sum(axis=1) <= SILENCE] = 0
        return probabilities

    return score


def _embeddings(settings: Settings) -> Embeddings:
    return Embeddings(settings["encoder"], settings["sample_rate"], settings["hop"] * settings["encoder_hop"])


def _audio_mixer(material: Material, settings: Settings, rng: np.random.Generator) -> Mixer:
    return Mixer(material, OnSamples(transform(settings), material.weighting, settings, rng), settings)


def _train_crnn(material: Material, settings: Settings, seed: int, progress: Progress) -> Weights:
    """Only scenes that are mixed as audio have true reverberation, but sounds can be altered further as mel power."""
    rng, mel = np.random.default_rng(seed), crnn.transform(settings)
    on_power = OnMelPower(mel, material.weighting, settings, rng)
    as_power, as_audio = Mixer(_as_mel(material, mel), on_power, settings), _audio_mixer(material, settings, rng)
    in_turn = cycle((False, True))

    def draw() -> Mix:
        if next(in_turn):
            return as_power.draw()
        rows, active = as_audio.draw()
        return on_power.scene(mel(rows.ravel())), active

    return crnn.trained_on(draw, as_power.class_weights(), settings, seed, progress)


def _train_head(material: Material, settings: Settings, seed: int, progress: Progress) -> Weights:
    """Encoding costs far more than learning, so only a few scenes are new at each step, and each serves several."""
    embeddings, step, rng = _embeddings(settings), settings["encoder_hop"], np.random.default_rng([seed, 2])
    mixer, frames = _audio_mixer(material, settings, rng), settings["excerpt"] // step
    steps = max(round(settings["steps"] * settings["encoder_steps"]), min(settings["steps"], _FEWEST_STEPS))
    scenes: deque[tuple[NDArray[np.float16], Frames]] = deque(maxlen=_MOST_BYTES // (2 * frames * embeddings.bands))

    def encode(count: int) -> None:
        for _ in range(count):
            rows, active = mixer.draw()
            gain = np.float32(10 ** rng.normal(0, 0.3))
            inputs = embeddings(gain * _levelled(rows[: frames * step])).astype(np.float16)
            scenes.append((inputs, active[: frames * step].reshape(frames, step, -1).mean(axis=1, dtype=np.float32)))

    def batch() -> tuple[NDArray[np.float16], Frames]:
        encode(int(settings["encoded_scenes"] + rng.random()))
        chosen = rng.integers(len(scenes), size=int(settings["batch"]))
        inputs, targets = zip(*(scenes[index] for index in chosen), strict=True)
        return np.stack(inputs), np.stack(targets)

    def build() -> Head:
        head = Head(embeddings.bands, len(material.labels), settings)
        head.centre, head.gain = centre, (variance + variance.mean() / 4 + 1e-12).rsqrt()
        return head

    encode(min(_FIRST_SCENES, steps))
    variance, centre = torch.var_mean(torch.from_numpy(np.concatenate([each for each, _ in scenes])).float(), dim=0)
    loss = neural.detection_loss(mixer.class_weights())
    with neural.prepared_ahead(batch) as ready:
        return neural.fit(build, ready, loss, {**settings, "steps": steps}, seed, _on_embeddings(progress))


def _on_embeddings(progress: Progress) -> Progress:
    return lambda stage, done, total: progress(f"{stage} on embeddings", done, total)


def _levelled(rows: Frames) -> Frames:
    """The samples at one level whatever the recording's gain, to which an encoder is not blind."""
    powers = np.square(rows).mean(axis=1)
    audible = powers[powers > SILENCE]
    level = np.sqrt(max(np.median(audible), audible.mean() / 30)) if len(audible) else _LEVEL
    return rows.ravel() * np.float32(_LEVEL / level)


def _as_mel(material: Material, mel: Mel) -> Material:
    def examples(sounds: list[Example]) -> list[Example]:
        return [Example(mel(sound.spectra.ravel()), sound.label) for sound in sounds]

    return replace(
        material,
        examples=examples(list(material.examples)),
        distractors=examples(list(material.distractors)),
        scenes=[Annotated(mel(scene.spectra.ravel()), scene.active) for scene in material.scenes],
        backgrounds=[mel(rows.ravel()) for rows in material.backgrounds],
    )
