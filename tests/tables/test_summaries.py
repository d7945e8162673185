from itertools import product

import numpy as np
import pandas as pd
import pytest

from nnmech.tables.summaries import find_summary
from tests.tables import made_up


def cases(rows=30, seed=0):
    values = np.random.default_rng(seed).uniform(
        [500, 15, 70], [4000, 25, 900], (rows, 3)
    )
    names = [f"r{n}" for n in range(rows)]
    return pd.DataFrame(values.round(2), names, ["F", "h", "s"]).rename_axis("id")


@pytest.mark.parametrize("label", ["Summe", "合计", ""])
@pytest.mark.parametrize("digits", [1, 9])
@pytest.mark.parametrize("statistic", ["sum", "mean", "std", "min", "max"])
def test_a_summary_is_known_by_its_values(read, statistic, digits, label):
    table = cases()
    table.loc[label] = table.agg(statistic).round(
        max(digits, 2 * (statistic[0] == "m"))
    )
    with pytest.raises(ValueError, match=r"row 32 holds the .* of other rows"):
        read(table.to_csv())
    assert len(read(table.to_csv(), all_rows=True)) == 31


def test_results_that_are_proportional_to_the_load_agree_only_once():
    for seed in range(60):
        loads = np.random.default_rng(seed).integers(100, 1000, 100)
        table = pd.DataFrame({"F": loads, "s": 0.207 * loads, "w": 0.0531 * loads})
        assert find_summary(table.round(1).to_numpy(), []) is None


def test_wherever_it_stands_and_with_or_without_a_label(read):
    table = cases()
    total, part = (rows.sum().to_frame("all").T for rows in (table, table[:10]))
    block = table.agg(["median", "mean", "max"])
    mixed = table.agg({"F": "sum", "h": "mean", "s": "max"})
    for parts, row, index in [
        ([table, total], 32, False),
        ([table, total[["s"]]], 32, True),
        ([total, table], 2, True),
        ([table[:10], part, table[10:]], 12, True),
        ([table, block], 32, True),
        ([table, mixed.to_frame("all").T], 32, True),
        ([table, table.std(ddof=0).to_frame("all").T], 32, True),
        ([table[:10], part / 10, table[10:]], 12, True),
    ]:
        with pytest.raises(ValueError, match=f"row {row} holds"):
            read(pd.concat(parts).to_csv(index=index))


@pytest.mark.parametrize("rows", [12, 31, 600])
@pytest.mark.parametrize("statistic", ["median", "range", "count"])
def test_a_lone_median_range_or_count(read, statistic, rows):
    table = cases(rows)
    table.loc["x"] = table.agg(np.ptp if statistic == "range" else statistic)
    with pytest.raises(ValueError, match=f"row {rows + 2} holds the {statistic} "):
        read(table.round(3).to_csv())


@pytest.mark.parametrize("statistic", ["mean", "sum"])
@pytest.mark.parametrize("kinds", [["steel", "brass", "oak"], [1, 2, 5]])
@pytest.mark.parametrize("label", ["{}", "Mittel {}"])
def test_the_summaries_of_groups_at_the_end(read, statistic, kinds, label):
    table = cases().set_axis(pd.Index(kinds * 10, name="kind"))
    block = table.groupby("kind").agg(statistic).round(2).rename(label.format)
    assert len(read(table.to_csv())) == 30
    with pytest.raises(ValueError, match=f"row 32 holds the {statistic} "):
        read(pd.concat([table, block]).to_csv())


@pytest.mark.parametrize("statistic", made_up.STATISTICS)
@pytest.mark.parametrize("on_top", [False, True])
def test_a_formula_under_each_column_needs_no_label(read, statistic, on_top):
    table = cases()
    table.loc["x"] = made_up.STATISTICS[statistic](table.to_numpy(), axis=0).round(3)
    with pytest.raises(
        ValueError, match=f"row {32 - 30 * on_top} holds the {statistic}"
    ):
        read(table[:: -1 if on_top else 1].to_csv(index=False))


@pytest.mark.parametrize("design", made_up.DESIGNS)
def test_corners_and_centres_of_designs_are_cases(design):
    assert not any(find_summary(made_up.cases(design, s), []) for s in range(8))


def test_a_linear_result_at_the_centre_is_no_mean():
    inputs = made_up.latin_hypercube(np.random.default_rng(1), 3) * 7.3 + 2
    inputs[-1] = inputs[:-1].mean(axis=0)
    linear, curved = inputs @ [1.2345, -2.1, 0.77], inputs.prod(axis=1)
    curved[-1] = curved[:-1].mean()
    assert find_summary(np.c_[inputs, linear], []) is None
    assert find_summary(np.c_[inputs, curved], []) == (len(inputs) - 1, "mean")


def test_a_case_may_be_called_total(read):
    assert len(read(cases().rename({"r29": "Total"}).to_csv())) == 30


@pytest.mark.parametrize(
    "rows",
    [
        list(product([10.25, 20.5, 30.75], repeat=3)),
        [*product([10.25, 20.5], repeat=3), (15.375, 15.375, 15.375)],
        [(x, 1.2345 * x, 6.789 * x) for x in (0, 10, 20, 30, 40, 100)],
        [(x, 1.2345 * x, 6.789 * x) for x in range(-5, 30)],
        [(n, n, n) for n in range(1234)],
        [(2**n, 3, 4) for n in (0, *range(12))],
    ],
)
def test_the_regular_rows_of_a_design_are_cases(read, rows):
    table = pd.DataFrame(rows, columns=["a", "b", "c"])
    assert len(read(table.to_csv(index=False))) == len(rows)


def test_random_cases_are_never_summaries():
    for seed in range(150):
        table = (cases(3 + seed % 25, seed) / [500, 2, 100]).round(seed % 2)
        labels = np.array([*table.index[:-1], "last"])
        assert find_summary(table.to_numpy(), [labels]) is None
