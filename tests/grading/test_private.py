"""Private exercises: what a hand-out holds, and that it works without its source."""

import json
import shutil
from textwrap import dedent

import pytest

from nnmech.grading.course import autograder
from nnmech.grading.course.handout import write_handout
from nnmech.grading.exercise import find_exercises
from nnmech.grading.starters import write_starters
from tests.grading.course import (
    ADDED,
    CHECKS,
    RIGHT,
    checks_of,
    nnmech,
    score,
    write,
    write_exercise,
)

HEADER = """\
import sys
from pathlib import Path

import pytest

from nnmech.grading import expect

HERE = Path(__file__).parent
"""
HIDDEN = f"""{HEADER}
@pytest.mark.points(4)
def test_area(answer, solution):
    width = float((HERE / "data/secret.txt").read_text())
    expect(answer.area(width, 1000), solution.area(width, 1000))
"""
SPRING = """\
import numpy as np


class Model:
    def predict(self, x):
        raise NotImplementedError


class Spring(Model):
    def __init__(self, stiffness):
        self.stiffness = stiffness

    # BEGIN SOLUTION
    def predict(self, x):
        return self.stiffness * x

    def stiffen(self):
        self.stiffness *= 2
    # END SOLUTION


def fit(x, force):
    # BEGIN SOLUTION
    stiffness = x @ force / (x @ x)
    return Spring(stiffness), lambda u: stiffness * u**2 / 2
    # END SOLUTION


def in_series(first, second):
    # BEGIN SOLUTION
    return 1 / (1 / first.stiffness + 1 / second.stiffness)
    # END SOLUTION
"""
SPRING_CHECKS = f"""{HEADER}
def test_class(answer, solution):
    theirs, ours = answer.Spring(3), solution.Spring(3)
    for _ in range(2):
        expect(theirs.predict(2), ours.predict(2))
        theirs.stiffen(), ours.stiffen()
    theirs.stiffness = ours.stiffness = 5
    expect(theirs.predict(2), ours.predict(2))

class TestModel:
    def test_fit(self, answer, solution, rng):
        x, force = rng.uniform(1, 2, (2, 500))
        theirs, ours = answer.fit(x, force)[0], solution.fit(x, force)[0]
        expect(theirs.predict(x), ours.predict(x))
        expect(answer.in_series(theirs, theirs), solution.in_series(ours, ours))

class TestEnergy:
    def test_fit(self, answer, solution, rng):
        x, force = rng.uniform(1, 2, (2, 5))
        expect(answer.fit(x, force)[1](3), solution.fit(x, force)[1](3))
"""


@pytest.fixture
def private(tmp_path):
    def make(checks=CHECKS, files=None):
        (exercise,) = write_exercise(tmp_path / "private", checks)
        write(exercise.folder, files or {})
        return find_exercises(exercise.folder)

    return make


@pytest.fixture
def hand_out(tmp_path):
    """Makes the hand-out, and removes what it was made from."""

    def make(exercises):
        write_handout(exercises, tmp_path / "out")
        shutil.rmtree(tmp_path / "private")
        return find_exercises(tmp_path / "out")

    return make


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_hidden_checks_count_but_stay_at_home(private, hand_out, launcher, tmp_path):
    files = {"hidden_checks.py": HIDDEN, "data/secret.txt": "7.125"}
    exercises = private(files=files | {"worked.md": "7.125", "notes.txt": "7.125"})
    narrow = RIGHT.replace("b * h\n", "b * min(h, 99)\n")
    assert [score(exercises, launcher, c).total for c in (RIGHT, narrow)] == [7, 3]
    checks = checks_of(score(exercises, launcher, narrow))
    assert [check.hidden for check in checks] == [False, False, True]

    (handout,) = hand_out(exercises)
    received = contents(handout.folder)
    assert {*received} == {"statement.md", "checks.py", "starter.py", "handout.json"}
    assert not any(b"125" in text for text in received.values())
    write(tmp_path, {"mine.py": narrow})
    said = nnmech("check", "mine.py", "--from=out", cwd=tmp_path).stdout
    assert "not your whole mark. section has further points: 4 for checks" in said


def test_gradescope_holds_hidden_checks_back(confinable, private, tmp_path):
    private(files={"hidden_checks.py": HIDDEN, "data/secret.txt": "7.125"})
    zipped = nnmech("gradescope", "--from=private", "--out=a.zip", cwd=tmp_path)
    assert "points to 7" in zipped.stdout
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "source")
    autograder.run(write(tmp_path, {"submission/mine.py": RIGHT}))
    results = json.loads((tmp_path / "results/results.json").read_bytes())
    shown = [test["visibility"] for test in results["tests"]]
    assert (results["score"], shown) == (7, ["visible", "visible", "after_published"])


READS = {
    "at the top": 'B = float((HERE / "data/b.txt").read_text())\ndef b(): return B',
    "by NumPy": 'import numpy\ndef b(): return numpy.loadtxt(HERE / "data/b.txt")',
    "by pattern": 'def b(): return float(max(HERE.glob("*/b*")).read_text())',
    "by a module": "sys.path.insert(0, str(HERE))\nfrom widths import b",
}
WIDTHS = """\
from pathlib import Path
def b(): return float((Path(__file__).parent / "data/b.txt").read_text())
"""
USES_B = "\ndef test_b(answer): expect(answer.area(b(), 3), b() * 3, hint='Multiply.')"


