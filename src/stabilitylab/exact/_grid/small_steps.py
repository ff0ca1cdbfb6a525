"""Short steps on an even line of nodes, by Fourier transform and with no matrix.

A step of size η from w, on a batch with gradient g, multiplies frequency f by
exp(-i f w) exp(i f η g) exp(-(f σ)^2 / 2). Over batches, the middle factor is a power
series whose coefficients are the moments of g. They do not depend on η, so a schedule
needs them once, where it would need a new matrix at every step.
"""

import math
from functools import cached_property

import numpy as np
from scipy import fft, special

from ...common.checks import Array
from ...training.description import Step
from .nodes import Grid
from .problem import Problem

# With moves of at most x deviations, term q is below x^q / sqrt(q!).
_LONGEST_MOVE = 1.6
_TERMS = 40
_FACTORIALS = special.factorial(np.arange(_TERMS))


class SmallSteps:
    """Takes those steps whose drift is short beside their noise."""

    def __init__(self, problem: Problem, grid: Grid, reach: float) -> None:
        self.problem, self.reach = problem, reach + _LONGEST_MOVE
        self.points, self.cells = grid.points[1:-1], grid.axes[0].cells
        self.spacing = grid.axes[0].widths[1]
        rows = np.vstack([problem.samples.shared, problem.samples.own])
        self.parts = np.array_split(self.points, 1 + self.cells * len(rows) // 2**18)
        largest = max(np.abs(self._drifts(part, rows)).max() for part in self.parts)
        self.unit = float(largest) or 1.0

    @staticmethod
    def suit(problem: Problem, grid: Grid) -> bool:
        """Say whether the nodes are even, and the steps many and whole."""
        plain = problem.dim == 1 and problem.run.substeps == 1
        many = len({step[1:] for step in problem.steps}) > 16
        return plain and many and grid.axes[0].is_even

    def can_take(self, step: Step) -> bool:
        """Say whether the series converges quickly for this step."""
        return self._move(step) <= _LONGEST_MOVE

    def take(self, state: Array, step: Step) -> Array:
        """Return the state one step later. The start must have been left."""
        deviation = self.problem.deviations(step)[0]
        sizes = self._move(step) ** np.arange(_TERMS) / np.sqrt(_FACTORIALS)
        terms = 2 + np.count_nonzero(sizes > 1e-17)
        first, second, difference = (series[:terms] for series in self._series)
        masses = state[:, 1:-2]
        weighted = [second * masses[0]]
        if len(state) == 2:
            weighted.append(first * masses[1] + difference * masses[0])

        margin = math.ceil(self.reach * deviation / self.spacing)
        length = fft.next_fast_len(self.cells + 2 * margin, real=True)
        frequencies = 2 * np.pi * fft.rfftfreq(length, self.spacing)
        spectrum, factor = np.zeros(1), 1j * frequencies * step.size * self.unit
        for term in fft.rfft(weighted, length).swapaxes(0, 1)[::-1]:
            spectrum = spectrum * factor + term
        blur = np.exp(-np.minimum((frequencies * deviation) ** 2 / 2, 400))
        moved = fft.irfft(spectrum * blur, length)

        later = state.copy()
        later[:, 1:-2] = moved[:, : self.cells]
        later[:, -2] += moved[:, self.cells : self.cells + margin].sum(axis=1)
        later[:, 0] += moved[:, self.cells + margin :].sum(axis=1)
        return later

    def _move(self, step: Step) -> float:
        return step.size * self.unit / self.problem.deviations(step)[0]

    def _drifts(self, points: Array, examples: Array) -> Array:
        gradients = self.problem.gradients(points, examples)[..., 0]
        return gradients + self.problem.run.weight_decay * points

    @cached_property
    def _series(self) -> tuple[Array, Array, Array]:
        """E exp(s g / unit) in powers of s: on each sample, and their difference."""
        samples, k = self.problem.samples, self.problem.batch_size
        share, blocks = k / samples.n, []
        for points in self.parts:
            shared = self._drifts(points, samples.shared) / (k * self.unit)
            own = self._drifts(points, samples.own) / (k * self.unit)
            rest = _subset_series(shared, samples.counts, k - 1)
            without = _subset_series(shared, samples.counts, min(k, samples.n - 1))
            first, second = (_times(rest, _exponential(own[:, j])) for j in (0, -1))
            both = [(1 - share) * without + share * each for each in (first, second)]
            blocks.append([*both, share * (first - second)])
        first, second, difference = np.concatenate(blocks, axis=2)
        return first, second, difference


def _subset_series(values: Array, counts: np.ndarray, size: int) -> Array:
    """Return E exp(s sum) in powers of s, for `size` values drawn without replacement.

    With y = exp(s value) - 1, the mean of the product of 1 + y over a subset adds up
    the elementary symmetric polynomials of the y. Newton's identities give those.
    """
    total, sums = int(counts.sum()), values @ counts
    if size == 0:
        return _exponential(np.zeros(len(values)))
    if 2 * size > total:
        return _times(_exponential(sums), _subset_series(-values, counts, total - size))
    centred = (values - sums[:, None] / total).T
    power_sums, powers = np.empty((_TERMS, len(values))), np.ones_like(centred)
    for degree in range(_TERMS):
        power_sums[degree] = counts @ powers
        powers *= centred

    # Scaling y by the chance of being drawn keeps every term of a moderate size.
    one = _exponential(np.zeros(len(values)))
    shape = rise = size / total * np.r_[0, 1 / _FACTORIALS[1:]]
    series, weight, symmetric, signed_sums = one, 1.0, [one], []
    for order in range(1, min(size + 1, _TERMS)):
        signed_sums.append(shape[:, None] * power_sums)
        shape = -np.convolve(shape, rise)[:_TERMS]
        terms = list(map(_times, signed_sums, symmetric[::-1]))
        symmetric.append(np.sum(terms, axis=0) / order)
        weight *= (size - order + 1) / (total - order + 1) * total / size
        series = series + weight * symmetric[-1]
    return _times(series, _exponential(size * sums / total))


def _exponential(values: Array) -> Array:
    return values ** np.arange(_TERMS)[:, None] / _FACTORIALS[:, None]


def _times(left: Array, right: Array) -> Array:
    """Multiply power series, of shape (terms, points)."""
    product, lowest = np.zeros_like(left), int(right.any(axis=1).argmax())
    for degree in np.flatnonzero(left[: _TERMS - lowest].any(axis=1)):
        product[degree + lowest :] += left[degree] * right[lowest : _TERMS - degree]
    return product
