"""A computable bound on the stability of non-convex SGLD (chapter 10)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import erf

from ...common.checks import Array, number, require, within_floating_point
from .._bound import Bound
from .._inputs import (
    Schedule,
    check_batch_size,
    per_step,
    running_total,
    sizes_and_steps,
)
from .chain import Chain
from .grid import discretise
from .schedule import noiseless_distances, scheduled_costs
from .solve import costs_at

NAME = "Certificate"
_COMPUTED = "comparison chain"
_NO_GRID = "closed form, because the noise is too small for a grid to resolve"
_TOO_FINE = "closed form, because the schedule is too long for a grid at this noise"
_UNTRUSTED = "closed form, because the chain mixes too slowly to solve reliably"


@dataclass(frozen=True, eq=False)
class Certificate(Bound):
    """A `Bound` on uniform stability, with bounds on two distances between laws.

    Attributes
    ----------
    wasserstein : float or ndarray
        An upper bound on W1 between the laws of the last iterate on any two
        neighbouring samples.
    total_variation : float or ndarray
        An upper bound on their total variation distance, and so on the expected gap
        of any score in [0, 1], such as accuracy. It covers one iterate, not the path.
    method : str
        ``"comparison chain"``, or ``"closed form, because ..."`` where the numerics
        could not be trusted and a looser bound stands in. For arrays, every method
        that was used, separated by semicolons.
    """

    wasserstein: Any
    total_variation: Any
    method: str

    def __str__(self) -> str:
        if self.method == _COMPUTED:
            return super().__str__()
        return f"{super().__str__()} [{self.method}]"


def certificate(
    *,
    lipschitz: float,
    smoothness: float,
    weight_decay: float,
    inverse_temperature: float,
    n: Any,
    batch_size: int | None,
    step_size: Schedule,
    steps: Any,
    gradient_range: float | None = None,
    gradient_modulus: Callable[[Any], Any] | None = None,
    loss_range: float | None = None,
    gradient_difference: float | None = None,
) -> Certificate:
    r"""Bound the uniform stability of SGLD by a one-dimensional Markov chain.

    The loss need not be convex, and the bound holds in every dimension. From
    :math:`R_0 = 0`, the chain moves to

    .. math:: (1 - \eta\lambda) R_t + \eta \min\{M R_t, \omega, \Delta(R_t)\},

    adds :math:`\eta G/k` with probability :math:`k/n`, and runs a Brownian motion of
    variance :math:`8\eta/\beta` that is absorbed at 0. Then

    .. math::
        \varepsilon \le E \min(L R_T, B), \quad W_1 \le E R_T, \quad
        \mathrm{TV} \le P(R_T > 0).

    Parameters
    ----------
    lipschitz, smoothness : float
        :math:`L` and :math:`M`, for the loss without weight decay.
    weight_decay : float
        :math:`\lambda > 0`.
    inverse_temperature : float
        :math:`\beta`, on the mean loss. ``math.inf`` is SGD and gets the closed form.
    n : int or array_like
        The sample size.
    batch_size : int or None
        :math:`k`; `None` is the full batch.
    step_size : float, sequence or callable
        :math:`\eta \le 1/\lambda`: a constant, the steps in order, or a function of
        t = 1, 2, ...
    steps : int or array_like
        :math:`T`, broadcast with `n`. For a constant step, ``math.inf`` gives a bound
        for all time.
    gradient_range : float, optional
        :math:`\omega`, the most that one example's gradient differs between two
        weights. The default is :math:`2L`.
    gradient_modulus : callable, optional
        A concave increasing :math:`\Delta` with
        :math:`|\nabla f(w, z) - \nabla f(w', z)| \le \Delta(|w - w'|)`. Its shape is
        checked at a few thousand distances.
    loss_range : float, optional
        :math:`B`, the most that one example's loss differs between two weights.
    gradient_difference : float, optional
        :math:`G`, the most that two examples' gradients differ at the same weights.
        The default is :math:`2L`.

    Returns
    -------
    Certificate
        Upper bounds, up to rounding error, shaped like `n` and `steps` together.

    Raises
    ------
    HypothesisError
        If there is no weight decay, the step exceeds :math:`1/\lambda`, or the
        modulus is not concave and increasing.

    Notes
    -----
    The theorem is the book's own. It covers the last iterate, fresh batches at every
    step (not shuffled epochs) and projection onto a closed convex set. The loss, the
    settings and the initial law must not depend on the training sample.

    The chain is replaced by a finite one that provably errs upwards, typically by
    under 1%. Tiny steps force a coarser grid, which costs a few percent at
    ``step_size=1e-5`` and more below. Times too late to reach step by step are bounded
    through a random later time, which can cost tens of percent.

    A schedule is followed one step at a time, for about ten seconds at most. A long one
    gets a coarser grid, and then the closed form. Its bound may fall as T grows.

    Examples
    --------
    The sigmoid loss on 400 examples, for any number of steps:

    >>> import math
    >>> bound = certificate(
    ...     lipschitz=0.25, smoothness=0.0963, gradient_range=0.25, weight_decay=0.08,
    ...     inverse_temperature=50, n=400, batch_size=8, step_size=1, steps=math.inf,
    ... )
    >>> round(bound.value, 2), round(bound.total_variation, 2), bound.method
    (0.07, 0.1, 'comparison chain')
    """
    lipschitz = number("lipschitz", lipschitz, at_least=0)
    smoothness = number("smoothness", smoothness, at_least=0)
    weight_decay = number("weight_decay", weight_decay, at_least=0)
    inverse_temperature = number(
        "inverse_temperature", inverse_temperature, above=0, infinite=True
    )
    sizes, times = sizes_and_steps(n, steps)
    schedule = per_step("step_size", step_size, times)
    if schedule.ndim == 0:
        number("step_size", step_size, above=0)
    longest = float(schedule.max(initial=0))
    batches = check_batch_size(batch_size, sizes)
    gradient_range = _at_most(2 * lipschitz, "gradient_range", gradient_range)
    gradient_difference = _at_most(
        2 * lipschitz, "gradient_difference", gradient_difference
    )
    loss_range = _at_most(math.inf, "loss_range", loss_range)
    if gradient_modulus is not None and not callable(gradient_modulus):
        raise ValueError(
            "gradient_modulus must be a function of the distance or None, got "
            f"{gradient_modulus!r}"
        )
    require(weight_decay > 0, "the certificate needs weight_decay above 0, got 0")
    require(
        longest * weight_decay <= 1,
        f"the certificate needs step_size at most 1/weight_decay = "
        f"{1 / weight_decay:g}, got {longest:g}",
    )

    # The loss changes by at most L min(r, cap) over a distance r.
    cap = loss_range / lipschitz if lipschitz > 0 and loss_range > 0 else math.inf
    results = np.zeros((*sizes.shape, 3))
    methods: set[str] = set()
    for size in np.unique(sizes):
        chosen = sizes == size
        chain = Chain(
            smoothness=smoothness,
            gradient_range=gradient_range,
            gradient_modulus=gradient_modulus,
            gradient_difference=gradient_difference,
            weight_decay=weight_decay,
            inverse_temperature=inverse_temperature,
            step_size=longest,
            n=float(size),
            batch_size=float(batches[chosen][0]),
        )
        results[chosen], used = _mean_costs(chain, schedule, times[chosen], cap)
        methods |= used

    capped, wasserstein, total_variation = np.moveaxis(results, -1, 0)
    with np.errstate(over="ignore"):
        change = lipschitz * capped if lipschitz > 0 else np.zeros(sizes.shape)
    bound = Bound.from_value(np.minimum(change, loss_range), NAME)
    if sizes.ndim == 0:
        wasserstein, total_variation = float(wasserstein), float(total_variation)
    method = "; ".join(sorted(methods)) or _COMPUTED
    return Certificate(
        bound.value, bound.log10, NAME, wasserstein, total_variation, method
    )


def _at_most(default: float, name: str, value: float | None) -> float:
    """Return an optional constant, or the `default` if that is smaller."""
    if value is None:
        return default
    return min(default, number(name, value, at_least=0, infinite=True))


@within_floating_point("weight_decay, step_size or a constant of the loss")
def _mean_costs(
    chain: Chain, schedule: Array, steps: Array, cap: float
) -> tuple[Array, set[str]]:
    """Bound E min(R, cap), E R and P(R > 0) at each time, and name the methods.

    The step size of `chain` is the longest in the schedule.
    """
    if chain.gradient_difference / chain.n == 0 or chain.step_size == 0:
        return np.zeros((len(steps), 3)), {_COMPUTED}
    scale = (chain.gradient_range + chain.gradient_difference) / chain.weight_decay
    chain.require_concave_modulus(scale * np.append(0, np.geomspace(1e-6, 10, 2000)))
    if np.all(schedule == chain.step_size):
        return _costs_of_equal_steps(chain, steps, cap)

    # A step of size 0 changes nothing.
    moves = running_total(np.sign(schedule), steps).astype(int)
    sizes = schedule[schedule > 0][: moves.max()]
    noise = chain.noise * np.sqrt(np.append(0, sizes) / chain.step_size)
    closed_form = _closed_form(noiseless_distances(chain, sizes), noise, cap)
    computed = scheduled_costs(chain, sizes, cap)
    if computed is None:
        return closed_form[moves], {_TOO_FINE}
    return np.minimum(computed, closed_form)[moves], {_COMPUTED}


def _costs_of_equal_steps(
    chain: Chain, steps: Array, cap: float
) -> tuple[Array, set[str]]:
    closed_form = _closed_form(chain.noiseless_distance(steps), chain.noise, cap)
    grid = discretise(chain)
    if grid is None:
        return closed_form, {_NO_GRID}
    nodes = grid.nodes
    costs = np.column_stack([np.minimum(nodes, cap), nodes, nodes > 0])
    computed = costs_at(grid.transitions, costs, steps)
    methods = {_COMPUTED if found else _UNTRUSTED for found in computed[:, 0] < np.inf}
    return np.minimum(computed, closed_form), methods


def _closed_form(distance: Array, noise: Any, cap: float) -> Array:
    """Bound the costs by Jensen's inequality, given the mean and the last noise."""
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        apart = np.where(distance > 0, erf(distance / (noise * math.sqrt(2))), 0)
    return np.column_stack([np.minimum(distance, cap), distance, apart])
