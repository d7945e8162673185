"""A trend and a network while they are being trained."""

from typing import Any, NamedTuple

import numpy as np

from nnmech import nn
from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.models.features import Features, sources
from nnmech.surrogate.models.member import Member, bounded_exp
from nnmech.surrogate.splits import Labels
from nnmech.surrogate.training.evidence import Evidence
from nnmech.surrogate.training.settings import SETTINGS, Hidden


class Form(NamedTuple):
    """How a model sees the inputs and the target."""

    features: Features
    logarithmic: bool  #: Model the target's logarithm.
    relative: bool  #: Minimise the error in per cent, and not in the target's unit.


class TrainableMember:
    """A member in training, as a model that :func:`nnmech.nn.train` accepts.

    Its inputs are the features and then the row's weight, which multiplies its output.
    If `signs` has a 1 or −1 for a feature, every weight between that feature and the
    output is the square of its parameter, so the output can only rise, or only fall.
    """

    output_size = 1

    def __init__(
        self,
        form: Form,
        hidden: Hidden,
        activation: str,
        signs: Array,
        x: Array,
        y: Array,
        random: np.random.Generator,
    ) -> None:
        self.form, self.activation, self.random = form, activation, random
        features = form.features.apply(x)
        width = features.shape[1]
        self.network = nn.Network([width, *hidden, 1], activation, seed=random)
        self.network.layers[-1].weights[:] *= SETTINGS.initial_output_scale
        self.network.layers[-1].biases[:] = 0
        if form.logarithmic:
            self.centre, self.scale = 0.0, float(np.mean(y)) or 1.0
            sizes = y / self.scale
            sizes = np.maximum(sizes, sizes.min(where=sizes > 0, initial=1))
            start, weights = np.log(sizes), sizes ** (not form.relative)
        else:
            self.centre, self.scale = float(np.mean(y)), float(np.std(y)) or 1.0
            start, weights = (y - self.centre) / self.scale, np.ones(len(y))
        design = np.column_stack([features, np.ones(len(y))]) * weights[:, None]
        design[:, np.flatnonzero(signs)] = 0
        self.line = np.linalg.lstsq(design, start * weights, SETTINGS.trend_rcond)[0]
        self.line[np.flatnonzero(signs)] = 0
        # Training sees what the line misses at a size of 1, however small it is.
        self.residual_scale = max(rms(design @ self.line - start * weights), 1e-7)
        self.output_scale = self.residual_scale / rms(weights)
        self.input_size = width + 1
        self.parameters = np.concatenate([self.network.parameters, np.abs(signs) / 4])
        self.is_weight = np.concatenate([self.network.is_weight, np.ones(width, bool)])
        self.signs = self._each_parameter(signs * np.sign(self.scale), signs.any(), 0)
        signed = self.signs != 0
        self.parameters[signed] = np.abs(self.parameters[signed]) ** 0.5
        self.decay = np.full(self.parameters.size, SETTINGS.initial_decay / len(y))
        self.trained = False

    def train(self, x: Array, y: Array, steps: int) -> Member:
        """Go on for about `steps` steps of Gauss–Newton, and return a copy."""
        features, sizes = self.form.features.apply(x), (y - self.centre) / self.scale
        weights = np.full(len(y), 1 / self.residual_scale)
        if self.form.relative:
            # Weights from the noisy targets alone would favour rows that came out low.
            expected = bounded_exp(features @ self.line[:-1] + self.line[-1])
            weights /= (expected + np.abs(sizes)) / 2
        data = np.column_stack([features, weights]), sizes * weights
        if self.parameters.size <= SETTINGS.most_evidence_parameters:
            warm_up = 0 if self.trained else SETTINGS.evidence_warm_up
            rule = Evidence(self._families(), self.decay, warm_up)
            if len(y) > (some := SETTINGS.warm_start_rows) and not self.trained:
                rule.train(self, data[0][:some], data[1][:some], steps)
                rule.warm_up, steps = 0, SETTINGS.finishing_steps
            rule.train(self, *data, steps)
        else:
            self._descend(*data, steps)
        self.trained = True
        network = nn.Network(self.network.layer_sizes, self.activation)
        network.parameters, trend = self._weights()
        network.layers[-1].weights[:] *= self.output_scale
        network.layers[-1].biases[:] *= self.output_scale
        network.layers[-1].biases[:] += self.line[-1]
        seen, logarithmic, _ = self.form
        return Member(seen, trend, network, logarithmic, self.centre, self.scale)

    def _descend(self, inputs: Array, targets: Array, steps: int) -> None:
        """Adam, with a learning rate that falls to nothing."""
        batch = int(np.clip(len(inputs) // 40, *SETTINGS.batch_sizes))
        epochs = -(-SETTINGS.batches_per_step * steps * batch // len(inputs))
        peak = SETTINGS.learning_rates[self.trained]
        adam = nn.Adam(peak, beta2=0.99)

        def slow_down(epoch: int) -> None:
            adam.learning_rate = peak * (1 - epoch / epochs)

        nn.train(
            self,
            inputs,
            targets,
            adam,
            epochs=epochs,
            batch_size=batch,
            l2=SETTINGS.wide_decay / len(inputs),
            seed=self.random,
            after_epoch=slow_down,
        )

    def forward(self, inputs: Array) -> tuple[Array, tuple[list[nn.Record], Array]]:
        """The weighted outputs; and the network's records, with the slope after it."""
        features, weights = inputs[:, :-1], inputs[:, -1:]
        self.network.parameters[:], trend = self._weights()
        f, records = self.network.forward(features)
        f = self.output_scale * f + features @ trend[:, None] + self.line[-1]
        if self.form.logarithmic:
            outputs = weights * bounded_exp(f)
            return outputs, (records, self.output_scale * outputs)
        return weights * f, (records, self.output_scale * weights)

    def gradient(
        self, records: tuple[list[nn.Record], Array], upstream: Array
    ) -> Array:
        layers, slope = records
        upstream = upstream * slope
        by_trend = upstream[:, 0] @ layers[0].inputs
        by_weights = [self.network.gradient(layers, upstream), by_trend]
        return self._by_parameters(np.concatenate(by_weights))

    def jacobian(self, records: tuple[list[nn.Record], Array]) -> Array:
        layers, slope = records
        parts = [self.network.jacobian(layers), layers[0].inputs[:, None]]
        jacobian = np.concatenate(parts, axis=2)
        jacobian *= slope[:, :, None]
        return self._by_parameters(jacobian)

    def _weights(self) -> tuple[Array, Array]:
        """The network's parameters, and the trend."""
        values, size = self.parameters.copy(), self.network.parameters.size
        if self.signs.any():
            values *= np.where(self.signs, self.signs * values, 1)
        return values[:size], self.line[:-1] + self.output_scale * values[size:]

    def _by_parameters(self, by_weights: Array) -> Array:
        if self.signs.any():
            by_weights *= np.where(self.signs, 2 * self.signs * self.parameters, 1)
        return by_weights

    def _families(self) -> Labels:
        """Weights that share a decay: those from one input, or of one later layer."""
        inputs = sources(self.form.features.categories)
        later = 2 * inputs[-1] + 2 + 2 * np.arange(len(self.network.layers))
        families = self._each_parameter(inputs, later, later + 1).astype(np.intp)
        families[-len(inputs) :] += inputs[-1] + 1
        return families

    def _each_parameter(self, features: Any, weights: Any, biases: Any) -> Array:
        """A label for each parameter: by its feature if it has one, else its layer."""
        layers, parts = self.network.layers, []
        for layer, weight, bias in np.broadcast(
            np.arange(len(layers)), weights, biases
        ):
            shape = layers[layer].weights.shape
            parts += [np.broadcast_to(weight if layer else features, shape).ravel()]
            parts += [np.full(layers[layer].biases.size, bias)]
        return np.concatenate([*parts, features], dtype=float)
