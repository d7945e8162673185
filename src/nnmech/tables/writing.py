"""Writing CSV whose text stays text in a spreadsheet."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    import pandas as pd

# A plain negative number is no formula, and must stay a number.
_FORMULA = re.compile(r"[\t\r]|\s*(?!-[\d.,]*(?:\d[eE][-+]?\d+)?$)[=+@-]")
_BLOCK = 20_000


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
    # One format call for many rows is several times faster than `to_csv`.
    for start in range(0, len(table), _BLOCK):
        formats, columns = [], []
        for _, values in table.iloc[start : start + _BLOCK].items():
            cells, gaps = values.tolist(), values.isna()
            if values.dtype.kind == "f" and not gaps.any():
                formats.append("%.12g")
            else:
                texts = {cell: _cell(_written(cell)) for cell in set(cells)}
                cells = [
                    "" if gap else texts[c] for c, gap in zip(cells, gaps, strict=True)
                ]
                formats.append("%s")
            columns.append(cells)
        line = ",".join(formats) + "\n"
        stream.write("".join([line % row for row in zip(*columns, strict=True)]))


def _written(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _cell(text: str, separator: str = ",") -> str:
    if is_formula(text):
        text = f"'{text}"
    # Elsewhere a spreadsheet splits at semicolons or tabs, which could free a formula.
    if separator in text or re.search('[;\t"\r\n]', text):
        return '"' + text.replace('"', '""') + '"'
    return text
