"""The one loop behind SGD and SGLD, and their couplings, measurements and heat."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array, Rng, generator, integer
from ..course.sgd_contraction import sgd_step
from ..course.sgld_contraction import langevin_step
from ..data import as_sample
from ..losses.base import Batch, BatchGradient
from . import recording
from .description import Description, Step
from .gradients import seeded
from .noise import Independent
from .rule import follow


def moves(
    description: Description,
    weights: Array,
    gradient: BatchGradient,
    batches: Iterable[Batch],
    noise: Independent,
    schedule: Iterable[Step] | None = None,
) -> Iterator[tuple[Array, Step, Batch]]:
    """Yield the weights (runs, dim) after each substep, with its size and its batch.

    `schedule` is by default all of the algorithm's. A rule starts with no state.
    """
    if description.loss.draws_at_random:
        gradient = seeded(gradient, noise.rng)
    state, substeps = None, description.substeps
    steps = description.schedule() if schedule is None else schedule
    for step, batch in zip(steps, batches, strict=False):
        part = step if substeps == 1 else step._replace(size=step.size / substeps)
        for _ in range(substeps):
            with np.errstate(over="ignore", invalid="ignore"):
                slope = gradient(weights, batch)
                weights, state = _move(description, weights, slope, state, part, noise)
                _require_finite(weights, step)
            if description.domain is not None:
                weights = description.domain.project(weights)
            yield weights, part, batch


def descend(
    description: Description,
    weights: Array,
    gradient: BatchGradient,
    batches: Iterable[Batch],
    noise: Independent,
    schedule: Iterable[Step] | None = None,
) -> Iterator[Array]:
    """Yield the weights of `moves` after each whole step."""
    path = moves(description, weights, gradient, batches, noise, schedule)
    substeps = description.substeps
    return (move[0] for move in itertools.islice(path, substeps - 1, None, substeps))


def outputs(
    description: Description,
    start: Array,
    iterates: Iterable[Array],
    times: Iterable[int],
) -> Iterator[Array]:
    """Yield what the algorithm would return at each of the increasing `times`."""
    path = itertools.chain([start], iterates)
    return recording.pick(recording.averaged(path, description.average), times)


def train(
    description: Description, data: ArrayLike, times: Any, runs: int | None, rng: Rng
) -> Array:
    """Return the outputs of independent runs, (runs, times, dim) or (times, dim)."""
    data, rng = as_sample(data), generator(rng)
    count = 1 if runs is None else integer("runs", runs)
    record = recording.allocate(count, len(times), description.dimension(data))
    starts, gradient = description.starts(data, count, rng), description.gradient(data)
    for group in recording.groups(count, description.floats_a_run(data)):
        start = starts[group]
        draws = description.rows.of_runs(group).batches(len(data), len(start), rng)
        iterates = descend(description, start, gradient, draws, Independent(rng))
        for column, output in enumerate(outputs(description, start, iterates, times)):
            record[group, column] = output
    return record[0] if runs is None else record


def train_on_subsets(
    description: Description, data: ArrayLike, table: ArrayLike, rng: Rng
) -> Array:
    """Return the outputs (runs, dim) of runs that each have a sample of their own.

    `table` holds row numbers, of shape (runs, m). Run r trains on ``data[table[r]]``,
    which is never copied out.
    """
    data, table = as_sample(data), np.asarray(table)
    whole = table.ndim == 2 and table.size > 0 and table.dtype.kind in "iu"
    if not (whole and 0 <= table.min() <= table.max() < len(data)):
        raise ValueError(
            f"table must hold row numbers from 0 to {len(data) - 1}, in the shape "
            f"(runs, m), got {np.array2string(table, threshold=16)}"
        )
    description = replace(description, rows=replace(description.rows, table=table))
    return train(description, data, [description.steps], len(table), rng)[:, 0]


def _move(
    description: Description,
    w: Array,
    gradient: Array,
    state: Any,
    step: Step,
    noise: Independent,
) -> tuple[Array, Any]:
    """Return the next weights, before projection, and the rule's next state."""
    _, size, inverse_temperature = step
    rule, decay = description.rule, description.gradient.weight_decay
    if inverse_temperature == math.inf:
        if rule is None:
            return sgd_step(w, gradient, step_size=size, weight_decay=decay), None
        gradient = gradient + decay * w
    elif size == 0:
        return w, state
    elif rule is None:
        move = partial(
            langevin_step,
            w,
            gradient,
            step_size=size,
            inverse_temperature=inverse_temperature,
            weight_decay=decay,
        )
        scale = math.sqrt(2 * size / inverse_temperature)
        return noise.land(move, w.shape, scale, description.noise.split), None
    else:  # A rule sees the sample only through the noisy gradient.
        mean, scale = gradient + decay * w, math.sqrt(2 / (size * inverse_temperature))
        gradient = noise.land(
            lambda xi: mean - scale * xi, w.shape, scale, description.noise.split
        )
    direction, state = follow(rule, gradient, state, w)
    return sgd_step(w, direction, step_size=size), state


def _require_finite(weights: Array, step: Step) -> None:
    if not math.isfinite(np.vdot(weights, weights)):
        raise ValueError(
            f"the run diverged at step {step.t}, with step_size = {step.size:g}: lower "
            "step_size, give a domain, or check that the gradient is finite"
        )
