import csv
import io
import json

import pytest

import synth
from synth.cli.rankings import print_comparison
from synth.cli.scores import print_evaluation

pytestmark = pytest.mark.filterwarnings("ignore::synth.SynthWarning")

LONG = "a very long name that would never fit beside five columns of scores in a terminal"


@pytest.fixture
def files(tmp_path):
    """Twelve clips of polyphony 1 and 2 with awkward labels, and two systems, of which the second is late."""
    for name, delay in (("truth", 0), ("good", 0.05), ("late", 0.15)):
        rows = [(clip, 1 + delay, 2 + delay, "=door") for clip in range(12)]
        rows += [(clip, 1.5, 3, LONG) for clip in range(0, 12, 2)]
        lines = (f"{clip}.wav\t{onset}\t{offset}\t{label}\n" for clip, onset, offset, label in rows)
        (tmp_path / f"{name}.tsv").write_text("".join(lines))
    return [tmp_path / f"{name}.tsv" for name in ("truth", "good", "late")]


def test_json_is_the_python_result(cli, files):
    printed = cli("evaluate", files[0], files[2], "--collar", 0.2, "--by", "polyphony", "--per-clip", "--json").stdout
    assert json.loads(printed) == synth.evaluate(files[0], files[2], collar=0.2, per_clip=True).to_dict()
    assert json.loads(printed)["by"]["polyphony"]["1"]["event_onset"]["f_measure"] == 1


def test_csv_keeps_labels_text(cli, files):
    rows = list(csv.DictReader(io.StringIO(cli("evaluate", files[0], files[2], "--csv").stdout)))
    f = {row["value"]: float(row["f_measure"]) for row in rows if (row["by"], row["block"]) == ("class", "event_onset")}
    assert f == {"'=door": 0, LONG: 1}


def test_mistakes_get_their_exit_status(cli, files):
    assert "no such file" in cli("evaluate", files[0], "absent.tsv", status=1).stderr
    cli("evaluate", *files[:2], "--csv", "--json", status=2)


def test_compare_takes_names(cli, files):
    document = json.loads(cli("compare", files[0], f"slow={files[2]}", files[1], "--json").stdout)
    assert [rank["name"] for rank in document["ranking"]] == ["good", "slow"]


def test_tables_fit_80_columns(files, tmp_path, capsys):
    for name, shift in (("scenes", 0), ("guesses", 1)):
        rows = (f"{clip}.wav\t{LONG} {(clip + shift * (clip % 2)) % 30}\n" for clip in range(60))
        (tmp_path / f"{name}.tsv").write_text("".join(rows))
    (tmp_path / "durations.tsv").write_text("".join(f"{clip}.wav\t10\n" for clip in range(12)))
    scenes, guesses = tmp_path / "scenes.tsv", tmp_path / "guesses.tsv"
    for result in (
        synth.evaluate(files[0], files[2], per_clip=True),
        synth.evaluate(files[0], files[1:], psds=2, durations=tmp_path / "durations.tsv"),
        synth.evaluate(scenes, guesses, per_clip=True),
    ):
        print_evaluation(result, per_class=True)
    print_comparison(synth.compare(files[0], {LONG: files[1], "late": files[2]}))
    print_comparison(synth.compare(scenes, {LONG: scenes, LONG[1:]: guesses}))
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 80
    for part in ("F % by polyphony", "F % by clip", "PSDS 1.0000", "Accuracy 50.0%", "commonest mistakes", "McNemar"):
        assert part in printed
