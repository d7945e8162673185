"""The record of what a table's rows were solved with, and what of it has changed."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from nnmech.files import write_atomically
from nnmech.mechanics.sweep.stamps import MADE, REWRITTEN, SCRATCH, stamp


class Sources:
    """A line for each digest that a source has had. Two mean that it has changed."""

    def __init__(self, table: Path) -> None:
        self._table = table.resolve()
        self._portable = cache(partial(portable, table=table))
        self.path = self._table.with_name(f"{table.name}.sources.jsonl")
        self._recorded: dict[str, set[str]] = {}
        #: What has been in use since `begin`.
        self._used: dict[str, set[str]] = {}
        with suppress(FileNotFoundError, ValueError, TypeError):  # Then all is new.
            lines = self.path.read_bytes().splitlines()
            _take(self._recorded, [json.loads(line) for line in lines])

    def begin(self, digests: Mapping[str, str]) -> None:
        self._used.clear()
        self.note(digests)

    def note(self, sources: Mapping[str, str]) -> list[tuple[str, str]]:
        """Keep in mind what a row used, other than the table's own files."""
        named = [
            (self._portable(name), digest)
            for name, digest in sources.items()
            if not name.startswith(str(self._table))
        ]
        _take(self._used, named)
        return named

    def add(self, sources: Mapping[str, str]) -> None:
        """Record what a new row used."""
        self._append(self.note(sources))

    def settle(self, all_agree: bool) -> None:
        """Record what is in use. A change stays until every row is found to agree."""
        used = [(name, digest) for name, had in self._used.items() for digest in had]
        if all_agree:
            self._recorded.clear()
            write_atomically(self.path, _take(self._recorded, used))
        else:
            self._append([(name, "unchecked") for name in self.changed()] + used)

    @property
    def missing(self) -> bool:
        return not self._recorded

    @property
    def mixed(self) -> set[str]:
        """The sources that were not the same for all rows."""
        return {name for name, had in self._recorded.items() if _differ(had)}

    @property
    def edited(self) -> set[str]:
        """The sources that have changed while in use."""
        return {name for name, had in self._used.items() if _differ(had)}

    def changed(self) -> list[str]:
        """What differs now from the record."""
        now = dict(self._used)
        for name, had in self._recorded.items():
            if name not in now and had - {MADE, SCRATCH, REWRITTEN}:
                path = self._table.parent / os.path.expanduser(name)  # noqa: PTH111
                digest = stamp(name if name.startswith("$") else str(path))
                # What a solve made, a solve can make again.
                now[name] = {digest} if digest or MADE not in had else set()
        return sorted(
            name
            for name, has in now.items()
            if _differ(has | self._recorded.get(name, {"none"}))
            and (name in self._recorded or has - {MADE, REWRITTEN})
        )

    def _append(self, sources: Iterable[tuple[str, str]]) -> None:
        if lines := _take(self._recorded, sources):
            with self.path.open("a", encoding="utf-8") as file:
                file.write(lines)


def portable(name: str, table: Path) -> str:
    """An absolute path, as it stays when a study is moved or goes to another user."""
    if not os.path.isabs(name):  # noqa: PTH117, since most texts are not paths.
        return name
    path, folder = Path(name), table.resolve().parent
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111, as there may be none.
    near = [above for above in folder.parents if not home.is_relative_to(above)]
    if any(map(path.is_relative_to, [folder, *near])):
        return Path(os.path.relpath(path, folder)).as_posix()
    if path.is_relative_to(home):
        return f"~/{path.relative_to(home).as_posix()}"
    return name


def _differ(digests: set[str]) -> bool:
    return SCRATCH not in digests and len(digests - {MADE}) > 1


def _take(known: dict[str, set[str]], sources: Iterable[tuple[str, str]]) -> str:
    """Add digests to those known, and return a line for each that is new."""
    lines = ""
    for name, digest in sources:
        if digest not in known.setdefault(name, set()):
            known[name].add(digest)
            lines += json.dumps([name, digest]) + "\n"
    return lines
