"""Choose the solver for an objective, and accept only a certified result."""

import contextlib
import math

import numpy as np

from ..common.checks import Array, require_fits
from ..domains import Box
from ..losses import (
    Cosine,
    Hinge,
    Linear,
    Logistic,
    Quadratic,
    Sigmoid,
    Squared,
    TiltedWell,
)
from ..losses.base import has_formulas_of
from ..losses.gradient_check import check_gradient
from . import _global
from ._hinge import solve_hinge
from ._newton import newton
from ._objective import EPSILON, TOLERANCE, Objective
from ._unregularised import solve_unregularised

_LINEAR_MODELS = (Hinge, Logistic, Sigmoid, Squared)
# What the solvers use of these losses' constants holds for any data.
_BUILT_IN = (*_LINEAR_MODELS, Cosine, Linear, Quadratic, TiltedWell)


def minimise(objective: Objective, guess: Array) -> tuple[Array, float]:
    """Return the global minimiser and an upper bound on its excess, or raise."""
    is_linear = has_formulas_of(objective.loss, *_LINEAR_MODELS)
    is_wide = objective.dim > len(objective.data)
    if is_linear and is_wide and not isinstance(objective.domain, Box):
        return _minimise_in_span(objective, guess)
    advice = "use fewer features, or SGD"
    require_fits(f"ERM with {objective.dim} weights", 8 * objective.dim**2, advice)
    _check(objective)
    with np.errstate(all="ignore"):  # Whatever overflows fails the test below.
        w, excess = _solve(objective, guess)
        scale = objective.scale(w)
    if not excess <= TOLERANCE * scale < math.inf:
        raise RuntimeError(
            f"ERM did not converge: the objective may be {excess:.3g} above its "
            f"minimum, and {TOLERANCE * scale:.3g} is allowed. Check that the loss is "
            "smooth and its constants are right, scale the data, or raise weight_decay "
            f"from {objective.weight_decay:g}"
        )
    # The bound was itself computed in floating point.
    return w, float(max(excess, 0) + 4 * EPSILON * scale)


def _minimise_in_span(objective: Objective, guess: Array) -> tuple[Array, float]:
    """Drop the directions that no example has: they change no score, only the norm."""
    basis, triangle = np.linalg.qr(objective.data[:, :-1].T)
    data = np.column_stack([triangle.T, objective.data[:, -1]])
    narrow = Objective(objective.loss, data, objective.weight_decay, objective.domain)
    w, excess = minimise(narrow, guess @ basis)
    w = objective.project(basis @ w)
    return w, excess + 4 * EPSILON * objective.scale(w)


def _solve(objective: Objective, guess: Array) -> tuple[Array, float]:
    if _needs_search(objective):
        return _global.search(objective)
    if objective.curvature == 0 and objective.domain is None:
        return solve_unregularised(objective)
    if has_formulas_of(objective.loss, Hinge):
        w, excess = solve_hinge(objective)
    else:
        w = newton(objective, _first_point(objective, guess))
        excess = objective.largest_fall(w, objective.gradient(w), objective.curvature)
    if objective.domain is not None and excess > TOLERANCE * objective.scale(w):
        # A vast domain magnifies rounding, but is then unlikely to matter.
        free = Objective(objective.loss, objective.data, objective.weight_decay, None)
        with contextlib.suppress(ValueError):
            free_w, free_excess = _solve(free, guess)
            if objective.domain.contains(free_w):
                return free_w, free_excess
    return w, excess


def _first_point(objective: Objective, guess: Array) -> Array:
    """Return the guess, unless it could decide a tie or is worse than no guess."""
    if objective.curvature <= 0 or not guess.any():
        return objective.start
    guess = objective.project(guess)
    is_better = objective.value(guess) < objective.value(objective.start)
    return guess if is_better else objective.start


def _needs_search(objective: Objective) -> bool:
    """Say whether the minimum could be somewhere that descent does not lead."""
    if objective.constants.strong_convexity is not None or objective.curvature > 0:
        return False
    return objective.curvature < 0 or objective.domain is None


def _check(objective: Objective) -> None:
    loss, start = objective.loss, objective.start
    if not (loss.is_gradient and loss.per_example):
        flag = "per_example" if loss.is_gradient else "is_gradient"
        raise ValueError(
            "ERM needs a mean of one loss for each example, and its true gradient, but "
            f"{loss} has {flag} = False: use SGD or SGLD"
        )
    if objective.curvature == -math.inf:
        raise ValueError(
            "ERM needs a loss that declares strong_convexity (0 if it is convex) or "
            f"smoothness, to tell a global minimum from a local one, got {loss}: "
            "declare one, or use Gibbs, which needs neither"
        )
    if _needs_search(objective) and objective.dim > _global.DIMENSIONS:
        convex_from = objective.weight_decay - objective.curvature
        raise ValueError(
            f"ERM cannot certify a global minimum of {loss} with {objective.dim} "
            f"weights, since the objective may not be convex: raise weight_decay from "
            f"{objective.weight_decay:g} to above {convex_from:.4g}, use at most "
            f"{_global.DIMENSIONS} weights, or use SGD, SGLD or Gibbs"
        )
    is_trusted = has_formulas_of(loss, *_BUILT_IN)
    if not is_trusted and (violation := loss.violation(objective.data)):
        raise ValueError(f"ERM relies on the loss's constants, but {violation}")
    loss(start, objective.data)  # Names a row whose loss is not finite.
    check_gradient(loss, start, objective.data, objective.domain)
