"""Linear elasticity in plane stress, in N, mm and MPa.

This is the solver that ``nnmech sweep`` calls ``scikit-fem``. It is our own assembly on
scikit-fem's elements: that library gives the shape functions, the mapping and the
integration points. The stiffness matrix is built here, and SciPy solves the system.

Examples:
    >>> from nnmech.mechanics.solver import solve
    >>> from nnmech.mechanics.cantilever import Cantilever
    >>> solution = solve(Cantilever(length_mm=250, load_N=120).model())
    >>> round(solution.largest_displacement, 2)
    0.37
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded
from threadpoolctl import ThreadpoolController

from nnmech.mechanics.mesh import Array, Mesh

_THREADS = ThreadpoolController()
_ROW, _COLUMN = np.triu_indices(16)
#: So many elements' matrices are made at once, and stay in the processor's cache.
_BLOCK = 128


@dataclass(frozen=True, eq=False)
class Model:
    """All that a solver needs: a mesh, a material, supports and loads."""

    mesh: Mesh  #: The nodes and elements.
    modulus: float  #: Young's modulus E, in MPa.
    poisson: float  #: Poisson's ratio ν.
    fixed: NDArray[np.bool_]  #: Shape (nodes, 2), true where u or v is held at zero.
    forces: Array  #: Shape (nodes, 2), with the nodal forces, in N per mm of thickness.

    def __post_init__(self) -> None:
        # Solvers do not always notice this, and return huge displacements instead.
        x, y = self.mesh.nodes.T
        along_x, along_y = y[self.fixed[:, 0]], x[self.fixed[:, 1]]
        if not (along_x.size and along_y.size and np.ptp(along_x) + np.ptp(along_y)):
            raise ValueError("the supports leave the model free to slide or to turn")

    @property
    def hooke(self) -> Array:
        """The matrix D that turns (εxx, εyy, γxy) into (σxx, σyy, τxy)."""
        nu = self.poisson
        shape = np.array([[1, nu, 0], [nu, 1, 0], [0, 0, (1 - nu) / 2]])
        matrix: Array = self.modulus / (1 - nu**2) * shape
        return matrix


@dataclass(frozen=True, eq=False)
class Solution:
    """A model's displacements, and the stresses that follow from them."""

    model: Model  #: What was solved.
    displacements: Array  #: Shape (nodes, 2), with u and v in mm.

    @property
    def largest_displacement(self) -> float:
        """U_max, the furthest that any node moves, in mm."""
        return float(np.hypot(*self.displacements.T).max())

    @cached_property
    def gauss_stress(self) -> Array:
        """(σxx, σyy, τxy) at the integration points, of shape (elements, 9, 3)."""
        return self._stress(self.model.mesh.gauss_points[0])

    @cached_property
    def nodal_stress(self) -> Array:
        """The same at the nodes, averaged over their elements; shape (nodes, 3)."""
        mesh = self.model.mesh
        nodes = mesh.elements.ravel()
        values = self._stress(mesh.node_points).reshape(-1, 3)
        sums = np.column_stack([np.bincount(nodes, part) for part in values.T])
        return sums / np.bincount(nodes)[:, None]

    def _stress(self, shape_gradients: Array) -> Array:
        moved = self.displacements[self.model.mesh.elements]
        slopes = shape_gradients.reshape(len(moved), -1, 8) @ moved
        du_dx, dv_dx, du_dy, dv_dy = slopes.reshape(-1, 4).T
        strain = np.column_stack([du_dx, dv_dy, du_dy + dv_dx])
        stress: Array = (strain @ self.model.hooke).reshape(len(moved), -1, 3)
        return stress


#: Anything that solves a model: `solve`, or CalculiX's.
Solver = Callable[[Model], Solution]


def von_mises(stress: Array) -> Array:
    """The von Mises stress, from an array whose last axis is (σxx, σyy, τxy).

    Examples:
        >>> import numpy as np
        >>> from nnmech.mechanics.solver import von_mises
        >>> tension, shear = [100, 0, 0], [0, 0, 100]
        >>> print(von_mises(np.array([tension, shear])).round(1))
        [100.  173.2]
    """
    xx, yy, xy = np.moveaxis(stress, -1, 0)
    equivalent: Array = np.sqrt(xx**2 - xx * yy + yy**2 + 3 * xy**2)
    return equivalent


def solve(model: Model) -> Solution:
    """Assemble the stiffness matrix K and solve K u = f."""
    fixed = model.fixed.ravel()
    unknowns = np.arange(len(fixed)).reshape(-1, 2)[model.mesh.elements].reshape(-1, 16)
    # K is symmetric and banded, so LAPACK needs only the band below the diagonal.
    width = np.ptp(unknowns, axis=1).max() + 1
    band = np.zeros(len(fixed) * width)
    for start in range(0, len(unknowns), _BLOCK):
        some = slice(start, start + _BLOCK)
        entries = _element_stiffness(model, some, ~fixed[unknowns[some]])
        rows, columns = unknowns[some, _ROW], unknowns[some, _COLUMN]
        places = np.minimum(rows, columns) * width + np.abs(rows - columns)
        np.add.at(band, places.ravel(), entries[:, _ROW, _COLUMN].ravel())
    band = band.reshape(-1, width).T
    band[0, fixed] = 1
    forces = np.where(fixed, 0, model.forces.ravel())
    # More threads are slower on so narrow a band, and would change the last digits.
    with _THREADS.limit(limits=1, user_api="blas"):
        moved = solveh_banded(
            band, forces, overwrite_ab=True, lower=True, check_finite=False
        )
    return Solution(model, moved.reshape(-1, 2))


def _element_stiffness(model: Model, some: slice, free: NDArray[np.bool_]) -> Array:
    """∫ BᵀDB dA for `some` elements, with zeros for the unknowns not `free`."""
    gradients, areas = (part[some] for part in model.mesh.gauss_points)
    b = np.zeros((*areas.shape, 3, 16))
    b[:, :, 0, 0::2] = b[:, :, 2, 1::2] = gradients[:, :, 0]
    b[:, :, 1, 1::2] = b[:, :, 2, 0::2] = gradients[:, :, 1]
    b *= free[:, None, None, :]
    db = model.hooke @ b * areas[:, :, None, None]
    stiffness: Array = b.reshape(-1, 27, 16).mT @ db.reshape(-1, 27, 16)
    return stiffness
