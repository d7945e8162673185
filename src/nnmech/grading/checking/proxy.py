"""The `answer` that a check calls, which stands for code in another process."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import Any

import numpy as np

from nnmech.grading.expectations import CheckFailed, show
from nnmech.grading.sandbox.endings import Ending
from nnmech.grading.sandbox.launching import GraderFault, Launcher, Process
from nnmech.grading.sandbox.wire import Message, TooLarge, pack, unpack
from nnmech.grading.uploads import printable

#: Each file's name, with its code by the name of the place: the file, or one cell.
Files = Mapping[str, Mapping[str, str]]


def as_files(name: str, code: str) -> Files:
    return {name: {name: code}}


class Stopped(CheckFailed):
    """The student's code passed a limit, or crashed."""

    def __init__(self, ending: Ending, error: str = "") -> None:
        super().__init__(ending.value, error=error)
        self.ending = ending


class WorkerLost(Stopped):
    """The worker ended with it."""


class WorkerClient:
    """Everything that passes between the checks and one submission.

    Nothing that a worker sends is trusted: a reply of the wrong form ends it.
    """

    def __init__(self, launcher: Launcher, files: Files) -> None:
        self._launcher, self._files = launcher, files
        self._process: Process | None = None
        self.names: Mapping[str, str] = {}
        self._loaded = False
        self._fatal: dict[str, str] = {}
        self._running, self._restarts = "", 0
        self._timeouts: Counter[str] = Counter()
        self.found: dict[str, dict[str, str]] = {}
        self.begin({}, ())

    def begin(self, names: Mapping[str, str], without: Sequence[str]) -> None:
        """Get ready for a check that may call `names`, which may not use `without`."""
        if names != self.names:
            self.names, self._loaded, self.found = names, False, {}
        self._without = list(without)
        self._callbacks: list[Callable[..., Any]] = []
        self._last: tuple[str, Sequence[Any], Mapping[str, Any]] | None = None
        self.returned: list[Any] = []
        self.printed = self.where = ""

    @property
    def last_call(self) -> str:
        if not self._last:
            return ""
        name, arguments, options = self._last
        named = (f"{key}={show(value)}" for key, value in options.items())
        return f"{name}({', '.join([*map(show, arguments), *named])})"

    def call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        """Call one of the student's functions."""
        self._load()
        self._last, self.returned = None, []
        if (found := self.found.get(name)) is None:
            raise CheckFailed(
                f"There is no function called {name}. Check its spelling."
            )
        self.where = found["where"]
        if found["blank"]:
            raise CheckFailed(f"{name} has yet to be written.")
        if found["error"]:
            raise CheckFailed(f"{name} could not be defined.", error=found["error"])
        if self._timeouts[name] >= 2:
            raise CheckFailed(f"{name} has run out of time twice, so it was not tried.")
        self._last = name, arguments, options
        try:
            self.returned = [self.request(["answer", name], arguments, options)]
        except Stopped as stopped:
            if stopped.ending is Ending.TIME:
                self._timeouts[name] += 1
            raise
        return self.returned[0]

    def request(
        self, target: list[Any], arguments: Sequence[Any], options: Mapping[str, Any]
    ) -> Any:
        """Call something in the worker, serving its calls back in the meantime."""
        self._load()
        packed = pack((arguments, options), self._keep)
        without = self._without if target[0] != "library" else []
        with self._exchange() as process:
            process.channel.send(target=target, arguments=packed, without=without)
            while "callback" in (reply := process.channel.receive()):
                try:
                    process.channel.send(**self._call_back(reply))
                except TooLarge as error:
                    process.channel.send(error=str(error))
            self.printed = _text(reply["printed"])
            if "error" in reply:
                explanation = _text(reply["error"])
                if reply["ending"]:
                    raise Stopped(Ending[reply["ending"]], explanation)
                raise CheckFailed(_text(reply["hint"]), error=explanation)
            if reply["used"]:
                used = _text(reply["used"][0])
                raise CheckFailed(f"Work this out yourself: it uses {used}.")
            return unpack(reply["value"], self._fetch)

    def close(self) -> Ending | None:
        process, self._process, self._loaded = self._process, None, False
        ending = process.stop() if process else None
        if ending is Ending.DISK:
            self._launcher.empty_scratch()
        return ending

    def _load(self) -> None:
        losses = 0
        while not self._loaded:
            self._running = ""
            try:
                self._try_to_load()
            except WorkerLost as lost:
                # Load again without the statement that ended the worker.
                losses += 1
                if self._running and losses <= 3:
                    self._fatal[self._running] = f"{self._running}: {lost.hint}"
                    continue
                failed = {"where": "", "blank": "", "error": lost.hint}
                self.found, self._loaded = dict.fromkeys(self.names, failed), True

    def _try_to_load(self) -> None:
        clock_seconds = self._launcher.isolation.limits.clock_seconds
        may_ask, latest = (
            self._launcher.isolation.fork,
            monotonic() + 60 + 4 * clock_seconds,
        )
        with self._exchange() as process:
            ask = partial(process.channel.send, load=self.names, fatal=self._fatal)
            if not may_ask:  # The worker has all its libraries to import.
                process.deadline = monotonic() + max(clock_seconds, 60)
            ask(may_ask=may_ask)
            if "libraries" in (reply := process.channel.receive()):
                process.deadline = None
                libraries = [_text(name) for name in reply["libraries"]]
                if self._restarts < 20 and self._launcher.preload(libraries):
                    self._restarts += 1
                    self.close()  # The next worker starts with them.
                    return
                process.deadline = monotonic() + clock_seconds
                ask(may_ask=False)
                reply = process.channel.receive()
            while "running" in reply:
                self._running = _text(reply["running"])
                process.deadline = min(monotonic() + clock_seconds, latest)
                reply = process.channel.receive()
            self.found = {
                name: {
                    key: _text(facts.get(key, ""))
                    for key in ("where", "blank", "error")
                }
                for name, facts in reply["found"].items()
                if name in self.names
            }
            self._loaded = True

    @contextmanager
    def _exchange(self) -> Iterator[Process]:
        fresh = self._process is None
        process = self._process = self._process or self._launcher.start()
        process.deadline = monotonic() + self._launcher.isolation.limits.clock_seconds
        try:
            if fresh:
                process.channel.send(files=self._files)
            yield process
        except (CheckFailed, GraderFault):
            raise
        except TooLarge as error:
            self.close()
            raise GraderFault(f"a check's input is too large: {error}") from None
        except Exception:  # A broken pipe, or a malformed reply.
            raise WorkerLost(self.close() or Ending.CRASH) from None
        finally:
            process.deadline = None

    def _call_back(self, request: Message) -> Message:
        function = self._callbacks[request["callback"]]
        arguments, options = unpack(request["arguments"], _refuse)
        given = [*arguments, *options.values()]
        before = {n: a.copy() for n, a in enumerate(given) if isinstance(a, np.ndarray)}
        try:
            value = pack(function(*arguments, **options), self._keep)
        except Exception as error:
            return {"error": str(error)}
        changed = [
            (n, pack(given[n], self._keep))
            for n, array in before.items()
            if not np.array_equal(array, given[n], equal_nan=True)
        ]
        return {"value": value, "changed": changed}

    def _keep(self, value: object) -> list[object]:
        if isinstance(value, Remote):
            return ["object", value._number]
        if not callable(value):
            raise GraderFault(
                f"a check cannot pass a {type(value).__name__} to an answer; pass "
                "plain data or a function, or make the object with answer.build"
            )
        self._callbacks.append(value)
        return ["callback", len(self._callbacks) - 1]

    def _fetch(self, tag: list[Any]) -> "Remote":
        return Remote(self, int(tag[0]), _text(tag[1])[:60])


class Remote:
    """An object that stays in the worker. It is equal to nothing, and not a number."""

    def __init__(self, client: WorkerClient, number: int, kind: str) -> None:
        self._client, self._number, self._kind = client, number, kind

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._client.request(["object", self._number], arguments, options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._client.request(["library", "builtins:getattr"], (self, name), {})

    def __bool__(self) -> bool:
        raise CheckFailed("This should be True or False.", got=repr(self))

    def __repr__(self) -> str:
        return f"<{self._kind} object>"


class Answer:
    """Has the exercise's functions as its attributes."""

    def __init__(self, client: WorkerClient, names: Mapping[str, str]) -> None:
        self._client, self._names = client, names

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in self._names:
            raise GraderFault(
                f"a check calls {name}, which the starter does not ask for"
            )
        return partial(self._client.call, name)

    def build(self, maker: Any, /, *arguments: Any, **options: Any) -> Any:
        """Call a library's class or function in the worker, where the object stays."""
        name = f"{maker.__module__}:{maker.__qualname__}"
        return self._client.request(["library", name], arguments, options)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not text")
    return printable(value[:4000])


def _refuse(tag: list[Any]) -> str:
    return f"<{_text(tag[1])[:60]} object>"
