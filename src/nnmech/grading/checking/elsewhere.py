"""Doubts that an answer, or what it needs, is in code that the grader does not run."""

import re
from collections.abc import Iterator, Sequence

from nnmech.grading.checking.connection import Loaded
from nnmech.grading.results import CheckResult
from nnmech.grading.uploads import Work


def doubts_about(
    work: Work, loaded: Loaded, checks: Sequence[CheckResult]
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
    for error in (check.error for check in checks):
        if unset := re.search(r"^NameError: name '(\w+)'.*\Z", error, re.MULTILINE):
            yield from (
                f"{name} ran code that it no longer has, which may have set {unset[1]}."
                for name in work.edited
                if f"{name}, cell" in error
            )
