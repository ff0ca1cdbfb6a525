"""The forced draw: two runs that differ at one step, whose batch holds the changed row.

A run that trains on the second sample before step t and on the first from then on
turns one expected loss into the other, a step at a time. Term t of that telescoping sum
vanishes unless the batch holds the changed row, which has probability k / n. So we pick
a step, make that happen, multiply by k / n, and divide by the chance of the step.
Nothing here depends on what a step does with its batch, so any rule will do.

Where the rows leave nothing to chance, the sum is over the steps that read the changed
row. Picking one of those is of use only because the pair can then be made to part.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...common.checks import Array
from ...couplings import Reflection, Synchronous
from ...losses.base import BatchGradient
from .._questions import Layout, Rows
from .base import WORKING_FLOATS, Draws
from .descents import PairedDescents
from .pairing import in_order, rows_of_pairs
from .parting import Parting, will_part

_MOST_STRATA = 16
_GLANCE = 8  # The pairs, and the steps, that show how large a push is beside the noise.


@dataclass(frozen=True, eq=False)
class ForcedDraw(PairedDescents):
    """Forces step t with probability ``law[t - 1]``.

    The law is cut, in the order of the steps, into strata of equal probability, and
    the runs visit these in turn. So no stretch of training is missed by bad luck.

    The `coupling` "parted" parts a pair at its forced step, and shares all other noise.
    "reflection" parts it too, where it can.
    """

    law: Array
    most_strata: int = _MOST_STRATA

    method = "forced draw"

    @property
    def strata(self) -> int:
        """The number of strata into which the runs are dealt."""
        return min(self.most_strata, len(self.law))

    def for_runs(self, runs: int) -> ForcedDraw:
        """Return the estimator with the most strata that `runs` fill evenly."""
        room = WORKING_FLOATS // (len(self.times) * self.question.outcomes)
        most = max(1, min(_MOST_STRATA, len(self.law), runs // 2, room))
        return replace(
            self, most_strata=max(j for j in range(1, most + 1) if runs % j == 0)
        )

    def largest_outcomes(self) -> Array:
        """Return, for each time, the most that a weight times a change can be."""
        limits, sizes = self.limits, self.step_sizes
        share, k = self.batch_size / self.question.n, self.batch_size
        if self.knows_its_steps:
            share, k = 1.0, self.least_batch
        weights = np.divide(share, self.law, out=0 * self.law, where=self.law > 0)
        if will_part(self.run, self.coupling):
            weights *= limits.chances_of_parting(sizes, k)
        largest = []
        for time in self.times:
            changes = np.full(time, limits.loss_range)
            if self.coupling == "synchronous":
                changes = limits.after_one_push(sizes[:time], k)
            forcible = weights[:time] > 0
            largest.append(
                np.max(weights[:time][forcible] * changes[forcible], initial=0)
            )
        return np.array(largest)

    def draw_at_once(self, runs: int, rng: np.random.Generator, first: int) -> Draws:
        """Return the weighted change in loss of each pair."""
        draws, weights = self._unweighted(runs, rng, first)
        return draws._replace(outcomes=weights.reshape(runs, 1, -1) * draws.outcomes)

    def chance_a_step(self) -> float:
        """Return about how often a step does by itself what this one forces.

        That is k / n times the chance of parting, which the first steps show.
        """
        steps = np.flatnonzero(self.law)[:_GLANCE][-1] + 1
        forcible = self.law[:steps] > 0
        brief = replace(
            self,
            question=self.question.parts(self.pairs_at_once)[0],
            times=np.array([steps]),
            step_sizes=self.step_sizes[:steps],
            law=forcible / forcible.sum(),
            most_strata=1,
        )
        rng = np.random.default_rng(0)
        _, weights = brief._unweighted(min(_GLANCE, brief.block), rng, 0)
        return float(weights.mean() / steps)

    def _unweighted(
        self, runs: int, rng: np.random.Generator, first: int
    ) -> tuple[Draws, Array]:
        question, run = self.question, self.run
        stratum = (first + np.arange(runs)) % self.strata
        levels, total = (stratum + rng.random(runs)) / self.strata, np.cumsum(self.law)
        index = np.searchsorted(total, np.maximum(levels, 1e-300) * total[-1])
        forced = np.repeat(index + 1, question.pairs_a_run)

        layout = question.layout(runs, rng)
        gradient, batches, chances = self._rows(layout, forced, rng)
        noise = Reflection(rng) if self.coupling == "reflection" else Synchronous(rng)
        if will_part(run, self.coupling):
            noise = Parting(noise, forced, run.substeps)
            batches = noise.counting(batches)
        draws = self.changes(runs, layout, gradient, batches, noise, rng)
        weights = chances / self.law[forced - 1]
        if isinstance(noise, Parting):
            weights *= noise.chances
        return draws, weights

    def _rows(
        self, layout: Layout, forced: Rows, rng: np.random.Generator
    ) -> tuple[BatchGradient, Iterator[Any], Array]:
        """Return the gradient, what to give it at each step, and each draw's chance."""
        n, pairs = self.question.n, len(forced)
        if self.knows_its_steps or self.run.sampling == "fresh":
            chance = 1.0 if self.knows_its_steps else self.batch_size / n
            gradient, rows = rows_of_pairs(self, layout, pairs, forced, rng)
            return gradient, rows, np.full(pairs, chance)
        # The order is drawn as usual, and the changed example is put in a row that the
        # forced step will read. That is fair when the rows are shuffled, or are drawn
        # afresh for the gap: in both cases no row is special.
        seed = int(rng.integers(2**63))
        changed, chances = np.empty((pairs, 1), dtype=int), np.empty(pairs)
        preview = self.run.batches(n, pairs, np.random.default_rng(seed))
        for t, batch in zip(range(1, forced.max() + 1), preview, strict=False):
            assert batch is not None
            if len(now := np.flatnonzero(forced == t)):
                k = batch.shape[1]
                changed[now, 0] = batch[now, rng.integers(k, size=len(now))]
                # Given rows may repeat, and a repeated row is picked more often.
                chances[now] = k / n / np.sum(batch[now] == changed[now], axis=1)
        batches = self.run.batches(n, pairs, np.random.default_rng(seed))
        rows = in_order(n, layout, batches, changed, forced)
        return self.run.gradient(layout.table), rows, chances
