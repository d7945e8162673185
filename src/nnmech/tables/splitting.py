"""From text to rows of cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import chain, islice
from string import ascii_letters, digits

import numpy as np

from nnmech.tables.aligned import SPACE, WIDE_GAP, split_aligned
from nnmech.tables.cells import is_number
from nnmech.tables.header import has_names, names_in, used_length
from nnmech.tables.layout import LOOK_AHEAD, Layout, Row
from nnmech.tables.packed.rows import Rows, encode

DELIMITERS = ("\t", ";", ",")
_SEPARATORS = (*DELIMITERS, "|", WIDE_GAP, SPACE)
#: A line, with any blank ones above it. The group leaves off the end of a huge one.
_LINE = re.compile(r"([\s,;]*+.{0,100000}).*\n?")
#: The separator is chosen on so many characters: several rows of the widest table.
_SAMPLE = 500_000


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


def split(text: str, separator: str) -> Rows:
    """The rows that hold anything."""
    if separator in (SPACE, WIDE_GAP):
        return filled(split_aligned(text, separator))
    if '"' in text:
        lines = StringIO(text).readlines()
        return filled(Rows.of(split_csv(lines, separator, by_hand=True)))
    return filled(_cut(text, separator))


def _cut(text: str, separator: str) -> Rows:
    """Without quotation marks, each separator ends a cell and each line is a row."""
    if not separator.isascii():  # It must be one byte, and no text has "\r" left.
        text, separator = text.replace(separator, "\r"), "\r"
    data, codes = encode(text if text.endswith("\n") else text + "\n")
    ends = np.flatnonzero((codes == ord(separator)) | (codes == ord("\n")))
    starts = np.append(0, ends[:-1] + 1)
    padded = np.flatnonzero(codes[starts] == ord(" "))
    while len(padded):  # A cell starts after its spaces, as in `split_csv`.
        starts[padded] += 1
        padded = padded[codes[starts[padded]] == ord(" ")]
    widths = np.diff(np.flatnonzero(codes[ends] == ord("\n")), prepend=-1)
    return Rows.of_places(data, starts, ends, np.arange(len(widths)) + 1, widths)


def filled(rows: Rows) -> Rows:
    """Leave out blank rows, and rules drawn with dashes."""
    return rows.without(rows.lacking((ascii_letters + digits).encode()), _is_blank)


def _is_blank(row: Row) -> bool:
    line = " ".join(row[1])
    # A single dash stands for a missing value.
    return not (
        line.strip(" \t\n\xa0\x1a-=_+|:`") or re.search("(?<![-:])-(?![-:])", line)
    )


def first_lines(text: str, count: int) -> str:
    """With their ends."""
    return "".join(line[0] for line in islice(re.finditer(r".*\n?", text), count))


def choose_separator(text: str, layout: Layout) -> str:
    """The one that brings out the wanted names, and puts most numbers under a name."""
    if layout.separator not in (None, SPACE):
        return str(layout.separator)
    start = len(first_lines(text, (layout.header or 1) - 1))
    lines = (found[1] for found in _LINE.finditer(text, start))
    top = "\n".join(islice(lines, LOOK_AHEAD))[:_SAMPLE]

    def merit(separator: str) -> tuple[int, ...]:
        rows: list[Sequence[str]] = []
        try:
            rows.extend(cells for _, cells in split(top, separator))
        except ValueError:  # The rows above a stray quotation mark still count.
            some = split_csv(StringIO(top).readlines(), separator, by_hand=True)
            with suppress(ValueError):
                rows.extend(row[1] for row in some if not _is_blank(row))
        return _merit(rows, layout)

    return max((WIDE_GAP, SPACE) if layout.separator else _SEPARATORS, key=merit)


def _merit(rows: list[Sequence[str]], layout: Layout) -> tuple[int, ...]:
    """How well a separator has split the rows, with the weightiest measure first."""
    named = any(has_names(cells, layout.columns) for cells in rows)
    # The fewest and most cells that a case may have, under each possible header.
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
    stray_quotes = sum('"' in "".join(cells) for cells in rows)
    return named, placed, numbers, -stray_quotes, even, -sum(map(len, rows))
