"""A case that hangs is ended, with the programs that it started."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from nnmech.mechanics.sweep import sweep, workers
from tests.mechanics.cases import wait_until_gone

SLEEP = [sys.executable, "-c", "import time; time.sleep(300)"]
STOPPED = "failed: stopped at the time limit of 1.5 s"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and sessions")


def run(function, levels, **options):
    table = sweep(function, {"n": 1}, 1, each={"how": levels}, **options)
    return table["sweep_status"].tolist()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_hung_case_is_ended_and_the_others_go_on(jobs, tmp_path):
    def function(n, how):
        if how == "program":
            program = subprocess.Popen(SLEEP, start_new_session=True)
            (tmp_path / str(program.pid)).touch()
            program.wait()
        if how == "deaf":
            (tmp_path / str(os.getpid())).touch()
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            re.match("(a*)*b", "a" * 99)  # No other thread runs meanwhile.
        return {"y": n}

    statuses = run(function, ["program", "a", "deaf", "b"], jobs=jobs, time_limit=1.5)
    assert statuses == [STOPPED, "ok", STOPPED, "ok"]
    first, second = (int(path.name) for path in tmp_path.iterdir())
    wait_until_gone(first)
    wait_until_gone(second)


@posix
def test_a_stopped_case_leaves_no_orphan_and_no_temporary_folder(tmp_path):
    def function(n, how):
        with TemporaryDirectory(dir=tmp_path):
            subprocess.run("sleep 300 & echo $! > pid", shell=True, cwd=tmp_path)
            time.sleep(300)

    assert run(function, ["a"], time_limit=1.5) == [STOPPED]
    assert [path.name for path in tmp_path.iterdir()] == ["pid"]
    wait_until_gone(int((tmp_path / "pid").read_text()))


def test_a_stopped_row_is_tried_again_only_with_a_longer_limit(tmp_path):
    options = {"out": tmp_path / "t.csv", "jobs": 1}
    assert run(lambda **x: time.sleep(300), [0], time_limit=1.5, **options) == [STOPPED]
    for limit, status in (None, STOPPED), (1.5, STOPPED), (60, "ok"):
        assert run(lambda **x: {"y": 1}, [0], time_limit=limit, **options) == [status]


def test_with_no_limit_a_case_that_takes_far_longer_is_named(monkeypatch, caplog):
    monkeypatch.setattr(workers, "LONG_SECONDS", 0)
    monkeypatch.setattr(workers, "LONG_FACTOR", 1)

    def function(n, how):
        time.sleep(how)
        return {"y": n}

    assert run(function, [0, 1e-3, 2], jobs=2) == ["ok"] * 3
    assert caplog.text.count("far longer than any other") == 1


def test_what_a_worker_prints_is_shown_and_spoils_no_answer(capfd):
    def function(n, how):
        print("from Python", sys.stdin.read())
        subprocess.run([sys.executable, "-c", "print('from a program')"])
        return {"y": n}

    assert run(function, [0], jobs=2) == ["ok"]
    assert "".join(capfd.readouterr()).split() == [
        "from",
        "Python",
        "from",
        "a",
        "program",
    ]


@posix
def test_a_function_may_fork_processes_and_end_them_or_crash():
    def function(n, how):
        child = multiprocessing.get_context("fork").Process(
            target=time.sleep, args=[300]
        )
        child.start()
        if how == "crash":
            os._exit(1)
        time.sleep(0.2)
        child.terminate()
        child.join()
        assert child.exitcode == -signal.SIGTERM
        return {"y": n}

    crashed = "failed: its process crashed or was killed"
    assert run(function, ["end", "crash"], jobs=2, time_limit=60) == ["ok", crashed]


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_sweep_that_is_stopped_ends_its_programs_and_fails_no_row(stop, tmp_path):
    script = f"""
import pathlib, signal, subprocess
from nnmech.mechanics.sweep import sweep
signal.signal(signal.SIGINT, signal.default_int_handler)
def function(x):
    program = subprocess.Popen({SLEEP})
    pathlib.Path(f"{{program.pid}}.pid").touch()
    program.wait()
sweep(function, {{"x": (0, 1)}}, 4, jobs=2, out="t.csv")
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as study:
        while len(list(tmp_path.glob("*.pid"))) < 2:
            assert study.poll() is None
            time.sleep(0.02)
        os.killpg(study.pid, getattr(signal, stop))
    for path in tmp_path.glob("*.pid"):
        wait_until_gone(int(path.stem))
    assert Path(tmp_path, "t.csv").read_text() == "sweep_case,x,sweep_status\n"
