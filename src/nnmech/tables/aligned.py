"""Text whose columns are set apart by spaces."""

import re

import numpy as np

from nnmech.tables.packed.rows import Integers, Rows, encode

#: What parts the cells: any run of spaces, or a wide one, which leaves a name whole.
SPACE, WIDE_GAP = " ", "  "

_QUOTED = re.compile(rb'"(?<!\S")[^"\n]*"')


def split_aligned(text: str, gap: str) -> Rows:
    """The lines that have any cells."""
    if not text.isascii():
        text = re.sub(r"[^\S \n]", "\t", text)
    data, codes = encode("\n" + text)
    inside = codes > ord(" ")
    if gap == WIDE_GAP:
        inside[1:-1] |= inside[:-2] & (codes[1:-1] == ord(" ")) & inside[2:]
    else:
        for found in _QUOTED.finditer(data):
            inside[found.start() : found.end()] = True
    edges = np.flatnonzero(inside[1:] != inside[:-1])
    starts, ends = edges[::2] + 1, edges[1::2] + 1
    firsts = starts.searchsorted(np.flatnonzero(codes == ord("\n")))
    widths = np.diff(firsts, append=len(starts))
    if '"' in text:
        quoted = (codes[starts] == ord('"')) & (codes[ends - 1] == ord('"'))
        quoted &= ends - starts > 1
        starts, ends = starts + quoted, ends - quoted
    used = np.flatnonzero(widths)
    return Rows.of_places(data, starts, ends, used + 1, widths[used])


def require_in_place(rows: Rows, cases: Rows) -> None:
    """Refuse a case in which the two words of a label make up for an empty cell.

    The rows have been split at every space. A cell that is one space from its neighbour
    must not lie wholly on that side of where the rows with wide gaps have its column.
    """
    if b"\t" in rows.data or not cases:
        return
    rows = rows[rows.widths == cases.widths[0]]
    starts, ends = _places(rows)
    tight = starts[:, 1:] - ends[:, :-1] == 1
    if not (clear := ~tight.any(axis=1)).any():
        return
    left, right = starts[clear].min(axis=0), ends[clear].max(axis=0)
    astray = ends[:, 1:] <= left[1:]
    if clear.sum() > 1:  # A name alone does not show how far its column reaches.
        # A long cell pushes the next ones to the right, but leaves no wide gap.
        after_gap = np.hstack([starts[:, :1] > 0, ~tight[:, :-1]])
        astray |= (starts[:, :-1] >= right[:-1]) & after_gap
    wrong = rows.numbers[(tight & astray).any(axis=1) & ~tight.all(axis=1)]
    if len(wrong := np.intersect1d(wrong, cases.numbers, assume_unique=True)):
        raise ValueError(
            f"row {wrong[0]} has a cell that does not stand in its "
            "column, so it may be half of a label. In aligned text an empty cell "
            "cannot be placed; write NaN in it, and keep the columns two spaces apart"
        )


def _places(rows: Rows) -> tuple[Integers, Integers]:
    """Where in its line each cell starts and ends, with shape (rows, cells)."""
    codes = np.frombuffer(rows.data, np.uint8)
    lines = np.flatnonzero(codes == ord("\n"))[rows.numbers - 1, None] + 1
    cells = rows.firsts[:, None] + np.arange(rows.widths[0])
    starts, ends = rows.starts[cells], rows.ends[cells]
    starts -= codes[starts - 1] == ord('"')
    ends += codes[ends] == ord('"')
    # In UTF-8 these bytes go on with a letter, and take no room of their own.
    further = np.flatnonzero(codes >> 6 == 0b10)
    line, starts, ends = (
        places - further.searchsorted(places) for places in (lines, starts, ends)
    )
    return starts - line, ends - line
