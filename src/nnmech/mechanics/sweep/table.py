"""A sweep's table on disk, which is also its record of what has been solved."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from nnmech.files import write_atomically
from nnmech.mechanics.design import CASE, STATUS, Design, Value, check_text
from nnmech.mechanics.sweep.outcomes import Outcome, Tasks
from nnmech.mechanics.sweep.sources import Sources
from nnmech.tables import csv_text
from nnmech.tables.decoding import read_lines
from nnmech.tables.splitting import split_csv

if TYPE_CHECKING:
    import pandas as pd

_NUMBER = re.compile(r"-?\d+(\.\d*)?([eE][-+]?\d+)?")


class Table:
    """The rows of one design, each written the moment that it is solved."""

    def __init__(self, path: Path, design: Design) -> None:
        self.path = path
        self.rows = design.rows()
        self.leading = [CASE, *design.inputs, STATUS]
        self.outputs: list[str] = []  # Unknown until a case succeeds.
        self.solved: dict[int, list[str]] = {}  # Each row's status and outputs.
        self._lines: dict[int, str] = {}  # Kept, since numbers are slow to write.
        self.sources = Sources(path)

    @property
    def pending(self) -> list[int]:
        return [row for row in range(len(self.rows)) if row not in self.solved]

    @property
    def failed(self) -> dict[int, str]:
        """The status of each row that failed."""
        return {row: cells[0] for row, cells in self.solved.items() if cells[0] != "ok"}

    def tasks(self, rows: Iterable[int]) -> Tasks:
        names = self.leading[1:-1]
        return {row: dict(zip(names, self.rows[row][1:], strict=True)) for row in rows}

    def results(self, row: int) -> dict[str, float]:
        """The outputs of a row that succeeded."""
        return dict(zip(self.outputs, map(float, self.solved[row][1:]), strict=True))

    def add(self, outcome: Outcome) -> None:
        row, status, outputs, sources = outcome
        if row in self.solved and self.solved[row][0] == status:  # It failed again.
            return
        if outputs and not self.outputs:
            if clash := outputs.keys() & self.leading:
                raise ValueError(f'the output "{min(clash)}" has the name of an input')
            self.outputs = [check_text(name, "an output's name") for name in outputs]
            self._lines.clear()
            self.rewrite()
        if outputs and outputs.keys() != set(self.outputs):
            raise ValueError(
                f"case {self.rows[row][0]} gave the outputs {', '.join(outputs)}, but "
                f"{self.path} has {', '.join(self.outputs)}; "
                "every case must give the same"
            )
        if sources:
            self.sources.add(sources)
        self._lines.pop(row, None)
        self.solved[row] = [
            status,
            *(repr(outputs[n]) for n in self.outputs if outputs),
        ]
        with self.path.open("ab") as file:
            file.write(self._line(row).encode())

    def rewrite(self) -> None:
        """Write the solved rows in order, unless the file has them so already."""
        text = csv_text([self.leading + self.outputs])
        text += "".join(map(self._line, sorted(self.solved)))
        if not self.path.exists() or self.path.read_bytes() != text.encode():
            write_atomically(self.path, text)

    def read(self) -> None:
        """Take over the file's rows, if every line of it is one that we would write."""
        finished, end, unfinished = self.path.read_bytes().rpartition(b"\n")
        try:
            lines = read_lines(io.BytesIO(finished + end))
            (_, first), *records = list(split_csv(lines, ",")) or [(1, ())]
        except ValueError:
            raise refusal(self.path, "is no longer a sweep's table in UTF-8") from None
        header = list(first)
        if header and re.match(f"{CASE}[;\t]", header[0]):
            raise refusal(self.path, "was saved with another separator than the comma")
        if header[: len(self.leading)] != self.leading or not all(header):
            raise self._foreign(1)
        self.outputs = header[len(self.leading) :]
        known = {row: number for number, row in enumerate(self.rows)}
        split = len(self.leading) - 1
        for line, cells in records:
            if not any(cells):
                continue
            row = known.get(tuple(map(_like, self.rows[0], cells[:split])))
            if row is None or not self._fits(cells[split:]):
                raise self._foreign(line)
            # Until the rows are sorted, a second try stands below the failed first.
            if row in self.solved and self.solved[row][0] in ("ok", cells[split]):
                raise self._foreign(line)
            self.solved[row] = list(cells[split:])
        # A kill can cut the last line short, perhaps in the middle of a number.
        starts = (",".join(map(str, (*self.rows[row], ""))) for row in self._unsettled)
        cut = unfinished.replace(b'"', b"")
        if unfinished and not any(
            cut.startswith(start) or start.startswith(cut)
            for start in (text.replace('"', "").encode() for text in starts)
        ):
            raise self._foreign(len(lines) + 1)

    def frame(self) -> "pd.DataFrame":
        import pandas as pd  # Workers import this package, and can do without it.

        rows = map(self._cells, sorted(self.solved))
        frame = pd.DataFrame(rows, columns=self.leading + self.outputs)
        for name in self.outputs:
            frame[name] = [float(cell or "nan") for cell in frame[name]]
        return frame

    @property
    def _unsettled(self) -> list[int]:
        return self.pending + list(self.failed)

    def _fits(self, result: Sequence[str]) -> bool:
        if len(result) != 1 + len(self.outputs):
            return False
        status, *values = result
        if status == "ok":
            return bool(values) and all(map(_NUMBER.fullmatch, values))
        return status.startswith("failed: ") and not any(values)

    def _cells(self, row: int) -> list[object]:
        cells: list[object] = [*self.rows[row], *self.solved[row]]
        return cells + [""] * (len(self.leading) + len(self.outputs) - len(cells))

    def _line(self, row: int) -> str:
        if row not in self._lines:
            status, *values = self.solved[row]
            first = [_text(v) if isinstance(v, str) else str(v) for v in self.rows[row]]
            values = values or [""] * len(self.outputs)
            self._lines[row] = ",".join([*first, _text(status), *values]) + "\n"
        return self._lines[row]

    def _foreign(self, line: int) -> ValueError:
        return refusal(
            self.path,
            f"has a line that is not this sweep's (line {line}): the table was edited, "
            "a spreadsheet rounded its inputs, or the given cases were changed",
        )


