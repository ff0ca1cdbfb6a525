"""The expected gap of a linear model with weight decay, by Rademacher complexity."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import counts, number, require
from ..losses import Hinge, Logistic, Sigmoid
from ..losses.base import has_formulas_of
from ._bound import Bound
from ._case import Case
from ._hypotheses import CLASSICAL, rescored
from ._inputs import constant, require_short_for_decay
from ._logarithms import log
from .theorem import GAP, Theorem

NAME = "Rademacher"


def rademacher(*, lipschitz: float, weight_decay: float, n: ArrayLike) -> Bound:
    r"""Bound the expected gap of a linear model trained with weight decay.

    .. math:: |\mathbb{E}\,\mathrm{gap}| \le \frac{2L^2}{\lambda\sqrt n}

    The loss must be a Lipschitz function of the margin :math:`y\,w \cdot x`, convex
    or not. The bound covers ERM, and SGD and SGLD without projection and with steps
    of at most 1/λ, for every number of steps, temperature and order of the rows. Each
    returns a vector of norm at most L/λ, plus one that ignores the sample. It does
    not bound uniform stability.

    Parameters
    ----------
    lipschitz : float
        L, the loss's greatest slope in the margin times the bound on :math:`\|x\|`.
    weight_decay : float
        λ > 0.
    n : int or array of int
        The sample size.

    Returns
    -------
    Bound
        With the shape of `n`.

    Raises
    ------
    HypothesisError
        If there is no weight decay.

    Examples
    --------
    >>> print(rademacher(lipschitz=0.25, weight_decay=0.08, n=400))
    0.0781 (Rademacher)
    """
    lipschitz = constant("lipschitz", lipschitz)
    decay = number("weight_decay", weight_decay, at_least=0)
    n = counts("n", n)
    require(decay > 0, "needs weight_decay > 0, but weight_decay is 0")
    log_bound = math.log(2) + 2 * log(lipschitz) - math.log(decay) - log(n) / 2
    return Bound.from_log(log_bound, NAME)


def _bound(case: Case) -> Bound:
    # The training loss sets the radius L / weight_decay, the scoring loss the slope.
    run = case.description
    require(
        has_formulas_of(case.scored, Hinge, Logistic, Sigmoid),
        "needs a Lipschitz loss of a linear model's margin: Hinge, Logistic or Sigmoid",
    )
    lipschitz = case.training("lipschitz")
    longest = np.max(case.step_size, initial=0) / run.substeps
    require_short_for_decay(longest, run.weight_decay)
    bound = rademacher(lipschitz=lipschitz, weight_decay=run.weight_decay, n=case.n)
    return rescored(bound, case, "lipschitz", lipschitz)


THEOREM = Theorem(
    NAME,
    _bound,
    quantity=GAP,
    algorithms={"ERM", "SGD", "SGLD"},
    supports=CLASSICAL - {"domain"} | {"sampling"},
    hypotheses="a Lipschitz loss of a linear model's margin, weight decay, and steps "
    "of at most 1 / weight_decay",
)
