"""The fixture `solution`, for checks that must not spell out what they expect.

A hand-out has no solution. It has what the solution returned, call by call, on the
inputs of one seed. A function or a model among those results is recorded in the same
way, by what the check got out of it.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager
from copy import deepcopy
from functools import cached_property, partial
from math import isclose
from numbers import Number
from types import SimpleNamespace
from typing import Any

import numpy as np

from nnmech.grading.exercise import GIVEN, Exercise
from nnmech.grading.sandbox.launching import GraderFault
from nnmech.grading.sandbox.wire import pack, unpack

HANDOUT_SEED = 0

#: Enough of a call to know it again: names, and a sample of its arguments' numbers.
Outline = list[str | float]


class Oracle:
    """One exercise's solution, or the record of it."""

    def __init__(self, exercise: Exercise) -> None:
        self._exercise = exercise
        #: For each check, the results of its calls in order, and those calls.
        self.record: dict[str, list[Any]] = {}
        self.calls: dict[str, list[Outline]] = {}

    @contextmanager
    def for_check(self, check: str, name: str) -> Iterator[SimpleNamespace]:
        """The solution's functions, as attributes. `name` lacks the check's class."""
        source: _Live | _Replay
        if self._exercise.has_solution:
            source = _Live(self._exercise, self._namespace)
            self.record[check], self.calls[check] = source.results, source.calls
        else:
            record = json.loads(self._exercise.read("expected.json"))
            calls = self._exercise.manifest.get("calls")
            source = (
                _Replay(record[check], calls[check]) if calls else _Replay(record[name])
            )
        kept = {n: Kept(source, n, "function") for n in self._exercise.functions}
        yield SimpleNamespace(**kept)
        # Raised inside a student's call, it would have passed for their mistake.
        if isinstance(source, _Replay) and source.fault:
            raise source.fault

    @cached_property
    def _namespace(self) -> dict[str, Any]:
        file = self._exercise.folder / GIVEN / "solution.py"
        namespace = {"__name__": "solution", "__file__": str(file)}
        with _among_given_files(self._exercise):
            exec(compile(self._exercise.solution, "solution.py", "exec"), namespace)
        return namespace


class Kept:
    """One of the solution's functions, or an object that one of them returned."""

    def __init__(self, source: "_Live | _Replay", key: str | int, kind: str) -> None:
        self._source, self._key, self._kind = source, key, kind

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        def call(target: Any) -> Any:
            return target(*deepcopy(arguments), **deepcopy(options))

        return self._ask(["call", *_outline((self, arguments, options))], call)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._ask([name, *_outline(self)], lambda target: getattr(target, name))

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            outline = [f"{name} =", *_outline((self, value))]
            self._ask(outline, lambda target: setattr(target, name, deepcopy(value)))

    def __deepcopy__(self, memo: object) -> Any:
        """As an argument of the solution, it is the object itself."""
        return self._source.objects.get(self._key, self)

    def __repr__(self) -> str:
        return f"<{self._kind} object>"

    def _ask(self, outline: Outline, action: Callable[[Any], Any]) -> Any:
        result = self._source.result(self._key, outline, action)
        return unpack(result, lambda tag: Kept(self._source, *tag))


class _Live:
    """Runs the solution for one check, and keeps the record."""

    def __init__(self, exercise: Exercise, namespace: Mapping[str, Any]) -> None:
        self._in_place = partial(_among_given_files, exercise)
        self.objects: dict[str | int, Any] = {
            name: namespace[name] for name in exercise.functions
        }
        self.results: list[Any] = []
        self.calls: list[Outline] = []

    def result(
        self, key: str | int, outline: Outline, action: Callable[[Any], Any]
    ) -> Any:
        with self._in_place():
            result = pack(action(self.objects[key]), self._keep)
        self.results.append(result)
        self.calls.append(outline)
        return result

    def _keep(self, value: object) -> list[object]:
        self.objects[number := len(self.objects)] = value
        return [number, type(value).__name__]


class _Replay:
    """Gives one check's recorded results. Without `calls`, it goes by their order."""

    def __init__(self, results: list[Any], calls: list[Outline] | None = None) -> None:
        self.objects: dict[str | int, Any] = {}
        self.fault: GraderFault | None = None
        self._results, self._calls, self._next = results, calls, 0

    def result(
        self, key: str | int, outline: Outline, action: Callable[[Any], Any]
    ) -> Any:
        # The same call may have several results, if the object has changed between.
        later, earlier = range(self._next, len(self._results)), range(self._next)
        for number in (*later, *reversed(earlier)):
            if self._calls is None or _alike(self._calls[number], outline):
                self._next = max(self._next, number + 1)
                return self._results[number]
        self.fault = GraderFault(
            "the hand-out has no result for this call of the solution. A check whose "
            "calls of `solution` depend on the answer belongs in hidden_checks.py"
        )
        raise self.fault


@contextmanager
def _among_given_files(exercise: Exercise) -> Iterator[None]:
    """Where the solution finds its data as the student's code does."""
    folder = exercise.folder / GIVEN
    if folder.is_dir():
        with chdir(folder):
            yield
    else:
        yield


def _outline(value: object) -> Outline:
    if isinstance(value, Kept):
        return [f"<{value._key}>"]
    if isinstance(value, str):
        return [value[:200]]
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [part for item in value for part in _outline(item)]
    if isinstance(value, Number) or hasattr(type(value), "__array__"):
        array = np.asarray(value).ravel()
        if array.dtype.kind in "biuf":
            means = np.array_split(array.astype(float), min(array.size, 100) or 1)
            return [float(part.mean()) for part in means if part.size]
    return []


def _alike(one: Outline, other: Outline) -> bool:
    """Whether two calls differ by no more than the rounding of two computers."""
    return len(one) == len(other) and all(
        str(a) == str(b)
        if isinstance(a, str) or isinstance(b, str) or np.isnan(a)
        else isclose(a, b, rel_tol=1e-7, abs_tol=1e-12)
        for a, b in zip(one, other, strict=True)
    )
