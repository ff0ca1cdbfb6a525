"""SGD and SGLD in closed form, when the gradient is affine in weights and example.

For `Linear` and `Quadratic` losses the output is a w_0 + sum_t b_t m_t + noise, where
m_t is the mean of batch t. Neither the coefficients nor the noise depend on the data.
"""

from typing import Any

import numpy as np

from ..common.arithmetic import geometric_sum
from ..common.checks import Array
from ..losses import Linear, Quadratic
from ..losses.base import has_formulas_of
from ..training.description import Description
from ._limits import NotExactError
from ._runs import batch_size, shares, starting_point, step_sizes
from ._samples import Samples

_SUPPORTED = (
    *("noise", "temperature_schedule", "noise_covariance"),
    *("step_schedule", "substeps", "random_start", "average"),
)


def covers(run: Description, loss: Any) -> bool:
    """Say whether a descent, and scoring by `loss`, have a closed form."""
    known = all(has_formulas_of(each, Linear, Quadratic) for each in (run.loss, loss))
    return known and run.refusal(_SUPPORTED) is None


def keeps_direction(run: Description, steps: float) -> bool:
    """Say whether all b_t have one sign, so that coupled runs never cross."""
    constant = run.constant_step
    largest = constant or step_sizes(run, steps).max(initial=0)
    return largest * _rate(run) <= run.substeps


def mean_distance(run: Description, samples: Samples, times: Array) -> Array:
    """Return the distance between the two mean outputs at each time."""
    _, total, _ = _coefficients(run, times)
    distance = np.abs(total) * np.linalg.norm(samples.own[0] - samples.own[1])
    require_bounded(distance, run, times)
    return distance / samples.n


def loss_changes(
    run: Description, samples: Samples, times: Array, loss: Any, tests: Array
) -> Array:
    """Return the change in expected loss, of shape (times, test points)."""
    n, (first, second) = samples.n, samples.own
    memory, total, squares = _coefficients(run, times)
    with np.errstate(all="ignore"):
        shift = total[:, None] * (first - second) / n
        if has_formulas_of(loss, Linear):
            return shift @ tests.T
        k = batch_size(run, n)
        centre = (samples.counts @ samples.shared + (first + second) / 2) / n
        start = starting_point(run, len(centre))
        midpoint = memory[:, None] * start + total[:, None] * centre
        # The change in the sample's variance, and so in that of a batch's mean.
        spread = (first - second) @ (first + second - 2 * centre) / n
        variance = squares * spread * (n - k) / (k * max(n - 1, 1))
        both = (shift * midpoint).sum(axis=1) + variance / 2
        return loss.curvature * (both[:, None] - shift @ tests.T)


def require_bounded(values: Array, run: Description, times: Array) -> None:
    """Refuse results, one row for each time, that have overflowed."""
    finite = np.isfinite(values).reshape(len(times), -1).all(axis=1)
    if not finite.all():
        time = times[finite.argmin()]
        size = run.constant_step or step_sizes(run, time).max(initial=0)
        raise NotExactError(
            f"The run diverges by step {time:.0f}, with step_size = {size:g}: lower "
            "step_size, or give a domain."
        )


def curvature(run: Description) -> float:
    """Return the second derivative of the loss, which is Linear or Quadratic."""
    return run.loss.curvature if has_formulas_of(run.loss, Quadratic) else 0.0


def _rate(run: Description) -> float:
    return run.weight_decay + curvature(run)


def _one_step(run: Description, size: Any) -> tuple[Array, Array]:
    """Return d and c such that a step takes w to (1 - d) w + c m + noise."""
    count, rate = run.substeps, _rate(run)
    length = size / count * geometric_sum(rate * size / count, count)
    return rate * length, (curvature(run) or -1) * length


def _coefficients(run: Description, times: Array) -> tuple[Array, Array, Array]:
    """Return a, the sum of the b_t and the sum of their squares, at each time."""
    constant = run.constant_step
    if constant is None or run.average is not False:
        return _by_recursion(run, times)
    decay, gain = _one_step(run, constant)
    if np.isinf(times[-1]) and not 0 < decay < 2:
        raise NotExactError(
            "There is no stationary law: each step must shrink the weights, but it "
            f"multiplies them by {1 - decay:g}. Give finite times."
        )
    with np.errstate(all="ignore"):
        total = geometric_sum(decay, times)
        squares = geometric_sum(decay * (2 - decay), times)
        return 1 - decay * total, gain * total, gain**2 * squares


def _by_recursion(run: Description, times: Array) -> tuple[Array, Array, Array]:
    """Follow the coefficients of the iterate and of the running weighted sum."""
    decays, gains = _one_step(run, step_sizes(run, times[-1]))
    iterate, summed = np.array([1.0, 0.0, 0.0]), np.zeros(3)
    cross = mass = 0.0  # `cross` sums the products of the two lists of b_t.
    outputs: list[Array] = []
    with np.errstate(all="ignore"):
        for t, share in enumerate(shares(run, len(decays))):
            earlier = summed / [mass, mass, mass**2] if mass else iterate
            summed = (
                summed + share * iterate * [1, 1, share] + [0, 0, 2 * share * cross]
            )
            cross, mass = cross + share * iterate[2], mass + share
            later = summed / [mass, mass, mass**2] if mass else iterate
            if t == times[len(outputs)]:
                outputs.append(earlier if run.average is True else later)
            if t < len(decays):
                keep, gain = 1 - decays[t], gains[t]
                iterate = iterate * [keep, keep, keep**2] + [0, gain, gain**2]
                cross *= keep
    memory, total, squares = np.array(outputs).T
    return memory, total, squares
