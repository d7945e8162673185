"""What the three parametric models have in common."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import partial
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from nnmech.mechanics.design import CASE, cell_error, given_columns, given_inputs
from nnmech.mechanics.mesh import Array, element_count
from nnmech.mechanics.solver import Model, Solver, solve
from nnmech.tables.cells import is_number

if TYPE_CHECKING:
    import pandas as pd

    from nnmech.mechanics.design import Each, Ranges


@dataclass(frozen=True, kw_only=True)
class Problem(ABC):
    """One case of a parametric model. Its fields are the inputs, with their units."""

    #: The inputs that a sweep varies unless told otherwise, and over what.
    RANGES: ClassVar[Ranges]

    modulus_MPa: float = 210_000.0  #: Young's modulus E.
    poisson: float = 0.3  #: Poisson's ratio ν, from 0 to 0.5.

    def __post_init__(self) -> None:
        for field in fields(self):
            self._check(field.name, getattr(self, field.name))
        self._check_together()
        across, up = self._grid_lines()
        element_count((len(across) - 1) * (len(up) - 1))

    @classmethod
    def _check(cls, name: str, value: object) -> None:
        """Refuse a value that the input can never have, whatever the others are."""
        if isinstance(getattr(cls, name), str):
            if value not in (choices := list(np.atleast_1d(cls.RANGES[name]))):
                raise ValueError(
                    f'{name} must be {" or ".join(choices)}, not "{value}"'
                )
        elif not isinstance(value, Real):
            raise ValueError(f'{name} must be a number, not "{value}"')
        elif name == "poisson":
            if not 0 <= float(value) <= 0.5:
                raise ValueError(f"poisson must be from 0 to 0.5, not {value}")
        elif not 0 < float(value) < inf:
            raise ValueError(f"{name} must be a positive number, not {value}")
        # Far beyond these, the products in the stiffness matrix overflow or vanish.
        elif name != "paris_C" and not 1e-20 <= float(value) <= 1e20:
            raise ValueError(f"{name} must be from 1e-20 to 1e20, not {value}")

    def _check_together(self) -> None:  # noqa: B027
        """Refuse values that do not suit each other."""

    def _grid_lines(self) -> tuple[Array, Array]:
        """The mesh's lines in both directions, by which its size is known early."""
        return np.arange(2.0), np.arange(2.0)

    @abstractmethod
    def model(self) -> Model:
        """The mesh, the material, the supports and the loads."""

    @abstractmethod
    def results(self, solver: Solver = solve) -> tuple[float, ...]:
        """Solve the model, and extract its outputs as a named tuple."""

    @classmethod
    def sweep(
        cls,
        cases: int | pd.DataFrame,
        ranges: Ranges | None = None,
        *,
        each: Each | None = None,
        solver: Solver = solve,
        **options: Any,
    ) -> pd.DataFrame:
        """Solve many cases, over `RANGES` as amended by `ranges`.

        If `cases` is a table, an input that is given nowhere has its default value.
        `each` and the other options are those of :func:`nnmech.mechanics.sweep.sweep`.
        """
        from nnmech.mechanics.sweep import sweep  # One case needs none of it.

        ranges, each = ranges or {}, each or {}
        for name, given in (*ranges.items(), *each.items()):
            cls._require_input(name)
            for value in np.atleast_1d(np.asarray(given, dtype=object)):
                cls._check(name, value)
        usual = {name: span for name, span in cls.RANGES.items() if name not in each}
        if hasattr(cases, "columns"):
            cls._check_table(cases)
            cases, usual = cls._completed(cases, [*ranges, *each]), {}
        function = partial(_results, cls, solver)
        return sweep(function, {**usual, **ranges}, cases, each=each, **options)

    @classmethod
    def _completed(cls, table: Any, elsewhere: list[str]) -> pd.DataFrame:
        """A table of cases with the columns of a drawn sweep, and in their order."""
        table = given_inputs(table)
        missing = [name for name in cls.RANGES if name not in [*table, *elsewhere]]
        held = {name: getattr(cls, name) for name in missing}
        if held:
            logging.getLogger(__name__).warning(
                "Not in the table of cases, and so held at the default: "
                + ", ".join(f"{name} = {value}" for name, value in held.items())
            )
        order = [CASE, *cls.RANGES, *(field.name for field in fields(cls))]
        full: pd.DataFrame = table.assign(**held)
        return full[sorted(full.columns, key=order.index)]

    @classmethod
    def _require_input(cls, name: str) -> None:
        if name not in (inputs := [field.name for field in fields(cls)]):
            raise ValueError(
                f'there is no input "{name}"; choose from {", ".join(inputs)}'
            )

    @classmethod
    def _check_table(cls, table: Any) -> None:
        names = [name for name in given_inputs(table).columns if name != CASE]
        for name in names:
            cls._require_input(name)
            unit = table.attrs.get("units", {}).get(name, "")
            if unit not in ("", "-", "1", "fraction") and not name.endswith(f"_{unit}"):
                raise ValueError(
                    f'the table of cases has "{name}" in {unit}; convert it, since '
                    "lengths are in mm, forces in N and stresses in MPa"
                )
        columns = given_columns(table)
        for name in names:
            # Where a word has made a whole column text, the word is to blame.
            cells = zip(table.index, columns[name], strict=True)
            for row, value in sorted(cells, key=lambda cell: is_number(str(cell[1]))):
                try:
                    cls._check(name, value)
                except ValueError as error:
                    raise cell_error(row, name, error) from None


def _results(
    problem: type[Problem], solver: Solver, /, **inputs: Any
) -> tuple[float, ...]:
    return problem(**inputs).results(solver)
