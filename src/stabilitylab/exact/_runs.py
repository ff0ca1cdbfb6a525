"""What the exact methods work out from the description of an algorithm."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from ..common.checks import Array
from ..training.description import Description, Step
from ._limits import NotExactError, require_quick


def require_supported(method: str, run: Description, settings: Collection[str]) -> None:
    """Refuse a run with any setting but these."""
    if refusal := run.refusal(settings):
        raise NotExactError(f"{method} {refusal}. Use measure_stability.")


def batch_size(run: Description, n: int) -> int:
    """Return the number of examples in a batch from a sample of size n."""
    return n if run.batch_size is None else run.batch_size


def last_step(run: Description) -> int | None:
    """Return the last step that is defined, or None if the run can go on for ever."""
    scheduled = run.settings.keys() & {"step_schedule", "temperature_schedule"}
    listed = isinstance(run.average, tuple) or isinstance(run.sampling, tuple)
    return run.steps if scheduled or listed else None


def step_sizes(run: Description, steps: float) -> Array:
    """Return the first step sizes; a constant one goes on for ever."""
    if math.isinf(steps):
        raise NotExactError(
            "at=inf needs the last iterate of SGLD, or of SGD on a Linear or "
            "Quadratic loss with no domain. Give finite times."
        )
    require_quick(f"Following {steps:,.0f} steps", 1e4 * steps, "ask for fewer")
    return run.step_sizes(int(steps))


def schedule(run: Description, steps: float) -> list[Step]:
    """Return the first steps, which may be more than the run's own."""
    sizes = step_sizes(run, steps).tolist()
    colds = run.inverse_temperatures(len(sizes)).tolist()
    return list(map(Step, range(1, len(sizes) + 1), sizes, colds))


def shares(run: Description, steps: int) -> Array:
    """Return the weight that each of w_0, ..., w_steps adds to the running average.

    With ``average=True`` the output at time t leaves out w_t itself.
    """
    if isinstance(run.average, bool):
        return np.full(steps + 1, float(run.average))
    return np.array(run.average[: steps + 1])


def starting_point(run: Description, dim: int) -> Array:
    """Return the initial weights, shape (dim,)."""
    if callable(run.initial):
        raise NotExactError(
            "initial is a function, whose law cannot be read from it. "
            "Give initial as a point, or use measure_stability."
        )
    start = np.broadcast_to(np.array(run.initial), dim)
    return start if run.domain is None else run.domain.project(start)


def example_gradients(
    loss: Any, points: Array, examples: Array, clip: float | None
) -> Array:
    """Return each example's gradient at each point, shape (points, examples, dim)."""
    shape = len(points), len(examples), points.shape[1]
    if len(examples) == 0:
        return np.zeros(shape)
    w = np.repeat(points, len(examples), axis=0)
    z = np.tile(examples, (len(points), 1))[:, None, :]
    if clip is None:
        return loss.mean_gradient(w, z).reshape(shape)
    return loss.clipped_gradient(w, z, clip).reshape(shape)


def require_finite(values: Any, what: str) -> None:
    """Refuse a result that has overflowed."""
    if not np.isfinite(values).all():
        raise NotExactError(
            f"{what} is not finite. If the algorithm diverges, lower step_size."
        )
