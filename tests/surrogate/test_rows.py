"""Several tables, read as one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nnmech.surrogate import fit_table
from nnmech.surrogate.rows import read_rows
from tests.surrogate.beams import INPUTS, beams


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*tables, inputs=INPUTS, groups=(), skip_failed=False):
    paths = [Path(f"{name}.csv") for name in "abc"[: len(tables)]]
    for path, table in zip(paths, tables, strict=True):
        table.to_csv(path, index=False)
    return read_rows(paths, ["stress_MPa"], inputs, groups, [], skip_failed)


def sweep(seed):
    """Ten cases of two rows each."""
    table = beams(20, seed)
    table.insert(0, "sweep_case", np.arange(20) // 2 + 1)
    table.insert(5, "sweep_status", "ok")
    return table


def with_units(table, load):
    units = pd.DataFrame([[load, "mm", "mm", "mm", "MPa"]], columns=table.columns)
    return pd.concat([units, table]).rename(columns={"load_N": "F"})


def test_two_tables_give_the_fit_of_one_whatever_the_order_of_columns():
    table = beams(40).round(6)
    table.to_csv("all.csv", index=False)
    table[:25].to_csv("a.csv", index=False)
    table[25:].iloc[:, ::-1].assign(remark="new").to_excel("b.xlsx", index=False)
    one, two = (
        fit_table(paths, ["stress_MPa"], INPUTS)
        for paths in ("all.csv", ["a.csv", Path("b.xlsx")])
    )
    assert two.scores[0].predicted == pytest.approx(one.scores[0].predicted)
    assert {"26 of a.csv", "2 of b.xlsx"} <= {*two.training.index, *two.test.index}


def test_units_are_kept_and_must_agree():
    inputs, first = ["F", *INPUTS[1:]], with_units(beams(20), "N")
    rows = read(first, with_units(beams(20, 1), "N"), inputs=inputs)
    assert rows.table.attrs["units"]["F"] == "N"
    with pytest.raises(ValueError, match=r'"F" is in N in a\.csv, but in kN in b\.csv'):
        read(first, with_units(beams(20, 1), "kN"), inputs=inputs)
    with pytest.raises(ValueError, match=r"but in no stated unit in b\.csv"):
        read(first, beams(20, 1).rename(columns={"load_N": "F"}), inputs=inputs)


def test_messages_name_the_file_and_the_row():
    failed = sweep(1)
    failed.loc[[3, 12], "sweep_status"] = "failed: no mesh"
    with pytest.raises(ValueError, match=r"^row 5 of b\.csv, .*no mesh.*, 14 of b"):
        read(beams(20), failed)
    rows = read(beams(20), failed, skip_failed=True)
    assert list(rows.failed.index) == ["5 of b.csv", "14 of b.csv"]
    assert (len(rows.table), len(set(rows.groups))) == (38, 30)
    with pytest.raises(ValueError, match=r'^b\.csv: there is no column "load_N"'):
        read(beams(20), beams(20, 1).drop(columns="load_N"))
    with pytest.raises(ValueError, match=r'"load_N" is not an input of the sweep a\.'):
        read(sweep(0).drop(columns="load_N"), sweep(1), inputs=[])


def test_case_numbers_belong_to_their_sweep_but_groups_to_all_tables():
    rows = read(sweep(0), sweep(1), inputs=[])
    assert rows.inputs == INPUTS
    assert pd.factorize(rows.groups)[0].tolist() == list(np.arange(40) // 2)
    tables = (beams(20, seed).assign(specimen=range(20)) for seed in (0, 1))
    rows = read(*tables, groups=["specimen"])
    assert pd.factorize(rows.groups)[0].tolist() == [*range(20)] * 2


def test_runs_given_twice_count_once():
    table = beams(30)
    rows = read(table[:20], table[10:] * (1 + 1e-15))
    assert rows.table[list(table)].to_numpy() == pytest.approx(table.to_numpy())
    assert rows.notes[0].startswith("10 row(s) repeat")
    same = read_rows([Path("a.csv")] * 2, ["stress_MPa"], INPUTS, [], [], False)
    assert len(same.table) == 20
    # A test that was done again has another result, and is evidence of the scatter.
    assert len(read(table, table.assign(stress_MPa=table.stress_MPa + 1)).table) == 60


def test_a_sweep_that_adds_loads_to_earlier_cases_adds_no_cases():
    rows = read(sweep(0)[::2], sweep(0))
    assert (len(rows.table), len(set(rows.groups))) == (20, 10)
