"""Trials that repeat for many cases, of which `make test` runs only a few."""

import pytest

from nnmech.grading.exercise import find_exercises


def sampled(cases, *sample):
    """Parameters for a test. Those outside `sample` wait for `make test-long`."""
    assert set(sample) <= set(cases), "the sample names a case that is gone"
    return [
        pytest.param(case, marks=() if case in sample else pytest.mark.long)
        for case in cases
    ]


some_exercises = pytest.mark.parametrize(
    "exercise",
    sampled(
        find_exercises(), *find_exercises(ids=["crack_rates", "monotonicity", "neuron"])
    ),
    ids=lambda one: one.id,
)
