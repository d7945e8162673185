"""The zip that gives a page's Python this package, and the exercises as hand-outs.

A hand-out has no solution, so the same zip serves the book without solutions.
"""

import io
import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from nnmech.files import write_atomically
from nnmech.grading.exercise import Exercise
from nnmech.locations import HANDOUTS, PACKAGE
from nnmech.publishing.imports import Package

_NOT_FOR_STUDENTS = ("cli", "publishing", "grading/course")
_LISTING = "exercises.json"


class Listed(NamedTuple):
    """What a page says of an exercise before any Python is loaded."""

    possible: float
    version: str  #: Changes with the checks, so that an old score is known as such.


def build_library(exercises: Sequence[Exercise], cache: Path) -> Path:
    """The zip, whose name changes whenever its contents would."""
    code = {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes()
        for path in Package(PACKAGE).files
    }
    sources = {
        f"{one.id}/{path.relative_to(one.folder)}": path.read_bytes()
        for one in exercises
        for path in one.folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    path = cache / f"book-{digest(code | sources)}.zip"
    if not path.exists():
        unwanted = tuple(f"{PACKAGE.name}/{name}/" for name in _NOT_FOR_STUDENTS)
        files = {n: data for n, data in code.items() if not n.startswith(unwanted)}
        write_atomically(path, _zipped(files | _handouts(exercises)))
    return path


def listing(library: Path) -> dict[str, Listed]:
    with ZipFile(library) as archive:
        return {n: Listed(*e) for n, e in json.loads(archive.read(_LISTING)).items()}


def digest(files: Mapping[str, bytes]) -> str:
    hashes = sorted((name, sha256(data).digest()) for name, data in files.items())
    return sha256(repr(hashes).encode()).hexdigest()[:12]


def _handouts(exercises: Sequence[Exercise]) -> dict[str, bytes]:
    # Imported only now, since it brings pytest, which most builds have no use for.
    from nnmech.grading.course.handout import untried_handouts

    files, listed = dict[str, bytes](), {}
    made = untried_handouts(exercises)
    for exercise, (own, possible) in zip(exercises, made, strict=True):
        files |= {f"{HANDOUTS}/{exercise.id}/{name}": own[name] for name in own}
        checks = {name: own[name] for name in own if name != "statement.md"}
        listed[exercise.id] = Listed(possible, digest(checks))
    return files | {_LISTING: json.dumps(listed).encode()}


def _zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            archive.writestr(ZipInfo(name), files[name], ZIP_DEFLATED)
    return buffer.getvalue()
