"""Verdicts on predictions whose errors are known, and the report that gives them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nnmech.surrogate import Column, Score, fit_table, rises_with
from nnmech.surrogate.report.page import render
from nnmech.surrogate.verdicts import Verdict
from tests.book.conftest import browser, tab  # noqa: F401
from tests.surrogate.brief import brief_training

ROWS = 400
STEELS = [f"Structural steel S{235 + 10 * n}J2+N, hot rolled" for n in range(25)]
BORE = "Inner_diameter_of_the_hub_before_assembly_at_room_temperature_mm"
WOBBLE = np.random.default_rng(1).normal(size=ROWS)
EVEN = np.linspace(100, 200, ROWS)
LIVES = np.geomspace(1e3, 1e8, ROWS)


@pytest.fixture(scope="module")
@brief_training()
def study(tmp_path_factory):
    """Press fits, whose diameters differ only in the fifth digit."""
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("fit") / "fits.csv"
    table = pd.DataFrame({"steel": STEELS * 16, "T_K": [273.15, 373.15] * 200})
    table[BORE] = random.uniform(100, 100.035, ROWS)
    table["gap"] = random.uniform(-3e-7, -1e-7, ROWS)
    table["nu"] = 1 / 3
    inputs = list(table)
    table["p_MPa"] = 2e4 * (100.06 - table[BORE]) ** 2 + 0.1 * WOBBLE
    table["F_N"] = 2900 * table.p_MPa
    table.to_csv(path, index=False)
    checks = [rises_with(BORE, "F_N")]
    return fit_table(path, ["p_MPa", "F_N"], inputs, checks=checks)


def score(truth, predicted, missed=False, baseline=0):
    low = np.where(missed, 0.001, -1) + truth
    return Score(
        Column("y", "MPa"), truth, predicted, low, low + 2, 0 * truth + baseline
    )


def judge(study, score):
    test = pd.DataFrame({"steel": STEELS * 16})
    return replace(study, scores=[score], test=test).verdict()


def test_each_target_has_its_own_verdict_and_the_worst_leads(study):
    assert study.verdict("p_MPa") == (Verdict.GOOD, [])
    assert study.verdict()[0] == study.verdict("F_N")[0] == Verdict.BAD
    assert str(study).startswith("Do not rely on it: F_N\n")
    assert "\nUsable inside its domain: p_MPa\n" in str(study)
    doubted = replace(study, doubts=["row 7 looks mistyped"])
    assert doubted.verdict("p_MPa") == (Verdict.DOUBTFUL, ["row 7 looks mistyped"])
    assert replace(study, cases=24).verdict("p_MPa")[0] == Verdict.DOUBTFUL
    assert replace(study, cases=25).verdict("p_MPa")[0] == Verdict.GOOD


@pytest.mark.parametrize("sign", [1, -1])
def test_lives_are_judged_by_their_ratios(study, sign):
    good = score(sign * LIVES * np.exp(0.7 * WOBBLE), sign * LIVES)
    assert good.explained(good.rmse) < 0.9
    assert judge(study, good) == (Verdict.GOOD, [])
    for offset in 1e6, -1e6:
        bad = score(sign * LIVES, sign * (LIVES + offset))
        assert bad.explained(bad.rmse) > 0.99
        assert judge(study, bad)[0] == Verdict.BAD
    short = score(sign * LIVES, sign * LIVES * np.where(LIVES < 5e3, 12, 1))
    assert short.r_squared(short.predicted) > 0.9
    assert judge(study, short)[0] == Verdict.DOUBTFUL


def test_a_better_straight_line_is_a_doubt(study):
    for share, verdict in (0.8, Verdict.DOUBTFUL), (0.9, Verdict.GOOD):
        close = score(EVEN, EVEN + WOBBLE, baseline=EVEN + share * WOBBLE)
        assert judge(study, close)[0] == verdict


@pytest.mark.parametrize(
    ("truth", "predicted", "words"),
    [
        (EVEN, EVEN + 3, "off by 3 MPa (RMSE), and at worst by 3 MPa"),
        (EVEN, EVEN * 1.02, "within 2% of the true value"),
        (-EVEN, -EVEN * 0.97, "within 3% of the true value"),
        (EVEN - 150, EVEN - 148, "within 2% of the span of its values (-50 to 50)"),
        (EVEN - 100, EVEN - 99, "within 1% of the span of its values (0 to 100)"),
        (LIVES, LIVES / 4, "a factor of 4 of the true value, which is 25% to 400%"),
        (LIVES, LIVES - 1e5, "had the wrong sign"),
    ],
)
def test_the_error_in_units_and_per_cent(truth, predicted, words):
    assert words in str(score(truth, predicted))


def test_intervals_that_fail_for_one_kind_of_row_are_a_doubt(study):
    rows = np.arange(ROWS)
    for missed, kind in [
        (
            (rows >= 360) & (rows % 2 == 0),
            "largest tenth of the predictions held only 20",
        ),
        (rows % 25 == 3, f'steel "{STEELS[3]}" held only 0 of 16'),
    ]:
        verdict, (reason,) = judge(study, score(EVEN, EVEN, missed))
        assert (verdict, kind in reason) == (Verdict.DOUBTFUL, True)


def test_honest_intervals_are_seldom_doubted(study):
    draws = np.random.default_rng(0).random((200, ROWS)) < 0.1
    assert sum(bool(judge(study, score(EVEN, EVEN, d))[1]) for d in draws) <= 6


def test_printed_limits_are_accepted_and_span_the_table(study):
    ranges = study.ranges()
    assert (ranges["T_K"], ranges["steel"]) == ("273.15 to 373.15 K", "; ".join(STEELS))
    for name, (least, greatest) in study.model.ranges_.items():
        ends = [float(end.split()[0]) for end in ranges[name].split(" to ")[:2]]
        assert ends[0] <= least <= greatest <= ends[-1]
        for end in ends:
            assert study.model.in_domain(study.training.assign(**{name: end})).any()


def test_the_printed_limits_name_the_range_that_a_refusal_names(study):
    (reason,) = study.model.predict_table(
        study.training[:1].assign(**{BORE: 1e6})
    ).domain
    assert f"({reason.split('outside ')[1]}, plus a margin)" in study.ranges()[BORE]


def test_nothing_is_cut_off_on_a_phone_or_on_a4(study, tab):  # noqa: F811
    tab.set_content(render(study))
    for media, width in ("screen", 340), ("print", 673):
        tab.set_viewport_size({"width": width, "height": 700})
        tab.emulate_media(media=media)
        assert tab.locator("h2").first.inner_text().startswith("Do not rely on it")
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        shown = tab.locator("dl").first.inner_text()
        assert all(text in shown for text in [*STEELS, study.ranges()[BORE]])


def test_the_inputs_of_a_life_are_ranked_by_factors(tmp_path):
    logs = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["K", "S"])
    table = np.exp(logs).assign(life=np.exp(20 - 2 * logs.K - 6 * logs.S))
    table.to_csv(tmp_path / "lives.csv", index=False)
    page = render(fit_table(tmp_path / "lives.csv", ["life"], ["K", "S"]))
    factors = np.array(re.findall(r'"whole">a factor of (\S+)', page), float)
    # Two uniform draws differ by the root of 1/6, in the root mean square.
    assert np.log(factors) == pytest.approx(np.array([6, 2]) / 6**0.5, rel=0.15)
