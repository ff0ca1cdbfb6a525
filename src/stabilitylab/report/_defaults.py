"""What the audit chooses when the user does not: the loss, and the number of runs."""

import numpy as np

from .. import heat
from ..common.checks import Array
from ..losses import BaseLoss
from ..stability.screening import trains_many_at_once
from ..training.description import Description

_MOST_RUNS, _FEWEST_RUNS, _RUNS_ONE_BY_ONE = 800, 64, 50
_WORK = 5e9  # Weights times examples read, in the runs behind one estimate.


def error_rate(run: Description) -> BaseLoss | None:
    """Return the 0-1 loss where only that would let noise or heat give a bound."""
    zero_one = getattr(run.loss, "zero_one", None)
    if zero_one is None or not run.is_noisy or run.loss.loss_range is not None:
        return None
    # A plain run on a linear model has theorems for the loss that trains it.
    no_others = hasattr(run.loss, "classes") or run.clip is not None
    return zero_one if no_others or heat.refusal(run) is None else None


def default_runs(run: Description, data: Array) -> int:
    """Return a number of runs that takes seconds, or for a network about a minute."""
    if not trains_many_at_once(run.algorithm):
        return _RUNS_ONE_BY_ONE
    return int(np.clip(_WORK / run.work(data, len(data)), _FEWEST_RUNS, _MOST_RUNS))
