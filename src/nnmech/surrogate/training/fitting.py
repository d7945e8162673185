"""One target from start to finish: cross-validate, blend, calibrate, use every row."""

import logging
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from scipy.optimize import nnls

from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.cases import Cases
from nnmech.surrogate.models.committee import Committee, tally
from nnmech.surrogate.models.features import sources
from nnmech.surrogate.models.intervals import (
    Answer,
    PredictionBand,
)
from nnmech.surrogate.models.process import Process
from nnmech.surrogate.splits import Labels, deal
from nnmech.surrogate.training.calibration import calibrate
from nnmech.surrogate.training.candidates import CrossValidation, Trial, significant
from nnmech.surrogate.training.levels import try_levels
from nnmech.surrogate.training.settings import SETTINGS

_LOG = logging.getLogger(__name__)


class TargetFit(NamedTuple):
    """A target's model, and the evidence about it."""

    committee: Committee
    band: PredictionBand
    tested: Answer  #: For the tested rows, by models that never saw their cases.
    between_error: float  #: The further RMS error between set levels.
    codes: list[int]  #: Inputs whose levels tell nothing of the values between them.


def choose_folds(cases: Labels, kinds: Array, random: np.random.Generator) -> Labels:
    """Each row's fold, or −1 for the folds that a long table need not test.

    `kinds` has a column for each category, which is 1 in its rows.
    """
    folds = deal(cases, SETTINGS.folds, random)
    for count in range(1, SETTINGS.folds):
        tested = folds < count
        if (
            tested.sum() >= SETTINGS.enough_rows
            and len(set(cases[tested])) >= SETTINGS.enough_cases
            and (kinds[tested].sum(axis=0) >= SETTINGS.enough_of_a_kind).all()
        ):
            return np.where(tested, folds, -1)
    return folds


def fit_target(race: CrossValidation, found: Cases) -> TargetFit:
    """Run the race, and make a model of its winners. `found` is of `race.x`."""
    cases, design, _ = found
    x, y, known = race.x[race.tested], race.y[race.tested], cases[race.tested]
    trend, process = _try_candidates(race)
    smooth = min(race.trials, key=race.error)
    scale = min(race.scales, key=lambda scale: scale.error(smooth.predicted, y))
    for share in (0, 1) if len(race.y) >= SETTINGS.fewest_tree_rows else ():
        race.trees(smooth, share, scale)
    trials, truth = race.trials, scale.apply(y)
    votes = np.array([scale.apply(trial.predicted) for trial in trials])
    weights = scale.weights(y)
    shares, by_row = _shares(weights * (votes - truth), known, race.random)
    middle, disagreement = tally(votes, by_row)
    limit = SETTINGS.trend_tolerance * rms(weights * (middle - truth))
    if trend and rms(weights * (alone := scale.apply(trend.predicted) - truth)) <= (
        limit + 1e-9 * truth.std()
    ):
        trials, shares, process, smooth = [trend], np.ones(1), None, trend
        middle, disagreement = truth + alone, 0 * alone
    _LOG.debug("training on all rows")
    kept = significant(shares)
    members = tuple(trials[k].finish() for k in kept)
    committee = Committee(members, shares[kept] / shares[kept].sum(), scale=scale)
    finished = committee.vote(x)[0]
    if rms(finished - truth) > SETTINGS.spoilt * rms(middle - truth):
        middle = finished  # Rows that no fold held have spoilt it, so its errors count.
    if design and not np.isin(sources(race.categories)[race.signs != 0], design).any():
        committee = race.remember(committee, smooth, found)

    distance = np.zeros(len(y))
    if process:
        pairs = zip(process.models, race.held, strict=True)
        distance = race.gather(
            [
                _first(model).deviation(race.x[held], scale, middle[held[race.tested]])
                for model, held in pairs
            ]
        )
    band, half = calibrate(
        race.plain, x, truth, known, (middle, disagreement, distance)
    )
    levels = list(try_levels(race, cases, smooth, committee))
    between = tuple(test.between for test in levels if test.between.half_width)
    doubting = process and _first(process.finish())
    band = replace(band, process=doubting, between=between, span=float(np.ptp(race.y)))
    tested = Answer.around(middle, half, scale)
    error = float(np.linalg.norm([test.error for test in levels]))
    codes = [test.between.input for test in levels if test.is_code]
    return TargetFit(committee, band, tested, error, codes)


def _try_candidates(race: CrossValidation) -> tuple[Trial | None, Trial | None]:
    """Try the smooth models. Return the best trend, and the processes."""
    rows = len(race.y)
    if rows <= SETTINGS.few_rows and not race.steered:
        return None, race.processes()
    trends = [race.network(form, (), "identity") for form in race.forms]
    trend = min(trends, key=race.error)
    # With weights of one sign, softplus could bend only one way, and swish would dip.
    shallow, deep = ("tanh", "tanh") if race.steered else ("softplus", "swish")
    errors = [
        race.error(race.network(form, SETTINGS.shallow_layers, shallow) or line)
        for form, line in zip(race.forms, trends, strict=True)
    ]
    long = rows > SETTINGS.most_process_rows
    limits = SETTINGS.trend_tolerance * min(errors), SETTINGS.close_fit * race.y.std()
    if long and trend and race.error(trend) < min(limits):
        race.trials = [trend]
        return trend, None
    process = None if race.steered else race.processes()
    for fewest_rows, hidden in SETTINGS.deep_layers:
        if rows >= fewest_rows:
            race.network(race.forms[np.argmin(errors)], hidden, deep)
    if long and process is not min(race.trials, key=race.error):
        # It sees only some of the rows, and would slow predictions tenfold.
        race.trials, process = [t for t in race.trials if t is not process], None
    return trend, process


def _shares(
    residuals: Array, cases: Labels, random: np.random.Generator
) -> tuple[Array, Array]:
    """Each candidate's share, and for each row the shares found without its case.

    The best shares for a few cases are partly luck. So they are found for many random
    halves of the cases, and averaged.
    """
    halves = random.random((SETTINGS.halves // 2, cases.max() + 1))[:, cases] < 0.5
    halves, found = np.vstack([halves, ~halves]), []
    residuals = residuals / (min(map(rms, residuals)) + 1e-12 * rms(residuals) or 1)
    for half in halves:
        # With one more equation that asks for a sum of 1, only the sum comes out wrong.
        system = np.vstack([residuals.T[half], np.ones(len(residuals))])
        shares = nnls(system, np.append(np.zeros(half.sum()), 1), maxiter=1000)[0]
        found.append(shares / shares.sum())
    return np.mean(found, axis=0), np.transpose(found) @ ~halves / (len(halves) / 2)


def _first(processes: Committee) -> Process:
    return cast(Process, processes.members[0])
