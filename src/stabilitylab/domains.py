r"""Closed convex sets :math:`\Omega`, with the projection onto each.

`SGD` and `SGLD` train with a subclass too, but it may project anywhere, so it inherits
no theorem and no closed form.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .common.checks import Array, finite_array, frozen, number, store

ROUNDING = 1e-12
"""A point counts as inside when it is outside by at most this relative amount."""


@dataclass(frozen=True)
class Ball:
    r"""The ball :math:`\{w : \|w\| \le R\}`, in any dimension.

    Parameters
    ----------
    radius : float
        The radius R, above 0.

    Examples
    --------
    >>> Ball(1).project([3, 4])
    array([0.6, 0.8])
    """

    radius: float

    def __post_init__(self) -> None:
        store(self, radius=number("radius", self.radius, above=0))

    def project(self, points: ArrayLike) -> Array:
        """Return the nearest points of the ball, for `points` of shape (..., dim)."""
        points = _points(points)
        with np.errstate(over="ignore"):
            norms = np.linalg.norm(points, axis=-1, keepdims=True)
        if np.isinf(norms).any():  # The squares overflowed.
            norms = np.hypot.reduce(np.abs(points), axis=-1, keepdims=True)
        return points * (self.radius / np.maximum(norms, self.radius))

    def contains(self, points: ArrayLike) -> Any:
        """Say which `points`, of shape (..., dim), lie in the ball."""
        return np.linalg.norm(_points(points), axis=-1) <= self.radius * (1 + ROUNDING)

    def reach(self, dim: int) -> float:
        """Return the largest norm of a point of the ball."""
        return self.radius


@dataclass(frozen=True)
class Box:
    r"""The box :math:`\{w : \text{low}_j \le w_j \le \text{high}_j\}`.

    Parameters
    ----------
    low, high : float or array_like of shape (dim,)
        The finite ends of each side. A number serves for every coordinate.

    Examples
    --------
    >>> Box(-1, 1).project([3, 0.5])
    array([1. , 0.5])
    """

    low: Any
    high: Any

    def __post_init__(self) -> None:
        low, high = finite_array("low", self.low), finite_array("high", self.high)
        lengths = {len(end) for end in (low, high) if end.ndim}
        if max(low.ndim, high.ndim) > 1 or len(lengths) > 1 or 0 in lengths:
            raise ValueError(
                "low and high must be numbers or vectors of one length, "
                f"got shapes {low.shape} and {high.shape}"
            )
        if np.any(low > high):
            raise ValueError(f"low must be at most high, got {low} and {high}")
        store(self, low=frozen(low), high=frozen(high))

    def project(self, points: ArrayLike) -> Array:
        """Return the nearest points of the box, for `points` of shape (..., dim)."""
        points = _points(points)
        return np.clip(points, *self._ends(points.shape[-1]))

    def contains(self, points: ArrayLike) -> Any:
        """Say which `points`, of shape (..., dim), lie in the box."""
        points = _points(points)
        outside = np.abs(points - self.project(points))
        return np.all(outside <= ROUNDING * np.abs(points), axis=-1)

    def reach(self, dim: int) -> float:
        """Return the largest norm of a point of the box in dimension `dim`."""
        return float(np.linalg.norm(np.abs(self._ends(dim)).max(axis=0)))

    def _ends(self, dim: int) -> tuple[Array, Array]:
        if not {np.shape(self.low), np.shape(self.high)} <= {(), (dim,)}:
            raise ValueError(f"domain must have {dim} coordinates, got {self}")
        return np.broadcast_to(self.low, dim), np.broadcast_to(self.high, dim)


Domain: TypeAlias = Ball | Box


def check_domain(domain: Any, name: str = "domain") -> None:
    """Refuse anything but a `Ball`, a `Box` or None."""
    if domain is not None and not isinstance(domain, Domain):
        raise ValueError(f"{name} must be a Ball, a Box or None, got {domain!r}")


def is_convex(domain: Domain) -> bool:
    """Say whether `domain` is known to project onto a convex set: no subclass is."""
    return type(domain) in (Ball, Box)


def _points(points: ArrayLike) -> Array:
    return np.atleast_1d(finite_array("points", points))
