"""The public measurements, each choosing the exact method that fits."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array
from ..data import as_test_points
from ..losses import BaseLoss
from ..losses.scoring import losses_of_many, scoring_loss
from ..wasserstein import wasserstein_distance
from . import _affine
from ._atoms import Atoms
from ._grid.declared import unseen_height
from ._grid.nodes import Grid
from ._law import from_atoms, from_grid
from ._limits import NotExactError, require_room
from ._request import Request

# A change this far below the terms that make it up is a zero, not an inaccuracy.
_CANCELLED = 1e-3


def stability(
    algorithm: Any,
    data: ArrayLike,
    neighbour: ArrayLike,
    test_points: ArrayLike,
    *,
    at: ArrayLike | None = None,
    loss: Callable[[Any, Array], ArrayLike] | None = None,
    tolerance: float = 1e-3,
) -> Any:
    r"""Return the largest change in expected loss between two samples, unsampled.

    .. math::
        \max_z \big|\mathbb{E} f(A(S), z) - \mathbb{E} f(A(S'), z)\big|

    This is exact for one pair of samples and the given test points, and so a
    *lower* bound on uniform stability. The method is the first that fits:

    - `ERM` and `Gibbs`: directly.
    - `SGD` or `SGLD` on a `Linear` or `Quadratic` loss with no domain: a closed
      form, in any dimension, with schedules and averages.
    - The last iterate of `SGLD` in one or two dimensions: a grid (see `law`).
    - A run that draws nothing, whatever its rule and order of rows: by making it.
    - `SGD`: a list of every sequence of batches, up to a million of them.

    The grid and the list cover `clip`. Only a run that draws nothing may have a `rule`
    or a `sampling`.

    Parameters
    ----------
    algorithm : ERM, Gibbs, SGD or SGLD
        The algorithm A. A diffusion counts as the sub-stepped SGLD that it runs.
    data, neighbour : array_like of shape (n, columns)
        Samples that differ in at most one row.
    test_points : array_like of shape (m, columns)
        The examples z.
    at : int or list of int, optional
        Step counts, by default the algorithm's last. With a constant step they may
        exceed `steps`, and ``math.inf`` is the stationary law.
    loss : callable, optional
        Scores a model as ``loss(w, examples)``; by default the algorithm's loss. On a
        grid, one of your own must declare `smoothness` or `lipschitz`, as `Loss` does.
    tolerance : float, default 1e-3
        The relative error allowed to a grid, judged by comparing successively finer
        ones. Smooth one-dimensional problems come out far more accurately.

    Returns
    -------
    float, or ndarray of shape (len(at),) if `at` is a list

    Raises
    ------
    NotExactError
        If no method fits, or none reaches the tolerance in reasonable time and space.

    Examples
    --------
    >>> import math
    >>> import stabilitylab as sl
    >>> sgld = sl.SGLD(
    ...     sl.losses.Cosine(), step_size=0.1, steps=50,
    ...     weight_decay=0.5, inverse_temperature=2,
    ... )
    >>> data = np.linspace(-0.5, 0.5, 100)
    >>> neighbour = sl.replace_one(data, 0, 0.5)
    >>> stability(sgld, data, neighbour, [-0.5, 0.5], at=[10, math.inf]).round(4)
    array([0.0027, 0.0054])
    """
    request = Request(algorithm, [data, neighbour], at, tolerance)
    tests = as_test_points(test_points, request.data.shape[1])
    scorer = scoring_loss(algorithm, loss, request.data, tests)

    def on_atoms(atoms: Atoms) -> float:
        first, second = (_scores(scorer, points, tests) for points in atoms.points)
        shift = atoms.masses[0] - atoms.masses[1]
        return np.abs(atoms.masses[0] @ (first - second) + shift @ second).max()

    def on_grid(grid: Grid, laws: Array) -> tuple[Array, Array]:
        parts = np.array_split(tests, math.ceil(len(tests) * grid.fine.size / 2**21))
        changes, terms = np.zeros((2, len(laws)))
        for part in filter(len, parts):
            values = _scores(scorer, grid.fine.points, part).T
            values = grid.summarise(values).T
            changes = np.maximum(changes, np.abs(laws[:, 1] @ values).max(axis=1))
            terms = np.maximum(terms, (np.abs(laws[:, 1]) @ np.abs(values)).max(axis=1))
        scale = np.maximum(changes, _CANCELLED * terms)
        gap = math.hypot(*(np.diff(axis.nodes).max() for axis in grid.fine.axes))
        doubt = unseen_height(scorer, gap) * np.abs(laws[:, 1]).sum(axis=1)
        if np.any(doubt > tolerance * scale):
            raise NotExactError(
                f"The constants of the loss {scorer!r} leave room between the grid's "
                f"nodes for an error of {doubt.max():.1e}, too much for tolerance="
                f"{tolerance:g}. Declare its smoothness, raise tolerance, or use "
                "measure_stability."
            )
        return changes, scale

    if request.is_affine(scorer):
        run, times = request.run, request.times
        changes = _affine.loss_changes(run, request.samples, times, scorer, tests)
        _affine.require_bounded(changes, run, times)
        return request.arrange(np.abs(changes).max(axis=1))
    return request.measure(on_atoms, on_grid, lambda w: _scores(scorer, w, tests))


def law(
    algorithm: Any,
    data: ArrayLike,
    *,
    at: ArrayLike | None = None,
    tolerance: float = 1e-3,
) -> Any:
    r"""Return the law of the algorithm's output, without sampling.

    One step of `SGLD` from :math:`w` is a mixture of Gaussians, one for each batch.
    Sampled on a grid it is a matrix, and the law after t steps is t products away.
    The grid is widened until it loses no mass, then refined until the answer settles.

    In one dimension this covers any batch size, schedule and interval, and the grid is
    cut wherever the gradient jumps, bends or has a spike. Sub-steps need at most 1,000
    distinct batches. So do two dimensions, unless `batch_size` is 1; there the loss
    must be smooth and a domain must be a `Box`. The start must be a point and the noise
    non-singular. The laws of `ERM`, `Gibbs` and small runs of `SGD` are finite lists,
    in which points closer than 1e-13 of their spread are joined.

    A loss of your own must declare `smoothness` or `lipschitz`. It is then read at
    points so close that no bump that matters at this tolerance fits between them.

    Parameters
    ----------
    algorithm : ERM, Gibbs, SGD or SGLD
        The algorithm A.
    data : array_like of shape (n, columns)
        The sample S.
    at : int or list of int, optional
        As for `stability`. The laws at positive times share one grid.
    tolerance : float, default 1e-3
        The error allowed in the distribution function, judged as for `stability`.

    Returns
    -------
    Law, or a list of them if `at` is a list

    Raises
    ------
    NotExactError
        As for `stability`.

    Examples
    --------
    A finite step inflates the variance above the Gibbs value, here 1/4.

    >>> import math
    >>> import stabilitylab as sl
    >>> sgld = sl.SGLD(
    ...     sl.losses.Quadratic(), step_size=0.1, steps=1, inverse_temperature=4
    ... )
    >>> law(sgld, [0.0], at=math.inf).covariance.round(6)
    array([[0.263158]])
    """
    request = Request(algorithm, [data], at, tolerance)
    laws = []
    for atoms in request.atoms():
        if request.is_iterative:
            points, masses = atoms.merged()
        else:
            points, masses = atoms.points[0], atoms.masses
        laws.append(from_atoms(points, masses[0]))
    if request.needs_grid:
        grid, on_grid, _ = request.solve(_distribution_functions)
        floats = 2 * len(on_grid) * grid.fine.size
        require_room(f"Keeping {len(on_grid):,} laws", floats, "give fewer times in at")
        laws += [from_grid(grid, masses) for masses in on_grid[:, 0]]
    chosen = [laws[index] for index in request.order.ravel()]
    return chosen if request.order.ndim else chosen[0]


def wasserstein(
    algorithm: Any,
    data: ArrayLike,
    neighbour: ArrayLike,
    *,
    at: ArrayLike | None = None,
    tolerance: float = 1e-3,
) -> Any:
    r"""Return :math:`W_1` between the laws of the outputs on two samples, unsampled.

    On a line it is the area between the distribution functions,
    :math:`W_1 = \int |P(A(S) \le w) - P(A(S') \le w)|\,dw`. For `SGLD` the weights must
    be one-dimensional, unless the loss is `Linear` or `Quadratic` and no step
    overshoots, when :math:`W_1` is the distance between the means.

    Parameters
    ----------
    algorithm, data, neighbour, at, tolerance
        As for `stability`.

    Returns
    -------
    float, or ndarray of shape (len(at),) if `at` is a list

    Examples
    --------
    >>> import stabilitylab as sl
    >>> sgld = sl.SGLD(
    ...     sl.losses.Cosine(), step_size=0.1, steps=1, inverse_temperature=2
    ... )
    >>> round(wasserstein(sgld, [0.0, -0.5], [0.0, 0.5]), 4)  # 0.1 sin(0.5)
    0.0479
    """
    request = Request(algorithm, [data, neighbour], at, tolerance)
    run = request.run
    if request.is_affine(run.loss) and _affine.keeps_direction(run, request.times[-1]):
        distance = _affine.mean_distance(run, request.samples, request.times)
        return request.arrange(distance)
    if request.needs_grid and request.dim > 1:
        raise NotExactError(
            f"W1 between laws on a grid needs one dimension, but the weights have "
            f"{request.dim}. The mean distance of a coupling bounds it: see couple."
        )

    def on_atoms(atoms: Atoms) -> float:
        points, (first, second) = atoms.merged()
        if request.dim == 1:
            return np.abs(np.cumsum(first - second)[:-1]) @ np.diff(points[:, 0])
        # Mass that both laws put on a point need not move.
        surplus = first - second
        sources, targets = surplus > 0, surplus < 0
        if not (sources.any() and targets.any()):
            return 0.0
        return surplus[sources].sum() * wasserstein_distance(
            points[sources],
            points[targets],
            x_weights=surplus[sources],
            y_weights=-surplus[targets],
        )

    def on_grid(grid: Grid, laws: Array) -> tuple[Array, Array]:
        gaps = np.diff(grid.fine.points[:, 0])
        areas = [np.abs(np.cumsum(grid.interpolate(d))[:-1]) @ gaps for d in laws[:, 1]]
        return np.array(areas), np.array(areas)

    return request.measure(on_atoms, on_grid)


def _scores(loss: Any, points: Array, tests: Array) -> Array:
    """Return the loss of each point at each test point."""
    if isinstance(loss, BaseLoss):
        return loss(points, tests)
    return losses_of_many(loss, points, tests[None])


def _distribution_functions(grid: Grid, laws: Array) -> tuple[Array, Array]:
    """Return smoothed distribution functions, at places that all grids share."""
    table = laws[:, 0].reshape(len(laws), *grid.shape)
    for axis in grid.axes:
        line = Grid((axis,), np.eye(1))
        places, gap = np.linspace(axis.low, axis.high, 64, retstep=True)
        below = (1 + np.tanh((places[:, None] - line.fine.points[:, 0]) * 2 / gap)) / 2
        table = np.tensordot(table, line.summarise(below), axes=(1, 1))
    return table, np.ones(1)
