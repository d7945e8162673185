"""What runs in a web page, tried here without a browser."""

import io
import os
import signal
import sys
from _thread import interrupt_main
from contextlib import closing
from dataclasses import replace
from threading import Event, Thread
from zipfile import ZipFile

import numpy as np
import pytest

from nnmech.grading.browser.checking import check
from nnmech.grading.browser.differences import MAY_LOWER
from nnmech.grading.browser.files import find_answers
from nnmech.grading.browser.running import run
from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import with_scorer
from nnmech.grading.course.handout import make_handouts
from nnmech.grading.exercise import Exercise, find_exercises
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation, Limits

NEURON, SOFTMAX = find_exercises(ids=["neuron", "stable_softmax"])
QUICK = Limits(seconds=0.2)
SOLUTION = """\
def twice(f, x):
    # BEGIN SOLUTION
    return f(f(x)) + int(open("offset.txt").read())
    # END SOLUTION
"""
CHECKS = """\
import pytest
from nnmech import nn
from nnmech.grading import expect

pytestmark = pytest.mark.without("nnmech.nn")

def count(n):
    print("said by the check")
    return nn.count_parameters([n, 1])

def test_with_a_call_back(answer, solution):
    expect(answer.twice(count, 3), solution.twice(count, 3))

def test_without_the_solution(answer):
    expect(answer.twice(count, 1), 10)
"""


def in_process(exercise, code, limits=Limits()):  # noqa: B008
    return check(exercise, code, limits, lambda seconds: None)


@pytest.fixture
def ticking():
    """Interrupts all the time, as the page does."""
    before, done = signal.signal(signal.SIGINT, signal.SIG_IGN), Event()

    def tick():
        while not done.wait(0.01):
            interrupt_main()

    (thread := Thread(target=tick)).start()
    yield
    done.set()
    thread.join()
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    """Its checks ask the solution, and its answer reads a file and calls back."""
    source, copy = (tmp_path_factory.mktemp("set") / "twice" for _ in range(2))
    (source / "given").mkdir(parents=True)
    texts = {"statement.md": "# Twice", "solution.py": SOLUTION, "checks.py": CHECKS}
    for name, text in (texts | {"given/offset.txt": "7"}).items():
        (source / name).write_text(text)
    ((files, points),) = make_handouts([Exercise(source)], tried=False)
    assert points == 2
    assert not any(b"f(f(x))" in content for content in files.values())
    (copy / "given").mkdir(parents=True)
    for name, content in files.items():
        (copy / name).write_bytes(content)
    return Exercise(copy)


@pytest.fixture(scope="module")
def in_sandbox():
    with closing(Launcher(Isolation())) as launcher:
        yield lambda exercise, code: with_scorer(
            [exercise],
            0,
            launcher,
            lambda scorer: scorer.score(as_files(f"{exercise.id}.py", code)),
        )


def test_what_a_check_does_in_a_call_back_is_not_the_students(handout, in_sandbox):
    assert in_process(handout, SOLUTION).total == 2
    wrong = SOLUTION.replace("f(f(x))", "f(x)")
    assert in_process(handout, wrong) == in_sandbox(handout, wrong)


@pytest.mark.parametrize(
    "slip",
    [
        "np.tanh = np.sin",
        "np.random.default_rng = 0",
        "del np.allclose, np.isclose",
        "np.seterr(all='raise'); np.set_printoptions(precision=1); slope = 0",
        "import warnings; warnings.simplefilter('error'); np.log(0)",
        "import builtins; builtins.round = None",
        "from nnmech import nn; nn.Network.forward = None",
        "import os, sys; os.chdir('..'); sys.path.clear(); print('hello'); slope = 0",
        "import os; assert os.path.exists('beams.csv')",
        "raise KeyboardInterrupt",
        "exit()",
    ],
)
def test_a_slip_has_the_effect_that_it_has_in_the_sandbox_and_no_other(
    slip, in_sandbox
):
    def state():
        from nnmech.nn import Network

        shared = dict(vars(np)), np.geterr(), Network.forward, os.path.exists, round
        return shared, [*sys.path], [*sys.meta_path], sys.stdout, os.getcwd()  # noqa: PTH109

    in_process(NEURON, NEURON.solution)
    before = state()
    code = NEURON.solution.replace("weight = slope", f"{slip}\n    weight = slope")
    code = code.replace("return np.tanh", "place_step(1, 1)\n    return np.tanh")
    report = in_process(NEURON, code)
    doubts = tuple(doubt for doubt in report.doubts if doubt not in MAY_LOWER)
    assert replace(report, doubts=doubts) == in_sandbox(NEURON, code)
    assert state() == before
    assert in_process(NEURON, NEURON.solution).total == 5


