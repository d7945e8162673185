from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

from nnmech import reference
from nnmech.surrogate import Column, OutsideDomainError, Surrogate
from nnmech.surrogate.cases import find_cases
from nnmech.surrogate.domain.baselines import Baseline
from nnmech.surrogate.domain.edges import Edge
from nnmech.surrogate.domain.ranges import Domain
from tests.surrogate import messy
from tests.surrogate.beams import INPUTS, beams
from tests.surrogate.brief import brief_training


def domain_of(x, categories=()):
    columns = [Column(f"x{j}") for j in range(x.shape[1])]
    columns[0] = Column("x0", categories=tuple(categories))
    cases = find_cases(x, np.array([len(c.categories) for c in columns])).labels
    order = np.random.default_rng(0).permutation(len(x))
    return Domain.fit(columns, x[order], cases[order])


def holds(domain, *rows):
    return domain.contains(np.array(rows, dtype=float)).tolist()


@pytest.fixture(scope="module")
@brief_training()
def model():
    table = beams(400).assign(support=["fixed", "bolted"] * 200)
    return Surrogate().fit(table[[*INPUTS, "support"]], table.stress_MPa)


@pytest.fixture
def asked():
    return pd.DataFrame([reference.EXAMPLE] * 3, columns=INPUTS).assign(support="fixed")


@pytest.mark.parametrize("method", ["predict", "predict_interval"])
def test_the_error_names_the_row_the_input_and_its_range(model, asked, method):
    asked.loc[2, "height_mm"] = 5
    message = r'row 2: "height_mm" is 5, outside the training range 10\.\d+ to 19\.\d+'
    with pytest.raises(OutsideDomainError, match=message) as caught:
        getattr(model, method)(asked)
    assert isinstance(caught.value, ValueError)


def test_an_unseen_category_is_outside(model, asked):
    asked.loc[1, "support"] = "glued"
    with pytest.raises(
        OutsideDomainError, match=r'row 1: .*"glued".*"bolted", "fixed"'
    ):
        model.predict(asked)


def test_inputs_are_matched_by_name(model, asked):
    shuffled = asked[asked.columns[::-1]].assign(note="spare")
    assert (model.predict(shuffled) == model.predict(asked)).all()
    with pytest.raises(
        ValueError, match=r'no column "load_N"\. Did you mean "load_kN"'
    ):
        model.predict(asked.rename(columns={"load_N": "load_kN"}))


@pytest.mark.parametrize("rows", [100, 800, 5000])
@pytest.mark.parametrize("inputs", [1, 2, 4, 10])
def test_a_filled_box_keeps_its_fresh_points_and_corners(rows, inputs):
    for seed in range(4):
        random = np.random.default_rng(seed)
        domain = domain_of(10 * random.random((rows, inputs)) + 5 * (seed % 2))
        corners = list(product([0, 1], repeat=inputs))
        fresh = np.vstack([random.random((3000, inputs)), corners])
        assert domain.contains(10 * fresh + 5 * (seed % 2)).all()


def test_a_box_filled_in_other_ways_keeps_them_too():
    random = np.random.default_rng(0)
    fresh = np.vstack([random.random((3000, 3)), list(product([0, 1], repeat=3))])
    for levels in 3, 7:
        grid = np.array(list(product(np.linspace(0, 1, levels), repeat=3)))
        assert domain_of(grid).contains(fresh).all()
    assert domain_of(1000 ** random.random((600, 3))).contains(1000**fresh).all()
    assert domain_of(random.random((900, 3)).round(2)).contains(fresh).all()
    shapes = np.repeat(random.random((80, 2)), 10, axis=0)
    loads = np.tile(np.linspace(0, 1, 10), 80)
    assert domain_of(np.column_stack([shapes, loads])).contains(fresh).all()


def test_the_margin_is_slight_and_set_levels_get_none():
    random = np.random.default_rng(0)
    x = np.column_stack([random.uniform(10, 20, 800), random.choice([1, 2, 3], 800)])
    rows = [20, 3], [20.2, 2], [9.8, 2], [15, 3.01]
    assert holds(domain_of(x), *rows) == [True, False, False, False]


