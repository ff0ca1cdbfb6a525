"""The heat of plain SGLD, whose steps are not corrected in any way."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..common.checks import Array, HypothesisError
from ..course.sgd_contraction import sgd_step
from ..gaussian import Gaussian
from ..losses.base import Batch
from ..training.description import Description
from ..training.loop import moves
from ..training.noise import Independent
from ._plan import Plan, require_no_memory, require_room

# A batch may be drawn in any way that ignores the weights, and a force may be any
# function of them. A rule has memory, and a projection cannot be undone.
SUPPORTS = {
    *("noise", "random_start", "step_schedule", "temperature_schedule", "substeps"),
    *("sampling", "clip", "direction"),
}


def refusal(run: Description) -> str | None:
    """Say why the heat of this algorithm bounds nothing, or return None if it does."""
    if run.kind != "descent" or not run.is_noisy:
        return f"covers SGLD with a finite inverse_temperature, not {run.name}"
    if "rule" in run.settings:
        return "does not cover an update rule, since a force must have no memory"
    if refused := run.refusal(SUPPORTS):
        return refused
    if type(run.initial) is not Gaussian:
        return (
            "needs a start drawn from the prior: initial=Gaussian(dim), or a "
            "network's own initial"
        )
    is_scheduled = "temperature_schedule" in run.settings
    if is_scheduled and math.inf in run.inverse_temperatures():
        return "needs noise at every step, but inverse_temperature reaches inf"
    return None


def plan_sgld(run: Description, data: Array, rng: np.random.Generator) -> Plan:
    """Return the run of an `SGLD`, which has settled everything itself."""
    require_room(run.steps)
    if reason := refusal(run):
        raise HypothesisError(f"the heat bound {reason}")
    require_no_memory(run.loss, run.starts(data, 2, rng), data)
    schedules = run.inverse_temperatures(), run.step_sizes()
    return Plan(run.loss, run.initial, *schedules, lambda w: heated(run, w, data, rng))


def heated(
    run: Description, w: Array, data: Array, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Yield the weights (runs, dim) and the heat (runs,) after each step from `w`."""

    def surprise(w: Array) -> Array:  # Minus the log density of the prior.
        return np.sum(((w - run.initial.mean) / run.initial.scale) ** 2, axis=1) / 2

    gradient, slope = run.gradient(data), np.zeros_like(w)

    def remembered(w: Array, batch: Batch) -> Array:
        nonlocal slope
        return (slope := gradient(w, batch))

    heat, batches = -surprise(w), run.batches(len(data), len(w), rng)
    path = moves(run, w, remembered, batches, Independent(rng))
    for count, (moved, step, batch) in enumerate(path, 1):
        if step.size:
            drifted = partial(
                sgd_step, step_size=step.size, weight_decay=run.weight_decay
            )
            # The noise that led from w, and that with which the batch would lead back.
            forth = moved - drifted(w, slope)
            back = w - drifted(moved, gradient(moved, batch))
            variance = 2 * step.size / step.inverse_temperature
            w, heat = moved, heat + np.sum(back**2 - forth**2, axis=1) / (2 * variance)
        if count % run.substeps == 0:
            yield w, heat + surprise(w)
