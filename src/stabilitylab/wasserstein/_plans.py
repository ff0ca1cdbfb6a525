"""Cheapest transport plans: by sorting, by assignment, or by POT's network simplex.

A plan is three arrays: move ``mass[i]`` from point ``rows[i]`` to ``columns[i]``.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ..common.checks import Array

Plan = tuple[NDArray[Any], NDArray[Any], Array]

#: The largest cost that a solver is given, in units of a move that a plan makes.
CEILING = 1e12

# At these sizes a solve can take a minute or two.
_MOST_ASSIGNED = 5_000
_MOST_PAIRS = 4_000_000
_MOST_POINTS = 5_000

_MOST_ROUNDS = 200
_MOST_PIVOTS = 10**8
_HEADROOM = 1e3
_ROUNDING = 4 * np.finfo(float).eps


def sorted_plan(x: Array, y: Array, x_mass: Array, y_mass: Array) -> Plan:
    """Match equal quantiles, which is cheapest on the line for a convex cost."""
    x_order, y_order = np.argsort(x), np.argsort(y)
    if _is_assignment(x_mass, y_mass):
        return x_order, y_order, x_mass
    x_levels, y_levels = _levels(x_mass[x_order]), _levels(y_mass[y_order])
    levels = np.sort(np.concatenate([x_levels, y_levels]), kind="stable")
    mass = np.diff(levels, prepend=0)
    # Two levels that differ by rounding alone leave a sliver, which a large p would
    # magnify into a distance between equal laws.
    real = mass > _ROUNDING * levels
    return (
        x_order[np.searchsorted(x_levels, levels[real])],
        y_order[np.searchsorted(y_levels, levels[real])],
        mass[real],
    )


def require_solvable(x_mass: Array, y_mass: Array) -> None:
    """Refuse a problem that is too large, before any cost is computed."""
    n, m = len(x_mass), len(y_mass)
    if min(n, m) == 1:
        return
    if _is_assignment(x_mass, y_mass):
        fits, limit = n <= _MOST_ASSIGNED, f"{_MOST_ASSIGNED:,} points on each side"
    else:
        fits = n * m <= _MOST_PAIRS and n + m <= _MOST_POINTS
        limit = (
            f"{_MOST_PAIRS:,} pairs and {_MOST_POINTS:,} points in all when sizes or "
            "weights are unequal"
        )
    if not fits:
        raise ValueError(
            f"x and y have {n:,} and {m:,} points, which make {n * m:,} pairs; the "
            f"limit is {limit}. Use a subsample or a coarser grid."
        )


def cheapest_plan(costs: Array, x_mass: Array, y_mass: Array) -> Plan:
    """Return the cheapest plan for a matrix of non-negative costs."""
    if min(costs.shape) == 1:
        rows, columns = np.indices(costs.shape).reshape(2, -1)
        return rows, columns, np.outer(x_mass, y_mass).ravel()
    if _is_assignment(x_mass, y_mass):
        rows, columns = linear_sum_assignment(costs)
        return rows, columns, x_mass
    plan = _by_simplex(costs, x_mass, y_mass)
    _require_served(plan, costs, x_mass, y_mass)
    return plan


def _require_served(plan: Plan, costs: Array, x_mass: Array, y_mass: Array) -> None:
    """Refuse a plan if masses too small for the solver could change its cost."""
    rows, columns, mass = plan
    doubt = 0.0
    for ends, due, axis in (rows, x_mass, 1), (columns, y_mass, 0):
        missed = np.abs(np.bincount(ends, mass, len(due)) - due)
        doubt += np.where(missed > 1e-6 * due, missed, 0) @ costs.max(axis=axis)
    # Laws that agree to rounding are 0 apart, whatever their tails.
    if 0 < mass @ costs[rows, columns] < 1e6 * doubt:
        raise ValueError(
            f"x_weights and y_weights go down to {min(x_mass.min(), y_mass.min()):.3g} "
            "of the total, too little to resolve, on points whose cost could matter: "
            "set weights below 1e-12 to 0, or use a cost that grows more slowly"
        )


def _is_assignment(x_mass: Array, y_mass: Array) -> bool:
    return len(x_mass) == len(y_mass) and not (np.ptp(x_mass) or np.ptp(y_mass))


def _levels(mass: Array) -> Array:
    """Return the distribution function, with equal masses summed exactly."""
    total = np.cumsum(mass / mass.max())
    return total / total[-1]


def _by_simplex(costs: Array, x_mass: Array, y_mass: Array) -> Plan:
    """Solve with the costs capped a little above those that the plan pays.

    The solver's rounding is relative to the largest cost that it is given, which may
    dwarf the ones that matter. A cap only lowers costs, so a cheapest plan that uses
    no capped route is also cheapest without the cap.
    """
    cap, too_low = float(costs.max()) or 1.0, 0.0
    for _ in range(_MOST_ROUNDS):
        rows, columns, mass = _solve(np.minimum(costs, cap) / cap, x_mass, y_mass)
        dearest = float(costs[rows, columns].max())
        if dearest > cap:
            cap, too_low = min(cap * _HEADROOM, dearest), cap
        elif dearest == 0 or cap / _HEADROOM**2 <= max(dearest, too_low):
            return rows, columns, mass
        else:
            cap = dearest * _HEADROOM
    raise RuntimeError(f"no cheapest plan was found in {_MOST_ROUNDS} rounds")


def _solve(costs: Array, x_mass: Array, y_mass: Array) -> Plan:
    """Return POT's plan, or raise where POT would only warn."""
    import ot  # It takes seconds to load, and few problems need it.

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        plan, log = ot.emd(x_mass, y_mass, costs, numItermax=_MOST_PIVOTS, log=True)
    if log["warning"] is not None:
        raise RuntimeError(f"no cheapest plan was found: {log['warning']}")
    rows, columns = np.nonzero(plan > _ROUNDING)
    return rows, columns, plan[rows, columns]
