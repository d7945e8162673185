"""Running a sweep's cases: in this process or on this machine's cores."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict, is_dataclass
from functools import partial
from math import isfinite
from threading import Thread
from typing import Any, NamedTuple

from joblib import Parallel, cpu_count, delayed

from nnmech.mechanics.design import Value

Function = Callable[..., Any]
#: The inputs of each row that is still to be solved, by the row's number.
Tasks = dict[int, dict[str, Value]]


class Outcome(NamedTuple):
    """What became of one row."""

    row: int
    status: str
    outputs: dict[str, float]

    @classmethod
    def failure(cls, row: int, reason: str) -> "Outcome":
        words = "".join(c if c.isprintable() else " " for c in reason[:2000]).split()
        return cls(row, f"failed: {' '.join(words)}", {})


def attempt(function: Function, row: int, inputs: Mapping[str, Value]) -> Outcome:
    """Solve one row. Whatever goes wrong is that row's failure, not the sweep's."""
    try:
        return Outcome(row, "ok", _outputs(function(**inputs)))
    except (Exception, SystemExit) as error:
        plain = isinstance(error, ValueError | RuntimeError) and str(error)
        return Outcome.failure(row, plain or f"{type(error).__name__}: {error}")


def on_this_machine(
    function: Function, tasks: Tasks, jobs: int | None, batched: bool
) -> Iterator[Outcome]:
    """The outcomes as they arrive. One job means this very process."""
    workers = jobs or cpu_count()
    parallel = partial(
        Parallel,
        workers,
        backend="loky",
        return_as="generator_unordered",
        batch_size="auto" if batched else 1,
        initializer=_exit_with_parent,
        initargs=(os.getpid(),),
    )
    left, crashes, singly = dict(tasks), 0, 0
    while left:
        batch = [next(iter(left.items()))] if singly else list(left.items())
        calls = (delayed(attempt)(function, *task) for task in batch)
        try:
            for outcome in parallel()(calls):
                del left[outcome.row]
                yield outcome
            singly = max(singly - 1, 0)
        except BrokenProcessPool as error:
            if error.__cause__:  # No crash: the function could not be unpickled.
                raise
            # A crash takes all the workers with it. To find the row that caused it,
            # solve the next ones singly, and more after every crash unexplained.
            if singly:
                del left[batch[0][0]]
                yield Outcome.failure(batch[0][0], "its process crashed or was killed")
                crashes = singly = 0
            else:
                crashes += 1
                singly = workers * 4**crashes


def _exit_with_parent(parent: int) -> None:
    """Make this worker stop when its sweep is killed, instead of solving on."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # Elsewhere an orphan keeps its parent's number.
        Thread(target=watch, daemon=True).start()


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
    outputs = {name: float(value) for name, value in result.items()}
    for name, value in outputs.items():
        if not isfinite(value):
            raise ValueError(f"{name} is {value}")
    return outputs
