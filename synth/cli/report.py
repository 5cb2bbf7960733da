"""`synth report`."""

from pathlib import Path
from typing import Annotated

import typer

from synth.api.reports import report
from synth.cli import scoring
from synth.cli.common import Json, Rename, defaults, pairs, print_json, progress_bar
from synth.cli.compare import named_estimates
from synth.cli.scores import say
from synth.cli.scoring import option

_DEFAULTS = defaults(report)

Block = Annotated[
    str, typer.Option(metavar="NAME", help="The scores that rank detectors and fill the figures, such as frame.")
]
Samples = Annotated[int, typer.Option(metavar="N", help="Clips to play on the page; half are the worst.")]


def command(
    dataset: Annotated[Path, typer.Argument(help="A dataset's folder.")],
    estimates: Annotated[
        list[str] | None, typer.Argument(help="Each system's output, as PATH or NAME=PATH.", show_default=False)
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The page.")] = _DEFAULTS["out"],
    export: Annotated[
        Path | None, option("FOLDER", "Also write figures (PNG, SVG, PDF) and tables (CSV, Markdown, LaTeX).")
    ] = None,
    split: scoring.Split = None,
    rename: Rename = None,
    block: Block = _DEFAULTS["block"],
    samples: Samples = _DEFAULTS["samples"],
    preset: scoring.Preset = None,
    collar: scoring.Collar = None,
    offset_ratio: scoring.OffsetRatio = None,
    average: scoring.Average = None,
    as_json: Json = False,
) -> None:
    """Write one HTML page that works offline: the dataset, scenes to listen to, and each system's scores."""
    with progress_bar() as progress:
        result = report(
            dataset,
            named_estimates(estimates) if estimates else {},
            out=out,
            export=export,
            split=split,
            rename=pairs(rename, "--rename"),
            block=block,
            samples=samples,
            preset=preset,
            collar=collar,
            offset_ratio=offset_ratio,
            average=average,  # type: ignore[arg-type]
            progress=progress,
        )
    if as_json:
        print_json(result.to_dict() | {"page": str(out)})
        return
    say(f"{result.finding.headline}. {result.finding.detail}")
    print(f"\nThe report is {out}")
    if export:
        print(f"Its figures and tables are in {export}")
