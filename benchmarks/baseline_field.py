"""Detectors outside the lab: `python benchmarks/baseline_field.py [SYSTEM...] [--dev] [--set KEY=VALUE]`.

Each system trains once, on office events among distractors, over real backgrounds and in measured rooms. Training and
test share no event, kind of distractor, background or room. `--dev` scores only the part on which settings are chosen,
and leaves `baselines/results.md` alone.
"""

import argparse
import os
import shutil
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from baseline_scores import machine, percent, record, table

import synth
from synth.cli.baseline import settings_from
from synth.threads import usable_cores

DATA = Path(os.environ["SYNTH_TEST_DATA"]).resolve()

TARGETS = {"coughing": "cough", "laughing": "laughter", "door_wood_knock": "knock", "keyboard_typing": "keyboard"}
TOO_LIKE_A_TARGET = ["sneezing", "crying_baby", "clock_alarm", "mouse_click"]
BACKGROUNDS = [
    *["airplane", "chainsaw", "crickets", "engine", "helicopter", "rain", "sea_waves", "thunderstorm", "train"],
    *["vacuum_cleaner", "washing_machine", "wind"],
]
SCENES = {
    "events": DATA / "office-events",
    "sample_rate": 16_000,
    "weighting": "A",
    "snr": 6,
    "polyphony": [1, 2, 3],
    "density": 24,
    "duration": 20,
    "paired": False,
    "splits": {
        "train": {"share": 0.6, "scenes": 10},
        "dev": {"share": 0.2, "scenes": 30},
        "test": {"share": 0.2, "scenes": 50},
    },
}
DEV_FOLD, DEV_MEETINGS = 1, ("trn00", "trn01")
TARGET_ROW = ["Target", "test", "88", "70", "55", "200", "80", "", "20 min"]
COLUMNS = [
    "System",
    "Part",
    "Clean: segment F",
    "Field: segment F",
    "Field: onset F",
    "False alarms an hour",
    "ESC-50 right",
    "Meetings: segment F",
    "Training",
]

METHOD = """## Outside the lab

`python benchmarks/baseline_field.py` trains each detector once, with its defaults, at 16 kHz. Training, `dev` and
`test` share no event, kind of distractor, background recording or room. Scores are percentages.

{table}

- *Field*: scenes of 20 s at polyphony 1 to 3 and 6 dB, A-weighted, with a distractor for every two events: 90 in `dev`
  and 150 in `test`. ESC-50 (Karol Piczak, CC BY-NC 3.0) gives 30 kinds of distractor and 12 of background; the rooms
  are measured (Traer and McDermott 2016, CC BY 4.0). Onsets have a collar of 0.2 s. The models train and are tuned on
  such scenes.
- *Clean*: the same events over the built-in backgrounds, with no distractor or room.
- *False alarms*: every detection in the part's kinds of distractor, as they were recorded.
- *ESC-50 right*: its coughs, laughs, knocks and typing whose longest-detected class is right. Fold 1 is `dev`.
- *Meetings*: speech in excerpts of the AMI corpus (CC BY 4.0), against people's speaker turns. Two of eight are `dev`.
- *Training* is the time on the clock with {cores} cores ({machine}), tuning included.

Segment F with one of the field's conditions at a time, and with all of them but simulated rooms of RT60 0.3 to 1 s:

{conditions}

Each part has one room, six kinds of distractor and three recordings of each class, and the scores depend much on which.
Settings were chosen on `dev`, also with its room made more reverberant. That reverberation needed the work was first
seen on `test`, so its score is not wholly blind."""


@dataclass(frozen=True)
class Parts:
    """The recordings that one split of the benchmark is scored on, beside its scenes."""

    split: str
    unheard: Path
    recorded: Path
    meetings: Path


def copied(files, folder):
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
    return folder


def esc50_clips():
    clips = pd.read_csv(DATA / "esc50/meta/esc50.csv").rename(columns={"category": "label", "src_file": "group"})
    return clips.assign(path=[DATA / "esc50/audio" / name for name in clips.filename])


