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

EXERCISES = find_exercises()
MAIN = {"parameter_count", "tanh_vs_relu", "physics_feature", "monotonicity"}
each = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda one: one.id)


@each
def test_mistakes_get_their_own_hints_and_the_starter_scores_zero(exercise, launcher):
    assert len(exercise.wrong_answers) >= (4 if exercise.id in MAIN else 2)
    flaws = with_scorer([exercise], 1, launcher, lambda s: [*find_flaws(s, exercise)])
    assert not flaws, "\n".join(flaws)


@each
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


def test_solutions_pass_whatever_the_seed(launcher):
    files = {one.id: {one.id: one.solution} for one in EXERCISES}
    for seed in 2, 3:
        report = score(EXERCISES, launcher, files, seed)
        assert [check for check in checks_of(report) if not check.points] == []


SCIKIT_LEARN = """
from copy import deepcopy
import numpy as np
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

def train_activation(activation, training, validation, epochs):
    scaler, y = StandardScaler().fit(training.inputs), training.stress
    model = MLPRegressor(hidden_layer_sizes=(32, 32), activation=activation,
                         learning_rate_init=0.003, batch_size=64, random_state=1)
    def predict(model, x):
        return model.predict(scaler.transform(x)) * y.std(ddof=1) + y.mean()
    curve = []
    for _ in range(epochs):
        targets = (y - y.mean()) / y.std(ddof=1)
        model.partial_fit(scaler.transform(training.inputs), targets)
        errors = predict(model, validation[0]) - validation[1]
        curve.append(np.mean(errors**2) ** 0.5)
        if curve[-1] == min(curve):
            best = deepcopy(model)
    return lambda x: predict(best, x), curve
"""
POINT_BY_POINT = """
def sweep_height(model, F, L, b):
    heights = [10 + n / 10 for n in range(101)]
    return heights, [float(model([[F, L, b, h]])[0]) for h in heights]
"""
FINITE_DIFFERENCES = """
def loss_gradient(inputs, targets, *parameters):
    parameters = [np.array(p, dtype=float) for p in parameters]
    gradients = [np.zeros_like(p) for p in parameters]
    for p, g in zip(parameters, gradients):
        for i in np.ndindex(p.shape):
            for sign in 1, -1:
                p[i] += sign * 1e-6
                g[i] += sign * half_mse(inputs, targets, *parameters) / 2e-6
                p[i] -= sign * 1e-6
    return gradients
"""


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("tanh_vs_relu", SCIKIT_LEARN),
        ("monotonicity", POINT_BY_POINT),
        ("backpropagation", FINITE_DIFFERENCES),
    ],
    ids=["scikit-learn", "point by point", "finite differences"],
)
def test_another_right_approach_gets_full_marks(launcher, name, code):
    exercises = find_exercises(ids=[name])
    report = score(exercises, launcher, exercises[0].solution + code)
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
