"""Files that appear whole or not at all, their checksums, and names that are safe to give them."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from blake3 import blake3

PathLike: TypeAlias = str | os.PathLike[str]

STAGING_SUFFIX = ".synth-partial"

_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|%]|^[. ]|[. ]$|^.(?=(?i:(?<=c)on|(?<=p)rn|(?<=a)ux|(?<=n)ul)$)')


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A path beside `path` at which to write a file or folder; it is renamed on success and removed on failure."""
    staging = path.with_name(f".{os.urandom(6).hex()}{STAGING_SUFFIX}")
    try:
        yield staging
        staging.replace(path)
    except BaseException:
        if staging.is_dir():
            shutil.rmtree(staging)
        else:
            staging.unlink(missing_ok=True)
        raise


def write_whole(path: Path, content: str | bytes | bytearray | memoryview) -> None:
    """Write `content` (text as UTF-8) so that nobody ever sees part of it. Missing folders are created."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with staged(path) as staging:
        staging.write_bytes(content.encode() if isinstance(content, str) else content)


def write_checked(path: Path, pieces: Iterable[bytes | memoryview]) -> str:
    """As `write_whole`, and return the file's checksum. Each piece is hashed while the processor still caches it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    digest = blake3()
    with staged(path) as staging, staging.open("wb") as file:
        for piece in pieces:
            digest.update(piece)
            file.write(piece)
    return digest.hexdigest()


def cache_folder() -> Path:
    """Where downloads and generated sounds are kept: `$SYNTH_CACHE`, or the user's cache folder."""
    import platformdirs

    return Path(os.environ.get("SYNTH_CACHE") or platformdirs.user_cache_dir("scene-synth"))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum_of(path: Path) -> str:
    """The BLAKE3 hash by which a dataset knows its own files. SHA-256 would take a quarter of a build's time."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, blake3).hexdigest()  # type: ignore[type-var]


def safe_name(text: str) -> str:
    """`text` as one file name on any system. Unsafe characters become `%XX`, so different texts stay different."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", text)
