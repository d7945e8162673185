"""The page's Python, in one web worker, against the sandbox of `nnmech check`."""

import json
import re
from contextlib import closing
from zipfile import ZipFile

import numpy as np
import pytest

from nnmech.grading.browser.checking import for_the_page
from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import with_scorer
from nnmech.grading.exercise import find_exercises
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation
from nnmech.grading.uploads import Work
from nnmech.grading.written import with_further_points
from nnmech.locations import PACKAGE
from nnmech.publishing.imports import Package
from tests.grading.other_answers import RIGHT
from tests.sampling import some_exercises
from tests.serving import ASK, serve

(NEURON,) = find_exercises(ids=["neuron"])


@pytest.fixture(scope="module")
def ask(browser, book_with_python):
    with serve(book_with_python) as site, browser.new_context() as context:
        tab = context.new_page()
        tab.goto(f"{site.address}/exercises.html")
        yield lambda **request: tab.evaluate(ASK, request)


@pytest.fixture(scope="module")
def launcher():
    with closing(Launcher(Isolation())) as launcher:
        yield launcher


@some_exercises
def test_every_known_answer_is_judged_as_at_the_command_line(exercise, ask, launcher):
    answers = {one.name: one.code for one in exercise.wrong_answers}
    answers |= {"solution": exercise.solution, "starter": exercise.skeleton}

    def judge(scorer):
        works = {n: Work(as_files(f"{exercise.id}.py", c)) for n, c in answers.items()}
        return {
            name: for_the_page(
                with_further_points(scorer.score_work(work), [exercise], work)
            )
            for name, work in works.items()
        }

    wanted = json.loads(json.dumps(with_scorer([exercise], 0, launcher, judge)))
    assert wanted["solution"]["points"] == wanted["solution"]["possible"] > 0
    for name, code in answers.items():
        assert ask(check=exercise.id, code=code) == wanted[name], name


@some_exercises
def test_right_answers_of_other_styles_pass_unless_they_need_an_install(exercise, ask):
    report = ask(check=exercise.id, code=exercise.solution + RIGHT[exercise.id])
    if re.search(r"(import|from) (scipy|sklearn|pandas)", RIGHT[exercise.id]):
        assert not report["final"]
        assert "only in a local install" in report["doubts"][0]
    else:
        assert report["points"] == report["possible"]


@pytest.mark.parametrize(
    "expression",
    [
        "np.array([2000]) ** 3",
        "np.asarray(2000) ** 3 * 210_000",
        "np.arange(1999, 2001) ** 3",
        "np.full(2, 2000, dtype=int) ** 3",
        "np.ones(2, int) * 210_000 * 210_000",
        "np.concatenate([[1], [2000]]) ** 3",
        "np.power(2000, 3)",
        "np.issubdtype(np.random.default_rng(0).integers(2, size=1).dtype, int)",
        "np.prod([210_000, 22, 15**3])",
        "np.dot([60_000, 1], [60_000, 1])",
        "np.array([2000], np.int32) ** 3",
        "np.power(np.float32(3), 2).itemsize",
        "np.multiply.outer([1, 2], [3, 4])",
        "np.bincount(np.array([0, 2, 2]))",
        "np.repeat([1, 2], np.array([2, 1]))",
        "np.arange(2).repeat(np.array([2, 1]))",
        "np.take([5, 6], np.array([1]))",
        "np.choose(np.array([1, 0]), [[1, 2], [3, 4]])",
        "np.add.reduceat([1, 2, 3], np.array([0, 2]))",
        "np.eye(3)[np.array([2, 0])]",
        "np.zeros(np.array([2, 1]))",
        "np.split(np.arange(4), np.array([2]))",
        "np.delete([1, 2, 3], np.array([1]))",
        "np.pad([1], np.array([1, 2]))",
        "np.random.default_rng(0).permutation(np.arange(5))",
    ],
)
def test_whole_numbers_give_what_they_give_on_a_desk(ask, expression):
    wanted = np.asarray(eval(expression)).tolist()
    line = f"got = np.asarray({expression}).tolist(); assert got == {wanted}, got"
    assert ask(run="neuron", code=f"import numpy as np; {line}")["error"] == ""
    code = NEURON.solution.replace("weight = slope", f"{line}; weight = slope")
    assert ask(check="neuron", code=code)["points"] == 5


