import numpy as np
import pytest

from nnmech import nn, reference
from nnmech.grading import expect, numbers, require

pytestmark = pytest.mark.without("nnmech.nn", "scipy", "sklearn", "jax")

SIZES = [3, 1], [2, 3, 1], [3, 3, 3, 1], [4, 5, 2, 3, 1]


def some_network(rng, sizes, size=0.9):
    network = nn.Network(sizes)
    count = network.parameters.size
    signed = rng.uniform(size / 3, size, count) * rng.choice([-1, 1], count)
    network.parameters = signed.round(2)
    return network


def layers_of(network):
    return [(layer.weights.copy(), layer.biases.copy()) for layer in network.layers]


def one_for_each_layer(returned, network, what):
    listed = isinstance(returned, list | tuple) and len(returned) == len(network.layers)
    require(listed, f"Return a list with one {what} for each layer, and no more.")
    return returned


def try_the_forward_pass(answer, rng):
    for sizes in SIZES:
        network = some_network(rng, sizes)
        inputs = rng.uniform(-2, 2, (3, sizes[0])).round(1)
        returned = answer.layer_outputs(layers_of(network), inputs.copy())
        outputs = one_for_each_layer(returned, network, "table")
        for number, (_, z, a) in enumerate(network.forward(inputs)[1]):
            layer = network.layers[number]
            mistakes = {
                "The last layer has no activation.": np.tanh(z),
                "A hidden layer's output is the tanh of its sum.": z,
                "The biases are missing.": layer.activation(z - layer.biases),
            }
            what = f"layer_outputs, layer {number + 1} of {len(outputs)}"
            hint = "A layer's sum is its inputs times weights.T, plus its biases."
            expect(outputs[number], a, mistakes, what=what, hint=hint, atol=2e-3)


def backwards(network, inputs, targets, slope=lambda a: 1 - a**2):
    """Each layer's pair of derivatives, with this as the slope of tanh."""
    outputs, records = network.forward(inputs)
    delta, pairs = (outputs - targets[:, None]) / len(inputs), []
    for layer, (a, _, _) in zip(network.layers[::-1], records[::-1], strict=True):
        pairs.insert(0, (delta.T @ a, delta.sum(axis=0)))
        delta = delta @ layer.weights * slope(a)
    return pairs


def try_the_gradient(answer, rng):
    for sizes in SIZES:
        network, rows = some_network(rng, sizes), 5
        inputs = rng.uniform(-1, 1, (rows, sizes[0])).round(1)
        targets = rng.uniform(10, 30, rows).round(1)
        problem = network, inputs, targets
        returned = answer.layer_gradients(
            layers_of(network), inputs.copy(), targets.copy()
        )
        found = one_for_each_layer(returned, network, "pair")
        pairs = all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in found)
        require(pairs, "Give each layer a pair: by its weights, and by its biases.")
        right = backwards(*problem)
        shapes = [np.size(weights) for weights, _ in found]
        wanted = [weights.size for weights, _ in right]
        require(
            shapes == wanted or shapes[::-1] != wanted,
            "The list runs backwards. Put the first layer first.",
        )
        slips = {
            "The slope of tanh is missing on the way back.": np.ones_like,
            "In the slope, tanh was applied twice.": lambda a: 1 - np.tanh(a) ** 2,
        }
        slips = {hint: backwards(*problem, slope) for hint, slope in slips.items()}
        for number in reversed(range(len(right))):
            for part, name in enumerate(["weights", "biases"]):
                value = right[number][part]
                mistakes = {
                    "The sign is wrong: a residual is prediction minus target.": -value,
                    "The loss is a mean, so divide by the number of rows.": rows
                    * value,
                    "That is averaged over the rows twice.": value / rows,
                    "The half in the loss cancels the 2 of the square.": 2 * value,
                    **{hint: slip[number][part] for hint, slip in slips.items()},
                }
                place = f"{name} of layer {number + 1} of {len(right)}"
                expect(
                    found[number][part],
                    value,
                    mistakes,
                    what=f"layer_gradients, {place}",
                    hint="The layers after this one, if any, are right. Check this δ.",
                    atol=0.01 * np.abs(value).max() + 0.02,
                )


def adam(
    start, gradient_at, steps, rate, *, corrects=True, remembers=True, beta2=0.999
):
    vector, mean, square = start, 0, 0
    for step in range(1, steps + 1):
        gradient = gradient_at(vector)
        mean = 0.9 * mean * remembers + 0.1 * gradient
        square = beta2 * square * remembers + (1 - beta2) * gradient**2
        factor = np.sqrt(1 - beta2**step) / (1 - 0.9**step) if corrects else 1
        vector = vector - rate * factor * mean / (np.sqrt(square) + 1e-8)
    return vector


