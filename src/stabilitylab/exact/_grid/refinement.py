"""Choosing the grid: widen it until no mass leaks, refine it until answers agree."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...common.checks import Array
from .._limits import NotExactError
from .chain import laws_at
from .kernel import require_affordable
from .nodes import Axis, Grid
from .problem import Problem
from .roughness import Scores, cuts

# Maps a grid and its laws to an answer, and to the scale on which to judge errors.
Reading = Callable[[Grid, Array], tuple[Array, Array]]


@dataclass(frozen=True)
class _Resolution:
    """Node spacings to try and the Gaussians' reach, in noise deviations."""

    spacings: tuple[float, ...]
    reach: float
    leak: float


_RESOLUTIONS = {
    1: _Resolution((0.66, 0.5, 0.33, 0.21, 0.13, 0.08, 0.05, 0.03), 9.0, 1e-12),
    2: _Resolution((0.85, 0.7, 0.55, 0.42), 6.0, 1e-8),
}
_DRIFT_STEPS = 100


def solve(
    problem: Problem,
    times: Array,
    read: Reading,
    tolerance: float,
    scores: Scores | None = None,
) -> tuple[Grid, Array, Array]:
    """Return a grid that is good enough, its laws, and the answer read from them."""
    resolution = _RESOLUTIONS[problem.dim]
    deviations = problem.deviations(problem.narrowest_step)

    def grid_on(window: Array, places: tuple[float, ...], level: int) -> Grid:
        if (deviations < 1e-9 * np.abs(window).max(axis=1, initial=1e-100)).any():
            raise NotExactError(
                f"One step's noise, of size {deviations.min():.1e}, is too small for a "
                "grid. Lower inverse_temperature, set it to inf, or use "
                "measure_stability."
            )
        spacings = resolution.spacings[level] * deviations
        axes = tuple(
            Axis(low, high, (low == walls[0], high == walls[1]), places)
            for (low, high), walls in zip(window, problem.walls, strict=True)
        )
        return Grid(tuple(map(Axis.with_spacing, axes, spacings)), problem.basis)

    def laws_on(grid: Grid, level: int) -> Array:
        # The reach grows too, so that agreement also vouches for the cut tails.
        return laws_at(problem, grid, times, resolution.reach + level / 3)

    window, is_rough = _first_window(problem, times[-1], resolution.leak), False
    # This ends at the latest when the grid is too large and is refused.
    for widening in itertools.count():
        window = np.clip(window, problem.walls[:, :1], problem.walls[:, 1:])
        grid = grid_on(window, (), 0)
        require_affordable(problem, grid, problem.narrowest_step, resolution.reach)
        places = cuts(problem, window, scores, tolerance) if is_rough else ()
        grid = grid_on(window, places, 0)
        laws = laws_on(grid, 0)
        leaks = [
            end
            for end, mask in grid.open_ends().items()
            if np.abs(laws[..., mask]).sum(axis=(1, 2)).max() > resolution.leak
        ]
        if not leaks:
            if is_rough or not cuts(problem, window, scores, tolerance):
                break
            is_rough = True
            continue
        if widening >= 3:
            _require_no_overshoot(problem, grid, problem.narrowest_step.size)
        growth = min(0.2 * (widening + 1), 1) * (window[:, 1] - window[:, 0])
        for number, side in leaks:
            window[number, side] += growth[number] if side else -growth[number]
        if widening == 1:
            window = _enclose_drift(problem, window, times[-1])

    answer, _ = read(grid, laws)
    change = math.inf
    for level in range(1, len(resolution.spacings)):
        grid = grid_on(window, places, level)
        laws = laws_on(grid, level)
        coarser, earlier_change = answer, change
        answer, scale = read(grid, laws)
        change = float(np.max(np.abs(answer - coarser) / np.maximum(scale, 1e-300)))
        # One modest agreement could be luck.
        if change <= tolerance / 20 or max(change, earlier_change) <= tolerance / 2:
            return grid, laws, answer
    raise NotExactError(
        f"The finest grids, of up to {grid.size:,} nodes, still differ by "
        f"{max(change, earlier_change):.1e}, too much for tolerance={tolerance:g}. "
        "Very deep wells can cause this. "
        "Raise tolerance, or use measure_stability."
    )


