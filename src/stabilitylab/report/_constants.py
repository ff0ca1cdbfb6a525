"""Test a loss's declared constants at weights that an algorithm may visit."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ..common.checks import Array
from ..domains import Ball, Domain
from ..losses import BaseLoss
from ..losses.base import has_gradient
from ..losses.gradient_check import nan_where_undefined
from ..losses.refutation import AtRows, ConstantCheck, Probes, Refuter, unit
from ..training.description import Description
from ._region import Region

_MOST_PROBES, _FEWEST_PROBES = 2000, 16
_CLIMBERS = 8
_WORKING_FLOATS = 2**20
_MOST_ROWS = 1000


def check_constants(
    loss: BaseLoss,
    run: Description,
    data: Array,
    region: Region,
    model: Array,
    rng: np.random.Generator,
) -> tuple[ConstantCheck, ...]:
    """Test each constant on `data` and in a declared `region`, around `model`."""
    domain, dim = run.enclosure, loss.dimension(data)
    declared = asdict(loss.constants(domain=domain, dim=dim))
    declared["gradient_modulus"] = loss.gradient_modulus
    claimed = {name: value for name, value in declared.items() if value is not None}
    if not claimed or not loss.per_example:
        return ()

    fitting = _WORKING_FLOATS // max(dim, data.shape[1])
    count = min(max(fitting, _FEWEST_PROBES), _MOST_PROBES)
    rows = rng.choice(data, min(len(data), count, _MOST_ROWS), replace=False)
    if region.is_declared:
        shaken = region.nearby(rows[::4], 0.1, len(rows[::4]), rng)
        rows = np.vstack([rows, region.stretched(np.vstack([rows, shaken]))])
    examples = rows[:, None]
    loss = nan_where_undefined(loss)
    refuter = Refuter(
        value=lambda w, rows: loss.values(w, examples[rows])[:, 0],
        gradient=(lambda w, rows: loss.mean_gradient(w, examples[rows]))
        if has_gradient(loss)
        else None,
        claimed=claimed,
        rounding=1e-6,  # Leaves room for a loss that is computed in float32.
        tolerance=1e-3,
        nudge=1e-2,
    )

    numbers = rng.integers(len(examples), size=(2, count))
    if run.kind == "gibbs":  # A loss need mean nothing between candidates.
        w, v = rng.choice(run.support, (2, count))
        probes = Probes(w, v, *numbers).take(np.flatnonzero((w != v).any(axis=1)))
    else:
        probes = _scattered(refuter.gradient, numbers, model, domain, rng)
        within = domain or Ball(np.linalg.norm(probes.weights, axis=1).max())
        probes = refuter.climbed(
            probes, min(count // _FEWEST_PROBES, _CLIMBERS), within.project, rng
        )
    # A direction that is not a gradient says nothing of how fast the value changes.
    apart: list[dict[str, Any]] = [{"gradient": None}, {"value": None}]
    parts = [refuter] if loss.is_gradient else [replace(refuter, **a) for a in apart]
    return tuple(found.check for part in parts for found in part.evidence(probes))


def _scattered(
    gradient: AtRows | None,
    numbers: np.ndarray,
    model: Array,
    domain: Domain | None,
    rng: np.random.Generator,
) -> Probes:
    """Return weights near 0 or `model`, each with a partner well apart from it."""
    count, dim = numbers.shape[1], len(model)
    size = 1.0 if domain is None else min(1.0, domain.reach(dim))

    def scatter() -> Array:
        scales = np.exp(rng.uniform(np.log(0.03), np.log(30), (count, 1)))
        return size * scales / np.sqrt(dim) * rng.standard_normal((count, dim))

    w = rng.integers(2, size=(count, 1)) * model + scatter()
    w = w if domain is None else domain.project(w)
    move = scatter()
    if gradient is not None:  # In many dimensions, a random direction is too mild.
        with np.errstate(all="ignore"):
            steepest = unit(gradient(w[::2], numbers[0, ::2]))
        steepest *= np.linalg.norm(move[::2], axis=1, keepdims=True)
        move[::2] = np.where(steepest.any(axis=1, keepdims=True), steepest, move[::2])
    v = w - move if domain is None else domain.project(w - move)
    apart = np.linalg.norm(w - v, axis=1) > 0.01 * size
    return Probes(w, v, *numbers).take(np.flatnonzero(apart))
