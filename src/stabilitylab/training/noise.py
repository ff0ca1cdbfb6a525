"""Which noise a step gets. The coupled kinds are in `stabilitylab.couplings`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..common.checks import Array

Move: TypeAlias = Callable[[Any], Array]
"""A step as a function of its noise, which it scales and adds or subtracts."""

_SINGULAR = 1e-12  # A variance this small, beside the largest, is rounding.


def spectrum(covariance: Any) -> tuple[Array, Array]:
    """Return the increasing variances, 0 where singular, and their axes."""
    variances, axes = np.linalg.eigh(np.asarray(covariance, dtype=float))
    variances[variances <= _SINGULAR * variances.max()] = 0
    return variances, axes


class Covariance(NamedTuple):
    """A covariance as ``round_part^2 I + rest^2``, with the largest round part."""

    round_part: float
    rest: Array


@dataclass(frozen=True, eq=False)
class Noise:
    """The law of the Gaussian noise; by default there is none."""

    inverse_temperature: Any = math.inf
    covariance: Any = None  # None stands for the identity.

    @property
    def is_present(self) -> bool:
        """Whether noise is added; a schedule may leave some steps out."""
        return self.inverse_temperature != math.inf

    @property
    def is_full(self) -> bool:
        """Whether there is noise in every direction."""
        return self.is_present and (self.split is None or self.split.round_part > 0)

    @cached_property
    def split(self) -> Covariance | None:
        """The covariance, if one was given, in the form that a step draws from."""
        if self.covariance is None:
            return None
        variances, axes = spectrum(self.covariance)
        rest = axes * np.sqrt(variances - variances[0]) @ axes.T
        return Covariance(math.sqrt(variances[0]), rest)


NO_NOISE = Noise()


class Independent:
    """Every run has its own noise."""

    def __init__(self, rng: np.random.Generator) -> None:
        # A stream of its own, from the quickest of NumPy's generators.
        self.rng = np.random.Generator(np.random.SFC64(rng.integers(2**63, size=2)))

    def draw(self, shape: tuple[int, ...]) -> Array:
        """Return standard normal noise."""
        return self.rng.standard_normal(shape)

    def land(
        self,
        move: Move,
        shape: tuple[int, ...],
        scale: float,
        covariance: Covariance | None,
    ) -> Array:
        """Make `move`, which multiplies its noise by `scale`, with Gaussian noise."""
        if covariance is None:
            return self.land_round(move, shape, scale)
        # Only a round Gaussian can be mirrored, so a coupling shares the rest.
        size, rest = covariance.round_part, self.draw(shape) @ covariance.rest
        return self.land_round(lambda xi: move(rest + size * xi), shape, scale * size)

    def land_round(self, move: Move, shape: tuple[int, ...], scale: float) -> Array:
        """Make `move` with standard normal noise."""
        return move(self.draw(shape))
