"""Bounded gradients plus noise are stable, for any model and any rule (chapter 14)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erf, ndtr, ndtri

from ..common.arithmetic import last_true
from ..common.checks import Array, HypothesisError, number, require
from ._bound import Bound
from ._case import Case
from ._hypotheses import CLASSICAL, bounded_difference, coldest_direction
from ._inputs import (
    Schedule,
    broadcast,
    check_batch_size,
    constant,
    error_rates,
    noise_levels,
    per_step,
    require_single,
    sizes_and_steps,
)
from ._logarithms import log, log_product, log_saturation
from ._privacy import Releases
from .theorem import STABILITY, Theorem

NAME = "Noisy gradient"


@dataclass(frozen=True, eq=False)
class NoisyGradientBound(Bound):
    """A `Bound` on uniform stability that also gives privacy, and maps the errors.

    Attributes
    ----------
    total_variation : float or ndarray
        An upper bound on the total variation distance between the laws of the whole
        run on any two neighbouring samples.
    """

    total_variation: Any
    _shift: Array = field(repr=False)
    _full_batch: Any = field(repr=False)
    _plan: tuple[Array, ...] = field(repr=False)  # log (k μ_t)², n, k and the steps.

    def test_error(self, training_error: ArrayLike) -> Any:
        r"""Bound the mean test error, given the mean training error :math:`p`.

        .. math::

            \Phi(\Phi^{-1}(p) + \mu) \ \text{ at the full batch,}\qquad
            \sin^2 \min\{\pi/2, \arcsin\sqrt p + \arccos A\} \ \text{ otherwise.}

        Both errors are of a loss in [0, 1], and both are means over samples and runs,
        so this says nothing of one model. The result is a float, or an array with the
        shapes of `training_error` and the bound broadcast together.
        """
        error, distance = broadcast(
            training_error=error_rates("training_error", training_error),
            total_variation=self.total_variation,
        )
        angle = np.arcsin(np.sqrt(error)) + np.arcsin(distance)
        rotated = np.sin(np.minimum(angle, math.pi / 2)) ** 2
        with np.errstate(invalid="ignore"):  # An infinite shift allows any error.
            shifted = np.nan_to_num(ndtr(ndtri(error) + self._shift), nan=1.0)
        bound = np.maximum(np.where(self._full_batch, shifted, rotated), error)
        return bound if bound.ndim else float(bound)

    def epsilon(self, delta: float) -> Any:
        r"""Bound the ε for which the run is (ε, δ)-differentially private.

        .. math:: p' \le e^\varepsilon p + \delta

        holds for every event, when one row is *replaced* by another. At the full batch
        no smaller ε holds for every loss. With mini-batches it comes from the moments
        of the ratio of densities (chapter 14). The result has the shape of the bound.
        """
        delta = number("delta", delta, above=0, below=1)
        found = self._for_each_run(lambda releases: releases.epsilon(delta))
        return np.where(self.total_variation <= delta, 0.0, found)[()]

    def delta(self, epsilon: float) -> Any:
        """Bound the δ for which the run is (ε, δ)-private, the inverse of `epsilon`."""
        epsilon = number("epsilon", epsilon, at_least=0)
        found = self._for_each_run(lambda releases: releases.delta(epsilon))
        return np.minimum(found, self.total_variation)[()]

    def _for_each_run(self, account: Callable[[Releases], float]) -> Array:
        log_squares, *sizes = self._plan
        found = np.empty(np.shape(self.value))
        for place in np.ndindex(found.shape):
            n, k, steps = (each[place].item() for each in sizes)
            shifts = np.exp(np.minimum(log_squares / 2, 300)) / k
            found[place] = account(Releases.of(shifts, steps, k / n))
        return found


def noisy_gradient(
    *,
    gradient_difference: float,
    inverse_temperature: Schedule,
    n: ArrayLike,
    batch_size: int | None,
    step_size: Schedule,
    steps: ArrayLike,
    loss_range: float = 1,
) -> NoisyGradientBound:
    r"""Bound the uniform stability of any rule that sees only noisy gradients.

    One replaced example moves the mean of step t's noisy gradient by at most
    :math:`\mu_t = (G/k)\sqrt{\eta_t\beta_t/2}` standard deviations. Then
    :math:`\varepsilon \le B \cdot \mathrm{TV}`, where at the full batch

    .. math:: \mathrm{TV} \le 2\Phi(\mu/2) - 1, \qquad \mu^2 = \sum_t \mu_t^2,

    and with fresh batches of a share :math:`q = k/n < 1` of the rows

    .. math::

        \mathrm{TV} \le \sqrt{1 - A^2}, \qquad A = \prod_t (1 - h_t), \\
        h_t = \min\Bigl\{q\,(1 - e^{-\mu_t^2/8}),\
        \frac{q^2\,(e^{\mu_t^2} - e^{\mu_t^2/2})}{4\,(1 - q)}\Bigr\}.

    The loss need be neither convex nor smooth. Momentum, Adam, projection and
    averaging are covered. Shuffled epochs and batch normalisation are not.

    Parameters
    ----------
    gradient_difference : float
        G, the greatest distance between two examples' gradients at the same weights.
        Clipping each to norm C gives G = 2C.
    inverse_temperature, step_size : float, sequence or callable
        β on the mean loss, and η. Each is a constant, its values in order, or a
        function of t = 1, 2, ... Neither may depend on the sample.
    n : int or array of int
        The sample size.
    batch_size : int or None
        k, or `None` for the full batch.
    steps : int or array of int
        The number of steps. It may be ``math.inf`` if η and β are constant.
    loss_range : float, optional
        B, the most that the *scoring* loss of one example varies over the weights.
        The training loss may be unbounded.

    Returns
    -------
    Bound
        With the shapes of `n` and `steps` broadcast together. It also has
        ``.total_variation``, the bound on TV, and ``.test_error(training_error)``,
        which bounds the mean test error of a loss in [0, 1] from its mean training
        error. Both means are over samples and runs. ``.epsilon(delta)`` and
        ``.delta(epsilon)`` give the run's differential privacy.

    Raises
    ------
    HypothesisError
        If a step has no noise.

    Examples
    --------
    >>> bound = noisy_gradient(
    ...     gradient_difference=2, inverse_temperature=100, n=1500, batch_size=50,
    ...     step_size=0.5, steps=1000,
    ... )
    >>> round(bound.value, 3), round(bound.test_error(0.1), 3)
    (0.109, 0.174)
    >>> print(f"{bound.epsilon(delta=1e-5):.1f}")
    1.2
    """
    loss_range = constant("loss_range", loss_range)
    difference = constant("gradient_difference", gradient_difference)
    n, steps = sizes_and_steps(n, steps)
    batch = check_batch_size(batch_size, n)
    log_exposure = log(per_step("step_size", step_size, steps)) - math.log(2)
    log_exposure = log_exposure + log(noise_levels(inverse_temperature, steps))

    log_shift, log_distance = np.empty(n.shape), np.empty(n.shape)
    for size in np.unique(n):
        chosen = n == size
        k, times = batch[chosen][0], steps[chosen]
        log_squares = 2 * (log(difference) - math.log(k)) + log_exposure
        log_shift[chosen] = _log_total(log_squares, times) / 2
        if k == size:
            log_distance[chosen] = _log_gaussian_distance(log_shift[chosen])
        else:
            log_lost = _log_total(_log_lost_affinity(log_squares, k / size), times)
            log_distance[chosen] = log_saturation(math.log(2) + log_lost) / 2

    bound = Bound.from_log(log(loss_range) + log_distance, NAME)
    distance, shift = (Bound.from_log(x, NAME).value for x in (log_distance, log_shift))
    plan = 2 * log(difference) + log_exposure, n, batch, steps
    return NoisyGradientBound(
        bound.value, bound.log10, NAME, distance, shift, batch == n, plan
    )


def noise_for_stability(
    target: float,
    *,
    gradient_difference: float,
    n: int,
    batch_size: int | None,
    step_size: Schedule,
    steps: int,
    loss_range: float = 1,
) -> float:
    """Return the largest inverse temperature at which `noisy_gradient` meets `target`.

    This is the least constant noise that the guarantee allows.

    Parameters
    ----------
    target : float
        The uniform stability to guarantee, which also bounds the expected gap.
    gradient_difference, n, batch_size, step_size, steps, loss_range
        As for `noisy_gradient`, with single numbers for `n` and `steps`.

    Returns
    -------
    float
        A value whose bound is at most `target`, within a billionth of one whose bound
        is not. It is ``math.inf`` if the target is met however little noise there is.

    Raises
    ------
    ValueError
        If no amount of noise is enough, as for infinitely many steps.

    Examples
    --------
    >>> round(noise_for_stability(
    ...     0.1, gradient_difference=2, n=1500, batch_size=None, step_size=1, steps=30
    ... ))
    2369
    """
    target = number("target", target, above=0)
    require_single(n=n, steps=steps)
    sizes = per_step("step_size", step_size, sizes_and_steps(n, steps)[1])

    def bound(log_beta: float) -> float:
        return noisy_gradient(
            gradient_difference=gradient_difference,
            inverse_temperature=math.exp(log_beta),
            n=n,
            batch_size=batch_size,
            step_size=sizes,
            steps=steps,
            loss_range=loss_range,
        ).value

    if bound(700) <= target:
        return math.inf
    if (least := bound(-700)) > target:
        raise ValueError(
            f"target must be at least {least:.3g}, the bound for steps = {steps} with "
            f"any amount of noise, got {target:g}"
        )
    return math.exp(last_true(lambda x: bound(x) <= target, -700, 700, halvings=41))


def _log_total(log_terms: Array, steps: Array) -> Array:
    """Return the log of the sum of the first `steps` terms; one term is repeated."""
    if np.ndim(log_terms) == 0:
        return log_product(log_terms, log(steps))
    return np.logaddexp.accumulate(np.append(-np.inf, log_terms))[steps.astype(int)]


def _log_gaussian_distance(log_shift: Array) -> Array:
    """Return the log of the total variation between N(0, 1) and N(shift, 1)."""
    shift = np.exp(np.clip(log_shift, -50, 50))
    tiny = log_shift - math.log(2 * math.pi) / 2
    return np.where(log_shift < -50, tiny, np.log(erf(shift / math.sqrt(8))))


def _log_lost_affinity(log_square: Array, share: float) -> Array:
    """Return the log of -log(1 - h) for each step, given the log of its mu^2."""
    revealed = math.log(share) + log_saturation(log_square - math.log(8))
    growth = np.exp(np.minimum(log_square, 50))
    growth += log_saturation(log_square - math.log(2))
    hidden = 2 * math.log(share) - math.log(4 * (1 - share)) + growth
    log_h = np.minimum(revealed, hidden)
    return np.where(log_h < -50, log_h, log(-np.log1p(-np.exp(log_h))))


def _bound(case: Case) -> Bound:
    run = case.description
    # At the full batch, sub-steps keep the total time.
    require(
        run.substeps == 1 or run.is_full_batch(case.n),
        f"needs a fresh batch for each gradient, but substeps is {run.substeps}",
    )
    try:
        difference = bounded_difference(case)
    except HypothesisError as lack:
        raise HypothesisError(f"{lack}; clip= would bound them") from None
    return noisy_gradient(
        gradient_difference=difference,
        loss_range=case.scoring("loss_range"),
        inverse_temperature=coldest_direction(case),
        n=case.n,
        batch_size=run.batch_size,
        step_size=case.step_size,
        steps=run.steps,
    )


THEOREM = Theorem(
    NAME,
    _bound,
    quantity=STABILITY,
    algorithms={"SGLD"},
    supports=CLASSICAL | {"clip", "rule", "temperature_schedule", "direction"},
    hypotheses="noise at every step, a bounded scoring loss, and gradients that are "
    "clipped or differ boundedly between examples",
)
