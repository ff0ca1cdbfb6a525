"""Which samples to compare, and at which examples.

Every question compares a first sample with a second, and looks at the *change*: the
loss after training on the second, less the loss after training on the first.

To serve many runs at once, a question lays its examples out by *position*. Positions
0 to n - 2 hold the examples that the two samples share, position n - 1 the first
sample's own example, and position n its rival in the second.

A learner gets its samples whole instead, taken by row number from the user's own table.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..common.checks import Array
from ..data import differing_row, samples_for
from ..tables import Table, as_array, take
from .outliers import Outliers

Rows: TypeAlias = NDArray[np.integer]

_ROWS_A_PART = 16


class Layout(NamedTuple):
    """A table, and the map from positions (..., pairs, k) to its row numbers."""

    table: Array
    rows: Callable[[Rows], Rows]
    weights: Array | float = 1.0  # Of each run, if outliers were drawn too often.

    def examples(self, positions: list[int] | Rows) -> Array:
        """Return the examples at `positions`, of shape (pairs or 1, k, columns)."""
        return self.table[self.rows(np.asarray(positions)[None])]


class Comparisons(NamedTuple):
    """A first sample, and for each second sample the examples to score both at."""

    first: Table
    seconds: Iterable[Table]
    probes: list[Table]
    weight: float = 1.0


class Question:
    """What all questions share."""

    n: int
    columns: int
    examples: Table  # Some or all, to show their form and size.
    outcomes = 1  # Numbers that one run gives at each time.
    pairs_a_run = 1
    floats_a_run = 0  # Fresh data that one run holds.
    fixed = True  # Whether every run sees the same samples.
    samples_differ = True

    @property
    def tables(self) -> list[Table]:
        """The examples that we hold, on which the losses' constants must be true."""
        return [self.examples]

    def layout(self, runs: int, rng: np.random.Generator) -> Layout:
        """Return the examples of ``runs * pairs_a_run`` pairs."""
        raise NotImplementedError

    def probes(self, layout: Layout, time: int) -> Array:
        """Return the examples to score at the `time`-th recorded step."""
        raise NotImplementedError

    def changed_rows(self, pairs: int, rng: np.random.Generator) -> Rows:
        """Return the true row of each pair's own example, of shape (pairs, 1)."""
        raise NotImplementedError

    def comparisons(self, rng: np.random.Generator) -> Comparisons:
        """Return the samples of one run, in their true order, and where to score."""
        raise NotImplementedError

    def combine(self, changes: Array) -> Array:
        """Turn the changes at the probes into outcomes, of shape (runs, outcomes)."""
        return changes.reshape(-1, self.outcomes)

    def parts(self, pairs: int = _ROWS_A_PART) -> list[Question]:
        """Split the outcomes into groups that need at most `pairs` pairs a run."""
        return [self]


