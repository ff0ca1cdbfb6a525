"""One step of SGLD as a matrix: row i is the law after a step from state i.

The states are the nodes of a grid, then the initial point, which is never revisited.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...common.checks import Array
from ...training.description import Step
from .._limits import require_quick, require_room
from .._runs import require_finite
from .matrices import power
from .mixtures import Mixture, subset_sum
from .nodes import Grid
from .problem import Problem

_ADVICE = "raise step_size, lower inverse_temperature, or use measure_stability"
_FEWER = "use fewer distinct examples or substeps, or measure_stability"


@dataclass(frozen=True, eq=False)
class Kernel:
    """The matrix of each sample and, for a pair, the first minus the second.

    The difference is built from the batches that hold the replaced example, so its
    factor k/n is exact and does not come from a subtraction.
    """

    steps: list[sparse.csr_array]
    difference: sparse.csr_array | None

    @classmethod
    def of(cls, problem: Problem, grid: Grid, step: Step, reach: float) -> "Kernel":
        """Build this step, following the noise `reach` deviations out."""
        builder = _Builder(problem, grid, step, reach)
        single = problem.run.substeps == 1
        without, *holding = builder.single_step() if single else builder.substeps()
        share = problem.batch_size / problem.samples.n
        return cls(
            [(1 - share) * without + share * matrix for matrix in holding],
            share * (holding[0] - holding[1]) if len(holding) == 2 else None,
        )


def require_affordable(problem: Problem, grid: Grid, step: Step, reach: float) -> float:
    """Return about how many operations a kernel takes, or refuse one that is too large.

    A row spans the noise, and the scatter of the batches' moves, judged at the start.
    """
    samples, k = problem.samples, problem.batch_size
    examples = np.vstack([samples.shared, samples.own])
    with np.errstate(all="ignore"):
        spread = np.ptp(problem.gradients(problem.start[None], examples)[0], axis=0)
    require_finite(spread, "A gradient on the grid")
    scatter = min(k, samples.n - k + 1, 8 * math.sqrt(k)) / k * spread
    spans = 2 * reach * problem.deviations(step)
    spans += step.size / problem.run.substeps * scatter
    nodes = band = 1.0
    for axis, span in zip(grid.axes, spans, strict=True):
        share = span / (axis.high - axis.low)
        # Unless a wall stops it, the window will have to grow to hold a whole row.
        length = 1 if any(axis.walls) else max(share, 1)
        nodes *= (axis.cells + 2) * length
        band *= axis.cells * min(share, length)
    what = f"A grid of {nodes:,.0f} nodes"
    require_room(what, 12 * nodes * band, _ADVICE)
    operations = nodes * 100 * (len(samples.shared) + band)
    require_quick(what, operations, _ADVICE)
    return operations


class _Builder:
    """Builds the step given a batch without the own row, then with each own row."""

    def __init__(self, problem: Problem, grid: Grid, step: Step, reach: float) -> None:
        self.problem, self.grid, self.reach = problem, grid, reach
        self.deviations = problem.deviations(step)
        substep = step.size / problem.run.substeps
        self.shrink = 1 - substep * problem.run.weight_decay
        self.gain = -substep / (problem.batch_size * self.deviations)

        require_affordable(problem, grid, step, reach)
        self.sources = np.vstack([grid.points, problem.start])

    def moves(self, points: Array, examples: Array) -> Array:
        """Return how far each example moves each point, in noise deviations."""
        with np.errstate(all="ignore"):
            moves = self.problem.gradients(points, examples) * self.gain
        require_finite(moves, "A gradient on the grid")
        return moves

    def single_step(self) -> list[sparse.csr_array]:
        """Mix over batches row by row, which never lists many batches."""
        samples, k = self.problem.samples, self.problem.batch_size
        chunk = int(np.clip(2**16 // (len(samples.shared) + 1), 1, 256))
        blocks = []
        for first in range(0, len(self.sources), chunk):
            points = self.sources[first : first + chunk]
            shared = self.moves(points, samples.shared)
            own = self.moves(points, samples.own)
            rest = subset_sum(shared, samples.counts, k - 1)
            mixtures = [rest.shifted(move) for move in own.swapaxes(0, 1)]
            # No full batch lacks the own row. That case has weight zero.
            without = subset_sum(shared, samples.counts, k) if k < samples.n else rest
            blocks.append(self.rows(points, [without, *mixtures]))
        return [
            sparse.csr_array(sparse.vstack(part, format="csr"))
            for part in zip(*blocks, strict=True)
        ]

    def substeps(self) -> list[sparse.csr_array]:
        """Take every sub-step on one batch, and only then mix over batches."""
        samples, count = self.problem.samples, self.problem.run.substeps
        batches, chances = samples.batches(
            self.problem.batch_size, limit=1000, advice=_FEWER
        )
        size = len(self.sources)
        what = f"Sub-stepping {len(batches)} batches on a grid of {size:,} nodes"
        require_room(what, 10 * size**2, _ADVICE)
        require_quick(what, 30.0 * len(batches) * size**2 * np.log2(count), _FEWER)
        shared = self.moves(self.sources, samples.shared)
        own = self.moves(self.sources, samples.own)
        totals = np.zeros((1 + len(samples.own), size, size))
        for batch, chance in zip(batches, chances, strict=True):
            move = (batch[:-1] @ shared)[:, None, :]
            rest = Mixture(move, np.ones((size, 1)))
            mixtures = {0: rest}
            if batch[-1]:
                mixtures = {1 + j: rest.shifted(own[:, j]) for j in range(own.shape[1])}
            matrices = self.rows(self.sources, list(mixtures.values()))
            for index, matrix in zip(mixtures, matrices, strict=True):
                totals[index] += chance * power(matrix.toarray(), count)
        totals /= np.maximum(totals.sum(axis=2, keepdims=True), 1e-300)
        return [sparse.csr_array(total) for total in totals]

    def rows(self, points: Array, mixtures: list[Mixture]) -> list[sparse.csr_array]:
        """Sample each mixture, started from each point, at the same nearby nodes."""
        origin = (self.shrink * points @ self.grid.basis)[:, None, :]
        centres = [origin + self.deviations * part.centres for part in mixtures]
        margins = [
            # A narrower mixture's centres already spread over the rest of the noise.
            self.reach * self.deviations * (1 if part.deviation == 1 else 0.45)
            for part in mixtures
        ]
        pairs = list(zip(centres, margins, strict=True))
        low = np.min([at.min(axis=1) - margin for at, margin in pairs], axis=0)
        high = np.max([at.max(axis=1) + margin for at, margin in pairs], axis=0)
        bands = [
            axis.band(low[:, j], high[:, j]) for j, axis in enumerate(self.grid.axes)
        ]
        columns = bands[0]
        if len(bands) == 2:
            columns = bands[0][:, :, None] * self.grid.shape[1] + bands[1][:, None, :]
        columns = columns.reshape(len(points), -1).astype(np.int32)
        most = max(part.weights.shape[1] for part in mixtures)
        needed = 12 * self.grid.size * columns.shape[1] + 3 * most * bands[0].size
        require_room(f"A grid of {self.grid.size:,} nodes", needed, _ADVICE)
        starts = np.arange(len(points) + 1, dtype=np.int32) * columns.shape[1]

        matrices = []
        for part, at in zip(mixtures, centres, strict=True):
            first, *second = (
                axis.gaussians(
                    at[..., j], part.deviation * self.deviations[j], bands[j]
                )
                for j, axis in enumerate(self.grid.axes)
            )
            if second:
                masses = first.swapaxes(1, 2) @ (part.weights[..., None] * second[0])
            else:
                masses = part.weights[:, None, :] @ first
            masses = np.maximum(masses.reshape(columns.shape), 0)
            masses /= masses.sum(axis=1, keepdims=True)
            matrices.append(
                sparse.csr_array(
                    (masses.ravel(), columns.ravel(), starts),
                    shape=(len(points), len(self.sources)),
                )
            )
        return matrices
