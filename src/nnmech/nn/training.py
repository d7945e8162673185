"""The training loop, with early stopping."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from math import inf, isfinite
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnmech.nn.arrays import Array, Seed, generator
from nnmech.nn.losses import Loss
from nnmech.nn.objective import Model, Objective
from nnmech.nn.optimisers import Adam, Optimiser


class DivergenceError(ArithmeticError):
    """The loss grew a millionfold, or stopped being a number."""


@dataclass(frozen=True)
class History:
    """The losses at the end of each epoch, without the penalty."""

    training_loss: Array  #: One value per epoch.
    validation_loss: Array  #: Likewise; empty if there were no validation rows.
    best_epoch: int  #: The epoch that was kept, counted from 1.

    @property
    def epochs(self) -> int:
        """How many epochs ran."""
        return len(self.training_loss)


def train(
    model: Model,
    inputs: ArrayLike,
    targets: ArrayLike,
    optimiser: Optimiser | None = None,
    *,
    epochs: int = 200,
    batch_size: int | None = None,
    loss: Loss | None = None,
    l2: float = 0.0,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
    patience: int | None = None,
    goal: float = -inf,
    seed: Seed = 0,
    orders: Iterable[NDArray[np.intp]] | None = None,
    after_epoch: Callable[[int], object] | None = None,
) -> History:
    """Train `model` in place, and leave it at its best epoch.

    The best epoch has the lowest validation loss; without validation rows it is the
    last. A run that diverges or is interrupted also leaves the best epoch so far.

    Args:
        model: The network.
        inputs: Shape (rows, inputs), standardised.
        targets: Shape (rows, outputs), or (rows,) for one output.
        optimiser: Adam unless given.
        epochs: The most passes to make over the rows.
        batch_size: Rows per step; all of them unless given.
        loss: Squared error unless given.
        l2: The strength λ of the penalty (λ/2)·Σ w² on the weights.
        validation: Inputs and targets that judge each epoch but are not trained on.
        patience: Stop after this many epochs without a better validation loss.
        goal: Stop once the training loss is this small.
        seed: Fixes how the rows are shuffled into batches.
        orders: The order of the rows in each epoch, in place of that shuffling.
        after_epoch: Called with the epoch's number, while the model is in that state.

    Raises:
        ValueError: If the data have the wrong shape or hold NaN, or a setting is bad.
        nnmech.nn.DivergenceError: If the loss explodes.

    Examples:
        >>> import numpy as np
        >>> from nnmech import nn
        >>> x = np.linspace(-1, 1, 50)
        >>> network = nn.Network([1, 6, 1])
        >>> history = nn.train(network, x, x**2, nn.LevenbergMarquardt(), epochs=50)
        >>> network.predict([0.5]).round(2)
        array([0.25])
    """
    _require_counts(epochs=epochs, batch_size=batch_size, patience=patience)
    if patience is not None and validation is None:
        raise ValueError("patience needs validation=(inputs, targets) to watch")
    objective = Objective(model, loss, l2)
    x, y = objective.check(inputs, targets)
    held_out = (
        None if validation is None else objective.check(*validation, "validation")
    )
    optimiser = optimiser or Adam()
    optimiser.start(model.parameters.size)
    schedule = _batches(x, y, batch_size or len(x), seed, orders)
    training_loss: list[float] = []
    validation_loss: list[float] = []
    best_epoch, best_parameters = 0, model.parameters.copy()

    try:
        # Overflow is reported once, with its cause, as a DivergenceError.
        with np.errstate(over="ignore", invalid="ignore"):
            ceiling = 1e6 * (objective.error(x, y) + float(np.mean(y**2)))
            for epoch in range(1, epochs + 1):
                moved = [optimiser.step(objective, *batch) for batch in next(schedule)]
                training_loss.append(_bounded(objective.error(x, y), ceiling, epoch))
                improved = True
                if held_out:
                    score = _bounded(objective.error(*held_out), inf, epoch)
                    improved = epoch == 1 or score < validation_loss[best_epoch - 1]
                    validation_loss.append(score)
                if improved:
                    best_epoch, best_parameters = epoch, model.parameters.copy()
                if after_epoch:
                    after_epoch(epoch)
                out_of_patience = epoch - best_epoch == patience
                if out_of_patience or training_loss[-1] <= goal or not any(moved):
                    break
    finally:
        model.parameters[:] = best_parameters
    return History(np.array(training_loss), np.array(validation_loss), best_epoch)


def _batches(
    x: Array, y: Array, size: int, seed: Seed, orders: Iterable[NDArray[np.intp]] | None
) -> Iterator[list[tuple[Array, Array]]]:
    """Each epoch's batches of inputs and targets."""
    if orders is None:
        if size >= len(x):
            yield from repeat([(x, y)])
        orders = map(generator(seed).permutation, repeat(len(x)))
    starts = range(0, len(x), size)
    for order in orders:
        inputs, targets = x.take(order, axis=0), y.take(order, axis=0)
        yield [(inputs[i : i + size], targets[i : i + size]) for i in starts]
    raise ValueError("orders ran out before the last epoch; give one for each epoch")


def _bounded(loss: float, ceiling: float, epoch: int) -> float:
    if not isfinite(loss) or loss > ceiling:
        raise DivergenceError(
            f"training diverged in epoch {epoch}: the loss reached {loss:.3g}. "
            "Lower the learning rate, and standardise the inputs and targets"
        )
    return loss


def _require_counts(**settings: int | None) -> None:
    for name, value in settings.items():
        if value is not None and not (isinstance(value, Integral) and value > 0):
            raise ValueError(f"{name} must be a positive whole number, not {value!r}")
