"""A pair of neighbouring samples, reduced to what the law of a batch depends on."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..common.checks import Array
from ._limits import NotExactError


@dataclass(frozen=True, eq=False)
class Samples:
    """The distinct rows that the samples share, and the one row that each adds.

    `own` has two rows for a pair of samples, and one for a sample alone.
    """

    shared: Array
    counts: np.ndarray
    own: Array

    @classmethod
    def split(cls, samples: list[Array], row: int) -> "Samples":
        """Set apart the row in which the samples may differ."""
        others = np.delete(samples[0], row, axis=0)
        others = others[np.lexsort(others.T)]
        is_new = np.ones(len(others), dtype=bool)
        is_new[1:] = (others[1:] != others[:-1]).any(axis=1)
        starts = np.flatnonzero(is_new)
        own = [sample[row] for sample in samples]
        return cls(others[starts], np.diff(starts, append=len(others)), np.array(own))

    @property
    def n(self) -> int:
        """The size of each sample."""
        return int(self.counts.sum()) + 1

    def batches(self, size: int, *, limit: int, advice: str) -> tuple[Array, Array]:
        """List the distinct batches of a size, with their probabilities.

        A batch is a row of counts: one for each shared row, then one for the own row.
        """
        listed = subsets(np.append(self.counts, 1), size, limit=limit)
        if listed is None:
            raise NotExactError(
                f"There are more than {limit} distinct batches of {size} among these "
                f"{self.n} examples, too many to list: {advice}"
            )
        return listed


def subsets(counts: np.ndarray, size: int, *, limit: int) -> tuple[Array, Array] | None:
    """Return each way to draw `size` items without replacement, and its probability.

    There are ``counts[j]`` items of kind j, and a way is a row saying how many of
    each kind it takes. The result is None if there are more than `limit` ways.
    """
    total = int(counts.sum())
    if size in (0, total):
        return counts[None] * float(size > 0), np.ones(1)
    if len(counts) > limit:
        return None
    if size == 1:
        return np.eye(len(counts)), counts / total
    ways = np.zeros((1, 0), dtype=int)
    for count, later in zip(counts, total - np.cumsum(counts), strict=True):
        missing = size - ways.sum(axis=1)
        least = np.maximum(missing - later, 0)
        options = np.minimum(missing, count) - least + 1
        if options.sum() > limit:
            return None
        taken = np.arange(options.sum()) + np.repeat(
            least + options - np.cumsum(options), options
        )
        ways = np.column_stack([np.repeat(ways, options, axis=0), taken])
    # Logarithms of Gamma lose digits at large n, so small draws use exact integers.
    if min(size, total - size) <= 100:
        everything = math.comb(total, size)
        chances = [
            math.prod(map(math.comb, counts.tolist(), way)) / everything
            for way in ways.tolist()
        ]
        return ways.astype(float), np.array(chances)
    logs = -(special.gammaln(ways + 1) + special.gammaln(counts - ways + 1)).sum(axis=1)
    return ways.astype(float), special.softmax(logs)
