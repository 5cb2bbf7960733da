import json

import pytest
from toy_sounds import write_bank, write_scene

import synth

SCRIPT = [(0.5, "beep"), (2.0, "hum"), (3.5, "hiss")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    synth.index(write_bank(folder / "bank"), out=folder / "clips")
    synth.split(folder / "clips", folds=2)
    synth.index(write_scene(folder / "takes/take.wav", SCRIPT, 5).parent, out=folder / "live")
    return folder


def test_a_detector_is_trained_and_applied(cli, folder):
    changes = ["--set", "bases=2,clip", "--set", "median=[0.1]", "--set", "bins_per_octave=12"]
    done = cli("baseline", "train", "nmf", "live", "--events", "bank", "--out", "m", *changes, "--json", cwd=folder)
    model = json.loads(done.stdout)
    assert (model["settings"]["bases"], model["decoder"]["median"]) == ([2, "clip"], 0.1)
    write_scene(folder / "new.wav", SCRIPT, 5, seed=1)
    done = cli("baseline", "predict", "m", "new.wav", "--out", "new.tsv", cwd=folder)
    assert done.stdout.split()[-6:] == ["beep", "1", "hiss", "1", "hum", "1"]
    assert synth.evaluate(folder / "new.txt", folder / "new.tsv").to_dict()["event_onset"]["f_measure"] == 1


def test_run_prints_accuracy_and_confusions(cli, folder):
    printed = cli("baseline", "run", "gmm", "clips", "--set", "components=2", cwd=folder).stdout
    assert "18 of 18" in printed
    assert "estimated" in printed
    assert max(map(len, printed.splitlines())) <= 80


def test_a_mistyped_setting_is_an_error(cli, folder):
    done = cli("baseline", "run", "gmm", "clips", "--set", "delta=true", cwd=folder, status=1)
    assert "did you mean 'deltas'" in done.stderr
