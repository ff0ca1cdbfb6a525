"""What every classifier offers: predictions and the 0-1 loss."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array, finite_array
from ..data import as_sample
from .base import BaseLoss, Constants


class Classifier(BaseLoss):
    """A loss for rows (x, class index), with `dim` weights and `classes` classes."""

    classes: int

    @property
    @abstractmethod
    def dim(self) -> int:
        """The number of weights."""

    @abstractmethod
    def _scores(self, w: Array, x: Array) -> Array:
        """Map w (runs, dim) and x (runs or 1, k, features) to (runs, classes, k)."""

    @property
    def zero_one(self) -> BaseLoss:
        """The loss that is 1 where `predict` is wrong and 0 elsewhere, for scoring."""
        return _Mistakes(self)

    def predict(self, weights: ArrayLike, X: ArrayLike) -> np.ndarray:
        """Return the class with the highest score, the first of them in a tie.

        `X` has shape (m, features), with no labels. The result has shape (m,) for
        `weights` of shape (dim,), and (runs, m) for `weights` of shape (runs, dim).
        """
        w, x = finite_array("weights", weights), as_sample(X, "X")
        if w.ndim not in (1, 2) or w.shape[-1] != self.dim:
            raise ValueError(
                f"weights must have shape ({self.dim},) or (runs, {self.dim}), "
                f"got {w.shape}"
            )
        try:
            self.dimension(np.column_stack([x[:4], np.zeros(len(x[:4]))]))
        except ValueError as error:
            raise ValueError(
                "X must have a row for each example and a column for each feature, "
                f"with no labels, got shape {np.shape(X)}"
            ) from error
        guesses = self._guesses(np.atleast_2d(w), x[None])
        return guesses if w.ndim == 2 else guesses[0]

    def predictions(self, weights: Array, examples: Array) -> np.ndarray:
        """Return `predict` for examples that still have their labels."""
        return self._guesses(weights[None], examples[None, :, :-1])[0]

    def _check_labels(self, data: Array) -> None:
        labels = data[:, -1]
        wrong = np.flatnonzero(labels != self._nearest_classes(labels))
        if len(wrong):
            raise ValueError(
                f"a model with classes={self.classes} needs labels 0 to "
                f"{self.classes - 1} in the last column, got {labels[wrong[0]]:g} in "
                f"row {wrong[0]}: use multiclass(X, y)"
            )

    def project_examples(self, examples: ArrayLike) -> Array:
        z = as_sample(examples, "examples")
        return np.hstack([z[:, :-1], self._nearest_classes(z[:, -1:])])

    def _nearest_classes(self, labels: Array) -> Array:
        return np.clip(np.rint(labels), 0, self.classes - 1)

    def _guesses(self, w: Array, x: Array) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            scores = self._scores(w, x)
        finite_array("the highest scores of the classes", scores.max(axis=1))
        return scores.argmax(axis=1)


def refuse_zero_start(starts: Array) -> None:
    """Refuse to start a model with hidden units at 0, where their gradient is 0."""
    if not starts.any(axis=1).all():
        raise ValueError(
            "initial must not be 0 for a network with a hidden layer, whose units "
            "would never move without noise: pass initial=network.initial"
        )


@dataclass(frozen=True, repr=False)
class _Mistakes(BaseLoss):
    """The 0-1 loss of a classifier."""

    model: Classifier

    _has_gradient = False

    def __repr__(self) -> str:
        return f"{self.model!r}.zero_one"

    @property
    def classes(self) -> int:
        return self.model.classes

    @property
    def per_example(self) -> bool:  # type: ignore[override]
        return self.model.per_example

    @property
    def deterministic(self) -> bool:  # type: ignore[override]
        return self.model.deterministic

    @property
    def fixed_parts(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.model.fixed_parts

    def values(self, w: Array, z: Array) -> Array:
        return (self.model._guesses(w, z[..., :-1]) != z[..., -1]).astype(float)

    def mean_gradient(self, w: Array, z: Array) -> Array:
        raise ValueError(
            "loss zero_one has no gradient: train on the model itself, and pass its "
            "zero_one as the loss= of a measurement"
        )

    def dimension(self, data: Array) -> int:
        return self.model.dimension(data)

    def project_examples(self, examples: ArrayLike) -> Array:
        return self.model.project_examples(examples)

    def declared_constants(self, reach: float) -> Constants:
        return Constants(loss_range=1.0)
