"""Losses for small problems that can be solved exactly. An example is a point z."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array, integer, number, store
from ..data import as_sample
from ._limits import excess, or_infinity, shrink
from .base import BaseLoss, Batch, BatchGradient, Constants


@dataclass(frozen=True, kw_only=True)
class _PointLoss(BaseLoss):
    """A loss whose examples live in the space of the weights."""

    radius: float | None = None

    def __post_init__(self) -> None:
        self._store_limits("radius")

    def dimension(self, data: Array) -> int:
        columns = data.shape[1]
        if getattr(self, "dim", columns) != columns:
            raise ValueError(
                f"the examples have {columns} columns, so {self} needs dim={columns}"
            )
        return columns

    def violation(self, data: ArrayLike) -> str | None:
        return excess("radius", self.radius, "|z|", as_sample(data))

    def project_examples(self, examples: ArrayLike) -> Array:
        return shrink(as_sample(examples, "examples"), self.radius)


@dataclass(frozen=True, kw_only=True)
class Linear(_PointLoss):
    r"""The linear loss :math:`f(w, z) = z \cdot w`, which attains several bounds.

    Parameters
    ----------
    radius : float, optional
        A bound on :math:`\|z\|`, and so the Lipschitz constant.

    Examples
    --------
    >>> Linear(radius=2).lipschitz
    2.0
    """

    def values(self, w: Array, z: Array) -> Array:
        return (z @ w[:, :, None])[:, :, 0]

    def mean_gradient(self, w: Array, z: Array) -> Array:
        return z.mean(axis=1) + np.zeros_like(w)

    def declared_constants(self, reach: float) -> Constants:
        radius = or_infinity(self.radius)
        return Constants(
            lipschitz=radius,
            smoothness=0.0,
            strong_convexity=0.0,
            loss_range=2 * radius * reach,
            gradient_range=0.0,
            gradient_difference=2 * radius,
        )


@dataclass(frozen=True, kw_only=True)
class Quadratic(_PointLoss):
    r"""The loss of mean estimation, :math:`f(w, z) = (h/2)\|w - z\|^2`.

    Parameters
    ----------
    curvature : float, default 1
        The curvature h.
    radius : float, optional
        A bound on :math:`\|z\|`.

    Examples
    --------
    >>> Quadratic(curvature=2)(0.5, [0, 2])
    array([0.25, 2.25])
    """

    curvature: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        store(self, curvature=number("curvature", self.curvature, above=0))

    def values(self, w: Array, z: Array) -> Array:
        return self.curvature / 2 * np.sum((w[:, None] - z) ** 2, axis=2)

    def mean_gradient(self, w: Array, z: Array) -> Array:
        return self.curvature * (w - z.mean(axis=1))

    def declared_constants(self, reach: float) -> Constants:
        curvature, radius = self.curvature, or_infinity(self.radius)
        return Constants(
            lipschitz=curvature * (reach + radius),
            smoothness=curvature,
            strong_convexity=curvature,
            loss_range=curvature / 2 * (reach + radius) ** 2,
            gradient_range=2 * curvature * reach,
            gradient_difference=2 * curvature * radius,
            dissipativity=(curvature / 2, curvature * radius**2 / 2),
        )


@dataclass(frozen=True, kw_only=True)
class Cosine(_PointLoss):
    r"""The bounded, non-convex loss :math:`f(w, z) = \sum_j \cos(a(w_j - z_j))`.

    With weight decay below :math:`a^2` it makes a double well.

    Parameters
    ----------
    frequency : float, default 1
        The frequency a.
    radius : float, optional
        A bound on :math:`\|z\|`. Only `gradient_difference` gains from it.
    dim : int, default 1
        The number of coordinates.

    Examples
    --------
    >>> Cosine(frequency=3).smoothness
    9.0
    """

    frequency: float = 1.0
    dim: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        store(self, frequency=number("frequency", self.frequency, above=0))
        store(self, dim=integer("dim", self.dim))

    def values(self, w: Array, z: Array) -> Array:
        return np.cos(self.frequency * (w[:, None] - z)).sum(axis=2)

    def mean_gradient(self, w: Array, z: Array) -> Array:
        return -self.frequency * np.sin(self.frequency * (w[:, None] - z)).mean(axis=1)

    def batch_gradient(self, data: Array) -> BatchGradient:
        # sin(aw - az) = sin aw cos az - cos aw sin az, so a batch matters only
        # through its mean of exp(iaz).
        phases = np.exp(1j * self.frequency * data)
        whole_sample = phases.mean(axis=0)
        # Reuse one array for the batches: fresh memory can cost more than the step.
        space = lru_cache(1)(lambda shape: np.empty((*shape, data.shape[1]), complex))

        def gradient(w: Array, batch: Batch) -> Array:
            if batch is None:
                phase, count = whole_sample, 1
            else:
                rows, count = batch.T, batch.shape[1]
                each = phases.take(rows, axis=0, out=space(rows.shape), mode="clip")
                phase = each.sum(axis=0) if count > 1 else each[0]
            sine, cosine = _sine_and_cosine(self.frequency / (2 * math.pi) * w)
            return self.frequency / count * (cosine * phase.imag - sine * phase.real)

        return gradient

    def declared_constants(self, reach: float) -> Constants:
        lipschitz = self.frequency * math.sqrt(self.dim)
        smoothness, radius = self.frequency**2, or_infinity(self.radius)
        return Constants(
            lipschitz=lipschitz,
            smoothness=smoothness,
            loss_range=2.0 * self.dim,
            gradient_range=2 * lipschitz,
            gradient_difference=2 * min(lipschitz, smoothness * radius),
        )


@dataclass(frozen=True, kw_only=True)
class TiltedWell(_PointLoss):
    r"""A non-convex loss that is dissipative but not Lipschitz.

    .. math:: f(w, z) = \|w\|^2/2 + h \sum_j \cos w_j - z \cdot w

    Parameters
    ----------
    height : float, default 2
        The height h of the ripples. Above 1 the loss is not convex.
    radius : float, optional
        A bound on :math:`\|z\|`.
    dim : int, default 1
        The number of coordinates.

    Examples
    --------
    >>> TiltedWell(height=2, radius=0.5).dissipativity
    (0.5, 3.125)
    """

    height: float = 2.0
    dim: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        store(self, height=number("height", self.height, at_least=0))
        store(self, dim=integer("dim", self.dim))

    def values(self, w: Array, z: Array) -> Array:
        well = np.sum(w**2 / 2 + self.height * np.cos(w), axis=1, keepdims=True)
        return well - (z @ w[:, :, None])[:, :, 0]

    def mean_gradient(self, w: Array, z: Array) -> Array:
        return w - self.height * np.sin(w) - z.mean(axis=1)

    def declared_constants(self, reach: float) -> Constants:
        radius = or_infinity(self.radius)
        ripple = self.height * math.sqrt(self.dim)  # Bounds the cosines' gradient.
        return Constants(
            lipschitz=reach + ripple + radius,
            smoothness=1 + self.height,
            strong_convexity=1 - self.height if self.height <= 1 else None,
            gradient_range=2 * (reach + ripple),
            gradient_difference=2 * radius,
            dissipativity=(0.5, (ripple + radius) ** 2 / 2),
        )


def _sine_and_cosine(turns: Array) -> tuple[Array, Array]:
    """Return both for an angle in whole turns, from the tangent of a quarter of it.

    One tangent of at most pi / 4 is quicker than NumPy's sine alone.
    """
    turns = turns - np.rint(turns)
    turns *= math.pi / 2
    tangent = np.tan(turns, out=turns)
    square = tangent * tangent
    # With t the tangent, the sine is 4t (1 - t^2) / (1 + t^2)^2.
    common = np.square(1 + square)
    np.divide(4 * tangent, common, out=common)
    return common * (1 - square), 1 - 2 * tangent * common
