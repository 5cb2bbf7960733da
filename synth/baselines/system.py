"""The interface of a baseline. Each system is a module of `systems` that has the names in `System`."""

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from synth.audio.io import Samples
from synth.audio.levels import Weighting
from synth.baselines.spectra import Frames, Mel, Transform
from synth.errors import SynthError, suggestion
from synth.progress import Progress

Task: TypeAlias = Literal["detection", "classification"]
Settings: TypeAlias = Mapping[str, Any]
Weights: TypeAlias = dict[str, NDArray[Any]]
Mix: TypeAlias = tuple[Frames, NDArray[np.bool_]]
"""A scene to train on, and which classes are active in each of its frames."""
Scorer: TypeAlias = Callable[[Frames], Frames]
"""From spectra to a score per frame and class. A classifier picks the class with the highest sum.

Its scores are probabilities or votes, unless its module sets `LOG_LIKELIHOODS`.
"""

SYSTEMS: dict[str, dict[Task, str]] = {
    "dnn": {"detection": "dnn"},
    "nmf": {"detection": "nmf"},
    "crnn": {"detection": "crnn"},
    "gmm": {"classification": "gmm"},
    "mlp": {"classification": "mlp"},
    "cnn": {"classification": "cnn"},
    "pretrained": {"detection": "pretrained_detector", "classification": "pretrained_classifier"},
}
"""For each system, its module in `systems` for each task that it does."""


@dataclass(frozen=True)
class Example:
    """The spectra of a labelled clip or of an isolated event."""

    spectra: Frames
    label: int


@dataclass(frozen=True)
class Annotated:
    """The spectra of a scene, and which classes are active in each frame."""

    spectra: Frames
    active: NDArray[np.bool_]

    def lone_events(self) -> Iterator[Example]:
        """The events that no other overlaps, with the background that they sound in."""
        overlapped = self.active.sum(axis=1) > 1
        for label, track in enumerate(self.active.T):
            for start, stop in np.flatnonzero(np.diff(track, prepend=False, append=False)).reshape(-1, 2):
                if not overlapped[start:stop].any():
                    yield Example(self.spectra[start:stop], label)


@dataclass(frozen=True)
class Reverberation:
    """A room's RT60 in seconds and, if it was measured, its impulse response at the rate of the system's transform."""

    rt60: float
    response: Samples | None = None


@dataclass(frozen=True)
class Material:
    """All that a system may learn from. A detector that gets no isolated events has only the `scenes`."""

    labels: tuple[str, ...]
    examples: Sequence[Example]
    scenes: Sequence[Annotated] = ()
    snr: tuple[float, float] | None = None
    """The lowest and highest SNR of the scenes in dB, where it is known."""
    weighting: Weighting = "flat"
    """That of those SNRs."""
    distractors: Sequence[Example] = ()
    """Sounds that are no target. Their `label` tells their kinds apart."""
    backgrounds: Sequence[Frames] = ()
    rooms: Sequence[Reverberation] = ()
    """Those that the scenes are heard in."""


class System(Protocol):
    CONTEXT: int
    """The frames to either side that the scorer needs, where a long recording is scored in windows."""

    def transform(self, settings: Settings) -> Transform:
        """The spectra that the system works on."""

    def train(self, material: Material, settings: Settings, seed: int, progress: Progress) -> Iterator[Weights]:
        """The trained weights. A detector may give several candidates, of which tuning keeps the best."""

    def scorer(self, weights: Weights, settings: Settings) -> Scorer: ...


def tasks_of(name: str) -> tuple[Task, ...]:
    if name not in SYSTEMS:
        raise SynthError(f"there is no baseline {name!r}; {suggestion(name, SYSTEMS)}")
    return tuple(SYSTEMS[name])


def load_system(name: str, task: Task | None = None) -> System:
    """The system for `task`, or for its first. Raises `SynthError` for an unknown name, or without its extra."""
    task = task or tasks_of(name)[0]
    try:
        return cast(System, importlib.import_module(f"synth.baselines.systems.{SYSTEMS[name][task]}"))
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise missing_extra(name) from None


def missing_extra(name: str) -> SynthError:
    extra = "pretrained" if name == "pretrained" else "torch"
    return SynthError(f"the {name} baseline needs the `{extra}` extra: pip install '.[{extra}]' in the project")


def mel_transform(settings: Settings) -> Mel:
    """The `transform` of every system that works on mel spectra."""
    return Mel(settings["sample_rate"], settings["hop"], settings["window"], settings["bands"])
