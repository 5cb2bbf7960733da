"""The readers of events, clip labels, durations and scores. A row that can't be read is an error, never left out."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

import numpy as np
from numpy.typing import NDArray

from synth.errors import SynthError, SynthWarning
from synth.events import cliplists, columns, layouts, names, sheets
from synth.events.findings import FileFault, Finding, shown, summary
from synth.events.scanning import scan_events
from synth.events.sheets import Sheet
from synth.events.sources import Source, annotation_files, frame_blocks, path_of
from synth.events.table import SECOND, ClipLabels, EventTable, Integers, ScoreTable
from synth.events.times import parse_times

if TYPE_CHECKING:
    import pandas as pd


def read_events(source: Source, *, format: str | None = None, rename: Mapping[str, str] | None = None) -> EventTable:
    """The events of a file, a folder of files or a DataFrame, in the order given.

    `format` is one of `layouts.FORMATS`, for files that don't show theirs. In a folder, `a/b.txt` without a filename
    column is the clip `a/b.wav`. Raises `SynthError` with the first few faults.
    """
    scan = scan_events(source, format=format, rename=rename)
    _insist(scan.findings)
    return scan.table


def read_labels(source: Source, *, rename: Mapping[str, str] | None = None) -> ClipLabels:
    """One label per clip, from a list, a DataFrame, a folder of lists or a folder of audio. Raises `SynthError`."""
    rows, findings = scan_labels(source, rename=rename)
    _insist(findings)
    return cliplists.clip_labels(rows)


def scan_labels(
    source: Source, *, rename: Mapping[str, str] | None = None
) -> tuple[list[cliplists.Row], list[Finding]]:
    """The rows that `read_labels` can read, and a finding for each that it can't."""
    path = path_of(source)
    rows = cliplists.rows_of_folder(path) if path and path.is_dir() else cliplists.rows_of_sheet(_sheet(source))
    return cliplists.collect(rows, rename)


def read_durations(source: Source) -> dict[str, int]:
    """Each clip's length in microseconds, from a table of filenames and durations. Raises `SynthError`."""
    sheet = _sheet(source)
    if not sheet.header and len(sheet.columns) > 2:
        raise FileFault(sheet.where, None, "expected two columns", "call the right ones 'filename' and 'duration'")
    clips, cells = (sheet.column("filename"), sheet.column("duration")) if sheet.header else map(sheet.cells, (0, 1))
    milliseconds = sheet.header and columns.in_milliseconds(sheet.header[columns.roles(sheet.header)["duration"]])
    (lengths,) = _times(sheet, {"duration": cells}, unit=1000 if milliseconds else SECOND)
    durations: dict[str, int] = {}
    for line, clip, length in zip(sheet.lines, clips, lengths.tolist(), strict=True):
        if not clip:
            raise FileFault(sheet.where, line, "the filename is missing", "give it in every row")
        if durations.setdefault(names.clip_path(clip), length) != length:
            raise FileFault(sheet.where, line, f"{shown(clip)} has two different durations", "keep one")
    return durations


def read_scores(source: Source) -> ScoreTable:
    """One clip's table of `onset`, `offset` and a column of scores for each class. Raises `SynthError`."""
    path = path_of(source)
    if path and (table := _plain_scores(path)):
        return table
    sheet = _sheet(source)
    onset, offset = _times(sheet, {name: sheet.column(name) for name in ("onset", "offset")})
    roles = columns.roles(sheet.header)
    classes = [
        index
        for index, name in enumerate(sheet.header)
        if index not in (roles["onset"], roles["offset"]) and columns.plain(name) not in ("", "index", "unnamed0")
    ]
    if not classes:
        raise FileFault(sheet.where, None, "there are no scores", "add a column for each class")
    labels = tuple(sheet.header[index] for index in classes)
    if len(set(map(names.label_key, labels))) < len(labels):
        raise FileFault(sheet.where, None, "two columns name the same class", "keep one")
    if (reversed_rows := np.flatnonzero(offset < onset)).size:
        raise FileFault(sheet.where, sheet.lines[reversed_rows[0]], "the offset is before the onset", "swap them")
    return ScoreTable(labels, onset, offset, np.column_stack([_scores(sheet, index) for index in classes]))


