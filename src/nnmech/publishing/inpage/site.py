"""The folder of the built book that holds all that the editors need."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nnmech.grading.exercise import Handout
from nnmech.locations import HANDOUTS, PACKAGE
from nnmech.publishing.packing.archives import digest, files_below, within, zipped
from nnmech.publishing.packing.handouts import as_folders

#: Below `_static`.
FOLDER = "inpage"
_NOT_FOR_STUDENTS = ("cli/", "publishing/", "grading/course/")
_HERE = Path(__file__).parent
#: The page's script is these in one file, since file:// forbids modules.
_PARTS = (
    "saved",
    "editor",
    "python",
    "feedback",
    "zip",
    "panel",
    "exercise",
    "overview",
    "main",
)


class Listed(NamedTuple):
    """What a page says of an exercise before any Python is loaded."""

    possible: float
    version: str  #: Changes with the checks, so that an old score is known as such.


@dataclass(frozen=True)
class Site:
    """Each name holds a digest, so a browser may keep the file for ever."""

    script: str
    style: str
    worker: str
    runtime: str
    library: str
    size: int  #: Of what the worker downloads while it shows its progress.
    exercises: dict[str, Listed]


def write_site(python: Path, handouts: Mapping[str, Handout], out: Path) -> Site:
    """Fill `out`, and drop what earlier builds left there."""
    parts = "\n".join(_script(name) for name in _PARTS)
    contents = {
        "page.js": f'(() => {{\n"use strict";\n\n{parts}}})();\n'.encode(),
        "page.css": (_HERE / "page.css").read_bytes(),
        "worker.js": _script("worker").encode(),
        "book.zip": _library(handouts),
    }
    files = {
        name.replace(".", f"-{digest({name: content})}."): content
        for name, content in contents.items()
    }
    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(python, out / python.name)
    for name, content in files.items():
        (out / name).write_bytes(content)
    fetched = [*out.rglob("*.zip"), *out.rglob("*.wasm")]
    size = sum(path.stat().st_size for path in fetched)
    script, style, worker, library = files
    listed = {name: _listed(handout) for name, handout in handouts.items()}
    return Site(script, style, worker, python.name, library, size, listed)


def _library(handouts: Mapping[str, Handout]) -> bytes:
    """This package, and the exercises without their solutions."""
    code = files_below(PACKAGE)
    code = {name: code[name] for name in code if not name.startswith(_NOT_FOR_STUDENTS)}
    return zipped(within(PACKAGE.name, code) | within(HANDOUTS, as_folders(handouts)))


def _listed(handout: Handout) -> Listed:
    checks = {n: data for n, data in handout.files.items() if n != "statement.md"}
    return Listed(handout.possible, digest(checks))


def _script(name: str) -> str:
    return (_HERE / f"scripts/{name}.js").read_text("utf-8")
