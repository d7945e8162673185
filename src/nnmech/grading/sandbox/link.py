"""What a scorer needs of its workers, wherever they run.

`launching` gives each a process of its own. In a web page there are no processes, and
`grading.browser` runs them in the scorer's.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

from nnmech.grading.sandbox.endings import Ending
from nnmech.grading.sandbox.limits import Isolation
from nnmech.grading.sandbox.wire import Channel, Message

#: Is given what a worker says before its reply. If the worker waits for an answer to
#: that, it sends one.
Meanwhile = Callable[[Message], None]


def is_reply(message: Message) -> bool:
    """Whether a worker has finished, and does not merely call back or report."""
    return not message.keys() & {"callback", "running"}


class Link(Protocol):
    """One running worker."""

    channel: Channel

    def end_at(self, deadline: float | None) -> None:
        """Have the worker ended at this time of `time.monotonic`, or never."""

    def reply(self, meanwhile: Meanwhile) -> Message:
        """Let the worker do what it was last sent, and return its reply."""

    def stop(self) -> Ending:
        """End the worker, and say which limit it passed, or else that it crashed."""


class Workers(Protocol):
    """Where workers come from."""

    isolation: Isolation

    def start(self) -> Link:
        """A worker that has seen no student's code yet."""

    def preload(self, libraries: Sequence[str]) -> bool:
        """Say whether a new worker would now start with more of these imported."""

    def empty_scratch(self) -> None:
        """Remove the files that workers have written."""
