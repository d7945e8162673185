"""Physics checks: search a model's whole domain for a place where it breaks a rule."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from textwrap import wrap
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nnmech.nn.arrays import Array
from nnmech.surrogate.columns import Column
from nnmech.surrogate.domain.ranges import Domain
from nnmech.surrogate.splits import Mask
from nnmech.tables.names import require_columns

#: The step over which a rise or fall is measured, as a share of the input's range.
STEP = 0.005
POINTS = 10_000


@dataclass(frozen=True)
class Check:
    """A rule, from :func:`rises_with`, :func:`falls_with` or :func:`stays_positive`."""

    sign: int  #: 1 if the value or slope must be positive, −1 if negative.
    input: str | None = None  #: The input that the slope is along.
    target: str | None = None  #: The target; None for each of them.

    def __str__(self) -> str:
        verb = "rises" if self.sign > 0 else "falls"
        rule = "stays positive" if self.input is None else f"{verb} with {self.input}"
        return f"{self.target or 'the prediction'} {rule}"


def rises_with(input: str, target: str | None = None) -> Check:
    """The target never falls when `input` grows and the other inputs stay."""
    return Check(1, input, target)


def falls_with(input: str, target: str | None = None) -> Check:
    """The target never rises when `input` grows and the other inputs stay."""
    return Check(-1, input, target)


def stays_positive(target: str | None = None) -> Check:
    """The target is above zero."""
    return Check(1, None, target)


@dataclass(frozen=True)
class Finding:
    """What the search found for one check. Printing it gives a sentence."""

    check: Check  #: The rule, with its target filled in.
    points: int  #: How many points were tried; 0 if the domain left no room to try.
    share: float  #: The share of the points drawn at random at which the rule fails.
    #: The failing points, worst first, with their inputs and ``value`` or ``slope``.
    failures: pd.DataFrame

    @property
    def passed(self) -> bool:
        """Whether the rule was tried, and held at every point."""
        return self.points > 0 and self.failures.empty

    def __str__(self) -> str:
        if not self.points:
            return f"{self.check}: NOT CHECKED, as that input never varied on its own"
        if self.passed:
            return f"{self.check}: holds at all {self.points:,} points tried"
        *inputs, (measure, worst) = self.failures.iloc[0].items()
        place = ", ".join(
            f"{name}={value if isinstance(value, str) else format(value, '.4g')}"
            for name, value in inputs
        )
        extent = f"{100 * self.share:.3g}%" if self.share else "a small corner"
        detail = wrap(f"the worst {measure} is {worst:.3g}, at {place}", 80)
        return "\n  ".join([f"{self.check}: FAILS in {extent} of the domain;", *detail])


def check_physics(
    predict: Callable[[Array], ArrayLike],
    ranges: Mapping[str, tuple[float, float]],
    checks: Iterable[Check],
    targets: Sequence[str] = ("the prediction",),
) -> list[Finding]:
    """Search a box for points at which any model breaks the rules.

    The search tries random points, the faces, edges and corners, and then closes in on
    the worst of them. A failure is a fact; a pass is strong evidence, but no proof.

    Args:
        predict: Takes an array of shape (rows, inputs), with the columns in the order
            of `ranges`, and gives shape (rows,) or (rows, targets).
        ranges: Each input's name, with its lowest and highest value.
        checks: The rules.
        targets: The names of the columns that `predict` gives.

    Returns:
        One finding for each check and each target that it applies to.

    Examples:
        >>> from nnmech.surrogate import check_physics, falls_with, rises_with
        >>> def stress(x):
        ...     return x[:, 0] / x[:, 1]
        >>> ranges = {"force": (100, 500), "area": (10, 40)}
        >>> checks = [rises_with("force"), falls_with("area"), rises_with("area")]
        >>> [finding.passed for finding in check_physics(stress, ranges, checks)]
        [True, True, False]
    """
    for name, (low, high) in ranges.items():
        if not -np.inf < low <= high < np.inf:
            raise ValueError(f'the range of "{name}" must be finite, as (low, high)')
    box = np.array(list(ranges.values()), dtype=float).T
    columns = [Column(name) for name in ranges]
    search = Search(predict, columns, targets, box, lambda x: np.ones(len(x), bool))
    return search.run(checks)


def resolve(
    checks: Iterable[Check], columns: Sequence[Column], targets: Sequence[str]
) -> list[Check]:
    """One check per target, or an error for a name that is wrong."""
    numeric = [column.name for column in columns if not column.categories]
    resolved = []
    for check in checks:
        if check.input is not None:
            require_columns([check.input], [column.name for column in columns])
            if check.input not in numeric:
                raise ValueError(f'"{check.input}" is text, so it cannot grow')
        names = targets if check.target is None else [check.target]
        require_columns(names, targets)
        resolved += [replace(check, target=name) for name in names]
    return resolved


@dataclass(frozen=True)
class Search:
    """A model of encoded inputs, and the part of a box in which to try it."""

    predict: Callable[[Array], ArrayLike]
    columns: Sequence[Column]
    targets: Sequence[str]
    box: Array
    contains: Callable[[Array], Mask]
    #: Points known to be inside, for a domain too thin for random points to hit.
    known: Array | None = None

    @classmethod
    def over(
        cls, domain: Domain, predict: Callable[[Array], Array], targets: Sequence[str]
    ) -> Self:
        """Of a surrogate's domain. A point in a hole counts as at its nearer edge."""
        text = [bool(column.categories) for column in domain.columns]
        return cls(
            lambda x: predict(domain.out_of_holes(x)),
            domain.columns,
            targets,
            np.where(text, domain.seen, domain.limits),
            lambda x: domain.contains(domain.out_of_holes(x)),
            domain.centres(),
        )

    def run(self, checks: Iterable[Check]) -> list[Finding]:
        return [self._find(c) for c in resolve(checks, self.columns, self.targets)]

    def _find(self, check: Check) -> Finding:
        random = np.random.default_rng(0)
        low, high = self.box
        text = np.array([bool(column.categories) for column in self.columns])
        unit = random.random((2 * POINTS, len(low)))
        # The second half lies on faces, edges and corners, where models fail first.
        pushed = random.random(unit.shape) < random.random((len(unit), 1))
        pushed[:POINTS] = pushed[:, text] = False
        unit[pushed] = unit[pushed].round()
        drawn = np.where(text, np.floor(unit * (high + 1)), low + unit * (high - low))
        even, edges = (self._try(check, half) for half in np.split(drawn, 2))
        tried = np.vstack([even, edges])
        if self.known is not None:
            ends = self.known[random.integers(len(self.known), size=(2, POINTS // 4))]
            between = ends[0] + unit[: POINTS // 4, :1] * ~text * (ends[1] - ends[0])
            more = self._try(check, np.vstack([self.known, between]))
            even = even if len(even) >= 100 else more
            tried = np.vstack([tried, more])
        for reach in 0.1, 0.03, 0.01, 0.003:
            worst = np.repeat(tried[np.argsort(tried[:, -1])[:20], :-1], 40, axis=0)
            moves = reach * (high - low) * ~text * random.normal(size=worst.shape)
            nearby = self._try(check, np.clip(worst + moves, low, high))
            tried = np.vstack([tried, nearby])

        def fails(rows: Array) -> Mask:
            return ~(rows[:, -1] > 0 if check.input is None else rows[:, -1] >= 0)

        failing = np.unique(tried[fails(tried)], axis=0)
        failing = failing[np.argsort(failing[:, -1], kind="stable")]
        table: dict[str, Any] = {
            c.name: np.array(c.categories)[v.astype(int)] if c.categories else v
            for c, v in zip(self.columns, failing.T, strict=False)
        }
        failures = pd.DataFrame(table)
        measure = "value" if check.input is None else "slope"
        failures.insert(len(table), measure, check.sign * failing[:, -1], True)
        share = float(fails(even).mean()) if len(even) else 0.0
        return Finding(check, len(tried), share, failures)

    def _try(self, check: Check, x: Array) -> Array:
        """The points that are inside, and last a column that is negative if wrong."""
        if check.input is None:
            x = x[self.contains(x)]
            return np.column_stack([x, self._values(check, x)])
        j = [column.name for column in self.columns].index(check.input)
        low, high = self.box[:, j]
        step = STEP * (high - low)
        before, after = x.copy(), x.copy()
        before[:, j] = np.clip(x[:, j] - step / 2, low, high - step)
        after[:, j] = np.minimum(before[:, j] + step, high)
        # An input that is tied to another has no slope of its own in the data.
        room = 10 * step * np.eye(x.shape[1])[j]
        free = self.contains(x - room) | self.contains(x + room)
        inside = free & self.contains(before) & self.contains(after) & (step > 0)
        start, end = (self._values(check, side[inside]) for side in (before, after))
        # A change within rounding is no change.
        change = np.where(np.abs(end - start) < 1e-12 * np.abs(start), 0, end - start)
        return np.column_stack([x[inside], check.sign * change / step])

    def _values(self, check: Check, x: Array) -> Array:
        if not len(x):
            return np.empty(0)
        values = np.asarray(self.predict(x), dtype=float)
        if values.size != len(x) * len(self.targets):
            raise ValueError(
                f"predict gave shape {values.shape} for {len(x)} rows; name each of "
                "its columns in targets"
            )
        return values.reshape(len(x), -1)[:, self.targets.index(str(check.target))]
