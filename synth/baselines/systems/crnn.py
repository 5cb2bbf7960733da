"""A compact convolutional recurrent detector on log-mel spectra, measured against each band's noise floor."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from synth.baselines.augmentation import mask, transposed
from synth.baselines.spectra import SILENCE, Frames, above_floor
from synth.baselines.system import Material, Mix, Scorer, Settings, Weights, mel_transform
from synth.baselines.systems import neural
from synth.progress import Progress

CONTEXT = 256


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = neural.convolution(channels, channels)

    def forward(self, maps: Tensor) -> Tensor:
        changed: Tensor = maps + self.change(maps)
        return changed


class Network(nn.Module):
    """The recurrence takes a step for each `stride` frames, which it still scores one by one.

    A model without the setting `blocks`, as in format version 1, has no residual connections.
    """

    def __init__(self, classes: int, settings: Settings) -> None:
        super().__init__()
        self._residual, self._stride, hidden = "blocks" in settings, _stride(settings), settings["hidden"]
        self.convolutions, features = (_residual_convolutions if self._residual else _plain_convolutions)(settings)
        self.projection = nn.Sequential(
            nn.Dropout(settings["dropout"]), nn.Linear(features, 2 * hidden), nn.LayerNorm(2 * hidden), nn.ReLU()
        )
        self.recurrence = nn.LSTM(2 * hidden, hidden, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * hidden, self._stride * classes)
        nn.init.constant_(self.output.bias, -2.5)  # most classes are silent most of the time

    def forward(self, images: Tensor) -> Tensor:
        batch, frames = images.shape[:2]
        padded = nn.functional.pad(images, (0, 0, 0, 0, 0, -frames % self._stride))
        projected = self.projection(neural.convolve(self.convolutions, padded))
        steps, _ = self.recurrence(projected)
        logits: Tensor = self.output(steps + projected if self._residual else steps)
        return logits.reshape(batch, padded.shape[1], -1)[:, :frames]


transform = mel_transform


def train(material: Material, settings: Settings, seed: int, progress: Progress) -> Iterator[Weights]:
    from synth.baselines.alterations import OnMelPower
    from synth.baselines.mixing import Mixer

    rng = np.random.default_rng(seed)
    mixer = Mixer(material, OnMelPower(transform(settings), material.weighting, settings, rng), settings)
    yield trained_on(mixer.draw, mixer.class_weights(), settings, seed, progress)


def trained_on(
    draw: Callable[[], Mix], class_weights: Frames, settings: Settings, seed: int, progress: Progress
) -> Weights:
    """The weights of a network that has learnt from the scenes of mel power that `draw` gives."""
    rng = np.random.default_rng([seed, 1])

    def batch() -> tuple[Frames, Frames]:
        scenes = [draw() for _ in range(settings["batch"])]
        images = np.stack([above_floor(power) for power, _ in scenes])
        for image in images:
            mask(image, 0, settings["bands"] // 8, rng)
        return images, np.array([active for _, active in scenes], np.float32)

    loss = neural.detection_loss(class_weights)
    with neural.prepared_ahead(batch) as ready:
        return neural.fit(lambda: Network(len(class_weights), settings), ready, loss, settings, seed, progress)


def scorer(weights: Weights, settings: Settings) -> Scorer:
    logits = log_odds(weights, settings)

    def score(spectra: Frames) -> Frames:
        """The probability that each class is active."""
        probabilities: Frames = torch.from_numpy(logits(spectra)).sigmoid().numpy()
        probabilities[spectra.sum(axis=1) <= SILENCE] = 0
        return probabilities

    return score


def log_odds(weights: Weights, settings: Settings) -> Scorer:
    """From mel power. They are the mean over its `transpositions`, each of which meets the steps at another frame."""
    network = neural.restored(Network(len(weights["output.bias"]) // _stride(settings), settings), weights)
    mel, ratios = transform(settings), settings.get("transpositions", [1])
    leads = [number * _stride(settings) // len(ratios) for number in range(len(ratios))]

    def heard_once(power: Frames, ratio: float, lead: int) -> Frames:
        image = np.pad(above_floor(transposed(power, mel, ratio)), ((lead, 0), (0, 0), (0, 0)), mode="edge")
        logits: Frames = network(image[None])[0, lead:].numpy()
        return logits

    return lambda power: np.mean([heard_once(power, *each) for each in zip(ratios, leads, strict=True)], axis=0)


def _stride(settings: Settings) -> int:
    return 8 if "blocks" in settings else 4


def _residual_convolutions(settings: Settings) -> tuple[nn.Module, int]:
    """The layers, and the features that they give for each step."""
    width = settings["width"]
    layers = nn.Sequential(
        neural.convolution(2, width, 5, stride=2),
        neural.convolution(width, 2 * width, stride=2),
        Residual(2 * width),
        neural.convolution(2 * width, 4 * width, stride=2),
        *[Residual(4 * width) for _ in range(settings["blocks"])],
        nn.MaxPool2d((1, 2)),
    )
    return layers, 4 * width * ((settings["bands"] + 7) // 16)


def _plain_convolutions(settings: Settings) -> tuple[nn.Module, int]:
    width = settings["width"]
    layers = nn.Sequential(
        neural.convolution(2, width, 5, stride=2),
        neural.convolution(width, 2 * width, stride=(1, 2)),
        neural.convolution(2 * width, 2 * width),
        nn.MaxPool2d(2),
        neural.convolution(2 * width, 3 * width),
        nn.MaxPool2d((1, 2)),
    )
    return layers, 3 * width * ((settings["bands"] + 3) // 16)
