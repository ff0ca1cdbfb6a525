"""Models whose stability, gap or law can be written down."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..common.arithmetic import geometric_sum
from ..common.checks import Array, finite_array, integer, number, require_fits


@dataclass(frozen=True)
class _StabilityAndGap:
    stability: float
    gap: float


@dataclass(frozen=True)
class _Gap:
    gap: float
    log10_gap: float


@dataclass(frozen=True)
class _Moments:
    mean: float
    variance: float


@dataclass(frozen=True)
class _Posterior:
    posterior_variance: float
    shrinkage: float
    gap: float


@dataclass(frozen=True)
class _Distances:
    w1: float
    w2: float
    total_variation: float


def linear_model(
    *,
    lipschitz: float,
    variance: float,
    weight_decay: float,
    n: int,
    step_size: float,
    steps: float,
    continuous: bool = False,
) -> _StabilityAndGap:
    r"""Return the uniform stability and gap of SGD or SGLD on the loss z . w.

    .. math::
        \varepsilon = \frac{2L^2|1 - a^t|}{\lambda n}, \qquad
        \text{gap} = \frac{v(1 - a^t)}{\lambda n}, \qquad a = 1 - \eta\lambda.

    Neither depends on the batch size, the temperature or the start.

    Parameters
    ----------
    lipschitz : float
        L, for examples that range over the ball :math:`\|z\| \le L`.
    variance : float
        The trace v of the covariance of z, at most :math:`L^2`.
    weight_decay, n, step_size, steps
        :math:`\lambda \ge 0`, n, :math:`\eta` and t, which may be ``math.inf``.
    continuous : bool, default False
        Use continuous-time SGLD, for which :math:`a = e^{-\eta\lambda}`.

    Returns
    -------
    result
        With the exact floats ``.stability`` and ``.gap``, infinite on overflow.

    Examples
    --------
    >>> result = linear_model(
    ...     lipschitz=1, variance=1, weight_decay=0.5, n=100, step_size=1, steps=2
    ... )
    >>> result.stability, result.gap
    (0.03, 0.015)
    """
    lipschitz = number("lipschitz", lipschitz, above=0)
    variance = number(
        "variance", variance, at_least=0, at_most=lipschitz**2 * (1 + 1e-12)
    )
    rate = number("weight_decay", weight_decay, at_least=0)
    decay, length = _step(rate, step_size, continuous)
    memory = (
        length * float(geometric_sum(decay, _steps(steps, decay))) / integer("n", n)
    )
    return _StabilityAndGap(2 * lipschitz**2 * abs(memory), _times(variance, memory))


def mean_estimation(
    *,
    curvature: float,
    variance: float,
    n: int,
    step_size: float,
    steps: float,
    continuous: bool = False,
) -> _Gap:
    r"""Return the gap of SGD or SGLD on the loss :math:`(h/2)\|w - z\|^2`.

    Without weight decay it is :math:`h v (1 - a^t)/n` with :math:`a = 1 - \eta h`,
    whatever the batch size, the temperature and the start.

    Parameters
    ----------
    curvature : float
        h, above 0.
    variance, n, step_size, steps, continuous
        As for `linear_model`.

    Returns
    -------
    result
        With the exact ``.gap``, and ``.log10_gap``, the logarithm of its absolute
        value, which stays finite when a step above 2/h makes the gap overflow.

    Examples
    --------
    >>> mean_estimation(curvature=10, variance=1, n=100, step_size=0.5, steps=3).gap
    6.5
    """
    curvature = number("curvature", curvature, above=0)
    scale = curvature * number("variance", variance, at_least=0) / integer("n", n)
    decay, _ = _step(curvature, step_size, continuous)
    steps = _steps(steps, decay)
    gap = _times(scale, decay * float(geometric_sum(decay, steps)))
    if math.isinf(gap):
        return _Gap(gap, math.log10(scale) + steps * math.log10(decay - 1))
    return _Gap(gap, math.log10(abs(gap)) if gap else -math.inf)


def mean_estimation_moments(
    data: ArrayLike,
    *,
    curvature: float,
    step_size: float,
    steps: float,
    batch_size: int | None = 1,
    inverse_temperature: float = math.inf,
    initial: float = 0.0,
    continuous: bool = False,
) -> _Moments:
    r"""Return the mean and variance of SGLD on :math:`(h/2)(w - z)^2`, given a sample.

    With :math:`a = 1 - \eta h`, the sample's mean :math:`\bar z` and its variance
    :math:`s^2`, the mean is :math:`a^t w_0 + (1 - a^t)\bar z` and the variance is

    .. math::
        \Big[(1 - a)^2 \frac{s^2}{k}\frac{n - k}{n - 1} + \frac{2\eta}{\beta}\Big]
        \frac{1 - a^{2t}}{1 - a^2}.

    Parameters
    ----------
    data : array_like of shape (n,) or (n, 1)
        The sample. In more dimensions the formulas hold for each column.
    curvature, step_size, steps
        As for `mean_estimation`.
    batch_size, inverse_temperature, initial
        As for `SGLD`. The default temperature gives SGD.
    continuous : bool, default False
        Use continuous-time SGLD: :math:`a = e^{-\eta h}`, and
        :math:`(1 - a^2)/(\beta h)` in place of :math:`2\eta/\beta`.

    Returns
    -------
    result
        With the exact floats ``.mean`` and ``.variance``, infinite on overflow.

    Examples
    --------
    >>> moments = mean_estimation_moments(
    ...     [0.0], curvature=1, step_size=0.1, steps=math.inf, inverse_temperature=4
    ... )
    >>> round(moments.variance, 4)
    0.2632
    """
    sample = _column(data)
    n = len(sample)
    k = n if batch_size is None else integer("batch_size", batch_size, at_most=n)
    curvature = number("curvature", curvature, above=0)
    beta = number("inverse_temperature", inverse_temperature, above=0, infinite=True)
    initial = number("initial", initial)
    decay, length = _step(curvature, step_size, continuous)
    steps = _steps(steps, decay)
    noise = length * (2 - decay if continuous else 2) / beta
    batch = decay**2 * float(sample.var()) * (n - k) / (k * max(n - 1, 1))
    progress = decay * float(geometric_sum(decay, steps))
    return _Moments(
        initial + _times(float(sample.mean()) - initial, progress),
        _times(batch + noise, float(geometric_sum(decay * (2 - decay), steps))),
    )


def gaussian_gibbs(
    *, loss_weight: float, prior_variance: float, variance: float, n: int
) -> _Posterior:
    r"""Solve the Gibbs algorithm for :math:`\|w - z\|^2/2` and a Gaussian prior.

    With :math:`P = \gamma n + 1/\tau^2` the output is
    :math:`N(\gamma n \bar z/P,\ I/P)`, and the gap is :math:`\gamma v/P`.

    Parameters
    ----------
    loss_weight : float
        :math:`\gamma`, on the sum of the losses.
    prior_variance : float
        :math:`\tau^2`, for the prior :math:`N(0, \tau^2 I)`.
    variance, n
        As for `linear_model`.

    Returns
    -------
    result
        With the exact floats ``.posterior_variance`` (1/P), ``.shrinkage`` (the
        factor on the sample mean) and ``.gap``.

    Examples
    --------
    >>> gaussian_gibbs(loss_weight=0.5, prior_variance=1, variance=1, n=8).gap
    0.1
    """
    weight, n = number("loss_weight", loss_weight, at_least=0), integer("n", n)
    precision = weight * n + 1 / number("prior_variance", prior_variance, above=0)
    gap = weight * number("variance", variance, at_least=0) / precision
    return _Posterior(1 / precision, weight * n / precision, gap)


def two_point_gibbs(
    *, loss_range: float, loss_weight: float, n: int, probability: float = 0.5
) -> _StabilityAndGap:
    r"""Solve the Gibbs algorithm that guesses a coin, with a uniform prior.

    Weights and examples are 0 or 1, and a wrong guess costs B. The uniform stability
    is :math:`B\tanh(\gamma B/2)` for odd n and :math:`(B/2)\tanh(\gamma B)` for even
    n. With J ones in the sample, the gap is
    :math:`B\,\mathbb{E}[(J/n - p)\tanh(\gamma B(J - n/2))]`.

    Parameters
    ----------
    loss_range, loss_weight, n
        B, the weight :math:`\gamma` on the sum of the losses, and the sample size.
    probability : float, default 0.5
        The chance p that an example is 1.

    Returns
    -------
    result
        With the exact floats ``.stability`` and ``.gap``.

    Examples
    --------
    >>> round(two_point_gibbs(loss_range=1, loss_weight=1, n=7).stability, 4)
    0.4621
    """
    cost = number("loss_range", loss_range, at_least=0)
    tilt = cost * number("loss_weight", loss_weight, at_least=0)
    n, p = integer("n", n), number("probability", probability, at_least=0, at_most=1)
    require_fits(f"a sum over {n} counts", 6 * n, "lower n")
    ones = np.arange(n + 1)
    logs = special.xlogy(ones, p) + special.xlog1py(n - ones, -p)
    chances = special.softmax(logs - special.betaln(ones + 1, n - ones + 1))
    lean = np.tanh(tilt * (ones - n / 2))
    stability = math.tanh(tilt / 2) if n % 2 else math.tanh(tilt) / 2
    # Centring the second factor too keeps a tiny gap from drowning in rounding.
    gap = chances @ ((ones / n - p) * (lean - chances @ lean))
    return _StabilityAndGap(cost * stability, cost * float(gap))


def ornstein_uhlenbeck(
    *,
    weight_decay: float,
    inverse_temperature: float,
    time: float,
    means: ArrayLike,
    deviations: ArrayLike = (0.0, 0.0),
) -> _Distances:
    r"""Return the distances between two diffusions on a line, under decay alone.

    The Langevin diffusion for :math:`\lambda w^2/2` takes :math:`N(m, \sigma^2)` to
    :math:`N(e^{-\lambda s} m,\ e^{-2\lambda s}\sigma^2
    + (1 - e^{-2\lambda s})/(\beta\lambda))` in time s. If the two means then differ
    by :math:`\Delta m` and the deviations by :math:`\Delta\sigma`, then
    :math:`W_p^p = \mathbb{E}|\Delta m + \xi\,\Delta\sigma|^p` for standard normal
    :math:`\xi`.

    Parameters
    ----------
    weight_decay, inverse_temperature, time : float
        :math:`\lambda \ge 0`, :math:`\beta` and s.
    means, deviations : array_like of shape (2,)
        Of the two Gaussian initial laws. By default they are points.

    Returns
    -------
    result
        With the exact floats ``.w1``, ``.w2`` and ``.total_variation``. From two
        points, the last is also the chance that a reflection coupling has not met.

    Examples
    --------
    >>> result = ornstein_uhlenbeck(
    ...     weight_decay=1, inverse_temperature=2, time=0.5, means=[1, -1]
    ... )
    >>> round(result.w1, 4), round(result.total_variation, 4)
    (1.2131, 0.7194)
    """
    rate = number("weight_decay", weight_decay, at_least=0)
    beta = number("inverse_temperature", inverse_temperature, above=0, infinite=True)
    time = number("time", time, at_least=0)
    centres, widths = _two("means", means), _two("deviations", deviations)
    number("every one of deviations", widths.min(), at_least=0)
    shrink = math.exp(-rate * time)
    noise = 2 * time * special.exprel(-2 * rate * time) / beta
    shift = shrink * abs(float(centres[0] - centres[1]))
    narrow, wide = np.sort(np.sqrt((shrink * widths) ** 2 + noise)).tolist()
    # The difference of the variances has no noise in it, so it does not cancel.
    excess = shrink**2 * abs(float(widths[0] ** 2 - widths[1] ** 2))
    stretch = excess / (narrow + wide) if excess else 0.0
    w1 = shift
    if stretch:
        ratio = shift / (stretch * math.sqrt(2))
        w1 = stretch * math.sqrt(2 / math.pi) * math.exp(-ratio * ratio)
        w1 += shift * math.erf(ratio)
    variation = _gaussian_variation(shift, narrow, stretch)
    return _Distances(w1, math.hypot(shift, stretch), variation)


def _gaussian_variation(shift: float, narrow: float, stretch: float) -> float:
    """Return TV between N(0, narrow^2) and N(shift, (narrow + stretch)^2)."""
    if narrow == 0:
        return float(shift > 0 or stretch > 0)
    if stretch == 0:
        return math.erf(shift / (narrow * math.sqrt(8)))
    # The narrow density is the larger one between the two roots of a quadratic.
    shift, stretch = shift / narrow, stretch / narrow
    wide, excess, log = 1 + stretch, stretch * (2 + stretch), math.log1p(stretch)
    outer = shift + wide * math.sqrt(shift**2 + 2 * excess * log)
    roots = np.array([-outer / excess, (shift**2 + 2 * wide**2 * log) / outer])
    below = special.ndtr(roots) - special.ndtr((roots - shift) / wide)
    return float(below[1] - below[0])


def _step(rate: float, step_size: float, continuous: bool) -> tuple[float, float]:
    """Return 1 - a, and its ratio to the rate."""
    length = number("step_size", step_size, above=0)
    if continuous:
        length *= float(special.exprel(-rate * length))
    return rate * length, length


def _steps(steps: Any, decay: float) -> float:
    if not (np.ndim(steps) == 0 and steps == math.inf):
        return integer("steps", steps, at_least=0)
    if decay >= 2:
        raise ValueError(
            "steps must be finite when step_size is so large that each step "
            f"multiplies the weights by {1 - decay:g}, got inf"
        )
    return math.inf


def _times(factor: float, possibly_infinite: float) -> float:
    return factor * possibly_infinite if factor else 0.0


def _column(data: ArrayLike) -> Array:
    sample = finite_array("data", data)
    if sample.ndim == 0 or sample.size == 0 or sample.size != len(sample):
        raise ValueError(f"data must have shape (n,) or (n, 1), got {sample.shape}")
    return sample.ravel()


def _two(name: str, value: ArrayLike) -> Array:
    pair = finite_array(name, value)
    if pair.shape != (2,):
        raise ValueError(f"{name} must hold two numbers, got shape {pair.shape}")
    return pair
