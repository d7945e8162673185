"""From text or cells to a data frame, or to why it would be wrong."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import mode

import numpy as np
import pandas as pd

from nnmech.tables.aligned import SPACE, require_in_place
from nnmech.tables.cells import are_dashes
from nnmech.tables.header import Grid, arrange, used_length
from nnmech.tables.layout import LOOK_AHEAD, Layout, option, require_width
from nnmech.tables.names import require_columns, tidy_name
from nnmech.tables.numbers import TextColumn, Values, decimal_mark
from nnmech.tables.packed.shapes import Shapes
from nnmech.tables.solvers import read_export
from nnmech.tables.splitting import choose_separator, split
from nnmech.tables.summaries import find_summary


def from_text(content: str, layout: Layout, text: Collection[str]) -> pd.DataFrame:
    """The table in a text file, as `from_grid` gives it."""
    if layout.sheet is not None:
        raise ValueError(f'this is text, so it has no sheet "{layout.sheet}"')
    if export := read_export(content, layout):
        return from_grid(*export, layout, text)
    separator = choose_separator(content, layout)
    rows = split(content, separator)
    grid = arrange(rows, layout)
    if separator == SPACE:
        require_in_place(rows, grid.rows)
    if len(grid.names) == 1 and not layout.separator:
        separator = SPACE  # Any would do, so it is no sign of a spreadsheet.
    return from_grid(grid, separator, layout, text)


def from_grid(
    grid: Grid, separator: str, layout: Layout, text: Collection[str]
) -> pd.DataFrame:
    """Indexed by the rows' numbers. The columns `text` are never read as numbers."""
    columns = _columns(grid, separator, layout)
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
        index=grid.rows.numbers,
    )
    # What only looks like numbers must not be taken for them later.
    labels = [column.name for column in numeric if column.name not in numbers]
    frame = frame.astype(dict.fromkeys(labels, "category")) if labels else frame
    if not layout.all_rows:
        _refuse_other_rows(frame, list(numbers))

    stated = () if are_dashes(grid.units) else grid.units
    units = dict(zip(map(tidy_name, grid.names), stated, strict=False))
    units |= {
        column.name: "fraction" if column.unit == "%" else column.unit
        for column in numeric
        if column.unit and column.name in numbers
    }
    if units := {name: unit for name, unit in units.items() if name and unit != name}:
        frame.attrs["units"] = units
    return frame


def _columns(grid: Grid, separator: str, layout: Layout) -> list[TextColumn]:
    rows = grid.rows
    wanted, names = layout.columns, [tidy_name(name) for name in grid.names]
    require_width(width := used_length(names))
    if not rows:
        raise ValueError("there are no rows under the header")
    shortest = width
    if (layout.header or layout.names) and separator[:1] != " ":
        # Some loggers leave out the empty cells at the end of nearly every row.
        shortest = min(width, mode(rows.widths[:LOOK_AHEAD].tolist()))
    odd = rows.widths < shortest
    longer = np.flatnonzero(rows.widths > len(names))
    # Most often the extra cells are empty, and then their separators are all there is.
    extra, firsts = rows.widths[longer] - len(names), rows.firsts[longer] + len(names)
    odd[longer] = rows.ends[firsts + extra - 1] - rows.starts[firsts] >= extra
    for number, row in rows[odd]:
        _require_fit(number, row, names, shortest, separator)
    counts = Counter(names)
    columns = []
    for j, name in enumerate(names):
        cells = Shapes(rows.column(j))
        if name and counts[name] > 1:
            if name in wanted or not wanted:
                require_columns([name], names)
            name = f"{name} (column {j + 1})"
        if not separator and name in wanted and not any(cells.examples):
            raise ValueError(
                f'column "{name}" is empty. If it holds formulas, they have no saved '
                "values: open the workbook, and save it"
            )
        if name or "".join(cells.examples).strip():
            columns.append(TextColumn(name or f"column {j + 1}", cells, rows.numbers))
    require_columns(wanted, [column.name for column in columns])
    return columns


def _require_fit(
    number: int, row: Sequence[str], names: list[str], shortest: int, separator: str
) -> None:
    """Refuse a row whose values could land under the wrong names."""
    if "".join(row[len(names) :]).strip() or len(row) < shortest:
        cause = "Look for a missing or stray separator, or a note among the rows"
        if separator[:1] == " " and len(row) < shortest:
            cause = "In aligned text an empty cell cannot be placed; write NaN in it"
        raise ValueError(
            f"row {number} has {len(row)} cells, but the header has "
            f"{used_length(names)}. {cause}. If every row is so, give "
            f"{option('names')} with one for each column"
        )


def _refuse_other_rows(frame: pd.DataFrame, numeric: list[str]) -> None:
    """Under a second header the columns may mean other things; a summary is no case."""
    if not numeric:
        return
    worded = [str(name) for name, kind in frame.dtypes.items() if kind.kind != "f"]
    if len(numeric) > 1 and set(numeric) <= set(worded):
        for row, *cells in frame[numeric][1:-1].itertuples():
            words = {c for c in cells if isinstance(c, str) and not c[:1].isdigit()}
            if len(words) == len(cells):
                raise ValueError(
                    f"row {row} has words in every column of numbers, like another "
                    "header or row of units. Delete it if it is a note, and keep one "
                    f"table to a file; or, if it is a case, give {option('all_rows')}"
                )
    values = frame[numeric]
    if mixed := [name for name in worded if name in numeric]:
        values = values.copy()
        values[mixed] = values[mixed].apply(pd.to_numeric, errors="coerce")
    labels = [frame[name].to_numpy() for name in worded]
    if found := find_summary(values.to_numpy(float), labels):
        raise ValueError(
            f"row {frame.index[found[0]]} holds the {found[1]} of other rows, so it is "
            f"a summary. Delete it; or, if it is a case, give {option('all_rows')}"
        )
