"""What a formula says of where it holds, when it is printed and when it refuses."""

from itertools import pairwise
from typing import TYPE_CHECKING

from nnmech.discovery.formulas.reach import widened

if TYPE_CHECKING:
    from nnmech.discovery.formulas.formula import Formula


def _write_limits(formula: "Formula", name: str) -> str:
    spans = (f"from {low:.4g} to {high:.4g}" for low, high in formula.limits[name])
    return " or ".join(spans)


def _write_ranges(formula: "Formula") -> list[str]:
    return [
        f"{formula.symbols[name]} from {low:g} to {high:g}"
        + "".join(
            f", but not between {below[1]:.4g} and {above[0]:.4g}"
            for below, above in pairwise(formula.limits[name])
        )
        for name, (low, high) in formula.ranges.items()
    ]


def why_limited(formula: "Formula", name: str) -> str:
    if formula.approximate:
        return f"this approximation holds only for {', '.join(_write_ranges(formula))}"
    symbol, spans = formula.symbols[name], _write_limits(formula, name)
    if name in formula.ignored:
        return f"{symbol} is known not to matter only {spans}"
    return (
        f"a correction that they cannot show could matter, unless {symbol} is {spans}"
    )


def doubts(formula: "Formula") -> list[str]:
    if formula.approximate:
        return [
            f"An approximation, with a scatter of {100 * formula.scatter:.2g}% "
            f"(RMS error {formula.error:.3g}), for",
            *(f"  {text}" for text in _write_ranges(formula)),
        ]
    rivals = [rival.python() for rival in formula.parting_rivals()[:3]]
    close = []
    for name, spans in formula.limits.items():
        least, most = widened(*formula.ranges[name])
        ample = any(low <= least and most <= high for low, high in spans)
        if not (ample or name in formula.ignored):
            close.append(f"{formula.symbols[name]} {_write_limits(formula, name)}")
    lists = {
        "The data cannot tell it from these, which part ways outside them:": rivals,
        "The data could hide a correction, so it holds only for": close,
    }
    return [
        line
        for heading, items in lists.items()
        if items
        for line in (heading, *(f"  {item}" for item in items))
    ]
