"""SGLD on a smooth, dissipative loss: Farghly and Rebeschini's Theorem 4.1."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import integer, number, require, within_floating_point
from ..contraction.dissipative import dissipative_constants
from ._bound import Bound
from ._case import Case
from ._hypotheses import CLASSICAL, initial_norm, langevin_run
from ._inputs import check_batch_size, constant, noise_level, sizes_and_steps
from ._logarithms import log, log_memory
from .theorem import STABILITY, Theorem

NAME = "Farghly-Rebeschini Theorem 4.1"
SHARP = f"{NAME}, sharpened"
_EXTREME = "inverse_temperature, weight_decay, the start or a constant of the loss"


@within_floating_point(_EXTREME)
def sgld_dissipative(
    *,
    smoothness: float,
    dissipativity: tuple[float, float],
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
) -> Bound:
    r"""Bound SGLD's uniform stability on a dissipative loss (Theorem 4.1).

    The loss need be neither convex nor Lipschitz. With
    :math:`H = \min\{\eta T, (C_4 + 1)\,n/(n - k)\}`, Farghly and Rebeschini's form is

    .. math::

        \varepsilon \le C_5 H \frac{k}{n\sqrt\eta} \ \text{ in continuous time,}\qquad
        \varepsilon \le C_6 H \Bigl(\frac{k}{n\sqrt\eta} + \sqrt\eta\Bigr)
        \ \text{ for SGLD.}

    The constants, from `contraction.dissipative_constants`, are ours. So is the
    sharpened form, which has no factor k and stays finite as η tends to 0:

    .. math::

        \varepsilon \le K C_4 (1 - e^{-\eta T/C_4}) (A/n + 2B\sqrt\eta),

    without the term in B in continuous time.

    Parameters
    ----------
    smoothness : float
        M, for each example's loss. The run has no further weight decay.
    dissipativity : (float, float)
        (m, b), with :math:`\langle \nabla f(w, z), w \rangle \ge m|w|^2 - b`.
    inverse_temperature : float
        β on the mean loss.
    n : int or array of int
        The sample size.
    batch_size : int or None
        k, or `None` for the full batch.
    step_size : float
        η. The paper's form needs η ≤ 1. SGLD also needs η ≤ m / (2 M²), which
        corrects the paper's η ≤ 1 / (2 m).
    steps : int or array of int
        T, which may be ``math.inf``.
    dim : int
        d, the number of weights.
    initial_moment : float, optional
        σ₄, the mean *fourth* power of the norm of the starting point.
    continuous : bool, optional
        Bound the diffusion that draws a new batch after each time η.
    sharp : bool, optional
        Give the sharpened form.
    substeps : int, optional
        Euler steps on each batch. Then η / `substeps` replaces η in the added
        square root and in the limit m / (2 M²).

    Returns
    -------
    Bound
        For the last iterate, with the shapes of `n` and `steps` broadcast together.

    Raises
    ------
    HypothesisError
        If a constant is `None`, there is no noise, or the step is too long.

    Examples
    --------
    >>> setting = dict(
    ...     smoothness=1, dissipativity=(1, 0), inverse_temperature=1, dim=1,
    ...     n=1000, batch_size=10, step_size=1e-4, steps=10_000, continuous=True,
    ... )
    >>> print(sgld_dissipative(**setting))
    135 (Farghly-Rebeschini Theorem 4.1)
    >>> print(sgld_dissipative(**setting, sharp=True))
    0.128 (Farghly-Rebeschini Theorem 4.1, sharpened)
    """
    step_size = number("step_size", step_size, above=0)
    substep = step_size / integer("substeps", substeps)
    n, steps = sizes_and_steps(n, steps)
    batch = check_batch_size(batch_size, n)
    if continuous and substeps != 1:
        raise ValueError(f"continuous=True takes no substeps, got substeps={substeps}")
    require(
        dissipativity is not None, "needs a dissipative loss, but dissipativity is None"
    )
    constants = dissipative_constants(
        smoothness=constant("smoothness", smoothness),
        dissipativity=dissipativity,
        inverse_temperature=noise_level(inverse_temperature),
        dim=dim,
        initial_moment=initial_moment,
    )
    limit = substeps * constants.largest_step
    require(
        continuous or step_size <= limit,
        f"needs step_size <= {'' if substeps == 1 else 'substeps * '}"
        f"m / (2 smoothness^2) = {limit:.10g}, but step_size is {step_size:.10g}",
    )
    require(
        sharp or step_size <= 1,
        f"needs step_size <= 1, but step_size is {step_size:.10g}",
    )

    logs = {name: value * math.log(10) for name, value in constants.log10.items()}
    time = step_size * steps
    euler = 0 if continuous else math.sqrt(substep)
    if sharp:
        push = constants.A / n + 2 * constants.B * euler
        return Bound.from_log(
            logs["K"] + log_memory(logs["C4"], time) + log(push), SHARP
        )
    push = batch / (n * math.sqrt(step_size)) + euler
    log_horizon = np.logaddexp(logs["C4"], 0) - log((n - batch) / n)
    log_factor = logs["C5" if continuous else "C6"]
    return Bound.from_log(
        log_factor + np.minimum(log(time), log_horizon) + log(push), NAME
    )


@within_floating_point(_EXTREME)
def _bound(case: Case, sharp: bool = False) -> Bound:
    # Apply the theorem to the loss plus its weight decay. Of the scored loss the proof
    # uses only |grad f(w)| <= |grad f(0)| + M |w|, and the decay changes no grad f(0).
    run, domain = case.description, case.domain
    known, decay = case.constants(run.loss, everywhere=True), run.weight_decay
    if known.dissipativity is None and known.lipschitz is not None and decay > 0:
        dissipativity = (decay / 2, np.float64(known.lipschitz) ** 2 / 2 / decay)
        require(decay / 2 > 0, "needs weight_decay > 0, but half of it rounds to 0")
    else:
        slope, offset = case.training("dissipativity")
        dissipativity = (slope + decay, offset)
    require(case.scores_training_loss, "covers the training loss, but loss is another")
    covariance = run.noise_covariance
    require(
        covariance is None or np.array_equal(covariance, np.eye(case.dim)),
        "needs standard normal noise, but noise_covariance is not the identity",
    )
    require(
        domain is None or domain.contains(np.zeros(case.dim)),
        f"needs a domain that contains the origin, but it is {domain}",
    )
    return sgld_dissipative(
        smoothness=case.training("smoothness") + decay,
        dissipativity=dissipativity,
        **langevin_run(case),
        initial_moment=initial_norm(case) ** 4,
        sharp=sharp,
    )


THEOREM = Theorem(
    NAME,
    _bound,
    quantity=STABILITY,
    algorithms={"SGLD"},
    supports=CLASSICAL,
    hypotheses="a smooth, dissipative objective, standard normal noise, a short "
    "constant step and the last iterate",
)
SHARPENED = replace(THEOREM, name=SHARP, bound=partial(_bound, sharp=True))
