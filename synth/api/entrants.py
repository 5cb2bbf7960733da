"""The systems of a study: bundled baselines, commands and functions, behind one interface."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import IO, Any, Protocol, TypeAlias

from synth.api import baseline
from synth.api.commands import Command
from synth.api.functions import Function
from synth.api.handouts import Exam
from synth.baselines.settings import load_settings
from synth.baselines.system import TASKS, Settings, load_system
from synth.datasets.folder import fingerprint_of
from synth.errors import SynthError, suggestion
from synth.events.table import ClipLabels, EventTable
from synth.files import safe_name
from synth.progress import Progress

System: TypeAlias = str | Callable[..., Any]
Systems: TypeAlias = System | Sequence[System] | Mapping[str, System]

_LONGEST_NAME = 60


class Entrant(Protocol):
    def ingredients(self) -> dict[str, str]:
        """Hashes of all that decides its answer, apart from the dataset."""

    def run(self, exam: Exam, log: IO[bytes], progress: Progress) -> EventTable | ClipLabels:
        """Its answer for the exam's clips. What it prints goes to `log`. Raises `SynthError` if it fails."""


@dataclass(frozen=True)
class Baseline:
    """A bundled system. A model that is already at `model`, from the study's folder, is not trained again."""

    kind: str
    settings: Settings
    model: str

    def ingredients(self) -> dict[str, str]:
        return {"baseline": fingerprint_of([self.kind, self.settings, metadata.version("scene-synth")])}

    def run(self, exam: Exam, log: IO[bytes], progress: Progress) -> EventTable | ClipLabels:
        moved = {key: place for key, place in exam.places.items() if key != "rooms"}
        options: dict[str, Any] = {"settings": self.settings, "progress": progress} | moved
        if exam.split is None:  # a model for each fold
            return baseline.run(self.kind, exam.dataset, **options).prediction.table
        if not (path := exam.folder / self.model).exists():
            baseline.train(self.kind, exam.dataset, out=path, **options)
        return baseline.predict(path, exam.dataset, split=exam.split, progress=progress).table


def model_file(name: str) -> str:
    return f"models/{safe_name(name)}.npz"


def entrants_of(systems: Systems, settings: Mapping[str, Mapping[str, object]]) -> dict[str, Entrant]:
    """By name. Raises `SynthError` for whatever can be seen to be wrong before anything runs."""
    if isinstance(systems, Mapping):
        given = list(systems.items())
    else:
        given = [_named(system) for system in ([systems] if isinstance(systems, str) or callable(systems) else systems)]
    entrants: dict[str, Entrant] = {}
    for name, system in given:
        if not (name.strip() and name.isprintable() and len(name.encode()) <= _LONGEST_NAME):
            raise SynthError(f"--system: the name {name!r} must have 1 to {_LONGEST_NAME} printable characters")
        if name.casefold() in map(str.casefold, entrants):
            raise SynthError(f"--system: two systems are called {name!r}; name each, as in NAME=COMMAND")
        if callable(system):
            entrants[name] = Function(system)
        elif re.fullmatch(r"\w*", system := system.strip()):
            entrants[name] = Baseline(system, load_settings(system, changes=settings.get(name)), model_file(name))
            load_system(system)
        else:
            entrants[name] = Command.parse(name, system)
    baselines = [name for name, entrant in entrants.items() if isinstance(entrant, Baseline)]
    if unknown := [name for name in settings if name not in baselines]:
        remedy = suggestion(unknown[0], baselines) if baselines else "it has none"
        raise SynthError(f"--set: the study has no baseline called {unknown[0]!r}; {remedy}")
    return entrants


def default_system(task: str) -> str:
    """The task's first baseline, which needs no PyTorch."""
    return next(name for name in TASKS if TASKS[name] == task)


def _named(system: System) -> tuple[str, System]:
    if callable(system):
        return getattr(getattr(system, "func", system), "__name__", type(system).__name__), system
    name, equals, command = system.partition("=")
    if re.search(r"\{\w+\}| -", name) or not (equals or re.fullmatch(r"\w*", name)):
        raise SynthError(f"--system {system!r}: give the command a name, as in 'mine={system}'")
    return name.strip(), command if equals else system
