"""Which of one student's uploads count, where a site tells their attempts apart."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

from nnmech.grading.course.download.sites import RECEIPT, Label, first_name_of
from nnmech.grading.listing import READ_ERRORS, Upload
from nnmech.grading.uploads import Work, printable, read_work

Labelled = tuple[Label, Upload]
_DEFINITION = re.compile(r"^(?:def|class) +(\w+)(.*(?:\n(?:[ \t)#].*|\r)?$)*)", re.M)


def answers_in(work: Work, functions: Collection[str]) -> set[str]:
    """Those of the `functions` that seem to have been written. Nothing is run."""
    return {
        name
        for name, body in _DEFINITION.findall(work.code)
        if name in functions and "raise NotImplementedError" not in body
    }


def latest(
    files: Sequence[Labelled], functions: Collection[str]
) -> tuple[list[Upload], list[str], list[str]]:
    """The files that no resubmission has replaced; notes and doubts about the rest."""
    site = files[0][0].site if files else ""
    if site == "Moodle":  # It hands out the latest attempt alone.
        return [upload for _, upload in files], [], []
    uploads, notes, doubts = list[Upload](), list[str](), list[str]()
    if site == "Blackboard":
        attempts = Counter(label.attempt for label, _ in files)
        files = [
            (label, upload)
            for label, upload in files
            if label.file != RECEIPT
            or attempts[label.attempt] == 1
            or _has_text(upload)
        ]

    work = cache(lambda upload: read_work([upload]))

    def code(upload: Upload) -> str:
        return work(upload).code

    answers = cache(lambda upload: answers_in(work(upload), functions))

    def imports(upload: Upload, module: PurePosixPath) -> bool:
        statement = rf"\b(?:from|import)\b.*\b{re.escape(module.stem)}\b"
        return module.suffix == ".py" and bool(re.search(statement, code(upload)))

    def original(upload: Upload) -> PurePosixPath:
        return first_name_of(upload.path, site)

    def replaces(new: Upload, old: Upload, later_attempt: bool) -> bool:
        if original(new) != original(old):
            again = new.path != original(new) and original(new).stem == old.path.stem
            if not (later_attempt or again) or imports(new, original(old)):
                return False
            unreadable = work(new).notes and not work(new).files
            return bool(answers(old) if unreadable else answers(old) & answers(new))
        if not new.may_be_code:  # As `run-1.csv` and `run-2.csv`.
            return new.path == old.path or (later_attempt and old.path == original(old))
        # `part-1.py` and `part-2.py` may be the student's own names.
        numbered = old.path != original(old) and not later_attempt
        parts = (
            (answers(new) or numbered)
            and answers(old)
            and not answers(new) & answers(old)
        )
        return new.path == old.path or not parts

    def age(file: Labelled) -> tuple[str, int]:
        return file[0].attempt, file[0].number

    kept: list[Labelled] = []
    for label, old in sorted(files, key=age, reverse=True):
        later = (u for at, u in kept if replaces(u, old, at.attempt > label.attempt))
        if (new := next(later, None)) is None:
            kept.append((label, old))
            continue
        said = printable(f"{old.path} was replaced by a later upload, {new.path}")
        lost = answers(old).difference(*(answers(upload) for _, upload in kept))
        if lost and not work(new).notes:  # An unreadable file raises its own doubt.
            doubts.append(f"{said}, which lacks {', '.join(sorted(lost))}.")
        else:
            notes.append(f"{said}.")

    # The student's code knows a helper or a data file by the name that they gave it.
    paths = {upload.path for _, upload in kept}
    for _, upload in kept:
        if (path := original(upload)) not in paths:
            if any(imports(other, path) for _, other in kept if other is not upload):
                upload = replace(upload, path=path)
                paths.add(path)
            elif not upload.may_be_code and any(path.name in code(u) for _, u in kept):
                uploads.append(replace(upload, path=path))
                paths.add(path)
        uploads.append(upload)
    return uploads[::-1], notes, doubts


def _has_text(receipt: Upload) -> bool:
    """Blackboard puts a text entry into its receipt."""
    with suppress(*READ_ERRORS):
        typed = rb"Submission Field:\s*+(?!There is no student submission)"
        return receipt.size > 2**20 or bool(re.search(typed, receipt.read()))
    return True
