import os
import re
import shlex
import subprocess
import sys
from base64 import b64decode
from functools import partial
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nnmech.cli import main, progress
from nnmech.cli.overwriting import save_together
from nnmech.surrogate import Column, Surrogate, fit_table
from tests.surrogate.beams import INPUTS, beams, formula, rmse
from tests.surrogate.brief import brief_training


@pytest.fixture(scope="module", autouse=True)
def _briefly():
    """The sweeps' tests run `nnmech fit` with its real settings."""
    with brief_training():
        yield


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
    assert (status, out.splitlines()[0]) == (0, "Usable inside its domain: stress_MPa")
    page = Path("beam.html").read_text("utf-8")
    headings = " ".join(re.findall("<h[23]>(.*?)<", page))
    assert re.match("Usable.*Domain.*Phys.*Errors.*intervals.*matter.*Resp", headings)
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
    status, _, err = run(FIT, table)
    assert status == 2
    assert all(f'"{name}"' in err for name in table)
    assert not Path("beam.nnm").exists()
    assert re.search('may be results.*: "sag_mm"\\. ', err)
    for command, extra in zip(proposals(err), [[], ["sag_mm"]], strict=True):
        assert run(command)[0] == 0
        inputs = list(Surrogate.load("beam.nnm").ranges_)
        assert inputs == ["load's size", *INPUTS[1:], *extra]


def test_a_question_with_an_empty_cell_costs_only_its_own_answer(run):
    table = beams(40).assign(kind=["a", "b"] * 20)
    run(f"{NAMED} kind", table)
    whole = pd.read_csv(StringIO(run("predict beam.nnm table.csv")[1]))
    table.loc[1, "load_N"] = table.loc[2, "kind"] = None
    for option in "", "--extrapolate":
        status, out, err = run(f"predict beam.nnm table.csv {option}", table)
        answers = pd.read_csv(StringIO(out))
        assert (status, "2 of 40 rows lack an input (row 3:" in err) == (1, True)
        assert answers.domain[1:3].tolist() == [
            f'"{name}" has no value' for name in ("load_N", "kind")
        ]
        assert answers[1:3].filter(like="stress").isna().all(axis=None)
        pd.testing.assert_frame_equal(answers.drop([1, 2]), whole.drop([1, 2]))
    status, out, _ = run("predict beam.nnm table.csv", table[1:3])
    assert (status, out.count("has no value")) == (1, 2)
    assert run("predict beam.nnm table.csv", table.assign(load_N="big"))[:2] == (2, "")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%d-%b-%y",
        "%B %d, %Y",
        "%Y-%m-%dT%H:%MZ",
        "",
    ],
)
def test_dates_are_not_proposed_as_inputs(run, form):
    days = pd.date_range("2026-03-01", periods=20).repeat(2)
    table = beams(40).assign(day=days.strftime(form) if form else days)
    table = table.assign(layup=["0/45/90", "0/90/45"] * 20)
    table.to_excel("table.xlsx", index=False)
    err = run(FIT if form else FIT.replace(".csv", ".xlsx"), table)[2]
    assert 'date the rows: "day".' in err
    assert re.findall(r"--input (\S+)", proposals(err)[-1]) == [*INPUTS, "layup"]


def proposals(message):
    return re.findall("^  nnmech (.*)", message, re.MULTILINE)


def steels():
    """Laid out as fatigue data sheets are: the heat treatment goes with the carbon."""
    random = np.random.default_rng(0)
    route = np.repeat(random.choice(3, 146, p=[0.2, 0.3, 0.5]), 3)[:437]

    def of_each_heat(levels, spread):
        scatter = np.repeat(random.normal(0, spread, 146), 3)[:437]
        return (np.take(levels, route) + scatter).round(2)

    table = pd.DataFrame({"No.": np.arange(1, 438)}).assign(
        normalising=np.take([930, 870, 825], route),
        hardening=np.take([30, 865, 845], route),
        carburising=np.take([930, 30, 30], route),
        tempering=np.where(route, 550 + np.arange(437) % 3 * 50, 160),
        C=of_each_heat([0.2, 0.35, 0.53], 0.02),
        Si=of_each_heat([0.25, 0.25, 0.3], 0.04),
        Mn=of_each_heat([0.8, 0.75, 0.8], 0.1),
        reduction=of_each_heat([600, 900, 900], 200),
        inclusions=of_each_heat([0.05, 0.05, 0.05], 0.01),
    )
    return table.assign(fatigue=1000 + 300 * table.C - 0.8 * table.tempering)


