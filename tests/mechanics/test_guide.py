"""The guide's examples, run as they stand in it."""

import re
import runpy
from pathlib import Path

import pandas as pd
import pytest

from nnmech.cli import main
from nnmech.locations import project_folder
from tests import programs

GUIDE = (project_folder() / "book/guides/sweeps.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(heading):
    """The blocks of code from a heading on."""
    return re.findall(r"```\w+\n(.*?)```", GUIDE.split(f"# {heading}\n")[1], re.S)


def test_a_template_deck_gives_beam_theory_and_an_edit_to_it_is_noticed():
    programs.find("ccx")
    deck, script = blocks("Your own deck")[:2]
    Path("beam.inp").write_text(deck)
    Path("study.py").write_text(script)
    runpy.run_path("study.py", run_name="__main__")
    table, stored = pd.read_csv("tips.csv"), Path("tips.csv").read_bytes()
    theory = table.eval("load_N * length_mm**3 / (3 * 210000 * height_mm**3)")
    assert table["tip_mm"].tolist() == pytest.approx(theory.tolist(), rel=0.03)
    assert len(table) == 20

    Path("beam.inp").write_text(deck.replace("210000", "205000"))
    with pytest.raises(ValueError, match="had tip_mm = "):
        runpy.run_path("study.py", run_name="__main__")
    assert Path("tips.csv").read_bytes() == stored


def test_a_table_of_cases_is_solved():
    cases, command = blocks("Your own cases")[:2]
    Path("extra.csv").write_text(cases)
    assert main(command.split()[2:]) == 0
    table = pd.read_csv("more.csv")
    assert table[["length_mm", "height_mm"]].values.tolist() == [[210, 18], [390, 18]]