@pytest.mark.parametrize("scatter", [0, 0.03])
@pytest.mark.parametrize("others", [0, 3, 20])
def test_two_inputs_that_moved_together(scatter, others):
    random = np.random.default_rng(0)
    x = random.random((3000, 2 + others))
    x[:, 1] = x[:, 0] + random.normal(0, scatter, len(x))
    domain, middle = domain_of(x[:500]), [0.5] * others
    assert domain.contains(x[500:]).mean() > 0.99
    assert holds(domain, [0.2, 0.8, *middle], [0.6, 0.35, *middle]) == [False, False]


def test_a_curve_a_ring_and_a_triangle():
    random = np.random.default_rng(0)
    a, b, c, d = random.random((4, 1500))
    curve = domain_of(np.column_stack([a, np.sin(6 * a), c, d]))
    assert holds(curve, [0.25, 1, 0.5, 0.5], [0.25, 0, 0.5, 0.5]) == [True, False]
    ring = domain_of(np.column_stack([np.cos(7 * a), np.sin(7 * a), c, d]))
    assert holds(ring, [0, 1, 0.5, 0.5], [0, 0, 0.5, 0.5]) == [True, False]
    triangle = domain_of(np.column_stack([a, b, c, d])[b < a])
    assert holds(triangle, [0.8, 0.4, 0, 1], [0.3, 0.7, 0.5, 0.5]) == [True, False]


def test_ties_and_holes_that_no_pair_of_inputs_shows():
    random = np.random.default_rng(0)
    mixture = domain_of(random.dirichlet(np.full(5, 5), 600))
    assert holds(mixture, [0.2] * 5, [0.25] * 5) == [True, False]
    x = random.random((2000, 3))
    notched = domain_of(x[x.min(axis=1) < 0.45])
    assert holds(notched, [0.2, 1, 1], [0.95, 0.95, 0.95]) == [True, False]


@pytest.mark.parametrize(
    "kind", [messy.missing_ball, messy.missing_corner, messy.beyond_a_limit]
)
def test_a_void_is_refused_and_fresh_rows_beside_it_are_not(kind):
    (rows, inside), (fresh, _) = (
        [part.drop(columns="s").to_numpy() for part in kind(np.random.default_rng(n))]
        for n in (0, 1)
    )
    domain = domain_of(rows)
    assert domain.contains(inside).mean() < 0.3
    assert domain.contains(fresh).mean() > 0.97


@pytest.mark.parametrize(("rows", "inputs"), [(50, 6), (50, 8), (100, 6), (100, 15)])
def test_a_latin_hypercube_has_no_void(rows, inputs):
    for seed in range(3):
        assert not domain_of(qmc.LatinHypercube(inputs, rng=seed).random(rows)).voids


@pytest.mark.parametrize("kind", [messy.bolts, messy.bolts_at_set_ratios])
@pytest.mark.parametrize("rows", [60, 90, 300])
def test_both_corners_beside_a_wedge_are_refused(kind, rows):
    for seed in range(3):
        random = np.random.default_rng(seed)
        table, beyond, fresh, _ = (
            part.drop(columns="s").to_numpy()
            for part in (*kind(random, rows), *kind(random, 1000))
        )
        domain = domain_of(table)
        assert not domain.contains(beyond).any()
        assert holds(domain, [20, 17, 8], [14, 35, 8], [9, 22, 8]) == [0, 1, 1]
        assert domain.contains(fresh).mean() > 0.98
        assert domain.contains(table).all()


@pytest.mark.parametrize(
    ("second", "beyond"),
    [
        (lambda w, r: w * r.uniform(0.02, 0.6, len(w)), [35, 32]),
        (lambda w, r: w * r.uniform(-0.3, 0.3, len(w)), [25, -16]),
        (lambda w, r: r.uniform(1, 3, len(w)) / w, [90, 0.06]),
        (lambda w, r: r.normal(w, 15), [25, 100]),
    ],
    ids=["crack", "eccentricity", "product", "bell-shaped"],
)
def test_other_ways_in_which_one_input_follows_another(second, beyond):
    random, answered = np.random.default_rng(0), []
    for _ in range(8):
        width = random.uniform(20, 100, 2000)
        x = np.column_stack([width, second(width, random)])
        domain = domain_of(x[:150])
        assert holds(domain, beyond) == [False]
        assert domain.edges
        answered.append(domain.contains(x[150:]).mean())
    assert np.mean(answered) > 0.98


