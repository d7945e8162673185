"""What a user can state about a file, and the limits on any file."""

from collections.abc import Sequence
from dataclasses import dataclass

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2000
#: Unless its row is given, the header must be among this many rows at the top.
LOOK_AHEAD = 200

#: A row's number as an editor or spreadsheet shows it, and its cells.
Row = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """The arguments of `read_table` that say where the table is and how it is spelt."""

    columns: Sequence[str] = ()
    sheet: str | None = None
    header: int | None = None
    names: Sequence[str] | None = None
    separator: str | None = None
    decimal: str | None = None
    all_rows: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.columns, str) or isinstance(self.names, str):
            raise ValueError("give the columns and names as lists, not as one text")
        if self.header is not None and self.header < 1:
            raise ValueError(f"the header's row is counted from 1, not {self.header}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'the decimal mark is "." or ",", not "{self.decimal}"')
        if self.separator is not None and (
            len(self.separator) != 1 or self.separator in '"\r\n'
        ):
            raise ValueError(
                f'the separator is one character, such as ";", not "{self.separator}"'
            )


def option(name: str) -> str:
    """How a message names the setting that would settle its doubt."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"


def require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"the table is over the limit of {MAX_BYTES // 10**6} MB")


def require_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(
            f"{columns:,} columns are over the limit, {MAX_COLUMNS:,}. Each case must "
            "be a row, and each quantity a column"
        )


def require_rows(rows: int, limit: int) -> None:
    if rows > limit:
        raise ValueError(f"the table is over the limit of {limit:,} rows")
