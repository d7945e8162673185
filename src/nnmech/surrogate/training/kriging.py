"""Fitting a Gaussian process: the kernel under which the rows are most probable."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, lapack
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from nnmech.nn.arrays import Array
from nnmech.surrogate.models.features import Features
from nnmech.surrogate.models.process import Kernel, Process
from nnmech.surrogate.training.settings import SETTINGS, Prior


class KernelChoice(NamedTuple):
    """A Gaussian process that is ready to be given its rows."""

    features: Features
    logarithmic: bool
    scale: float  #: Divides the target.
    kernel: Kernel
    noise: float
    cost: float  #: How improbable it made the rows, as a negative logarithm.

    def fit(self, x: Array, y: Array) -> Process:
        """The process of these rows."""
        some, noise = slice(SETTINGS.most_process_rows), self.noise
        z, f = self.features.apply(x[some]), y[some] / self.scale
        f, likeness = np.log(f) if self.logarithmic else f, self.kernel(z, z)
        while (solved := _solve(likeness + noise * np.eye(len(z)), f)) is None:
            noise *= 10  # Rounding has swamped it.
        _, mean, coefficients, _ = solved
        amplitude = float(np.sqrt(abs((f - mean) @ coefficients) / len(f)))
        rest = mean, self.logarithmic, self.scale, noise, amplitude
        return Process(self.features, self.kernel, z, coefficients, *rest)


def choose_kernel(
    features: Features,
    logarithmic: bool,
    learned: int,
    x: Array,
    y: Array,
    random: np.random.Generator,
) -> KernelChoice:
    """The kernel that suits these rows best.

    Beside the features themselves it gets `learned` weighted sums of them, as a
    network's first layer does. In logarithms these are products of powers, such as a
    slenderness, and a response often curves along just one or two of them.
    """
    x, y = x[: SETTINGS.most_kernel_rows], y[: SETTINGS.most_kernel_rows]
    scale = float(np.mean(y) if logarithmic else np.std(y)) or 1.0
    z, f = features.apply(x), np.log(y / scale) if logarithmic else y / scale
    likelihood = Likelihood(z, f, learned)
    parameters, cost = likelihood.maximise(random)
    # Rows are as probable as their transforms, times the transform's slope.
    cost += np.log(np.abs(y if logarithmic else scale)).mean() * (len(y) - 1)
    cost += SETTINGS.direction_cost * learned * z.shape[1]
    kernel, noise = likelihood.kernel(parameters)
    return KernelChoice(features, logarithmic, scale, kernel, noise, cost)


class Likelihood:
    """How improbable a kernel and the rows are together, with the gradient.

    The mean and the amplitude are integrated out. The parameters are each direction's
    log roughness and the logit of its share, each feature's log slope variance, the
    learned directions' weights, and the log variance of the noise.
    """

    def __init__(self, z: Array, f: Array, learned: int) -> None:
        self.z, self.f, self.learned = z, f, learned
        self.pairs = np.tril_indices(len(f), -1)
        first, second = self.pairs
        self.apart = np.ascontiguousarray((z[first] - z[second]).T)
        width, roughness = z.shape[1], SETTINGS.roughness
        # Fresh arrays of this size would cost more than the arithmetic on them.
        self.work = np.empty((3, width + learned, len(first)))
        self.sections = np.cumsum([width + learned] * 2 + [width, width * learned])
        priors: list[tuple[Prior, int]] = [
            (replace(roughness, mean=roughness.mean - np.log(width)), width),
            (SETTINGS.learned_roughness, learned),
            (SETTINGS.share, width),
            (SETTINGS.learned_share, learned),
            (SETTINGS.slope, width),
            (SETTINGS.direction, width * learned),
            (SETTINGS.noise, 1),
        ]
        self.usual = np.concatenate([np.full(n, prior.mean) for prior, n in priors])
        self.steps = np.concatenate([np.full(n, prior.step) for prior, n in priors])
        spreads = (p.each**2 * np.eye(n) + p.common**2 for p, n in priors if n)
        covariance = block_diag(*spreads)
        # An input that matters much tends to be steep and curved alike.
        own = np.add.outer([0, *self.sections[:2]], np.arange(width))
        together = np.outer(SETTINGS.importance, SETTINGS.importance)
        covariance[own[:, None], own] += together[..., None]
        self.precision = np.linalg.inv(covariance)

    def maximise(self, random: np.random.Generator) -> tuple[Array, float]:
        """The best parameters, and their cost."""
        z, start = self.z, self.usual.copy()
        ridged = z.T @ z + 0.1 * np.eye(z.shape[1])
        line = np.linalg.solve(ridged, z.T @ (self.f - self.f.mean()))
        # One direction starts along the trend, and the others as variations on it.
        variations = random.normal(size=(len(line), self.learned))
        variations[:, :1] = 1
        weights = line[:, None] / (np.linalg.norm(line) or 1) * variations
        start[self.sections[2] :] = [*weights.ravel(), SETTINGS.first_noise]

        def scaled(steps: Array) -> tuple[float, Array]:
            cost, gradient = self(steps * self.steps)
            return cost, gradient * self.steps

        # No row could tell a curve that bends between an input's values from a line.
        most = np.full(len(start), 20.0)
        for j, values in enumerate(map(np.unique, z.T)):
            most[j] = -2 * np.log(np.median(np.diff(values))) if len(values) > 2 else 20
        found = minimize(
            scaled,
            start / self.steps,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(-36 / self.steps, most / self.steps),
            options={"maxfun": SETTINGS.kernel_steps, "ftol": 1e-5, "maxcor": 30},
        )
        return found.x * self.steps, float(found.fun)

    def kernel(self, parameters: Array) -> tuple[Kernel, float]:
        """The kernel, and the variance of the noise."""
        rough, shares, slopes, weights, noise = np.split(parameters, self.sections)
        axes = np.eye(len(slopes))
        directions = np.hstack([axes, weights.reshape(len(axes), self.learned)])
        kernel = Kernel(directions * np.exp(rough / 2), expit(shares), np.exp(slopes))
        return kernel, float(np.exp(noise[0]) + 1e-15 * (2 + kernel.slopes.sum()))

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        (kernel, noise), z, rows = self.kernel(parameters), self.z, len(self.f)
        shares = kernel.shares[:, None]
        along, bumps, factors = self.work
        np.matmul(kernel.directions.T, self.apart, out=along)
        np.divide(shares, np.add(np.square(along, out=bumps), 1, out=bumps), out=bumps)
        np.add(bumps, 1 - shares, out=factors)
        product = factors.prod(axis=0)
        likeness = (z * kernel.slopes) @ z.T + 1
        likeness[self.pairs] += product
        likeness.flat[:: rows + 1] += 1 + noise
        if (solved := _solve(likeness, self.f)) is None:
            return 1e6, np.zeros(len(parameters))
        factor, mean, coefficients, ones = solved
        misfit = abs((self.f - mean) @ coefficients) + 1e-30
        cost = (rows - 1) / 2 * np.log(misfit) + np.log(ones.sum()) / 2
        cost += np.log(factor.diagonal()).sum()

        # Twice the cost's derivative by each likeness, and from there the chain rule.
        inverse = lapack.dpotri(factor, lower=True)[0]
        by_likeness = (
            inverse + np.tril(inverse, -1).T - np.outer(ones, ones / ones.sum())
        )
        by_likeness -= np.outer(coefficients, coefficients * (rows - 1) / misfit)
        by_product = by_likeness[self.pairs] * product
        parts = np.divide(bumps, factors, out=factors)
        by_shares = parts @ by_product - kernel.shares * by_product.sum()
        for factor in along, bumps, by_product:
            parts *= factor
        by_directions = -2 * (self.apart @ parts.T) / kernel.shares
        lengths = np.exp(parameters[: len(shares)] / 2)
        gradient = [
            np.sum(by_directions * kernel.directions, axis=0) / 2,
            by_shares,
            kernel.slopes * np.sum(by_likeness @ z * z, axis=0) / 2,
            (by_directions * lengths)[:, z.shape[1] :].ravel(),
            [np.exp(parameters[-1]) * by_likeness.trace() / 2],
        ]
        unusual = parameters - self.usual
        pull = self.precision @ unusual
        return cost + unusual @ pull / 2, np.concatenate(gradient) + pull


def _solve(likeness: Array, f: Array) -> tuple[Array, float, Array, Array] | None:
    """The Cholesky factor, the mean, and K⁻¹ times f − mean and times ones."""
    factor, failed = lapack.dpotrf(likeness, lower=True)
    if failed:
        return None
    sides = np.column_stack([f, np.ones(len(f))])
    coefficients, ones = lapack.dpotrs(factor, sides, lower=True)[0].T
    if not ones.sum() > 0:
        return None
    mean = float(coefficients.sum() / ones.sum())
    return factor, mean, coefficients - mean * ones, ones
