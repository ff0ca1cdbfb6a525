"""Argument checks, each naming the argument, its value and what is allowed."""

import math
import numbers
import operator
import reprlib
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Rng: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None

MOST_NUMBERS = 50_000_000
"""The size of the largest array that the course will make."""


def number(
    name: str,
    value: Any,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    infinite: bool = False,
) -> float:
    """Return `value` as a float, if it is a number within the limits."""
    limits = [
        (words, holds, limit)
        for words, holds, limit in [
            ("above", operator.gt, above),
            ("at least", operator.ge, at_least),
            ("below", operator.lt, below),
            ("at most", operator.le, at_most),
        ]
        if limit is not None
    ]
    value = plain(value)
    if (
        is_real(value)
        and (math.isfinite(value) or (infinite and math.isinf(value)))
        and all(holds(value, limit) for _, holds, limit in limits)
    ):
        return float(value)
    kind = "a number" if infinite else "a finite number"
    allowed = " and".join(f" {words} {limit:g}" for words, _, limit in limits)
    raise ValueError(f"{name} must be {kind}{allowed}, got {reprlib.repr(value)}")


def integer(
    name: str, value: Any, *, at_least: int = 1, at_most: int | None = None
) -> int:
    """Return `value` as an int, if it is a whole number within the limits."""
    value = plain(value)
    whole = is_real(value) and math.isfinite(value) and value == int(value)
    if whole and at_least <= value and (at_most is None or value <= at_most):
        return int(value)
    allowed = (
        f"of at least {at_least}"
        if at_most is None
        else f"from {at_least} to {at_most}"
    )
    raise ValueError(
        f"{name} must be a whole number {allowed}, got {reprlib.repr(value)}"
    )


def one_of(name: str, value: Any, options: Collection[str]) -> str:
    """Return `value`, if it is one of the named options."""
    if isinstance(value, str) and value in options:
        return value
    allowed = ", ".join(repr(option) for option in options)
    raise ValueError(f"{name} must be one of {allowed}, got {reprlib.repr(value)}")


def generator(rng: Rng) -> np.random.Generator:
    """Return the generator that `rng` is or seeds."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(
            "rng must be a whole number of at least 0, a numpy.random.Generator or "
            f"None, got {reprlib.repr(rng)}"
        ) from None


def numbers_in(name: str, value: Any) -> Array:
    """Return a copy of `value` as floats, if it holds some numbers, all finite."""
    try:
        array = np.array(value).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        array = np.array([])
    if array.size == 0 or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers, got {reprlib.repr(value)}")
    return array


def rows(name: str, value: Any) -> Array:
    """Return a copy of `value` as a table; a flat list becomes one column."""
    table = numbers_in(name, value)
    if table.ndim not in (1, 2):
        raise ValueError(f"{name} must be a list or a table, got shape {table.shape}")
    return table.reshape(len(table), -1)


def shaped(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    """Return a copy of `value` as floats, if it is finite and has this shape."""
    array = numbers_in(name, value)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    return array


def on_the_line(name: str, value: Any) -> Array:
    """Return a list of numbers, or a table of one column, as a flat array."""
    table = rows(name, value)
    return shaped(name, table, (len(table), 1))[:, 0]


def row_numbers(name: str, value: Any, n: int) -> NDArray[np.int64]:
    """Return `value` as a table of whole numbers from 0 to n - 1."""
    table = rows(name, value)
    for each in np.unique(table):
        integer(f"each of {name}", each, at_least=0, at_most=n - 1)
    return table.astype(np.int64)


def neighbours(sample: Any, neighbour: Any) -> tuple[Array, Array]:
    """Return two samples as tables, if they differ in at most one row."""
    sample = rows("sample", sample)
    neighbour = shaped("neighbour", rows("neighbour", neighbour), sample.shape)
    if (changed := (sample != neighbour).any(axis=1).sum()) > 1:
        raise ValueError(
            f"neighbour must differ from sample in at most one row, got {changed}"
        )
    return sample, neighbour


def small_enough(name: str, size: int, most: int = MOST_NUMBERS) -> None:
    """Refuse, before any work, a request whose `size` is beyond `most`."""
    if size > most:
        got = f"{size:,}" if size < 10**15 else f"about 10^{math.log10(size):.0f}"
        raise ValueError(f"{name} must be at most {most:,}, got {got}")


def not_diverged(path: Array, step_size: float) -> Array:
    """Return the `path` of a run, if its weights stayed of a size to compute with."""
    if not np.abs(path).max() < 1e100:
        raise ValueError(
            f"the run diverged with step_size = {step_size:g}: lower it, or check "
            "that the gradient is finite"
        )
    return path


def plain(value: Any) -> Any:
    """Return a NumPy scalar as Python's own, and anything else as it is."""
    is_scalar = isinstance(value, np.generic | np.ndarray) and value.ndim == 0
    return value.item() if is_scalar and value.dtype.kind not in "mM" else value


def is_real(value: Any) -> bool:
    """Say whether `value` is a real number that a float can hold, and no bool."""
    if isinstance(value, int):
        return not isinstance(value, bool) and value.bit_length() < 1024
    return isinstance(value, numbers.Real)
