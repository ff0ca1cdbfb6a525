"""Contraction constants for a Lipschitz, smooth loss with weight decay."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.integrate import fixed_quad
from scipy.special import dawsn, erf

from ..common.checks import Array, number, within_floating_point

# An integrand is dropped once it has fallen by e^60. What is left is smooth enough
# for 64 Gauss-Legendre nodes to reach rounding error.
_NEGLIGIBLE = 60.0
_NODES = 64


@dataclass(frozen=True)
class LipschitzConstants:
    """The constants of Farghly and Rebeschini's section 3, and Eberle's own.

    Attributes
    ----------
    c1, c2, c3, C1 : float
        The constants of Lemma 3.5. The diffusion contracts at rate ``1 / C1``.
    C2, C3 : float
        The factors of Theorem 3.1, both with ``max(c1, 1)``.
    R0, R1 : float
        Two runs attract beyond distance `R0`, and Eberle's g is linear beyond `R1`.
    phi0 : float
        Eberle's g satisfies ``phi0 * r / 2 <= g(r) <= r``.
    rate : float
        The rate at which that g contracts, computed by quadrature.
    log10 : dict of str to float
        The decimal logarithm of each, by name. It stays finite when the constant
        itself overflows to ``inf`` or underflows to 0.
    """

    c1: float
    c2: float
    c3: float
    C1: float
    C2: float
    C3: float
    R0: float
    R1: float
    phi0: float
    rate: float
    log10: dict[str, float] = field(repr=False, compare=False)


@within_floating_point("inverse_temperature or one of the constants")
def lipschitz_constants(
    *,
    lipschitz: float,
    smoothness: float,
    weight_decay: float,
    inverse_temperature: float,
    initial_moment: float = 0,
) -> LipschitzConstants:
    r"""Return the constants of Lemma 3.5 and Theorem 3.1, and the computed rate.

    .. math::

        c_1 &= e^{2\beta L^2 (M - \lambda)/\lambda^2}, \quad
        c_2 = 8 (\beta L^2/\lambda + 1)/\lambda, \quad
        c_3 = \max(16 \beta L^2/\lambda^2, 2/\lambda), \\
        C_1 &= c_1 c_2 \text{ if } \lambda < M \text{, otherwise } c_3, \qquad
        C_2 = 4 L^2 \max(c_1, 1), \\
        C_3 &= 4 L \max(c_1, 1)
        \bigl(L + (\lambda + M)(\lambda\sigma_1 + 2L + 2\sqrt{2/\beta})\bigr).

    The computed rate is that of Eberle's construction for the curvature profile
    :math:`\kappa(r) = \lambda - \min(M, 2L/r)`.

    Parameters
    ----------
    lipschitz, smoothness : float
        L and M, for the loss without weight decay.
    weight_decay, inverse_temperature : float
        λ and β, both positive.
    initial_moment : float, optional
        σ₁, the mean norm of the starting point. Only C₃ depends on it.

    Returns
    -------
    LipschitzConstants
        With `c1`, `c2`, `c3`, `C1`, `C2`, `C3`, Eberle's `R0`, `R1`, `phi0` and
        `rate`, and the decimal logarithm of each in the dictionary `log10`.

    Examples
    --------
    >>> constants = lipschitz_constants(
    ...     lipschitz=1, smoothness=2, weight_decay=1, inverse_temperature=1
    ... )
    >>> round(constants.C1, 1), round(1 / constants.rate, 1)
    (118.2, 6.3)
    >>> round(constants.log10["C1"], 2)
    2.07
    """
    lipschitz = number("lipschitz", lipschitz, at_least=0)
    smoothness = number("smoothness", smoothness, at_least=0)
    decay = number("weight_decay", weight_decay, above=0)
    beta = number("inverse_temperature", inverse_temperature, above=0)
    moment = number("initial_moment", initial_moment, at_least=0)

    depth = beta * lipschitz**2 / decay
    step_error = (decay + smoothness) * (
        decay * moment + 2 * lipschitz + 2 * math.sqrt(2 / beta)
    )
    if smoothness > decay:
        inner, outer, barrier, log_time = _with_barrier(
            lipschitz, smoothness, decay, beta
        )
    else:
        inner = barrier = 0.0
        outer = (lipschitz + math.sqrt(lipschitz**2 + 8 * decay / beta)) / decay
        if smoothness < decay:
            outer = min(outer, math.sqrt(8 / (beta * (decay - smoothness))))
        log_time = np.log(beta / 4) + 2 * np.log(outer)

    with np.errstate(divide="ignore", over="ignore"):
        logs = {
            "c1": 2 * depth * (smoothness - decay) / decay,
            "c2": np.log(8 * (depth + 1) / decay),
            "c3": np.log(max(16 * depth, 2) / decay),
            "R0": np.log(inner),
            "R1": np.log(outer),
            "phi0": -barrier,
            "rate": -log_time,
        }
        logs["C1"] = logs["c1"] + logs["c2"] if decay < smoothness else logs["c3"]
        log_factor = np.log(4 * lipschitz) + max(logs["c1"], 0)
        logs["C2"] = log_factor + np.log(lipschitz)
        logs["C3"] = log_factor + np.log(lipschitz + step_error)
        return LipschitzConstants(
            **{name: float(np.exp(log)) for name, log in logs.items()},
            log10={name: float(log) / math.log(10) for name, log in logs.items()},
        )


def _with_barrier(
    lipschitz: float, smoothness: float, decay: float, beta: float
) -> tuple[float, float, float, float]:
    """Return R0, R1, -log(phi0) and log(1 / rate) when the loss can repel two runs.

    Here 1 / rate is beta / 2 times the integral of Phi / phi over [0, R1], where Phi
    integrates phi. The exponent -log(phi) is a parabola up to the kink of the
    profile, a second parabola up to R0, and constant afterwards. Every piece is
    multiplied by phi0, so that nothing overflows.
    """
    kink, inner = 2 * lipschitz / smoothness, 2 * lipschitz / decay
    span, width = inner - kink, math.sqrt(8 / (beta * decay))
    a, b = math.sqrt(beta * (smoothness - decay) / 8), 1 / width
    barrier = beta * lipschitz**2 * (smoothness - decay) / (2 * decay * smoothness)

    def area_before_kink(back: Array | float) -> Array:
        """Phi at distance `back` before the kink."""
        return math.sqrt(math.pi) / (2 * a) * erf(a * (kink - back))

    def area_before_inner(back: Array | float) -> Array:
        """Phi at distance `back` before R0."""
        at_kink = math.exp(-((a * kink) ** 2))
        here = at_kink * np.exp(-(b**2) * (span - back) * (span + back))
        gain = (at_kink * dawsn(b * span) - here * dawsn(b * back)) / b
        return area_before_kink(0) + gain

    first, _ = fixed_quad(
        lambda back: area_before_kink(back) * np.exp(-a * a * back * (2 * kink - back)),
        0,
        kink * _NEGLIGIBLE / max((a * kink) ** 2, _NEGLIGIBLE),
        n=_NODES,
    )
    second, _ = fixed_quad(
        lambda back: area_before_inner(back) * np.exp(-((b * back) ** 2)),
        0,
        min(span, math.sqrt(_NEGLIGIBLE) / b),
        n=_NODES,
    )
    third = area_before_inner(0) * width + math.exp(-barrier) * width**2 / 2
    integral = first * math.exp(-((b * span) ** 2)) + second + third
    return inner, inner + width, barrier, barrier + np.log(beta * integral / 2)
