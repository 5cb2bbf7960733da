"""Making scenes, beside Scaper and a bare NumPy loop on the same bank, one process each.

Our time is that of the whole call, with reading the bank, planning, tables and checksums. Each figure is the median
of three rounds, in which the contestants take turns.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
import soxr
from blake3 import blake3
from timing import heading, row, run, seconds, setting

import synth

RATE, ROUNDS = 44100, 3
CASES = [  # what, seconds, events, mode, our scenes, Scaper's scenes, target
    ("10 s, 5 events, to disk", 10, 5, "files", 1000, 30, 20),
    ("120 s, 70 events, to disk", 120, 70, "files", 80, 2, 60),
    ("10 s, 5 events, pitch and stretch, to disk", 10, 5, "effects", 80, 12, 3),
    ("10 s, 5 events, stream in memory", 10, 5, "memory", 2000, 30, 40),
]


def lay_out(data, bank):
    """The office recordings in Scaper's layout, all as WAV at the scenes' rate, which suits it best."""
    for path in (data / "office-events").glob("*.wav"):
        (folder := bank / "foreground" / re.sub(r"\d+", "", path.stem)).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    (bank / "background" / "ambience").mkdir(parents=True)
    for path in (data / "ambience").iterdir():
        samples, rate = soundfile.read(path, always_2d=True)
        mono = soxr.resample(samples.mean(axis=1), rate, RATE)
        soundfile.write(bank / "background" / "ambience" / f"{path.stem}.wav", mono, RATE)


def ours(bank, out, duration, events, mode, scenes):
    options = {"events": bank / "foreground", "backgrounds": bank / "background", "polyphony": 2, "scenes": scenes}
    options |= {"duration": duration, "density": events * 60 / duration}
    if mode == "memory":
        return seconds(lambda: sum(1 for _ in synth.SceneStream(**options))) / scenes
    effects = {"pitch": "-3..3", "stretch": "0.8..1.25"} if mode == "effects" else {}
    return seconds(lambda: synth.make(**options, **effects, jobs=1, out=out)) / scenes


def scaper(bank, out, duration, events, mode, scenes):
    program = [setting("SYNTH_PEERS_PYTHON"), Path(__file__).with_name("scaper_peer.py")]
    arguments = [*program, bank, out, duration, events, scenes, mode]
    return float(subprocess.run(list(map(str, arguments)), stdout=subprocess.PIPE, check=True).stdout)


def bare(bank, out, duration, events, mode, scenes):
    """Decoded clips mixed at a fixed gain anywhere, then rounded, hashed and written: no plan, SNR or annotation."""
    clips = [soundfile.read(path, dtype="float32")[0] for path in bank.glob("foreground/*/*")]
    length, rng = duration * RATE, np.random.default_rng(0)
    background = np.resize(soundfile.read(min(bank.glob("background/*/*")), dtype="float32")[0], length)

    def loop():
        for scene in range(scenes):
            mix = background * np.float32(0.1)
            for clip in (clips[index] for index in rng.integers(len(clips), size=events)):
                onset = rng.integers(length - len(clip))
                mix[onset : onset + len(clip)] += clip * np.float32(0.1)
            if mode == "files":
                mix *= 32768
                pcm = np.rint(mix, out=mix).astype(np.int16)
                blake3(pcm.view(np.uint8)).hexdigest()
                (out / f"{scene}.raw").write_bytes(pcm)

    return seconds(loop) / scenes


def in_scratch(contestant, bank, *case):
    with tempfile.TemporaryDirectory() as out:
        return contestant(bank, Path(out), *case)


def per_scene(bank):
    heading("Scene", "scene-synth", "Scaper", "Bare loop", "Ratio to Scaper", "Target")
    in_scratch(ours, bank, 10, 5, "effects", 2)  # imports
    for name, *case, our_scenes, peer_scenes, target in CASES:
        contestants = [(ours, our_scenes), (scaper, peer_scenes), *[(bare, our_scenes)] * (case[-1] != "effects")]
        rounds = [[in_scratch(who, bank, *case, scenes) for who, scenes in contestants] for _ in range(ROUNDS)]
        times = [median(column) for column in zip(*rounds, strict=True)]
        shown = [f"{time * 1000:,.2f} ms" for time in times] + ["–"] * (3 - len(times))
        row(name, *shown, f"{times[1] / times[0]:.1f}×", f"{target}×")


def from_the_shell(bank):
    def make(jobs, options):
        with tempfile.TemporaryDirectory() as out:
            sources = ("--events", bank / "foreground", "--backgrounds", bank / "background")
            return run("make", *sources, "--polyphony", 3, *options.split(), "--jobs", jobs, "--out", out)[0]

    def start(*arguments):
        return seconds(lambda: subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True))

    heading("From the shell", "Time", "Beside", "Ratio", "Target")
    for options in ("--scenes 600", "--scenes 600 --format flac", "--scenes 10000 --duration 10 --sample-rate 16000"):
        rounds = ((make(1, options), make(2, options)) for _ in range(ROUNDS))
        one, two = (median(times) for times in zip(*rounds, strict=True))
        row(f"`{options} --jobs 2`", f"{two:.1f} s", f"`--jobs 1`: {one:.1f} s", f"{one / two:.2f}×", "1.5×")
    pairs = ((start("-m", "synth", "--help"), start("-c", "import numpy, typer")) for _ in range(15))
    own, imports = (median(times) * 1000 for times in zip(*pairs, strict=True))
    row("`synth --help`", f"{own:.0f} ms", f"`import numpy, typer`: {imports:.0f} ms", f"{own / imports:.2f}", "≤ 2")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(setting("SYNTH_TEST_DATA"), Path(scratch))
        per_scene(Path(scratch))
        from_the_shell(Path(scratch))
