"""Inside a worker: the time and output of one piece of a student's code.

This is for good feedback. Code that sets out to defeat it meets the confinement, and
the scorer's own clock.
"""

import ctypes
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import inf
from types import CodeType, FrameType

from nnmech.grading.sandbox.endings import OUT_OF_TIME
from nnmech.grading.sandbox.limits import Limits


class OutOfTime(BaseException):
    """Not an Exception, so that a student's `except Exception` lets it through."""


class CpuTimer:
    """Interrupts the main thread when it has used up its processor time.

    It looks at the time on each SIGINT. A web page sends those; elsewhere `watch` does.
    """

    def __init__(self, limits: Limits) -> None:
        self.seconds, self._deadline = limits.seconds, inf
        signal.signal(signal.SIGINT, lambda number, frame: self.look())

    def watch(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def running(self) -> Iterator[None]:
        self._deadline = time.process_time() + self.seconds
        try:
            yield
        finally:
            self._deadline = inf

    def _watch(self) -> None:
        while True:
            time.sleep(0.05)
            late = time.process_time() - self._deadline
            if late > self.seconds / 2:  # The interruptions are being caught.
                os._exit(OUT_OF_TIME)
            if late > 0:
                # Only simulates SIGINT. A confined worker may send no real signal.
                ctypes.pythonapi.PyErr_SetInterrupt()

    def look(self) -> None:
        if time.process_time() > self._deadline:
            raise OutOfTime(f"stopped after {self.seconds:g} s")


class CapturedOutput(io.TextIOBase):
    """Replaces the standard streams, and keeps only the beginning."""

    def __init__(self, limits: Limits) -> None:
        self._limit, self._text = limits.printed, ""

    def write(self, text: str) -> int:
        if len(self._text) <= self._limit:
            self._text += text[: self._limit + 1]
        return len(text)

    def take(self) -> str:
        text, self._text = self._text, ""
        return text if len(text) <= self._limit else text[: self._limit] + " …"


@contextmanager
def noting_use_of(names: Sequence[str], used: list[str]) -> Iterator[None]:
    """Add to `used` each of the dotted `names` whose code runs, under any alias."""
    seen: set[CodeType] = set()

    def trace(frame: FrameType, event: str, argument: object) -> None:
        if frame.f_code not in seen:
            seen.add(frame.f_code)
            used.extend(name for name in names if _belongs_to(frame, name))

    if names:
        threading.settrace(trace)
        sys.settrace(trace)
    try:
        yield
    finally:
        if names and sys.gettrace() is not trace and not sys.exception():
            used.append("a tracer of its own")
        sys.settrace(None)
        threading.settrace(None)


def _belongs_to(frame: FrameType, name: str) -> bool:
    # A package exports what its modules define: a.f may really be a.b.c.f.
    module, function = f"{frame.f_globals.get('__name__')}.", frame.f_code.co_qualname
    if not frame.f_code.co_flags & 1:  # A module or class being defined, not a call.
        return False
    parts = name.split(".")
    return any(
        module.startswith(".".join(parts[:n]) + ".")
        and function.split(".")[: len(parts) - n] == parts[n:]
        for n in range(1, len(parts) + 1)
    )
