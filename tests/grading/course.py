"""A small exercise of the tests' own, and ways to hand in answers to it."""

import csv
import json
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from nnmech.grading.checking.scoring import with_scorer
from nnmech.grading.exercise import find_exercises

SOLUTION = """\
def area(width, height):
    # BEGIN SOLUTION
    return width * height
    # END SOLUTION


def modulus(width, height):
    # BEGIN SOLUTION
    return width * height**2 / 6
    # END SOLUTION
"""
CHECKS = """\
import pytest

from nnmech.grading import expect


def test_area(answer, rng):
    b, h = rng.uniform(10, 30, 2).round(1)
    expect(answer.area(b, h), b * h, {"Multiply them.": b + h})


@pytest.mark.points(2)
def test_modulus(answer, rng):
    b, h = rng.uniform(10, 30, 2).round(1)
    expect(answer.modulus(b, h), b * h**2 / 6)
"""
AREA = "def area(b, h):\n    return b * h\n"
MODULUS = "def modulus(b, h):\n    return b * h**2 / 6\n"
RIGHT = AREA + MODULUS
ADDED = AREA.replace("*", "+") + MODULUS


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_exercise(folder, checks=CHECKS):
    """The exercise `section`, worth 1 point for `area` and 2 for `modulus`."""
    statement = "# A section\n\nWrite `area` and `modulus`.\n"
    files = {"statement.md": statement, "solution.py": SOLUTION, "checks.py": checks}
    return find_exercises(write(folder / "section", files))


def area_after(action):
    """A right answer whose `area` first does something else."""
    body = "".join(f"    {line}\n" for line in dedent(action).strip().splitlines())
    return f"import os, sys\ndef area(b, h):\n{body}    return b * h\n{MODULUS}"


def notebook(*cells):
    listed = [{"cell_type": "markdown", "source": ["def area(b, h): return 0"]}]
    listed += [{"cell_type": "code", "source": c.splitlines(True)} for c in cells]
    return json.dumps({"cells": listed, "nbformat": 4})


def score(exercises, launcher, code, seed=0):
    files = {"a.py": {"a.py": code}} if isinstance(code, str) else code
    return with_scorer(exercises, seed, launcher, lambda scorer: scorer.score(files))


def checks_of(report):
    return [check for exercise in report.exercises for check in exercise.checks]


def nnmech(*arguments, **options):
    command = [sys.executable, "-m", "nnmech", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def table(path):
    return list(csv.DictReader(text(path).splitlines()))


def text(path):
    return Path(path).read_text(encoding="utf-8-sig")


def totals(rows):
    return {name: row["total"] for name, row in rows.items()}


def by_hand(*lines):
    return {"out/by_hand.csv": "\n".join(["student,item,points,comment", *lines])}
