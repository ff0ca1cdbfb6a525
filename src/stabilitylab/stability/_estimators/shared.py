"""Train on both samples with the same randomness, and subtract the losses."""

from dataclasses import dataclass

import numpy as np

from ...common.checks import Array
from ...couplings import COUPLINGS
from ...tables import take
from ..workers import one_thread
from .base import Draws
from .descents import PairedDescents
from .fitting import FITS_A_BLOCK, Fits
from .pairing import rows_of_pairs

_WITNESSES = 256


@dataclass(frozen=True, eq=False)
class SharedDraws(PairedDescents):
    """Both runs of a pair draw the same rows, and their noises are coupled."""

    method = "shared draws"

    @property
    def is_deterministic(self) -> bool:
        """Whether every run is known to have the same outcome."""
        return self.question.fixed and self.run.is_deterministic(self.question.n)

    def repeats_itself(self) -> bool:
        """Say whether only the user's own functions could draw, and two runs agree."""
        if not (self.question.fixed and self.run.draws_nothing(self.question.n)):
            return False
        train, data = self.run.algorithm, self.question.examples
        return np.array_equal(train(data, rng=0), train(data, rng=1))

    def largest_outcomes(self) -> Array | float:
        """Return the most that a change can be, if every step reads the changed row."""
        if self.coupling != "synchronous" or self.shifts_its_epochs:
            return self.limits.loss_range
        changes = self.limits.after_every_push(self.step_sizes, self.least_batch)
        return changes[self.times]

    def draw_at_once(self, runs: int, rng: np.random.Generator, first: int) -> Draws:
        """Return the change in loss of each pair."""
        noise, layout = COUPLINGS[self.coupling](rng), self.question.layout(runs, rng)
        rows = rows_of_pairs(self, layout, runs * self.question.pairs_a_run, None, rng)
        return self.changes(runs, layout, *rows, noise, rng)


@dataclass(frozen=True, eq=False)
class SharedSeed(Fits):
    """Call the algorithm on both samples with the same seed."""

    method = "shared seed"

    @property
    def block(self) -> int:
        """The most runs to compute at once."""
        return max(1, FITS_A_BLOCK // self.question.pairs_a_run)

    @property
    def is_deterministic(self) -> bool:
        """Whether every run is known, or declared, to have the same outcome."""
        run, question = self.run, self.question
        is_a_law = run.kind == "gibbs" and run.loss.deterministic  # Scored undrawn.
        return question.fixed and (is_a_law or run.is_deterministic(question.n))

    def repeats_itself(self) -> bool:
        """Say whether two fits with different seeds score alike on many rows."""
        question = self.question
        declared = getattr(self.run.algorithm, "deterministic", None)
        if not question.fixed or declared is False:
            return False
        rows = [take(z, range(len(z))[:_WITNESSES]) for z in question.tables]
        with one_thread():
            first = self.fit_and_score(question.examples, rows, seed=0)
            again = self.fit_and_score(question.examples, rows, seed=2)
        return all(map(np.array_equal, first, again))

    def largest_outcomes(self) -> float:
        """Return the most that a change can be."""
        return self.limits.between_fits(self.question.n, self.question.tables)

    def draw(self, runs: int, rng: np.random.Generator, first: int = 0) -> Draws:
        """Return the change in loss of each pair."""
        changes = [self._run(rng) for _ in range(runs)]
        by_time = np.swapaxes(changes, 1, 2)  # Runs, times, second samples, probes.
        outcomes = self.question.combine(by_time.reshape(-1, by_time.shape[-1]))
        shape = (runs, -1, self.question.outcomes)
        return Draws(self.unless_diverged(outcomes.reshape(shape)))

    def _run(self, rng: np.random.Generator) -> list[Array]:
        first, seconds, probes, weight = self.question.comparisons(rng)
        seed = int(rng.integers(2**63))
        # A learner may refit one object, so each model is scored before the next fit.
        before = self.fit_and_score(first, probes, seed)
        return [
            weight * (self.fit_and_score(second, [examples], seed)[0] - old)
            for second, examples, old in zip(seconds, probes, before, strict=True)
        ]
