"""What a build's scenes add up to: the tables, the sources used and the summary."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import IO, Any

from synth.bank.bank import Bank
from synth.bank.sources import Role, SourceEvent, SourceFile
from synth.datasets.writing import audio_name, ground_truth, microseconds
from synth.events.overlap import time_at_levels
from synth.events.sheets import tsv_text
from synth.events.times import seconds_text
from synth.events.writing import DESED_HEADER, desed_rows
from synth.scenes.recipe import Recipe
from synth.scenes.scene import Event, Scene

TABLES = ("scenes.jsonl", "clips.tsv", "events.tsv")

_CLIPS_HEADER = ("filename", "split", "duration", "polyphony", "snr", "density", "peak_share", "group")
_FILE_BYTES = 4096


class Ledger:
    """Takes the scenes one at a time and writes their rows to `tables`, so memory doesn't grow with their number."""

    def __init__(self, recipe: Recipe, bank: Bank, tables: Mapping[str, IO[bytes]]) -> None:
        self._recipe, self._bank, self._tables = recipe, bank, tables
        self._events_of: dict[str, list[SourceEvent]] = defaultdict(list)
        for event in bank.events:
            self._events_of[event.source].append(event)
        self._used_events: dict[SourceEvent, set[str]] = defaultdict(set)
        self._used_files: dict[tuple[Role, str], set[str]] = defaultdict(set)
        self._splits: Counter[str] = Counter()
        self._levels: dict[int, Counter[str]] = defaultdict(Counter)
        self._shortened = 0
        self._snr = [float("inf"), float("-inf")]
        self.size = 0
        """The most bytes that the dataset will take."""
        tables["clips.tsv"].write(tsv_text([_CLIPS_HEADER]).encode())
        tables["events.tsv"].write(DESED_HEADER.encode())

    def add(self, scene: Scene, shortened: bool) -> None:
        name = audio_name(scene, self._recipe["format"])
        times = time_at_levels([event.onset for event in scene.events], [event.offset for event in scene.events])
        peak, active = int(times[-1]), int(times.sum())
        paired = self._recipe.splits[scene.split].paired
        group = "_".join(filter(None, [scene.split, f"{scene.index:05d}"])) if paired else scene.id
        duration = seconds_text(microseconds(scene.length, scene.sample_rate))
        share = f"{peak / active if active else 0:.4f}"
        row = name, scene.split, duration, scene.polyphony, f"{scene.snr:g}", f"{scene.density:g}", share, group
        texts = scene.to_json() + "\n", tsv_text([row]), desed_rows(name, ground_truth(scene))
        for table, text in zip(TABLES, texts, strict=True):
            self.size += self._tables[table].write(text.encode())
        stems = 1 + len({event.label for event in scene.events}) if self._recipe["stems"] else 0
        self.size += scene.length * (2 + 4 * stems) + _FILE_BYTES * (2 + stems)

        self._splits[scene.split] += 1
        self._shortened += shortened
        level = self._levels[scene.polyphony]
        level["scenes"] += 1
        level["events"] += len(scene.events)
        level["samples"] += scene.length
        level["peak"] += peak
        level["active"] += active
        for layer in scene.backgrounds:
            self._used_files["background", layer.source].add(scene.split)
        for event in scene.events:
            self._snr = [min(self._snr[0], event.snr), max(self._snr[1], event.snr)]
            self._used_events[self._origin(event)].add(scene.split)
            self._used_files["event", event.source].add(scene.split)
            if event.response is not None:
                self._used_files["room", event.response].add(scene.split)

    @property
    def scenes(self) -> int:
        return self._splits.total()

    def used_events(self, split: str | None = None) -> list[SourceEvent]:
        return [event for event, splits in self._used_events.items() if split is None or split in splits]

    def used_files(self) -> list[SourceFile]:
        return [file for key, file in self._bank.files.items() if key in self._used_files]

    def sources(self) -> dict[str, list[dict[str, Any]]]:
        """The manifest's `sources` and `unused_sources`."""
        unused = [file for key, file in self._bank.files.items() if key not in self._used_files]
        digests: dict[tuple[Role, str], str] = {("room", part.source): part.digest for part in self._bank.responses}
        digests |= {("background", part.source): part.digest for part in self._bank.ambiences}
        used = []
        for file in self.used_files():
            key = file.role, file.source
            credit = {"author": file.author, "licence": file.licence, "splits": sorted(self._used_files[key])}
            content = {"events": self._event_records(file)} if file.role == "event" else {"digest": digests[key]}
            used.append(_file_record(file) | credit | content)
        return {"sources": used, "unused_sources": [_file_record(file) for file in unused]}

    def summary(self) -> dict[str, Any]:
        rate = self._recipe["sample_rate"]
        conditions = [(split, c) for split in self._recipe.splits.values() for c in split.conditions]
        drawn = {
            "snr": any(not c.snr.fixed and c.snr.kind != "choice" and c.snr.per != "event" for _, c in conditions),
            "density": any(not (split.duration.fixed and c.amount.value.fixed) for split, c in conditions),
        }
        return {
            "scenes": self.scenes,
            "seconds": sum(level["samples"] for level in self._levels.values()) / rate,
            "sample_rate": rate,
            "events": sum(level["events"] for level in self._levels.values()),
            "classes": len({event.label for event in self._used_events}),
            "source_events": len(self._used_events),
            "backgrounds": sum(role == "background" for role, _ in self._used_files),
            "splits": {name: count for name, count in self._splits.items() if name},
            "event_snr": self._snr if self._used_events else None,
            "shortened_scenes": self._shortened,
            "drawn": [name for name, continuous in drawn.items() if continuous],
            "polyphony": {
                str(polyphony): {
                    "scenes": level["scenes"],
                    "events": level["events"],
                    "density": round(level["events"] * 60 * rate / level["samples"], 4),
                    "peak_share": round(level["peak"] / level["active"], 4) if level["active"] else 0,
                }
                for polyphony, level in sorted(self._levels.items())
            },
        }

    def _origin(self, event: Event) -> SourceEvent:
        return next(part for part in self._events_of[event.source] if part.start <= event.source_start < part.stop)

    def _event_records(self, file: SourceFile) -> list[dict[str, Any]]:
        return [
            {name: getattr(event, name) for name in ("label", "start", "stop", "digest", "group")}
            | {"splits": sorted(self._used_events[event])}
            for event in self._events_of[file.source]
            if event in self._used_events
        ]


def _file_record(file: SourceFile) -> dict[str, Any]:
    return {"source": file.source, "role": file.role, "sha256": file.sha256}
