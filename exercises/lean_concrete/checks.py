from itertools import product

import numpy as np
import pytest

from nnmech.grading import expect, numbers, require
from nnmech.measurements import csv_path

LOW, HIGH = [150, 0, 0, 140, 0, 850, 650], [450, 250, 180, 220, 15, 1100, 900]


def recipes(rng, count):
    return rng.uniform(LOW, HIGH, (count, 7)).round()


def together(labels):
    return labels[:, None] == labels


def predictions(predict, inputs):
    require(callable(predict), "Return a function that predicts, not its predictions.")
    return numbers(predict(inputs), (len(inputs),), what="the predictions")


def test_rounded_recipes(answer, rng):
    """Milestone 1: recipes within the tolerance are one mix, and others are not."""
    base = recipes(rng, 1)
    apart = base + 5 * np.eye(7)[[0, 3, 6]]
    rows, truth = np.vstack([base, base + 3, *apart]), np.array([0, 0, 1, 2, 3])
    rows[2:, 1] -= 1  # So that none of these is near the second row either.
    order = rng.permutation(5)
    got = together(numbers(answer.label_mixes(rows[order], 3), (5,)))
    wanted = together(truth[order])
    require(
        got[wanted].all(),
        "Two rows are one mix if each ingredient differs by the tolerance or less.",
    )
    require(
        not got[~wanted].any(),
        "One ingredient beyond the tolerance, up or down, makes another mix.",
    )


