"""From lines of text to rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from nnmech.tables.cells import is_number
from nnmech.tables.header import has_names, names_in, used_length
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
    lines: Sequence[str], separator: str, by_hand: bool = False
) -> Iterator[Row]:
    """Every row. If written `by_hand`, spaces may pad cells and quotes go astray."""
    # A quotation that is still open at the end takes in this extra line.
    reader = csv.reader(
        chain(lines, ["\n"]), delimiter=separator, skipinitialspace=by_hand
    )
    number = 1
    try:
        for cells in reader:
            if (last := reader.line_num) > number:
                taken = [line for line in lines[number - 1 : last] if line.strip()]
                whole_rows = all(
                    line.count(separator) >= max(len(cells) - 1, 1) for line in taken
                )
                if last > len(lines) or (by_hand and whole_rows):
                    raise csv.Error("a quotation mark is not closed within its row")
            elif last > len(lines):
                return
            # Tuples, since the garbage collector would keep searching a million lists.
            yield number, tuple(cells)
            number = last + 1
    except csv.Error as error:
        raise ValueError(f"row {number}: {error}") from None


def split(lines: Sequence[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything."""
    if separator not in _ALIGNED:
        return filled(split_csv(lines, separator, by_hand=True))
    find = _ALIGNED[separator].findall
    cells = (tuple([text.strip('"') for text in find(line)]) for line in lines)
    return filled(enumerate(cells, start=1))


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """Leave out blank rows, and rules drawn with dashes."""
    for row in rows:
        line = " ".join(row[1])
        # A single dash stands for a missing value.
        if line.strip(" \t\n\xa0\x1a-=_+|:`") or re.search("(?<![-:])-(?![-:])", line):
            yield row


def choose_separator(lines: Sequence[str], layout: Layout) -> str:
    """The one that brings out the wanted names, and puts most numbers under a name."""
    start = (layout.header or 1) - 1
    top = lines[start : start + 10 * LOOK_AHEAD]

    def merit(separator: str) -> tuple[int, ...]:
        rows: list[Row] = []
        with suppress(ValueError):
            rows.extend(islice(split(top, separator), LOOK_AHEAD))
        return _merit([cells for _, cells in rows], layout)

    if layout.separator == SPACE:
        return max(WIDE_GAP, SPACE, key=merit)
    return layout.separator or max(_SEPARATORS, key=merit)


def _merit(rows: list[Sequence[str]], layout: Layout) -> tuple[int, ...]:
    named = any(has_names(cells, layout.columns) for cells in rows)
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
