"""The vocabulary in which laws of motion are written.

A term reads the state of a node and that of its neighbour. Its variables are numbered:
for a state of C components, the node's own come first, then the neighbour's, then the
differences, neighbour minus node.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations_with_replacement, product, zip_longest
from operator import mul

import numpy as np

from nnmech.discovery.notation import write_number, write_power, write_term
from nnmech.nn import Sigmoid
from nnmech.nn.arrays import Array


@dataclass(frozen=True)
class _Curve:
    function: Callable[..., Array]  # Of the variables, then the shape constants.
    text: str
    latex: str


def _inverse(power: int) -> _Curve:
    """A difference over a power of the distance, whose differences follow it."""
    return _Curve(
        lambda u, *parts: u / sum(part * part for part in parts) ** (power / 2),
        f"U/(R)**{power / 2:g}".removesuffix("**1"),
        rf"\frac{{U}}{{(R)^{{{power / 2:g}}}}}".replace("(R)^{1}", "R"),
    )


# In the templates, U and V stand for variables, A and B for shape constants, and R for
# the sum of the squares of all the variables but the first. W is U without brackets.
_CURVES = {
    "angle": _Curve(np.sin, "sin(U)", r"\sin U"),
    "shifted angle": _Curve(lambda u, a: np.sin(u - a), "sin(U - A)", r"\sin(U - A)"),
    "friction": _Curve(np.sign, "sign(U)", r"\operatorname{sign} U"),
    "drag": _Curve(lambda u: u * np.abs(u), "U*abs(U)", r"U\,|U|"),
    "above": _Curve(lambda u: np.maximum(u, 0), "max(W, 0)", r"\max(W, 0)"),
    "below": _Curve(lambda u: np.minimum(u, 0), "min(W, 0)", r"\min(W, 0)"),
    "direction": _inverse(1),
    "inverse": _inverse(2),
    "inverse square": _inverse(3),
    "sine": _Curve(lambda u, a: np.sin(a * u), "sin(A*U)", r"\sin(A\,U)"),
    "tanh": _Curve(lambda u, a: np.tanh(a * u), "tanh(A*U)", r"\tanh(A\,U)"),
    "exponential": _Curve(lambda u, a: np.exp(a * u), "exp(A*U)", r"e^{A\,U}"),
    "sigmoid": _Curve(
        lambda u, a, b: Sigmoid()(a * (u - b)),
        "1/(1 + exp(A*(B - U)))",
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
PERIODIC = "angle", "shifted angle", "sine"
KINKED = "friction", "drag"
#: These are in no law. They only show that something begins near an end of the records.
STOPS = "below", "above"
_RESPONSES = "exponential", "sigmoid", "saturation", "hill"
#: The standard deviation of an angle in radians lies between these.
_ANGLE_SPREADS = 0.1, 100


@dataclass(frozen=True)
class Term:
    """A product of variables or a curve of them, times a constant."""

    variables: tuple[int, ...]  #: For a product, each as often as its power.
    constant: float = 1.0  #: The factor in front.
    curve: str = ""  #: The name of the curve, or empty for a product.
    shape: tuple[float, ...] = ()  #: The constants inside the curve.
    #: The standard errors of `constant` and `shape`, if they were fitted.
    errors: tuple[float, ...] = field(default=(), compare=False)
    #: With several kinds of node, the node's kind, and in g the neighbour's too.
    kinds: tuple[str, ...] = ()
    #: What each variable is measured from, if any is not measured from zero.
    origins: tuple[float, ...] = ()
    #: For each variable, the least and greatest value that the records vouch for.
    limits: tuple[tuple[float, float], ...] = field(default=(), compare=False)

    def values(self, variables: Array) -> Array:
        """The term without its constant, for variables of shape (variables, …)."""
        chosen = [variables[number] for number in self.variables]
        if self.origins:
            chosen = [u - u0 for u, u0 in zip(chosen, self.origins, strict=True)]
        if self.curve:
            return _CURVES[self.curve].function(*chosen, *self.shape)
        return reduce(mul, chosen) if chosen else np.ones(variables.shape[1:])

    @property
    def form(self) -> tuple[object, ...]:
        """What is left when the constants are taken away."""
        return self.curve, self.variables, self.kinds, self.origins

    def write(self, names: Sequence[str], latex: bool, letters: bool = False) -> str:
        """The term as LaTeX or as Python, given the name of each variable.

        With `letters` it has no factor in front, and a and b for its shape constants.
        """
        used = [
            f"({names[n]} - {write_number(origin, latex, exact=True)})".replace(
                "- -", "+ "
            )
            if origin
            else names[n]
            for n, origin in zip_longest(self.variables, self.origins)
        ]
        if self.curve:
            curve = _CURVES[self.curve]
            exact = [write_number(value, latex, exact=True) for value in self.shape]
            numbers = "ab" if letters else exact
            slots = dict(zip("UV", used, strict=False))
            slots |= dict(zip("AB", numbers, strict=False))
            squares = (write_power(name, 2, latex, braces=False) for name in used[1:])
            slots["R"] = " + ".join(squares)
            template = curve.latex if latex else curve.text
            if used[0].startswith("("):
                template = template.replace("(U)", "U")
            slots["W"] = used[0][1:-1] if used[0].startswith("(") else used[0]
            text = "".join(slots.get(letter, letter) for letter in template)
            text = text.replace("+ -", "- ").replace("- -", "+ ")
            factors = [text.replace("+ 1*", "+ ")]
        else:
            factors = [
                write_power(name, power, latex, braces=False)
                for name, power in Counter(used).items()
            ]
        constant = 1 if letters else self.constant
        return write_term(constant, factors, latex=latex, exact=True).replace(
            "*1/", "/"
        )


def as_variables(states: Array) -> Array:
    """From shape (…, components) to (components, …)."""
    return states.transpose(-1, *range(states.ndim - 1))


def pair_variables(own: Array, other: Array) -> Array:
    """All the variables, first axis, for two states of shape (…, components)."""
    joined = np.concatenate([own, other, other - own], axis=-1)
    return np.ascontiguousarray(as_variables(joined))


def own_terms(variables: Array) -> list[Term]:
    """Candidates for f: products up to the cube, and one component's curves."""
    numbers = range(len(variables))
    curves = (*PERIODIC, *KINKED, "tanh", *_RESPONSES)
    shaped = (_shapes(curve, variables, n) for curve in curves for n in numbers)
    powers = [Term((n,) * power) for n in numbers for power in (4, 5)]
    return [*_products(numbers), *powers, *(term for terms in shaped for term in terms)]


