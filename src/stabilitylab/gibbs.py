"""The Gibbs algorithm: draw the weights at random, favouring those that fit."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .common.checks import (
    Array,
    Rng,
    generator,
    integer,
    masses,
    number,
    require_fits,
    store,
)
from .course.gibbs_stability import gibbs_log_law
from .data import as_sample
from .losses.base import BaseLoss, check_loss
from .training.description import Algorithm, Description
from .training.gradients import Gradient

__all__ = ["gibbs_log_law"]  # The class is public as sl.Gibbs.

_TABLE_FLOATS = 2**20
"""How many losses are held at once, whatever the sizes of support and sample."""


@dataclass(frozen=True, eq=False, repr=False)
class Gibbs(Algorithm):
    r"""The Gibbs algorithm on a finite set of candidates (Zhang equation 3).

    .. math::

        \pi_S(w) \propto \pi_0(w) \exp\Big(-\gamma \sum_{i=1}^n f(w, z_i)\Big)

    Parameters
    ----------
    loss : loss
        Any loss. It need not be convex or have a gradient.
    loss_weight : float
        γ, at least 0, which multiplies the *sum* of the losses. The inverse
        temperature of `SGLD` multiplies their mean, and equals n times γ.
    support : array_like of shape (candidates, dim) or (candidates,)
        The candidate weights: a grid, or draws from a prior in higher dimension.
        The law is exact on them. Theorems about stability need them, and the
        prior, to be chosen without looking at the sample.
    prior : array_like of shape (candidates,), optional
        Their masses, which are scaled to sum to 1. Equal by default.

    Examples
    --------
    >>> from stabilitylab import losses
    >>> gibbs = Gibbs(losses.Linear(), loss_weight=np.log(3), support=[0, 1])
    >>> gibbs.probabilities([0.25, 0.75])
    array([0.75, 0.25])
    >>> gibbs([0.25, 0.75], runs=5, rng=0).shape
    (5, 1)
    """

    loss: BaseLoss
    _: KW_ONLY
    loss_weight: float
    support: Any
    prior: Any = None

    def __post_init__(self) -> None:
        check_loss(self.loss)
        support = _read_only(as_sample(self.support, "support"))
        weight = number("loss_weight", self.loss_weight, at_least=0)
        store(self, support=support, loss_weight=weight)
        if self.prior is not None:
            store(self, prior=_read_only(masses("prior", self.prior, len(support))))

    def _describe(self) -> Description:
        return Description(
            self,
            "gibbs",
            gradient=Gradient(self.loss),
            loss_weight=self.loss_weight,
            support=self.support,
            prior=self.prior,
        )

    def __repr__(self) -> str:
        prior = "" if self.prior is None else f", prior=<{len(self.prior)} masses>"
        return (
            f"Gibbs({self.loss}, loss_weight={self.loss_weight:g}, "
            f"support=<array of shape {self.support.shape}>{prior})"
        )

    def __call__(
        self, data: ArrayLike, *, runs: int | None = None, rng: Rng = None
    ) -> Array:
        """Train on `data`; return shape (runs, dim), or (dim,) if `runs` is None."""
        if runs is not None:
            runs = integer("runs", runs)
            floats = runs * self.support.shape[1]
            require_fits(f"the result of {runs} runs", floats, "lower runs")
        law = self.probabilities(data)
        drawn = generator(rng).choice(len(law), size=runs, p=law)
        return self.support.take(drawn, axis=0)

    def probabilities(self, data: ArrayLike) -> Array:
        """Return the exact probability of each candidate, of shape (candidates,)."""
        return np.exp(self.log_probabilities(data))

    def log_probabilities(self, data: ArrayLike) -> Array:
        """Return the logarithms of `probabilities`, even where those underflow."""
        prior = masses("prior", self.prior, len(self.support))
        allowed = prior > 0
        totals = self._total_losses(as_sample(data))[allowed]
        logs = np.full(len(prior), -np.inf)
        with np.errstate(over="ignore"):
            logs[allowed] = gibbs_log_law(
                np.log(prior[allowed]), totals, loss_weight=self.loss_weight
            )
        return logs

    def _total_losses(self, data: Array) -> Array:
        self._describe().dimension(data)
        count = len(self.support)
        rows = max(1, _TABLE_FLOATS // data.size)
        with np.errstate(all="ignore"):
            totals = np.concatenate(
                [
                    self.loss.values(part, data[None]).sum(axis=1)
                    for part in np.split(self.support, range(rows, count, rows))
                ]
            )
        if not np.isfinite(totals).all():
            row = np.isfinite(totals).argmin()
            raise ValueError(
                "the loss must be finite on the support, but its sum over data is "
                f"{totals[row]} at row {row} of support, {self.support[row]}"
            )
        return totals


def _read_only(array: Array) -> Array:
    copy = array.copy()
    copy.flags.writeable = False
    return copy
