"""When a detection is correct and how counts are averaged, and the settings of the challenges."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, get_args

from synth.errors import SynthError, suggestion

Metric: TypeAlias = Literal["frame", "segment", "event_onset", "event_onset_offset", "intersection"]
Average: TypeAlias = Literal["pooled", "recording"]

METRICS: tuple[Metric, ...] = get_args(Metric)

_DAY = 86_400
_RANGES = {
    "collar": (0, _DAY),
    "offset_ratio": (0, 1),
    "frame": (1e-6, _DAY),
    "segment": (1e-6, _DAY),
    "dtc": (1e-6, 1),
    "gtc": (1e-6, 1),
}


def check_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise SynthError(f"{option} {value!r} is unknown; {suggestion(str(value), choices)}")


@dataclass(frozen=True)
class Criteria:
    """`collar`, `frame` and `segment` are seconds; the others are shares. Raises `SynthError` if out of range."""

    collar: float = 0.1
    offset_ratio: float = 0.5
    frame: float = 0.01
    segment: float = 1.0
    dtc: float = 0.5
    gtc: float = 0.5
    average: Average = "pooled"

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if not low <= (value := getattr(self, name)) <= high:
                unit = " seconds" if high == _DAY else ""
                option = name.replace("_", "-")
                raise SynthError(f"--{option} {value:g} is out of range; give {low:g} to {high:,}{unit}")
        check_choice("--average", self.average, get_args(Average))


PRESETS = {
    "dcase2013": Criteria(collar=0.1, offset_ratio=0.5, average="recording"),
    "dcase2016": Criteria(collar=0.2, offset_ratio=0.5),
    "desed": Criteria(collar=0.2, offset_ratio=0.2),
}


def choose_criteria(preset: str | None, **changes: Any) -> Criteria:
    """The preset, or the defaults, with the changes that are not None."""
    if preset is not None:
        check_choice("--preset", preset, tuple(PRESETS))
    given = {name: value for name, value in changes.items() if value is not None}
    return replace(Criteria() if preset is None else PRESETS[preset], **given)
