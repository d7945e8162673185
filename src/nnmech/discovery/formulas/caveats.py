"""What a formula says of where it holds, when it is printed and when it refuses."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from nnmech.discovery.formulas.reach import Span, widened


class Extent(NamedTuple):
    """One input's range in the data, and the stretches of it that are answered."""

    symbol: str
    seen: Span
    answered: list[Span]
    ignored: bool
    at_levels: bool  #: Whether it was set to too few levels to be answered between.

    @property
    def is_ample(self) -> bool:
        least, most = widened(*self.seen)
        return any(low <= least and most <= high for low, high in self.answered)

    def write_answered(self) -> str:
        if self.at_levels:
            return "at " + " or ".join(f"{(a + b) / 2:.4g}" for a, b in self.answered)
        return " or ".join(f"from {a:.4g} to {b:.4g}" for a, b in self.answered)

    def write_seen(self) -> str:
        if self.at_levels:
            return f"{self.symbol} {self.write_answered()}"
        return f"{self.symbol} from {self.seen[0]:g} to {self.seen[1]:g}" + "".join(
            f", but not between {below[1]:.4g} and {above[0]:.4g}"
            for below, above in pairwise(self.answered)
        )


def why_approximation_stops(extents: Iterable[Extent]) -> str:
    ranges = ", ".join(extent.write_seen() for extent in extents)
    return f"this approximation holds only for {ranges}"


def why_law_stops(extent: Extent) -> str:
    symbol, spans = extent.symbol, extent.write_answered()
    if extent.at_levels:
        return f"{symbol} has too few levels for this formula, which holds only {spans}"
    if extent.ignored:
        return f"{symbol} is known not to matter only {spans}"
    return (
        f"a correction that they cannot show could matter, unless {symbol} is {spans}"
    )


def of_approximation(
    extents: Iterable[Extent], scatter: float, error: float
) -> list[str]:
    return [
        f"An approximation, with a scatter of {100 * scatter:.2g}% "
        f"(RMS error {error:.3g}), for",
        *(f"  {extent.write_seen()}" for extent in extents),
    ]


def of_law(extents: Iterable[Extent], rivals: list[str]) -> list[str]:
    close = [
        f"{extent.symbol} {extent.write_answered()}"
        for extent in extents
        if not (extent.is_ample or extent.ignored)
    ]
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
