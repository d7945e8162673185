from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from nnmech import nn
from nnmech.surrogate import Surrogate
from nnmech.surrogate.models.features import Features, Logarithms
from nnmech.surrogate.splits import deal, hold_back, label_cases
from nnmech.surrogate.training import fitting, selection
from nnmech.surrogate.training.settings import SETTINGS
from nnmech.surrogate.training.trainable import Hyperparameters, TrainableMember
from tests.benchmarks import made_up_tables
from tests.surrogate.beams import INPUTS, beams, formula, rmse


@parametrize_with_checks([Surrogate(extrapolate=True)])
def test_scikit_learn_accepts_it(estimator, check, monkeypatch):
    # These checks fit well over a hundred times, and ask nothing of long training.
    brief = replace(SETTINGS, steps=10, exact_steps=20, pilot_steps=5, trend_steps=2)
    monkeypatch.setattr(selection, "SETTINGS", brief)
    check(estimator)


def test_it_works_in_a_pipeline_under_cross_validation():
    table = beams(150)
    pipeline = make_pipeline(StandardScaler(), Surrogate(extrapolate=True))
    scores = cross_val_score(pipeline, table[INPUTS], table.stress_MPa, cv=2)
    assert scores.min() > 0.99


def test_noisy_cantilevers_give_back_the_formula():
    fresh, errors = beams(2000, seed=99), []
    for seed in range(5):
        table = beams(800, seed)
        model = Surrogate(seed).fit(table[INPUTS], table.stress_MPa)
        errors.append(rmse(model.predict(fresh), formula(fresh)))
    assert np.mean(errors) <= 0.07


def test_exact_results_over_decades_are_right_in_per_cent():
    def solve(rows, seed):
        random = np.random.default_rng(seed)
        low, high = [10, 150, 5, 10], [1000, 1000, 30, 50]
        table = pd.DataFrame(random.uniform(low, high, (rows, 4)), columns=INPUTS)
        table["support"] = random.choice(["cantilever", "simple"], rows)
        force, length, width, height = table[INPUTS].to_numpy().T
        simple = table.support == "simple"
        bending = force * length**3 / (width * height**3) / np.where(simple, 16, 1)
        shear = np.where(simple, 3.12, 0.78) * (height / length) ** 2
        stress = formula(table) / np.where(simple, 4, 1)
        return table, pd.DataFrame({"sag": -bending * (1 + shear), "stress": stress})

    model = Surrogate(extrapolate=True).fit(*solve(200, 0))
    fresh, truth = solve(1000, 1)
    errors = np.abs(model.predict(fresh) / truth - 1)
    assert truth.sag.min() / truth.sag.max() > 1e4
    assert errors.sag.mean() < 0.003
    assert errors.stress.max() < 1e-5


@pytest.mark.parametrize("name", ["kinked", "stepwise", "irrelevant", "contact"])
def test_it_beats_gradient_boosting_on_awkward_tables(name):
    make, random = getattr(made_up_tables, name), np.random.default_rng(5)
    training, (fresh, truth) = make(random, 400), make(random, 2000)
    ours = Surrogate(extrapolate=True).fit(*training).predict(fresh)
    theirs = HistGradientBoostingRegressor().fit(*training).predict(fresh)
    assert rmse(ours, truth) < 0.95 * rmse(theirs, truth)


@pytest.mark.parametrize("relative", [False, True])
def test_intervals_hold_nine_in_ten_at_low_and_at_high_stress(relative):
    def measured(rows, seed):
        table = beams(rows, seed)
        noise = np.random.default_rng(seed + 500).normal(1, 0.05, rows)
        return table[INPUTS], formula(table) * noise if relative else table.stress_MPa

    fresh, truth = measured(3000, 99)
    inside = []
    for seed in range(12):
        model = Surrogate(seed, extrapolate=True).fit(*measured(500, seed))
        low, high = model.predict_interval(fresh)
        inside.append((low <= truth) & (truth <= high))
    by_stress = np.mean(inside, axis=0)[np.argsort(formula(fresh))]
    assert 0.87 <= by_stress.mean() <= 0.93
    assert all(0.86 <= third.mean() <= 0.94 for third in np.split(by_stress, 3))


