"""Plan a cooling run with momentum: from the user's options, and then a pilot."""

import dataclasses
from collections.abc import Iterator, Sized
from typing import Any

import numpy as np

from ..common.checks import Array, flag, integer, number
from ..gaussian import Gaussian
from ..losses import BaseLoss, Network
from ..losses.base import has_formulas_of
from ..training import schedules
from ._landscape import Landscape
from ._pilot import survey
from ._plan import Plan, require_room
from ._scoring import Scoring
from .dynamics import cool

_STEPS = 6000
_FLOOR = 0.5


def priors_of(loss: BaseLoss, prior: Any, dim: int) -> list[Gaussian]:
    """Return the declared priors: those given, the model's own, or N(0, I)."""
    if prior is None:
        prior = getattr(loss, "priors", None) or Gaussian(dim)
    priors = list(prior) if isinstance(prior, list | tuple) else [prior]
    if not priors or any(type(p) is not Gaussian or p.dim != dim for p in priors):
        raise ValueError(
            f"prior must be a Gaussian({dim}) or a list of them, got {prior!r}"
        )
    return priors


def plan_cooling(
    loss: BaseLoss,
    priors: list[Gaussian],
    scoring: Scoring,
    rng: np.random.Generator,
    *,
    steps: Any,
    inverse_temperature: Any,
    step_size: Any,
    metropolis: Any,
    floor: Any,
    **dynamics: Any,
) -> Plan:
    """Return a run with momentum, from the prior whose pilot did best.

    The keywords are those of `certify`, and None leaves a choice to us.
    """
    loss, metropolis = _floored(loss, floor), flag("metropolis", metropolis)
    if steps is None:
        lists = [x for x in (inverse_temperature, step_size) if _is_a_list(x)]
        steps = len(lists[0]) if lists else _STEPS
    require_room(steps := integer("steps", steps))
    cooling = _listed("inverse_temperature", inverse_temperature, steps)
    step_sizes = _listed("step_size", step_size, steps)
    final = None if cooling is None else number("inverse_temperature", cooling.max())
    if not (callable(inverse_temperature) or _is_a_list(inverse_temperature)):
        cooling = None  # A number gives only the end of the cooling.

    landscapes = [
        Landscape(loss, scoring.data, prior, rng, metropolis, **dynamics)
        for prior in priors
    ]
    landscape = landscapes[0]
    if cooling is None or step_sizes is None or len(priors) > 1:
        surveys = {
            each: survey(each, scoring, steps, metropolis, final, rng)
            for each in landscapes
        }
        landscape, found = min(surveys.items(), key=lambda pair: pair[1].least_bound)
        if cooling is None:
            cooling = found.cooling(final or found.final, steps)
        if step_sizes is None:
            step_sizes = found.steps_for(cooling)

    def run(start: Array) -> Iterator[tuple[Array, Array]]:
        stages = map(landscape.stage, cooling, step_sizes)
        start = landscape.standardised(start)
        for w, heat in cool(start, stages, metropolis=metropolis, rng=rng):
            yield landscape.weights(w), heat

    return Plan(loss, landscape.prior, cooling, step_sizes, run)


def _is_a_list(value: Any) -> bool:
    return np.iterable(value) and isinstance(value, Sized)


def _listed(name: str, value: Any, steps: int) -> Array | None:
    if value is None:
        return None
    return schedules.as_array(name, schedules.checked(name, value, steps), steps)


def _floored(loss: BaseLoss, floor: Any) -> BaseLoss:
    """Bound a network's loss, since the heat spent on a hopeless example is wasted."""
    network: Any = loss
    if has_formulas_of(loss, Network):
        floor = (network.floor or _FLOOR) if floor is None else floor
        return dataclasses.replace(network, floor=floor)
    if floor is not None:
        raise ValueError(
            f"floor must be left out unless a Network is trained, got {floor!r}"
        )
    return loss
