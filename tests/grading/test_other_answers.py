"""The checks pass right answers of any style, and fail slips, whatever the seed."""

import pytest

from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import with_scorer
from nnmech.grading.exercise import find_exercises
from tests.grading.other_answers import RIGHT, SCIKIT_LEARN, SLIPS
from tests.sampling import sampled, some_exercises

SEEDS = sampled([0, 4], 4)

#: Makes a function convert the floats that it is given, and those that it returns.
CONVERTING = """
import numpy as np
def converted(value, convert):
    if isinstance(value, list | tuple):
        return [converted(part, convert) for part in value]
    floats = isinstance(value, float | np.generic | np.ndarray)
    return convert(value) if floats and np.asarray(value).dtype.kind == "f" else value
def converting(function, before, after):
    return lambda *given: converted(function(*converted(given, before)), after)
def same(value):
    return value
"""
STYLES = {
    "float32": "np.float32, np.float32",
    "three decimals": "same, lambda value: np.round(value, 3)",
    "four decimals in float32": "same, lambda value: np.float32(value).round(4)",
    "five digits": "same, np.vectorize(lambda value: float(f'{value:.5g}'))",
}


def in_style(exercise, style):
    lines = [f"{name} = converting({name}, {style})" for name in exercise.functions]
    return "\n".join([exercise.solution, CONVERTING, *lines])


def failures(exercise, launcher, answers, seed):
    """For each answer, what the checks that it fails have to say."""

    def job(scorer):
        reports = {n: scorer.score(as_files("a.py", a)) for n, a in answers.items()}
        assert all(r.exercises[0].points is not None for r in reports.values())
        return {
            name: [c.details for c in report.exercises[0].checks if not c.points]
            for name, report in reports.items()
        }

    return with_scorer([exercise], seed, launcher, job)


@some_exercises
@pytest.mark.parametrize("seed", SEEDS)
def test_right_answers_get_full_marks(exercise, launcher, seed):
    answers = {name: in_style(exercise, style) for name, style in STYLES.items()}
    answers["another way"] = exercise.solution + RIGHT[exercise.id]
    found = failures(exercise, launcher, answers, seed)
    assert {name: said for name, said in found.items() if said} == {}


@some_exercises
@pytest.mark.parametrize("seed", SEEDS)
def test_slips_lose_marks(exercise, launcher, seed):
    slips = [(old, new) for name, old, new in SLIPS if name == exercise.id]
    answers = {new: exercise.solution.replace(old, new) for old, new in slips}
    assert answers
    found = failures(exercise, launcher, answers, seed)
    assert [name for name, said in found.items() if not said] == []


def test_the_settings_of_scikit_learn_are_checked_too(launcher):
    (exercise,) = find_exercises(ids=["tanh_vs_relu"])
    slips = {
        "hidden_layer_sizes": ("(32, 32)", "(32, 32, 32)"),
        "learning_rate_init": ("0.003", "0.002"),
        "solver": ("random_state=1", "random_state=1, solver='sgd'"),
        "logistic": ("=activation,", "=activation.replace('tanh', 'logistic'),"),
        "batches of 64": ("batch_size=64, ", ""),
    }
    answers = {
        name: exercise.solution + SCIKIT_LEARN.replace(*slip)
        for name, slip in slips.items()
    }
    for name, said in failures(exercise, launcher, answers, 0).items():
        assert name in str(said)
