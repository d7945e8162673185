"""The button "Load": which exercise each of a student's own files answers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import count, starmap
from pathlib import PurePosixPath

from nnmech.grading.exercise import Exercise
from nnmech.grading.listing import Upload
from nnmech.grading.sources import is_read_whole
from nnmech.grading.uploads import open_zips, read_work


def as_upload(name: str, data: bytes) -> Upload:
    return Upload(PurePosixPath(name), len(data), partial(bytes, data))


def find_answers(
    files: Iterable[tuple[str, bytes]], exercises: Sequence[Exercise]
) -> tuple[dict[str, str], list[str]]:
    """The code for each exercise among scripts and zips, and what was left out."""
    notes: list[str] = []
    uploads = list(open_zips(starmap(as_upload, files), notes, count(1)))
    work = read_work(uploads)
    notes += work.notes
    notes += [
        f"{upload.path} is not saved as UTF-8, so letters such as é or 激 are lost or "
        "changed. Save it so, and load it again."
        for upload in uploads
        if str(upload.path) in work.files and not is_read_whole(upload.read())
    ]
    unread = {*work.documents, *work.data} - work.files.keys()
    notes += [f"{name} is not a Python file." for name in unread]
    starters = []
    rivals = defaultdict[str, dict[str, str]](dict)
    for name, cells in work.files.items():
        if name in cells:
            code = re.sub(r"\r\n?", "\n", cells[name])
            if not (answered := _answered(name, code, exercises)):
                notes.append(f"{name} has no function that an exercise asks for.")
            for exercise in answered:
                if _body(code) == _body(exercise.starter):
                    starters.append(name)
                else:
                    rivals[exercise.id].setdefault(code, name)
        elif _is_whole_notebook(name, cells):
            notes.append(f"{name} is a notebook. Copy your answer out of its cells.")
    if starters:
        notes.append(f"Left out, as still the starter: {', '.join(starters)}.")
    answers = {}
    for exercise_id, versions in rivals.items():
        if len(versions) == 1:
            (answers[exercise_id],) = versions
        else:
            names = " and ".join(versions.values())
            notes.append(f"{names} each answer {exercise_id}. Choose one of them.")
    return answers, sorted(notes)


def _answered(name: str, code: str, exercises: Sequence[Exercise]) -> list[Exercise]:
    """By what the file defines, and by its name where that leaves a choice."""
    stem = PurePosixPath(name).stem
    defined = set(re.findall(r"^(?:def|class) +(\w+)", code, re.MULTILINE))
    fitting = [one for one in exercises if defined & one.functions.keys()]
    candidates = fitting or (exercises if code.strip() else [])
    return [one for one in candidates if one.id == stem] or fitting


def _body(code: str) -> str:
    """Without the statement, which a starter on the disk has at its top."""
    return re.sub(r"\A(#.*\n|\n)*", "", code).rstrip()


def _is_whole_notebook(name: str, cells: Mapping[str, str]) -> bool:
    """A notebook may be listed a second time, with its cells as they were run."""
    return all(place.startswith(name) for place in cells)
