"""A check can require that an answer raises an error."""

import pytest

from tests.grading.course import area_after, checks_of, score, write, write_exercise

CHECKS = """\
import pytest

def test_refusal(answer):
    with pytest.raises(ValueError, match="negative width"):
        answer.area(-1, 1)
"""


@pytest.mark.parametrize(
    ("action", "complaint"),
    [
        ("raise ValueError('negative width')", ""),
        ("class Mine(ValueError): pass\nraise Mine('negative width')", ""),
        ("raise ValueError('no')", "did not match"),
        ("raise KeyError('negative width')", "a.py, line 3"),
        ("pass", "DID NOT RAISE"),
    ],
)
def test_pytest_raises(tmp_path, launcher, action, complaint):
    (exercise,) = write_exercise(tmp_path, CHECKS)
    refusal = "if width < 0: raise ValueError('negative width')\n    return"
    solution = exercise.read("solution.py").replace("return", refusal, 1)
    write(exercise.folder, {"solution.py": solution})
    (check,) = checks_of(score([exercise], launcher, area_after(action)))
    assert check.outcome == ("failed" if complaint else "passed")
    assert complaint in check.hint + check.error
