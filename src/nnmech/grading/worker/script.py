"""A student's file as a list of statements, whatever is wrong with some of them."""

import ast
import linecache
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

#: IPython's additions: `%time f()`, `!pip list`, `files = !ls` and `np.tanh?`.
_MAGIC = re.compile(
    r"(?P<indent>\s*)"
    r"(?:%time\s+(?P<timed>.+)|(?:[\w, ]+=\s*)?[%!?].*"
    r"|[\w.]+\?+\s*|(?:pip|conda|cd) .*)"
)
#: Cell magics under which the rest of the cell is Python.
_PYTHON_CELL = re.compile(r"\s*%%(time|timeit|capture|prun|writefile|file)\b")
_TOP_LEVEL = re.compile(r"(?!(else|elif|except|finally)\b)[A-Za-z_@]")


@dataclass
class Statement:
    """One top-level statement, or a stretch of lines that is not Python."""

    place: str  #: The file's name and, in a notebook, the cell's number.
    line: int
    node: ast.stmt | None = None
    error: str = ""  #: Why it cannot be read, or why it failed when it ran.
    #: For unreadable lines: the names that they were evidently meant to define.
    meant: set[str] = field(default_factory=set)
    meant_as_function: bool = False

    @property
    def where(self) -> str:
        return f"{self.place}, line {self.line}"


def read_cell(place: str, code: str) -> list[Statement]:
    """The statements of a file or cell, under the student's own line numbers."""
    lines = re.split(r"\r\n|\r|\n", code.replace("\0", ""))
    linecache.cache[place] = (len(code), None, [f"{line}\n" for line in lines], place)
    if code.lstrip().startswith("%%") and not _PYTHON_CELL.match(code):
        return []
    try:
        return _parse(place, lines, 0, len(lines))
    except SyntaxError:
        return list(_parse_in_pieces(place, lines))


def _parse(place: str, lines: list[str], start: int, end: int) -> list[Statement]:
    while True:
        try:
            tree = ast.parse("\n" * start + "\n".join(lines[start:end]), place)
        except (RecursionError, MemoryError, ValueError) as error:
            raise SyntaxError(str(error) or "too deeply nested") from None
        except SyntaxError as error:
            # Only a line that Python refuses can be a magic: `% 2` may continue a sum.
            number = min(error.lineno or 1, len(lines)) - 1
            if not (magic := _MAGIC.fullmatch(lines[number])):
                raise
            lines[number] = magic["indent"] + (magic["timed"] or "pass")
        else:
            return [Statement(place, node.lineno, node) for node in tree.body]


def _parse_in_pieces(place: str, lines: list[str]) -> Iterator[Statement]:
    """Read piece by piece, so that a slip in one function does not cost the others."""
    starts = [n for n, line in enumerate(lines) if n == 0 or _TOP_LEVEL.match(line)]
    ends = [*starts[1:], len(lines)]
    piece = 0
    while piece < len(starts):
        start, errors = starts[piece], []
        # A decorator, a long string or an open bracket runs on into later pieces.
        for end in ends[piece : piece + 30]:
            try:
                yield from _parse(place, lines, start, end)
            except SyntaxError as error:
                errors.append(error)
            else:
                piece += len(errors)
                break
        else:
            yield _unreadable(place, lines, start, errors[0])
        piece += 1


def _unreadable(
    place: str, lines: list[str], start: int, error: SyntaxError
) -> Statement:
    number = min(error.lineno or start + 1, len(lines))
    text = f"{place}, line {number}: {lines[number - 1].strip()[:200]}"
    name = re.match(r"(?:def|class)\s+(\w+)|(\w+)\s*=", lines[start])
    return Statement(
        place,
        start + 1,
        error=f"{text}\n{type(error).__name__}: {error.msg}",
        meant={name[1] or name[2]} if name else set(),
        meant_as_function=bool(name and name[1]),
    )
