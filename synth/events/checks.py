"""Faults of events that could be read: against the audio's length, a list of labels, and one another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

import numpy as np

from synth.errors import suggestion
from synth.events import names
from synth.events.findings import Finding, shown
from synth.events.scanning import Scan
from synth.events.times import brief

ROUNDING = 500
"""Microseconds by which an event may pass the audio's end, as a time rounded to milliseconds does."""


def at(
    scan: Scan,
    event: int,
    code: str,
    message: str,
    remedy: str,
    value: str,
    severity: Literal["error", "warning"] = "error",
) -> Finding:
    """A finding at the line of an event."""
    return Finding(code, *scan.place(event), message, remedy, value, severity)


def past_end(scan: Scan, durations: Mapping[str, int]) -> Iterator[Finding]:
    """`durations` are microseconds; a clip without one is passed over."""
    table = scan.table
    ends = np.array([durations.get(clip, -1) for clip in table.clips], np.int64)[table.clip]
    for event in np.flatnonzero((ends >= 0) & (table.offset > ends + ROUNDING)).tolist():
        offset, clip = brief(table.offset[event]), table.clips[table.clip[event]]
        message = f"the offset {offset} is past the end of {shown(clip)} at {brief(ends[event])} s"
        yield at(scan, event, "past-end", message, "shorten the event, or check that the times are seconds", offset)


def unknown_labels(labels: Iterable[tuple[str, str, int | None]], allowed: Iterable[str]) -> Iterator[Finding]:
    """Those of `(label, file, line)` that are not `allowed`."""
    spelling = {names.label_key(label): label for label in allowed}
    remedies: dict[str, str] = {}
    for label, file, line in labels:
        if label not in remedies:
            remedies[label] = "" if names.label_key(label) in spelling else suggestion(label, spelling.values())
        if remedies[label]:
            message = f"the label {shown(label)} is not among those allowed"
            yield Finding("unknown-label", file, line, message, remedies[label], label)


def placed_labels(scan: Scan) -> Iterator[tuple[str, str, int | None]]:
    """Each event's label, file and line."""
    for label, file, line in zip(scan.table.label.tolist(), scan.file.tolist(), scan.line.tolist(), strict=True):
        yield scan.table.labels[label], scan.files[file], line


def similar_labels(labels: Iterable[tuple[str, str, int | None]]) -> Iterator[Finding]:
    """Labels that differ from a commoner one only in case, punctuation or one letter, each where it first stands."""
    first: dict[str, tuple[str, int | None]] = {}
    uses: dict[str, int] = defaultdict(int)
    for label, file, line in labels:
        first.setdefault(label, (file, line))
        uses[label] += 1
    owner: dict[str, str] = {}
    for label in sorted(uses, key=uses.__getitem__, reverse=True):
        forms = _near_forms(label)
        if other := next((owner[form] for form in forms if form in owner), None):
            message = f"the label {shown(label)} is nearly the same as {shown(other)}"
            remedy = f"if they are one class, use --rename {f'{label}={other}'!r}"
            yield Finding("similar-labels", *first[label], message, remedy, label, "warning")
        else:
            owner.update(dict.fromkeys(forms, label))


def _near_forms(label: str) -> list[str]:
    """Two labels share a form if they are a typing slip apart. Short words and codes must be closer: `cat`, `car`."""
    word = names.label_letters(label)
    if not (word.isalpha() and 5 <= len(word) <= 40):
        return [word, f"{word}s"] if word.isalpha() and len(word) > 2 else [word]
    return [word, *(word[:index] + word[index + 1 :] for index in range(len(word)))]


def crowded(scan: Scan, most: int) -> Iterator[Finding]:
    """Each event at whose onset more than `most` events sound."""
    table = scan.table
    sounding = np.flatnonzero(table.offset > table.onset)
    clip, times = np.tile(table.clip[sounding], 2), np.concatenate([table.offset[sounding], table.onset[sounding]])
    order = np.lexsort((times, clip))  # stable, so ends come before starts
    starts = order >= len(sounding)
    level = np.cumsum(np.where(starts, 1, -1))
    for step in np.flatnonzero(starts & (level > most)).tolist():
        event = int(sounding[order[step] - len(sounding)])
        message = f"{level[step]} events sound at once from {brief(table.onset[event])} s, but the limit is {most}"
        yield at(scan, event, "polyphony", message, "check these events, or raise --max-polyphony", str(level[step]))


def doubtful_events(scan: Scan) -> Iterator[Finding]:
    """Warnings: events of no length, duplicates, and overlap within a class."""
    table = scan.table
    for event in np.flatnonzero(table.onset == table.offset).tolist():
        onset = brief(table.onset[event])
        yield at(
            scan, event, "zero-length", f"the event at {onset} s has no length", "give it an end", onset, "warning"
        )
    class_of = np.unique([names.label_key(label) for label in table.labels], return_inverse=True)[1]
    cell = table.clip * len(table.labels) + class_of[table.label]
    order = np.lexsort((table.offset, table.onset, cell))
    previous, previous_event, longest, reach = (-1, 0, 0), 0, 0, 0
    rows = zip(*(column[order].tolist() for column in (cell, table.onset, table.offset)), strict=True)
    for event, current in zip(order.tolist(), rows, strict=True):
        same, onset, offset = current[0] == previous[0], current[1], current[2]
        if current == previous:
            label = table.labels[table.label[event]]
            message = f"{shown(label)} at {brief(onset)} s repeats line {scan.line[previous_event]}"
            yield at(scan, event, "duplicate", message, "remove one of the two", label, "warning")
        elif same and onset < min(reach, offset):
            label = table.labels[table.label[event]]
            message = f"{shown(label)} at {brief(onset)} s overlaps the one on line {scan.line[longest]}"
            yield at(scan, event, "class-overlap", message, "merge them if they are one sound", label, "warning")
        if not same or offset > reach:
            longest, reach = event, offset
        previous, previous_event = current, event