def _first_window(problem: Problem, last_time: float, leak: float) -> Array:
    """Guess the range of each coordinate, shape (dim, 2)."""
    run, sizes = problem.run, [step.size for step in problem.steps]
    duration = sum(sizes) * (last_time if problem.is_constant else 1)
    hottest = min(step.inverse_temperature for step in problem.steps)
    rate = run.weight_decay + (run.loss.strong_convexity or 0)
    # Without a known pull inwards, start from a short run and let leaks widen it.
    memory = min(duration, 1 / (2 * rate) if rate > 0 else 1.0, 1000 * min(sizes) + 4)
    spread = problem.scales * math.sqrt(2 * max(memory, min(sizes)) / hottest)
    start = problem.start @ problem.basis
    window = np.column_stack([start, start])
    if math.isinf(duration):
        window = _enclose_wells(problem, window, spread)
    margin = (math.sqrt(-2 * math.log(leak)) + 1) * spread
    return window + np.column_stack([-margin, margin])


def _enclose_drift(problem: Problem, window: Array, last_time: float) -> Array:
    """Widen the window to where the drift alone leads.

    A cold chain travels many widths of its law, and leaks would find that out slowly.
    """
    sizes = [step.size for step in problem.steps]
    if problem.is_constant:
        sizes *= int(min(last_time, _DRIFT_STEPS))
    window, place, pull = window.copy(), problem.start @ problem.basis, np.zeros(1)
    for size in sizes[:_DRIFT_STEPS]:
        earlier, pull = pull, _typical_gradient(problem, place[None])[0]
        if (earlier * pull).sum() < 0:  # It has arrived, or it overshoots.
            break
        place = np.clip(place - size * pull, problem.walls[:, 0], problem.walls[:, 1])
        if not (np.abs(place) < 1e100).all():
            break
        window[:, 0] = np.minimum(window[:, 0], place)
        window[:, 1] = np.maximum(window[:, 1], place)
    return window


def _enclose_wells(problem: Problem, window: Array, spread: Array) -> Array:
    """Widen the window to every place found where the drift does not point inwards.

    A well behind a high barrier leaks nothing that we could notice, and yet it may
    hold most of the stationary law.
    """
    distances = np.sinh(np.linspace(0, 12, 241))[1:]
    angles = np.arange(0, 2 * np.pi, np.pi if problem.dim == 1 else np.pi / 8)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])[:, : problem.dim]
    centre = window[:, 0].copy()
    for direction in directions.round(12):
        probes = centre + distances[:, None] * spread * direction
        clipped = np.clip(probes, problem.walls[:, 0], problem.walls[:, 1])
        with np.errstate(all="ignore"):
            pull = _typical_gradient(problem, clipped)
            outward = (pull * (clipped - centre)).sum(axis=1) <= 0
        if outward[-40:].any() and (probes[-1] == clipped[-1]).all():
            raise NotExactError(
                "Far from the start the drift does not point inwards, so there may be "
                "no stationary law. Add weight_decay or a domain, or give finite times."
            )
        window[:, 0] = np.vstack([window[:, 0], clipped[outward]]).min(axis=0)
        window[:, 1] = np.vstack([window[:, 1], clipped[outward]]).max(axis=0)
    return window


def _require_no_overshoot(problem: Problem, grid: Grid, step_size: float) -> None:
    """Refuse to chase a law whose two ends each step throws beyond one another."""
    ends = np.array([(axis.low, axis.high) for axis in grid.axes]).T
    moved = ends - step_size / problem.run.substeps * _typical_gradient(problem, ends)
    if (moved[0] - moved[1] > ends[1] - ends[0]).any():
        raise NotExactError(
            f"The chain diverges: with step_size = {step_size:g} each step overshoots "
            "by more than it corrects. Lower step_size, or give a domain."
        )


def _typical_gradient(problem: Problem, coordinates: Array) -> Array:
    """Return the gradient with weight decay, on a few hundred of the examples."""
    samples = problem.samples
    ranks = np.linspace(0, samples.n - 2, min(samples.n - 1, 200))
    kinds = np.searchsorted(np.cumsum(samples.counts), ranks, side="right")
    examples = np.vstack([samples.shared[kinds], samples.own[:1]])
    gradients = problem.gradients(coordinates @ problem.basis.T, examples)
    return gradients.mean(axis=1) + problem.run.weight_decay * coordinates
