"""How held-back rows choose one target's transforms, size and regularisation."""

from typing import Any, NamedTuple

import numpy as np

from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.features import Features, Logarithms
from nnmech.surrogate.splits import Labels
from nnmech.surrogate.training.settings import SETTINGS
from nnmech.surrogate.training.trainable import Hyperparameters, TrainableMember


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
        pilots = [
            self._attempt(config, SETTINGS.pilot_steps, SETTINGS.subsample_rows)
            for config in _transforms(training, categories)
        ]
        errors = np.abs([pilot.residuals for pilot in pilots])
        close = np.mean(errors < SETTINGS.exact_tolerance * np.abs(held.y), axis=1)
        nonzero = training.y.all() and held.y.all()
        exact = nonzero and close.max() >= SETTINGS.exact_share
        noise = 0 if exact else min(map(rms, errors))
        self.floor = 1e-150 + SETTINGS.noisy_floor * noise
        self.is_short = len(training.y) < SETTINGS.short_table_rows
        self.steps = SETTINGS.exact_steps if exact and self.is_short else SETTINGS.steps
        self.pilots = sorted(pilots, key=self._error)

    def weigh(self, residuals: Array, y: Array | None = None) -> Array:
        """Residuals as the comparison counts them.

        In a noisy table the floor is high, and they count in the target's unit. In an
        exact one they count in per cent, so that small results are not neglected.
        """
        return residuals / (np.abs(self.held.y if y is None else y) + self.floor)

    def beats(self, residuals: Array, simpler: Array, standard_errors: float) -> bool:
        """Whether a model beats a simpler one by more than so many standard errors."""
        before = self.weigh(simpler) ** 2
        gains = before - self.weigh(residuals) ** 2
        # The rows of one case are not independent of each other.
        by_case = np.bincount(self.cases, gains - gains.mean())
        margin = standard_errors * float(np.linalg.norm(by_case)) / len(gains)
        margin = min(margin, SETTINGS.most_lead * before.mean())
        margin = max(margin, SETTINGS.least_lead * before.mean(), 1e-18)
        return bool(gains.mean() > margin)

    def choose(self) -> tuple[list[TrainableMember], Array]:
        """The members of the committee, and their shares."""
        first, trend = self.pilots[0], self._best_trend()
        trials = [first, self._vary(first, hidden=SETTINGS.shallow_layers)]
        tolerance = SETTINGS.trend_tolerance * self.training.y.std()
        if rms(trend.residuals) <= tolerance and not any(
            self.beats(t.residuals, trend.residuals, SETTINGS.standard_errors)
            for t in trials
        ):
            return [trend.trainable], np.ones(1)
        trials += self._without_irrelevant_inputs(min(trials, key=self._error))
        self._grow(trials)
        self._diversify(trials)
        trials.append(trend)
        shares = self._shares(trials)
        kept = np.flatnonzero(shares > SETTINGS.least_member_share)
        return [trials[k].trainable for k in kept], shares[kept] / shares[kept].sum()

    def _best_trend(self) -> Trial:
        """The best trend alone. It cannot overfit much, so every row has a say."""
        x, y = (
            np.concatenate(pair) for pair in zip(self.training, self.held, strict=True)
        )
        return min(
            (
                self._attempt(p.config._replace(hidden=()), SETTINGS.trend_steps)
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
        relevant = moves > SETTINGS.least_effect * self._error(trial) ** 2
        relevant &= harm > SETTINGS.least_harm * moves
        features = trial.config.features
        dropped = features.used_inputs().sum() - relevant.sum()
        if not relevant.any() or dropped < SETTINGS.fewest_dropped_inputs:
            return []
        leaner = self._vary(
            trial, features=features.only(relevant), hidden=SETTINGS.shallow_layers
        )
        better = self._error(leaner) < self._error(trial)
        return [leaner, *(self._without_irrelevant_inputs(leaner) if better else [])]

    def _grow(self, trials: list[Trial]) -> None:
        """Try larger networks, for as long as size pays."""
        rows = len(self.training.y)
        # Of the trials that are about as good, start from the one with fewest inputs.
        good = SETTINGS.equal_error_ratio * min(map(self._error, trials))
        start = min(
            (trial for trial in trials if self._error(trial) <= good),
            key=lambda trial: (len(trial.config.features.used), self._error(trial)),
        )
        deeper = SETTINGS.small_layers if self.is_short else SETTINGS.medium_layers
        trials.append(self._vary(start, hidden=deeper))
        ratio = SETTINGS.paying_error_ratio
        pays = self._error(trials[-1]) < ratio * self._error(start)
        plenty = rows >= SETTINGS.wide_rows
        if plenty or (pays and rows >= SETTINGS.fewest_wide_rows):
            wide = self._vary(start, hidden=SETTINGS.wide_layers, activation="swish")
            trials.append(wide)
        wide_wins = plenty and trials[-1] is min(trials, key=self._error)
        if pays and not self.is_short and not wide_wins:
            trials.append(self._vary(start, hidden=SETTINGS.large_layers))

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
        limit = SETTINGS.rival_error_ratio * self._error(first)
        near = (p for p in differs if self._error(p) < limit)
        second = next(near, others[0] if others else first).config
        transforms = {
            "features": second.features.only(best().config.features.used_inputs()),
            "logarithmic": second.logarithmic,
            "relative": second.relative,
        }
        if best().config.activation == "tanh":
            add(activation="swish")
        add(**transforms)
        for multiple in SETTINGS.decay_variations:
            add(decay_factor=best().config.decay_factor * multiple)
        # The fewer the rows, the more the members differ, and the less each costs.
        if len(self.training.y) < SETTINGS.restart_rows:
            add()
        if self.is_short:
            add(hidden=SETTINGS.small_layers, **transforms)
            add(hidden=SETTINGS.small_layers)

    def _shares(self, trials: list[Trial]) -> Array:
        """Partly by each one's own error, and partly by what it adds to the others."""
        residuals = np.array([self.weigh(trial.residuals) for trial in trials])
        errors = np.array([self._error(trial) for trial in trials])
        picks, total = np.zeros(len(trials)), np.zeros(len(self.held.y))
        for _ in range(SETTINGS.greedy_picks):
            pick = np.sum((total + residuals) ** 2, axis=1).argmin()
            picks[pick] += 1
            total += residuals[pick]
        # Few held-back rows rank the members badly, so their shares stay more equal.
        greedy = len(total) / (len(total) + SETTINGS.greedy_rows)
        power = SETTINGS.error_power + SETTINGS.error_power_rise * greedy
        scores = (errors.min() / errors) ** power
        shares: Array = (1 - greedy) * scores / scores.sum()
        shares += greedy * picks / picks.sum()
        return shares

    def _vary(self, trial: Trial, **changes: Any) -> Trial:
        return self._attempt(trial.config._replace(**changes), self.steps)

    def _attempt(
        self, config: Hyperparameters, steps: int, rows: int | None = None
    ) -> Trial:
        x, y = (values[:rows] for values in self.training)
        trainable = TrainableMember(config, x, y, self.random)
        if len(y) > SETTINGS.warm_start_rows and trainable.uses_evidence:
            some = slice(SETTINGS.subsample_rows)
            first, steps = (round(steps * s) for s in SETTINGS.warm_start_shares)
            trainable.train(x[some], y[some], first)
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
    if np.mean(y * np.sign(np.mean(y)) > 0) > SETTINGS.same_sign_share:
        options += [(crowded, True, 0.0), (every, True, 0.0), (every, True, 1.0)]
    distinct = {(tuple(option[0].sign), *option[1:]): option for option in options}
    return [
        Hyperparameters(
            Features.fit(x, categories, logarithms),
            logarithmic,
            relative,
            SETTINGS.pilot_layers,
        )
        for logarithms, logarithmic, relative in distinct.values()
    ]
