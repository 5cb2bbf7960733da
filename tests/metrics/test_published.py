"""What the field's own tools give on real annotation files."""

import json
import shutil

import pytest
from pytest import approx

import synth

pytestmark = pytest.mark.filterwarnings("ignore::synth.SynthWarning")


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "expected.json").read_text())


def scored(data, expected, name):
    case, folder = expected[name], data / "annotations" / name
    options = {"collar": case["collar"], "offset_ratio": case["offset_ratio"]}
    return synth.evaluate(folder / case["reference"], folder / case["estimate"], **options).to_dict()


@pytest.mark.parametrize("name", ["dcase2013-os", "desed"])
def test_sed_eval_on_microseconds(data, expected, name):
    document = scored(data, expected, name)
    for block, values in expected[name]["sed_eval_on_microseconds"].items():
        for key, value in values.items():
            depends_on_row_order = name == "desed" and key == "error_rate" and block.startswith("event")
            assert document[block][key] == approx(value, abs=0.005 if depends_on_row_order else 1e-6), (block, key)


def test_the_dcase_2013_code(data, expected):
    document = scored(data, expected, "dcase2013-os")
    for block, values in expected["dcase2013-os"]["challenge_code"].items():
        if block != "note":
            assert {key: document[block][key] for key in values} == approx(
                values, abs=0.005 if block == "frame" else 1e-6
            )


@pytest.mark.parametrize("scenario", [1, 2])
def test_psds_eval(data, expected, scenario):
    folder = data / "annotations/desed"
    files = folder / "validation.tsv", folder / "operating_points"
    result = synth.evaluate(*files, psds=scenario, durations=folder / "validation_durations.tsv")
    assert result.to_dict()["psds"] == approx(expected["desed"]["psds_eval"][f"scenario_{scenario}"], abs=0.001)


def test_scene_folds(data, expected, tmp_path):
    for side in ("reference", "estimated"):
        (tmp_path / side).mkdir()
        for file in (data / "annotations/dcase2013-scenes").glob(f"fold*_{side}.txt"):
            shutil.copy(file, tmp_path / side)
    correct = expected["dcase2013-scenes"]["correct_of_30_per_fold"]
    folders = tmp_path / "reference", tmp_path / "estimated"
    result = synth.evaluate(*folders)
    assert list(result.folds.accuracies.values()) == approx([number / 30 for number in correct])
    assert (result.overall.n, result.overall.n_correct) == (150, sum(correct))
    assert [synth.evaluate(*folders, fold=fold).overall.n_correct for fold in range(1, 6)] == correct


def test_two_scene_classifiers(data, expected, tmp_path):
    """A has `busystreet ` with a space once. The listed counts take that as wrong; we, like sed_eval, don't."""
    folder, listed = data / "annotations/dcase2013-scenes", expected["dcase2013-scenes"]
    text = (folder / "estimated_a.txt").read_text()
    assert text.count("busystreet \t") == 1
    (tmp_path / "wrong.txt").write_text(text.replace("busystreet \t", "bus\t"))

    def counts(first):
        result = synth.compare(folder / "reference.txt", {"a": first, "b": folder / "estimated_b.txt"})
        (pair,) = result.pairs
        return [*(each.overall.n_correct for each in result.systems.values()), pair.only_a_correct, pair.only_b_correct]

    a, b, only_a, only_b = (listed[f"{key}_correct"] for key in ("estimated_a", "estimated_b", "only_a", "only_b"))
    assert counts(tmp_path / "wrong.txt") == [a, b, only_a, only_b]
    assert counts(folder / "estimated_a.txt") == [a + 1, b, only_a, only_b - 1]
