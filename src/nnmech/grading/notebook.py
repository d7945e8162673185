"""The checking cell of a notebook.

A kernel does not know its notebook's file, which may be unsaved or on another machine.
It does know the cells that it has run, so these are what `nnmech check` is given.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from nnmech.grading.starters import notebook_of
from nnmech.grading.uploads import LARGEST_FILE_MB

_NAME = "this notebook.ipynb"
_QUOTED = re.compile(r"""["']([\w ./\\()-]{1,200})(?=["'])""")
_RUN = re.compile(r"^\s*%run\b.*?([\w./-]+\.(?:py|ipynb))", re.MULTILINE)


def check_notebook(exercise: str, source: str = "", seed: int = 0) -> None:
    """Print what `nnmech check` says of the cells that have been run so far.

    Args:
        exercise: The exercise's id.
        source: The folder of a hand-out, if the exercise is not one of the book's.
        seed: Chooses the checks' inputs.
    """
    ipython = sys.modules.get("IPython")
    if not (shell := ipython and ipython.get_ipython()):
        print(f"Outside a notebook, run: nnmech check --exercise {exercise}")
        return
    # Without the empty first entry, a cell's place is the number that Jupyter shows.
    history = shell.history_manager.input_hist_raw[1:]
    notebook = notebook_of({"cell_type": "code", "source": code} for code in history)
    options = [f"--exercise={exercise}", f"--seed={seed}"]
    if source:
        options.append(f"--from={source}")
    with TemporaryDirectory(prefix="nnmech-") as folder:
        for file in _files_used("\n".join(history)):
            Path(folder, file).parent.mkdir(parents=True, exist_ok=True)
            copyfile(file, Path(folder, file))
        Path(folder, _NAME).write_text(json.dumps(notebook), encoding="utf-8")
        done = subprocess.run(
            [sys.executable, "-P", "-m", "nnmech", "check", folder, *options],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            encoding="utf-8",
            check=False,
        )
    print(done.stdout.replace(_NAME, Path(_NAME).stem), end="")


def _files_used(code: str) -> set[Path]:
    """The student's modules that were imported or run, and the data that they name.

    Their other scripts and notebooks must not be scored in place of this one.
    """
    scripts = {*_own_modules(), *filter(_is_nearby, map(Path, _RUN.findall(code)))}
    texts = [code, *(file.read_text("utf-8", "ignore") for file in scripts)]
    named = {Path(name) for text in texts for name in _QUOTED.findall(text)}
    folders = {Path(), *filter(os.path.isdir, named)}
    data = {
        folder / name
        for folder in folders
        for name in named
        if name.suffix not in (".py", ".ipynb", ".zip")
    }
    return scripts | set(filter(_is_nearby, data))


def _own_modules() -> Iterator[Path]:
    """Those that an import found in the working folder, and not in an environment."""
    for name in list(sys.modules):
        stem = Path(*name.split("."))
        for file in Path(f"{stem}.py"), stem / "__init__.py":
            origin = _is_nearby(file) and getattr(sys.modules[name], "__file__", None)
            if origin and Path(origin).resolve() == file.resolve():
                yield file


def _is_nearby(file: Path) -> bool:
    below = not file.anchor and ".." not in file.parts and os.path.isfile(file)  # noqa: PTH113
    return below and file.stat().st_size <= LARGEST_FILE_MB << 20
