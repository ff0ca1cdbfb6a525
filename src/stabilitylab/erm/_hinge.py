"""The hinge loss, by a primal-dual interior-point method with Mehrotra's corrector.

With rows a_i = y_i x_i, minimise sum(hinge_i) + n λ |w|² / 2 subject to three
groups of constraints: a_i . w + hinge_i - 1 >= 0, hinge_i >= 0, and the walls of
the domain. Each has a slack and a price, and their products are driven to 0.

Clarabel 0.11, at its tightest settings, certifies 1e-12 with no domain or on a box, but
not on a ball: it stopped at 1e-12 to 5e-12 on 4 of 72 such problems, two of them on the
breast-cancer data. This method certified them all, and was quicker.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_solve

from ..common.checks import Array
from ..domains import Ball, Box
from ._objective import EPSILON, Objective

ITERATIONS = 200
_PATIENCE = 5
_DAMPING = 1e-8  # Keeps rounding from moving the weights in flat directions.
_GIVE = 1e-9  # Does the same for the prices, when rows on the margin repeat.


def solve_hinge(objective: Objective) -> tuple[Array, float]:
    """Return the weights with the least duality gap, and that gap."""
    rows = objective.data[:, :-1] * objective.data[:, -1:]
    best, least, settled = objective.start, math.inf, 0
    for w, prices, mean_product in _iterates(objective, rows):
        if mean_product > 1e-9:
            continue
        w = objective.project(w)
        gap = _duality_gap(objective, rows, w, np.clip(prices, 0, 1))
        settled = 0 if gap < least / 2 else settled + 1
        if gap < least:
            best, least = w, gap
        if least <= EPSILON or settled == _PATIENCE:
            break
    return best, least


def _duality_gap(objective: Objective, rows: Array, w: Array, prices: Array) -> float:
    """Bound the excess at `w`, using hinge_i >= price_i * (1 - a_i . w)."""
    shortfalls = 1 - rows @ w
    unpriced = np.mean(np.maximum(shortfalls, 0) - prices * shortfalls)
    slope = objective.weight_decay * w - prices @ rows / len(rows)
    if objective.weight_decay == 0 and objective.domain is None:
        # The slope must vanish, which floating point can only show up to rounding.
        return float(unpriced + np.linalg.norm(slope) * (1 + np.linalg.norm(w)))
    return float(unpriced + objective.largest_fall(w, slope, objective.weight_decay))


def _iterates(
    objective: Objective, rows: Array
) -> Iterator[tuple[Array, Array, float]]:
    n, w = len(rows), objective.start
    walls = len(_walls(objective, w)[0])
    pinned = _pinned(objective)
    rows, needed = rows * ~pinned, 1 - rows @ (w * pinned)
    slacks = np.ones(2 * n + walls)
    prices = np.full(2 * n + walls, 0.5)
    for _ in range(ITERATIONS):
        products = slacks * prices
        yield w, prices[:n], products.mean()
        system = _NewtonSystem(objective, rows, needed, w, slacks, prices)
        _, d_slacks, d_prices = system.solve(-products)
        length = min(1, _room(slacks, d_slacks), _room(prices, d_prices))
        reached = (slacks + length * d_slacks) @ (prices + length * d_prices)
        target = products.mean() * (reached / products.sum()) ** 3
        wanted = target - products - length * d_slacks * d_prices
        d_w, d_slacks, d_prices = system.solve(wanted)
        if not np.isfinite(d_w).all():
            return
        length = min(1, 0.99 * min(_room(slacks, d_slacks), _room(prices, d_prices)))
        w = w + length * d_w
        slacks, prices = slacks + length * d_slacks, prices + length * d_prices


def _room(positive: Array, change: Array) -> float:
    """Return the multiple of `change` at which an entry first reaches 0."""
    return 1 / max(float((-change / positive).max()), EPSILON)


def _pinned(objective: Objective) -> np.ndarray:
    """Mark the weights that a box fixes.

    The method needs an interior, so their walls are moved apart and their share of
    each margin is held constant. The final projection puts them back.
    """
    box = objective.domain
    fixed = np.equal(box.low, box.high) if isinstance(box, Box) else False
    return np.broadcast_to(fixed, objective.dim)


def _walls(objective: Objective, w: Array) -> tuple[Array, Array, float]:
    """Return the domain's constraints c(w) <= 0, their gradients and curvature."""
    domain, dim = objective.domain, len(w)
    if isinstance(domain, Ball):
        bend = 1 / domain.radius**2
        return np.array([bend * (w @ w) - 1]) / 2, bend * w[None], bend
    if isinstance(domain, Box):
        heights = np.concatenate([w - domain.high, domain.low - w])
        heights -= np.tile(_pinned(objective), 2)
        return heights, np.vstack([np.eye(dim), -np.eye(dim)]), 0.0
    return np.empty(0), np.empty((0, dim)), 0.0


class _NewtonSystem:
    """The linearised optimality conditions, reduced to one equation for each weight."""

    def __init__(
        self,
        objective: Objective,
        rows: Array,
        needed: Array,
        w: Array,
        slacks: Array,
        prices: Array,
    ) -> None:
        n, decay = len(rows), len(rows) * objective.weight_decay
        self.slacks, self.prices = slacks, prices
        self.groups = slice(n), slice(n, 2 * n), slice(2 * n, None)
        margin, hinge, wall = self.groups
        heights, normals, bend = _walls(objective, w)
        self.normals = np.vstack([rows, -normals])
        self.pull = self.normals.T @ np.append(prices[margin], prices[wall]) - decay * w
        self.unpaid = 1 - prices[margin] - prices[hinge]
        self.unmet = np.append(
            needed + slacks[margin] - slacks[hinge] - rows @ w, heights + slacks[wall]
        )
        self.ratios = ratios = slacks / prices
        give = ratios[margin] + ratios[hinge] + _GIVE
        self.stiffness = 1 / np.append(give, ratios[wall])
        # QR, because forming the normal matrix would lose half of the digits.
        weighted = np.sqrt(self.stiffness)[:, None] * self.normals
        bend = decay + bend * prices[wall].sum() + _DAMPING / (1 + w @ w)
        diagonal = math.sqrt(bend) * np.eye(len(w))
        self.factor = np.linalg.qr(np.vstack([weighted, diagonal]), mode="r")

    def solve(self, wanted: Array) -> tuple[Array, Array, Array]:
        """Return the steps in w, slacks and prices that change products by `wanted`."""
        margin, hinge, wall = self.groups
        share, n = wanted / self.prices, len(self.unpaid)
        hinge_share = share[hinge] - self.ratios[hinge] * self.unpaid
        push = self.unmet + np.append(share[margin] - hinge_share, share[wall])
        force = self.pull + self.normals.T @ (self.stiffness * push)
        d_w = cho_solve((self.factor, False), force, check_finite=False)
        paid = self.stiffness * (push - self.normals @ d_w)
        d_prices = np.concatenate([paid[:n], self.unpaid - paid[:n], paid[n:]])
        return d_w, share - self.ratios * d_prices, d_prices
