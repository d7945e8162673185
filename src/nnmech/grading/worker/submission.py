"""Inside a worker: a submission's files, and the versions of an answer among them."""

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from enum import IntEnum
from functools import cached_property
from itertools import islice, product
from pathlib import Path, PurePosixPath

from nnmech.copies import BY_A_BROWSER, BY_CANVAS
from nnmech.grading.worker.magics import file_included, file_written
from nnmech.grading.worker.script import Statement, read_file
from nnmech.grading.worker.slicing import Script

#: What a course site or a browser adds to a name: `-1`, ` (1)`, or `.txt` after `.py`.
_ADDED = re.compile(rf"({BY_CANVAS}|{BY_A_BROWSER})(?=\.\w+$)|(?<=\.py)\.txt$")
_IMPORT = re.compile(r"(?:import|from|%run) (.*)")
_WORD = re.compile(r"\w+")
_OPENINGS = ("def ", "class ", "if __")
_MOST_VERSIONS = 100


class Rank(IntEnum):
    """How much a statement that binds a name looks like an answer."""

    BLANK = 0
    IMPORT = 1
    VARIABLE = 2
    DEFINITION = 3


class Submission:
    """The files. What the code may open or import is written to the current folder."""

    def __init__(self, files: Mapping[str, Mapping[str, str]]) -> None:
        self.files, self.root = files, Path.cwd()
        self._stored: set[str] = set()
        self.has_data = False  #: Whether the code names a data file.

    def store(self, name: str, data: bytes) -> None:
        """Write a data file, or its next part."""
        stem = PurePosixPath(name).stem
        self.has_data |= any(stem in c for f in self.files.values() for c in f.values())
        self._write(name, data)

    def lay_out(self) -> None:
        """Write the scripts, and restore the names that were changed on the way."""
        for name, cells in self.files.items():
            if len(self.files) > 1 and name in cells and name not in self._stored:
                self._write(name, cells[name].encode(errors="replace"))
        for name in sorted(self._stored, reverse=True):
            if (original := _ADDED.sub("", name)) not in self._stored:
                with suppress(OSError):
                    self._write(original, (self.root / name).read_bytes())

    def folder(self, name: str) -> Path:
        """The folder that a file stands in."""
        folder = self.root / PurePosixPath(name).parent
        with suppress(OSError, ValueError):
            folder.mkdir(parents=True, exist_ok=True)
            return folder
        return self.root

    @cached_property
    def scripts(self) -> dict[str, Script]:
        """By the file's name. A script that a notebook writes is one too."""
        scripts = {}
        for name, cells in self.files.items():
            script = Script(list(self._statements(name, cells)))
            for statement in script.statements:
                target, text = file_written(statement.node) or ("", "")
                if target.endswith(".py"):
                    code = {statement.place: "\n" * statement.line + text}
                    scripts[statement.place] = Script(read_file(name, code))
            scripts[name] = script
        return scripts

    @cached_property
    def modules(self) -> set[str]:
        """Every name under which an import could find something of the student's."""
        names = (PurePosixPath(_ADDED.sub("", name)) for name in self.files)
        return {"", *(part for n in names for part in (*n.parent.parts, n.stem))}

    def is_imported(self, name: str) -> bool:
        """Whether another file seems to import or run this one."""
        stem = PurePosixPath(_ADDED.sub("", name)).stem
        others = (
            code for n, f in self.files.items() if n != name for code in f.values()
        )
        lines = (line for code in others for line in _IMPORT.findall(code))
        return any(stem in _WORD.findall(line) for line in lines)

    def versions(self, names: Mapping[str, str]) -> list[dict[str, str]]:
        """Each way to take `names` from the files, as the file for each name.

        A file gives all that it has, and others fill its gaps.
        """
        rivals = {n: files for n in names if (files := self._rivals(n, names[n]))}
        choices = (
            choice
            for file in dict.fromkeys(f for files in rivals.values() for f in files)
            for choice in product(
                *([file] if file in f else f for f in rivals.values())
            )
        )
        different = dict.fromkeys(islice(choices, _MOST_VERSIONS))
        return [dict(zip(rivals, one, strict=True)) for one in different] or [{}]

    def similar(self, name: str, others: Mapping[str, str]) -> Statement | None:
        """A definition whose name looks like a misspelling, and is not in `others`."""
        defined = {
            _plain(statement.node.name): statement
            for script in self.scripts.values()
            for statement in script.statements
            if isinstance(statement.node, ast.FunctionDef | ast.ClassDef)
            and statement.node.name not in others
            and rank(statement, name, "")
        }
        close = get_close_matches(_plain(name), defined, 1, 0.85)
        return defined[close[0]] if close else None

    def _statements(self, name: str, cells: Mapping[str, str]) -> Iterator[Statement]:
        """Those of a file, with the ones that `%run -i` brings in where it stands."""
        folder, written = posixpath.dirname(name), dict[str, str]()
        for statement in read_file(name, cells):
            written.update(filter(None, [file_written(statement.node)]))
            target = file_included(statement.node)
            path = posixpath.normpath(posixpath.join(folder, target or ""))
            if target and target not in written and path in self.files:
                yield from read_file(path, self.files[path])
            else:
                yield statement

    def _rivals(self, name: str, blank: str) -> list[str]:
        """The files that have an answer, or else the one that comes nearest to it."""
        ranks = {
            file: max(rank(s, name, blank) for s in binders)
            for file, script in reversed(self.scripts.items())
            if (binders := [s for s in script.statements if name in script.binds(s)])
        }
        ordered = sorted(ranks, key=ranks.__getitem__, reverse=True)
        # A blank that is followed by a syntax error may be an answer, badly indented.
        ordered.sort(
            key=lambda f: not ranks[f] and not slip_after(self.scripts[f], name)
        )
        return [f for f in ordered if ranks[f] > Rank.IMPORT] or ordered[:1]

    def _write(self, name: str, data: bytes) -> None:
        # A name may not suit this system. Code that misses the file raises a doubt.
        with suppress(OSError, ValueError):
            path = self.folder(name) / PurePosixPath(name).name
            with path.open("ab" if name in self._stored else "wb") as file:
                file.write(data)
            self._stored.add(name)


