"""The chapters' notebooks are plain Jupyter. `make test-install` runs them."""

import json
import re

import nbformat
import pytest

from nnmech.cli import main
from nnmech.grading.exercise import find_exercises, split_off_run
from nnmech.locations import project_folder
from tests.sampling import sampled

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
def test_only_the_last_three_notebooks_install_jax(book, chapter):
    cells = nbformat.read(book / f"downloads/{chapter}.ipynb", as_version=4).cells
    assert ("install --quiet jax" in cells[1].source) == (chapter in CHAPTERS[-3:])


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_notebook_opens_with_every_figure_and_working_links(book, chapter):
    cells = nbformat.read(book / f"downloads/{chapter}.ipynb", as_version=4).cells
    page = (book / f"chapters/{chapter}.html").read_text("utf-8")
    bundles = [o.get("data", {}) for cell in cells for o in cell.get("outputs", ())]
    bundles += [b for cell in cells for b in cell.get("attachments", {}).values()]
    pictures = [bundle for bundle in bundles if "image/png" in bundle]
    assert len(pictures) == page.count("<figure") > 0
    assert not any("text/html" in picture for picture in pictures)
    assert not any(cell.get("execution_count") for cell in cells)

    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!https?:|attachment:)([^)#]*)#?([^)]*)\)", text)
    assert links
    for file, anchor in links:
        target = (book / "downloads" / file).read_text("utf-8")
        assert not anchor or f'id="{anchor}"' in target, (file, anchor)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_notebook_that_writes_files_first_moves_to_a_new_folder(book, chapter):
    """The build sees what cells write. `make test-install` sees what notebooks do."""
    cells = nbformat.read(book / f"downloads/{chapter}.ipynb", as_version=4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    before, _, _ = code.partition("os.chdir(chapter_folder)")
    writing = r"""(?:\.to_\w+\(|\.save\w*\(|\bout=)f?["'][\w{}-]+\.\w+["']"""
    assert re.findall(writing, before) == []


@pytest.mark.parametrize("chapter", sampled(CHAPTERS, "02-one-neuron", "18-design"))
def test_a_notebook_scores_only_what_the_student_wrote(book, chapter, tmp_path, capsys):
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
        main(["check", str(tmp_path / "mine.ipynb"), "--json", *options])
        return json.loads(capsys.readouterr().out)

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
        assert right["status"] == wrong["status"] == "graded"
