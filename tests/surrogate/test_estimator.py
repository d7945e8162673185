"""The surrogate among scikit-learn's tools."""

import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from nnmech.surrogate import Surrogate
from tests.surrogate.beams import INPUTS, beams
from tests.surrogate.brief import EVERY_MODEL, PROCESSES_ALONE, brief_training


@pytest.mark.parametrize(
    "settings", [PROCESSES_ALONE, pytest.param(EVERY_MODEL, marks=pytest.mark.long)]
)
@parametrize_with_checks([Surrogate(extrapolate=True)])
def test_scikit_learn_accepts_it(estimator, check, settings):
    with brief_training(settings):
        check(estimator)


def test_it_works_in_a_pipeline_under_cross_validation():
    table = beams(150)
    pipeline = make_pipeline(StandardScaler(), Surrogate(extrapolate=True))
    scores = cross_val_score(pipeline, table[INPUTS], table.stress_MPa, cv=2)
    assert scores.min() > 0.99
