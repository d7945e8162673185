"""Doubts that an answer, or what it needs, is in code that the grader does not run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from nnmech.grading.checking.connection import Loaded
from nnmech.grading.results import CheckResult
from nnmech.grading.uploads import Work

_WRITING_COMMAND = re.compile(r"^[ \t]*[!%](?:cp|mv|sed|wget|curl|.*>) .*", re.M)


def doubts_about(
    work: Work,
    given: Mapping[str, bytes],
    loaded: Loaded,
    checks: Sequence[CheckResult],
) -> Iterator[str]:
    """For the `checks` of one exercise, of which some have failed."""
    absent = any(check.outcome == "failed" and not check.call for check in checks)
    if work.documents and (absent or not loaded.started):
        listed = ", ".join(work.documents[:5])
        listed += " and more" if work.documents[5:] else ""
        yield f"An answer may be in a file that the grader does not run: {listed}."
    for place, names in work.not_run.items():
        for name, found in loaded.found.items():
            if name in names and found.state in ("blank", "missing"):
                yield f"{name} is written in {place}, which the grader does not run."
    if loaded.started and (given or work.data):
        yield from _about_data(work, given)
    for error in (check.error for check in checks):
        if unset := re.search(r"^NameError: name '(\w+)'.*\Z", error, re.MULTILINE):
            yield from (
                f"{name} ran code that it no longer has, which may have set {unset[1]}."
                for name in work.edited
                if f"{name}, cell" in error
            )


def _about_data(work: Work, given: Mapping[str, bytes]) -> Iterator[str]:
    """Files that may not be as they were when the student ran their code."""
    code = work.code
    commands = " ".join(_WRITING_COMMAND.findall(code))
    code = _WRITING_COMMAND.sub("", code)
    for path, data in work.data.items():
        if (name := PurePosixPath(path).name) not in code:
            continue
        if path in given and given[path].splitlines() != data.splitlines():
            yield f"{path} is not the same as the file that the exercise now gives."
        if name in commands:
            yield f"A shell command, which is not run, may have changed {path}."
