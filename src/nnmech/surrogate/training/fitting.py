"""One target from start to finish: hold rows back, choose, calibrate, use all rows."""

from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.features import one_hot
from nnmech.surrogate.models.intervals import FEWEST_ROWS, PredictionBand
from nnmech.surrogate.models.trees import BoostedTrees
from nnmech.surrogate.splits import Labels, Mask, deal, hold_back
from nnmech.surrogate.training.boosting import boost
from nnmech.surrogate.training.selection import ModelSelector, Rows
from nnmech.surrogate.training.settings import SETTINGS
from nnmech.surrogate.training.trainable import TrainableMember


class TreePlan(NamedTuple):
    """How many trees to add to the networks, and their shares.

    One series of trees starts from nothing, and one from the networks' prediction.
    """

    counts: tuple[int, ...] = (0, 0)
    shares: tuple[float, ...] = (0.0, 0.0)


def fit_target(
    x: Array, y: Array, categories: Labels, cases: Labels, seed: int
) -> tuple[Committee, PredictionBand]:
    """The model of `y`, and its intervals. No case is split between two roles."""
    random = np.random.default_rng(seed)
    long = len(y) >= SETTINGS.long_table_rows
    share = SETTINGS.long_held_back_share if long else SETTINGS.held_back_share
    wanted = np.clip(share * len(y), FEWEST_ROWS, SETTINGS.most_held_back_rows)
    back = hold_back(cases, wanted, random)
    rest = np.flatnonzero(~back)
    some = random.permutation(rest)[: SETTINGS.most_selection_rows]
    held = Rows(x[back], y[back])
    selector = ModelSelector(
        Rows(x[some], y[some]), held, cases[back], categories, random
    )
    trainables, shares = selector.choose()

    training, everything = Rows(x[rest], y[rest]), Rows(x, y)
    subsampled = len(rest) > len(some)
    smooth = _committee(trainables, shares, training if subsampled else None)
    plan, whole = _plan_trees(smooth, selector.training, selector)
    if subsampled and whole is not smooth:
        plan, whole = _plan_trees(smooth, training, selector)
    fitted, predicted = smooth.predict(training.x), whole.predict(held.x)
    band = PredictionBand.fit(fitted, training.y).calibrate(predicted, held.y)
    if subsampled:
        return whole, band
    # Where the error comes from a lack of rows and not from noise, the last training
    # below cuts it much, and the held-back errors so far overstate it.
    held_error = rms(predicted - held.y)
    overfitted = rms(fitted - training.y) < SETTINGS.overfitted_ratio * held_error

    def unseen(rows: Mask, folds: int) -> Array:
        """Each fold of `rows`, as predicted by a copy that trains on all others."""
        fold, result = deal(cases, rows, folds, random), np.empty(len(y))
        for part in (fold == number for number in range(fold.max() + 1)):
            copy = _committee(deepcopy(trainables), shares, Rows(x[~part], y[~part]))
            result[part] = copy.predict(x[part])
        return result[rows]

    quick = whole is smooth and not long
    if quick and smooth.is_trend:
        # A trend keeps no trace of its earlier training, so any row can be held back.
        band = band.calibrate(unseen(np.ones(len(y), bool), SETTINGS.trend_folds), y)
    elif quick and overfitted:
        band = band.calibrate(unseen(back, SETTINGS.overfitted_folds), held.y)

    # The held-back rows have done their work, and can now improve the weights too.
    smooth = _committee(trainables, shares, everything)
    series = [
        BoostedTrees.join(
            list(islice(boost(one_hot(x, categories), y - start, random), count))
        )
        for start, count in zip((y.mean(), smooth.predict(x)), plan.counts, strict=True)
    ]
    return _with_trees(smooth, series, plan, float(y.mean())), band


def _committee(
    trainables: list[TrainableMember], shares: Array, rows: Rows | None
) -> Committee:
    """The networks as they are, or after some more training on `rows`."""
    if rows is not None:
        for trainable in trainables:
            trainable.train(*rows, SETTINGS.refit_steps)
    return Committee(tuple(t.member() for t in trainables), shares)


def _plan_trees(
    smooth: Committee, training: Rows, selector: ModelSelector
) -> tuple[TreePlan, Committee]:
    """Add trees if the held-back rows clearly gain by them."""
    categories = smooth.members[0].features.categories
    x, x_held = (one_hot(rows.x, categories) for rows in (training, selector.held))
    mean = float(training.y.mean())
    plain = smooth.predict(selector.held.x) - selector.held.y
    to_beat = rms(selector.weigh(plain))
    lag, standard_errors = SETTINGS.tree_lag, SETTINGS.standard_errors
    if smooth.is_trend:
        lag, standard_errors = SETTINGS.trend_tree_lag, SETTINGS.trend_standard_errors
    series, outcomes = [], [plain]
    for start, residuals in [
        (np.array(mean), mean - selector.held.y),
        (smooth.predict(training.x), plain),
    ]:
        trees, count, best = [], 0, residuals
        least = rms(selector.weigh(residuals))
        boosted = boost(x, training.y - start, selector.random)
        for grown, tree in enumerate(islice(boosted, SETTINGS.most_trees), start=1):
            trees.append(tree)
            residuals = residuals + tree.predict(x_held)
            error = rms(selector.weigh(residuals))
            if error < SETTINGS.tree_progress_ratio * least:
                count, best, least = grown, residuals, error
            if grown > SETTINGS.tree_warm_up and error > (1 + lag / grown) * to_beat:
                break
            if grown > SETTINGS.tree_patience_ratio * count + SETTINGS.tree_patience:
                break
        series.append(BoostedTrees.join(trees[:count]))
        outcomes.append(best)
    # Least squares for shares that are positive; the last row makes them sum to 1.
    scaled = [selector.weigh(outcome) / (to_beat + 1e-12) for outcome in outcomes]
    system = np.vstack([np.transpose(scaled), np.ones(3)])
    shares = nnls(system, np.append(np.zeros(len(plain)), 1.0))[0]
    shares[1:][shares[1:] < SETTINGS.least_tree_share * shares.sum()] = 0
    shares /= shares.sum()
    if not selector.beats(shares @ outcomes, plain, standard_errors):
        return TreePlan(), smooth
    counts = (
        len(s.entries) if w else 0 for s, w in zip(series, shares[1:], strict=True)
    )
    plan = TreePlan(tuple(counts), tuple(shares[1:].tolist()))
    return plan, _with_trees(smooth, series, plan, mean)


def _with_trees(
    smooth: Committee, series: list[BoostedTrees], plan: TreePlan, mean: float
) -> Committee:
    pairs = zip(series, plan.shares, strict=True)
    return replace(
        smooth,
        weights=smooth.weights * (1 - plan.shares[0]),
        trees=BoostedTrees.join(
            [BoostedTrees.join([s], share) for s, share in pairs if share]
        ),
        offset=plan.shares[0] * mean,
    )
