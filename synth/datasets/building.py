"""Building a dataset from a recipe: plan everything, then write, and write the manifest last."""

import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import IO, Any

from synth.bank.bank import Bank
from synth.datasets import workers
from synth.datasets.attribution import ATTRIBUTION, attribution
from synth.datasets.folder import claim, ensure_room, fingerprint_of
from synth.datasets.ledger import TABLES, Ledger
from synth.datasets.manifest import CHECKSUMS, checksum_line, is_inside, write_manifest
from synth.datasets.origin import places_of
from synth.datasets.writing import Job
from synth.errors import SynthWarning, listing
from synth.files import checksum_of, staged, write_whole
from synth.progress import Progress
from synth.scenes import feasibility
from synth.scenes.recipe import PATH_OPTIONS, Recipe

_BATCH_BYTES = 16 << 20


def build(
    recipe: Recipe, bank: Bank, folder: Path, *, overwrite: bool, jobs: int, scheduler: str | None, progress: Progress
) -> bool:
    """Make `folder` hold the dataset, continuing an interrupted build. False if it already did.

    Raises `SynthError`, before anything is written, if a scene is impossible or the folder or disk won't do.
    """
    settings = {key: value for key, value in recipe.document.items() if key not in PATH_OPTIONS}
    fingerprint = _fingerprint(settings, bank)
    with ExitStack() as stack:
        tables = {name: stack.enter_context(tempfile.SpooledTemporaryFile(1 << 22)) for name in TABLES}
        ledger = _plan(recipe, bank, tables, folder, progress)
        if stack.enter_context(claim(folder, fingerprint, overwrite=overwrite)) == "finished":
            return False
        for name, table in tables.items():
            with staged(folder / name) as staging, staging.open("wb") as file:
                table.seek(0)
                shutil.copyfileobj(table, file)
        write_whole(folder / ATTRIBUTION, attribution(ledger.used_files()))
        job = Job(folder.absolute(), bank, recipe["format"], recipe["stems"])
        _write_scenes(job, ledger, jobs, scheduler, progress)
        description = {
            "kind": "synthesized",
            "task": "detection",
            "labels": bank.labels,
            "fingerprint": fingerprint,
            "seed": recipe["seed"],
            "recipe": settings,
            "bank": places_of(recipe),
            "bank_outline": bank.outline(),
            "summary": ledger.summary(),
        }
        write_manifest(folder, description | ledger.sources())
    return True


def _fingerprint(settings: dict[str, Any], bank: Bank) -> str:
    files = [(file.role, file.source, file.sha256, file.author, file.licence) for file in bank.files.values()]
    return fingerprint_of([metadata.version("scene-synth"), settings, list(settings["splits"]), files, bank.outline()])


def _plan(recipe: Recipe, bank: Bank, tables: dict[str, Any], folder: Path, progress: Progress) -> Ledger:
    planners, rate = feasibility.planners(recipe, bank), recipe["sample_rate"]
    counts = {name: split.scenes * len(split.conditions) for name, split in recipe.splits.items()}
    # FLAC may be much smaller than the 16-bit samples that are counted, but hardly by more than this.
    packing = 0.3 if recipe["format"] == "flac" and not recipe["stems"] else 1
    ensure_room(folder, int(packing * 2 * rate * sum(counts[n] * s.duration.low for n, s in recipe.splits.items())))
    ledger, total = Ledger(recipe, bank, tables), sum(counts.values())
    for name, planner in planners.items():
        for scene, shortened in feasibility.every_scene(recipe, planner):
            ledger.add(scene, shortened)
            progress("Planning", ledger.scenes, total)
        heard = {event.label for event in ledger.used_events(name)}
        if name and heard and (absent := [label for label in planner.weights if label not in heard]):
            message = f"the split {name} has too few events to include {listing(absent)}; raise --scenes or --density"
            warnings.warn(message, SynthWarning, stacklevel=2)
    ensure_room(folder, int(packing * ledger.size))
    for event in ledger.used_events():
        if event.rate > rate:
            bank.audio(event, rate)  # refuses one that has no sound left at this rate
    return ledger


def _write_scenes(job: Job, ledger: Ledger, jobs: int, scheduler: str | None, progress: Progress) -> None:
    """The checksums grow scene by scene, so they are also the record of how far an interrupted build got."""
    with (job.folder / CHECKSUMS).open("a+b") as checksums, (job.folder / "scenes.jsonl").open("rb") as plans:
        done = _keep_verified(checksums, job.folder, ledger.scenes, progress)
        size = max(min(_BATCH_BYTES * ledger.scenes // ledger.size, ledger.scenes // (4 * jobs), 256), 1)
        results = workers.run(job, _batches(plans, done, size), ledger.scenes - done, jobs=jobs, scheduler=scheduler)
        with closing(results):
            for count, lines in results:
                checksums.write(lines.encode())
                checksums.flush()
                progress("Rendering", done := done + count, ledger.scenes)
        for name in (*TABLES, ATTRIBUTION):
            checksums.write(checksum_line(name, checksum_of(job.folder / name)).encode())


def _keep_verified(checksums: IO[bytes], folder: Path, total: int, progress: Progress) -> int:
    """Cut the checksums after the last scene up to which all files are intact, and return how many scenes that is."""
    checksums.seek(0)
    scenes = end = 0
    for line in checksums:
        digest, _, name = line.decode(errors="replace").partition("  ")
        path = folder / name[:-1]
        if not (name.endswith("\n") and is_inside(name) and path.is_file() and checksum_of(path) == digest):
            break
        if name.startswith("audio/"):
            scenes, end = scenes + 1, checksums.tell()
            progress("Checking what was built", scenes, total)
    checksums.truncate(end)
    return scenes


def _batches(plans: IO[bytes], skip: int, size: int) -> Iterator[list[bytes]]:
    lines = islice(plans, skip, None)
    return iter(lambda: list(islice(lines, size)), [])