def test_chains(answer, rng):
    """Milestone 1: a chain of small steps is one mix, in any order."""
    for order in [0, 4, 2, 1, 3, 5, 9, 6, 8, 7], *(rng.permutation(10) for _ in "abc"):
        rows = np.repeat(recipes(rng, 2), 5, axis=0)
        rows[:, 3] += 1.5 * np.arange(10)
        got = together(numbers(answer.label_mixes(rows[order], 2), (10,)))
        wanted = together(np.array(order) // 5)
        require(got[wanted].all(), "Rows that a chain of steps joins are one mix.")
        require(not got[~wanted].any(), "Rows that no chain joins are different mixes.")


def test_copies(answer, rng):
    """Milestone 1: copies go, and replicates and siblings stay."""
    strength = float(rng.integers(20, 50))
    # Each row is a test's own number, its mix, its age and its strength.
    first = [(0, 3, 28, 0), (0, 3, 28, 0), (0, 3, 28, 0.25), (1, 3, 28, 0.75)]
    others = [(2, 3, 7, 0), (3, 8, 28, 0), (4, 8, 90, 5), (4, 8, 90, 5), (5, 3, 28, -2)]
    rows = np.array(first + others) + np.array([0, 0, 0, strength])
    for order in np.arange(9), np.arange(9)[::-1], rng.permutation(9):
        test, mixes, ages, strengths = rows[order].T
        keep = answer.distinct_tests(mixes.astype(int), ages, strengths, 0.25)
        keep = numbers(keep, (9,))
        require(np.isin(keep, [0, 1]).all(), "Return True or False for each row.")
        kept = np.bincount(test.astype(int), keep)
        require(kept[[0, 4]].all(), "Keep one row of each set of copies, not none.")
        require(kept.all(), "A row of another mix, age or strength is no copy.")
        require(kept.max() == 1, "A copy is left. It may differ by the tolerance.")


@pytest.mark.points(2)
def test_deal(answer, rng):
    """Milestone 2: whole mixes, in the shares asked for."""
    exact = (40, [0.5, 0.375, 0.125]), (16, [0.25] * 4)
    for count, shares in *exact, (23, [0.7, 0.3]), (19, [0.2] * 5):
        names = rng.choice(500, count, replace=False)
        mixes = rng.permutation(np.repeat(names, rng.choice([1, 2, 9], count)))
        parts = numbers(answer.deal_mixes(mixes, shares, 1), mixes.shape)
        require(
            together(parts)[together(mixes)].all(),
            "All the rows of a mix must go to the same part.",
        )
        dealt = [len(set(mixes[parts == part])) for part in range(len(shares))]
        wanted = count * np.array(shares)
        require(
            sum(dealt) == count and np.abs(dealt - wanted).max() < 1,
            "Count the parts from 0, and give each its share of the mixes, to within "
            "one. Rounding the running total of the shares does that.",
            expected=f"about {wanted.round(1).tolist()} mixes",
            got=f"{dealt} mixes",
        )


def test_seed(answer, rng):
    """Milestone 2: the seed decides the deal."""
    mixes, seed = np.repeat(np.arange(40), 2), int(rng.integers(1000))
    first, again, other = (
        numbers(answer.deal_mixes(mixes, [0.5, 0.5], one), (80,))
        for one in (seed, seed, seed + 1)
    )
    require((first == again).all(), "The same seed must give the same deal.")
    require((first != other).any(), "Another seed must give another deal. Shuffle.")
    require(
        5 < np.count_nonzero(np.diff(first)) < 35,
        "The parts follow a pattern in the mixes' numbers. Shuffle the mixes.",
    )


def rule_terms(inputs, k_slag, k_ash):
    cement, slag, ash, water, *_, age = inputs.T
    ratio, tau = water / (cement + k_slag * slag + k_ash * ash), np.log(age / 28)
    return np.column_stack([np.ones_like(tau), ratio, tau, tau**2])


def draw_constants(rng):
    return rng.uniform([4.5, -2.4, 0.2, -0.07], [4.9, -2, 0.3, -0.04])


@pytest.mark.points(2)
def test_rule(answer, rng):
    """Milestone 3: the rule is recovered from a table that obeys it."""
    # Every search that the statement allows has these pairs exactly.
    for k_slag, k_ash in (1, 0), (0, 1):
        inputs = np.column_stack([recipes(rng, 60), rng.choice([3, 7, 28, 90], 60)])
        inputs[40:, 7] = rng.choice([5, 14, 56], 20)
        truth = np.exp(rule_terms(inputs, k_slag, k_ash) @ draw_constants(rng))
        got = predictions(answer.fit_binder_rule(inputs[:40], truth[:40]), inputs[40:])
        require(
            not np.allclose(got, np.log(truth[40:]), atol=0.5),
            "That is the logarithm of the strength. Predict in MPa.",
        )
        miss = np.mean(np.abs(got / truth[40:] - 1))
        require(
            miss < 0.01,
            "Fit all four terms to ln f, and search for each k, with 0 and 1 included.",
            expected=f"an error below 1%, where the k are {k_slag} and {k_ash}",
            got=f"{miss:.1%}",
        )


def least_misfit(inputs, strengths, k_slag, k_ash):
    terms, logs = rule_terms(inputs, k_slag, k_ash), np.log(strengths)
    return np.std(terms @ np.linalg.lstsq(terms, logs)[0] - logs)


def require_misfit(answer, inputs, strengths, allowed, hint):
    got = predictions(answer.fit_binder_rule(inputs, strengths), inputs)
    require((got > 0).all(), "Predict strengths in MPa, which are positive.")
    misfit = np.sqrt(np.mean(np.log(got / strengths) ** 2))
    require(
        misfit <= allowed,
        hint,
        expected=f"an RMSE in ln f of at most {allowed:.4f}",
        got=f"{misfit:.4f}",
    )


def test_closest_rule(answer, rng):
    """Milestone 3: the rule is the closest fit, also to tests that scatter."""
    table = np.loadtxt(csv_path("concrete"), delimiter=",", skiprows=1)[::8]
    tests = table[:, :8], rng.uniform(0.9, 1.1) * table[:, 8]
    pairs = product(np.linspace(0, 1, 11), repeat=2)
    allowed = 1.01 * min(least_misfit(*tests, *pair) for pair in pairs)
    hint = "Keep the pair of k with the least sum of squared residuals in ln f."
    require_misfit(answer, *tests, allowed, hint)

    # Any steps of 0.1 or finer come within 0.05 of the true k.
    inputs = np.column_stack([recipes(rng, 60), rng.choice([3, 7, 28, 90], 60)])
    hint = "The steps in k are too coarse. Steps of 0.1 from 0 to 1 make 11 values."
    for k, which in product([0.5, 0.565], np.eye(2)):
        tests = inputs, np.exp(rule_terms(inputs, *k * which) @ draw_constants(rng))
        allowed = max(least_misfit(*tests, *(k + off) * which) for off in (-0.05, 0.05))
        require_misfit(answer, *tests, allowed, hint)


@pytest.mark.points(4)
def test_model(answer, rng):
    """Milestone 4: the model beats the rule on mixes that it has not seen."""
    table = np.loadtxt(csv_path("concrete"), delimiter=",", skiprows=1)
    _, mixes = np.unique(
        [(abs(table[:, :7] - row[:7]).max(axis=1) <= 2).argmax() for row in table],
        return_inverse=True,
    )
    marks = np.column_stack([mixes, table[:, 7], table[:, 8].round()])
    _, once = np.unique(marks, axis=0, return_index=True)
    folds = rng.permutation(mixes.max() + 1)[mixes[once]] % 4
    # Another scale, so that only a model fitted to its arguments can pass.
    scale = rng.uniform(0.7, 0.8)
    inputs, strengths, residuals = table[once, :8], scale * table[once, 8], []
    for held in folds == np.arange(4)[:, None]:
        predict = answer.fit_strength_model(inputs[~held], strengths[~held])
        residuals.extend(predictions(predict, inputs[held]) - strengths[held])
    rmse = np.sqrt(np.mean(np.square(residuals))) / scale
    require(
        rmse < 7.1,
        "On new mixes the model is not good enough yet. The hints have things to try.",
        expected="an RMSE below 7.1 MPa",
        got=f"{rmse:.2f} MPa",
    )


@pytest.mark.points(2)
def test_rank(answer, rng):
    """Milestone 5: the factor is the ratio of the right rank, or 0."""
    cases = (19, 90, 2), (18, 90, 1), (99, 95, 5), (98, 95, 4), (30, 80, 6), (9, 90, 1)
    for count, percent, rank in *cases, (8, 90, 0), (18, 95, 0):
        ratios = 0.5 + np.cumsum(rng.integers(1, 3, count)) / 100
        predicted = rng.integers(20, 60, count).astype(float)
        measured, ranked = predicted * rng.permutation(ratios), [0, *ratios]
        mistakes = {
            "That is one rank too high to keep the promise.": ranked[rank + 1],
            "Pick one of the ratios; do not interpolate.": np.percentile(
                ratios, 100 - percent
            ),
        }
        if rank:
            mistakes["That is one rank lower than the promise needs."] = ranked[
                rank - 1
            ]
        factor = answer.safe_factor(predicted, measured, np.arange(count), percent)
        expect(factor, ranked[rank], mistakes)


def test_once_a_mix(answer, rng):
    """Milestone 5: each mix counts once, by its lowest ratio."""
    lowest = 1 + np.cumsum(rng.integers(4, 8, 9)) / 100
    counts = [6, 3, 1, 2, 1, 3, 1, 2, 1]
    ratios = np.repeat(lowest, counts) + np.concatenate([*map(np.arange, counts)]) / 200
    mixes = np.repeat(rng.choice(90, 9, replace=False), counts)
    order, predicted = rng.permutation(20), rng.integers(20, 60, 20).astype(float)
    mistakes = {
        "Rank the mixes, not the rows.": ratios[3],
        "Take each mix's lowest ratio, not its mean.": ratios[6:9].mean(),
    }
    factor = answer.safe_factor(predicted, predicted * ratios[order], mixes[order], 80)
    expect(factor, lowest[1], mistakes)


@pytest.mark.points(3)
def test_choice(answer, rng):
    """Milestone 6: the leanest that is strong enough and near a tested mix."""
    reach = np.array([40.0, 20, 20, 8, 2, 30, 30])
    slips = {
        0: "That candidate's bound is too low.",
        1: "That candidate is beyond the reach of every tested mix.",
        2: "All its ingredients must be near those of the same tested mix.",
        4: "A leaner one is acceptable. Equal to `required`, or to `reach`, is enough.",
    }
    for sign, shift in product([1, -1], range(5)):
        tested = recipes(rng, 1) + np.outer([0, 3], reach)
        candidates = tested[[0] * 5] + np.outer([-30, -20, -10, 0, 10], np.eye(7)[0])
        candidates[1, 4] -= 3
        candidates[2, 6] = tested[1, 6]
        candidates[3, 1:] += sign * reach[1:]
        candidates[4, [1, 6]] -= 5
        bounds, order = np.array([29.5, 35, 33, 30, 38]), np.roll(range(5), shift)
        order = order[::sign]
        place = np.argsort(order)
        got = answer.leanest_mix(candidates[order], bounds[order], 30, tested, reach)
        require(got is not None, "There is an acceptable candidate. Return its index.")
        mistakes = {hint: place[row] for row, hint in slips.items()}
        expect(got, place[3], mistakes, hint="Return an index into `candidates`.")
    expect(answer.leanest_mix(candidates, bounds, 29, tested[::-1], reach), 0)
    expect(answer.leanest_mix(candidates, bounds, 36, tested, reach), 4)
    require(
        answer.leanest_mix(candidates, bounds, 40, tested, reach) is None,
        "No candidate is strong enough here, so there is no index to return.",
        expected="None",
    )
