"""Which rows are the header, the units and the cases."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from nnmech.tables.cells import (
    NO_NUMBER,
    NO_VALUE,
    are_dashes,
    are_units,
    bare,
    is_number,
    split_quantity,
)
from nnmech.tables.layout import (
    LOOK_AHEAD,
    MAX_COLUMNS,
    Layout,
    Row,
    option,
    require_width,
)
from nnmech.tables.names import tidy_name
from nnmech.tables.packed.rows import Rows

_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|NV\b|\d)|%|//")
#: So many rows show how many cells the cases under a header have.
_GLANCE = 9


class Grid(NamedTuple):
    """A table whose cells are still text."""

    names: Sequence[str]
    units: Sequence[str]  #: From a row under the header; empty if there is none.
    rows: Rows


def arrange(rows: Rows, layout: Layout) -> Grid:
    """Find the header by its number, else by the wanted names, else by its place."""
    _require_narrow(rows[:LOOK_AHEAD])
    first = list(rows[:LOOK_AHEAD])
    position: int | None
    if layout.header:
        if layout.header not in rows.numbers:
            raise ValueError(f"row {layout.header} is empty, so it is not the header")
        position = int(rows.numbers.searchsorted(layout.header))
    elif layout.names:
        top = _Top(first)
        cases = (
            n for n in range(len(first)) if top.could_be_case(n, len(layout.names))
        )
        start = next(cases, 0)
        return under(layout.names, rows[start:], has_header=start > 0)
    elif (position := by_names(first, layout.columns)) is None:
        position = _by_place(first)
    ((_, header),) = rows[position : position + 1]
    body = rows[position + 1 :].other_than(header)  # Joined files repeat their header.
    names = names_in(header, list(body[:_GLANCE]))
    if tidy_name(header[0]) in layout.columns:  # The sign in "# of cycles" is a word.
        names = list(header)
    return under(layout.names or names, body)


def _require_narrow(rows: Rows) -> None:
    """Refuse a table that lies on its side, before each of its cells is looked at."""
    wide = rows.widths[rows.column(MAX_COLUMNS).lengths > 0]
    if len(rows) <= 2 * len(wide):
        require_width(int(wide.max(initial=0)))


def under(names: Sequence[str], rows: Rows, has_header: bool = True) -> Grid:
    """Tell units and comments from the cases below a header."""
    units: Sequence[str] = ()
    if has_header and (heading := _down_to_units(rows)):
        rows = rows[len(heading) :]
        units = [bare(unit) for unit in names_in(heading[-1][1], list(rows[:_GLANCE]))]
        for _, cells in heading:  # Joined files repeat them all.
            if not are_dashes(cells):  # Further down, these may be a failed case.
                rows = rows.other_than(cells)
    suspects = rows.starting_with(b"#%/")
    return Grid(names, units, rows.without(suspects, lambda r: _is_remark(*r, names)))


def _down_to_units(rows: Rows) -> list[Row]:
    """The row of units and any descriptions above it; or nothing."""
    if all(all(map(_is_bare_number, cells)) for _, cells in rows[:1]):
        return []
    top = _Top(list(rows[:LOOK_AHEAD]))
    for position, (_, cells) in enumerate(top.rows):
        if top.holds_units(position):
            return top.rows[: position + 1]
        if _has_numbers(cells) or top.is_failed_case(position):
            break
    return top.rows[:1] if top.starts_with_dashes_for_units() else []


def _is_remark(number: int, cells: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a row among the cases is a comment, and not a case such as `#A,1,2`."""
    if not _is_comment(cells):
        return False
    words = names_in(cells)
    if words != list(names) and sorted(words) == sorted(names):
        raise ValueError(
            f"row {number} puts the columns in another order; keep one table to a file"
        )
    like_a_case = len(cells) == len(names) and any(map(is_number, cells[1:]))
    return not like_a_case or not re.match(r"[#%]\S", cells[0])


def by_names(rows: list[Row], wanted: Sequence[str]) -> int | None:
    """The position of the row that has these names, and the first cases under it."""
    found = None
    for position, (_, cells) in enumerate(rows[:LOOK_AHEAD] if wanted else ()):
        if has_names(cells, wanted):
            if found is None or not _is_comment(cells):
                found = position
        elif (
            found is not None
            and _has_numbers(cells)
            and not _is_comment(rows[found][1])
        ):
            break
    return found


def has_names(cells: Sequence[str], wanted: Sequence[str]) -> bool:
    return set(wanted) <= {tidy_name(cells[0]), *names_in(cells)}


def holds_cases(rows: list[Row]) -> bool:
    """Whether some row has a number beside another cell, as a note has not."""
    return sum(_has_numbers(cells) and len(_filled(cells)) > 1 for _, cells in rows) > 1


def names_in(cells: Sequence[str], below: Sequence[Row] = ()) -> list[str]:
    """A row's cells as names, without the comment sign that may lead them."""
    first, *others = map(tidy_name, cells)
    if first in ("#", "%") and not any(
        len(c) >= len(cells) and not _is_comment(c) for _, c in below[:_GLANCE]
    ):
        return others  # Spaces have made the sign a cell of its own.
    return [re.sub(r"^#\s*(?=\S)", "", first), *others]


