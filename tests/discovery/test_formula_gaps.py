"""Where a formula answers between its rows: in gaps, between levels, near poles."""

from itertools import product

import numpy as np
import pytest

from nnmech.discovery import find_formula
from tests.discovery.tables import noisy, uniform


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize(
    "response",
    [lambda w: 1 / np.hypot(1 - w**2, 0.01 * w), lambda w: w / (1 + w**2)],
    ids=["like 1/w", "like a constant"],
)
def test_two_levels_answer_only_near_themselves(response, noise):
    X = np.array(list(product(range(1, 10), [0.5, 2])), float)
    formula = find_formula(X, noisy(X[:, 0] * response(X[:, 1]), noise), ["F", "w"])
    assert formula.predict([[3, 0.5], [3, 2]]) == pytest.approx(
        3 * response(np.array([0.5, 2])), rel=0.02
    )
    assert not formula.support([[3, 0.25], [3, 1], [3, 4]]).any()
    with pytest.raises(ValueError, match=r"from 0\.45 to 0\.55 or from 1\.925 to"):
        formula.predict([[3, 1]])


def test_a_level_that_was_rounded_in_two_ways_is_one_level():
    X = np.array(list(product(range(1, 10), [0.5, 2])), float)
    X[0, 1] = 0.7 - 0.2
    formula = find_formula(X, X[:, 0] / abs(1 - X[:, 1] ** 2), ["F", "w"])
    assert formula.support([[3, 0.5], [3, 1]]).tolist() == [True, False]


@pytest.mark.parametrize("noise", [0.01, 0.12])
@pytest.mark.parametrize(("below", "above"), [(0.5, 1.8), (0.7, 1.4)])
def test_a_skipped_resonance_is_refused_whatever_formula_is_found(below, above, noise):
    w = uniform([0.2, above], [below, 2.6], 2, rows=20).ravel()
    formula = find_formula(w, noisy(1 / np.hypot(1 - w**2, 0.1 * w), noise), ["w"])
    assert formula.support(w).all()
    assert not formula.support([0.9, 1, 1.1]).any()


@pytest.mark.parametrize("further", [[3.5, 4], [3, 4, 5, 6], [3, 3.5, 4, 5, 6, 7, 8]])
def test_a_few_rows_further_out_leave_no_holes(further):
    x = np.append(uniform(1, 2, rows=60), further)
    formula = find_formula(x, noisy(3 * x**2), ["x"])
    assert formula.support(np.linspace(1, further[-1], 100)).all()


def test_an_exact_law_is_answered_in_a_hole():
    x = uniform([1, 6], [3, 9], 2, rows=20).ravel()
    assert find_formula(x, 2 * x**2 + 1, ["x"]).predict([4.5]) == pytest.approx(41.5)


def test_levels_that_were_set_roughly_leave_no_holes():
    x = np.tile([1, 2, 3, 4], 20) * np.random.default_rng(0).normal(1, 0.005, 80)
    formula = find_formula(x, noisy(3 * x**2), ["x"])
    assert formula.predict([1.5, 3.5]) == pytest.approx([6.75, 36.75], rel=0.02)


@pytest.mark.parametrize(
    ("levels", "response"),
    [
        ([0.3, 0.7, 1.6], lambda w: 1 / np.hypot(1 - w**2, 0.06 * w)),
        ([0.2, 0.8, 1.4, 2], lambda w: 1 / np.hypot(1 - w**2, 0.06 * w)),
        ([0, 30, 60, 90], lambda a: 1.2 + np.cos(np.radians(2 * a))),
    ],
)
def test_a_formula_that_only_meets_its_levels_is_not_answered_between(levels, response):
    F, x = np.random.default_rng(0).uniform(1, 10, 60), np.resize(levels, 60) * 1.0
    x[-1] = np.nextafter(x[-1], 0)
    formula = find_formula(np.column_stack([F, x]), F * response(x), ["F", "x"])
    assert formula.support(np.column_stack([F, x])).all()
    asked = np.column_stack([np.full(200, 5), np.linspace(x.min(), x.max(), 200)])
    answered = asked[formula.support(asked)]
    assert formula.predict(answered) == pytest.approx(5 * response(answered[:, 1]))


