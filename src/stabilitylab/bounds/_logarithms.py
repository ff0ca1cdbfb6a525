"""Arithmetic on the logarithms of bounds, which floating point may not hold."""

from typing import Any

import numpy as np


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
