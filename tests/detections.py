"""A small grid with awkward labels, and detectors of known quality for it."""

import numpy as np
from measuring import small_bank

import synth

AWKWARD = ("<script>alert(1)", "=1+1", "$5 or $6", "_under_score", "say \"hi\" & 'bye'", "[x] 100% #1")


def awkward_grid(folder, **options):
    """Three polyphonies by two SNRs, with ten test scenes for each."""
    names = [f"class{number}" for number in range(len(AWKWARD))]
    request = {
        "polyphony": [1, 2, 3],
        "snr": [-6, 6],
        "duration": 6,
        "density": 40,
        "splits": {"train": {"share": 0.5, "scenes": 1}, "test": {"share": 0.5, "scenes": 10}},
        "rename": dict(zip(names, AWKWARD, strict=True)),
    }
    return synth.make(out=folder / "grid", jobs=1, **small_bank(folder, names) | request | options)


def detector(dataset, skill, seed=0):
    """Finds each event with probability `skill`, less a fifth for each level of polyphony, and invents a few."""
    rng = np.random.default_rng(seed)
    events = dataset.events("test").to_frame()
    polyphony = events["filename"].map(dataset.clips.set_index("filename")["polyphony"])
    found = rng.random(len(events)) < skill - 0.2 * (polyphony - 1)
    invented = ~found & ((rng.random(len(events)) < 0.3) | ~events["filename"].duplicated())
    events.loc[invented, ["onset", "offset"]] += 0.3
    return events[found | invented]
