"""The global minimum of a smooth non-convex objective, by branch and bound."""

import itertools
import math

import numpy as np

from ..common.checks import Array
from ..domains import Ball, Box
from ._newton import newton
from ._objective import TOLERANCE, Objective

DIMENSIONS = 3
CELLS = 400_000
"""The search gives up once it has examined this many cells."""


def search(objective: Objective) -> tuple[Array, float]:
    """Halve the region again and again, dropping cells that cannot beat the best."""
    low, high = _region(objective)
    centres, half = (low + high)[None] / 2, (high - low) / 2
    signs = [(-1, 1) if side > 0 else (0,) for side in half]
    corners = np.array(list(itertools.product(*signs)))
    best = objective.start
    least, allowance = objective.value(best), 0.0
    floor, examined = math.inf, 0
    while len(centres):
        examined += len(centres)
        if examined > CELLS:
            return best, math.inf
        inside = objective.project(centres)
        values = objective.values(inside)
        if values.min() <= least - allowance:
            best = newton(objective, inside[values.argmin()])
            least = objective.value(best)
        allowance = TOLERANCE / 2 * objective.scale(best)
        lower = _lower_bounds(objective, centres, half)
        dropped = lower >= least - allowance
        floor = min(floor, lower[dropped].min(initial=math.inf))
        half = half / 2
        centres = (centres[~dropped, None] + corners * half).reshape(-1, len(half))
    return newton(objective, best), least - floor


def _region(objective: Objective) -> tuple[Array, Array]:
    """Return the corners of a box that holds every minimiser."""
    domain, ones = objective.domain, np.ones(objective.dim)
    if isinstance(domain, Box):
        return domain.low * ones, domain.high * ones
    radius = _reach(objective) if domain is None else domain.radius
    return -radius * ones, radius * ones


def _reach(objective: Objective) -> float:
    constants, decay, radii = objective.constants, objective.weight_decay, []
    if decay > 0 and constants.lipschitz is not None:
        radii.append(constants.lipschitz / decay)
    if decay > 0 and constants.loss_range is not None:
        radii.append(math.sqrt(2 * constants.loss_range / decay))
    if constants.dissipativity is not None:
        slope, offset = constants.dissipativity
        radii.append(math.sqrt(offset / (slope + decay)))
    if not radii:
        raise ValueError(
            f"ERM cannot tell where to look for the minimum of {objective.loss}, which "
            f"is not known to be convex, with weight_decay = {decay:g}: give a domain, "
            "or weight_decay above 0 and a loss with a lipschitz or loss_range"
        )
    return min(radii)


def _lower_bounds(objective: Objective, centres: Array, half: Array) -> Array:
    """Bound the objective from below on the part of each cell within the domain."""
    slopes = objective.gradients(centres)
    base = objective.values(centres) + objective.curvature / 2 * (half @ half)
    lower = base - np.abs(slopes) @ half
    if not isinstance(objective.domain, Ball):
        return lower
    # Adding price * (|w|² - R²) / 2 can only lower the objective inside the ball, and
    # the right price cancels the slope across the sphere.
    squares, limit = (centres**2).sum(axis=1), objective.domain.radius**2
    price = np.maximum(0, -(slopes * centres).sum(axis=1)) / limit
    tangents = np.abs(slopes + price[:, None] * centres)
    priced = base + price * (squares - limit) / 2 - tangents @ half
    nearest = (np.maximum(np.abs(centres) - half, 0) ** 2).sum(axis=1)
    return np.where(nearest > limit, np.inf, np.maximum(lower, priced))
