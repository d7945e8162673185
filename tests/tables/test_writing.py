import csv
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from nnmech.tables import csv_text, write_csv


@pytest.mark.parametrize("separator", ",;\t")
def test_the_csv_module_reads_back_what_was_written(separator):
    random = np.random.default_rng(0)
    rows = [
        ["x" + "".join(random.choice(list('a ,;\t"\r\né='), 4)) for _ in range(3)]
        for _ in range(200)
    ]
    text = StringIO(csv_text(rows, separator), newline="")
    assert list(csv.reader(text, delimiter=separator)) == rows


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@x", " =1", "-e1"])
def test_a_formula_stays_text(text):
    assert csv_text([[text]]) == f"'{text}\n"


@pytest.mark.parametrize("text", ["-1", "-1.5e-07", "-"])
def test_a_negative_number_stays_a_number(text):
    assert csv_text([[text]]) == f"{text}\n"


def test_a_frame_has_the_same_guard_and_empty_gaps():
    table = pd.DataFrame(
        {"=a": [1 / 3, -2e-7], "b": [np.nan, -1e-9], "c": ["=x", None]}
    )
    write_csv(table, stream := StringIO())
    assert stream.getvalue() == "'=a,b,c\n0.333333333333,,'=x\n-2e-7,-1e-9,\n"


@pytest.mark.parametrize("exponents", [(-11, 12), (-300, 300)])
def test_numbers_have_the_twelve_digits_that_python_rounds_to(exponents):
    random = np.random.default_rng(0)
    values = random.choice([-1, 1], (500, 3)) * 10 ** random.uniform(
        *exponents, (500, 3)
    )
    values[:3] = [[0, 300, 1e-3], [np.nan, 0.1, 99.99999999999999], [1, 2, np.inf]]
    write_csv(pd.DataFrame(values), stream := StringIO())
    rows = stream.getvalue().splitlines()[1:]
    assert rows[:3] == ["0,300,0.001", ",0.1,100", "1,2,inf"]
    for row, numbers in zip(rows[3:], values[3:], strict=True):
        expected = [float(f"{number:.12g}") for number in numbers]
        assert list(map(float, row.split(","))) == expected


def test_a_long_serial_number_keeps_its_digits():
    table = pd.DataFrame({"part": [1234567890121.0, 1234567890123.0, 1e20]})
    write_csv(table, stream := StringIO())
    assert stream.getvalue() == "part\n1234567890121\n1234567890123\n1e+20\n"
