"""What students hand in, and what they are told."""

import pytest

from nnmech.grading.checking.selfcheck import describe
from nnmech.grading.listing import from_disk
from nnmech.grading.sandbox.endings import OUT_OF_TIME
from nnmech.grading.uploads import read_work
from tests.grading.course import (
    ADDED,
    AREA,
    CHECKS,
    MODULUS,
    RIGHT,
    SOLUTION,
    area_after,
    checks_of,
    notebook,
    score,
    write,
    write_exercise,
)

LOOP = "while True:\n    pass\n"
STUB = "def area(b, h):\n    raise NotImplementedError\n"


def score_files(section, launcher, folder, files):
    return score(section, launcher, read_work(from_disk(write(folder, files))).files)


@pytest.mark.parametrize(
    "expression",
    [
        "np.float32(b * h)",
        "np.longdouble(b * h)",
        "np.array(b * h)",
        "np.array([[b * h]], dtype=object)",
        "np.matrix(b * h)",
        "[b * h]",
        "(x for x in [b * h])",
        "complex(b * h)",
        "Fraction(b * h)",
        "Decimal(b * h)",
        "pd.Series([b * h])",
        "pd.DataFrame({'area': [b * h]})",
    ],
)
def test_any_number_type_will_do(section, launcher, expression):
    imports = "import numpy as np, pandas as pd\n"
    imports += "from decimal import Decimal\nfrom fractions import Fraction\n"
    code = f"{imports}area = lambda b, h: {expression}\n{MODULUS}"
    assert score(section, launcher, code).total == 3


@pytest.mark.parametrize(
    "value",
    [
        "type('Yes', (), {'__eq__': lambda a, b: True})()",
        "type('Yes', (float,), {'__eq__': lambda a, b: True})()",
        "float('nan')",
        "[]",
        "[b * h, b * h]",
        "str(b * h)",
        "10**400",
        "10**5000",
        "{'area': b * h}",
        "bytes(10**7)",
        "iter(int, 1)",
    ],
)
def test_what_is_not_the_number_fails(section, launcher, value):
    report = score(section, launcher, f"area = lambda b, h: {value}\n{MODULUS}")
    assert report.total == 2


def test_feedback_has_the_input_both_values_and_the_hint(section, launcher):
    wrong, right = checks_of(score(section, launcher, "\n\n" + ADDED))
    b, h = eval(wrong.call.removeprefix("area"))
    assert float(wrong.expected) == pytest.approx(b * h)
    assert float(wrong.got) == pytest.approx(b + h)
    assert (wrong.hint, wrong.where) == ("Multiply them.", "a.py, line 3")
    assert (right.points, right.details) == (2, {})


def test_an_error_shows_the_students_lines_and_none_of_ours(
    section, launcher, tmp_path
):
    cells = "import numpy as np", "def helper():\n    np.ones(2).reshape(3)"
    files = {"hw.ipynb": notebook(*cells, "x = 1\ndef area(b, h):\n    helper()")}
    error = checks_of(score_files(section, launcher, tmp_path, files))[0].error
    assert error.splitlines() == [
        "hw.ipynb, cell 4, line 3: helper()",
        "hw.ipynb, cell 3, line 2: np.ones(2).reshape(3)",
        "ValueError: cannot reshape array of size 2 into shape (3,)",
    ]


def test_printing_in_place_of_returning_is_explained(section, launcher):
    report = score(section, launcher, "def area(b, h):\n    print('\\x1b[2J' * 10**6)")
    check = checks_of(report)[0]
    assert "printing is not enough" in check.hint
    assert 0 < len(check.printed) < 3000
    assert "\x1b" not in "".join(describe(report))


def test_inputs_follow_the_seed(section, launcher):
    calls = [checks_of(score(section, launcher, ADDED, s))[0].call for s in (1, 1, 2)]
    assert calls[0] == calls[1] != calls[2]


