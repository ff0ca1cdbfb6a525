"""Make the fits that a store lacks, and lay all of them out as tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import tables
from ..common.checks import require_fits
from ..stability.workers import Workers
from ..training.loop import train_on_subsets
from ._halves import RESEEDED, Fit, Halves, fits_of
from ._store import Store
from ._task import Record, Task

_WORK_A_BLOCK = 2e10  # Weights times examples read: some seconds, between two saves.


@dataclass(frozen=True, eq=False)
class Fits:
    """What the fits gave.

    Attributes
    ----------
    inside : ndarray of bool, shape (pairs, 2, n)
        Whether a fit trained on a row.
    losses : ndarray of shape (losses, pairs, 2, n + test examples)
    yes_or_no : ndarray of bool, shape (losses,)
    predictions : dict from Fit to ndarray
    """

    inside: np.ndarray
    losses: np.ndarray
    yes_or_no: np.ndarray
    predictions: dict[Fit, np.ndarray]


def require_room(task: Task, pairs: int) -> tuple[int, ...]:
    """Return the shape of the table of losses, if it fits in memory."""
    rows = tables.row_count(task.data) + (
        0 if task.test is None else tables.row_count(task.test)
    )
    what = (
        f"keeping {len(task.losses)} losses for fits = {2 * pairs:,} on {rows:,} rows"
    )
    # A loss takes half a float, a row's membership an eighth, and a fit some more.
    floats = 2 * pairs * (rows * (len(task.losses) / 2 + 1 / 8) + 200)
    require_fits(what, floats, "lower fits, or use fewer rows")
    return len(task.losses), pairs, 2, rows


def make_fits(
    task: Task, halves: Halves, pairs: int, store: Store | None, workers: Workers
) -> Fits:
    """Read the stored fits, make the others, and keep each as soon as it arrives."""
    n, shape = len(halves.group_of), require_room(task, pairs)
    inside, losses = np.zeros((pairs, 2, n), bool), np.empty(shape, np.float32)
    fits = Fits(inside, losses, np.ones(len(losses), bool), {})

    def enter(record: Record) -> None:
        fit = record.fit
        if fit.slot < 2:
            inside[fit.pair, fit.slot, halves.rows(fit)] = True
            losses[:, fit.pair, fit.slot] = record.losses
        fits.yes_or_no[:] &= record.yes_or_no
        fits.predictions[fit] = record.predictions

    reseeds = task.predict is not None and not task.run.is_deterministic(halves.size)
    missing = set()
    for fit in fits_of(range(pairs), reseeds):
        if store is not None and (record := store.read(fit)) is not None:
            enter(record)
        else:
            missing.add(fit)

    jobs = (
        (partial(_fit, task, halves, block, wanted), len(wanted))
        for block in _blocks(task, halves, pairs, reseeds)
        if (wanted := [fit for fit in block if fit in missing])
    )
    for records in workers.each(jobs, len(missing), "Refitting", unit="fits"):
        for record in records:
            if store is not None:
                store.write(record)
            enter(record)
    return fits


def _blocks(
    task: Task, halves: Halves, pairs: int, reseeds: bool
) -> Iterator[list[Fit]]:
    """Yield the fits that are trained together.

    Runs of one array share a generator. So a block is always trained whole, and then no
    fit depends on where a run was stopped or on how many fits were asked for.
    """
    run = task.run
    if run.kind != "descent" or halves.groups < len(halves.group_of):
        return ([fit] for fit in fits_of(range(pairs), reseeds))
    is_cheap = 50 * run.work(task.data, halves.size) < _WORK_A_BLOCK
    size = 5 * RESEEDED if is_cheap else 1
    return (
        fits_of(range(first, first + size), reseeds) for first in range(0, pairs, size)
    )


def _fit(
    task: Task, halves: Halves, block: list[Fit], wanted: list[Fit], *_: object
) -> list[Record]:
    if len(block) == 1:
        return [task.fit_and_score(halves, block[0])]
    rows = [halves.rows(fit) for fit in block]
    trained = train_on_subsets(task.run, task.data, rows, halves.seed(block[0]))
    return [task.score(trained[block.index(fit)], halves, fit) for fit in wanted]
