import pytest

from nnmech.grading import expect, numbers, require

pytestmark = pytest.mark.without("nnmech.mechanics")


@pytest.mark.parametrize("largest", [20, 80], ids=["thin", "thick"])
def test_polar_moment(answer, solution, rng, largest):
    diameter = rng.uniform(10, largest)
    right = solution.polar_moment(diameter)
    expect(answer.polar_moment(diameter), right, {"That is for bending.": right / 2})


@pytest.mark.points(3)
def test_twist(answer, solution, rng):
    """The angle of three shafts."""
    shafts = rng.uniform([1e4, 200, 10], [1e5, 900, 40], (3, 3)).round(1).T
    angles = numbers(answer.twist(*shafts), (3,))
    require(all(angles > 0), "The shaft turns with the torque.")
    expect(angles, solution.twist(*shafts))
