"""Descent without noise, by listing every sequence of batches, or the only one."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from ..common.checks import Array
from ..data import differing_row
from ..training.description import Description, Step
from ..training.loop import descend
from ..training.noise import Independent
from ..training.recording import averaged, pick
from ._atoms import ROUNDING, Atoms, Labels, clusters
from ._limits import NotExactError
from ._runs import batch_size, require_supported, schedule, starting_point
from ._samples import Samples

_SUPPORTED = ("clip", "direction", "step_schedule", "substeps", "domain", "average")
_SUPPORTED_ON_FIXED_ROWS = (*_SUPPORTED, "sampling", "rule", "batch_statistics")

_MOST_PATHS = 2**20
_ADVICE = "use fewer steps or distinct examples, or measure_stability"


def only_path(run: Description, pair: list[Array], times: Array) -> Iterator[Atoms]:
    """Yield the outputs of a run that draws nothing, at each increasing time."""
    require_supported("Following a single run", run, _SUPPORTED_ON_FIXED_ROWS)
    steps, start = schedule(run, times[-1]), starting_point(run, run.dimension(pair[0]))

    def batches() -> Iterator[np.ndarray | None]:
        return run.batches(len(pair[0]), 1, np.random.default_rng(0))

    def iterates() -> Iterator[Array]:
        yield np.tile(start, (len(pair), 1))
        runs = [
            descend(run, start[None], run.gradient(data), batches(), _silence(), steps)
            for data in pair
        ]
        yield from map(np.vstack, zip(*runs, strict=True))

    def histories(time: int) -> Labels:
        row = differing_row(pair[0], pair[-1])
        taken = itertools.islice(batches(), time)
        reads = any(batch is None or row in batch for batch in taken)
        return np.arange(len(pair))[:, None] * int(row is not None and reads)

    return _outputs(run, iterates(), np.ones(1), times, histories)


def all_paths(run: Description, samples: Samples, times: Array) -> Iterator[Atoms]:
    """Yield the outputs of every sequence of batches, at each increasing time."""
    start = starting_point(run, run.loss.dimension(samples.own))
    require_supported("Listing the sequences of batches", run, _SUPPORTED)
    steps, count, dim = schedule(run, times[-1]), len(samples.own), len(start)
    batches, chances = samples.batches(
        batch_size(run, samples.n), limit=1024, advice=_ADVICE
    )
    limit = min(_MOST_PATHS, 8 * _MOST_PATHS // dim)
    if len(steps) * math.log2(len(batches)) > math.log2(limit):
        raise NotExactError(
            f"Without noise the law comes from listing {len(batches)}^{len(steps)} "
            f"sequences of batches, above the limit of {limit:,}: {_ADVICE}"
        )

    def branches() -> Iterator[tuple[int, Array]]:
        for batch in batches.astype(int):
            for side, own in enumerate(samples.own):
                yield side, np.repeat(np.vstack([samples.shared, own]), batch, axis=0)

    def grow(weights: Array, step: Step) -> Array:
        # The newest batch is the first axis, so running averages broadcast over it.
        paths = weights.reshape(-1, count, dim)
        later: list[Array] = []
        for side, rows in branches():
            gradient = run.gradient(rows)
            later += descend(run, paths[:, side], gradient, [None], _silence(), [step])
        moved = np.reshape(later, (len(batches), count, -1, dim)).swapaxes(1, 2)
        return moved.reshape(len(batches), *weights.shape)

    def iterates() -> Iterator[Array]:
        weights = np.tile(start, (count, 1))
        yield weights
        for step in steps:
            yield (weights := grow(weights, step))

    def histories(time: int) -> Labels:
        contents = [
            np.unique(rows, axis=0, return_counts=True) for _, rows in branches()
        ]
        keys = [rows.tobytes() + counts.tobytes() for rows, counts in contents]
        kinds = np.array([keys.index(key) for key in keys]).reshape(-1, count).T
        labels = np.zeros((count, 1), dtype=int)
        for _ in range(time):
            longer = kinds[:, :, None] + len(keys) * labels[:, None]
            labels = longer.reshape(count, -1)
        return labels

    return _outputs(run, iterates(), chances, times, histories)


def _outputs(
    run: Description,
    iterates: Iterable[Array],
    chances: Array,
    times: Array,
    histories: Callable[[int], Labels],
) -> Iterator[Atoms]:
    """Turn iterates of shape (batches, ..., batches, samples, dim) into laws.

    `histories` labels the outputs at a time by the examples that their batches held.
    """
    largest = 0.0

    def watched() -> Iterator[Array]:
        nonlocal largest
        for weights in iterates:
            largest = max(largest, float(np.abs(weights).max()))
            yield weights

    chosen = pick(averaged(watched(), run.average), times.astype(int))
    for time, outputs in zip(times.astype(int), chosen, strict=True):
        masses, steps = np.ones(1), int(time) if len(chances) == 1 else outputs.ndim - 2
        for _ in outputs.shape[:-2]:
            masses = np.outer(chances, masses).ravel()
        points = outputs.reshape(-1, *outputs.shape[-2:]).swapaxes(0, 1)
        labellings = partial(_labellings, points, largest, partial(histories, steps))
        yield Atoms(points, np.tile(masses, (len(points), 1)), labellings)


def _labellings(
    points: Array, size: float, histories: Callable[[], Labels]
) -> list[Labels]:
    """Join first all outputs that may be one point, then only those that must be.

    Joining points can only lower a divergence, so the truth lies between the two.
    """
    return [clusters(points, ROUNDING * size), histories()]


def _silence() -> Independent:
    return Independent(np.random.default_rng(0))
