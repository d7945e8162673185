"""From a workbook to the rows of the one sheet that is meant."""

from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
)

from nnmech.tables.header import by_names, holds_cases
from nnmech.tables.layout import LOOK_AHEAD, Layout, Row, option, require_size
from nnmech.tables.names import quoted
from nnmech.tables.packed.rows import Rows
from nnmech.tables.splitting import filled

_ZIP = b"PK\x03\x04"
#: How the files of Excel, new and old, and of LibreOffice begin.
SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")


def read_sheet(file: BinaryIO, layout: Layout) -> tuple[str, Rows]:
    """The sheet's name and its rows."""
    try:
        parts = ZipFile(file).infolist() if file.read(len(_ZIP)) == _ZIP else []
        require_size(sum(part.file_size for part in parts))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        # Calamine cannot tell which cells of an OpenDocument file are merged.
        with_merges = all(part.filename != "content.xml" for part in parts)
        if layout.sheet is not None and layout.sheet not in book.sheet_names:
            raise ValueError(
                f'there is no sheet "{layout.sheet}". The sheets are '
                f"{quoted(book.sheet_names)}"
            )
        names = book.sheet_names if layout.sheet is None else [layout.sheet]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=with_merges)
            for name in names
        }
        if len(names) > 1:
            tops = {
                n: list(_rows(s, with_merges, LOOK_AHEAD)) for n, s in sheets.items()
            }
            names = [_choose(tops, layout)]
        return names[0], _rows(sheets[names[0]], with_merges)
    except (CalamineError, BadZipFile) as error:
        raise ValueError(f"the workbook cannot be read: {error}") from None


def _choose(tops: dict[str, list[Row]], layout: Layout) -> str:
    tables = [name for name, rows in tops.items() if holds_cases(rows)]
    named = [
        n for n, rows in tops.items() if by_names(rows, layout.columns) is not None
    ]
    found = named or tables or [name for name, rows in tops.items() if rows]
    if len(found) == 1:
        return found[0]
    if not found:
        raise ValueError("every sheet is empty")
    if named:
        doubt = f"each have the columns {quoted(layout.columns)}"
    elif layout.columns and not layout.names:
        doubt = f"do not have all of the columns {quoted(layout.columns)}"
    else:
        doubt = "each hold a table"
    raise ValueError(
        f"the sheets {quoted(found)} {doubt}; name one with {option('sheet')}"
    )


def _rows(sheet: CalamineSheet, with_merges: bool, count: int | None = None) -> Rows:
    top, left = sheet.start or (0, 0)
    values: list[list[Any]] = sheet.to_python(nrows=count)
    merged = sheet.merged_cell_ranges if with_merges else []
    # A cell that is merged downwards speaks for each of its rows.
    for (first, column), (last, _) in merged:
        if 0 <= first - top < len(values) and 0 <= column - left < len(values[0]):
            for row in values[first - top + 1 : last - top + 1]:
                row[column - left] = values[first - top][column - left]
    numbers = [n for n, row in enumerate(values, top + 1) if row.count("") < len(row)]
    return filled(Rows.of_sheet(numbers, [values[n - top - 1] for n in numbers]))
