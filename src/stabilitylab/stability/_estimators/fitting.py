"""Estimators that only call the algorithm: for ERM, Gibbs and any learner."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...common.checks import Array
from ...losses.scoring import losses_of
from ...tables import Table, copy_of, numbers_of
from ...training.seeding import seed_globals, seeded_globals
from .._questions import LeftOut
from .base import WORKING_FLOATS, Estimator, scores

FITS_A_BLOCK = 16
_DIVERGED_LOSS = 1e20  # In units of the data's largest entry, squared.


@dataclass(frozen=True, eq=False)
class Fits(Estimator):
    """Fits one model at a time, and reads any `times` off the learner's trajectory."""

    supports = frozenset({"domain", "direction", "batch_statistics", "subclass"})

    def fit_and_score(self, data: Table, probes: list[Table], seed: int) -> list[Array]:
        """Return losses (times, m) at each of `probes`.

        Fits with one `seed` share their random numbers, and so do their predictions.
        """
        if self.run.kind == "gibbs":
            masses = self.run.algorithm.probabilities(data)
            return [self._expected(masses, each)[None] for each in probes]
        if self.run.kind == "minimiser":
            weights = self.run.algorithm.solve(data, start=self._guess).weights
            return [losses_of(self.loss, weights, each)[None] for each in probes]
        with seeded_globals(seed):
            models = self._models(copy_of(data), np.random.default_rng(seed))
            return [self._losses(models, examples, seed + 1) for examples in probes]

    def unless_diverged(self, outcomes: Array) -> Array:
        """Return `outcomes`. Only their size can show that an opaque model diverged."""
        largest = np.abs(outcomes).max()
        if largest > _DIVERGED_LOSS and self.run.kind == "learner":
            size = _size(self.question.examples)
            if largest / size / size > _DIVERGED_LOSS:
                raise ValueError(
                    f"the training diverged: two losses differ by {largest:.1g}. "
                    "Lower the learner's step size, or regularise it"
                )
        return outcomes

    @cached_property
    def _guess(self) -> Array | None:
        """The minimiser on the whole sample, which is close to each without a row."""
        if not isinstance(self.question, LeftOut):
            return None
        return self.run.algorithm.solve(self.question.data).weights

    def _losses(self, models: list[Any], examples: Table, seed: int) -> Array:
        seed_globals(seed)  # However many numbers the fit drew.
        return np.array([losses_of(self.loss, model, examples) for model in models])

    def _models(self, data: Table, rng: np.random.Generator) -> list[Any]:
        algorithm = self.run.algorithm
        if self.times is None:
            model = algorithm(data, rng=rng)
            warm = getattr(model, "warm_start", False) is True
            if warm and algorithm(data, rng=np.random.default_rng(0)) is model:
                raise ValueError(
                    "algorithm must start each fit afresh, but it refits one "
                    f"{model!r} with warm_start=True: clone it, or use from_sklearn"
                )
            return [model]
        steps = algorithm.steps
        every = math.gcd(*self.times[self.times < steps].tolist()) or max(steps, 1)
        path = algorithm.trajectory(data, rng=rng, every=every)
        if len(path) != -(-steps // every) + 1:
            raise ValueError(
                f"at needs trajectory(data, rng=, every={every}) to give the outputs "
                f"at steps 0, {every}, ... and {steps}, got {len(path)} outputs"
            )
        return [path[-(-time // every)] for time in self.times]

    def _expected(self, masses: Array, examples: Array) -> Array:
        support = self.run.support
        count = min(-(-len(support) * len(examples) // WORKING_FLOATS), len(examples))
        parts = np.array_split(examples, count)
        return np.concatenate(
            [masses @ scores(self.loss, support, part[None]) for part in parts]
        )


def _size(data: Table) -> float:
    return float(np.nanmax(np.abs(numbers_of(data)), initial=1))