def test_chosen_inputs_that_go_together_are_not_called_results(run):
    table = steels()
    assert table.C.corr(table.normalising) ** 2 > 0.9
    err = run("fit table.csv --target fatigue --out steel.nnm", table)[2]
    (command,) = proposals(err)
    assert re.findall(r"--input (\S+)", command) == list(table)[1:-1]


@pytest.mark.parametrize("place", range(5))
def test_the_last_proposal_has_every_input_wherever_the_target_stands(run, place):
    table = beams(60).assign(T_C=range(20, 80), part=[f"P{n}" for n in range(60)])
    table.insert(place, "stress_MPa", table.pop("stress_MPa"))
    command = proposals(run(f"{FIT} --group part --group width_mm", table)[2])[-1]
    assert re.findall(r"--input (\S+)", command) == [*INPUTS, "T_C"]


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
    assert out.startswith("Use with care: stress_MPa\n- row 6 failed, and was left")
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
        (NAMED, beams(10), "too few rows.* 10 .* at least 15"),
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
    assert (status, out.splitlines()[0]) == (1, "Do not rely on it: stress_MPa")
    assert "stress_MPa rises with height_mm: FAILS in 100%" in out
    assert 'column "width_mm" is constant' in out


def test_users_text_stays_text(run):
    name, kinds = "=<b>$\\x$ 载荷", ["<script>", '=1+1,"a"']
    table = beams(60).assign(kind=kinds * 30).rename(columns={"load_N": name})
    assert run(f"{FIT} --input '{name}' kind {' '.join(INPUTS[1:])}", table)[0] == 0
    page = Path("beam.html").read_text("utf-8")
    pictures = [b64decode(svg).decode() for svg in re.findall('base64,(.*?)"', page)]
    assert not re.search("<script>|=<b>", "".join([page, *pictures]))
    assert "<figcaption>=&lt;b&gt;$\\x$ 载荷" in page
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


