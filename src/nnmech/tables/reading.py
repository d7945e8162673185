"""A file of any supported kind, read as a table."""

from collections.abc import Collection, Sequence
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from nnmech.tables.decoding import read_text
from nnmech.tables.header import arrange
from nnmech.tables.layout import MAX_ROWS, Layout, require_rows, require_size

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    path: str | PathLike[str],
    columns: Sequence[str] = (),
    *,
    sheet: str | None = None,
    header: int | None = None,
    names: Sequence[str] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    all_rows: bool = False,
    text: Collection[str] = (),
    numbered: bool = False,
    max_rows: int = MAX_ROWS,
) -> "pd.DataFrame":
    """Read a table of cases: CSV, TSV, aligned text, xlsx, or from ANSYS or COMSOL.

    Columns of numbers become floats, and the others text. An empty cell or an error
    mark such as ``#N/A`` becomes NaN; its row stays. Units from a row under the
    header, or from cells such as ``19 mm``, are kept in ``attrs["units"]``.

    Args:
        path: The file.
        columns: The columns that you need; all, unless given. They pick out the sheet
            and the header. The others come too, as text if their numbers are unclear.
        sheet: The name of a workbook's sheet.
        header: The row with the names, counted from 1 as an editor does.
        names: A name for each column, for a table without a header or in its place.
        separator: The character between the cells; ``" "`` for aligned columns.
        decimal: The decimal mark, ``"."`` or ``","``.
        encoding: Such as ``"cp1252"`` or ``"gbk"``, for text that is not UTF-8 and has
            no byte-order mark.
        all_rows: Take every row for a case, even one that looks like a total.
        text: Columns to keep as text, however much they look like numbers.
        numbered: Index the rows by their numbers in the file, and not from 0.
        max_rows: A longer table is refused before it is parsed.

    Raises:
        ValueError: If the file is no such table, or could be read in two ways.

    Examples:
        >>> from pathlib import Path
        >>> from nnmech.tables import read_table
        >>> _ = Path("beams.csv").write_text("Test rig 2\\nF;h\\n30,5;19 mm\\n42;20 mm")
        >>> table = read_table("beams.csv")
        >>> table
              F     h
        0  30.5  19.0
        1  42.0  20.0
        >>> table.attrs["units"]
        {'h': 'mm'}
    """
    layout = Layout(columns, sheet, header, names, separator, decimal, all_rows)
    # Sweeps and marks import this package, and need neither pandas nor Calamine.
    from nnmech.tables import frames
    from nnmech.tables.workbooks import SIGNATURES, read_sheet

    source = str(path)
    try:
        with Path(path).open("rb") as file:
            require_size(Path(path).stat().st_size)
            if file.peek().startswith(SIGNATURES):
                sheet, rows = read_sheet(BytesIO(file.read()), layout)
                source = f'{path}, sheet "{sheet}"'
                require_rows(len(rows) - 1, max_rows)
                frame = frames.from_grid(arrange(rows, layout), "", layout, text)
            else:
                frame = frames.from_text(
                    read_text(file, encoding, max_rows), layout, text
                )
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    return frame if numbered else frame.reset_index(drop=True)
