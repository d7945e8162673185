"""Sweeps of a given table of cases."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nnmech.cli import main
from nnmech.mechanics.cantilever import Cantilever
from nnmech.mechanics.sweep import sweep

CASES = pd.DataFrame({"x": [0.1, 1 / 3, 0.1], "n": [1, 2, 1], "end": ["a", "7", "a"]})
BEAMS = "length_mm,load_N,support\n200.5,100,free\n300,150,guided\n260,80,free\n"


def function(x, n, end, scale=1):
    return {"y": scale * x * len(end * n)}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(text, options="", out="out.csv"):
    Path("cases.csv").write_text(text, encoding="utf-8")
    given = f"--cases cases.csv --out {out} --jobs 1 {options}"
    return main(f"sweep cantilever {given}".split())


def test_each_row_is_a_case_with_the_very_values_and_types_given():
    table = sweep(function, cases=CASES, each={"scale": [1, 3]}, jobs=1)
    assert table["sweep_case"].tolist() == [1, 1, 2, 2, 3, 3]
    assert table["y"].tolist() == [0.1, 3 * 0.1, 2 / 3, 2, 0.1, 3 * 0.1]


def test_rows_added_to_the_cases_are_added_to_the_table():
    sweep(function, cases=CASES[:2], out="t.csv", jobs=1)
    before = Path("t.csv").read_bytes()
    for changed in CASES[:1], CASES[1:], CASES.assign(n=3):
        with pytest.raises(ValueError, match="the given cases were changed"):
            sweep(function, cases=changed, out="t.csv", jobs=1)
    with pytest.raises(ValueError, match="another function"):
        sweep(lambda **x: {"y": 5}, cases=CASES, out="t.csv", jobs=1)
    assert Path("t.csv").read_bytes() == before
    table = sweep(function, cases=CASES, out="t.csv", jobs=1)
    assert Path("t.csv").read_bytes().startswith(before)
    assert table.equals(sweep(function, cases=CASES, jobs=1))


def test_a_sweeps_own_table_gives_its_cases_with_their_numbers():
    first = Cantilever.sweep(3, each={"mesh_mm": [8, 4]}, jobs=1)[2:]
    assert Cantilever.sweep(first, jobs=1).equals(first.reset_index(drop=True))


@pytest.mark.parametrize(
    "text",
    [
        BEAMS,
        "\ufeffBeams\r\n" + BEAMS.replace(",", ";").replace(".", ","),
        BEAMS.replace("support\n", "support\nmm,N,\n"),
        "support,load_N,length_mm\nfree,100,200.5\nguided,150,300\nfree,80,260\n",
    ],
)
def test_the_command_solves_a_file_and_says_what_it_held_fixed(text, caplog):
    assert command(text, "--range width_mm=10") == 0
    assert "held at the default: height_mm = 20.0," in caplog.text
    table = pd.read_csv("out.csv")
    others = [name for name in Cantilever.RANGES if name != "width_mm"]
    assert list(table.columns[1:-4]) == [*others, "width_mm"]
    assert table["length_mm"].tolist() == [200.5, 300, 260]
    beam = Cantilever(length_mm=300, load_N=150, support="guided", width_mm=10)
    assert table["U_max_mm"][1] == pytest.approx(beam.results().U_max_mm, rel=1e-12)


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("load_N", "force", "", 'no input "force"; choose from'),
        ("150", "", "", 'row 3, column "load_N": the cell has no value'),
        ("150", "15O", "", 'row 3, column "load_N": "15O" is not a number'),
        ("150,guided\n260,80", "a,guided\n260,b", "", 'must be a number, not "a"'),
        ("150", "-150", "", 'row 3, column "load_N": load_N must be a positive'),
        ("guided", "welded", "", 'row 3, column "support": support must be free or'),
        ("support\n", "support\nmm,kN,-\n", "", 'has "load_N" in kN; convert it'),
        ("", "", "--range load_N=5", "in the table of cases, and given again"),
        ("", "", "--range width_mm=5:9", "needs one value, not a range"),
        ("", "", "--out cases.csv", "another file than --cases"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(
    old, new, options, message, capsys
):
    assert command(BEAMS.replace(old, new), options) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["cases.csv"]


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        (CASES[:0], "is empty"),
        (CASES.assign(note="a"), "unexpected keyword argument 'note'"),
        (CASES.drop(columns="n"), "missing a required argument: 'n'"),
        (CASES[["x", "x", "n", "end"]], 'two columns named "x"'),
        (CASES.rename(columns={"x": 0}), "0 cannot be an input's name"),
        (CASES.assign(x=[1, np.inf, 2]), 'row 1, column "x".*finite'),
        (CASES.assign(x=[1, 2j, 2]), 'column "x".*neither a real number nor a name'),
        (CASES.assign(x=["a", "b", 2]), 'numbers and text in column "x"'),
        (CASES.assign(end=["a", "=1+1", "b"]), 'row 1, column "end".*not begin with'),
        (CASES.assign(sweep_case=[1, 1.5, 2]), "must be whole, not 1.5"),
        (CASES.assign(sweep_case=[4, 5, 4]), "row 2: it repeats another row"),
    ],
)
def test_a_bad_data_frame_is_refused(cases, message):
    with pytest.raises(ValueError, match=message):
        sweep(function, cases=cases, jobs=1)
