"""A beam clamped at one end and loaded across the other.

Examples:
    >>> from nnmech.mechanics.cantilever import Cantilever
    >>> beam = Cantilever(length_mm=220, width_mm=12, height_mm=20, load_N=120)
    >>> round(beam.results().section_stress_MPa)  # Beam theory gives 30 MPa.
    30
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from nnmech.mechanics.design import Ranges
from nnmech.mechanics.mesh import Array, element_count, graded, grid_mesh
from nnmech.mechanics.problem import Problem
from nnmech.mechanics.solver import Model, Solver, solve, von_mises


class CantileverResults(NamedTuple):
    """The outputs of a cantilever."""

    U_max_mm: float  #: The largest displacement.
    section_stress_MPa: float  #: σxx in the top fibre, one height from the clamp.
    #: The largest von Mises stress at an integration point. It lies in a corner of
    #: the clamp, and grows without limit as the mesh is refined.
    clamp_peak_MPa: float


@dataclass(frozen=True, kw_only=True)
class Cantilever(Problem):
    """A beam of rectangular section, 2 to 200 heights long."""

    length_mm: float = 250.0  #: The length L.
    width_mm: float = 12.0  #: b, the thickness of the plane model.
    height_mm: float = 20.0  #: The height h.
    load_N: float = 120.0  #: F, downwards at the tip.
    support: str = "free"  #: The tip is "free" to turn, or "guided" so that it cannot.
    mesh_mm: float = 4.0  #: The size of the elements at the clamp.

    RANGES: ClassVar[Ranges] = {
        "length_mm": (200, 400),
        "width_mm": (8, 16),
        "height_mm": (15, 25),
        "modulus_MPa": (70_000, 210_000),
        "poisson": (0.25, 0.35),
        "load_N": (50, 200),
        "support": ("free", "guided"),
        "mesh_mm": (2, 5),
    }

    def _check_together(self) -> None:
        if not 2 <= self.length_mm / self.height_mm <= 200:
            raise ValueError(
                f"length_mm ({self.length_mm:g}) must be 2 to 200 times "
                f"height_mm ({self.height_mm:g})"
            )

    def _grid_lines(self) -> tuple[Array, Array]:
        length, height = self.length_mm, self.height_mm

        # Square elements from the clamp to the section, then ever longer ones.
        rows = element_count(height / self.mesh_mm)
        square = np.linspace(0, height, rows + 1)
        beyond = height + graded(length - height, height / rows, 1 + 0.4 / rows)
        return np.append(square, beyond[1:]), square - height / 2

    def model(self) -> Model:
        height, mesh = self.height_mm, grid_mesh(*self._grid_lines())
        clamp, tip = mesh.grid[0], mesh.grid[-1]

        fixed = np.zeros(mesh.nodes.shape, dtype=bool)
        fixed[clamp] = True
        fixed[tip, 0] = self.support == "guided"

        # The load is spread over the tip as beam theory's parabola of shear stress.
        mean_shear = self.load_N / (self.width_mm * height)
        shear = 1.5 * mean_shear * (1 - (2 * mesh.nodes[tip, 1] / height) ** 2)
        forces = np.zeros(mesh.nodes.shape)
        forces[tip, 1] = -shear * mesh.edge_shares(tip)
        return Model(mesh, self.modulus_MPa, self.poisson, fixed, forces)

    def results(self, solver: Solver = solve) -> CantileverResults:
        solution = solver(self.model())
        mesh = solution.model.mesh
        top = mesh.grid[:, -1]
        section = top[np.argmin(abs(mesh.nodes[top, 0] - self.height_mm))]
        return CantileverResults(
            U_max_mm=solution.largest_displacement,
            section_stress_MPa=float(solution.nodal_stress[section, 0]),
            clamp_peak_MPa=float(von_mises(solution.gauss_stress).max()),
        )
