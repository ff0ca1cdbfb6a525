"""Rough changes in loss, with no pilot and no interval, for a search to compare."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..common.checks import Array
from ._estimators.base import Estimator
from ._estimators.choice import as_measured, candidates, parse_times
from ._questions import Neighbours
from .workers import Workers

# A screen has no interval to keep safe, so it takes the method that many runs would.
_AMPLE_RUNS = 1000


def trains_many_at_once(algorithm: Any) -> bool:
    """Say whether runs advance together as arrays, so that hundreds are cheap."""
    run = as_measured(algorithm)
    return run.kind == "descent" and getattr(run.loss, "vectorized", True)


@dataclass
class Screen:
    """Averages `runs` pairs of runs, from the same random numbers in every call.

    One pair is enough if, in the first call, the algorithm is or looks deterministic.
    """

    algorithm: Any
    loss: Any
    runs: int
    seed: int
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        self._run = as_measured(self.algorithm)
        self._runs: int | None = None
        self._for_row: dict[int, Estimator] = {}

    def __call__(self, data: Array, neighbour: Array, test_points: Array) -> Array:
        """Return the size of the mean change in loss at each test point, shape (m,)."""
        question = Neighbours.of(data, neighbour, test_points)
        if question.row not in self._for_row:  # Choosing takes some runs of its own.
            times, _ = parse_times(self._run, None)
            found = candidates(self._run, self.loss, question, times, _AMPLE_RUNS)
            self._for_row[question.row] = found[0]
        estimator = replace(self._for_row[question.row], question=question)
        if self._runs is None:
            once = estimator.is_deterministic or estimator.repeats_itself()
            self._runs = 1 if once else self.runs
        workers = Workers(self.seed, self.n_jobs)
        tally = estimator.for_runs(self._runs).average(self._runs, workers, "Searching")
        return np.abs(tally.moments.mean[0])
