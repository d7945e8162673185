"""Lets a check see the settings of objects that an answer uses but does not return."""

import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any


class Spy:
    """Until `stop`, notes every object on which a method of these names is called.

    A check makes one in the student's process with `answer.build`.
    """

    def __init__(self, methods: Sequence[str]) -> None:
        self._methods = set(methods)
        self._seen: dict[int, object] = {}
        sys.setprofile(self._note)

    def stop(self, attributes: Sequence[str]) -> list[dict[str, Any]]:
        """For each object, its `"class"` and those of the `attributes` that it has."""
        sys.setprofile(None)
        return [
            {"class": type(one).__name__}
            | {name: getattr(one, name) for name in attributes if hasattr(one, name)}
            for one in self._seen.values()
        ]

    def _note(self, frame: FrameType, event: str, argument: object) -> None:
        watched = event == "call" and frame.f_code.co_name in self._methods
        if watched and (owner := frame.f_locals.get("self")) is not None:
            self._seen[id(owner)] = owner
