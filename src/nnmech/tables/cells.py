"""What one cell can hold: a number, a unit, or the mark of a missing value."""

import re
from collections.abc import Sequence

from nnmech.tables.names import tidy

_METRIC = (
    r"(?:[kMG]?(?:Pa|N|Nm|Nmm|Hz|J|W)|[mck]?m[234]?|um|kg|m?s|K|degC|deg|rad|rpm|psi"
    r"|ksi|lbf|days|cycles|percent)"
)
_OTHER = (
    r"(?:in|inch|ft|lbs?|kips?|kgf|m?bar|atm|[mµμ]?g|[nµμ]m|[µμ][sε]|min|hrs?|sec|[mk]?V"
    r"|m[AN]|kWh|ppm|dB|(?:wt|vol|at)\.? ?%|[%‰℃℉$€£¥]|[°º] ?[CF]?)"
)
_PRODUCT = r"(?:[/*·√ -]\(?[^\W\d]\S*|\^\S+)"
#: The units that can end a name, as in `h_mm`. In `T_min` the end is no unit.
UNIT_IN_NAME = rf"{_METRIC}(?:_(?:per_|sqrt_)?{_METRIC})*"
#: A unit that stands alone or after a number.
UNIT = re.compile(rf"(?:1/)?(?:{UNIT_IN_NAME}|{_OTHER})[²³⁴]?{_PRODUCT}?")

_DASHES = re.compile("[-–—−]+")
#: What spreadsheets and solvers write in place of a result.
NO_VALUE = re.compile(r"|#N/A|#NV|#[A-Z/0]+[!?]|[-+]?nan|n/a", re.I)
#: Among numbers, these mark a missing one too. Elsewhere they may be categories.
NO_NUMBER = re.compile(rf"{NO_VALUE.pattern}|na|null|none|{_DASHES.pattern}", re.I)

_QUANTITY = re.compile(
    r"(?P<currency>[$€£¥]?) ?"
    r"(?P<number>[-+]?[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?) ?(?P<unit>.*)",
    re.S,
)
#: 1.5D3 and 1D+03 are Fortran's numbers, but 1D2 is a label.
_FORTRAN = re.compile(r"^([-+]?(?:\d*\.\d*|\d+(?=.[-+])))[dD](?=[-+]?\d+$)")
_PLAIN = str.maketrans(
    dict(zip("−–－’．，μº℃℉", [*"---'.,µ°", "°C", "°F"], strict=True))
)


def _notation(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+"
    scalable = rf"\d+(?:[{decimal}]\d*)?|[{decimal}]\d+|{grouped}[{decimal}]\d*"
    # So the mark in 2.154e+03 is surely decimal.
    return re.compile(rf"[-+]?(?:(?:{scalable})(?:[eE][-+]?\d+)?|{grouped})")


NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}


def marks_for(number: str) -> str:
    """The decimal marks under which this is a number: none, one or both."""
    return "".join(mark for mark, form in NOTATIONS.items() if form.fullmatch(number))


class Exact(str):
    """A workbook's number, whose value does not depend on any decimal mark."""

    __slots__ = ()


def split_quantity(cell: str) -> tuple[str, str]:
    """The number that a cell starts with, or "", and the text after it."""
    text = tidy(cell).translate(_PLAIN)
    if not (found := _QUANTITY.fullmatch(_FORTRAN.sub(r"\1e", text))):
        return "", text
    return found["number"], found["currency"] + found["unit"]


def is_number(cell: str) -> bool:
    """Whether a cell is a number in some notation, with or without a unit."""
    if NOTATIONS["."].fullmatch(cell):  # As most are, and much quicker to tell.
        return True
    number, rest = split_quantity(cell)
    return bool(marks_for(number) and (not rest or UNIT.fullmatch(rest)))


def bare(unit: str) -> str:
    """Without the brackets around it."""
    return unit[1:-1].strip() if unit[:1] + unit[-1:] in ("[]", "()") else unit


def are_dashes(cells: Sequence[str]) -> bool:
    """Whether all that is written here is dashes, such as `-` or `[-]`."""
    given = [bare(cell) for cell in map(str.strip, cells) if cell]
    return bool(given) and all(map(_DASHES.fullmatch, given))


def are_units(cells: Sequence[str]) -> bool:
    """Whether half of these are known units, or all are words in brackets."""
    given = [cell for cell in cells if bare(cell) not in ("", "-", "1")]
    known = sum(bool(UNIT.fullmatch(bare(cell))) for cell in given)
    bracketed = [c for c in given if c != bare(c) and not is_number(bare(c))]
    return 0 < len(given) <= 2 * known or len(given) == len(set(bracketed)) > 1
