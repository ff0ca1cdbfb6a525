"""Which gradient a step follows, as a function of the weights and the row numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..common.checks import Array
from ..losses.base import Batch, BatchGradient, examples_of
from .seeding import seeded_globals


@dataclass(frozen=True)
class Gradient:
    """A batch's mean gradient, or mean of clipped ones. The step adds the decay."""

    loss: Any
    clip: float | None = None
    weight_decay: float = 0.0

    def __call__(self, data: Array) -> BatchGradient:
        """Return the gradient on rows of `data`, without the weight decay."""
        loss, clip = self.loss, self.clip
        if clip is None:
            return loss.batch_gradient(data)
        return lambda w, batch: loss.clipped_gradient(w, examples_of(data, batch), clip)


def seeded(gradient: BatchGradient, rng: np.random.Generator) -> BatchGradient:
    """Return `gradient`, for which the global generators are now seeded from `rng`."""

    def with_seeds(weights: Array, batch: Batch) -> Array:
        with seeded_globals(int(rng.integers(2**63))):
            return gradient(weights, batch)

    return with_seeds


def paired(on_first: BatchGradient, on_second: BatchGradient) -> BatchGradient:
    """Return the gradient of first runs above partners that share their rows."""

    def gradient(weights: Array, batch: Batch) -> Array:
        first, second = np.split(weights, 2)
        return np.concatenate([on_first(first, batch), on_second(second, batch)])

    return gradient
