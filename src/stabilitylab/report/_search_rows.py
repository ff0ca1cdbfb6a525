"""Look for neighbours that an algorithm tells apart, among the table's own rows.

Where no loss says which examples can occur, we invent none. An example is the features
of one row with the target, its last column, of another.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import tables
from ..common.checks import Array
from ..stability.outliers import distances_from_the_centre
from ..stability.screening import Screen
from ..tables import Table

KEPT_POINTS = 4
_DATA_POINTS = 100


class Finding(NamedTuple):
    """Neighbours that differ in `row`, and the test points that differ most."""

    change: float
    row: int
    sample: Table
    neighbour: Table
    test_points: Table
    searched: str = "the data's own rows, each with its own target or another row's"


def worst_among_rows(
    screen: Screen, data: Table, losses: Array, trials: int, rng: np.random.Generator
) -> Finding:
    """Change the targets of suspect rows, where a trained model had these `losses`."""
    every = np.arange(len(data))
    some = rng.permutation(every)[:_DATA_POINTS]

    def tried(row: int, first: int, second: int) -> Finding:
        sample, neighbour = (
            tables.recombined(data, every, np.where(every == row, target, every))
            for target in (first, second)
        )
        # Noisy trials can favour a lucky point, so the two rivals stay in the running.
        features = np.r_[row, row, some, some]
        targets = np.r_[first, second, some, np.resize([first, second], len(some))]
        changes = screen(sample, neighbour, tables.recombined(data, features, targets))
        kept = np.union1d([0, 1], np.argsort(-changes, kind="stable")[:KEPT_POINTS])
        points = tables.recombined(data, features[kept], targets[kept])
        return Finding(changes.max(), row, sample, neighbour, points)

    suspects = itertools.islice(_suspects(data, losses, rng), trials)
    return max(itertools.starmap(tried, suspects), key=lambda found: found.change)


def _suspects(
    data: Table, losses: Array, rng: np.random.Generator
) -> Iterator[tuple[int, int, int]]:
    """Yield extreme, badly fitted and random rows, each with two targets' rows."""
    targets = tables.columns(data)[-1]
    sizes = targets.astype(float if tables.is_numeric(targets) else str)
    low, high = np.argsort(sizes, kind="stable")[[0, -1]].tolist()
    orders = [np.argsort(-distances_from_the_centre(data)), np.argsort(-losses)]
    rows = np.column_stack([*orders, rng.permutation(len(data))]).ravel().tolist()
    for row in dict.fromkeys(rows):
        yield row, low, high
        if sizes[row] not in (sizes[low], sizes[high]):
            yield row, row, (low, high)[rng.integers(2)]
