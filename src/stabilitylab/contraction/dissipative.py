"""Contraction constants for a smooth, dissipative loss."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import quad
from scipy.special import dawsn, erfcx

from ..common.checks import (
    Array,
    dissipativity_pair,
    finite_array,
    integer,
    number,
    within_floating_point,
)
from ._concave import Concave, as_distances, concave

# Once φ has fallen by e^100, what is left of g is below rounding error.
_NEGLIGIBLE = 100.0


@dataclass(frozen=True)
class DissipativeConstants:
    """The constants of the dissipative case, with the semimetric that contracts.

    Attributes
    ----------
    R, a : float
        g is constant beyond distance `R`, and its slope is about ``exp(-a * r**2)``.
    epsilon : float
        The weight of the Lyapunov function in ρ.
    C4 : float
        The diffusion contracts the cost of ρ at rate ``1 / C4``.
    K : float
        A loss changes by at most ``K * rho(w, other)`` between two points.
    A, B : float
        A step on the replaced example costs at most ``A * step_size / batch_size``,
        and an Euler step ``B * step_size**1.5``, in units of ρ.
    C5, C6 : float
        The factors of Theorem 4.1, for continuous and for discrete time.
    largest_step : float
        m / (2 M²), the largest step that the discrete bounds cover.
    log10 : dict of str to float
        The decimal logarithm of each, by name. It stays finite when the constant
        itself overflows to ``inf`` or underflows to 0.
    """

    R: float
    a: float
    epsilon: float
    C4: float
    K: float
    A: float
    B: float
    C5: float
    C6: float
    largest_step: float
    log10: dict[str, float] = field(repr=False, compare=False)
    _dim: int = field(repr=False)

    def g(self, r: ArrayLike) -> Array:
        """Return the concave, bounded cost g at the distances `r`."""
        return self._concave.g(np.minimum(as_distances(r), self._reach))

    def rho(self, w: ArrayLike, other: ArrayLike) -> Array:
        """Return ρ between two points, or arrays of them, of shape (..., dim)."""
        w, other = self._points("w", w), self._points("other", other)
        squares = (w**2).sum(axis=-1) + (other**2).sum(axis=-1)
        distance = np.linalg.norm(w - other, axis=-1)
        return self.g(distance) * (1 + self.epsilon * (2 + squares))

    @property
    def _reach(self) -> float:
        return min(self.R, math.sqrt(_NEGLIGIBLE / self.a))

    @cached_property
    def _concave(self) -> Concave:
        return concave(lambda r: self.a * r**2, self._reach)

    def __getstate__(self) -> dict[str, Any]:
        # The cached quadrature holds closures, which cannot be pickled.
        return {name: value for name, value in vars(self).items() if name != "_concave"}

    def _points(self, name: str, points: ArrayLike) -> Array:
        points = np.atleast_1d(finite_array(name, points))
        if points.shape[-1] != self._dim:
            raise ValueError(
                f"{name} must have shape (..., {self._dim}), as dim = {self._dim}; got "
                f"shape {points.shape}"
            )
        return points


@within_floating_point("inverse_temperature or one of the constants")
def dissipative_constants(
    *,
    smoothness: float,
    dissipativity: tuple[float, float],
    inverse_temperature: float,
    dim: int,
    initial_moment: float = 0,
) -> DissipativeConstants:
    r"""Return explicit constants for Theorem 4.1 of Farghly and Rebeschini.

    The constants are derived in this book's chapter on the dissipative case, and are
    not those of the paper's appendix. With :math:`D = b + d/\beta`,

    .. math::

        R^2 &= 8D/m, \quad a = \beta M/8 + 1/(2R^2), \quad
        J(r) = \int_0^r \int_0^u e^{a(u^2 - v^2)}\,dv\,du, \\
        g(r) &= \int_0^{\min(r, R)} e^{-av^2} \Bigl(1 - \frac{J(v)}{2J(R)}\Bigr) dv,
        \qquad \epsilon = \frac{1}{4\beta D J(R)}, \\
        \rho(w, w') &= g(|w - w'|) (1 + 2\epsilon + \epsilon|w|^2 + \epsilon|w'|^2),
        \qquad C_4 = \beta J(R) + \frac{1}{2D} + \frac{1}{m}.

    Parameters
    ----------
    smoothness : float
        M, the Lipschitz constant of the gradient of each example's loss.
    dissipativity : (float, float)
        (m, b), with :math:`\langle \nabla f(w, z), w \rangle \ge m|w|^2 - b`.
    inverse_temperature : float
        β.
    dim : int
        d, the number of weights.
    initial_moment : float, optional
        σ₄, the mean *fourth* power of the norm of the starting point.

    Returns
    -------
    DissipativeConstants
        With `R`, `a`, `epsilon`, `C4`, `K`, `A`, `B`, `C5`, `C6`, `largest_step`,
        their logarithms in `log10`, and the functions `g(r)` and `rho(w, other)`.

    Examples
    --------
    >>> constants = dissipative_constants(
    ...     smoothness=1, dissipativity=(1, 0), inverse_temperature=1, dim=1
    ... )
    >>> round(constants.C4, 3), round(constants.C5, 1), constants.largest_step
    (8.645, 135.1, 0.5)
    >>> constants.rho([[0], [1]], [1]).round(3)
    array([1.028, 0.   ])
    """
    smoothness = number("smoothness", smoothness, above=0)
    m, b = dissipativity_pair(dissipativity)
    beta = number("inverse_temperature", inverse_temperature, above=0)
    dim = integer("dim", dim)
    start = math.sqrt(number("initial_moment", initial_moment, at_least=0))
    if m > smoothness:
        raise ValueError(
            f"dissipativity has m = {m:g} above smoothness = {smoothness:g}, which no "
            "loss can have; m must be at most the smoothness"
        )

    push, core = b + dim / beta, math.sqrt(b / m)
    radius = math.sqrt(8 * push / m)
    a = beta * smoothness / 8 + 1 / (2 * radius**2)
    area = math.sqrt(math.pi / (4 * a)) * math.erf(math.sqrt(a) * radius)
    log_integral = _log_integral(a, radius)
    log_epsilon = -np.log(4 * beta * push) - log_integral
    epsilon = math.exp(log_epsilon)
    p = 1 + 2 * epsilon

    # The two entries of K, each multiplied by epsilon so that neither overflows.
    near = radius * (epsilon * core + math.sqrt(epsilon * (epsilon * core**2 + p / 2)))
    far = 1 + math.sqrt(1 + 2 * epsilon * core**2 / p)
    log_k = np.log(smoothness * max(near / p, far) / area) - log_epsilon

    # Fourth roots of the fourth moments, in continuous and in discrete time.
    q = math.sqrt(max(start, (b + (dim + 2) / beta) / m))
    q_bar = math.sqrt(max(start, (3 * b + 2 * (dim + 2) / beta) / m))
    swap = 2 * smoothness * (q + core) * (p + 2 * epsilon * q**2)
    move = math.sqrt(m / 2) * (q_bar + core) + math.sqrt(2 * dim / beta)
    euler = smoothness * (p + 2 * epsilon * q_bar**2) * move

    plain = {"R": radius, "a": a, "A": swap, "B": euler}
    plain["largest_step"] = m / (2 * smoothness**2)
    logs = {name: np.log(value) for name, value in plain.items()} | {
        "epsilon": log_epsilon,
        "C4": np.logaddexp(np.log(beta) + log_integral, np.log(0.5 / push + 1 / m)),
        "K": log_k,
        "C5": log_k + np.log(swap),
        "C6": log_k + np.log(max(swap, 2 * euler)),
    }
    with np.errstate(over="ignore"):
        values = {name: float(np.exp(log)) for name, log in logs.items()} | plain
    log10 = {name: float(log) / math.log(10) for name, log in logs.items()}
    return DissipativeConstants(**values, log10=log10, _dim=dim)


def _log_integral(a: float, radius: float) -> float:
    """Return log J(R), from erf(v) exp(v²) = exp(v²) - erfcx(v)."""
    top = math.sqrt(a) * radius
    correction = 0.0
    if top**2 < _NEGLIGIBLE:
        correction = math.exp(-(top**2)) * quad(erfcx, 0, top, epsabs=1e-13)[0]
    return top**2 + np.log(math.sqrt(math.pi) / (2 * a) * (dawsn(top) - correction))
