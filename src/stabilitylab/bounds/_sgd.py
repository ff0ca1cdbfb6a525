"""SGD and SGLD on a convex, smooth loss: Zhang's Theorems 11 and 14, Example 7.15."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import binom

from ..common.arithmetic import geometric_sum
from ..common.checks import Array, integer, masses, number, require
from ..course.sgd_contraction import accumulate
from ._bound import Bound
from ._case import Case
from ._hypotheses import CLASSICAL, rescored
from ._inputs import Schedule, constant, per_step, running_total, sizes_and_steps
from ._logarithms import log, log_product
from .theorem import STABILITY, Theorem

NAME = "Zhang Theorem 11"


def sgd(
    *,
    lipschitz: float,
    smoothness: float,
    n: ArrayLike,
    step_size: Schedule,
    steps: ArrayLike,
    strong_convexity: float = 0,
    weight_decay: float = 0,
    average: bool | ArrayLike = False,
    substeps: int = 1,
) -> Bound:
    r"""Bound the uniform stability of SGD on a convex loss (Zhang Theorem 11).

    The bound is :math:`b_T`, where :math:`b_0 = 0` and

    .. math:: b_t = (1 - \eta_t(\mu + \lambda))\,b_{t-1} + 2\eta_t L^2/n.

    It holds for every batch size, with or without projection onto a closed convex
    set, and for SGLD at every temperature (Zhang Theorem 14).

    Parameters
    ----------
    lipschitz, smoothness : float
        L and M, for the loss without weight decay.
    n : int or array of int
        The sample size.
    step_size : float, sequence or callable
        A constant, the steps in order, or a function of t = 1, 2, ...
        No step may exceed 1 / (M + λ).
    steps : int or array of int
        The number of steps T. It may be ``math.inf`` for a constant step.
    strong_convexity, weight_decay : float, optional
        μ of the loss, and λ.
    average : bool or sequence, optional
        Bound an average of the iterates, by the same average of the :math:`b_t`.
        `True` is the mean of :math:`w_0, \dots, w_{T-1}`, and a sequence gives
        T + 1 weights.
    substeps : int, optional
        Split each step into this many equal steps on the same batch. The limit on
        the step size then applies to one of these.

    Returns
    -------
    Bound
        With the shapes of `n` and `steps` broadcast together.

    Raises
    ------
    HypothesisError
        If a step is too long.

    Examples
    --------
    >>> bound = sgd(
    ...     lipschitz=1, smoothness=0.25, weight_decay=0.1,
    ...     n=100, step_size=1, steps=[1, 10, math.inf],
    ... )
    >>> bound.value.round(3)
    array([0.02, 0.13, 0.2 ])
    """
    convexity = constant("strong_convexity", strong_convexity)
    smoothness = constant("smoothness", smoothness)
    lipschitz = constant("lipschitz", lipschitz)
    decay = number("weight_decay", weight_decay, at_least=0)
    substeps = integer("substeps", substeps)
    if convexity > smoothness:
        raise ValueError(
            f"strong_convexity must be at most smoothness = {smoothness:g}, "
            f"got {convexity:g}"
        )
    n, steps = sizes_and_steps(n, steps)
    sizes = per_step("step_size", step_size, steps)
    _require_short(sizes.max(initial=0), smoothness + decay, substeps)

    curvature = convexity + decay
    # Sub-steps compound into one step of this length.
    sizes = _remembered(sizes / substeps, curvature, np.asarray(float(substeps)))
    if not isinstance(average, bool | np.bool_):
        time = _weighted(sizes, curvature, steps, average)
    elif sizes.ndim == 0:
        formula = _mean_remembered if average else _remembered
        time = formula(sizes, curvature, steps)
    elif average:
        time = running_total(_recursion(sizes, curvature), steps) / np.maximum(steps, 1)
    else:
        time = _recursion(sizes, curvature)[steps.astype(int)]
    return Bound.from_log(log_product(2 * log(lipschitz), log(2 * time / n)), NAME)


def sgd_excess(
    *,
    lipschitz: float,
    smoothness: float,
    distance: float,
    n: ArrayLike,
    step_size: float,
    steps: ArrayLike,
    sharp: bool = False,
) -> Bound:
    r"""Bound the excess risk of averaged SGD on a convex loss (Zhang Example 7.15).

    Without weight decay, the expected population risk of the mean of
    :math:`w_0, \dots, w_{T-1}`, or of one of them drawn at random, exceeds that of
    any point of the domain within distance D of :math:`w_0` by at most

    .. math:: \frac{D^2}{2\eta T} + \frac{\eta L^2}{2} + \frac{2\eta T L^2}{n}.

    The first two terms are the optimisation error and the last is stability.

    Parameters
    ----------
    lipschitz, smoothness : float
        L and M.
    distance : float
        The distance D.
    n : int or array of int
        The sample size.
    step_size : float
        η, at most 1 / M.
    steps : int or array of int
        T, at least 1.
    sharp : bool, optional
        Use the stability of the average, which replaces 2T by T − 1 in the last term.

    Returns
    -------
    Bound
        With the shapes of `n` and `steps` broadcast together.

    Raises
    ------
    HypothesisError
        If the step is too long, or no step is taken.

    Examples
    --------
    >>> print(sgd_excess(
    ...     lipschitz=1, smoothness=1, distance=2, n=1000, step_size=0.01, steps=1000
    ... ))
    0.225 (Zhang Example 7.15)
    """
    distance = number("distance", distance, at_least=0)
    step_size = number("step_size", step_size, above=0)
    n, steps = sizes_and_steps(n, steps)
    require(steps >= 1, "needs at least one step, but steps is 0")
    stability = sgd(
        lipschitz=lipschitz,
        smoothness=smoothness,
        n=n,
        step_size=step_size,
        steps=steps,
        average=bool(sharp),
    )
    optimisation = distance**2 / (2 * step_size * steps) + step_size * lipschitz**2 / 2
    theorem = "Zhang Example 7.15" + (", sharpened" if sharp else "")
    return Bound.from_value(optimisation + stability.value, theorem)


def _require_short(longest: float, smoothness: float, substeps: int) -> None:
    limit = substeps / smoothness if smoothness > 0 else math.inf
    numerator = "1" if substeps == 1 else "substeps"
    require(
        longest <= limit * (1 + 1e-15),  # A step computed as the limit may round up.
        f"needs step_size <= {numerator} / (smoothness + weight_decay) = {limit:.10g}, "
        f"but step_size reaches {longest:.10g}",
    )


def _recursion(sizes: Array, curvature: float) -> Array:
    """Return b_0, ..., b_T in units of 2 L^2 / n."""
    return accumulate(1 - sizes * curvature, sizes) if len(sizes) else np.zeros(1)


def _remembered(size: Array, curvature: float, steps: Array) -> Array:
    """Return b_T in those units for equal steps, in closed form."""
    with np.errstate(invalid="ignore"):  # No step, taken for ever, moves nothing.
        time = size * geometric_sum(np.minimum(size * curvature, 1), steps)
    return np.where(size > 0, time, 0.0)


def _mean_remembered(size: Array, curvature: float, steps: Array) -> Array:
    """Return the mean of b_0, ..., b_{T-1} in those units for equal steps."""
    last = _remembered(size, curvature, steps)
    with np.errstate(all="ignore"):
        mean = (1 - last / (size * steps)) / curvature
        # That difference cancels in a short run, where the binomial series is better.
        shrink = size * curvature
        series = sum(
            binom(steps - 1, j) * (-shrink) ** (j - 1) / (j + 1) for j in range(1, 8)
        )
        mean = np.where(shrink * steps < 1e-2, size * series, mean)
    return np.select([steps <= 1, np.isinf(steps)], [0.0, last], mean)


def _weighted(
    sizes: Array, curvature: float, steps: Array, average: ArrayLike
) -> Array:
    """Return the average of b_0, ..., b_T in those units under the given weights."""
    last = steps.max(initial=0)
    if np.isinf(last) or (steps != last).any():
        raise ValueError(
            f"steps must be one finite number when average gives weights, got {steps}"
        )
    weights = masses("average", average, int(last) + 1)
    times = _recursion(np.broadcast_to(sizes, int(last)), curvature)
    return np.asarray(weights @ times)


def _bound(case: Case) -> Bound:
    run = case.description
    bound = sgd(
        strong_convexity=case.training("strong_convexity"),
        smoothness=case.training("smoothness"),
        lipschitz=(lipschitz := case.training("lipschitz")),
        weight_decay=run.weight_decay,
        n=case.n,
        step_size=case.step_size,
        steps=run.steps,
        average=run.average,
        substeps=run.substeps,
    )
    return rescored(bound, case, "lipschitz", lipschitz)


THEOREM = Theorem(
    NAME,
    _bound,
    quantity=STABILITY,
    algorithms={"SGD"},
    supports=CLASSICAL,
    hypotheses="a convex, Lipschitz, smooth loss, and steps of at most "
    "1 / (smoothness + weight_decay)",
)
WITH_NOISE = replace(THEOREM, name="Zhang Theorem 14", algorithms={"SGLD"})
