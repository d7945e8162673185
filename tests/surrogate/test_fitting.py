import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nnmech import nn
from nnmech.surrogate import Surrogate, building, falls_with, rises_with
from nnmech.surrogate.models.features import Features, Logarithms
from nnmech.surrogate.training import evidence, kriging, trainable
from nnmech.surrogate.training.boosting import Residuals, grow
from nnmech.surrogate.training.settings import Settings
from tests.benchmarks import made_up_tables
from tests.sampling import sampled
from tests.surrogate.beams import INPUTS, beams, formula, rmse


def test_noisy_cantilevers_give_back_the_formula():
    fresh, errors = beams(2000, seed=99), []
    for seed in range(5):
        table = beams(800, seed)
        model = Surrogate(seed).fit(table[INPUTS], table.stress_MPa)
        errors.append(rmse(model.predict(fresh), formula(fresh)))
    assert np.mean(errors) <= 0.04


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


@pytest.mark.parametrize(
    "name", sampled(["kinked", "stepwise", "irrelevant", "contact"], "stepwise")
)
def test_it_beats_gradient_boosting_on_awkward_tables(name):
    make, random = getattr(made_up_tables, name), np.random.default_rng(5)
    training, (fresh, truth) = make(random, 400), make(random, 2000)
    ours = Surrogate(extrapolate=True).fit(*training).predict(fresh)
    theirs = HistGradientBoostingRegressor().fit(*training).predict(fresh)
    assert rmse(ours, truth) < 0.95 * rmse(theirs, truth)


@pytest.mark.parametrize("relative", sampled([False, True], True))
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


def test_a_ready_network_needs_no_cases_to_hold_back():
    x, held = (
        np.repeat([[1.0], [2.0], [3.0]], 10, axis=0),
        np.linspace(1, 3, 30)[:, None],
    )
    network = nn.ScaledNetwork(nn.Network([1, 1]), nn.Scaler.fit(x), nn.Scaler.fit(x))
    model = Surrogate.from_network(network, (x, x[:, 0]), (held, held[:, 0]))
    assert model.predict(x) == pytest.approx(network.predict(x))


def test_too_few_held_back_rows_give_no_interval():
    table = beams(8)
    model = Surrogate().fit(table[INPUTS], table.stress_MPa)
    with pytest.raises(ValueError, match="at least 9 cases"):
        model.predict_interval(table)


def test_a_long_table_is_chosen_on_a_sample_and_trained_on_it_all(monkeypatch):
    for module in building, evidence:
        settings = Settings(most_rows=500, most_curvature_rows=500)
        monkeypatch.setattr(module, "SETTINGS", settings)
    table, fresh = beams(6000), beams(2000, seed=1)
    model = Surrogate().fit(table[INPUTS], table.stress_MPa)
    assert rmse(model.predict(fresh), formula(fresh)) < 0.025


