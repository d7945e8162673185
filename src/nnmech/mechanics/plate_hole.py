"""A plate in tension with a hole in its middle.

Examples:
    >>> from nnmech.mechanics.plate_hole import PlateWithHole
    >>> plate = PlateWithHole(width_mm=100, diameter_mm=30, stress_MPa=100)
    >>> round(plate.results().mises_max_MPa / 100, 1)  # Howland's Kt is 3.36.
    3.4
"""

from dataclasses import dataclass
from math import atan, log, pi
from typing import ClassVar, NamedTuple

import numpy as np

from nnmech.mechanics.design import Ranges
from nnmech.mechanics.mesh import Array, element_count, graded, grid_mesh
from nnmech.mechanics.problem import Problem
from nnmech.mechanics.solver import Model, Solver, solve, von_mises


class PlateResults(NamedTuple):
    """The outputs of a plate with a hole."""

    U_max_mm: float  #: The largest displacement, measured from the plate's centre.
    mises_max_MPa: float  #: The largest von Mises stress at a node.


@dataclass(frozen=True, kw_only=True)
class PlateWithHole(Problem):
    """A plate three widths long. By symmetry, a quarter of it is modelled."""

    width_mm: float = 100.0  #: The full width W.
    diameter_mm: float = 30.0  #: The hole's diameter d.
    stress_MPa: float = 100.0  #: σ, pulling on the plate's ends.
    mesh_mm: float = 0.8  #: The size of the elements where the stress peaks.

    RANGES: ClassVar[Ranges] = {
        "width_mm": (80, 120),
        "diameter_mm": (15, 40),
        "modulus_MPa": (70_000, 210_000),
        "poisson": (0.25, 0.35),
        "stress_MPa": (40, 120),
        "mesh_mm": (0.5, 1.0),
    }

    def _check_together(self) -> None:
        if self.diameter_mm >= self.width_mm:
            raise ValueError(
                f"the hole does not fit: diameter_mm ({self.diameter_mm:g}) must be "
                f"less than width_mm ({self.width_mm:g})"
            )
        if not 0.001 <= self.diameter_mm / self.width_mm <= 0.95:
            raise ValueError("diameter_mm must be 0.001 to 0.95 times width_mm")
        if self.mesh_mm > self.diameter_mm / 8:
            raise ValueError(
                f"mesh_mm ({self.mesh_mm:g}) must be at most an eighth of diameter_mm "
                f"({self.diameter_mm:g}), or the elements cannot follow the hole"
            )

    def _grid_lines(self) -> tuple[Array, Array]:
        radius, side, end = self.diameter_mm / 2, self.width_mm / 2, 1.5 * self.width_mm
        corner, step = atan(end / side), self.mesh_mm / radius
        rings = graded(1, step / log(max(side / radius, 2)), 1 + min(4 * step, 0.2))
        to_side = graded(corner, step, 1 + 2 * step)
        count = element_count((pi / 2 - corner) / np.diff(to_side)[-1])
        to_end = np.linspace(corner, pi / 2, count + 1)
        return rings, np.append(to_side, to_end[1:])

    def model(self) -> Model:
        radius, side, end = self.diameter_mm / 2, self.width_mm / 2, 1.5 * self.width_mm

        # Rays run from the hole to the outline, and one of them to its corner.
        def on_ray(share: Array, angle: Array) -> tuple[Array, Array]:
            outline = 1 / np.maximum(np.cos(angle) / side, np.sin(angle) / end)
            distance = radius * (outline / radius) ** share
            return distance * np.cos(angle), distance * np.sin(angle)

        rings, angles = self._grid_lines()
        mesh = grid_mesh(rings, angles, on_ray)

        # No point may cross either line of symmetry.
        fixed = np.zeros(mesh.nodes.shape, dtype=bool)
        fixed[mesh.grid[:, 0], 1] = True
        fixed[mesh.grid[:, -1], 0] = True

        at_corner = np.argmin(abs(angles - atan(end / side)))
        loaded = mesh.grid[-1, 2 * at_corner :]
        forces = np.zeros(mesh.nodes.shape)
        forces[loaded, 1] = self.stress_MPa * mesh.edge_shares(loaded)
        return Model(mesh, self.modulus_MPa, self.poisson, fixed, forces)

    def results(self, solver: Solver = solve) -> PlateResults:
        solution = solver(self.model())
        return PlateResults(
            U_max_mm=solution.largest_displacement,
            mises_max_MPa=float(von_mises(solution.nodal_stress).max()),
        )
