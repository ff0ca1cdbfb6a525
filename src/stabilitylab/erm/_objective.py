"""The function that ERM minimises, and what can be proved about it."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..common.checks import Array
from ..domains import Ball, Domain
from ..losses import BaseLoss, Constants, Hinge, Logistic, Sigmoid, Squared, TiltedWell
from ..losses.base import has_formulas_of

TOLERANCE = 1e-12
"""The excess over the minimum that is accepted, as a share of `Objective.scale`."""

EPSILON = float(np.finfo(float).eps)
_TABLE_FLOATS = 2**20


class Objective:
    """Mean loss plus weight decay, on a domain. Its *excess* is value less minimum."""

    def __init__(
        self, loss: BaseLoss, data: Array, weight_decay: float, domain: Domain | None
    ) -> None:
        self.loss, self.data = loss, data
        self.weight_decay, self.domain = weight_decay, domain
        self.dim = loss.dimension(data)
        self.start = self.project(np.zeros(self.dim))

    @cached_property
    def constants(self) -> Constants:
        """Constants that hold for the mean loss on this very sample."""
        loss: Any = self.loss
        data = self.data
        if has_formulas_of(loss, Sigmoid):
            spread = np.linalg.norm(data[:, :-1], 2) / math.sqrt(len(data))
            loss = replace(loss, feature_norm=float(spread))
        elif has_formulas_of(loss, TiltedWell):
            loss = replace(loss, radius=float(np.linalg.norm(data.mean(axis=0))))
        return loss.constants()

    @cached_property
    def curvature(self) -> float:
        """A lower bound on the second derivative in every direction."""
        if self.constants.strong_convexity is not None:
            return self.weight_decay + self.constants.strong_convexity
        if self.constants.smoothness is not None:
            return self.weight_decay - self.constants.smoothness
        return -math.inf

    def scale(self, w: Array) -> float:
        """Return the size of the terms that make up the value, at the start and `w`."""
        losses = self.loss.values(np.array([self.start, w]), self.data[None])
        size = float(np.abs(losses).mean(axis=1).sum() + self.weight_decay * (w @ w))
        return max(size, 1.0) if has_formulas_of(self.loss, Hinge) else size

    def project(self, w: Array) -> Array:
        return w if self.domain is None else self.domain.project(w)

    def value(self, w: Array) -> float:
        return float(self.values(w[None])[0])

    def gradient(self, w: Array) -> Array:
        return self.gradients(w[None])[0]

    def values(self, points: Array) -> Array:
        z = self.data[None]
        means = [self.loss.values(w, z).mean(axis=1) for w in self._parts(points)]
        return np.concatenate(means) + self.weight_decay / 2 * (points**2).sum(axis=1)

    def gradients(self, points: Array) -> Array:
        z = self.data[None]
        means = [self.loss.mean_gradient(w, z) for w in self._parts(points)]
        return np.concatenate(means) + self.weight_decay * points

    def hessian(self, w: Array) -> Array:
        """Return the second derivatives, by finite differences if need be."""
        if not has_formulas_of(self.loss, Logistic, Squared):
            steps = 1e-7 * (1 + np.abs(w))
            gradients = self.gradients(np.vstack([w, w + np.diag(steps)]))
            slopes = (gradients[1:] - gradients[0]) / steps[:, None]
            return (slopes + slopes.T) / 2
        x = self.data[:, :-1]
        if has_formulas_of(self.loss, Logistic):
            tail = np.exp(-np.abs(x @ w) / 2)
            x = x * (tail / (1 + tail**2))[:, None]
        return x.T @ x / len(x) + self.weight_decay * np.eye(self.dim)

    def largest_fall(self, w: Array, slope: Array, curvature: float) -> float:
        """Return the most that a parabola with this slope at `w` falls on the domain.

        A function that lies above the parabola has at most this excess at `w`.
        """
        if not np.isfinite(slope).all():
            return math.inf
        if curvature > 0:
            move = -slope / curvature
            if self.domain is not None:
                move = self.project(w + move) - w
        elif self.domain is None:
            return math.inf if slope.any() else 0.0
        elif isinstance(self.domain, Ball):
            return float(slope @ w + self.domain.radius * np.linalg.norm(slope))
        else:
            move = np.where(slope > 0, self.domain.low, self.domain.high) - w
        return float(-slope @ move - curvature / 2 * (move @ move))

    def _parts(self, points: Array) -> list[Array]:
        rows = max(1, _TABLE_FLOATS // self.data.size)
        return [points[start : start + rows] for start in range(0, len(points), rows)]
