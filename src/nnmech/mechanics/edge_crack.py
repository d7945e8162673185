"""A strip in tension with a crack in one edge.

Examples:
    >>> from nnmech.mechanics.edge_crack import EdgeCrack
    >>> strip = EdgeCrack(width_mm=60, crack_mm=12, stress_MPa=100)
    >>> round(strip.results().K_I_MPa_sqrt_m, 1)
    26.5
"""

from dataclasses import dataclass, replace
from math import log10, prod, sqrt
from typing import ClassVar, NamedTuple

import numpy as np

from nnmech.mechanics.design import Ranges
from nnmech.mechanics.handbook import paris_life, tada_intensity
from nnmech.mechanics.mesh import MAX_ELEMENTS, Array, graded, grid_mesh
from nnmech.mechanics.problem import Problem
from nnmech.mechanics.solver import Model, Solution, Solver, solve

#: The strip's life ends when the crack has crossed this share of its width.
FINAL_CRACK = 0.6


class CrackResults(NamedTuple):
    """The outputs of a cracked strip."""

    U_max_mm: float  #: The largest displacement, measured from the crack's tip.
    J_N_per_mm: float  #: The energy released per area of new crack.
    K_I_MPa_sqrt_m: float  #: The stress intensity factor, √(EJ).
    N_f_cycles: float  #: Cycles from zero to σ until the crack reaches 0.6 W.


@dataclass(frozen=True, kw_only=True)
class EdgeCrack(Problem):
    """A strip three widths long. By symmetry, the half above the crack is modelled."""

    width_mm: float = 50.0  #: The full width W.
    crack_mm: float = 15.0  #: The crack's length a.
    stress_MPa: float = 100.0  #: σ, pulling on the strip's ends.
    paris_C: float = 1e-11  #: C of Paris's law, in m per cycle with K in MPa√m.
    paris_m: float = 3.0  #: The exponent m of Paris's law.
    mesh_mm: float = 0.08  #: The size of the elements at the crack's tip.

    RANGES: ClassVar[Ranges] = {
        "width_mm": (50, 80),
        "crack_mm": (6, 25),
        "modulus_MPa": (190_000, 215_000),
        "poisson": (0.25, 0.35),
        "stress_MPa": (40, 120),
        "mesh_mm": (0.04, 0.1),
    }

    def _check_together(self) -> None:
        if self.crack_mm >= self.width_mm:
            raise ValueError(
                f"the crack cuts the strip in two: crack_mm ({self.crack_mm:g}) must "
                f"be less than width_mm ({self.width_mm:g})"
            )
        if not 0.001 <= self.crack_mm / self.width_mm <= 0.95:
            raise ValueError("crack_mm must be 0.001 to 0.95 times width_mm")
        if self.mesh_mm > self._clearance / 10:
            raise ValueError(
                f"mesh_mm ({self.mesh_mm:g}) must be at most a tenth of the distance "
                f"from the crack's tip to the nearer edge ({self._clearance:g} mm)"
            )
        cracks = self.crack_mm, FINAL_CRACK * self.width_mm
        decades = np.log10(tada_intensity(self.stress_MPa, cracks, self.width_mm))
        if abs(log10(self.paris_C)) + self.paris_m * (max(abs(decades)) + 0.1) > 280:
            raise ValueError(
                f"paris_C ({self.paris_C:g}) and paris_m ({self.paris_m:g}) give a "
                "rate of growth too large or too small to compute"
            )

    def _grid_lines(self) -> tuple[Array, Array]:
        return _grid_lines(self.width_mm, self.crack_mm, self.mesh_mm)

    def model(self) -> Model:
        mesh = grid_mesh(*self._grid_lines())
        bottom, top = mesh.grid[:, 0], mesh.grid[:, -1]

        # The uncracked ligament stays on the line of symmetry; the crack is free.
        ligament = bottom[mesh.nodes[bottom, 0] >= 0]
        fixed = np.zeros(mesh.nodes.shape, dtype=bool)
        fixed[ligament, 1] = True
        fixed[ligament[0], 0] = True

        forces = np.zeros(mesh.nodes.shape)
        forces[top, 1] = self.stress_MPa * mesh.edge_shares(top)
        return Model(mesh, self.modulus_MPa, self.poisson, fixed, forces)

    def results(self, solver: Solver = solve) -> CrackResults:
        def intensity(crack_mm: float) -> float:
            grown = self._grown(crack_mm)
            return self._intensity(grown.j_integral(solver(grown.model())))

        solution = solver(self.model())
        j = self.j_integral(solution)
        final = FINAL_CRACK * self.width_mm
        life = paris_life(intensity, self.crack_mm, final, self.paris_C, self.paris_m)
        return CrackResults(solution.largest_displacement, j, self._intensity(j), life)

    def j_integral(self, solution: Solution, reach: float = 0.6) -> float:
        """J in N/mm, as an integral over a ring of material round the tip.

        J = ∫ (σᵢⱼ ∂uᵢ/∂x − w δₓⱼ) ∂q/∂xⱼ dA, where w is the strain energy density
        and the weight q falls from 1 inside the ring to 0 outside it.

        Args:
            solution: The solution of this case's model.
            reach: The ring's outer radius, as a share of the distance from the tip
                to the nearer edge. Its inner radius is half of that.
        """
        if not 0 < reach <= 1:
            raise ValueError(f"reach must be above 0 and at most 1, not {reach:g}")
        mesh = solution.model.mesh
        corners = np.linalg.norm(mesh.nodes[mesh.elements[:, :4]], axis=2)
        q = np.clip(2 - 2 * corners / (reach * self._clearance), 0, 1)
        q = np.hstack([q, (q + np.roll(q, -1, axis=1)) / 2])  # Linear along the sides.

        gradients, areas = mesh.gauss_points
        values = np.dstack([solution.displacements[mesh.elements], q])
        (du_dx, du_dy), (dv_dx, dv_dy), (dq_dx, dq_dy) = (
            gradients @ values[:, None]
        ).transpose(3, 2, 0, 1)
        xx, yy, xy = solution.gauss_stress.transpose(2, 0, 1)
        energy = (xx * du_dx + yy * dv_dy + xy * (du_dy + dv_dx)) / 2
        integrand = (xx * du_dx + xy * dv_dx - energy) * dq_dx
        integrand += (xy * du_dx + yy * dv_dx) * dq_dy
        return 2 * float(np.sum(integrand * areas))  # The model is half the strip.

    def _grown(self, crack: float) -> "EdgeCrack":
        """The strip later in its life, with the nearest mesh that suits its crack."""
        width = self.width_mm
        size = min(self.mesh_mm, min(crack, width - crack) / 10)
        while prod(len(x) - 1 for x in _grid_lines(width, crack, size)) > MAX_ELEMENTS:
            size *= 1.1
        return replace(self, crack_mm=crack, mesh_mm=size)

    @property
    def _clearance(self) -> float:
        return min(self.crack_mm, self.width_mm - self.crack_mm)

    def _intensity(self, j: float) -> float:
        return sqrt(self.modulus_MPa * j / 1000)  # From MPa√mm to MPa√m.


def _grid_lines(width: float, crack: float, size: float) -> tuple[Array, Array]:
    # The tip is the origin, and the elements grow away from it.
    growth = 1 + 2.5 * (size / min(crack, width - crack)) ** 0.25
    behind, ahead = graded(crack, size, growth), graded(width - crack, size, growth)
    return np.append(-behind[:0:-1], ahead), graded(1.5 * width, size, growth)
