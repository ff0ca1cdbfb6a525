"""Declared limits on the size of examples; None means that there is no limit."""

import math

import numpy as np

from ..common.checks import Array
from ..domains import Ball

# Features scaled to norm 1 in float32 miss it by about 1e-7, and the bounds by as much.
_ROUNDING = 1e-6


def or_infinity(limit: float | None) -> float:
    """Return the limit as a number."""
    return math.inf if limit is None else limit


def excess(name: str, limit: float | None, what: str, vectors: Array) -> str | None:
    """Describe the longest of `vectors`, if its norm is above the limit."""
    squares = np.einsum("ij,ij->i", vectors, vectors)
    row = int(squares.argmax())
    if (norm := math.sqrt(squares[row])) <= or_infinity(limit) * (1 + _ROUNDING):
        return None
    return f"row {row} has {what} = {norm:.7g}, above {name} = {limit:.7g}"


def shrink(vectors: Array, limit: float | None) -> Array:
    """Return a copy of `vectors`, each scaled down to the limit if it is longer."""
    if limit is None:
        return vectors.copy()
    return Ball(limit).project(vectors) if limit else np.zeros_like(vectors)
