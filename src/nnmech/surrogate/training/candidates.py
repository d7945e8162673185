"""The kinds of model that compete, and how each does on cases that it never saw."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.cases import Cases
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.features import Features, Logarithms, one_hot, sources
from nnmech.surrogate.models.memory import KnownDesigns
from nnmech.surrogate.models.scale import Scale
from nnmech.surrogate.splits import Labels, Mask
from nnmech.surrogate.training.boosting import Residuals, count_trees, grow
from nnmech.surrogate.training.kriging import KernelChoice, choose_kernel
from nnmech.surrogate.training.settings import SETTINGS, Hidden
from nnmech.surrogate.training.trainable import Form, TrainableMember

_LOG = logging.getLogger(__name__)

#: Trains a model from nothing, on the marked rows.
Train = Callable[[Mask], Committee]


class Trial(NamedTuple):
    """A candidate, cross-validated."""

    models: list[Committee]  #: For each fold, one that never saw it.
    predicted: Array  #: What they make of the tested rows.
    train: Train
    finish: Callable[[], Committee]  #: Gives the model of all rows.


class CrossValidation:
    """Tries candidates on shuffled rows.

    Args:
        x: The encoded inputs.
        y: The target.
        folds: The fold of each of the first rows, or −1 for one that always trains.
            Any later rows serve only to finish a model.
        categories: How many categories each input has.
        signs: For each input, 1 or −1 if the target must rise or fall with it, else 0.
            Trees always obey.
        steered: Try only networks that obey too.
    """

    def __init__(
        self,
        x: Array,
        y: Array,
        folds: Labels,
        categories: Labels,
        signs: Array,
        steered: bool,
        random: np.random.Generator,
    ) -> None:
        self.all_x, self.all_y, self.categories = x, y, categories
        self.x, self.y = x[: len(folds)], y[: len(folds)]
        self.tested, self.steered, self.random = folds >= 0, steered, random
        self.held = [folds == number for number in range(folds.max() + 1)]
        self.signs, self.scales = signs[sources(categories)], Scale.choices(y)
        self.trials: list[Trial] = []
        self.plain, logarithms = (
            Features.fit(x, categories, choose(x, categories))
            for choose in (Logarithms.where_crowded, Logarithms.wherever_useful)
        )
        self.forms = [Form(self.plain, False, False), Form(logarithms, False, False)]
        if np.mean(y * np.sign(y.mean()) > 0) > SETTINGS.same_sign_share:
            self.forms[1:] = [Form(logarithms, True, rule) for rule in (False, True)]

    def error(self, trial: Trial | None) -> float:
        """The error on the tested rows, on the scale that suits the trial best."""
        truth = self.y[self.tested]
        return np.inf if trial is None else self._error(trial.predicted, truth)

    def gather(self, values: list[Array]) -> Array:
        """Values for each fold, as one array in the order of the tested rows."""
        order = np.concatenate([np.flatnonzero(held) for held in self.held])
        gathered: Array = np.concatenate(values)[order.argsort()]
        return gathered

    def network(self, form: Form, hidden: Hidden, activation: str) -> Trial | None:
        """A trend and a network. The folds' networks, trained on, make its model."""
        trained = []

        def train(rows: Mask) -> Committee:
            x, y = self.x[rows], self.y[rows]
            new = TrainableMember(
                form, hidden, activation, self.steered * self.signs, x, y, self.random
            )
            trained.append(new)
            return Committee.mean([new.train(x, y, SETTINGS.steps)])

        def finish() -> Committee:
            some = trained[: len(self.held) if hidden else 1]
            data = self.all_x, self.all_y, SETTINGS.finishing_steps
            return Committee.mean([network.train(*data) for network in some])

        return self._run(train, finish)

    def processes(self) -> Trial | None:
        """Gaussian processes of several forms, weighed by how probable they make y."""
        logarithms = self.forms[1].features, len(self.scales) > 1
        forms = [(self.plain, False, 0)]
        forms += [(*logarithms, count) for count in SETTINGS.learned_directions]

        # A copy of a row would be taken for proof that there is no noise.
        fresh = ~pd.DataFrame(self.x).assign(y=self.y).duplicated().to_numpy()

        def choose(rows: Mask) -> list[KernelChoice]:
            x, y = self.x[rows & fresh], self.y[rows & fresh]
            last = rows.all() and len(rows) > SETTINGS.few_rows
            starts = SETTINGS.finishing_starts if last else 1
            tries = (
                [
                    choose_kernel(*form, x, y, self.random)
                    for _ in range(starts if form[2] else 1)
                ]
                for form in forms
            )
            return [min(some, key=lambda choice: choice.cost) for some in tries]

        # Kernels that were chosen on rows that no fold tests can serve every fold.
        spare = ~self.tested
        shared = (
            choose(spare)
            if np.sum(spare & fresh) >= SETTINGS.most_kernel_rows
            else None
        )

        def train(rows: Mask) -> Committee:
            x, y = self.x[rows & fresh], self.y[rows & fresh]
            choices = shared or choose(rows)
            shares = softmax([-c.cost / SETTINGS.temperature for c in choices])
            kept = significant(shares)
            members = tuple(choices[k].fit(x, y) for k in kept)
            return Committee(members, shares[kept] / shares[kept].sum())

        return self._run(train, lambda: train(np.ones(len(self.y), bool)))

    def trees(self, start: Trial, share: float, scale: Scale) -> None:
        """Boosted trees, on what another model leaves, or alone if its share is 0."""
        _LOG.debug("boosted trees")
        folds = []
        for model, held in zip(start.models, self.held, strict=True):
            left = self._residuals(self._part(model, share, scale), self.x, self.y)
            folds.append((left.take(~held), left.take(held)))
        y = self.y[self.tested]
        rival = rms(scale.weights(y) * (scale.apply(start.predicted) - scale.apply(y)))
        count, missed = count_trees(folds, self.signs, self.random, rival)

        def finish() -> Committee:
            model = self._part(start.finish(), share, scale)
            left = self._residuals(model, self.all_x, self.all_y)
            return replace(model, trees=grow(left, count, self.signs, self.random))

        if count:
            predicted = scale.undo(scale.apply(y) - self.gather(missed))
            self.trials.append(Trial([], predicted, start.train, finish))

    def remember(self, model: Committee, smooth: Trial, cases: Cases) -> Committee:
        """Add the tested designs' quirks, which other loads will bring out too."""
        # Trees that must obey a rule can steepen a curve, but not flatten it. So they
        # take over a share of the whole.
        share = SETTINGS.steered_tree_share if self.signs.any() else 0.0
        rest, smooth_rest = (
            self._part(whole, 1 - share, model.scale)
            for whole in (model, smooth.finish())
        )
        # Held-back rows cannot judge what is left by trees that have seen them.
        left = self._residuals(smooth_rest, self.x, self.y)
        held = np.arange(len(self.y)) % SETTINGS.folds == 0
        count, _ = count_trees(
            [(left.take(~held), left.take(held))], self.signs, self.random
        )
        count *= SETTINGS.design_tree_factor
        left = self._residuals(rest, self.x, self.y)
        trees = grow(left, count, self.signs, self.random)
        known = KnownDesigns.fit(self.plain, self.x, cases, trees, share, rest.offset)
        return replace(model, known=known) if count else model

    def _part(self, model: Committee, share: float, scale: Scale) -> Committee:
        """A share of a model. The target's mean stands in for the remainder."""
        offset = (1 - share) * float(scale.apply(self.y).mean())
        return Committee((model,), np.full(1, share), offset=offset, scale=scale)

    def _residuals(self, model: Committee, x: Array, y: Array) -> Residuals:
        left = model.scale.apply(y) - model.vote(x)[0]
        return Residuals(one_hot(x, self.categories), left, model.scale.weights(y))

    def _run(self, train: Train, finish: Callable[[], Committee]) -> Trial | None:
        """Train on each fold, unless the candidate falls hopelessly behind."""
        best = min(self.trials, key=self.error, default=None)
        models, predicted = [], np.full(len(self.y), np.nan)
        for fold, held in enumerate(self.held, start=1):
            _LOG.debug("model %d, fold %d", len(self.trials) + 1, fold)
            models.append(train(~held))
            predicted[held] = models[-1].predict(self.x[held])
            done = ~np.isnan(predicted)
            if best and done.sum() >= SETTINGS.fewest_to_judge:
                to_beat = self._error(best.predicted[done[self.tested]], self.y[done])
                if (
                    self._error(predicted[done], self.y[done])
                    > (1 + SETTINGS.hopeless / done.sum() ** 0.5) * to_beat
                ):
                    return None
        self.trials.append(Trial(models, predicted[self.tested], train, cache(finish)))
        return self.trials[-1]

    def _error(self, predicted: Array, y: Array) -> float:
        return min(scale.error(predicted, y) for scale in self.scales)


def significant(shares: Array) -> Labels:
    """The members whose shares are worth their time, largest first."""
    order = np.argsort(-shares, kind="stable")
    return order[shares[order] >= SETTINGS.least_share]
