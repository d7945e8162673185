"""Pages in forked kernels, and pages that are replayed."""

import json
import os
import sys
from subprocess import PIPE, Popen

import pytest

from nnmech.publishing.forking import fork_server
from tests.publishing.small_book import HEAD

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="no fork server")
#: It fails if another page has been in its kernel or its folder.
ALONE = """\
import os, subprocess, sys
assert "sklearn" in sys.modules and "nnmech" not in sys.modules and not os.listdir()
import matplotlib.pyplot as plt, nnmech
open("mine", "w").close()
assert subprocess.run(["sh", "-c", "cat; exit 3"]).returncode == 3
plt.plot([1, 2]);"""


def page(code):
    return f"{HEAD}# Page\n\n```{{code-cell}}\n{code}\n```\n"


@linux_only
def test_forked_pages_share_nothing_and_a_warning_still_fails_the_build(project):
    pages = {
        "beam": "(target)=\n# Beam\n",
        "count": page("import warnings; warnings.warn('Mind this')"),
        **dict.fromkeys(["one", "two", "three"], page(ALONE)),
    }
    for name, text in pages.items():
        (project.root / f"book/chapters/{name}.md").write_text(text)
    assert project.build() == 1
    assert "Mind this" in project.console
    for name in "one", "two", "three":
        assert project.read(f"chapters/{name}.html").count('src="../_images/') == 1


@linux_only
def test_a_forked_kernel_ends_with_its_program_and_with_the_build(tmp_path):
    def start(command, name, then="pass"):
        """The program, and a pipe that stays open for as long as its kernel lives."""
        os.mkfifo(tmp_path / name)
        code = f"alive = open({name!r}, 'w'); {then}"
        options = "--transport=ipc", f"--ip={name}", "-f", f"{name}.json", "-c", code
        program = Popen([*command, *options], cwd=tmp_path, stdin=PIPE)
        return program, (tmp_path / name).open()

    with fork_server() as command:
        killed, killed_pipe = start(command, "killed")
        crashed, crashed_pipe = start(command, "crashed", "__import__('os')._exit(1)")
        left, left_pipe = start(command, "left")
        killed.kill()
        for program, pipe in (killed, killed_pipe), (crashed, crashed_pipe):
            program.communicate(timeout=60)
            with pipe:
                assert pipe.read() == ""
        assert left.poll() is None
    left.communicate(timeout=60)
    left_pipe.close()


@linux_only
def test_a_killed_build_leaves_no_process_behind(project):
    (project.root / "book/chapters/beam.md").write_text("(target)=\n# Beam\n")
    started = project.root / "started"
    os.mkfifo(started)
    waiting = page(f"open({str(started)!r}, 'w').close(); __import__('time').sleep(90)")
    for name in "count", "one", "two", "three":
        (project.root / f"book/chapters/{name}.md").write_text(waiting)
    command = [sys.executable, "-m", "nnmech", "book", "--cache", "cache"]
    library = os.environ | {"PYTHONPATH": "src"}
    with Popen(command, cwd=project.root, env=library, stdout=PIPE) as build:
        started.read_text()
        build.kill()
        build.communicate(timeout=45)  # Every process of the build holds this pipe.


def test_output_that_came_in_pieces_is_shown_once(project):
    (project.root / "book/chapters/beam.md").write_text("(target)=\n# Beam\n")
    pieces = "for n in 1, 2: print(f'piece {n}', flush=True)"
    (project.root / "book/chapters/count.md").write_text(page(pieces))
    for runs in {"count"}, set():
        assert project.build() == 0, project.console
        assert project.executed == runs
        assert project.read("chapters/count.html").count("piece 2") == 1
        outputs = json.loads(project.read("downloads/count.ipynb"))["cells"][-1]
        assert str(outputs).count("piece 2") == 1
        project.edit("book/chapters/count.md", "# Page", "# Page\n\nMore prose.")
