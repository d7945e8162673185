"""From lines or cells of text to a data frame, or to why it would be wrong."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import mode

import numpy as np
import pandas as pd

from nnmech.tables.header import Grid, arrange, used_length
from nnmech.tables.layout import LOOK_AHEAD, MAX_COLUMNS, Layout, option
from nnmech.tables.names import require_columns, tidy_name
from nnmech.tables.numbers import TextColumn, Values, decimal_mark
from nnmech.tables.solvers import read_export
from nnmech.tables.splitting import choose_separator, split
from nnmech.tables.summaries import find_summary

#: Of a long table of plain numbers, only so many lines are read cell by cell.
_HEAD = 10 * LOOK_AHEAD


def from_lines(lines: list[str], layout: Layout, text: Collection[str]) -> pd.DataFrame:
    """The table in a text file, as `from_grid` gives it."""
    if layout.sheet is not None:
        raise ValueError(f'this is text, so it has no sheet "{layout.sheet}"')
    if export := read_export(lines, layout):
        return from_grid(*export, layout, text)
    separator = choose_separator(lines, layout)
    if separator == "," and len(lines) > 2 * _HEAD:
        with suppress(ValueError):  # Whatever is amiss, the rules below will name it.
            return _plain_numbers(lines, layout, text)
    return from_grid(
        arrange(list(split(lines, separator)), layout), separator, layout, text
    )


def _plain_numbers(
    lines: list[str], layout: Layout, text: Collection[str]
) -> pd.DataFrame:
    """Several times as fast, for a table that is nothing but numbers and commas."""
    grid = arrange(list(split(lines[:_HEAD], ",")), layout)
    head = from_grid(grid, ",", replace(layout, all_rows=True), text)
    first = head.index[0]
    values = np.loadtxt(lines[first - 1 :], delimiter=",", comments=None, ndmin=2)
    rows = np.arange(first, len(lines) + 1)
    frame = pd.DataFrame(values, rows, head.columns)
    if layout.decimal == "," or not frame[: len(head)].equals(head):
        raise ValueError("NumPy reads the first rows in another way")
    frame.attrs = head.attrs
    if not layout.all_rows:
        _refuse_other_rows(frame, list(frame.columns))
    return frame


def from_grid(
    grid: Grid, separator: str, layout: Layout, text: Collection[str]
) -> pd.DataFrame:
    """Indexed by the rows' numbers. The columns `text` are never read as numbers."""
    rows = [number for number, _ in grid.rows]
    columns = _columns(grid, rows, separator, layout)
    numeric = [c for c in columns if c.name not in text and c.unit is not None]
    wanted = [c for c in numeric if c.name in layout.columns or not layout.columns]
    others = [column for column in numeric if column not in wanted]
    mark = layout.decimal or decimal_mark(wanted, others, separator)
    settled = layout.decimal or any(column.evidence for column in wanted)

    numbers: dict[str, Values] = {}
    for column in numeric:
        try:
            own = mark if settled else decimal_mark([column], others, separator)
            if column.is_written_with(own):
                numbers[column.name] = column.as_numbers(own)
        except ValueError:
            if column in wanted:
                raise
    frame = pd.DataFrame(
        {
            c.name: numbers[c.name] if c.name in numbers else c.as_text()
            for c in columns
        },
        index=np.array(rows),
    )
    # What only looks like numbers must not be taken for them later.
    labels = [column.name for column in numeric if column.name not in numbers]
    frame = frame.astype(dict.fromkeys(labels, "category")) if labels else frame
    if not layout.all_rows:
        _refuse_other_rows(frame, list(numbers))

    units = dict(zip(map(tidy_name, grid.names), grid.units, strict=False))
    units |= {
        column.name: "fraction" if column.unit == "%" else column.unit
        for column in numeric
        if column.unit and column.name in numbers
    }
    if units := {name: unit for name, unit in units.items() if name and unit != name}:
        frame.attrs["units"] = units
    return frame


def _columns(
    grid: Grid, rows: list[int], separator: str, layout: Layout
) -> list[TextColumn]:
    wanted, names = layout.columns, [tidy_name(name) for name in grid.names]
    if (width := used_length(names)) > MAX_COLUMNS:
        raise ValueError(f"{width:,} columns are over the limit, {MAX_COLUMNS:,}")
    if not rows:
        raise ValueError("there are no rows under the header")
    shortest = width
    if (layout.header or layout.names) and separator[:1] != " ":
        # Some loggers leave out the empty cells at the end of nearly every row.
        shortest = min(width, mode(len(row) for _, row in grid.rows[:LOOK_AHEAD]))
    flat: list[str] = []
    for number, row in grid.rows:
        fits = len(row) == len(names)
        flat += row if fits else _fit_to_header(number, row, names, shortest, separator)
    counts = Counter(names)
    columns = []
    for j, name in enumerate(names):
        cells = flat[j :: len(names)]
        if name and counts[name] > 1:
            if name in wanted or not wanted:
                require_columns([name], names)
            name = f"{name} (column {j + 1})"
        if not separator and name in wanted and not any(cells):
            raise ValueError(
                f'column "{name}" is empty. If it holds formulas, they have no saved '
                "values: open the workbook, and save it"
            )
        if name or "".join(cells).strip():
            columns.append(TextColumn(name or f"column {j + 1}", cells, rows))
    require_columns(wanted, [column.name for column in columns])
    return columns


def _fit_to_header(
    number: int, row: Sequence[str], names: list[str], shortest: int, separator: str
) -> list[str]:
    """Pad or trim a row, unless that could put a value under the wrong name."""
    if "".join(row[len(names) :]).strip() or len(row) < shortest:
        cause = "Look for a missing or stray separator, or a note among the rows"
        if separator[:1] == " " and len(row) < shortest:
            cause = "In aligned text an empty cell cannot be placed; write NaN in it"
        raise ValueError(
            f"row {number} has {len(row)} cells, but the header has "
            f"{used_length(names)}. {cause}. If every row is so, give "
            f"{option('names')} with one for each column"
        )
    return [*row, *[""] * len(names)][: len(names)]


def _refuse_other_rows(frame: pd.DataFrame, numeric: list[str]) -> None:
    """Under a second header the columns may mean other things; a summary is no case."""
    if not numeric:
        return
    worded = [name for name in frame if frame[name].dtype.kind != "f"]
    if len(numeric) > 1 and set(numeric) <= set(worded):
        for row, *cells in frame[numeric][1:-1].itertuples():
            words = {c for c in cells if isinstance(c, str) and not c[:1].isdigit()}
            if len(words) == len(cells):
                raise ValueError(
                    f"row {row} has words in every column of numbers, like another "
                    "header or row of units. Delete it if it is a note, and keep one "
                    f"table to a file; or, if it is a case, give {option('all_rows')}"
                )
    values = [pd.to_numeric(frame[name], errors="coerce") for name in numeric]
    labels = [frame[name].to_numpy() for name in worded]
    if found := find_summary(np.transpose(values), labels):
        raise ValueError(
            f"row {frame.index[found[0]]} holds the {found[1]} of other rows, so it is "
            f"a summary. Delete it; or, if it is a case, give {option('all_rows')}"
        )
