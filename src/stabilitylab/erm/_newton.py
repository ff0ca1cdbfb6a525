"""Newton's method, each step minimising a quadratic model over the domain."""

import numpy as np
from scipy.optimize import brentq

from ..common.checks import Array
from ..domains import Ball, Box
from ._objective import EPSILON, TOLERANCE, Objective

ITERATIONS = 200
_HALVINGS = 100


def newton(objective: Objective, w: Array) -> Array:
    """Descend from `w` until rounding hides further gains. The caller certifies."""
    value, unseen_gains = objective.value(w), 0
    for _ in range(ITERATIONS):
        gradient, hessian = objective.gradient(w), objective.hessian(w)
        if not (gradient.any() and np.isfinite(hessian + gradient).all()):
            break
        step = _model_step(objective, w, gradient, hessian)
        gain = -gradient @ step
        rounding = TOLERANCE / 100 * objective.scale(w)
        for _ in range(_HALVINGS):
            trial = objective.value(w + step)
            if trial <= value + 1e-4 * (gradient @ step) + rounding:
                break
            step = step / 2
        else:
            break
        w, value = objective.project(w + step), trial
        # The weights go on improving for a step or two after the value has settled.
        unseen_gains += bool(gain <= rounding)
        if unseen_gains == 3 or abs(gain) <= EPSILON * rounding:
            break
    return w


def _model_step(
    objective: Objective, w: Array, gradient: Array, hessian: Array
) -> Array:
    curvatures, axes = np.linalg.eigh(hessian)
    curvatures, domain = np.abs(curvatures), objective.domain
    if objective.curvature > 0:
        floor = max(objective.curvature, EPSILON * curvatures.max())
    else:  # Flat directions get just enough curvature for the step to be finite.
        reach = 1.0 if domain is None else domain.reach(len(w)) or 1.0
        floor = 1e-14 * (curvatures.max() + np.abs(gradient).max() / reach)
    curvatures = np.maximum(curvatures, floor)
    if isinstance(domain, Box):
        model = (axes * curvatures) @ axes.T
        return _box_step(model, gradient, domain.low - w, domain.high - w)
    slopes = gradient @ axes
    if isinstance(domain, Ball):
        return axes @ _ball_step(curvatures, slopes, w @ axes, domain.radius)
    return -axes @ (slopes / curvatures)


def _ball_step(curvatures: Array, slopes: Array, w: Array, radius: float) -> Array:
    """Add the least weight decay that keeps the model's minimiser in the ball."""
    pull = curvatures * w - slopes

    def outside(decay: float) -> float:
        return float(np.linalg.norm(pull / (curvatures + decay))) - radius

    decay = 0.0
    if outside(0) > 0:
        enough = 2 * np.linalg.norm(pull) / radius
        precision = EPSILON * curvatures.min()
        decay = brentq(outside, 0, enough, xtol=precision, maxiter=500, disp=False)
    return -(slopes + decay * w) / (curvatures + decay)


def _box_step(model: Array, gradient: Array, low: Array, high: Array) -> Array:
    """Minimise the model on low <= step <= high, holding or freeing one side a time."""
    step = np.zeros_like(gradient)
    held = (low == 0) | (high == 0)
    for _ in range(10 * len(step)):
        free, move = ~held, np.zeros_like(step)
        slopes = gradient + model @ step
        move[free] = -np.linalg.solve(model[np.ix_(free, free)], slopes[free])
        walls = np.where(move > 0, high, low)
        room = np.where(move != 0, (walls - step) / move, np.inf)
        first = room.argmin()
        if room[first] < 1:
            step = np.clip(step + room[first] * move, low, high)
            step[first], held[first] = walls[first], True
            continue
        step = np.clip(step + move, low, high)
        slopes = gradient + model @ step
        pulled_in = held & np.where(slopes > 0, step > low, step < high)
        strength = np.abs(slopes) * pulled_in
        if not strength.any():
            break
        held[strength.argmax()] = False
    return step
