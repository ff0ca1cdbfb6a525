"""Wasserstein distances and other transport costs between weighted points.

A *plan* says how much mass travels from each point of one law to each point of the
other. Both functions return the price of the cheapest plan, with no smoothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from ..common.checks import Array, masses, number
from ..data import as_sample
from ._plans import CEILING, cheapest_plan, require_solvable, sorted_plan

# How many coordinates a user's cost is given in one call.
_BLOCK = 2**20


def wasserstein_distance(
    x: ArrayLike,
    y: ArrayLike,
    *,
    p: float = 1,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
) -> float:
    r"""Return the Wasserstein distance between two sets of weighted points.

    .. math::

        W_p = \min_{\text{couplings}} \bigl(\mathbb{E}\,|X - Y|^p\bigr)^{1/p}.

    This is the distance, never its p-th power. It is exact for the points given. As
    an estimate of the distance between the laws that they were drawn from it is
    biased upwards, the more so the higher the dimension.

    Parameters
    ----------
    x, y : array_like, shapes (n, dim) and (m, dim)
        One row for each point. A 1-D input holds points on the line, so a single
        point in the plane is ``[[3, 4]]``.
    p : float, optional
        The order, finite and at least 1.
    x_weights, y_weights : array_like, shapes (n,) and (m,), optional
        The masses of the points, equal by default. They need not sum to 1.

    Returns
    -------
    float

    Notes
    -----
    Points on the line are sorted, and may be as many as memory holds. In higher
    dimension the limits of :func:`transport_cost` apply. A mass below 1e-15 of the
    total can be lost to rounding.

    Examples
    --------
    >>> wasserstein_distance([0, 0], [0, 3])
    1.5
    >>> round(wasserstein_distance([0, 0], [0, 3], p=2), 4)
    2.1213
    >>> wasserstein_distance([[0, 0]], [[3, 4]])
    5.0
    """
    p = number("p", p, at_least=1)
    x, y, x_mass, y_mass = _two_laws(x, y, x_weights, y_weights)
    if x.shape[1] == 1:
        rows, columns, mass = sorted_plan(x[:, 0], y[:, 0], x_mass, y_mass)
        return _power_mean(np.abs(x[rows, 0] - y[columns, 0]), mass, p)

    require_solvable(x_mass, y_mass)
    distances = _distances(x, y)
    # Powers of distances overflow or vanish unless they are measured against the
    # longest move that matters. Take that from the last plan until it settles.
    unit = distances.max()
    while unit > 0:
        with np.errstate(over="ignore"):
            costs = np.minimum((distances / unit) ** p, CEILING)
        rows, columns, mass = cheapest_plan(costs, x_mass, y_mass)
        moves, dearest = distances[rows, columns], costs[rows, columns].max()
        if dearest == CEILING:
            raise ValueError(f"p = {p:g} is too large for weights as uneven as these")
        if dearest > 1e-100:
            return _power_mean(moves, mass, p)
        unit = moves.max()
    return 0.0


def transport_cost(
    x: ArrayLike,
    y: ArrayLike,
    *,
    cost: Callable[[Array, Array], ArrayLike] | None = None,
    distance_cost: Callable[[Array], ArrayLike] | None = None,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
) -> float:
    r"""Return the least mean cost of moving one set of weighted points to another.

    .. math::

        W_\rho = \min_{\text{couplings}} \mathbb{E}\,\rho(X, Y).

    The cost may be concave in the distance, and need not be a metric. No root is
    taken. Give exactly one of `cost` and `distance_cost`.

    Parameters
    ----------
    x, y : array_like, shapes (n, dim) and (m, dim)
        One row for each point. A 1-D input holds points on the line.
    cost : callable, optional
        ρ. It takes two arrays of shape (pairs, dim) and returns the finite,
        non-negative cost of each pair of rows, with shape (pairs,).
    distance_cost : callable, optional
        A function g of an array of distances, for ρ(x, y) = g(‖x − y‖).
    x_weights, y_weights : array_like, shapes (n,) and (m,), optional
        The masses of the points, equal by default. They need not sum to 1.

    Returns
    -------
    float

    Notes
    -----
    Two samples of one size with equal weights are matched as an assignment problem,
    up to 5,000 points each. Anything else goes to the exact solver of POT, which is
    imported on first use, for up to 4 million pairs and 5,000 points in all. A larger
    problem is refused at once, unless one side is a single point.

    Examples
    --------
    A concave cost prefers one long move to two short ones.

    >>> round(transport_cost([0, 1], [1, 2], distance_cost=np.sqrt), 4)
    0.7071
    >>> transport_cost([1], [2, 3], cost=lambda a, b: abs(a**2 - b**2).sum(axis=1))
    5.5
    """
    if (cost is None) == (distance_cost is None):
        raise ValueError(
            "give exactly one of cost, a function of two points, and distance_cost, a "
            f"function of their distance; got {cost=} and {distance_cost=}"
        )
    x, y, x_mass, y_mass = _two_laws(x, y, x_weights, y_weights)
    require_solvable(x_mass, y_mass)
    costs = np.empty((len(x), len(y)))
    height = max(1, _BLOCK // y.size)
    for start in range(0, len(x), height):
        block = x[start : start + height]
        if cost is None:
            prices = _price(
                "distance_cost", distance_cost, _distances(block, y).ravel()
            )
        else:
            pairs = np.repeat(block, len(y), axis=0), np.tile(y, (len(block), 1))
            prices = _price("cost", cost, *pairs)
        costs[start : start + height] = prices.reshape(len(block), len(y))
    rows, columns, mass = cheapest_plan(costs, x_mass, y_mass)
    return float(mass @ costs[rows, columns])


def _two_laws(
    x: ArrayLike, y: ArrayLike, x_weights: Any, y_weights: Any
) -> tuple[Array, Array, Array, Array]:
    """Check both laws, and drop the points that carry no mass."""
    x, y = as_sample(x, name="x"), as_sample(y, name="y")
    if x.shape[1] != y.shape[1]:
        raise ValueError(
            "x and y must have the same number of columns, one for each coordinate; "
            f"got shapes {x.shape} and {y.shape}"
        )
    x_mass = masses("x_weights", x_weights, len(x))
    y_mass = masses("y_weights", y_weights, len(y))
    return x[x_mass > 0], y[y_mass > 0], x_mass[x_mass > 0], y_mass[y_mass > 0]


def _distances(x: Array, y: Array) -> Array:
    """Return all distances, scaling by a power of 2 so that no square overflows."""
    _, exponent = np.frexp(max(np.abs(x).max(), np.abs(y).max()))
    return np.ldexp(cdist(np.ldexp(x, -exponent), np.ldexp(y, -exponent)), exponent)


def _power_mean(moves: Array, mass: Array, p: float) -> float:
    longest = moves.max()
    if longest == 0:
        return 0.0
    return float(longest * (mass @ (moves / longest) ** p) ** (1 / p))


def _price(name: str, function: Any, *arguments: Array) -> Array:
    """Call a user's cost on many pairs and check what it returns."""
    if not callable(function):
        raise ValueError(f"{name} must be a function; got {function!r}")
    pairs = len(arguments[0])
    prices = np.asarray(function(*arguments), dtype=float)
    if prices.shape not in ((pairs,), (pairs, 1)):
        raise ValueError(
            f"{name} must return one number for each pair, with shape ({pairs},); got "
            f"shape {prices.shape} from input of shape {arguments[0].shape}"
        )
    prices = prices.ravel()
    bad = np.flatnonzero(~np.isfinite(prices) | (prices < 0))
    if bad.size:
        where = " and ".join(str(argument[bad[0]]) for argument in arguments)
        raise ValueError(
            f"{name} must be finite and at least 0; got {prices[bad[0]]} at {where}"
        )
    return prices
