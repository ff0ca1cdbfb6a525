"""What a theorem may ask about an algorithm, its losses and its data."""

import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import (
    Array,
    HypothesisError,
    Rng,
    generator,
    number,
    one_of,
    require,
)
from ..data import samples_for
from ..domains import Ball, Domain
from ..losses import BaseLoss, Constants, Loss
from ..losses.base import has_gradient
from ..losses.scoring import check_algorithm, losses_of, scoring_loss
from ..tables import copy_of
from ..training.description import Description, describe
from ..training.seeding import own_stream, seeded_globals
from ._inputs import MEANINGS


@dataclass(frozen=True, eq=False)
class Case:
    """An algorithm, its sample and the loss that scores it: what a `Theorem` is given.

    Attributes
    ----------
    description : Description
        What the algorithm does. Its arguments keep their names, as in
        ``description.steps``, ``description.clip`` and ``description.rule``.
    data : ndarray of shape (n, columns)
        The sample.
    scored : loss
        The loss that scores the model.
    dim : int
        The number of weights, or 0 for a learner from outside the library.
    failure_probability : float
        The chance that a bound on the error of one model may be wrong.
    rng : int, Generator or None
        The randomness with which `model` is trained.

    Examples
    --------
    >>> import stabilitylab as sl
    >>> erm = sl.ERM(sl.losses.Quadratic(radius=1), domain=sl.Ball(2))
    >>> case = Case.of(erm, [-1, 0, 0.5, 0.5])
    >>> case.n, case.training("lipschitz"), round(case.training_loss, 4)
    (4, 3.0, 0.1875)
    """

    description: Description
    data: Array = field(repr=False)
    scored: Any
    dim: int
    failure_probability: float = 0.05
    rng: Rng = None

    @classmethod
    def of(
        cls,
        algorithm: Any,
        data: ArrayLike,
        loss: Any = None,
        *,
        failure_probability: float = 0.05,
        rng: Rng = None,
    ) -> "Case":
        """Return the case, refusing whatever the algorithm itself would refuse."""
        [data] = samples_for(algorithm, data=data)
        check_algorithm(algorithm)
        if loss is not None:
            scoring_loss(algorithm, loss, data)
        delta = number("failure_probability", failure_probability, above=0, below=1)
        generator(rng)
        run = describe(algorithm)
        dim = 0 if run.kind == "learner" else run.dimension(data)
        if run.kind in ("descent", "minimiser") and has_gradient(run.loss):
            run.starts(data, 1, np.random.default_rng(0))
        return cls(run, data, run.loss if loss is None else loss, dim, delta, rng)

    @property
    def n(self) -> int:
        """The sample size."""
        return len(self.data)

    @cached_property
    def domain(self) -> Domain | None:
        """A convex set that holds every output, if there is one."""
        return self.description.enclosure

    @cached_property
    def step_size(self) -> Any:
        """The constant step size, or an array of the size of each step."""
        return self.description.constant_step or self.description.step_sizes()

    @cached_property
    def model(self) -> Any:
        """One model, trained on first use."""
        rng = own_stream(self.rng)
        with seeded_globals(int(rng.integers(2**63))):
            return self.description.algorithm(copy_of(self.data), rng=rng)

    @cached_property
    def training_loss(self) -> float:
        """The mean over the sample of the loss that scores `model`."""
        require(self.scored is not None, "needs a loss that scores the model")
        return float(losses_of(self.scored, self.model, self.data).mean())

    @property
    def scores_training_loss(self) -> bool:
        """Whether the output is scored by the loss that trained it."""
        return self.scored == self.description.loss

    @staticmethod
    def require(holds: Any, message: str) -> None:
        """Raise `HypothesisError` with `message` unless `holds` is true throughout."""
        require(holds, message)

    def training(self, name: str, *, everywhere: bool = False) -> Any:
        """Return a constant of the training loss, on the domain or `everywhere`.

        `name` is a field of `losses.Constants`. If the loss lacks that constant, this
        raises `HypothesisError` and says what would supply it.
        """
        return self._constant(self.description.loss, name, everywhere)

    def scoring(self, name: str) -> Any:
        """Return a constant, on the domain, of the loss that scores the model."""
        return self._constant(self.scored, name, everywhere=False)

    def constants(self, loss: Any, *, everywhere: bool = False) -> Constants:
        """Return all the constants of either loss, with None for those it lacks."""
        require(
            isinstance(loss, BaseLoss),
            "needs the constants of the loss that scores the model, but loss is a "
            "plain function: declare them with Loss(...)",
        )
        return loss.constants(domain=None if everywhere else self.domain, dim=self.dim)

    @cached_property
    def _obstacle(self) -> str | None:
        """Why no theorem can use these losses on these data, if so."""
        losses = [self.description.loss]
        if not self.scores_training_loss:
            losses.append(self.scored)
        for loss in losses:
            if isinstance(loss, BaseLoss) and (outside := loss.violation(self.data)):
                return f"needs data within the loss's limits, but {outside}"
        if not getattr(self.scored, "per_example", True):
            return "needs a loss that scores one example at a time"
        return None

    def _constant(self, loss: Any, name: str, everywhere: bool) -> Any:
        one_of("name", name, MEANINGS)
        value = getattr(self.constants(loss, everywhere=everywhere), name)
        if value is None:
            where = " on the whole space" if everywhere and self.domain else ""
            lack = self._lack(loss, name, everywhere)
            raise HypothesisError(f"needs {MEANINGS[name]}{where}, but {lack}")
        return value

    def _lack(self, loss: BaseLoss, name: str, everywhere: bool) -> str:
        """Say that the loss lacks a constant, and what would supply it."""
        kind = type(loss).__name__
        if name == "loss_range" and hasattr(loss, "zero_one"):
            return f"{kind} is not bounded: pass its zero_one as the loss that scores"
        if isinstance(loss, Loss):
            return f"this {kind} declares no {name}"
        limited, remedies = copy.copy(loss), []
        for limit in "radius", "feature_norm", "target_bound":
            if vars(loss).get(limit, 0) is None:
                vars(limited)[limit] = 1.0
                remedies.append(f"its {limit}")
        if getattr(self.constants(limited, everywhere=everywhere), name) is None:
            remedies.append("a domain")
            if everywhere or getattr(limited.constants(domain=Ball(1)), name) is None:
                return f"{kind} does not promise that"
        return f"{kind} has no {name} without {' and '.join(remedies)}"
