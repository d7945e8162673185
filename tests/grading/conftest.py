import os
from contextlib import closing

import pytest

from nnmech.cli import main
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation, Limits, why_not_confinable
from tests.grading.course import table, write, write_exercise


@pytest.fixture(scope="session")
def confinable():
    if obstacle := why_not_confinable():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(obstacle)


@pytest.fixture(scope="session")
def section(tmp_path_factory):
    return write_exercise(tmp_path_factory.mktemp("course") / "Statik [2027] $ö")


@pytest.fixture(scope="session")
def launcher():
    """The best that this system can do, with the usual limits."""
    with closing(Launcher(Isolation())) as launcher:
        yield launcher


@pytest.fixture(scope="session")
def confined(confinable):
    with closing(Launcher(Isolation(Limits(seconds=0.3, memory_mb=700)))) as launcher:
        yield launcher


@pytest.fixture(scope="session")
def portable(section):
    """What Windows and macOS get: no fork, no Landlock and no seccomp."""
    isolation = Isolation(Limits(seconds=0.3), False, False, (section[0].folder,))
    with closing(Launcher(isolation)) as launcher:
        yield launcher


@pytest.fixture(params=["confined", "portable"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def grade(tmp_path, monkeypatch, capsys):
    """Write files, grade, and return the rows. What was printed is in `.said`."""
    monkeypatch.chdir(tmp_path)
    write_exercise(tmp_path / "private")

    def run(files, *options, source="in", code=0):
        write(tmp_path, files)
        common = "--from=private", "--out=out", "--unconfined", "--jobs=1"
        status = main(["grade", source, *common, *options])
        run.said = "".join(capsys.readouterr())
        assert status == code, run.said
        return {row["student"]: row for row in table("out/grades.csv")}

    return run
