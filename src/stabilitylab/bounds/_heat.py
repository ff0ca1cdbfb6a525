"""The test error of one model, from the heat of the run that made it (chapter 15)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from ..common.arithmetic import last_true
from ..common.checks import Array, counts, finite_array
from ._bound import Bound
from ._inputs import broadcast, error_rates, log_confidence


def heat(
    *,
    training_error: ArrayLike,
    heat: ArrayLike,
    n: ArrayLike,
    failure_probability: float,
) -> Bound:
    r"""Bound the test error of the one model that a Langevin run returns.

    With probability at least 1 − δ over the sample and the run, the test error is at
    most the largest :math:`e` with

    .. math:: \mathrm{kl}(\hat e \,\|\, e) \le \frac{Q + \ln(2\sqrt n/\delta)}{n},

    where kl is the relative entropy between two coins. Where the right side is
    negative, which has probability below δ, the result is the training error.

    Parameters
    ----------
    training_error : float or array
        :math:`\hat e`, the model's mean over the sample of a loss in [0, 1].
    heat : float or array
        Q, the heat of the run. It may be negative.
    n : int or array of int
        The sample size.
    failure_probability : float
        δ, strictly between 0 and 1. Divide it by the number of priors or of runs
        among which you choose.

    Returns
    -------
    Bound
        At most 1, with the shapes of the arguments broadcast together.

    Notes
    -----
    This is a PAC-Bayes bound for a single draw, not uniform stability. The examples
    must be independent and identically distributed, the run must start from the
    prior, and neither the prior nor the scoring loss may depend on the sample.

    Examples
    --------
    >>> print(heat(training_error=0.05, heat=200, n=1500, failure_probability=0.05))
    0.244 (Heat)
    """
    error, energy, n = broadcast(
        training_error=error_rates("training_error", training_error),
        heat=finite_array("heat", heat),
        n=counts("n", n),
    )
    budget = (energy + np.log(2 * np.sqrt(n)) + log_confidence(failure_probability)) / n

    def exceeds(e: Array) -> Array:
        return rel_entr(error, e) + rel_entr(1 - error, 1 - e) > budget

    bound = last_true(exceeds, np.ones(error.shape), error)
    return Bound.from_value(np.where(budget > 0, bound, error), "Heat")
