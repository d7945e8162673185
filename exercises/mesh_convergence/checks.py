import numpy as np
import pytest

from nnmech.grading import expect, require


def study(rng, order, ratio=2.0, sign=1, scale=1):
    """A limit, and three values whose error has this order."""
    limit, error = scale * rng.uniform(100, 300), scale * sign * rng.uniform(5, 20)
    return limit, [float(limit + error / ratio ** (order * k)) for k in range(3)]


@pytest.mark.points(2)
def test_order(answer, rng):
    """The order is found for any ratio, and is negative at a singularity."""
    for ratio, sign in (2.0, 1), (1.5, -1), (3.0, 1), (2.0, -1):
        order = sign * rng.uniform(0.5, 3)
        _, values = study(rng, order, ratio, rng.choice([-1, 1]))
        expect(
            answer.observed_order(*values, ratio),
            order,
            {
                "The sign is reversed: shrinking changes have p above 0.": -order,
                "The meshes are not always halved. Use `ratio`.": order
                * np.log2(ratio),
                "That is ratio**p, not p itself.": ratio**order,
                "The order depends on `ratio` too.": order * np.log(ratio),
            },
            rtol=1e-3,  # Differences of nearly equal values lose digits.
        )


@pytest.mark.points(2)
def test_limit(answer, rng):
    """The limit is found from above and from below."""
    for sign, scale in (1, 1), (-1, 1), (1, -1), (-1, 0.001):
        limit, values = study(rng, rng.uniform(0.5, 1.5), sign=sign, scale=scale)
        _, medium, fine = values
        result = answer.converged_value(*values)
        require(result is not None, "These changes shrink, so there is a limit.")
        expect(
            result,
            limit,
            {
                "That is the finest mesh's value. Add the changes still to come.": fine,
                "The last change is already in `fine`. Do not add it again.": (
                    limit + fine - medium
                ),
                "The order is not always 2. Take it from the values.": (
                    fine + (fine - medium) / 3
                ),
            },
        )


@pytest.mark.points(2)
def test_no_limit(answer, rng):
    """An output that runs away or swings has no limit, and a settled one has."""

    def no_limit(values, hint):
        require(answer.converged_value(*values) is None, hint, expected="None")

    start = float(rng.integers(5, 50))
    for step in float(rng.integers(5, 50)), -1 / 64:
        _, values = study(rng, -rng.uniform(0.2, 0.6), sign=np.sign(step))
        no_limit(values, "These changes grow, as at a singularity.")
        for steps, hint in (
            ([0, 1, 0.5], "These changes have opposite signs."),
            ([0, 1, 2], "Equal changes never add up to a limit."),
            ([0, 0, 1], "The second change is larger than the first, which is zero."),
        ):
            no_limit([start + step * n for n in steps], hint)
    for coarse in start + 3, start - 3, start:
        settled = answer.converged_value(coarse, start, start)
        require(
            settled is not None, "The output has stopped changing, so it has arrived."
        )
        expect(settled, start)
