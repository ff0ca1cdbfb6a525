"""The comparison chain on the distance between two SGLD runs, and its closed form.

The chain starts at 0. A step stretches the distance, adds a kick if the replaced
example is drawn, and runs a Brownian motion that is absorbed at 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq

from ...common.arithmetic import geometric_sum
from ...common.checks import Array, at_distances, require


@dataclass(frozen=True)
class Chain:
    """The constants that define the comparison chain."""

    smoothness: float
    gradient_range: float
    gradient_modulus: Callable[[Any], Any] | None
    gradient_difference: float
    weight_decay: float
    inverse_temperature: float
    step_size: float
    n: float
    batch_size: float

    @property
    def noise(self) -> float:
        """The standard deviation that mirrored noise adds to the distance."""
        return math.sqrt(8 * self.step_size) / math.sqrt(self.inverse_temperature)

    @property
    def kick(self) -> float:
        """How far the replaced example can push the runs apart in one step."""
        return self.step_size * self.gradient_difference / self.batch_size

    def modulus(self, distance: Array) -> Array:
        """Return the most that one example's gradient changes over each distance."""
        change = np.minimum(self.smoothness * distance, self.gradient_range)
        if self.gradient_modulus is None:
            return change
        given = at_distances("gradient_modulus", self.gradient_modulus, distance)
        if (invalid := ~(given >= 0)).any():
            raise ValueError(
                "gradient_modulus must return numbers of at least 0, got "
                f"{given[invalid][0]} at r = {distance[invalid][0]:.3g}"
            )
        return np.minimum(change, given)

    def stretch(self, distance: Array) -> Array:
        """Return the largest distance after a gradient step on a shared batch."""
        drift = self.modulus(distance) - self.weight_decay * distance
        return np.maximum(distance + self.step_size * drift, 0)

    def balance(self, force: float) -> float:
        """Return a distance past which weight decay beats the modulus and `force`."""

        def excess(log_distance: float) -> float:
            distance = np.exp([log_distance])
            pull = (self.modulus(distance) + force) / distance
            return float(pull[0]) - self.weight_decay

        low = np.log(force) - np.log(self.weight_decay) - 1
        high = np.log(force + self.gradient_range) - np.log(self.weight_decay) + 1
        return math.exp(brentq(excess, low, high, xtol=1e-13, maxiter=500) + 1e-12)

    def require_concave_modulus(self, distances: Array) -> None:
        """Refuse a modulus seen not to be concave and increasing at `distances`."""
        if self.gradient_modulus is None:
            return
        values = self.modulus(distances)
        slack = 1e-12 * values.max()
        falls = values[1:] < values[:-1] - slack
        require(
            not falls.any(),
            "gradient_modulus must not decrease, but it does after "
            f"r = {distances[falls.argmax()]:.3g}",
        )
        share = np.diff(distances)[:-1] / (distances[2:] - distances[:-2])
        chords = (1 - share) * values[:-2] + share * values[2:]
        sags = values[1:-1] < chords - slack
        require(
            not sags.any(),
            "gradient_modulus must be concave, but it lies under a chord at "
            f"r = {distances[1 + sags.argmax()]:.3g}; pass a concave function above it",
        )

    def noiseless_distance(self, steps: Array) -> Array:
        """Bound the chain's mean after each number of `steps`, in closed form.

        By Jensen's inequality the mean is at most the path with no noise and an
        average kick. That path stays below its fixed point, and below the geometric
        sums given by the two lines that lie above the modulus.
        """
        force = self.gradient_difference / self.n
        if force == 0:
            return np.zeros(steps.shape)
        distance = np.full(steps.shape, self.balance(force))
        for offset, slope in (0, self.smoothness), (self.gradient_range, 0):
            growth = self.step_size * (slope - self.weight_decay)
            with np.errstate(over="ignore"):
                line = self.step_size * (force + offset) * geometric_sum(-growth, steps)
            distance = np.minimum(distance, line)
        return distance
