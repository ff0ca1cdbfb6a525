"""The simplest rival: count errors on examples that training never saw."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import beta

from ..common.checks import counts, number
from ._bound import Bound
from ._inputs import broadcast


def holdout(*, errors: ArrayLike, n: ArrayLike, failure_probability: float) -> Bound:
    r"""Bound the error rate of one model from held-out examples (Clopper and Pearson).

    With probability at least 1 − δ over the held-out examples, the error rate is at
    most the :math:`p` with

    .. math:: P(\mathrm{Binomial}(n, p) \le \mathrm{errors}) = \delta,

    or 1 if every example was wrong. The examples must be independent draws from the
    population, and must have had no part in training or choosing the model.

    Parameters
    ----------
    errors : int or array of int
        How many held-out examples the model gets wrong: a count, not a rate.
    n : int or array of int
        The number of held-out examples.
    failure_probability : float
        δ, strictly between 0 and 1.

    Returns
    -------
    Bound
        With the shapes of `errors` and `n` broadcast together.

    Examples
    --------
    >>> print(holdout(errors=6, n=300, failure_probability=0.05))
    0.0391 (Holdout)
    """
    delta = number("failure_probability", failure_probability, above=0, below=1)
    wrong, n = broadcast(errors=counts("errors", errors, at_least=0), n=counts("n", n))
    if (excess := wrong > n).any():
        raise ValueError(
            f"errors must be at most n = {n[excess][0]:g}, got {wrong[excess][0]:g}"
        )
    rate = beta.isf(delta, wrong + 1, np.maximum(n - wrong, 1))
    return Bound.from_value(np.where(wrong < n, rate, 1.0), "Holdout")
