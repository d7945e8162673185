"""A sweep that is stopped goes on where it was, and no other file is ever harmed."""

import os
import subprocess
import sys
import time

import pandas as pd
import pytest

from nnmech.mechanics.plate_hole import PlateWithHole
from nnmech.mechanics.sweep import sweep

RANGES = {"x": (0, 1), "kind": ["plain", "with, comma", "é"]}


def recorder(calls, stop_after=None):
    limit = [stop_after]

    def square(x, kind, power=2):
        if len(calls) == limit[0]:
            raise KeyboardInterrupt
        calls.append(x)
        if x < 0.3:
            raise ValueError('too "small", sorry')
        return {"y": x**power}

    return square


def run(out, function=None, ranges=RANGES, cases=6, **options):
    return sweep(function or recorder([]), ranges, cases, out=out, jobs=1, **options)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "table.csv"


@pytest.mark.parametrize("stop_after", range(6))
def test_an_interrupted_sweep_solves_each_case_once(out, stop_after):
    calls = []
    with pytest.raises(KeyboardInterrupt):
        run(out, recorder(calls, stop_after))
    assert len(out.read_bytes().splitlines()) == 1 + stop_after
    table = run(out, recorder(calls), recheck=0)
    assert calls == table["x"].tolist()
    assert table.equals(run(None))


def test_a_table_cut_off_at_any_byte_resumes_to_the_same_bytes(out):
    run(out)
    whole = out.read_bytes()
    for length in range(whole.index(b"\n") + 1, len(whole) + 1):
        out.write_bytes(whole[:length])
        calls = []
        run(out, recorder(calls), recheck=0)
        assert out.read_bytes() == whole
        assert len(calls) == whole[length:].count(b"\n")


def test_rows_may_be_deleted_reordered_and_saved_by_a_windows_editor(out):
    run(out)
    whole = out.read_bytes()
    header, _, *rest = whole.splitlines()
    out.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([header, *rest[::-1], b"", b""]))
    calls = []
    run(out, recorder(calls), recheck=0)
    assert len(calls) == 1
    assert out.read_bytes() == whole


def test_a_killed_command_resumes_to_the_table_of_an_unbroken_one(out, tmp_path):
    command = [sys.executable, "-m", "nnmech", "sweep", "plate-hole"]
    command += ["--cases=150", "--jobs=2", f"--out={out}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as first:
        while not out.exists() or out.read_bytes().count(b"\n") < 4:
            assert first.poll() is None
            time.sleep(0.005)
        first.kill()
        first.communicate(timeout=60)  # The pipe closes once the workers have gone too.
    kept = out.read_bytes().split(b"\n")[:-1]
    assert 4 <= len(kept) < 151
    subprocess.run(command, check=True)
    PlateWithHole.sweep(150, out=tmp_path / "unbroken.csv", jobs=1)
    assert out.read_bytes() == (tmp_path / "unbroken.csv").read_bytes()
    assert set(kept) < set(out.read_bytes().splitlines())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "begun with seed = 0, not 1"),
        ({"cases": 7}, "begun with cases = 6, not 7"),
        ({"ranges": {**RANGES, "x": (0, 2)}}, "begun with ranges"),
        ({"ranges": dict(reversed(RANGES.items()))}, "begun with inputs"),
        ({"each": {"power": [2, 3]}}, "begun with each"),
    ],
)
def test_other_settings_are_refused_and_the_first_still_resume(out, change, message):
    with pytest.raises(KeyboardInterrupt):
        run(out, recorder([], 3))
    before = out.read_bytes()
    with pytest.raises(ValueError, match=message):
        run(out, **change)
    assert out.read_bytes() == before
    assert len(run(out)) == 6


def test_a_table_that_excel_has_saved_resumes(out):
    def function(x, big, tiny):
        return {"y": x / 3, "whole": big}

    ranges = {"x": (1, 2), "big": (1e6, 9e6), "tiny": 1e-11}
    whole = run(out, function, ranges)
    whole[:3].to_csv(out, index=False, float_format="%.10G", lineterminator="\r\n")
    assert b".0," not in out.read_bytes()
    pd.testing.assert_frame_equal(run(out, function, ranges), whole, rtol=1e-9)

    whole[:3].to_csv(out, index=False, sep=";", decimal=",")
    with pytest.raises(ValueError, match="another separator than the comma"):
        run(out, function, ranges)


def test_failed_rows_are_tried_again_after_the_missing_ones(out):
    first = run(out)
    failed = first["x"][first["sweep_status"] != "ok"].tolist()
    assert len(failed) == 2
    missing = first[first["sweep_status"] == "ok"].index[-1]
    first.drop(missing).to_csv(out, index=False)
    calls = []

    def mended(x, kind):
        calls.append(x)
        return {"y": x**2}

    assert set(run(out, mended)["sweep_status"]) == {"ok"}
    assert calls[-3:] == [first["x"][missing], *failed]
    assert pd.read_csv(out)["sweep_case"].tolist() == [1, 2, 3, 4, 5, 6]


def test_a_row_that_crashed_is_tried_again_only_in_a_process_of_its_own(out):
    def status(function, jobs):
        return sweep(function, {"x": 1}, 1, out=out, jobs=jobs)["sweep_status"][0]

    assert "crashed" in status(lambda x: os._exit(1), jobs=2)
    assert "crashed" in status(lambda x: {"y": x}, jobs=1)
    assert status(lambda x: {"y": x}, jobs=2) == "ok"


def test_a_kill_while_failed_rows_are_tried_again_loses_nothing(out):
    run(out)
    seen = []

    def mended(x, kind):
        seen.append(out.read_bytes())
        return {"y": x**2}

    run(out, mended)
    whole = out.read_bytes()
    assert seen[-1].count(b"\n") == 8  # One row stands twice: as failed, and as solved.
    for cut in 0, 1, 12:
        out.write_bytes(seen[-1][: len(seen[-1]) - cut])
        run(out, lambda x, kind: {"y": x**2})
        assert out.read_bytes() == whole


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: b"my,own\n1,2\n",
        lambda text: b"no line end",
        lambda text: b"\x00\xff\n" + b"x" * 200_000 + b"\n",
        lambda text: text + b"a note of mine",
        lambda text: text + text.splitlines(keepends=True)[1],
        lambda text: text.replace(b"\n2,0.", b"\n2,1."),
        lambda text: text.replace(b",ok,", b",ok,checked,"),
        lambda text: text.replace(b",ok,", b",OK,"),
        lambda text: text.replace(b"\n", b",checked\n"),
        lambda text: text.replace(b"\n", b",\n"),
        lambda text: text.replace(b"sorry", b"d\xe9sol\xe9"),
    ],
)
@pytest.mark.parametrize("side_file", [True, False])
def test_a_file_that_is_not_this_sweeps_is_left_alone(out, edit, side_file):
    run(out)
    edited = edit(out.read_bytes())
    out.write_bytes(edited)
    if not side_file:
        out.with_name("table.csv.sweep.json").unlink()
    with pytest.raises(ValueError, match="The file is unchanged"):
        run(out)
    assert out.read_bytes() == edited


def test_deleting_the_table_starts_again_with_new_settings(out):
    run(out)
    out.unlink()
    assert len(run(out, cases=4)) == 4


def test_two_sweeps_cannot_write_one_table(out):
    def intruder(x, kind):
        run(out)

    status = run(out, intruder)["sweep_status"]
    assert status.str.startswith("failed: another sweep is writing").all()
