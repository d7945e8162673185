"""A CSV file in which a few cells are changed, and every other byte stays."""

import re
from collections.abc import Iterator, Sequence

from nnmech.tables import csv_text
from nnmech.tables.decoding import codec_of

#: What a byte becomes that is no text in the sheet's encoding.
ILLEGIBLE = "\ufffd"

_PREAMBLE = re.compile(r'\ufeff*(?:"?sep=(.)"?[,;\t]*(?:\r\n?|\n))?', re.IGNORECASE)
_QUOTED = r'"((?:[^"]|"")*+)"'


def number_in(cell: str) -> float | None:
    """Points with a decimal point or comma, or None if the cell is anything else."""
    found = re.fullmatch(r"(\d+([.,]\d*)?|[.,]\d+)(E[-+]\d\d)?", cell.strip())
    return float(found[0].replace(",", ".")) if found else None


class Sheet:
    """`rows` holds the text of the rows that are not blank, the header first."""

    def __init__(self, data: bytes, encoding: str | None = None) -> None:
        self._codec = codec_of(data, encoding)
        # Some code pages spell a letter in two ways, so text would not lead back to
        # the same bytes. Cells are therefore kept undecoded, except in UTF-16.
        like_ascii = b",".decode(self._codec, "ignore") == ","
        self._carrier = ("utf-8" if like_ascii else self._codec), "surrogateescape"
        text = data.decode(*self._carrier)
        if "\0" in text:
            raise ValueError(
                'it holds a zero byte, as no CSV file does. Save it as "CSV UTF-8"'
            )
        preamble = _PREAMBLE.match(text)
        assert preamble
        self._preamble, text = preamble[0], text[preamble.end() :]
        first = re.search("[,;\t]", re.sub(_QUOTED, "", text))
        self.separator = preamble[1] or (first[0] if first else ",")

        self._raw = list(self._split(text))
        self.rows: list[list[str]] = []
        self.numbers: list[int] = []  #: Of each row, as a spreadsheet shows it.
        for number, (cells, _) in enumerate(self._raw, start=1):
            if any(row := [self._text(cell) for cell in cells]):
                width = len(self.rows[0]) if self.rows else 0
                self.rows.append(row + [""] * (width - len(row)))
                self.numbers.append(number)

    def set(self, row: int, column: int, text: str) -> None:
        """Change a cell. Its text must be ASCII, unless the sheet is in Unicode."""
        cells = self._raw[self.numbers[row] - 1][0]
        for line in cells, self.rows[row]:
            line += [""] * (column + 1 - len(line))
        cells[column] = csv_text([[text]], self.separator, "")
        self.rows[row][column] = text

    def add_row(self) -> int:
        """Add an empty row, and return its index."""
        line_end = self._raw[0][1] or "\r\n"
        self._raw[-1] = self._raw[-1][0], self._raw[-1][1] or line_end
        self._raw.append(([""] * len(self.rows[0]), line_end))
        self.rows.append([""] * len(self.rows[0]))
        self.numbers.append(len(self._raw))
        return len(self.rows) - 1

    def as_bytes(self, columns: Sequence[int] = ()) -> bytes:
        """The file, with all its columns or only these."""
        lines = (
            self.separator.join(
                cell for n, cell in enumerate(cells) if not columns or n in columns
            )
            + line_end
            for cells, line_end in self._raw
        )
        return (self._preamble + "".join(lines)).encode(*self._carrier)

    def _split(self, text: str) -> Iterator[tuple[list[str], str]]:
        """Each row's cells with their quotation marks, and its line end."""
        separator = re.escape(self.separator)
        cell = rf"( *{_QUOTED})?[^{separator}\r\n]*"
        cells, number = [], 1
        for found in re.finditer(rf"({cell})(?P<end>{separator}|\r\n?|\n|\Z)", text):
            if found[1].lstrip(" ").startswith('"') and not found[2]:
                raise ValueError(f"row {number}: a quotation mark is not closed")
            cells.append(found[1])
            if found["end"] != self.separator:
                if found["end"] or cells != [""]:
                    yield cells, found["end"]
                cells, number = [], number + 1

    def _text(self, cell: str) -> str:
        text = cell.encode(*self._carrier).decode(self._codec, "replace").strip()
        if quoted := re.match(_QUOTED, text):
            text = quoted[1].replace('""', '"') + text[quoted.end() :]
        return text.strip()
