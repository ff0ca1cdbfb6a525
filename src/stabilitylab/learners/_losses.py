"""The named losses that score a fitted scikit-learn model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from .. import tables
from ..common.checks import Array, finite_array
from ..data import as_table

# A store of refits knows a loss by the name of its class or function: keep those.


def _squared_error(model: Any, examples: Any) -> Array:
    return 2 * _NamedLoss("squared")(model, examples)


_squared_error.words = "squared error"  # type: ignore[attr-defined]

METHODS = {
    "zero_one": "predict",
    "squared": "predict",
    "absolute": "predict",
    "brier": "predict_proba",
    "hinge": "decision_function",
    "logistic": "decision_function",
}


@dataclass(frozen=True)
class _NamedLoss:
    name: str

    @property
    def loss_range(self) -> float | None:
        """The most by which two losses can differ, if there is a limit."""
        return 1.0 if self.name in ("zero_one", "brier") else None

    @property
    def words(self) -> str:
        """What a sentence calls the loss."""
        special = {"zero_one": "0-1 error", "squared": "half squared error"}
        return special.get(self.name, f"{self.name} loss")

    def __call__(self, model: Any, examples: Any) -> Array:
        method = METHODS[self.name]
        x, y = split(_in_fitted_order(model, examples), "examples")
        output, y = getattr(model, method)(x), np.asarray(y)
        if self.name == "zero_one":
            guess = np.asarray(output)
            if guess.dtype.kind == "f":
                finite_array("the model's predict", guess)
            return (guess.reshape(y.shape) != y).astype(float)
        output = finite_array(f"the model's {method}", output)
        if self.name == "brier":  # A class that the model never met has no chance.
            right = (output * (y.reshape(-1, 1) == model.classes_)).sum(axis=1)
            return np.clip((1 - 2 * right + (output**2).sum(axis=1)) / 2, 0, 1)
        if method == "predict":
            target = finite_array(f"the target of loss={self.name!r}", y)
            error = output.reshape(y.shape) - target
            return error**2 / 2 if self.name == "squared" else np.abs(error)
        leads = self._leads(model, output, y)
        if self.name == "hinge":
            return np.maximum(0, 1 - leads.min(axis=1))
        return np.logaddexp(0, logsumexp(-leads, axis=1))

    def _leads(self, model: Any, scores: Array, y: np.ndarray) -> Array:
        """Return how far the true class scores above each other, (m, classes - 1)."""
        classes = list(getattr(model, "classes_", [-1, 1]))
        places = {label: place for place, label in enumerate(classes)}
        # A model that met one class has one score, which points away from that class.
        unmet = 1 if len(classes) == 1 else -1
        true = np.array([places.get(label, unmet) for label in y.tolist()])
        if true.min() < 0:
            raise ValueError(
                f"loss={self.name!r} needs labels among the model's classes, "
                f"{np.array(classes).tolist()}, got {y.tolist()[true.argmin()]!r} in "
                f"row {true.argmin()}: if resampling left that class out, use more "
                "examples of it, or loss='zero_one'"
            )
        if len(classes) <= 2 and scores.size == len(y):
            scores = np.column_stack([np.zeros(len(y)), scores.ravel()])
        elif _scores_pairs(model):
            return _leads_in_pairs(scores, true, len(classes))
        if scores.shape != (len(y), max(len(classes), 2)):
            raise ValueError(
                f"loss={self.name!r} needs one score for each of the {len(classes)} "
                f"classes, but decision_function gave shape {scores.shape}"
            )
        own = np.arange(scores.shape[1]) == true[:, None]
        return scores[own][:, None] - scores[~own].reshape(len(y), -1)


def _scores_pairs(model: Any) -> bool:
    """Say whether the last step scores each pair of classes, as an SVC may."""
    for name in "best_estimator_", "final_estimator_", "_final_estimator", "estimator_":
        if hasattr(model, name):
            return _scores_pairs(getattr(model, name))
    return getattr(model, "decision_function_shape", None) == "ovo"


def _leads_in_pairs(scores: Array, true: np.ndarray, classes: int) -> Array:
    """Read the leads off scores for the pairs (0, 1), (0, 2), ..., (1, 2), ..."""
    first, second = np.triu_indices(classes, 1)
    signs = (first == true[:, None]) * 1 - (second == true[:, None])
    return (signs * scores)[signs != 0].reshape(len(true), -1)


def split(sample: Any, name: str) -> tuple[Any, Any]:
    """Return X and y, of a table or a pair, as copies that an estimator may change."""
    sample = sample if tables.is_pair(sample) else as_table(sample, name)
    return tables.features_and_target(tables.copy_of(sample), name=name)


def _in_fitted_order(model: Any, examples: Any) -> Any:
    """Order a frame's columns as the model met them, with the target last."""
    names = list(getattr(model, "feature_names_in_", []))
    if names and tables.is_frame(examples):
        others = [each for each in tables.column_names(examples) if each not in names]
        if len(others) == 1:
            return tables.aligned(examples, names + others, "examples")
    return examples
