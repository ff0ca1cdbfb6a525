"""The forms that a starting point may take."""

from typing import Any

import numpy as np

from ..common.checks import Array, finite_array, frozen


def checked(initial: Any) -> Any:
    """Return a float, a tuple or a function."""
    if callable(initial):
        return initial
    point = finite_array("initial", initial)
    if point.ndim > 1:
        raise ValueError(
            "initial must be a number, a point or a function (runs, rng), "
            f"got shape {point.shape}"
        )
    return frozen(point)


def draw(initial: Any, runs: int, dim: int, rng: np.random.Generator) -> Array:
    """Return the starting points as a read-only array (runs, dim)."""
    if callable(initial):
        name, allowed = "initial(runs, rng)", [(runs, dim)]
        points = finite_array(name, initial(runs, rng))
        points = points[:, None] if points.shape == (runs,) and dim == 1 else points
    else:
        name, allowed = "initial", [(dim,), ()]  # type: ignore[list-item]
        points = finite_array(name, initial)
    if points.shape not in allowed:
        raise ValueError(f"{name} must have shape {allowed[0]}, got {points.shape}")
    return np.broadcast_to(points, (runs, dim))
