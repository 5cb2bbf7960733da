"""Small folders of recordings, and checks of the datasets made from them that share no code with the product."""

import json
import zlib

import numpy as np
import pandas as pd
import soundfile
from blake3 import blake3

RATE = 8000


def record(folder, *names, seconds=0.05, channels=1):
    """Write noise that depends on the file's name."""
    for name in names:
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, rng.integers(-30000, 30000, (round(seconds * RATE), channels), np.int16), RATE)
    return folder


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def clips(dataset):
    table = pd.read_csv(f"{dataset.__fspath__()}/clips.tsv", sep="\t", dtype=str, keep_default_na=False)
    return table.set_index(table["filename"].str.removeprefix("audio/"))


def groups(dataset):
    """The groups of more than one clip."""
    members = (sorted(rows.index) for _, rows in clips(dataset).groupby("group"))
    return sorted(names for names in members if len(names) > 1)


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): blake3(path.read_bytes()).hexdigest() for path in files}


def assert_whole(folder):
    """The folder holds just what its checksums say, and the manifest vouches for those."""
    found = snapshot(folder)
    del found["manifest.json"]
    assert json.loads((folder / "manifest.json").read_bytes())["checksums_b3"] == found.pop("checksums.b3")
    lines = (folder / "checksums.b3").read_text("utf-8").splitlines()
    assert {line[66:]: line[:64] for line in lines} == found
