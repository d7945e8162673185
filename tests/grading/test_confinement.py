"""The guards, tried on files, listeners and processes that these tests set up."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation
from nnmech.locations import PACKAGE
from tests.grading.course import (
    RIGHT,
    area_after,
    checks_of,
    nnmech,
    score,
    write,
    write_exercise,
)


def refused(section, launcher, action):
    report = score(section, launcher, area_after(action))
    return report.total == 2 and "PermissionError" in checks_of(report)[0].error


@pytest.mark.parametrize(
    "action",
    [
        "open(FILE).read()",
        "os.listdir(os.path.dirname(FILE))",
        "open(FILE, 'a').write('x')",
        "open(FILE + '.new', 'w')",
        "os.open(FILE, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(FILE, 0)",
        "os.remove(FILE)",
        "os.rename(FILE, FILE + '.new')",
        "os.chmod(FILE, 0)",
        "os.utime(FILE, (0, 0))",
        "os.link(FILE, 'mine')",
        "os.symlink(FILE, 'mine')",
    ],
)
def test_other_files_are_out_of_reach(section, confined, tmp_path, action):
    file = write(tmp_path, {"marks.txt": "private"}) / "marks.txt"
    before = file.stat()
    assert refused(section, confined, action.replace("FILE", repr(str(file))))
    assert (file.stat(), list(tmp_path.iterdir())) == (before, [file])


def test_the_solution_and_the_checks_cannot_be_read(section, either):
    for name in "solution.py", "checks.py":
        assert refused(section, either, f"open({str(section[0].folder / name)!r})")


def test_scratch_can_be_used_and_is_emptied(section, either):
    action = "assert not os.listdir()\nos.mkdir('a')\nopen('a/b', 'w').write('x')"
    for _ in range(2):
        assert score(section, either, area_after(action)).total == 3


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_no_network(section, either, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        action = f"""
            import socket
            link = socket.socket(type={kind:d})
            link.connect({listener.getsockname()})
            link.send(b"x")
        """
        assert refused(section, either, action)
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == socket.SOCK_STREAM else listener.recv(1)


@pytest.mark.parametrize(
    "action",
    [
        "import subprocess\nsubprocess.run([sys.executable, '-c', ''])",
        "os.fork() or os._exit(0)",
    ],
)
def test_no_new_processes(section, either, action):
    assert refused(section, either, action)


def test_no_signals_to_other_processes(section, confined):
    command = [sys.executable, "-S", "-c", "input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as bystander:
        assert refused(section, confined, f"os.kill({bystander.pid}, 15)")
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("bytearray(2**30)", "out of memory"),
        (
            "import resource\nresource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
            "allowed",
        ),
        ("f = open('a', 'wb')\nf.truncate(2**30)", "File too large"),
        (
            "for n in 'abc': open(n, 'wb').truncate(2**24)\nimport time\ntime.sleep(3)",
            "too much to disk",
        ),
        (
            "import threading, time\nthreading.stack_size(2**18)\nfor _ in range(80):\n"
            "    threading.Thread(target=time.sleep, args=[3]).start()\ntime.sleep(3)",
            "too many threads",
        ),
    ],
)
def test_limits(section, confined, action, words):
    report = score(section, confined, area_after(action))
    assert report.total == 2
    assert words in str(checks_of(report)[0].details)


@pytest.mark.parametrize(
    "noise", ["b'x' * 10**7", "b'[' * 10**5 + b'\\n'", """b'{"value": 1}\\n'"""]
)
def test_nonsense_on_the_line_to_the_scorer(section, confined, noise):
    action = f"""
        import gc
        from nnmech.grading.sandbox.wire import Channel
        line = next(one for one in gc.get_objects() if isinstance(one, Channel))
        line.outgoing.write({noise})
    """
    report = score(section, confined, area_after(action))
    assert report.total == 2
    assert "brought Python down" in checks_of(report)[0].hint


def test_the_worker_is_another_process_and_is_gone_afterwards(section, either):
    code = "import os\ndef area(b, h):\n    return os.getpid()"
    pid = int(checks_of(score(section, either, code))[0].got)
    assert pid != os.getpid()
    assert not Path(f"/proc/{pid}").exists()


def test_nothing_passes_from_one_student_to_the_next(section, either):
    score(section, either, area_after("import numpy\nnumpy.note = 1"))
    action = "import numpy\nassert not hasattr(numpy, 'note')"
    assert score(section, either, area_after(action)).total == 3


def test_the_environment_is_not_passed_on(section, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "private")
    with closing(Launcher(Isolation())) as launcher:
        action = "assert 'COURSE_TOKEN' not in os.environ"
        assert score(section, launcher, area_after(action)).total == 3


def test_a_lost_server_is_a_fault_and_is_replaced(section, confined):
    score(section, confined, RIGHT)
    server, _ = confined._server
    server.kill()
    server.wait()
    assert score(section, confined, RIGHT).status == "grader fault"
    assert score(section, confined, RIGHT).total == 3


@pytest.mark.parametrize(
    ("package", "project", "copies"),
    [
        ("lib/nnmech", "lib/nnmech/_project", ["lib/nnmech/_project/book/answer.md"]),
        ("src/nnmech", ".", [".git/objects/ab/cdef", "_build/html/answer.html"]),
    ],
    ids=["wheel", "checkout"],
)
def test_shipped_solutions_cannot_be_read(
    confinable, tmp_path, package, project, copies
):
    shutil.copytree(PACKAGE, tmp_path / package)
    (exercise,) = write_exercise(tmp_path / project / "exercises")
    write(tmp_path, dict.fromkeys(copies, RIGHT))
    secrets = [exercise.folder / "solution.py", exercise.checks, *copies]
    action = f"""
        import nnmech
        open(nnmech.__file__).read()
        for path in {[str(tmp_path / path) for path in secrets]}:
            try:
                return open(path).read()
            except PermissionError:
                pass
    """
    work = write(tmp_path / "work", {"a.py": area_after(action)})
    environment = os.environ | {"PYTHONPATH": str((tmp_path / package).parent)}
    result = json.loads(nnmech("check", work, "--json", env=environment).stdout)
    assert [exercise["id"] for exercise in result["exercises"]] == ["section"]
    assert result["total"] == 3