def _like(value: Value, cell: str) -> Value:
    """A cell as text or as a number, since a spreadsheet writes 80.0 as 80."""
    if isinstance(value, str):
        return cell
    try:
        return int(cell) if cell.lstrip("-").isdigit() else float(cell)
    except ValueError:
        return cell


@lru_cache
def _text(value: str) -> str:
    return csv_text([[value]], line_end="")


@contextmanager
def open_table(path: Path, design: Design) -> Iterator[Table]:
    """Begin a table or read it, and keep other sweeps from it. Nothing is changed."""
    if path.is_dir() or path.suffix.lower() != ".csv":
        raise ValueError(f"{path} cannot be a sweep's table: name a .csv file")
    path = path.resolve() if path.is_symlink() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path.with_name(f".{path.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise ValueError(f"another sweep is writing {path}") from None
    with lock:
        table = Table(path, design)
        record = path.with_name(f"{path.name}.sweep.json")
        if path.exists() and path.stat().st_size:
            _require_same(path, record, design.settings)
            table.read()
        else:
            write_atomically(record, json.dumps(design.settings, indent=2) + "\n")
        yield table


def _require_same(path: Path, side: Path, settings: Mapping[str, object]) -> None:
    try:
        saved = dict(json.loads(side.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        raise refusal(path, f"exists, with no readable {side.name} beside it") from None
    for name, value in settings.items():
        if saved.get(name) != value:
            raise refusal(
                path, f"was begun with {name} = {saved.get(name)}, not {value}"
            )


def refusal(path: Path, cause: str, advice: str = "") -> ValueError:
    return ValueError(
        f"{path} {cause}, so this sweep cannot resume it. The file is unchanged; "
        f"name another, or delete it to start again{advice}"
    )
