"""The report on 10,000 scenes: its size, and its time beside that of scoring them.

The fixed cost is that of the same report on 150 scenes. Both have as many events in a scene as a default dataset,
but shorter scenes at a low rate, so that they build quickly. Only six scenes are ever played, so a third dataset,
whose scenes last a minute at 44.1 kHz, shows what their audio adds to the size.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import synth

GRID = {"polyphony": [1, 2, 3, 4, 5], "snr": [-6, 6]}
RUNS = 3


def write_bank(folder):
    rng = np.random.default_rng(0)
    lengths = {f"events/class{label}x/{take}.wav": 0.1 + 0.04 * take for label in range(16) for take in range(5)}
    for name, seconds in (lengths | {"backgrounds/noise.wav": 70}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, rng.normal(0, 0.05, round(seconds * 44_100)), 44_100)
    return {"events": folder / "events", "backgrounds": folder / "backgrounds"}


def with_estimate(dataset):
    """The dataset's path, and that of an estimate with a fifth of the events missed and others late."""
    rng = np.random.default_rng(0)
    events = dataset.events().to_frame().sample(frac=0.8, random_state=0)
    events[["onset", "offset"]] += rng.exponential(0.05, (len(events), 1))
    path = dataset.path.with_suffix(".tsv")
    events.to_csv(path, sep="\t", index=False, float_format="%.3f")
    return dataset.path, path


def fastest(call):
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = GRID | write_bank(folder)
        brief = {"duration": 8, "density": 150, "sample_rate": 8000}
        small = with_estimate(synth.make(out=folder / "small", scenes=15, **brief, **options))
        large = with_estimate(synth.make(out=folder / "large", scenes=1000, **brief, **options))
        fixed = fastest(lambda: synth.report(*small, out=folder / "small.html"))
        scoring = fastest(lambda: synth.evaluate(*large))
        reporting = fastest(lambda: synth.report(*large, out=folder / "large.html"))
        synth.report(*with_estimate(synth.make(out=folder / "long", scenes=10, **options)), out=folder / "long.html")
        sizes = [(folder / f"{which}.html").stat().st_size / 1e6 for which in ("large", "long")]
    print("| Report on 10,000 scenes, 200,000 events | Ours | Beside | Ratio | Target |\n|---|--:|--:|--:|--:|")
    print(f"| Time | {reporting:.2f} s | fixed cost {fixed:.2f} s | | |")
    beyond = reporting - fixed
    print(f"| Time beyond the fixed cost | {beyond:.2f} s | scoring {scoring:.2f} s | {beyond / scoring:.2f} | ≤ 2 |")
    print(f"| Size | {sizes[0]:.1f} MB | {sizes[1]:.1f} MB with minute-long scenes | | < 15 MB |")


if __name__ == "__main__":
    main()
