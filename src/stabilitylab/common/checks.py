"""The course's argument checks, and those that only the laboratory needs."""

import math
import numbers
import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from ..course.checks import Array as Array
from ..course.checks import Rng as Rng
from ..course.checks import generator as generator
from ..course.checks import integer as integer
from ..course.checks import is_real, plain
from ..course.checks import number as number
from ..course.checks import one_of as one_of

MEMORY_LIMIT = 2_000_000_000
"""Bytes that one result or one working array may take."""


class HypothesisError(ValueError):
    """The inputs are valid, but they fail a hypothesis of the theorem."""


def require(holds: Any, message: str) -> None:
    """Raise `HypothesisError` with `message` unless `holds` is true throughout."""
    if not np.all(holds):
        raise HypothesisError(message)


@contextmanager
def within_floating_point(settings: str) -> Iterator[None]:
    """Refuse `settings` so extreme that a step of a formula overflows or vanishes."""
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            yield
    except ArithmeticError:
        raise HypothesisError(
            f"needs numbers that floating point can hold, but {settings} is too large "
            "or too small"
        ) from None


def counts(
    name: str,
    value: Any,
    *,
    at_least: int = 1,
    at_most: int | None = None,
    infinite: bool = False,
) -> Array:
    """Return a whole number, or an array of them, as floats of the same shape."""
    entries = suspects = np.asarray(value, dtype=object)
    if set(map(type, entries.flat)) <= {int, float}:
        with suppress(OverflowError):  # A long list has few that need a closer look.
            x = entries.astype(float)
            inside = (x >= at_least) & (x < (2**53 if at_most is None else at_most))
            suspects = entries[~(inside & (x == np.floor(x)))]
    for entry in map(plain, suspects.flat):
        if not (infinite and is_real(entry) and entry == math.inf):
            integer(name, entry, at_least=at_least, at_most=at_most)
    return entries.astype(float)


def listed_counts(name: str, value: Any, **limits: Any) -> Array:
    """Return `counts`, if they are one number or a flat list of some."""
    array = counts(name, value, **limits)
    if array.ndim > 1 or array.size == 0:
        raise ValueError(
            f"{name} must be a non-empty list of whole numbers, "
            f"got {reprlib.repr(value)}"
        )
    return array


def at_distances(name: str, function: Callable[[Any], Any], r: Array) -> Array:
    """Evaluate a user's function of one distance, or of an array of them."""
    with np.errstate(all="ignore"):
        try:
            return np.asarray(function(r.flatten()), dtype=float).reshape(r.shape)
        except (TypeError, ValueError, DeprecationWarning):
            pass
        try:
            return np.vectorize(function, otypes=[float])(r)
        except (ArithmeticError, TypeError, ValueError) as error:
            raise ValueError(
                f"{name} must take any one distance from {r.min():g} to {r.max():g} "
                f"and give one number, but {function!r} did not: {error}"
            ) from error


