"""An expression's values on some rows, its derivatives, and steps that improve it."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dgels

from nnmech.discovery.descent import minimise
from nnmech.discovery.formulas.searching import exponents as simple
from nnmech.discovery.formulas.searching.expression import FUNCTIONS, Expression, Mask
from nnmech.discovery.formulas.searching.fitting import EXACT, Rows, variance
from nnmech.discovery.formulas.searching.noise import has_pattern
from nnmech.nn.arrays import Array, rms


class Fit:
    """An expression on some rows, with the constants of sum 0 at their best values.

    Those enter linearly, so they are solved for and never searched for. That is
    variable projection.
    """

    def __init__(
        self,
        form: Expression,
        rows: Rows,
        exponents: Array | None = None,
        constants: Array | None = None,
    ) -> None:
        self.form, self.rows = form, rows
        self.exponents = form.exponents if exponents is None else exponents
        self.constants = (form.constants if constants is None else constants).copy()
        blank = np.zeros((len(form.functions), len(rows)))
        self.logs = np.concatenate([rows.floored_logs, blank])
        self.negative = np.concatenate([rows.signs < 0, blank])
        self.shapes = np.empty((len(form.owners), len(rows)))
        self.growth = blank  #: The slope of the logarithm of each sum's function.
        signed = rows.has_negative.any()
        for s in reversed(range(len(form.functions))):
            terms = form.members[s]
            shapes = np.exp(np.minimum(self.exponents[terms] @ self.logs, 150))
            if signed:
                shapes *= 1 - 2 * ((form.odd[terms] @ self.negative).astype(int) & 1)
                if rows.has_zero.any():
                    shapes *= form.odd[terms, : form.inputs] @ (rows.signs == 0) == 0
            self.shapes[terms] = shapes
            if s:
                function = FUNCTIONS[form.functions[s]]
                total = self.constants[terms] @ shapes
                value = function.value(total) + 1e-200
                self.logs[form.inputs + s] = np.log(np.abs(value))
                self.negative[form.inputs + s] = negative = value < 0
                self.growth[s] = function.slope(total) / value
                signed = signed or negative.any()
        shapes *= rows.weights
        target = rows.weighted_target
        # By QR, since terms such as T and 293.15 are too alike for normal equations.
        _, solution, failed = dgels(shapes.T, target)
        best = solution[: len(terms)] * (np.nan if failed else 1)
        self.constants[terms] = best
        self.residuals: Array = target - best @ shapes
        self.variance = float(np.fmin(variance(self.residuals), np.inf))

    @property
    def expression(self) -> Expression:
        return replace(self.form, exponents=self.exponents, constants=self.constants)

    @property
    def predicted(self) -> Array:
        return self.rows.target - self.residuals / self.rows.weights

    @property
    def is_exact(self) -> bool:
        """Whether it leaves no more than rounding does."""
        return rms(self.residuals) < 3 * EXACT

    @property
    def leaves_pattern(self) -> bool:
        """Whether what it leaves depends on the inputs."""
        used = ((self.exponents != 0) | self.form.odd).any(axis=0)[: self.form.inputs]
        return has_pattern(self.residuals, self.rows.inputs, self.predicted, used)

    @property
    def is_sound(self) -> bool:
        """Whether it has a value at every row as written, and no hidden pole."""
        form, exponents = self.form, self.exponents
        inputs, sums = np.split(exponents, [form.inputs], axis=1)
        negative = self.negative[form.inputs :]
        vanishes = negative.any(axis=1) & ~negative.all(axis=1)
        vanishes |= (self.logs[form.inputs :] < -100).any(axis=1)
        return bool(
            np.isfinite(self.variance)
            and np.abs(exponents).max() <= simple.LARGEST
            and (exponents @ self.logs).max() < 150
            and not ((inputs < 0) & self.rows.has_zero).any()
            and not ((sums % 1 != 0) & negative.any(axis=1)).any()
            and not ((sums < 0) & vanishes).any()
        )

    @cached_property
    def signed(self) -> Mask:
        """The columns that are negative somewhere."""
        return np.asarray(self.negative.any(axis=1))

    @cached_property
    def influence(self) -> Array:
        """The weighted formula's derivative by each sum, by back-propagation."""
        form, influence = self.form, np.zeros_like(self.growth)
        influence[0] = self.rows.weights
        for s in range(1, len(influence)):
            shares = self.exponents[:, form.inputs + s] * self.constants
            through = shares @ (self.shapes * influence[form.owners])
            influence[s] = through * self.growth[s]
        return influence

    @cached_property
    def parts(self) -> Array:
        """The weighted formula's derivative by the logarithm of each term."""
        return self.shapes * self.constants[:, None] * self.influence[self.form.owners]

    @cached_property
    def movable(self) -> Mask:
        """The exponents that can change smoothly, and to some effect."""
        form, used = self.form, self.exponents != 0
        is_curve = np.array([name != "exp" for name in form.functions])
        movable = used & np.append(self.rows.has_zero, is_curve)
        movable[:, : form.inputs] |= self.rows.logs.any(axis=1) & ~self.rows.has_zero
        return np.asarray(movable & ~self.signed & ~form.leading[:, None])

    def slopes(self, movable: Mask | None = None) -> Array:
        """The weighted derivatives by the free constants, then by these exponents."""
        by_constant = self.shapes * self.influence[self.form.owners]
        free: Array = by_constant[~self.form.fixed]
        if movable is None:
            return free
        terms, columns = np.nonzero(movable)
        return np.concatenate([free, self.parts[terms] * self.logs[columns]])

    def improved(self, steps: int, relax: bool = False) -> "Fit":
        """After Levenberg–Marquardt steps in the constants, or in the exponents too."""
        free = ~self.form.fixed
        if not relax and not self.form.owners[free].any():
            return self
        movable, count = self.movable if relax else np.zeros(0, bool), free.sum()
        # The outer constants follow for free, so they are not held back.
        damped = np.append(self.form.owners[free] > 0, movable[movable])

        def misfit(fit: Fit) -> float:
            pull = simple.pull(fit.exponents[movable]).sum() if relax else 0
            return float(len(fit.rows) / 2 * np.log(fit.variance) + pull)

        def linearise(fit: Fit) -> tuple[Array, Array, Array]:
            slopes = fit.slopes(movable if relax else None)
            curvature, descent = slopes @ slopes.T, slopes @ fit.residuals
            held = curvature.diagonal() * damped
            if relax:
                powers = fit.exponents[movable]
                prior = fit.variance * simple.pull_stiffness(powers)
                curvature.flat[count * (len(held) + 1) :: len(held) + 1] += prior
                descent[count:] -= prior * powers
            return curvature, descent, held

        def moved(fit: Fit, move: Array) -> Fit:
            exponents, constants = fit.exponents, fit.constants.copy()
            if relax:
                move, exponents = move / np.abs(move[count:]).max(initial=1), +exponents
                exponents[movable] += move[count:]
            constants[free] += move[:count]
            return Fit(self.form, self.rows, exponents, constants)

        return minimise(self, misfit, linearise, moved, steps, 0.05)

    def roundings(self, noise: float, count: int) -> list[Expression]:
        """The likeliest ones with simple exponents, for noise of this variance."""
        movable, slopes = self.movable, self.slopes(self.movable)
        if not movable.any() or not np.isfinite(slopes @ slopes.T).all():
            return []
        constants, slopes = np.split(slopes, [len(slopes) - movable.sum()])
        basis = np.linalg.qr(constants.T)[0]
        slopes -= slopes @ basis @ basis.T
        fitted, spread = simple.posterior(
            self.exponents[movable], slopes @ slopes.T, slopes @ self.residuals, noise
        )
        has_zero = np.append(self.rows.has_zero, np.zeros(len(self.growth), bool))
        lowest = np.where(has_zero, 0.0, -simple.LARGEST)[np.nonzero(movable)[1]]
        rounded = simple.round_jointly(fitted, spread, lowest, 8)[:count]
        options = np.tile(self.exponents, (len(rounded), 1, 1))
        options[:, movable] = rounded
        return [replace(self.expression, exponents=option) for option in options]
