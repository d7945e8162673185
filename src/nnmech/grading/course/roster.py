"""Whose files are whose, in a folder or in a course site's zip."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from unicodedata import normalize
from zipfile import BadZipFile, ZipFile

from nnmech.grading.uploads import (
    MOST_FILES,
    Upload,
    from_disk,
    from_zip,
    is_ignored,
    printable,
)

_MOODLE = re.compile(
    r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)"
)
_CANVAS = re.compile(
    r"(?:(?:LATE_)?(?P<anon>anon)|(?P<name>.*?)(?:_LATE)?)_(?P<id>(?(anon)[^_]+|\d+))_"
    r"(?:(?P<attachment>\d+)_|(?=(?:text|link)\.html$))(?P<file>.+)"
)
#: What an instructor keeps beside the submissions.
_NOT_SUBMISSIONS = (".csv", ".md", ".xlsx")


@dataclass
class Student:
    name: str  #: Unique in the class.
    #: The course site's number for them: Canvas's user or Moodle's participant.
    id: str = ""
    site: str = ""  #: "Canvas", "Moodle", or empty for a plain folder.
    uploads: list[Upload] = field(default_factory=list)


@contextmanager
def open_class(path: Path, out: Path) -> Iterator[list[Student]]:
    """The students in a folder or zip, in order of name. `out` is not one of them."""
    if path.is_dir():
        yield _students(_entries_on_disk(path, out), path)
        return
    try:
        archive = ZipFile(path)
    except BadZipFile:
        raise ValueError(
            f"{path} is neither a folder nor a zip; for one file, use nnmech check"
        ) from None
    with archive:
        entries = _by_first_part(from_zip(archive, str(path)))
        if len(entries) == 1:
            ((name, inside),) = entries.items()
            if isinstance(inside, list) and _wraps_a_class(name, inside, path):
                entries = _by_first_part(inside)
        yield _students(entries, path)


#: What stands at the top of the class's folder: a file, or a folder of files.
_Entries = dict[str, Upload | list[Upload]]


def _entries_on_disk(folder: Path, out: Path) -> _Entries:
    entries: _Entries = {}
    for path in folder.iterdir():
        if not is_ignored(path.name) and not out.resolve().is_relative_to(
            path.resolve()
        ):
            uploads = list(islice(from_disk(path), MOST_FILES + 1))
            entries[path.name] = uploads if path.is_dir() else uploads[0]
    return entries


def _by_first_part(uploads: Sequence[Upload]) -> _Entries:
    files, folders = dict[str, Upload](), dict[str, list[Upload]]()
    for upload in uploads:
        first, *rest = upload.path.parts
        if rest:
            inside = replace(upload, path=PurePosixPath(*rest))
            folders.setdefault(first, []).append(inside)
        else:
            files[first] = upload
    return {**files, **folders}


def _wraps_a_class(name: str, inside: list[Upload], archive: Path) -> bool:
    """Zipping a folder puts its name before every path."""
    return not _MOODLE.fullmatch(name) and (name == archive.stem or len(inside) > 1)


def _students(entries: _Entries, source: Path) -> list[Student]:
    entries = {
        name: entry
        for name, entry in entries.items()
        if isinstance(entry, list)
        or not name.lower().endswith(_NOT_SUBMISSIONS)
        or _CANVAS.fullmatch(name)
        or _MOODLE.fullmatch(name)
    }
    # `hw_1_2_ann.py` and `hw_1_2_bo.py` look like Canvas, but it numbers every file.
    numbers = Counter(m["attachment"] for n in entries if (m := _CANVAS.fullmatch(n)))
    found: dict[tuple[str, str], Student] = {}
    for label, entry in entries.items():
        site, match = "Moodle", _MOODLE.fullmatch(label)
        if not match and isinstance(entry, Upload):
            site, match = "Canvas", _CANVAS.fullmatch(label)
            if match and match["attachment"] and numbers[match["attachment"]] > 1:
                match = None
        if match:
            student = Student(match["name"] or f"anon {match['id']}", match["id"], site)
        else:
            student = Student(label if isinstance(entry, list) else entry.path.stem)
        student = found.setdefault((student.site, student.id or student.name), student)
        if isinstance(entry, list):
            student.uploads += entry
        else:
            name = match["file"] if match else label
            student.uploads.append(replace(entry, path=PurePosixPath(name)))
    if not found:
        raise ValueError(f"{source} holds no submissions")
    return _named_uniquely(list(found.values()))


def _named_uniquely(students: list[Student]) -> list[Student]:
    for student in students:
        student.name = " ".join(printable(normalize("NFC", student.name)).split())
    students.sort(key=lambda student: (student.name.casefold(), student.id))
    namesakes = Counter(student.name for student in students)
    for number, student in enumerate(students, start=1):
        if namesakes[student.name] > 1:
            student.name += f" ({student.id or number})"
    return students
