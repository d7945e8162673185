"""The vocabulary in which laws of coupled systems are written.

A term reads the state of a node and that of its neighbour. Its variables are numbered:
for a state of C components, the node's own come first, then the neighbour's, then the
differences, neighbour minus node.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product

import numpy as np

from nnmech.discovery.notation import write_number, write_power, write_term
from nnmech.nn import Sigmoid
from nnmech.nn.arrays import Array


@dataclass(frozen=True)
class _Curve:
    function: Callable[..., Array]  # Of the variables, then the shape constants.
    text: str
    latex: str


# In the templates, U and V stand for variables, and A and B for shape constants.
_CURVES = {
    "sine": _Curve(lambda u, a: np.sin(a * u), "sin(A*U)", r"\sin(A\,U)"),
    "exponential": _Curve(lambda u, a: np.exp(a * u), "exp(A*U)", r"e^{A\,U}"),
    "sigmoid": _Curve(
        lambda u, a, b: Sigmoid()(a * (u - b)),
        "sigmoid(A*(U - B))",
        r"\operatorname{sigmoid}(A\,(U - B))",
    ),
    "saturation": _Curve(
        lambda u, a: u / (1 + a * u), "U/(1 + A*U)", r"\frac{U}{1 + A\,U}"
    ),
    "hill": _Curve(
        lambda u, a: u * u / (1 + a * u * u),
        "U**2/(1 + A*U**2)",
        r"\frac{U^2}{1 + A\,U^2}",
    ),
    "encounter": _Curve(
        lambda u, v, a, b: u * v / (1 + a * u + b * v),
        "U*V/(1 + A*U + B*V)",
        r"\frac{U\,V}{1 + A\,U + B\,V}",
    ),
}


@dataclass(frozen=True)
class Term:
    """A product of variables or a curve of them, times a constant."""

    variables: tuple[int, ...]  #: For a product, each as often as its power.
    constant: float = 1.0  #: The factor in front.
    curve: str = ""  #: The name of the curve, or empty for a product.
    shape: tuple[float, ...] = ()  #: The constants inside the curve.

    def values(self, variables: Array) -> Array:
        """The term without its constant, for variables of shape (variables, …)."""
        chosen = [variables[number] for number in self.variables]
        if self.curve:
            return _CURVES[self.curve].function(*chosen, *self.shape)
        result = np.ones(variables.shape[1:])
        for factor in chosen:
            result *= factor
        return result

    @property
    def form(self) -> tuple[str, tuple[int, ...]]:
        """What is left when the constants are taken away."""
        return self.curve, self.variables

    def write(self, names: Sequence[str], latex: bool) -> str:
        """The term as LaTeX or as Python, given the name of each variable."""
        if self.curve:
            curve = _CURVES[self.curve]
            slots = dict(zip("UV", (names[n] for n in self.variables), strict=False))
            numbers = (write_number(value, latex) for value in self.shape)
            slots |= dict(zip("AB", numbers, strict=False))
            template = curve.latex if latex else curve.text
            text = "".join(slots.get(letter, letter) for letter in template)
            factors = [text.replace("+ -", "- ").replace("- -", "+ ")]
        else:
            factors = [
                write_power(names[n], power, latex, braces=False)
                for n, power in Counter(self.variables).items()
            ]
        return write_term(self.constant, factors, latex=latex)


def pair_variables(own: Array, other: Array) -> Array:
    """All the variables, first axis, for two states of shape (…, components)."""
    joined = np.concatenate([own, other, other - own], axis=-1)
    return np.ascontiguousarray(np.moveaxis(joined, -1, 0))


def own_terms(variables: Array) -> list[Term]:
    """Candidates for f: products up to the cube, and curves of one component."""
    numbers = range(len(variables))
    curves = ("sine", "exponential", "sigmoid", "saturation", "hill")
    shaped = (_shapes(curve, variables, n) for curve in curves for n in numbers)
    return [*_products(numbers), *(term for terms in shaped for term in terms)]


def coupling_terms(variables: Array, antisymmetric: bool) -> list[Term]:
    """Candidates for g. If it is antisymmetric, only odd functions of differences."""
    size = len(variables) // 3
    differences = range(2 * size, 3 * size)
    terms = [t for t in _products(differences) if len(t.variables) % 2]
    terms += [t for n in differences for t in _shapes("sine", variables, n)]
    if antisymmetric:
        return terms
    terms += [Term((n, n)) for n in differences] + _products(range(2 * size))
    for n in range(size):
        terms += _shapes("exponential", variables, 2 * size + n)
        terms += _shapes("encounter", variables, n, size + n)
        for curve in "sine", "exponential", "sigmoid", "saturation", "hill":
            terms += _shapes(curve, variables, size + n)
    return terms


def _products(numbers: range) -> list[Term]:
    groups = (combinations_with_replacement(numbers, degree) for degree in range(4))
    return [Term(variables) for group in groups for variables in group]


def _shapes(curve: str, variables: Array, *numbers: int) -> Iterator[Term]:
    """A curve with a few starting values of its constants, scaled to the data."""
    values = variables[numbers[-1]]
    spread = float(values.std())
    if not spread or (curve in ("saturation", "encounter") and values.min() < -spread):
        return  # These two have a pole among negative values.
    rates = np.array([0.1, 0.3, 1.0, 3.0]) / spread
    grids = {
        "sine": [np.arange(0.5, 6, 0.5) / spread],
        "exponential": [np.array([-1.5, -0.5, 0.5, 1.5]) / spread],
        "sigmoid": [rates[2:] * 1.5, np.quantile(values, [0.15, 0.5, 0.85])],
        "saturation": [rates],
        "hill": [rates[1:] ** 2],
        "encounter": [rates[:3], rates[:3] / 3],
    }
    for shape in product(*grids[curve]):
        yield Term(numbers, curve=curve, shape=tuple(map(float, shape)))
