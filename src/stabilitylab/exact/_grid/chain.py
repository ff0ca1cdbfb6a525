"""Moving a law, or the difference of two laws, forward in time on a fixed grid."""

import math
from itertools import groupby

import numpy as np
from scipy import sparse

from ...common.checks import Array
from ...training.progress import progress
from .._limits import require_quick, require_room
from .kernel import Kernel, require_affordable
from .matrices import product, stationary_by_elimination, stationary_by_iteration
from .nodes import Grid
from .problem import Problem
from .small_steps import SmallSteps

_ADVICE = "ask for fewer steps, or for at=math.inf"
_FEWER_SIZES = "use fewer steps or distinct step sizes, or measure_stability"

# After this many steps a law has no frequency left that its nodes would alias.
_SMOOTHING = 8
# A schedule is followed on at least two grids, and often on a few that leak.
_PASSES = 4


def laws_at(problem: Problem, grid: Grid, times: Array, reach: float) -> Array:
    """Return masses of shape (times, samples, nodes), at increasing positive times.

    For a pair of samples the rows are the second law, then the first minus the
    second. An open end of the grid holds all the mass that has reached it.
    """
    count = len(problem.samples.own)
    require_room(
        f"Keeping {len(times):,} laws on {grid.size:,} nodes",
        len(times) * count * grid.size,
        "give fewer times in at",
    )
    state = np.zeros((count, grid.size + 1))
    state[0, -1] = 1
    if not problem.is_constant:
        return np.array(_follow_schedule(problem, grid, state, times, reach))[..., :-1]
    kernel = Kernel.of(problem, grid, problem.steps[0], reach)
    finite = times[np.isfinite(times)]
    laws = _Stepper(kernel, grid).visit(state, finite) if len(finite) else []
    if math.isinf(times[-1]):
        laws.append(_stationary(kernel, grid))
    return np.array(laws)[..., :-1]


def _follow_schedule(
    problem: Problem, grid: Grid, state: Array, times: Array, reach: float
) -> list[Array]:
    """Take each step by transform if it is small, and otherwise by its own matrix."""
    steps = problem.steps
    require_affordable(problem, grid, steps[0], reach)
    is_small = np.zeros(len(steps), dtype=bool)
    if SmallSteps.suit(problem, grid):
        small = SmallSteps(problem, grid, reach)
        is_small[_SMOOTHING:] = [small.can_take(step) for step in steps[_SMOOTHING:]]

    large = [step for step, easy in zip(steps, is_small, strict=True) if not easy]
    built = [next(same) for _, same in groupby(large, key=lambda step: step[1:])]
    work = 500.0 * grid.size * is_small.sum()
    if built:
        sample = built[:: 1 + len(built) // 16]
        costs = [require_affordable(problem, grid, step, reach) for step in sample]
        # A row for a mini-batch mixes several times as many Gaussians.
        mixing = 5 if 1 < problem.batch_size < problem.samples.n else 1
        work += _PASSES * mixing * float(np.mean(costs)) * len(built)
    what = f"This schedule of {len(steps):,} steps on {grid.size:,} nodes"
    require_quick(what, work, _FEWER_SIZES)

    laws: list[Array] = []
    rebuilt = {step.t for step in built}
    with progress(len(steps), f"{grid.size:,} nodes", "steps") as bar:
        for step, easy in zip(steps, is_small, strict=True):
            laws += [state] * int(np.searchsorted(times, step.t) - len(laws))
            if step.t in rebuilt:
                stepper = _Stepper(Kernel.of(problem, grid, step, reach), grid)
            state = small.take(state, step) if easy else stepper.step(state)
            bar.advance()
    return laws + [state] * (len(times) - len(laws))


class _Stepper:
    """Applies a kernel in which the grid's open ends keep what reaches them."""

    def __init__(self, kernel: Kernel, grid: Grid) -> None:
        self.stuck = np.zeros(grid.size + 1)
        for mask in grid.open_ends().values():
            self.stuck[:-1][mask] = 1
        self.free = 1 - self.stuck
        self.kernel = kernel
        self.first, self.second = kernel.steps[0].T, kernel.steps[-1].T
        self.gap = None if kernel.difference is None else kernel.difference.T

    def step(self, state: Array) -> Array:
        """Return the state one step later."""
        moving, later = state * self.free, state * self.stuck
        later[0] += self.second @ moving[0]
        if self.gap is not None:
            later[1] += self.first @ moving[1] + self.gap @ moving[0]
        return later

    def visit(self, state: Array, times: Array) -> list[Array]:
        """Return the state at each time, by single steps or by squaring."""
        stepping = times[-1] * 6 * (self.first.nnz + 1e4)
        squaring = math.log2(2 * times[-1]) * len(self.free) ** 2
        squaring *= len(self.free) / 2 + 2 * len(times) + 50
        what = f"Taking {times[-1]:,.0f} steps on {len(self.free) - 1:,} nodes"
        require_quick(what, min(stepping, squaring), _ADVICE)
        if squaring < stepping:
            require_room(what, 8 * len(self.free) ** 2, _ADVICE)
            return self._by_squaring(state, [int(time) for time in times])
        states = []
        for steps in np.diff(times, prepend=0):
            for _ in range(int(steps)):
                state = self.step(state)
            states.append(state)
        return states

    def _by_squaring(self, state: Array, times: list[int]) -> list[Array]:
        def dense(matrix: sparse.csr_array) -> Array:
            return self.free[:, None] * matrix.toarray()

        steps = [dense(matrix) + np.diag(self.stuck) for matrix in self.kernel.steps]
        gap = None if self.gap is None else dense(self.kernel.difference)
        states = np.tile(state, (len(times), 1, 1))
        for bit in range(times[-1].bit_length()):
            if bit > 0:
                if gap is not None:
                    gap = product(gap, steps[0]) + product(steps[1], gap)
                steps = [product(matrix, matrix) for matrix in steps]
                # Squaring doubles any error in a row's total, so reset the totals.
                for matrix in steps:
                    matrix /= matrix.sum(axis=1, keepdims=True)
                if gap is not None:
                    gap -= gap.sum(axis=1, keepdims=True) * steps[0]
            due = np.array([time >> bit & 1 for time in times], dtype=bool)
            if gap is not None:
                states[due, 1] = states[due, 1] @ steps[0] + states[due, 0] @ gap
            states[due, 0] = states[due, 0] @ steps[-1]
        return list(states)


def _stationary(kernel: Kernel, grid: Grid) -> Array:
    """Solve for each stationary law, and subtract.

    A linear equation for the difference would be ill-conditioned in deep wells.
    Elimination gives each mass to nearly 15 digits, of which 1/n takes only a few.
    """
    solve = stationary_by_iteration if len(grid.axes) > 1 else stationary_by_elimination
    laws = [solve(matrix) for matrix in kernel.steps]
    return np.array(laws if len(laws) == 1 else [laws[1], laws[0] - laws[1]])
