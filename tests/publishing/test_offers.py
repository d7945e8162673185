"""What the site offers for a reader's own computer."""

import os
import shutil
import subprocess
import sys
from base64 import b64decode
from zipfile import ZipFile

import nbformat
from nbclient import NotebookClient

from nnmech.grading.exercise import find_exercises
from nnmech.locations import project_folder


def test_a_notebook_replaces_no_file_however_it_writes(project, tmp_path):
    write = 'open("beams" + ".csv", "w").close()\n__import__("os").remove("beams.csv")'
    project.edit("book/chapters/count.md", "print(", f"{write}\nprint(")
    assert project.build() == 0, project.console
    project.edit("book/chapters/count.md", "# Count", "# Counting")
    assert (project.build(), project.executed) == (0, set())
    assert "chdir" not in project.read("downloads/beam.ipynb")

    notebook = nbformat.reads(project.read("downloads/count.ipynb"), as_version=4)
    assert notebook.cells[-1].outputs[0].text == "5\n"
    notebook.cells += [nbformat.v4.new_code_cell(notebook.cells[-1].source)]
    desk = tmp_path / "desk"
    desk.mkdir()
    (desk / "beams.csv").write_text("mine")
    NotebookClient(notebook, resources={"metadata": {"path": desk}}).execute()
    assert (desk / "beams.csv").read_text() == "mine"
    assert len(list(desk.rglob("*"))) == 2  # One new folder, though the cell ran twice.


def test_the_pdf_is_linked_while_it_is_there(project):
    project.edit("book/index.md", "See ", "```{pdf}\n```\n\nSee ")
    assert project.build() == 0, project.console
    assert "PDF" not in project.read("index.html")
    pdf = project.root / "out/downloads/nnmech.pdf"
    pdf.write_text("%PDF")
    assert project.build() == 0, project.console
    assert 'href="downloads/nnmech.pdf"' in project.read("index.html")
    pdf.unlink()
    assert project.build() == 0, project.console
    assert "PDF" not in project.read("index.html")


def test_what_is_no_longer_offered_leaves_the_site(project):
    offer = 'Path("a.csv").touch()\n```\n\n{made}`a.csv`\n\n```{code-cell}\n'
    page = "book/chapters/count.md"
    project.edit(page, "print(", f"from pathlib import Path\n{offer}print(")
    project.edit(page, ".touch()", '.write_text("1")')
    assert project.build() == 0, project.console
    downloads = project.root / "out/downloads"
    assert project.read("downloads/a.csv") == "1"
    (downloads / "nnmech-0.0.1-py3-none-any.whl").touch()
    project.edit(page, "{made}`a.csv`", "")
    assert project.build() == 0, project.console
    assert not [*downloads.glob("a.csv*"), *downloads.glob("*0.0.1*")]


def test_the_book_without_solutions_ships_none_and_still_checks(project, tmp_path):
    (neuron,) = find_exercises(ids=["neuron"])
    shutil.copytree(neuron.folder, project.root / "exercises/neuron")
    # Fetching the page's Python is most of a first build, and `make html` has done it.
    for python in project_folder().glob("_build/cache/inpage/python-*"):
        shutil.copytree(python, project.root / "cache/inpage" / python.name)
    (project.root / "book/guides").mkdir()
    (project.root / "book/guides/students.md").write_text("# Students")
    project.edit("book/index.md", "chapters/*", "chapters/*\nguides/*")
    project.edit("book/index.md", ":glob:", ":glob:\n:numbered:")
    with (project.root / "book/chapters/count.md").open("a") as page:
        page.write("\n```{exercise} neuron\n```\n")
    secrets = set(neuron.solution.split("\n")) - set(neuron.starter.split("\n"))
    secrets = {line.strip().encode() for line in secrets}

    def with_secrets():
        files = {}
        for path in filter(os.path.isfile, (project.root / "out").rglob("*")):
            files[path.name] = path.read_bytes()
            if path.suffix in (".whl", ".zip"):
                with ZipFile(path) as archive:
                    files |= {name: archive.read(name) for name in archive.namelist()}
            elif path.parent.name == "downloads" and path.suffix == ".js":
                held = b64decode(files[path.name].split(b'"')[3])
                assert held == path.with_suffix("").read_bytes()
        return {n for n, data in files.items() if any(s in data for s in secrets)}

    assert project.build() == 0, project.console
    assert "nnmech/_project/exercises/neuron/solution.py" in with_secrets()
    (project.root / "out/downloads/nnmech.pdf").write_bytes(min(secrets))
    assert project.build("--without-solutions") == 0, project.console
    assert with_secrets() == set()

    with ZipFile(*project.root.glob("out/downloads/*.whl")) as wheel:
        wheel.extractall(tmp_path / "installed")
        assert not [n for n in wheel.namelist() if "worked" in n or "/wrong/" in n]

    def nnmech(*arguments):
        path = {"PYTHONPATH": str(tmp_path / "installed")}
        command = [sys.executable, "-m", "nnmech", *arguments]
        options = {"cwd": tmp_path, "env": os.environ | path, "text": True}
        return subprocess.run(command, capture_output=True, **options)

    nnmech("start", "work")
    assert (tmp_path / "work/neuron.py").read_text("utf-8") == neuron.starter
    (tmp_path / "work/neuron.py").write_text(neuron.solution, "utf-8")
    assert "Total: 5/5" in nnmech("check", "work", "--seed=7").stdout
    assert "lacks the book's sources" in nnmech("book").stderr
