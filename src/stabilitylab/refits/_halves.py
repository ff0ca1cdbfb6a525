"""Which rows each fit trains on.

Fits come in pairs, and given the data the pairs are independent. A pair shuffles the
groups of rows, sets the first few aside, and gives one fit each end of the rest. So its
two subsets overlap as little as they can, and up to a half they do not overlap at all.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from .. import tables
from ..common.checks import number

RESEEDED = 4
"""In one pair of so many, the first subset is fitted again with a new seed."""

_MOST_ASIDE = 32


class Fit(NamedTuple):
    """Slots 0 and 1 are the two subsets of a pair. Slot 2 repeats the first."""

    pair: int
    slot: int


@dataclass(frozen=True, eq=False)
class Halves:
    """The draws of all pairs, each a function of `entropy` and its own number.

    Attributes
    ----------
    group_of : ndarray of shape (n,)
        The number of each row's group. Without groups, each row is one.
    aside, size : int
        The groups that a pair sets aside, and that a fit trains on.
    """

    group_of: np.ndarray
    aside: int
    size: int
    entropy: tuple[int, ...]

    @classmethod
    def of(
        cls,
        group_of: np.ndarray,
        fraction: float,
        sets_aside: bool,
        entropy: tuple[int, ...],
    ) -> "Halves":
        """Return the design, if there are groups enough for it."""
        fraction, groups = (
            number("fraction", fraction, above=0, below=1),
            int(group_of.max()) + 1,
        )
        aside = min(max(groups // 50, 1), _MOST_ASIDE) if sets_aside else 0
        size = int(fraction * (groups - aside) + 1e-9)
        if not 0 < size < groups - aside:
            raise ValueError(
                f"data must have rows enough to train on fraction = {fraction:g} of "
                f"them and leave some out, got {groups} rows or groups, of which "
                f"{aside} would be set aside for churn"
            )
        return cls(group_of, aside, size, entropy)

    @cached_property
    def groups(self) -> int:
        """The number of groups."""
        return int(self.group_of.max()) + 1

    @property
    def overlap(self) -> int:
        """The groups that both fits of a pair train on."""
        return max(0, 2 * self.size - (self.groups - self.aside))

    def most_rows(self, groups: int) -> int:
        """Return the most rows that so many groups can hold."""
        return int(np.sort(np.bincount(self.group_of))[::-1][:groups].sum())

    def rows(self, fit: Fit) -> np.ndarray:
        """Return the rows that `fit` trains on, in a random order."""
        rest = self._shuffled(self.groups, fit.pair)[self.aside :]
        rows = self._rows_of(rest[-self.size :] if fit.slot == 1 else rest[: self.size])
        return rows[self._shuffled(len(rows), fit.pair, fit.slot % 2, 0)]

    def set_aside(self, pair: int) -> np.ndarray:
        """Return the rows that neither fit of a pair trains on, for churn."""
        return self._rows_of(self._shuffled(self.groups, pair)[: self.aside])

    def seed(self, fit: Fit) -> int:
        """Return the seed of a fit."""
        return int(self._bits(*fit).random_raw()) >> 1

    def _rows_of(self, groups: np.ndarray) -> np.ndarray:
        chosen = np.zeros(self.groups, dtype=bool)
        chosen[groups] = True
        return np.flatnonzero(chosen[self.group_of])

    def _shuffled(self, count: int, *key: int) -> np.ndarray:
        # A store must outlive NumPy's releases, which keep only the raw bits the same.
        return np.argsort(self._bits(*key).random_raw(count))

    def _bits(self, *key: int) -> np.random.PCG64:
        return np.random.PCG64(np.random.SeedSequence(self.entropy, spawn_key=key))


def fits_of(pairs: range, reseeds: bool) -> list[Fit]:
    """Return the fits of some pairs, in order."""
    return [
        Fit(pair, slot)
        for pair in pairs
        for slot in range(3 if reseeds and pair % RESEEDED == 0 else 2)
    ]


def group_numbers(groups: Any, data: Any) -> np.ndarray:
    """Return a number for each label of `groups`, or of the column that it names."""
    n = tables.row_count(data)
    if groups is None:
        return np.arange(n)
    if isinstance(groups, str):
        names = tables.column_names(data) if tables.is_frame(data) else []
        if groups not in names:
            raise ValueError(
                f"groups must be a label for each row, or one of the columns {names}, "
                f"got {groups!r}"
            )
        groups = nw.from_native(data, eager_only=True).get_column(groups).to_native()
    labels = tables.cells_of(groups)
    if labels.shape != (n,) or tables.gaps_in(labels).any():
        raise ValueError(
            f"groups must hold one label for each of the {n} rows, with none missing, "
            f"got shape {labels.shape} with {tables.gaps_in(labels).sum()} missing"
        )
    numbers: dict[Any, int] = {}
    return np.array(
        [numbers.setdefault(each, len(numbers)) for each in labels.tolist()]
    )
