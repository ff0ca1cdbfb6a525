"""A model from another framework as a loss, with its weights as one flat vector."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..common.checks import Array, finite_array
from ..gaussian import Gaussian
from ._classifier import Classifier, refuse_zero_start
from ._framework import Framework
from .base import BaseLoss

_PRIOR_WIDTHS = (1, 3, 9)


@dataclass(frozen=True, eq=False, repr=False)
class Model(BaseLoss):
    """A user's model."""

    framework: Framework

    deterministic = False

    def __repr__(self) -> str:
        return f"{self.framework.name}(<{self.dim} weights>)"

    @property
    def dim(self) -> int:
        """The number of weights."""
        return sum(part.size for part in self.framework.parameters)

    @property
    def initial(self) -> Array:
        """The weights that the model came with, of shape (dim,)."""
        return self.framework.initial

    @property
    def fixed_parts(self) -> tuple[str, ...]:  # type: ignore[override]
        """Words for what the model holds beside its weights."""
        return self.framework.fixed_parts

    @property
    def draws_at_random(self) -> bool:  # type: ignore[override]
        """Whether a gradient was seen to draw, as it does under dropout."""
        return self.framework.draws_at_random

    @cached_property
    def priors(self) -> list[Gaussian]:
        """Centred priors for `certify`, from the shapes of the arrays alone.

        An array's scale is 1, 3 or 9 times 1 / sqrt(3 m), where m is about the number
        of inputs of one of its units. Trained values would have seen the sample.
        """
        parts = self.framework.parameters
        inputs = np.concatenate([np.full(p.size, _inputs(p.shape)) for p in parts])
        return [
            Gaussian(self.dim, scale=width / np.sqrt(3 * inputs))
            for width in _PRIOR_WIDTHS
        ]

    def unflatten(self, weights: Any) -> Any:
        """Return the model with these `weights`, of shape (dim,), in its own form."""
        weights = finite_array("weights", weights)
        if weights.shape != (self.dim,):
            raise ValueError(
                f"weights must have shape ({self.dim},), got {weights.shape}"
            )
        return self.framework.unflatten(weights)

    def values(self, w: Array, z: Array) -> Array:
        return self.framework.values(w, z)

    def mean_gradient(self, w: Array, z: Array) -> Array:
        return self.framework.gradient(w, z, None)

    def clipped_gradient(self, w: Array, z: Array, clip: float) -> Array:
        return self.framework.gradient(w, z, clip)

    def dimension(self, data: Array) -> int:
        self.framework.check(data)
        return self.dim

    def _check_stillness(self, starts: Array) -> None:
        if sum(part.ndim > 1 for part in self.framework.parameters) > 1:
            refuse_zero_start(starts)


@dataclass(frozen=True, eq=False, repr=False)
class ClassifierModel(Model, Classifier):
    """A user's model that scores classes."""

    classes: int

    def dimension(self, data: Array) -> int:
        self._check_labels(data)
        return super().dimension(data)

    def _scores(self, w: Array, x: Array) -> Array:
        return self.framework.scores(w, x).swapaxes(1, 2)


def as_loss(framework: Framework) -> Model:
    """Return the loss of a model, which is a classifier if it scores classes."""
    if framework.classes is None:
        return Model(framework)
    return ClassifierModel(framework, framework.classes)


def _inputs(shape: tuple[int, ...]) -> int:
    """Count a unit's inputs, in either layout of a matrix or of a convolution."""
    if len(shape) <= 2:
        return max(shape, default=1)
    return math.prod(shape) // max(shape[0], shape[-1])
