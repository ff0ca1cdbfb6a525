"""Strongly convex empirical risk minimisation: Zhang's Theorem 8."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import counts, finite_array, number, require
from ._bound import Bound
from ._case import Case
from ._hypotheses import rescored
from ._inputs import constant
from ._logarithms import log
from .theorem import STABILITY, Theorem

NAME = "Zhang Theorem 8"


def erm(
    *,
    lipschitz: float,
    n: ArrayLike,
    strong_convexity: float = 0,
    weight_decay: float = 0,
) -> Bound:
    r"""Bound the uniform stability of regularised ERM (Zhang Theorem 8).

    .. math:: \varepsilon \le \frac{2L^2}{(\mu + \lambda)\,n}

    The loss must be convex, and the domain closed and convex.

    Parameters
    ----------
    lipschitz : float
        L, for the loss without weight decay, on the domain.
    n : int or array of int
        The sample size.
    strong_convexity, weight_decay : float, optional
        μ of the loss, and λ. At least one must be positive.

    Returns
    -------
    Bound
        With the shape of `n`.

    Raises
    ------
    HypothesisError
        If the objective is not strongly convex.

    Examples
    --------
    >>> print(erm(lipschitz=1, n=100, weight_decay=0.1))
    0.2 (Zhang Theorem 8)
    """
    curvature = _curvature(strong_convexity, weight_decay)
    lipschitz = constant("lipschitz", lipschitz)
    log_bound = 2 * log(lipschitz) + math.log(2) - log(curvature) - log(counts("n", n))
    return Bound.from_log(log_bound, NAME)


def leave_one_out(
    *,
    lipschitz: ArrayLike,
    n: ArrayLike,
    strong_convexity: float = 0,
    weight_decay: float = 0,
    radius: float | None = None,
) -> Bound:
    r"""Bound the leave-one-out stability of ERM, and its excess risk (Zhang Theorem 8).

    .. math::

        \frac{\mathbb{E}\,(L(z) + \lambda R)^2}{(\mu + \lambda)(n + 1)}

    For one example's L(z), this bounds how far its loss falls when it joins a sample
    of size n. Averaged over the population, it is the last term of the oracle
    inequality: ERM's expected risk exceeds the least risk by at most this much.

    Both statements are about the *regularised* loss
    :math:`f(w, z) + \lambda \|w\|^2/2`, which is :math:`(L(z) + \lambda R)`-Lipschitz
    on the ball of radius R.

    Parameters
    ----------
    lipschitz : float or array of shape (examples,)
        L(z), for the loss without weight decay: one number, or one for each member
        of a population, over which the square is averaged.
    n : int or array of int
        The size of the smaller sample.
    strong_convexity, weight_decay : float, optional
        μ of the loss, and λ. At least one must be positive.
    radius : float, optional
        R, a bound on the norm of the minimiser for every sample. The hinge loss
        allows ``sqrt(2 / weight_decay)``. The default, the largest `lipschitz` over
        λ, holds if no example has a larger one and the domain contains the origin.

    Returns
    -------
    Bound
        With the shape of `n`.

    Raises
    ------
    HypothesisError
        If the objective is not strongly convex.

    Examples
    --------
    >>> print(leave_one_out(lipschitz=1, n=99, strong_convexity=0.1))
    0.1 (Zhang Theorem 8, leave-one-out)

    The support vector machine with features of norm 1:

    >>> print(leave_one_out(lipschitz=1, n=99, weight_decay=0.5, radius=2))
    0.08 (Zhang Theorem 8, leave-one-out)
    """
    curvature = _curvature(strong_convexity, weight_decay)
    if np.ndim(lipschitz) == 0:
        lipschitz = [constant("lipschitz", lipschitz)]
    slopes = finite_array("lipschitz", lipschitz)
    if slopes.ndim != 1 or slopes.size == 0 or (slopes < 0).any():
        raise ValueError(
            f"lipschitz must be one or more numbers of at least 0, got {slopes}"
        )
    if radius is not None:
        slopes = slopes + weight_decay * number("radius", radius, at_least=0)
    elif weight_decay > 0:
        slopes = slopes + slopes.max()
    log_bound = log(np.mean(slopes**2)) - log(curvature) - log(counts("n", n) + 1)
    return Bound.from_log(log_bound, f"{NAME}, leave-one-out")


def _curvature(strong_convexity: float, weight_decay: float) -> float:
    curvature = constant("strong_convexity", strong_convexity)
    curvature += number("weight_decay", weight_decay, at_least=0)
    require(
        curvature > 0,
        "needs a strongly convex objective, but strong_convexity + weight_decay is 0",
    )
    return curvature


def _bound(case: Case) -> Bound:
    bound = erm(
        strong_convexity=case.training("strong_convexity"),
        lipschitz=(lipschitz := case.training("lipschitz")),
        weight_decay=case.description.weight_decay,
        n=case.n,
    )
    return rescored(bound, case, "lipschitz", lipschitz)


THEOREM = Theorem(
    NAME,
    _bound,
    quantity=STABILITY,
    algorithms={"ERM"},
    supports={"domain"},
    hypotheses="a convex, Lipschitz loss and a strongly convex objective",
)
