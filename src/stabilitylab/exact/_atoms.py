"""Laws on finitely many points, and which of those points are the same."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..common.checks import Array
from ._limits import NotExactError

Labels: TypeAlias = NDArray[np.integer]
"""A number for each output of each sample. Equal numbers stand for one point."""

ROUNDING = 1e-11
"""Outputs this close, beside the largest weight of the run, may be one point."""


@dataclass(frozen=True, eq=False)
class Atoms:
    """Each sample's outputs (samples, count, dim) and their masses (samples, count).

    Rounding both joins different points and parts equal ones. `labellings` returns
    the ways to identify the outputs between which we cannot decide. `log_masses` is
    given where the samples list the same points, and masses may underflow.
    """

    points: Array
    masses: Array
    labellings: Callable[[], list[Labels]]
    log_masses: Array | None = None

    def merged(self) -> tuple[Array, Array]:
        """Return the points that differ, and each sample's masses on them.

        This moves a point by 1e-13 of each coordinate's spread at most, so it suits
        what is continuous in the points.
        """
        points = self.points.reshape(-1, self.points.shape[2])
        centred, spread = points - points.min(axis=0), np.ptp(points, axis=0)
        keys = np.round(centred / np.where(spread > 0, spread, 1), 13)
        _, first, labels = np.unique(
            keys, axis=0, return_index=True, return_inverse=True
        )
        return points[first], self._totals(labels)

    def compare(
        self, divergence: Callable[[Array, Array], float], tolerance: float
    ) -> float:
        """Return a divergence of the two laws, unless rounding decides it."""
        values = [
            divergence(*self._totals(np.unique(labels, return_inverse=True)[1]))
            for labels in self.labellings()
        ]
        if min(values) < (1 - tolerance) * max(values):
            raise NotExactError(
                "Some outputs are too close to tell whether they are the same point, "
                f"and the answer is {min(values):.4g} or {max(values):.4g} according "
                "to that. Use wasserstein, which does not depend on it."
            )
        return values[-1]

    def _totals(self, labels: Labels) -> Array:
        pairs = zip(labels.reshape(self.masses.shape), self.masses, strict=True)
        return np.array([np.bincount(*pair, labels.max() + 1) for pair in pairs])


def clusters(points: Array, gap: float) -> Labels:
    """Label points (samples, count, dim) alike, unless a `gap` sets them apart."""
    flat = points.reshape(-1, points.shape[2])
    labels = np.zeros(len(flat), dtype=int)
    for column in flat.T:
        order = np.lexsort((column, labels))
        apart = (np.diff(column[order]) > gap) | (np.diff(labels[order]) != 0)
        labels[order] = np.r_[0, np.cumsum(apart)]
    return labels.reshape(points.shape[:2])
