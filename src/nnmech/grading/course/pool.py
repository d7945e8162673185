"""Scorers side by side, one to a core. Only our own code runs in them."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Generic, TypeVar

from nnmech.grading.checking.scoring import Scorer, with_scorer
from nnmech.grading.checking.tracing import files_read
from nnmech.grading.exercise import Exercise
from nnmech.grading.results import Report
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation
from nnmech.grading.uploads import Work
from nnmech.locations import PACKAGE

Key = TypeVar("Key")


class Pool(Generic[Key]):
    """Starts scorers as they are needed, and replaces any that dies."""

    def __init__(
        self, exercises: Sequence[Exercise], seed: int, isolation: Isolation, size: int
    ) -> None:
        if size < 1:
            raise ValueError(f"the number of jobs must be at least 1, not {size}")
        self._settings, self._size = (exercises, seed, isolation), size
        self._context: Any = multiprocessing.get_context(
            "fork" if isolation.fork else "spawn"
        )
        self._processes: dict[Connection, BaseProcess] = {}
        self._busy: dict[Connection, Key] = {}
        self.read: set[str] = set()  #: Files from elsewhere that the checks have read.

    def submit(self, key: Key, work: Work) -> Iterator[tuple[Key, Report]]:
        """Hand `work` to a scorer, yielding whatever finishes until one is free."""
        while len(self._busy) == self._size:
            yield from self._collect()
        idle = [
            connection for connection in self._processes if connection not in self._busy
        ]
        connection = idle[0] if idle else self._start()
        self._busy[connection] = key
        with suppress(OSError):  # If the scorer has died, collecting will tell.
            connection.send(work)

    def finish(self) -> Iterator[tuple[Key, Report]]:
        """Yield the rest."""
        while self._busy:
            yield from self._collect()

    def close(self) -> None:
        for connection, process in self._processes.items():
            connection.close()
            if connection in self._busy:
                process.terminate()
        for process in self._processes.values():
            process.join()

    def _start(self) -> Connection:
        ours, theirs = self._context.Pipe()
        inherited = [ours, *self._processes] if self._settings[2].fork else []
        process = self._context.Process(
            target=_serve, args=(theirs, inherited, *self._settings)
        )
        process.start()
        theirs.close()
        self._processes[ours] = process
        connection: Connection = ours
        return connection

    def _collect(self) -> Iterator[tuple[Key, Report]]:
        ready = wait(list(self._busy))
        for connection in [
            connection for connection in self._busy if connection in ready
        ]:
            key = self._busy.pop(connection)
            try:
                reply = connection.recv()
            except (EOFError, OSError):
                connection.close()
                self._processes.pop(connection).join()
                note = "Its scorer ended unexpectedly."
                reply = Report(self._settings[1], (), (note,)), set()
            if isinstance(reply, Exception):
                raise reply
            self.read |= reply[1]
            yield key, reply[0]


def _serve(
    connection: Connection,
    inherited: Sequence[Connection],
    exercises: Sequence[Exercise],
    seed: int,
    isolation: Isolation,
) -> None:
    for other in inherited:  # Or no scorer would notice that the main process is gone.
        other.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())

    watching = ExitStack()
    read = watching.enter_context(files_read())

    def job(scorer: Scorer) -> None:
        nonlocal read
        with suppress(EOFError, ConnectionError):
            while work := connection.recv():
                try:
                    report = scorer.score_work(work)
                except Exception as error:
                    report = Report(seed, (), (f"{type(error).__name__}: {error}",))
                watching.close()
                connection.send((report, _from_elsewhere(read, exercises)))
                read = watching.enter_context(files_read())

    try:
        with closing(Launcher(isolation)) as launcher:
            with_scorer(exercises, seed, launcher, job)
    except (ValueError, OSError) as error:  # The exercises are unusable.
        connection.recv()
        connection.send(error)


def _from_elsewhere(read: set[Path], exercises: Sequence[Exercise]) -> set[str]:
    """The files that are part of neither the exercises, nor Python, nor the system."""
    known: list[str | Path] = [
        sys.prefix,
        sys.base_prefix,
        PACKAGE,
        "/proc",
        "/sys",
        "/dev",
    ]
    known += [exercise.folder for exercise in exercises]
    inside = tuple(f"{folder}{os.sep}" for folder in known)
    return {
        str(path)
        for path in read
        if not str(path).startswith(inside)
        and not {"site-packages", "dist-packages"} & set(path.parts)
        and path.is_file()
    }
