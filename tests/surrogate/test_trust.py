"""At most a fifth of any kind of question is `ok` with the truth outside its interval.

One table's share can be over that by chance, so the benchmark averages more of them.
"""

import numpy as np
import pandas as pd
import pytest

from nnmech.surrogate import Surrogate, building, fit_table
from nnmech.surrogate.training.settings import Settings
from nnmech.surrogate.verdicts import Verdict
from tests.sampling import sampled
from tests.surrogate import messy
from tests.surrogate.beams import rmse

SAMPLE = (
    messy.designs_at_loads,
    messy.specimens,
    messy.rare_category,
    messy.failed_region,
    messy.mistyped_input,
    messy.noisy_corner,
    messy.missing_ball,
    messy.bolts,
    messy.one_at_a_time,
)


@pytest.mark.parametrize("tables", sampled([1, 2], 1))
@pytest.mark.parametrize("kind", sampled(messy.KINDS, *SAMPLE))
def test_few_answers_are_confidently_wrong(kind, tables):
    runs = [messy.ask(kind), messy.ask(kind, 101)] if tables > 1 else [messy.ask(kind)]
    assert np.mean([wrong.mean() for *_, wrong in runs]) <= 0.2
    for study, answers, _ in runs:
        assert study.model.in_domain(study.training).all()
        assert not (answers.s_low < 0).any() or study.training.s.min() < 0


@pytest.mark.parametrize("kind", [messy.designs_at_loads, messy.specimens])
def test_the_stated_error_is_that_of_a_new_design(kind):
    study, answers, _ = messy.ask(kind)
    answers = answers.dropna()
    assert rmse(answers.s, answers.truth) < 2 * study.scores[0].rmse
    assert study.cases <= 30
    assert 'share a design: "L", "b", "h"' in study.notes[0]


def test_the_note_on_cases_names_what_joined_the_rows(tmp_path):
    """Specimens that are all read at the same cycles share no design."""
    random, path = np.random.default_rng(0), tmp_path / "table.csv"
    table = pd.DataFrame({"specimen": np.arange(120) // 12})
    table["N"] = np.resize(random.uniform(1, 9, 12), 120)
    table.assign(a=table.N * random.normal(1, 0.1, 120)).to_csv(path, index=False)
    (note,) = fit_table(path, ["a"], ["N"], ["specimen"]).notes
    assert note == "120 rows make 10 cases, because some belong to one group"


def test_a_mistyped_input_is_named():
    verdict, reasons = messy.ask(messy.mistyped_input)[0].verdict()
    assert verdict is not Verdict.GOOD
    assert any(reason.startswith('row 9: "h" is far') for reason in reasons)


def test_a_mistyped_result_is_named(tmp_path):
    table = messy.fresh(np.random.default_rng(0), messy.stress, 0.02, 200)
    table.loc[7, "s"] *= 10
    table.to_csv(path := tmp_path / "table.csv", index=False)
    assert "row 9 is far from" in fit_table(path, ["s"], list("FLbh")).verdict()[1][-1]


def test_failures_with_no_pattern_cost_only_their_own_rows(tmp_path):
    random = np.random.default_rng(0)
    table = messy.fresh(random, messy.stress, 0.02, 200)
    table.loc[:29, "s"] = np.nan
    table.to_csv(path := tmp_path / "table.csv", index=False)
    model = fit_table(path, ["s"], list("FLbh"), skip_failed=True).model
    assert model.in_domain(table).tolist() == [False] * 30 + [True] * 170
    assert model.in_domain(messy.beams(random, 500)).mean() > 0.98


@pytest.mark.parametrize("rows", [30, 200])
def test_a_clean_table_answers_ordinary_questions(rows):
    def clean(random):
        return [messy.fresh(random, messy.stress, 0.02, n) for n in (rows, 1000)]

    study, answers, wrong = messy.ask(clean, 0)
    assert study.verdict()[0] is Verdict.GOOD
    assert (answers.domain == "ok").mean() > 0.95
    assert wrong.mean() < 0.2
    # The scatter alone needs ±3.3%.
    assert (answers.s_high / answers.s).median() < (1.04 if rows > 30 else 1.08)


def test_fifteen_rows_give_intervals_and_a_doubt():
    def few(random):
        return [messy.fresh(random, messy.stress, 0.02, n) for n in (15, 1000)]

    study, answers, wrong = messy.ask(few, 0)
    assert study.verdict()[1] == ["15 cases give only a rough idea of the error"]
    assert answers.s_low.notna().mean() > 0.9
    assert wrong.mean() < 0.2


@pytest.mark.parametrize("slip", range(4))
def test_a_slip_in_a_row_that_no_fold_tests_is_named_and_counted(slip, monkeypatch):
    monkeypatch.setattr(building, "SETTINGS", Settings(most_rows=450))

    def slipped(random):
        table, questions = (
            messy.fresh(random, lambda t: t.F + t.L, 0.001, n) for n in (2000, 500)
        )
        table.loc[slip, "s"] *= 100
        return table, questions

    study, _, wrong = messy.ask(slipped, 0)
    assert any(f"row {slip + 2} is far" in reason for reason in study.verdict()[1])
    assert wrong.mean() < 0.2


def test_levels_too_few_for_the_curve_are_a_doubt():
    def wavy(random):
        table = messy.beams(random, 60).assign(h=random.integers(5, size=60))
        return [table.assign(s=3 * np.sin(1.9 * table.h) + table.F / 100)] * 2

    assert "too few levels" in messy.ask(wavy, 0)[0].verdict()[1][0]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e6])
def test_an_exact_law_lies_within_its_intervals(unit):
    def exact(random):
        return [unit * messy.fresh(random, messy.stress, 0, n) for n in (100, 500)]

    study, _, wrong = messy.ask(exact, 0)
    assert (study.verdict()[0], wrong.mean() < 0.2) == (Verdict.GOOD, True)


def test_one_huge_case_does_not_crowd_out_the_others():
    random = np.random.default_rng(0)
    table, fresh = (messy.fresh(random, messy.combined, 0, n) for n in (60, 200))
    table = table.loc[[*[0] * 1500, *range(60)]]
    model = Surrogate(extrapolate=True).fit(table[list("FLbh")], table.s)
    assert rmse(model.predict(fresh) / fresh.s, 1) < 0.002
