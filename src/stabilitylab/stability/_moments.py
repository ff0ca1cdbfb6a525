"""Summaries of many runs in constant memory, and an approximate interval from them.

Runs may be dealt in turn into *strata*, each of which samples its own part of the
problem. The estimate is then the plain average of the strata's means.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..common.checks import Array


@dataclass(frozen=True)
class Moments:
    """Counts, means and sums of powers of deviations; the first axis is the stratum."""

    counts: Array
    means: Array
    squares: Array
    cubes: Array
    fourths: Array

    @classmethod
    def of(cls, outcomes: Array, strata: int = 1, first: int = 0) -> Moments:
        """Summarise `outcomes`, whose row r is in stratum ``(first + r) % strata``."""
        largest = np.max(np.abs(outcomes))
        if not largest < 1e70:
            raise ValueError(
                f"loss must stay finite and below 1e70 to be averaged; a run gave "
                f"{largest}"
            )
        ones = np.ones((len(outcomes),) + (1,) * (outcomes.ndim - 1))
        return cls._of_table(*(_dealt(x, strata, first) for x in (outcomes, ones)))

    @classmethod
    def where(cls, outcomes: Array, present: np.ndarray) -> Moments:
        """Summarise, in one stratum, only the `outcomes` that are `present`."""
        return cls._of_table((outcomes * present)[:, None], 1.0 * present[:, None])

    @classmethod
    def _of_table(cls, outcomes: Array, present: Array) -> Moments:
        counts = present.sum(axis=0)
        means = outcomes.sum(axis=0) / np.maximum(counts, 1)
        deviation = (outcomes - means) * present
        square = deviation * deviation
        powers = square, square * deviation, square * square
        return cls(counts, means, *(power.sum(axis=0) for power in powers))

    def __add__(self, other: Moments) -> Moments:
        counts = self.counts + other.counts
        means = self.means + (other.means - self.means) * _ratio(other.counts, counts)
        squares, cubes, fourths = self._about(means) + other._about(means)
        return Moments(counts, means, squares, cubes, fourths)

    def _about(self, centres: Array) -> Array:
        """Move the sums of powers to other centres, by the binomial theorem."""
        shift, counts, squares = self.means - centres, self.counts, self.squares
        cubes = self.cubes + 3 * shift * squares + counts * shift**3
        fourths = self.fourths + 4 * shift * self.cubes + 6 * shift**2 * squares
        return np.stack(
            [squares + counts * shift**2, cubes, fourths + counts * shift**4]
        )

    @property
    def count(self) -> int:
        """The number of runs."""
        return int(self.counts.sum())

    @property
    def _counted(self) -> Array:
        return np.maximum(self.counts.sum(axis=0), 1)

    @property
    def mean(self) -> Array:
        """The estimate."""
        return self.means.mean(axis=0)

    @property
    def standard_error(self) -> Array:
        """The standard deviation of the estimate."""
        # A stratum may hide a run like those of the next, even if its own all agree.
        hidden = (np.diff(self.means, axis=0) ** 2).sum(axis=0) / self._counted**2
        return np.sqrt(self._variance_shares.sum(axis=0) + hidden)

    @property
    def variance(self) -> Array:
        """The variance of the estimate, times the number of runs."""
        return self.standard_error**2 * self.count

    @property
    def _variance_shares(self) -> Array:
        runs = np.maximum(self.counts * (self.counts - 1), 1)
        return self.squares / runs / len(self.counts) ** 2

    @property
    def variance_noise(self) -> Array:
        """The squared relative error of `variance`, taken as at least a Gaussian's."""
        noises = _ratio(self.fourths, self.squares**2) - 1 / np.maximum(self.counts, 1)
        noises = np.maximum(noises, 2 / np.maximum(self.counts - 1, 1))
        shares = _ratio(self._variance_shares, self._variance_shares.sum(axis=0))
        return np.maximum(
            (shares**2 * noises).sum(axis=0), 2 / np.maximum(self._counted - 1, 1)
        )

    def interval(self, confidence: float = 0.95) -> tuple[Array, Array]:
        """Return an approximate interval for the mean: Student's, widened.

        Heavy tails make the variance uncertain, which costs degrees of freedom
        (Satterthwaite's rule). Skew means that large outcomes are probably still
        unseen, so that side grows by the first Cornish-Fisher term. Outcomes that all
        agree say nothing of those to come, and leave the interval unbounded.
        """
        mean, error = self.mean, self.standard_error
        students = stdtrit(2 / self.variance_noise, (1 + confidence) / 2) * error
        half = np.where(error > 1e-12 * np.abs(mean), students, np.inf)
        third = (self.cubes / np.maximum(self.counts, 1) ** 3).sum(axis=0)
        second = (self.squares / np.maximum(self.counts, 1) ** 2).sum(axis=0)
        skew = _ratio(third, second**1.5) * (2 * 1.96**2 + 1) / 6 * error
        return mean - half + np.minimum(skew, 0), mean + half + np.maximum(skew, 0)


def _dealt(rows: Array, strata: int, first: int) -> Array:
    """Return `rows` with shape (rounds, strata, ...), and zeros in the empty places."""
    if strata == 1:
        return rows[:, None]
    before = first % strata
    table = np.zeros((-(-(before + len(rows)) // strata) * strata, *rows.shape[1:]))
    table[before : before + len(rows)] = rows
    return table.reshape(-1, strata, *rows.shape[1:])


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
