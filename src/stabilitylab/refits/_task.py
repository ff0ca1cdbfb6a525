"""A learner, its data and its losses in one form, whatever form they came in."""

import numbers
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import learners, tables
from ..common.checks import Array, finite_array
from ..data import as_table, samples_for, takes_tables
from ..losses import BaseLoss
from ..losses.scoring import scoring_loss
from ..training.description import Description, describe
from ..training.seeding import seeded_globals
from ._halves import Fit, Halves


@dataclass(frozen=True, eq=False)
class Record:
    """All that is kept of one fit."""

    fit: Fit
    losses: np.ndarray  # (losses, rows and then test examples), in single precision.
    yes_or_no: np.ndarray  # (losses,): whether a loss gave truth values.
    predictions: np.ndarray  # At the test examples, or else at the rows set aside.


@dataclass(frozen=True, eq=False)
class Task:
    """Trains `learner` on rows of `data`, and scores it there and on `test`."""

    learner: Any
    data: Any
    test: Any
    losses: dict[str, Any]
    predict: Callable[[Any, Any], Any] | None

    @classmethod
    def of(
        cls, learner: Any, data: Any, target: Any, test: Any, loss: Any, predict: Any
    ) -> "Task":
        """Check the arguments of `refit`, and fill in the defaults."""
        if predict is not None and not callable(predict):
            raise ValueError(
                f"predict must be a function (model, examples), got {predict!r}"
            )
        if isinstance(loss, Mapping) and not loss:
            raise ValueError("loss must name at least one loss, got an empty dict")
        if hasattr(learner, "fit") and not callable(learner):
            learner = learners.with_default_loss(learner)
        data, test = _in_one_form(learner, data, target, test)

        named = loss if isinstance(loss, Mapping) else {None: loss}
        losses = {}
        for name, each in named.items():
            if isinstance(each, str) and takes_tables(learner):
                each = learners.from_sklearn(learner.estimator, loss=each).loss
            each = scoring_loss(learner, each, data, *([] if test is None else [test]))
            losses[_name_of(each) if name is None else str(name)] = each
        own = getattr(learner, "loss", None)
        default = own if isinstance(own, BaseLoss) else learner
        default_predict = getattr(default, "predictions", None)
        if takes_tables(learner) and not hasattr(learner.estimator, "predict"):
            default_predict = None
        return cls(learner, data, test, losses, predict or default_predict)

    @property
    def run(self) -> Description:
        """What is known of the learner."""
        return describe(self.learner)

    def fit_and_score(self, halves: Halves, fit: Fit) -> Record:
        """Train on the rows of `fit`. Whatever the learner draws, its seed decides."""
        seed, sample = halves.seed(fit), tables.take(self.data, halves.rows(fit))
        with seeded_globals(seed), _one_pytorch_thread():
            model = self.learner(sample, rng=np.random.default_rng(seed))
            return self.score(model, halves, fit)

    def score(self, model: Any, halves: Halves, fit: Fit) -> Record:
        """Return the model's losses everywhere, and its predictions where churn is."""
        with seeded_globals(halves.seed(fit) + 1):
            predictions = self._predictions(model, halves.set_aside(fit.pair))
            return Record(fit, *self._table_of_losses(model), predictions)

    def _table_of_losses(self, model: Any) -> tuple[np.ndarray, np.ndarray]:
        parts = [self.data] if self.test is None else [self.data, self.test]
        losses = [
            np.concatenate([_losses(name, loss, model, part) for part in parts])
            for name, loss in self.losses.items()
        ]
        with np.errstate(over="ignore"):
            table = np.array(losses, dtype=np.float32)
        finite_array("the losses, in single precision,", table.T)
        return table, np.array([each.dtype == bool for each in losses])

    def _predictions(self, model: Any, aside: np.ndarray) -> np.ndarray:
        if self.predict is None:
            return np.empty(0)
        if self.test is None:
            examples = tables.take(self.data, aside)
        else:
            examples = tables.copy_of(self.test)
        found = _as_numpy(self.predict(model, examples))
        count = tables.row_count(examples)
        if found.shape[:1] != (count,):
            raise ValueError(
                f"predict(model, examples) must give one prediction for each of the "
                f"{count} examples, got shape {found.shape}"
            )
        if found.dtype.kind == "f":
            return finite_array("predict(model, examples)", found).copy()
        return found.copy() if found.dtype.kind in "biu" else found.astype(str)


def _in_one_form(learner: Any, data: Any, target: Any, test: Any) -> tuple[Any, Any]:
    """Put a table's target last, and give `test` the columns of `data`."""
    tables.row_count(data)
    is_ours = describe(learner).kind != "learner"
    data, test = (
        None if each is None else _table_or_not(each, is_ours) for each in (data, test)
    )
    if not (tables.is_frame(data) or (isinstance(data, np.ndarray) and data.ndim == 2)):
        if target is not None or (takes_tables(learner) and not tables.is_pair(data)):
            raise ValueError(
                "data must be a table to have a target, and for an estimator a table "
                f"or a pair (X, y), got {type(data).__name__} and target = {target!r}"
            )
        if test is not None and tables.row_count(test, "test") == 0:
            raise ValueError("test must hold at least one example, got none")
        return data, test
    if test is not None:
        test = tables.with_target_last(tables.like(data, test, "test"), target)
    data = tables.with_target_last(data, target)
    if is_ours:
        data, test = (
            None if each is None else samples_for(learner, data=each)[0]
            for each in (data, test)
        )
    return data, test


def _table_or_not(data: Any, is_ours: bool) -> Any:
    """Make numbers in lists a table, and a pair too for the library's algorithms."""
    if tables.is_pair(data):
        return np.column_stack(data) if is_ours else data
    if isinstance(data, np.ndarray):
        is_column = data.ndim == 1 and data.dtype.kind in "biuf"
        return data[:, None] if is_column else data
    if isinstance(data, list | tuple | range):
        rows = (row if isinstance(row, list | tuple) else [row] for row in data)
        if all(isinstance(cell, numbers.Real) for row in rows for cell in row):
            return as_table(data)
    return data


def _losses(name: str, loss: Any, model: Any, examples: Any) -> np.ndarray:
    values = _as_numpy(loss(model, tables.copy_of(examples)))
    if values.shape != (count := tables.row_count(examples),):
        raise ValueError(
            f"the loss {name!r} must give one number for each example, shape "
            f"({count},), got {values.shape}"
        )
    checked: Array = finite_array(f"the loss {name!r}", values)
    return values if values.dtype == bool else checked


def _as_numpy(values: Any) -> np.ndarray:
    """Return an array, also of a PyTorch tensor on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values
    return np.asarray(values)


def _name_of(loss: Any) -> str:
    name = getattr(loss, "words", None) or getattr(loss, "__name__", "loss")
    return name if name != "<lambda>" else "loss"


@contextmanager
def _one_pytorch_thread() -> Iterator[None]:
    """Keep PyTorch's rounding the same, however many workers share the cores."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