def test_each_category_keeps_to_its_own_wedge():
    random = np.random.default_rng(0)
    table, beyond, fresh, _ = (
        part.assign(kind=part.kind == "steel").drop(columns="s").to_numpy(float)
        for rows in (120, 2000)
        for part in messy.ratios_by_category(random, rows)
    )
    domain = domain_of(table, ["alloy", "steel"])
    assert not domain.contains(beyond).any()
    assert domain.contains(fresh).mean() > 0.98


@pytest.mark.parametrize(("inputs", "steps"), [(2, 10), (4, 4), (8, 2), (4, 30)])
def test_inputs_that_moved_one_at_a_time_are_not_answered_together(inputs, steps):
    moves = np.vstack([step * np.eye(inputs) for step in np.linspace(-1, 1, steps)])
    one, two = (np.arange(inputs) < count for count in (1, 2))
    domain = domain_of(5 + moves)
    assert holds(domain, 5 + 0.7 * one, 5 + 0.7 * two) == [True, False]
    assert domain.contains(5 + moves).all()
    assert "only one of these at a time" in domain.exclusions()[-1]
    assert not domain_of(5 + np.vstack([moves, np.ones(inputs)])).baselines


@pytest.mark.parametrize("low", [-1, 0])
@pytest.mark.parametrize("steps", [(7, 7), (5, 5, 5), (30, 10), (100, 3), (60, 8, 8)])
def test_a_small_or_lopsided_plan_moves_one_at_a_time_too(steps, low):
    lines = zip(steps, np.eye(len(steps)), strict=True)
    moves = [np.outer(np.linspace(low, 1, count + 1), axis) for count, axis in lines]
    one, two = (np.arange(len(steps)) < count for count in (1, 2))
    domain = domain_of(5 + np.unique(np.vstack(moves), axis=0))
    assert holds(domain, 5 + 0.7 * one, 5 + 0.7 * two) == [True, False]


@pytest.mark.parametrize("scatter", [0.001, 0.02])
@pytest.mark.parametrize("steps", [(16, 4), (8, 8), (6, 6, 6), (10, 10, 10)])
def test_a_baseline_may_be_held_only_roughly(steps, scatter):
    lines = zip(steps, np.eye(len(steps)), strict=True)
    x = np.vstack([np.outer(np.linspace(-1, 1, count), axis) for count, axis in lines])
    one, two = (np.arange(len(steps)) < count for count in (1, 2))
    for seed in range(5):
        errors = np.random.default_rng(seed).uniform(-3, 3, x.shape)
        domain = domain_of(5 + x + scatter * errors)
        assert holds(domain, 5 + 0.7 * one, 5 + 0.7 * two) == [True, False]


def test_a_rough_baseline_is_answered_as_far_as_it_wandered():
    x = np.vstack([np.outer(np.linspace(-1, 1, 20), axis) for axis in np.eye(2)])
    domain = domain_of(5 + x + np.random.default_rng(0).uniform(-0.18, 0.18, x.shape))
    assert holds(domain, [5.7, 5.16], [5.7, 4.84], [5.7, 5.7]) == [True, True, False]


def test_control_runs_do_not_hide_a_plan():
    lines = [np.outer(np.linspace(-1, 1, 10), axis) for axis in np.eye(3)]
    x = np.vstack([*lines, np.zeros((30, 3))])
    domain = domain_of(5 + x + np.random.default_rng(0).normal(0, 0.005, x.shape))
    assert holds(domain, [5.7, 5, 5], [5.7, 5.7, 5]) == [True, False]


def test_small_random_tables_seldom_seem_to_have_a_baseline():
    tables = np.random.default_rng(0).lognormal(size=(200, 15, 6))
    tables -= tables.min(axis=1, keepdims=True)
    assert sum(bool(Baseline.find(x / x.max(axis=0))) for x in tables) <= 4