def task_of(source: Source) -> Literal["detection", "classification"]:
    """`classification` if the annotations have labels but no times."""
    path = path_of(source)
    if path is None:
        return _task(next(frame_blocks(cast("pd.DataFrame", source), rows=100))) or "detection"
    if not path.is_dir():
        files = [path]
    elif not (files := [path / name for name in annotation_files(path)]):
        return "classification" if next(cliplists.rows_of_folder(path)) else "detection"
    for file in files:
        if file.suffix.lower() in (".jams", ".json"):
            break
        if task := _task(next(sheets.blocks(file))):
            return task
    return "detection"


def _task(sheet: Sheet) -> Literal["detection", "classification"] | None:
    """None for a file that could serve either: an empty one, or one of bare names."""
    if sheet.header:
        roles, plain = columns.roles(sheet.header), set(map(columns.plain, sheet.header))
        # UrbanSound8K's start and end say where a clip was cut from its source.
        timed = roles.keys() & {"onset", "offset"} and "slicefilename" not in plain
        return "detection" if timed else "classification" if len(sheet.header) > 1 else None
    if len(sheet.columns) < 2:
        return None
    position = layouts.time_position(sheet)
    if position is None or (
        position > 0 and len(sheet.columns) == 3 and not all(map(sheets.is_number, sheet.columns[1]))
    ):
        return "classification"
    return "classification" if position == 2 and len(sheet.columns) == 4 else "detection"


def _insist(findings: Sequence[Finding]) -> None:
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise SynthError(summary(errors))
    if findings:
        warnings.warn(summary(findings, most=3), SynthWarning, stacklevel=3)


def _sheet(source: Source) -> Sheet:
    path = path_of(source)
    return sheets.read_sheet(path) if path else next(frame_blocks(cast("pd.DataFrame", source), rows=None))


def _times(sheet: Sheet, cells: Mapping[str, Sequence[str]], unit: int = SECOND) -> list[Integers]:
    parsed = parse_times(*cells.values(), unit=unit)
    for (name, column), (_, flaws) in zip(cells.items(), parsed, strict=True):
        for row, flaw in flaws.items():
            raise FileFault(sheet.where, sheet.lines[row], f"the {name} {shown(column[row])} {flaw.words}", flaw.remedy)
    return [times for times, _ in parsed]


def _scores(sheet: Sheet, index: int) -> NDArray[np.float64]:
    scores = np.empty(len(sheet))
    for row, cell in enumerate(sheet.cells(index)):
        try:
            scores[row] = float(cell.replace(",", ".").replace("−", "-"))
        except ValueError:
            scores[row] = np.nan
    if (bad := np.flatnonzero(~np.isfinite(scores))).size:
        message = (
            f"the score {shown(sheet.cells(index)[bad[0]])} of {shown(sheet.header[index])} is not a finite number"
        )
        raise FileFault(sheet.where, sheet.lines[bad[0]], message)
    return scores


def _plain_scores(path: Path) -> ScoreTable | None:
    """The table if it is as programs write it, which NumPy reads several times faster; otherwise None."""
    first, _, body = sheets.read_text(path).partition("\n")
    header = first.split("\t")
    labels = tuple(name.strip() for name in header[2:])
    if header[:2] != ["onset", "offset"] or '"' in first or not body.strip():
        return None
    try:
        values = np.loadtxt(io.StringIO(body), delimiter="\t", comments=None, ndmin=2)
    except ValueError:
        return None
    times = values[:, :2]
    distinct = len({*map(names.label_key, labels), "", "index"}) == len(labels) + 2
    if not (labels and distinct and values.shape[1] == len(header) and np.isfinite(values).all()):
        return None
    if times.min() < 0 or times.max() > 1e9 or (times[:, 1] < times[:, 0]).any():
        return None
    onset, offset = np.rint(times.T * SECOND).astype(np.int64)
    return ScoreTable(labels, onset, offset, values[:, 2:])
