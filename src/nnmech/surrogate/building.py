"""From encoded rows to all that a model holds: its domain and a fit of each target."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.cases import Cases, find_cases
from nnmech.surrogate.columns import Column
from nnmech.surrogate.domain.crossing import Crossing
from nnmech.surrogate.domain.failures import Failures
from nnmech.surrogate.domain.ranges import Domain
from nnmech.surrogate.models.features import of_categories, one_hot
from nnmech.surrogate.physics import Check, Search, resolve
from nnmech.surrogate.splits import FEWEST_CASES, Labels, Mask, in_turns
from nnmech.surrogate.training.candidates import CrossValidation
from nnmech.surrogate.training.fitting import TargetFit, choose_folds, fit_target
from nnmech.surrogate.training.settings import SETTINGS

_LOG = logging.getLogger(__name__)

FEWEST_TO_FIT = 4
#: A rule costs much if obeying it multiplies the error by more than this.
COSTLY = 1.5
#: The data contradict a rule if they surely break it by this share of their spread.
CONTRADICTION = 0.05


class Validation(NamedTuple):
    """What fitting found out, beside the model."""

    rows: Labels  #: Those that took part in cross-validation, shuffled.
    cases: Cases  #: Theirs.
    folds: Labels  #: Theirs too, or −1 for a row that was never tested.
    fits: list[TargetFit]  #: One for each target.
    doubts: list[str]

    @property
    def tested(self) -> Mask:
        """Which of `rows` were predicted by a model that never saw them."""
        return self.folds >= 0


def shuffle_by_case(
    x: Array, categories: Labels, groups: Labels | None, random: np.random.Generator
) -> tuple[Labels, Cases]:
    """An order for the rows, and the cases of the first `most_rows` in that order."""
    order = random.permutation(len(x))
    # Where only the first rows are used, no large case may crowd out the others.
    if groups is not None:
        order = order[in_turns(groups[order])]
    some = order[: SETTINGS.most_rows]
    rows = np.sort(some)
    found = find_cases(x[rows], categories, None if groups is None else groups[rows])
    labels = found.labels[np.searchsorted(rows, some)]
    turns = in_turns(labels)
    some[:] = some[turns]
    return order, found._replace(labels=labels[turns])


class Table:
    """Shuffled rows, with their cases and folds."""

    def __init__(
        self, columns: Sequence[Column], x: Array, groups: Labels | None, seed: int
    ) -> None:
        self.random = np.random.default_rng(seed)
        self.categories = np.array([len(column.categories) for column in columns])
        self.order, self.cases = shuffle_by_case(
            x, self.categories, groups, self.random
        )
        self.x, some = x[self.order], self.order[: SETTINGS.most_rows]
        if (count := self.cases.labels.max() + 1) < FEWEST_TO_FIT:
            raise ValueError(
                f"too few cases to hold any back: {len(x)} sample(s) make {count} "
                f"distinct case(s), and {FEWEST_TO_FIT} are needed"
            )
        kinds = one_hot(x[some], self.categories)[:, of_categories(self.categories)]
        self.folds = choose_folds(self.cases.labels, kinds, self.random)
        #: The rows that have a case and a fold, and those of them that are tested.
        self.sample, self.tested = some, some[self.folds >= 0]

    def fit(self, y: Array, signs: Array, steered: bool = False) -> TargetFit:
        """The model of a target, which is in the order of the rows as they came."""
        data = self.x, y[self.order], self.folds, self.categories
        return fit_target(
            CrossValidation(*data, signs, steered, self.random), self.cases
        )


def build(
    columns: Sequence[Column],
    x: Array,
    targets: dict[str, Array],
    groups: Labels | None,
    failed: Array,
    checks: Sequence[Check],
    seed: int,
) -> tuple[Domain, Validation]:
    """Fit the targets, and find where the rows `x` can vouch for the fits."""
    checks = [c for c in resolve(checks, columns, list(targets)) if c.input is not None]
    table = Table(columns, x, groups, seed)
    domain = Domain.fit(columns, table.x, table.cases.labels)
    if len(failed):
        both, outcomes = (
            np.vstack([x, failed]),
            np.arange(len(x) + len(failed)) >= len(x),
        )
        tried = Table(columns, both, None, seed)
        risk = tried.fit(outcomes.astype(float), np.zeros(len(columns)))
        tested = risk.tested.predicted, outcomes[tried.tested]
        domain = replace(
            domain, failures=Failures.fit(x, failed, risk.committee, *tested)
        )
    crossings: list[Crossing] = []
    fits, doubts = [], []
    for number, (name, y) in enumerate(targets.items(), start=1):
        _LOG.info("target %d of %d: %s", number, len(targets), name)
        rules = [check for check in checks if check.target == name]
        fit, doubt = _obeying(table, domain, y, rules)
        fits.append(fit)
        crossings += Crossing.find(name, fit.committee, domain.limits, table.categories)
        doubts += doubt
    domain = replace(domain, crossings=tuple(crossings))
    domain = domain.with_codes(
        x, sorted({j for fit in fits for j in fit.codes})
    ).keeping(x)
    return domain, Validation(table.sample, table.cases, table.folds, fits, doubts)


def _obeying(
    table: Table, domain: Domain, y: Array, rules: list[Check]
) -> tuple[TargetFit, list[str]]:
    """The best model that rises and falls as it should, unless the data forbid it."""
    stated = {rule.input: rule.sign for rule in rules}
    signs = np.array([stated.get(column.name, 0.0) for column in domain.columns])
    free = table.fit(y, signs)
    names = [str(rule.target) for rule in rules[:1]]
    findings = Search.over(domain, free.committee.predict, names).run(rules)
    if all(finding.failures.empty for finding in findings):
        return free, []
    before = rms(free.tested.predicted - y[table.tested])
    if free.band.rows >= FEWEST_CASES:
        breach = _sure_breach(free, before, domain, table.x[:100], signs)
        if breach > CONTRADICTION * y.std():
            return free, []  # Its checks will fail, and show where.
    steered = table.fit(y, signs, steered=True)
    after = rms(steered.tested.predicted - y[table.tested])
    if after <= COSTLY * before:
        return steered, []
    return steered, [
        f"{names[0]}: making it rise and fall as stated raised the error from "
        f"{before:.3g} to {after:.3g}, so look at a fit without the rule too"
    ]


def _sure_breach(
    fit: TargetFit, error: float, domain: Domain, rows: Array, signs: Array
) -> float:
    """How far a model surely goes the wrong way: in a tenth of the rows, or overall."""
    breaches = []
    for j in np.flatnonzero(signs):
        values = np.linspace(domain.seen[0, j], domain.seen[1, j], 16)[:: int(signs[j])]
        x = np.repeat(rows, len(values), axis=0)
        x[:, j] = np.tile(values, len(rows))
        x = domain.out_of_holes(x)
        ends = np.where(domain.contains(x), fit.band.answer(fit.committee, x), np.nan)
        middle, low, high = ends.reshape(3, len(rows), -1)
        falls = np.fmax.reduce(np.fmax.accumulate(low, 1) - high, 1, initial=0)
        overall = -np.nansum(np.diff(middle), axis=1).mean()
        # Four standard errors of a straight line's fall from end to end.
        chance = 4 * error * np.sqrt(12 / fit.band.rows)
        breaches += [float(np.quantile(falls, 0.9)), overall - chance]
    return max(breaches)
