import numpy as np
import pytest

from nnmech import nn, reference
from nnmech.grading import expect, numbers, require
from nnmech.grading.worker.spying import Spy

pytestmark = pytest.mark.without("nnmech.reference.run", "nnmech.reference.fit")

BOOK_SETTINGS = {"layer_sizes": (4, 32, 32, 1), "learning_rate": 0.003}
SCIKIT_LEARN_SETTINGS = {
    "hidden_layer_sizes": (32, 32),
    "solver": "adam",
    "learning_rate_init": 0.003,
}


def some_beams(rng):
    """Training and validation beams, with a stress that no fixed model could know."""
    inputs, stress = reference.sample(168, seed=rng.integers(2**32))
    stress = stress * rng.uniform(2, 5)
    return (
        reference.Beams(inputs[:128], stress[:128]),
        reference.Beams(inputs[128:], stress[128:]),
    )


def train(answer, activation, training, validation, epochs):
    returned = answer.train_activation(activation, training, validation, epochs)
    pair = isinstance(returned, list | tuple) and len(returned) == 2
    require(
        pair and answer.build(callable, returned[0]),
        "Return a function, such as a model's `.predict`, and then the curve.",
    )

    def predict(inputs):
        predicted = returned[0](inputs)
        found = numbers(predicted, (len(inputs),), what="the predictions")
        require(
            np.ndim(predicted) == 1,
            "Flatten the column of predictions. Subtracting the stresses from it would "
            "give a whole table of residuals.",
        )
        return found

    require(
        not (np.ndim(returned[1]) == 1 and len(returned[1]) < epochs),
        "The curve is too short. Run all the epochs, without early stopping.",
        expected=f"{epochs} errors",
    )
    return predict, numbers(returned[1], (epochs,), what="the curve")


def rmse(predicted, stress):
    return np.sqrt(np.mean((predicted - stress) ** 2))


@pytest.mark.points(2)
def test_training(answer, rng):
    """The network learns, and its predictions and its curve are in MPa."""
    training, validation = some_beams(rng)
    predict, curve = train(answer, "tanh", training, validation, 30)
    predicted, spread = predict(training.inputs), training.stress.std()
    require(
        abs(predicted.mean()) > 2,
        "The predictions average about zero, like standardised ones. Give them in MPa.",
        expected=f"a mean stress near {training.stress.mean():.0f} MPa",
        got=f"{predicted.mean():.2f}",
    )
    require(
        rmse(predicted, training.stress) < 0.7 * spread,
        "The network has hardly learned the training beams.",
        expected=f"a training RMSE below {0.7 * spread:.1f} MPa",
        got=f"{rmse(predicted, training.stress):.1f} MPa",
    )
    require(
        predicted.max() > training.stress.mean() + 1.05 * spread,
        "No prediction is more than a standard deviation above the mean. The output "
        "layer takes no activation.",
    )
    right = rmse(predict(validation.inputs), validation.stress)
    loss = (right / spread) ** 2 / 2
    mistakes = {
        "The curve is in standardised units, not in MPa.": right / spread,
        "The curve is the loss. Turn it into an RMSE in MPa.": loss,
        "The curve forgets that the loss is only half the mean squared error.": right
        / np.sqrt(2),
        "The curve is the mean squared error. Take its root.": right**2,
    }
    # The last epoch will do here. Keeping the best has a check of its own.
    nearest = curve[-1] if np.isclose(curve[-1], right, rtol=0.02) else curve.min()
    hint = "The curve must be the RMSE of your own predictions on the validation beams."
    expect(nearest, right, mistakes, what="the curve at its best", hint=hint, rtol=0.02)


def test_best_epoch_is_kept(answer, rng):
    """The predictions are those of the best epoch."""
    training, (inputs, stress) = some_beams(rng)
    # On these validation beams the error grows as the network learns.
    validation = reference.Beams(inputs, 2 * training.stress.mean() - stress)
    predict, curve = train(answer, "tanh", training, validation, 15)
    error = rmse(predict(inputs), validation.stress)
    require(
        curve[-1] > curve.min(),
        "On these beams the error grows, yet the curve ends at its lowest. It must "
        "hold each epoch's own validation error.",
    )
    mistakes = {
        "That is the last epoch. Keep a copy of the best, not an alias.": curve[-1]
    }
    what = "the validation RMSE of the predictions"
    hint = (
        "The curve's lowest point must be the error of the network that you return. "
        "Keep the best epoch, and scale both ways with the training beams' numbers."
    )
    expect(error, curve.min(), mistakes, what=what, hint=hint, rtol=1e-3)


