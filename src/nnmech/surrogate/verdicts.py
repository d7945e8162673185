"""How each target did on cases that were hidden from the model, and the verdict."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from enum import Enum
from pathlib import Path
from textwrap import TextWrapper

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc

from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.cases import ENOUGH_CASES
from nnmech.surrogate.columns import Column
from nnmech.surrogate.estimator import Surrogate
from nnmech.surrogate.models.intervals import LEVEL
from nnmech.surrogate.physics import Finding

#: A target spans decades if the middle nine tenths of its values span this factor.
DECADES = 30


class Verdict(Enum):
    BAD = "Do not rely on it"
    DOUBTFUL = "Use with care"
    GOOD = "Usable inside its domain"


@dataclass(frozen=True)
class Score:
    """How one target did on the test rows. Errors are in the target's unit."""

    target: Column  #: Its name and unit.
    truth: Array  #: The test rows' values.
    predicted: Array  #: The surrogate's.
    low: Array  #: The low end of each row's 90% interval.
    high: Array  #: The high end.
    baseline: Array  #: The predictions of linear regression on the same rows.
    #: The further RMS error between the set levels of inputs, where no row lies.
    between_levels: float = 0.0
    doubts: tuple[str, ...] = ()  #: What else lowers this target's verdict.

    @property
    def rmse(self) -> float:
        """The surrogate's root-mean-square error, with that between set levels."""
        return float(np.hypot(rms(self.predicted - self.truth), self.between_levels))

    @property
    def baseline_rmse(self) -> float:
        """That of linear regression."""
        return rms(self.baseline - self.truth)

    @property
    def inside(self) -> NDArray[np.bool_]:
        """For each test row, whether its value lies within its interval."""
        return (self.low <= self.truth) & (self.truth <= self.high)

    @property
    def covered(self) -> int:
        """How many of the values lie within their intervals."""
        return int(self.inside.sum())

    @property
    def spans_decades(self) -> bool:
        """Whether the values keep one sign, and differ so much that ratios count."""
        small, large = np.quantile(np.abs(self.truth), [0.05, 0.95])
        return self._keeps_sign and bool(large > DECADES * small)

    @property
    def _keeps_sign(self) -> bool:
        return bool(self.truth.min() > 0 or self.truth.max() < 0)

    def explained(self, rmse: float) -> float:
        """R², for a model with this error."""
        return 1 - rmse**2 / float(self.truth.var()) if self.truth.var() else np.nan

    def r_squared(self, predicted: Array) -> float:
        """The R² that the verdict uses: of the logarithms, if it spans decades.

        In units, the few largest values of such a target would decide everything.
        """
        if not self.spans_decades:
            return self.explained(rms(predicted - self.truth))
        sizes = np.abs(self.truth)
        # A prediction of the wrong sign has no logarithm, and counts as far too small.
        guesses = np.maximum(predicted * np.sign(self.truth), sizes.min() / 100)
        return 1 - rms(np.log(guesses / sizes)) ** 2 / float(np.log(sizes).var())

    @property
    def factor(self) -> float:
        """Nine in ten predictions are within this factor of the true value.

        It is NaN if the values reach zero, and infinite if many signs are wrong.
        """
        if not self._keeps_sign:
            return np.nan
        ratios = self.predicted / self.truth
        nearness = -_most(-np.minimum(ratios, 1 / np.maximum(ratios, 1)))
        return 1 / nearness if nearness > 0 else np.inf

    def _relative_error(self) -> str:
        within = "Nine in ten predictions were within"
        errors, factor = np.abs(self.predicted - self.truth), self.factor
        if not self._keeps_sign:
            low, high = self.truth.min(), self.truth.max()
            return (
                f"{within} {digits(100 * _most(errors) / (high - low), 2)}% of the "
                f"span of its values ({digits(low)} to {digits(high)}); as they reach "
                "zero, a single value can be off by any per cent"
            )
        if factor < 1.5:
            share = _most(errors / np.abs(self.truth))
            return f"{within} {digits(100 * share, 2)}% of the true value"
        if factor == np.inf:
            return "At least one prediction in ten was zero or had the wrong sign"
        # Ten times too small is a mere 90% off, so a large error is told as a factor.
        return (
            f"{within} a factor of {digits(factor, 2)} of the true value, which is "
            f"{digits(100 / factor, 2)}% to {digits(100 * factor, 2)}% of it"
        )

    def __str__(self) -> str:
        unit = f" {self.target.unit}".rstrip()
        worst = np.abs(self.predicted - self.truth).max()
        relative, typical = self._relative_error(), f"off by {digits(self.rmse)}{unit}"
        if self.between_levels > 0.7 * self.rmse:
            return (
                f"Between the set levels of the inputs, which no row tests, it may "
                f"be {typical} (RMSE). At those levels, {relative.lower()}"
            )
        sizes = f"{typical} (RMSE), and at worst by {digits(worst)}{unit}"
        if self.spans_decades:
            return (
                f"{relative}. The values span decades; counted in units, "
                f"where the largest weigh most, it was {sizes}"
            )
        return f"Typically {sizes}. {relative}"


