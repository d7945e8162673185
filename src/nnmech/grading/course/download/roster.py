"""Whose files are whose, in a folder or in a course site's zip."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice
from pathlib import Path, PurePosixPath
from unicodedata import normalize
from zipfile import BadZipFile, ZipFile

from nnmech.grading.course.download.resubmissions import Labelled, answers_in, latest
from nnmech.grading.course.download.sites import (
    Label,
    identity,
    is_coursework,
    read_labels,
)
from nnmech.grading.listing import (
    Upload,
    from_disk,
    from_zip,
    is_ignored,
    without_suffixes,
)
from nnmech.grading.uploads import MOST_FILES, open_zips, printable, read_work

#: What an instructor keeps beside the submissions.
_NOT_SUBMISSIONS = (".csv", ".md", ".xlsx")
#: What a folder of several students is called.
_CLASS = re.compile(
    r"(section|class|cohort|tutorial|submissions|late)([\W_]*\d+|[\W_]+[a-z])?", re.I
)
_VERSION = re.compile(r"draft|final|backup|copy|untitled|attempt|\(\d+\)", re.I)


@dataclass
class Student:
    """A person, or a team that hands in as one."""

    name: str  #: Unique in the class.
    #: The site's number for them: Canvas's user, or Moodle's participant or group.
    id: str = ""
    site: str = ""  #: "Canvas", "Moodle", "Blackboard", or empty for a plain folder.
    uploads: list[Upload] = field(default_factory=list)
    label: str = ""  #: The name without what tells namesakes apart.
    late: str | None = None  #: Empty if on time, and None if the site does not say.
    attachment: int = 0  #: Canvas's number for their latest file.
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    attempt: str = ""  #: Sorts by time, as far as the download tells.
    #: For late work, the files that counted at the deadline.
    on_time: list[Upload] = field(default_factory=list)
    unsure: str = ""  #: Why this may not be one person, or may have a second row.


@contextmanager
def open_class(
    path: Path,
    out: Path,
    functions: Collection[str] = (),
    people: Mapping[str, str] | None = None,
    encoding: str | None = None,
    titles: Collection[str] = (),
) -> Iterator[list[Student]]:
    """The students in a folder or zip, in order of name. `out` is not one of them.

    `functions` are those that the exercises ask for, and `people` gives the names of
    those whose Canvas numbers are known. `encoding` is that of a zip's names. A file
    with one of the `titles` is named after an exercise, and not after a person.
    """
    titles = {title.casefold() for title in titles}
    if path.is_dir():
        entries = _entries_on_disk(path, out)
        yield _students(entries, path, functions, people or {}, titles)
        return
    try:
        archive = ZipFile(path)
    except BadZipFile:
        raise ValueError(
            f"{path} is neither a folder nor a zip; for one file, use nnmech check"
        ) from None
    with archive:
        entries = _by_first_part(from_zip(archive, str(path), encoding))
        if len(entries) == 1:
            ((name, inside),) = entries.items()
            if isinstance(inside, list) and _wraps_a_class(
                name, inside, path, functions, titles
            ):
                entries = _by_first_part(inside)
        yield _students(entries, path, functions, people or {}, titles)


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


def _wraps_a_class(
    name: str,
    inside: list[Upload],
    archive: Path,
    functions: Collection[str],
    titles: Collection[str],
) -> bool:
    """Zipping a folder puts its name before every path, be it a class's or not."""
    by_a_site, _ = read_labels([], [name], {})
    code = [upload.path for upload in inside if upload.may_be_code]
    after_work = code and all(
        not path.parent.name and _is_named_after_work(path.name, titles)
        for path in code
    )
    if by_a_site or after_work:
        return False
    if _CLASS.fullmatch(name) or _is_named_after_work(name, titles):
        return True
    entries = _by_first_part(inside)
    answers = _answers(entries, functions)
    in_parts = sum(map(bool, answers.values())) > 1 and not _overlap(answers.values())
    if in_parts and not _labels(entries, {})[0]:
        return False
    nested = len(inside) > 1 and len(inside[0].path.parts) > 1
    return name == archive.stem or len(answers) > 1 or nested


def _labels(
    entries: _Entries, people: Mapping[str, str]
) -> tuple[dict[str, Label], set[str]]:
    files = [name for name, entry in entries.items() if isinstance(entry, Upload)]
    return read_labels(files, entries.keys() - files, people)


