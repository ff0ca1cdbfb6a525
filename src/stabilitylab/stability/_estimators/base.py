"""What an experiment needs from an estimator, and how many models are scored."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import add
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.checks import Array
from ...losses.scoring import losses_of_many
from ...training.description import Description
from .._moments import Moments
from .._questions import Question, Rows
from ..intervals import betting_limits, log_gains
from ..ranges import Limits
from ..workers import Workers

SUSPECT_GROWTH = 1e3
"""Weights this many times a stable run's reach may have diverged."""

WORKING_FLOATS = 2**21
_ROUNDING = 1e-6  # An outcome may pass its range by this share, as in single precision.
_WIDEST_LAYER = 1024  # Assumed when sizing the scoring of a model with more weights.


class Draws(NamedTuple):
    """Outcomes of shape (runs, times, outcomes), and what else the runs showed."""

    outcomes: Array
    growth: float = 0.0  # The largest weight, in units of a stable run's reach.


@dataclass(frozen=True)
class Tally:
    """What is kept of any number of `Draws`.

    There are `gains` for an interval by proof if every outcome lay within ± `reach`.
    """

    moments: Moments
    growth: float
    reach: Array | None
    gains: Array | None

    @classmethod
    def of(
        cls,
        outcomes: Array,
        reach: Array | None,
        growth: float,
        strata: int = 1,
        first: int = 0,
    ) -> Tally:
        """Summarise the outcomes of the runs with the numbers `first`, ..."""
        gains = None
        if reach is not None and np.all(np.abs(outcomes) <= reach * (1 + _ROUNDING)):
            gains = log_gains(outcomes, -reach, reach)
        return cls(Moments.of(outcomes, strata, first), growth, reach, gains)

    def __add__(self, other: Tally) -> Tally:
        gains = None
        if self.gains is not None and other.gains is not None:
            gains = self.gains + other.gains
        growth = max(self.growth, other.growth)
        return Tally(self.moments + other.moments, growth, self.reach, gains)

    def limits(self) -> tuple[Array, Array]:
        """Return the ends of the interval by proof."""
        assert self.gains is not None and self.reach is not None
        return betting_limits(self.gains, self.moments.count, -self.reach, self.reach)


@dataclass(frozen=True, eq=False)
class Estimator:
    """Turns randomness into outcomes whose mean answers `question` at `times`."""

    run: Description
    loss: Any
    question: Question
    times: Rows | None  # None for the output of a learner, which has no steps.

    method: ClassVar[str]
    supports: ClassVar[frozenset[str]]  # The settings that the estimator is right for.

    def __post_init__(self) -> None:
        if self.run.kind != "learner" and (why := self.run.refusal(self.supports)):
            raise ValueError(f"the {self.name} estimator {why}")

    @property
    def name(self) -> str:
        """The method, in words."""
        return self.method

    @property
    def block(self) -> int:
        """The most runs to compute at once."""
        raise NotImplementedError

    @property
    def cost(self) -> float:
        """The work of one run, counted in trainings."""
        return 2.0

    @property
    def strata(self) -> int:
        """The number of strata into which the runs are dealt."""
        return 1

    @cached_property
    def limits(self) -> Limits:
        """What the losses promise on the question's examples."""
        return Limits.of(self.run, self.loss, self.question.tables)

    @cached_property
    def reach(self) -> Array | None:
        """The most that an outcome can be in size, of shape (times, 1), if known."""
        sizes = np.broadcast_to(self.largest_outcomes(), self.cannot_differ.shape)
        return sizes[:, None] if np.isfinite(sizes).all() else None

    def largest_outcomes(self) -> Array | float:
        """Return `reach` for each time or for all, and inf where there is no limit."""
        return self.limits.loss_range

    @property
    def runs_to_meet_outliers(self) -> int:
        """The runs that will have read the sample's outliers several times."""
        return 0

    @property
    def is_deterministic(self) -> bool:
        """Whether every run is known, or declared, to have the same outcome."""
        return False

    def repeats_itself(self) -> bool:
        """Say whether the algorithm looks deterministic, though that is not known."""
        return False

    @property
    def cannot_differ(self) -> NDArray[np.bool_]:
        """Mark the times at which the output cannot yet depend on the changed row."""
        return np.zeros(1 if self.times is None else len(self.times), dtype=bool)

    def for_runs(self, runs: int) -> Estimator:
        """Return the estimator to use when a multiple of `runs` will be averaged."""
        return self

    def draw(self, runs: int, rng: np.random.Generator, first: int = 0) -> Draws:
        """Return independent runs, whose numbers `first`, ... decide their strata."""
        raise NotImplementedError

    def average(self, runs: int, workers: Workers, label: str, first: int = 0) -> Tally:
        """Return the tally of any number of runs, computed in blocks."""
        count = -(-runs // self.block)
        edges = ((runs * j // count, runs * (j + 1) // count) for j in range(count))
        jobs = ((partial(self._tally, first + a), b - a) for a, b in edges)
        return reduce(add, workers.each(jobs, runs, label))

    def _tally(self, first: int, runs: int, rng: np.random.Generator) -> Tally:
        draws = self.draw(runs, rng, first)
        return Tally.of(draws.outcomes, self.reach, draws.growth, self.strata, first)


def scores(loss: Any, weights: Array, examples: Array) -> Array:
    """Map weights (runs, dim) and examples (runs or 1, m, columns) to (runs, m).

    The work is cut up, so that the hidden layers of many networks never fill memory.
    """
    (runs, dim), (copies, m, columns) = weights.shape, examples.shape
    at_once = max(1, WORKING_FLOATS // (columns + min(dim, _WIDEST_LAYER)))
    wide = min(m, at_once) if getattr(loss, "per_example", False) else m
    tall = max(1, at_once // wide)
    if tall >= runs and wide == m:
        return losses_of_many(loss, weights, examples)
    table = np.empty((runs, m))
    for top in range(0, runs, tall):
        some = slice(top, top + tall)
        theirs = examples[some] if copies > 1 else examples
        for left in range(0, m, wide):
            part = slice(left, left + wide)
            table[some, part] = losses_of_many(loss, weights[some], theirs[:, part])
    return table
