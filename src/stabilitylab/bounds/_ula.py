"""Full-batch Langevin dynamics on a bounded loss: Zhang's Theorem 15."""

import math
from dataclasses import replace
from functools import partial

from numpy.typing import ArrayLike
from scipy.special import erf

from ..common.checks import require
from ._bound import Bound
from ._case import Case
from ._hypotheses import CLASSICAL, coldest_direction
from ._inputs import (
    Schedule,
    constant,
    noise_level,
    per_step,
    running_total,
    sizes_and_steps,
)
from ._logarithms import log, log_product
from .theorem import STABILITY, Theorem

NAME = "Zhang Theorem 15"
SHARP = f"{NAME}, sharpened"


def ula(
    *,
    loss_range: float,
    gradient_difference: float,
    inverse_temperature: float,
    n: ArrayLike,
    step_size: Schedule,
    steps: ArrayLike,
    sharp: bool = False,
) -> Bound:
    r"""Bound the uniform stability of full-batch SGLD (Zhang Theorem 15).

    With :math:`u = (G/n)\sqrt{\beta \sum_t \eta_t / 2}`,

    .. math::

        \varepsilon \le B u / 2,
        \qquad\text{or, sharpened,}\qquad
        \varepsilon \le B \operatorname{erf}(u/\sqrt 8).

    The loss need not be convex or smooth. The first form grows without limit, and
    the second tends to the trivial bound B.

    Parameters
    ----------
    loss_range : float
        B, the most that the evaluated loss of one example varies over the domain.
    gradient_difference : float
        G, the greatest distance between two examples' gradients at the same weights.
    inverse_temperature : float
        β, on the mean loss.
    n : int or array of int
        The sample size.
    step_size : float, sequence or callable
        A constant, the steps in order, or a function of t = 1, 2, ...
    steps : int or array of int
        The number of steps. It may be ``math.inf`` for a constant step.
    sharp : bool, optional
        Give the second form, which is not Zhang's. It composes the Gaussian steps
        exactly, where the first uses Pinsker's inequality.

    Returns
    -------
    Bound
        With the shapes of `n` and `steps` broadcast together.

    Raises
    ------
    HypothesisError
        If there is no noise.

    Examples
    --------
    >>> bound = ula(
    ...     loss_range=1, gradient_difference=2, inverse_temperature=10,
    ...     n=100, step_size=0.1, steps=[50, 200],
    ... )
    >>> bound.value.round(3)
    array([0.05, 0.1 ])
    """
    loss_range = constant("loss_range", loss_range)
    difference = constant("gradient_difference", gradient_difference)
    beta = noise_level(inverse_temperature)
    n, steps = sizes_and_steps(n, steps)
    sizes = per_step("step_size", step_size, steps)

    if sizes.ndim == 0:
        log_time = log_product(log(sizes), log(steps))
    else:
        log_time = log(running_total(sizes, steps))
    log_shift = log_product(log(difference / n), (log_time + math.log(beta / 2)) / 2)
    if sharp:
        shift = Bound.from_log(log_shift, SHARP).value
        return Bound.from_value(loss_range * erf(shift / math.sqrt(8)), SHARP)
    return Bound.from_log(log_product(log(loss_range / 2), log_shift), NAME)


def _bound(case: Case, sharp: bool = False) -> Bound:
    # The proof covers the whole path, and so averages. Sub-steps keep the total time.
    run = case.description
    require(
        run.is_full_batch(case.n),
        f"needs all {case.n} examples, but batch_size is {run.batch_size}",
    )
    return ula(
        loss_range=case.scoring("loss_range"),
        gradient_difference=case.training("gradient_difference"),
        inverse_temperature=coldest_direction(case),
        n=case.n,
        step_size=case.step_size,
        steps=run.steps,
        sharp=sharp,
    )


THEOREM = Theorem(
    NAME,
    _bound,
    quantity=STABILITY,
    algorithms={"SGLD"},
    supports=CLASSICAL,
    hypotheses="the full batch, a bounded scoring loss, and gradients that differ "
    "boundedly between examples",
)
SHARPENED = replace(THEOREM, name=SHARP, bound=partial(_bound, sharp=True))
