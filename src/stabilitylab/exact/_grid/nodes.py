"""Grids on which a smooth density is integrated and interpolated accurately.

SGLD's density is a mixture of Gaussians, so two nodes per standard deviation of the
noise determine it almost to rounding error. That holds for even spacing when the
density dies out at both ends, and for Chebyshev spacing when a wall cuts it off.
Where the gradient is rough the axis is cut into pieces, each with Chebyshev spacing.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
from scipy import fft, special

from ...common.checks import Array


@dataclass(frozen=True)
class Axis:
    """An interval cut into cells, with one more node at each end for an atom.

    An end is a wall if the algorithm projects there. Otherwise it only limits what
    we look at, and the mass that it collects shows whether we look far enough.
    """

    low: float
    high: float
    walls: tuple[bool, bool]
    cuts: tuple[float, ...] = ()
    order: int = 0  # The number of cells in each piece.

    @property
    def pieces(self) -> int:
        """The number of intervals between the cuts."""
        return len(self.cuts) + 1

    @property
    def cells(self) -> int:
        """The number of nodes, apart from the two ends."""
        return self.pieces * self.order

    @property
    def is_even(self) -> bool:
        """Whether the nodes are evenly spaced."""
        return not (any(self.walls) or self.cuts)

    @cached_property
    def edges(self) -> Array:
        """The ends of the pieces, in increasing order."""
        return np.array([self.low, *self.cuts, self.high])

    def with_spacing(self, spacing: float) -> "Axis":
        """Return the same interval with no two nodes further apart than this."""
        longest = np.diff(self.edges).max() * (1 if self.is_even else math.pi / 2)
        spare = 4 if self.cuts else 8
        return replace(self, order=math.ceil(longest / spacing) + spare)

    @cached_property
    def nodes(self) -> Array:
        """The ``cells + 2`` positions, in increasing order."""
        fraction = (np.arange(self.order) + 0.5) / self.order
        if not self.is_even:
            fraction = np.sin(np.pi * fraction / 2) ** 2
        inner = self.edges[:-1, None] + np.outer(np.diff(self.edges), fraction)
        return np.r_[self.low, inner.ravel(), self.high]

    @cached_property
    def widths(self) -> Array:
        """The quadrature weights: the midpoint rule, or Fejér's first rule."""
        inner = np.ones(self.order)
        if not self.is_even:
            moments = np.zeros(self.order)
            moments[::2] = 1 / (1 - np.arange(0.0, self.order, 2) ** 2)
            inner = fft.dct(moments, type=3)
        return np.r_[1, np.outer(np.diff(self.edges), inner).ravel() / self.order, 1]

    def band(self, low: Array, high: Array) -> np.ndarray:
        """Return equally long runs of node indices, one covering each interval."""
        first = np.maximum(np.searchsorted(self.nodes, low) - 1, 0)
        last = np.minimum(np.searchsorted(self.nodes, high), self.cells + 1)
        length = (last - first).max() + 1
        return np.minimum(first, self.cells + 2 - length)[:, None] + np.arange(length)

    def gaussians(self, centres: Array, deviation: float, band: np.ndarray) -> Array:
        """Return the masses of clipped Gaussians, shape (rows, centres, band)."""
        scores = (self.nodes[band][:, None, :] - centres[:, :, None]) / deviation
        # The floor keeps clear of subnormal numbers, which are very slow.
        masses = np.exp(np.maximum(-0.5 * scores**2, -200))
        masses *= self.widths[band][:, None, :] / (deviation * math.sqrt(2 * math.pi))
        left, right = band[:, 0] == 0, band[:, -1] == self.cells + 1
        masses[left, :, 0] = special.ndtr(scores[left, :, 0])
        masses[right, :, -1] = special.ndtr(-scores[right, :, -1])
        return masses


@dataclass(frozen=True, eq=False)
class Grid:
    """A product of axes, along the columns of the orthogonal matrix `basis`."""

    axes: tuple[Axis, ...]
    basis: Array

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of nodes on each axis."""
        return tuple(axis.cells + 2 for axis in self.axes)

    @property
    def size(self) -> int:
        """The number of nodes."""
        return math.prod(self.shape)

    @cached_property
    def points(self) -> Array:
        """The nodes as weight vectors, shape (size, dim)."""
        mesh = np.meshgrid(*(axis.nodes for axis in self.axes), indexing="ij")
        return np.stack(mesh, axis=-1).reshape(self.size, -1) @ self.basis.T

    @cached_property
    def volumes(self) -> Array:
        """What turns a density into masses, shape (size,)."""
        return reduce(np.multiply.outer, [axis.widths for axis in self.axes]).ravel()

    @cached_property
    def fine(self) -> "Grid":
        """A much finer grid, on which kinks and jumps cost little accuracy."""
        factor = 32 if len(self.axes) == 1 else 4
        axes = tuple(
            replace(axis, order=fft.next_fast_len(factor * axis.order, real=True))
            for axis in self.axes
        )
        return Grid(axes, self.basis)

    def open_ends(self) -> dict[tuple[int, int], np.ndarray]:
        """Map each (axis, side) that is not a wall to the mask of its nodes."""
        indices = np.indices(self.shape).reshape(len(self.axes), -1)
        return {
            (number, side): indices[number] == side * (axis.cells + 1)
            for number, axis in enumerate(self.axes)
            for side in (0, 1)
            if not axis.walls[side]
        }

    def interpolate(self, masses: Array) -> Array:
        """Return the same measure as masses on the fine grid."""
        return _resample(masses / self.volumes, self, self.fine) * self.fine.volumes

    def summarise(self, values: Array) -> Array:
        """Turn functions on the fine grid into ones with the same integrals here.

        This is the transpose of `interpolate`, along the last dimension.
        """
        return _resample(values * self.fine.volumes, self.fine, self) / self.volumes


def _resample(values: Array, source: Grid, target: Grid) -> Array:
    """Pad or cut the cosine series along each axis, and keep the end nodes."""
    leading = values.shape[:-1]
    values = values.reshape(*leading, *source.shape)
    for number, (old, new) in enumerate(zip(source.axes, target.axes, strict=True)):
        values = np.moveaxis(values, len(leading) + number, -1)
        others = values.shape[:-1]
        series = fft.dct(
            values[..., 1:-1].reshape(*others, -1, old.order), norm="ortho"
        )
        inner = fft.idct(series, n=new.order, norm="ortho").reshape(*others, -1)
        inner *= math.sqrt(max(old.cells, new.cells) / min(old.cells, new.cells))
        values = np.concatenate([values[..., :1], inner, values[..., -1:]], axis=-1)
        values = np.moveaxis(values, -1, len(leading) + number)
    return values.reshape(*leading, target.size)