def test_a_group_is_predicted_by_models_that_never_saw_it(tmp_path):
    path, table = tmp_path / "table.csv", beams(40).assign(job=np.arange(40) // 4)
    table.to_csv(path, index=False)
    study = fit_table(path, ["stress_MPa"], INPUTS, ["job"])
    assert (study.cases, len(study.training), len(study.test)) == (10, 40, 40)
    (score,) = study.scores
    assert score.rmse == pytest.approx(rmse(score.predicted, study.test.stress_MPa))

    table.loc[:3, "stress_MPa"] *= 1.03
    table.to_csv(path, index=False)
    again = fit_table(path, ["stress_MPa"], INPUTS, ["job"]).scores[0].predicted
    assert again[:4] == pytest.approx(score.predicted[:4], rel=1e-6)
    assert again[4:] != pytest.approx(score.predicted[4:], rel=1e-3)


def test_long_serial_numbers_stay_different_groups(tmp_path):
    path, serials = tmp_path / "table.csv", 10**17 + np.arange(40) // 4
    beams(40).assign(job=serials).to_csv(path, index=False)
    assert fit_table(path, ["stress_MPa"], INPUTS, ["job"]).cases == 10
    beams(40).assign(job=[*serials[1:], f"{10**17}R"]).to_csv(path, index=False)
    assert fit_table(path, ["stress_MPa"], INPUTS, ["job"]).cases == 11
    spelt = [f"{serial}{'.0' * (k % 2)}" for k, serial in enumerate(serials)]
    beams(40).assign(job=[*spelt[1:], "12e4"]).to_csv(path, index=False)
    assert fit_table(path, ["stress_MPa"], INPUTS, ["job"]).cases == 11


def test_tables_may_spell_a_large_group_and_a_missing_unit_differently(tmp_path):
    table = beams(40).round(6).set_axis(list("abcdy"), axis=1)
    table["fluence"] = (1 + np.arange(40) // 4) * 1e18
    spelt = table.assign(fluence=table["fluence"].map("{:.2E}".format), time=1.0)
    paths = [tmp_path / "1.csv", tmp_path / "2.csv"]
    for path, part in zip(paths, [table, spelt], strict=True):
        units = ["s" if name == "time" else "-" for name in part]
        rows = part.to_csv(index=False, header=False)
        path.write_text(f"{','.join(part)}\n{','.join(units)}\n{rows}")
    assert fit_table(paths, ["y"], list("abcd"), ["fluence"]).cases == 10


def test_long_serial_numbers_stay_different_categories():
    serials = pd.Series(2e15 + np.arange(3), name="batch").astype("category")
    *known, new = Column.describe(serials[:2]).encode(serials)
    assert (set(known), new) == ({0, 1}, -1)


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


def test_fifteen_rows_are_fitted_with_a_doubt(run):
    status, out, _ = run(NAMED, beams(15, noise=0))
    assert status == 0
    assert "- 15 cases give only a rough idea of the error" in out
    assert "15 independent cases" in Path("beam.html").read_text("utf-8")


def test_several_tables_reach_the_proposal_and_the_report(run):
    beams(20, seed=1).to_csv("more.csv", index=False)
    (command,) = proposals(run(FIT.replace(".csv", ".csv more.csv"), beams(20))[2])
    assert "measured on 40 cases" in run(command)[1]
    assert "of table.csv, more.csv" in Path("beam.html").read_text("utf-8")


def test_an_unwritable_folder_is_noticed_before_the_table_is_read(run, monkeypatch):
    def refuse(path):  # Permissions would not stop an administrator's test run.
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", refuse)
    assert "cannot write beam.nnm: Permission denied" in run(NAMED)[2]


@pytest.mark.parametrize("error", [OSError(28, "No space"), KeyboardInterrupt()])
@pytest.mark.parametrize("earlier", [{}, {"m.nnm": b"model", "m.html": b"report"}])
def test_both_files_are_replaced_or_neither(tmp_path, monkeypatch, error, earlier):
    def files(pattern="*"):
        return {path.name: path.read_bytes() for path in tmp_path.glob(pattern)}

    def replace(source, destination):
        nonlocal renames
        now = files("m.*")  # What a power cut would leave.
        assert now.get("m.html") != b"report" or now["m.nnm"] == b"model"
        assert now.get("m.html") != b"page" or now["m.nnm"] != b"model"
        if (renames := renames - 1) == -1:
            raise error
        os.replace(source, destination)  # noqa: PTH105

    model = Surrogate.load(Path(__file__).with_name("version-1.nnm"))
    for name, content in earlier.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.setattr(Path, "replace", replace)
    save = partial(
        save_together, model, tmp_path / "m.nnm", "page", tmp_path / "m.html"
    )
    for step in range(5 if earlier else 4):
        renames = step
        with pytest.raises((ValueError, KeyboardInterrupt)):
            save()
        assert files() == earlier
    renames = step + 1
    save()
    assert (files().keys(), files()["m.html"]) == ({"m.nnm", "m.html"}, b"page")
    assert Surrogate.load(tmp_path / "m.nnm").ranges_ == model.ranges_


@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_shows_progress_only_in_a_terminal(run, monkeypatch, terminal):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(progress, "tqdm", partial(progress.tqdm, mininterval=0))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    _, _, fitting = run(NAMED, beams(30))
    _, _, predicting = run("predict beam.nnm table.csv")
    assert ("target 1 of 1: stress_MPa (model 1, fold 5)" in fitting) == terminal
    assert ("30/30" in predicting) == terminal
    assert terminal or fitting == predicting == ""


def test_rows_are_answered_alike_in_blocks_of_any_size(run, monkeypatch):
    run(NAMED, beams(30))
    asked = beams(50, seed=3).assign(height_mm=lambda t: 1.2 * t.height_mm)
    whole = run("predict beam.nnm table.csv", asked)
    monkeypatch.setattr(progress, "_BLOCK", 7)
    parts = run("predict beam.nnm table.csv")
    assert (whole[0], whole[2]) == (1, parts[2])
    first, second = (pd.read_csv(StringIO(result[1])) for result in (whole, parts))
    pd.testing.assert_frame_equal(first, second)
