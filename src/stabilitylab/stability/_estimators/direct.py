"""The gap from its definition: train once, and compare test and training risk."""

from dataclasses import dataclass, replace

import numpy as np

from ...common.checks import Array
from ...losses import BaseLoss
from ...training.noise import Independent
from .._questions import FreshSample
from .base import WORKING_FLOATS, Draws, Estimator, scores
from .descents import Descents
from .fitting import FITS_A_BLOCK, Fits


class _Direct(Estimator):
    """Scores each model on its own sample, and on the population."""

    method = "direct"

    def largest_outcomes(self) -> float:
        """Return the most that a gap can be."""
        return (2 if isinstance(self.loss, BaseLoss) else 1) * self.limits.loss_range

    def gap_of_a_fixed_model(self, test: Array, train: Array) -> Array | float:
        """Return a gap of mean 0, without which the outcome would have no range.

        The `loss_range` of a `BaseLoss` limits it only beside another model's loss.
        """
        loss, domain = self.loss, self.run.enclosure
        if self.reach is None or not isinstance(loss, BaseLoss):
            return 0.0
        w = np.zeros((1, loss.dimension(self.question.examples)))
        w = w if domain is None else domain.project(w)

        def risks(z: Array) -> Array:
            losses = scores(loss, w, z.reshape(1, -1, z.shape[-1]))
            return losses.reshape(z.shape[:-1]).mean(axis=-1)

        return risks(test) - risks(train)


@dataclass(frozen=True, eq=False)
class DirectDescents(_Direct, Descents):
    """Advance many runs at once, each on its own sample."""

    question: FreshSample

    @property
    def _scored(self) -> int:
        population, n = self.question.population, self.question.n
        return n + (n if callable(population) else len(population))

    @property
    def block(self) -> int:
        """The most runs to compute at once."""
        most = WORKING_FLOATS // (self._scored * self.question.columns)
        return max(1, min(super().block, most))

    @property
    def cost(self) -> float:
        """The work of one run, counted in trainings."""
        gradients = self.batch_size * max(self.times[-1], 1)
        return 1 + len(self.times) * self._scored / (2 * gradients)

    def draw(self, runs: int, rng: np.random.Generator, first: int = 0) -> Draws:
        """Return the gap of each run."""
        question, n = self.question, self.question.n
        table, rows, _ = replace(question, outliers=None).layout(runs, rng)
        everything, run_weights = question.planted(rows(np.arange(n)[None]), rng)
        batches = (
            everything if batch is None else np.take_along_axis(everything, batch, 1)
            for batch in self.run.batches(n, runs, rng)
        )
        start, gradient = self.starts(table, runs, rng), self.run.gradient(table)
        copies = runs if callable(question.population) else 1
        test = np.array([question.test_sample(rng) for _ in range(copies)])
        train, gaps, growth = table[everything], [], 0.0
        offset = self.gap_of_a_fixed_model(test, train)
        recorded = self.outputs(runs, table, start, gradient, batches, Independent(rng))
        for weights, grown in recorded:
            risks = [scores(self.loss, weights, z).mean(axis=1) for z in (test, train)]
            gaps.append(run_weights * (risks[0] - risks[1] - offset))
            growth = max(growth, grown)
        return Draws(np.transpose(gaps)[:, :, None], growth)


@dataclass(frozen=True, eq=False)
class DirectFits(_Direct, Fits):
    """Call the algorithm on one fresh sample after another."""

    question: FreshSample

    block = FITS_A_BLOCK
    cost = 1.0

    def draw(self, runs: int, rng: np.random.Generator, first: int = 0) -> Draws:
        """Return the gap of each run."""
        gaps = []
        for _ in range(runs):
            data, weight = self.question.weighted_draw(self.question.n, rng)
            probes = [self.question.test_sample(rng), data]
            test, train = self.fit_and_score(data, probes, int(rng.integers(2**63)))
            offset = self.gap_of_a_fixed_model(*probes)
            gaps.append(weight * (test.mean(axis=1) - train.mean(axis=1) - offset))
        return Draws(self.unless_diverged(np.array(gaps)[:, :, None]))
