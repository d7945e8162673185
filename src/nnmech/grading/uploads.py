"""The code and the data in what one student handed in."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from zipfile import ZipFile

from nnmech.grading.cells import has_lost_runs, text_cells
from nnmech.grading.listing import ARCHIVES, DATA, READ_ERRORS, TEXT, Upload, from_zip
from nnmech.grading.sources import read_code

LARGEST_FILE_MB = 25  #: A notebook's pictures count here.
MOST_FILES = 1000  #: Scripts, notebooks and zips, from one student.
MOST_CODE = 500_000  #: Characters, from one student.

LARGEST_DATA_MB = 16  #: Of the other files of one student, which their code can open.
MOST_DATA_FILES = 200
MOST_ZIPS = 10
_LONGEST_TEXT = 20_000  #: That is looked at for a written answer.

#: What Moodle and Canvas call the text that a student typed into the site.
_TEXT_ENTRIES = ("onlinetext.html", "text.html")
_DEFINED = re.compile(r"\b(?:def|class) +(\w+) *[(:]")


@dataclass(frozen=True)
class Work:
    """One student's code."""

    #: By file, and by cell in each.
    files: dict[str, dict[str, str]]
    notes: tuple[str, ...] = ()  #: What could not be read, and why.
    data: dict[str, bytes] = field(default_factory=dict)  #: What the code may open.
    #: Reports, pictures and the like, which matter only if the code has no answer.
    documents: tuple[str, ...] = ()
    #: The names defined in each text cell, and in each file of a hidden folder.
    not_run: dict[str, list[str]] = field(default_factory=dict)
    #: Notebooks whose execution counts show runs that no cell accounts for.
    edited: tuple[str, ...] = ()
    #: Short text cells and text files by place, which may hold written answers.
    prose: dict[str, str] = field(default_factory=dict)

    @property
    def code(self) -> str:
        return "\n".join(t for cells in self.files.values() for t in cells.values())


def read_work(uploads: Iterable[Upload]) -> Work:
    """The code and data among one student's files, and in zips of their own."""
    notes: list[str] = []
    listed, solutions = _without_exercises(list(open_zips(uploads, notes, count(1))))
    hidden = [upload for upload in listed if upload.is_hidden][:MOST_DATA_FILES]
    listed = [upload for upload in listed if not upload.is_hidden]
    if sum(upload.is_code for upload in listed) > MOST_FILES:
        return Work(
            {}, (f"There are more than {MOST_FILES:,} files, so none was read.",)
        )
    files: dict[str, dict[str, str]] = {}
    others, edited, texts = [], [], dict[str, str]()
    code_left, bytes_left = MOST_CODE, 4 * LARGEST_FILE_MB << 20
    for upload in sorted(listed, key=_natural_order):
        name = printable(str(upload.path))
        try:
            if not upload.is_code:
                holds_code = _holds_code(upload)
                others.append(upload)
                if not holds_code:
                    continue
            if (bytes_left := bytes_left - min(upload.size, LARGEST_FILE_MB << 20)) < 0:
                raise ValueError(f"the files pass {4 * LARGEST_FILE_MB} MB in all")
            versions = read_code(name, contents := _contents(upload))
            cells = versions[name]
            size = sum(len(place) + len(code) for place, code in cells.items())
            if size > code_left:
                raise ValueError(f"the code passes {MOST_CODE:,} characters in all")
        except READ_ERRORS as error:
            notes.append(printable(f"{name} was not read: {error}."))
        else:
            files, code_left = files | versions, code_left - size
            texts |= text_cells(name, contents)
            edited += [name] if has_lost_runs(contents) else []
    prose = {place: text for place, text in texts.items() if len(text) <= _LONGEST_TEXT}
    for upload in others[:MOST_DATA_FILES]:
        if upload.suffix in (".md", ".txt") and upload.size <= _LONGEST_TEXT:
            with suppress(*READ_ERRORS):
                text = upload.read().decode("utf-8-sig", "replace")
                prose[printable(str(upload.path))] = text
    for upload in hidden:
        with suppress(*READ_ERRORS):
            name = printable(str(upload.path))
            texts |= read_code(name, _contents(upload))[name]
    not_run = {p: found for p, t in texts.items() if (found := _DEFINED.findall(t))}
    unrun = [upload for upload in others if printable(str(upload.path)) not in files]
    documents = [upload for upload in unrun if _may_answer(upload, bool(files))]
    names = (printable(str(upload.path)) for upload in documents + solutions)
    data = _data(others, files)
    return Work(files, tuple(notes), data, tuple(names), not_run, tuple(edited), prose)