def rank(statement: Statement, name: str, blank: str) -> Rank:
    """For a statement that binds `name`, which the starter has as `blank`."""
    match node := statement.node:
        case ast.FunctionDef() | ast.ClassDef():
            return Rank.BLANK if _is_blank(node, blank) else Rank.DEFINITION
        case ast.Import() | ast.ImportFrom():
            return Rank.IMPORT
        case ast.Assign(value=ast.Lambda()):
            return Rank.DEFINITION
        case None if re.search(rf"(def|class)\s+{name}\b", statement.text):
            return Rank.DEFINITION
    return Rank.VARIABLE


def slip_after(script: Script, name: str) -> Statement | None:
    """Unreadable lines that follow the definition of `name`, and define nothing."""
    slip, definition = None, None
    for statement in script.statements:
        if isinstance(statement.node, ast.FunctionDef | ast.ClassDef):
            definition = statement if statement.node.name == name else None
            slip = None if definition else slip
        elif statement.under_main or statement.text.startswith(_OPENINGS):
            definition = None
        elif (
            statement.unreadable and definition and definition.place == statement.place
        ):
            slip = slip or statement
    return slip


def _is_blank(node: ast.FunctionDef | ast.ClassDef, blank: str) -> bool:
    if ast.unparse(node) == blank:
        return True
    if isinstance(node, ast.FunctionDef):
        code = node.body[1:] if ast.get_docstring(node) else node.body
        return all(isinstance(line, ast.Pass | ast.Raise) for line in code)
    to_write = {
        method.name: ast.unparse(method)
        for method in ast.walk(ast.parse(blank))
        if isinstance(method, ast.FunctionDef)
        and "raise NotImplementedError" in ast.unparse(method)
    }
    methods = [m for m in node.body if isinstance(m, ast.FunctionDef)]
    blanks = [_is_blank(m, to_write[m.name]) for m in methods if m.name in to_write]
    return bool(blanks) and len(blanks) >= len(to_write) and all(blanks)


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
