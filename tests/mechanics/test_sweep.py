"""Designs, tables and failed cases."""

import os
from dataclasses import asdict, dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from nnmech.cli import main
from nnmech.mechanics.cantilever import Cantilever
from nnmech.mechanics.plate_hole import PlateWithHole
from nnmech.mechanics.sweep import sweep
from nnmech.surrogate import Surrogate


def spring(load_N, stiffness=2.0, end="free"):
    return {"stretch_mm": load_N / stiffness}


@pytest.mark.parametrize("seed", range(4))
def test_each_slice_of_each_range_holds_one_case(seed):
    ranges = {"load_N": (1e6, 1e6 + 1), "stiffness": [1e-9, 2e-9], "end": ["a", "None"]}
    table = sweep(spring, ranges, 40, seed=seed, jobs=1)
    for name in "load_N", "stiffness":
        counts, _ = np.histogram(table[name], bins=40, range=ranges[name])
        assert np.all(counts == 1)
    assert table["end"].value_counts().to_dict() == {"a": 20, "None": 20}
    assert abs(table["load_N"].corr(table["stiffness"])) < 0.5
    assert table["stretch_mm"].equals(table["load_N"] / table["stiffness"])


def test_the_table_is_plain_and_its_order_says_what_is_what(tmp_path, capsys):
    out = tmp_path / "new folder" / "plate.csv"
    assert main(["sweep", "plate-hole", "--cases=6", "--jobs=1", f"--out={out}"]) == 0
    assert "6 of 6 rows solved" in capsys.readouterr().out
    table = pd.read_csv(out)
    inputs = list(PlateWithHole.RANGES)
    assert list(table) == [
        "sweep_case",
        *inputs,
        "sweep_status",
        "U_max_mm",
        "mises_max_MPa",
    ]
    assert table["sweep_case"].tolist() == [1, 2, 3, 4, 5, 6]
    fresh = PlateWithHole(**table.loc[3, inputs]).results()
    assert table.loc[3, "mises_max_MPa"] == pytest.approx(
        fresh.mises_max_MPa, rel=1e-12
    )


def test_fit_reads_the_table_as_it_is_and_takes_no_output_for_an_input(tmp_path):
    table, model = tmp_path / "beams.csv", tmp_path / "beams.model"
    assert main(f"sweep cantilever --cases 80 --jobs 1 --out {table}".split()) == 0
    assert main(f"fit {table} --target U_max_mm --out {model}".split()) == 0
    surrogate = Surrogate.load(model)
    assert list(surrogate.feature_names_in_) == list(Cantilever.RANGES)
    beam = Cantilever(modulus_MPa=150_000, support="guided")
    (predicted,) = surrogate.predict(pd.DataFrame([asdict(beam)]))
    assert predicted == pytest.approx(beam.results().U_max_mm, rel=0.01)


def test_the_seed_fixes_the_table_for_any_number_of_workers(tmp_path):
    for name, jobs, seed in ("a", 1, 3), ("b", 2, 3), ("c", 1, 4):
        Cantilever.sweep(24, out=tmp_path / f"{name}.csv", jobs=jobs, seed=seed)
    a, b, c = ((tmp_path / f"{name}.csv").read_bytes() for name in "abc")
    assert a == b != c


def test_given_ranges_amend_the_defaults_and_each_repeats_a_case(tmp_path):
    options = "--range length_mm=100:120 --range support=guided --each mesh_mm=8,4"
    command = f"sweep cantilever --cases 3 --jobs 1 --out {tmp_path}/a.csv {options}"
    assert main(command.split()) == 0
    table = pd.read_csv(tmp_path / "a.csv")
    assert table["length_mm"].between(100, 120).all()
    assert set(table["support"]) == {"guided"}
    assert table["mesh_mm"].tolist() == [8, 4] * 3
    assert table.groupby("sweep_case")["load_N"].nunique().tolist() == [1, 1, 1]


def test_an_impossible_case_is_recorded_with_its_reason():
    table = PlateWithHole.sweep(8, {"width_mm": 40, "diameter_mm": (20, 60)}, jobs=1)
    failed = table[table["diameter_mm"] > 40]
    assert len(failed) == 4
    assert failed["sweep_status"].str.startswith("failed: the hole does not fit").all()
    assert failed[["U_max_mm", "mises_max_MPa"]].isna().all(axis=None)
    assert (table.query("diameter_mm < 38")["sweep_status"] == "ok").all()


