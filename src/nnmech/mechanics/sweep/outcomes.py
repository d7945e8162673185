"""Solving one row, and what can become of it."""

import re
import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from nnmech.mechanics.design import Value
from nnmech.mechanics.sweep.watching import Observed

Function = Callable[..., Any]
#: The inputs of each row that is to be solved, by the row's number.
Tasks = dict[int, dict[str, Value]]
#: The status of a row whose process was lost.
CRASHED = "failed: its process crashed or was killed"


class Outcome(NamedTuple):
    """What became of one row."""

    row: int
    status: str
    outputs: dict[str, float]
    sources: Mapping[str, str] = {}

    @classmethod
    def failure(cls, row: int, reason: str) -> "Outcome":
        words = "".join(c if c.isprintable() else " " for c in reason[:2000]).split()
        return cls(row, f"failed: {' '.join(words)}", {})

    @classmethod
    def timed_out(cls, row: int, limit: float) -> "Outcome":
        return cls.failure(row, f"stopped at the time limit of {float(limit)} s")


#: Solves rows, and gives their outcomes as they arrive.
Solve = Callable[[Tasks], Iterator[Outcome]]


def limit_reached(status: str) -> float | None:
    """The time limit at which a row was stopped, if it was."""
    found = re.fullmatch(r"failed: stopped at the time limit of ([-+.e\d]+) s", status)
    return float(found[1]) if found else None


def attempt(function: Function, row: int, inputs: Mapping[str, Value]) -> Outcome:
    """Solve one row. Whatever goes wrong is that row's failure, not the sweep's."""
    try:
        result = function(**inputs)
        result, sources = result if isinstance(result, Observed) else (result, {})
        return Outcome(row, "ok", _outputs(result), sources)
    except (Exception, SystemExit) as error:
        plain = isinstance(error, ValueError | RuntimeError) and str(error)
        return Outcome.failure(row, plain or f"{type(error).__name__}: {error}")


def _outputs(result: Any) -> dict[str, float]:
    if is_dataclass(result) and not isinstance(result, type):
        result = asdict(result)
    elif hasattr(result, "_asdict"):
        result = result._asdict()
    if not hasattr(result, "items") or not len(result):
        raise ValueError(
            'the function must name its outputs, as in {"stress_MPa": 12.5}, '
            f"but it returned {result!r}"
        )
    outputs = {}
    for name, value in result.items():
        if not isinstance(name, str):
            raise ValueError(f"an output's name must be text, not {name!r}")
        outputs["".join(name)] = _number(name, value)  # Plain text, even from an enum.
    return outputs


def _number(name: str, value: Any) -> float:
    if isinstance(value, float) and isfinite(value):
        return float(value)
    number = None
    # By itself, `float` would drop an imaginary part, read text and unwrap an array.
    with suppress(TypeError, ValueError, OverflowError):
        array = np.asarray(value)
        if not array.ndim and array.dtype.kind in "biufO":
            number = np.nan if np.ma.is_masked(value) else float(value)
    if number is None:
        shown = reprlib.repr(value.item() if isinstance(value, np.number) else value)
        raise ValueError(f"{name} must be one real number, not {shown}")
    if not isfinite(number):
        raise ValueError(f"{name} is {number}")
    return number