def printable(text: str) -> str:
    """Text without the characters that would steer a terminal or break a file."""
    return re.sub(
        "[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text.replace("\r\n", "\n")
    )


def _contents(upload: Upload) -> bytes:
    if upload.size > LARGEST_FILE_MB << 20:
        raise ValueError(f"it is larger than {LARGEST_FILE_MB} MB")
    return upload.read()


def _holds_code(upload: Upload) -> bool:
    """By its contents. ValueError if it may well, in a form that cannot be run."""
    if upload.suffix in ARCHIVES and upload.path.stem[-4:].lower() not in DATA:
        raise ValueError("the only archives that can be opened are zips")
    if upload.path.name in _TEXT_ENTRIES and re.search(rb"\bdef\b", _contents(upload)):
        raise ValueError("it is text that was typed into the site, and not a file")
    if upload.suffix not in TEXT - {".md"} or upload.size > LARGEST_FILE_MB << 20:
        return False
    return bool(re.search(rb'(?m)^(def|class) \w+ *[(:]|"cell_type"', upload.read()))


def _may_answer(upload: Upload, beside_code: bool) -> bool:
    """Text beside code is taken for data or a read-me, unless it has a `def`."""
    if upload.suffix in TEXT and beside_code:
        with suppress(*READ_ERRORS):
            return bool(re.search(rb"\bdef \w+ *\(", _contents(upload)))
    return bool(upload.size) and upload.suffix not in DATA


def _data(uploads: list[Upload], files: dict[str, dict[str, str]]) -> dict[str, bytes]:
    """As many as the limits allow, and first those whose names are in the code."""
    code = "".join(text for cells in files.values() for text in cells.values())
    named = {upload for upload in uploads if upload.path.name in code}
    useful = [u for u in uploads if u in named or u.suffix in DATA | TEXT]
    useful.sort(key=lambda upload: (upload not in named, upload.size))
    data, bytes_left = {}, LARGEST_DATA_MB << 20
    for upload in useful[: MOST_DATA_FILES if files else 0]:
        if upload.size <= bytes_left:
            with suppress(*READ_ERRORS):  # Code that misses it will raise a doubt.
                data[printable(str(upload.path))] = upload.read()
                bytes_left -= upload.size
    return data


def _without_exercises(uploads: list[Upload]) -> tuple[list[Upload], list[Upload]]:
    """Leave out what an exercise's folder comes with; list its solutions apart."""
    paths = {upload.path for upload in uploads}
    folders = {p.parent for p in paths if p.name == "statement.md"}
    folders = {folder for folder in folders if folder / "checks.py" in paths}
    # A hand-out has a starter and no solution, so there that name is the student's.
    solutions = {f / "solution.py" for f in folders if f / "starter.py" not in paths}
    theirs = solutions | {f / n for f in folders for n in ("checks.py", "statement.md")}
    theirs |= {f / n for f in folders for n in ("worked.md", "questions.md")}
    wrong = {folder / "wrong" for folder in folders}
    return (
        [u for u in uploads if u.path not in theirs and u.path.parent not in wrong],
        [u for u in uploads if u.path in solutions],
    )


def open_zips(
    uploads: Iterable[Upload], notes: list[str], numbers: Iterator[int]
) -> Iterator[Upload]:
    """With each zip's files below its name. `notes` is told of those that fail."""
    for upload in uploads:
        if upload.suffix != ".zip":
            yield upload
            continue
        try:
            if next(numbers) > MOST_ZIPS:
                raise ValueError(f"only {MOST_ZIPS} zips are opened")
            # These names say nothing of who a student is, so any reading will do.
            archive = ZipFile(io.BytesIO(_contents(upload)))
            inside = from_zip(archive, "it", "cp437", own=True)
        except READ_ERRORS as error:
            notes.append(printable(f"{upload.path} was not read: {error}."))
        else:
            moved = (replace(one, path=upload.path / one.path) for one in inside)
            yield from open_zips(moved, notes, numbers)


def _natural_order(upload: Upload) -> list[str]:
    """Puts `hw.py` before `hw-1.py`, and `hw-2.py` before `hw-10.py`."""
    stem = str(upload.path).removesuffix(upload.path.suffix).casefold()
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), stem), str(upload.path)]
