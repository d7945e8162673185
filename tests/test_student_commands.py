"""A student's first steps, through the installed command.

The workflow `students.yml` runs this file on Windows and macOS, so it needs nothing
but the package, and nothing of POSIX.
"""

import subprocess
import sysconfig
from pathlib import Path

import pytest

NNMECH = Path(sysconfig.get_path("scripts"), "nnmech")
BLANK = 'raise NotImplementedError("replace this line with your answer")'
RIGHT = "return np.tanh(inputs @ weights + bias)"


def nnmech(*arguments, cwd):
    done = subprocess.run(
        [NNMECH, *arguments],
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
    )
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def work(tmp_path):
    """The starter files, in a folder with a space and an accent in its name."""
    status, printed = nnmech("start", "my résumé", cwd=tmp_path)
    assert status == 0, printed
    return tmp_path / "my résumé"


def check(work, neuron_output, *options):
    """Fill in the first blank with this and the second rightly, and check them."""
    starter = (work / "neuron.py").read_text("utf-8")
    assert starter.count(BLANK) == 2
    answer = starter.replace(BLANK, neuron_output, 1)
    answer = answer.replace(BLANK, "return slope, -slope * centre")
    (work / "neuron.py").write_text(answer, "utf-8")
    return nnmech("check", "--exercise", "neuron", *options, cwd=work)


def test_a_right_answer_passes(work):
    status, printed = check(work, RIGHT)
    assert status == 0, printed
    assert "Total: 5/5" in printed


def test_a_wrong_answer_fails_with_a_hint(work):
    status, printed = check(work, "return np.tanh(inputs @ weights) + bias")
    assert status == 1, printed
    assert "Add the bias before the activation" in printed


def test_an_endless_loop_is_stopped_and_the_other_function_still_scores(work):
    status, printed = check(work, "while True: pass", "--time-limit", "1")
    assert status == 1, printed
    assert "ok    The step stands at the centre" in printed
    assert "a loop that never ends" in printed
