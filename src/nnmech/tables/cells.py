"""What one cell can hold: a number, a unit, or the mark of a missing value."""

import re

from nnmech.tables.names import tidy

_METRIC = (
    r"(?:[kMG]?(?:Pa|N|Nm|Nmm|Hz|J|W)|[mck]?m[234]?|um|kg|m?s|K|degC|deg|rad|rpm|psi"
    r"|ksi|lbf|days|cycles|percent)"
)
_OTHER = (
    r"(?:in|inch|ft|lbs?|kips?|kgf|m?bar|atm|[mµμ]?g|[nµμ]m|[µμ][sε]|min|hrs?|sec|[mk]?V"
    r"|m[AN]|kWh|ppm|dB|(?:wt|vol|at)\.? ?%|[%‰℃℉$€£¥]|[°º] ?[CF]?)"
)
#: The units that can end a name, as in `h_mm`. In `T_min` the end is no unit.
UNIT_IN_NAME = rf"{_METRIC}(?:_(?:per_|sqrt_)?{_METRIC})*"
#: A unit that stands alone or after a number.
UNIT = re.compile(rf"(?:1/)?(?:{UNIT_IN_NAME}|{_OTHER})[²³⁴]?(?:[/*·^√ -]\S+)?")

#: What spreadsheets and solvers write in place of a result.
NO_VALUE = re.compile(r"|#N/A|#NV|#[A-Z/0]+[!?]|[-+]?nan|n/a", re.I)

_QUANTITY = re.compile(
    r"(?P<currency>[$€£¥]?) ?"
    r"(?P<number>[-+]?[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?) ?(?P<unit>.*)"
)
#: 1.5D3 and 1D+03 are Fortran's numbers, but 1D2 is a label.
_FORTRAN = re.compile(r"^([-+]?(?:\d*\.\d*|\d+(?=.[-+])))[dD](?=[-+]?\d+$)")
_PLAIN = str.maketrans(
    dict(zip("−–－’．，μº℃℉", [*"---'.,µ°", "°C", "°F"], strict=True))
)


def _notation(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+"
    return re.compile(
        rf"[-+]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    )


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
    number, rest = split_quantity(cell)
    return bool(marks_for(number) and (not rest or UNIT.fullmatch(rest)))


def is_unit(cell: str) -> bool:
    """Whether a cell could stand in a row of units."""
    return bool(re.fullmatch(rf"\[.*\]|\(.*\)|-|{UNIT.pattern}", cell.strip()))
