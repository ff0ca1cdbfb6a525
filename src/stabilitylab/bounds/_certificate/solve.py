"""Upper bounds on the mean costs of a finite chain that starts at its node 0.

`costs` has one row for each node and one column for each cost. It is zero at node 0
and positive elsewhere. An infinite result means that no bound was found.
"""

import math

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.special import betainc

from ...common.checks import Array

# Allowance for the rounding error of one product with the transition matrix.
ROUNDING = 32 * np.finfo(float).eps
# Matrix entries that one pass through time may visit: a second or two.
_WORK = 1.2e9
# This close to the stationary costs, further steps gain nothing.
_SETTLED = 0.999
# Smaller masses are rounded up to this, since subnormal numbers are slow.
_LEAST_MASS = 1e-250


class _BandSolver:
    """Solves with ``I - matrix``, for a banded matrix whose rows sum to at most 1."""

    def __init__(self, matrix: sparse.csr_matrix) -> None:
        # The transpose is dominant by columns, so LAPACK need not exchange rows.
        entries = matrix.tocoo()
        offsets = entries.col - entries.row
        self.widths = int(offsets.max(initial=0)), -int(offsets.min(initial=0))
        diagonal = sum(self.widths)
        band = np.zeros((diagonal + self.widths[0] + 1, matrix.shape[0]), order="F")
        band[diagonal + offsets, entries.row] = -entries.data
        band[diagonal] += 1
        self.band, self.pivots, _ = lapack.dgbtrf(band, *self.widths, overwrite_ab=True)

    def solve(self, vectors: Array, *, left: bool = False) -> Array:
        """Multiply `vectors` by the inverse, as columns or, if `left`, as a row."""
        return lapack.dgbtrs(
            self.band, *self.widths, vectors, self.pivots, trans=int(not left)
        )[0]


def stationary_costs(transitions: sparse.csr_matrix, costs: Array) -> Array:
    """Return the long-run costs: cost per excursion from 0 over its duration.

    The linear solve is not taken on trust. If its residual is at most a fraction
    `error` of the right-hand side at every node, so is its relative error, because
    the inverse has no negative entry.
    """
    away = transitions[1:, 1:]
    rates = np.column_stack([costs[1:], np.ones(len(costs) - 1)])
    totals = _BandSolver(away).solve(rates)
    with np.errstate(all="ignore"):
        residual = np.abs(totals - away @ totals - rates) + ROUNDING * np.abs(totals)
        error = np.max(residual / rates)
    if not (error < 0.1 and np.all(totals > 0)):
        return np.full(costs.shape[1], np.inf)
    excursion = (transitions[0, 1:] @ totals)[0]
    return excursion[:-1] / (1 + excursion[-1]) * (1 + error) / (1 - error)


def costs_at(transitions: sparse.csr_matrix, costs: Array, steps: Array) -> Array:
    """Return one row of bounds for each entry of `steps`, which may be infinite."""
    limit = stationary_costs(transitions, costs)
    bounds = np.tile(limit, (len(steps), 1))
    affordable = steps <= _WORK / transitions.nnz

    forward = transitions.T
    law = np.zeros(len(costs))
    law[0] = 1
    done = 0
    for step in np.unique(steps[affordable]):
        while done < step:
            law = np.maximum(forward @ law, _LEAST_MASS)
            done += 1
            if done % 16 == 0 and np.all(law @ costs >= _SETTLED * limit):
                return bounds
        bounds[steps == step] = np.minimum(law @ costs * (1 + done * ROUNDING), limit)

    pending = ~affordable & (steps < 1 / ROUNDING)
    while pending.any():
        group = pending & (steps >= steps[pending].max() / 8)
        bounds[group] = _costs_by_leaps(transitions, costs, steps[group], limit)
        pending &= ~group
    return bounds


def _costs_by_leaps(
    transitions: sparse.csr_matrix, costs: Array, steps: Array, limit: Array
) -> Array:
    """Bound the costs at times too late to reach one step at a time.

    One banded solve leaps a geometric number of steps. Let N be the total so far.
    The comparison chain's cost g increases with time, so g(t) <= E g(N) / P(N >= t).
    """
    leaps = min(max(_WORK / (2 * transitions.nnz), 150), 2000)
    stop = leaps / (leaps + steps.max())
    solver = _BandSolver((1 - stop) * transitions)
    bounds = np.tile(limit, (len(steps), 1))
    law = np.zeros(len(costs))
    law[0] = 1
    for leap in range(1, math.ceil(leaps + 4 * math.sqrt(leaps))):
        law = solver.solve(stop * np.maximum(law, _LEAST_MASS), left=True)
        mean = law @ costs * math.exp(leap * ROUNDING / stop)
        if np.all(mean >= _SETTLED * limit):
            break
        chance = 1 - betainc(leap, steps, stop)
        likely = chance > 0.5
        bounds[likely] = np.minimum(bounds[likely], mean / chance[likely, None])
    return bounds
