"""Structured meshes of eight-node quadrilaterals, which need no mesher."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import ceil, log1p

import numpy as np
import skfem
from numpy.typing import NDArray
from skfem.quadrature import get_quadrature

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

#: The most elements in a mesh: some 60,000 unknowns, and 400 MB to solve them.
MAX_ELEMENTS = 10_000

_ELEMENT = skfem.ElementQuadS2()
_GAUSS_POINTS, _GAUSS_WEIGHTS = get_quadrature(_ELEMENT, 5)
# Where an element's nodes lie in the grid of nodes: corners, then mid-sides.
_STEPS = np.rint(2 * _ELEMENT.doflocs).astype(int).T


@dataclass(frozen=True, eq=False)
class Mesh:
    """A grid of elements, which may be bent to follow a curved edge."""

    nodes: Array  #: Shape (nodes, 2), with x and y in mm.
    #: Shape (elements, 8), with the corners anticlockwise, then the mid-side nodes.
    elements: Indices
    #: The node numbers as they lie in the grid, with −1 at the elements' centres.
    #: ``grid[0]`` and ``grid[-1]`` are the left and right edges, ``grid[:, 0]`` and
    #: ``grid[:, -1]`` the bottom and top.
    grid: Indices

    def edge_shares(self, edge: Indices) -> Array:
        """The length in mm that each node of a straight edge carries.

        Multiplied by a load per length, these are the nodal forces. An element's
        three nodes take 1/6, 4/6 and 1/6 of it, if they are evenly spaced.
        """
        along = np.linalg.norm(self.nodes[edge] - self.nodes[edge[0]], axis=1)
        start, middle, end = along[:-1:2], along[1::2], along[2::2]
        shares = np.zeros(len(edge))
        shares[:-1:2] += (4 * middle - 3 * start - end) / 6
        shares[1::2] += 4 * (end - start) / 6
        shares[2::2] += (start + 3 * end - 4 * middle) / 6
        return shares

    @cached_property
    def gauss_points(self) -> tuple[Array, Array]:
        """∂N/∂x and ∂N/∂y at the 3 × 3 integration points, and each point's area.

        The shapes are (elements, 9, 2, 8) and (elements, 9).
        """
        areas = self._mapping.detDF(_GAUSS_POINTS) * _GAUSS_WEIGHTS
        if not np.all(areas > 0):
            raise ValueError("an element is clockwise or folded over itself")
        return self._shape_gradients(_GAUSS_POINTS), areas

    @cached_property
    def node_points(self) -> Array:
        """∂N/∂x and ∂N/∂y at each element's nodes, of shape (elements, 8, 2, 8)."""
        return self._shape_gradients(_ELEMENT.doflocs.T)

    @cached_property
    def _mapping(self) -> skfem.MappingIsoparametric:
        nodes, elements = map(np.ascontiguousarray, (self.nodes.T, self.elements.T))
        return skfem.MeshQuad2(nodes, elements, elem=skfem.ElementQuadS2).mapping()

    def _shape_gradients(self, points: Array) -> Array:
        # A scikit-fem Basis gives the same, but inverts the Jacobians eight times.
        local = np.array([_ELEMENT.lbasis(points, node)[1] for node in range(8)])
        gradients: Array = np.ascontiguousarray(
            self._mapping.invDF(points).transpose(2, 3, 1, 0)
        ) @ np.ascontiguousarray(local.T)
        return gradients


def grid_mesh(
    across: Array,
    up: Array,
    bend: Callable[[Array, Array], tuple[Array, Array]] | None = None,
) -> Mesh:
    """The mesh whose elements lie between given grid lines.

    Args:
        across: The lines' positions in x, rising.
        up: The same in y.
        bend: Turns those positions into x and y, if they are other coordinates.

    Examples:
        >>> import numpy as np
        >>> from nnmech.mechanics.mesh import grid_mesh
        >>> mesh = grid_mesh(np.array([0.0, 10.0, 30.0]), np.array([0.0, 5.0]))
        >>> mesh.nodes.shape, mesh.elements.shape
        ((13, 2), (2, 8))
    """
    columns, rows = len(across) - 1, len(up) - 1
    element_count(columns * rows)
    i, j = np.indices((2 * columns + 1, 2 * rows + 1)).reshape(2, -1)
    # Numbering along the shorter side keeps the stiffness matrix's band narrow.
    order = np.lexsort((j, i) if rows <= columns else (i, j))
    order = order[(i[order] % 2 == 0) | (j[order] % 2 == 0)]
    i, j = i[order], j[order]
    grid = np.full((2 * columns + 1, 2 * rows + 1), -1)
    grid[i, j] = np.arange(len(i))
    first = 2 * np.indices((columns, rows)).reshape(2, -1, 1)
    elements = grid[first[0] + _STEPS[0], first[1] + _STEPS[1]]
    x = (across[i // 2] + across[(i + 1) // 2]) / 2
    y = (up[j // 2] + up[(j + 1) // 2]) / 2
    return Mesh(np.column_stack(bend(x, y) if bend else (x, y)), elements, grid)


def graded(length: float, size: float, growth: float) -> Array:
    """Grid lines from 0 to `length`, for elements that start at `size` and grow.

    Each is `growth` times as long as the last. Both numbers are lowered just enough
    for a whole number of elements to fit.

    Examples:
        >>> from nnmech.mechanics.mesh import graded
        >>> print(graded(length=15, size=1, growth=2).round(6))
        [ 0.  1.  3.  7. 15.]
    """
    rate = max(growth - 1, 1e-9)
    span = log1p(rate * length / size)
    lines = np.expm1(np.linspace(0, span, element_count(span / log1p(rate)) + 1))
    scaled: Array = length * (lines / lines[-1])
    return scaled


def element_count(wanted: float) -> int:
    """A number of elements rounded up, and refused if it is past the limit."""
    if wanted > MAX_ELEMENTS:
        raise ValueError(
            f"the mesh would have more than {MAX_ELEMENTS:,} elements; "
            "give a larger mesh_mm"
        )
    return max(1, ceil(wanted - 1e-9))
