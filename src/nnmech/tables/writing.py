"""Writing CSV whose text stays text in a spreadsheet."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np
import orjson

if TYPE_CHECKING:
    import pandas as pd

# A plain negative number is no formula, and must stay a number.
_FORMULA = re.compile(r"[\t\r]|\s*(?!-[\d.,]*(?:\d[eE][-+]?\d+)?$)[=+@-]")
_BLOCK = 20_000
_POWERS = np.array([float(10**power) for power in range(23)])


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run this text."""
    return bool(_FORMULA.match(text))


def csv_text(
    rows: Iterable[Iterable[object]], separator: str = ",", line_end: str = "\n"
) -> str:
    r"""Rows as CSV, with an apostrophe before any text that a spreadsheet would run.

    Examples:
        >>> from nnmech.tables import csv_text
        >>> csv_text([["Doe, Jane", -1.5], ["=1+1", 2]])
        '"Doe, Jane",-1.5\n\'=1+1,2\n'
    """
    return "".join(
        separator.join([_cell(str(cell), separator) for cell in row]) + line_end
        for row in rows
    )


def write_csv(table: "pd.DataFrame", stream: TextIO) -> None:
    """Write a data frame likewise, with twelve digits and an empty cell for NaN."""
    stream.write(csv_text([table.columns]))
    for start in range(0, len(table), _BLOCK):
        columns = (values for _, values in table.iloc[start : start + _BLOCK].items())
        parts: list[list[str]] = []
        for plain, group in groupby(columns, _is_plain):
            some = list(group)
            parts += [_number_cells(some)] if plain else map(_text_cells, some)
        stream.write("\n".join(map(",".join, zip(*parts, strict=True))) + "\n")


def _is_plain(values: "pd.Series[Any]") -> bool:
    """Whether all are numbers that a power of ten rounds exactly, or zero, or NaN."""
    if values.dtype != np.float64:
        return False
    sizes = np.abs(values.to_numpy())
    return not ((sizes >= 1e12) | ((sizes < 1e-11) & (sizes > 0))).any()


def _number_cells(columns: list["pd.Series[Any]"]) -> list[str]:
    """Each row's cells as one text. orjson writes numbers ten times as fast as `%g`."""
    values = np.column_stack(columns)
    places = 11 - np.floor(np.log10(np.fmax(np.abs(values), 1e-11))).astype(int)
    powers = _POWERS.take(places, mode="clip")
    text = orjson.dumps(
        np.rint(values * powers) / powers, option=orjson.OPT_SERIALIZE_NUMPY
    )
    text = text.replace(b".0,", b",").replace(b".0]", b"]").replace(b"null", b"")
    return text[2:-2].decode().split("],[")


def _text_cells(values: "pd.Series[Any]") -> list[str]:
    codes, distinct = values.factorize()
    texts = np.array([*(_cell(_written(value)) for value in distinct), ""], object)
    return list(texts[codes])


def _written(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    # A long whole number may be a serial number, of which every digit counts.
    return (
        f"{value:.0f}" if value.is_integer() and abs(value) < 2**53 else f"{value:.12g}"
    )


def _cell(text: str, separator: str = ",") -> str:
    if is_formula(text):
        text = f"'{text}"
    # Elsewhere a spreadsheet splits at semicolons or tabs, which could free a formula.
    if separator in text or re.search('[;\t"\r\n]', text):
        return '"' + text.replace('"', '""') + '"'
    return text
