"""Find what lies between the nodes: jumps, kinks and spikes of a gradient or a score.

Two grids can agree because both miss a spike, or because a jump falls alike among
their nodes. So the line is cut into pieces on which every such function is close to a
polynomial. A spike of the gradient that no sample meets still shows, because the loss
then departs from the integral of that polynomial. The two are compared at points so
close that the loss's declared constants leave no room for a bump between them.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.polynomial import chebyshev

from ...common.arithmetic import last_true
from ...common.checks import Array
from .._limits import NotExactError
from .._runs import example_gradients, require_finite
from .declared import unseen_height
from .problem import Problem

Scores: TypeAlias = Callable[[Array], Array]
"""Maps weights (points, dim) to the functions to be integrated, (points, count)."""

# A piece is sampled at Chebyshev points that include its ends.
_PLACES = (1 - np.cos(np.linspace(0, np.pi, 13))) / 2
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(2 * _PLACES - 1, 12))
_TO_INTEGRAL = chebyshev.chebint(_TO_SERIES, lbnd=-1, scl=1 / 2)

# Lengths are in deviations of the noise.
_WIDEST = 2.0
_NARROWEST = 1e-11
_STEEPEST = 6.0  # How much a step may stretch one piece.
_MOST_PIECES = 4000
# Of one example's loss at one point, in a search for bumps: seconds either way.
_MOST_READINGS, _MOST_READINGS_ONE_BY_ONE = 3e7, 1e6
# The answer may come from the gap between two jumps, one of each replaced example.
_OWN_WEIGHT = 1e7


def cuts(
    problem: Problem, window: Array, scores: Scores | None, tolerance: float
) -> tuple[float, ...]:
    """Return where to cut a one-dimensional window; nowhere if all is smooth.

    A grid in two dimensions cannot be cut, so there roughness is refused.
    """
    if problem.dim == 2:
        _require_smooth(problem, window, scores, tolerance)
        return ()
    line = _Line(problem, window, 0, window[:, 0], scores, tolerance)
    allowed = tolerance / 100
    if line.is_smooth(allowed):
        return ()

    def fails(low: Array, high: Array) -> np.ndarray:
        return line.errors(low, high, _OWN_WEIGHT) > allowed

    edges = line.even_edges(_WIDEST)
    low, high, most = edges[:-1], edges[1:], len(edges) + 10 * _MOST_PIECES
    while len(low):
        rough = fails(low, high) & (high - low > line.narrowest)
        middle = (low + high)[rough] / 2
        edges = np.union1d(edges, middle)
        low, high = np.r_[low[rough], middle], np.r_[middle, high[rough]]
        if len(edges) > most or len(low) > _MOST_PIECES:
            raise NotExactError(
                f"The loss or its gradient is too rough for tolerance={tolerance:g}. "
                "Scale the data, raise tolerance, or use measure_stability."
            )

    # Halving leaves a cascade of pieces on each side of a jump. Join them again.
    needed = np.zeros(len(edges), dtype=bool)
    needed[[0, -1]] = True
    while not needed.all():
        tried = np.flatnonzero(~needed)[::2]
        low, high = edges[tried - 1], edges[tried + 1]
        needed[tried] = (high - low > _WIDEST * line.deviation) | fails(low, high)
        spare = tried[~needed[tried]]
        edges, needed = np.delete(edges, spare), np.delete(needed, spare)
    return tuple(edges[1:-1].tolist())


def _require_smooth(
    problem: Problem, window: Array, scores: Scores | None, tolerance: float
) -> None:
    gap = _Line(problem, window, 0, window.mean(axis=1), scores, tolerance).gap
    for axis in 0, 1:
        lines = max(5, math.ceil(np.ptp(window[1 - axis]) / gap))
        for through in np.linspace(window[:, 0], window[:, 1], lines + 2)[1:-1]:
            line = _Line(problem, window, axis, through, scores, tolerance)
            if not line.is_smooth(tolerance):
                raise NotExactError(
                    "The loss or its gradient has a jump, a kink or a spike, which a "
                    f"grid in two dimensions cannot follow to tolerance={tolerance:g}. "
                    "Scale the data, raise tolerance, or use measure_stability."
                )


class _Line:
    """Judges pieces of the line that runs along one axis through a point."""

    def __init__(
        self,
        problem: Problem,
        window: Array,
        axis: int,
        through: Array,
        scores: Scores | None,
        tolerance: float,
    ) -> None:
        self.problem, self.axis, self.through = problem, axis, through
        self.scores, self.ends = scores, window[axis]
        self.deviation = problem.deviations(problem.narrowest_step)[axis]
        self.narrowest = max(
            _NARROWEST * self.deviation, 1e-14 * np.abs(self.ends).max()
        )
        self.rounding = max(tolerance / 1000, 1e-13)
        samples = problem.samples
        self.examples = np.vstack([samples.shared, samples.own])
        self.chances = samples.counts / samples.n
        self.gain = problem.largest_gain

        # Errors count beside one step's noise, or beside the drift if that is less.
        points = self._points(np.linspace(self.ends[0], self.ends[1], 17))
        sizes = np.max([np.abs(self._gradients(w[None])[0]) for w in points], (0, 2))
        shared, own = np.split(sizes, [len(self.chances)])
        self.shared_unit = _unit(self.chances @ shared, 1 / self.gain)
        self.own_unit = _unit(own.max(), problem.batch_size / self.gain)
        self.columns = self.examples.size
        if scores is not None:
            table = scores(points)
            self.score_unit = _unit(np.ptp(table, axis=0).max(), math.inf)
            self.columns += table.shape[1]
        # A lower bump of the loss than this is too low to matter.
        self.height = tolerance * self.deviation * min(self.own_unit, 1 / self.gain) / 2
        self.gap = self._safe_gap(window, tolerance)

    def _safe_gap(self, window: Array, tolerance: float) -> float:
        """Return how far apart the loss may be read, for no bump to go unseen."""
        loss, sides = self.problem.run.loss, np.ptp(window, axis=1)

        def is_safe(gap: float) -> bool:
            return unseen_height(loss, gap) <= self.height

        if is_safe(sides.max()):
            return math.inf
        gap = last_true(is_safe, 0, sides.max())
        at_once = getattr(loss, "vectorized", True)
        most = _MOST_READINGS if at_once else _MOST_READINGS_ONE_BY_ONE
        if np.prod(sides) * len(self.examples) > most * gap ** len(sides):
            raise NotExactError(
                f"The constants of the loss {loss!r} leave room for a bump of width "
                f"{gap:.1e}, too narrow to look for at tolerance={tolerance:g}. "
                "Declare its smoothness, vectorize it, raise tolerance, or use "
                "measure_stability."
            )
        return float(gap)

    def even_edges(self, width: float) -> Array:
        """Return the ends of equal pieces no wider than this many deviations."""
        count = math.ceil(np.ptp(self.ends) / (width * self.deviation))
        return np.linspace(self.ends[0], self.ends[1], max(count, 2) + 1)

    def is_smooth(self, allowed: float) -> bool:
        """Say whether the widest pieces will do. Most show it at twice their width."""
        edges = self.even_edges(2 * _WIDEST)
        rough = self.errors(edges[:-1], edges[1:]) > allowed
        low, high = edges[:-1][rough], edges[1:][rough]
        middle = (low + high) / 2
        halves = self.errors(np.r_[low, middle], np.r_[middle, high])
        return not (halves > allowed).any()

    def errors(self, low: Array, high: Array, own_weight: float = 1) -> Array:
        """Estimate the relative error of integrating over each piece."""
        errors, most = np.empty(len(low)), max(1, 2**14 // self.columns)
        for first in range(0, len(low), most):
            part = slice(first, first + most)
            errors[part] = self._errors(low[part], high[part], own_weight)
        return errors

    def _errors(self, low: Array, high: Array, own_weight: float) -> Array:
        widths, kinds = (high - low)[:, None], len(self.chances)
        points = self._points((low + np.outer(_PLACES, high - low)).ravel())
        slopes = self._gradients(points).reshape(len(_PLACES), len(low), -1)

        def each_example(table: Array) -> Array:
            return table.reshape(len(low), len(self.examples), -1).max(axis=2)

        misfits = each_example(self._misfit(slopes))
        misfits += self._unexplained(points, slopes, low, high - low)
        stretches = each_example(np.ptp(slopes, axis=0)) * self.gain
        steep = stretches[:, kinds:] > _STEEPEST * self.problem.batch_size
        errors = own_weight * (misfits[:, kinds:] / self.own_unit + steep).max(axis=1)

        # The shared examples' errors average out, unless they are rough in one place.
        shared = slopes.reshape(*slopes.shape[:2], len(self.examples), -1)[:, :, :kinds]
        together = self._misfit(shared.swapaxes(2, 3) @ self.chances).max(axis=1)
        apart = np.linalg.norm(misfits[:, :kinds] * self.chances, axis=1)
        errors += np.maximum(together, apart) / self.shared_unit
        errors += (stretches[:, :kinds] > _STEEPEST) @ self.chances

        if self.scores is not None:
            table = self.scores(points).reshape(len(_PLACES), len(low), -1)
            # Scores are read on a grid that is at least four times finer.
            errors += self._misfit(table).max(axis=1) / (4 * self.score_unit)
        return errors * widths[:, 0] / self.deviation

    def _misfit(self, table: Array) -> Array:
        """Return how far functions are from polynomials, beyond their rounding."""
        tail = np.abs(np.tensordot(_TO_SERIES[-3:], table, axes=1)).sum(axis=0)
        return np.maximum(tail - self.rounding * np.abs(table[6]), 0)

    def _unexplained(
        self, points: Array, slopes: Array, low: Array, widths: Array
    ) -> Array:
        """Return the most of each loss that its sampled gradient misses, as a slope."""
        loss, shape = self.problem.run.loss, (-1, len(low), len(self.examples))
        if self.problem.run.clip is not None:
            slopes = example_gradients(loss, points, self.examples, None)
            slopes = slopes @ self.problem.basis
        along = slopes.reshape(len(_PLACES), *shape[1:], -1)[..., self.axis]
        series = np.tensordot(_TO_INTEGRAL, along, axes=1) * widths[:, None]

        def values(places: Array) -> Array:
            there = self._points((low + np.outer(places, widths)).ravel())
            return loss.values(there, self.examples[None]).reshape(shape)

        count = max(math.ceil(widths.max() / self.gap), 1)
        missed = np.zeros(shape[1:])
        # However large the values are, a bump must not pass for their rounding.
        most = math.inf if math.isinf(self.gap) else self.height / 10
        with np.errstate(all="ignore"):
            first = values(np.zeros(1))
            parts = min(count, 1 + count * missed.size // 2**16)
            for places in np.array_split(np.arange(count) + 1, parts):
                found = values(places / count)
                powers = chebyshev.chebvander(2 * places / count - 1, len(series) - 1)
                rise = np.tensordot(powers, series, axes=1)
                size = np.abs(first) + np.abs(found)
                size += np.abs(rise * (low / widths)[:, None])
                allowed = np.minimum(self.rounding * size, most)
                excess = np.abs(found - first - rise) - allowed
                missed = np.fmax(missed, excess.max(axis=0))
        return missed / widths[:, None]

    def _points(self, places: Array) -> Array:
        coordinates = np.tile(self.through, (len(places), 1))
        coordinates[:, self.axis] = places
        return coordinates @ self.problem.basis.T

    def _gradients(self, points: Array) -> Array:
        with np.errstate(all="ignore"):
            gradients = self.problem.gradients(points, self.examples)
        require_finite(gradients, "A gradient on the grid")
        return gradients


def _unit(size: float, most: float) -> float:
    """Return a scale for errors. A function that looks constant may hide a spike."""
    return min(float(size), most) if size > 1e-9 else min(1e-9, most)
