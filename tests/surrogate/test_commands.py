import os
import re
import shlex
import subprocess
import sys
from base64 import b64decode
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nnmech.cli import main
from nnmech.surrogate import Surrogate, falls_with, fit_table
from nnmech.surrogate.study import Verdict
from tests.surrogate.beams import INPUTS, beams, formula, rmse

FIT = "fit table.csv --target stress_MPa --out beam.nnm"
NAMED = f"{FIT} --input {' --input '.join(INPUTS)}"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, after saving a table there."""
    monkeypatch.chdir(tmp_path)

    def run(command, table=None):
        if table is not None:
            table.to_csv("table.csv", index=False)
        return main(shlex.split(command)), *capsys.readouterr()

    return run


def sweep(rows=60):
    table = beams(rows, noise=0).assign(sag_mm=lambda t: t.stress_MPa * t.length_mm)
    table.insert(0, "sweep_case", range(rows))
    table.insert(5, "sweep_status", "ok")
    return table


def test_fit_then_predict(run):
    status, out, _ = run(f"{NAMED} --falls-with height_mm --positive", beams(200))
    assert (status, out.splitlines()[0]) == (0, "Usable inside its domain.")
    page = Path("beam.html").read_text("utf-8")
    headings = " ".join(re.findall("<h[23]>(.*?)<", page))
    assert re.match(
        "Verdict.*Errors.*Coverage.*matter.*Response.*Domain.*Phys", headings
    )
    assert all(link == "data:" for link in re.findall('(?:src|href)="(.{5})', page))

    asked = beams(3, seed=1)[INPUTS[::-1]]
    asked.loc[1, "height_mm"] = 5
    status, out, err = run("predict beam.nnm table.csv", asked)
    table = pd.read_csv(StringIO(out))
    results = ["stress_MPa", "stress_MPa_low", "stress_MPa_high"]
    assert (status, list(table)) == (1, [*INPUTS, *results, "domain"])
    assert table.loc[1, results].isna().all()
    assert re.match('"height_mm" is 5, outside', table.domain[1])
    assert "1 of 3 rows" in err
    assert "row 3:" in err
    assert table.stress_MPa[::2].tolist() == pytest.approx(formula(asked)[::2], abs=0.3)

    status, out, _ = run("predict beam.nnm table.csv --extrapolate")
    forced = pd.read_csv(StringIO(out))
    assert (status, forced.domain.tolist()) == (0, table.domain.tolist())
    assert forced.stress_MPa.notna().all()


def test_without_inputs_the_error_gives_a_command_that_works(run):
    table = beams(60).rename(columns={"load_N": "load's size"})
    table.insert(0, "case", range(60))
    table.insert(5, "sag_mm", table.stress_MPa * table.length_mm**2)
    table.insert(6, "status", "ok")
    status, _, err = run(FIT, table)
    assert status == 2
    assert all(f'"{name}"' in err for name in table)
    assert not Path("beam.nnm").exists()
    assert run(err.splitlines()[-1].strip().removeprefix("nnmech"))[0] == 0
    assert list(Surrogate.load("beam.nnm").ranges_) == ["load's size", *INPUTS[1:]]


def test_a_sweep_names_its_own_inputs_and_its_failures(run):
    table = sweep()
    table.loc[4, ["sweep_status", "stress_MPa", "sag_mm"]] = (
        "failed: no mesh",
        None,
        None,
    )
    status, _, err = run(FIT, table)
    assert status == 2
    assert re.search("row 6.*failed: no mesh.*--skip-failed", err)
    status, out, _ = run(f"{FIT} --skip-failed")
    assert (status, list(Surrogate.load("beam.nnm").ranges_)) == (0, INPUTS)
    assert "1 failed row(s) left out: 6" in out
    assert "failed: no mesh" in Path("beam.html").read_text("utf-8")
    assert '"sag_mm" is not an input' in run(f"{FIT} --input sag_mm")[2]


def spoil(column, value, rows=slice(10, 10)):
    table = beams(40).astype(object)
    table.loc[rows, column] = value
    return table


@pytest.mark.parametrize(
    ("command", "table", "message"),
    [
        (NAMED, spoil("stress_MPa", "#N/A"), 'row 12, column "stress_MPa": .*failed'),
        (NAMED, spoil("load_N", None), 'row 12, column "load_N": the cell is empty'),
        (NAMED, spoil("load_N", "12 N"), 'row 12, column "load_N": "12 N" is not'),
        (NAMED, beams(40).assign(load_N=[f"({n})" for n in range(40)]), "row 2.*not a"),
        (NAMED, spoil("stress_MPa", 1, slice(None)), '"stress_MPa" is constant'),
        (f"{FIT} --input k", beams(40).assign(k=["a", "A"] * 20), "row 3.*in case"),
        (NAMED, beams(10), "too few rows.* 10 .* at least 25"),
        (NAMED, pd.concat([beams(5)] * 8), "too few cases"),
        (f"{FIT} --input hieght_mm", beams(40), 'Did you mean "height_mm"'),
        (f"{FIT} --input stress_MPa", beams(40), "both an input and a target"),
        (f"{NAMED} --rises-with lod_N", beams(40), 'Did you mean "load_N"'),
        (f"{NAMED} --out table.csv", beams(40), "table.csv exists.*left alone"),
        (f"{NAMED} --out nowhere/model", beams(40), "no folder nowhere"),
        ("predict table.csv table.csv", beams(40), "not a model"),
    ],
)
def test_bad_input_gets_one_clear_line_and_writes_nothing(run, command, table, message):
    status, out, err = run(command, table)
    assert (status, out) == (2, "")
    assert re.fullmatch(f"nnmech: .*{message}.*\n", err)
    assert [path.name for path in Path().iterdir()] == ["table.csv"]


def test_a_constant_input_and_a_failed_check_are_reported(run):
    table = beams(25).assign(width_mm=20).assign(stress_MPa=formula)
    status, out, _ = run(f"{NAMED} --rises-with height_mm stress_MPa", table)
    assert (status, out.splitlines()[0]) == (1, "Do not rely on it.")
    assert "stress_MPa rises with height_mm: FAILS in 100%" in out
    assert 'column "width_mm" is constant' in out


def test_users_text_stays_text(run):
    name, kinds = "=<b>$\\x$ 载荷", ["<script>", '=1+1,"a"']
    table = beams(60).assign(kind=kinds * 30).rename(columns={"load_N": name})
    assert run(f"{FIT} --input '{name}' kind {' '.join(INPUTS[1:])}", table)[0] == 0
    page = Path("beam.html").read_text("utf-8")
    pictures = [b64decode(svg).decode() for svg in re.findall('base64,(.*?)"', page)]
    assert not re.search("<script>|=<b>", "".join([page, *pictures]))
    assert "&lt;b&gt;$\\x$ 载荷" in pictures[1]
    results = pd.read_csv(StringIO(run("predict beam.nnm table.csv")[1]))
    assert results.columns[0] == "'" + name
    assert results.kind[:2].tolist() == [kinds[0], "'" + kinds[1]]


def test_a_row_of_units_is_kept_and_compared(run):
    units = pd.DataFrame([["N", "mm", "mm", "mm", "MPa"]], columns=beams(1).columns)
    table = pd.concat([units, beams(40)]).set_axis(list("FLbhs"), axis=1)
    run("fit table.csv --target s --input F L b h --out beam.nnm", table)
    model = Surrogate.load("beam.nnm")
    assert (model.inputs_[0].unit, model.targets_[0].unit) == ("N", "MPa")
    status, _, err = run("predict beam.nnm table.csv", table.replace("N", "kN"))
    assert status == 2
    assert 'column "F" is in kN, but the model takes N' in err


def test_test_rows_are_whole_groups_that_play_no_part(tmp_path):
    path, table = tmp_path / "table.csv", beams(120).assign(job=np.arange(120) // 4)
    table.to_csv(path, index=False)
    study = fit_table(path, ["stress_MPa"], INPUTS, ["job"], [falls_with("width_mm")])
    assert not set(study.training.job) & set(study.test.job)
    assert len(study.training) + len(study.test) == 120
    predicted = study.model.set_params(extrapolate=True).predict(study.test)
    assert study.scores[0].rmse == pytest.approx(rmse(predicted, study.test.stress_MPa))

    table.loc[study.test.index - 2, "stress_MPa"] *= 3
    table.to_csv(path, index=False)
    again = fit_table(path, ["stress_MPa"], INPUTS, ["job"])
    assert (again.scores[0].predicted == predicted).all()
    assert (study.verdict()[0], again.verdict()[0]) == (Verdict.GOOD, Verdict.BAD)


def test_a_forgotten_group_is_pointed_out(tmp_path):
    table = pd.concat([beams(30)] * 3).assign(load_N=beams(90).load_N.to_numpy())
    table.assign(stress_MPa=formula).to_csv(path := tmp_path / "table.csv", index=False)
    (note,) = fit_table(path, ["stress_MPa"], INPUTS).notes
    assert re.match('many rows differ only in "load_N".*--group', note)
    assert "--group" not in str(fit_table(path, ["stress_MPa"], INPUTS, ["length_mm"]))


def test_layout_options_reach_both_commands_and_the_proposal(run):
    table = beams(40).rename(columns={"load_N": "Größe"})
    table.to_csv("table.csv", sep="\t", decimal=",", encoding="cp1252", index=False)
    assert "line 1 is not text in UTF-8" in run(FIT)[2]
    layout = "--encoding cp1252 --separator tab --decimal comma --header 1"
    proposal = run(f"{FIT} {layout}")[2].splitlines()[-1]
    assert run(proposal.strip().removeprefix("nnmech"))[0] == 0
    _, out, _ = run(f"predict beam.nnm table.csv {layout} --extrapolate")
    assert pd.read_csv(StringIO(out))["Größe"].tolist() == pytest.approx(table["Größe"])


@pytest.mark.parametrize(
    ("trained", "asked"),
    [([True, False], "TRUE"), (["01", "A", "B"], "01"), (["2", "A", "B"], "2.0")],
)
def test_a_category_is_found_however_a_program_spelt_it(run, trained, asked):
    beams(60).assign(kind=trained * (60 // len(trained))).to_excel("table.xlsx")
    assert run(f"{NAMED} kind".replace(".csv", ".xlsx"))[0] == 0
    question = beams(60)[:20].assign(kind=asked)
    answers = pd.read_csv(StringIO(run("predict beam.nnm table.csv", question)[1]))
    assert not answers.domain.str.contains("kind").any()
    assert (answers.domain == "ok").any()


def test_the_verdict_reaches_a_pipe_that_lacks_its_letters(tmp_path):
    table = beams(40).rename(columns={"stress_MPa": "σ"})
    table.to_csv(tmp_path / "table.csv", index=False)
    command = [
        sys.executable,
        "-m",
        "nnmech",
        *NAMED.replace("stress_MPa", "σ").split(),
    ]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert b"RMSE" in subprocess.check_output(command, cwd=tmp_path, env=environment)


def test_grades_that_look_like_numbers_can_be_declared_categories(run):
    table = beams(60).assign(steel=["304", "316L", "321"] * 20)
    assert "--category" in run(f"{NAMED} steel", table)[2]
    assert run(f"{NAMED} steel --category steel")[0] == 0
    assert Surrogate.load("beam.nnm").inputs_[-1].categories == ("304", "316L", "321")
    assert (
        '"steel" is "310"'
        in run("predict beam.nnm table.csv", table.assign(steel=310))[2]
    )
    assert "is not a number" in run("predict beam.nnm table.csv --decimal comma")[2]
