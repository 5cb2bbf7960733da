"""What a set of annotations holds, as JSON values with times in seconds."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from synth.events import overlap
from synth.events.table import SECOND, ClipLabels, EventTable


def lengths(seconds: ArrayLike) -> dict[str, float]:
    """The sum and spread of one or more lengths."""
    values = np.asarray(seconds, np.float64)
    spread = {"seconds": values.sum(), "shortest": values.min(), "median": np.median(values), "longest": values.max()}
    return {name: round(float(value), 6) for name, value in spread.items()}


def describe_events(table: EventTable, durations: Sequence[int] | None = None) -> dict[str, Any]:
    """Classes, lengths, density and polyphony. `durations` has each clip's microseconds.

    Without them a clip is taken to end with its last event, which makes the density an upper bound.
    """
    ends = np.zeros(len(table.clips), np.int64)
    np.maximum.at(ends, table.clip, table.offset)
    ends = ends if durations is None else np.array(durations, np.int64)
    seconds = float(ends.sum(dtype=np.float64)) / SECOND
    inside = (np.minimum(times, ends[table.clip]) for times in (table.onset, table.offset))
    levels = overlap.time_at_levels(next(inside), next(inside), table.clip) / SECOND
    levels[0] = max(seconds - levels.sum(), 0)
    order = np.argsort(table.label, kind="stable")
    members = np.split(order, np.searchsorted(table.label[order], np.arange(1, len(table.labels))))
    length = (table.offset - table.onset) / SECOND
    peaks = np.bincount(overlap.polyphony(table), minlength=1)
    return {
        "task": "detection",
        "clips": len(table.clips),
        "event_free_clips": len(table.clips) - len(np.unique(table.clip)),
        "events": len(table),
        "seconds": round(seconds, 6),
        "durations_known": durations is not None,
        "density": round(len(table) * 60 / seconds, 4) if seconds else None,
        "classes": {
            label: {"events": len(events), "clips": len(np.unique(table.clip[events]))} | lengths(length[events])
            for label, events in zip(table.labels, members, strict=False)
            if len(events)
        },
        "max_polyphony": len(peaks) - 1,
        "clips_by_polyphony": {str(level): clips for level, clips in enumerate(peaks.tolist()) if clips},
        "time_by_polyphony": {
            str(level): round(time / seconds, 6) for level, time in enumerate(levels.tolist()) if time
        },
    }


def describe_labels(labels: ClipLabels) -> dict[str, Any]:
    """The clips of each class and fold, and the number of groups."""
    classes = Counter(label for _, label in set(zip(labels.clips, labels.labels, strict=True)))
    return {
        "task": "classification",
        "clips": len(set(labels.clips)),
        "classes": {label: {"clips": clips} for label, clips in sorted(classes.items())},
        "groups": len(set(labels.groups)) if labels.groups else None,
        "folds": dict(sorted(Counter(labels.folds or ()).items(), key=lambda fold: (len(fold[0]), fold[0]))),
    }
