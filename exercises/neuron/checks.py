import numpy as np
import pytest

from nnmech.grading import expect, numbers

pytestmark = pytest.mark.without("nnmech.nn")


def test_weighted_sum(answer, rng):
    """Without a bias, the output is tanh of the weighted sum."""
    inputs = rng.normal(size=(5, 4)).round(1)
    weights = rng.uniform(0.1, 0.6, 4).round(2)
    z, bent_first = inputs @ weights, np.tanh(inputs * weights).sum(axis=1)
    mistakes = {
        "That is the weighted sum z. Pass it through tanh.": z,
        "Add up the products first, and take tanh once, of their sum.": bent_first,
    }
    expect(answer.neuron_output(inputs, weights, 0.0), np.tanh(z), mistakes)


@pytest.mark.points(2)
def test_bias(answer, rng):
    """The bias is part of the sum, for any number of rows and inputs."""
    for rows, columns in (5, 4), (6, 2), (4, 4), (40, 7):
        inputs = rng.normal(size=(rows, columns)).round(1)
        weights = rng.uniform(-0.6, 0.6, columns).round(2)
        bias = round(rng.uniform(0.2, 0.9), 2)
        z = inputs @ weights
        mistakes = {
            "The bias is missing from the sum.": np.tanh(z),
            "Add the bias before the activation, not after it.": np.tanh(z) + bias,
            "Add the bias once, not once for each input.": np.tanh(z + columns * bias),
        }
        expect(answer.neuron_output(inputs, weights, bias), np.tanh(z + bias), mistakes)


@pytest.mark.points(2)
def test_step(answer, rng):
    """The step stands at the centre, with the slope asked for."""
    for side, direction in (1, 1), (1, -1), (-1, 1):
        centre = side * round(rng.uniform(0.3, 0.9) + rng.integers(2), 2)
        slope = direction * round(rng.uniform(1.5, 6), 2)
        weight, bias = numbers(answer.place_step(centre, slope), (2,))
        mistakes = {"Return the weight first, and then the bias.": -slope * centre}
        expect(weight, slope, mistakes, what="the weight")
        mistakes = {
            "The sign of the bias is wrong: this step is at −centre.": slope * centre,
            "Where the step stands depends on the weight too.": -centre,
        }
        expect(bias, -slope * centre, mistakes, what="the bias")
