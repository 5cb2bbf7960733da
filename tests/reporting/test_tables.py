import csv
import io
import shutil
import subprocess

import pytest

from synth.reporting.exhibits import file_stems
from synth.reporting.tables import Column, Measured, Table

NASTY = ["=1+1", "[a]_b", "*$5 & 6%", "<b>|`x`", "a\\b \"c\" 'd'", "~^#{}--"]
COLUMNS = [Column("name", "Name"), Column("f", "F (%)", "percent"), Column("p", "p", "p")]
TABLE = Table(COLUMNS, [("a", Measured(0.12345, (-0.0001, 0.2)), 0.0004), ("b", Measured(None, None), None)])


def test_csv_has_unrounded_fractions_and_the_ends_of_intervals():
    assert TABLE.csv() == "name,f,f_low,f_high,p\na,0.12345,-0.0001,0.2,0.0004\nb,,,,\n"


def test_markdown_and_latex_round_for_readers():
    assert TABLE.markdown().splitlines()[2:] == ["| a | 12.3 [0.0, 20.0] | &lt;0.001 |", "| b | – | – |"]
    assert r"a & 12.3 {\scriptsize [0.0, 20.0]} & \textless{}0.001 \\" in TABLE.latex().splitlines()


def text_table():
    return Table([Column("=key", "50% of $")], [[text] for text in NASTY])


def test_a_formula_stays_text_in_a_spreadsheet():
    assert [row[0] for row in csv.reader(io.StringIO(text_table().csv()))] == ["'=key", "'=1+1", *NASTY[1:]]


def test_markup_stays_text_in_markdown():
    markdown = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    cells = [token.children for token in markdown.parse(text_table().markdown()) if token.type == "inline"]
    assert [[(part.type, part.content) for part in cell] for cell in cells[1:]] == [[("text", t)] for t in NASTY]


def test_commands_stay_text_in_latex():
    assert text_table().latex().splitlines()[2:10] == [
        r"50\% of \$ \\",
        r"\hline",
        r"=1+1 \\",
        r"{[}a{]}\_b \\",
        r"{*}\$5 \& 6\% \\",
        r"\textless{}b\textgreater{}\textbar{}\textasciigrave{}x\textasciigrave{} \\",
        r"a\textbackslash{}b {\ttfamily\char34}c{\ttfamily\char34} \textquotesingle{}d\textquotesingle{} \\",
        r"\textasciitilde{}\textasciicircum{}\#\{\}-{}- \\",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_compiles_without_packages(tmp_path):
    body = TABLE.latex() + text_table().latex()
    (tmp_path / "t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", "utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_names_become_distinct_plain_stems():
    assert list(file_stems(["My Net", "my_net", "../..", "日本"]).values()) == [
        "my-net",
        "my-net-2",
        "system",
        "system-2",
    ]
