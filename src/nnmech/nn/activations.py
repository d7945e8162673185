"""The ten activations φ, each with its derivative.

Every exponential is taken of a number at or below zero, so none can overflow.
"""

import operator
from abc import ABC, abstractmethod
from copy import deepcopy

import numpy as np

from nnmech.nn.arrays import Array


class Activation(ABC):
    """A function a = φ(z), applied to an array of shape (rows, neurons)."""

    #: How many weighted sums feed each neuron. Only maxout has more than one.
    pieces: int = 1
    #: What the activation itself learns. Only PReLU has anything here.
    parameters: Array = np.empty(0)

    @abstractmethod
    def __call__(self, z: Array) -> Array:
        """The output a = φ(z)."""

    @abstractmethod
    def slope(self, z: Array, a: Array) -> Array:
        """φ′(z), given also a = φ(z), from which it often follows more cheaply."""

    def derivative(self, z: Array) -> Array:
        """φ′(z). At a kink this is the slope on the left."""
        return self.slope(z, self(z))

    def backward(self, z: Array, a: Array, upstream: Array) -> Array:
        """The chain rule: turn ∂loss/∂a, called `upstream`, into ∂loss/∂z."""
        return upstream * self.slope(z, a)

    def parameter_gradient(self, z: Array, upstream: Array) -> Array:
        """Each row's ∂loss/∂parameters, of shape (rows, len(parameters))."""
        return np.empty((len(z), 0))

    def __repr__(self) -> str:
        return type(self).__name__


class Identity(Activation):
    """No activation: φ(z) = z. The output layer of a regression network."""

    def __call__(self, z: Array) -> Array:
        return z

    def slope(self, z: Array, a: Array) -> Array:
        return np.ones_like(z, dtype=float)

    def backward(self, z: Array, a: Array, upstream: Array) -> Array:
        return upstream


class Sigmoid(Activation):
    """φ(z) = 1 / (1 + exp(−z)), in (0, 1)."""

    def __call__(self, z: Array) -> Array:
        a: Array = np.exp(np.minimum(z, 0.0)) / (1 + np.exp(-np.abs(z)))
        return a

    def slope(self, z: Array, a: Array) -> Array:
        return a * (1 - a)


class Tanh(Activation):
    """φ(z) = tanh z, in (−1, 1)."""

    def __call__(self, z: Array) -> Array:
        return np.tanh(z)

    def slope(self, z: Array, a: Array) -> Array:
        return 1.0 - a * a


class ReLU(Activation):
    """φ(z) = max(z, 0)."""

    def __call__(self, z: Array) -> Array:
        return np.maximum(z, 0.0)

    def slope(self, z: Array, a: Array) -> Array:
        return np.greater(z, 0).astype(float)


class LeakyReLU(Activation):
    """φ(z) = z above zero and `leak`·z below."""

    def __init__(self, leak: float = 0.01) -> None:
        self._leak = leak

    @property
    def leak(self) -> float:
        """The slope below zero."""
        return self._leak

    def __call__(self, z: Array) -> Array:
        a: Array = np.maximum(z, 0.0) + self.leak * np.minimum(z, 0.0)
        return a

    def slope(self, z: Array, a: Array) -> Array:
        return np.where(np.greater(z, 0), 1.0, self.leak)


class PReLU(LeakyReLU):
    """A leaky ReLU that learns its slope below zero: one slope for each layer."""

    def __init__(self, leak: float = 0.25) -> None:
        self.parameters = np.array([leak], dtype=float)

    @property
    def leak(self) -> float:
        """The slope below zero, as learned so far."""
        return float(self.parameters[0])

    def parameter_gradient(self, z: Array, upstream: Array) -> Array:
        gradient: Array = np.sum(upstream * np.minimum(z, 0.0), axis=1, keepdims=True)
        return gradient


class ELU(Activation):
    """φ(z) = z above zero and exp(z) − 1 below, in (−1, ∞)."""

    def __call__(self, z: Array) -> Array:
        a: Array = np.maximum(z, 0.0) + np.expm1(np.minimum(z, 0.0))
        return a

    def slope(self, z: Array, a: Array) -> Array:
        return np.minimum(a, 0.0) + 1


class Swish(Activation):
    """φ(z) = z·sigmoid(z)."""

    def __call__(self, z: Array) -> Array:
        return z * Sigmoid()(z)

    def slope(self, z: Array, a: Array) -> Array:
        return a + Sigmoid()(z) * (1 - a)


class Softplus(Activation):
    """φ(z) = ln(1 + exp(z)), in (0, ∞)."""

    def __call__(self, z: Array) -> Array:
        a: Array = np.maximum(z, 0.0) + np.log1p(np.exp(-np.abs(z)))
        return a

    def slope(self, z: Array, a: Array) -> Array:
        return Sigmoid()(z)


class Softmax(Activation):
    """aᵢ = exp(zᵢ) / Σⱼ exp(zⱼ): each row becomes positive shares that sum to 1."""

    def __call__(self, z: Array) -> Array:
        # A common shift cancels, and this one leaves no exponent above zero.
        powers = np.exp(z - np.max(z, axis=-1, keepdims=True))
        a: Array = powers / np.sum(powers, axis=-1, keepdims=True)
        return a

    def slope(self, z: Array, a: Array) -> Array:
        """Every output depends on every z, so each row has a matrix ∂aᵢ/∂zⱼ."""
        return a[..., :, None] * (np.eye(a.shape[-1]) - a[..., None, :])

    def backward(self, z: Array, a: Array, upstream: Array) -> Array:
        common: Array = np.sum(upstream * a, axis=-1, keepdims=True)
        return a * (upstream - common)


class Maxout(Activation):
    """The largest of `pieces` weighted sums, which stand side by side in z."""

    def __init__(self, pieces: int = 2) -> None:
        if operator.index(pieces) < 2:
            raise ValueError(f"maxout needs at least 2 pieces, not {pieces}")
        self.pieces = pieces

    def _by_neuron(self, z: Array) -> Array:
        *rows, sums = np.shape(z)
        if sums % self.pieces:
            raise ValueError(f"{sums} sums do not divide into groups of {self.pieces}")
        return np.reshape(z, (*rows, sums // self.pieces, self.pieces))

    def __call__(self, z: Array) -> Array:
        largest: Array = self._by_neuron(z).max(axis=-1)
        return largest

    def slope(self, z: Array, a: Array) -> Array:
        """1 for each neuron's largest piece and 0 for its others."""
        winners = np.eye(self.pieces)[self._by_neuron(z).argmax(axis=-1)]
        return np.reshape(winners, np.shape(z))

    def backward(self, z: Array, a: Array, upstream: Array) -> Array:
        return np.repeat(upstream, self.pieces, axis=-1) * self.slope(z, a)


#: The names that a network accepts in place of an activation object.
ACTIVATIONS: dict[str, type[Activation]] = {
    "identity": Identity,
    "sigmoid": Sigmoid,
    "tanh": Tanh,
    "relu": ReLU,
    "leaky_relu": LeakyReLU,
    "prelu": PReLU,
    "elu": ELU,
    "swish": Swish,
    "softplus": Softplus,
    "softmax": Softmax,
    "maxout": Maxout,
}


def new_activation(choice: str | Activation) -> Activation:
    """An activation for one layer to own, from a name or as a copy of an object."""
    if isinstance(choice, Activation):
        return deepcopy(choice)
    if choice not in ACTIVATIONS:
        names = ", ".join(ACTIVATIONS)
        raise ValueError(f"unknown activation {choice!r}; choose one of {names}")
    return ACTIVATIONS[choice]()
