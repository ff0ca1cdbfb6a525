"""The law of an algorithm's output, as masses on points."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array, finite_array
from ._grid.nodes import Grid


@dataclass(frozen=True, eq=False, repr=False)
class Law:
    """The law of an algorithm's output, as `law` returns it.

    Attributes
    ----------
    points : ndarray of shape (size, dim)
        Possible weights. A one-dimensional grid is in increasing order.
    masses : ndarray of shape (size,)
        Their probabilities, which sum to 1. Projection piles mass on the boundary
        of the domain: on an interval, ``masses[0]`` and ``masses[-1]``.
    density : ndarray of shape (size,), or None
        The density at the points, apart from any mass on the boundary. It is None
        for a law that has none: SGD, ERM, Gibbs on its support, and time 0.
    shape : tuple of int
        The shape of the grid. In two dimensions, reshape ``points[:, 0]``,
        ``points[:, 1]`` and `density` to it to draw contours.

    Examples
    --------
    >>> import stabilitylab as sl
    >>> sgd = sl.SGD(sl.losses.Quadratic(), step_size=0.5, steps=1)
    >>> law = sl.exact.law(sgd, [-1.0, 3.0])
    >>> law.points.ravel(), law.masses
    (array([-0.5,  1.5]), array([0.5, 0.5]))
    >>> law.expect(lambda w: w[:, 0] ** 2)
    1.25
    """

    points: Array
    masses: Array
    density: Array | None
    shape: tuple[int, ...]

    @property
    def mean(self) -> Array:
        """The expected weights, of shape (dim,)."""
        return self.masses @ self.points

    @property
    def covariance(self) -> Array:
        """The covariance of the weights, of shape (dim, dim)."""
        centred = self.points - self.mean
        return centred.T @ (self.masses[:, None] * centred)

    def expect(self, function: Callable[[Array], ArrayLike]) -> Any:
        """Return the expectation of a function of the weights.

        `function` takes all the points, of shape (size, dim), and returns shape
        (size, ...). The result has the remaining shape, or is a float.
        """
        values = finite_array("function(points)", function(self.points))
        if values.shape[:1] != self.masses.shape:
            raise ValueError(
                f"function must return one row for each of the {len(self.masses)} "
                f"points, got shape {values.shape}"
            )
        result = np.tensordot(self.masses, values, axes=1)
        return result if result.ndim else float(result)

    def __repr__(self) -> str:
        size, dim = self.points.shape
        return f"<Law on {size:,} points in dimension {dim}>"


def from_atoms(points: Array, masses: Array) -> Law:
    """Return the law with these masses and no density."""
    return Law(np.array(points), masses, None, (len(masses),))


def from_grid(grid: Grid, masses: Array) -> Law:
    """Return the law on the fine grid, where sums over a region are accurate too."""
    fine = grid.fine
    masses = np.maximum(grid.interpolate(masses), 0)
    masses /= masses.sum()
    density = (masses / fine.volumes).reshape(fine.shape)
    inside = density[(slice(1, -1),) * len(grid.axes)]
    return Law(fine.points, masses, np.pad(inside, 1, mode="edge").ravel(), fine.shape)
