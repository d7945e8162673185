"""The `answer` that a check calls, which stands for code in another process."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from nnmech.grading.checking.connection import Connection, Stopped, as_text
from nnmech.grading.exercise import Exercise
from nnmech.grading.expectations import CheckFailed, show
from nnmech.grading.sandbox.endings import Ending
from nnmech.grading.sandbox.launching import GraderFault
from nnmech.grading.sandbox.link import Workers
from nnmech.grading.sandbox.wire import Message, TooLarge, pack, unpack

#: Each file's name, with its code by the name of the place: the file, or one cell.
Files = Mapping[str, Mapping[str, str]]


class _Raised(CheckFailed):
    """An answer raised an error. It reads as that did, for `pytest.raises`."""

    def __init__(self, hint: str, error: str, said: str) -> None:
        super().__init__(hint, error=error)
        self._said = said

    def __str__(self) -> str:
        return self._said


#: For each error that a check can expect, a failure that is such an error too.
_RAISED: dict[str, type[_Raised]] = {
    kind.__name__: type(kind.__name__, (_Raised, kind), {})
    for kind in (
        *(ArithmeticError, FloatingPointError, OverflowError, ZeroDivisionError),
        *(IndexError, KeyError, LookupError, NotImplementedError, RuntimeError),
        *(TypeError, ValueError),
    )
}


def as_files(name: str, code: str) -> Files:
    return {name: {name: code}}


class WorkerClient(Connection):
    """The calls that checks make of one submission, and what came of the last one."""

    def __init__(
        self,
        launcher: Workers,
        files: Files,
        exercises: Iterable[Exercise] = (),
        data: Mapping[str, bytes] | None = None,
    ) -> None:
        """The code finds beside it its `data`, and the files that `exercises` give."""
        given = {
            str(folder / name): path.read_bytes()
            for exercise in exercises
            for name, path in exercise.given.items()
            for folder in {PurePosixPath(file).parent for file in files}
            if str(folder / name) not in files
        }
        super().__init__(launcher, files, {**given, **(data or {})})
        self.begin({}, ())

    def begin(self, names: Mapping[str, str], without: Sequence[str]) -> None:
        """Get ready for a check that may call `names`, which may not use `without`."""
        self.ask_for(names)
        self._without = list(without)
        self._callbacks: list[Callable[..., Any]] = []
        self._last: tuple[str, Sequence[Any], Mapping[str, Any]] | None = None
        self.returned: list[Any] = []
        self.printed = self.where = ""
        #: The hint and the error for unreadable lines that belong to the function.
        self.slip = "", ""

    @property
    def last_call(self) -> str:
        if not self._last:
            return ""
        name, arguments, options = self._last
        named = (f"{key}={show(value)}" for key, value in options.items())
        return f"{name}({', '.join([*map(show, arguments), *named])})"

    def call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        """Call one of the student's functions or classes."""
        self._require(name)
        return self.record(name, ["answer", name], arguments, options)

    def member(self, name: str, attribute: str) -> Any:
        """An attribute of one of the student's classes, such as a class method."""
        self._require(name)
        owner = Remote(self, int(self.request(["keep", name], (), {})), "type", name)
        return getattr(owner, attribute)

    def record(
        self,
        label: str,
        target: list[Any],
        arguments: Sequence[Any],
        options: Mapping[str, Any],
    ) -> Any:
        """Make a request that feedback shows as a call of `label`."""
        name = label.partition("(")[0] + label.rpartition(")")[2]
        self._last, self.returned = None, []
        if self.timeouts[name] >= 2:
            raise CheckFailed(
                f"{label} has run out of time twice, so it was not tried."
            )
        self._last = label, arguments, options
        try:
            value = self.request(target, arguments, options)
        except Stopped as stopped:
            if stopped.ending in (Ending.TIME, Ending.CLOCK):
                self.timeouts[name] += 1
            raise
        if isinstance(value, Remote):
            value._label = self.last_call
        self.returned = [value]
        return value

    def _require(self, name: str) -> None:
        found = self.load().found[name]
        self._last, self.returned, self.where = None, [], found.where
        self.slip = (found.hint, found.error) if found.state == "ready" else ("", "")
        if found.state != "ready":
            raise CheckFailed(found.hint, error=found.error)

    def request(
        self, target: list[Any], arguments: Sequence[Any], options: Mapping[str, Any]
    ) -> Any:
        """Call something in the worker, serving its calls back in the meantime."""
        self.load()
        packed = pack((arguments, options), self._keep)
        without = self._without if target[0] != "library" else []

        def serve(callback: Message) -> None:
            try:
                process.channel.send(**self._call_back(callback))
            except TooLarge as error:
                process.channel.send(error=str(error))

        with self.exchange() as process:
            process.channel.send(target=target, arguments=packed, without=without)
            reply = process.reply(serve)
            self.printed = as_text(reply["printed"])
            if reply["doubt"]:
                self.doubts.append(as_text(reply["doubt"]))
            if "error" in reply:
                explanation = as_text(reply["error"])
                if reply["ending"]:
                    raise Stopped(Ending[reply["ending"]], explanation)
                kinds = reply["kinds"] if target[0] != "library" else ()
                kind = next(filter(None, map(_RAISED.get, kinds)), _Raised)
                raise kind(as_text(reply["hint"]), explanation, as_text(reply["said"]))
            if reply["used"]:
                used = as_text(reply["used"][0])
                raise CheckFailed(f"Work this out yourself: it uses {used}.")
            return unpack(reply["value"], self._fetch)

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
        return Remote(self, int(tag[0]), as_text(tag[1])[:60])


class Remote:
    """An object that stays in the worker. It is equal to nothing, and not a number."""

    def __init__(
        self, client: WorkerClient, number: int, kind: str, label: str = ""
    ) -> None:
        self._client, self._number, self._kind = client, number, kind
        self._label = label  # How a check came by it, if from an answer.
        self._is_method = False

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        target = ["object", self._number]
        if self._is_method:
            return self._client.record(self._label, target, arguments, options)
        return self._client.request(target, arguments, options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = self._client.request(["library", "builtins:getattr"], (self, name), {})
        if isinstance(value, Remote) and self._label:
            value._label, value._is_method = f"{self._label}.{name}", True
        return value

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            arguments = self, name, value
            self._client.request(["library", "builtins:setattr"], arguments, {})

    def __bool__(self) -> bool:
        raise CheckFailed("This should be True or False.", got=repr(self))

    def __repr__(self) -> str:
        return f"<{self._kind} object>"


class _Defined:
    """A function or a class that the student writes."""

    def __init__(self, client: WorkerClient, name: str) -> None:
        self._client, self._name = client, name

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self._client.call(self._name, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._client.member(self._name, name)


class Answer:
    """Has the exercise's functions and classes as its attributes."""

    def __init__(self, client: WorkerClient, names: Mapping[str, str]) -> None:
        self._client, self._names = client, names

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in self._names:
            raise GraderFault(
                f"a check calls {name}, which the starter does not ask for"
            )
        return _Defined(self._client, name)

    def build(self, maker: Any, /, *arguments: Any, **options: Any) -> Any:
        """Call a library's class or function in the worker, where the object stays."""
        name = f"{maker.__module__}:{maker.__qualname__}"
        return self._client.request(["library", name], arguments, options)


def _refuse(tag: list[Any]) -> str:
    return f"<{as_text(tag[1])[:60]} object>"
