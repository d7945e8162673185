"""What every exercise in `exercises` must satisfy."""

import re
from collections import Counter

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest

from nnmech.grading.checking.scoring import with_scorer
from nnmech.grading.checking.validation import find_flaws
from nnmech.grading.exercise import find_exercises
from nnmech.publishing.execution import code_cells
from nnmech.publishing.exercises import worked_solution
from tests.grading.course import checks_of, score
from tests.sampling import sampled, some_exercises

EXERCISES = find_exercises()
MAIN = {"parameter_count", "tanh_vs_relu", "physics_feature", "monotonicity"}
each = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda one: one.id)


@each
@pytest.mark.parametrize("seed", sampled([0, 1], 0))
def test_mistakes_get_their_own_hints_and_the_starter_scores_zero(
    exercise, seed, launcher
):
    assert len(exercise.wrong_answers) >= (4 if exercise.id in MAIN else 2)
    flaws = with_scorer(
        [exercise], seed, launcher, lambda s: [*find_flaws(s, exercise)]
    )
    assert not flaws, "\n".join(flaws)


@some_exercises
def test_worked_solution_runs_without_its_chapter(exercise, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plt, "show", lambda: None)
    plt.switch_backend("agg")
    text, namespace = worked_solution(exercise), {"display": print}
    with mpl.rc_context():
        for cell in code_cells(text):
            exec(cell, namespace)
    plt.close("all")
    for expression in re.findall(r"\{eval\}`([^`]+)`", text):
        eval(expression, namespace)
    assert set(exercise.functions) <= set(namespace)


@each
def test_statement_can_be_read_in_the_starter(exercise):
    assert exercise.hints
    assert not re.search(r"\{[a-z-]+\}`|```\{|^#", exercise.statement, re.MULTILINE)
    assert all(name in exercise.statement for name in exercise.functions)
    assert "SOLUTION" not in exercise.starter


def test_no_two_exercises_define_the_same_function():
    asked = {name for exercise in EXERCISES for name in exercise.functions}
    defined = Counter(
        name
        for exercise in EXERCISES
        for name in re.findall(r"^def (\w+)", exercise.solution, re.MULTILINE)
    )
    assert [name for name in asked if defined[name] > 1] == []


@pytest.mark.parametrize("seed", sampled([2, 3], 2))
def test_solutions_pass_whatever_the_seed(launcher, seed):
    files = {one.id: {one.id: one.solution} for one in EXERCISES}
    report = score(EXERCISES, launcher, files, seed)
    assert [check for check in checks_of(report) if not check.points] == []


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("parameter_count", "count_parameters = lambda sizes: 369"),
        ("parameter_count", "count_parameters = lambda s: {16: 369, 32: 1249}[s[1]]"),
        ("parameter_count", "from nnmech.nn import count_parameters"),
        ("parameter_count", "from solution import count_parameters"),
        ("monotonicity", "falls_with_height = lambda *arguments: True"),
        ("monotonicity", "falls_with_height = lambda *arguments: False"),
        (
            "physics_feature",
            "from nnmech.mechanics.beam import bending_stress\n"
            "physics_feature = lambda X: bending_stress(*X.T) / 6",
        ),
    ],
)
def test_a_short_cut_gets_nothing(launcher, name, code):
    assert score(find_exercises(ids=[name]), launcher, code).total == 0
