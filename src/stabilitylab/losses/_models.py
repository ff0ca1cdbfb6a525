"""Losses of linear models. An example is a row (x, y), and the score is w . x."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array, finite_array
from ..data import as_sample
from ._limits import excess, or_infinity, shrink
from .base import BaseLoss, Batch, BatchGradient, Constants

_LARGEST_COPY = 2**22  # Floats of data that may be copied for the sake of speed.


@dataclass(frozen=True, kw_only=True)
class _ScoreLoss(BaseLoss):
    """A loss that sees the weights only through the score."""

    feature_norm: float | None = None

    def __post_init__(self) -> None:
        self._store_limits("feature_norm")

    @abstractmethod
    def _value(self, score: Array, y: Array) -> Array:
        """Return the loss of predicting `score` when the truth is `y`."""

    @abstractmethod
    def _slope(self, score: Array, y: Array) -> Array:
        """Return the derivative of `_value` in the score."""

    def values(self, w: Array, z: Array) -> Array:
        return self._value(_scores(w, z[..., :-1]), z[..., -1])

    def mean_gradient(self, w: Array, z: Array) -> Array:
        x, y = z[..., :-1], z[..., -1]
        return _weighted_mean(self._slope(_scores(w, x), y), x)

    def predictions(self, weights: Array, examples: Array) -> np.ndarray:
        """Return one model's prediction at each example: a score, or else ±1."""
        return examples[:, :-1] @ weights

    def clipped_gradient(self, w: Array, z: Array, clip: float) -> Array:
        x, y = z[..., :-1], z[..., -1]
        slopes = self._slope(_scores(w, x), y)
        norms = np.abs(slopes) * np.linalg.norm(x, axis=2)
        return _weighted_mean(slopes * (clip / np.maximum(norms, clip)), x)

    def dimension(self, data: Array) -> int:
        if data.shape[1] < 2:
            raise ValueError(
                f"{self} needs rows (x, y) of at least 2 columns, got 1: "
                "make them with labelled(X, y) or regression(X, y)"
            )
        return data.shape[1] - 1

    def violation(self, data: ArrayLike) -> str | None:
        return excess("feature_norm", self.feature_norm, "|x|", as_sample(data)[:, :-1])

    def project_examples(self, examples: ArrayLike) -> Array:
        z = as_sample(examples, "examples")
        x = shrink(z[:, :-1], self.feature_norm)
        return np.hstack([x, self._nearest_targets(z[:, -1:])])

    @abstractmethod
    def _nearest_targets(self, y: Array) -> Array:
        """Return the nearest allowed values of y."""


class _MarginLoss(_ScoreLoss):
    """A loss for labels -1 and +1, which depends on the margin y w . x."""

    def dimension(self, data: Array) -> int:
        dim = super().dimension(data)
        wrong = np.flatnonzero(np.abs(data[:, -1]) != 1)
        if len(wrong):
            raise ValueError(
                f"{self} needs labels -1 or +1 in the last column, got "
                f"{data[wrong[0], -1]:g} in row {wrong[0]}: use labelled(X, y)"
            )
        return dim

    @property
    def zero_one(self) -> "ZeroOne":
        """The error rate of the same linear model, for scoring."""
        return ZeroOne(feature_norm=self.feature_norm)

    @abstractmethod
    def _margin_slope(self, margin: Array) -> Array:
        """Return the derivative of the loss in the margin."""

    def predictions(self, weights: Array, examples: Array) -> np.ndarray:
        return np.where(super().predictions(weights, examples) > 0, 1, -1)

    def _slope(self, score: Array, y: Array) -> Array:
        return y * self._margin_slope(y * score)

    def batch_gradient(self, data: Array) -> BatchGradient:
        if data.size > _LARGEST_COPY:
            return super().batch_gradient(data)
        signed = data[:, -1:] * data[:, :-1]  # The loss sees only the product y x.
        # Reuse one array for the batches: fresh memory can cost more than the step.
        space = lru_cache(1)(lambda shape: np.empty((*shape, signed.shape[1])))

        def gradient(w: Array, batch: Batch) -> Array:
            if batch is None:
                x = signed[None]
            else:
                x = signed.take(batch, axis=0, out=space(batch.shape), mode="clip")
            return _weighted_mean(self._margin_slope(_scores(w, x)), x)

        return gradient

    def _nearest_targets(self, y: Array) -> Array:
        return np.where(y >= 0, 1.0, -1.0)


class Hinge(_MarginLoss):
    r"""The loss of the SVM, :math:`\max(0, 1 - y\,w \cdot x)`: convex, not smooth.

    At the kink the gradient is taken to be 0.

    Parameters
    ----------
    feature_norm : float, optional
        A bound on :math:`\|x\|`.

    Examples
    --------
    >>> Hinge()([0.5], [[1, 1], [1, -1]])
    array([0.5, 1.5])
    """

    def _value(self, score: Array, y: Array) -> Array:
        return np.maximum(0, 1 - y * score)

    def _margin_slope(self, margin: Array) -> Array:
        return np.where(margin < 1, -1.0, 0.0)

    def declared_constants(self, reach: float) -> Constants:
        norm = or_infinity(self.feature_norm)
        return Constants(
            lipschitz=norm,
            strong_convexity=0.0,
            loss_range=norm * reach + min(1, norm * reach),
            gradient_range=norm,
            gradient_difference=2 * norm,
        )


