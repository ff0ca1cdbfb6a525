"""From stability to a bound that holds for most samples: Zhang's Theorem 3."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import counts
from ._bound import Bound
from ._inputs import broadcast, constant, log_confidence, log_stability
from ._logarithms import log


def high_probability(
    *,
    stability: ArrayLike | Bound,
    n: ArrayLike,
    failure_probability: float,
    loss_range: float = 1,
) -> Bound:
    r"""Bound the gap for most samples (Zhang Theorem 3 with Example 4).

    With probability at least 1 − δ over the sample, the population risk exceeds the
    empirical risk, both averaged over the algorithm's own randomness, by at most

    .. math::

        (2 + 5\lceil \log_2 n \rceil)\,\varepsilon \ln(2/\delta) + 2\varepsilon
        + B \sqrt{\frac{\ln(2/\delta)}{2n}}.

    Parameters
    ----------
    stability : float, array or Bound
        ε, an upper bound on uniform stability. A measurement is not one.
    n : int or array of int
        The sample size.
    failure_probability : float
        δ, strictly between 0 and 1.
    loss_range : float, optional
        B, the length of one interval that holds the loss of every model on every
        example. A result above B says nothing.

    Returns
    -------
    Bound
        With the shapes of `stability` and `n` broadcast together.

    Examples
    --------
    >>> print(high_probability(stability=0.001, n=1000, failure_probability=0.05))
    0.237 (Zhang Theorem 3)
    """
    log_epsilon, n = broadcast(stability=log_stability(stability), n=counts("n", n))
    confidence = math.log(2) + log_confidence(failure_probability)
    factor = (2 + 5 * np.ceil(np.log2(n))) * confidence + 2
    sampling = constant("loss_range", loss_range) * np.sqrt(confidence / (2 * n))
    log_bound = np.logaddexp(log(factor) + log_epsilon, log(sampling))
    return Bound.from_log(log_bound, "Zhang Theorem 3")
