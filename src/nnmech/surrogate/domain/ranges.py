"""The training domain: the inputs for which the data can vouch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nnmech.nn.arrays import Array, blocks
from nnmech.surrogate.cases import drawn, rounded
from nnmech.surrogate.columns import Column
from nnmech.surrogate.domain.baselines import Baseline
from nnmech.surrogate.domain.combinations import (
    Collinearity,
    Gap,
    Neighbourhood,
    RareCategory,
)
from nnmech.surrogate.domain.crossing import Crossing
from nnmech.surrogate.domain.edges import Edge
from nnmech.surrogate.domain.failures import Failures
from nnmech.surrogate.domain.holes import Hole
from nnmech.surrogate.domain.voids import Void
from nnmech.surrogate.models.features import Logarithms
from nnmech.surrogate.splits import Labels, Mask, among
from nnmech.tables.names import quoted

#: With no more values than this, each used again and again, a range gets no margin.
FEW_VALUES = 15

Combination = Baseline | Gap | Collinearity | Edge | Void | Neighbourhood
Rule = Hole | RareCategory | Failures | Crossing | Combination


class OutsideDomainError(ValueError):
    """A prediction was asked for where the training data give no support."""


@dataclass(frozen=True)
class Domain:
    """Each input's range, less the combinations that the data never came near."""

    columns: tuple[Column, ...]  #: The inputs.
    seen: Array  #: Shape (2, inputs): the least and greatest training values.
    limits: Array  #: Likewise, with the margin that random sampling calls for.
    logarithms: Logarithms
    collinearities: tuple[Collinearity, ...]
    gaps: tuple[Gap, ...]
    neighbourhood: Neighbourhood
    holes: tuple[Hole, ...] = ()
    rare: tuple[RareCategory, ...] = ()
    failures: Failures | None = None
    crossings: tuple[Crossing, ...] = ()
    own: Array | None = None  #: The training rows that some rule would refuse.
    voids: tuple[Void, ...] = ()
    edges: tuple[Edge, ...] = ()
    baselines: tuple[Baseline, ...] = ()

    @classmethod
    def fit(cls, columns: Sequence[Column], x: Array, cases: Labels) -> Self:
        """Of shuffled rows. Some of the first, or all, have the labels `cases`."""
        categories = np.array([len(column.categories) for column in columns])
        logarithms = Logarithms.where_crowded(x, categories)
        seen = np.array([x.min(axis=0), x.max(axis=0)])
        free = (categories == 0) & (seen[0] < seen[1])
        rows, x = x, np.unique(x, axis=0)
        draws, levels = np.transpose([_sampling(values) for values in x.T])
        levels = (levels > 0) | (categories > 0)
        draws[levels] = len(x)
        unit = _unit(x, logarithms, seen)
        # n random draws stop short of an end by over 9/n once in 8,000 times.
        most = np.clip(3 / draws, 0.1, 0.2)
        margin = np.where(levels, 0.0, np.minimum(9 / draws, most))
        holes, (low, high) = [], logarithms.apply(seen)
        for j in np.flatnonzero(categories == 0).tolist():
            for hole in Hole.find(j, x[:, j], unit[:, j], margin[j]):
                holes.append(hole)
                sides = np.isin(x[:, j], hole.seen)
                margin[j] *= 1 - np.ptp(unit[sides, j])
        limits = logarithms.undo(
            np.array([low, high]) + [[-1], [1]] * margin * (high - low)
        )
        limits = np.array(
            [np.minimum(limits[0], seen[0]), np.maximum(limits[1], seen[1])]
        )
        limits += [[-1e-9], [1e-9]] * np.abs(limits)
        limits[0, (seen[0] >= 0) & (limits[0] < 0)] = 0
        limits[1, (seen[1] <= 0) & (limits[1] > 0)] = 0
        domain = cls(
            tuple(columns),
            seen,
            limits,
            logarithms,
            Collinearity.find(x, categories, draws),
            Gap.find(unit, categories, draws),
            Neighbourhood.fit(unit, categories, draws, levels),
            tuple(holes),
            RareCategory.find(x, categories),
            edges=Edge.find(rows, categories, levels, cases),
            baselines=Baseline.find(unit),
        )
        every = _unit(rows, logarithms, seen)
        voids = Void.find(every, free, levels, cases, domain._beyond_an_edge)
        return replace(domain, voids=voids)

    def with_codes(self, x: Array, inputs: Iterable[int]) -> Self:
        """Refuse every value of these inputs but those in `x`."""
        pairs = ((j, pair) for j in inputs for pair in pairwise(np.unique(x[:, j])))
        holes = [*self.holes, *(Hole.between(j, *pair) for j, pair in pairs)]
        return replace(self, holes=tuple(dict.fromkeys(holes)))

    def keeping(self, x: Array) -> Self:
        """Accept these rows, whatever the rules say."""
        return replace(self, own=np.unique(x[~self.contains(x)], axis=0))

    def contains(self, x: Array) -> NDArray[np.bool_]:
        return self._objections(x) < 0

    def reasons(self, x: Array, written: Sequence[Sequence[object]]) -> list[str]:
        """Why each row is outside, or "". `written` has the inputs' own columns."""
        objections = self._objections(x)
        names = [column.name for column in self.columns]
        texts = [self._range(j) for j in range(len(names))]
        texts += [self._explain(rule) for rule in self._rules()]
        reasons = [""] * len(x)
        outside = np.flatnonzero(objections >= 0)
        for row, j in zip(outside.tolist(), objections[outside].tolist(), strict=True):
            if j >= len(names):
                reasons[row] = texts[j]
            elif self.columns[j].categories:
                reasons[row] = f'"{names[j]}" is "{written[j][row]}", {texts[j]}'
            else:
                reasons[row] = f'"{names[j]}" is {x[row, j]:.12g}, {texts[j]}'
        return reasons

    def linked(self) -> list[list[str]]:
        """The sets of inputs that did not vary independently of each other."""
        sets = dict.fromkeys(rule.inputs for rule in self._links())
        return [[self.columns[j].name for j in inputs] for inputs in sets]

    def exclusions(self) -> list[str]:
        """What else is refused within the ranges."""
        rules = (
            r
            for r in self._rules()
            if isinstance(r, Hole | RareCategory | Failures | Crossing | Baseline)
        )
        return [self._explain(rule) for rule in rules]

    def out_of_holes(self, x: Array) -> Array:
        """The same rows, with any value in a hole moved to its nearer edge."""
        x = x.copy()
        for hole in self.holes:
            values, inside = x[:, hole.input], hole.refuses(x)
            values[inside] = np.take(hole.seen, values[inside] > np.mean(hole.seen))
        return x

    def centres(self) -> Array:
        """Some encoded training rows, spread over the whole domain."""
        x = self._from_unit(self.neighbourhood.centres)
        return np.where([bool(c.categories) for c in self.columns], x.round(), x)

    def training_range(self, j: int) -> str:
        """With enough digits that the ends differ, and are accepted as printed."""
        for digits in range(6, 18):
            start, end = (f"{value:.{digits}g}" for value in self.seen[:, j])
            if self.limits[0, j] <= float(start) < float(end) <= self.limits[1, j]:
                break
        return f"training range {start} to {end}"

    def _from_unit(self, unit: Array) -> Array:
        low, high = self.logarithms.apply(self.seen)
        return self.logarithms.undo(low + unit * (high - low))

    def _beyond_an_edge(self, unit: Array) -> Mask:
        x, beyond = self._from_unit(unit), np.zeros(len(unit), bool)
        for edge in self.edges:
            if not edge.category:
                beyond |= edge.refuses(x)
        return beyond

    def _range(self, j: int) -> str:
        low, high = self.seen[:, j]
        if categories := self.columns[j].categories:
            return f"but the training data hold only {quoted(categories)}"
        if low == high:
            return f"but was always {low:.12g} in training"
        return f"outside the {self.training_range(j)}"

    def _links(self) -> list[Combination]:
        return [
            *self.baselines,
            *self.gaps,
            *self.edges,
            *self.collinearities,
            *self.voids,
        ]

    def _rules(self) -> list[Rule]:
        first: list[Rule] = [*self.holes, *self.rare, *filter(None, [self.failures])]
        return [*first, *self._links(), self.neighbourhood, *self.crossings]

    def _explain(self, rule: Rule) -> str:
        if isinstance(rule, Failures):
            return "the data do not vouch for cases like those that failed"
        if isinstance(rule, Crossing):
            return (
                f'"{rule.target}" never reached zero in the training data, which tell '
                "nothing of cases where it seems to"
            )
        if isinstance(rule, RareCategory):
            column = self.columns[rule.input]
            label = column.categories[rule.code]
            return f'"{column.name}": the training data hold too few rows of "{label}"'
        if isinstance(rule, Hole):
            return (
                f'"{self.columns[rule.input].name}": the training data tell nothing of '
                f"values between {rule.seen[0]:.12g} and {rule.seen[1]:.12g}"
            )
        names = quoted(self.columns[j].name for j in rule.inputs)
        if isinstance(rule, Baseline):
            return f"{names}: the training data vary only one of these at a time"
        return f"{names}: the training data hold no combination near this one"

    def _objections(self, x: Array) -> NDArray[np.intp]:
        """For each row the input, or else the rule, that refuses it; −1 for none."""
        objections = np.empty(len(x), np.intp)
        for rows in blocks(len(x), 16_384):
            beyond = (x[rows] < self.limits[0]) | (x[rows] > self.limits[1])
            found = np.where(beyond.any(axis=1), beyond.argmax(axis=1), -1)
            within = np.clip(x[rows], *self.limits)
            unit = _unit(within, self.logarithms, self.seen)
            for number, rule in enumerate(self._rules(), start=x.shape[1]):
                scaled = isinstance(rule, Baseline | Gap | Void | Neighbourhood)
                found[rule.refuses(unit if scaled else within) & (found < 0)] = number
            objections[rows] = found
        if self.own is not None and len(self.own):
            refused = np.flatnonzero(objections >= 0)
            objections[refused[among(x[refused], self.own)]] = -1
        return objections


def _unit(x: Array, logarithms: Logarithms, seen: Array) -> Array:
    """The inputs on a scale where the training rows run from 0 to 1."""
    low, high = logarithms.apply(seen)
    unit: Array = (logarithms.apply(x) - low) / np.where(high > low, high - low, 1.0)
    return unit


def _sampling(values: Array) -> tuple[int, bool]:
    """How many separate draws a column holds, and whether it has set levels."""
    distinct = np.unique(values)
    if len(distinct) <= min(FEW_VALUES, max(1, len(values) // 2)):
        return (len(distinct), False) if drawn(distinct) else (len(values), True)
    # Values repeat either through rounding, or because one draw served many rows.
    return len(values) if rounded(distinct) else len(distinct), False