class Logistic(_MarginLoss):
    r"""The logistic loss :math:`\log(1 + e^{-y\,w \cdot x})`: convex and smooth.

    Parameters
    ----------
    feature_norm : float, optional
        A bound on :math:`\|x\|`.

    Examples
    --------
    >>> Logistic(feature_norm=1).smoothness
    0.25
    """

    def _value(self, score: Array, y: Array) -> Array:
        return np.logaddexp(0, -y * score)

    def _margin_slope(self, margin: Array) -> Array:
        return -_falling_sigmoid(margin)

    def declared_constants(self, reach: float) -> Constants:
        norm = or_infinity(self.feature_norm)
        return Constants(
            lipschitz=norm,
            smoothness=norm**2 / 4,
            strong_convexity=0.0,
            loss_range=norm * reach,
            gradient_range=norm,
            gradient_difference=2 * norm,
        )


class Sigmoid(_MarginLoss):
    r"""The sigmoid loss :math:`1/(1 + e^{y\,w \cdot x})`: bounded and non-convex.

    Parameters
    ----------
    feature_norm : float, optional
        A bound on :math:`\|x\|`.

    Examples
    --------
    >>> loss = Sigmoid(feature_norm=1)
    >>> loss.lipschitz, loss.loss_range, loss.strong_convexity
    (0.25, 1.0, None)
    """

    @property
    def gradient_modulus(self) -> Callable[[ArrayLike], Array] | None:
        """The exact largest change of the gradient over a distance r."""
        return None if self.feature_norm is None else self._modulus

    def _modulus(self, distance: ArrayLike) -> Array:
        # With a, b the tanh of half of each margin, the slopes differ most where
        # a^2 + ab + b^2 = 1. That fixes the product ab in terms of the distance.
        norm = or_infinity(self.feature_norm)
        shift = np.tanh(norm * np.abs(finite_array("distance", distance)) / 2)
        product = 2 * (1 - shift**2) / (3 - 2 * shift**2 + np.sqrt(9 - 8 * shift**2))
        return norm * shift * (1 - product) * np.sqrt(1 + product) / 4

    def _value(self, score: Array, y: Array) -> Array:
        return _falling_sigmoid(y * score)

    def _margin_slope(self, margin: Array) -> Array:
        tail = _falling_sigmoid(np.abs(margin))
        return tail * (tail - 1)

    def declared_constants(self, reach: float) -> Constants:
        norm = or_infinity(self.feature_norm)
        return Constants(
            lipschitz=norm / 4,
            smoothness=norm**2 / (6 * math.sqrt(3)),
            loss_range=1.0,
            gradient_range=norm / 4,
            gradient_difference=norm / 2,
        )


class ZeroOne(_MarginLoss):
    r"""The error rate: 1 if :math:`y\,w \cdot x < 0`, 1/2 at a tie, and otherwise 0.

    It scores models, and Gibbs can train on it, but it has no gradient.

    Parameters
    ----------
    feature_norm : float, optional
        A bound on :math:`\|x\|`.

    Examples
    --------
    >>> ZeroOne()([2.0], [[1, 1], [1, -1]])
    array([0., 1.])
    """

    _has_gradient = False

    def _value(self, score: Array, y: Array) -> Array:
        return (1 - np.sign(y * score)) / 2

    def _margin_slope(self, margin: Array) -> Array:
        raise ValueError(
            "loss ZeroOne has no gradient: train with Hinge, Logistic or Sigmoid, "
            "and pass ZeroOne as the loss= of a measurement"
        )

    def declared_constants(self, reach: float) -> Constants:
        return Constants(loss_range=1.0)


@dataclass(frozen=True, kw_only=True)
class Squared(_ScoreLoss):
    r"""The loss of least squares, :math:`(w \cdot x - y)^2/2`.

    Parameters
    ----------
    feature_norm : float, optional
        A bound on :math:`\|x\|`.
    target_bound : float, optional
        A bound on :math:`|y|`.

    Examples
    --------
    >>> Squared()([2.0], [[1, 0], [1, 2]])
    array([2., 0.])
    """

    target_bound: float | None = None

    def __post_init__(self) -> None:
        self._store_limits("feature_norm", "target_bound")

    def violation(self, data: ArrayLike) -> str | None:
        return super().violation(data) or excess(
            "target_bound", self.target_bound, "|y|", as_sample(data)[:, -1:]
        )

    def _nearest_targets(self, y: Array) -> Array:
        return shrink(y, self.target_bound)

    def _value(self, score: Array, y: Array) -> Array:
        return (score - y) ** 2 / 2

    def _slope(self, score: Array, y: Array) -> Array:
        return score - y

    def declared_constants(self, reach: float) -> Constants:
        norm = or_infinity(self.feature_norm)
        residual = norm * reach + or_infinity(self.target_bound)
        return Constants(
            lipschitz=norm * residual,
            smoothness=norm**2,
            strong_convexity=0.0,
            loss_range=residual**2 / 2,
            gradient_range=2 * norm**2 * reach,
            gradient_difference=2 * norm * residual,
        )


def _scores(w: Array, x: Array) -> Array:
    """Return w . x, of shape (runs, k); shared examples need only one product."""
    return w @ x[0].T if len(x) == 1 else (x @ w[:, :, None])[:, :, 0]


def _weighted_mean(slopes: Array, x: Array) -> Array:
    """Return the mean over each batch of slope times x, of shape (runs, dim)."""
    total = slopes @ x[0] if len(x) == 1 else (slopes[:, None] @ x)[:, 0]
    return total / x.shape[1]


def _falling_sigmoid(margin: Array) -> Array:
    """Return 1 / (1 + exp(margin)), which overflow rightly takes to 0."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(margin))
