"""Levenberg–Marquardt that sets its own weight decay, by MacKay's evidence rule."""

import numpy as np
from scipy.linalg import lapack

from nnmech import nn
from nnmech.nn.arrays import Array
from nnmech.surrogate.splits import Labels
from nnmech.surrogate.training.settings import SETTINGS


class _CachingObjective(nn.Objective):
    """Keeps the curvature of the last step, which the rule needs too."""

    def normal_equations(self, inputs: Array, targets: Array) -> tuple[Array, Array]:
        self.curvature, gradient = super().normal_equations(inputs, targets)
        return self.curvature, gradient


class Evidence(nn.LevenbergMarquardt):
    """Gives each family of weights the decay under which the data are most probable.

    The data determine γ of a family's weights, and its decay becomes γ·noise² / Σw².
    So the weights of an input that does not matter are drawn to zero, and data
    without noise are fitted with almost no penalty.

    Args:
        families: For each parameter, the number of its family.
        decay: The penalty on each parameter, which is updated in place.
        decay_factor: Multiplies the decay that the rule asks for.
        warm_up: Steps to take before the first update. A network that has learned
            nothing yet would have all of its weights drawn to zero.
    """

    def __init__(
        self, families: Labels, decay: Array, decay_factor: float, warm_up: int
    ) -> None:
        super().__init__()
        self.families, self.decay = families, decay
        self.decay_factor, self.warm_up = decay_factor, warm_up

    def start(self, size: int) -> None:
        super().start(size)
        self.steps, self.last_error = 0, np.inf

    def step(self, objective: nn.Objective, inputs: Array, targets: Array) -> bool:
        own = _CachingObjective(objective.model)
        own.decay = self.decay
        moved = super().step(own, inputs, targets)
        self.steps += 1
        due = self.steps % SETTINGS.evidence_interval == 0
        if moved and (self.steps < self.warm_up or not due):
            return True
        error = own.error(inputs, targets)
        self._update(own, error, len(inputs))
        if not moved:
            self.damping = self.initial_damping
        tolerance = SETTINGS.evidence_tolerance * error + 1e-16
        converged = abs(self.last_error - error) <= tolerance
        self.last_error = error
        return not converged

    def _update(self, objective: _CachingObjective, error: float, rows: int) -> None:
        factor, failed = lapack.dpotrf(objective.curvature, lower=True)
        if failed:  # Rounding has swamped the decay, so there is too little of it.
            self.decay *= SETTINGS.singular_decay_rise
            return
        inverse, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
        variances = np.einsum("ij,ij->j", inverse, inverse)
        determined = np.clip(1 - self.decay * variances, 0, 1)
        freedom = max(rows - determined.sum(), SETTINGS.least_noise_share * rows)
        noise = 2 * error / freedom
        gamma = np.bincount(self.families, determined) + SETTINGS.prior_weights
        size = np.bincount(self.families, objective.model.parameters**2)
        wanted = self.decay_factor * noise * gamma / (size + SETTINGS.prior_square_sum)
        limited = np.clip(
            wanted[self.families],
            self.decay / SETTINGS.most_decay_fall,
            self.decay * SETTINGS.most_decay_rise,
        )
        self.decay[:] = np.maximum(limited, SETTINGS.least_decay)
