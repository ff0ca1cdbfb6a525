"""What JAX or PyTorch does for us, and the check that we run a model as written."""

import importlib
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ..common.checks import Array

_ROWS = 8


class Framework(ABC):
    """A model in its own precision and on its own device.

    Arrays come and go as NumPy's float64, in the shapes of `BaseLoss`.

    Attributes
    ----------
    parameters : list of ndarray
        The values that the trained arrays came with.
    classes : int or None
        The number of classes, if the model scores classes.
    rounding : float
        The machine epsilon of the coarsest of those arrays.
    vectorised : bool
        Whether runs and examples are computed at once, or else in a loop.
    """

    name: str
    parameters: list[Array]
    classes: int | None
    rounding: float
    fixed_parts: tuple[str, ...]
    vectorised: bool = True
    draws_at_random: bool = False
    _checked_columns: int | None = None

    @property
    def initial(self) -> Array:
        """The weights that the model came with, of shape (dim,)."""
        return np.concatenate([part.ravel() for part in self.parameters])

    @abstractmethod
    def unflatten(self, weights: Array) -> Any:
        """Return one model in the framework's own form."""

    @abstractmethod
    def values(self, w: Array, z: Array) -> Array:
        """Return the losses."""

    @abstractmethod
    def gradient(self, w: Array, z: Array, clip: float | None) -> Array:
        """Return the mean gradient, or the mean of the clipped ones."""

    @abstractmethod
    def scores(self, w: Array, x: Array) -> Array:
        """Return the scores of the classes, of shape (runs, k, classes)."""

    @abstractmethod
    def _inspect(self, batch: Array) -> None:
        """Refuse, by its cause, a model under which an example has no loss."""

    @abstractmethod
    def _as_written(self, batch: Array) -> tuple[float, Array]:
        """Return the initial mean loss and flat gradient, as the author would."""

    def check(self, data: Array) -> None:
        """Compare us with the framework on some rows, and loop if vectorising fails."""
        if data.shape[1] == self._checked_columns:
            return
        batch = data[np.linspace(0, len(data) - 1, _ROWS).astype(int)]
        varied = len(np.unique(batch[:, :-1], axis=0)) > 1
        if self.classes:  # A sample may lack the class that a criterion treats apart.
            batch = np.resize(batch, (max(_ROWS, self.classes), batch.shape[1]))
            batch[:, -1] = np.arange(len(batch)) % self.classes
        self._try_out(batch)
        if varied:
            self._checked_columns = data.shape[1]

    def _try_out(self, batch: Array) -> None:
        self._inspect(batch)
        try:
            self.vectorised = True
            self._compare(batch)
        except Exception:  # A framework has many ways to say that it cannot vectorise.
            self.vectorised = False
            self._compare(batch)

    def _compare(self, batch: Array) -> None:
        w, z = self.initial[None], batch[None]
        loss, gradient = self._as_written(batch)
        for what, ours, theirs in [
            ("gradient", self.gradient(w, z, None)[0], gradient),
            ("mean loss", self.values(w, z).mean(), loss),
        ]:
            if not self._agree(ours, theirs):
                raise ValueError(
                    f"the model of {self.name} must give the same {what} whenever it "
                    f"is called with the same weights and examples, but gave "
                    f"{_text(theirs)} and then {_text(ours)}: it keeps a state, or "
                    "draws from a generator of its own"
                )

    def _agree(self, ours: Any, theirs: Any) -> bool:
        """Say whether two results share at least half of the model's digits."""
        size = np.abs(theirs).max(where=np.isfinite(theirs), initial=self.rounding)
        return np.allclose(ours, theirs, 0, self.rounding**0.5 * size, equal_nan=True)


def optional_module(name: str) -> Any:
    """Import a package that only an extra of the same name installs."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        raise ModuleNotFoundError(
            f"this needs {name}, which is optional: run `pip install {name}`", name=name
        ) from None


def _text(values: Any) -> str:
    return np.array2string(np.asarray(values), precision=5, threshold=4, edgeitems=2)
