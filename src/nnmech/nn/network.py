"""A fully connected network: the forward pass and backpropagation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nnmech.nn.activations import Activation, new_activation
from nnmech.nn.arrays import Array, Seed, as_finite, as_table, blocks, generator


@dataclass(frozen=True)
class Layer:
    """One step a = φ(W x + c). Its arrays are views of the network's parameters."""

    weights: Array  #: W, with one row per neuron and one column per input.
    biases: Array  #: c, one per neuron.
    activation: Activation  #: φ.


class Record(NamedTuple):
    """What one layer saw and made in a forward pass, with one row per case."""

    inputs: Array  #: What came in.
    z: Array  #: The weighted sums.
    a: Array  #: What went out.


class Network:
    """A stack of layers, such as ``Network([4, 32, 32, 1], "tanh")``.

    Args:
        layer_sizes: The number of inputs, of neurons in each hidden layer, and of
            outputs.
        activation: The hidden layers' activation, as a name or an object.
        output: The last layer's activation.
        seed: Fixes the initial weights and biases. They are uniform within
            ±√(6 / (inputs + neurons)) of each layer, which is Glorot's rule.

    Examples:
        >>> from nnmech import nn
        >>> network = nn.Network([2, 8, 1], "tanh")
        >>> network.parameters.size
        33
        >>> network.predict([[0.0, 1.0], [0.5, -1.0], [1.0, 0.0]]).shape
        (3,)
    """

    def __init__(
        self,
        layer_sizes: Sequence[int],
        activation: str | Activation = "tanh",
        output: str | Activation = "identity",
        seed: Seed = 0,
    ) -> None:
        random = generator(seed)
        layers = []
        for inputs, neurons, phi in _plan(layer_sizes, activation, output):
            bound = np.sqrt(6 / (inputs + neurons))
            weights = random.uniform(-bound, bound, (inputs, neurons * phi.pieces)).T
            biases = random.uniform(-bound, bound, len(weights))
            layers.append(Layer(weights, biases, phi))
        self.layer_sizes = tuple(int(size) for size in layer_sizes)
        self.input_size, self.output_size = self.layer_sizes[0], self.layer_sizes[-1]
        self._pack(layers)

    def forward(self, inputs: Array) -> tuple[Array, list[Record]]:
        """The outputs for inputs of shape (rows, inputs), and each layer's record."""
        records = []
        for layer in self.layers:
            z = inputs.dot(layer.weights.T)  # As `@`, but quicker on small arrays.
            z += layer.biases
            a = layer.activation(z)
            records.append(Record(inputs, z, a))
            inputs = a
        return inputs, records

    def backward(
        self, records: list[Record], upstream: Array
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Carry ∂loss/∂outputs, called `upstream`, from the last layer to the first.

        Yields, for each layer and row by row: the layer's inputs, δ = ∂loss/∂z, and
        the gradient of whatever its activation learns.
        """
        for number in reversed(range(len(self.layers))):
            layer, (inputs, z, a) = self.layers[number], records[number]
            delta = layer.activation.backward(z, a, upstream)
            yield inputs, delta, layer.activation.parameter_gradient(z, upstream)
            if number > 0:
                upstream = delta.dot(layer.weights)

    def gradient(self, records: list[Record], upstream: Array) -> Array:
        """∂loss/∂parameters as one vector, given ∂loss/∂outputs for each row."""
        ones = np.ones(len(upstream))  # A product with this sums over the rows.
        parts: list[Array] = []
        for inputs, delta, learned in self.backward(records, upstream):
            if learned.size:
                parts = [ones.dot(learned), *parts]
            parts = [delta.T.dot(inputs).ravel(), ones.dot(delta), *parts]
        return np.concatenate(parts)

    def jacobian(self, records: list[Record]) -> Array:
        """∂outputs/∂parameters, of shape (rows, outputs, parameters)."""
        rows = len(records[0].inputs)
        jacobian = np.empty((rows, self.output_size, self.parameters.size))
        for output, unit in enumerate(np.eye(self.output_size)):
            parts: list[Array] = []
            upstream = np.tile(unit, (rows, 1))
            for inputs, delta, learned in self.backward(records, upstream):
                outer = np.einsum("rj,ri->rji", delta, inputs).reshape(rows, -1)
                parts = [outer, delta, learned, *parts]
            np.concatenate(parts, axis=1, out=jacobian[:, output])
        return jacobian

    def predict(self, inputs: ArrayLike) -> Array:
        """Outputs of shape (rows, outputs), or (rows,) if there is only one."""
        table = as_table(inputs, "inputs", self.input_size)
        outputs = np.empty((len(table), self.output_size))
        for rows in blocks(len(table)):
            outputs[rows] = self.forward(table[rows])[0]
        return outputs[:, 0] if self.output_size == 1 else outputs

    @property
    def parameters(self) -> Array:
        """One vector of all that is learned, with each layer's W, c and any slope."""
        return self._parameters

    @parameters.setter
    def parameters(self, values: ArrayLike) -> None:
        vector = as_finite(values, "parameters")
        if vector.shape != self._parameters.shape:
            raise ValueError(
                f"parameters must have shape {self._parameters.shape}, "
                f"not {vector.shape}"
            )
        self._parameters[:] = vector

    def _pack(self, layers: Sequence[Layer]) -> None:
        """Move the layers' arrays into one vector, which is all an optimiser sees."""
        arrays = [
            array
            for layer in layers
            for array in (layer.weights, layer.biases, layer.activation.parameters)
        ]
        sizes = [array.size for array in arrays]
        self._parameters: Array = np.concatenate([array.ravel() for array in arrays])
        #: True where `parameters` holds a weight. Only those are penalised.
        self.is_weight = np.repeat([True, False, False] * len(layers), sizes)
        views = iter(np.split(self._parameters, np.cumsum(sizes)))
        packed = []
        for layer in layers:
            weights, biases = next(views).reshape(layer.weights.shape), next(views)
            activation = new_activation(layer.activation)
            activation.parameters = next(views)
            packed.append(Layer(weights, biases, activation))
        #: The layers, from first to last.
        self.layers: tuple[Layer, ...] = tuple(packed)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copying turns views into separate arrays, which training would not reach.
        self.__dict__.update(state)
        self._pack(self.layers)

    def __repr__(self) -> str:
        shape = "-".join(map(str, self.layer_sizes))
        activations = ", ".join(repr(layer.activation) for layer in self.layers)
        return f"Network({shape}; {activations}; {self.parameters.size} parameters)"


def count_parameters(
    layer_sizes: Sequence[int],
    activation: str | Activation = "tanh",
    output: str | Activation = "identity",
) -> int:
    """How many numbers a network learns.

    Examples:
        >>> from nnmech import nn
        >>> nn.count_parameters([4, 16, 16, 1])
        369
    """
    return sum(
        (inputs + 1) * neurons * phi.pieces + phi.parameters.size
        for inputs, neurons, phi in _plan(layer_sizes, activation, output)
    )


def _plan(
    layer_sizes: Sequence[int], activation: str | Activation, output: str | Activation
) -> list[tuple[int, int, Activation]]:
    """Each layer's number of inputs, number of neurons and activation."""
    sizes = list(layer_sizes) if np.iterable(layer_sizes) else []
    if len(sizes) < 2 or not all(isinstance(n, Integral) and n > 0 for n in sizes):
        raise ValueError(
            "layer_sizes must list the inputs, any hidden layers and the outputs as "
            f"positive whole numbers, such as [4, 16, 1], not {layer_sizes!r}"
        )
    phis = [new_activation(activation)] * (len(sizes) - 2) + [new_activation(output)]
    return [
        (int(inputs), int(neurons), phi)
        for (inputs, neurons), phi in zip(pairwise(sizes), phis, strict=True)
    ]
