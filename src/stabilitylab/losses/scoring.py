"""Score models with a loss of the library or any function ``loss(model, examples)``."""

import inspect
from typing import Any

import numpy as np

from ..common.checks import Array, finite_array
from ..tables import Table, copy_of
from .base import BaseLoss


def check_algorithm(algorithm: Any) -> None:
    """Refuse anything that cannot be called on a sample."""
    if not callable(algorithm) or isinstance(algorithm, type):
        raise ValueError(
            "algorithm must be ERM(...), SGD(...), SGLD(...), Gibbs(...), a function "
            f"(data, *, rng) or from_sklearn(estimator, loss=...), got {algorithm!r}"
        )
    try:
        inspect.signature(algorithm).bind(None, rng=None)
    except TypeError:
        raise ValueError(
            "algorithm must take the arguments (data, *, rng), even if it draws "
            f"nothing, got {algorithm!r}"
        ) from None
    except ValueError:  # A compiled function may not show its signature.
        pass


def scoring_loss(algorithm: Any, loss: Any, *samples: Table) -> Any:
    """Return the scoring loss, once it and the algorithm's own accept the samples."""
    check_algorithm(algorithm)
    own = getattr(algorithm, "loss", None)
    loss = own if loss is None else loss
    if not callable(loss) or isinstance(loss, type):
        raise ValueError(
            f"loss must be a function (model, examples) that scores {algorithm!r}, "
            f"got {loss!r}"
        )
    built_in = [each for each in (own, loss) if isinstance(each, BaseLoss)]
    dimensions = {each.dimension(sample) for each in built_in for sample in samples}
    if len(dimensions) > 1:
        raise ValueError(
            f"loss must take as many weights as the algorithm's {own!r}, got {loss!r}"
        )
    return loss


def losses_of(loss: Any, model: Any, examples: Table) -> Array:
    """Return one model's losses, checked to be one finite number for each example."""
    values = finite_array("loss(model, examples)", loss(model, copy_of(examples)))
    if values.shape != (len(examples),):
        raise ValueError(
            "loss(model, examples) must give one number for each example, shape "
            f"({len(examples)},), got {values.shape}"
        )
    return values


def losses_of_many(loss: Any, weights: Array, examples: Array) -> Array:
    """Map weights (runs, dim) and examples (runs or 1, m, columns) to (runs, m)."""
    if isinstance(loss, BaseLoss):
        with np.errstate(over="ignore", invalid="ignore"):
            return finite_array("the losses", loss.values(weights, examples))
    each = np.broadcast_to(examples, (len(weights), *examples.shape[1:]))
    return np.array(
        [losses_of(loss, w.copy(), z) for w, z in zip(weights, each, strict=True)]
    )
