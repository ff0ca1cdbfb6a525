"""SGD on a smooth, bounded loss that need not be convex: Hardt, Recht and Singer."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array, number, require
from ._bound import Bound
from ._case import Case
from ._hypotheses import bounded_difference, require_last_iterate
from ._inputs import (
    Schedule,
    check_batch_size,
    constant,
    per_step,
    require_short_for_decay,
    sizes_and_steps,
)
from ._logarithms import log, log_product
from .theorem import STABILITY, Theorem

NAME = "Hardt-Recht-Singer"
SHARP = f"{NAME}, sharpened"
_MOST_STEPS = 10**7


def sgd_nonconvex(
    *,
    lipschitz: float,
    smoothness: float,
    loss_range: float,
    n: ArrayLike,
    step_size: Schedule,
    steps: ArrayLike,
    batch_size: int | None = 1,
    weight_decay: float = 0,
    gradient_difference: float | None = None,
    sharp: bool = False,
) -> Bound:
    r"""Bound the uniform stability of non-convex SGD (Hardt, Recht and Singer).

    For fresh batches and steps :math:`\eta_t \le c/t`, with :math:`a = cM`,

    .. math::

        \varepsilon \le \frac{Bk}{n}\Bigl[1 + \Bigl(1 + \frac1a\Bigr)
        \Bigl(\frac{cLG}{Bk}\Bigr)^{1/(a + 1)} T^{a/(a + 1)}\Bigr].

    The argument and the rate are theirs. The batches, the range B and the leading 1,
    which pays for rounding a time to a whole step, are ours. The sharpened form stops
    before the proof's estimates. It is the least, over :math:`s = 0, \dots, T`, of

    .. math::

        (1 - p_s) B + p_s \frac{LG}{n} \sum_{t > s} \eta_t
        \prod_{u > t} \bigl(1 + \eta_u (M - \lambda)\bigr),

    where :math:`p_s = (1 - k/n)^s` is the chance that s batches all miss one row.

    Parameters
    ----------
    lipschitz, smoothness : float
        L and M, for the loss without weight decay.
    loss_range : float
        B, the most that the loss of one example varies over the weights.
    n : int or array of int
        The sample size.
    step_size : float, sequence or callable
        A constant, the steps in order, or a function of t = 1, 2, ... The constant c
        is the largest :math:`t\eta_t` of the run, so pass ``lambda t: c / t``.
    steps : int or array of int
        The number of steps T.
    batch_size : int or None, optional
        k, or `None` for the full batch.
    weight_decay : float, optional
        λ. No step may exceed 1/λ.
    gradient_difference : float, optional
        G, the greatest distance between two examples' gradients at the same weights.
        The default is 2L. If another loss scores the model, L and B are that loss's,
        and M and G are the training loss's.
    sharp : bool, optional
        Give the sharpened form, which never exceeds B.

    Returns
    -------
    Bound
        For the last iterate, with or without projection onto a closed convex set,
        and with the shapes of `n` and `steps` broadcast together.

    Raises
    ------
    HypothesisError
        If a step exceeds 1/λ, if M = 0 in the first form, or if the sharpened form
        is asked for more than ten million steps.

    Examples
    --------
    >>> setting = dict(
    ...     lipschitz=1, smoothness=1, loss_range=1, n=1000, steps=200,
    ...     step_size=lambda t: 1 / t,
    ... )
    >>> print(sgd_nonconvex(**setting))
    0.041 (Hardt-Recht-Singer)
    >>> print(sgd_nonconvex(**setting, sharp=True))
    0.0366 (Hardt-Recht-Singer, sharpened)
    """
    lipschitz = constant("lipschitz", lipschitz)
    smoothness = constant("smoothness", smoothness)
    loss_range = constant("loss_range", loss_range)
    decay = number("weight_decay", weight_decay, at_least=0)
    if gradient_difference is None:
        gradient_difference = 2 * lipschitz
    difference = constant("gradient_difference", gradient_difference)
    log_push = log(lipschitz) + log(difference)
    n, steps = sizes_and_steps(n, steps)
    batch = check_batch_size(batch_size, n)
    sizes = per_step("step_size", step_size, steps)
    require(steps < math.inf, "needs a finite number of steps, but steps is inf")
    require_short_for_decay(sizes.max(initial=0), decay)

    if sharp:
        require(
            steps <= _MOST_STEPS,
            f"needs at most {_MOST_STEPS:,} steps, since it sums over them, but steps "
            f"reaches {steps.max(initial=0):,.0f}",
        )
        sizes = np.broadcast_to(sizes, int(steps.max(initial=0)))
        logs = np.empty(n.shape)
        for at in np.ndindex(n.shape):
            log_drift = _log_drift(sizes[: int(steps[at])], smoothness - decay)
            log_change = log_product(log_push - log(n[at]), log_drift)
            logs[at] = _best_split(log_change, loss_range, float(batch[at] / n[at]))
        return Bound.from_log(logs, SHARP)

    require(smoothness > 0, "needs smoothness > 0, but smoothness is 0")
    scale = _step_scale(sizes, steps)
    log_first, log_power = log(loss_range) + log(batch), log(scale) + log(smoothness)
    with np.errstate(over="ignore", invalid="ignore"):
        share = 1 / (1 + np.exp(log_power))
        log_time = share * (log(scale) + log_push - log_first)
        log_time += (1 - share) * log(steps)
        log_rest = np.logaddexp(0, -log_power) + log_time
        logs = log_first - log(n) + np.logaddexp(0, log_rest)
    return Bound.from_log(np.where((scale > 0) & (loss_range > 0), logs, -np.inf), NAME)


def _step_scale(sizes: Array, steps: Array) -> Array:
    """Return the least c such that each of the first `steps` steps is at most c/t."""
    if sizes.ndim == 0:
        return sizes * steps
    scaled = np.append(0, sizes * np.arange(1, len(sizes) + 1))
    return np.maximum.accumulate(scaled)[steps.astype(int)]


def _log_drift(sizes: Array, expansion: float) -> Array:
    """Return the log of the sharpened form's sum, for s = 0, ..., T."""
    backwards = sizes[::-1]
    with np.errstate(over="ignore"):
        growth = log(np.clip(1 + backwards * expansion, 1e-300, None))
    later = np.append(0, np.cumsum(growth))[:-1]
    terms = np.append(-np.inf, log_product(log(backwards), later))
    return np.logaddexp.accumulate(terms)[::-1]


