"""A formula, and where it can be relied on."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnmech.discovery import notation
from nnmech.discovery.formulas import caveats, levels, reach
from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.searching.fitting import EXACT
from nnmech.discovery.formulas.terms import (
    CALLED,
    Product,
    add_up,
    every_term,
    fit_constants,
    with_constants,
)
from nnmech.discovery.region import Region
from nnmech.nn.arrays import Array, as_table, rms

if TYPE_CHECKING:
    import pandas as pd

#: Two formulas part ways where they differ by this share, plus three times the noise.
_APART = 0.1
#: Rivals are compared on this many cases from the widened ranges, and are printed if
#: they part ways in this share of them.
_CASES, _OFTEN = 1000, 0.02
#: A rival is ruled out by new rows on which it falls this many nats behind.
_RULED_OUT = 6.0
#: Rounding the constants may change the values by this share of the noise.
_ROUNDING = 0.05


@dataclass(frozen=True, repr=False)
class Formula:
    """A sum of terms. It prints as Python, with anything doubtful in comments.

    In a notebook, one without such comments shows as mathematics.
    """

    names: tuple[str, ...]  #: All the inputs in column order, used or not.
    terms: tuple[Product, ...]  #: The terms, the largest on the data first.
    error: float  #: The RMS error on the data, in the target's unit.
    #: The best formula found of size one, of size two, and so on.
    by_size: tuple["Formula", ...] = field(default=(), compare=False)
    #: Other formulas that the data support nearly as well.
    rivals: tuple["Formula", ...] = field(default=(), compare=False)
    #: The RMS error as a share of the target, with rows weighted to suit the noise.
    scatter: float = field(default=0.0, compare=False)
    #: True if it holds among its data only, as it is a summary and not a law.
    approximate: bool = field(default=False, compare=False)
    #: How far it may differ as a rival: an amount, and a share of the prediction.
    leeway: tuple[float, float] = field(default=(0.0, _APART), compare=False)
    #: The inputs of each table that it was fitted to, and the target of the last.
    tables: tuple[Array, ...] = field(default=(), compare=False)
    target: Array | None = field(default=None, compare=False)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The lowest and highest value of each input in the data."""
        return {n: (float(x.min()), float(x.max())) for n, x in self._rows.items()}

    @cached_property
    def limits(self) -> dict[str, list[tuple[float, float]]]:
        """For each input, the stretches of values answered, each from low to high.

        At their ends a correction too small for the data to show could part ways with
        the formula, so exact data give infinite limits. An approximation's are a
        twentieth beyond its rows. Rows that leave a wide gap can give several.
        """
        return {name: self._too_few[name] or self._spans(name) for name in self._rows}

    def _spans(self, name: str) -> list[reach.Span]:
        spans = reach.near(self._rows[name])
        if not (self.approximate or self._reach is None):
            spans += self._reach.spans(name)
        return reach.joined(spans)

    @cached_property
    def _too_few(self) -> dict[str, list[reach.Span]]:
        return {n: levels.too_few(self.terms, self._rows, n) for n in self._rows}

    @cached_property
    def _rows(self) -> dict[str, Array]:
        return self._columns(np.vstack(self.tables)) if self.tables else {}

    @cached_property
    def _reach(self) -> reach.Reach | None:
        if self.target is None:
            return None
        columns = self._columns(self.tables[-1])
        return reach.Reach(self.terms, columns, self.target, self.leeway[1])

    def predict(self, X: ArrayLike, *, extrapolate: bool = False) -> Array:
        """The formula's values, of shape (rows,), for X of shape (rows, inputs).

        A data frame that has columns of the inputs' names is read by name.

        Args:
            X: The inputs.
            extrapolate: Give values even in rows that the data do not :meth:`support`.

        Raises:
            ValueError: For such a row, or where the formula has no value.
        """
        columns = self._columns(X)
        values = add_up(self.terms, columns)
        good = np.isfinite(values) & (extrapolate or self.support(X))
        if good.all():
            return values
        row = int(good.argmin())
        case = {name: column[[row]] for name, column in columns.items()}
        place = ", ".join(f"{name} = {value[0]:g}" for name, value in case.items())
        if not np.isfinite(values[row]):
            raise ValueError(
                f"X, row {row}: {self.python()} has no finite value at {place}"
            )
        if beyond := [name for name, out in self._beyond(case).items() if out[0]]:
            reason = (
                caveats.why_approximation_stops(self._extents.values())
                if self.approximate
                else caveats.why_law_stops(self._extents[beyond[0]])
            )
        elif self._unfamiliar(case)[0]:
            reason = "this is an approximation, and no row has such a combination"
        elif self._unsettled(case, values[[row]])[0]:
            reason = (
                f"it gives {values[row]:.4g}, where it or a curve in it is beyond "
                "every row, and they do not fix its constants closely enough for that"
            )
        else:
            rival = next(r for r in self._every_rival() if self._parts_from(r, case)[0])
            other = add_up(rival.terms, case)[0]
            reason = (
                f"{self.python()} gives {values[row]:.4g}, but {rival.python()} fits "
                f"the data as well and gives {f'{other:.4g}'.replace('nan', 'nothing')}"
            )
        raise ValueError(
            f"X, row {row}: the data cannot tell the value at {place}: {reason}. "
            "Measure a case like it, or pass extrapolate=True"
        )

    def support(self, X: ArrayLike) -> NDArray[np.bool_]:
        """For each row, whether :meth:`predict` will answer without being forced to.

        It will not where a rival differs by a tenth plus three times the noise, nor
        beyond its `limits`, nor at a sign that an input never had, if x² might as well
        be x·abs(x), nor close to a pole. An `approximate` formula also needs a
        combination like its rows'.
        """
        columns = self._columns(X)
        values = add_up(self.terms, columns)
        doubtful = self._unfamiliar(columns) | ~np.isfinite(values)
        doubtful |= self._unsettled(columns, values)
        for beyond in self._beyond(columns).values():
            doubtful |= beyond
        for rival in self._every_rival():
            doubtful |= self._parts_from(rival, columns)
        return ~doubtful

    def _columns(self, X: ArrayLike) -> dict[str, Array]:
        return dict(zip(self.names, read_columns(X, self.names).T, strict=True))

    def _beyond(self, columns: Mapping[str, Array]) -> dict[str, NDArray[np.bool_]]:
        return {
            name: np.all([columns[name].clip(*s) != columns[name] for s in spans], 0)
            for name, spans in self.limits.items()
        }

    def _unfamiliar(self, columns: Mapping[str, Array]) -> NDArray[np.bool_]:
        if not (self.approximate and self.tables):
            return np.zeros(len(columns[self.names[0]]), bool)
        return ~self._region.contains(self._coordinates(columns))

    def _unsettled(
        self, columns: Mapping[str, Array], values: Array
    ) -> NDArray[np.bool_]:
        if self._reach is None:
            return np.zeros(len(values), bool)
        return self._reach.unsettled(columns, values)

    @cached_property
    def _region(self) -> Region:
        return Region(self._coordinates(self._rows))

    def _coordinates(self, columns: Mapping[str, Array]) -> Array:
        """Logarithms where they exist, since powers answer to ratios."""
        return np.column_stack([
            np.log(np.abs(columns[name].clip(low, high))) if low > 0 or high < 0
            else columns[name]
            for name, (low, high) in self.ranges.items()
        ])  # fmt: skip

    def _every_rival(self) -> Iterator["Formula"]:
        """The rivals, and itself with x·abs(x) for x², where x kept to one sign."""
        yield from self.rivals
        for name, (low, high) in self.ranges.items():
            if low >= 0 or high <= 0:
                terms = tuple(t.made_odd(name, np.sign(low + high)) for t in self.terms)
                if terms != self.terms:
                    yield replace(self, terms=terms, rivals=())

    def _gaps(self, rival: "Formula", columns: Mapping[str, Array]) -> Array:
        """How far a rival is from this formula, in units of its leeway."""
        values, (amount, share) = add_up(self.terms, columns), rival.leeway
        with np.errstate(all="ignore"):
            gaps = np.abs(add_up(rival.terms, columns) - values)
            return np.asarray(gaps / (amount + share * np.abs(values) + 1e-300))

    def _parts_from(
        self, rival: "Formula", columns: Mapping[str, Array]
    ) -> NDArray[np.bool_]:
        has_value = np.isfinite(add_up(self.terms, columns))
        return np.asarray(has_value & ~(self._gaps(rival, columns) <= 1))

    def refit(self, X: ArrayLike, y: ArrayLike) -> "Formula":
        """The same terms and rivals, with their constants fitted to other data.

        A formula taken from a network has the network's bias in its constants, and
        the measured rows remove it. Rivals that these rows rule out are dropped, and
        `ranges` takes them in. If it fits them badly, it becomes `approximate`.
        Shapes are as for :func:`find_formula`.
        """
        values, target = self.predict(X, extrapolate=True), as_table(y, "y", 1)[:, 0]
        if len(target) != len(values):
            raise ValueError(f"X has {len(values)} rows but y has {len(target)}")
        columns = self._columns(X)
        terms, settled = fit_constants(self.terms, columns, target)
        if not settled:
            raise ValueError(f"these rows cannot fix every constant of {self.python()}")
        refitted = replace(self, terms=terms, by_size=()).measured_on(X, target)
        rivals = (
            replace(r, terms=fit_constants(r.terms, columns, target)[0])
            for r in self.rivals
            if np.isfinite(add_up(r.terms, columns)).all()
        )
        worst = refitted.scatter * np.exp(_RULED_OUT / len(target)) + EXACT
        measured = (rival.measured_on(X, target) for rival in rivals)
        return replace(
            refitted,
            rivals=tuple(rival for rival in measured if rival.scatter <= worst),
            approximate=self.approximate or refitted._misfits(columns, target),
        )

    def _misfits(self, columns: Mapping[str, Array], y: Array) -> bool:
        """Whether it leaves too much of these rows, or a pattern, to be their law."""
        values, target = add_up(self.terms, columns) / rms(y), y / rms(y)
        residuals = (target - values) * noise.likeliest_weights(target, values)
        inputs, used = np.array([*columns.values()]), ~np.isin(self.names, self.ignored)
        patterned = noise.has_pattern(residuals, inputs, values, used)
        return patterned or self.scatter > noise.HIGH

    def measured_on(self, X: ArrayLike, y: Array) -> "Formula":
        """With the error and leeway of these rows, wider ranges, and no idle digits.

        The constants themselves are rounded, so that what is printed is what predicts.
        """
        columns, unit = self._columns(X), rms(y)
        fitted, target = add_up(self.terms, columns) / unit, y / unit
        crossover = noise.likeliest_crossover(target, fitted)
        sizes = np.hypot(crossover, fitted)
        level = rms((fitted - target) / sizes)
        for digits in range(4, 18):
            rounded = (
                float(f"{t.constant:.{digits}g}") for t in every_term(self.terms)
            )
            terms = with_constants(self.terms, rounded)
            values = add_up(terms, columns) / unit
            if rms((values - fitted) / sizes) <= _ROUNDING * level + 1e-9:
                break
        return replace(
            self,
            terms=terms,
            error=unit * rms(values - target),
            scatter=level / rms(target / sizes),
            tables=(*self.tables, np.column_stack([*columns.values()])),
            target=y.copy(),
            leeway=(3 * level * crossover * unit, _APART + 3 * level),
        )

    def with_rivals(self, rivals: Iterable["Formula"], X: ArrayLike) -> "Formula":
        """What a rival differs by on the rows that both fit is no parting of ways."""
        columns, allowed = self._columns(X), []
        for rival in rivals:
            widest = max(1.0, 1.1 * float(self._gaps(rival, columns).max()))
            amount, share = rival.leeway
            allowed.append(replace(rival, leeway=(widest * amount, widest * share)))
        return replace(self, rivals=tuple(allowed))

    @property
    def size(self) -> int:
        """The number of terms, if a curve counts as the terms inside it."""
        curves = {c.terms for term in every_term(self.terms) for c in term.curves}
        return len(self.terms) + sum(len(terms) - 1 for terms in curves)

    @property
    def ignored(self) -> tuple[str, ...]:
        """The inputs that the formula does without."""
        used = {name for term in every_term(self.terms) for name in term.exponents}
        return tuple(name for name in self.names if name not in used)

    @property
    def trade_off(self) -> "pd.DataFrame":
        """A table of the errors in `by_size`, indexed by `size`."""
        import pandas as pd  # Slow to import, and needed for nothing else.

        rows = [(f.size, f.error, f.python()) for f in self.by_size]
        table = pd.DataFrame(rows, columns=["terms", "error", "formula"])
        return table.set_index("terms")

    @property
    def symbols(self) -> dict[str, str]:
        """The Python name that stands for each input, such as h_mm for ``h [mm]``."""
        return dict(
            zip(self.names, notation.python_names(self.names, CALLED), strict=True)
        )

    def python(self) -> str:
        """The formula as one line of Python. Its functions have NumPy's names."""
        return notation.write_sum(
            t.write(self.symbols, latex=False) for t in self.terms
        )

    def latex(self) -> str:
        """The formula as LaTeX, without dollar signs."""
        symbols = {name: notation.latex_name(name) for name in self.names}
        return notation.write_sum(t.write(symbols, latex=True) for t in self.terms)

    def parting_rivals(self) -> list["Formula"]:
        """The rivals that part ways with it within three times the data's reach."""
        random, columns = np.random.default_rng(0), {}
        for name, ends in self.ranges.items():
            columns[name] = random.uniform(*reach.widened(*ends), _CASES)
        return [r for r in self.rivals if self._parts_from(r, columns).mean() > _OFTEN]

    @cached_property
    def _extents(self) -> dict[str, caveats.Extent]:
        symbols, ignored = self.symbols, self.ignored
        return {
            n: caveats.Extent(
                symbols[n], seen, self.limits[n], n in ignored, bool(self._too_few[n])
            )
            for n, seen in self.ranges.items()
        }

    def _doubts(self) -> list[str]:
        extents = self._extents.values()
        if self.approximate:
            return caveats.of_approximation(extents, self.scatter, self.error)
        return caveats.of_law(extents, [r.python() for r in self.parting_rivals()[:3]])

    def _repr_latex_(self) -> str | None:
        return None if self._doubts() else rf"$\displaystyle {self.latex()}$"

    def __repr__(self) -> str:
        renamed = [
            f"{symbol} is {name!r}"
            for name, symbol in self.symbols.items()
            if symbol != name and name not in self.ignored
        ]
        return "\n# ".join([self.python(), *renamed, *self._doubts()])


def read_columns(X: Any, names: tuple[str, ...]) -> Array:
    """X with one column per name. A data frame's columns may come in any order."""
    labels = {str(label): label for label in getattr(X, "columns", ())}
    if labels.keys() >= set(names):
        X = X[[labels[name] for name in names]]
        for name in names:
            try:
                np.asarray(X[labels[name]], float)
            except (TypeError, ValueError) as error:
                raise ValueError(f"X, column {name!r}: {error}") from None
    elif any(list(labels).index(n) != k for k, n in enumerate(names) if n in labels):
        # Some names match but stand elsewhere, so going by position would be wrong.
        missing = ", ".join(name for name in names if name not in labels)
        raise ValueError(f"X has no column named {missing}")
    return as_table(X, "X", len(names))
