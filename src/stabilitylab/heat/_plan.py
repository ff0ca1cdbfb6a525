"""A run in which nothing is left to choose, and what both kinds of run must satisfy."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..common.checks import Array, HypothesisError, require_fits
from ..gaussian import Gaussian
from ..losses import BaseLoss


class Plan(NamedTuple):
    """The loss, the prior and the schedules of a run, and the run itself."""

    loss: BaseLoss
    prior: Gaussian
    inverse_temperatures: Array
    step_sizes: Array
    run: Callable[[Array], Iterator[tuple[Array, Array]]]
    """Takes a draw from the prior, and yields the weights and heat after each step."""


def require_room(steps: int) -> None:
    """Refuse a run whose schedules would not fit in memory."""
    require_fits(f"a schedule of steps = {steps:,}", 8 * steps, "lower steps")


def require_no_memory(loss: BaseLoss, draws: Array, data: Array) -> None:
    """Refuse a loss whose gradient at a point depends on what was asked before."""
    examples = data[None, :8]
    with np.errstate(all="ignore"):
        first, _, again = (
            loss.mean_gradient(draws[[j]], examples).copy() for j in (0, 1, 0)
        )
    if np.abs(first - again).max() > 1e-5 * np.abs(first).max():
        raise HypothesisError(
            "the heat bound needs a force with no memory, but the loss gave two "
            "gradients at the same weights: remove dropout and running averages"
        )