def test_every_kind_of_failure_gives_one_line_and_the_sweep_goes_on(tmp_path):
    @dataclass
    class Results:
        y: float

    def moody(x, mood):
        if mood == "raises":
            raise RuntimeError('no "luck",\r\n  today')
        if mood == "exits":
            raise SystemExit(3)
        return {"nan": {"y": np.nan}, "bare": x, "fine": Results(x)}[mood]

    moods = ["raises", "exits", "nan", "bare", "unknown", "fine"]
    sweep(moody, {"x": 1.5}, 1, each={"mood": moods}, out=tmp_path / "a.csv", jobs=1)
    table = pd.read_csv(tmp_path / "a.csv")
    assert table["sweep_status"].tolist() == [
        'failed: no "luck", today',
        "failed: SystemExit: 3",
        "failed: y is nan",
        'failed: the function must name its outputs, as in {"stress_MPa": 12.5}, '
        "but it returned 1.5",
        "failed: KeyError: 'unknown'",
        "ok",
    ]
    assert table["y"].dropna().to_dict() == {5: 1.5}


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (np.emath.sqrt(-4.0), "must be one real number, not 2j"),
        (np.complex64(1), "must be one real number, not (1+0j)"),
        (1 + 2j, "must be one real number, not (1+2j)"),
        (np.array(2j), "must be one real number, not array(0.+2.j)"),
        (np.array([1.0]), "must be one real number, not array([1.])"),
        ([1, [2, 3]], "must be one real number, not [1, [2, 3]]"),
        ("12.5", "must be one real number, not '12.5'"),
        (b"1", "must be one real number, not b'1'"),
        (None, "must be one real number, not None"),
        (pd.NA, "must be one real number, not <NA>"),
        (10**400, "must be one real number, not 1000"),
        (np.ma.masked, "is nan"),
        (np.float32("nan"), "is nan"),
        (-np.inf, "is -inf"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_output_that_is_not_one_finite_real_number_fails_its_row(value, reason):
    def function(n, x):
        return {"a": 1, "y": value if x else 0}

    table = sweep(function, {"n": 1}, 1, each={"x": [1, 0]}, jobs=1)
    assert table["sweep_status"][0].startswith(f"failed: y {reason}")
    assert table["a"].dropna().to_dict() == {1: 1}


def test_any_kind_of_real_number_is_an_output():
    kinds = [1, True, np.True_, np.int8(1), np.array(1.0), Decimal(1), Fraction(1)]
    outputs = {f"y{n}": value for n, value in enumerate(kinds)}
    table = sweep(lambda x: outputs, {"x": 1}, 1, jobs=1)
    assert table.loc[0, list(outputs)].tolist() == [1.0] * 7


def test_a_case_that_kills_its_process_is_blamed_and_no_other():
    def fragile(x):
        if 0.5 <= x < 0.5005:
            os._exit(1)
        return {"y": x}

    table = sweep(fragile, {"x": (0, 1)}, 2000, jobs=2).sort_values("x")
    crashed = "failed: its process crashed or was killed"
    assert table["sweep_status"].tolist() == ["ok"] * 1000 + [crashed] + ["ok"] * 999


def test_a_function_that_no_worker_can_load_is_an_error_and_fails_no_row(tmp_path):
    class Unloadable:
        def __call__(self, x):
            return {"y": x}

        def __reduce__(self):
            return int, ("not a number",)

    with pytest.raises(ValueError, match="cannot be sent to another process"):
        sweep(Unloadable(), {"x": (0, 1)}, 2, jobs=2, out=tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv").empty


def test_the_command_fails_if_every_case_does(tmp_path, capsys):
    options = f"--cases 5 --jobs 1 --range crack_mm=90:99 --out {tmp_path}/a.csv"
    assert main(f"sweep edge-crack {options}".split()) == 1
    assert "case 1 failed: the crack cuts the strip in two" in capsys.readouterr().err


def test_the_progress_bar_counts_the_rows(capsys):
    sweep(spring, {"load_N": (1, 2)}, 7, jobs=1, progress=True)
    assert "7/7" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cases 0", "cases must be a whole number from 1 up"),
        ("--cases 2000000", "at most 1,000,000 rows"),
        ("--seed -1", "seed must be"),
        ("--cases 2.5", 'needs a whole number or a file, not "2.5"'),
        ("--time-limit 0", "must be seconds above 0"),
        ("--time-limit nan", "must be seconds above 0"),
        ("--recheck some", 'must be a number of rows or "all"'),
        ("--tolerance -1", "must be a number from 0 up"),
        ("--jobs 0", "jobs must be"),
        ("--range heigth_mm=1:2", 'no input "heigth_mm"; choose from'),
        ("--range height_mm", "write --range like"),
        ("--range height_mm=20:10", "the lower first"),
        ("--range height_mm=10:15:20", "must be two numbers"),
        ("--range height_mm=10,20", 'must be a number, not "10,20"'),
        ("--range height_mm=-5:20", "must be a positive number"),
        ("--range height_mm=10:inf", "must be a positive number"),
        ("--range support=free:welded", 'not "welded"'),
        ("--range poisson=0.3 --range poisson=0.2", "twice"),
        ("--range mesh_mm=2:3 --each mesh_mm=2,3", "both a range and values"),
        ("--each mesh_mm=2,2", "lists a value twice"),
        ("--out table.xlsx", "name a .csv file"),
    ],
)
def test_a_bad_option_stops_the_command_before_it_writes(
    options, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(f"sweep cantilever --cases 3 --out a.csv {options}".split()) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("function", "ranges", "message"),
    [
        (spring, {"force_N": (1, 2)}, "do not fit the function"),
        (spring, {"load_N": (1, np.nan)}, "needs finite numbers"),
        (spring, {"load_N": 1, "end": ["=1+1"]}, "does not begin with ="),
        (lambda x: {"@y": x}, {"x": (1, 2)}, "does not begin with ="),
        (lambda x: {"x": x}, {"x": (1, 2)}, "has the name of an input"),
        (lambda x: {f"y{x}": x}, {"x": (1, 2)}, "every case must give the same"),
    ],
)
def test_a_function_and_ranges_that_make_no_table_are_refused(
    function, ranges, message
):
    with pytest.raises(ValueError, match=message):
        sweep(function, ranges, 3, jobs=1)
