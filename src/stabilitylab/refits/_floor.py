"""A measured lower bound on how far one row moves the law of the model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..common.checks import number
from ..stability.intervals import clopper_pearson
from ._effects import Effects

_SUSPECTS = 50


@dataclass(frozen=True)
class Floor:
    r"""What `Pool.floor` returns: lower bounds that hold together with probability 95%.

    A test guesses that `row` was trained on if the loss there is at most `threshold`.
    It fires with chance u if the row was, and v if not. Then for some two samples of
    the pool's size that differ in one row, or one group,

    .. math::
        \mathrm{TV} \ge u - v, \qquad \mu \ge \Phi^{-1}(u) - \Phi^{-1}(v), \qquad
        u \le e^\varepsilon v + \delta.

    The row and the threshold are chosen on half of the pairs, and tried on the others.

    Attributes
    ----------
    row
        The row's name.
    threshold : float
    least_in, most_out : float
        A lower limit on u, and an upper limit on v (Clopper and Pearson's).

    Examples
    --------
    >>> floor = Floor("Ada", 0.5, least_in=0.75, most_out=0.25)
    >>> floor.total_variation, round(floor.epsilon(delta=0), 3)
    (0.5, 1.099)
    """

    row: Any
    threshold: float
    least_in: float
    most_out: float

    @property
    def total_variation(self) -> float:
        """A lower bound on the total variation between the laws of the two models."""
        return max(self.least_in - self.most_out, 0.0)

    @property
    def gaussian_privacy(self) -> float:
        """A lower bound on any μ for which the learner is μ-Gaussian private."""
        if not self.total_variation:
            return 0.0
        return float(ndtri(self.least_in) - ndtri(self.most_out))

    def epsilon(self, delta: float) -> float:
        """Return a lower bound on any ε for which the learner is (ε, δ)-private."""
        delta = number("delta", delta, at_least=0, below=1)
        if self.total_variation <= delta:
            return 0.0
        fires = (self.least_in - delta) / self.most_out
        stays_silent = (1 - self.most_out - delta) / (1 - self.least_in)
        return math.log(max(fires, stays_silent))


def measure_floor(choosing: Effects, measuring: Effects, names: Sequence[Any]) -> Floor:
    """Find the test that does best on some pairs, and count its firings on others."""
    found = choosing.memorisation()
    suspects = np.argsort(-found.value / (found.standard_error + 1e-9), kind="stable")
    suspects = np.union1d(suspects[:_SUSPECTS], np.argsort(-found.value)[:_SUSPECTS])
    *_, threshold, row = max(
        (*_best_test(choosing, row), row) for row in suspects.tolist()
    )
    with_row, without = _losses_at(measuring, row)
    least_in, _ = clopper_pearson(np.sum(with_row <= threshold), len(with_row))
    _, most_out = clopper_pearson(np.sum(without <= threshold), len(without))
    return Floor(names[row], threshold, float(least_in), float(most_out))


def _best_test(effects: Effects, row: int) -> tuple[float, float, float]:
    """Return the greatest u - v, the room around its threshold, and that threshold."""
    with_row, without = map(np.sort, _losses_at(effects, row))
    levels = np.unique(np.concatenate([with_row, without]))
    if len(levels) < 2:
        return 0.0, 0.0, 0.0
    middles = (levels[1:] + levels[:-1]) / 2
    leads = with_row.searchsorted(middles) - without.searchsorted(middles)
    best = np.lexsort((np.diff(levels), leads))[-1]
    return leads[best] / len(with_row), np.diff(levels)[best], float(middles[best])


def _losses_at(effects: Effects, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the row's losses with it and without it, in the pairs that split it."""
    inside, losses = effects.inside[:, :, row], effects.losses[:, :, row].astype(float)
    split = (inside[:, 0] != inside[:, 1])[:, None]
    return losses[split & inside], losses[split & ~inside]
