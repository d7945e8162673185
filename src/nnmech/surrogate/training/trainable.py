"""A member of a committee while it is being trained."""

from typing import NamedTuple

import numpy as np

from nnmech import nn
from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.models.features import Features, sources
from nnmech.surrogate.models.member import Member, bounded_exp
from nnmech.surrogate.splits import Labels
from nnmech.surrogate.training.evidence import Evidence
from nnmech.surrogate.training.settings import SETTINGS


class Hyperparameters(NamedTuple):
    """The choices that held-back rows make."""

    features: Features
    logarithmic: bool  #: Model the target's logarithm.
    relative: float  #: 0 minimises the error in the target's unit, 1 in per cent.
    hidden: tuple[int, ...]  #: Empty for the trend alone.
    activation: str = "tanh"
    decay_factor: float = SETTINGS.decay_factor  #: Multiplies the weight decay.


class TrainableMember:
    """A member in training, as a model that :func:`nnmech.nn.train` accepts.

    Its inputs are the features and then the row's weight, which multiplies its output.
    """

    output_size = 1

    def __init__(
        self, config: Hyperparameters, x: Array, y: Array, random: np.random.Generator
    ) -> None:
        self.config, self.random = config, random
        features = config.features.apply(x)
        width = features.shape[1]
        self.network = nn.Network(
            [width, *config.hidden, 1], config.activation, seed=random
        )
        shrink = SETTINGS.initial_output_scale if config.hidden else 0.0
        self.network.layers[-1].weights[:] *= shrink
        self.network.layers[-1].biases[:] = 0
        if config.logarithmic:
            self.centre, self.scale = 0.0, float(np.mean(y))
            sizes = y / self.scale
            self.smallest = float(sizes[sizes > 0].min())
            start = np.log(np.maximum(sizes, self.smallest))
            weights = np.maximum(sizes, self.smallest) ** (1 - config.relative)
        else:
            self.centre, self.scale = float(np.mean(y)), float(np.std(y)) or 1.0
            start, weights = (y - self.centre) / self.scale, np.ones(len(y))
        design = np.column_stack([features, np.ones(len(y))]) * weights[:, None]
        self.line = np.linalg.lstsq(design, start * weights, SETTINGS.trend_rcond)[0]
        # Training sees what the line misses at a size of 1, however small it is.
        residuals = design @ self.line - start * weights
        self.residual_scale = max(rms(residuals), 1e-7)
        self.output_scale = self.residual_scale / rms(weights)
        self.input_size = width + 1
        self.parameters = np.concatenate([self.network.parameters, np.zeros(width)])
        self.is_weight = np.concatenate([self.network.is_weight, np.ones(width, bool)])
        self.decay = np.full(self.parameters.size, SETTINGS.initial_decay / len(y))
        self.uses_evidence = self.parameters.size <= SETTINGS.most_evidence_parameters
        self.trained = False

    def train(self, x: Array, y: Array, steps: int) -> None:
        """Go on training, on these rows, for about `steps` steps of Gauss–Newton."""
        features, sizes = self.config.features.apply(x), (y - self.centre) / self.scale
        weights = np.full(len(y), 1 / self.residual_scale)
        if self.config.relative:
            # Weights from the noisy targets alone would favour rows that came out low.
            expected = bounded_exp(features @ self.line[:-1] + self.line[-1])
            weights *= ((expected + np.abs(sizes)) / 2) ** -self.config.relative
        data = np.column_stack([features, weights]), sizes * weights
        if self.uses_evidence:
            warm_up = 0 if self.trained else SETTINGS.evidence_warm_up
            rule = Evidence(
                self._families(), self.decay, self.config.decay_factor, warm_up
            )
            nn.train(self, *data, rule, epochs=steps)
        else:
            self._descend(*data, steps)
        self.trained = True

    def _descend(self, inputs: Array, targets: Array, steps: int) -> None:
        """Adam, with a learning rate that falls to nothing."""
        batch = len(inputs) // SETTINGS.batches_per_epoch
        batch = int(np.clip(batch, *SETTINGS.batch_sizes))
        batches = SETTINGS.batches_per_step * steps
        epochs = max(SETTINGS.fewest_epochs, round(batches * batch / len(inputs)))
        peak = SETTINGS.refit_learning_rate if self.trained else SETTINGS.learning_rate
        adam = nn.Adam(peak, beta2=SETTINGS.beta2)

        def slow_down(epoch: int) -> None:
            adam.learning_rate = peak * (1 - epoch / epochs)

        error = nn.Objective(self).error(inputs, targets[:, None])
        noise = 2 * min(error, SETTINGS.most_decay_loss)
        nn.train(
            self,
            inputs,
            targets,
            adam,
            epochs=epochs,
            batch_size=batch,
            l2=self.config.decay_factor * noise / len(inputs),
            seed=self.random,
            after_epoch=slow_down,
        )

    def member(self) -> Member:
        """A copy of the present state, for predicting."""
        network = nn.Network(self.network.layer_sizes, self.config.activation)
        network.parameters, trend = np.split(self.parameters, [network.parameters.size])
        network.layers[-1].weights[:] *= self.output_scale
        network.layers[-1].biases[:] *= self.output_scale
        network.layers[-1].biases[:] += self.line[-1]
        trend = self.line[:-1] + self.output_scale * trend
        features, logarithmic = self.config.features, self.config.logarithmic
        return Member(features, trend, network, logarithmic, self.centre, self.scale)

    def forward(self, inputs: Array) -> tuple[Array, tuple[list[nn.Record], Array]]:
        """The weighted outputs; and the network's records, with the slope after it."""
        features, weights = inputs[:, :-1], inputs[:, -1:]
        own = self.network.parameters
        own[:] = self.parameters[: own.size]
        f, records = self.network.forward(features)
        trend = self.line[:-1] + self.output_scale * self.parameters[own.size :]
        f = self.output_scale * f + features @ trend[:, None] + self.line[-1]
        if self.config.logarithmic:
            outputs = weights * bounded_exp(f)
            return outputs, (records, self.output_scale * outputs)
        return weights * f, (records, self.output_scale * weights)

    def gradient(
        self, records: tuple[list[nn.Record], Array], upstream: Array
    ) -> Array:
        layers, slope = records
        upstream = upstream * slope
        by_trend = upstream[:, 0] @ layers[0].inputs
        return np.concatenate([self.network.gradient(layers, upstream), by_trend])

    def jacobian(self, records: tuple[list[nn.Record], Array]) -> Array:
        layers, slope = records
        parts = [self.network.jacobian(layers), layers[0].inputs[:, None]]
        jacobian = np.concatenate(parts, axis=2)
        jacobian *= slope[:, :, None]
        return jacobian

    def _families(self) -> Labels:
        """Weights that share a decay: those from one input, or of one later layer."""
        features = self.config.features
        inputs = sources(features.categories)[features.used]
        parts, family = [], inputs[-1] + 1
        for layer in self.network.layers:
            first = layer is self.network.layers[0]
            size = len(layer.biases)
            parts += [
                np.tile(inputs, size) if first else np.full(layer.weights.size, family),
                np.full(size, family + 1),
            ]
            family += 2
        return np.concatenate([*parts, family + inputs])
