"""Sums, logarithms and searches that keep their accuracy at any size."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .checks import Array


def geometric_sum(decay: Any, count: Any) -> Array:
    """Return 1 + a + ... + a^(count - 1) for a = 1 - decay, accurately near a = 1."""
    with np.errstate(all="ignore"):
        slow = -np.expm1(count * np.log1p(-np.float64(decay)))
        fast = 1 - np.float64(1 - decay) ** count
        return np.where(decay == 0, count, np.where(decay < 1, slow, fast) / decay)


def log(value: Any) -> Any:
    """Return the natural logarithm, which is -inf at zero without a warning."""
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(value, dtype=float))


def log_product(*logs: Any) -> Any:
    """Add the logarithms of factors, taking zero times infinity to be zero."""
    terms = np.array(np.broadcast_arrays(*logs), dtype=float)
    vanishes = np.isneginf(terms).any(axis=0)
    return np.where(vanishes, -np.inf, terms).sum(axis=0)


def log_memory(log_horizon: float, time: Any) -> Any:
    """Return the log of ``C (1 - exp(-time / C))``, given ``log_horizon = log C``.

    This is how much of `time` a process remembers if it forgets at rate 1/C. It is
    about `time` at first and tends to C, and `time` may be 0 or inf.
    """
    log_ratio = log(time) - log_horizon
    return np.where(log_ratio < -50, log(time), log_horizon + log_saturation(log_ratio))


def log_saturation(log_x: Any) -> Any:
    """Return the log of ``1 - exp(-x)``, given the log of any x from 0 to inf."""
    x = np.exp(np.clip(log_x, -50, 50))
    return np.where(log_x < -50, log_x, np.log(-np.expm1(-x)))


def last_true(holds: Callable[[Any], Any], true: Any, false: Any) -> Any:
    """Bisect between a point at which `holds` is true and one at which it is not.

    The result is the last point found at which it is true. Arrays are searched at once.
    """
    for _ in range(100):
        middle = (true + false) / 2
        if np.all((middle == true) | (middle == false)):
            break
        found = holds(middle)
        true, false = np.where(found, middle, true), np.where(found, false, middle)
    return true
