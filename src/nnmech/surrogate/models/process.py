"""A Gaussian process: a weighted sum of the training rows' likeness to a question."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas

from nnmech.nn.arrays import Array, blocks
from nnmech.surrogate.models.features import Features
from nnmech.surrogate.models.member import bounded_exp
from nnmech.surrogate.models.scale import Scale

#: So many rows' likenesses fit in the processor's cache.
_BLOCK = 128


@dataclass(frozen=True)
class Kernel:
    """The likeness of two rows a and b: 1 + Σ slopes·a·b + Π (1 − s + s / (1 + d²)).

    The product has a factor for each direction, along which the rows lie d apart. With
    every share s at 1, all directions interact, as in ordinary Kriging. Small shares
    make it a sum of one curve for each direction, which far fewer rows can settle.
    """

    directions: Array  #: Shape (features, directions); longer where the curve is rough.
    shares: Array
    slopes: Array  #: The variance of the linear trend along each feature.

    def __call__(self, a: Array, b: Array) -> Array:
        likeness = self.trend(a, b)
        for some, product in self.products(a, self.powers(b)):
            likeness[some] += product
        return likeness

    def trend(self, a: Array, b: Array) -> Array:
        """The first two terms."""
        trend: Array = (a * self.slopes) @ b.T + 1
        return trend

    def powers(self, b: Array) -> Array:
        """1 + (p − q)² = (p², p, 1)·(1, −2q, 1 + q²). This is the second vector."""
        there = self.directions.T @ b.T
        return np.stack([np.ones_like(there), -2 * there, 1 + there**2], axis=1)

    def products(self, a: Array, powers: Array) -> Iterator[tuple[slice, Array]]:
        """The last term, for one block of `a` after another, in the same array."""
        here = self.directions.T @ a.T
        left = np.stack([here**2, here, np.ones_like(here)], axis=2)
        work = np.empty((2, min(len(a), _BLOCK), powers.shape[2]))
        for some in blocks(len(a), _BLOCK):
            product, factor = work[:, : len(a[some])]
            for k, share in enumerate(self.shares):
                out = factor if k else product
                np.divide(share, np.matmul(left[k, some], powers[k], out=out), out=out)
                out += 1 - share
                if k:
                    product *= factor
            yield some, product


@dataclass(frozen=True)
class Process:
    """ŷ = scale·f, or scale·exp(f), where f = mean + kernel(x̃, rows)·coefficients."""

    features: Features
    kernel: Kernel
    rows: Array  #: The features of the training rows.
    coefficients: Array
    mean: float
    logarithmic: bool
    scale: float
    noise: float  #: Its variance, as a likeness.
    amplitude: float  #: Turns the root of a likeness into a change of f.

    def predict(self, features: Array) -> Array:
        """Shape (rows,), in the target's unit."""
        slopes = self.kernel.slopes * (self.coefficients @ self.rows)
        f = features @ slopes + (self.coefficients.sum() + self.mean)
        for some, product in self.kernel.products(features, self._powers):
            f[some] += product @ self.coefficients
        return self.scale * (bounded_exp(f) if self.logarithmic else f)

    def deviation(self, x: Array, scale: Scale, predicted: Array) -> Array:
        """The process's own doubt, which grows with the distance from its rows.

        It is a new row's standard deviation on that scale, near those predictions.
        """
        features = self.features.apply(x)
        variance = 2 + self.noise + features**2 @ self.kernel.slopes
        for some, likeness in self.kernel.products(features, self._powers):
            likeness += self.kernel.trend(features[some], self.rows)
            known = blas.dtrsm(
                1, self._factor, likeness.T, lower=True, overwrite_b=True
            )
            variance[some] -= np.einsum("ij,ij->j", known, known)
        deviation: Array = self.amplitude * np.sqrt(np.maximum(variance, 0))
        size = np.abs(scale.undo(predicted))
        deviation *= size if self.logarithmic else self.scale
        return deviation / size if scale.logarithmic else deviation

    @cached_property
    def _powers(self) -> Array:
        return self.kernel.powers(self.rows)

    @cached_property
    def _factor(self) -> Array:
        likeness = self.kernel(self.rows, self.rows)
        # Enough that rounding spoils the factor on no machine.
        noise = self.noise + 1e-14 * likeness.trace()
        factor = np.linalg.cholesky(likeness + noise * np.eye(len(likeness)))
        return np.asfortranarray(factor)