@pytest.mark.parametrize("roughness", [0, 1e-4, 2e-3])
@pytest.mark.parametrize(
    ("levels", "power"), [([0, 0.7, 1.4], 2), ([0.3, 0.7, 1.6], 0)]
)
def test_a_resonance_between_three_measured_levels_is_refused(levels, power, roughness):
    random = np.random.default_rng(0)
    F = random.uniform(1, 10, 60)
    w = np.resize(levels, 60) * random.normal(1, roughness, 60)
    y = noisy(F * w**power / np.hypot(1 - w**2, 0.06 * w))
    formula = find_formula(np.column_stack([F, w]), y, ["F", "w"])
    assert formula.support(np.column_stack([F, w])).all()
    with pytest.raises(ValueError, match=r" at 0[.\d]* or 0\.\d+ or 1\.\d+"):
        formula.predict([[2, 1]])


def test_a_wave_that_another_input_traces_is_answered_between_levels():
    X = np.array(list(product([2, 4, 6], np.linspace(0.1, 4, 40))))
    formula = find_formula(X, 2 + np.sin(X.prod(axis=1)), ["w", "t"])
    assert formula.predict([[3, 2]]) == pytest.approx(2 + np.sin(6))


def test_rows_at_equal_ratios_leave_no_hole_for_starting_at_zero():
    x = np.append(0, np.geomspace(1, 1000, 25))
    formula = find_formula(x, noisy(5 + x, 0.12), ["x"])
    assert formula.support(np.linspace(1, 1000, 100)).all()


def test_three_levels_vouch_for_a_formula_with_fewer_constants():
    X = np.array(list(product(range(1, 10), [1, 2, 3])), float)
    formula = find_formula(X, X[:, 0] * (1 + X[:, 1] ** 2), ["F", "w"])
    assert formula.predict([[2, 1.5]]) == pytest.approx(6.5)


def test_each_side_of_a_gap_reaches_as_far_as_its_own_rows_vouch():
    x = np.append(uniform(1, 2, rows=100), 1000)
    formula = find_formula(x, noisy(3 * x), ["x"])
    assert formula.support([3, 100, 1000]).tolist() == [True, False, True]
    assert " or from 950.1 to 1050" in str(formula)
    assert find_formula(x, 3 * x, ["x"]).support([3, 100, 1000]).all()


#: They leave too little out for a gap, so only the pole is a reason to refuse.
FLANKS = np.append(np.linspace(0.3, 0.88, 30), np.linspace(1.12, 3, 50))


@pytest.mark.parametrize("seed", range(3))
def test_a_resonance_found_from_its_flanks_is_not_answered_at_its_pole(seed):
    def gain(w):
        return 1 / np.hypot(1 - w**2, 0.01 * w)

    w = FLANKS * uniform(0.99, 1.01, rows=len(FLANKS), seed=seed).ravel()
    formula, far = find_formula(w, noisy(gain(w)), ["w"]), np.linspace(0.3, 3, 500)
    misses = np.abs(formula.predict(far, extrapolate=True) / gain(far) - 1)
    assert misses[formula.support(far)].max() < 0.2 < 0.5 < misses.max()
    assert formula.support([*w, 0.7, 1.4]).all()
    with pytest.raises(ValueError, match="beyond every row"):
        formula.predict([1.002])


@pytest.mark.parametrize("greatest", [10, 100])
def test_a_small_load_does_not_hide_a_pole(greatest):
    def response(F, w):
        return F / np.hypot(1 - w**2, 0.01 * w)

    X = np.column_stack([uniform(1, greatest, rows=80, seed=1), FLANKS])
    formula = find_formula(X, noisy(response(*X.T)), ["F", "w"])
    far = np.column_stack([np.full(500, X[:, 0].min()), np.linspace(0.3, 3, 500)])
    misses = np.abs(formula.predict(far, extrapolate=True) / response(*far.T) - 1)
    assert misses[formula.support(far)].max() < 0.2 < 0.5 < misses.max()


def test_an_approximation_names_its_gap_and_refuses_it():
    X = np.column_stack([uniform(1, 9, rows=200), np.tile([10, 30], 100)])
    formula = find_formula(X, noisy(X[:, 0] * X[:, 1], 0.2), ["F", "w"])
    assert formula.approximate
    assert "w from 10 to 30, but not between 11 and 29" in str(formula)
    assert formula.support([[5, 10], [5, 20]]).tolist() == [True, False]
