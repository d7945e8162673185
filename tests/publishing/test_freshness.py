"""What a build repeats, and that nothing goes stale."""

import json
import os
import re

import pytest

from tests.publishing.small_book import HEAD


def test_only_what_changed_is_repeated_and_nothing_is_stale(project):
    assert project.build() == 0, project.console
    assert project.executed == {"beam", "count"}
    assert "60 MPa" in project.read("chapters/beam.html")

    # Another length, or Python itself would keep the bytecode that it has.
    project.edit("src/nnmech/mechanics/beam.py", "6 * moment", "7.0 * moment")
    assert (project.build(), project.executed) == (0, {"beam"})
    assert "70 MPa" in project.read("chapters/beam.html")

    project.edit("book/chapters/beam.md", "# Beam", "# Girder")
    assert (project.build(), project.executed) == (0, set())
    assert "70 MPa" in project.read("chapters/beam.html")
    assert '<span class="std std-ref">Girder' in project.read("index.html")

    project.edit("book/chapters/beam.md", "stress:.0f", "-stress:.1f")
    assert (project.build(), project.executed) == (0, {"beam"})
    cells = json.loads(project.read("downloads/beam.ipynb"))["cells"]
    assert [cell["cell_type"] for cell in cells] == [
        "markdown",
        "code",
        "code",
        "markdown",
    ]
    assert cells[-1]["source"] == ["The stress is −70.0 MPa."]


def test_an_edit_is_noticed_in_every_kind_of_cell(project):
    (project.root / "book/chapters/loaded.py").write_text("print('loaded', 3 * 100)")
    cells = (
        "~~~{code-cell}\nprint('tildes', 1 * 100)\n~~~\n\n"
        "  ```{code-cell}\n  print('indented', 2 * 100)\n  ```\n\n"
        "```{code-cell}\n:load: loaded.py\n```\n"
    )
    project.edit("book/chapters/count.md", "# Count\n", f"# Count\n\n{cells}")
    assert project.build() == 0, project.console
    for file, number, printed in [
        ("count.md", 1, "tildes 101"),
        ("count.md", 2, "indented 202"),
        ("loaded.py", 3, "loaded 303"),
    ]:
        project.edit(f"book/chapters/{file}", f"{number} * 100", f"{number} * 101")
        assert (project.build(), project.executed) == (0, {"count"})
        assert printed in project.read("chapters/count.html")


def test_every_kind_of_removed_cell_is_refused_by_its_line(project):
    cells = [
        "```{code-cell}\n:tags: [remove-cell]\nassert False\n```",
        "~~~{code-cell}\n:tags: [remove-cell]\nassert False\n~~~",
        "  ```{code-cell}\n  :tags: [remove-cell]\n  assert False\n  ```",
        "````{code-cell}\n---\ntags:\n- remove_cell\n---\nassert False\n````",
        "~~~md\n```{code-cell}\n:tags: [remove-cell]\nonly an example\n```\n~~~",
    ]
    text = "\n\n".join([f"{HEAD}# Count", *cells])
    (project.root / "book/chapters/count.md").write_text(text)
    assert project.build() == 1
    refused = re.findall(r"count.md:(\d+): WARNING: a remove-cell", project.console)
    assert refused == ["7", "12", "17", "22"]


def test_unreadable_options_are_reported_with_their_page(project):
    project.edit("book/chapters/count.md", "from nnmech", ":tags: [open\nfrom nnmech")
    assert project.build() != 0
    assert "count.md: Code cell 1 at line 7 could not be read" in project.console


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        (
            "```{code-cell}\n:tags: [remove-input]\nassert stress < 0, stress\n```",
            "AssertionError: 60.0",
        ),
        ("```{code-cell}\nstress / 0\n```", "divide by zero"),
        ("{eval}`strain` and {ref}`nowhere`", "name 'strain' is not defined"),
        ("```{code-cell}\n:tags: [remove-cell]\nassert False\n```", "may never be run"),
    ],
    ids=["failed claim", "python warning", "bad prose", "removed cell"],
)
def test_a_fault_fails_every_build(project, addition, message):
    project.edit("book/chapters/beam.md", "The stress is", f"{addition}\n\nIt is")
    for _ in range(2):
        assert project.build() == 1
        assert message in project.console
    assert "count" not in project.executed
    assert "0 added, 1 changed" in project.console


def test_a_link_from_an_unchanged_page_is_checked_again(project):
    assert project.build() == 0, project.console
    project.edit("book/chapters/beam.md", "(target)=\n", "")
    for _ in range(2):
        assert project.build() == 1
        assert "undefined label: 'target'" in project.console
    project.edit("book/chapters/beam.md", "# Beam", "(target)=\n# Beam")
    assert project.build() == 0, project.console


@pytest.mark.skipif(os.name != "posix", reason="Windows lists its fonts another way")
def test_a_slow_first_font_scan_does_not_fail_the_build(project, tmp_path):
    # Matplotlib asks fc-list for the fonts, and writes a notice after five seconds.
    programs, settings = tmp_path / "bin", tmp_path / "matplotlib"
    programs.mkdir()
    (programs / "fc-list").write_text(
        '#!/bin/sh\n[ "$1" = --help ] && echo --format && exit\n'
        'sleep 6 && touch "$MPLCONFIGDIR/scanned"\n'
    )
    (programs / "fc-list").chmod(0o755)
    project.edit("book/chapters/count.md", "print(", "import matplotlib.pyplot\nprint(")
    path = f"{programs}:{os.environ['PATH']}"
    assert project.build(MPLCONFIGDIR=str(settings), PATH=path) == 0, project.console
    assert (settings / "scanned").exists()
