"""What `certify` returns, and how it explains itself."""

import textwrap
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..common.checks import Array
from ..common.printing import listed
from ..gaussian import Gaussian

_GUARANTEE = (
    "You must guarantee that the examples are independent draws from one population, "
    "and that {} were chosen apart from them. If you may keep another run or prior "
    "instead of this one, declare their number beforehand with candidates=."
)


class History(NamedTuple):
    """A run at some of its steps; each array has one row for each."""

    steps: np.ndarray
    inverse_temperature: Array
    step_size: Array
    weights: Array
    heat: Array
    training_error: Array
    error_bound: Array


@dataclass(frozen=True, eq=False, repr=False)
class CertifiedModel:
    """One trained model, with an upper bound on its error in the population.

    Attributes
    ----------
    weights : ndarray of shape (dim,)
        The model.
    training_error : float
        Its mean scoring loss on the sample.
    heat : float
        The energy that the data put into its run.
    error_bound : float
        Its test error is at most this, except with probability `failure_probability`
        over the sample and the run.
    failure_probability : float
        As asked for. Each of the `choices` gets an equal share of it.
    choices : int
        The number of priors and runs that were paid for.
    n : int
        The sample size.
    prior : Gaussian
        The law of the start.
    training_loss : loss
        The loss that the run descended.
    history : named tuple of arrays
        `steps`, `inverse_temperature`, `step_size`, `weights`, `heat`,
        `training_error` and `error_bound` along the run. Each of these bounds holds
        for a step that was chosen beforehand; their least does not hold.
    vacuous : str or None
        Why the bound says nothing, if that is so.
    fixed_parts : tuple of str
        What this model was given that must not have seen the sample, such as frozen
        layers or a prior's mean.

    Examples
    --------
    >>> import stabilitylab as sl
    >>> data = sl.datasets.breast_cancer().train
    >>> model = sl.certify(sl.losses.Sigmoid(), data, steps=300, rng=0)
    >>> model.training_error < model.error_bound < 0.5, model.vacuous
    (True, None)
    """

    weights: Array
    training_error: float
    heat: float
    error_bound: float
    failure_probability: float
    choices: int
    n: int
    prior: Gaussian
    training_loss: Any
    history: History
    vacuous: str | None
    fixed_parts: tuple[str, ...]

    def __repr__(self) -> str:
        confidence = f"{100 * (1 - self.failure_probability):.10g}%"
        paid = f", paying for {self.choices} choices" if self.choices > 1 else ""
        rounded_up = np.ceil(self.error_bound * 1000) / 1000
        steps, final = self.history.steps[-1], self.history.inverse_temperature[-1]
        run = f"in {steps:,} steps to inverse temperature {final:,.5g}"
        claim = f"at most {rounded_up:.3f}, with {confidence} confidence{paid}"
        lines = [
            f"One model with {len(self.weights):,} weights, from {self.n:,} examples",
            f"  training error  {self.training_error:.3f}",
            f"  heat            {self.heat:,.1f}, {run}",
            f"  test error      {claim}",
        ]
        notes = [f"This bound is vacuous: {self.vacuous}."] if self.vacuous else []
        chosen = "the features", "the architecture", "the scoring loss"
        notes.append(_GUARANTEE.format(listed(self.fixed_parts + chosen)))
        return "\n".join(lines + [textwrap.fill(note, 79) for note in notes])