def test_sweeps_that_were_repeated_at_other_temperatures_stay_apart_from_the_rest():
    steps, axes = np.linspace(-1, 1, 10), np.eye(4)
    moves = [np.outer(steps, a) + t * axes[3] for a in axes[:2] for t in range(-2, 3)]
    domain = domain_of(5 + np.vstack([*moves, np.outer(steps, axes[2])]))
    asked = 5 + 0.8 * np.array([[1, 0, 0, 1], [1, 0, 1, 0], [0, 0, 1, 1]])
    assert holds(domain, *asked) == [True, False, False]


def test_one_rare_row_makes_no_plan():
    for seed in range(30):
        spread = np.random.default_rng(seed).uniform(1, 2, 15)
        assert not domain_of(np.column_stack([spread, np.arange(15) == 0])).baselines


def test_inputs_that_are_often_zero_by_chance_may_move_together():
    random = np.random.default_rng(0)
    for share in [0.05, 0.2, 0.5] * 10:
        x = random.random((60, 12)) * (random.random((60, 12)) < share)
        assert not Baseline.find(x)


def test_a_void_among_bell_shaped_inputs():
    x = np.random.default_rng(0).normal(size=(3000, 4))
    inside = np.linalg.norm(x[:, :3], axis=1) < 1.1
    domain = domain_of(x[~inside][:300])
    assert domain.contains(x[inside]).mean() < 0.4
    assert domain.contains(x[~inside][300:]).mean() > 0.96


def test_independent_inputs_seldom_get_an_edge():
    random, found = np.random.default_rng(0), 0
    for rows in [20, 40, 120] * 30:
        x = random.lognormal(size=(rows, 6))
        x[:, :2], x[:, 2] = random.choice([1, 2, 4], (rows, 2)), random.random(rows)
        found += bool(Edge.find(x, np.zeros(6, int), np.arange(6) < 2, np.arange(rows)))
    assert found <= 3


def test_a_category_that_was_only_tried_with_small_loads():
    x = np.random.default_rng(0).random((400, 3))
    x[:, 0] = x[:, 0] > 0.5
    x[x[:, 0] == 1, 1] *= 0.4
    rows = [0, 0.9, 0.5], [1, 0.3, 0.5], [1, 0.9, 0.5]
    assert holds(domain_of(x, "ab"), *rows) == [True, True, False]


def test_a_constant_input_must_keep_its_value():
    x = np.column_stack([np.linspace(0, 1, 50), np.full(50, 210e3)])
    assert holds(domain_of(x), [0.5, 210e3], [0.5, 209e3]) == [True, False]


def test_nothing_is_known_between_two_levels():
    x = np.array(list(product([10, 20], np.linspace(0, 1, 9))))
    rows = [10, 0.3], [10.001, 0.3], [15, 0.3]
    assert holds(domain_of(x), *rows) == [True, True, False]


@pytest.mark.parametrize("slip", [10, 0.1, -1])
@pytest.mark.parametrize("levels", [False, True])
def test_one_mistyped_value_does_not_widen_a_range(slip, levels):
    random = np.random.default_rng(0)
    x = random.uniform(20, 25, (60, 2))
    x[:, 0] = x[:, 0].round() if levels else x[:, 0]
    x[7, 0] *= slip
    domain, middle = domain_of(x), (x[7, 0] + 22) / 2
    assert holds(domain, [22, 22], [middle, 22], [18, 22], [27, 22]) == [1, 0, 0, 0]
    (hole,) = domain.holes
    assert np.flatnonzero(hole.strays(x)).tolist() == [7]


@pytest.mark.parametrize("seed", range(30))
def test_no_training_row_is_refused_and_none_needs_an_exception(seed):
    random = np.random.default_rng(seed)
    family = random.integers(3, size=(150, 1))
    x = random.lognormal(0, 2, (150, 6)) * 10.0 ** random.integers(-8, 8, 6)
    x *= random.choice([-1, 1], 6) * (random.random(x.shape) < random.random(6) + 0.3)
    x[:, :2] = random.choice([0, 30, 540, 930], (3, 2))[family[:, 0]]
    assert domain_of(x).contains(x).all()