def used_length(cells: Sequence[str]) -> int:
    """The length without empty cells at the end."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _by_place(rows: list[Row]) -> int:
    """The last full row of names above the cases, unless another could be meant."""
    top = _Top(rows)
    above = [
        position
        for position in range(top.first_case)
        if top.names_every_column(position) and not top.is_failed_case(position)
    ]
    while len(above) > 1 and top.holds_units(above[-1]):
        above.pop()
    if not above:
        where = f" above row {rows[top.first_case][0]}" if top.numeric else ""
        raise ValueError(
            f"no table found: it needs a header row{where} that names every column in "
            f"words, with numbers under it. Give that row with {option('header')}, or "
            f"the columns' {option('names')}"
        )
    *earlier, last = above
    if earlier and top.could_head(earlier[-1], last):
        raise ValueError(
            f"rows {rows[earlier[-1]][0]} and {rows[last][0]} could each be the "
            f"header; say which with {option('header')}"
        )
    return last


class _Top:
    """The first rows, and the columns in which their cases usually have something."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self._numbers = [
            set()
            if _is_comment(cells)
            else {j for j, c in enumerate(cells) if is_number(c)}
            for _, cells in rows
        ]
        cases = [n for n, numbers in enumerate(self._numbers) if numbers]
        cases = cases[len(cases) // 2 :]  # A long preamble has numbers too.
        self.numeric = _usual([self._numbers[n] for n in cases])
        self._filled = _usual([_filled(rows[n][1]) for n in cases])
        complete = (
            n
            for n, found in enumerate(self._numbers)
            if found and found >= self.numeric
        )
        self.first_case = next(complete, cases[0] if cases else 0)

    def names_every_column(self, position: int) -> bool:
        """The first may go without a name, as a data frame's index does."""
        names = names_in(self.rows[position][1], self.rows[self.first_case :])
        named = _filled(names) >= (self._filled - {0} or self._filled)
        dashes = are_dashes([names[j] for j in self.numeric if j < len(names)])
        return named and not dashes and not any(map(_is_bare_number, names))

    def is_failed_case(self, position: int) -> bool:
        """Whether a row without numbers has a mark of failure, or a case's label."""
        cells = self.rows[position][1]
        words = [cells[j].strip() for j in self.numeric if j < len(cells)]
        marked = any(word and NO_VALUE.fullmatch(word) for word in words)
        recurs = any(
            mine == theirs != ""
            for (_, other), numbers in zip(self.rows, self._numbers, strict=True)
            if numbers and other is not cells
            for mine, theirs in zip(cells, other, strict=False)
        )
        return (
            marked or recurs or any(word.lower().startswith("fail") for word in words)
        )

    def could_be_case(self, position: int, width: int) -> bool:
        """Whether a row has numbers, or is as wide as a case and lacks them."""
        cells = self.rows[position][1]
        given = (cell for j, cell in enumerate(cells) if j in self.numeric)
        empty = all(NO_NUMBER.fullmatch(cell.strip()) for cell in given)
        failed = len(cells) == width and (empty or self.is_failed_case(position))
        return bool(self._numbers[position]) or failed

    def holds_units(self, position: int) -> bool:
        """Whether a row has units where the cases have numbers, and no measurement."""
        cells = names_in(self.rows[position][1], self.rows[self.first_case :])
        given = [cells[j] for j in self.numeric if j < len(cells)]
        return are_units(given) and not any(
            _is_bare_number(bare(c)) and bare(c) != "1" for c in given
        )

    def starts_with_dashes_for_units(self) -> bool:
        """Whether the first row is all dashes, which no case uses to mark a gap."""
        first, *others = (cells for _, cells in self.rows)
        dashes = {cell.strip() for cell in first} - {""}
        given = (c[j].strip() for c in others for j in self.numeric if j < len(c))
        return are_dashes(first) and dashes.isdisjoint(given)

    def could_head(self, upper: int, lower: int) -> bool:
        """Whether a full row is a header rather than a title or a row of groups."""
        (number, cells), (next_number, others) = self.rows[upper], self.rows[lower]
        names = [name for name in names_in(cells) if name]
        spacing = self.rows[-1][0] - self.rows[-2][0]
        return (
            next_number - number <= spacing * (lower - upper)
            and len(set(names)) == len(names) >= len(_filled(names_in(others)))
            and len(names) <= len(self.rows[-1][1])
            and cells != others
            and (_is_comment(others) or not _is_comment(cells))
        )


def _usual(sets: list[set[int]]) -> set[int]:
    counts = Counter(member for members in sets for member in members)
    return {member for member, count in counts.items() if 2 * count > len(sets)}


def _filled(cells: Sequence[str]) -> set[int]:
    return {j for j, cell in enumerate(cells) if cell.strip()}


def _is_comment(cells: Sequence[str]) -> bool:
    return bool(_COMMENT.match(cells[0]))


def _has_numbers(cells: Sequence[str]) -> bool:
    return not _is_comment(cells) and any(map(is_number, cells))


def _is_bare_number(cell: str) -> bool:
    return is_number(cell) and not split_quantity(cell)[1]
