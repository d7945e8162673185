import numpy as np
import pytest

from nnmech import nn
from nnmech.grading import expect, require

pytestmark = pytest.mark.without("nnmech.nn", "scipy", "sklearn")

NAMES = "w1", "c1", "w2", "c2"


class TanhWithoutSlope(nn.Tanh):
    def slope(self, z, a):
        return np.ones_like(z)


class TanhWithSlopeFromZ(nn.Tanh):
    def slope(self, z, a):
        return 1 - z**2


class TanhWithSlopeOfTanh(nn.Tanh):
    def slope(self, z, a):
        return 1 - np.tanh(a) ** 2


WRONG_SLOPES = {
    "The slope of tanh is missing from the hidden layer's δ.": TanhWithoutSlope,
    "The slope of tanh was worked out from its input, not its output.": (
        TanhWithSlopeFromZ
    ),
    "In the slope, tanh was applied twice: `a` has been through it already.": (
        TanhWithSlopeOfTanh
    ),
}


def by_the_library(inputs, targets, w1, c1, w2, c2, activation="tanh"):
    network = nn.Network([w1.shape[1], len(w1), 1], activation)
    network.parameters = [*w1.ravel(), *c1, *w2, c2]
    gradient = nn.Objective(network).gradient(inputs, targets[:, None])
    by_w1, *others = np.split(gradient, np.cumsum([w1.size, c1.size, w2.size]))
    return by_w1.reshape(w1.shape), *others


def some_problem(rng, rows, columns, neurons):
    """Inputs, targets and parameters, with no derivative that rounding would erase."""
    shapes = (rows, columns), rows, (neurons, columns), neurons, neurons
    while True:
        arrays = [rng.uniform(0.1, 0.9, s) * rng.choice([-1, 1], s) for s in shapes]
        problem = *(array.round(2) for array in arrays), round(rng.uniform(2, 3), 2)
        if all(np.abs(part).max() > 0.1 for part in by_the_library(*problem)):
            return problem


def derivatives(answer, problem):
    returned = answer.loss_gradient(*problem)
    four = isinstance(returned, list | tuple) and len(returned) == 4
    require(four, "Return four derivatives: by w1, c1, w2 and c2.")
    return returned


def try_out(answer, problem, names):
    returned, rows = derivatives(answer, problem), len(problem[0])
    gradient = by_the_library(*problem)
    slips = {h: by_the_library(*problem, tanh()) for h, tanh in WRONG_SLOPES.items()}
    for number in map(NAMES.index, names):
        right = gradient[number]
        mistakes = {
            "The sign is wrong: a residual is prediction minus target.": -right,
            "The loss is a mean, so divide by the number of rows.": rows * right,
            "That is averaged over the rows twice. Once is enough.": right / rows,
            "The half in the loss cancels the 2 of the square.": 2 * right,
            "That is the transpose. w1 has one row per neuron.": right.T,
            **{hint: slip[number] for hint, slip in slips.items()},
        }
        what = f"the derivative by {NAMES[number]}"
        expect(returned[number], right, mistakes, what=what)


def test_one_neuron_and_one_row(answer, rng):
    """One neuron and one row, as in the chapter."""
    try_out(answer, some_problem(rng, 1, 1, 1), reversed(NAMES))


@pytest.mark.points(2)
def test_output_layer(answer, rng):
    """The output layer, with several neurons and rows."""
    for sizes in (3, 2, 4), (7, 3, 2):
        try_out(answer, some_problem(rng, *sizes), ["w2", "c2"])


@pytest.mark.points(2)
def test_hidden_layer(answer, rng):
    """The hidden layer, by the chain rule, with several neurons and rows."""
    for sizes in (3, 2, 4), (3, 3, 3), (30, 4, 8):
        try_out(answer, some_problem(rng, *sizes), ["w1", "c1"])
    inputs, targets, *parameters = some_problem(rng, 3, 2, 4)
    problem = inputs, 1e15 * targets, *parameters
    right = by_the_library(*problem)[0]
    expect(
        derivatives(answer, problem)[0],
        right,
        what="the derivative by w1",
        hint="It is right for a small loss, but not for one so large that finite "
        "differences drown in its rounding. The chain rule is exact for both.",
        atol=1e-4 * np.abs(right).max(),
    )
