import numpy as np
import pytest

from nnmech.grading import expect

pytestmark = pytest.mark.without("nnmech.discovery", "scipy", "sklearn")


def pulls(x, adjacency, power):
    """The sum over the neighbours at one time, written out mass by mass."""
    return np.array(
        [row @ (x - own) ** power for row, own in zip(adjacency, x, strict=True)]
    )


def fitted(x, rows, step, adjacency):
    """The constants, if the accelerations of `x` are put down to these rows of it."""
    terms = [[-row, pulls(row, adjacency, 1), pulls(row, adjacency, 3)] for row in rows]
    return np.linalg.lstsq(np.hstack(terms).T, np.diff(x, 2, 0).ravel() / step**2)[0]


def test_accelerations(answer, rng):
    """The second derivative of a cubic motion, at the inner times."""
    for step, times, masses in (0.2, 6, 3), (rng.choice([0.25, 0.5]), 4, 5):
        a, b = rng.uniform(1, 3, (2, masses)).round(1)
        t = step * np.arange(times)[:, None]
        true = (2 * a + 6 * b * t)[1:-1]
        mistakes = {"A second derivative needs the square of the step.": true * step}
        expect(answer.accelerations(a * t**2 + b * t**3, step), true, mistakes)


@pytest.mark.points(2)
def test_neighbour_sum(answer, rng):
    """The sum over the neighbours, with weights that differ each way."""
    for times, masses, power in (2, 3, 1), (4, 4, 3), (3, 5, 2):
        x = rng.normal(size=(times, masses)).round(1)
        adjacency = rng.uniform(0.1, 2, (masses, masses)).round(1)
        adjacency[0] *= -1
        np.fill_diagonal(adjacency, 0)
        true = np.array([pulls(row, adjacency, power) for row in x])
        mistakes = {
            "The stretch is the neighbour's displacement minus the mass's own.": -true,
            "Row i of the matrix, not column i, holds what acts on mass i.": np.array(
                [pulls(row, adjacency.T, power) for row in x]
            ),
            "Raise each stretch to the power before you add them up.": np.array(
                [pulls(row, adjacency, 1) ** power for row in x]
            ),
        }
        expect(answer.neighbour_sum(x, adjacency, power), true, mistakes)


@pytest.mark.points(3)
def test_constants(answer, rng):
    """The three constants, from the motion of a chain."""
    for masses, step, lopsided in (4, 0.05, 0), (7, 0.04, 0.4):
        k, k1, k3 = rng.uniform([1, 0.5, 0.2], [3, 1.5, 0.6]).round(2)
        ahead, behind = np.eye(masses, k=1), np.eye(masses, k=-1)
        adjacency = (1 + lopsided) * ahead + (1 - lopsided) * behind
        x = [rng.uniform(0.5, 1.5, masses) * np.resize([1, -1, -1], masses)] * 2
        for _ in range(60):
            springs = k1 * pulls(x[-1], adjacency, 1) + k3 * pulls(x[-1], adjacency, 3)
            x.append(2 * x[-1] - x[-2] + step**2 * (springs - k * x[-1]))
        x = np.array(x)
        early, late = (fitted(x, rows, step, adjacency) for rows in (x[:-2], x[2:]))
        mistakes = {
            "The sign of k is reversed. The mount pulls back.": [-k, k1, k3],
            "The accelerations are paired with displacements one step earlier.": early,
            "The accelerations are paired with displacements one step later.": late,
        }
        found = answer.identify_springs(x, step, adjacency)
        expect(found, [k, k1, k3], mistakes, atol=3e-3)
