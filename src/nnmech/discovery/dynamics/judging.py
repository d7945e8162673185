"""Choosing one component's law, and saying what the data leave open.

The equations are scaled so that noise adds 1 to the sum of squares for each. A constant
has a price in those squares, and the law is the sum whose squares and prices are least.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from nnmech.discovery.dynamics.equations import WeakForm
from nnmech.discovery.dynamics.reach import IN_DOUBT, LOOSE, Margins
from nnmech.discovery.dynamics.selection import MOST_TERMS, Entry, Search, Sum
from nnmech.discovery.dynamics.terms import Term

#: The price of a constant. Noise alone pays it for about one term in ten thousand.
_PRICE = 15.0
#: The price rises by this share of the squares that noise does not account for, since
#: whatever is missing from a law makes other terms look real.
_SURCHARGE = 0.5
#: An error below this multiple of the noise is a doubt, and never a reason to refuse.
_NEAR_THE_NOISE = 1.2
#: Further from the noise, a constant must explain this share of the tolerance. Smaller
#: terms mostly describe the flaws of the rig.
_LEAST_TERM = 0.25
#: Another sum is a rival if its total is within this many prices of the best. One with
#: more constants must come closer, because some extra term always gains a little.
_RIVAL, _LONGER_RIVAL = 0.7, 0.25
#: A constant or linear term is named if it could be this share of the rate unnoticed.
_HIDDEN = 0.02
#: A constant is not settled if its standard error is above this share of it.
_LOOSE = 1 / 3
#: A fitted curve is in doubt if its variable's exponent could be this far from 1.
_BENT = 0.01
#: Noise may leave this many squares a row, plus so many times the root of the rows.
_NOISE_ERROR, _CHANCE = 1.05, 5
#: Constants are rounded as far as adds this to the squares: half a standard error.
_ROUNDING = 0.25
_MOST_NAMED, _MOST_ROUNDS, _FEWEST_DIGITS = 3, 3, 4


class Verdict:
    """The best sum for one measured component of one kind of node.

    The noise in the equations depends on the law, so each is found from the other in
    turn, until the terms stay the same.
    """

    def __init__(
        self,
        form: WeakForm,
        component: int,
        vocabulary: Sequence[Entry],
        shortlist: Sequence[Entry],
        tolerance: float,
    ) -> None:
        self.form, self._component, self._tolerance = form, component, tolerance
        # Terms with nothing to adjust are quick to search, and give a first law.
        self._weigh([entry for entry in vocabulary if not entry.term.shape], [])
        self._search.explore(MOST_TERMS, self._adequate)
        self._choose()
        for attempt in range(_MOST_ROUNDS):
            last = self.best
            self._weigh(vocabulary, [last, *self._rivals()])
            if attempt == 0 or self._excess(last):
                self._search.explore(MOST_TERMS, self._adequate)
            if attempt == 0 and shortlist:
                suggested = Search(self._regression, shortlist)
                suggested.explore(MOST_TERMS, self._adequate)
                for found in suggested.sums:
                    self._search.add(found.entries, found.squares)
            self._choose()
            if self.best.forms == last.forms:
                break

    @property
    def misfit(self) -> float:
        """The RMS of what the law leaves, over that of the noise."""
        return float(np.sqrt(self.best.squares / len(self._regression.target)))

    @property
    def unexplained(self) -> float:
        """What it leaves beyond the noise, as a share of the rate."""
        target = self._regression.target
        return float(np.sqrt(self._excess(self.best) / (target @ target or 1)))

    @property
    def is_too_far_off(self) -> bool:
        """Whether it leaves more than the noise and the tolerance together allow."""
        return self.misfit > _NEAR_THE_NOISE and self.unexplained > self._tolerance

    @property
    def is_an_imitation(self) -> bool:
        """Whether it only approximates, and by piling up bends of one variable."""
        return self._imitates(self.best)

    @cached_property
    def margins(self) -> Margins:
        return Margins(self.form, self._regression, self.best.entries, self._widening)

    @cached_property
    def is_in_doubt(self) -> bool:
        return any(self.doubts(str))

    @property
    def reach(self) -> float:
        """The multiple of the recorded ranges within which the law may be used."""
        if self._stop or any(map(_is_loose, self.entries)):
            return LOOSE
        return IN_DOUBT if self.is_in_doubt else self.margins.reach()

    def beats(self, other: "Verdict") -> bool:
        """Whether it is clearly better than a verdict on the same equations."""
        price = min(self._price, other._price)
        mine, theirs = (v.best.squares / price + v.best.size for v in (self, other))
        return mine < theirs - _RIVAL

    @cached_property
    def entries(self) -> list[Entry]:
        """The terms, with their standard errors and no more digits than matter."""
        entries = sorted(self.best.entries, key=_order)
        slopes = self._regression.slopes(entries)
        lengths = np.linalg.norm(slopes, axis=1) + 1e-300
        inverse = np.linalg.pinv(slopes.T / lengths, rcond=0)
        errors = iter(self._widening * np.linalg.norm(inverse, axis=1) / lengths)
        for digits in range(_FEWEST_DIGITS, 18):
            rounded = [
                entry.with_constants(
                    [float(f"{c:.{digits}g}") for c in entry.constants]
                )
                for entry in entries
            ]
            squares = np.sum(self._regression.residuals(rounded) ** 2)
            if squares < self.best.squares + _ROUNDING * self._widening**2:
                break
        return [
            Entry(
                s, replace(t, errors=tuple(float(next(errors)) for _ in (0, *t.shape)))
            )
            for s, t in rounded
        ]

    def doubts(self, describe: Callable[[Entry], str]) -> Iterator[str]:
        """A clause for each thing that the data leave open."""

        def listed(entries: Sequence[Entry]) -> str:
            return " and ".join(describe(e) for e in sorted(entries, key=_order))

        if self.unexplained:
            yield (
                f"it is an approximation that leaves {100 * self.unexplained:.2g}% of "
                "the rate beyond the noise, so terms may be missing or stand in for "
                "others"
            )
        rivals = self._rivals()[:_MOST_NAMED]
        for rival in rivals:
            gone = [e for e in self.best.entries if e.form not in rival.forms]
            new = [e for e in rival.entries if e.form not in self.best.forms]
            if gone and new:
                yield f"{listed(new)} would do in place of {listed(gone)}"
            elif gone:
                yield f"{listed(gone)} may not be there"
            else:
                yield f"{listed(new)} may be missing"
        for group in _mixtures(self.best):
            yield f"{listed(group)} may together imitate one curve"
        for entry in self.entries:
            if _is_loose(entry):
                yield f"the constants of {describe(entry)} are not settled"
            elif entry.term.shape and _BENT < self.margins.bending(entry) < np.inf:
                yield f"{describe(entry)} may stand in for a curve of like shape"
        if self._stop:
            yield f"something like {describe(self._stop)} may act, as a stop would"
        named = {form for rival in rivals for form in rival.forms}
        if hidden := [entry for entry in self._hidden() if entry.form not in named]:
            yield f"{' or '.join(map(describe, hidden))} could be there unnoticed"

    @cached_property
    def _stop(self) -> Entry | None:
        # A stop counts however small a share of the rate it has had so far.
        return self.margins.stop(self._widening if self.unexplained else 1.0)

    @property
    def _adequate(self) -> float:
        """The most squares that noise could leave. Its size is only an estimate."""
        rows = len(self._regression.target)
        return float(_NOISE_ERROR * rows + _CHANCE * np.sqrt(rows))

    @property
    def _widening(self) -> float:
        """What is unexplained widens the standard errors, as it raises the price."""
        return float(np.sqrt(self._price / _PRICE))

    def _excess(self, found: Sum) -> float:
        return max(found.squares - self._adequate, 0.0)

    def _total(self, found: Sum) -> float:
        # An imitation would be refused, so any plainer rival comes before it.
        return found.squares / self._price + found.size + _RIVAL * self._imitates(found)

    def _imitates(self, found: Sum) -> bool:
        near = _NEAR_THE_NOISE**2 * len(self._regression.target)
        return found.squares > near and any(_mixtures(found))

    def _weigh(self, vocabulary: Sequence[Entry], sums: Sequence[Sum]) -> None:
        """Start a search from some sums, with the noise that the first implies."""
        law = sums[0].entries if sums else ()
        self._regression = self.form.regression(self._component, law)
        self._search = Search(self._regression, vocabulary)
        for found in sums:
            self._search.add(found.entries)

    def _choose(self) -> None:
        target, varied = self._regression.target, set()
        while True:
            sums = self._search.sums
            self.best = min(sums, key=lambda found: found.squares)
            for _ in range(2):
                self._price = _PRICE + _SURCHARGE * self._excess(self.best)
                if self.misfit > _NEAR_THE_NOISE:
                    least = (_LEAST_TERM * self._tolerance) ** 2 * (target @ target)
                    self._price = max(self._price, float(least))
                self.best = min(sums, key=self._total)
            if self.best.forms in varied or len(self.best.entries) > MOST_TERMS:
                return
            varied.add(self.best.forms)
            # The term that is imitated may be more than one exchange away.
            hopeful = self.is_an_imitation and not self.is_too_far_off
            others = self._rivals()[:_MOST_NAMED] if hopeful else []
            for found in self.best, *others:
                self._search.vary(found)

    def _rivals(self) -> list[Sum]:
        def is_rival(found: Sum) -> bool:
            reach = _LONGER_RIVAL if found.size > self.best.size + 0.5 else _RIVAL
            return self._total(found) < self._total(self.best) + reach

        others = (s for s in self._search.sums if s.forms != self.best.forms)
        return sorted(filter(is_rival, others), key=self._total)

    def _hidden(self) -> list[Entry]:
        """The plainest terms that are left out, yet could be large."""
        size = self.form.own.shape[2]
        plainest = [Entry(None, Term(()))]
        for n in range(size):
            plainest.append(Entry(None, Term((n,))))
            plainest += [Entry(s, Term((2 * size + n,))) for s in self.form.sources]
        shares = zip(plainest, self.margins.shares(plainest), strict=True)
        hidden = [entry for entry, share in shares if _HIDDEN < share < np.inf]
        return list(dict.fromkeys(hidden + self._hidden_damping()))

    def _hidden_damping(self) -> list[Entry]:
        """Viscous or dry friction, if it could be much of the law's damping.

        Damping is so small a part of the rate that it would never count against that.
        """
        own = self._component + self.form.own.shape[2] - self.form.tracks.noise.shape[1]
        both = [Entry(None, Term((own,), curve=curve)) for curve in ("", "friction")]
        damping = [
            Entry(source, term)
            for source, term in self.best.entries
            if source is None and set(term.variables) == {own}
        ]
        if not damping or both[1] not in self._search.entries:
            return []
        least = _LOOSE * self.form.size(damping) / self.form.size(self.best.entries)
        shares = zip(both, self.margins.shares(both), strict=True)
        return [entry for entry, share in shares if least < share < np.inf]


def _mixtures(found: Sum) -> Iterator[list[Entry]]:
    """A curve with other bends of the same variable, which can take any shape."""
    groups: dict[object, list[Entry]] = {}
    for entry in found.entries:
        source, term = entry
        if term.curve or len(term.variables) > 1:
            groups.setdefault((source, *set(term.variables)), []).append(entry)
    for group in groups.values():
        if len(group) > 1 and any(entry.term.curve for entry in group):
            yield group


def _is_loose(entry: Entry) -> bool:
    return bool(np.any(entry.term.errors > _LOOSE * np.abs(entry.constants)))


def _order(entry: Entry) -> tuple[object, ...]:
    term = entry.term
    return entry.source is not None, len(term.variables), term.variables, term.curve
