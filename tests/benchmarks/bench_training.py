"""The book's network against scikit-learn's `partial_fit` loop, on one thread."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from nnmech import nn, reference
from nnmech.nn.arrays import blocks
from tests import scikit_reference
from tests.benchmarks.measure import race, report, timed


def main():
    peer, ours = race(scikit_reference.run, reference.run)
    report("scikit-learn's reference run", peer, unit=" s")
    report("reference.run(), times faster", peer / ours, at_least=5.5)

    goal = reference.run().test_rmse
    runs = [timed(lambda seed=seed: small_network(seed)) for seed in range(20)]
    errors = [run.test_rmse for _, run in runs]
    # A seed that ends above the reference run's error counts as never arriving.
    seconds = np.median([t if run.test_rmse <= goal else np.inf for t, run in runs])
    report("Levenberg–Marquardt, median test RMSE", np.median(errors), at_most=goal)
    report("  seeds of 20 that reach the target", sum(e <= goal for e in errors))
    report("  times faster, median over the seeds", peer / seconds, at_least=50)

    for rows, sizes in (200, [3, 8, 1]), (50_000, [12, 64, 64, 3]):
        other_sizes(rows, sizes)


def small_network(seed):
    """The settings of the training chapter: stopping never looks at the test rows."""
    network = nn.Network([4, 8, 1], seed=seed)
    return reference.fit(network, nn.LevenbergMarquardt(), epochs=100, patience=20)


def other_sizes(rows, sizes):
    """`train` and `predict` against `MLPRegressor.fit` and `.predict`."""
    x = np.random.default_rng(0).normal(size=(rows, sizes[0]))
    y = np.sin(x[:, : sizes[-1]]).squeeze()
    epochs = max(3, 40_000 // rows)
    network = nn.Network(sizes)
    model = MLPRegressor(
        hidden_layer_sizes=sizes[1:-1],
        activation="tanh",
        batch_size=64,
        max_iter=epochs,
        n_iter_no_change=epochs,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        peer, ours = race(
            lambda: model.fit(x, y),
            lambda: nn.train(network, x, y, epochs=epochs, batch_size=64, l2=1e-6),
        )
    name = f"{'-'.join(map(str, sizes))} on {rows:,} rows"
    report(f"{name}: train, times faster", peer / ours, at_least=2)
    peer, ours, bare = race(
        lambda: model.predict(x),
        lambda: network.predict(x),
        lambda: products_and_tanh(network, x),
        repeats=15,
    )
    report(f"{name}: predict, times faster", peer / ours, at_least=2)
    report("  times as long as the bare products and tanh", ours / bare)


def products_and_tanh(network, x):
    """The least that NumPy must do to predict, without biases, checks or records."""
    *hidden, last = (layer.weights.T for layer in network.layers)
    for rows in blocks(len(x)):
        a = x[rows]
        for weights in hidden:
            a = a.dot(weights)
            np.tanh(a, out=a)
        a.dot(last)
