"""What users stored with the released version opens whole. See README.md."""

import json
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

from nnmech.cli import main
from tests.grading.course import nnmech
from tests.programs import find

SWEEPS = {
    "cantilever": "cantilever --cases 3 --each mesh_mm=8,4",
    "plate-hole": "plate-hole --cases 6 --range width_mm=40 --range diameter_mm=20:60",
    "edge-crack": "edge-crack --cases 4 --seed 7",
    "calculix": "cantilever --cases 4 --solver calculix",
    "calculix-python-3.13": "cantilever --cases 4 --solver calculix",
}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(
        shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "a")
    )


def resume(name, command):
    """Finish a stored table, and return the rows that it lacked."""
    table, finished = Path("sweeps", name), pd.read_csv(Path("finished", name))
    stored, missing = table.read_bytes(), finished[len(pd.read_csv(table)) :]
    assert 0 < len(missing) < len(finished)
    command(table)
    assert table.read_bytes().startswith(stored)
    pd.testing.assert_frame_equal(pd.read_csv(table), finished, rtol=1e-5)
    return missing


@pytest.mark.parametrize("name", SWEEPS)
def test_a_sweep_of_a_problem_resumes(name):
    if "calculix" in name:
        find("ccx")

    def command(table):
        assert main(f"sweep {SWEEPS[name]} --jobs 1 --out {table}".split()) == 0

    resume(f"{name}.csv", command)


def test_a_sweep_of_a_users_function_resumes():
    script = runpy.run_path(str(Path("sweeps/columns.py").resolve()))
    missing = resume("columns.csv", script["run"])
    # Two finished rows are compared first, and two failed ones are tried again last.
    solved = script["solved"][2:-2]
    assert solved == list(zip(missing.length_mm, missing.ends, strict=True))


def test_a_private_exercise_gives_the_same_expected_values():
    assert nnmech("handout", "--from=private", "--out=again").returncode == 0
    old, new = (
        json.loads(Path(folder, "twist/expected.json").read_bytes())
        for folder in ("handout", "again")
    )
    assert new.keys() == old.keys()
    for check in "test_polar_moment[thin]", "test_polar_moment[thick]":
        assert new[check] == pytest.approx(old[check])


def test_a_handout_gives_the_same_starter():
    assert nnmech("start", "again", "--from=handout").returncode == 0
    old, new = (Path(f, "twist.py").read_text("utf-8") for f in ("work", "again"))
    assert new == old


@pytest.mark.parametrize(
    ("path", "total", "status"),
    [
        ("submissions/ada.py", 5, "graded"),
        ("submissions/ben.py", 3, "graded"),
        ("work", 0, "no answers"),
    ],
)
def test_a_handout_checks_answers(path, total, status):
    report = json.loads(nnmech("check", path, "--from=handout", "--json").stdout)
    assert (report["total"], report["possible"], report["status"]) == (total, 5, status)


def test_marks_are_made_again_with_their_seed():
    def marks():
        result = json.loads(Path("marks/results/ben.json").read_bytes())
        checks = [
            [check[key] for key in ("title", "outcome", "call", "expected", "got")]
            for check in result["exercises"][0]["checks"]
        ]
        return Path("marks/seed.txt").read_bytes(), result["seed"], checks

    before, grades = marks(), Path("marks/grades.csv")
    stored = grades.read_bytes()
    grades.unlink()
    run = nnmech(
        "grade", "submissions", "--from=private", "--out=marks", "--unconfined"
    )
    assert run.returncode == 0
    assert (marks(), grades.read_bytes()) == (before, stored)