def test_no_leakage(answer, rng):
    """The beams are standardised, and only the training beams have a say."""
    training, validation = some_beams(rng)
    other = reference.Beams(1.5 * validation.inputs, 3 * validation.stress)
    # On raw inputs tanh saturates, which would hide a change of their units.
    first, again, changed = (
        train(answer, "relu", training, beams, 1)[0](training.inputs[:3])
        for beams in (validation, validation, other)
    )
    require(np.ptp(first) > 0, "Every beam gets the same prediction.")
    hint = "Two runs on the same beams differ. Fix the seed."
    expect(again, first, what="a second run", hint=hint)
    hint = "Held-back beams have leaked in: they changed the scalers or the weights."
    expect(changed, first, what="one epoch, with other validation beams", hint=hint)
    for name, (scale_x, scale_y) in {"inputs": (8, 1), "stress": (1, 8)}.items():
        # Standardising undoes a change of units, and of their zero.
        sets = [
            reference.Beams(
                scale_x * x + (scale_x - 1), scale_y * y + (scale_y - 1) * 50
            )
            for x, y in (training, validation)
        ]
        predict, _ = train(answer, "relu", *sets, 1)
        found = (predict(sets[0].inputs[:3]) - (scale_y - 1) * 50) / scale_y
        expect(
            found,
            first,
            what=f"one epoch, with the {name} in other units, converted back",
            hint=f"The predictions depend on the units of the {name}. Standardise on "
            "the way in, and undo that on the way out.",
            atol=1e-3 * training.stress.std(),
        )


def is_close(found, value):
    return np.shape(found) == np.shape(value) and np.allclose(found, value)


def try_the_settings(answer, training, validation):
    """Watch one epoch of training, and return its curve."""
    spy = answer.build(Spy, ["forward", "step", "fit", "partial_fit"])
    try:
        _, curve = train(answer, "tanh", training, validation, 1)
    finally:
        seen = spy.stop([*BOOK_SETTINGS, *SCIKIT_LEARN_SETTINGS, "t_"])
    networks = [one for one in seen if one.keys() & {"layer_sizes", "solver"}]
    require(networks, "Use a network from the book's library or from scikit-learn.")
    for one in seen:
        if one["class"] in ("GradientDescent", "LevenbergMarquardt"):
            expect(one["class"], "Adam", what="the optimiser", hint="Train with Adam.")
        require(
            one.get("t_", 0) <= len(training.stress),  # scikit-learn's count of rows.
            "Each point of the curve takes several passes over the beams. Make it one.",
        )
        settings = SCIKIT_LEARN_SETTINGS if "solver" in one else BOOK_SETTINGS
        for name, value in settings.items():
            found = one.get(name, value)
            require(
                found == value if name == "solver" else is_close(found, value),
                f"`{name}` is not what the exercise asks for.",
                expected=f"{name}={value!r}",
                got=f"{name}={found!r}",
            )
    return curve


def try_the_activation(answer, activation, training, validation):
    """Its relatives behave much like it, so see which one the training goes through."""
    spy = answer.build(Spy, ["slope", "fit", "partial_fit"])
    try:
        train(answer, activation, training, validation, 1)
    finally:
        seen = spy.stop(["activation"])
    names = {kind.__name__: name for name, kind in nn.ACTIVATIONS.items()}
    for one in seen:
        used = names.get(one["class"], one.get("activation", activation))
        require(
            used == activation,
            "That is a relative of the activation that was asked for. Use that one.",
            expected=activation,
            got=str(used),
        )