def try_the_optimiser(answer, rng):
    """Three springs of very different stiffness, and one that is slack."""
    stiffness = np.array([0.1, 3, 50, 0]) * rng.uniform(1, 2, 4)
    start = (rng.uniform(2, 3, 4) * [1, -1, 1, -1]).round(2)
    rate = round(rng.uniform(0.3, 0.4), 2)

    def gradient_at(vector):
        return stiffness * numbers(vector, (4,), what="the vector for gradient_at")

    # After only two steps, different slips lead to nearly the same vector.
    for steps in 1, 12, 0:
        problem = gradient_at, steps, rate
        found = numbers(answer.adam_descent(start.copy(), *problem), (4,))
        require(
            np.isfinite(found).all(),
            "adam_descent divides by zero. Count the steps from 1, and add EPSILON for "
            "a parameter whose gradient is zero.",
        )
        right = adam(start, *problem)
        mistakes = {
            "That is uphill. Subtract the step.": 2 * start - right,
            "That is plain gradient descent.": start * (1 - rate * stiffness) ** steps,
            "Both averages start too small, and need Adam's correction.": adam(
                start, *problem, corrects=False
            ),
            "The averages must carry over from one step to the next.": adam(
                start, *problem, remembers=False
            ),
            "The average of the squares has a β of its own, BETA2.": adam(
                start, *problem, beta2=0.9
            ),
            "That is one step too few.": adam(start, gradient_at, steps - 1, rate),
            "That is one step too many.": adam(start, gradient_at, steps + 1, rate),
            "Ask for the gradient anew after each step.": adam(
                start, lambda _: gradient_at(start), steps, rate
            ),
        }
        what = f"adam_descent with steps={steps}"
        hint = "Compare each line with the chapter's formulas for Adam."
        expect(found, right, mistakes, what=what, hint=hint, atol=1e-3)


def test_forward_pass(answer, rng):
    """The forward pass, at any depth."""
    try_the_forward_pass(answer, rng)


@pytest.mark.points(2)
def test_gradient(answer, rng):
    """The gradient, at any depth."""
    # A gradient that is built on a wrong forward pass would take the blame for it.
    try_the_forward_pass(answer, rng)
    try_the_gradient(answer, rng)


@pytest.mark.points(2)
def test_optimiser(answer, rng):
    """Adam, on springs in place of a network."""
    try_the_optimiser(answer, rng)


def some_beams(rng, rows):
    """Training beams and new ones, with a stress that no fixed formula could know."""
    inputs, stress = reference.sample(rows + 200, seed=rng.integers(2**32))
    inputs, stress = inputs[:, rng.permutation(4)], stress * rng.uniform(2, 5)
    return (inputs[:rows], stress[:rows]), (inputs[rows:], stress[rows:])


def learn(answer, network, training, steps, rate):
    copies = [array.copy() for array in training]
    predict = answer.learn_beam(layers_of(network), *copies, steps, rate)
    require(
        answer.build(callable, predict),
        "learn_beam must return a function that predicts.",
    )

    def checked(beams):
        returned = predict(beams.copy())
        found = numbers(returned, (len(beams),), what="the stresses")
        require(
            np.ndim(returned) == 1,
            "Flatten the column of stresses. Subtracting a flat array from it would "
            "give a whole table of residuals, and a wrong RMSE.",
        )
        return found

    return checked


def try_the_parts(answer, rng):
    """So that a fault in a part is named, and not put down to `learn_beam`."""
    for attempt in try_the_forward_pass, try_the_gradient, try_the_optimiser:
        attempt(answer, rng)


def test_assembly(answer, rng):
    """The parts are right, and are joined to the scaling and to each other."""
    try_the_parts(answer, rng)
    training, (new, _) = some_beams(rng, 150)
    network, new = some_network(rng, [4, 3, 1]), new[:6]
    scale_in, scale_out = map(nn.Scaler.fit, training)
    model = nn.ScaledNetwork(network, scale_in, scale_out)
    spread, right = training[1].std(), model.predict(new)
    own_scaler = nn.ScaledNetwork(network, nn.Scaler.fit(new), scale_out)
    mistakes = {
        "That is a standardised stress. Turn it back into MPa.": network.predict(
            scale_in.apply(new)
        ),
        "Scale new beams with the training beams' numbers, not with their own.": (
            own_scaler.predict(new)
        ),
    }
    expect(
        learn(answer, network, training, 0, 0.1)(new),
        right,
        mistakes,
        what="learn_beam's stresses after no steps",
        hint="Your three parts are right. Start from the `layers` that you are given, "
        "and take `steps` steps, here none. Standardise each column of the beams by "
        "its mean and standard deviation, and undo that for the stress.",
        atol=0.02 * spread,
    )
    steps, rate = int(rng.integers(5, 8)), round(rng.uniform(0.08, 0.12), 2)
    found = learn(answer, network, training, steps, rate)(new)
    rows = scale_in.apply(training[0]), scale_out.apply(training[1])
    nn.train(network, *rows, nn.Adam(rate), epochs=steps)
    expect(
        found,
        model.predict(new),
        {"The predictions come from the starting layers, not the trained ones.": right},
        what=f"learn_beam's stresses after {steps} steps",
        hint="Your parts and your predicting are right, so look at what the optimiser "
        "is given: standardised beams and stresses, the steps and the rate.",
        atol=0.05 * spread,
    )


@pytest.mark.points(2)
def test_learning(answer, rng):
    """The whole learns the beam: on new beams it halves the error of regression."""
    try_the_parts(answer, rng)
    training, (new, stress) = some_beams(rng, 250)
    network = some_network(rng, [4, 6, 6, 1], size=0.4)
    predicted = learn(answer, network, training, 200, 0.02)(new)
    old, fresh = (np.column_stack([x, np.ones(len(x))]) for x in (training[0], new))
    line = fresh @ np.linalg.lstsq(old, training[1])[0]
    error, rival = (np.mean(np.abs(p - stress)) for p in (predicted, line))
    require(
        error < rival / 2,
        "Your three parts are right, but learn_beam does not make a network learn "
        "with them.",
        expected=f"an average miss below {rival / 2:.1f} MPa",
        got=f"{error:.1f} MPa",
    )