def coupling_terms(variables: Array, antisymmetric: bool, measured: int) -> list[Term]:
    """Candidates for g. If it is antisymmetric, only odd functions of differences.

    Two or three `measured` components may be a position, so they have a distance.
    """
    size = len(variables) // 3
    differences = range(2 * size, 3 * size)
    terms = [t for t in _products(differences) if len(t.variables) % 2]
    for n, curve in product(differences, ("angle", "drag", "sine")):
        terms += _shapes(curve, variables, n)
    if measured in (2, 3):
        position = differences[:measured]
        for n, curve in product(position, ("direction", "inverse", "inverse square")):
            terms.append(Term((n, *position), curve=curve))
    if antisymmetric:
        return terms
    terms += [Term((n, n)) for n in differences] + _products(range(2 * size))
    for n in range(size):
        terms += _shapes("exponential", variables, 2 * size + n)
        terms += _shapes("encounter", variables, n, size + n)
        for curve in "sine", *_RESPONSES:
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
    if curve.endswith("angle") and not _ANGLE_SPREADS[0] < spread < _ANGLE_SPREADS[1]:
        return
    if curve in KINKED and min(-values.min(), values.max()) < spread / 2:
        return  # On one side of zero they are a constant and a square.
    rates = np.array([0.1, 0.3, 1.0, 3.0]) / spread
    grids = {
        "angle": [],
        "shifted angle": [np.array([-1.0, -0.3, 0.3, 1.0])],
        "friction": [],
        "drag": [],
        "sine": [np.arange(0.5, 6, 0.5) / spread],
        "tanh": [np.array([1.0, 3.0, 10.0]) / spread],
        "exponential": [np.array([-1.5, -0.5, 0.5, 1.5]) / spread],
        "sigmoid": [rates[2:] * 1.5, np.quantile(values, [0.15, 0.5, 0.85])],
        "saturation": [rates],
        "hill": [rates[1:] ** 2],
        "encounter": [rates[:3], rates[:3] / 3],
    }
    for shape in product(*grids[curve]):
        yield Term(numbers, curve=curve, shape=tuple(map(float, shape)))
