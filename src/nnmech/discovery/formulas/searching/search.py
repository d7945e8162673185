"""The search among expressions for the one with the shortest description.

It starts from sums of power products that fit the target, its square or their
reciprocals. Each round extends the best expressions, lets their exponents move freely,
rounds them, and drops what is no longer needed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from nnmech.discovery.formulas.searching import exponents as simple
from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.searching.changes import changes
from nnmech.discovery.formulas.searching.curves import Curves
from nnmech.discovery.formulas.searching.expression import FUNCTIONS, Expression
from nnmech.discovery.formulas.searching.expression_fit import Fit
from nnmech.discovery.formulas.searching.fitting import Rows, misfit, variance
from nnmech.discovery.formulas.searching.power_sums import PowerSums
from nnmech.discovery.formulas.searching.transformed import transformed
from nnmech.nn.arrays import Array

#: Guesses are screened and relaxed on only this many rows.
_ROUGH_ROWS = 120
_ROUNDS = 5
#: More inputs than this are too many to combine freely in curves.
_FREE_INPUTS = 5
#: An expression this many nats behind the best cannot catch up by being rounded.
_HOPELESS = 20
#: Round numbers for a constant inside a curve, and their costs in nats.
_ROUND = {1: 0.5, 2: 1.5, 0.5: 2, 3: 2.5, 4: 2.5, 0.25: 3, 1 / 3: 3}
#: Those that belong in a sine or a cosine only.
_TURNS = {np.pi: 3, 2 * np.pi: 3, np.pi / 180: 2, np.pi / 90: 3}
_ROUND |= _TURNS
#: What any other such constant costs, beyond what every fitted constant does.
_INNER_CONSTANT = 2.0


@dataclass(frozen=True)
class Scored:
    """An expression with simple exponents and fitted constants."""

    expression: Expression
    cost: float
    score: float
    weights: Array  #: Those that suit what it leaves.


class Search:
    """All the expressions tried so far on some rows.

    With a `tolerance`, a weighted RMS error below it earns nothing. `worth` is what a
    row counts for, which is less than 1 where the rows' errors are not independent.
    """

    def __init__(
        self, rows: Rows, centres: Array, tolerance: float = 0.0, worth: float = 1.0
    ) -> None:
        self.rows, self.centres = rows, centres
        self.tolerance, self.worth = tolerance, worth
        self.tried: dict[bytes, Scored] = {}
        self.extended: set[bytes] = set()
        self.polished: set[bytes] = set()

    def ranked(self) -> list[Scored]:
        """From best to worst."""
        return sorted(self.tried.values(), key=lambda scored: scored.score)

    def best_fit(self) -> Fit:
        best = self.ranked()[0]
        return Fit(best.expression, replace(self.rows, weights=best.weights))

    def with_worth(self, worth: float) -> "Search":
        """The same expressions, judged and rounded as if rows counted for less."""
        search = Search(self.rows, self.centres, self.tolerance, worth)
        ranked = [scored.expression for scored in self.ranked()]
        for expression in ranked:
            search.consider(expression)
        for scored in search.ranked()[:8]:
            search.round(scored.expression)
        search.polish()
        return search

    def adopt(self, sums: PowerSums) -> list[Expression]:
        """Take over the leading sums of powers. Returns the best of each size."""
        sizes = sorted({*map(len, sums.tried.values())})
        chosen = [sums.ranked(size)[0] for size in sizes] + sums.ranked()[:6]
        expressions = [
            Expression.of_powers(c.exponents, c.parities, np.ones(len(c)))
            for c in chosen
        ]
        for expression in expressions:
            self.consider(expression)
        return expressions[: len(sizes)]

    def explore(self, parents: list[Expression], longest: int) -> None:
        """Extend these expressions, and then the best so far, while that helps."""
        inputs = self.rows.logs.any(axis=1) | self.rows.has_negative
        if inputs.sum() > _FREE_INPUTS:  # Keep those that matter.
            used = np.vstack([p.exponents[:, : len(inputs)] for p in parents]).any(
                axis=0
            )
            inputs = np.asarray(used) if used.any() else inputs
        curves = Curves(self.rows.first(_ROUGH_ROWS), self.centres, inputs)
        parents = [Expression.constant(len(inputs)), *parents[:2]]
        self.descend(self._transformed(longest), keep=3)
        for number in range(_ROUNDS):
            before = self.ranked()[0].score
            for parent in parents:
                if number == 0 and self._has_clear_curve():
                    break
                self.extended.add(_key(parent))
                fit = Fit(parent, self.rows.first(_ROUGH_ROWS))
                self.descend(changes(fit, curves, longest), keep=3)
            self.polish()
            if number == 0 and self.is_doubtful():
                for angle in self._angles():
                    self.descend(self._transformed(longest, angle), keep=2)
                self.polish()
            if (
                number > 0
                and not self.is_doubtful()
                and self.ranked()[0].score > before - 1
            ):
                break
            parents = self._parents()

    def is_doubtful(self) -> bool:
        """Whether the best is long or has unusual exponents, as an imitation would."""
        best = self.ranked()[0].expression
        return best.size > 1 and best.size + len(best.functions) + 2 * best.unusual > 4

    def _has_clear_curve(self) -> bool:
        """Whether the best is so good a curve that sums of powers are no start."""
        best, *others = self.ranked()
        plain = (s.score for s in others if len(s.expression.functions) == 1)
        return (
            min(plain, default=-np.inf) > best.score + _HOPELESS
            and not (self.is_doubtful() or best.expression.unusual or self.tolerance)
            and not self.best_fit().leaves_pattern
        )

    def _angles(self) -> list[int]:
        """Inputs that could be angles in radians, and are more than a plain factor."""
        best = self.ranked()[0].expression
        sizes = np.exp(self.rows.logs.T + self.centres)
        exponents = best.exponents[:, : best.inputs]
        oddness = np.ptp(exponents, axis=0) + (exponents % 1 != 0).sum(axis=0)
        oddness *= (sizes.max(axis=0) > 0.5) & (sizes.max(axis=0) < 4 * np.pi)
        return [int(j) for j in np.argsort(-oddness)[:3] if oddness[j]]

    def _parents(self) -> list[Expression]:
        """The best and, if that is doubtful, the best curve of each size.

        A short expression that is partly right is a better start than a long imitation.
        """
        ranked = [scored.expression for scored in self.ranked()]
        by_size = {e.size: e for e in reversed(ranked) if len(e.functions) > 1}
        others = [by_size[size] for size in (1, 2, 3, 4) if size in by_size]
        parents = {
            _key(e): e for e in [ranked[0], *(others if self.is_doubtful() else [])]
        }
        return [e for key, e in parents.items() if key not in self.extended]

    def _transformed(
        self, longest: int, angle: int | None = None
    ) -> Iterator[Expression]:
        rough = self.rows.first(_ROUGH_ROWS)
        return transformed(self.rows, rough, self.centres, longest, angle)

    def descend(self, guesses: Iterable[Expression], keep: int) -> None:
        """Relax these guesses, and round the `keep` best places that they reach."""
        rough, ends = self.rows.first(_ROUGH_ROWS), []
        for guess in guesses:
            start = Fit(guess, rough).improved(3)
            end = start.improved(6, relax=True)
            # Exponents that had to move are likely to cost more.
            for fit, extra in (start, 0), (end, 0.5 * end.movable.sum()):
                if np.isfinite(fit.variance):
                    size = 4 * guess.size + extra
                    ends.append(
                        (len(rough) / 2 * np.log(fit.variance) + size, fit, extra)
                    )
        ends.sort(key=lambda end: end[0])
        # Those whose exponents stayed need no rounding, so more are worth a look.
        for fit in [fit for _, fit, extra in ends if not extra][: 2 * keep]:
            self.consider(fit.expression.tidied(self.rows))
        for fit in [fit for _, fit, extra in ends if extra][:keep]:
            self.round(fit.expression)

    def round(self, expression: Expression) -> None:
        """Consider the expressions with simple exponents that lie near this one."""
        fit = Fit(expression, self.rows).improved(12, relax=True)
        loosest = self.tolerance**2 * len(self.rows) / 10
        least = fit.variance / self.worth
        # Coarser rounding helps where exponents make up for each other.
        for level in least, max(30 * least, loosest):
            options = fit.roundings(level, 2) if np.isfinite(level) else []
            for rounded in options:
                self.consider(rounded.tidied(self.rows))
            if not any(option.unusual for option in options):
                break

    def polish(self, count: int = 3) -> None:
        """Simplify the leaders until nothing near them is better."""
        for _ in range(6):
            if not self.tolerance:
                self.rows = replace(self.rows, weights=self.ranked()[0].weights)
            leaders = [scored.expression for scored in self.ranked()[:count]]
            leaders = [e for e in leaders if _key(e) not in self.polished]
            for leader in leaders:
                self.polished.add(_key(leader))
                self.consider(leader, again=True)
                self.round(replace(leader, fixed=leader.leading))
                self.descend(_simpler(leader, self.rows), keep=2)
                self._round_constants(leader)
                for other in _led_otherwise(leader):
                    self.consider(other.tidied(self.rows))
            if not leaders:
                break
            count = 1

    def _round_constants(self, expression: Expression, together: bool = False) -> None:
        """Consider round numbers for the constants in curves, singly or together."""
        sizes = np.abs(expression.constants * expression.scales(self.centres))
        ratios = np.array(list(_ROUND))[:, None] / sizes
        waves = np.isin(expression.functions, ("sin", "cos"))[expression.owners]
        ratios[-len(_TURNS) :, ~waves] = np.inf
        ratios = ratios[np.abs(np.log(ratios)).argmin(axis=0), np.arange(len(sizes))]
        inner = ~expression.fixed & (expression.owners > 0)
        reach = 0.05 if together and inner.sum() > 1 else 0.25
        near = inner & (np.abs(np.log(ratios)) < reach)
        for chosen in [near] if together else np.diag(near):
            if chosen.any():
                constants = expression.constants * np.where(chosen, ratios, 1)
                fixed = expression.fixed | chosen
                self.consider(replace(expression, constants=constants, fixed=fixed))

    def consider(self, expression: Expression, again: bool = False) -> None:
        """Fit an expression's constants, score it and remember it."""
        key, size = _key(expression), expression.size
        if size > max(len(self.rows) // 4, 2):
            return
        # The key does not tell one round constant from another.
        if (
            key in self.tried
            and not again
            and (expression.fixed == expression.leading).all()
        ):
            linear = not expression.owners[~expression.fixed].any()
            if linear or self.tried[key] is self.ranked()[0]:
                return  # Another start cannot help the one, and the other is polished.
        fit = Fit(expression, self.rows).improved(20 if again else 8)
        if not fit.is_sound:
            return
        weights, left, spread = self.rows.weights, fit.variance, 0.0
        if not self.tolerance:  # Each is judged under the kind of noise that suits it.
            weights = noise.likeliest_weights(self.rows.target, fit.predicted)
            left = float(variance(fit.residuals / self.rows.weights * weights))
            spread = -np.log(weights).sum()
        cost = self._cost(fit)
        score = cost + self.worth * spread
        score += float(misfit(left, len(self.rows) * self.worth, size, self.tolerance))
        if key not in self.tried or score < self.tried[key].score - 1e-3:
            self.tried[key] = Scored(fit.expression, cost, score, weights)
            if score < self.ranked()[0].score + _HOPELESS:
                self._round_constants(fit.expression, together=True)

    def _cost(self, fit: Fit) -> float:
        form = fit.expression
        cost = sum(FUNCTIONS[name].cost for name in form.functions[1:])
        inputs, sums = np.split(form.exponents, [form.inputs], axis=1)
        cost += simple.cost_of_terms(
            inputs, form.odd[:, : form.inputs], self.rows.has_negative
        )
        cost += sum(simple.cost(power) for power in sums.ravel().tolist())
        for s, name in enumerate(form.functions):
            # Handbooks seldom have a root inside such a function, or a root of one.
            powers = np.append(inputs[form.members[s]], sums[:, s])
            cost += 2 * (name != "sum" and (powers % 1).any())
        sizes = np.abs(form.constants * form.scales(self.centres))
        for t in np.flatnonzero((form.owners > 0) & ~form.leading):
            nearest = min(_ROUND, key=lambda number: abs(number - sizes[t]))
            cost += _ROUND[nearest] if form.fixed[t] else _INNER_CONSTANT
        return cost


def _simpler(expression: Expression, rows: Rows) -> Iterator[Expression]:
    """The expression less one term, or less one curve."""
    terms = np.arange(len(expression.owners))
    for t in terms[(expression.owners > 0) | (len(expression.members[0]) > 1)]:
        yield expression.keeping(terms[terms != t]).tidied(rows)
    for t, s in np.argwhere(expression.exponents[:, expression.inputs :]):
        exponents = expression.exponents.copy()
        exponents[t, expression.inputs + s] = 0
        yield replace(expression, exponents=exponents).tidied(rows)


def _led_otherwise(expression: Expression) -> Iterator[Expression]:
    """With another term first in a bracket, which may make its constants rounder."""
    terms = np.arange(len(expression.owners))
    bracketed = np.isin(expression.owners, expression.owners[expression.leading])
    for t in terms[bracketed & ~expression.leading]:
        yield expression.keeping(np.append(t, terms[terms != t]))


def _key(expression: Expression) -> bytes:
    """The same for the same terms in any order, whatever their fitted constants."""
    e = expression
    table = np.column_stack([e.owners, e.fixed, e.exponents + 0.0, e.twists])
    return " ".join(e.functions).encode() + b"".join(sorted(map(bytes, table)))
