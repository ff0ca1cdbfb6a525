"""Run the certificate backwards, to find a setting that guarantees a target."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import Any

from scipy.optimize import brentq

from ...common.checks import integer, number
from .._inputs import require_single
from .formula import Certificate, certificate

_LARGEST_SAMPLE = 10**15
_INVERSE_TEMPERATURES = 1e-12, 1e12


def least_sample_size(target: float, **settings: Any) -> int:
    """Return the least `n` at which the certificate is at most `target`.

    Parameters
    ----------
    target : float
        The uniform stability to guarantee, which also bounds the expected gap.
    **settings
        The keywords of `certificate`, all but `n`. `steps` is a single number.

    Returns
    -------
    int
        A size that is certified, while one example fewer is not, or would not fill
        a batch.

    Raises
    ------
    ValueError
        If not even 1e15 examples are certified.

    Examples
    --------
    For a linear loss the answer is known: 2 L^2 / (weight_decay * target).

    >>> import math
    >>> least_sample_size(
    ...     0.03, lipschitz=1, smoothness=0, weight_decay=1, inverse_temperature=2,
    ...     batch_size=1, step_size=0.5, steps=math.inf,
    ... )
    67
    """
    target = number("target", target, above=0)
    bound = _as_function_of("n", settings)
    batch_size = settings.get("batch_size")
    least = 1 if batch_size is None else integer("batch_size", batch_size)
    if bound(least).value <= target:
        return least
    _require_reachable(target, bound(_LARGEST_SAMPLE), f"n = {_LARGEST_SAMPLE:.0e}")

    passes, fails = _narrow(lambda n: bound(n).value, target, _LARGEST_SAMPLE, least)
    between = range(fails, passes)
    return fails + bisect_left(between, True, key=lambda n: bound(n).value <= target)


def largest_inverse_temperature(target: float, **settings: Any) -> float:
    """Return the largest inverse temperature whose certificate is at most `target`.

    This is the least noise that the guarantee allows.

    Parameters
    ----------
    target : float
        The uniform stability to guarantee, which also bounds the expected gap.
    **settings
        The keywords of `certificate`, all but `inverse_temperature`. `n` and `steps`
        are single numbers.

    Returns
    -------
    float
        A value that is certified, within 0.1% of one that is not. It is ``math.inf``
        if the target is met with no noise at all.

    Raises
    ------
    ValueError
        If no amount of noise is enough. Noise cannot take the certificate below that
        of a linear loss, so the target then needs more examples or weight decay.

    Examples
    --------
    >>> import math
    >>> beta = largest_inverse_temperature(
    ...     0.05, lipschitz=0.25, smoothness=0.0963, gradient_range=0.25, n=400,
    ...     weight_decay=0.08, batch_size=8, step_size=1, steps=math.inf,
    ... )
    >>> 30 < beta < 40
    True
    """
    target = number("target", target, above=0)
    bound = _as_function_of("inverse_temperature", settings)
    if bound(math.inf).value <= target:
        return math.inf
    hottest, coldest = _INVERSE_TEMPERATURES
    _require_reachable(target, bound(hottest), f"inverse_temperature = {hottest:g}")

    # Cool gradually, since the grid grows as the noise falls.
    passes = hottest
    while passes < coldest and bound(100 * passes).value <= target:
        passes *= 100
    if passes >= coldest:
        return passes
    return _narrow(lambda beta: bound(beta).value, target, passes, 100 * passes)[0]


def _as_function_of(name: str, settings: dict[str, Any]) -> Callable[..., Certificate]:
    """Return the certificate as a function of one keyword, remembering its values."""
    if name in settings:
        raise ValueError(f"{name} is being solved for, got {name}={settings[name]!r}")
    require_single(n=settings.get("n", 0), steps=settings.get("steps", 0))

    @cache
    def bound(value: Any) -> Certificate:
        return certificate(**settings, **{name: value})

    return bound


def _require_reachable(target: float, best: Certificate, where: str) -> None:
    if best.value > target:
        raise ValueError(
            f"target must be at least {best.value:.3g}, the certificate at {where} "
            f"({best.method}), got {target:g}"
        )


def _narrow(
    bound: Callable[[Any], float], target: float, passes: Any, fails: Any
) -> tuple[Any, Any]:
    """Move a value that meets the target and one that misses it close together.

    Integers stay integers. Brent's method on logarithms needs few evaluations,
    because the certificate is close to a power of either setting.
    """
    whole = isinstance(passes, int)
    ends = {math.log(passes): passes, math.log(fails): fails}

    def excess(logarithm: float) -> float:
        nonlocal passes, fails
        value = round(math.exp(logarithm)) if whole else math.exp(logarithm)
        value = ends.get(logarithm, value)
        result = bound(value)
        if min(passes, fails) < value < max(passes, fails):
            passes, fails = (value, fails) if result <= target else (passes, value)
        # Never zero, so that the search goes on until both ends are close.
        return math.log(result) - math.log(target) or -1e-16

    brentq(excess, *ends, xtol=1e-6 if whole else 5e-4)
    return passes, fails
