"""The surrogate, as a scikit-learn regressor."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from nnmech import nn
from nnmech.nn.arrays import Array
from nnmech.surrogate.arguments import (
    as_frame,
    has_names,
    read_groups,
    read_inputs,
    read_targets,
)
from nnmech.surrogate.building import build, shuffle_by_case
from nnmech.surrogate.cases import find_cases
from nnmech.surrogate.columns import Column, encode, unit_in
from nnmech.surrogate.domain.ranges import Domain, OutsideDomainError
from nnmech.surrogate.fitted import Fitted, one_thread
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.features import Features, Logarithms
from nnmech.surrogate.models.member import Member
from nnmech.surrogate.physics import Check, Finding, Search, resolve
from nnmech.surrogate.storage import read_model, write_model
from nnmech.surrogate.training.calibration import calibrate


class Surrogate(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A model of a results table that tunes itself, and knows where it applies.

    `X` is a data frame or an array of shape (rows, inputs). A frame's columns are
    matched by name, in any order, and its text columns are categories.

    Args:
        random_state: Fixes the folds and the initial weights.
        extrapolate: Give numbers outside the training domain too. They can be wrong
            by any amount, and their intervals mean nothing.
        checks: Rules from :func:`rises_with` and :func:`falls_with`. The fit obeys
            them, unless the data clearly contradict them.

    Examples:
        >>> import numpy as np
        >>> from nnmech.surrogate import Surrogate
        >>> X = np.random.default_rng(0).uniform([100, 10], [500, 40], (60, 2))
        >>> force, area = X.T
        >>> model = Surrogate().fit(X, force / area)
        >>> model.predict([[300, 20]]).round(2)
        array([15.])
        >>> model.in_domain([[300, 20], [900, 20]])
        array([ True, False])
    """

    def __init__(
        self,
        random_state: int | None = 0,
        extrapolate: bool = False,
        checks: Sequence[Check] = (),
    ) -> None:
        self.random_state = random_state
        self.extrapolate = extrapolate
        self.checks = checks

    def fit(
        self, X: Any, y: Any, groups: ArrayLike | None = None, failed: Any = None
    ) -> Self:
        """Choose, calibrate and train a model for each target.

        Args:
            X: The inputs.
            y: Shape (rows,) or (rows, targets); a series or frame lends its names.
            groups: A label for each row, such as its specimen. Rows that share one are
                one case, as are rows that share a design or nearly repeat.
            failed: The inputs of any cases that gave no result. Those are refused, and
                so is the region in which they lie.
        """
        columns, x = read_inputs(X)
        targets, values, flat = read_targets(y, len(x))
        lost = x[:0]
        if failed is not None and len(failed):
            lost = encode(columns, as_frame(failed, columns))
        named = {target.name: v for target, v in zip(targets, values.T, strict=True)}
        seed = check_random_state(self.random_state).randint(2**31)
        labels = read_groups(groups, len(x))
        with one_thread():
            domain, validation = build(
                columns, x, named, labels, lost, self.checks, seed
            )
        self.validation_ = validation
        committees, bands = zip(*(fit[:2] for fit in validation.fits), strict=True)
        return self._adopt(
            Fitted(domain, targets, committees, bands, has_names(X), flat)
        )

    def predict(self, X: Any) -> Array:
        """Predictions in the targets' units, of shape (rows,) or (rows, targets).

        Raises:
            nnmech.surrogate.OutsideDomainError: If a row is outside the domain.
        """
        x = self._admit(X)
        return self._shaped(self.model_.predict(x))

    def predict_interval(self, X: Any) -> tuple[Array, Array]:
        """The low and high ends of intervals that hold 90% of fresh results."""
        x = self._admit(X)
        _, low, high = np.transpose(self.model_.answers(x), (1, 2, 0))
        return self._shaped(low), self._shaped(high)

    def predict_table(self, X: Any) -> pd.DataFrame:
        """The inputs, each target with its interval, and then a column ``domain``.

        This is what ``nnmech predict`` prints. ``domain`` is ``ok``, or says why the
        row is outside; such a row has NaN for its numbers, unless extrapolating. A
        row with a missing input is marked likewise, and never has numbers.
        """
        frame = self._frame(X)
        return self.model_.table(frame, self.extrapolate)

    def in_domain(self, X: Any) -> Any:
        """For each row, whether it is inside the training domain."""
        frame = self._frame(X)
        return self.model_.domain.contains(encode(self.inputs_, frame))

    def check_physics(self, checks: Iterable[Check]) -> list[Finding]:
        """Search the domain as :func:`~nnmech.surrogate.check_physics` does a box."""
        check_is_fitted(self)
        names = [target.name for target in self.targets_]
        models = dict(zip(names, self.model_.committees, strict=True))
        findings = []
        with one_thread():
            for check in resolve(checks, self.inputs_, names):
                name = str(check.target)
                search = Search.over(self.model_.domain, models[name].predict, [name])
                findings += search.run([check])
        return findings

    def describe(self) -> str:
        """What fitting chose, for each target."""
        check_is_fitted(self)
        pairs = zip(self.targets_, self.model_.committees, strict=True)
        lines = (f"{target.name}: {committee}" for target, committee in pairs)
        return "\n".join(lines).replace("; ", ";\n  ")

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole model to one file, which ``nnmech predict`` can use."""
        check_is_fitted(self)
        write_model(self.model_, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], extrapolate: bool = False) -> Self:
        """Read a model file. Nothing in the file is ever run."""
        return cls(extrapolate=extrapolate)._adopt(read_model(Path(path)))

    @classmethod
    def from_network(
        cls,
        network: nn.ScaledNetwork,
        training: tuple[Any, Any],
        held_back: tuple[Any, Any],
        inputs: Sequence[str] | None = None,
        target: str | None = None,
    ) -> Self:
        """Give a trained network a domain and intervals, and change none of it.

        Args:
            network: A network with one output, and its scalers.
            training: The (inputs, target) that it was trained on, in physical units.
                They set the domain.
            held_back: Likewise, rows that it was not trained on. They set the
                intervals.
            inputs: The inputs' names in the network's order, unless a frame has them.
            target: The target's name, unless a series has it.
        """
        X, y = training
        if inputs is not None:
            X = pd.DataFrame(X, columns=list(inputs))
        columns, x = read_inputs(X)
        targets, _, _ = read_targets(y, len(x))
        sizes = network.network.layer_sizes
        if (len(columns), len(targets)) != (sizes[0], 1) or sizes[-1] != 1:
            raise ValueError(
                f"a network of sizes {sizes} does not map {len(columns)} inputs to "
                f"a single target"
            )
        none = np.zeros(len(columns), np.intp)
        member = Member(
            Features(
                Logarithms.none(len(none)),
                none,
                network.input_scaler,
                np.arange(len(none)),
            ),
            np.zeros(len(none)),
            deepcopy(network.network),
            False,
            network.target_scaler.mean.item(),
            network.target_scaler.spread.item(),
        )
        committee = Committee((member,), np.ones(1))
        x_held = encode(columns, as_frame(held_back[0], columns))
        truth = read_targets(held_back[1], len(x_held))[1][:, 0]
        votes = *committee.vote(x_held), np.zeros(len(truth))
        cases = find_cases(x_held, none).labels
        band, _ = calibrate(member.features, x_held, truth, cases, votes)
        targets = targets if target is None else (Column(target, unit_in(target)),)
        order, found = shuffle_by_case(x, none, None, np.random.default_rng(0))
        domain = Domain.fit(columns, x[order], found.labels).keeping(x)
        return cls()._adopt(
            Fitted(domain, targets, (committee,), (band,), has_names(X), True)
        )

    def _adopt(self, model: Fitted) -> Self:
        self.model_ = model
        #: The inputs, each a :class:`~nnmech.surrogate.Column`.
        self.inputs_ = model.domain.columns
        #: The targets, likewise.
        self.targets_ = model.targets
        #: Each numeric input's name, with its least and greatest training value.
        self.ranges_ = {
            column.name: (float(low), float(high))
            for column, low, high in zip(self.inputs_, *model.domain.seen, strict=True)
            if not column.categories
        }
        self.n_features_in_ = len(self.inputs_)
        self.__dict__.pop("feature_names_in_", None)
        if model.named:
            self.feature_names_in_ = np.array([c.name for c in self.inputs_], object)
        return self

    def _frame(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        if has_names(X) and not self.model_.named and "x0" not in X:
            X = X.set_axis(range(X.shape[1]), axis=1)
        return as_frame(X, self.inputs_)

    def _admit(self, X: Any) -> Array:
        frame = self._frame(X)
        x = encode(self.inputs_, frame)
        if self.extrapolate or (inside := self.model_.domain.contains(x)).all():
            return x
        first, others = [int(inside.argmin())], int((~inside).sum()) - 1
        (reason,) = self.model_.reasons(frame.iloc[first], x[first])
        more = f" ({others:,} more outside the domain)" if others else ""
        raise OutsideDomainError(
            f"row {frame.index[first[0]]}: {reason}{more}. Add training cases there, "
            "or set extrapolate=True to get a number that nothing supports"
        )

    def _shaped(self, values: Array) -> Array:
        return values[:, 0] if self.model_.flat else values
