"""A sum and a search that keep their accuracy at any size."""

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


def last_true(
    holds: Callable[[Any], Any], true: Any, false: Any, *, halvings: int = 100
) -> Any:
    """Bisect between a point at which `holds` is true and one at which it is not.

    The result is the last point found at which it is true. Arrays are searched at once.
    """
    for _ in range(halvings):
        middle = (true + false) / 2
        if np.all((middle == true) | (middle == false)):
            break
        found = holds(middle)
        true, false = np.where(found, middle, true), np.where(found, false, middle)
    return true
