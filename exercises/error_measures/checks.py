import numpy as np
import pytest

from nnmech.grading import expect, numbers

pytestmark = pytest.mark.without("nnmech.nn", "scipy", "sklearn")


def some_stresses(rng, rows, factor=0.8):
    """Predictions that err in both directions, and the truth."""
    truth = rng.permutation(np.linspace(10, 60, rows) + rng.uniform(-3, 3, rows))
    predicted = factor * truth + np.resize([14, -3, 1], rows) * rng.uniform(
        1, 1.5, rows
    )
    return predicted.round(1), truth.round(1)


def test_rmse(answer, rng):
    """The RMSE."""
    for rows in 5, 200:
        predicted, truth = some_stresses(rng, rows)
        rmse, _ = numbers(answer.typical_errors(predicted, truth), (2,))
        right = np.linalg.norm(predicted - truth) / np.sqrt(rows)
        mistakes = {
            "That is the mean squared error. Take its root.": right**2,
            "Take the mean of the squares, not their sum.": right * np.sqrt(rows),
            "A standard deviation leaves out a common bias.": np.std(predicted - truth),
            "That is the MAE, not the RMSE.": np.abs(predicted - truth).mean(),
        }
        expect(rmse, right, mistakes, what="the RMSE")


def test_mae(answer, rng):
    """The MAE."""
    for rows in 5, 200:
        predicted, truth = some_stresses(rng, rows)
        _, mae = numbers(answer.typical_errors(predicted, truth), (2,))
        cancelled = "Errors of opposite sign have cancelled. Take sizes first."
        bias = np.mean(predicted - truth)
        mistakes = {cancelled: bias, f"{cancelled} Then average.": -bias}
        mistakes["That is the total. Average it."] = np.abs(predicted - truth).sum()
        right = np.linalg.norm(predicted - truth, 1) / rows
        expect(mae, right, mistakes, what="the MAE")


@pytest.mark.points(2)
def test_r_squared(answer, rng):
    """R², for a fair model and for one that is worse than guessing."""
    for rows, factor in (8, -0.5), (5, 0.8), (200, 0.8):
        predicted, truth = some_stresses(rng, rows, factor)
        squares = np.sum((predicted - truth) ** 2)
        unexplained = squares / np.sum((truth - truth.mean()) ** 2)
        swapped = squares / np.sum((predicted - predicted.mean()) ** 2)
        correlation = np.corrcoef(predicted, truth)[0, 1]
        mistakes = {
            "A squared correlation forgives any bias. R² does not.": correlation**2,
            "Divide by the spread of the truth, not of the predictions.": 1 - swapped,
            "That is the share left unexplained. Take it from 1.": unexplained,
            "The variance of the residuals leaves out a bias that they share.": (
                1 - np.var(predicted - truth) / truth.var()
            ),
        }
        expect(answer.r_squared(predicted, truth), 1 - unexplained, mistakes)


@pytest.mark.points(2)
def test_unsafe_passes(answer, rng):
    """Beams that the model passes although they fail."""
    for _ in range(4):
        allowable = int(rng.integers(25, 45))
        unsafe = int(rng.integers(2, 6))
        # Each kind of beam, by how far its two stresses are above the allowable.
        kinds = [(-2, 3), (0, 2), (3, -2), (4, 6), (-5, -6), (-1, 0)]
        counts = [unsafe - 1, 1, unsafe + 4, 7, 4, 2]
        beams = rng.permutation(np.repeat(kinds, counts, axis=0)) * rng.integers(1, 4)
        predicted, truth = allowable + beams.T.astype(float)
        mistakes = {
            "Those are sound beams that it rejects: wasteful, but safe.": unsafe + 4,
            "Count only the failing beams that the model passes.": unsafe + 7,
            "A prediction equal to the allowable stress passes.": unsafe - 1,
            "A true stress equal to the allowable stress does not fail.": unsafe + 2,
        }
        expect(answer.unsafe_passes(predicted, truth, allowable), unsafe, mistakes)
