from fractions import Fraction

import numpy as np
import pytest

from nnmech.grading import expect, numbers

pytestmark = pytest.mark.without("nnmech.discovery", "scipy", "sklearn")


def power_product(exponents):
    return lambda table: 3 * np.prod(np.asarray(table) ** exponents, axis=-1)


@pytest.mark.points(2)
def test_exponents(answer, rng):
    """The exponents of a power product, and the local ones of a sum."""
    for size in 4, 2:
        exponents = rng.choice([-2, -1, 1 / 3, 0.8, 1, 3], size)
        point, predict = rng.uniform(2, 9, size).round(1), power_product(exponents)
        slopes = exponents * predict(point) / point
        mistakes = {
            "Those are the plain derivatives. Take logarithms of both sides.": slopes,
            "Going up and down changes the input twice over.": 2 * exponents,
            "Every slope is zero, as if the two cases that you compare were the same. "
            "Each needs its own copy of the point.": np.zeros(size),
        }
        found = answer.local_exponents(predict, point.copy())
        expect(found, exponents, mistakes, rtol=0.01)
    a, b = rng.uniform([7, 1.2], [9, 1.4]).round(2)
    expect(
        answer.local_exponents(
            lambda table: np.sum(np.asarray(table) ** [1, 3], axis=-1), np.array([a, b])
        ),
        np.array([a, 3 * b**3]) / (a + b**3),
        rtol=0.02,
        hint="It is right for a power product. The slopes of a sum vary from place to "
        "place, so they must be measured close to the point.",
    )


def test_units(answer, rng):
    """Inputs that are very small or very large."""
    exponents = rng.choice([-2, -1, 2, 3], 3)
    point = rng.uniform(1, 9, 3).round(1) * [1e-9, 1, 1e10]
    found = numbers(answer.local_exponents(power_product(exponents), point), (3,))
    only_the_extremes = [found[0], exponents[1], found[2]]
    mistakes = {
        "Only the input of ordinary size has the right slope. A step must suit the "
        "size of its input.": only_the_extremes
    }
    expect(found, exponents, mistakes, rtol=0.01)


@pytest.mark.points(2)
def test_simplest(answer, rng):
    """The simplest fraction within the margin."""
    for exponent in 2, -1, 0, 1 / 3, -1.5, 0.8, 1 / 7:
        measured = round(exponent + rng.choice([-1, 1]) * rng.uniform(0.003, 0.006), 4)
        expect(answer.simplest_exponent(measured, 0.008), exponent)
    whole = int(rng.integers(1, 4))
    for offset, margin in (-0.2, 0.25), (0.4, 0.45):
        near = [Fraction(whole + offset).limit_denominator(n) for n in (2, 7)]
        hints = (
            "A whole number lies within the margin too, and its denominator is 1.",
            "With a wide margin the simplest fraction is not the nearest one.",
        )
        mistakes = dict(zip(hints, map(float, near), strict=True))
        expect(answer.simplest_exponent(whole + offset, margin), whole, mistakes)
    for side in 1, -1:
        mistakes = {"Of two with the same denominator, take the nearer.": whole + side}
        expect(answer.simplest_exponent(whole + side / 4, 0.9), whole, mistakes)
    found = answer.simplest_exponent(whole + 0.375, 0.375)
    mistakes = {"A fraction exactly `margin` away is within it.": whole + 0.5}
    expect(found, whole, mistakes)
    exponent = rng.integers(3, 23) / 23
    expect(answer.simplest_exponent(round(exponent, 4), 0.0002), exponent)


def test_constant(answer, rng):
    """The constant, from noisy targets."""
    for exponents in np.array([1.0, -2.0, 0.5]), np.array([-1.0, 1.5]):
        inputs = rng.uniform(1, 4, (12, len(exponents))).round(1)
        feature = np.prod(inputs**exponents, axis=1)
        targets = (rng.uniform(4, 9) * feature + rng.uniform(0, 2, 12)).round(2)
        ratios, slope = targets / feature, np.polyfit(feature, targets, 1)[0]
        mistakes = {
            "The mean of the ratios gives small targets too much say.": ratios.mean(),
            "That has the least squared error in the logarithms, not in the targets.": (
                np.exp(np.log(ratios).mean())
            ),
            "That gets the total right, but not the least squared error.": (
                targets.sum() / feature.sum()
            ),
            "The line must pass through the origin.": slope,
        }
        best = np.linalg.lstsq(feature[:, None], targets)[0][0]
        expect(answer.power_constant(inputs, targets, exponents), best, mistakes)