@dataclass(frozen=True, eq=False)
class Neighbours(Question):
    """Two given samples that differ in `row`, scored at `test_points`.

    Once it is `narrowed`, each time is scored only at the test point `chosen` for it.
    """

    data: Table
    neighbour: Table
    row: int
    test_points: Table
    chosen: Rows | None = None
    samples_differ: bool = True

    @classmethod
    def of(cls, data: Table, neighbour: Table, test_points: Table) -> Neighbours:
        """Find the row in which the samples differ; there may be at most one."""
        row = differing_row(data, neighbour)
        return cls(data, neighbour, row or 0, test_points, None, row is not None)

    def __post_init__(self) -> None:
        n, columns = self.data.shape
        vars(self).update(n=n, columns=columns, outcomes=len(self.test_points))
        vars(self).update(examples=self.data)

    @property
    def tables(self) -> list[Table]:
        """The sample, the rival and the test points."""
        return [self.data, take(self.neighbour, [self.row]), self.test_points]

    @cached_property
    def _table(self) -> Array:
        table = np.concatenate([self.data, self.neighbour[[self.row]]])
        table[[self.row, -2]] = table[[-2, self.row]]
        return table

    def layout(self, runs: int, rng: np.random.Generator) -> Layout:
        """Return the sample with its changed row last, and then the rival."""
        return Layout(self._table, np.asarray)

    def probes(self, layout: Layout, time: int) -> Array:
        """Return the test points of the `time`-th recorded step."""
        if self.chosen is None:
            return self.test_points[None]
        return self.test_points[None, [self.chosen[time]]]

    def changed_rows(self, pairs: int, rng: np.random.Generator) -> Rows:
        """Return `row` for every pair."""
        return np.full((pairs, 1), self.row)

    def comparisons(self, rng: np.random.Generator) -> Comparisons:
        """Return the two samples and the test points."""
        points = self.test_points
        if self.chosen is not None:
            points = take(points, self.chosen[:1])
        return Comparisons(self.data, [self.neighbour], [points])

    def points(self, chosen: Rows) -> np.ndarray:
        """Return the values of the `chosen` test points, to show to the user."""
        return as_array(take(self.test_points, chosen))

    def narrowed(self, chosen: Rows) -> Neighbours:
        """Keep, for each time, only the test point with the `chosen` number."""
        narrow = copy(self)  # Keeps the table, which may be large.
        vars(narrow).update(chosen=chosen, outcomes=1)
        return narrow


