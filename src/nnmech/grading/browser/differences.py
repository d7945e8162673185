"""What in an answer may fare otherwise in the page than on a computer that marks it."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator

from nnmech.grading.results import ExerciseResult
from nnmech.grading.worker.script import needs_ipython
from nnmech.grading.worker.supervision import OutOfTime

NO_MAGICS = "Lines that begin with % or ! work only in a local install."
#: What `integers` cannot widen, and what NumPy says when the two sizes meet.
_NARROW = re.compile(
    r"\.astype\(\s*[\"']?(int|np\.int_)\b|np\.[rc]_\[|random\.randint\("
    r"|\bmaxsize\b(?!=)|iinfo\((int|np\.int_)\)|dtype *[!=]= *[\"']?int\b"
    r"|issubdtype\(.*, *int\)|to dtype\('int32'\)|bounds for int32|convert to C long"
)
_TRAPS = re.compile(
    r"(seterr|errstate)\([^)]*[\"'](raise|call)|FloatingPointError|RuntimeWarning"
    r"|(simplefilter|filterwarnings|catch_warnings)\([^)]*(error|record)"
)
_NO_TRAPS = (
    "In the page NumPy cannot notice an overflow or a division by zero, so it neither "
    "warns nor raises FloatingPointError. Where it can, your code may do otherwise."
)
_NEW_SYNTAX = (
    "The page has a newer Python than your instructor may have. Python 3.11 cannot "
    "read an f-string with its own quote or a backslash between the braces, type "
    "parameters, a t-string, or several errors after except without brackets."
)
_NEWER_NAMES = re.compile(
    r"\b(itertools|math|np|numpy)(\.| import .*\b)(batched|sumprod|fma|matvec|vecmat)\b"
)
_NEW_FUNCTIONS = (
    "The page has a newer Python and NumPy than your instructor may have. Do without "
    "batched, sumprod, fma, matvec and vecmat."
)
#: The doubts that hold even if every check passes.
MAY_LOWER = frozenset({_NO_TRAPS, _NEW_SYNTAX, _NEW_FUNCTIONS})


def doubts_in_the_page(name: str, code: str, result: ExerciseResult) -> Iterator[str]:
    errors = [one.error for one in result.checks if one.outcome == "failed"]
    statements = re.sub(r"(?m)^\s*#.*", "", code)
    if needs_ipython(name, name, code):
        yield NO_MAGICS
    if any(OutOfTime.__name__ in error for error in errors):
        yield "If the code is only slow, a local install may finish it in time."
    if not result.started:
        return
    if errors and any(map(_NARROW.search, [statements, *errors])):
        yield (
            "In the page some whole numbers, such as sys.maxsize and those from "
            "astype(int), have 32 bits and end at two thousand million. Floats do not."
        )
    if errors and re.search("longdouble|float128", statements):
        yield "In the page, NumPy's longdouble is not the same as on most computers."
    if _TRAPS.search(statements):
        yield _NO_TRAPS
    if _is_newer_python(code):
        yield _NEW_SYNTAX
    if _NEWER_NAMES.search(statements):
        yield _NEW_FUNCTIONS


def _is_newer_python(code: str) -> bool:
    try:
        ast.parse(code)
    except (SyntaxError, RecursionError, MemoryError, ValueError):
        return False
    try:
        ast.parse(code, feature_version=(3, 11))
    except SyntaxError:
        return True
    # That does not look into f-strings.
    quotes: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        kind = tokenize.tok_name[token.type]
        if kind == "FSTRING_END":
            quotes.pop()
        elif quotes and kind != "FSTRING_MIDDLE":
            broken = kind == "NL" and any(len(quote) == 1 for quote in quotes)
            signs = (*quotes, "\\")
            if broken or kind == "COMMENT" or any(s in token.string for s in signs):
                return True
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("fFrR"))
    return False
