"""IPython's additions to Python. Its own transformer turns them into calls."""

import ast
import inspect
import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

TRANSFORMER = "IPython.core.inputtransformer2"
_WRAPPERS = ("time", "capture", "prun")
_WRITERS = ("writefile", "file")
_PYLAB = (
    "import numpy, numpy as np, matplotlib; import matplotlib.pyplot as plt; "
    "from matplotlib import pylab, mlab, pyplot; from matplotlib.pylab import *; "
    "from numpy import *"
)


def transform(code: str) -> str:
    """A cell as IPython hands it to Python, but with its first line left in place."""
    blank_lines = code[: len(code) - len(code.lstrip())].count("\n")
    python: str = import_module(TRANSFORMER).TransformerManager().transform_cell(code)
    return "\n" * blank_lines + python


def python_for(node: ast.stmt) -> str | None:
    """The code that a magic runs, from its line on. None if it is to stay as it is."""
    match _magic(node):
        case [name, _, body] if name in _WRAPPERS:
            return "\n" + body
        case ["time", code]:
            return code
        case ["pylab", _]:
            return _PYLAB
        case ["store", line] if "-r" in line.split():
            return None
        case [name, *_] if name not in (*_WRITERS, "run", "cd"):
            return ""
    return None


def file_written(node: ast.stmt | None) -> tuple[str, str] | None:
    """The name and the text of the file, if this is `%%writefile`."""
    match _magic(node):
        case [name, line, body] if name in _WRITERS:
            return line.split(" ")[-1].strip("'\""), body
    return None


def file_included(node: ast.stmt | None) -> str | None:
    """The script, if this is `%run -i`, which runs it among the notebook's names."""
    match _magic(node):
        case ["run", line] if "-i" in line.split():
            with suppress(ValueError, StopIteration):
                return _path_in(line).with_suffix(".py").as_posix()
    return None


def _magic(node: ast.stmt | None) -> list[str]:
    match node:
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), given)
        ):
            if method not in ("run_line_magic", "run_cell_magic"):
                return ["shell"]
            return [str(one.value) for one in given if isinstance(one, ast.Constant)]
    return []


class Shell:
    """What `get_ipython()` returns. It has the magics that an answer can depend on."""

    def __init__(self, run: Callable[[Path, dict[str, Any]], None]) -> None:
        self._run = run

    def run_line_magic(self, name: str, line: str) -> Any:
        caller = inspect.stack(0)[1].frame
        if name == "time":
            if isinstance(ast.parse(line).body[0], ast.Expr):
                return eval(line, caller.f_globals, caller.f_locals)
            exec(line, caller.f_globals, caller.f_locals)
        elif name == "run":
            self._run(_path_in(line), caller.f_globals)
        elif name == "store":
            raise FileNotFoundError(f"%store {line} reads what another session saved")
        elif name == "cd":
            with suppress(OSError):  # Such as a folder of Colab's.
                os.chdir(_path_in(line))
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in _WRITERS:
            path, appends = _path_in(line), {"-a", "--append"} & set(line.split())
            path.parent.mkdir(parents=True, exist_ok=True)  # `!mkdir` was not run.
            with path.open("a" if appends else "w", encoding="utf-8") as file:
                file.write(body)

    def getoutput(self, command: str) -> None:
        raise PermissionError(f"!{command} is not allowed during a check")

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments, **options: None


def _path_in(line: str) -> Path:
    return Path(next(word for word in shlex.split(line) if not word.startswith("-")))