def _best_split(log_change: Array, loss_range: float, share: float) -> float:
    """Pay the range if the row is drawn by step s, and otherwise the change after s."""
    with np.errstate(divide="ignore"):
        log_missed = np.log1p(-share) * np.arange(1, len(log_change))
    log_missed = np.append(0, log_missed)
    drawn = log(loss_range) + log(-np.expm1(log_missed))
    return float(np.logaddexp(drawn, log_product(log_missed, log_change)).min())


def _bound(case: Case, sharp: bool = False) -> Bound:
    run = case.description
    require_last_iterate(case)
    return sgd_nonconvex(
        loss_range=case.scoring("loss_range"),
        lipschitz=case.scoring("lipschitz"),
        smoothness=case.training("smoothness"),
        gradient_difference=bounded_difference(case),
        weight_decay=run.weight_decay,
        n=case.n,
        batch_size=run.batch_size,
        step_size=case.step_size,
        steps=run.steps,
        sharp=sharp,
    )


THEOREM = Theorem(
    NAME,
    _bound,
    quantity=STABILITY,
    algorithms={"SGD"},
    supports={"step_schedule", "domain", "random_start", "average"},
    hypotheses="a bounded, Lipschitz, smooth loss, steps of at most c / t and of at "
    "most 1 / weight_decay, and the last iterate",
)
SHARPENED = replace(THEOREM, name=SHARP, bound=partial(_bound, sharp=True))