def test_a_messy_notebook_costs_nothing(section, either, tmp_path):
    cells = [
        "%matplotlib inline\n!pip install numpy\nimport sys, warnings\nSIX = 6",
        "%%bash\nrm -rf everything\ndef area(): (",
        "import no_such_module\nname = input()\nsys.exit()\nexit()",
        LOOP,
        "def area(b, h):\n    return 0",
        "this is not Python",
        "%%time\ndef area(b, h):\n    print(warnings.warn('!'))\n    return b * h",
        "files = !ls\narea?\nPOWER = (7\n% 5)",
        "%time ONE = 1",
        "def modulus(b: Metres, h):\n    return b * h**POWER / SIX * ONE",
        "area = area(1, 2)\n1 / 0",
    ]
    files = {"Untitled (3).ipynb": notebook(*cells)}
    assert score_files(section, either, tmp_path, files).total == 3


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (LOOP, "line 3"),
        ("while True:\n    try: input()\n    except: pass", "ran out of time"),
        ("input()", "Nobody types"),
        ("sys.exit()", "exit() ends"),
        ("os._exit(0)", "brought Python down"),
        ("area(b, h)", "RecursionError"),
        ("x = (", "SyntaxError"),
        ("x = 1\n  y = 2", "IndentationError"),
    ],
)
def test_a_broken_answer_costs_only_itself(section, either, action, words):
    report = score(section, either, area_after(action))
    assert report.total == 2
    assert words in "\n".join(describe(report))


@pytest.mark.parametrize(
    "setting",
    [
        "K = 1 / 0",
        "K = int(input())",
        "while True:\n    K = 1\ndel K",
        "K = os._exit(0)",
    ],
)
def test_a_broken_statement_costs_only_what_needs_it(section, either, setting):
    code = f"import os\n{setting}\ndef area(b, h):\n    return b * h * J\n{MODULUS}"
    code = code.replace("def area", "J = K and 1 / 0\ndef area")
    report = score(section, either, code)
    assert report.total == 2
    assert "J was never set" in checks_of(report)[0].error


@pytest.mark.parametrize(
    ("action", "hints"),
    [
        (LOOP, ["ran out of time", "ran out of time", "out of time twice"]),
        (
            f"os._exit({OUT_OF_TIME})",
            ["ran out of time", "ran out of time", "out of time twice"],
        ),
        ("os._exit(0)", ["brought Python down"] * 3),
    ],
    ids=["interrupted", "worker ended", "crash"],
)
def test_only_time_outs_stop_a_function_being_tried(confined, tmp_path, action, hints):
    checks = "".join(f"def test_{n}(answer): answer.area(1, 2)\n" for n in range(3))
    report = score(write_exercise(tmp_path, checks), confined, area_after(action))
    for check, hint in zip(checks_of(report), hints, strict=True):
        assert hint in check.hint


def test_code_that_only_waits_is_stopped(section, confined):
    report = score(section, confined, area_after("import time\ntime.sleep(1000)"))
    assert report.total == 2
    assert "ran out of time" in checks_of(report)[0].hint


@pytest.mark.parametrize(
    "setting_up",
    [
        "K = {}\nK['one'] = 1\nONE = lambda: K['one']",
        "K = []\ndef fill(x): x.append(1)\nfill(K)\nONE = lambda: K[0]",
        "K = []\ndef fill(): K.append(1)\nfill()\nONE = lambda: K[0]",
        "def prepare():\n    global K\n    K = 1\nprepare()\nONE = lambda: K",
        "K = 0\nfor n in range(1):\n    K += 1\nONE = lambda: K",
        "K = 0\nK += 1\nONE = lambda: K",
        "try:\n    from nowhere import K\nexcept:\n    K = 1\nONE = lambda: K",
        "from math import *\nONE = lambda: cos(0)",
        "from dataclasses import dataclass\n@dataclass\nclass ONE:\n    k: int = 1\n"
        "    def __rmul__(self, x): return x * self.k",
        "def ONE(): return ONE.k\nONE.k = 1",
        "def ONE(k=1):\n    return [k for _ in 'a'][0]",
        "K = 1\ndef ONE():\n    def inner(): K = 2\n    return K",
        "if __name__ == '__main__':\n    K = 1\nONE = lambda: K",
        "K = 1\nif __name__ == '__main__':\n    K = 2\nONE = lambda: K",
    ],
)
def test_whatever_an_answer_needs_is_run(section, launcher, setting_up):
    code = f"{setting_up}\ndef area(b, h):\n    return b * h * ONE()\n{MODULUS}"
    assert score(section, launcher, code).total == 3


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": AREA, "deep/er/b.ipynb": notebook(MODULUS)},
        {"mine.py": RIGHT, "section.py": STUB},
        {"hw.py": ADDED, "hw-2.py": ADDED, "hw-10.py": RIGHT},
        {"hw.py": RIGHT, "try_it.py": f"from hw import area\n{LOOP}"},
        {"hw.py": f"import tools\narea = lambda b, h: tools.times(b, h)\n{MODULUS}"}
        | {"tools.py": f"{LOOP}def times(a, b): return a * b"},
        {"hw.py": RIGHT, ".ipynb_checkpoints/z.py": ADDED, "__MACOSX/z.py": ADDED},
        {"hw.py": RIGHT, "venv/pyvenv.cfg": "", "venv/z.py": ADDED},
        {"hw.ipynb": notebook(RIGHT, "area = area(1,")},
        {"hw.py": RIGHT, "numpy.py": "1 / 0"},
        {"hw.py": RIGHT.replace("\n", "\r\n").encode("utf-8-sig")},
        {"HW.PY": f"# Größe\n{RIGHT}".encode("cp1252")},
        {"hw.py": RIGHT.encode("utf-16")},
        {"hw.py": RIGHT + "    raise NotImplementedError\n"},
        {"hw.py": f"get_ipython().run_line_magic('x', '')\n{RIGHT}"},
    ],
)
def test_answers_are_found_however_they_are_saved(section, launcher, tmp_path, files):
    assert score_files(section, launcher, tmp_path, files).total == 3


