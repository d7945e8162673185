"""What the three parametric models have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import partial
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from nnmech.mechanics.solver import Model, Solver, solve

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

    @abstractmethod
    def model(self) -> Model:
        """The mesh, the material, the supports and the loads."""

    @abstractmethod
    def results(self, solver: Solver = solve) -> tuple[float, ...]:
        """Solve the model, and extract its outputs as a named tuple."""

    @classmethod
    def sweep(
        cls,
        cases: int,
        ranges: Ranges | None = None,
        *,
        each: Each | None = None,
        solver: Solver = solve,
        **options: Any,
    ) -> pd.DataFrame:
        """Solve many cases, over `RANGES` as amended by `ranges`.

        `each` and the other options are those of :func:`nnmech.mechanics.sweep.sweep`.
        """
        from nnmech.mechanics.sweep import sweep  # One case needs none of it.

        ranges, each = ranges or {}, each or {}
        inputs = [field.name for field in fields(cls)]
        for name, given in (*ranges.items(), *each.items()):
            if name not in inputs:
                raise ValueError(
                    f'there is no input "{name}"; choose from {", ".join(inputs)}'
                )
            for value in np.atleast_1d(np.asarray(given, dtype=object)):
                cls._check(name, value)
        usual = {name: span for name, span in cls.RANGES.items() if name not in each}
        function = partial(_results, cls, solver)
        options.setdefault("batched", solver is solve)
        return sweep(function, {**usual, **ranges}, cases, each=each, **options)


def _results(
    problem: type[Problem], solver: Solver, /, **inputs: Any
) -> tuple[float, ...]:
    return problem(**inputs).results(solver)
