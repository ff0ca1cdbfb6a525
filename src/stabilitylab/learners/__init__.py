"""Learners from outside the library.

A *learner* is any function ``learner(data, *, rng) -> model``. It is scored by a
function ``loss(model, examples)`` that gives one number for each example.
A learner whose model depends on its sample alone may say so with the attribute
``deterministic = True``, and is then measured exactly, with one fit a sample. It is
given arrays of floats, unless it asks for the user's own with ``takes_tables = True``.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Rng, flag, generator, one_of
from ..losses import BaseLoss
from ..training.seeding import seeded_globals
from ._losses import METHODS, _NamedLoss, _squared_error, split
from ._seeds import frozen_parts, promised_determinism, seeded_clone

# Not the lock of a measurement, whose learner may wait for threads that fit estimators.
_TURNS = threading.RLock()


def from_sklearn(
    estimator: Any,
    *,
    loss: str | Callable[[Any, Any], ArrayLike],
    deterministic: bool | None = None,
) -> "_SklearnLearner":
    """Make a learner from a scikit-learn estimator or pipeline.

    The learner fits a fresh clone to the rows (x, y) of a sample. It sets every
    `random_state` from its `rng`, in splitters and grids too, so the two fits of a
    pair share their seeds. It seeds the global generators of NumPy, Python and PyTorch
    too, for code of your own inside the estimator.

    The sample is an array, or a DataFrame of pandas or Polars, with the target last.
    Its rows reach the estimator and the loss as they are, with their types, text,
    categories and missing values.

    Resampling can leave one class alone. Under "zero_one" or "brier", a classifier that
    refuses such a sample is taken to predict that class.

    Parameters
    ----------
    estimator : scikit-learn estimator
        It is cloned, and never fitted itself.
    loss : {"zero_one", "squared", "absolute", "brier", "hinge", "logistic"} or callable
        How a fitted model is scored. The first three use ``predict``, and
        "squared" is half the squared error. "brier" is half the squared distance of
        ``predict_proba`` from the truth, and lies in [0, 1]. "hinge" and "logistic" use
        ``decision_function``, read in the order of ``classes_``. With more than two
        classes they are Crammer and Singer's hinge and the softmax cross-entropy.
        A function ``loss(model, examples)`` returns shape (m,).
    deterministic : bool, optional
        Whether the sample alone decides the fit, so that measurements are exact. By
        default, true if every part is scikit-learn's own and has no `random_state`, or
        is frozen with a fixed one.

    Returns
    -------
    learner
        ``learner(data, rng=)`` is a fitted model, and
        ``learner.loss(model, examples)`` its losses, of shape (m,).

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> learner = from_sklearn(KNeighborsClassifier(1), loss="zero_one")
    >>> model = learner([[0.0, -1], [1.0, 1]], rng=0)
    >>> learner.loss(model, [[0.2, -1], [0.4, 1]])
    array([0., 1.])
    """
    from sklearn.base import BaseEstimator, clone, is_regressor

    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise ValueError(
            "estimator must be a scikit-learn estimator such as Ridge(), "
            f"got {estimator!r}"
        )
    if isinstance(loss, BaseLoss | type):
        raise ValueError(
            f"loss must be one of {list(METHODS)} or a function (model, examples), got "
            f"{loss!r}: the library's own losses score weights, not estimators"
        )
    regresses = isinstance(estimator, BaseEstimator) and is_regressor(estimator)
    if loss == "zero_one" and regresses:
        raise ValueError(
            f"loss='zero_one' needs a classifier, got {estimator!r}, whose every "
            "prediction would count as wrong: use 'squared' or 'absolute'"
        )
    if not callable(loss):
        loss = _NamedLoss(one_of("loss", loss, METHODS))
        if not hasattr(estimator, METHODS[loss.name]):
            raise ValueError(
                f"loss={loss.name!r} needs the method {METHODS[loss.name]}, "
                f"which {estimator!r} lacks: choose another loss"
            )
    estimator = clone(estimator)
    if deterministic is None:
        return _SklearnLearner(estimator, loss, promised_determinism(estimator))
    return _SklearnLearner(estimator, loss, flag("deterministic", deterministic))


def with_default_loss(estimator: Any) -> "_SklearnLearner":
    """Make a learner that is scored by its 0-1 error, or by its squared error."""
    from sklearn.base import is_classifier

    return from_sklearn(
        estimator, loss="zero_one" if is_classifier(estimator) else _squared_error
    )


@dataclass(frozen=True, eq=False)
class _SklearnLearner:
    estimator: Any
    loss: Callable[[Any, Any], ArrayLike]
    deterministic: bool | None

    takes_tables: ClassVar[bool] = True

    @property
    def fixed_parts(self) -> tuple[str, ...]:
        """Words for the parts that were fitted elsewhere."""
        frozen = frozen_parts(self.estimator)
        return tuple(f"the frozen {type(part).__name__}" for part in frozen)

    def predictions(self, model: Any, examples: Any) -> np.ndarray:
        """Return a fitted model's predictions: floats, unless they are classes."""
        from sklearn.base import is_classifier

        found = np.asarray(model.predict(split(examples, "examples")[0]))
        if not is_classifier(self.estimator):
            return found.astype(float)
        return found.astype(int) if found.dtype.kind == "f" else found

    def __call__(self, data: Any, *, rng: Rng = None) -> Any:
        from sklearn.base import is_classifier
        from sklearn.dummy import DummyClassifier

        (x, y), rng = split(data, "data"), generator(rng)
        model = seeded_clone(self.estimator, rng)
        try:
            with seeded_globals(int(rng.integers(2**63)), _TURNS):
                return model.fit(x, y)
        except ValueError as error:
            labels = set(np.asarray(y).ravel().tolist())
            if len(labels) > 1 or not is_classifier(self.estimator):
                raise
            if self.loss in (_NamedLoss("zero_one"), _NamedLoss("brier")):
                return DummyClassifier().fit(x, y)
            raise ValueError(
                f"{self.estimator!r} met a sample whose labels are all "
                f"{labels.pop()!r}, as resampling or a flipped label can give: use "
                "more examples of the rarer class, or loss='zero_one'"
            ) from error