def _students(
    entries: _Entries,
    source: Path,
    functions: Collection[str],
    people: Mapping[str, str],
    titles: Collection[str],
) -> list[Student]:
    labels, unsure = _labels(entries, people)
    found: dict[tuple[object, ...], Student] = {}
    labelled: dict[tuple[object, ...], list[Labelled]] = {}
    for name, entry in entries.items():
        if label := labels.get(name):
            key = identity(label.site, label.id, label.name)
            found.setdefault(key, Student(label.name, label.id, label.site))
            if isinstance(entry, Upload):
                entry = [replace(entry, path=PurePosixPath(label.file or name))]
            labelled.setdefault(key, []).extend((label, upload) for upload in entry)
        elif isinstance(entry, list):
            _require_one_person(source / name, entry, people)
            student = found.setdefault(("", name), Student(name))
            student.uploads += entry
        elif not name.lower().endswith(_NOT_SUBMISSIONS):
            _require_one_person(source, [entry], people)
            stem = without_suffixes(name)
            student = found.setdefault(("", stem), Student(stem))
            student.uploads.append(entry)
            if name in unsure:
                student.doubts.append(
                    f"{printable(name)} was graded alone, but may be one of several "
                    "files of one student from Canvas. If so, give --gradebook."
                )
    if not found:
        raise ValueError(f"{source} holds no submissions")
    for student in found.values():
        name = student.name
        of_a_class = _CLASS.fullmatch(name) or _is_named_after_work(name, titles)
        suspect = not student.site and (len(entries) == 1 or of_a_class)
        if suspect and _may_be_several(student.uploads, functions, titles):
            student.unsure = (
                "This folder or zip may hold the work of several students. If so, "
                "grade it by itself."
            )
    for key, files in labelled.items():
        _take_latest(found[key], files, functions)
    return _named_uniquely(list(found.values()))


def _require_one_person(
    folder: Path, uploads: list[Upload], people: Mapping[str, str]
) -> None:
    by_folder: dict[PurePosixPath, list[str]] = {}
    for upload in open_zips(uploads, [], count(1)):
        # A student's own data, such as `run_1_200_a.csv`, look like Canvas's files.
        named = [upload.path] if upload.may_be_code else []
        for path in *named, *upload.path.parents[:-1]:
            by_folder.setdefault(path.parent, []).append(path.name)
    for inner, names in by_folder.items():
        labels, _ = read_labels(set(names), [], people)
        # A student's own scripts, such as `run_1_2_a.py`, have smaller numbers.
        owners = {
            (label.name, label.id)
            for label in labels.values()
            if label.site != "Canvas" or label.number >= 100
        }
        if len(owners) > 1:
            raise ValueError(
                f"{folder / inner} holds the work of several students. Grade that "
                "folder or zip itself; the rows of several runs into one --out add up"
            )


def _take_latest(
    student: Student, files: Sequence[Labelled], functions: Collection[str]
) -> None:
    student.uploads, student.notes, student.doubts = latest(files, functions)
    student.attempt = max((label.attempt for label, _ in files), default="")
    if student.site == "Moodle":
        student.attempt = max((upload.date for _, upload in files), default="")
    if student.site == "Canvas":
        student.late = "yes" if student.attempt else ""
        student.attachment = max(label.number for label, _ in files)
        if student.late:
            early = [(label, upload) for label, upload in files if not label.attempt]
            student.on_time = latest(early, functions)[0]


def _may_be_several(
    uploads: Sequence[Upload], functions: Collection[str], titles: Collection[str]
) -> bool:
    """Whether two entries that could be named after people answer the same thing."""
    entries = _by_first_part(list(open_zips(uploads, [], count(1))))
    while len(entries) == 1 and isinstance(
        inside := next(iter(entries.values())), list
    ):
        entries = _by_first_part(inside)
    return _overlap(
        found
        for name, found in _answers(entries, functions).items()
        if not _is_named_after_work(name, titles) and not _VERSION.search(name)
    )


def _answers(entries: _Entries, functions: Collection[str]) -> dict[str, set[str]]:
    """What each name has answered, if the entries are taken for students."""
    answers: dict[str, set[str]] = {}
    for name, entry in entries.items():
        work = read_work(entry if isinstance(entry, list) else [entry])
        stem = without_suffixes(name)
        answers[stem] = answers.get(stem, set()) | answers_in(work, functions)
    return answers


def _overlap(answers: Iterable[set[str]]) -> bool:
    return max(Counter(chain(*answers)).values(), default=0) > 1


def _is_named_after_work(name: str, titles: Collection[str]) -> bool:
    stem = without_suffixes(name)
    return is_coursework(stem) or stem.casefold() in titles


def _named_uniquely(students: list[Student]) -> list[Student]:
    for student in students:
        student.name = " ".join(printable(normalize("NFC", student.name)).split())
        student.label = student.name
    students.sort(key=lambda student: (student.name.casefold(), student.id))
    namesakes = Counter(student.name for student in students)
    for number, student in enumerate(students, start=1):
        if namesakes[student.name] > 1:
            student.name += f" ({student.id or number})"
    return students
