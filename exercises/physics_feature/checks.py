import numpy as np
import pytest

from nnmech import reference
from nnmech.grading import expect, numbers
from nnmech.mechanics.beam import bending_stress

pytestmark = pytest.mark.without("nnmech.mechanics")


def q_of(X):
    return bending_stress(*np.transpose(X)) / 6


def some_beams(rng, rows, slope=6.0, intercept=0.0):
    X = reference.sample(rows, seed=rng.integers(2**32)).inputs.round(1)
    stress = slope * q_of(X) + intercept + rng.normal(0, 0.4, rows)
    return reference.Beams(X, stress.round(2))


def rmse(predicted, stress):
    return np.sqrt(np.mean((predicted - stress) ** 2))


@pytest.mark.points(3)
def test_feature(answer, rng):
    """q = FL/(bh²) for each beam."""
    for rows in 3, 4, 1, 50:
        X = some_beams(rng, rows).inputs
        q, (_, _, b, h) = q_of(X), X.T
        mistakes = {
            "The height must be squared.": q * h,
            "Width and height are swapped: the columns are F, L, b, h.": q * h / b,
            "It multiplies by h². Put the denominator in brackets.": q * h**4,
            "Square only the height, not the width.": q / b,
            "The stress goes with 1/h². It is the stiffness that goes with h³.": q / h,
            "Leave out the 6. Finding it is the job of the fit.": 6 * q,
        }
        expect(answer.physics_feature(X), q, mistakes)


@pytest.mark.points(3)
def test_line(answer, rng):
    """The slope and the intercept, whatever the supports."""
    for slope in rng.uniform(0.7, 4), 6, rng.uniform(0.7, 4):
        X, stress = some_beams(rng, 12, slope, intercept=rng.uniform(1, 3))
        q = q_of(X)
        slope = np.cov(q, stress)[0, 1] / np.var(q, ddof=1)
        right = np.array([slope, stress.mean() - slope * q.mean()])
        mistakes = {
            "Return the slope first, and then the intercept.": right[::-1],
            "That is q against the stress. Swap them.": np.polyfit(stress, q, 1),
            "Fit the intercept too, instead of forcing it to 0.": (
                q @ stress / (q @ q),
                0,
            ),
            "Fit the line to these beams, whose slope is not 6.": (6, 0),
        }
        expect(answer.fit_line(X, stress), right, mistakes, rtol=2e-3, atol=0.04)


@pytest.mark.points(2)
def test_comparison(answer, rng):
    """Both models are scored on the test beams."""
    slope = rng.uniform(0.7, 1.4)
    # The test beams lie off the training beams' line, so that any peeking shows.
    training = some_beams(rng, 8, slope, intercept=rng.uniform(4, 6))
    test = some_beams(rng, 6, slope + 1.5, intercept=6)

    def predict(X):
        return 0.9 * slope * q_of(X) - 3

    def line_error(fitted_on, scored_on, keep=(1, 1)):
        line = np.polyfit(q_of(fitted_on[0]), fitted_on[1], 1) * keep
        return rmse(np.polyval(line, q_of(scored_on[0])), scored_on[1])

    line, network = numbers(answer.line_against_network(predict, training, test), (2,))
    right = line_error(training, test), rmse(predict(test.inputs), test.stress)
    both = [np.concatenate(pair) for pair in zip(training, test, strict=True)]
    mistakes = {
        "The line was fitted to the test beams.": line_error(test, test),
        "The test beams must take no part in the fit.": line_error(both, test),
        "That is the line's training error.": line_error(training, training),
        "The line's predictions lack its intercept.": line_error(
            training, test, (1, 0)
        ),
        "That is the mean squared error. Take its root.": right[0] ** 2,
        "Return the line's error first.": right[1],
    }
    # A rounded slope may move it by 1%, but a hint needs a closer match than that.
    if line != pytest.approx(right[0], rel=0.01):
        expect(line, right[0], mistakes, what="the line's RMSE")
    mistakes = {
        "That is the network's training error.": rmse(
            predict(training[0]), training[1]
        ),
        "That is the mean squared error. Take its root.": right[1] ** 2,
    }
    expect(network, right[1], mistakes, what="the network's RMSE")
