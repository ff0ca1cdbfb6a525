"""Convex losses with no weight decay and no domain, which may have no minimiser."""

import math

import numpy as np
from scipy.optimize import linprog

from ..common.checks import Array
from ..losses import Hinge, Linear, Logistic, Squared
from ..losses.base import has_formulas_of
from ._hinge import solve_hinge
from ._newton import newton
from ._objective import EPSILON, Objective

_ADVICE = "set weight_decay above 0, or give a domain"


def solve_unregularised(objective: Objective) -> tuple[Array, float]:
    """Return a minimiser and a bound on its excess, or say why there is none."""
    loss, data = objective.loss, objective.data
    if not objective.gradient(objective.start).any():
        return objective.start, 0.0
    if has_formulas_of(loss, Linear):
        raise ValueError(
            f"{loss} has no minimiser with weight_decay = 0, because it falls for "
            f"ever along minus the mean example: {_ADVICE}"
        )
    if not has_formulas_of(loss, Hinge, Logistic, Squared):
        raise ValueError(
            "ERM cannot verify that this loss has a minimiser, with strong_convexity "
            f"and weight_decay both 0: {_ADVICE}"
        )
    features, to_weights = _whiten(data[:, :-1])
    whitened = Objective(loss, np.column_stack([features, data[:, -1]]), 0.0, None)
    if has_formulas_of(loss, Squared):  # Whitening has made its Hessian the identity.
        w = to_weights @ -whitened.gradient(whitened.start)
        residuals = data[:, :-1] @ w - data[:, -1]
        return w, float(np.sum((residuals @ features / len(data)) ** 2) / 2)
    solve = solve_hinge if has_formulas_of(loss, Hinge) else _solve_logistic
    w, excess = solve(whitened)
    return to_weights @ w, excess


def _whiten(x: Array) -> tuple[Array, Array]:
    """Return uncorrelated features with the span of `x`, and the map to its weights."""
    # Centre and scale first, or a large offset in one column would swamp the others.
    change, is_constant = np.eye(x.shape[1]), (np.ptp(x, axis=0) == 0) & (x[0] != 0)
    if is_constant.any():
        intercept, means = is_constant.argmax(), x.mean(axis=0)
        means[intercept] = 0
        change[intercept] -= means / x[0, intercept]
        x = x - means
    scales = np.where(x.any(axis=0), np.abs(x).max(axis=0), 1)
    left, sizes, right = np.linalg.svd(x / scales, full_matrices=False)
    kept, root = sizes > EPSILON * max(x.shape) * sizes[0], math.sqrt(len(x))
    directions = change @ (right / scales).T
    to_weights = directions[:, kept] * (root / sizes[kept])
    # Of the weights that give the same scores, take the shortest.
    unseen = np.linalg.qr(directions[:, ~kept])[0]
    return left[:, kept] * root, to_weights - unseen @ (unseen.T @ to_weights)


def _solve_logistic(objective: Objective) -> tuple[Array, float]:
    # The loss's third derivative in the score is at most its second. So along a line
    # of unit curvature, the curvature decays no faster than exp(-leverage * t), and
    # the slope can still rise by 1 / leverage. If that is more than the decrement,
    # a minimiser exists, and integrating again bounds the excess by decrement².
    w = newton(objective, objective.start)
    x, y = objective.data[:, :-1], objective.data[:, -1:]
    curvatures, axes = np.linalg.eigh(objective.hessian(w))
    if curvatures[0] > 1e-13:
        unit_axes = axes / np.sqrt(curvatures)
        decrement = np.linalg.norm(objective.gradient(w) @ unit_axes)
        leverage = np.linalg.norm(x @ unit_axes, axis=1).max()
        if decrement * leverage <= 0.5:
            return w, float(decrement**2)
    rows = x * y
    plane = linprog(-rows.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1))
    if plane.success and plane.fun < -1e-6:
        raise ValueError(
            "the logistic loss has no minimiser with weight_decay = 0, because a plane "
            f"separates the data, so longer weights always do better: {_ADVICE}"
        )
    return w, math.inf
