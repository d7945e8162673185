"""A resumed sweep notices that its results would now be others, and loses nothing."""

import os
import subprocess
import sys
from itertools import count

import numpy as np
import pytest

from nnmech.mechanics.sweep import rechecking, sweep

RANGES = {"x": (0, 1), "z": (0, 1), "kind": ["a", "b", "c", "d"]}
CHANGED = "another function or solver.*The file is unchanged"


def model(x, z, kind):
    return {"u": 1 + x + z, "v": 1 + x * z}


@pytest.fixture
def run(tmp_path):
    def run(function, cases=60, **options):
        return sweep(function, RANGES, cases, out=tmp_path / "t.csv", jobs=1, **options)

    return run


@pytest.fixture
def slow(monkeypatch):
    """By this clock every solve takes too long for more than the fewest rows."""
    monkeypatch.setattr(rechecking, "monotonic", count(step=100).__next__)


STUDY = """
from nnmech.mechanics.sweep import rechecking, sweep

rechecking.SECONDS, KINDS = -1, {"a", "b", "c", "d"}

def model(x):
    return {"y": 11 * x * (len(KINDS) + ("e" in {"f", "g", "h"}))}

sweep(model, {"x": (1, 2)}, 9, jobs=1, out="t.csv")
"""


def test_another_process_knows_the_same_model_and_refuses_an_edited_one(tmp_path):
    def study(text, seed):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONHASHSEED": seed}}
        command = [sys.executable, "-c", text]
        return subprocess.run(command, capture_output=True, text=True, **options).stderr

    assert not study(STUDY, "1")
    stored = {path: path.read_bytes() for path in tmp_path.glob("t.csv*")}
    assert "8 of the 9 finished rows" in study(STUDY, "2")
    assert "another function or solver" in study(STUDY.replace("11", "12"), "1")
    assert {path: path.read_bytes() for path in stored} == stored


def test_a_quick_model_is_checked_in_every_row(run, caplog):
    table = run(model)
    for row in table[::7].itertuples():

        def edited(x, z, kind, at=row.x):
            return model(x, z, kind) | ({"v": 0} if x == at else {})

        with pytest.raises(ValueError, match=f"case {row.sweep_case} had v = "):
            run(edited)
    assert run(model).equals(table)
    assert not caplog.text


@pytest.mark.usefixtures("slow")
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "where", ["x < 0.1", "x > 0.9", "z < 0.1", "z > 0.9", "kind == 'c'", "x * z > 0.6"]
)
def test_few_rows_of_a_slow_model_find_an_edit_to_an_end_or_a_category(
    run, where, seed
):
    def edited(x, z, kind):
        return model(x, z, kind) | ({"v": 0} if eval(where) else {})

    run(model, seed=seed)
    with pytest.raises(ValueError, match=CHANGED):
        run(edited, seed=seed, recheck=8)


@pytest.mark.usefixtures("slow")
@pytest.mark.parametrize(
    ("recheck", "rows"), [(None, 8), (3, 3), (20, 20), ("all", 60)]
)
def test_a_slow_model_is_checked_in_part_and_says_so(run, caplog, recheck, rows):
    calls = []

    def counted(**x):
        return calls.append(x["x"]) or model(**x)

    run(counted)
    calls.clear()
    run(counted, recheck=recheck)
    assert len(calls) == len(set(calls)) == rows
    assert (f"{rows} of the 60 finished rows" in caplog.text) == (rows < 60)


@pytest.mark.usefixtures("slow")
def test_an_edit_to_one_row_of_a_slow_model_is_found(run):
    for row in run(model)[::7].itertuples():

        def edited(x, z, kind, at=row.x):
            return model(x, z, kind) | ({"v": 0} if x == at else {})

        with pytest.raises(ValueError, match=f"case {row.sweep_case} had v = "):
            run(edited)


@pytest.mark.usefixtures("slow")
def test_a_changed_function_is_checked_in_full_until_every_row_has_agreed(run, caplog):
    calls = []

    def rows_solved(**options):
        calls.clear()
        run(lambda **x: calls.append(x) or model(**x), **options)
        return len(calls)

    run(model)
    assert [rows_solved(recheck=3), rows_solved(), rows_solved()] == [3, 60, 8]
    assert caplog.text.count("all 60 finished rows are being solved again") == 1


@pytest.mark.usefixtures("slow")
def test_a_function_that_cannot_be_described_is_checked_in_full(run, caplog):
    stream = (n for n in ())
    for _ in range(2):
        run(lambda **x: stream and model(**x))
    assert "holds what cannot be compared, may have changed, so all 60" in caplog.text


@pytest.mark.usefixtures("slow")
def test_a_slow_model_is_refused_after_one_more_solve(run):
    calls = []
    run(model)
    with pytest.raises(ValueError, match=CHANGED):
        run(lambda **x: calls.append(x) or {"u": 0, "v": 0})
    assert len(calls) == 8 + 1


@pytest.mark.parametrize(
    ("edited", "message"),
    [
        (lambda x, z, kind: {"u": 1 + x + z}, "now gives u, not u, v"),
        (lambda **x: model(**x) | {"w": 1}, "now gives u, v, w, not u, v"),
        (lambda **x: 1 / 0, "was solved, but now has failed: ZeroDivisionError"),
    ],
)
def test_other_outputs_or_a_new_failure_are_refused(run, edited, message):
    run(model)
    with pytest.raises(ValueError, match=message):
        run(edited)


def noisy(seed, shift=0.0):
    random = np.random.default_rng(seed)

    def function(x, z, kind):
        if random.random() < 0.1:
            raise RuntimeError("no licence")
        return {"u": 10 ** (6 * x) * (1 + shift + 0.01 * random.normal()), "v": z}

    return function


@pytest.mark.parametrize("seed", range(10))
def test_noise_and_passing_faults_are_told_from_an_edit(run, seed, caplog):
    first = run(noisy(seed)).dropna()
    assert run(noisy(100 + seed)).loc[first.index].equals(first)
    assert "u varies from one solve to the next" in caplog.text
    with pytest.raises(ValueError, match=CHANGED):
        run(noisy(200 + seed, shift=0.03))
    with pytest.raises(ValueError, match="had v = "):
        run(lambda x, z, kind, f=noisy(seed): f(x, z * 1.0001, kind))  # noqa: B008


def test_a_tolerance_lets_one_output_differ(run):
    table = run(model)

    def edited(**x):
        return {name: 1.001 * value for name, value in model(**x).items()}

    with pytest.raises(ValueError, match="had v = "):
        run(edited, tolerance={"u": np.inf})
    with pytest.raises(ValueError, match='no output "w"'):
        run(edited, tolerance={"w": 1})
    assert run(edited, tolerance=0.002).equals(table)
