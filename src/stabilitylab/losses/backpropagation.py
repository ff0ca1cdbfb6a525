"""The forward and backward passes of a dense network, for many runs at once.

A layer's values have shape (runs, units, examples). The examples come last because a
sum or a maximum over a short last axis, such as the classes, is slow.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..common.checks import Array

__all__ = ["backward"]


class Layer(NamedTuple):
    """The map from h to ``scale * (matrix @ h + bias_input * bias)``."""

    matrix: Array  # (runs, outputs, inputs)
    bias: Array  # (runs, outputs, 1)
    scale: float
    bias_input: float


class Activation(NamedTuple):
    """A function that overwrites its argument, and its slope in terms of its output."""

    apply: Callable[[Array], Array]
    slope: Callable[[Array], np.ndarray]


def _tanh(a: Array) -> Array:
    """Overwrite `a` with 1 - 2 / (1 + exp(2a)), since NumPy's own tanh is slower."""
    np.multiply(a, 2, out=a)
    with np.errstate(over="ignore"):
        np.exp(a, out=a)
    a += 1
    return np.subtract(1, np.divide(2, a, out=a), out=a)


def _tanh_slope(h: Array) -> Array:
    square = np.square(h)
    return np.subtract(1, square, out=square)


ACTIVATIONS = {
    "tanh": Activation(_tanh, _tanh_slope),
    "relu": Activation(lambda a: np.maximum(a, 0, out=a), lambda h: h > 0),
}


def forward(layers: list[Layer], activation: Activation, x: Array) -> list[Array]:
    """Return the input of every layer, and last the scores of the classes."""
    values = [x]
    for layer in layers:
        total = layer.matrix @ values[-1]
        total += layer.bias_input * layer.bias
        total *= layer.scale
        values.append(total if layer is layers[-1] else activation.apply(total))
    return values


def softmax(scores: Array) -> Array:
    """Overwrite the scores of the classes with their probabilities."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores *= 1 / scores.sum(axis=1, keepdims=True)
    return scores


def backward(
    layers: list[Layer], activation: Activation, inputs: list[Array], signal: Array
) -> list[Array]:
    """Return the slope of each example's loss in every layer's ``matrix @ h``.

    `signal` is its slope in the scores. One example's gradient in a layer's matrix is
    then the outer product of that layer's signal and its input.
    """
    signals = [layers[-1].scale * signal]
    for depth in range(len(layers) - 1, 0, -1):
        matrix = layers[depth - 1].scale * layers[depth].matrix
        signal = matrix.swapaxes(1, 2) @ signals[0]
        signal *= activation.slope(inputs[depth])
        signals.insert(0, signal)
    return signals


def gradient_norms(
    layers: list[Layer], inputs: list[Array], signals: list[Array]
) -> Array:
    """Return the norm of each example's gradient, without forming that gradient.

    The norm of an outer product is the product of the norms.
    """
    squares = [
        (_squared_norms(h) + layer.bias_input**2) * _squared_norms(signal)
        for layer, h, signal in zip(layers, inputs, signals, strict=True)
    ]
    return np.sqrt(sum(squares))


def _squared_norms(values: Array) -> Array:
    return np.einsum("ruk,ruk->rk", values, values)[:, None]
