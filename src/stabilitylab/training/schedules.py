"""Settings that may change with the step: a number, a list or a function."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ..common.checks import Array, finite_array, number, require_fits

Schedule: TypeAlias = float | tuple[float, ...] | Callable[[int], float]

# A scheduled step may rest, and a scheduled temperature may be zero.
_ENTRIES: dict[str, dict[str, Any]] = {
    "step_size": {"at_least": 0},
    "inverse_temperature": {"above": 0, "infinite": True},
}


def checked(name: str, value: Any, steps: int) -> Schedule:
    """Return `step_size` or `inverse_temperature` as a float, a tuple or a function."""
    limits = _ENTRIES[name]
    infinite = limits.get("infinite", False)
    if callable(value):
        return value
    if not np.iterable(value) or isinstance(value, str):
        return number(name, value, above=0, infinite=infinite)
    entries = finite_array(name, value, infinite=infinite)
    if entries.shape != (steps,):
        raise ValueError(
            f"{name} must hold one value for each of the {steps} steps, "
            f"got shape {entries.shape}"
        )
    number(f"every {name}", entries.min(initial=1), **limits)
    return tuple(entries.tolist())


def entries(name: str, schedule: Schedule, first: int = 1) -> Iterator[float]:
    """Yield the values at steps `first`, `first` + 1, ..., while it has any."""
    if callable(schedule):
        times = itertools.count(first)
        return (number(f"{name}({t})", schedule(t), **_ENTRIES[name]) for t in times)
    if isinstance(schedule, tuple):
        return (schedule[t] for t in range(first - 1, len(schedule)))
    return itertools.repeat(schedule)


def as_array(name: str, schedule: Schedule, steps: int) -> Array:
    """Return the values at steps 1, ..., `steps`."""
    require_fits(f"a list of {name} for {steps} steps", steps, "lower steps")
    if isinstance(schedule, float):
        return np.full(steps, schedule)
    return np.fromiter(entries(name, schedule), float, steps)
