"""Eberle's construction: a distance that a diffusion contracts, and the rate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.arithmetic import last_true
from ..common.checks import Array, at_distances, number, within_floating_point
from ._concave import Concave, Function, antiderivative, as_distances, concave

_PER_DECADE = 1000
_SCAN = np.logspace(-12, 12, 24 * _PER_DECADE + 1)
# Stands for distance 0, where a profile may be singular.
_CONTACT = 1e-30


@dataclass(frozen=True)
class EberleContraction:
    """A concave function g, and the rate at which a diffusion contracts its cost.

    Attributes
    ----------
    rate : float
        c, the guaranteed rate of contraction.
    R0, R1 : float
        Two runs attract beyond distance `R0`, and g is linear beyond `R1`.
    phi0 : float
        The least value of φ. It gives ``phi0 * r / 2 <= g(r) <= r``.
    log10 : dict of str to float
        The decimal logarithms of `rate` and `phi0`, which stay finite when the
        numbers themselves underflow to 0.
    """

    rate: float
    R0: float
    R1: float
    phi0: float
    log10: dict[str, float] = field(repr=False, compare=False)
    _exponent: Function = field(repr=False, compare=False)
    _concave: Concave = field(repr=False, compare=False)

    def phi(self, r: ArrayLike) -> Array:
        """Return the weight φ at the distances `r`."""
        return np.exp(-self._exponent(np.minimum(as_distances(r), self.R1)))

    def g(self, r: ArrayLike) -> Array:
        """Return the cost g at the distances `r`."""
        r = as_distances(r)
        inside = np.minimum(r, self.R1)
        return self._concave.g(inside) + (r - inside) * self.phi0 / 2

    def slope(self, r: ArrayLike) -> Array:
        """Return the derivative of g at the distances `r`."""
        return self._concave.slope(np.minimum(as_distances(r), self.R1))


@within_floating_point("inverse_temperature or the curvature")
def eberle(
    curvature: Callable[[Any], Any], *, inverse_temperature: float
) -> EberleContraction:
    r"""Build the cost g that a Langevin diffusion contracts, for any curvature profile.

    Suppose that :math:`\langle w - w', \nabla F(w) - \nabla F(w')\rangle \ge
    \kappa(r) r^2` whenever :math:`|w - w'| = r`. Then the diffusion with drift
    :math:`-\nabla F` and noise :math:`\sqrt{2/\beta}` shrinks :math:`W_g` by the
    factor :math:`e^{-cs}` in time s, in every dimension, where

    .. math::

        \varphi(r) &= \exp\Bigl(-\frac{\beta}{4} \int_0^r v \max(-\kappa(v), 0)\,dv
        \Bigr), \quad \Phi(r) = \int_0^r \varphi, \quad
        J(r) = \int_0^r \frac{\Phi}{\varphi}, \\
        g'(r) &= \varphi(r) \Bigl(1 - \frac{J(\min(r, R_1))}{2 J(R_1)}\Bigr), \qquad
        c = \frac{2}{\beta J(R_1)}.

    :math:`R_0` is the distance beyond which :math:`\kappa \ge 0`, and :math:`R_1` the
    least R with :math:`\kappa(r) R (R - R_0) \ge 8/\beta` for all :math:`r \ge R`.

    Parameters
    ----------
    curvature : callable
        κ, a function of one distance or of an array of them. It must stay above a
        positive number at long distances. Include any weight decay in it.
    inverse_temperature : float
        β.

    Returns
    -------
    EberleContraction
        With `rate`, `R0`, `R1`, `phi0`, `log10`, and the functions `g`, `slope` and
        `phi` of an array of distances.

    Notes
    -----
    The profile is read between distances 1e-12 and 1e12, at steps of 0.23%. A dip
    narrower than that can be missed.

    Examples
    --------
    >>> well = eberle(lambda r: 1 - min(2, 2 / r), inverse_temperature=1)
    >>> round(well.R0, 6), round(1 / well.rate, 4)
    (2.0, 6.3314)
    >>> well.g([0, 1, 10]).round(3)
    array([0.   , 0.954, 5.353])
    """
    beta = number("inverse_temperature", inverse_temperature, above=0)
    if not callable(curvature):
        raise ValueError(f"curvature must be a function of distance; got {curvature!r}")
    inner, outer = _radii(curvature, beta)

    def repulsion(r: Array) -> Array:
        r = np.maximum(r, _CONTACT)
        return beta / 4 * r * np.maximum(-_read(curvature, r), 0)

    if _CONTACT * repulsion(np.zeros(1))[0] > 1e-10:
        raise ValueError(
            "curvature falls too fast near 0: r * curvature(r) must be integrable "
            f"there; got {_read(curvature, np.array([_CONTACT]))[0]:g} at {_CONTACT:g}"
        )
    edges = np.union1d(np.linspace(0, inner, 2 * _PER_DECADE), [outer])
    exponent = antiderivative(repulsion, edges, at_least=1)
    shape = concave(exponent, outer)
    logs = {
        "rate": np.log(2 / beta) - shape.log_integral,
        "phi0": -float(exponent(outer)),
    }
    return EberleContraction(
        rate=math.exp(logs["rate"]),
        R0=inner,
        R1=outer,
        phi0=math.exp(logs["phi0"]),
        log10={name: log / math.log(10) for name, log in logs.items()},
        _exponent=exponent,
        _concave=shape,
    )


def _radii(curvature: Callable[[Any], Any], beta: float) -> tuple[float, float]:
    """Find R0 and R1 on the scan, and refine each by bisection."""
    values = _read(curvature, _SCAN)
    least_beyond = np.minimum.accumulate(values[::-1])[::-1]
    # A profile that is still sinking over the last decade may well tend to 0.
    far = least_beyond[-_PER_DECADE]
    if far <= 0 or far < 0.99 * values[-2 * _PER_DECADE : -_PER_DECADE].min():
        raise ValueError(
            "curvature must stay above a positive number at long distances; got "
            f"values down to {far:g} between r = 1e11 and 1e12"
        )

    def at(r: float) -> float:
        return float(_read(curvature, np.array([r]))[0])

    inner = 0.0
    if least_beyond[0] < 0:
        last = np.flatnonzero(values < 0)[-1]
        inner = float(last_true(lambda r: at(r) >= 0, _SCAN[last + 1], _SCAN[last]))

    # Infinite curvature is allowed, and harmless once it is capped.
    strength = np.clip(least_beyond, 0, 1e200) * _SCAN * (_SCAN - inner)
    index = int(np.argmax(strength >= 8 / beta))
    if index == 0:
        raise ValueError(
            f"curvature and inverse_temperature = {beta:g} must put R1 between 1e-12 "
            "and 1e12; rescale the weights"
        )

    def attracts(r: float) -> bool:
        return min(at(r), least_beyond[index]) * r * (r - inner) >= 8 / beta

    return inner, float(last_true(attracts, _SCAN[index], max(_SCAN[index - 1], inner)))


def _read(curvature: Callable[[Any], Any], r: Array) -> Array:
    values = at_distances("curvature", curvature, r)
    bad = np.isnan(values) | np.isneginf(values)
    if bad.any():
        raise ValueError(
            "curvature must give a number at every positive distance; got "
            f"{values[bad][0]} at r = {r[bad][0]:g}"
        )
    return values
