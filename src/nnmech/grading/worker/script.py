"""A student's file as a list of statements, whatever is wrong with some of them."""

import __future__

import ast
import linecache
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

from nnmech.grading.worker import magics
from nnmech.grading.worker.diagnosis import Failure, syntax_failure

_TOP_LEVEL = re.compile(r"(?!(else|elif|except|finally)\b)[^\W\d]|@")
_LINE_END = re.compile(r"\r\n|\r|\n")
_ESCAPED = re.compile(r"^\s*[%!]", re.MULTILINE)
#: Annotations stay unevaluated, so a wrong one cannot cost a right answer.
_FLAGS = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


@dataclass(eq=False)
class Statement:
    """One top-level statement, or a stretch of lines that is not Python."""

    place: str  #: The file's name and, in a notebook, the cell's number.
    line: int
    node: ast.stmt | None = None
    code: CodeType | None = None
    under_main: bool = False  #: Whether it is under `if __name__ == "__main__":`.
    unreadable: Failure | None = None
    text: str = ""  #: Of unreadable lines.

    @property
    def where(self) -> str:
        return f"{self.place}, line {self.line}"


def needs_ipython(name: str, place: str, code: str) -> bool:
    """Whether a cell is not plain Python, or a script has magics as well."""
    may_have_magics = place != name or _ESCAPED.search(code)
    return bool(may_have_magics) and isinstance(_parse(place, code), SyntaxError)


def read_file(name: str, cells: Mapping[str, str]) -> list[Statement]:
    """The statements of a script or a notebook, under the student's line numbers."""
    statements: list[Statement] = []
    for place, code in cells.items():
        lines = [f"{line}\n" for line in _lines(code)]
        linecache.cache[place] = (len(code), None, lines, place)
        statements += _read(name, place, code)
    return statements


def _lines(code: str) -> list[str]:
    return _LINE_END.split(code)


@lru_cache(maxsize=1024)
def _parse(place: str, code: str) -> list[ast.stmt] | SyntaxError:
    try:
        # Not under the file's name, or Python would quote what the disk has there.
        return ast.parse(code).body
    except (RecursionError, MemoryError, ValueError) as error:
        return SyntaxError(str(error) or "too deeply nested")
    except SyntaxError as error:
        return error


def _read(name: str, place: str, code: str) -> Iterator[Statement]:
    if needs_ipython(name, place, code):
        # Python will say what is wrong, as it does in a web page, which has no IPython.
        with suppress(SyntaxError, RuntimeError, ModuleNotFoundError):
            code = magics.transform(code)
    nodes = _parse(place, code)
    for node in _pieces(place, code) if isinstance(nodes, SyntaxError) else nodes:
        if isinstance(node, Statement):
            yield node
        elif (inner := magics.python_for(node)) is not None:
            yield from _read(name, place, "\n" * (node.lineno - 1) + inner)
        else:
            yield from _statements(place, node)


def _statements(place: str, node: ast.stmt, main: bool = False) -> Iterator[Statement]:
    match node:
        case ast.If(
            ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]),
            body,
            [],
        ):
            for inner in body:
                yield from _statements(place, inner, True)
        case ast.Import([_, _, *_] as names):  # One may be missing, and not be needed.
            for name in names:
                single = ast.copy_location(ast.Import([name]), node)
                yield from _statements(place, single, main)
        case _:
            try:
                code = compile(ast.Module([node], []), place, "exec", _FLAGS)
            except SyntaxError as error:  # Such as a `return` outside a function.
                yield _unreadable(place, node.lineno, ast.unparse(node), error)
            else:
                yield Statement(place, node.lineno, node, code, main)


def _pieces(place: str, code: str) -> Iterator[ast.stmt | Statement]:
    """Read piece by piece, so that a slip in one function does not cost the others."""
    lines = _lines(code)
    starts = [n for n, line in enumerate(lines) if n == 0 or _TOP_LEVEL.match(line)]
    ends = [*starts[1:], len(lines)]
    piece = 0
    while piece < len(starts):
        start = starts[piece]
        # A decorator, a long string or an open bracket runs on into later pieces.
        for more, end in enumerate(ends[piece : piece + 30]):
            nodes = _parse(place, "\n" * start + "\n".join(lines[start:end]))
            if not isinstance(nodes, SyntaxError):
                yield from nodes
                piece += more
                break
            error = nodes
        else:
            text = "\n".join(lines[start : ends[piece]])
            yield _unreadable(place, start + 1, text, error)
        piece += 1


def _unreadable(place: str, line: int, text: str, error: SyntaxError) -> Statement:
    failure = syntax_failure(error, place, error.lineno or line, text)
    return Statement(place, line, unreadable=failure, text=text)
