"""From stability to most samples by McDiarmid's inequality: Bousquet and Elisseeff."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import counts, require
from ..losses import Hinge, Logistic, Sigmoid, Squared, ZeroOne
from ..losses.base import has_formulas_of
from ._bound import Bound
from ._case import Case
from ._inputs import broadcast, constant, log_confidence, log_stability
from ._logarithms import log
from .theorem import ERROR, Theorem

NAME = "Bounded differences"


def bounded_differences(
    *,
    stability: ArrayLike | Bound,
    n: ArrayLike,
    failure_probability: float,
    loss_range: float = 1,
) -> Bound:
    r"""Bound the gap for most samples (Bousquet and Elisseeff).

    With probability at least 1 − δ over the sample, the population risk exceeds the
    empirical risk by at most

    .. math:: \varepsilon + (2n\varepsilon + B) \sqrt{\frac{\ln(1/\delta)}{2n}}.

    For a deterministic algorithm this speaks of the one model that it returns. For a
    randomised one, both risks are averaged over the algorithm's own randomness.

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
        example. This can exceed a loss's own `loss_range`, which compares models on
        one example. A result above B says nothing.

    Returns
    -------
    Bound
        With the shapes of `stability` and `n` broadcast together.

    Examples
    --------
    >>> print(bounded_differences(stability=0.001, n=1000, failure_probability=0.05))
    0.117 (Bounded differences)
    """
    log_epsilon, n = broadcast(stability=log_stability(stability), n=counts("n", n))
    width = np.sqrt(log_confidence(failure_probability) / 2 / n)
    sampling = log(constant("loss_range", loss_range)) + log(width)
    log_bound = np.logaddexp(log_epsilon + np.log1p(2 * width * n), sampling)
    return Bound.from_log(log_bound, NAME)


def _bound(case: Case, sources: Sequence[Theorem]) -> Bound:
    require(
        case.description.is_deterministic(case.n),
        "needs a deterministic algorithm, but this one draws its batches",
    )
    # For these losses, the range over the weights also holds across the examples.
    require(
        has_formulas_of(case.scored, Hinge, Logistic, Sigmoid, Squared, ZeroOne),
        "needs one interval that holds the loss of every example, which loss_range "
        "does not promise: call bounded_differences yourself with its length",
    )
    loss_range = case.scoring("loss_range")
    bounds = [found for each in sources if isinstance(found := each(case), Bound)]
    require(
        bool(bounds), "needs a bound on uniform stability, but no theorem gives one"
    )
    gap = bounded_differences(
        stability=min(bounds, key=lambda bound: bound.log10),
        n=case.n,
        failure_probability=case.failure_probability,
        loss_range=loss_range,
    )
    log_error = np.logaddexp(log(case.training_loss), gap.log10 * math.log(10))
    return Bound.from_log(log_error, NAME)


def built_on(sources: Sequence[Theorem]) -> Theorem:
    """Return the theorem that takes ε from the best of these stability theorems."""
    return Theorem(
        NAME,
        partial(_bound, sources=sources),
        quantity=ERROR,
        algorithms={"ERM", "SGD"},
        supports={"step_schedule", "domain", "average"},
        hypotheses="a deterministic, uniformly stable algorithm, and one interval that "
        "holds every loss",
    )
