"""Optimisers: rules that turn gradients into changes of the parameters."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np
from numpy.typing import NDArray

from nnmech.nn.arrays import Array
from nnmech.nn.objective import Objective


class Optimiser(ABC):
    """A rule for stepping downhill. One object can serve several runs in turn."""

    @abstractmethod
    def start(self, size: int) -> None:
        """Forget any earlier run, and prepare for `size` parameters."""

    @abstractmethod
    def step(self, objective: Objective, inputs: Array, targets: Array) -> bool:
        """Update the parameters in place. False means that no step could help."""


@dataclass
class GradientDescent(Optimiser):
    """Step against the gradient, keeping the share `momentum` of the last step."""

    learning_rate: float = 0.01
    momentum: float = 0.0

    def start(self, size: int) -> None:
        _require_positive(learning_rate=self.learning_rate)
        _require_fraction(momentum=self.momentum)
        self.velocity = np.zeros(size)

    def step(self, objective: Objective, inputs: Array, targets: Array) -> bool:
        gradient = objective.gradient(inputs, targets)
        self.velocity = self.momentum * self.velocity - self.learning_rate * gradient
        objective.model.parameters[:] += self.velocity
        return True


@dataclass
class Adam(Optimiser):
    """Give each parameter a step scaled by the recent size of its own gradient."""

    learning_rate: float = 0.001
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8

    def start(self, size: int) -> None:
        _require_positive(learning_rate=self.learning_rate, epsilon=self.epsilon)
        _require_fraction(beta1=self.beta1, beta2=self.beta2)
        self.mean, self.mean_square, self.steps = np.zeros(size), np.zeros(size), 0

    def step(self, objective: Objective, inputs: Array, targets: Array) -> bool:
        parameters = objective.model.parameters
        gradient = objective.gradient(inputs, targets)
        self.steps += 1
        self.mean += (1 - self.beta1) * (gradient - self.mean)
        self.mean_square += (1 - self.beta2) * (gradient**2 - self.mean_square)
        # Both averages start from zero, so at first they are too small.
        correction = sqrt(1 - self.beta2**self.steps) / (1 - self.beta1**self.steps)
        direction = self.mean / (np.sqrt(self.mean_square) + self.epsilon)
        parameters -= self.learning_rate * correction * direction
        return True


@dataclass
class LevenbergMarquardt(Optimiser):
    """Damped Gauss–Newton steps for squared error, best taken on all rows at once.

    A step costs rows × parameters² operations, so this suits up to some hundreds of
    parameters. More than 10,000 are refused.
    """

    initial_damping: float = 0.01

    def start(self, size: int) -> None:
        _require_positive(initial_damping=self.initial_damping)
        if size > 10_000:
            raise ValueError(
                f"Levenberg–Marquardt takes at most 10,000 parameters, not {size:,}; "
                "use Adam or a smaller network"
            )
        self.damping = self.initial_damping

    def step(self, objective: Objective, inputs: Array, targets: Array) -> bool:
        parameters = objective.model.parameters
        start, before = parameters.copy(), objective.value(inputs, targets)
        curvature, gradient = objective.normal_equations(inputs, targets)
        while self.damping < inf:
            parameters[:] = start + self.propose(curvature, gradient)
            better = objective.value(inputs, targets) < before
            self.adapt(better)
            if better:
                return True
            if (abs(parameters - start) <= 1e-12 * abs(start) + 1e-14).all():
                break  # Even a step too short to matter does not help.
        parameters[:] = start
        return False

    def propose(self, curvature: Array, gradient: Array) -> NDArray[np.floating]:
        """The change of the parameters at the present damping."""
        # Any less damping would drown in the rounding of the curvature.
        self.damping = max(self.damping, 1e-14 * curvature.max(), 1e-20)
        damped = curvature + self.damping * np.eye(len(gradient))
        return np.linalg.solve(damped, -gradient)

    def adapt(self, better: bool) -> None:
        """Be bolder after a change that was `better`, and more careful if not."""
        self.damping = self.damping / 3 if better else self.damping * 4


def _require_positive(**settings: float) -> None:
    for name, value in settings.items():
        if not 0 < value < inf:
            raise ValueError(f"{name} must be a positive number, not {value}")


def _require_fraction(**settings: float) -> None:
    for name, value in settings.items():
        if not 0 <= value < 1:
            raise ValueError(f"{name} must be at least 0 and below 1, not {value}")
