"""Train on both samples with the same randomness, and subtract the losses."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._checks import Array
from ..._randomness import global_state
from ...couplings import COUPLINGS
from ...losses.base import BatchGradient
from ...training.gradients import paired
from ..questions import Layout, LeftOut, Neighbours
from . import pairing
from .base import Draws
from .descents import PairedDescents
from .fitting import FITS_A_BLOCK, Fits
from .step_law import contraction_rate, may_split


@dataclass(frozen=True, eq=False)
class SharedDraws(PairedDescents):
    """Both runs of a pair draw the same rows, and their noises are coupled."""

    supports = frozenset(
        {"sampling", "clip", "direction", "batch_statistics", "rule", "subclass"}
        | {"noise", "temperature_schedule", "noise_covariance", "random_start"}
        | {"step_schedule", "substeps", "domain", "average"}
    )

    @property
    def name(self) -> str:
        """The method, in words."""
        return self.named("shared draws")

    @property
    def is_deterministic(self) -> bool:
        """Whether every run is known to have the same outcome."""
        return self.question.fixed and self.run.is_deterministic(self.question.n)

    @property
    def fewest_runs(self) -> int:
        """The runs in which any one step reads the changed row once, on average.

        Fewer will do where no lone step can carry the mean: the runs never spread
        apart, and the output does not single out some iterate. It takes more where a
        row is left out and the pairs cannot be parted, to see some of them split.
        """
        run, n = self.run, self.question.n
        if self.shifts_its_epochs and may_split(run):
            return 4 * n
        even = contraction_rate(run) is not None and run.average in (True, False)
        if even or self.knows_its_steps:
            return 2
        return max(2, math.ceil(n / self.batch_size))

    def draw_at_once(self, runs: int, rng: np.random.Generator, first: int) -> Draws:
        """Return the change in loss of each pair."""
        noise, layout = COUPLINGS[self.coupling](rng), self.question.layout(runs, rng)
        rows = self._rows(layout, runs * self.question.pairs_a_run, rng)
        return self.changes(runs, layout, *rows, noise, rng)

    def _rows(
        self, layout: Layout, pairs: int, rng: np.random.Generator
    ) -> tuple[BatchGradient, Iterator[Any]]:
        """Return the gradient of the stacked runs, and what to give it at each step."""
        run, question, n = self.run, self.question, self.question.n
        if self.full_batch and isinstance(question, Neighbours):
            both = map(run.gradient, [question.data, question.neighbour])
            return paired(*both), itertools.repeat(None)
        gradient = run.gradient(layout.table)
        if not self.full_batch and run.sampling == "fresh":
            shape = (self.times[-1], pairs, self.batch_size)
            return gradient, pairing.fresh(question, layout, shape, None, rng)
        if isinstance(question, LeftOut):
            if self.full_batch and run.loss.per_example:
                unread = np.concatenate(pairing.left_out(layout, n))
                return pairing.all_but_one(run, layout.table), itertools.repeat(unread)
            each = paired(_on_side(gradient, 0), _on_side(gradient, 1))
            return each, pairing.without_a_row(run, n, layout, pairs, rng)
        changed = question.changed_rows(pairs, rng)
        if self.full_batch:
            return gradient, itertools.repeat(pairing.full_batches(n, layout, changed))
        batches = run.batches(n, pairs, rng)
        return gradient, pairing.in_order(n, layout, batches, changed, None)


def _on_side(gradient: BatchGradient, side: int) -> Any:
    return lambda weights, batches: gradient(weights, batches[side])


@dataclass(frozen=True, eq=False)
class SharedSeed(Fits):
    """Call the algorithm on both samples with the same seed."""

    @property
    def name(self) -> str:
        """The method, in words."""
        return "shared seed"

    @property
    def block(self) -> int:
        """The most runs to compute at once."""
        return max(1, FITS_A_BLOCK // self.question.pairs_a_run)

    @property
    def is_deterministic(self) -> bool:
        """Whether every run is known, or declared, to have the same outcome."""
        known = self.run.kind in ("minimiser", "gibbs")  # Gibbs is scored by its law.
        return self.question.fixed and (known or self._declared is True)

    @property
    def may_repeat(self) -> bool:
        """Whether only trying it can show if the algorithm is random."""
        return self.question.fixed and self._declared is not False

    @property
    def _declared(self) -> Any:
        return getattr(self.run.algorithm, "deterministic", None)

    def draw(self, runs: int, rng: np.random.Generator, first: int = 0) -> Draws:
        """Return the change in loss of each pair, and whether any fit drew a number."""
        watch = self.may_repeat and not self.is_deterministic
        before = global_state() if watch else None
        changes, drew = zip(*(self._run(rng, watch) for _ in range(runs)), strict=True)
        by_time = np.swapaxes(changes, 1, 2)  # Runs, times, second samples, probes.
        outcomes = self.question.combine(by_time.reshape(-1, by_time.shape[-1]))
        random = not watch or any(drew) or global_state() != before
        shape = (runs, -1, self.question.outcomes)
        return Draws(self.unless_diverged(outcomes.reshape(shape)), random=random)

    def _run(self, rng: np.random.Generator, watch: bool) -> tuple[list[Array], bool]:
        first, seconds, probes = self.question.comparisons(rng)
        seed = int(rng.integers(2**63))
        # A learner may refit one object, so each model is scored before the next fit.
        before, drew = self.fit_and_score(first, probes, seed, watch)
        changes = []
        for second, examples, old in zip(seconds, probes, before, strict=True):
            [new], again = self.fit_and_score(
                second, [examples], seed, watch and not drew
            )
            changes.append(new - old)
            drew |= again
        return changes, drew