def try_the_batches(answer, training, validation):
    """The order of the rows matters only if they make more than one batch."""
    for rows, fault in (64, "fewer"), (65, "more"):
        inputs, stress = training.inputs[:rows], training.stress[:rows]
        first, second = (
            train(answer, "tanh", beams, validation, 1)[0](inputs)
            for beams in (
                reference.Beams(np.roll(inputs, n, axis=0), np.roll(stress, n))
                for n in (0, 1)
            )
        )
        require(
            (np.abs(first - second).max() > 5e-4 * stress.std()) == (rows > 64),
            f"The batches hold {fault} than 64 beams.",
            expected="batches of 64",
            got=f"{'one batch' if rows > 64 else 'several batches'} for {rows} beams",
        )


def try_a_long_run(answer, training):
    """The error soon stops falling on these beams, so any patience runs out."""
    inputs, stress = training.inputs[:64], training.stress[:64]
    mirrored = reference.Beams(inputs, 2 * stress.mean() - stress)
    train(answer, "tanh", reference.Beams(inputs, stress), mirrored, 150)


def test_recipe(answer, rng):
    """The activation, the layers, the optimiser, batches and epochs are as asked."""
    training, validation = some_beams(rng)
    spread = training.inputs.std(axis=0)
    far_away = training.inputs + 1e5 * spread * rng.normal(size=training.inputs.shape)
    for activation in "relu", "tanh":
        predict, curve = train(answer, activation, training, validation, 1)
        levels_off = np.abs(predict(far_away)).max() < 100 * training.stress.std()
        require(
            levels_off == (activation == "tanh"),
            "Pass the argument `activation` on to the network.",
            expected=f"a {activation} network",
            got=f"one that {'levels off' if levels_off else 'grows'} far from the data",
        )
        try_the_activation(answer, activation, training, validation)
    # Without a fixed seed, which has its own check, any two runs differ.
    if try_the_settings(answer, training, validation) == curve:
        try_the_batches(answer, training, validation)
    try_a_long_run(answer, training)


def test_best_of_curve(answer, rng):
    """The lowest RMSE on a curve, and its epoch."""
    for epochs in 7, 12, 300:
        curve = rng.uniform(0.6, 3, epochs).round(3)
        best = int(rng.integers(2, epochs - 2))
        curve[[best - 1, -2]] = lowest = round(rng.uniform(0.4, 0.5), 3)
        error, epoch = numbers(answer.best_of_curve(curve), (2,))
        mistakes = {"The last epoch need not be the best.": curve[-1]}
        expect(error, lowest, mistakes, what="the RMSE")
        mistakes = {
            "NumPy counts from 0, but epochs count from 1.": best - 1,
            "Of two equal errors, take the first.": epochs - 1,
        }
        expect(epoch, best, mistakes, what="the epoch")
    falling = np.sort(rng.uniform(0.5, 3, 6) + np.arange(6))[::-1].round(3)
    expect(answer.best_of_curve(falling), (falling[-1], 6))
    expect(answer.best_of_curve(falling[::-1]), (falling[-1], 1))


@pytest.mark.points(2)
def test_worst_at_high_stress(answer, rng):
    """The worst residual above the threshold."""
    for sign in 1, -1:
        threshold = int(rng.integers(30, 50))
        stress = (threshold + np.array([-20, -1, 9, 15, 22]) + rng.random(5)).round(2)
        stress[1] -= 0.5
        stress = np.append(stress, threshold)
        residuals = np.array([-9, 7, 1, 4 * sign, -2 * sign, 5]) * rng.uniform(0.5, 1)
        residuals, order = residuals.round(2), rng.permutation(6)
        mistakes = {
            "Keep the sign, which says if the error is on the unsafe side.": abs(
                residuals[3]
            ),
            "A residual is prediction minus truth.": -residuals[3],
            "A residual of the other sign is larger in size.": residuals[4],
            "That beam is below the threshold.": residuals[0],
            "Select the beams by their measured stress, not the predicted.": residuals[
                1
            ],
            "A stress equal to the threshold is not above it.": residuals[5],
        }
        predicted = (stress + residuals)[order]
        worst = answer.worst_at_high_stress(predicted, stress[order], threshold)
        expect(worst, residuals[3], mistakes)