def make_scenes(folder):
    """The datasets by name. All deal the sources to the splits alike."""
    esc50 = esc50_clips()

    def bank(name, rows):
        rows.assign(filename=rows.path)[["filename", "label", "group"]].to_csv(folder / f"{name}.csv", index=False)
        return folder / f"{name}.csv"

    others = esc50[~esc50.label.isin([*TARGETS, *TOO_LIKE_A_TARGET, *BACKGROUNDS])]
    backgrounds = {"backgrounds": bank("backgrounds", esc50[esc50.label.isin(BACKGROUNDS)])}
    distractors = {"distractors": bank("distractors", others), "distractor_density": SCENES["density"] / 2}
    rooms = {"rooms": DATA / "rooms"}
    options = {
        "field": backgrounds | distractors | rooms,
        "clean": {},
        "Backgrounds": backgrounds,
        "Distractors": distractors,
        "Room": rooms,
        "All, in simulated rooms": backgrounds | distractors | {"rt60": "0.3..1"},
    }
    return {name: synth.make(**SCENES, **each, out=folder / "scenes" / name) for name, each in options.items()}


def gather_recordings(folder, field, split):
    esc50 = esc50_clips()

    def recordings(name, rows):
        files = {f"{row.label}/{row.filename}": row.path for row in rows.itertuples()}
        return copied(files, folder / split / name)

    kinds = {distractor.label for scene in field.scenes(split) for distractor in scene.distractors}
    in_part = (esc50.fold == DEV_FOLD) == (split == "dev")
    meetings = [path for path in (DATA / "meetings").glob("*.flac") if (path.stem in DEV_MEETINGS) == (split == "dev")]
    return Parts(
        split,
        recordings("unheard", esc50[esc50.label.isin(kinds)]),
        recordings("recorded", esc50[esc50.label.isin(TARGETS) & in_part]),
        copied({path.name: path for path in meetings}, folder / split / "meetings"),
    )


def scene_scores(model, dataset, split):
    estimate = synth.baseline.predict(model, dataset, split=split).table
    scores = synth.evaluate(dataset, estimate, split=split, collar=0.2, resamples=0).scores
    return scores["segment"].f_measure, scores["event_onset"].f_measure


def false_alarms_an_hour(model, folder):
    found = synth.baseline.predict(model, folder).table
    return len(found) / (len(found.clips) * 5 / 3600)


def share_right(model, folder):
    found = synth.baseline.predict(model, folder).to_frame()
    seconds = (found.offset - found.onset).groupby([found.filename, found.event_label]).sum()
    longest = [pair for _, pair in seconds.groupby("filename").idxmax().items()]
    return sum(TARGETS[clip.partition("/")[0]] == label for clip, label in longest) / found.filename.nunique()


def speech_f(model, folder):
    turns = pd.read_csv(DATA / "meetings/speakers.rttm", sep=" ", header=None)
    truth = pd.DataFrame({"filename": turns[1] + ".flac", "onset": turns[3], "offset": turns[3] + turns[4]})
    truth = truth[[(folder / name).exists() for name in truth.filename]].assign(event_label="speech")
    found = synth.baseline.predict(model, folder).to_frame()
    speech = found.loc[found.event_label == "speech", truth.columns]
    return synth.evaluate(truth, speech, metrics=["segment"], resamples=0).scores["segment"].f_measure


def row_of(model, field, clean, parts):
    shares = [scene_scores(model, clean, parts.split)[0], *scene_scores(model, field, parts.split)]
    others = [share_right(model, parts.recorded), speech_f(model, parts.meetings)]
    return [*map(percent, shares), f"{false_alarms_an_hour(model, parts.unheard):,.0f}", *map(percent, others)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="*", default=["dnn", "pretrained"])
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", synth.SynthWarning)
    rows, condition_rows = [], []
    with tempfile.TemporaryDirectory() as folder:
        conditions = make_scenes(Path(folder))
        field, clean = conditions.pop("field"), conditions.pop("clean")
        splits = ["dev"] if arguments.dev else ["dev", "test"]
        recordings = [gather_recordings(Path(folder), field, split) for split in splits]
        for system in arguments.systems:
            encoder = {"encoder": DATA / "models/yamnet.tflite"} if system == "pretrained" else {}
            start = time.perf_counter()
            model = synth.baseline.train(system, field, settings=encoder | settings_from(arguments.set))
            took = f"{(time.perf_counter() - start) / 60:.1f} min"
            for parts in recordings:
                rows.append([f"`{system}`", parts.split, *row_of(model, field, clean, parts), took])
                alone = [scene_scores(model, dataset, parts.split)[0] for dataset in conditions.values()]
                condition_rows.append([f"`{system}`", parts.split, *map(percent, alone)])
            tables = {
                "table": table(COLUMNS, [*rows, TARGET_ROW]),
                "conditions": table(["System", "Part", *conditions], condition_rows),
            }
            print(*tables.values(), sep="\n\n", flush=True)
    if not (arguments.dev or arguments.set):
        record(METHOD.format(**tables, cores=usable_cores(), machine=machine()))


if __name__ == "__main__":
    main()
