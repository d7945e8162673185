"""The fixture `solution`, for checks that must not spell out what they expect.

A hand-out has no solution. It has what the solution returned, call by call, on the
inputs of one seed.
"""

import json
from copy import deepcopy
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, NoReturn

from nnmech.grading.exercise import Exercise
from nnmech.grading.sandbox.launching import GraderFault
from nnmech.grading.sandbox.wire import pack, unpack

HANDOUT_SEED = 0


class Oracle:
    """One exercise's solution, or the record of it."""

    def __init__(self, exercise: Exercise) -> None:
        self._exercise = exercise
        #: For each check, the results of its calls in order.
        self.record: dict[str, list[Any]] = {}

    def for_check(self, check: str) -> SimpleNamespace:
        """The solution's functions, as attributes."""
        if self._exercise.has_solution:
            self.record[check] = []
        else:
            self.record[check] = json.loads(self._exercise.read("expected.json"))[check]
        names = self._exercise.functions
        return SimpleNamespace(**{n: partial(self._call, check, n) for n in names})

    @cached_property
    def _namespace(self) -> dict[str, Any]:
        namespace = {"__name__": "solution"}
        exec(compile(self._exercise.solution, "solution.py", "exec"), namespace)
        return namespace

    def _call(self, check: str, name: str, /, *arguments: Any, **options: Any) -> Any:
        results = self.record[check]
        if not self._exercise.has_solution:
            return unpack(results.pop(0), _refuse)
        value = self._namespace[name](*deepcopy(arguments), **deepcopy(options))
        results.append(pack(value, _refuse))
        return unpack(results[-1], _refuse)


def _refuse(value: object) -> NoReturn:
    raise GraderFault(f"the fixture `solution` gives only plain data, not {value!r}")
