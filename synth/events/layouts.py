"""Which column of an event table is which: from its header, or else from what the cells look like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from synth.errors import listing
from synth.events import columns
from synth.events.findings import FileFault
from synth.events.names import is_audio_name
from synth.events.sheets import Sheet, is_number
from synth.events.table import SECOND

_SAMPLE_ROWS = 50


@dataclass(frozen=True)
class Layout:
    """Positions of columns. `end` holds offsets, or lengths if `lengths` is set; times count in `unit` microseconds.

    Raven repeats a `selection` once per view. Across several files its times run on, and `file_offset` is the onset
    within the file; `runs_on` is set where that is lacking.
    """

    filename: int | None
    onset: int
    end: int
    label: int
    lengths: bool = False
    unit: int = SECOND
    selection: int | None = None
    file_offset: int | None = None
    runs_on: bool = False


_PER_CLIP = Layout(None, 0, 1, 2)
_FILE_FIRST = Layout(0, 1, 2, 3)

FORMATS: dict[str, Layout | None] = {
    "audacity": _PER_CLIP,
    "audioset": _FILE_FIRST,
    "csv": None,
    "dcase": _PER_CLIP,
    "desed": _FILE_FIRST,
    "file-first": _FILE_FIRST,
    "jams": None,
    "raven": None,
    "sonic-visualiser": Layout(None, 0, 2, 3, lengths=True),
    "tut": None,
}
"""The formats that can be named, with the layout that each has when a file has no header, if that is fixed."""

_NOT_LABELS = {"view", "notes", "note", "comment", "comments", "endfile", "endpath", "split", "scene", "scenelabel"}


def layout_of(sheet: Sheet, format: str | None) -> Layout:
    """Raises `FileFault` if the columns can't be told apart."""
    if sheet.header:
        return _from_header(sheet)
    return (FORMATS[format] if format else None) or _from_cells(sheet)


def _from_header(sheet: Sheet) -> Layout:
    roles = columns.roles(sheet.header)
    names = [columns.plain(name) for name in sheet.header]
    if "onset" not in roles or not roles.keys() & {"offset", "duration"}:
        raise FileFault(
            sheet.where,
            None,
            f"there are no onset and offset columns among {listing(map(repr, sheet.header), most=8)}",
            "events need both, under these names",
        )
    onset, end = roles["onset"], roles.get("offset", roles.get("duration", 0))
    milliseconds = columns.in_milliseconds(sheet.header[onset])
    if milliseconds != columns.in_milliseconds(sheet.header[end]):
        raise FileFault(sheet.where, None, "the time columns have different units", "give both in seconds")
    layout = Layout(
        roles.get("filename"),
        onset,
        end,
        label_column(sheet, but=("scene", "scenelabel")),
        lengths="offset" not in roles,
        unit=1000 if milliseconds else SECOND,
        selection=names.index("selection") if {"selection", "view"} <= set(names) else None,
        file_offset=names.index("fileoffsets") if "fileoffsets" in names and "filename" in roles else None,
    )
    if layout.filename is None:
        return replace(layout, filename=audio_column(sheet))
    return replace(layout, runs_on=names[layout.filename] in ("beginfile", "beginpath") and layout.file_offset is None)


def audio_column(sheet: Sheet) -> int | None:
    """The first column that holds audio files' names, unless it is named like a label."""
    labels = {index for index, name in enumerate(sheet.header) if columns.role_of(name) == "label"}
    return next(
        (index for index, cells in enumerate(sheet.columns) if index not in labels and _mostly_audio(cells)), None
    )


def label_column(sheet: Sheet, but: Sequence[str] = ()) -> int:
    """The column that is named like a label, or else the only one left with text. Raises `FileFault`."""
    header = ["" if columns.plain(name) in but else name for name in sheet.header]
    named = [name for name in header if columns.role_of(name) == "label"]
    if len({columns.plain(name).startswith("predict") for name in named}) > 1:
        raise FileFault(sheet.where, None, f"the label could be any of {listing(map(repr, named))}", "keep one of them")
    if named:
        return columns.roles(header)["label"]
    others = [
        index
        for index, name in enumerate(header)
        if name
        and not columns.role_of(name)
        and columns.plain(name) not in _NOT_LABELS
        and index != audio_column(sheet)
    ]
    texts = [index for index in others if any(cell and not is_number(cell) for cell in sheet.cells(index))]
    if len(texts) == 1:
        return texts[0]
    if len(header) == 2 and len(others) == 1:
        return others[0]
    if not len(sheet):
        return len(header)
    choices = listing(repr(sheet.header[index]) for index in texts or range(len(header)))
    raise FileFault(sheet.where, None, f"it is unclear which of {choices} holds the label", "call that column 'label'")


def time_position(sheet: Sheet) -> int | None:
    """In a table without a header, the first of the two columns that look most like times."""
    numbers = [sum(map(is_number, _sample(sheet.cells(index)))) for index in range(4)]
    best = max(range(3), key=lambda index: (numbers[index] + numbers[index + 1], -index))
    if numbers[best] and numbers[best + 1]:
        return best
    # With one of the two times spoilt in every row, the other still shows where they are.
    first = 1 if _mostly_audio(sheet.cells(0)) else 0
    return first if numbers[first] + numbers[first + 1] and len(sheet.columns) > first + 2 else None


def _from_cells(sheet: Sheet) -> Layout:
    width, position = len(sheet.columns), time_position(sheet)
    named = _mostly_audio(sheet.cells(0))
    if position is None:
        if width == 2 and named:
            raise FileFault(
                sheet.where, None, "it labels whole clips, without times", "events need an onset and offset"
            )
        return _FILE_FIRST if named else _PER_CLIP
    if position == 0:
        if width > 3 and all(map(is_number, _sample(sheet.cells(2)))):
            raise FileFault(
                sheet.where,
                sheet.lines[0],
                "rows start with three numbers, and without a header it is unclear which are the times",
                "add a header, or use --from sonic-visualiser, --from file-first or --from dcase with `synth convert`",
            )
        return Layout(3, 0, 1, 2) if _mostly_audio(sheet.cells(3)) else _PER_CLIP
    if position == 1:
        if named or (width > 3 and not _mostly_audio(sheet.cells(3))):
            return _FILE_FIRST
        if width > 3:
            return Layout(3, 1, 2, 0)
        raise FileFault(
            sheet.where, sheet.lines[0], "the first column could be a clip or a label", "add a header that names it"
        )
    filename = 1 if _mostly_audio(sheet.cells(1)) and not named else 0
    return Layout(filename, 2, 3, 4 if width > 4 else 1 - filename)


def _sample(cells: Sequence[str]) -> list[str]:
    """The first filled cells of a column."""
    return list(islice(filter(None, cells), _SAMPLE_ROWS))


def _mostly_audio(cells: Sequence[str]) -> bool:
    sample = _sample(cells)
    return bool(sample) and 2 * sum(map(is_audio_name, sample)) >= len(sample)
