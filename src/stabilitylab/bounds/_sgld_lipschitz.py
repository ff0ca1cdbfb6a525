"""SGLD on a Lipschitz loss with weight decay: Farghly and Rebeschini's Theorem 3.1."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array, integer, number, require, within_floating_point
from ..contraction.lipschitz import LipschitzConstants, lipschitz_constants
from ._bound import Bound
from ._case import Case
from ._hypotheses import CLASSICAL, initial_norm, langevin_run, rescored
from ._inputs import (
    check_batch_size,
    constant,
    noise_level,
    noise_spectrum,
    sizes_and_steps,
)
from ._logarithms import log, log_memory, log_product
from .theorem import STABILITY, Theorem

NAME = "Farghly-Rebeschini Theorem 3.1"
SHARP = f"{NAME}, sharpened"
_EXTREME = "inverse_temperature, weight_decay, the start or a constant of the loss"


@within_floating_point(_EXTREME)
def sgld_lipschitz(
    *,
    lipschitz: float,
    smoothness: float,
    weight_decay: float,
    inverse_temperature: float,
    n: ArrayLike,
    batch_size: int | None,
    step_size: float,
    steps: ArrayLike,
    dim: int,
    initial_moment: float = 0,
    continuous: bool = False,
    sharp: bool = False,
    substeps: int = 1,
    domain_radius: float | None = None,
    noise_covariance: ArrayLike | None = None,
) -> Bound:
    r"""Bound SGLD's uniform stability at all times (Farghly-Rebeschini Theorem 3.1).

    The loss need not be convex. With
    :math:`H = \min\{\eta T, (C_1 + 1)\,n/(n - k)\}` and the constants of
    `contraction.lipschitz_constants`,

    .. math::

        \varepsilon \le C_2 H\,k/n \ \text{ in continuous time,}\qquad
        \varepsilon \le C_3 H\,(k/n + \sqrt{\eta d}) \ \text{ for SGLD.}

    This corrects the paper's equation (7), whose min(c₁, 1) must be max(c₁, 1). The
    sharpened form is ours. It has no factor k and levels off at the full batch too:

    .. math::

        \varepsilon \le 2L\Gamma\,(L/n + D), \qquad
        \Gamma = \frac{2\,(1 - e^{-c\eta T})}{\varphi_0\,c}, \\
        D = (M + \lambda)\bigl(\eta(\lambda\sigma_1 + 2L) + 2\sqrt{2d\eta/\beta}\bigr).

    Here c is the computed rate, and D = 0 in continuous time. If M < λ, then Γ is
    also at most :math:`(1 - e^{-(\lambda - M)\eta T})/(\lambda - M)`.

    Parameters
    ----------
    lipschitz, smoothness : float
        L and M, for the loss without weight decay. They must hold on the whole
        space, even if the run is projected.
    weight_decay, inverse_temperature : float
        λ > 0, and β on the mean loss.
    n : int or array of int
        The sample size.
    batch_size : int or None
        k, or `None` for the full batch.
    step_size : float
        η. The paper's form needs η < 1. SGLD also needs ηλ < 1, or ηλ ≤ 1 for the
        sharpened form.
    steps : int or array of int
        T, which may be ``math.inf``.
    dim : int
        d, the number of weights.
    initial_moment : float, optional
        σ₁, the mean norm of the starting point.
    continuous : bool, optional
        Bound the diffusion that draws a new batch after each time η.
    sharp : bool, optional
        Give the sharpened form.
    substeps : int, optional
        Euler steps on each batch (Remark 3.6). Then η / `substeps` replaces η in
        D, under the square root, and in the condition on ηλ.
    domain_radius : float, optional
        The run is projected onto a closed *convex* set whose points have at most
        this norm (Remark 3.7, corrected). It replaces σ₁ if it is larger.
    noise_covariance : array of shape (dim, dim), optional
        A *non-singular* covariance of the noise (Remark 3.8, corrected). Then β is
        divided by the least eigenvalue in the contraction constants, and by the
        mean eigenvalue in the discretisation error.

    Returns
    -------
    Bound
        For the last iterate, with the shapes of `n` and `steps` broadcast together.

    Raises
    ------
    HypothesisError
        If there is no weight decay, the step is too long, or a direction has no noise.

    Examples
    --------
    >>> setting = dict(
    ...     lipschitz=1, smoothness=2, weight_decay=1, inverse_temperature=1, dim=1,
    ...     n=1000, batch_size=10, step_size=0.01, steps=math.inf, continuous=True,
    ... )
    >>> print(sgld_lipschitz(**setting))
    35.6 (Farghly-Rebeschini Theorem 3.1)
    >>> print(sgld_lipschitz(**setting, sharp=True))
    0.0325 (Farghly-Rebeschini Theorem 3.1, sharpened)
    """
    lipschitz = constant("lipschitz", lipschitz)
    smoothness = constant("smoothness", smoothness)
    decay = number("weight_decay", weight_decay, at_least=0)
    step_size = number("step_size", step_size, above=0)
    moment = number("initial_moment", initial_moment, at_least=0)
    dim = integer("dim", dim)
    substep = step_size / integer("substeps", substeps)
    n, steps = sizes_and_steps(n, steps)
    batch = check_batch_size(batch_size, n)
    if continuous and (substeps != 1 or domain_radius is not None):
        raise ValueError(
            "continuous=True takes neither substeps nor domain_radius, got "
            f"substeps={substeps} and domain_radius={domain_radius}"
        )
    if domain_radius is not None:
        moment = max(moment, number("domain_radius", domain_radius, at_least=0))

    beta = noise_level(inverse_temperature)
    least_noise, mean_noise = noise_spectrum(noise_covariance, dim)
    coldest = noise_level(beta / least_noise)
    require(decay > 0, "needs weight_decay > 0, but weight_decay is 0")
    require(
        sharp or step_size < 1,
        f"needs step_size < 1, but step_size is {step_size:.10g}",
    )
    limit = substeps / decay
    require(
        continuous or step_size < limit or (sharp and step_size == limit),
        f"needs step_size {'<=' if sharp else '<'} "
        f"{'1' if substeps == 1 else 'substeps'} / weight_decay = {limit:.10g}, "
        f"but step_size is {step_size:.10g}",
    )

    constants = lipschitz_constants(
        lipschitz=lipschitz,
        smoothness=smoothness,
        weight_decay=decay,
        inverse_temperature=coldest,
    )
    # Within one Euler step the gradient moves by drift * step + noise * sqrt(step * d).
    drift = (smoothness + decay) * (decay * moment + 2 * lipschitz)
    noise = (smoothness + decay) * 2 * math.sqrt(2 * mean_noise / beta)
    root = math.sqrt(substep * dim)
    time = step_size * steps

    if sharp:
        error = 0 if continuous else drift * substep + noise * root
        log_push = log(2 * lipschitz * (lipschitz / n + error))
        log_gain = _log_sharp_gain(constants, time, decay - smoothness)
        return Bound.from_log(log_product(log_push, log_gain), SHARP)
    if continuous:
        push = lipschitz * batch / n
    else:
        push = (lipschitz + drift + noise) * (batch / n + root)
    log_gain = _log_paper_gain(constants, time, (n - batch) / n)
    return Bound.from_log(log_product(log(2 * lipschitz * push), log_gain), NAME)


def _log_paper_gain(constants: LipschitzConstants, time: Array, missed: Array) -> Array:
    """Return log(2 max(c1, 1) H), given the chance that a batch misses an example."""
    log_c1, log_relaxation = (constants.log10[c] * math.log(10) for c in ("c1", "C1"))
    log_horizon = np.logaddexp(log_relaxation, 0) - log(missed)
    return math.log(2) + max(log_c1, 0) + np.minimum(log(time), log_horizon)


def _log_sharp_gain(constants: LipschitzConstants, time: Array, pull: float) -> Array:
    """Return log(Gamma). Shared noise contracts at the rate `pull`, if positive."""
    log_phi0, log_rate = (constants.log10[c] * math.log(10) for c in ("phi0", "rate"))
    reflected = math.log(2) - log_phi0 + log_memory(-log_rate, time)
    if pull > 0:
        return np.minimum(reflected, log_memory(-math.log(pull), time))
    return reflected


def _bound(case: Case, sharp: bool = False) -> Bound:
    # Between two projections the diffusion of the proof leaves the domain.
    run, domain = case.description, case.domain
    bound = sgld_lipschitz(
        lipschitz=(lipschitz := case.training("lipschitz", everywhere=True)),
        smoothness=case.training("smoothness"),
        **langevin_run(case),
        weight_decay=run.weight_decay,
        initial_moment=initial_norm(case),
        domain_radius=None if domain is None else domain.reach(case.dim),
        noise_covariance=run.noise_covariance,
        sharp=sharp,
    )
    if case.scores_training_loss:
        return bound
    return rescored(bound, case, "lipschitz", lipschitz)


THEOREM = Theorem(
    NAME,
    _bound,
    quantity=STABILITY,
    algorithms={"SGLD"},
    supports=CLASSICAL,
    hypotheses="a Lipschitz, smooth loss, weight decay, a short constant step and "
    "the last iterate",
)
SHARPENED = replace(THEOREM, name=SHARP, bound=partial(_bound, sharp=True))
