"""What the results of PSDS and mpAUC share: an area under a curve, overall, for each class and by condition."""

from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from synth.metrics.bootstrap import Resampling
from synth.metrics.conditions import Conditions
from synth.metrics.estimates import Estimate, Interval
from synth.metrics.scored import Measure


@dataclass(frozen=True)
class Area:
    """The score, and each class's own. Documents call them `name` and `class_name`."""

    name: ClassVar[str]
    class_name: ClassVar[str]

    estimate: Estimate
    classes: dict[str, Estimate]

    @property
    def interval(self) -> Interval | None:
        return self.estimate.interval

    @property
    def per_class(self) -> dict[str, float | None]:
        return {label: area.value for label, area in self.classes.items()}

    def to_dict(self) -> dict[str, Any]:
        per_class = {label: area.to_dict(self.class_name) for label, area in self.classes.items()}
        return self.estimate.to_dict(self.name) | {"per_class": per_class}


_Area = TypeVar("_Area", bound=Area)


@dataclass(frozen=True, eq=False)
class AreaEvaluation(Generic[_Area]):
    """The area on all clips in `overall`, and on some in `by[column][value]`."""

    task: ClassVar[str] = "detection"

    overall: _Area
    by: dict[str, dict[str, _Area]] = field(repr=False)
    resampling: Resampling
    n_clips: int
    missing_clips: tuple[str, ...]
    unknown_labels: tuple[str, ...]
    conditions: Conditions = field(repr=False)

    @property
    def interval(self) -> Interval | None:
        return self.overall.interval

    def measured(self, measure: Measure, at: tuple[str, str] | None = None) -> Estimate:
        return (self.by[at[0]][at[1]] if at else self.overall).estimate

    def rows(self) -> list[dict[str, Any]]:
        """The scores as one long table, which `synth evaluate --csv` prints."""
        found = [("all", "", self.overall.estimate)]
        found += [(name, value, part.estimate) for name, parts in self.by.items() for value, part in parts.items()]
        found += [("class", label, area) for label, area in self.overall.classes.items()]
        return [{"by": by, "value": value} | area.columns(self.overall.name) for by, value, area in found]

    def _document(self, settings: dict[str, Any], **details: Any) -> dict[str, Any]:
        return {
            **self.conditions.heading(self.task, self.n_clips, self.missing_clips, self.unknown_labels),
            "settings": settings,
            "bootstrap": asdict(self.resampling),
            **details,
            **self.overall.to_dict(),
            "by": {name: {value: part.to_dict() for value, part in parts.items()} for name, parts in self.by.items()},
        }
