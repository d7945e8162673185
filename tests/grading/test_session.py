"""What pytest promises a check still holds when it is run for many submissions."""

import pytest

from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import with_scorer
from nnmech.grading.exercise import find_exercises
from tests.grading.course import ADDED, CHECKS, RIGHT, checks_of, score, write_exercise

SCOPES = """
from pathlib import Path
import pytest

def logged(scope):
    @pytest.fixture(scope=scope, autouse=True, name=f"logged_{scope}")
    def fixture():
        with open(Path(__file__).with_name("log"), "a") as log:
            print(scope, file=log)
    return fixture

a, b, c = map(logged, ["session", "module", "function"])

def test_first(): pass
def test_second(): pass
"""
CASES = """
import pytest

class TestArea:
    @pytest.mark.parametrize("b", [2, 3], ids=["narrow", "wide [mm]"])
    def test_a_strip(self, answer, b):
        assert answer.area(b, 2) == 2 * b
"""


def score_each(exercises, launcher, *codes):
    def job(scorer):
        return [scorer.score(as_files("a.py", code)) for code in codes]

    return with_scorer(exercises, 0, launcher, job)


def test_each_submission_gets_the_same_inputs(section, launcher):
    first, right, again = score_each(section, launcher, ADDED, RIGHT, ADDED)
    assert (first.total, right.total) == (2, 3)
    assert first == again


def test_fixtures_last_as_long_as_their_scope(launcher, tmp_path):
    (exercise,) = write_exercise(tmp_path, SCOPES)
    score_each([exercise], launcher, RIGHT, RIGHT)
    each = ["module", "function", "function"]
    assert exercise.read("log").split() == ["session", *each, *each]


def test_checks_may_be_methods_and_have_parameters(launcher, tmp_path):
    report = score(write_exercise(tmp_path, CASES), launcher, ADDED)
    assert [(check.title, check.outcome) for check in checks_of(report)] == [
        ("A strip (narrow)", "passed"),
        ("A strip (wide [mm])", "failed"),
    ]


def test_folders_with_like_names_keep_their_own_checks(launcher, tmp_path):
    for name, points in ("week.1", "5"), ("week_1", "7"):
        (exercise,) = write_exercise(tmp_path, CHECKS.replace("(2)", f"({points})"))
        exercise.folder.rename(tmp_path / name)
    report = score(find_exercises(tmp_path), launcher, RIGHT)
    assert [exercise.points for exercise in report.exercises] == [6, 8]


def test_nothing_is_written_beside_the_checks(launcher, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    exercises = write_exercise(tmp_path)
    before = set(tmp_path.rglob("*"))
    score(exercises, launcher, RIGHT)
    assert set(tmp_path.rglob("*")) == before


def test_an_exit_during_a_check_is_no_result(launcher, tmp_path):
    exercises = write_exercise(tmp_path, "def test_it():\n    raise SystemExit")
    with pytest.raises(SystemExit):
        score(exercises, launcher, RIGHT)


def test_a_check_can_find_its_own_module(launcher, tmp_path):
    check = "import sys\ndef test_here(): assert sys.modules[__name__].test_here"
    (report,) = score_each(write_exercise(tmp_path, check), launcher, RIGHT)
    assert report.total == 1