def test_too_few_held_back_rows_give_no_interval():
    table = beams(8)
    model = Surrogate().fit(table[INPUTS], table.stress_MPa)
    with pytest.raises(ValueError, match="at least 9 held-back rows"):
        model.predict_interval(table)


@pytest.mark.parametrize("seed", range(20))
def test_no_group_and_no_repeated_row_straddles_a_split(seed):
    random = np.random.default_rng(seed)
    x, groups = random.integers(40, size=(120, 2)) * 1.0, random.integers(60, size=120)
    back = hold_back(label_cases(x, groups), 24, random)
    assert 0 < back.sum() < len(back)
    assert not set(groups[back]) & set(groups[~back])
    assert not set(map(tuple, x[back])) & set(map(tuple, x[~back]))
    folds = deal(label_cases(x, groups), back, 3, random)
    assert ((folds >= 0) == back).all()
    assert pd.Series(folds).groupby(groups).nunique().max() == 1


def test_the_choices_are_made_on_whole_groups(monkeypatch):
    seen = []

    def spy(training, held, *rest):
        seen.append((set(training.x[:, 1]), set(held.x[:, 1])))
        return selection.ModelSelector(training, held, *rest)

    monkeypatch.setattr(fitting, "ModelSelector", spy)
    table = beams(120).assign(length_mm=np.repeat(np.linspace(300, 600, 20), 6))
    Surrogate().fit(table[INPUTS], formula(table), groups=table.length_mm)
    ((training, held),) = seen
    assert len(training) + len(held) == len(training | held) == 20


def test_a_long_table_is_chosen_on_a_sample_and_trained_on_the_rest(monkeypatch):
    monkeypatch.setattr(fitting, "SETTINGS", replace(SETTINGS, most_selection_rows=100))
    table, fresh = beams(6000), beams(2000, seed=1)
    model = Surrogate().fit(table[INPUTS], table.stress_MPa)
    assert rmse(model.predict(fresh), formula(fresh)) < 0.04


@pytest.mark.parametrize("logarithmic", [False, True])
def test_a_members_derivatives_match_finite_differences(logarithmic):
    random = np.random.default_rng(0)
    x, y = random.uniform(1, 2, (7, 3)), random.uniform(1, 2, 7)
    features = Features.fit(x, np.zeros(3, int), Logarithms.none(3))
    model = TrainableMember(
        Hyperparameters(features, logarithmic, 0.0, (4, 3)), x, y, random
    )
    data = random.uniform(0.5, 1, (7, 4)), y[:, None]
    objective, slopes = nn.Objective(model), []
    for step in 1e-6 * np.eye(model.parameters.size):
        model.parameters += step
        up = objective.value(*data)
        model.parameters -= 2 * step
        slopes.append((up - objective.value(*data)) / 2e-6)
        model.parameters += step
    assert objective.gradient(*data) == pytest.approx(slopes, rel=1e-5, abs=1e-7)
    assert objective.normal_equations(*data)[1] == pytest.approx(
        slopes, rel=1e-5, abs=1e-7
    )


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_size_of_the_units_does_not_matter(unit):
    table = beams(100)
    x, y = table[INPUTS], table.stress_MPa
    scaled = Surrogate().fit(x * unit, y * unit).predict(x * unit) / unit
    assert scaled == pytest.approx(Surrogate().fit(x, y).predict(x), rel=1e-4)


@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, "missing"), ("failed", '"failed" is not'), (np.inf, '"inf" is not')],
)
@pytest.mark.parametrize("column", ["width_mm", "stress_MPa"])
def test_a_bad_cell_is_named(column, value, message):
    table = beams(40).astype(object)
    table.loc[7, column] = value
    with pytest.raises(ValueError, match=f'row 7, column "{column}": .*{message}'):
        Surrogate().fit(table[INPUTS], table.stress_MPa)


def test_inputs_past_the_limits_are_refused():
    with pytest.raises(ValueError, match="limit is 200"):
        Surrogate().fit(np.ones((10, 201)), np.ones(10))
    names = pd.DataFrame({"job": [f"run{n}" for n in range(60)]})
    with pytest.raises(ValueError, match="limit is 50 categories"):
        Surrogate().fit(names, np.arange(60))
