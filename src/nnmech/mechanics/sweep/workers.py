"""Running a sweep's cases: in this process or on this machine's cores."""

import io
import logging
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache, lru_cache
from math import inf
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

import cloudpickle

from nnmech.mechanics.sweep.outcomes import (
    CRASHED,
    Function,
    Outcome,
    Solve,
    Tasks,
    attempt,
)
from nnmech.mechanics.sweep.process import GONE, READY, Process, unusable

#: With no time limit, a row is pointed out once it has taken this many seconds, and
#: this many times as long as the slowest that has finished.
LONG_SECONDS, LONG_FACTOR = 10.0, 20
#: The most rows that a process is handed at once, if they are quick.
MOST_ROWS = 256
_CACHED = type(cache(abs))


@contextmanager
def on_this_machine(
    function: Function, jobs: int, time_limit: float | None
) -> Iterator[Solve]:
    """One job means this very process, unless a case may have to be ended."""
    if jobs == 1 and time_limit is None:
        yield lambda tasks: (attempt(function, *task) for task in tasks.items())
    else:
        threads = max(cores() // jobs, 1)
        with closing(Workers(pack(function), jobs, threads, time_limit)) as workers:
            yield workers.solve


def cores() -> int:
    from joblib import cpu_count  # Workers import this package, and can do without it.

    return int(cpu_count())


def pack(function: Function) -> bytes:
    try:
        _Packer(packed := io.BytesIO()).dump(function)
    except Exception as error:
        raise unusable(error) from error
    return packed.getvalue()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """A cached function is pickled by name, which a worker lacks if a script has it."""

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is _CACHED and thing.__module__ == "__main__":
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        return super().reducer_override(thing)


def _cached(function: Function, parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


class Workers:
    """Processes that answer row by row, so that a hang or crash costs one row."""

    def __init__(
        self, packed: bytes, jobs: int, threads: int, time_limit: float | None
    ) -> None:
        self._packed, self._jobs, self._threads = packed, jobs, threads
        self._limit = time_limit or inf
        self._heard: SimpleQueue[tuple[Process, Any]] = SimpleQueue()
        self._all: set[Process] = set()
        self._idle: list[Process] = []
        self._waiting: deque[int] = deque()
        #: The rows that each has yet to answer, and when it began the first.
        self._busy: dict[Process, tuple[deque[int], float]] = {}
        self._batch = 1
        self._answered: set[Process] = set()
        self._slowest = 0.0
        self._may_warn = time_limit is None

    def solve(self, tasks: Tasks) -> Iterator[Outcome]:
        """The outcomes as they arrive."""
        waiting = self._waiting = deque(tasks)
        while waiting or self._busy:
            while len(self._all) < min(self._jobs, len(waiting) + len(self._busy)):
                self._all.add(Process(self._packed, self._threads, self._hear))
            while waiting and self._idle:
                count = min(self._batch, len(waiting) // self._jobs or 1)
                process = self._idle.pop()
                rows = deque(waiting.popleft() for _ in range(count))
                self._busy[process] = rows, monotonic()
                process.send([(row, tasks[row]) for row in rows])
            try:
                heard = self._heard.get(timeout=min(self._limit / 10, 0.2))
            except Empty:
                pass
            else:
                if outcome := self._take(*heard):
                    yield outcome
            if outcome := self._end_overdue(tasks):
                yield outcome

    def close(self) -> None:
        with ThreadPoolExecutor(self._jobs) as threads:
            list(threads.map(lambda p: p.close(p in self._idle), self._all))

    def _hear(self, process: Process, message: object) -> None:
        self._answered.add(process)
        self._heard.put((process, message))

    def _take(self, process: Process, message: Any) -> Outcome | None:
        self._answered.discard(process)
        if process not in self._all:  # It was ended, and its row has been failed.
            return None
        if isinstance(message, ValueError):
            raise message
        if message == GONE:
            if process not in self._busy and process not in self._idle:
                raise unusable(RuntimeError("the process ended while loading it"))
            row = self._drop(process)
            return None if row is None else Outcome(row, CRASHED, {})
        if isinstance(message, str):
            self._idle.append(process)
            if process in self._busy:
                self._waiting.extendleft(reversed(self._busy.pop(process)[0]))
                # A time limit needs each row's start, which only handing out shows.
                quick = message == READY and self._limit == inf
                self._batch = min(2 * self._batch, MOST_ROWS) if quick else 1
            return None
        rows, start = self._busy.pop(process)
        rows.popleft()
        self._busy[process] = rows, monotonic()
        self._slowest = max(self._slowest, monotonic() - start)
        outcome: Outcome = message
        return outcome

    def _end_overdue(self, tasks: Tasks) -> Outcome | None:
        # A process whose answer is waiting to be read is not at work any more.
        working = (
            (p, rows[0], start)
            for p, (rows, start) in self._busy.items()
            if rows and p not in self._answered
        )
        if not (oldest := next(working, None)):
            return None
        process, row, start = oldest
        spent = monotonic() - start
        if spent > self._limit:
            self._drop(process)
            return Outcome.timed_out(row, self._limit)
        long = max(LONG_SECONDS, LONG_FACTOR * (self._slowest or inf))
        if self._may_warn and spent > long:
            self._may_warn = False
            logging.getLogger(__name__).warning(
                f"The case {tasks[row]} has run for {spent:.0f} s, far longer than any "
                "other. If it hangs, press Ctrl-C and resume with --time-limit "
                "(time_limit= in Python)."
            )
        return None

    def _drop(self, process: Process) -> int | None:
        """End a process, and return the row that it was solving."""
        process.close(idle=False)
        self._all.remove(process)
        self._idle = [other for other in self._idle if other is not process]
        rows, _ = self._busy.pop(process, (deque(), 0))
        row = rows.popleft() if rows else None
        self._waiting.extendleft(reversed(rows))
        return row
