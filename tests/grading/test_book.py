"""Exercises in the book, with and without their solutions."""

import re
from shutil import copytree
from symtable import symtable

import pytest

from nnmech.grading.exercise import find_exercises
from nnmech.locations import PACKAGE, project_folder
from nnmech.publishing.execution import code_cells
from nnmech.publishing.exercises import expand_exercises
from tests.grading.course import write
from tests.publishing.small_book import Project

PAGE = """\
---
file_format: mystnb
kernelspec: {name: python3, display_name: Python 3}
---

# A chapter

```{exercise} monotonicity
```

```{exercise} neuron
```
"""
INDEX = """\
# A book

```{toctree}
:numbered:
chapters/one
guides/students
```
"""
CONF = """\
extensions = ["myst_nb", "sphinx_design", "nnmech.publishing.execution",
              "nnmech.publishing.exercises", "nnmech.publishing.freshness",
              "nnmech.publishing.notebooks"]
myst_enable_extensions = ["colon_fence", "dollarmath"]
nb_execution_mode, nb_eval_name_regex, numfig = "inline", ".+", True
html_copy_source = False
"""


def chapters_and_projects():
    book = project_folder() / "book"
    return [*book.glob("chapters/*.md"), *book.glob("projects/*.md")]


def test_every_exercise_is_in_one_chapter_or_project():
    text = "".join(page.read_text("utf-8") for page in chapters_and_projects())
    shown = re.findall(r"^```\{exercise\} (\S+)", text, re.MULTILINE)
    assert sorted(shown) == [exercise.id for exercise in find_exercises()]


def test_no_cell_of_a_chapter_defines_an_answer():
    """Or its notebook would score without the student."""
    answers = {name for exercise in find_exercises() for name in exercise.functions}
    defined = {
        (chapter.name, symbol.get_name())
        for chapter in chapters_and_projects()
        for cell in code_cells(chapter.read_text(encoding="utf-8"))
        for symbol in symtable(cell, chapter.name, "exec").get_symbols()
        if symbol.is_local()
    }
    assert ("02-one-neuron.md", "np") in defined
    assert [pair for pair in defined if pair[1] in answers] == []


def test_the_expansion_is_text_to_text():
    directive = "```{exercise} neuron\n```"
    with_solution, without = (expand_exercises(directive, s) for s in (True, False))
    assert with_solution.startswith(without)
    assert "def neuron_output" in code_cells(with_solution)[0]
    assert not re.search("SOLUTION|__main__", with_solution)
    assert not code_cells(without)
    example = f"````md\n{directive}\n````"
    assert expand_exercises(example) == example


@pytest.fixture
def build(tmp_path):
    """Builds a book of one chapter, and returns its files."""
    pages = {"book/chapters/one.md": PAGE, "book/guides/students.md": "# Students"}
    write(tmp_path, {"conf.py": CONF, "book/index.md": INDEX, **pages})
    copytree(project_folder() / "exercises", tmp_path / "exercises")
    copytree(PACKAGE, tmp_path / "src/nnmech")
    project = Project(tmp_path)

    def build(*options):
        assert project.build(*options) == 0, project.console
        files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
        return {
            path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in files
        }

    return build


def test_a_new_written_question_reaches_the_page_and_the_notebook(build, tmp_path):
    build("--without-solutions")
    question = "## why_tanh (2 points)\n\nWhy not a straight line?"
    write(tmp_path, {"exercises/neuron/questions.md": question})
    files = build("--without-solutions")
    assert b"Why not a straight line?" in files["out/chapters/one.html"]
    notebook = files["out/downloads/one.ipynb"]
    assert notebook.count(b"Why not a straight line?") == 1
    assert b"why_tanh = " in notebook


def test_no_solution_survives_from_an_earlier_build(build):
    def with_secrets(files):
        secret = re.compile(b"flatnonzero|detector|_images")
        return {
            name for name, data in files.items() if secret.search(name.encode() + data)
        }

    full = build()
    page, notebook = "out/chapters/one.html", "out/downloads/one.ipynb"
    assert {page, notebook, "out/searchindex.js"} < with_secrets(full)
    fold = re.findall(
        rb'<details class="[^"]*worked-solution.*?</section>',
        full[page],
        re.S,
    )
    assert re.search(rb"<figure.*</details>\s*</section>", fold[0], re.S)
    bare = build("--without-solutions")
    assert b"Hint 1" in bare[page]
    assert b"def neuron_output" in bare[notebook]
    assert not with_secrets(bare)
