import numpy as np
import pytest

from nnmech import nn
from nnmech.grading import expect, numbers, require

pytestmark = pytest.mark.without("nnmech.nn", "scipy", "sklearn")


def gradients(weights, biases, inputs, labels):
    """The book's own backpropagation, as (weights, biases)."""
    network = nn.Network([inputs.shape[1], len(biases)])
    network.parameters = [*weights.ravel(), *biases]
    objective = nn.Objective(network, nn.CrossEntropy())
    gradient = objective.gradient(inputs, np.eye(len(biases))[labels])
    return gradient[: weights.size].reshape(weights.shape), gradient[weights.size :]


def problem(rng, rows, columns, classes):
    """Weights, biases, inputs, and labels in which the last class does not occur."""
    shapes = (classes, columns), classes, (rows, columns)
    arrays = [rng.normal(size=shape).round(1) for shape in shapes]
    arrays[1][-1] += 3  # The class that is never right is likely: no gradient is tiny.
    return *arrays, rng.integers(classes - 1, size=rows)


def pair_of_gradients(answer, arguments):
    got = answer.softmax_gradients(*arguments)
    require(
        isinstance(got, tuple | list) and len(got) == 2,
        "Return a pair: the gradient of the weights, then that of the biases.",
    )
    return got


def test_loss(answer, rng):
    """The loss is the mean of −ln p for the true class."""
    for rows, classes in (2, 3), (4, 4), (30, 2):
        scores = rng.normal(size=(rows, classes)).round(1)
        labels = rng.integers(classes, size=rows)
        loss = nn.CrossEntropy()(scores, np.eye(classes)[labels])
        expect(
            answer.mean_cross_entropy(scores, labels),
            loss,
            {
                "That is the total. Average it over the rows.": loss * rows,
                "Divide by the rows only, not by the classes too.": loss / classes,
                "The logarithm of a probability is negative: change the sign.": -loss,
                "Use the natural logarithm.": loss / np.log(2),
            },
        )


def test_large_scores(answer, rng):
    """Scores in the thousands give a finite, exact loss."""
    scores = rng.normal(size=(3, 3)).round(1) + np.array([[2000], [0], [-2000]])
    scores[1, 0] += 1500
    labels = np.array([0, 1, 2])
    loss = numbers(answer.mean_cross_entropy(scores, labels))
    mistakes = {
        "An exponential overflowed or vanished, and the loss is not a number.": np.nan,
        "The loss is infinite: a number on the way was too large or too small for the "
        "computer.": np.inf,
        # The logarithm of the smallest float is −745, and there are three rows.
        "The loss is far too small. One true class here has a probability no float "
        "can hold, yet its logarithm must be right.": np.clip(
            np.nan_to_num(loss), 1, 260
        ),
    }
    expect(loss, nn.CrossEntropy()(scores, np.eye(3)), mistakes)


@pytest.mark.points(3)
def test_gradients(answer, rng):
    """The gradients agree with backpropagation."""
    for rows, columns, classes in (2, 4, 3), (3, 3, 3), (25, 2, 5):
        arguments = problem(rng, rows, columns, classes)
        slopes, offsets = gradients(*arguments)
        got = pair_of_gradients(answer, arguments)
        names = "the weights' gradient", "the biases' gradient"
        for part, right, name in zip(got, (slopes, offsets), names, strict=True):
            expect(
                part,
                right,
                {
                    "The loss is a mean, so divide by the number of rows.": right
                    * rows,
                    "That is averaged over the rows twice.": right / rows,
                    "The sign is reversed. A gradient points uphill.": -right,
                    "Give each class a row, as the weights do.": right.T,
                },
                what=name,
            )


def test_gradients_of_large_scores(answer, rng):
    """Scores in the thousands give finite gradients."""
    weights, biases, inputs, labels = problem(rng, 4, 2, 3)
    # Two rows are far apart, and so are the scores within a third.
    weights = np.column_stack([weights, [2000, 2000, 2000], [3000, 0, 0]])
    inputs = np.column_stack([inputs, [1, -1, 0, 0], [0, 0, 1, 0]])
    arguments = weights, biases, inputs, labels
    got = pair_of_gradients(answer, arguments)
    for part, right in zip(got, gradients(*arguments), strict=True):
        require(
            np.isfinite(numbers(part, right.shape)).all(),
            "An exponential has left the range of floats. The scores are far apart, "
            "both between rows and within one.",
            expected="finite gradients",
        )
        expect(part, right, atol=1e-3)


@pytest.mark.points(2)
def test_screening(answer, rng):
    """Dangerous and wasteful mistakes are counted apart, at any threshold."""
    # Two failures that look sound, a sound beam in doubt, and a mistaken limit.
    kinds = np.array(
        [[0.8, 0.1, 0.1], [0.625, 0.125, 0.25], [0.4, 0.3, 0.3], [0.1, 0.1, 0.8]]
    )
    passed_1, passed_2, doubted = rng.integers([1, 1, 7], [4, 4, 10])
    rows = rng.permutation(np.repeat([0, 1, 2, 3], [passed_1, passed_2, doubted, 2]))
    probabilities, labels = kinds[rows], np.array([1, 2, 0, 1])[rows]
    passed = passed_1 + passed_2
    for threshold, counts, mistakes in (
        (
            0.5,
            (passed, doubted),
            {
                "Put the failing beams that were passed first.": (doubted, passed),
                "Go by the threshold, not by the most probable class.": (passed, 0),
                "Every class but 0 is a failure.": (passed_1, doubted),
            },
        ),
        (0.3, (passed, 0), {"Use the threshold that is given.": (passed, doubted)}),
        (0.9, (0, doubted), {}),
        (
            0.625,
            (passed_1, doubted),
            {
                "A probability equal to the threshold is not above it.": (
                    passed,
                    doubted,
                )
            },
        ),
    ):
        found = answer.screening_mistakes(probabilities, labels, threshold)
        expect(found, counts, mistakes)
    found = answer.screening_mistakes(probabilities, labels, 0.4)
    expect(found, (passed, doubted), what="with sound beams right at the threshold")
