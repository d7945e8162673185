"""What a student begins with: a file or a notebook, and the files that it may read."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

from nnmech.grading.exercise import Exercise, split_off_run

Cell = Mapping[str, Any]

_RUN = """\
# The full-size run, which the checker leaves out.
if __name__ == "__main__":
{margin}try:
{body}
{margin}except NotImplementedError:
{margin}{margin}print("Write your answer above and run its cell, then run this one.")"""
_CHECK = """\
# Checks the cells that you have run. Run your answer's cell again after each change.
from nnmech.grading.notebook import check_notebook

check_notebook({arguments})"""


def write_starters(
    exercises: Sequence[Exercise], folder: Path, notebooks: bool = False
) -> dict[Path, bool]:
    """Write each starter and given file unless it exists; say which were written."""
    contents: dict[Path, bytes] = {}
    for exercise in exercises:
        files = {name: path.read_bytes() for name, path in exercise.given.items()}
        if notebooks:
            starter = f"{exercise.id}.ipynb", _notebook(exercise, folder).encode()
        else:
            starter = f"{exercise.id}.py", exercise.starter.encode()
        for name, content in [starter, *files.items()]:
            if contents.setdefault(folder / name, content) != content:
                raise ValueError(
                    f"two different files are called {name}; rename the one that "
                    f"{exercise.id} gives"
                )
    written = dict.fromkeys(contents, True)
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(content)
        except FileExistsError:
            written[path] = False
    return written


def answer_cells(exercise: Exercise, source: str = "") -> list[Cell]:
    """The starter, the full-size run, the written questions and the checking cell.

    `source` leads from the notebook to the exercise, if that is not the book's.
    """
    definitions, run = split_off_run(exercise.skeleton)
    codes = [definitions]
    if run:
        code = next(line for line in run.split("\n") if line.partition("#")[0].strip())
        margin = code.removesuffix(code.lstrip())
        codes.append(_RUN.format(margin=margin, body=indent(run, margin)))
    codes += [question.blank.rstrip() for question in exercise.questions]
    arguments = repr(exercise.id) + (f", source={source!r}" if source else "")
    codes.append(_CHECK.format(arguments=arguments))
    unrun: Cell = {"metadata": {}, "execution_count": None, "outputs": []}
    return [{"cell_type": "code", "source": code, **unrun} for code in codes]


def notebook_of(cells: Iterable[Cell]) -> dict[str, Any]:
    """A Jupyter notebook, as the data of its JSON."""
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {
        "cells": [{**cell, "id": f"cell-{n}"} for n, cell in enumerate(cells)],
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }


def _notebook(exercise: Exercise, folder: Path) -> str:
    text = f"# {exercise.title}\n\n{exercise.statement}"
    statement = {"cell_type": "markdown", "source": text, "metadata": {}}
    source = "" if exercise.in_the_book else _way(folder.resolve(), exercise.folder)
    notebook = notebook_of([statement, *answer_cells(exercise, source)])
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _way(start: Path, end: Path) -> str:
    """Relative, so that the two can move together, unless they are on two drives."""
    way = Path(os.path.relpath(end, start)) if start.anchor == end.anchor else end
    return way.as_posix()
