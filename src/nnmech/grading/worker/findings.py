"""What became of each function or class that an exercise asks for."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from nnmech.grading.worker.diagnosis import Failure
from nnmech.grading.worker.script import Statement
from nnmech.grading.worker.slicing import Script
from nnmech.grading.worker.submission import Rank, Submission, rank, slip_after


class Run(NamedTuple):
    """What running a file did to one name."""

    value: object
    binder: Statement | None  #: The last statement to set it.
    failures: Sequence[Failure]  #: Of the statements that should have set it.


class Finding(NamedTuple):
    state: Literal["ready", "broken", "blank", "missing"]
    where: str
    #: For one that is ready, a syntax error that would explain a failed check.
    failure: Failure


def finding(
    submission: Submission, script: Script, name: str, blank: str, run: Run
) -> Finding:
    """For an answer that `script` has, and that the starter has as `blank`."""
    statements = [one for one in script.statements if name in script.binds(one)]
    where = (run.binder or statements[-1]).where
    after = slip_after(script, name)
    slip = after.unreadable if after else None
    written = run.binder and rank(run.binder, name, blank) > Rank.BLANK
    if written and callable(run.value):
        return Finding("ready", where, slip or Failure(""))
    if failure := run.failures[-1] if run.failures else slip:
        hint = f"{name} could not be defined. {failure.hint}".strip()
        return Finding("broken", where, failure._replace(hint=hint))
    if written:
        hint = f"{name} is a variable here, and not a function."
        return Finding("broken", where, Failure("", hint))
    if hidden := _out_of_reach(submission, name, indented=bool(run.binder)):
        return hidden
    if run.binder:
        return Finding("blank", where, Failure("", f"{name} has yet to be written."))
    return Finding("broken", where, Failure("", f"The file does not define {name}."))


def missing(submission: Submission, name: str, names: Mapping[str, str]) -> Finding:
    """For an answer that no file defines. `names` are all that are asked for."""
    doubt = ""
    for file, script in submission.scripts.items():
        for statement in script.statements:
            if statement.unreadable and re.search(rf"\b{name}\b", statement.text):
                return Finding("broken", statement.where, statement.unreadable)
        if script.statements and all(one.unreadable for one in script.statements):
            doubt = f"{file} cannot be read as Python, and may hold an answer."
    if hidden := _out_of_reach(submission, name, indented=False):
        return hidden
    hint = f"There is no function called {name}."
    if similar := submission.similar(name, names):
        hint += f" Is {getattr(similar.node, 'name', '')} meant to be it?"
        return Finding("broken", similar.where, Failure("", hint))
    return Finding("missing", "", Failure("", hint, doubt))


def _out_of_reach(submission: Submission, name: str, indented: bool) -> Finding | None:
    """If the text has a definition that running it does not bring to the top level."""
    margin = r"[ \t]+" if indented else r"[ \t]*"
    pattern = re.compile(rf"^{margin}(def|class) +{name}\b", re.MULTILINE)
    for cells in submission.files.values():
        for place in (place for place, code in cells.items() if pattern.search(code)):
            hint = f"Define {name} at the top level of the file."
            doubt = f"{place} has {name} where the grader cannot call it."
            return Finding("broken", place, Failure("", hint, doubt))
    return None
