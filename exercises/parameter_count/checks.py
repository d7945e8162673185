from itertools import pairwise

import numpy as np
import pytest

from nnmech import nn, reference
from nnmech.grading import expect, numbers, require

own_work = pytest.mark.without("nnmech.nn")


def try_counting(answer, sizes):
    right = nn.count_parameters(sizes)
    weights = sum(inputs * neurons for inputs, neurons in pairwise(sizes))
    mistakes = {
        "That counts only the weights. Every neuron has a bias too.": weights,
        "The output neurons have biases too.": right - sizes[-1],
        "The inputs are not neurons, so they have no biases.": right + sizes[0],
        "A bias belongs to a neuron, not to an input.": weights + sum(sizes[:-1]),
        "The last layer is missing.": right - (sizes[-2] + 1) * sizes[-1],
        "Count one bias for each neuron, not for each layer.": weights + len(sizes) - 1,
    }
    expect(answer.count_parameters(sizes), right, mistakes)


@own_work
@pytest.mark.points(2)
def test_networks_for_the_beam(answer, rng):
    """Networks with four inputs, two hidden layers and one output."""
    for hidden in [16, 16], *rng.integers(5, 200, (4, 2)).tolist():
        try_counting(answer, [4, *hidden, 1])


@own_work
@pytest.mark.points(2)
def test_any_network(answer, rng):
    """Any number of inputs, layers and outputs."""
    for depth in 3, 1, 7, 2, 0:
        ends = rng.choice(range(2, 10), 2, replace=False).tolist()
        try_counting(answer, [ends[0], *rng.integers(20, 300, depth).tolist(), ends[1]])


class Trial:
    """Stands in for training, with a model whose errors are known."""

    def __init__(self, rng):
        self.asked, self.factor = [], rng.uniform(0.7, 0.9)
        self.validation = reference.sample(5, seed=rng.integers(2**32))
        self.test = reference.sample(6, seed=rng.integers(2**32))

    def train(self, layer_sizes):
        self.asked.append(list(layer_sizes))
        return self.predict

    def predict(self, inputs):
        load, length, width, height = np.asarray(inputs, dtype=float).T
        return self.factor * 6 * load * length / (width * height**2)

    def score(self, answer, hidden):
        return answer.score_design(hidden, self.train, self.validation, self.test)


def test_the_network_that_is_trained(answer, rng):
    """The design is trained once, with its inputs and its output."""
    for depth in 2, 1, 3:
        trial, hidden = Trial(rng), tuple(rng.integers(2, 64, depth).tolist())
        numbers(trial.score(answer, hidden), (2,))
        require(len(trial.asked) == 1, "Call train once, and keep what it returns.")
        mistakes = {
            "train needs all the sizes, with the inputs and the output.": hidden
        }
        expect(trial.asked[0], [4, *hidden, 1], mistakes, what="the sizes for train")


@pytest.mark.points(2)
def test_the_two_errors(answer, rng):
    """The validation RMSE and the test RMSE."""
    trial = Trial(rng)
    errors = [trial.predict(x) - y for x, y in (trial.validation, trial.test)]
    rmse = np.array([np.sqrt(np.mean(error**2)) for error in errors])
    mistakes = {
        "Those are mean squared errors. Take the root, to get MPa.": rmse**2,
        "Return the validation error first, and then the test error.": rmse[::-1],
        "Each error needs its own beams.": rmse[[0, 0]],
        "The validation error needs the validation beams.": rmse[[1, 1]],
        "Square the errors before you average them.": [abs(e).mean() for e in errors],
        "Those are standard deviations, which leave out a bias that all the errors "
        "share.": [e.std() for e in errors],
        "Take the mean of the squares, not their sum.": [
            np.linalg.norm(e) for e in errors
        ],
    }
    expect(trial.score(answer, (16, 16)), rmse, mistakes)


def test_the_choice(answer, rng):
    """The validation error makes the choice."""
    # Each way of choosing picks a different design.
    errors = np.array([[0.4, 0.8], [0.7, 0.3], [0.5, 0.4], [0.9, 0.9]])
    hints = (
        "That design has the lowest test error, which must not choose.",
        "Use the validation error alone, not a mixture of the two.",
        "The best design has the smallest error, not the largest.",
    )
    widths = np.sort(rng.choice(range(10, 65), 4, replace=False))
    trials = []
    for turn in range(4):  # Every design gets every name, and every place.
        names = [f"{n}-{n}" for n in np.roll(widths, turn)]
        pairs = (errors * rng.uniform(0.5, 4)).round(3).tolist()
        scores = {names[n]: tuple(pairs[n]) for n in np.roll(range(4), turn)}
        trials.append((scores, names, answer.best_design(scores)))
    for scores, names, _ in trials:
        # One choice could be chance, so a hint must explain them all.
        mistakes = {
            hint: names[n]
            for n, hint in enumerate(hints, 1)
            if all(str(chosen) == listed[n] for _, listed, chosen in trials)
        }
        expect(answer.best_design(scores), names[0], mistakes)
    first, second = (
        answer.best_design({"16-16": (0.5, a), "32-32": (0.5, b)})
        for a, b in ((0.4, 0.6), (0.6, 0.4))
    )
    require(
        first == second,
        "The validation errors tie, and swapping the test errors changed the choice.",
        expected=f"{first!r}, as before the swap",
    )
