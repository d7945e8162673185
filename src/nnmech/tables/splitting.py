"""From lines of text to rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from nnmech.tables.cells import is_number
from nnmech.tables.header import names_in, used_length
from nnmech.tables.layout import LOOK_AHEAD, Layout, Row

#: Aligned columns: any run of spaces, or only a wide one, which leaves a name whole.
SPACE, WIDE_GAP = " ", "  "
DELIMITERS = ("\t", ";", ",")
_SEPARATORS = (*DELIMITERS, "|", WIDE_GAP, SPACE)
_ALIGNED = {
    SPACE: re.compile(r'"[^"]*"|\S+'),
    WIDE_GAP: re.compile(r"\S+(?: \S+)*"),
}


def split_csv(
    lines: Iterable[str], separator: str, padded: bool = False
) -> Iterator[Row]:
    """Every row as it is written. If `padded`, spaces may follow a separator."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded)
    number = 1
    try:
        for cells in reader:
            # A stray quotation mark swallows the rows after it into one cell.
            if reader.line_num > number and _swallows_rows(cells, separator):
                raise csv.Error("a quotation mark is never closed")
            # Tuples, since the garbage collector would keep searching a million lists.
            yield number, tuple(cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"row {number}: {error}") from None


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything."""
    if separator not in _ALIGNED:
        return filled(split_csv(lines, separator, padded=True))
    find = _ALIGNED[separator].findall
    cells = (tuple([text.strip('"') for text in find(line)]) for line in lines)
    return filled(enumerate(cells, start=1))


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """Leave out blank rows, and rules drawn with dashes."""
    return (row for row in rows if "".join(row[1]).strip(" \t\n\xa0\x1a-=+|:`"))


def choose_separator(
    lines: Sequence[str], layout: Layout, among: Sequence[str] = _SEPARATORS
) -> str:
    """The one that brings out the wanted names, and puts most numbers under a name."""
    start = (layout.header or 1) - 1

    def merit(separator: str) -> tuple[int, ...]:
        rows: list[Row] = []
        with suppress(ValueError):
            rows.extend(
                islice(split(islice(lines, start, None), separator), LOOK_AHEAD)
            )
        return _merit([cells for _, cells in rows], layout)

    if layout.separator == SPACE:
        among = WIDE_GAP, SPACE
    elif layout.separator:
        return layout.separator
    return max(among, key=merit)


def _merit(rows: list[Sequence[str]], layout: Layout) -> tuple[int, ...]:
    named = any(set(layout.columns) <= set(names_in(cells)) for cells in rows)
    headers = {(len(layout.names),) * 2} if layout.names else set()
    placed = numbers = even = 0
    for position, cells in enumerate(rows):
        count, used = sum(map(is_number, cells)), used_length(cells)
        if any(used <= most and least <= len(cells) for least, most in headers):
            placed, even = placed + count, even + (len(cells) > 1)
        if not count or (layout.header and not position):
            names = names_in(cells)
            headers |= {(used, len(cells)), (used_length(names), len(names))}
        numbers += count
    return named, placed, numbers, even, -sum(map(len, rows))


def _swallows_rows(cells: Sequence[str], separator: str) -> bool:
    needed = max(len(cells) - 1, 2)
    return any("\n" in text and text.count(separator) >= needed for text in cells)
