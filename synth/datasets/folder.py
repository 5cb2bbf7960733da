"""Taking over a folder for a build, so that nothing else is harmed and a crash can be recovered from.

While a dataset is being built, its folder has the file `UNFINISHED`, which holds a fingerprint of the request.
The manifest, written last, holds the same fingerprint.
"""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import filelock

from synth.datasets.manifest import CHECKSUMS, MANIFEST, read_checksums, read_manifest
from synth.errors import SynthError, listing
from synth.files import STAGING_SUFFIX, write_whole

UNFINISHED = ".synth-unfinished"
LOCK = ".synth-lock"
PREVIEW = "preview.png"

_BUILT = (
    "audio",
    "annotations",
    "stems",
    "clips.tsv",
    "events.tsv",
    "scenes.jsonl",
    "attribution.txt",
    PREVIEW,
    CHECKSUMS,
)
_CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini")


def fingerprint_of(request: object) -> str:
    """A hash of everything, as JSON values, that decides a dataset's content."""
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()


@contextmanager
def claim(folder: Path, fingerprint: str, *, overwrite: bool) -> Iterator[Literal["new", "resumed", "finished"]]:
    """Hold `folder` for the build with this fingerprint, and say how much of it is there already.

    Unless it is `finished`, the caller writes the files and then the manifest, with the fingerprint in it.
    Raises `SynthError` if the folder is in use, holds anything but a dataset, or holds another dataset and
    `overwrite` is false.
    """
    if folder.exists() and not folder.is_dir():
        raise SynthError(f"{folder} is a file; choose another --out")
    if not overwrite and _holds_finished(folder, fingerprint):
        yield "finished"
        return
    _refuse_foreign(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        marker = folder / UNFINISHED
        resumed = not overwrite and marker.exists() and marker.read_text() == fingerprint
        if not (resumed or overwrite) and (marker.exists() or (folder / MANIFEST).exists()):
            kind = "an unfinished build of another dataset" if marker.exists() else "another dataset"
            raise SynthError(f"{folder} holds {kind}; choose another --out, or replace it with --overwrite")
        if not resumed:
            # The old dataset is disowned before its files go, and the new one is named only once they are gone.
            write_whole(marker, "" if overwrite else fingerprint)
            _empty(folder)
            write_whole(marker, fingerprint)
        (folder / MANIFEST).unlink(missing_ok=True)
        _sweep(folder)
        try:
            yield "resumed" if resumed else "new"
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            raise SynthError(f"the disk of {folder} is full; make room and run the command again") from error
        finally:
            _sweep(folder)
        marker.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes from writing to `folder`. The system lifts the lock if this process dies."""
    lock = filelock.FileLock(folder / LOCK, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise SynthError(f"another process is writing to {folder}; wait for it, or choose another --out") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release
            (folder / LOCK).unlink()
        lock.release()


def ensure_room(folder: Path, size: int) -> None:
    """Raise `SynthError` unless the disk has room for `folder` to hold `size` bytes."""
    free = shutil.disk_usage(next(path for path in (folder, *folder.absolute().parents) if path.exists())).free
    if size > free and size > (free := free + sum((folder / name).lstat().st_size for name in files_in(folder))):
        raise SynthError(
            f"the dataset needs {size / 1e9:,.2f} GB, but the disk of {folder} has {free / 1e9:,.2f} GB free; "
            "make a smaller one, or choose another --out"
        )


def files_in(folder: Path) -> Iterator[str]:
    """The path from `folder` of each file and link in it, apart from what file managers leave behind.

    A dataset's preview is left out too: it is drawn on request, and is no part of the content.
    """
    preview = PREVIEW if (folder / CHECKSUMS).exists() else None
    for parent, folders, names in os.walk(folder):
        prefix = (Path(parent).relative_to(folder).as_posix() + "/").removeprefix("./")
        for name in names + [name for name in folders if Path(parent, name).is_symlink()]:
            if name not in _CLUTTER and not name.startswith("._") and prefix + name != preview:
                yield prefix + name


def _holds_finished(folder: Path, fingerprint: str) -> bool:
    if (folder / UNFINISHED).exists() or not (folder / MANIFEST).exists():
        return False
    if read_manifest(folder / MANIFEST)["fingerprint"] != fingerprint:
        return False
    if missing := [name for name, _ in read_checksums(folder) if not (folder / name).exists()]:
        raise SynthError(f"{folder} holds this dataset, but without {listing(missing)}; rebuild it with --overwrite")
    if (folder / LOCK).exists():  # left by a build that was killed as it ended
        with locked(folder):
            pass
    return True


def _refuse_foreign(folder: Path) -> None:
    own, own_tops = {LOCK, UNFINISHED}, {MANIFEST, *_BUILT}
    if not (folder / UNFINISHED).exists():
        own_tops = set()
        if (folder / MANIFEST).exists():
            read_manifest(folder / MANIFEST)
            own |= {MANIFEST, CHECKSUMS, *(name for name, _ in read_checksums(folder))}
    for name in files_in(folder):
        if name not in own and name.partition("/")[0] not in own_tops and not name.endswith(STAGING_SUFFIX):
            raise SynthError(f"{folder} holds {name}, which is not part of a dataset; move it, or choose another --out")


def _empty(folder: Path) -> None:
    for path in (folder / name for name in (MANIFEST, *_BUILT)):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _sweep(folder: Path) -> None:
    for name in files_in(folder):
        if name.endswith(STAGING_SUFFIX):
            (folder / name).unlink(missing_ok=True)
