"""How training calls an update rule; `stabilitylab.rules` has the rules."""

import inspect
import reprlib
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..common.checks import Array

Rule: TypeAlias = Callable[[Array, Any, Array], tuple[Array, Any]]

_FORM = "a function (gradient, state, weights) that returns (direction, state)"
_PROBES = 3


def follow(
    rule: Rule, gradient: Array, state: Any, weights: Array
) -> tuple[Array, Any]:
    """Return the rule's direction and next state; it cannot write to the weights."""
    result: Any = rule(gradient, state, np.broadcast_to(weights, weights.shape))
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise ValueError(f"rule must be {_FORM}, got the result {reprlib.repr(result)}")
    if np.shape(result[0]) != weights.shape:
        raise ValueError(
            f"rule must return a direction of shape (runs, dim) = {weights.shape}, "
            f"got shape {np.shape(result[0])}"
        )
    return np.asarray(result[0], dtype=float), result[1]


def check_rule(rule: Any) -> None:
    """Refuse anything but None or a function of three arguments."""
    if rule is None:
        return
    try:
        inspect.signature(rule).bind(None, None, None)
    except TypeError:
        raise ValueError(
            f"rule must be {_FORM}, such as rules.momentum(0.9) or rules.adam(), "
            f"got {rule!r}"
        ) from None
    except ValueError:  # A compiled function may not show its signature.
        pass


def check_separate_runs(rule: Rule, start: Array) -> None:
    """Refuse a rule under which one run would depend on the others, or on the past.

    Many runs advance as one array, so a norm taken over all of it, a random draw or a
    state kept outside the rule would silently spoil every coupling and measurement.
    """
    probe = np.random.default_rng(0)  # Its own stream: checks never alter results.
    sizes = np.geomspace(1e-2, 1e2, _PROBES)[:, None]
    gradients = sizes * probe.standard_normal((_PROBES, _PROBES, len(start)))

    def directions(gradients: Array) -> Array:
        state, found = None, []
        for gradient in gradients.copy():
            weights = np.broadcast_to(start, gradient.shape)
            direction, state = follow(rule, gradient, state, weights)
            found.append(direction.copy())
        return np.array(found)

    with np.errstate(all="ignore"):
        together = directions(gradients)
        apart = np.hstack([directions(gradients[:, [run]]) for run in range(_PROBES)])
        slack = 1e-5 * np.abs(apart).max(axis=2, keepdims=True)  # Allows for float32.
        if np.any(np.abs(together - apart) > slack):
            raise ValueError(
                "rule must treat each run alone and depend only on its arguments, but "
                f"{rule!r} gave a run another direction in company. Its arrays "
                "are (runs, dim): take norms and means with axis=1 and keepdims=True, "
                "keep all memory in the state, and draw nothing at random"
            )
