"""The hypotheses of the heat bound on the data and the loss, and the bound itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import bounds
from ..common.checks import Array, HypothesisError, number
from ..losses.base import BaseLoss
from ..losses.scoring import losses_of


def require_distinct(data: Array) -> None:
    """Refuse repeated rows, which may be copies and not independent examples."""
    if repeats := len(data) - len({row.tobytes() for row in data + 0.0}):
        raise HypothesisError(
            f"the heat bound needs independent examples, but {repeats:,} of the "
            f"{len(data):,} rows of data repeat another. If you copied or resampled "
            "them, remove the copies. If each was drawn afresh, certify takes "
            "independent_draws=True"
        )


@dataclass(frozen=True, eq=False)
class Scoring:
    """A loss in [0, 1] on a sample, and a failure probability that `choices` share."""

    loss: Any
    data: Array
    failure_probability: float
    choices: int

    @classmethod
    def of(
        cls,
        trained: BaseLoss,
        loss: Any,
        data: Array,
        failure_probability: float,
        choices: int,
    ) -> "Scoring":
        """Take `loss`, or the default for `trained`, if it declares a range of 1."""
        delta = number("failure_probability", failure_probability, above=0, below=1)
        loss = getattr(trained, "zero_one", trained) if loss is None else loss
        if not callable(loss) or isinstance(loss, type):
            raise ValueError(
                f"loss must be a function (weights, examples), got {loss!r}"
            )
        if not getattr(loss, "per_example", True):
            raise HypothesisError(
                "the heat bound needs a model that scores each example alone, but this "
                "one mixes them, as batch normalisation does"
            )
        size = getattr(loss, "loss_range", None)
        if size is None or size > 1:
            raise HypothesisError(
                "the heat bound needs a scoring loss with values in [0, 1] on every "
                f"example, seen or not, but {loss!r} has loss_range = {size}: pass "
                "as loss one that declares a loss_range of at most 1"
            )
        if isinstance(loss, BaseLoss) and (outside := loss.violation(data)):
            raise HypothesisError(f"the heat bound needs the loss's range: {outside}")
        return cls(loss, data, delta, choices)

    def error(self, weights: Array) -> float:
        """Return the training error of one model."""
        values = losses_of(self.loss, weights, self.data)
        if np.any((values < 0) | (values > 1)):
            raise HypothesisError(
                "the heat bound needs a scoring loss with values in [0, 1], but loss "
                f"gave values from {values.min():g} to {values.max():g}"
            )
        return float(values.mean())

    def bound(self, training_error: Any, heat: Any) -> Any:
        """Return the bound on the test error."""
        return bounds.heat(
            training_error=training_error,
            heat=heat,
            n=len(self.data),
            failure_probability=self.failure_probability / self.choices,
        ).value
