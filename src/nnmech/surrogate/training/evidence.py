"""Levenberg–Marquardt that sets its own weight decay, by MacKay's evidence rule."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from nnmech import nn
from nnmech.nn.arrays import Array, blocks
from nnmech.surrogate.splits import Labels
from nnmech.surrogate.training.settings import SETTINGS


class _CachingObjective(nn.Objective):
    """Keeps the last error, and the last curvature, which the rule needs too."""

    seen = b""

    def error(self, inputs: Array, targets: Array) -> float:
        if (parameters := self.model.parameters.tobytes()) != self.seen:
            self.seen, self.last = parameters, super().error(inputs, targets)
        return self.last

    def normal_equations(self, inputs: Array, targets: Array) -> tuple[Array, Array]:
        some = SETTINGS.most_curvature_rows
        self.curvature, gradient = super().normal_equations(
            inputs[:some], targets[:some]
        )
        if len(inputs) > some:
            parts = blocks(len(inputs), 1024)
            gradient = np.average(
                [self.gradient(inputs[rows], targets[rows]) for rows in parts],
                axis=0,
                weights=[len(inputs[rows]) for rows in parts],
            )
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

    def train(self, model: nn.Model, inputs: Array, targets: Array, steps: int) -> None:
        """Take so many steps on all rows, unless the error settles sooner."""
        objective, last = _CachingObjective(model), np.inf
        objective.decay, data = self.decay, (inputs, targets[:, None])
        self.start(model.parameters.size)
        for number in range(1, steps + 1):
            with np.errstate(over="ignore", invalid="ignore"):  # As a wild trial may.
                moved = self.step(objective, *data)
            # An update costs as much as a step.
            if moved and (number < self.warm_up or number % 3):
                continue
            self._update(objective, error := objective.error(*data), len(inputs))
            if not moved:
                self.damping = self.initial_damping
            if abs(last - error) <= 3e-4 * error + 1e-16:
                return
            last = error

    def propose(self, curvature: Array, gradient: Array) -> NDArray[np.floating]:
        """The same change, by Cholesky's method, which takes a third of the time."""
        self.damping = max(self.damping, 1e-14 * curvature.diagonal().max(), 1e-20)
        damped = curvature.copy().T
        damped[np.diag_indices(len(damped))] += self.damping
        _, change, failed = lapack.dposv(damped, -gradient, True, True)
        return super().propose(curvature, gradient) if failed else np.asarray(change)

    def _update(self, objective: _CachingObjective, error: float, rows: int) -> None:
        factor, failed = lapack.dpotrf(objective.curvature.T, lower=True)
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
