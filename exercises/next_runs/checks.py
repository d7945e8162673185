import numpy as np
import pytest

from nnmech.grading import expect, numbers, require

pytestmark = pytest.mark.without("nnmech.surrogate", "scipy", "sklearn")


def variances(correlations, known):
    """What is left of each variance, by eliminating one known run after another."""
    left = correlations.copy()
    for run in known:
        left -= np.outer(left[run], left[run]) / left[run, run]
    return np.diag(left)


def candidates(rng, solved, count):
    """A kernel's matrix, and its right batch, in which no choice is a near tie."""
    while True:
        places = rng.random((30, 2))
        squares = np.sum((places[:, None] - places) ** 2, axis=2)
        correlations = 1 / (1 + squares / rng.uniform(0.4, 0.8) ** 2)
        batch, leads = [], []
        for _ in range(count):
            left = variances(correlations, solved + batch)
            batch.append(int(left.argmax()))
            leads.append(left.max() - np.sort(left)[-2])
        if min(leads) > 1e-3:
            return correlations, batch


def planned(answer, correlations, solved, count):
    batch = answer.plan_batch(correlations, list(solved), count)
    require(np.size(batch) <= count, "Return only the `count` new runs.")
    require(
        not np.isin(numbers(batch, (count,)), solved).any(),
        "That run is solved already, so its doubt is zero. Rounding can make its "
        "variance negative and the root NaN, which `argmax` picks.",
    )
    return batch


def test_one_run(answer, rng):
    """A batch of one is the candidate with the largest doubt."""
    for known in 1, 3, 5, 6, 7, 8:
        solved = rng.choice(30, known, replace=False).tolist()
        correlations, batch = candidates(rng, solved, 1)
        farthest = correlations[solved].max(axis=0).argmin()
        mistakes = {
            "That is the farthest from its nearest run. The doubt depends on all the "
            "runs, through K.": [farthest]
        }
        expect(planned(answer, correlations, solved, 1), batch, mistakes)


@pytest.mark.points(2)
def test_batch(answer, rng):
    """Each run of a batch allows for those chosen before it."""
    for known, count in (2, 5), (4, 3), (1, 6):
        solved = rng.choice(30, known, replace=False).tolist()
        correlations, batch = candidates(rng, solved, count)
        at_once = np.argsort(-variances(correlations, solved))[:count]
        mistakes = {
            "These are the largest doubts at the start, and they crowd together. Work "
            "the doubts out again after each choice.": at_once,
            "These are the right runs. Keep them in the order of choice.": sorted(
                batch
            ),
        }
        expect(planned(answer, correlations, solved, count), batch, mistakes)


@pytest.mark.points(2)
def test_verdict(answer, rng):
    """The least sure verdict is the fewest doubts from the limit."""
    for side in 1, -1, 1, -1:
        limit, order = float(rng.integers(200, 300)), rng.permutation(5)
        gaps = side * np.array([6, 1, -40, 70, -14]) * rng.uniform(0.95, 1.05, 5)
        doubt = np.array([5, 0.25, 10, 30, 8]) * rng.uniform(0.95, 1.05, 5)
        scale = rng.choice([0.01, 1])
        right, nearest, _, vaguest, _ = np.argsort(order)
        predicted, doubt = limit + scale * gaps[order], scale * doubt[order]
        mistakes = {
            "That is nearest to the limit, but its doubt is tiny. Measure the distance "
            "in doubts.": nearest,
            "That has the largest doubt, but it is far from the limit.": vaguest,
        }
        expect(
            answer.least_sure_verdict(predicted, doubt, limit),
            right,
            mistakes,
            hint="Divide the size of each distance, whatever its sign, by the doubt.",
        )


def test_solved_designs(answer, rng):
    """A solved design is never chosen, even if it lies on the limit."""
    for _ in range(3):
        limit, right = float(rng.integers(200, 300)), rng.integers(3, 8)
        predicted, doubt = limit + rng.uniform(8, 20, 8), rng.uniform(1, 2, 8)
        predicted[[0, 1, right]], doubt[:2] = limit + np.array([0, 0.1, 3]), 0
        found = numbers(answer.least_sure_verdict(predicted, doubt, limit))
        require(found != 0, "The design at index 0 is solved already.")
        mistakes = {"The index must count the solved designs too.": right - 2}
        expect(found, right, mistakes)


@pytest.mark.points(2)
def test_bracket(answer, rng):
    """The bracket allows two doubts either way."""
    for size in 200, 250:
        # Whole numbers put some results exactly on the limit.
        limit, doubt = float(rng.integers(200, 300)), rng.integers(0, 7, size) * 1.0
        predicted = limit + rng.integers(-16, 12, size)
        predicted[:2], doubt[:2] = (limit - 2, limit + 2), 1

        def shares(width, edge=limit, predicted=predicted, doubt=doubt):
            return [np.mean(predicted + k * doubt > edge) for k in (-width, width)]

        mistakes = {
            "That allows one doubt either way, not two.": shares(1),
            "The smaller share comes first.": shares(-2),
            "A result equal to the limit does not exceed it.": shares(2, limit - 0.5),
            "Return shares, not percentages.": 100 * np.array(shares(2)),
            "Return shares, not counts.": size * np.array(shares(2)),
        }
        expect(answer.failure_bracket(predicted, doubt, limit), shares(2), mistakes)
