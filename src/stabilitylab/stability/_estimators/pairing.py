"""The rows that the two runs of a pair read, as the *positions* of a question.

Position n - 1 is the first sample's own example, and n is its rival. Given the `forced`
step of each pair, both runs read the rival before that step and the own example after
it, so that they differ at that step alone. Otherwise they differ at every step.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...common.checks import Array
from ...losses.base import BatchGradient
from ...training.description import Description
from ...training.gradients import paired
from ...training.rows import subsets
from .._questions import Layout, LeftOut, Neighbours, Question, Rows
from .descents import STEP_FLOATS, PairedDescents

_NO_ROW = -1


def rows_of_pairs(
    pairs: PairedDescents,
    layout: Layout,
    count: int,
    forced: Rows | None,
    rng: np.random.Generator,
) -> tuple[BatchGradient, Iterator[Any]]:
    """Return the gradient of `count` stacked pairs, and its argument at each step."""
    run, question, n = pairs.run, pairs.question, pairs.question.n
    if pairs.full_batch and isinstance(question, Neighbours) and forced is None:
        both = map(run.gradient, [question.data, question.neighbour])
        return paired(*both), itertools.repeat(None)
    gradient = run.gradient(layout.table)
    if not pairs.full_batch and run.sampling == "fresh":
        shape = (pairs.times[-1], count, pairs.batch_size)
        return gradient, _fresh(question, layout, shape, forced, rng)
    if isinstance(question, LeftOut) and pairs.full_batch:
        unread = layout.rows(np.array(n - 1))
        rows = _switching(np.full_like(unread, _NO_ROW), unread, forced)
        return _all_but_one(run, gradient, n), rows
    if isinstance(question, LeftOut):
        sides = (lambda w, both, j=j: gradient(w, both[j]) for j in (0, 1))
        return paired(*sides), _without_a_row(run, n, layout, count, rng)
    changed = question.changed_rows(count, rng)
    if not pairs.full_batch:
        batches = run.batches(n, count, rng)
        return gradient, in_order(n, layout, batches, changed, forced)
    if question.fixed and run.loss.per_example:
        return _all_but_one(run, gradient, n + 1), _switching(n, n - 1, forced)
    everything = np.broadcast_to(np.arange(n), (count, n))
    [whole] = in_order(n, layout, [everything], changed, None)
    return gradient, _switching(whole[:count], whole[count:], forced)


def _fresh(
    question: Question,
    layout: Layout,
    shape: tuple[int, int, int],
    forced: Rows | None,
    rng: np.random.Generator,
) -> Iterator[Rows]:
    """Yield fresh batches of shape (2 * pairs, k); `shape` is (steps, pairs, k).

    A uniform batch is k of the shared examples, one of which gives way, with
    probability k / n, to the example in which the samples differ. If that example is
    left out of the second sample, the one that gave way stands in as its rival.
    """
    n, (steps, pairs, k) = question.n, shape
    chunk = max(1, STEP_FLOATS // (pairs * k))
    for done in range(0, steps, chunk):
        t = np.arange(done, min(done + chunk, steps)) + 1
        shared = subsets(n - 1, k, len(t) * pairs, rng).astype(np.intp)
        positions = np.repeat(shared.reshape(len(t), 1, pairs, k), 2, axis=1)
        drawn = rng.random((len(t), pairs)) < k / n
        if forced is not None:
            drawn |= t[:, None] == forced
        step, pair = np.nonzero(drawn)
        slot = rng.integers(k, size=len(step))
        rival = positions[step, 0, pair, slot] if isinstance(question, LeftOut) else n
        when = None if forced is None else forced[pair]
        for side, read in enumerate(_read(n - 1, rival, t[step], when)):
            positions[step, side, pair, slot] = read
        yield from layout.rows(positions).reshape(len(t), 2 * pairs, k)


def in_order(
    n: int, layout: Layout, batches: Iterable[Any], changed: Rows, forced: Rows | None
) -> Iterator[Rows]:
    """Turn the algorithm's own batches (pairs, k) into those of pairs, (2 * pairs, k).

    Pair j's samples differ in row ``changed[j]``, which trades places with row n - 1.
    """
    when = None if forced is None else forced[:, None]
    for t, batch in enumerate(batches, 1):
        hit, shared = batch == changed, np.where(batch == n - 1, changed, batch)
        sides = [np.where(hit, read, shared) for read in _read(n - 1, n, t, when)]
        yield layout.rows(np.array(sides)).reshape(2 * len(batch), -1)


def _switching(own: Any, rival: Any, forced: Rows | None) -> Iterator[Rows]:
    """Yield `own` for the runs that read their own example, and else `rival`."""
    if forced is None:
        return itertools.repeat(np.concatenate([own, rival]))
    sides = (_read(own, rival, t, forced[:, None]) for t in itertools.count(1))
    return map(np.concatenate, sides)


def _all_but_one(run: Description, gradient: BatchGradient, size: int) -> BatchGradient:
    """Return the full gradient less one of its `size` rows for each run, or no row."""

    def without(weights: Array, unread: Any) -> Array:
        whole = gradient(weights, None)
        if run.loss.per_example:  # Then no data need be copied.
            one = gradient(weights, np.maximum(unread, 0))
            rest = (size * whole - one) / (size - 1)
        else:
            others = np.arange(size - 1)
            rest = gradient(weights, others + (others >= unread))
        return np.where(unread == _NO_ROW, whole, rest)

    return without


def _without_a_row(
    run: Description, n: int, layout: Layout, pairs: int, rng: np.random.Generator
) -> Iterator[tuple[Rows, Rows]]:
    """Yield the batches of runs on n rows and on n - 1, which may differ in size.

    Leaving a row out moves every later row up, and ends each epoch sooner.
    """

    def batches(size: int, seed: int) -> Iterator[Rows]:
        everything = np.broadcast_to(np.arange(size), (pairs, size))
        drawn = run.batches(size, pairs, np.random.default_rng(seed))
        return (everything if batch is None else batch for batch in drawn)

    seed = int(rng.integers(2**63))
    longer, shorter = batches(n, seed), batches(n - 1, seed)
    if run.sampling == "shuffled" and run.batch_size is not None:
        longer = map(layout.rows, longer)
        shorter = _shortened(batches(n, seed), n, run.batch_size)
    return zip(longer, map(layout.rows, shorter), strict=False)


def _shortened(batches: Iterator[Rows], n: int, k: int) -> Iterator[Rows]:
    """Drop position n - 1 from each shuffled epoch, whose last row fills the hole."""
    while True:
        order = np.hstack(list(itertools.islice(batches, -(-n // k))))
        order = np.where(order == n - 1, order[:, -1:], order)[:, :-1]
        yield from (order[:, first : first + k] for first in range(0, n - 1, k))


def _read(own: Any, rival: Any, t: Any, forced: Rows | None) -> tuple[Any, Any]:
    """Return what the first and the second run find in the changed row at step t."""
    if forced is None:
        return own, rival
    return np.where(t >= forced, own, rival), np.where(t > forced, own, rival)