@pytest.mark.parametrize(
    ("line", "doubt"),
    [
        ("assert np.array([2000.0]).astype(int) ** 3 == 8e9", "32 bits"),
        ("import sys; assert sys.maxsize > 1e12", "32 bits"),
        ("np.seterr(all='raise'); np.exp(1000)", "cannot notice an overflow"),
        ("with np.errstate(over='raise'): np.exp(1000)", "cannot notice an overflow"),
        ("with np.errstate(over='ignore'): np.exp(1000)", ""),
        ('f"{len("a")}"', "newer Python"),
        ("f\"{'\\n'.join([])}\"", "newer Python"),
        ("from itertools import batched", "newer Python"),
        ("assert np.arange(2).dtype == int", "32 bits"),
        ("assert np.issubdtype(np.eye(2).argmax(0).dtype, int)", "32 bits"),
        ("type Load = float", "newer Python"),
        ("f\"{len('a'):>{2}}\\n\"; f'''{len('a')}'''", ""),
    ],
)
def test_a_score_that_a_desk_may_not_give_is_not_final(ask, line, doubt):
    code = NEURON.solution.replace("weight = slope", f"{line}\n    weight = slope")
    report = ask(check="neuron", code=code)
    assert report["final"] == (not doubt)
    assert doubt in "".join(report["doubts"])


def test_a_run_that_changes_the_library_leaves_the_next_score_alone(ask):
    change = "from nnmech import nn, reference\nreference.RANGES.clear()\n"
    change += "nn.activations.ACTIVATIONS.clear()"
    assert ask(run="neuron", code=change)["error"] == ""
    for exercise in find_exercises(ids=["parameter_count", "physics_feature"]):
        report = ask(check=exercise.id, code=exercise.solution)
        assert report["points"] == report["possible"]


def test_a_run_reads_a_measured_table_without_pandas(ask):
    code = "import numpy as np\nfrom nnmech.measurements import csv_path\n"
    code += "assert len(np.loadtxt(csv_path('concrete'), str)) == 1 + 1030"
    assert ask(run="neuron", code=code)["error"] == ""


def test_each_module_of_the_library_works_or_is_said_to_need_an_install(ask):
    internal = ("nnmech.__main__", "nnmech.cli", "nnmech.grading", "nnmech.publishing")
    names = [n for n in sorted(Package(PACKAGE).modules) if not n.startswith(internal)]
    failures = {name: ask(run="neuron", code=f"import {name}") for name in names}
    working = {name for name in names if not failures[name]["error"]}
    assert {"nnmech.nn", "nnmech.reference", "nnmech.mechanics.beam"} <= working
    for name in set(names) - working:
        assert "only in a local install" in failures[name]["hint"], failures[name]
    assert (
        "`nnmech.mechanics.cantilever`"
        in failures["nnmech.mechanics.cantilever"]["hint"]
    )


def test_the_site_holds_no_solution_for_python_and_at_most_25_mb(book_with_python):
    files = [p for p in book_with_python.glob("_static/inpage/**/*") if p.is_file()]
    assert sum(path.stat().st_size for path in files) <= 25e6
    (library,) = (path for path in files if path.name.startswith("book-"))
    with ZipFile(library) as archive:
        parts = {part for name in archive.namelist() for part in name.split("/")}
        assert not parts & {"solution.py", "worked.md", "wrong", "hidden_checks.py"}
        for exercise in find_exercises():
            shipped = archive.read(f"handouts/{exercise.id}/starter.py").decode()
            assert shipped == exercise.skeleton != exercise.solution
