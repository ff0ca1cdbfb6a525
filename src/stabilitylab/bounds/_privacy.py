"""The (ε, δ) of a run of noisy gradients, when one row is replaced (chapter 14)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, log_ndtr, logsumexp, ndtri

from ..common.checks import Array

_ORDERS = np.unique(np.geomspace(2, 1024, 100).round())
_LEVELS = 256  # A schedule's shifts are rounded up to so many values.


@dataclass(frozen=True, eq=False)
class Releases:
    """`counts[i]` steps shift by `shifts[i]` deviations if they draw the replaced row.

    Each draws it with chance `share`. Two accounts hold, and the better one is given:
    Gaussian composition, as if every step drew the row, and the moments of the ratio.
    """

    shifts: Array
    counts: Array
    share: float

    @classmethod
    def of(cls, shifts: Array, steps: float, share: float) -> "Releases":
        """Gather the first `steps` shifts of a schedule, or so many of a constant."""
        if np.ndim(shifts) == 0:
            shifts, counts = np.array([shifts]), np.array([steps])
        else:
            shifts, counts = np.unique(shifts[: int(steps)], return_counts=True)
        happens = (shifts > 0) & (counts > 0)
        return cls(shifts[happens], counts[happens], share)

    def delta(self, epsilon: float) -> float:
        """Return a δ that goes with `epsilon`."""
        if not 0 < self._shift < math.inf:
            return float(self._shift > 0)
        by_moments = np.min(self._log_factors - (_ORDERS - 1) * epsilon)
        return math.exp(min(self._log_gaussian_delta(epsilon), by_moments, 0))

    def epsilon(self, delta: float) -> float:
        """Return an ε that goes with `delta`."""
        shift = self._shift
        if not 0 < shift < 1e6:
            return math.inf if shift else 0.0
        by_moments = np.min((self._log_factors - math.log(delta)) / (_ORDERS - 1))

        def excess(epsilon: float) -> float:
            return self._log_gaussian_delta(epsilon) - math.log(delta)

        if excess(0) <= 0:
            return 0.0
        enough = shift * (shift / 2 + abs(ndtri(delta)) + 1)
        gaussian = brentq(excess, 0, enough, xtol=1e-12 * enough)
        return float(max(min(gaussian, by_moments), 0))

    @cached_property
    def _shift(self) -> float:
        with np.errstate(over="ignore"):
            return math.sqrt(self.counts @ self.shifts**2)

    def _log_gaussian_delta(self, epsilon: float) -> float:
        """Return the log of Φ(x + u) - e^ε Φ(x), at x = -ε/u - u/2."""
        x = -epsilon / self._shift - self._shift / 2
        first = log_ndtr(x + self._shift)
        if first < -1e6:  # The first term alone is a bound, and zero in floats.
            return float(first)
        # The margin covers rounding in the difference of two close logarithms.
        ratio = min(epsilon + log_ndtr(x) - first, 0) - 1e-15 * (1 - first)
        return float(first + math.log(-math.expm1(ratio)))

    @cached_property
    def _log_factors(self) -> Array:
        """Return the log of δ e^((α - 1) ε) at each order α."""
        if self.share == 1 or self._shift > 1e6:
            return np.full(_ORDERS.shape, np.inf)
        shifts, counts = self.shifts, self.counts
        if len(shifts) > _LEVELS:
            levels = np.geomspace(shifts[0], shifts[-1], _LEVELS)
            places = levels.searchsorted(shifts)
            shifts, counts = levels, np.bincount(places, counts, _LEVELS).astype(float)
        moments = counts @ np.array([_log_moments(u, self.share) for u in shifts])
        logs = (_ORDERS - 1) * np.log(_ORDERS - 1) - _ORDERS * np.log(_ORDERS)
        return moments + logs


def _log_moments(shift: float, share: float) -> Array:
    """Bound the log of the mean of one step's ratio of densities, to each order."""
    j, order = np.arange(2, _ORDERS[-1] + 1), _ORDERS[:, None]
    reach = np.minimum(shift * np.sqrt(j) + (j + 1 / 2) * shift**2, 1)
    log_m = math.log(2) + j * (j - 1) * shift**2 / 2 + j * np.log(reach)
    with np.errstate(divide="ignore"):
        log_m[0] = math.log(2) + shift**2 + np.log(-np.expm1(-(shift**2) / 2))
    ways = gammaln(order + 1) - gammaln(j + 1) - gammaln(np.maximum(order - j, 0) + 1)
    terms = ways + j * math.log(share) + (1 - j) * math.log1p(-share) + log_m
    return np.logaddexp(0, logsumexp(np.where(j <= order, terms, -np.inf), axis=1))
