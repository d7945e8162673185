"""Workers that run in the scorer's own Python, and take turns with it."""

from collections import deque
from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from nnmech.grading.browser.surroundings import Surroundings
from nnmech.grading.sandbox.endings import Ending
from nnmech.grading.sandbox.limits import Isolation, Limits
from nnmech.grading.sandbox.link import Meanwhile, is_reply
from nnmech.grading.sandbox.wire import Channel, Message
from nnmech.grading.worker.serving import Worker

#: Asks the page to end this Python after so many seconds, or with None not to.
Watchdog = Callable[[float | None], object]


class InProcessWorkers:
    """Takes the place of a `Launcher`."""

    def __init__(self, limits: Limits, watchdog: Watchdog) -> None:
        self.isolation = Isolation(limits, confine=False, fork=False)
        self._watchdog = watchdog
        self._scratch = TemporaryDirectory(prefix="nnmech-")

    def start(self) -> "_InProcess":
        folder = Path(self._scratch.name).resolve()
        return _InProcess(folder, self.isolation.limits, self._watchdog)

    def preload(self, libraries: Sequence[str]) -> bool:
        return False

    def empty_scratch(self) -> None:
        self.close()
        self._scratch = TemporaryDirectory(prefix="nnmech-")

    def close(self) -> None:
        self._scratch.cleanup()


class _Pipe:
    """Holds lines until they are read, and tells `on_flush` of each."""

    def __init__(
        self, on_flush: Callable[[], None] = lambda: None, most: int | None = None
    ) -> None:
        self.lines: deque[bytes] = deque(maxlen=most)
        self._on_flush = on_flush

    def write(self, line: bytes) -> None:
        self.lines.append(line)

    def flush(self) -> None:
        self._on_flush()

    def close(self) -> None:
        self.lines.clear()

    def readline(self, limit: int) -> bytes:
        return self.lines.popleft() if self.lines else b""


class _InProcess:
    """The same worker and the same messages as in a process of its own."""

    def __init__(self, folder: Path, limits: Limits, watchdog: Watchdog) -> None:
        self._watchdog, self._surroundings = watchdog, Surroundings(folder)
        # A line that the worker had no time left to flush gives way to its next one.
        self._requests, replies = _Pipe(), _Pipe(self._hear, most=1)
        self.channel = Channel(replies, self._requests)
        theirs = Channel(self._requests, replies)
        self._worker = self._surroundings.run(partial(Worker, theirs, limits))

    def end_at(self, deadline: float | None) -> None:
        self._watchdog(None if deadline is None else deadline - monotonic())

    def reply(self, meanwhile: Meanwhile) -> Message:
        self._meanwhile, self._context = meanwhile, copy_context()
        self._replies: list[Message] = []
        self._surroundings.run(self._work)
        return self._replies.pop()

    def stop(self) -> Ending:
        self._surroundings.close()
        return Ending.CRASH

    def _work(self) -> None:
        while not self._replies:
            self._worker.handle(self._worker.channel.receive())
        # Time may have run out just as the answer to a call back was to be read.
        self._requests.lines.clear()

    def _hear(self) -> None:
        """The worker has said something, and goes on only when this returns."""
        if is_reply(message := self.channel.receive()):
            self._replies.append(message)
        else:
            with self._surroundings.left():
                self._context.run(self._meanwhile, message)
            self._worker.timer.look()  # It has heard no interruption in between.