@pytest.mark.parametrize("signs", [[0, 0, 0], [1, 0, -1]])
@pytest.mark.parametrize("logarithmic", [False, True])
def test_a_members_derivatives_match_finite_differences(logarithmic, signs):
    random = np.random.default_rng(0)
    x, y = random.uniform(1, 2, (7, 3)), random.uniform(1, 2, 7)
    features = Features.fit(x, np.zeros(3, int), Logarithms.none(3))
    form = trainable.Form(features, logarithmic, False)
    model = trainable.TrainableMember(
        form, (4, 3), "tanh", np.array(signs), x, y, random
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


def test_the_likelihood_of_a_kernel_matches_finite_differences():
    random = np.random.default_rng(0)
    cost = kriging.Likelihood(random.normal(size=(12, 3)), random.normal(size=12), 2)
    at = np.append(cost.usual[:-1] + random.normal(0, 0.3, len(cost.usual) - 1), -2)
    steps = 1e-6 * np.eye(len(at))
    slopes = [(cost(at + step)[0] - cost(at - step)[0]) / 2e-6 for step in steps]
    assert cost(at)[1] == pytest.approx(slopes, rel=1e-5, abs=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_on_few_runs_it_beats_a_plain_process_in_logarithms():
    def fin(rows, seed):
        low, high = [10, 50, 0.001, 0.02, 30], [100, 400, 0.005, 0.1, 90]
        x = np.random.default_rng(seed).uniform(low, high, (rows, 5))
        h, k, t, length, excess = x.T
        heat = (
            excess * (2 * h * k * t) ** 0.5 * np.tanh(length * (2 * h / k / t) ** 0.5)
        )
        return x, heat

    (x, y), (fresh, truth) = fin(35, 0), fin(500, 1)
    process = GaussianProcessRegressor(
        ConstantKernel() * RBF([1] * 5), normalize_y=True
    )
    peer = make_pipeline(StandardScaler(), process).fit(np.log(x), np.log(y))
    ours = Surrogate(extrapolate=True).fit(x, y).predict(fresh)
    assert rmse(ours, truth) < 0.5 * rmse(np.exp(peer.predict(np.log(fresh))), truth)


def test_intervals_widen_away_from_the_rows():
    x, asked = np.split(np.random.default_rng(0).random((540, 2)), [40])
    model = Surrogate(extrapolate=True).fit(x, np.sin(x @ [5, 3]) + x[:, 0] ** 2)
    widths = np.diff(model.predict_interval(asked), axis=0)[0]
    by_distance = widths[cdist(asked, x).min(axis=1).argsort()]
    assert by_distance[-50:].mean() > 2 * by_distance[:50].mean()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("zeros", [False, True])
def test_a_target_of_one_sign_keeps_it(sign, zeros):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (60, 2))
    y = np.abs(x[:, 0] + random.normal(0, 0.3, 60)) * (x[:, 1] < 0.5 if zeros else 1)
    model, asked = Surrogate(extrapolate=True).fit(x, sign * y), 3 * x
    values = sign * np.array([model.predict(asked), *model.predict_interval(asked)])
    assert values.min() == 0 if zeros else values.min() > 0


def test_a_tested_design_keeps_its_quirk_and_a_new_one_gets_none():
    random = np.random.default_rng(0)
    table = beams(30).assign(quirk=random.lognormal(0, 0.1, 30))
    table = pd.concat([table] * 9).assign(load_N=random.uniform(10, 50, 270))
    stress, fresh = formula(table) * table.quirk, beams(500, seed=1)
    model = Surrogate(extrapolate=True).fit(table[INPUTS][30:], stress[30:])
    assert rmse(model.predict(table[:30]) / stress[:30], 1) < 0.02
    assert rmse(model.predict(fresh) / formula(fresh), 1) < 0.07


@pytest.mark.parametrize("sign", [1, -1])
def test_a_stated_rule_steers_a_fit_that_would_break_it(sign):
    random = np.random.default_rng(0)
    x, fresh = (
        pd.DataFrame(random.random((n, 2)), columns=["a", "b"]) for n in (120, 500)
    )

    def saturating(t):
        return sign * (3 + np.tanh(8 * t.a - 4) + np.sin(5 * t.b))

    y = saturating(x) + random.normal(0, 0.1, 120)
    rule = [(rises_with if sign > 0 else falls_with)("a")]
    free, steered = (Surrogate(0, True, rules).fit(x, y) for rules in ([], rule))
    assert [m.check_physics(rule)[0].passed for m in (free, steered)] == [False, True]
    assert rmse(steered.predict(fresh), saturating(fresh)) < 0.07


def test_data_that_contradict_a_rule_are_not_bent_to_it():
    table, rule = beams(60), [rises_with("height_mm")]
    model = Surrogate(checks=rule).fit(table[INPUTS], table.stress_MPa)
    assert model.check_physics(rule)[0].share == 1


def test_a_fall_within_the_scatter_still_contradicts_a_rise():
    random = np.random.default_rng(0)
    x, rule = random.uniform([0, 1], [10, 3], (80, 2)), [rises_with("x0")]
    y = 100 / x[:, 1] - x[:, 0] + random.normal(0, 3, 80)
    assert Surrogate(checks=rule).fit(x, y).check_physics(rule)[0].share > 0.9


def test_trees_obey_any_signs_whatever_the_data():
    random = np.random.default_rng(0)
    x, asked = random.random((2, 300, 3))
    residuals = Residuals(x, random.normal(size=300), np.ones(300))
    trees = grow(residuals, 30, np.array([1, -1, 0]), random)
    rises = [
        trees.predict(asked + step) - trees.predict(asked) for step in np.eye(3) / 9
    ]
    assert rises[0].min() >= -1e-12
    assert rises[1].max() <= 1e-12
    assert rises[2].min() < 0 < rises[2].max()


def test_the_size_of_the_units_does_not_matter():
    table = beams(100)
    x, y = table[INPUTS], table.stress_MPa
    usual = Surrogate().fit(x, y).predict(x)
    for unit in 1e-30, 1e30:
        scaled = Surrogate().fit(x * unit, y * unit).predict(x * unit) / unit
        assert scaled == pytest.approx(usual, rel=1e-4)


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
