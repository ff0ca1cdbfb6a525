"""Total variation and the Kullback-Leibler divergence, which compare masses alone."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array
from ._atoms import Atoms
from ._grid.nodes import Grid
from ._limits import NotExactError
from ._request import Request

# A smaller mass on a grid may be all error, so its logarithm means nothing.
_RESOLVED = 1e-14


def total_variation(
    algorithm: Any,
    data: ArrayLike,
    neighbour: ArrayLike,
    *,
    at: ArrayLike | None = None,
    tolerance: float = 1e-3,
) -> Any:
    r"""Return the total variation between the laws of the outputs, unsampled.

    It is :math:`\max_E |P(A(S) \in E) - P(A(S') \in E)|` over events E, from 0 to 1,
    and is available wherever `law` is.

    Without noise it depends on whether two outputs are the very same point, in exact
    arithmetic. They count as the same only with a proof, such as that the runs read the
    same examples, and as different only beyond the reach of rounding. If the doubtful
    ones could change the answer by more than `tolerance`, it is refused.

    Parameters
    ----------
    algorithm, data, neighbour, at, tolerance
        As for `stability`.

    Returns
    -------
    float, or ndarray of shape (len(at),) if `at` is a list

    Raises
    ------
    NotExactError
        As for `stability`, and if rounding would decide the answer.

    Examples
    --------
    Two steps of SGD miss one of four examples with probability 9/16.

    >>> import stabilitylab as sl
    >>> sgd = sl.SGD(sl.losses.Quadratic(), step_size=0.3, steps=2)
    >>> total_variation(sgd, [0, 0, 0, 0], [0, 0, 0, 1])
    0.4375
    """
    request = Request(algorithm, [data, neighbour], at, tolerance)

    def on_atoms(atoms: Atoms) -> float:
        return atoms.compare(lambda p, q: np.abs(p - q).sum() / 2, request.tolerance)

    def on_grid(grid: Grid, laws: Array) -> tuple[Array, Array]:
        halves = [min(np.abs(grid.interpolate(d)).sum() / 2, 1) for d in laws[:, 1]]
        return np.array(halves), np.array(halves)

    return request.measure(on_atoms, on_grid)


def kl_divergence(
    algorithm: Any,
    data: ArrayLike,
    neighbour: ArrayLike,
    *,
    at: ArrayLike | None = None,
    tolerance: float = 1e-3,
) -> Any:
    r"""Return the Kullback-Leibler divergence between the laws of the outputs.

    .. math::
        \mathrm{KL}(P \,\|\, Q) = \mathbb{E}_{w \sim P} \log\frac{dP}{dQ}(w),

    in nats, where P is the law on `data` and Q the law on `neighbour`. It is not
    symmetric. It is ``inf`` if P gives mass to a point that Q cannot reach, as is usual
    without noise. The methods and limits are those of `total_variation`.

    Parameters
    ----------
    algorithm, data, neighbour, at, tolerance
        As for `stability`.

    Returns
    -------
    float, or ndarray of shape (len(at),) if `at` is a list

    Raises
    ------
    NotExactError
        As for `total_variation`, and if P has mass too far out in the tail of Q for a
        grid to resolve.

    Examples
    --------
    One step gives two Gaussians of variance 0.1, whose means are 0.1 apart.

    >>> import stabilitylab as sl
    >>> loss = sl.losses.Linear()
    >>> sgld = sl.SGLD(loss, step_size=0.1, steps=1, inverse_temperature=2)
    >>> round(kl_divergence(sgld, [0.0], [1.0]), 6)
    0.05
    >>> kl_divergence(sl.ERM(sl.losses.Quadratic()), [0.0], [1.0])
    inf
    """
    request = Request(algorithm, [data, neighbour], at, tolerance)

    def of_masses(p: Array, q: Array) -> float:
        with np.errstate(divide="ignore"):
            return _of_logs(np.log(p), np.log(q))

    def on_atoms(atoms: Atoms) -> float:
        if atoms.log_masses is not None:
            return _of_logs(*atoms.log_masses)
        return atoms.compare(of_masses, request.tolerance)

    def on_grid(grid: Grid, laws: Array) -> tuple[Array, Array]:
        inside = ~np.any([np.zeros(grid.size), *grid.open_ends().values()], axis=0)
        # A push of x deviations costs about x^2 nats, and a tail below 1e-14 some more.
        nats = 100 + request.problem.largest_push(grid.points) ** 2
        values = []
        for q, change in laws:
            known = inside & (q > _RESOLVED)
            ratios = np.log1p(np.maximum(change[known] / q[known], -1 + 1e-16))
            values.append(_terms(np.log(q[known]), ratios).sum())
            unknown = np.abs(change[~known]).sum()
            if nats * unknown > request.tolerance / 2 * values[-1]:
                raise NotExactError(
                    f"The laws differ by a mass of {unknown:.1e} where that on "
                    "neighbour is too thin for a grid to resolve. Raise tolerance, "
                    "lower inverse_temperature, or use total_variation."
                )
        return np.array(values), np.array(values)

    return request.measure(on_atoms, on_grid)


def _of_logs(log_p: Array, log_q: Array) -> float:
    in_p, in_q = np.isfinite(log_p), np.isfinite(log_q)
    if (in_p & ~in_q).any():
        return math.inf
    terms = _terms(log_q[in_p], log_p[in_p] - log_q[in_p])
    return float(terms.sum() + np.exp(log_q[~in_p]).sum())


def _terms(log_q: Array, ratios: Array) -> Array:
    """Return p log(p/q) - p + q from log q and log(p/q). No sum of these cancels."""
    up, down = np.maximum(ratios, 0), np.minimum(ratios, 0)
    rises = np.exp(log_q + up) * (up + np.expm1(-up))
    return rises + np.exp(log_q) * (down * np.exp(down) - np.expm1(down))