@dataclass(frozen=True, eq=False)
class LeftOut(Question):
    """A sample against itself without one of `rows`, scored at that row.

    There is no rival at position n: the second sample is only the shared examples.
    """

    data: Table
    rows: Rows

    def __post_init__(self) -> None:
        (n, columns), count = self.data.shape, len(self.rows)
        vars(self).update(n=n, columns=columns, outcomes=count, pairs_a_run=count)
        vars(self).update(examples=self.data)

    def layout(self, runs: int, rng: np.random.Generator) -> Layout:
        """Return the sample, in which each pair has another row as its own."""
        left_out, last = np.tile(self.rows, runs)[:, None], self.n - 1

        def rows(positions: Rows) -> Rows:
            shared = positions + (positions >= left_out)
            return np.where(positions == last, left_out, shared)

        return Layout(self.data, rows)

    def probes(self, layout: Layout, time: int) -> Array:
        """Return the row that each pair leaves out."""
        return layout.examples([self.n - 1])

    def comparisons(self, rng: np.random.Generator) -> Comparisons:
        """Return the sample, and the same without each of `rows` in turn."""
        data, every = self.data, np.arange(self.n)
        seconds = (take(data, np.delete(every, row)) for row in self.rows)
        return Comparisons(data, seconds, [take(data, [row]) for row in self.rows])

    def parts(self, pairs: int = _ROWS_A_PART) -> list[Question]:
        """Split `rows` into groups of at most `pairs`."""
        groups = np.array_split(self.rows, -(-len(self.rows) // pairs))
        return [replace(self, rows=group) for group in groups]


class Source:
    """A user's function ``population(n, rng)``, whose draws are checked and shuffled.

    A function may sort its draws, or stack them by class. Only after a shuffle is the
    example at any one position a fair draw, as replacing one example requires.
    """

    def __init__(
        self, function: Callable[..., Any], count: int, algorithm: Any
    ) -> None:
        self._function, self._algorithm = function, algorithm
        self._first = function(count, np.random.default_rng(0))
        self.example = self._checked(self._first, count)

    def __call__(self, count: int, rng: np.random.Generator) -> Table:
        """Return `count` independent examples, in a random order."""
        drawn = self._checked(self._function(count, rng), count)
        return take(drawn, rng.permutation(count))

    def _checked(self, drawn: Any, count: int) -> Table:
        name = "population(n, rng)"
        both = {f"each {name}": self._first, name: drawn}
        first, drawn = samples_for(self._algorithm, **both)
        if drawn.shape != (expected := (count, first.shape[1])):
            raise ValueError(
                f"{name} must have shape {expected} for n = {count}, got {drawn.shape}"
            )
        return drawn


@dataclass(frozen=True, eq=False)
class FreshSample(Question):
    """A fresh sample against itself with one example z redrawn as z'.

    The change at z has the gap as its mean, and by symmetry so has minus the change
    at z'. The outcome is the average of the two.
    """

    population: Table | Source
    n: int
    outliers: Outliers | None = None
    fixed = False

    def __post_init__(self) -> None:
        source = self.population
        examples = source.example if isinstance(source, Source) else source
        vars(self).update(examples=examples, columns=examples.shape[1])
        if callable(self.population):
            vars(self).update(floats_a_run=(self.n + 1) * self.columns)

    def planted(self, rows: Rows, rng: np.random.Generator) -> tuple[Rows, Array]:
        """Return `rows` (runs, m), with any outliers made common, and the weights."""
        if self.outliers is None:
            return rows, np.ones(len(rows))
        return self.outliers.planted(rows, rng)

    def weighted_draw(
        self, count: int, rng: np.random.Generator, among: Any = slice(None)
    ) -> tuple[Table, float]:
        """Return `count` examples, outliers planted `among` them, and a weight."""
        if callable(self.population):
            return self.population(count, rng), 1.0
        rows = rng.integers(len(self.population), size=(1, count))
        rows[:, among], [weight] = self.planted(rows[:, among], rng)
        return take(self.population, rows[0]), weight

    def test_sample(self, rng: np.random.Generator) -> Table:
        """Return examples whose mean loss is unbiased for the population risk."""
        if callable(self.population):
            return self.population(self.n, rng)
        return self.population

    def layout(self, runs: int, rng: np.random.Generator) -> Layout:
        """Return n + 1 fresh examples for each run."""
        if callable(self.population):
            samples = [self.population(self.n + 1, rng) for _ in range(runs)]
            offsets = (self.n + 1) * np.arange(runs)[:, None]
            return Layout(
                np.concatenate(samples), lambda positions: positions + offsets
            )
        # A run reads few of its n examples, so each is worked out only when read.
        keys = rng.integers(2**64, size=(runs, 1), dtype=np.uint64)
        size = len(self.population)
        if self.outliers is None:
            return Layout(self.population, lambda at: _random_rows(keys, at, size))
        pair, weights = self.planted(rng.integers(size, size=(runs, 2)), rng)

        def rows(at: Rows) -> Rows:
            own = np.where(at == self.n, pair[:, 1:], pair[:, :1])
            return np.where(at < self.n - 1, _random_rows(keys, at, size), own)

        return Layout(self.population, rows, weights)

    def probes(self, layout: Layout, time: int) -> Array:
        """Return the two examples in which each pair's samples differ."""
        return layout.examples([self.n - 1, self.n])

    def changed_rows(self, pairs: int, rng: np.random.Generator) -> Rows:
        """Return random rows, since an algorithm may care about their order."""
        return rng.integers(self.n, size=(pairs, 1))

    def comparisons(self, rng: np.random.Generator) -> Comparisons:
        """Return a fresh sample, and the same with one row redrawn."""
        n = self.n
        row = int(rng.integers(n))
        examples, weight = self.weighted_draw(n + 1, rng, among=[row, n])
        rows = np.arange(n)
        first = take(examples, rows)
        rows[row] = n
        second = take(examples, rows)
        return Comparisons(first, [second], [take(examples, [row, n])], weight)

    def combine(self, changes: Array) -> Array:
        """Average the change at z with minus the change at z'."""
        return (changes[:, :1] - changes[:, 1:]) / 2


def _random_rows(keys: Rows, positions: Rows, size: int) -> Rows:
    """Return the `positions`-th draws below `size` of the streams seeded by `keys`.

    The streams are SplitMix64's, which can be read at any position in constant time.
    """
    word = np.uint64
    bits = keys + positions.astype(word) * word(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> word(30))) * word(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> word(27))) * word(0x94D049BB133111EB)
    return ((bits ^ (bits >> word(31))) % word(size)).astype(np.intp)
