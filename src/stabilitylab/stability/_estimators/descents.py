"""What the estimators for SGD and SGLD share: they advance many runs at once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.checks import Array
from ...losses.base import BatchGradient
from ...training import progress
from ...training.loop import descend, outputs
from ...training.noise import Independent
from ...training.rows import EVERY_ROW
from .._questions import Layout, LeftOut, Neighbours, Rows
from ..outliers import Outliers
from .base import WORKING_FLOATS, Draws, Estimator, scores
from .step_law import step_law

_MEETINGS = 8
_DIVERGED_GROWTH = 1e8
STEP_FLOATS = 2**17  # The arrays of one step then fit in a processor's cache.
_LARGEST_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Descents(Estimator):
    """Runs of the engine itself. `step_sizes` ends at the last of `times`."""

    times: Rows
    step_sizes: Array
    dim: int

    supports = frozenset(
        {"sampling", "clip", "direction", "batch_statistics", "rule", "subclass"}
        | {"noise", "temperature_schedule", "noise_covariance", "random_start"}
        | {"step_schedule", "substeps", "domain", "average"}
    )

    @property
    def batch_size(self) -> int:
        """The rows that a step reads, at most."""
        return self.run.batch_size or self.question.n

    @property
    def full_batch(self) -> bool:
        """Whether every step reads every row."""
        return self.run.is_full_batch(self.question.n)

    @property
    def pairs_at_once(self) -> int:
        """The most pairs of runs to advance together."""
        question = self.question
        # A full batch of fixed data is shared by all runs, and so is never copied.
        shared = self.full_batch and question.fixed
        read = self.batch_size * (1 if shared else question.columns)
        order = question.n // 16 if self.run.sampling == "shuffled" else 0
        return max(1, STEP_FLOATS // (read + order + 4 * self.dim))

    @property
    def block(self) -> int:
        """The most runs to compute at once."""
        question = self.question
        kept = question.outcomes * (len(self.times) + question.columns)
        most = min(
            _LARGEST_BLOCK,
            self.pairs_at_once // question.pairs_a_run,
            WORKING_FLOATS // (kept + question.floats_a_run),
        )
        return max(1, most)

    @property
    def knows_its_steps(self) -> bool:
        """Whether the steps that read the changed row are the same in every run."""
        in_order = self.run.sampling not in ("fresh", "shuffled")
        return self.full_batch or (in_order and self.question.fixed)

    @property
    def shifts_its_epochs(self) -> bool:
        """Whether a row is left out of every epoch, which changes the later batches."""
        in_epochs = self.run.sampling != "fresh" and not self.full_batch
        return in_epochs and isinstance(self.question, LeftOut)

    @cached_property
    def may_read(self) -> NDArray[np.bool_]:
        """Mark the steps whose batch may hold the changed row."""
        question, steps = self.question, len(self.step_sizes)
        known = self.knows_its_steps and not self.full_batch
        if not (known and isinstance(question, Neighbours)):
            return np.ones(steps, dtype=bool)
        rows = self.run.batches(question.n, 1, np.random.default_rng(0))
        reads = (batch is None or question.row in batch for batch in rows)
        return np.fromiter(reads, bool, steps)

    @cached_property
    def cannot_differ(self) -> NDArray[np.bool_]:
        """Mark the times at which the output cannot yet depend on the changed row."""
        moved = (self.step_sizes > 0) & np.logical_or.accumulate(self.may_read)
        first = moved.argmax() + 1 if moved.any() else np.inf
        return self.times < first + (self.run.average is True)

    def starts(self, table: Array, runs: int, rng: np.random.Generator) -> Array:
        """Return the starting points; `table` may be a population of a few rows."""
        unsampled = replace(self.run, rows=EVERY_ROW)
        return unsampled.starts(table, runs, rng)

    def outputs(
        self,
        runs: float,
        table: Array,
        start: Array,
        gradient: BatchGradient,
        batches: Iterable[Any],
        noise: Independent,
    ) -> Iterator[tuple[Array, float]]:
        """Yield the outputs at `times`, each with its `growth`, unless they diverge."""

        def reported() -> Iterator[Any]:
            for step, batch in enumerate(batches):
                if step % 256 == 255 and (bar := progress.current.get()):
                    bar.advance(0, under_way=runs * step / self.times[-1])
                yield batch

        size = max(1, -table.min(), table.max(), np.abs(start).max())
        reach = size * (1 + self.step_sizes.sum()) + 5 * self._spread
        iterates = descend(self.run, start, gradient, reported(), noise)
        recorded = outputs(self.run, start, iterates, self.times)
        for time, weights in zip(self.times, recorded, strict=True):
            largest = float(np.abs(weights).max())
            if largest > _DIVERGED_GROWTH * reach:
                raise ValueError(
                    f"the run diverged by step {time}, where a weight had grown to "
                    f"{largest:.1g}: lower step_size from {self.step_sizes.max():g}, "
                    "or give a domain"
                )
            yield weights, largest / reach

    @cached_property
    def _spread(self) -> float:
        """The standard deviation of all the noise together."""
        run, sizes = self.run, self.step_sizes
        variance = 1 if run.noise_covariance is None else np.max(run.noise_covariance)
        heat = np.sum(sizes / run.inverse_temperatures(len(sizes)))
        return float(np.sqrt(2 * variance * heat))


@dataclass(frozen=True, eq=False)
class PairedDescents(Descents):
    """Pairs of runs with coupled noise: the first runs stacked above their partners."""

    coupling: str

    @property
    def least_batch(self) -> int:
        """The fewest rows among which the changed one can be averaged."""
        return self.batch_size if self.full_batch or self.run.sampling == "fresh" else 1

    @cached_property
    def runs_to_meet_outliers(self) -> int:
        """The runs that will have read the sample's outliers several times."""
        question = self.question
        if self.reach is not None or self.knows_its_steps or not question.fixed:
            return 0
        if (outliers := Outliers.of(question.examples)) is None:
            return 0
        reads = 1.0  # What counts for a left-out row is the one row read in its place.
        if not isinstance(question, LeftOut):
            reads = self.batch_size * step_law(self.run, self.step_sizes, self.times)[1]
        return int(_MEETINGS * outliers.rarity / reads)

    @property
    def name(self) -> str:
        """The method, with the coupling if there is any noise to couple."""
        coupled = f"{self.method}, {self.coupling} coupling"
        return coupled if self.run.is_noisy else self.method

    @property
    def cost(self) -> float:
        """The work of one run, counted in trainings."""
        return 3.0 if self.coupling == "reflection" else 2.0

    def draw(self, runs: int, rng: np.random.Generator, first: int = 0) -> Draws:
        """Return independent runs, whose numbers `first`, ... decide their strata."""
        if self.question.pairs_a_run <= self.pairs_at_once:
            return self.draw_at_once(runs, rng, first)
        parts = [
            replace(self, question=part).draw_at_once(runs, rng, first)
            for part in self.question.parts(self.pairs_at_once)
        ]
        outcomes = np.concatenate([part.outcomes for part in parts], axis=2)
        return Draws(outcomes, max(part.growth for part in parts))

    def draw_at_once(self, runs: int, rng: np.random.Generator, first: int) -> Draws:
        """Do the work of `draw`, for pairs that are few enough to advance together."""
        raise NotImplementedError

    def changes(
        self,
        runs: int,
        layout: Layout,
        gradient: BatchGradient,
        batches: Iterable[Any],
        noise: Independent,
        rng: np.random.Generator,
    ) -> Draws:
        """Train the pairs, and return the second's losses less the first's."""
        question, growth = self.question, 0.0
        pairs = runs * question.pairs_a_run
        start = np.tile(self.starts(layout.table, pairs, rng), (2, 1))
        changes = np.empty((runs, len(self.times), question.outcomes))
        recorded = self.outputs(runs, layout.table, start, gradient, batches, noise)
        for time, (weights, grown) in enumerate(recorded):
            probes, growth = question.probes(layout, time), max(growth, grown)
            first = scores(self.loss, weights[:pairs], probes)
            second = scores(self.loss, weights[pairs:], probes)
            changes[:, time] = question.combine(second - first)
        return Draws(changes * np.reshape(layout.weights, (-1, 1, 1)), growth)
