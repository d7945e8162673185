"""`nnmech start --notebook`, and the cell that checks a notebook from inside."""

import nbformat
import pytest
from nbclient import NotebookClient

from nnmech.grading.exercise import find_exercises, split_off_run
from nnmech.grading.starters import answer_cells
from tests.grading.course import ADDED, RIGHT, nnmech, write, write_exercise

(NEURON,) = find_exercises(ids=["neuron"])


def run(notebook, folder):
    """What each code cell prints."""
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    assert all(one.name == "stdout" for cell in outputs for one in cell)
    return ["".join(one.text for one in cell) for cell in outputs]


@pytest.mark.parametrize(
    ("answer", "total"),
    [
        (None, "0/5"),
        (NEURON.solution.replace("weights + bias)", "weights) + bias"), "3/5"),
        (NEURON.solution, "5/5"),
    ],
    ids=["untouched", "wrong", "right"],
)
def test_the_cell_says_what_the_command_says(tmp_path, answer, total):
    nnmech("start", tmp_path, "--notebook", "--exercise=neuron")
    notebook = nbformat.read(tmp_path / "neuron.ipynb", as_version=4)
    nbformat.validate(notebook)
    assert NEURON.statement in notebook.cells.pop(0).source
    if answer:
        notebook.cells[0].source = split_off_run(answer)[0]
    write(tmp_path, {"rival.py": NEURON.solution})
    before = set(tmp_path.iterdir())
    _, full_size, said = run(notebook, tmp_path)
    assert set(tmp_path.iterdir()) == before
    assert ("Write your answer above" in full_size) == (answer is None)
    assert f"Total: {total}" in said
    nbformat.write(notebook, tmp_path / "Kopie von ü.ipynb")
    command = nnmech("check", "Kopie von ü.ipynb", "--exercise=neuron", cwd=tmp_path)
    assert said == command.stdout.replace("Kopie von ü.ipynb", "this notebook")


def test_a_handouts_notebook_moves_with_it_and_takes_the_latest_answer(tmp_path):
    (exercise,) = write_exercise(tmp_path / "private")
    write(exercise.folder, {"questions.md": "## why (2 points)\n\nWhy squared?"})
    nnmech("handout", "--from=private", "--out=old/Bob's hand-out", cwd=tmp_path)
    nnmech("start", "work", "--notebook", "--from=Bob's hand-out", cwd=tmp_path / "old")
    work = (tmp_path / "old").rename(tmp_path / "new") / "work"
    notebook = nbformat.read(work / "section.ipynb", as_version=4)
    *_, question, check = notebook.cells
    assert "Why squared?" in question.source
    for code in RIGHT, check.source, f"%time x = 1\n{ADDED}", check.source:
        notebook.cells.append(nbformat.v4.new_code_cell(code))
    *_, first, _, second = run(notebook, work)
    assert "Total: 3/3" in first
    assert "2 for written answers" in first
    assert "Total: 2/3" in second


def test_a_notebook_is_never_overwritten(tmp_path):
    write(tmp_path, {"neuron.ipynb": "mine"})
    assert "kept" in nnmech("start", tmp_path, "--notebook").stdout
    assert (tmp_path / "neuron.ipynb").read_text("utf-8") == "mine"
    expected = {f"{exercise.id}.ipynb" for exercise in find_exercises()}
    assert {path.name for path in tmp_path.iterdir()} == expected


@pytest.mark.parametrize("margin", ["  ", "\t"])
def test_the_full_size_run_keeps_its_indentation(tmp_path, capsys, margin):
    (exercise,) = write_exercise(tmp_path)
    block = (
        f"if __name__ == '__main__':\n# Try it.\n{margin}print(6)\n{margin}area(2, 3)"
    )
    write(exercise.folder, {"solution.py": f"{exercise.read('solution.py')}\n{block}"})
    namespace = {"__name__": "__main__"}
    for cell in answer_cells(exercise)[:2]:
        exec(cell["source"], namespace)
    assert capsys.readouterr().out.startswith("6\nWrite your answer")


def test_the_cell_takes_along_the_students_modules_and_data(tmp_path):
    (exercise,) = write_exercise(tmp_path / "private")
    tools = (
        "from pathlib import Path\nSIX = float((Path('data') / 'six.txt').read_text())"
    )
    write(tmp_path, {"tools/shape.py": tools, "data/six.txt": "6"})
    answer = "from tools.shape import SIX\n" + RIGHT.replace("6", "SIX")
    cells = answer, answer_cells(exercise, "private")[-1]["source"]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    assert "Total: 3/3" in run(notebook, tmp_path)[-1]
