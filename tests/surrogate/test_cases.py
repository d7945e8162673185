"""Which rows count as one case."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from nnmech.surrogate.splits import deal, find_cases
from tests.surrogate import messy


def count(x, groups=None):
    x = np.asarray(x, float)
    return find_cases(x, np.zeros(x.shape[1], int), groups).labels.max() + 1


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("kind", "cases"),
    [
        (messy.designs_at_loads, 25),
        (messy.specimens, 30),
        (messy.near_repeats, 40),
        (messy.measured_again, 30),
    ],
)
def test_shared_and_nearly_repeated_designs_are_found(kind, cases, seed):
    table, _ = kind(np.random.default_rng(seed))
    assert 0.7 * cases <= count(table.drop(columns="s")) <= cases


@pytest.mark.parametrize("rows", [15, 40, 300, 3000])
@pytest.mark.parametrize("inputs", [1, 2, 4, 12])
def test_independent_rows_stay_apart(rows, inputs):
    for seed in range(3):
        x = np.random.default_rng(seed).random((rows, inputs))
        assert count(x) == count(1000**x) == rows
        assert count(x.round(2)) == len(np.unique(x.round(2), axis=0))


def test_grids_curves_and_materials_are_no_designs():
    assert count(list(product(range(5), range(4), range(7)))) == 140
    random = np.random.default_rng(0)
    a, b, c, d = random.random((4, 200))
    assert count(np.column_stack([a, a**2])) == 200
    modulus, density = random.random((2, 12))[:, random.integers(12, size=200)]
    assert count(np.column_stack([modulus, density, b, c, d])) == 200


def test_specimens_that_were_read_at_the_same_inputs_are_the_cases():
    specimen, cycles = np.transpose(list(product(range(30), range(12))))
    assert count(cycles[:, None], specimen) == 30


@pytest.mark.parametrize("seed", range(10))
def test_no_group_and_no_repeated_row_straddles_a_split(seed):
    random = np.random.default_rng(seed)
    x, groups = random.integers(40, size=(120, 2)) * 1.0, random.integers(60, size=120)
    folds = pd.Series(deal(find_cases(x, np.zeros(2, int), groups).labels, 5, random))
    assert folds.nunique() == 5
    assert folds.groupby(groups).nunique().max() == 1
    assert folds.groupby(list(x.T)).nunique().max() == 1
