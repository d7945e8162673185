"""Whose files are whose, in a folder or in a course site's zip, and which count."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from pathlib import Path, PurePosixPath
from unicodedata import normalize
from zipfile import BadZipFile, ZipFile

from nnmech.grading.course.sites import (
    RECEIPT,
    Label,
    first_name_of,
    identity,
    is_coursework,
    read_labels,
)
from nnmech.grading.uploads import (
    MOST_FILES,
    Upload,
    from_disk,
    from_zip,
    is_ignored,
    printable,
    read_work,
)

#: What an instructor keeps beside the submissions.
_NOT_SUBMISSIONS = (".csv", ".md", ".xlsx")
_CODE = (".py", ".ipynb", ".zip")
_DEFINITION = re.compile(r"^(?:def|class) +(\w+)(.*(?:\n(?:[ \t)#].*|\r)?$)*)", re.M)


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


@contextmanager
def open_class(
    path: Path,
    out: Path,
    functions: Collection[str] = (),
    people: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Iterator[list[Student]]:
    """The students in a folder or zip, in order of name. `out` is not one of them.

    `functions` are those that the exercises ask for, and `people` gives the names of
    those whose Canvas numbers are known. `encoding` is that of a zip's names.
    """
    if path.is_dir():
        yield _students(_entries_on_disk(path, out), path, functions, people or {})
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
            if isinstance(inside, list) and _wraps_a_class(name, inside, path):
                entries = _by_first_part(inside)
        yield _students(entries, path, functions, people or {})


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
    by_a_site, _ = read_labels([], [name], {})
    code = [upload.path for upload in inside if upload.path.suffix in _CODE]
    one_persons = code and all(
        not path.parent.name and is_coursework(path.stem) for path in code
    )
    return not (by_a_site or one_persons) and (name == archive.stem or len(inside) > 1)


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
) -> list[Student]:
    labels, unsure = _labels(entries, people)
    found: dict[tuple[object, ...], Student] = {}
    labelled: dict[tuple[object, ...], list[tuple[Label, Upload]]] = {}
    for name, entry in entries.items():
        if label := labels.get(name):
            key = identity(label.site, label.id, label.name)
            found.setdefault(key, Student(label.name, label.id, label.site))
            if isinstance(entry, Upload):
                entry = [replace(entry, path=PurePosixPath(label.file or name))]
            labelled.setdefault(key, []).extend((label, upload) for upload in entry)
        elif isinstance(entry, list):
            _require_one_person(source / name, entry, people)
            found.setdefault(("", name), Student(name)).uploads += entry
        elif not name.lower().endswith(_NOT_SUBMISSIONS):
            student = found.setdefault(("", entry.path.stem), Student(entry.path.stem))
            student.uploads.append(entry)
            if name in unsure:
                student.doubts.append(
                    f"{printable(name)} was graded alone, but may be one of several "
                    "files of one student from Canvas. If so, give --gradebook."
                )
    if not found:
        raise ValueError(f"{source} holds no submissions")
    for key, files in labelled.items():
        _take_latest(found[key], files, functions)
    return _named_uniquely(list(found.values()))


def _require_one_person(
    folder: Path, uploads: list[Upload], people: Mapping[str, str]
) -> None:
    by_folder: dict[PurePosixPath, list[str]] = {}
    for upload in uploads:
        for path in upload.path, *upload.path.parents[:-1]:
            by_folder.setdefault(path.parent, []).append(path.name)
    for inner, names in by_folder.items():
        labels, _ = read_labels(set(names), [], people)
        # A student's own files, such as `run_1_2_a.csv`, have smaller numbers.
        owners = {
            (label.name, label.id)
            for label in labels.values()
            if label.site != "Canvas"
            or (label.number >= 100 and label.file.endswith(_CODE))
        }
        if len(owners) > 1:
            raise ValueError(
                f"{folder / inner} holds the work of several students. Grade that "
                "folder itself; the rows of several runs into one --out add up"
            )


def _take_latest(
    student: Student, files: list[tuple[Label, Upload]], functions: Collection[str]
) -> None:
    """Give a student their files, but for those that a resubmission has replaced."""
    if student.site == "Canvas":
        student.late = "yes" if any(label.attempt for label, _ in files) else ""
        student.attachment = max(label.number for label, _ in files)
    if student.site == "Blackboard":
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
        cells = work(upload).files.values()
        return "\n".join(text for file in cells for text in file.values())

    @cache
    def answers(upload: Upload) -> set[str]:
        return {
            name
            for name, body in _DEFINITION.findall(code(upload))
            if name in functions and "raise NotImplementedError" not in body
        }

    def imports(upload: Upload, module: PurePosixPath) -> bool:
        statement = rf"\b(?:from|import)\b.*\b{re.escape(module.stem)}\b"
        return module.suffix == ".py" and bool(re.search(statement, code(upload)))

    def original(upload: Upload) -> PurePosixPath:
        return first_name_of(upload.path, student.site)[0]

    def replaces(new: Upload, old: Upload, later_attempt: bool) -> bool:
        if original(new) != original(old):
            again = new.path != original(new) and original(new).stem == old.path.stem
            if not (later_attempt or again) or imports(new, original(old)):
                return False
            unreadable = work(new).notes and not work(new).files
            return bool(answers(old) if unreadable else answers(old) & answers(new))
        if new.path.suffix.lower() not in _CODE:  # As `run-1.csv` and `run-2.csv`.
            return new.path == old.path or (later_attempt and old.path == original(old))
        # `part-1.py` and `part-2.py` may be the student's own names.
        numbered = old.path != original(old) and not later_attempt
        parts = (
            (answers(new) or numbered)
            and answers(old)
            and not answers(new) & answers(old)
        )
        return new.path == old.path or not parts

    def age(file: tuple[Label, Upload]) -> tuple[str, int, int]:
        label, upload = file
        return label.attempt, label.number, first_name_of(upload.path, label.site)[1]

    kept: list[tuple[Label, Upload]] = []
    for label, old in sorted(files, key=age, reverse=True):
        later = (u for at, u in kept if replaces(u, old, at.attempt > label.attempt))
        if (new := next(later, None)) is None:
            kept.append((label, old))
            continue
        said = printable(f"{old.path} was replaced by a later upload, {new.path}")
        lost = answers(old).difference(*(answers(upload) for _, upload in kept))
        if lost and not work(new).notes:  # An unreadable file raises its own doubt.
            student.doubts.append(f"{said}, which lacks {', '.join(sorted(lost))}.")
        else:
            student.notes.append(f"{said}.")

    # The student's code knows a helper or a data file by the name that they gave it.
    paths = {upload.path for _, upload in kept}
    for _, upload in kept:
        if (path := original(upload)) not in paths:
            if any(imports(other, path) for _, other in kept if other is not upload):
                upload = replace(upload, path=path)
                paths.add(path)
            elif any(path.name in code(u) for _, u in kept if path.suffix not in _CODE):
                student.uploads.append(replace(upload, path=path))
                paths.add(path)
        student.uploads.append(upload)
    student.uploads.reverse()


def _has_text(receipt: Upload) -> bool:
    """Blackboard puts a text entry into its receipt."""
    with suppress(OSError, ValueError, BadZipFile):
        typed = rb"Submission Field:\s*+(?!There is no student submission)"
        return receipt.size > 2**20 or bool(re.search(typed, receipt.read()))
    return True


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
