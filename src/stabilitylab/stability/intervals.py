r"""Intervals that hold by proof, for the means of bounded outcomes, many at once.

Scale independent outcomes to :math:`Y_i \in [0, 1]`, with mean :math:`m`. For a stake
:math:`u > 0`, a gambler who doubts that the mean is as low as :math:`\nu` has wealth

.. math:: K_u(\nu) = \prod_i \frac{1 + u Y_i}{1 + u \nu}.

At :math:`\nu = m` every factor has mean 1. So, by Ville's inequality, the average of
:math:`K_u(m)` over fixed stakes ever reaches :math:`2/\alpha` with probability at most
:math:`\alpha/2`. Wealth falls as :math:`\nu` grows, and the lower limit is where it
passes that level. The upper limit does the same with :math:`1 - Y_i`.

The interval holds whenever the runs are stopped. It also holds for stratified runs at
the end of each round, whose factors have a product of mean at most 1 (AM-GM).
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from ..common.checks import Array, number

_STAKES = 2.0 ** np.arange(-10, 10)  # The least suits fifty million runs.
_FACTORS = 32  # So many are multiplied before a logarithm, which is slower, is taken.
_CACHED_FLOATS = 2**15


def log_gains(outcomes: Array, low: ArrayLike, high: ArrayLike) -> Array:
    """Return all that `betting_limits` needs of some runs. Those of more runs add.

    These are the sums of ``log(1 + u Y)``, of shape (2 sides, stakes, ...). An outcome
    that is NaN is absent, and gains nothing.
    """
    runs, shape = len(outcomes), outcomes.shape[1:]
    table = outcomes.reshape(runs, -1)
    lows, highs = (
        np.broadcast_to(end, shape).astype(float).ravel() for end in (low, high)
    )
    widths = np.where(highs > lows, highs - lows, 1)
    gains = np.empty((2, len(_STAKES), table.shape[1]))
    for part in _slices(table.shape[1], runs):
        scaled = np.clip((table[:, part] - lows[part]) / widths[part], 0, 1)
        for side, shares in enumerate([scaled, 1 - scaled]):
            shares = np.pad(np.nan_to_num(shares), [(0, -runs % _FACTORS), (0, 0)])
            shares = shares.reshape(_FACTORS, -1, scaled.shape[1])
            for j, stake in enumerate(_STAKES):
                products = (1 + stake * shares).prod(axis=0)
                gains[side, j, part] = np.log(products).sum(axis=0)
    return gains.reshape(2, len(_STAKES), *shape)


def betting_limits(
    gains: Array, runs: Any, low: Any, high: Any, *, confidence: float = 0.95
) -> tuple[Array, Array]:
    """Return the lower and upper limits, from the `log_gains` of all `runs`."""
    goal = np.log(len(_STAKES) / _tail(confidence))
    table, stakes = gains.reshape(2, len(_STAKES), -1), _STAKES[:, None]
    limits = np.empty((2, table.shape[2]))
    counts = np.maximum(np.broadcast_to(runs, gains.shape[2:]), 1).ravel()
    for part in _slices(table.shape[2], len(_STAKES)):
        excess, runs = table[:, :, part] - goal, counts[part]
        # Start where the best stake alone reaches the goal. Log wealth is convex, so
        # Newton's steps never pass the limit, and it is safe to stop after any.
        mean = (np.expm1(excess / runs) / stakes).max(axis=1, keepdims=True).clip(0)
        for _ in range(4):
            wealth = np.exp(excess - runs * np.log1p(stakes * mean))
            total = wealth.sum(axis=1, keepdims=True)
            slope = runs * (wealth / (1 / stakes + mean)).sum(axis=1, keepdims=True)
            mean += np.log(total).clip(0) * total / slope
        limits[:, part] = mean[:, 0]
    above_low, below_high = limits.reshape(2, *gains.shape[2:]) * np.subtract(high, low)
    return low + above_low, high - below_high


def clopper_pearson(
    successes: ArrayLike, trials: ArrayLike, *, confidence: float = 0.95
) -> tuple[Array, Array]:
    """Return limits for chances, from a number of trials that was fixed beforehand.

    For outcomes that can only be 0 or 1, it is shorter than the interval by betting.

    Examples
    --------
    >>> np.round(clopper_pearson(0, 1000), 4)
    array([0.    , 0.0037])
    """
    hits, tail = np.asarray(successes, dtype=float), _tail(confidence)
    misses = trials - hits
    if not np.all((hits >= 0) & (misses >= 0)):
        raise ValueError(f"successes must be from 0 to {trials!r}, got {successes!r}")
    lower = np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0)
    return lower, np.where(misses > 0, betaincinv(hits + 1, misses, 1 - tail), 1)


def _tail(confidence: float) -> float:
    return (1 - number("confidence", confidence, above=0, below=1)) / 2


def _slices(columns: int, rows: int) -> list[slice]:
    """Cut the columns of a table into parts that fit in a processor's cache."""
    width = max(1, _CACHED_FLOATS // rows)
    return [slice(first, first + width) for first in range(0, columns, width)]
