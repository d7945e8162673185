"""A mark does not depend on which libraries earlier students have needed."""

import sys
from contextlib import closing

import pytest

from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import with_scorer
from nnmech.grading.exercise import find_exercises
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation
from tests.grading.course import area_after, checks_of, score, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
HEAVY = (
    "import matplotlib.pyplot, pandas, scipy.sparse, sklearn.neural_network, nnmech.nn"
)


@pytest.fixture(scope="module")
def late(section):
    """For a student who comes after one that has needed much."""
    with closing(Launcher(Isolation())) as launcher:
        assert score(section, launcher, area_after(HEAVY)).total == 3
        yield launcher


@pytest.mark.parametrize(
    ("action", "total"),
    [
        ("import matplotlib; matplotlib.pyplot", 2),
        ("import nnmech; nnmech.nn", 2),
        ("import matplotlib.pyplot; matplotlib.figure.Figure().subplots()", 3),
        ("import numpy; assert 'pandas' not in sys.modules; numpy.ma.array([1])", 3),
        ("from pandas import DataFrame; DataFrame({'a': [1]}).describe()", 3),
        ("import scipy; scipy.sparse.eye(2)", 3),
        (
            "from scipy.spatial import KDTree; t = KDTree([[0], [1]])\n"
            "t.sparse_distance_matrix(t, 2, output_type='coo_matrix')",
            3,
        ),
        (
            "from sklearn.neural_network import MLPRegressor; import pickle\n"
            "pickle.loads(pickle.dumps(MLPRegressor(max_iter=1).fit([[0]], [0])))",
            3,
        ),
    ],
)
def test_the_first_and_the_last_student_fare_alike(section, late, action, total):
    code = area_after(action)
    with closing(Launcher(Isolation())) as launcher:
        first = score(section, launcher, code)
    assert first.total == total, checks_of(first)[0].error
    assert score(section, late, code) == first


def test_a_file_of_the_students_comes_before_a_preloaded_module(section, late):
    code = area_after("b *= __import__('cycl' + 'er').ONE")
    files = {**as_files("a.py", code), **as_files("cycler.py", "ONE = 1")}
    assert score(section, late, files).total == 3


def test_what_an_earlier_answer_leaves_behind_does_not_depend_on_others(tmp_path, late):
    for name in "ab":
        solution = (
            f"def {name}():\n    # BEGIN SOLUTION\n    return 1\n    # END SOLUTION\n"
        )
        checks = f"def test_it(answer):\n    assert answer.{name}() == 1"
        texts = {"statement.md": "# One", "solution.py": solution, "checks.py": checks}
        write(tmp_path / name, texts)
    code = "def a():\n    import matplotlib.pyplot\n    return 1\n"
    code += (
        "def b():\n    import matplotlib, pandas\n    matplotlib.pyplot\n    return 1"
    )

    def total(launcher):
        files = as_files("hw.py", code)
        exercises = find_exercises(tmp_path)
        return with_scorer(exercises, 0, launcher, lambda one: one.score(files)).total

    with closing(Launcher(Isolation())) as launcher:
        assert total(launcher) == total(launcher) == total(late)