def flag(name: str, value: Any) -> bool:
    """Return `value`, if it is True or False."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise ValueError(f"{name} must be True or False, got {reprlib.repr(value)}")


def finite_array(name: str, value: Any, *, infinite: bool = False) -> Array:
    """Return a float64 array, not always a copy, or name the first bad entry."""
    if hasattr(value, "train") and hasattr(value, "held_out"):
        raise ValueError(
            f"{name} must be one sample, got a whole Split: pass its .train, its .test "
            "or its .population"
        )
    if hasattr(value, "toarray"):
        raise ValueError(f"{name} is sparse but must be dense: pass {name}.toarray()")
    if np.ma.is_masked(value):
        value = value.astype(object).filled(np.nan)
    try:
        array = value.to_numpy(float) if _is_numeric_frame(value) else np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} is ragged: {_ragged_row(value)}") from None
    if array.dtype.kind in "biuf":
        array = array.astype(np.float64, copy=False)
        good = ~np.isnan(array) if infinite else np.isfinite(array)
    else:
        if array.dtype.kind in "US":  # One string turns its neighbours into text.
            array = np.asarray(value, dtype=object)
        good = np.array([_is_finite(entry) for entry in array.flat], dtype=bool)
    if not good.all():
        place = np.unravel_index(np.argmin(good), array.shape)
        raise ValueError(
            f"{name} must hold finite numbers, with no text or missing values, "
            f"got {reprlib.repr(plain(array[place]))}{_describe(place, value)}"
        )
    return array.astype(np.float64, copy=False)


def masses(name: str, value: Any, count: int) -> Array:
    """Return `count` non-negative weights scaled to sum to 1; None is uniform."""
    if value is None:
        return np.full(count, 1 / count)
    weights = finite_array(name, value)
    if weights.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), got {weights.shape}")
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError(
            f"{name} must be at least 0 and not all 0, "
            f"got values from {weights.min():g} to {weights.max():g}"
        )
    weights = weights / weights.max()
    return weights / weights.sum()


def covariance_matrix(name: str, value: Any) -> Array:
    """Return a matrix that is symmetric and positive semidefinite, up to rounding."""
    matrix = np.atleast_2d(finite_array(name, value))
    rounding = 1e-10 * np.abs(matrix).max(initial=0)
    if (
        matrix.size == 0
        or matrix.shape != (len(matrix),) * 2
        or np.abs(matrix - matrix.T).max() > rounding
        or np.linalg.eigvalsh(matrix).min() < -rounding
    ):
        raise ValueError(
            f"{name} must be a symmetric positive semidefinite matrix, "
            f"got {np.array2string(matrix, threshold=16)}"
        )
    return matrix


def dissipativity_pair(value: Any) -> tuple[float, float]:
    """Return the pair (m, b), with m positive and b not negative."""
    try:
        m, b = value
    except (TypeError, ValueError):
        raise ValueError(
            f"dissipativity must be a pair (m, b), got {value!r}"
        ) from None
    return (
        number("m in dissipativity", m, above=0),
        number("b in dissipativity", b, at_least=0),
    )


def require_fits(what: str, floats: float, advice: str) -> None:
    """Refuse, before any work, a request for more than `MEMORY_LIMIT` bytes."""
    if 8 * floats > MEMORY_LIMIT:
        raise ValueError(
            f"{what} needs {8 * floats / 1e9:,.2f} GB, above the limit of "
            f"{MEMORY_LIMIT / 1e9:g} GB: {advice}"
        )


def store(instance: object, **fields: Any) -> None:
    """Keep checked arguments on a frozen dataclass."""
    for name, value in fields.items():
        object.__setattr__(instance, name, value)


def frozen(array: Array) -> Any:
    """Return an immutable copy: a float, a tuple, or a tuple of tuples."""
    return float(array) if array.ndim == 0 else tuple(frozen(row) for row in array)


def _is_numeric_frame(value: Any) -> bool:
    """Spot a frame of mixed numbers, which NumPy would make into Python objects."""
    return (
        hasattr(value, "iloc")
        and value.ndim == 2
        and all(
            isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in value.dtypes
        )
    )


def _is_finite(entry: Any) -> bool:
    if isinstance(entry, complex | np.complexfloating | np.timedelta64):
        return False
    return isinstance(entry, numbers.Number | np.bool_) and math.isfinite(entry)  # type: ignore[arg-type]


def _describe(place: tuple[Any, ...], original: Any) -> str:
    if len(place) == 2:
        columns = getattr(original, "columns", range(place[1] + 1))
        return f" in row {place[0]}, column {plain(columns[place[1]])!r}"
    return f" in row {place[0]}" if place else ""


def _ragged_row(rows: Any) -> str:
    shapes = [np.shape(np.asarray(row, dtype=object)) for row in rows]
    for index, shape in enumerate(shapes):
        if shape != shapes[0]:
            return f"row {index} has shape {shape} but row 0 has shape {shapes[0]}"
    return "its rows must be flat lists of numbers of one length"
