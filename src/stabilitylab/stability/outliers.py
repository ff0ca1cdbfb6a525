"""Rows so extreme that, under an unbounded loss, a few of them may carry a mean.

Runs that never read such a row agree with each other, on the wrong value. So a gap
draws outliers more often than their share, and weights the runs to undo that. Runs on
a given sample go on until they have read its outliers several times.
"""

from dataclasses import dataclass

import numpy as np

from ..common.checks import Array
from ..tables import Table, numbers_of

_EXTREME = 16  # Times the mean squared distance from the centre.


def distances_from_the_centre(table: Table) -> np.ndarray:
    """Return each row's squared distance in standardised columns, with mean 1."""
    distances = np.zeros(len(table), dtype=np.float32)
    for column in numbers_of(table):
        known = np.isfinite(column)
        low = column.min(where=known, initial=np.inf)
        if (size := column.max(where=known, initial=-np.inf) - low) > 0:
            scaled = np.where(known, (column - column.mean(where=known)) / size, 0)
            distances += scaled**2 / np.mean(scaled**2)
    distances /= distances.mean() or 1
    return distances


@dataclass(frozen=True, eq=False)
class Outliers:
    """The chance with which each row is planted, which is 0 for an ordinary one.

    `rarity` is about how many random rows it takes to meet the outliers once.
    """

    chances: Array
    rarity: float

    @classmethod
    def of(cls, table: Table) -> "Outliers | None":
        """Return the outliers among the numbers of `table`, if any matter."""
        distances = distances_from_the_centre(table)
        if distances.max() <= _EXTREME:
            return None
        weights = np.where(distances > _EXTREME, distances.astype(float) ** 2, 0)
        rarity = weights.mean()
        return cls(weights / weights.sum(), rarity) if rarity > 1 else None

    def planted(
        self, rows: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, Array]:
        """Put an outlier among the uniform `rows` (runs, m) of half of the runs.

        Also return the weights (runs,) that make the runs unbiased again.
        """
        (runs, m), size, rows = rows.shape, len(self.chances), rows.copy()
        some = np.flatnonzero(rng.random(runs) < 0.5)
        places = rng.integers(m, size=len(some))
        rows[some, places] = rng.choice(size, len(some), p=self.chances)
        return rows, 2 / (1 + size * self.chances[rows].mean(axis=1))