@pytest.mark.parametrize("way", READS)
def test_what_the_checks_read_travels(private, hand_out, tmp_path, way):
    files = {"data/b.txt": "4", "data/unused.txt": "", "widths.py": WIDTHS}
    files["wrong/added.py"] = f'"""Multiply"""\n{ADDED}'
    (handout,) = hand_out(private(HEADER + READS[way] + USES_B, files))
    travelled = {"data/b.txt", "widths.py"} if way == "by a module" else {"data/b.txt"}
    assert contents(handout.folder).keys() & files.keys() == travelled
    write(tmp_path, {"mine.py": RIGHT})
    assert "Total: 1/1" in nnmech("check", "mine.py", "--from=out", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "path",
    [
        'HERE.parent / "b.txt"',
        '"private/b.txt"',
        '"{root}/private/b.txt"',
        '"{root}/private/section/b.txt"',
        'HERE / "worked.md"',
    ],
)
def test_a_file_that_cannot_travel_is_refused(private, tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    path = path.format(root=tmp_path.as_posix())
    reader = f"def b(): return float(Path({path}).read_text())"
    files = dict.fromkeys(["../b.txt", "b.txt", "worked.md"], "4")
    with pytest.raises(ValueError, match=r"(?s)not ready.*(b\.txt|worked\.md)"):
        write_handout(private(HEADER + reader + USES_B, files), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_new_handout_drops_what_has_become_hidden(private, tmp_path):
    out, files = tmp_path / "out", {"data/secret.txt": "7.125"}
    write_handout(private(HIDDEN, files), out)
    assert {"data/secret.txt", "expected.json"} < contents(out / "section").keys()
    exercises = private(CHECKS, {"hidden_checks.py": HIDDEN})
    write_handout(exercises, out)
    assert not any(b"125" in text for text in contents(out).values())
    write(out, {"section/mine.txt": "keep"})
    with pytest.raises(ValueError, match=r"would receive .*mine\.txt"):
        write_handout(exercises, out)


def test_classes_functions_and_models_are_answers(private, hand_out, launcher):
    exercises = private(SPRING_CHECKS, {"solution.py": SPRING})
    right = exercises[0].solution
    assert [*exercises[0].functions] == ["Spring", "fit", "in_series"]
    exec(exercises[0].starter, {})
    polynomial = "np.poly1d([stiffness / 2, 0, 0])"
    right = right.replace("lambda u: stiffness * u**2 / 2", polynomial)
    answers = right, right.replace("*= 2", "*= 3"), right.replace("/ 2, 0", ", 0")

    def outcomes(chosen):
        results = (score(chosen, launcher, code).exercises[0] for code in answers)
        return [[check.points for check in result.checks] for result in results]

    assert outcomes(exercises) == [[1, 1, 1], [0, 1, 1], [1, 1, 0]]
    assert outcomes(hand_out(exercises)) == [[1, 1, 1], [0, 1, 1], [1, 1, 0]]


DEPENDENT = f"""{HEADER}
def test_again(answer, solution):
    expect(solution.modulus(answer.area(2, 3), 6), 36, hint="Multiply.")
"""


def test_a_handout_never_replays_the_result_of_another_call(
    private, hand_out, launcher
):
    handouts = hand_out(private(DEPENDENT))
    assert score(handouts, launcher, RIGHT).total == 1
    assert score(handouts, launcher, ADDED).status == "grader fault"
    with pytest.raises(ValueError, match=r"(?s)wrong/added\.py.*hidden_checks\.py"):
        hand_out(private(DEPENDENT, {"wrong/added.py": f'"""Multiply"""\n{ADDED}'}))


def test_given_files_reach_the_solution_and_the_student(private, hand_out, tmp_path):
    solution = """\
        from pathlib import Path

        def area(width, height):
            # BEGIN SOLUTION
            return float(Path("data/fill.txt").read_text()) * width * height
            # END SOLUTION
    """
    checks = f"""{HEADER}
def test_area(answer, solution):
    expect(solution.area(2, 3), 3)
    expect(answer.area(2, 3), 3)
"""
    files = {"solution.py": dedent(solution), "given/data/fill.txt": "0.5"}
    exercises = private(checks, files)
    right, work = exercises[0].solution, tmp_path / "work"
    handouts = hand_out(exercises)
    write_starters(handouts, work)
    assert contents(work)["data/fill.txt"] == b"0.5"
    write(tmp_path, {"work/section.py": right, "alone/below/section.py": right})
    for folder in "work", "alone":
        said = nnmech("check", folder, "--from=out", cwd=tmp_path).stdout
        assert "Total: 1/1" in said
    write(work, {"data/fill.txt": "mine"})
    assert not any(write_starters(handouts, work).values())
    assert contents(work)["data/fill.txt"] == b"mine"


def test_two_given_files_cannot_share_a_name(private, tmp_path):
    (first,) = private(files={"given/a.csv": "1"})
    write(shutil.copytree(first.folder, tmp_path / "private/b"), {"given/a.csv": "2"})
    with pytest.raises(ValueError, match=r"two different files are called a\.csv"):
        write_starters(find_exercises(tmp_path / "private"), tmp_path / "work")
    assert not (tmp_path / "work").exists()


def test_questions_travel_and_need_names_of_their_own(private, hand_out):
    question = "## why (2 points)\n\nWhy squared?\n<!-- 1 for the\nlever -->"
    (handout,) = hand_out(private(files={"questions.md": question}))
    assert not any(b"lever" in text for text in contents(handout.folder).values())
    assert "# Why squared?\nwhy = " in handout.starter
    with pytest.raises(ValueError, match="the question area has the name"):
        hand_out(private(files={"questions.md": question.replace("why", "area")}))
