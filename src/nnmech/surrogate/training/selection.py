"""How held-back rows choose one target's transforms, size and regularisation."""

from typing import Any, NamedTuple

import numpy as np

from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.features import Features, Logarithms
from nnmech.surrogate.splits import Labels
from nnmech.surrogate.training.trainable import (
    MOST_FOR_EVIDENCE,
    Hyperparameters,
    TrainableMember,
)

#: How long a candidate trains, in steps of Levenberg–Marquardt.
STEPS = 60
#: Enough rows for a small network, and for a larger one to find its way.
FEW = 2500


class Rows(NamedTuple):
    x: Array  #: Encoded inputs.
    y: Array  #: The target.


class Trial(NamedTuple):
    trainable: TrainableMember
    residuals: Array  #: On the held-back rows.

    @property
    def config(self) -> Hyperparameters:
        return self.trainable.config


class ModelSelector:
    """Trains candidates on some shuffled rows, and compares them on others."""

    def __init__(
        self,
        training: Rows,
        held: Rows,
        cases: Labels,
        categories: Labels,
        random: np.random.Generator,
    ) -> None:
        self.training, self.held, self.random = training, held, random
        self.cases = cases  # Of the held-back rows.
        configs = _transforms(training, categories)
        pilots = [self._attempt(config, STEPS // 2, FEW) for config in configs]
        errors = np.abs([pilot.residuals for pilot in pilots])
        close = np.mean(errors < 0.03 * np.abs(held.y), axis=1).max() >= 0.9
        exact = close and training.y.all() and held.y.all()
        self.floor = 1e-150 + (0 if exact else 100 * min(map(rms, errors)))
        # A short, exact table is quick to train on, and repays training for longer.
        self.steps = 2 * STEPS if exact and len(training.y) < 400 else STEPS
        self.pilots = sorted(pilots, key=self._error)

    def weigh(self, residuals: Array, y: Array | None = None) -> Array:
        """Residuals as the comparison counts them.

        In a noisy table the floor is high, and they count in the target's unit. In an
        exact one they count in per cent, so that small results are not neglected.
        """
        return residuals / (np.abs(self.held.y if y is None else y) + self.floor)

    def beats(
        self, residuals: Array, simpler: Array, standard_errors: float = 1.4
    ) -> bool:
        """Whether a model beats a simpler one by more than so many standard errors."""
        before = self.weigh(simpler) ** 2
        gains = before - self.weigh(residuals) ** 2
        # The rows of one case are not independent of each other.
        by_case = np.bincount(self.cases, gains - gains.mean())
        margin = standard_errors * float(np.linalg.norm(by_case)) / len(gains)
        # A few large errors inflate that, but chance never halves a mean square.
        margin = min(margin, 0.5 * before.mean())
        return bool(gains.mean() > max(margin, 0.02 * before.mean(), 1e-18))

    def choose(self) -> tuple[list[TrainableMember], Array]:
        """The members of the committee, and their shares."""
        first, trend = self.pilots[0], self._best_trend()
        trials = [first, self._vary(first, hidden=(12,))]
        explains = rms(trend.residuals) <= 0.2 * self.training.y.std()
        if explains and not any(
            self.beats(t.residuals, trend.residuals) for t in trials
        ):
            return [trend.trainable], np.ones(1)
        trials += self._without_irrelevant_inputs(min(trials, key=self._error))
        self._grow(trials)
        self._diversify(trials)
        trials.append(trend)
        shares = self._shares(trials)
        kept = np.flatnonzero(shares > 0.03)
        return [trials[k].trainable for k in kept], shares[kept] / shares[kept].sum()

    def _best_trend(self) -> Trial:
        """The best trend alone. It cannot overfit much, so every row has a say."""
        x, y = (
            np.concatenate(pair) for pair in zip(self.training, self.held, strict=True)
        )
        return min(
            (
                self._attempt(p.config._replace(hidden=()), STEPS // 5)
                for p in self.pilots
            ),
            key=lambda t: rms(self.weigh(t.trainable.member().predict(x) - y, y)),
        )

    def _without_irrelevant_inputs(self, trial: Trial) -> list[Trial]:
        """Trials with only the inputs that matter, if several do not."""
        alone = Committee((trial.trainable.member(),), np.ones(1))
        effects = self.weigh(alone.effects(self.held.x, self.random))
        moves = np.mean(effects**2, axis=1)
        # Shuffling an input that only fitted noise moves the prediction, but does not
        # make it worse.
        harm = moves + 2 * np.mean(effects * self.weigh(trial.residuals), axis=1)
        relevant = (moves > 0.12 * self._error(trial) ** 2) & (harm > 0.3 * moves)
        features = trial.config.features
        if not 0 < relevant.sum() <= features.used_inputs().sum() - 2:
            return []
        leaner = self._vary(trial, features=features.only(relevant), hidden=(12,))
        better = self._error(leaner) < self._error(trial)
        return [leaner, *(self._without_irrelevant_inputs(leaner) if better else [])]

    def _grow(self, trials: list[Trial]) -> None:
        """Try larger networks, for as long as size pays."""
        rows = len(self.training.y)
        # Of the trials that are about as good, start from the one with fewest inputs.
        good = 1.15 * min(map(self._error, trials))
        start = min(
            (trial for trial in trials if self._error(trial) <= good),
            key=lambda trial: (len(trial.config.features.used), self._error(trial)),
        )
        trials.append(self._vary(start, hidden=(8, 8) if rows < 400 else (12, 12)))
        pays = self._error(trials[-1]) < 0.95 * self._error(start)
        if rows >= 1500 or (pays and rows >= 1000):
            trials.append(self._vary(start, hidden=(64, 64, 32), activation="swish"))
        wide_wins = rows >= 1500 and trials[-1] is min(trials, key=self._error)
        if pays and rows >= 400 and not wide_wins:
            trials.append(self._vary(start, hidden=(18, 16)))

    def _diversify(self, trials: list[Trial]) -> None:
        """Train more members, each a variation of the best so far."""

        def best() -> Trial:
            return min(trials[1:], key=self._error)

        def add(**changes: Any) -> None:
            trials.append(self._vary(best(), **changes))

        # A small pilot is a poor judge of the transforms, so another gets a chance.
        first, *others = self.pilots
        differs = (
            p for p in others if p.config.logarithmic != first.config.logarithmic
        )
        near = (p for p in differs if self._error(p) < 3 * self._error(first))
        second = next(near, others[0] if others else first).config
        transforms = {
            "features": second.features.only(best().config.features.used_inputs()),
            "logarithmic": second.logarithmic,
            "relative": second.relative,
        }
        if best().config.activation == "tanh":
            add(activation="swish")
        add(**transforms)
        add(decay_factor=best().config.decay_factor * 3)
        add(decay_factor=best().config.decay_factor / 2)
        # The fewer the rows, the more the members differ, and the less each costs.
        if len(self.training.y) < 4000:
            add()
        if len(self.training.y) < 400:
            add(hidden=(8, 8), **transforms)
            add(hidden=(8, 8))

    def _shares(self, trials: list[Trial]) -> Array:
        """Partly by each one's own error, and partly by what it adds to the others."""
        residuals = np.array([self.weigh(trial.residuals) for trial in trials])
        errors = np.array([self._error(trial) for trial in trials])
        picks, total = np.zeros(len(trials)), np.zeros(len(self.held.y))
        for _ in range(20):
            pick = np.sum((total + residuals) ** 2, axis=1).argmin()
            picks[pick] += 1
            total += residuals[pick]
        # Few held-back rows rank the members badly, so their shares stay more equal.
        greedy_share = len(total) / (len(total) + 400)
        by_error = (errors.min() / errors) ** (2 + 10 * greedy_share)
        shares: Array = (
            1 - greedy_share
        ) * by_error / by_error.sum() + greedy_share * picks / 20
        return shares

    def _vary(self, trial: Trial, **changes: Any) -> Trial:
        return self._attempt(trial.config._replace(**changes), self.steps)

    def _attempt(
        self, config: Hyperparameters, steps: int, rows: int | None = None
    ) -> Trial:
        x, y = (values[:rows] for values in self.training)
        trainable = TrainableMember(config, x, y, self.random)
        if len(y) > 1.5 * FEW and trainable.parameters.size <= MOST_FOR_EVIDENCE:
            trainable.train(x[:FEW], y[:FEW], steps * 2 // 3)
            steps //= 2
        trainable.train(x, y, steps)
        return Trial(trainable, trainable.member().predict(self.held.x) - self.held.y)

    def _error(self, trial: Trial) -> float:
        return rms(self.weigh(trial.residuals)) + 1e-12


def _transforms(rows: Rows, categories: Labels) -> list[Hyperparameters]:
    """The pairings of raw or logarithmic inputs and target that the values allow."""
    x, y = rows
    none, crowded, every = (
        Logarithms.none(x.shape[1]),
        Logarithms.where_crowded(x, categories),
        Logarithms.where_possible(x, categories),
    )
    options = [(crowded, False, 0.0), (none, False, 0.0), (every, False, 0.0)]
    if np.mean(y * np.sign(np.mean(y)) > 0) > 0.9:
        options += [(crowded, True, 0.0), (every, True, 0.0), (every, True, 1.0)]
    distinct = {(tuple(option[0].sign), *option[1:]): option for option in options}
    return [
        Hyperparameters(
            Features.fit(x, categories, logarithms), logarithmic, relative, (6,)
        )
        for logarithms, logarithmic, relative in distinct.values()
    ]
