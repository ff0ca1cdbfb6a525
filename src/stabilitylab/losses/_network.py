"""A dense network for classification. An example is a row (x, class index)."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..common.checks import Array, finite_array, integer, number, one_of, store
from ..gaussian import Gaussian
from ._classifier import Classifier, refuse_zero_start
from .backpropagation import (
    ACTIVATIONS,
    Layer,
    backward,
    forward,
    gradient_norms,
    softmax,
)

_HIDDEN_SCALE, _LAST_SCALE = 1.0, 8.0
_CACHED_FLOATS = 2**16  # The values of one pass then fit in a processor's cache.


@dataclass(frozen=True, kw_only=True)
class Network(Classifier):
    r"""The cross-entropy of a dense network with biases.

    With :math:`h_0 = \sqrt{d_0}\,x`, a layer with :math:`d_l` inputs computes

    .. math:: h_{l+1} = \sigma\big(s_l (W_l h_l + b_l) / \sqrt{d_l}\big),

    and the last one, without :math:`\sigma`, gives the scores of the classes. The
    scales sit in the model, so that N(0, I) is a good start and a good prior for
    features of norm about 1. The weights are one flat vector: for each layer in turn,
    its matrix of shape (outputs, inputs) row by row, and then its biases.

    Parameters
    ----------
    features : int
        The length :math:`d_0` of x.
    hidden : sequence of int, default (32,)
        The width of each hidden layer. ``()`` is softmax regression.
    classes : int
        The number of classes, at least 2.
    activation : {"tanh", "relu"}
        The function :math:`\sigma`.
    scales : sequence of float, optional
        :math:`s_l` for each layer: by default 1, and 8 for the last. These defaults
        were chosen on `datasets.ten_digits`.
    floor : float, default 0
        With p the probability of the true class, the loss is
        :math:`\log((1 + \text{floor}) / (p + \text{floor}))`. A floor above 0 bounds
        it, so that training gives up on a hopeless example.

    Examples
    --------
    >>> import stabilitylab as sl
    >>> split = sl.datasets.ten_digits()
    >>> net = Network(features=64, hidden=(32,), classes=10)
    >>> sgd = sl.SGD(net, step_size=0.5, steps=500, batch_size=32, initial=net.initial)
    >>> bool(net.zero_one(sgd(split.train, rng=0), split.test).mean() < 0.1)
    True
    """

    features: int
    hidden: Sequence[int] = (32,)
    classes: int
    activation: str = "tanh"
    scales: Sequence[float] | None = None
    floor: float = 0.0

    def __post_init__(self) -> None:
        if not np.iterable(self.hidden) or isinstance(self.hidden, str):
            raise ValueError(
                "hidden must be a sequence of widths, such as (32,) or (), "
                f"got {self.hidden!r}"
            )
        store(
            self,
            features=integer("features", self.features),
            hidden=tuple(integer("each of hidden", width) for width in self.hidden),
            classes=integer("classes", self.classes, at_least=2),
            activation=one_of("activation", self.activation, ACTIVATIONS),
            floor=number("floor", self.floor, at_least=0),
        )
        if self.scales is not None:
            scales, count = finite_array("scales", self.scales), len(self.hidden) + 1
            if scales.shape != (count,) or scales.min() <= 0:
                raise ValueError(
                    f"scales must hold a number above 0 for each of the {count} "
                    f"layers, got {self.scales!r}"
                )
            store(self, scales=tuple(scales.tolist()))

    @property
    def dim(self) -> int:
        """The number of weights."""
        return sum((inputs + 1) * outputs for inputs, outputs, _ in self._shapes)

    @property
    def initial(self) -> Gaussian:
        """The law N(0, I): ``initial(runs, rng)`` draws starts of shape (runs, dim)."""
        return Gaussian(self.dim)

    def dimension(self, data: Array) -> int:
        if data.shape[1] != self.features + 1:
            raise ValueError(
                f"a Network with features={self.features} needs rows (x, class) of "
                f"{self.features + 1} columns, got {data.shape[1]}: make them with "
                "multiclass(X, y), or change features"
            )
        self._check_labels(data)
        return self.dim

    def values(self, w: Array, z: Array) -> Array:
        scores = self._scores(w, z[..., :-1])
        scores -= scores.max(axis=1, keepdims=True)
        labels = z[:, None, :, -1].astype(np.intp)
        right = np.take_along_axis(scores, labels, axis=1)[:, 0]
        log_right = right - np.log(np.exp(scores).sum(axis=1))
        if not self.floor:
            return -log_right
        return np.log((1 + self.floor) / (np.exp(log_right) + self.floor))

    def mean_gradient(self, w: Array, z: Array) -> Array:
        return self._gradient(w, z, clip=None)

    def clipped_gradient(self, w: Array, z: Array, clip: float) -> Array:
        return self._gradient(w, z, clip)

    def _gradient(self, w: Array, z: Array, clip: float | None) -> Array:
        gradient, weight = np.empty(w.shape, w.dtype), 1 / z.shape[1]
        for runs, (first, *others) in self._passes(w, z):
            total = self._share(w[runs], first, clip, weight, out=gradient[runs])
            for part in others:
                total += self._share(w[runs], part, clip, weight, np.empty_like(total))
        return gradient

    def _share(
        self, w: Array, z: Array, clip: float | None, weight: float, out: Array
    ) -> Array:
        """Fill `out` with `weight` times the sum of the examples' gradients."""
        layers, activation = self._layers(w), ACTIVATIONS[self.activation]
        *inputs, scores = forward(layers, activation, z[..., :-1].swapaxes(1, 2))

        # The slope of the cross-entropy is the softmax, less 1 at the true class.
        signal = softmax(scores)
        labels = np.ascontiguousarray(z[:, None, :, -1])
        truth = labels == np.arange(self.classes, dtype=z.dtype)[:, None]
        right = (signal * truth).sum(axis=1, keepdims=True) if self.floor else 1.0
        signal -= truth
        signal *= weight * right / (right + self.floor)
        signals = backward(layers, activation, inputs, signal)
        if clip is not None:
            norms = gradient_norms(layers, inputs, signals) / weight
            signals = [each * (clip / np.maximum(norms, clip)) for each in signals]

        for layer, h, signal in zip(self._layers(out), inputs, signals, strict=True):
            np.matmul(signal, h.swapaxes(1, 2), out=layer.matrix)
            constant = np.full((z.shape[1], 1), layer.bias_input, w.dtype)
            np.matmul(signal, constant, out=layer.bias)
        return out

    def _scores(self, w: Array, x: Array) -> Array:
        activation = ACTIVATIONS[self.activation]
        scores = np.empty((len(w), self.classes, x.shape[1]), w.dtype)
        for runs, parts in self._passes(w, x):
            layers = self._layers(w[runs])
            found = [forward(layers, activation, p.swapaxes(1, 2))[-1] for p in parts]
            scores[runs] = np.concatenate(found, axis=2)
        return scores

    def _passes(self, w: Array, z: Array) -> Iterator[tuple[slice, list[Array]]]:
        """Split the runs, and each run's examples, into passes that stay in cache."""
        most = max(1, _CACHED_FLOATS // (sum(self.hidden) + self.classes))
        size, together = z.shape[1], max(1, most // z.shape[1])
        for first in range(0, len(w), together):
            runs = slice(first, first + together)
            own = z if len(z) == 1 else z[runs]
            yield runs, [own[:, start : start + most] for start in range(0, size, most)]

    def _layers(self, w: Array) -> list[Layer]:
        """Return views of the flat weights `w`, of shape (runs, dim)."""
        layers: list[Layer] = []
        for inputs, outputs, scale in self._shapes:
            matrix, w = w[:, : inputs * outputs], w[:, inputs * outputs :]
            bias, w = w[:, :outputs, None], w[:, outputs:]
            # The features have norm 1 as they come, and hidden units have size 1 each.
            root = 1 / math.sqrt(inputs)
            sizes = (scale * root, 1.0) if layers else (scale, root)
            layers.append(Layer(matrix.reshape(-1, outputs, inputs), bias, *sizes))
        return layers

    @cached_property
    def _shapes(self) -> list[tuple[int, int, float]]:
        """The inputs, outputs and scale of each layer."""
        widths = itertools.pairwise([self.features, *self.hidden, self.classes])
        scales = self.scales or [*[_HIDDEN_SCALE] * len(self.hidden), _LAST_SCALE]
        return [(*pair, scale) for pair, scale in zip(widths, scales, strict=True)]

    def _check_stillness(self, starts: Array) -> None:
        if self.hidden:
            refuse_zero_start(starts)
