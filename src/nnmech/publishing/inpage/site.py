"""The folder of the built book that holds all that the editors need."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nnmech.grading.exercise import Exercise
from nnmech.publishing.inpage import runtime
from nnmech.publishing.inpage.library import Listed, build_library, digest, listing

#: Below `_static`.
FOLDER = "inpage"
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


def write_site(exercises: Sequence[Exercise], out: Path, cache: Path) -> Site:
    """Fill `out`, and drop what earlier builds left there and in `cache`."""
    python = runtime.obtain(cache)
    library = build_library(exercises, cache)
    parts = "\n".join(_script(name) for name in _PARTS)
    texts = {
        "page.js": f'(() => {{\n"use strict";\n\n{parts}}})();\n',
        "page.css": (_HERE / "page.css").read_text("utf-8"),
        "worker.js": _script("worker"),
    }
    files = {
        name.replace(".", f"-{digest({name: text.encode()})}."): text.encode()
        for name, text in texts.items()
    }
    files[library.name] = library.read_bytes()
    _keep_only(cache, {python.name, library.name})
    _keep_only(out, {python.name, *files})
    shutil.copytree(python, out / python.name, dirs_exist_ok=True)
    for name, content in files.items():
        (out / name).write_bytes(content)
    fetched = [library, *python.glob("*.zip"), *python.glob("*.wasm")]
    size = sum(path.stat().st_size for path in fetched)
    script, style, worker, _ = files
    return Site(
        script, style, worker, python.name, library.name, size, listing(library)
    )


def _script(name: str) -> str:
    return (_HERE / f"scripts/{name}.js").read_text("utf-8")


def _keep_only(folder: Path, names: set[str]) -> None:
    for path in folder.glob("*"):
        if path.name not in names:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
