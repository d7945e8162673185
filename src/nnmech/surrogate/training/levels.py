"""What lies between the few values to which an input was set, where no row can test."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.cases import set_levels, snap
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.intervals import LEVEL, BetweenLevels
from nnmech.surrogate.splits import Labels
from nnmech.surrogate.training.candidates import CrossValidation, Trial


class LevelTest(NamedTuple):
    """What was found for one input."""

    between: BetweenLevels
    error: float  #: The further RMS error, in the target's unit.
    is_code: bool  #: Whether its values seem to be mere names, such as 1, 2 and 5.


def try_levels(
    race: CrossValidation, cases: Labels, trial: Trial, committee: Committee
) -> Iterator[LevelTest]:
    """For each such input, train again without up to five of its levels."""
    scale, random = committee.scale, race.random

    def sizes(first: Array, second: Array) -> Array:
        errors = np.abs(scale.apply(first) - scale.apply(second))
        return np.array([np.quantile(errors, LEVEL), rms(first - second)])

    usual = sizes(trial.predicted, race.y[race.tested])
    for j in np.flatnonzero(race.categories == 0).tolist():
        values = snap(race.x[:, j])
        if (count := len(levels := set_levels(values, cases))) < 3:
            continue
        left_out = np.linspace(1, count - 2, min(5, (count - 1) // 2), dtype=int)
        held = np.isin(values, levels[left_out])
        without = trial.train(~held)
        missed = sizes(without.predict(race.x[held]), race.y[held]) - usual
        # The finished model is free to bend between levels, and that one may not.
        x = race.x[:200]
        gaps = random.integers(count - 1, size=len(x))
        below, between, above = (
            np.where(
                np.arange(x.shape[1]) == j,
                levels[gaps, None] + share * np.diff(levels)[gaps, None],
                x,
            )
            for share in (0, 0.5, 1)
        )
        apart = sizes(without.predict(between), committee.predict(between)) - usual
        # A response that does not turn between two levels stays within their step.
        step = sizes(committee.predict(below), committee.predict(above))
        half_width, error = np.clip(
            np.maximum(missed, apart), 0, step * [0.75, 0.5]
        ).tolist()

        is_code = False
        if not (levels % 1).any() and np.ptp(np.diff(levels)) and count < 10:
            rows = (np.where(np.arange(x.shape[1]) == j, v, x) for v in levels)
            steps = np.diff([committee.vote(some)[0].mean() for some in rows])
            is_code = min(steps.max(), -steps.min()) > usual[0]
        yield LevelTest(BetweenLevels(j, levels, half_width), error, bool(is_code))