@pytest.mark.parametrize("button", ["Run", "Check"])
@pytest.mark.parametrize(
    ("change", "intact"),
    [
        ("reference.RANGES.clear()", "len(reference.RANGES) == 4"),
        ("nn.activations.ACTIVATIONS.clear()", "nn.activations.ACTIVATIONS"),
        ("nn.network.as_table = None", "nn.network.as_table"),
        ("itertools.pairwise = None", "itertools.pairwise"),
        ("colorsys.ONE_THIRD = 0", "colorsys.ONE_THIRD"),
        ("os.environ['UNITS'] = 'in'", "'UNITS' not in os.environ"),
    ],
)
def test_what_one_go_changes_is_gone_by_the_next(button, change, intact):
    def after(line):
        head = "import colorsys, itertools, os; from nnmech import nn, reference"
        return NEURON.solution.replace("weight = s", f"{head}; {line}; weight = s")

    if button == "Run":
        assert not run(NEURON, after(change), Limits(), len).error
    else:
        assert in_process(NEURON, after(change)).total == 5
    assert in_process(NEURON, after(f"assert {intact}")).total == 5


def test_time_that_runs_out_among_calls_back_costs_only_that_check(handout, ticking):
    code = SOLUTION.replace("    return", "    while x == 3: f(x)\n    return")
    for _ in range(5):
        report = in_process(handout, code, Limits(seconds=0.05))
        looping, other = report.exercises[0].checks
        assert "ran out of time" in looping.hint
        assert other.outcome == "passed"
        assert report.status == "needs a look"


@pytest.mark.parametrize(
    ("code", "printed", "error"),
    [
        ("with open('offset.txt') as f: print(__name__, f.read())", "__main__ 7\n", ""),
        ("print(1)\nraise SystemExit", "1\n", ""),
        ("print(1)\ndef f(:", "", "twice.py, line 2: def f(:\nSyntaxError"),
        ("while True: pass", "", "twice.py, line 1: while True: pass\nOutOfTime"),
        ("import sys; sys.stdout.reconfigure(encoding='utf-8'); print('σ')", "σ\n", ""),
        ("import sys; sys.stdout.buffer.write(b'1')", "1", ""),
        ("input()", "", "twice.py, line 1: input()\nEOFError"),
    ],
)
def test_run(handout, ticking, code, printed, error):
    shown, main = [], sys.modules["__main__"]
    failure = run(handout, code, QUICK, shown.append)
    assert "".join(shown) == printed
    assert failure.error.startswith(error) if error else not failure.error
    assert sys.modules["__main__"] is main


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["neuron.py", "Homework 1 (2).py", "neuron.py.txt"])
def test_a_file_is_loaded_however_it_was_saved(name, encoding):
    data = NEURON.solution.replace("\n", "\r\n").encode(encoding)
    found = find_answers([(name, data)], [NEURON, SOFTMAX])
    assert found == ({"neuron": NEURON.solution}, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_letters_are_loaded_whole_or_their_loss_is_named(encoding):
    code = f"# 激活函数 é\n{NEURON.solution}"
    answers, notes = find_answers([("neuron.py", code.encode(encoding))], [NEURON])
    if encoding == "gbk":
        assert "neuron.py is not saved as UTF-8" in notes[0]
    else:
        assert (answers, notes) == ({"neuron": code}, [])


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("%matplotlib inline", "only in a local install"),
        ("input()", "Write the value in the code"),
        ("x =\N{NO-BREAK SPACE}1", "Type that line again"),
        ("x = \N{MINUS SIGN}1", "Type that line again"),
    ],
)
def test_the_hint_of_a_run(code, hint):
    assert hint in run(NEURON, code, Limits(), len).hint


@pytest.mark.parametrize(
    ("name", "code", "answers", "note"),
    [
        ("neuron.py", NEURON.starter, {}, "still the starter: neuron.py"),
        ("neuron.py", NEURON.skeleton, {}, "still the starter: neuron.py"),
        ("neuron.py", "\n", {}, "has no function"),
        ("neuron.py", SOFTMAX.solution, {"stable_softmax": SOFTMAX.solution}, ""),
        ("neuron.txt", NEURON.solution, {"neuron": NEURON.solution}, ""),
    ],
    ids=["starter", "skeleton", "empty", "misnamed", "text"],
)
def test_only_an_answer_is_loaded_as_one(name, code, answers, note):
    found, notes = find_answers([(name, code.encode())], [NEURON, SOFTMAX])
    assert found == answers
    assert note in notes[0] if note else not notes


def test_a_pasted_byte_order_mark_does_no_harm():
    assert in_process(NEURON, f"\ufeff{NEURON.solution}").total == 5
    assert not run(NEURON, f"\ufeff{NEURON.solution}", Limits(), len).error


def test_each_file_that_is_not_loaded_is_named():
    with ZipFile(archive := io.BytesIO(), "w") as contents:
        contents.writestr("old/neuron.py", "# old")
        contents.writestr("stable_softmax.py", SOFTMAX.solution)
    notebook = b'{"cells": [{"cell_type": "code", "source": "x = 1"}]}'
    unused = {"neuron.py": b"# new", "b.zip": b"PK", "c.py": b"x = 1", "d.pdf": b"%PDF"}
    unused["e.ipynb"] = notebook
    files = [("a.zip", archive.getvalue()), *unused.items()]
    answers, notes = find_answers(files, [NEURON, SOFTMAX])
    assert answers == {"stable_softmax": SOFTMAX.solution}
    assert len(notes) == len(unused)
    assert all(name in " ".join(notes) for name in unused)
