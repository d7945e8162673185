from itertools import pairwise

import numpy as np
import pytest

from nnmech.grading import expect


def random_layers(rng, sizes):
    def signed(*shape):
        return (rng.uniform(0.3, 1.5, shape) * rng.choice([-1, 1], shape)).round(2)

    return [(signed(out, into), signed(out)) for into, out in pairwise(sizes)]


def measure(layers):
    """The weights and biases, found by sending zero and the unit vectors through."""
    inputs = layers[0][0].shape[1]
    points = np.vstack([np.zeros(inputs), np.eye(inputs)])
    for weights, biases in layers:
        points = points @ weights.T + biases
    return (points[1:] - points[0]).T, points[0]


def test_weights_of_two_layers(answer, rng):
    """The weights of two layers."""
    (w1, _), (w2, _) = layers = random_layers(rng, [2, 2, 2])
    weights, _ = answer.collapse(layers)
    mistakes = {
        "The matrices are in the wrong order: the later one goes on the left.": w1 @ w2,
        "`*` multiplies entry by entry. A matrix product is written `@`.": w1 * w2,
    }
    expect(weights, measure(layers)[0], mistakes, what="the weights")


def test_biases_of_two_layers(answer, rng):
    """The biases of two layers."""
    (_, c1), (_, c2) = layers = random_layers(rng, [2, 2, 2])
    _, biases = answer.collapse(layers)
    mistakes = {
        "The first biases pass through the second layer's weights.": c1 + c2,
        "The second layer's own biases are missing.": measure(layers)[1] - c2,
        "The first layer's biases are missing.": c2,
    }
    expect(biases, measure(layers)[1], mistakes, what="the biases")


@pytest.mark.points(2)
def test_any_depth(answer, rng):
    """Any number of layers, of any widths."""
    for depth in 1, 3, 6:
        layers = random_layers(rng, rng.integers(2, 6, depth + 1))
        expect(answer.collapse(layers), measure(layers))


@pytest.mark.points(2)
def test_physical_units(answer, rng):
    """The layer for raw inputs."""
    for sizes in [2, 1], [4, 3], [3, 3]:
        ((w, c),) = random_layers(rng, sizes)
        mean, spread = rng.uniform([[2], [1.3]], [[12], [2.9]], (2, sizes[0])).round(1)
        weights, biases = answer.in_physical_units(w, c, mean, spread)
        mistakes = {"Standardising divides by the spread.": w * spread}
        expect(weights, w / spread, mistakes, what="the weights")
        mistakes = {
            "Subtracting the mean changes the biases.": c,
            "The mean is divided by the spread too.": c - w @ mean,
            "The mean is subtracted, not added.": c + w @ (mean / spread),
        }
        expect(biases, c - w @ (mean / spread), mistakes, what="the biases")
