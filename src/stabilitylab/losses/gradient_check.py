"""Compare a gradient with finite differences of its loss.

Rounding and kinks spoil a finite difference, so one that disagrees proves nothing. A
gradient is refused only if no step length bears it out, and two agree on another slope.
"""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..common.checks import Array
from ..domains import Domain
from ._user import Loss
from .base import BaseLoss

_PROBES = 5
# Long steps suit a loss computed in float32, and short ones a loss with kinks.
_STEPS = (1e-5, 1e-3, 1e-2, 1e-7, 1e-1, 1e-9, 1e-4, 1e-6)
_TOLERANCE = 2e-3


def check_gradient(
    loss: BaseLoss, w: Array, data: Array, domain: Domain | None = None
) -> None:
    """Refuse a `Loss` whose gradient is wrong at some points of `domain` near `w`."""
    if not (isinstance(loss, Loss) and loss.is_gradient):
        return
    probe = np.random.default_rng(0)  # Its own stream: checks never alter results.
    batches = data[probe.integers(len(data), size=(_PROBES, 3))]
    ends = w + 0.4 * probe.standard_normal((2, _PROBES, loss.dimension(data)))
    if domain is not None:  # It is convex, so it holds all between two ends.
        ends = domain.project(ends)
    points, arms = ends.mean(axis=0), (ends[1] - ends[0]) / 2
    with np.errstate(all="ignore"):
        # An exception at w is a fault, but a probe may land where no run ever goes.
        loss.mean_gradient(np.atleast_2d(w), batches[:1])
        loss.values(np.atleast_2d(w), batches[:1])
        loss = nan_where_undefined(loss)
        # One call for all, which shows up a vectorised gradient that mixes runs.
        gradients = loss.mean_gradient(points, batches)
        finite = np.isfinite(gradients).all(axis=1)
        if not finite.any() and np.isfinite(loss.values(points, batches)).all():
            raise _disagreement(points[0], "it is not finite")
        for index in np.flatnonzero(finite & arms.any(axis=1)):
            batch = batches[[index]]
            _check_slope(loss, points[index], arms[index], batch, gradients[index])


def nan_where_undefined(loss: BaseLoss) -> BaseLoss:
    """Return a loss for checks to probe, which gives NaN where `loss` raises."""
    if not isinstance(loss, Loss) or loss.vectorized:
        return loss
    gradient = loss.gradient and _or_nan(loss.gradient, (loss.dim,))
    return replace(loss, value=_or_nan(loss.value, ()), gradient=gradient)


def _or_nan(function: Callable[..., Any], shape: tuple[int, ...]) -> Any:
    def attempt(w: Array, z: Array) -> Any:
        try:
            return function(w, z)
        except (ArithmeticError, ValueError):  # As from math.exp and math.log.
            return np.full(shape, np.nan)

    return attempt


def _check_slope(
    loss: BaseLoss, point: Array, arm: Array, batch: Array, gradient: Array
) -> None:
    """Check the slope at `point`, going no further from it than `arm` either way."""
    length = float(np.linalg.norm(arm))
    direction = arm / length
    claimed = float(gradient @ direction)
    found = []
    for step in np.multiply(_STEPS, min(1, length / max(_STEPS))):
        values = loss.values(point + np.outer([step, -step], direction), batch)
        slope = np.mean(values[0] - values[1]) / (2 * step)
        if abs(slope - claimed) <= _TOLERANCE * np.abs(gradient).max():
            return
        found.append((step, slope, _rounding(values) / step))
    for (_, slope, error), (_, longer, _) in itertools.pairwise(sorted(found)):
        if abs(slope - longer) + error < abs(slope - claimed) / 10:
            raise _disagreement(
                point,
                f"it gives a slope of {claimed:.6g} in a direction where finite "
                f"differences give {longer:.6g}",
            )


def _rounding(values: Array) -> float:
    """Return the error to expect in `values`, which may be differences from 1."""
    single = np.array_equal(values, values.astype(np.float32))
    return (2e-7 if single else 1e-15) * max(np.abs(values).max(), 1)


def _disagreement(point: Array, how: str) -> ValueError:
    return ValueError(
        "the loss's gradient disagrees with its value: near w = "
        f"{np.array2string(point, precision=3, threshold=6)} {how}. A vectorised "
        "gradient must be, for each run alone, the mean over its batch. If it is "
        "meant to be some other direction, say is_gradient=False."
    )
