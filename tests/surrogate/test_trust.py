"""At most a fifth of any kind of question is `ok` with the truth outside its interval.

One table's share can be over that by chance, so the benchmark averages more of them.
"""

import numpy as np
import pytest

from nnmech.surrogate import fit_table
from nnmech.surrogate.verdicts import Verdict
from tests.surrogate import messy
from tests.surrogate.beams import rmse


@pytest.mark.parametrize("kind", messy.KINDS)
def test_few_answers_are_confidently_wrong(kind, tmp_path):
    runs = [messy.ask(kind, seed, tmp_path) for seed in (100, 101)]
    assert np.mean([wrong.mean() for *_, wrong in runs]) <= 0.2
    for study, answers, _ in runs:
        assert study.model.in_domain(study.training).all()
        assert not (answers.s_low < 0).any() or study.training.s.min() < 0


@pytest.mark.parametrize("kind", [messy.designs_at_loads, messy.specimens])
def test_the_stated_error_is_that_of_a_new_design(kind, tmp_path):
    study, answers, _ = messy.ask(kind, 0, tmp_path)
    answers = answers.dropna()
    assert rmse(answers.s, answers.truth) < 2 * study.scores[0].rmse
    assert study.cases <= 30
    assert 'share a design: "L", "b", "h"' in study.notes[0]


def test_a_mistyped_input_is_named(tmp_path):
    verdict, reasons = messy.ask(messy.mistyped_input, 0, tmp_path)[0].verdict()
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
def test_a_clean_table_answers_ordinary_questions(rows, tmp_path):
    def clean(random):
        return [messy.fresh(random, messy.stress, 0.02, n) for n in (rows, 1000)]

    study, answers, wrong = messy.ask(clean, 0, tmp_path)
    assert study.verdict()[0] is Verdict.GOOD
    assert (answers.domain == "ok").mean() > 0.95
    assert wrong.mean() < 0.2
    # The scatter alone needs ±3.3%.
    assert (answers.s_high / answers.s).median() < (1.04 if rows > 30 else 1.08)


def test_fifteen_rows_give_intervals_and_a_doubt(tmp_path):
    def few(random):
        return [messy.fresh(random, messy.stress, 0.02, n) for n in (15, 1000)]

    study, answers, wrong = messy.ask(few, 0, tmp_path)
    assert study.verdict()[1] == ["15 cases give only a rough idea of the error"]
    assert answers.s_low.notna().mean() > 0.9
    assert wrong.mean() < 0.2
