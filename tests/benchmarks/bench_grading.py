"""`nnmech grade` against nbgrader and otter-grader, in processor time.

All three grade notebooks with one function and the same five cases. The peers are timed
on two small classes, which gives their start-up and their cost for each submission.
`FULL_CLASS=1 make bench ONLY=grading` has them grade all 100 instead.
"""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from nnmech.grading.exercise import find_exercises
from tests.benchmarks.measure import install_peer, report
from tests.grading.course import write

CLASS = 100
PEERS = {"nbgrader": "0.9.6", "otter-grader": "7.0.0"}
MAIN = ["parameter_count", "tanh_vs_relu", "physics_feature", "monotonicity"]

SOLUTION = """\
def count_parameters(sizes):
    # BEGIN SOLUTION
    return sum((a + 1) * b for a, b in zip(sizes, sizes[1:]))
    # END SOLUTION
"""
CASES = [([4, n, n, 1], n * n + 7 * n + 1) for n in (3, 8, 16, 32, 64)]


class Cost(NamedTuple):
    cpu: float  # Seconds, of a command and all the processes that it waited for.
    clock: float
    megabytes: float  # Of the largest of those processes.


def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        nbgrader, each = peer("nbgrader", run_nbgrader, folder)
        otter, _ = peer("otter-grader", run_otter, folder)

        ours = {size: run_ours(folder, size) for size in (30, CLASS, 300)}
        start, marginal = separate(30, ours[30].cpu, 300, ours[300].cpu)
        report("nnmech: start-up, CPU", start, unit=" s")
        report("  each submission, CPU", marginal, unit=" s")
        report(f"  class of {CLASS}, CPU", ours[CLASS].cpu, unit=" s")
        report(f"  class of {CLASS}, on the clock", ours[CLASS].clock, unit=" s")
        report(
            "  times less CPU than nbgrader", nbgrader / ours[CLASS].cpu, at_least=20
        )
        report("  times less CPU than otter-grader", otter / ours[CLASS].cpu)
        report("  largest process, 30 submissions", ours[30].megabytes, unit=" MB")
        growth = ours[300].megabytes / ours[30].megabytes
        report("  with 300 submissions, times as large", growth, at_most=1.1)

        few, many = (run_main_exercises(folder, size) for size in (1, 21))
        _, marginal = separate(1, few.cpu, 21, many.cpu)
        what = "The four main exercises: each submission, CPU"
        report(what, marginal, at_most=each, unit=" s")
        report("  a class of one, with the start-up, CPU", few.cpu, unit=" s")

        write(folder, {"self/a.py": find_exercises(ids=["neuron"])[0].solution})
        check = ["-m", "nnmech", "check", "self", "--exercise", "neuron"]
        seconds = sorted(run([sys.executable, *check], folder).clock for _ in range(5))[
            2
        ]
        report(
            "nnmech check, one exercise, on the clock", seconds, at_most=2, unit=" s"
        )


def peer(name, grade, folder):
    """A peer's CPU seconds for the class, and for each further submission."""
    programs = install_peer(name, f"{name}=={PEERS[name]}", "ipykernel")
    size = CLASS if os.environ.get("FULL_CLASS") else 9
    grade(programs, folder / f"{name}-warm-up", 1)
    few, many = (grade(programs, folder / f"{name}-{n}", n).cpu for n in (1, size))
    start, each = separate(1, few, size, many)
    how = "measured" if size == CLASS else f"projected from classes of 1 and {size}"
    report(f"{name} {PEERS[name]}: start-up, CPU", start, unit=" s")
    report("  each submission, CPU", each, unit=" s")
    report(f"  class of {CLASS}, CPU, {how}", start + CLASS * each, unit=" s")
    return start + CLASS * each, each


def separate(few, few_seconds, many, many_seconds):
    each = (many_seconds - few_seconds) / (many - few)
    return few_seconds - few * each, each


