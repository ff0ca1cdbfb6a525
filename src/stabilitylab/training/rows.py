"""Which rows a step reads, for many runs at once."""

import itertools
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..common.checks import finite_array, integer
from ..losses.base import Batch

Sampling: TypeAlias = str | tuple[tuple[int, ...], ...]
"""One of `ORDERS`, or the row numbers of every step."""

ORDERS = ("fresh", "shuffled", "cyclic")

_BLOCK = 2**18  # Row numbers drawn in one go.
_LARGEST_FLOYD_BATCH = 256  # Floyd's method compares k^2 / 2 pairs a batch.


@dataclass(frozen=True, eq=False)
class Rows:
    """How a step's batch is chosen from the sample.

    With a `table` of row numbers, of shape (runs, m), run r trains as if its sample
    were ``data[table[r]]``. Only its batches are ever gathered.
    """

    sampling: Sampling = "fresh"
    batch_size: int | None = None
    table: NDArray[np.integer] | None = None

    def of_runs(self, group: slice) -> "Rows":
        """Return the choice for some of the runs."""
        return self if self.table is None else replace(self, table=self.table[group])

    def seen(self, n: int) -> int:
        """Return how many of `n` rows one run trains on."""
        return n if self.table is None else self.table.shape[1]

    def is_full_batch(self, n: int) -> bool:
        """Say whether every step reads each of `n` rows once."""
        unlisted = isinstance(self.sampling, str) and self.table is None
        return unlisted and self.batch_size in (None, n)

    def batches(self, n: int, runs: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Yield each step's row numbers, of shape (runs, k), or None for all `n`."""
        table, places = self.table, self._places(self.seen(n), runs, rng)
        if table is None:
            return places
        return (
            table if each is None else np.take_along_axis(table, each, axis=1)
            for each in places
        )

    def floats_a_run(self, n: int, columns: int) -> int:
        """Return about how many numbers the rows of one step of one run take."""
        if self.is_full_batch(n):
            return n  # The runs share the examples, and each has only its losses.
        order = self.seen(n) // 16 if self.sampling == "shuffled" else 0  # Seldom read.
        return (self.batch_size or self.seen(n)) * columns + order

    def _places(self, n: int, runs: int, rng: np.random.Generator) -> Iterator[Batch]:
        sampling, size = self.sampling, self.batch_size
        if not isinstance(sampling, str):
            return (np.broadcast_to(rows, (runs, len(rows))) for rows in sampling)
        if size is None or size == n:
            return itertools.repeat(None)
        if sampling == "fresh":
            return _fresh(n, size, runs, rng)
        return _epochs(n, size, runs, rng if sampling == "shuffled" else None)


EVERY_ROW = Rows()


def _fresh(
    n: int, batch_size: int, runs: int, rng: np.random.Generator
) -> Iterator[Batch]:
    # Blocks start small and double, so that a short run draws little in vain.
    steps, most = 1, max(1, _BLOCK // (runs * batch_size))
    while True:
        yield from subsets(n, batch_size, steps * runs, rng).reshape(steps, runs, -1)
        steps = min(2 * steps, most)


def _epochs(
    n: int, batch_size: int, runs: int, shuffler: np.random.Generator | None
) -> Iterator[Batch]:
    """Read every row once an epoch, whose last batch may therefore be short."""
    in_order = np.broadcast_to(np.arange(n), (runs, n))
    while True:
        order = in_order if shuffler is None else shuffler.permuted(in_order, axis=1)
        for first in range(0, n, batch_size):
            yield order[:, first : first + batch_size]


def subsets(
    n: int, size: int, count: int, rng: np.random.Generator
) -> NDArray[np.integer]:
    """Return `count` uniform subsets of range(n), as an array (count, size).

    Floyd's method takes member j uniformly from 0, ..., n - size + j, and takes
    the largest of these if the draw is already a member. The set is uniform;
    the order within it is not.
    """
    if size > _LARGEST_FLOYD_BATCH:
        return np.array([rng.choice(n, size, replace=False) for _ in range(count)])
    members = np.empty((size, count), np.int16 if n < 2**15 else np.int64)
    for j, largest in enumerate(range(n - size, n)):
        draw = rng.integers(largest + 1, size=count, dtype=members.dtype)
        taken = (members[:j] == draw).any(axis=0)
        members[j] = draw + taken * (largest - draw)
    return members.T


def checked(sampling: Any, batch_size: Any, steps: int) -> tuple[Sampling, int | None]:
    """Return the sampling and the batch size, which given rows imply."""
    if batch_size is not None:
        batch_size = integer("batch_size", batch_size)
    if isinstance(sampling, str) and sampling in ORDERS:
        return sampling, batch_size
    rows: np.ndarray = np.empty(())
    if np.iterable(sampling) and not isinstance(sampling, str):
        rows = finite_array("sampling", sampling)
        rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or len(rows) != steps or not rows.shape[1]:
        got = f"shape {rows.shape}" if rows.ndim else reprlib.repr(sampling)
        raise ValueError(
            f"sampling must be one of {', '.join(map(repr, ORDERS))}, or row numbers "
            f"of shape ({steps}, batch_size), got {got}"
        )
    wrong = rows[(rows < 0) | (rows != np.floor(rows)) | (rows > 2**53)]
    if len(wrong):
        raise ValueError(
            f"sampling must hold row numbers 0, 1, 2, ..., got {wrong[0]:g}"
        )
    if batch_size not in (1, None, rows.shape[1]):
        raise ValueError(
            f"batch_size must be left out or be {rows.shape[1]}, the number of rows "
            f"that sampling gives each step, got {batch_size}"
        )
    return tuple(map(tuple, rows.astype(int).tolist())), rows.shape[1]


def require_enough(sampling: Sampling, batch_size: int | None, n: int) -> None:
    """Refuse a sample of `n` rows that cannot fill the batches."""
    if isinstance(sampling, str):
        if batch_size is not None and batch_size > n:
            raise ValueError(
                f"batch_size must be at most the sample size {n}, got {batch_size}"
            )
    elif (largest := max(map(max, sampling), default=0)) >= n:
        raise ValueError(
            f"sampling must hold row numbers below the sample size {n}, got {largest}"
        )
