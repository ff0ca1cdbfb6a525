"""The concave function g of Eberle's construction, from its weight φ, by quadrature."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PPoly

from ..common.checks import Array

Function = Callable[[Array], Array]

# A panel is sampled at seven Chebyshev points, its ends included, so a spike of a
# monotone integrand cannot hide between them.
_NODES = (1 - np.cos(np.linspace(0, np.pi, 7))) / 2
_TO_POWERS = np.linalg.inv(np.vander(_NODES))
_TO_CHEBYSHEV = np.linalg.inv(np.polynomial.chebyshev.chebvander(2 * _NODES - 1, 6))
_MOST_PANELS = 200_000


@dataclass(frozen=True)
class Concave:
    """A function g and its slope on [0, R], and the log of the integral of Φ / φ."""

    g: Function
    slope: Function
    log_integral: float


def concave(exponent: Function, radius: float) -> Concave:
    """Build g' = φ (1 - J / (2 J(radius))) for the falling φ = exp(-exponent).

    Here Φ integrates φ, and J integrates Φ / φ. J is kept multiplied by φ(radius), so
    that nothing overflows.
    """
    edges = np.linspace(0, radius, 65)
    top = float(exponent(edges[-1]))
    area = antiderivative(lambda r: np.exp(-exponent(r)), edges)
    integral = antiderivative(lambda r: area(r) * np.exp(exponent(r) - top), area.x)
    total = float(integral(radius))
    slope = partial(_slope, exponent, integral, total)  # A closure would not pickle.
    return Concave(antiderivative(slope, area.x), slope, top + float(np.log(total)))


def _slope(exponent: Function, integral: Function, total: float, r: Array) -> Array:
    return np.exp(-exponent(r)) * (1 - integral(r) / (2 * total))


def antiderivative(function: Function, edges: Array, *, at_least: float = 0) -> PPoly:
    """Integrate a non-negative function from ``edges[0]``, halving rough panels.

    Each panel's error is kept small beside the whole integral or `at_least`,
    whichever is larger.
    """
    while len(edges) < _MOST_PANELS:
        widths = np.diff(edges)
        values = function(edges[:-1] + np.outer(_NODES, widths))
        changes = values - values[0]
        errors = np.abs(_TO_CHEBYSHEV[-2:] @ changes).sum(axis=0) * widths
        total = max(values.mean(axis=0) @ widths, at_least)
        rough = (errors > 1e-14 * total) & (widths > 1e-14 * edges[1:])
        if not rough.any():
            powers = _TO_POWERS @ changes / widths ** np.arange(6, -1, -1)[:, None]
            powers[-1] = values[0]
            return PPoly(powers, edges).antiderivative()
        edges = np.union1d(edges, edges[:-1][rough] + widths[rough] / 2)
    raise RuntimeError(
        f"the curvature is too rough or deep to integrate in {_MOST_PANELS:,} panels"
    )


def as_distances(r: ArrayLike) -> Array:
    """Return the argument of g as an array of finite, non-negative numbers."""
    r = np.asarray(r, dtype=float)
    bad = ~np.isfinite(r) | (r < 0)
    if bad.any():
        raise ValueError(f"r must be finite and at least 0; got {r[bad][0]}")
    return r