def run(command, folder, programs=None):
    # Linux counts the parent's memory at the fork, so a small Python is the parent.
    meter = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
    )
    path = os.pathsep.join(map(str, filter(None, [programs, os.environ["PATH"]])))
    started = perf_counter()
    result = subprocess.run(
        [sys.executable, "-S", "-c", meter, *map(str, command)],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    cpu, megabytes = map(float, result.stdout.split())
    return Cost(cpu, perf_counter() - started, megabytes)


def notebook(*cells):
    """From pairs of code and metadata."""
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    empty = {"cell_type": "code", "outputs": [], "execution_count": None}
    listed = [empty | {"source": code, "metadata": data} for code, data in cells]
    return json.dumps(
        {
            "cells": listed,
            "metadata": {"kernelspec": kernel},
            "nbformat": 4,
            "nbformat_minor": 4,
        }
    )


def run_nbgrader(programs, folder, size):
    flags = {"schema_version": 3, "locked": False, "task": False}
    answer = flags | {"grade_id": "answer", "grade": False, "solution": True}
    test = flags | {"grade_id": "test", "grade": True, "solution": False, "points": 1}
    asserts = "\n".join(f"assert count_parameters({s}) == {n}" for s, n in CASES)
    text = notebook((SOLUTION, {"nbgrader": answer}), (asserts, {"nbgrader": test}))
    files = {f"submitted/s{n}/hw/a.ipynb": text for n in range(size)}
    settings = "c = get_config()\nc.CourseDirectory.course_id = 'course'"
    write(folder, files | {"source/hw/a.ipynb": text, "nbgrader_config.py": settings})
    run(["nbgrader", "generate_assignment", "hw"], folder, programs)
    cost = run(["nbgrader", "autograde", "hw"], folder, programs)
    run(["nbgrader", "export"], folder, programs)
    assert scores(folder / "grades.csv", "score") == [1] * size
    return cost


def run_otter(programs, folder, size):
    """Through its API, in one process: `otter grade` would add a container for each."""
    cases = [{"code": f">>> count_parameters({s})\n{n}"} for s, n in CASES]
    test = {"name": "q1", "points": 1, "suites": [{"type": "doctest", "cases": cases}]}
    files = {f"s{n}/a.ipynb": notebook((SOLUTION, {})) for n in range(size)}
    write(folder, files | {"tests/q1.py": f"OK_FORMAT = True\ntest = {test}"})
    run(["otter", "generate", "--output-path", "autograder.zip"], folder, programs)
    script = (
        "from otter.api import grade_submission\n"
        f"for n in range({size}):\n"
        "    result = grade_submission(f's{n}/a.ipynb', 'autograder.zip', quiet=True)\n"
        "    assert round(result.total, 6) == 1"
    )
    return run(["python", "-c", script], folder, programs)


def run_ours(folder, size):
    checks = (
        "from nnmech.grading import expect\ndef test_count(answer):\n"
        f"    for sizes, count in {CASES}:\n"
        "        expect(answer.count_parameters(sizes), count)"
    )
    exercise = {"statement.md": "# Count", "solution.py": SOLUTION, "checks.py": checks}
    write(folder / "count", exercise)
    return grade(folder, f"one-{size}", size, [SOLUTION], ["--from", "count"])


def run_main_exercises(folder, size):
    solutions = [exercise.solution for exercise in find_exercises(ids=MAIN)]
    options = [f"--exercise={name}" for name in MAIN]
    return grade(folder, f"main-{size}", size, solutions, options)


def grade(folder, name, size, cells, options):
    text = notebook(*((cell, {}) for cell in cells))
    write(folder / name, {f"s{n}/a.ipynb": text for n in range(size)})
    out = folder / f"{name}-out"
    cost = run(
        [sys.executable, "-m", "nnmech", "grade", name, "--out", out, *options], folder
    )
    marks = json.loads((out / "results/s0.json").read_bytes())["possible"]
    assert scores(out / "grades.csv", "total") == [marks] * size
    return cost


def scores(path, column):
    with path.open(encoding="utf-8") as file:
        return [float(row[column]) for row in csv.DictReader(file)]
