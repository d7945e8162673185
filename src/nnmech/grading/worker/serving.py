"""The process that runs one submission's code, and does as the scorer asks."""

import io
import random
import sys
import warnings
from base64 import b64decode
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np

from nnmech.grading.sandbox.endings import Ending
from nnmech.grading.sandbox.limits import Limits
from nnmech.grading.sandbox.preloading import PRELOADED
from nnmech.grading.sandbox.wire import Channel, Message, pack, unpack
from nnmech.grading.worker.libraries import import_shared, libraries_for
from nnmech.grading.worker.loading import Program
from nnmech.grading.worker.submission import Submission
from nnmech.grading.worker.supervision import (
    CapturedOutput,
    CpuTimer,
    OutOfTime,
    noting_use_of,
)


class Worker:
    """Answers the scorer's requests until it closes the channel."""

    def __init__(self, channel: Channel, limits: Limits) -> None:
        self.channel = channel
        self.timer, self.printed = CpuTimer(limits), CapturedOutput(limits)
        self.objects: list[object] = []
        self.used = False  #: Whether any of the student's code has run.
        warnings.simplefilter("ignore")
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), self.printed, self.printed

    def serve(self) -> None:
        """As the whole program of a process."""
        self.timer.watch()
        self.channel.send(ready=True)
        while True:
            self.handle(self.channel.receive())

    def handle(self, request: Message) -> None:
        if "files" in request:
            self.submission = Submission(request["files"])
            self.program = Program(self.submission, self.timer)
        elif "load" in request:
            self.channel.send(**self.load(request))
        elif "data" in request:
            self.submission.store(request["name"], b64decode(request["data"]))
        else:
            self.perform(request)

    def load(self, request: Message) -> Message:
        names = request["load"]
        libraries = libraries_for(
            self.submission, names, request["whole"], request["may_ask"]
        )
        # A used worker asks in any case. Or what it holds of the student's earlier
        # answers would be lost or kept according to what other students have needed.
        at_hand = set() if self.used else PRELOADED.asked
        if request["may_ask"] and not at_hand.issuperset(libraries):
            return {"libraries": libraries}
        self.used = True
        # On a slow computer this must not count as the student's time.
        for library in libraries:
            import_shared(library)
        # An answer that draws unseeded numbers should score the same every time.
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        loaded = self.program.load(
            names,
            request["version"],
            request["whole"],
            request["fatal"],
            lambda where: self.channel.send(running=where),
        )
        self.printed.take()
        return loaded

    def perform(self, request: Message) -> None:
        used: list[str] = []
        try:
            with self.timer.running():
                target = self.find(request["target"])
                arguments, options = unpack(request["arguments"], self.fetch)
                with noting_use_of(request["without"], used):
                    # Packing runs the student's code too, if it returned a generator.
                    result = target(*arguments, **options)
                    if request["target"][0] == "answer" and isinstance(target, type):
                        value = {"object": self.keep(result)}  # With its methods.
                    else:
                        value = pack(result, self.keep)
            self.channel.send(
                value=value,
                used=used,
                doubt=self.program.lookups.take(),
                printed=self.printed.take(),
            )
        except BaseException as error:
            ending = Ending.TIME.name if isinstance(error, OutOfTime) else None
            failure, missed = self.program.explain(error), self.program.lookups.take()
            self.channel.send(
                **failure._replace(doubt=failure.doubt or missed)._asdict(),
                ending=ending,
                kinds=[
                    k.__name__
                    for k in type(error).__mro__
                    if k.__module__ == "builtins"
                ],
                said=str(error)[:500],
                printed=self.printed.take(),
            )

    def find(self, target: list[Any]) -> Any:
        kind, name = target
        if kind == "answer":
            return self.program.enter(name)
        if kind == "keep":
            return lambda: self.keep(self.program.enter(name))[0]
        return resolve_name(name) if kind == "library" else self.objects[name]

    def keep(self, value: object) -> list[object]:
        self.objects.append(value)
        return [len(self.objects) - 1, type(value).__name__]

    def fetch(self, tag: list[Any]) -> object:
        kind, number = tag
        return self.objects[number] if kind == "object" else self.callback(number)

    def callback(self, number: int) -> Callable[..., Any]:
        """Stands for a function that a check passed in, and that runs in the scorer."""

        def function(*arguments: Any, **options: Any) -> Any:
            packed = pack((arguments, options), self.keep)
            self.channel.send(callback=number, arguments=packed)
            reply = self.channel.receive()
            if "error" in reply:
                raise ValueError(reply["error"])
            given = [*arguments, *options.values()]
            for position, array in reply["changed"]:
                given[position][...] = unpack(array, self.fetch)
            return unpack(reply["value"], self.fetch)

        return function
