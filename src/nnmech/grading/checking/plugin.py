"""The pytest plugin that gives checks their fixtures and marks.

By itself it tries the checks on each exercise's solution. `scoring` points it at a
submission instead.
"""

from collections.abc import Iterator
from types import SimpleNamespace
from zlib import crc32

import numpy as np
import pytest

from nnmech.grading.checking.oracle import Oracle
from nnmech.grading.checking.proxy import Answer, WorkerClient, as_files
from nnmech.grading.exercise import Exercise
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation

#: The submission that is being scored, if it is not the solution.
SUBMISSION = pytest.StashKey[WorkerClient]()
ORACLES = pytest.StashKey[dict[Exercise, Oracle]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--exercise-seed", type=int, default=0, help="varies the inputs")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "points(n): what a check is worth; 1 by default")
    config.addinivalue_line("markers", "without(*names): what an answer must not call")


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    """Random numbers that depend on the seed and on this check's name alone."""
    name = f"{request.path.parent.name}/{request.node.name}"
    seed = request.config.getoption("--exercise-seed")
    return np.random.default_rng([seed, crc32(name.encode())])


@pytest.fixture(scope="session")
def _launcher() -> Iterator[Launcher]:
    launcher = Launcher(Isolation())
    yield launcher
    launcher.close()


@pytest.fixture(scope="module")
def _exercise(request: pytest.FixtureRequest) -> Exercise:
    exercise = Exercise(request.path.parent)
    # A scorer's own object has already read the files.
    known = request.config.stash.get(ORACLES, {})
    return next((one for one in known if one == exercise), exercise)


@pytest.fixture
def answer(request: pytest.FixtureRequest, _exercise: Exercise) -> Iterator[Answer]:
    """The student's functions, as attributes."""
    given = request.config.stash.get(SUBMISSION, None)
    client = given or WorkerClient(
        request.getfixturevalue("_launcher"),
        as_files("solution.py", _exercise.read("solution.py")),
        [_exercise],
        _exercise.given_beside(["solution.py"]),
    )
    without = [
        name for mark in request.node.iter_markers("without") for name in mark.args
    ]
    client.begin(_exercise.functions, without)
    yield Answer(client, _exercise.functions)
    if not given:
        client.close()


@pytest.fixture
def solution(
    request: pytest.FixtureRequest, _exercise: Exercise
) -> Iterator[SimpleNamespace]:
    """The solution's functions, as attributes. A hand-out has their results instead."""
    oracles = request.config.stash.setdefault(ORACLES, {})
    oracle = oracles.setdefault(_exercise, Oracle(_exercise))
    # Checks in different classes may share a name.
    check = "::".join(request.node.nodeid.split("::")[1:])
    with oracle.for_check(check, request.node.name) as functions:
        yield functions
