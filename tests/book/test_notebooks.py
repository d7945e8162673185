"""The chapters' notebooks are plain Jupyter. `make test-install` runs them."""

import json
import re

import nbformat
import pytest

from nnmech.grading.exercise import find_exercises, split_off_run
from nnmech.locations import project_folder
from tests.grading.course import nnmech

CHAPTERS = sorted(path.stem for path in project_folder().glob("book/chapters/*.md"))
MYST = re.compile(r"\{[a-z:-]+\}`|```\{|^:::|^\(\S+\)=$|^:tags:|^mystnb:", re.MULTILINE)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_no_myst_is_left(book, chapter):
    notebook = nbformat.read(book / f"downloads/{chapter}.ipynb", as_version=4)
    nbformat.validate(notebook)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert MYST.findall(text) == []
    assert text.startswith("# ")
    assert "## Check yourself" in text


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_notebook_scores_only_what_the_student_wrote(book, chapter, tmp_path):
    source = (project_folder() / f"book/chapters/{chapter}.md").read_text("utf-8")
    ids = re.findall(r"^```\{exercise\} (\S+)", source, re.MULTILINE)
    exercises = find_exercises(ids=ids) if ids else []

    def check(answer, *options):
        notebook = nbformat.read(book / f"downloads/{chapter}.ipynb", as_version=4)
        for exercise in exercises:
            starter, _ = split_off_run(exercise.skeleton)
            (cell,) = (cell for cell in notebook.cells if cell.source == starter)
            cell.source = answer(exercise)
        nbformat.write(notebook, tmp_path / "mine.ipynb")
        run = nnmech("check", tmp_path / "mine.ipynb", "--json", *options)
        return json.loads(run.stdout)

    untouched = check(lambda one: split_off_run(one.skeleton)[0])
    assert (untouched["total"], untouched["status"]) == (0, "no answers")
    if exercises:
        only = [f"--exercise={name}" for name in ids]
        right = check(lambda one: split_off_run(one.solution)[0], *only)
        assert right["total"] == right["possible"]
        wrong = check(lambda one: one.wrong_answers[0].code, *only)
        for result in wrong["exercises"]:
            assert result["started"]
            assert result["points"] < result["possible"]
