"""Folders that a command writes afresh, and that appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synth.errors import SynthError
from synth.files import staged


def ensure_free(folder: Path) -> None:
    """Raise `SynthError` unless `folder` is missing or empty."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SynthError(f"{folder} already exists and is not an empty folder; remove it, or choose another place")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Where to write the files of `folder`, which must be missing or empty."""
    ensure_free(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with staged(folder) as staging:
        staging.mkdir()
        yield staging
        if folder.exists():
            folder.rmdir()  # Windows renames over no folder


def place(folder: Path, name: str) -> Path:
    """The path `name` in `folder`, with the folders above it made."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
