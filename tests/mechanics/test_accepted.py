"""A case that is accepted can be solved."""

from dataclasses import fields

import numpy as np
import pytest

from nnmech.mechanics import edge_crack, handbook, mesh
from nnmech.mechanics.cantilever import Cantilever
from nnmech.mechanics.edge_crack import EdgeCrack
from nnmech.mechanics.plate_hole import PlateWithHole


def draw(problem, random):
    """Inputs up to their limits and past them, with many right at a limit."""

    def between(low, high):
        inside = low * (high / low) ** random.uniform(-0.1, 1.1)
        return random.choice([low, high, inside], p=[0.15, 0.15, 0.7])

    wide = 1e18 if random.random() < 0.3 else 10
    inputs = {
        field.name: field.default * between(1 / wide, wide)
        for field in fields(problem)
        if isinstance(field.default, float)
    }
    inputs["poisson"] = random.choice([0, 0.5, random.uniform(0, 0.5)])
    if problem is Cantilever:
        inputs["support"] = random.choice(["free", "guided"])
        inputs["length_mm"] = inputs["height_mm"] * between(2, 200)
        return inputs | {"mesh_mm": inputs["height_mm"] * between(0.01, 100)}
    width = inputs["width_mm"]
    size = width * random.choice([between(0.001, 0.95), random.uniform(0.3, 0.95)])
    if problem is PlateWithHole:
        return inputs | {"diameter_mm": size, "mesh_mm": size * between(1e-3, 1 / 8)}
    tip = min(size, width - size) * between(1e-4, 0.1)
    return inputs | {"crack_mm": size, "mesh_mm": tip, "paris_m": between(0.1, 100)}


@pytest.mark.parametrize("problem", [Cantilever, PlateWithHole, EdgeCrack])
def test_whatever_is_accepted_gives_finite_results(problem, monkeypatch):
    for module in mesh, edge_crack:  # So that meshes at the limit are quick to solve.
        monkeypatch.setattr(module, "MAX_ELEMENTS", 400)
    random, solved = np.random.default_rng(0), 0
    while solved < 100:
        try:
            case = problem(**draw(problem, random))
        except ValueError:
            continue
        results, solved = case.results(), solved + 1
        assert np.isfinite(results).all(), case
        assert results.U_max_mm > 0, case
        if problem is EdgeCrack and case.crack_mm < 0.599 * case.width_mm:
            assert results.N_f_cycles > 0, case


def test_a_mesh_that_suits_the_crack_only_before_it_grows_gives_the_handbooks_life():
    life = EdgeCrack(width_mm=50, crack_mm=24, mesh_mm=2.3).results().N_f_cycles
    tada = handbook.paris_life(lambda a: handbook.tada_intensity(100, a, 50), 24, 30)
    assert life == pytest.approx(tada, rel=0.1)  # So coarse a mesh has K 2% too low.


@pytest.mark.parametrize("problem", [Cantilever, PlateWithHole, EdgeCrack])
def test_too_fine_a_mesh_is_refused_at_once(problem):
    with pytest.raises(ValueError, match="give a larger mesh_mm"):
        problem(mesh_mm=1e-5)