@dataclass(frozen=True)
class Coverage:
    """How the intervals did on one kind of row."""

    input: str  #: The input whose category this is, or "".
    kind: str
    held: int
    rows: int
    short: bool  #: Whether they held clearly too few.

    def __str__(self) -> str:
        kind = f'{self.input} "{self.kind}"' if self.input else self.kind
        return (
            f"the 90% intervals for {kind} held only {self.held:,} of {self.rows:,} "
            "true values"
        )


@dataclass(frozen=True)
class Study:
    """A fitted surrogate with the evidence about it. Printing it gives the verdicts."""

    sources: list[Path]  #: The tables' files.
    model: Surrogate  #: The model to keep.
    #: The rows that it saw, indexed by their number in the file, such as 12, or
    #: ``"12 of b.csv"`` if there are several files.
    training: pd.DataFrame
    #: Likewise, the rows that were predicted by a model that never saw their case.
    test: pd.DataFrame
    cases: int  #: How many independent cases the test rows make.
    scores: list[Score]  #: One for each target.
    findings: list[Finding]  #: One for each physics check.
    skipped: list[str]  #: Why each failed row was left out.
    doubts: list[str]  #: What lowers the verdict of every target.
    notes: list[str]  #: What is worth knowing, but casts no doubt.

    @property
    def source(self) -> Path:
        """The first table's file."""
        return self.sources[0]

    def verdict(self, target: str | None = None) -> tuple[Verdict, list[str]]:
        """The judgement of one target, or else the worst; and why it is not better."""
        scores = {score.target.name: score for score in self.scores}
        faults: list[str] = []
        doubts: list[str] = []
        for name in scores if target is None else [target]:
            score, about = scores[name], f"{name}: " if target is None else ""
            explained = score.r_squared(score.predicted)
            if not explained >= 0.9:
                (doubts if explained >= 0.5 else faults).append(
                    f"{about}the model explains only {int(100 * max(0, explained))}% "
                    "of the variation between rows; the data are noisy or too few, or "
                    "an input is missing"
                )
            if score.factor > 10:
                doubts.append(f"{about}many predictions are off by a factor of over 10")
            # Errors that are a fifth larger than the baseline's, unless both are tiny.
            if 1 - explained > max(
                1.2**2 * (1 - score.r_squared(score.baseline)), 1e-4
            ):
                doubts.append(
                    f"{about}a straight-line fit (linear regression) does better"
                )
            doubts += [f"{about}{part}" for part in self.coverage(score) if part.short]
            doubts += [about + doubt for doubt in score.doubts]
            if score.between_levels**2 > 0.1 * score.truth.var():
                doubts.append(
                    f"{about}some input has too few levels to show what lies between"
                )
            for finding in self.findings:
                if finding.check.target == name and not finding.passed:
                    (faults if finding.points else doubts).append(str(finding))
        doubts += self.doubts
        if self.cases < ENOUGH_CASES:
            doubts.append(f"{self.cases} cases give only a rough idea of the error")
        verdict = (
            Verdict.BAD if faults else Verdict.DOUBTFUL if doubts else Verdict.GOOD
        )
        return verdict, faults + doubts

    def verdicts(self) -> list[tuple[Score, Verdict, list[str]]]:
        """Each target's score, verdict and reasons, with the worst verdict first."""
        judged = [(score, *self.verdict(score.target.name)) for score in self.scores]
        return sorted(judged, key=lambda entry: list(Verdict).index(entry[1]))

    def coverage(self, score: Score) -> list[Coverage]:
        """How the intervals did on the largest predictions, and in each category.

        All rows together would prove nothing, as the intervals were sized on them.
        """
        sizes = np.abs(score.predicted)
        top = sizes >= np.quantile(sizes, 0.9)
        parts = [("", "the largest tenth of the predictions", score.inside[top])]
        for column in self.model.inputs_:
            if len(column.categories) > 1:
                codes = column.encode(self.test[column.name])
                for code, label in enumerate(column.categories):
                    parts.append((column.name, label, score.inside[codes == code]))
        # The rows of one case hit or miss together, so each is worth less than a trial.
        worth, entries = min(1, self.cases / len(self.test)), []
        for name, kind, inside in parts:
            held, rows = int(inside.sum()), len(inside)
            # The binomial chance of so few. Among many categories, one is unlucky.
            chance = betainc(worth * (rows - held), worth * held + 1, 1 - LEVEL)
            short = held < 0.8 * rows and chance * (len(parts) if name else 1) < 0.01
            entries.append(Coverage(name, kind, held, rows, bool(short)))
        return [entry for entry in entries if entry.rows]

    def ranges(self) -> dict[str, str]:
        """What each input may be. A limit is rounded inwards, so it is accepted."""
        domain, ranges = self.model.model_.domain, {}
        for j, column in enumerate(domain.columns):
            seen, limits = domain.seen[:, j], domain.limits[:, j]
            ends = map(_short, limits, seen) if seen[0] < seen[1] else [_exact(seen[0])]
            numbers = f"{' to '.join(ends)} {column.unit}".rstrip()
            if seen[0] < seen[1] and not np.allclose(limits, seen, rtol=1e-8, atol=0):
                numbers += f" (the {domain.training_range(j)}, plus a margin)"
            ranges[column.name] = "; ".join(column.categories) or numbers
        return ranges

    def exclusions(self) -> list[str]:
        """Sentences on what is refused though every input is within its range."""
        domain = self.model.model_.domain
        linked = {name for names in domain.linked() for name in names}
        names = "; ".join(c.name for c in domain.columns if c.name in linked)
        ties = f". These inputs did not vary independently: {names}" if names else ""
        unlike = f"A combination that is unlike every row is refused too{ties}"
        return [*domain.exclusions(), unlike]

    def __str__(self) -> str:
        parts: list[tuple[str, list[object]]] = []
        for score, verdict, reasons in self.verdicts():
            name = score.target.name
            passed = [f for f in self.findings if f.passed and f.check.target == name]
            parts.append((f"{verdict.value}: {name}", [*reasons, score, *passed]))
        basis = f"The errors are for a new case, as measured on {self.cases:,} cases."
        ranges = [f"{name}: {text}" for name, text in self.ranges().items()]
        parts += [
            (basis, [*self.notes]),
            ("The domain:", [*ranges, *self.exclusions()]),
        ]
        bullet = TextWrapper(
            80, "- ", "  ", break_long_words=False, break_on_hyphens=False
        )
        return "\n".join(
            "\n".join([title, *(bullet.fill(" ".join(str(x).split())) for x in lines)])
            for title, lines in parts
        )


def digits(value: float, count: int = 3) -> str:
    """So many significant digits, with no exponent below a million."""
    return f"{float(f'{value:.{count}g}'):.{max(count, 6)}g}"


def _most(errors: Array) -> float:
    """The least bound that holds for nine in ten of them."""
    return float(np.quantile(errors, 0.9, method="inverted_cdf"))


def _short(limit: float, seen: float) -> str:
    """A number of few digits, from a limit up to the nearest value in the table."""
    rounding = ROUND_CEILING if limit < seen else ROUND_FLOOR
    for count in range(3, 17):
        value = float(Context(count, rounding).create_decimal(_exact(limit)))
        if min(limit, seen) <= value <= max(limit, seen):
            return _exact(value)
    return _exact(seen)


def _exact(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
