"""A formula: a sum of products of powers."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nnmech.discovery import notation
from nnmech.discovery.formulas import noise
from nnmech.nn.arrays import Array, as_table, rms

if TYPE_CHECKING:
    import pandas as pd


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

    def write(self, latex: bool) -> str:
        """The factor, with the exponent's sign left to the fraction bar."""
        name = notation.latex_name(self.name) if latex else self.name
        size, sign = f"abs({name})", f"sign({name})"
        if latex:
            size, sign = f"|{name}|", rf"\operatorname{{sign}}({name})"
        if self.exponent == 0:
            return sign
        base = name if self.form == "plain" else size
        text = notation.write_power(base, abs(self.exponent), latex)
        return sign + (" " if latex else "*") + text if self.form == "odd" else text


@dataclass(frozen=True)
class Product:
    """One term: a constant times some powers."""

    constant: float  #: In the units of the data.
    powers: tuple[Power, ...]  #: Empty for a term that is a constant alone.

    @property
    def exponents(self) -> dict[str, float]:
        """The exponent of each input in this term."""
        return {power.name: power.exponent for power in self.powers}

    def write(self, latex: bool) -> str:
        """The term as LaTeX or as Python."""
        above = [power.write(latex) for power in self.powers if power.exponent >= 0]
        below = [power.write(latex) for power in self.powers if power.exponent < 0]
        return notation.write_term(self.constant, above, below, latex=latex)


@dataclass(frozen=True, repr=False)
class Formula:
    """A sum of terms. It prints as Python, and shows as mathematics in a notebook."""

    names: tuple[str, ...]  #: All the inputs in column order, used or not.
    terms: tuple[Product, ...]  #: The terms, the largest on the data first.
    error: float  #: The RMS error on the data, in the target's unit.
    #: The best formula found with one term, with two, and so on.
    by_size: tuple["Formula", ...] = field(default=(), compare=False)
    #: Other formulas that the data support nearly as well. If there are any, compare
    #: their predictions with this one's before you rely on it outside the data.
    rivals: tuple["Formula", ...] = field(default=(), compare=False)

    def predict(self, X: ArrayLike) -> Array:
        """The formula's values, of shape (rows,), for X of shape (rows, inputs).

        A data frame that has columns of the inputs' names is read by name.

        Raises:
            ValueError: Where the formula has no value, as for a negative root.
        """
        table = read_columns(X, self.names)
        total = np.zeros(len(table))
        with np.errstate(all="ignore"):
            for term in self.terms:
                product = np.full(len(table), term.constant)
                for power in term.powers:
                    product *= power(table[:, self.names.index(power.name)])
                total += product
        if not np.isfinite(total).all():
            row = int(np.argmin(np.isfinite(total)))
            case = zip(self.names, table[row], strict=True)
            values = ", ".join(f"{name} = {value:g}" for name, value in case)
            raise ValueError(f"X, row {row}: {self} has no finite value at {values}")
        return total

    def refit(self, X: ArrayLike, y: ArrayLike) -> "Formula":
        """The same terms, with their constants fitted to other data.

        A formula taken from a network has the network's bias in its constants, and
        the measured rows remove it. Shapes are as for :func:`find_formula`.
        """
        parts = np.array([replace(self, terms=(t,)).predict(X) for t in self.terms])
        target = as_table(y, "y", 1)[:, 0]
        if len(target) != parts.shape[1]:
            raise ValueError(f"X has {parts.shape[1]} rows but y has {len(target)}")
        if np.linalg.matrix_rank(parts) < len(parts) or not target.any():
            raise ValueError(f"these rows cannot fix every constant of {self}")
        unit = rms(target)
        parts, target, weights = parts / unit, target / unit, np.ones(len(target))
        for _ in range(3):  # The kind of noise shows only once there is a fit.
            factors = np.linalg.lstsq((parts * weights).T, target * weights)[0]
            weights = noise.likeliest_weights(target, factors @ parts)
        terms = (
            replace(term, constant=term.constant * float(factor))
            for term, factor in zip(self.terms, factors, strict=True)
        )
        error = unit * rms(factors @ parts - target)
        return Formula(self.names, tuple(terms), error)

    @property
    def ignored(self) -> tuple[str, ...]:
        """The inputs that the formula does without."""
        used = {name for term in self.terms for name in term.exponents}
        return tuple(name for name in self.names if name not in used)

    @property
    def trade_off(self) -> "pd.DataFrame":
        """A table of the errors in `by_size`, indexed by the number of terms."""
        import pandas as pd  # Slow to import, and needed for nothing else.

        rows = [(len(f.terms), f.error, str(f)) for f in self.by_size]
        table = pd.DataFrame(rows, columns=["terms", "error", "formula"])
        return table.set_index("terms")

    def latex(self) -> str:
        """The formula as LaTeX, without dollar signs."""
        return notation.write_sum(term.write(latex=True) for term in self.terms)

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex()}$"

    def __repr__(self) -> str:
        return notation.write_sum(term.write(latex=False) for term in self.terms)


def read_columns(X: Any, names: tuple[str, ...]) -> Array:
    """X with one column per name. A data frame's columns may come in any order."""
    labels = {str(label): label for label in getattr(X, "columns", ())}
    if labels.keys() >= set(names):
        X = X[[labels[name] for name in names]]
    elif any(list(labels).index(n) != k for k, n in enumerate(names) if n in labels):
        # Some names match but stand elsewhere, so going by position would be wrong.
        missing = ", ".join(name for name in names if name not in labels)
        raise ValueError(f"X has no column named {missing}")
    return as_table(X, "X", len(names))
