"""Checks of the arguments that several formulas share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..common.checks import (
    Array,
    HypothesisError,
    counts,
    covariance_matrix,
    finite_array,
    number,
    require,
    require_fits,
)
from ..training.noise import spectrum
from ._bound import Bound

Schedule = float | Sequence[float] | Array | Callable[[int], float]

MEANINGS = {
    "lipschitz": "a Lipschitz loss",
    "smoothness": "a smooth loss",
    "strong_convexity": "a convex loss",
    "dissipativity": "a dissipative loss",
    "loss_range": "a bounded loss",
    "gradient_range": "a loss whose gradient varies boundedly over the weights",
    "gradient_difference": "a loss whose gradients differ boundedly between examples",
}


def constant(name: str, value: Any) -> float:
    """Check a constant of the loss. `None`, for a loss without one, fails a theorem."""
    require(value is not None, f"needs {MEANINGS[name]}, but {name} is None")
    return number(name, value, at_least=0)


def sizes_and_steps(n: Any, steps: Any) -> tuple[Array, Array]:
    """Check `n` (from 1) and `steps` (from 0, or inf), and broadcast them together."""
    n = counts("n", n)
    steps = counts("steps", steps, at_least=0, infinite=True)
    n, steps = broadcast(n=n, steps=steps)
    return n, steps


def broadcast(**arrays: Any) -> list[Array]:
    """Give the named arguments one shape, or say which shapes disagree."""
    try:
        return list(np.broadcast_arrays(*arrays.values()))
    except ValueError:
        shapes = " and ".join(str(np.shape(array)) for array in arrays.values())
        raise ValueError(
            f"{' and '.join(arrays)} must broadcast together, got shapes {shapes}"
        ) from None


def check_batch_size(batch_size: Any, n: Array) -> Array:
    """Return the batch size for each `n`; `None` is the full batch."""
    if batch_size is None:
        return n
    size = counts("batch_size", batch_size)
    if size.ndim > 0:
        raise ValueError(f"batch_size must be one number or None, got {batch_size!r}")
    if np.any(size > n):
        raise ValueError(f"batch_size must be at most n = {n.min():g}, got {size:g}")
    return np.broadcast_to(size, n.shape)


def log_confidence(failure_probability: Any) -> float:
    """Return ln(1/δ), for a δ strictly between 0 and 1."""
    delta = number("failure_probability", failure_probability, above=0, below=1)
    return -math.log(delta)


def log_stability(stability: Any) -> Any:
    """Return the natural logarithm of a `Bound`, a number or an array of them."""
    if not isinstance(stability, Bound):
        values = finite_array("stability", stability)
        if (values < 0).any():
            raise ValueError(f"stability must be at least 0, got {values.min():g}")
        stability = Bound.from_value(values, "given")
    return stability.log10 * math.log(10)


def error_rates(name: str, value: Any) -> Array:
    """Check a number from 0 to 1, or an array of them."""
    rates = finite_array(name, value)
    outside = (rates < 0) | (rates > 1)
    if outside.any():
        raise ValueError(f"{name} must be from 0 to 1, got {rates[outside][0]:g}")
    return rates


def noise_level(inverse_temperature: Any) -> float:
    """Check the inverse temperature of a theorem that rests on the noise."""
    beta = number("inverse_temperature", inverse_temperature, above=0, infinite=True)
    require(beta < np.inf, "needs noise, but inverse_temperature is inf")
    return beta


def noise_levels(inverse_temperature: Schedule, steps: Array) -> Array:
    """Check the same for a schedule, and return it as `per_step` does."""
    if not callable(inverse_temperature) and np.ndim(inverse_temperature) == 0:
        return np.asarray(noise_level(inverse_temperature))
    betas = per_step("inverse_temperature", inverse_temperature, steps, infinite=True)
    if len(betas):
        noise_level(betas.min())
        noise_level(betas.max())
    return betas


def require_short_for_decay(longest: float, weight_decay: float) -> None:
    """Refuse a step with which the weight decay would overshoot zero."""
    if float(longest) * weight_decay > 1:
        raise HypothesisError(
            f"needs step_size <= 1 / weight_decay = {1 / weight_decay:.10g}, but "
            f"step_size reaches {longest:.10g}"
        )


def require_single(**arguments: Any) -> None:
    """Refuse an array where a planner needs one number."""
    for name, value in arguments.items():
        if np.ndim(value) > 0:
            raise ValueError(f"{name} must be a single number, got {value!r}")


def noise_spectrum(noise_covariance: Any, dim: int) -> tuple[float, float]:
    """Return the least and the mean eigenvalue of a non-singular covariance."""
    if noise_covariance is None:
        return 1.0, 1.0
    matrix = covariance_matrix("noise_covariance", noise_covariance)
    if matrix.shape != (dim, dim):
        raise ValueError(
            f"noise_covariance must have shape ({dim}, {dim}), got {matrix.shape}"
        )
    eigenvalues = spectrum(matrix)[0]
    require(
        eigenvalues[0] > 0,
        "needs noise in every direction, but noise_covariance is singular",
    )
    return float(eigenvalues[0]), float(eigenvalues.mean())


def per_step(
    name: str, schedule: Schedule, steps: Array, *, infinite: bool = False
) -> Array:
    """Return a constant as a 0-D array, or a schedule's values up to max(steps)."""
    if not callable(schedule) and np.ndim(schedule) == 0:
        return np.asarray(number(name, schedule, at_least=0))
    if np.isinf(steps).any():
        raise ValueError(f"steps may be inf only when {name} is one number")
    last = int(steps.max(initial=0))
    if callable(schedule):
        require_fits(f"a schedule of {last} steps", last, f"give a constant {name}")
        schedule = [schedule(t) for t in range(1, last + 1)]
    values = finite_array(name, schedule, infinite=infinite)
    if values.ndim != 1 or len(values) < last:
        raise ValueError(
            f"{name} must hold one number for each of the {last} steps, "
            f"got shape {values.shape}"
        )
    if (values < 0).any():
        raise ValueError(f"{name} must be at least 0, got {values.min():g}")
    return values[:last]


def running_total(terms: Array, steps: Array) -> Array:
    """Return the sum of the first `steps` terms, for each entry of `steps`."""
    return np.concatenate([[0.0], np.cumsum(terms)])[steps.astype(int)]
