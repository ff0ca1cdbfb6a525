"""What is kept of a run, and how many runs advance together."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..common.checks import Array, integer, listed_counts, masses, require_fits

_GROUP_FLOATS = 2**17  # The batches of one step then fit in a processor's cache.
_FEWEST_RUNS = 32  # With fewer in a group, Python's own time outweighs the cache.


def times(steps: int, every: int) -> np.ndarray:
    """Return 0, every, 2 every, ... and the last step."""
    every = integer("every", every)
    require_fits(f"a trajectory of {steps} steps", steps / every, "raise every")
    return np.minimum(np.arange(0, steps + every, every), steps)


def parse_at(
    at: Any, steps: int, *, most: int | None, infinite: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct step counts in order, and where each of `at` is in them.

    None stands for `steps`. With `infinite`, ``math.inf`` is a step count too, and the
    counts are floats.
    """
    asked = steps if at is None else at
    wanted = listed_counts("at", asked, at_least=0, at_most=most, infinite=infinite)
    wanted = wanted if infinite else wanted.astype(int)
    distinct = np.unique(wanted)
    return distinct, np.asarray(np.searchsorted(distinct, wanted))


def allocate(runs: int, times: int, dim: int) -> Array:
    """Return an empty record, or refuse one that cannot fit."""
    require_fits(
        f"a record of {runs} runs at {times} times in dimension {dim}",
        runs * times * dim,
        "lower runs, or keep fewer times with every=",
    )
    return np.empty((runs, times, dim))


def groups(runs: int, floats_a_run: int) -> Iterator[slice]:
    """Split the runs into groups small enough to advance at once."""
    cached = _GROUP_FLOATS // floats_a_run
    most = max(1, cached, min(_FEWEST_RUNS, 4 * _GROUP_FLOATS // floats_a_run))
    size = math.ceil(runs / math.ceil(runs / most))
    return (slice(first, first + size) for first in range(0, runs, size))


def checked_average(value: Any, steps: int) -> Any:
    """Return a bool, or a tuple of steps + 1 weights that sum to 1."""
    if value is None or isinstance(value, bool | np.bool_):
        return bool(value)
    if not np.iterable(value) or isinstance(value, str):
        raise ValueError(
            f"average must be True, False or {steps + 1} weights, got {value!r}"
        )
    return tuple(masses("average", value, steps + 1).tolist())


def averaged(path: Iterable[Array], average: Any) -> Iterator[Array]:
    """Turn the iterates w_0, w_1, ... into the outputs at times 0, 1, ...

    Until some iterate has had weight, the output is the iterate itself.
    """
    if average is False:
        yield from path
    elif average is True:
        total: Any = 0.0
        for t, weights in enumerate(path):
            yield total / t if t else weights
            total = total + weights
    else:
        total, mass = 0.0, 0.0
        for share, weights in zip(average, path, strict=False):
            total, mass = total + share * weights, mass + share
            yield total / mass if mass else weights


def pick(outputs: Iterator[Array], times: Iterable[int]) -> Iterator[Array]:
    """Yield the outputs at the strictly increasing `times`, and stop at the last."""
    now = 0
    for time in times:
        yield next(itertools.islice(outputs, time - now, None))
        now = time + 1
