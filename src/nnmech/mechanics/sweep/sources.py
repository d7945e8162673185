"""The record of what a table's rows were solved with, and what of it has changed."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from nnmech.files import write_atomically
from nnmech.mechanics.sweep.watching import MADE, REWRITTEN, stamp


class Sources:
    """A line for each digest that a source has had. Two mean that it has changed."""

    def __init__(self, table: Path) -> None:
        self._table = table.resolve()
        self.path = self._table.with_name(f"{table.name}.sources.jsonl")
        self._digests: dict[str, set[str]] = {}
        with suppress(FileNotFoundError, ValueError, TypeError):  # Then all is new.
            lines = self.path.read_bytes().splitlines()
            for name, digest in [json.loads(line) for line in lines]:
                self._digests.setdefault(name, set()).add(digest)

    def add(self, sources: Mapping[str, str]) -> None:
        if lines := self._take(sources):
            with self.path.open("a", encoding="utf-8") as file:
                file.write(lines)

    def replace(self, sources: Mapping[str, str]) -> None:
        self._digests.clear()
        write_atomically(self.path, self._take(sources))

    @property
    def mixed(self) -> set[str]:
        """The sources that were not the same for all rows."""
        return {name for name, had in self._digests.items() if len(had - {MADE}) > 1}

    def changed(self, in_use: Mapping[str, str]) -> list[str]:
        """What differs now, given the sources of some rows that were solved again."""
        now = self._named(in_use)
        for name in self._digests.keys() - now.keys():
            if not self._digests[name] <= {MADE, REWRITTEN}:
                path = name if name.startswith("$") else self._table.parent / name
                now[name] = stamp(str(path))
        return sorted(
            name
            for name, digest in now.items()
            if len({digest, *self._digests.get(name, ())} - {MADE}) > 1
            or (name not in self._digests and digest not in (MADE, REWRITTEN))
        )

    def _take(self, sources: Mapping[str, str]) -> str:
        lines = ""
        for name, digest in self._named(sources).items():
            if digest not in self._digests.setdefault(name, set()):
                self._digests[name].add(digest)
                lines += json.dumps([name, digest]) + "\n"
        return lines

    def _named(self, sources: Mapping[str, str]) -> dict[str, str]:
        """Without the table's own files, and named so that its folder can be moved."""
        folder = str(self._table).removesuffix(self._table.name)
        return {
            name.removeprefix(folder): digest
            for name, digest in sources.items()
            if not name.startswith(str(self._table))
        }
