"""Writing formulas and laws, as Python and as LaTeX."""

import keyword
import re
import unicodedata
from collections.abc import Iterable, Sequence
from fractions import Fraction

_GREEK = re.compile(
    "alpha|beta|[Gg]amma|[Dd]elta|epsilon|zeta|eta|[Tt]heta|kappa|[Ll]ambda|mu|nu|xi"
    "|rho|[Ss]igma|tau|[Pp]hi|chi|[Pp]si|[Oo]mega"
)


def write_sum(terms: Iterable[str]) -> str:
    """Join terms that may start with a minus sign."""
    first, *rest = [*terms] or ["0"]
    signed = (f"- {term[1:]}" if term[0] == "-" else f"+ {term}" for term in rest)
    return " ".join([first, *signed])


def write_term(
    constant: float,
    above: Sequence[str],
    below: Sequence[str] = (),
    *,
    latex: bool,
    exact: bool = False,
) -> str:
    """A constant times some factors, over others. A constant of 1 is left out."""
    number, times = write_number(constant, latex, exact), r"\," if latex else "*"
    top, bottom = times.join(above), times.join(below)
    if latex and below:
        top = rf"\frac{{{top or 1}}}{{{bottom}}}"
    if not top:
        text = number
    elif number in ("1", "-1"):
        text = number[:-1] + top
    else:
        text = number + times + top
    if latex or not below:
        return text
    outside = bottom.replace("**", "")
    while (shorter := re.sub(r"\([^()]*\)", "", outside)) != outside:
        outside = shorter
    return f"{text}/({bottom})" if "*" in outside else f"{text}/{bottom}"


def write_power(base: str, exponent: float, latex: bool, braces: bool = True) -> str:
    """A positive power. LaTeX can do without `braces` for an exponent of one digit."""
    power = _write_exponent(exponent)
    if power == "1":
        return base
    if latex:
        return f"{base}^{{{power}}}" if braces else f"{base}^{power}"
    return f"{base}**({power})" if "/" in power else f"{base}**{power}"


def write_number(value: float, latex: bool, exact: bool = False) -> str:
    """Four significant digits or, to be `exact`, as many more as the value has."""
    texts = (f"{value:.{digits}g}" for digits in range(4, 18))
    text = next((t for t in texts if not exact or float(t) == value), str(value))
    digits, _, power = text.partition("e")
    return rf"{digits} \times 10^{{{int(power)}}}" if latex and power else text


def own_names(data: object) -> tuple[str, ...]:
    """A data frame's column names or a series' name. An array has none."""
    name = getattr(data, "name", None)
    return tuple(map(str, getattr(data, "columns", () if name is None else [name])))


def python_names(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """A different Python name for each: `h [mm]` becomes `h_mm`, `lambda` `lambda_`."""
    reserved, chosen = {*keyword.kwlist, *taken}, list[str]()
    for name in names:
        letters = unicodedata.normalize("NFKC", name)  # As Python itself reads them.
        word = "_".join(
            "".join(c if f"_{c}".isidentifier() else " " for c in letters).split()
        )
        word = word if word.isidentifier() else f"x{word}"
        while word in reserved or word in chosen or (word != name and word in names):
            word += "_"
        chosen.append(word)
    return chosen


def latex_name(name: str) -> str:
    """A letter stays a letter, `rho` becomes ρ, and anything else is set as text."""
    if _GREEK.fullmatch(name):
        return rf"{{\{name}}}"
    if len(name) == 1 and name.isalpha():
        return name
    # Only these are special in text. MathJax knows no escapes for them there.
    plain = re.sub(r"[\\{}$%#&^~_<>]", " ", name)
    return rf"\text{{{plain}}}"


def _write_exponent(exponent: float) -> str:
    """As a handbook would: 2, 0.8, 1/7 or 1.852."""
    fraction = Fraction(exponent).limit_denominator(12)
    if float(fraction) == exponent and round(exponent, 2) != exponent:
        return str(fraction)
    return f"{exponent:.10g}"
