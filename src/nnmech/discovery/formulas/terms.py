"""The parts of a formula, in the user's names and units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnmech.discovery import notation
from nnmech.discovery.descent import least_squares, slopes
from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.searching.expression import FUNCTIONS
from nnmech.nn.arrays import Array, rms

#: The functions that a printed formula may call. NumPy has them all.
CALLED = "abs", "sign", "sqrt", "exp", "log", "sin", "cos", "tanh"


@dataclass(frozen=True)
class Power:
    """One input raised to a power, in the form that suits the signs it took."""

    name: str  #: The input.
    exponent: float  #: Zero only for a bare sign(x).
    #: ``"plain"`` for xᵖ, ``"even"`` for abs(x)ᵖ, ``"odd"`` for sign(x)·abs(x)ᵖ.
    form: str = "plain"

    def __call__(self, x: Array) -> Array:
        size: Array = (x if self.form == "plain" else np.abs(x)) ** self.exponent
        return size * np.sign(x) if self.form == "odd" else size

    def write(self, symbols: Mapping[str, str], latex: bool) -> str:
        """The factor, with the exponent's sign left to the fraction bar."""
        name = symbols[self.name]
        size, sign = f"abs({name})", f"sign({name})"
        if latex:
            size, sign = f"|{name}|", rf"\operatorname{{sign}}({name})"
        if self.exponent == 0:
            return sign
        base = name if self.form == "plain" else size
        text = notation.write_power(base, abs(self.exponent), latex)
        return sign + (" " if latex else "*") + text if self.form == "odd" else text


@dataclass(frozen=True)
class Curve:
    """A function of a sum of terms, raised to a power."""

    #: ``"exp"``, ``"log"``, ``"sin"``, ``"cos"``, ``"tanh"``, ``"saturation"`` for
    #: 1 − exp(−z), or ``"sum"`` for the sum itself.
    function: str
    terms: tuple["Product", ...]  #: The sum.
    exponent: float  #: The power.

    def __call__(self, columns: Mapping[str, Array]) -> Array:
        total = add_up(self.terms, columns)
        return FUNCTIONS[self.function].value(total) ** self.exponent

    def write(self, symbols: Mapping[str, str], latex: bool) -> str:
        """The factor, with the exponent's sign left to the fraction bar."""
        terms, name, power = self.terms, self.function, abs(self.exponent)
        if name == "saturation":
            negated = tuple(replace(term, constant=-term.constant) for term in terms)
            terms = Product(1, ()), Product(-1, (), (Curve("exp", negated, 1),))
            name = "sum"
        inner = notation.write_sum(term.write(symbols, latex) for term in terms)
        if name == "sum" and power == 0.5:
            return rf"\sqrt{{{inner}}}" if latex else f"sqrt({inner})"
        text = rf"\left({inner}\right)" if latex else f"({inner})"
        if name != "sum":
            text = ("\\" + name.replace("log", "ln") if latex else name) + text
        if latex and name != "sum" and power != 1:
            text = f"[{text}]"
        return notation.write_power(text, power, latex)


@dataclass(frozen=True)
class Product:
    """One term: a constant times some powers of inputs, and perhaps some curves."""

    constant: float  #: In the units of the data.
    powers: tuple[Power, ...]  #: Empty for a term that is a constant alone.
    curves: tuple[Curve, ...] = ()  #: Empty for a plain power product.
    fitted: bool = True  #: False for a round number in a curve, as in sin 2θ.

    def __call__(self, columns: Mapping[str, Array]) -> Array:
        product = np.full(len(next(iter(columns.values()))), float(self.constant))
        for power in self.powers:
            product *= power(columns[power.name])
        for curve in self.curves:
            product *= curve(columns)
        return product

    @property
    def exponents(self) -> dict[str, float]:
        """The exponent of each input in this term, outside its curves."""
        return {power.name: power.exponent for power in self.powers}

    def made_odd(self, name: str, side: float) -> "Product":
        """Odd in an input where it was even, and the same on one `side` of zero."""
        for power in self.powers:
            even = (
                power.exponent % 2 == 0
                if power.form == "plain"
                else power.form == "even"
            )
            if power.name == name and even:
                powers = (
                    replace(p, form="odd") if p is power else p for p in self.powers
                )
                return replace(
                    self, constant=side * self.constant, powers=tuple(powers)
                )
        return self

    def write(self, symbols: Mapping[str, str], latex: bool) -> str:
        """The term as LaTeX or as Python, given the symbol for each input."""
        factors: list[Power | Curve] = [*self.powers, *self.curves]
        above = [f.write(symbols, latex) for f in factors if f.exponent >= 0]
        below = [f.write(symbols, latex) for f in factors if f.exponent < 0]
        return notation.write_term(self.constant, above, below, latex=latex, exact=True)


def add_up(terms: Sequence[Product], columns: Mapping[str, Array]) -> Array:
    """The sum of the terms. It is NaN or infinite where one has no value."""
    with np.errstate(all="ignore"):
        return np.asarray(np.sum([term(columns) for term in terms], axis=0))


def every_term(terms: Sequence[Product]) -> Iterator[Product]:
    """Each term, followed by those inside its curves."""
    for term in terms:
        yield term
        for curve in term.curves:
            yield from every_term(curve.terms)


def with_constants(
    terms: Sequence[Product], constants: Iterator[float]
) -> tuple[Product, ...]:
    """The terms with other constants, given in the order of `every_term`."""
    return tuple(
        replace(
            term,
            constant=float(next(constants)),
            curves=tuple(
                replace(curve, terms=with_constants(curve.terms, constants))
                for curve in term.curves
            ),
        )
        for term in terms
    )


def fit_constants(
    terms: tuple[Product, ...], columns: Mapping[str, Array], target: Array
) -> tuple[tuple[Product, ...], bool]:
    """The terms with constants that suit these rows, and whether the rows fix them."""
    if not (unit := rms(target)):
        return terms, False
    start = np.array([term.constant for term in every_term(terms)])
    # A curve that several terms share keeps one set of constants.
    owners = [term if term.fitted else None for term in every_term(terms)]
    free = list(dict.fromkeys(filter(None, owners)))
    places = [free.index(term) if term else -1 for term in owners]

    def scaled(factors: Array) -> tuple[Product, ...]:
        return with_constants(terms, iter(start * np.append(factors, 1)[places]))

    def residuals(factors: Array) -> Array:
        return (add_up(scaled(factors), columns) - target) / unit * weights

    factors, weights = np.ones(len(free)), np.ones(len(target))
    for _ in range(6):  # The kind of noise shows only once there is a fit.
        factors = least_squares(residuals, factors, 60, 1e-10)
        values = add_up(scaled(factors), columns)
        weights = noise.likeliest_weights(target / unit, values / unit)
    rank = np.linalg.matrix_rank(slopes(residuals, factors, residuals(factors)))
    return scaled(factors), bool(rank == len(free))
