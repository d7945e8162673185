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
        warm_up: Steps to take before the first update. A network that has learned
            nothing yet would have all of its weights drawn to zero.
    """

    def __init__(self, families: Labels, decay: Array, warm_up: int) -> None:
        super().__init__()
        self.families, self.decay, self.warm_up = families, decay, warm_up

    def start(self, size: int) -> None:
        super().start(size)
        self.steps, self.last_error = 0, np.inf

    def step(self, objective: nn.Objective, inputs: Array, targets: Array) -> bool:
        own = _CachingObjective(objective.model)
        own.decay = self.decay
        moved = super().step(own, inputs, targets)
        self.steps += 1
        # An update costs as much as a step.
        if moved and (self.steps < self.warm_up or self.steps % 3):
            return True
        error = own.error(inputs, targets)
        self._update(own, error, len(inputs))
        if not moved:
            self.damping = self.initial_damping
        converged = abs(self.last_error - error) <= 3e-4 * error + 1e-16
        self.last_error = error
        return not converged

    def _update(self, objective: _CachingObjective, error: float, rows: int) -> None:
        factor, failed = lapack.dpotrf(objective.curvature, lower=True)
        if failed:  # Rounding has swamped the decay, so there is too little of it.
            self.decay *= 10
            return
        inverse, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
        variances = np.einsum("ij,ij->j", inverse, inverse)
        determined = np.clip(1 - self.decay * variances, 0, 1)
        noise = 2 * error / max(rows - determined.sum(), rows / 20)
        # The small numbers keep a family that has died from dividing zero by zero.
        gamma = np.bincount(self.families, determined) + 0.1
        size = np.bincount(self.families, objective.model.parameters**2) + 1e-4
        wanted = (SETTINGS.decay_factor * noise * gamma / size)[self.families]
        # The rule holds only near a minimum, so the decay moves to it by stages.
        limited = np.clip(wanted, self.decay / 10, self.decay * 3)
        self.decay[:] = np.maximum(limited, 1e-13)
