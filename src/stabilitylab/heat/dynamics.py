"""Langevin dynamics with momentum, which keeps account of its heat.

The weights are standardised, so that the prior is N(0, I). Positions and velocities
have shape (runs, dim), and heats have shape (runs,).
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..common.checks import Array

__all__ = ["cool", "kick", "leapfrog"]


class Stage(NamedTuple):
    """All that one step uses. It may depend on the sample, but not on the run."""

    force: Callable[[Array], Array]  # Minus the gradient of the training loss.
    energy: Callable[[Array], Array]  # The training loss.
    inverse_temperature: float
    angle: Any  # The step size, for all weights or for each.
    memory: float  # The share of the velocity that survives the friction.


def refresh(velocity: Array, memory: float, rng: np.random.Generator) -> Array:
    """Trade some of the velocity for noise. N(0, I) is kept, so there is no heat."""
    noise = rng.standard_normal(velocity.shape)
    return memory * velocity + np.sqrt(1 - memory**2) * noise


def kick(velocity: Array, push: Array) -> tuple[Array, Array]:
    """Return the velocity after a push, and the kinetic energy that it gained."""
    return velocity + push, np.sum(push * (velocity + push / 2), axis=1)


def leapfrog(w: Array, velocity: Array, stage: Stage) -> tuple[Array, Array, Array]:
    """Kick, swing under the prior, and kick again. Only the kicks bring heat."""
    half = stage.inverse_temperature * stage.angle / 2
    cos, sin = np.cos(stage.angle), np.sin(stage.angle)
    velocity, first = kick(velocity, half * stage.force(w))
    w, velocity = cos * w + sin * velocity, cos * velocity - sin * w
    velocity, second = kick(velocity, half * stage.force(w))
    return w, velocity, first + second


def cool(
    w: Array, stages: Iterable[Stage], *, metropolis: bool, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Yield the weights and the heat so far after each stage, from a prior draw `w`."""
    velocity, heat = rng.standard_normal(w.shape), np.zeros(len(w))
    for stage in stages:
        velocity = refresh(velocity, stage.memory, rng)
        moved, carried, gained = leapfrog(w, velocity, stage)
        if metropolis:
            fall = stage.inverse_temperature * (stage.energy(w) - stage.energy(moved))
            accept = gained - fall < rng.standard_exponential(len(w))
            moved = np.where(accept[:, None], moved, w)
            carried = np.where(accept[:, None], carried, -velocity)
            gained = np.where(accept, fall, 0)
        w, velocity, heat = moved, carried, heat + gained
        yield w, heat
