"""The Gibbs algorithm: Zhang's Theorem 12."""

import math
from dataclasses import replace
from functools import partial

from ..common.checks import number
from ..course.gibbs_stability import stability_bound
from ._bound import Bound
from ._case import Case
from ._hypotheses import rescored
from ._inputs import constant
from ._logarithms import log
from .theorem import STABILITY, Theorem

NAME = "Zhang Theorem 12"
SHARP = f"{NAME}, sharpened"


def gibbs(*, loss_range: float, loss_weight: float, sharp: bool = False) -> Bound:
    r"""Bound the uniform stability of the Gibbs algorithm (Zhang Theorem 12).

    .. math::

        \varepsilon \le \tfrac12 B\,(e^{2\gamma B} - 1),
        \qquad\text{or, sharpened,}\qquad
        \varepsilon \le B \tanh(\gamma B/2).

    Parameters
    ----------
    loss_range : float
        B, the most that the loss of one example varies over the weights.
    loss_weight : float
        γ, which multiplies the *sum* of the losses. SGLD's inverse temperature
        multiplies their mean, and equals n times γ.
    sharp : bool, optional
        Give the second form, which is ours. A model with two weights attains it.

    Returns
    -------
    Bound

    Examples
    --------
    >>> print(gibbs(loss_range=1, loss_weight=1))
    3.19 (Zhang Theorem 12)
    >>> print(gibbs(loss_range=1, loss_weight=1, sharp=True))
    0.462 (Zhang Theorem 12, sharpened)
    """
    loss_range = constant("loss_range", loss_range)
    if sharp:
        value = stability_bound(loss_range=loss_range, loss_weight=loss_weight)
        return Bound.from_value(value, SHARP)
    tilt = 2 * loss_range * number("loss_weight", loss_weight, at_least=0)
    return Bound.from_log(log(loss_range / 2) + tilt + log(-math.expm1(-tilt)), NAME)


def _bound(case: Case, sharp: bool = False) -> Bound:
    loss_range, weight = case.training("loss_range"), case.description.loss_weight
    bound = gibbs(loss_range=loss_range, loss_weight=weight, sharp=sharp)
    return rescored(bound, case, "loss_range", loss_range)


THEOREM = Theorem(
    NAME, _bound, quantity=STABILITY, algorithms={"Gibbs"}, hypotheses="a bounded loss"
)
SHARPENED = replace(THEOREM, name=SHARP, bound=partial(_bound, sharp=True))
