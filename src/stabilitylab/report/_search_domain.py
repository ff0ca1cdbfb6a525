"""Look for neighbours that an algorithm tells apart, in a loss's declared domain.

Uniform stability is a worst case over all pairs of neighbours, so the search may
change the chosen row in both samples. Every trial sees the same random numbers, which
makes trials comparable and their scores optimistic: the winner must be measured again.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..common.checks import Array
from ..data import replace_one
from ..stability.screening import Screen
from ._region import Region
from ._search_rows import KEPT_POINTS, Finding

_DATA_POINTS = 200  # Rows of the data that every trial also scores.
_MOST_FLOATS = 2**20
_MOST_FEATURES = 1000
_MOST_ROWS = 1000  # Data with few distinct rows soon runs out of suspects.
_MOVES = (0.3, 0.1, 0.03)
_CHANGE = attrgetter("change")


class _Trial(NamedTuple):
    """Two examples for one row, and the test points that differ most, worst first."""

    change: float
    row: int
    first: Array
    second: Array
    test_points: Array


@dataclass
class Search:
    """The search on one sample, where a trained model had these `losses`."""

    screen: Screen
    data: Array
    losses: Array
    region: Region
    rng: np.random.Generator

    def __post_init__(self) -> None:
        n, columns = self.data.shape
        count = min(n, _DATA_POINTS, 1 + _MOST_FLOATS // columns)
        self._points = self.rng.choice(self.data, count, replace=False)

    def worst(self, trials: int) -> Finding:
        """Spend half of the trials on likely suspects and half near the worst."""
        rows = self._suspects()
        ranked = itertools.chain(itertools.islice(rows, 8), self._levers(), rows)
        suspects = itertools.islice(ranked, (trials + 1) // 2)
        findings = [self._try(*suspect, self._points[:1]) for suspect in suspects]
        best = max(findings, key=_CHANGE)
        for trial in range(trials - len(findings)):
            size = _MOVES[trial // 3 % len(_MOVES)]
            first, second = self._move(best, trial % 3, size)
            closer = self.region.nearby(best.test_points[0], size, 32, self.rng)
            points = np.vstack([best.test_points, closer])
            best = max(best, self._try(best.row, first, second, points), key=_CHANGE)
        pair = best.first, best.second
        sample, neighbour = (replace_one(self.data, best.row, each) for each in pair)
        # Noisy trials can favour a lucky point, so the two rivals stay in the running.
        points = np.vstack([best.test_points, *pair])
        return Finding(
            best.change, best.row, sample, neighbour, points, str(self.region)
        )

    def _suspects(self) -> Iterator[tuple[int, Array, Array]]:
        """Pit extreme, badly fitted and random rows against their opposites."""
        extremeness = np.linalg.norm(self.data - self.data.mean(axis=0), axis=1)
        orders = [np.argsort(-extremeness), np.argsort(-self.losses)]
        orders.append(self.rng.permutation(len(self.data)))
        orders = [order[:_MOST_ROWS] for order in orders]
        seen = set()
        for row in map(int, itertools.chain.from_iterable(zip(*orders, strict=True))):
            example = self.data[row]
            for first in [self.region.on_edge(example, self.rng), example]:
                for second in self._rivals(first):
                    key = (first.tobytes(), second.tobytes())
                    if key not in seen:
                        seen.add(key)
                        yield row, first, second

    def _levers(self) -> Iterator[tuple[int, Array, Array]]:
        """Put an example where the features vary least, so that little opposes it."""
        features = self.data[:, :-1]
        if not 2 <= features.shape[1] <= _MOST_FEATURES:
            return
        for axis in np.linalg.eigh(features.T @ features)[1].T[:2]:
            along = features @ axis
            row = int(np.abs(along).argmax())
            first = self.region.along(axis, self.data[row])
            yield from ((row, first, second) for second in self._rivals(first))

    def _rivals(self, example: Array) -> Array:
        flipped_label, _, mirrored = self.region.opposites(example)
        rivals = np.array([flipped_label, mirrored])
        distinct = rivals[(rivals != example).any(axis=1)]
        if len(distinct):
            return distinct
        return self.region.nearby(example, 1, 1, self.rng)

    def _move(self, best: _Trial, kind: int, size: float) -> tuple[Array, Array]:
        """Move the first example, the second, or both while they stay opposed."""
        first, second = (
            self.region.nearby(example, size, 1, self.rng)[0]
            for example in (best.first, best.second)
        )
        if kind < 2:
            return (first, best.second) if kind else (best.first, second)
        opposites = self.region.opposites(first)
        distances = np.linalg.norm(opposites - best.second, axis=1)
        return first, opposites[distances.argmin()]

    def _try(self, row: int, first: Array, second: Array, extra: Array) -> _Trial:
        pair = np.array([first, second])
        direction = np.vstack([pair, first - second, second - first])
        invented = *map(self.region.opposites, pair), self.region.stretched(direction)
        points = np.vstack([pair, *invented, extra, self._points])
        sample, neighbour = (replace_one(self.data, row, example) for example in pair)
        changes = self.screen(sample, neighbour, points)
        _, distinct = np.unique(changes, return_index=True)
        kept = distinct[::-1][:KEPT_POINTS]
        return _Trial(changes[kept[0]], row, first, second, points[kept])
