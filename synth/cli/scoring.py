"""The options that `evaluate` and `compare` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from synth.cli.common import defaults, pairs
from synth.metrics.criteria import METRICS, PRESETS, Criteria

_DEFAULT = Criteria()


def option(metavar: str, text: str, *names: str) -> Any:
    """An option whose help says what its absence means."""
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def arguments_for(function: Callable[..., object], given: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's parameters that were given and that `function` takes under the same name."""
    if given["csv"] and given["json"]:
        raise typer.BadParameter("choose one of --csv and --json")
    taken = {name: given[name] for name in defaults(function) if given.get(name) is not None}
    return taken | {"rename": pairs(given["rename"], "--rename")}


Reference = Annotated[Path, typer.Argument(help="A dataset, an annotation file or a folder of them.")]
Task = Annotated[str | None, option("detection|classification", "Default: classification if there are no times.")]
Split = Annotated[str | None, option("NAME", "The split to score. Default: test.")]
Fold = Annotated[str | None, option("NAME", "Score this fold alone.")]
By = Annotated[
    list[str] | None,
    option("COLUMN", "Break scores down by a column, or by two as in polyphony,snr. Repeatable."),
]
Conditions = Annotated[Path | None, option("FILE", "A table with a row per clip: columns for --by, group, split.")]
Durations = Annotated[Path | None, option("FILE", "A table of filename and duration, as PSDS needs.")]
Preset = Annotated[str | None, option("|".join(PRESETS), "A challenge's settings; other options win.")]
Metrics = Annotated[
    list[str] | None, option("NAME", f"Score only this of {', '.join(METRICS)}. Repeatable.", "--metric")
]
Collar = Annotated[float | None, option("SECONDS", f"Tolerance at onsets and offsets. Default: {_DEFAULT.collar}.")]
OffsetRatio = Annotated[
    float | None, option("SHARE", f"Offset tolerance, of the event's length. Default: {_DEFAULT.offset_ratio}.")
]
Frame = Annotated[float | None, option("SECONDS", f"Length of a frame. Default: {_DEFAULT.frame}.")]
Segment = Annotated[float | None, option("SECONDS", f"Length of a segment. Default: {_DEFAULT.segment}.")]
Average = Annotated[str | None, option("pooled|recording", "Pool the counts (default), or average the clips' scores.")]
Dtc = Annotated[
    float | None, option("SHARE", f"Intersection: how much of a detection must be right. Default: {_DEFAULT.dtc}.")
]
Gtc = Annotated[
    float | None, option("SHARE", f"Intersection: how much of an event must be found. Default: {_DEFAULT.gtc}.")
]
Interval = Annotated[
    str | None,
    option("wilson|normal|bootstrap", "Of accuracies. Default: wilson, or bootstrap where clips are grouped."),
]
Resamples = Annotated[int, typer.Option(metavar="N", help="Of the bootstrap; 0 for none.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Of the bootstrap.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print the scores as CSV.")]
