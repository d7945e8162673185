"""A sweep's table on disk, which is also its record of what has been solved."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from nnmech.files import write_atomically
from nnmech.mechanics.design import CASE, STATUS, Design, check_text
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

    @property
    def pending(self) -> list[int]:
        return [row for row in range(len(self.rows)) if row not in self.solved]

    def add(self, row: int, status: str, outputs: Mapping[str, float]) -> None:
        if outputs and not self.outputs:
            if clash := outputs.keys() & self.leading:
                raise ValueError(f'the output "{min(clash)}" has the name of an input')
            self.outputs = [check_text(name, "an output's name") for name in outputs]
            self.rewrite()
        if outputs and outputs.keys() != set(self.outputs):
            raise ValueError(
                f"case {self.rows[row][0]} gave the outputs {', '.join(outputs)}, but "
                f"{self.path} has {', '.join(self.outputs)}; "
                "every case must give the same"
            )
        self.solved[row] = [
            status,
            *(repr(outputs[n]) for n in self.outputs if outputs),
        ]
        with self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(csv_text([self._cells(row)]))

    def rewrite(self) -> None:
        """Write the solved rows in order, unless the file has them so already."""
        text = csv_text(
            [self.leading + self.outputs, *map(self._cells, sorted(self.solved))]
        )
        if not self.path.exists() or self.path.read_bytes() != text.encode():
            write_atomically(self.path, text)

    def read(self) -> None:
        """Take over the file's rows, if every line of it is one that we would write."""
        finished, end, unfinished = self.path.read_bytes().rpartition(b"\n")
        try:
            lines = read_lines(io.BytesIO(finished + end))
            (_, first), *records = list(split_csv(lines, ",")) or [(1, ())]
        except ValueError:
            raise _refusal(self.path, "is no longer a sweep's table in UTF-8") from None
        header = list(first)
        if header[: len(self.leading)] != self.leading or not all(header):
            raise self._foreign(1)
        self.outputs = header[len(self.leading) :]
        known = {tuple(map(str, row)): number for number, row in enumerate(self.rows)}
        split = len(self.leading) - 1
        for line, cells in records:
            row = known.get(tuple(cells[:split]))
            if row is not None and row not in self.solved and self._fits(cells[split:]):
                self.solved[row] = list(cells[split:])
            elif cells:
                raise self._foreign(line)
        # A kill can cut the last line short, perhaps in the middle of a number.
        starts = (",".join(map(str, (*self.rows[row], ""))) for row in self.pending)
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

    def _foreign(self, line: int) -> ValueError:
        return _refusal(
            self.path, f"has been edited or replaced (line {line} is not this sweep's)"
        )


@contextmanager
def open_table(path: Path, design: Design, function: str) -> Iterator[Table]:
    """Begin a table or resume it, and leave its rows in order however the work ends."""
    if path.is_dir() or path.suffix.lower() != ".csv":
        raise ValueError(f"{path} cannot be a sweep's table: name a .csv file")
    path = path.resolve() if path.is_symlink() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    settings = {**asdict(design), "inputs": design.inputs, "function": function}
    side = path.with_name(f"{path.name}.sweep.json")
    try:
        lock = FileLock(path.with_name(f".{path.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise ValueError(f"another sweep is writing {path}") from None
    with lock:
        table = Table(path, design)
        if path.exists() and path.stat().st_size:
            _require_same(path, side, settings)
            table.read()
        else:
            write_atomically(side, json.dumps(settings, indent=2) + "\n")
        table.rewrite()
        try:
            yield table
        finally:
            table.rewrite()


def _require_same(path: Path, side: Path, settings: Mapping[str, object]) -> None:
    try:
        saved = dict(json.loads(side.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        raise _refusal(
            path, f"exists, with no readable {side.name} beside it"
        ) from None
    for name, value in settings.items():
        if saved.get(name) != value:
            change = f"{name} = {saved.get(name)}, not {value}"
            if name == "function":
                change = "another function or solver, or another version of it"
            raise _refusal(path, f"was begun with {change}")


def _refusal(path: Path, cause: str) -> ValueError:
    return ValueError(
        f"{path} {cause}, so this sweep cannot resume it. The file is unchanged; "
        "name another, or delete it to start again"
    )
