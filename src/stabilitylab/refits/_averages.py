"""Means over the pairs of a pool, a few columns at a time to save memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..common.checks import Array
from ..stability import Estimate, average

Range = tuple[float, float] | None

_FLOATS_AT_ONCE = 2**19
_METHOD = "pairs of fits"


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One number from each pair, whose mean we want, and their range if it is known."""

    values: Array
    within: Range

    def mean(self, confidence: float = 0.95) -> Estimate:
        """Return the mean, with its interval."""
        found = average(self.values, within=self.within, confidence=confidence)
        return replace(found, method=_METHOD)

    def __sub__(self, other: "Outcomes") -> "Outcomes":
        within = None
        if self.within is not None and other.within is not None:
            within = self.within[0] - other.within[1], self.within[1] - other.within[0]
        return Outcomes(self.values - other.values, within)


def for_each_row(
    outcomes: Callable[[slice], tuple[Array, np.ndarray]],
    shape: tuple[int, int],
    within: Range,
    confidence: float = 0.95,
) -> Estimate:
    """Average a table of `shape` (pairs, n), over the pairs that tell of each row.

    `outcomes` gives some of its columns, and marks the entries that count.
    """
    (pairs, n), parts = shape, []
    for rows in _slices(n, pairs):
        values, present = outcomes(rows)
        found = average(values, within=within, present=present, confidence=confidence)
        parts.append([found.value, found.low, found.high, found.standard_error])
    value, low, high, error = np.concatenate(parts, axis=1)
    return Estimate(
        value, low, high, error, approximate=within is None, runs=pairs, method=_METHOD
    )


def _slices(n: int, pairs: int) -> list[slice]:
    width = max(1, _FLOATS_AT_ONCE // pairs)
    return [slice(first, min(first + width, n)) for first in range(0, n, width)]