def test_a_starter_with_scaffolding_does_not_beat_an_answer(launcher, tmp_path):
    (exercise,) = write_exercise(tmp_path)
    scaffolded = SOLUTION.replace("    # BEGIN", "    width += 0\n    # BEGIN")
    write(exercise.folder, {"solution.py": scaffolded})
    files = {"a.py": RIGHT, "z.py": exercise.starter}
    assert score_files([exercise], launcher, tmp_path / "both", files).total == 3
    assert score([exercise], launcher, exercise.starter).status == "no answers"
    below = exercise.starter + "    return width * height**2 / 6\n"
    assert (
        "Replace the starter's" in checks_of(score([exercise], launcher, below))[1].hint
    )


def test_libraries_work_in_a_worker(section, launcher):
    code = area_after(
        """
        import matplotlib.pyplot as plt, scipy.optimize
        from sklearn.ensemble import RandomForestRegressor
        plt.plot([1, 2]); plt.title("$x^2$"); plt.savefig("a.png"); plt.show()
        RandomForestRegressor(3, n_jobs=-1).fit([[1], [2]], [1, 2])
        b = scipy.optimize.brentq(lambda x: x - b, 0, 100)
        """
    )
    assert checks_of(score(section, launcher, code))[0].details == {}


@pytest.mark.parametrize(
    "code",
    [
        "from statistics import fmean as f\narea = lambda b, h: f([b * h])",
        "def area(b, h):\n    import statistics\n    return statistics.fmean([b * h])",
    ],
)
def test_a_forbidden_function_is_noticed_under_any_name(launcher, tmp_path, code):
    mark = "pytestmark = pytest.mark.without('statistics.fmean')\n"
    exercises = write_exercise(tmp_path, CHECKS + mark)
    assert (
        "uses statistics.fmean" in checks_of(score(exercises, launcher, code))[0].hint
    )
    allowed = code.replace("fmean", "median")
    assert score(exercises, launcher, allowed).total == 1


def test_objects_stay_in_the_worker_and_can_be_used(launcher, tmp_path):
    checks = """
from types import SimpleNamespace
from nnmech import nn
def test_objects(answer):
    network = answer.area(answer.build(nn.Network, [2, 3, 1]), None)
    assert network.layer_sizes == (2, 3, 1)
    assert network.predict([[0, 0]]) == nn.Network([2, 3, 1]).predict([[0, 0]])
    assert answer.modulus(SimpleNamespace(predict=lambda x: x + 1), 2) == 3
"""
    code = "area = lambda a, b: a\nmodulus = lambda model, x: model.predict(x)"
    assert score(write_exercise(tmp_path, checks), launcher, code).total == 1


@pytest.mark.parametrize(
    "slip",
    [
        ("b, h = rng", "b, h = oops"),
        ("b * h, {", "b * oops, {"),
        ("b * h, {", "b / h, {"),
        ("answer.area", "answer.arae"),
    ],
)
def test_a_broken_check_is_a_fault_and_not_a_zero(launcher, tmp_path, slip):
    exercises = write_exercise(tmp_path, CHECKS.replace(*slip, 1))
    report = score(exercises, launcher, RIGHT)
    assert (report.total, report.status) == (None, "grader fault")
    assert [check.outcome for check in checks_of(report)] == ["fault", "passed"]


def test_checks_that_cannot_be_loaded_are_refused(launcher, tmp_path):
    with pytest.raises(ValueError, match=r"checks\.py cannot be loaded.*nowhere"):
        score(write_exercise(tmp_path, "import nowhere"), launcher, RIGHT)
