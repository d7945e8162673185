"""One pytest session, in which a check is collected once and run any number of times.

Only what pytest's API reference documents is used here.
"""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from traceback import format_exception_only
from typing import Any, TypeVar

import pytest

from nnmech.grading.checking import plugin
from nnmech.grading.exercise import Exercise

T = TypeVar("T")

_UNUSED_PLUGINS = [
    "cacheprovider",
    "capture",
    "doctest",
    "faulthandler",
    "junitxml",
    "logging",
    "pastebin",
    "stepwise",
    "terminal",
    "threadexception",
    "unittest",
    "unraisableexception",
    "warnings",
]
#: What a check may raise. Anything else, such as SystemExit, ends the session.
_FAILURES = (Exception, pytest.fail.Exception, pytest.skip.Exception)


class Runner:
    """Collects and runs checks on request."""

    def __init__(self, session: pytest.Session) -> None:
        self.config, self._session = session.config, session
        self._idle = _Idle.from_parent(session, name="idle")
        self._errors: list[BaseException] = []
        self._folders: tuple[str, ...] = ()
        self.config.pluginmanager.register(self)

    def checks_of(self, exercise: Exercise) -> list[pytest.Function]:
        """All of an exercise's checks, with the hidden ones last."""
        # Two exercises may each have a helper of the same name.
        for name, module in list(sys.modules.items()) if self._folders else ():
            if str(getattr(module, "__file__", "")).startswith(self._folders):
                del sys.modules[name]
        if not exercise.in_the_book:
            self._folders += (f"{exercise.folder}{os.sep}",)
        return [
            check
            for path in exercise.check_files
            for check in self.collect(path, f"{exercise.id}/{path.name}")
        ]

    def collect(self, path: Path, name: str) -> list[pytest.Function]:
        """The checks in a file, which is read anew."""
        # As arguments, paths with brackets in them would be read as test ids.
        module = pytest.Module.from_parent(self._session, path=path, nodeid=name)
        imported = set(sys.modules)
        try:
            with pytest.MonkeyPatch.context() as patch:
                # A hand-out's folder must hold nothing but the hand-out.
                patch.setattr(sys, "dont_write_bytecode", True)
                return list(_functions(module))
        except _FAILURES as error:
            wrapped = isinstance(error, pytest.Collector.CollectError)
            cause = (error.__cause__ or error) if wrapped else error
            reason = "".join(format_exception_only(cause)).rstrip()
            raise ValueError(f"{path} cannot be loaded: {reason}") from None
        finally:
            # Or pytest would take it for `ex_1/checks.py`, after `ex.1/checks.py`.
            for new in sys.modules.keys() - imported:
                if getattr(sys.modules[new], "__file__", None) == str(path):
                    del sys.modules[new]

    def run(
        self, check: pytest.Function, following: pytest.Item | None = None
    ) -> BaseException | None:
        """What the check raised, if anything.

        The fixtures that it shares with `following` are kept, as are the session's.
        """
        self._errors = []
        with pytest.MonkeyPatch.context() as patch:
            # Dataclasses and pickle look a class's module up by its name.
            patch.setitem(sys.modules, check.module.__name__, check.module)
            check.ihook.pytest_runtest_protocol(
                item=check, nextitem=following or self._idle
            )
        for error in self._errors:
            if not isinstance(error, _FAILURES):
                raise error
        return self._errors[-1] if self._errors else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport | None:
        """Keep a failure's exception, without the cost of formatting a traceback."""
        if not call.excinfo:
            return None
        self._errors.append(call.excinfo.value)
        blank = pytest.CallInfo.from_call(lambda: None, call.when)
        report = pytest.TestReport.from_item_and_call(item, blank)
        report.outcome = "failed"
        return report


def with_runner(seed: int, job: Callable[[Runner], T]) -> T:
    """Start pytest, and do `job` while it is running."""
    loop = _MainLoop(job)
    arguments = [
        "-c",
        str(Path(__file__).with_suffix(".ini")),
        f"--exercise-seed={seed}",
    ]
    arguments += [f"-pno:{name}" for name in _UNUSED_PLUGINS]
    with (
        pytest.MonkeyPatch.context() as patch,
        warnings.catch_warnings(action="ignore"),
    ):
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        patch.delenv("PYTEST_PLUGINS", raising=False)
        pytest.main(arguments, plugins=[plugin, loop])
    if loop.error or not loop.results:
        raise loop.error or ValueError("pytest could not start")
    result: T = loop.results[0]
    return result


class _MainLoop:
    """The pytest plugin that does a job in place of running each check once."""

    def __init__(self, job: Callable[[Runner], Any]) -> None:
        self._job = job
        self.results: list[Any] = []
        self.error: BaseException | None = None

    def pytest_collection(self) -> bool:
        return True  # The job says what to collect.

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        try:
            self.results.append(self._job(Runner(session)))
        except BaseException as error:
            self.error = error
        return True


class _Idle(pytest.Item):
    """Follows a file's last check. With no next item, pytest tears the session down."""

    def runtest(self) -> None:
        pass


def _functions(collector: pytest.Collector) -> Iterator[pytest.Function]:
    for node in collector.collect():
        if isinstance(node, pytest.Collector):
            yield from _functions(node)
        elif isinstance(node, pytest.Function):
            yield node
