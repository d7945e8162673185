"""The scorer's link to the worker that holds one submission, and what it loaded."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import NamedTuple

from nnmech.grading.expectations import CheckFailed
from nnmech.grading.sandbox.endings import Ending
from nnmech.grading.sandbox.launching import GraderFault
from nnmech.grading.sandbox.link import Link, Workers
from nnmech.grading.sandbox.wire import LARGEST_MESSAGE, Message, TooLarge
from nnmech.grading.uploads import printable

_CHUNK = LARGEST_MESSAGE // 2
_MOST_LOSSES = 3  #: Statements that may end a worker while one answer is loaded.


class Stopped(CheckFailed):
    """The student's code passed a limit, or crashed."""

    def __init__(self, ending: Ending, error: str = "") -> None:
        super().__init__(ending.value, error=error)
        self.ending = ending


class WorkerLost(Stopped):
    """The worker ended with it."""


class Found(NamedTuple):
    """What became of one function or class."""

    state: str  #: "ready", "broken", "blank" or "missing".
    where: str
    hint: str
    error: str


@dataclass(frozen=True)
class Loaded:
    """One version of the answer to one exercise."""

    found: Mapping[str, Found] = field(default_factory=dict)
    source: str = ""
    versions: int = 0  #: How many there are; 0 if the worker never said.
    stands_alone: bool = True  #: Whether the rest of the file cannot matter.
    ran_all: bool = True
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()

    @property
    def started(self) -> bool:
        return any(one.state in ("ready", "broken") for one in self.found.values())


class Connection:
    """Starts a worker whenever there is none, and has it load the answer.

    Nothing that a worker sends is trusted: a reply of the wrong form ends it.
    """

    def __init__(
        self,
        launcher: Workers,
        files: Mapping[str, Mapping[str, str]],
        data: Mapping[str, bytes],
    ) -> None:
        self._launcher, self._files, self._data = launcher, files, data
        self._process: Link | None = None
        self.names: Mapping[str, str] = {}
        self._version, self._whole = 0, False
        self._is_loaded, self.loaded = False, Loaded()
        self._fatal: dict[str, list[str]] = {}
        self._running, self._restarts = "", 0
        self.timeouts: Counter[str] = Counter()
        self.doubts: list[str] = []  #: Raised by calls since `choose`.

    def choose(self, version: int, whole: bool) -> None:
        """Turn to a version of the answer, run whole or only as far as it needs."""
        if (version, whole) != (self._version, self._whole):
            self.close()
            self._launcher.empty_scratch()
            self.timeouts.clear()
        self._version, self._whole, self.doubts = version, whole, []
        self._is_loaded, self.loaded = False, Loaded()

    def ask_for(self, names: Mapping[str, str]) -> None:
        if names != self.names:
            self.names, self._is_loaded = names, False

    def close(self) -> Ending | None:
        process, self._process, self._is_loaded = self._process, None, False
        ending = process.stop() if process else None
        if ending is Ending.DISK:
            self._launcher.empty_scratch()
        return ending

    def load(self) -> Loaded:
        losses = 0
        while not self._is_loaded:
            self._running, known = "", len(self.doubts)
            try:
                self._try_to_load()
            except WorkerLost as lost:
                del self.doubts[known:]  # The answer may not need that statement.
                losses += 1
                text = f"{self._running or 'Loading the files'}: {lost.hint}"
                if self._running and losses <= _MOST_LOSSES:
                    doubt = text if lost.ending.doubtful else ""
                    self._fatal[self._running] = [text, "", doubt]
                    continue
                found = dict.fromkeys(self.names, Found("broken", "", lost.hint, ""))
                self.loaded = Loaded(found, doubts=(f"The grader gave up. {text}",))
                self._is_loaded = True
        return self.loaded

    @contextmanager
    def exchange(self) -> Iterator[Link]:
        fresh = self._process is None
        process = self._process = self._process or self._launcher.start()
        process.end_at(monotonic() + self._launcher.isolation.limits.clock_seconds)
        try:
            if fresh:
                self._send_files(process)
            yield process
        except (CheckFailed, GraderFault):
            raise
        except TooLarge as error:
            self.close()
            raise GraderFault(f"a check's input is too large: {error}") from None
        except Exception:  # A broken pipe, or a malformed reply.
            ending = self.close() or Ending.CRASH
            if ending.doubtful:
                self.doubts.append(f"{self.loaded.source} was stopped. {ending.value}")
            raise WorkerLost(ending) from None
        finally:
            process.end_at(None)

    def _send_files(self, process: Link) -> None:
        process.channel.send(files=self._files)
        for name, data in self._data.items():
            for start in range(0, len(data) or 1, _CHUNK):
                chunk = b64encode(data[start : start + _CHUNK]).decode()
                process.channel.send(name=name, data=chunk)

    def _try_to_load(self) -> None:
        isolation = self._launcher.isolation
        clock_seconds = isolation.limits.clock_seconds
        latest = monotonic() + 60 + 4 * clock_seconds

        def note(news: Message) -> None:
            self._running = as_text(news["running"])
            process.end_at(min(monotonic() + clock_seconds, latest))

        used = self._process is not None
        with self.exchange() as process:
            ask = partial(
                process.channel.send,
                load=self.names,
                version=self._version,
                whole=self._whole,
                fatal=self._fatal,
            )
            # Reading the files and importing libraries is not the student's time.
            process.end_at(monotonic() + max(clock_seconds, 60))
            ask(may_ask=isolation.fork)
            if "libraries" in (reply := process.reply(note)):
                process.end_at(None)
                libraries = [as_text(name) for name in reply["libraries"]]
                more = self._restarts < 40 and self._launcher.preload(libraries)
                if more or used:
                    self._restarts += more
                    self.close()  # The next worker starts with them.
                    return
                process.end_at(monotonic() + max(clock_seconds, 60))
                ask(may_ask=False)
                reply = process.reply(note)
            self.loaded, self._is_loaded = self._understand(reply), True

    def _understand(self, reply: Message) -> Loaded:
        return Loaded(
            {name: Found(*map(as_text, reply["found"][name])) for name in self.names},
            as_text(reply["source"]),
            int(reply["versions"]),
            bool(reply["stands_alone"]),
            bool(reply["ran_all"]),
            tuple(map(as_text, reply["notes"][:5])),
            tuple(map(as_text, reply["doubts"][:5])),
        )


def as_text(value: object) -> str:
    """What a worker sent as text, made fit to show."""
    if not isinstance(value, str):
        raise TypeError("not text")
    return printable(value[:4000])
