"""Annotations in memory: events with their times, and clips with one label each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

Integers: TypeAlias = NDArray[np.int64]

SECOND = 1_000_000
"""Times are whole microseconds, so that equal times compare equal."""


@dataclass(frozen=True, eq=False)
class EventTable:
    """Events in clips. `clip`, `label`, `onset` and `offset` hold one entry per event, in no particular order.

    `clips` names every clip, event-free ones too; `clip` and `label` index `clips` and `labels`. Times are
    microseconds. Labels keep their spelling, so two may differ only in case (see `names.label_key`). `named` is False
    for a single file without a filename column, whose one clip is only named after the file.
    """

    clips: tuple[str, ...]
    labels: tuple[str, ...]
    clip: Integers
    label: Integers
    onset: Integers
    offset: Integers
    named: bool = True

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[str, int, int, str]], clips: Iterable[str] = ()) -> Self:
        """The table of `(clip, onset, offset, label)` rows in microseconds. `clips` adds event-free clips."""
        names, onsets, offsets, words = tuple(zip(*rows, strict=True)) or ((), (), (), ())
        clip_of = {name: index for index, name in enumerate(dict.fromkeys([*clips, *names]))}
        label_of = {word: index for index, word in enumerate(sorted(set(words)))}
        columns = [clip_of[name] for name in names], [label_of[word] for word in words], onsets, offsets
        clip, label, onset, offset = (np.array(column, np.int64) for column in columns)
        return cls(tuple(clip_of), tuple(label_of), clip, label, onset, offset)

    def __len__(self) -> int:
        return len(self.clip)

    def take(self, events: Integers | NDArray[np.bool_]) -> Self:
        """The events at these indices, or under this mask. All clips and labels stay."""
        return replace(
            self, clip=self.clip[events], label=self.label[events], onset=self.onset[events], offset=self.offset[events]
        )

    def only(self, clip_names: Iterable[str]) -> Self:
        """These clips, in this order, with their events. A name that the table lacks becomes an event-free clip."""
        position = {name: index for index, name in enumerate(dict.fromkeys(clip_names))}
        clip = np.array([position.get(name, -1) for name in self.clips], np.int64)[self.clip]
        return replace(self, clips=tuple(position), clip=clip).take(clip >= 0)

    def sorted(self) -> Self:
        """The events by clip, then onset, offset and label."""
        return self.take(np.lexsort((self.label, self.offset, self.onset, self.clip)))

    def to_frame(self) -> "pd.DataFrame":
        """Columns `filename`, `onset`, `offset` (seconds) and `event_label`; an event-free clip has a row of NaN."""
        import pandas as pd

        empty = np.setdiff1d(np.arange(len(self.clips)), self.clip)
        gap = np.full(len(empty), np.nan)
        clip = np.concatenate([self.clip, empty])
        order = np.argsort(clip, kind="stable")
        columns = {
            "filename": np.array(self.clips, object)[clip],
            "onset": np.concatenate([self.onset / SECOND, gap]),
            "offset": np.concatenate([self.offset / SECOND, gap]),
            "event_label": np.concatenate([np.array(self.labels, object)[self.label], gap]),
        }
        return pd.DataFrame({name: column[order] for name, column in columns.items()})


@dataclass(frozen=True)
class ClipLabels:
    """Clips with one label each; every field has one entry per row. A clip may recur, but only in another fold."""

    clips: tuple[str, ...]
    labels: tuple[str, ...]
    groups: tuple[str, ...] | None = None
    folds: tuple[str, ...] | None = None

    def __len__(self) -> int:
        return len(self.clips)

    def to_frame(self) -> "pd.DataFrame":
        """Columns `filename` and `label`, and `group` and `fold` where there are any."""
        import pandas as pd

        columns = {"filename": self.clips, "label": self.labels, "group": self.groups, "fold": self.folds}
        return pd.DataFrame({name: list(column) for name, column in columns.items() if column is not None})


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """One clip's scores: `scores[i, k]` is that of `labels[k]` from `onset[i]` to `offset[i]` microseconds."""

    labels: tuple[str, ...]
    onset: Integers
    offset: Integers
    scores: NDArray[np.float64]
