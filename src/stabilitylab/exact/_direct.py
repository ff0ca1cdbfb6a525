"""The laws of ERM and Gibbs, which take no steps."""

import math

import numpy as np

from ..common.checks import Array
from ..domains import Box
from ..erm import Solution
from ..losses import Hinge, Logistic, Sigmoid
from ..losses.base import has_formulas_of
from ..training.description import Description
from ._atoms import Atoms, Labels, clusters
from ._runs import require_supported

_SUPPORTED_BY_GIBBS = ()
_SUPPORTED_BY_ERM = ("domain",)


def gibbs(run: Description, pair: list[Array]) -> Atoms:
    """Return the law on the support, for each sample."""
    require_supported("The exact law of Gibbs", run, _SUPPORTED_BY_GIBBS)
    logs = np.array([run.algorithm.log_probabilities(data) for data in pair])
    points = np.array([run.support] * len(pair))
    return Atoms(points, np.exp(logs), lambda: [clusters(points, 0)], logs)


def minimisers(run: Description, pair: list[Array]) -> Atoms:
    """Return the minimiser for each sample."""
    require_supported("The exact law of ERM", run, _SUPPORTED_BY_ERM)
    found = [run.algorithm.solve(data) for data in pair]

    def labellings() -> list[Labels]:
        same, different = np.array([[0], [0]]), np.array([[0], [1]])
        if _must_agree(run, pair, found[0]):
            return [same]
        return [different] if _must_differ(run, pair, found) else [same, different]

    points = np.array([[solution.weights] for solution in found])
    return Atoms(points, np.ones((len(pair), 1)), labellings)


def _must_differ(run: Description, pair: list[Array], found: list[Solution]) -> bool:
    """Say whether the solver's bounds on its errors set the true minimisers apart."""
    first, second = found
    distance = np.linalg.norm(first.weights - second.weights)
    if math.isfinite(errors := first.distance_error + second.distance_error):
        return bool(distance > errors)
    # A common minimiser would reach the mean of the two minima on the joined samples.
    joint = run.algorithm.solve(np.vstack(pair))
    excess = joint.objective - (first.objective + second.objective) / 2
    return excess > joint.objective_error + first.objective_error


def _must_agree(run: Description, pair: list[Array], found: Solution) -> bool:
    """Say whether the first sample's minimiser provably is the second's too."""
    changed = (pair[0] != pair[1]).any(axis=1)
    if not changed.any():
        return True
    w, error = found.weights, found.distance_error
    if math.isinf(error):
        return False
    if has_formulas_of(run.loss, Hinge, Logistic, Sigmoid):
        rows = np.vstack([data[changed, :-1] * data[changed, -1:] for data in pair])
        if (rows[0] == rows[1]).all():  # These losses see only y x.
            return True
        least_margins = rows @ w - error * np.linalg.norm(rows, axis=1)
        if has_formulas_of(run.loss, Hinge) and (least_margins > 1).all():
            return True  # Both rows cost nothing anywhere near the minimiser.
    return all(_is_held_in_a_corner(run, data, w) for data in pair)


def _is_held_in_a_corner(run: Description, data: Array, w: Array) -> bool:
    """Say whether the gradient presses `w` firmly against a wall in each coordinate."""
    if isinstance(run.domain, Box):
        low, high = run.domain.low, run.domain.high
    elif run.domain is not None and len(w) == 1:
        low, high = -run.domain.radius, run.domain.radius
    else:
        return False
    corner = np.where(w - low < high - w, low, high)
    slope = run.gradient(data)(corner[None], None)[0] + run.weight_decay * corner
    firm = 1e-9 * (1 + np.abs(slope).max())
    pressed = ((corner == low) & (slope > firm)) | ((corner == high) & (slope < -firm))
    return bool((pressed | np.equal(low, high)).all())
