"""The page's Python, in one web worker, against the sandbox of `nnmech check`."""

import json
import re
from contextlib import closing
from zipfile import ZipFile

import pytest

from nnmech.grading.browser.checking import for_the_page
from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import with_scorer
from nnmech.grading.exercise import find_exercises
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation
from nnmech.locations import PACKAGE
from nnmech.publishing.imports import Package
from tests.grading.other_answers import RIGHT
from tests.serving import ASK, serve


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


@pytest.mark.parametrize("exercise", find_exercises(), ids=lambda one: one.id)
def test_every_known_answer_is_judged_as_at_the_command_line(exercise, ask, launcher):
    answers = {one.name: one.code for one in exercise.wrong_answers}
    answers |= {"solution": exercise.solution, "starter": exercise.skeleton}

    def judge(scorer):
        return {
            name: for_the_page(scorer.score(as_files(f"{exercise.id}.py", code)))
            for name, code in answers.items()
        }

    wanted = json.loads(json.dumps(with_scorer([exercise], 0, launcher, judge)))
    assert wanted["solution"]["points"] == wanted["solution"]["possible"] > 0
    for name, code in answers.items():
        assert ask(check=exercise.id, code=code) == wanted[name], name


@pytest.mark.parametrize("exercise", find_exercises(), ids=lambda one: one.id)
def test_right_answers_of_other_styles_pass_unless_they_need_an_install(exercise, ask):
    report = ask(check=exercise.id, code=exercise.solution + RIGHT[exercise.id])
    if re.search(r"(import|from) (scipy|sklearn|pandas)", RIGHT[exercise.id]):
        assert not report["final"]
        assert "only in a local install" in report["doubts"][0]
    else:
        assert report["points"] == report["possible"]


def test_each_module_of_the_library_works_or_is_said_to_need_an_install(ask):
    internal = ("nnmech.__main__", "nnmech.cli", "nnmech.grading", "nnmech.publishing")
    names = [n for n in sorted(Package(PACKAGE).modules) if not n.startswith(internal)]
    failures = {name: ask(run="neuron", code=f"import {name}") for name in names}
    working = {name for name in names if not failures[name]["error"]}
    assert {"nnmech.nn", "nnmech.reference", "nnmech.mechanics.beam"} <= working
    for name in set(names) - working:
        assert "only in a local install" in failures[name]["hint"], failures[name]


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
