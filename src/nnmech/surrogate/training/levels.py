"""What lies between the few values to which an input was set, where no row can test."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.intervals import LEVEL, BetweenLevels
from nnmech.surrogate.splits import Labels, set_levels
from nnmech.surrogate.training.candidates import CrossValidation, Trial


class LevelTest(NamedTuple):
    """What was found for one input."""

    between: BetweenLevels
    error: float  #: The further RMS error, in the target's unit.
    is_code: bool  #: Whether its values seem to be mere names, such as 1, 2 and 5.


def try_levels(
    race: CrossValidation, cases: Labels, trial: Trial, committee: Committee
) -> Iterator[LevelTest]:
    """For each such input, train again without up to three of its levels."""
    scale, random = committee.scale, race.random

    def sizes(first: Array, second: Array) -> Array:
        errors = np.abs(scale.apply(first) - scale.apply(second))
        return np.array([np.quantile(errors, LEVEL), rms(first - second)])

    usual = sizes(trial.predicted, race.y[race.tested])
    for j in np.flatnonzero(race.categories == 0).tolist():
        if (count := len(levels := set_levels(race.x[:, j], cases))) < 3:
            continue
        left_out = np.linspace(1, count - 2, min(3, (count - 1) // 2), dtype=int)
        held = np.isin(race.x[:, j], levels[left_out])
        without = trial.train(~held)
        # The real gaps are half as wide, which at least halves the error.
        missed = (sizes(without.predict(race.x[held]), race.y[held]) - usual) / 2
        # The finished model is free to bend between levels, and that one may not.
        x = race.x[:200].copy()
        x[:, j] = random.choice((levels[1:] + levels[:-1]) / 2, len(x))
        apart = sizes(without.predict(x), committee.predict(x)) - usual
        half_width, error = np.maximum(np.maximum(missed, apart), 0).tolist()
        if len(left_out) == 1:  # One level alone may have been hit by luck.
            half_width *= 1.5

        is_code = False
        if not (levels % 1).any() and np.ptp(np.diff(levels)) and count < 10:
            rows = (np.where(np.arange(x.shape[1]) == j, v, x) for v in levels)
            steps = np.diff([committee.vote(some)[0].mean() for some in rows])
            is_code = min(steps.max(), -steps.min()) > usual[0]
        yield LevelTest(BetweenLevels(j, levels, half_width), error, bool(is_code))
