"""The training loss as the dynamics sees it: in standardised weights, on some rows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..common.checks import Array, finite_array, integer, number
from ..gaussian import Gaussian
from ..losses import Network
from ..losses.base import BaseLoss, has_formulas_of
from ..losses.gradient_check import check_gradient
from ._plan import require_no_memory
from .dynamics import Stage

_FRICTION = 0.7
_ROWS_A_UNIT = 16  # Rows read for each unit of inverse temperature times typical loss.
_FEWEST_ROWS = 128
_ROWS_A_DOUBLING = 16  # The rows in use grow by steps of about 4%.

_Function = Callable[[Array], Array]


class Landscape:
    """Makes the stages of a run.

    While it is hot, a step reads only the first ``subsample * inverse_temperature``
    rows, in an order fixed beforehand. With `batch_size` it reads a fresh batch.
    """

    def __init__(
        self,
        loss: BaseLoss,
        data: Array,
        prior: Gaussian,
        rng: np.random.Generator,
        metropolis: bool,
        *,
        friction: Any,
        masses: Any,
        subsample: Any,
        batch_size: Any,
    ) -> None:
        draws = prior(8, rng)
        check_gradient(loss, draws[0], data)
        require_no_memory(loss, draws, data)
        self.loss, self.prior, self.n, self._rng = loss, prior, len(data), rng
        # The spread of the losses under the prior.
        self.unit = float(loss(draws, rng.choice(data, 256)).std()) or 1.0
        masses = finite_array("masses", 1 if masses is None else masses)
        if masses.shape not in [(), (prior.dim,)] or masses.min() <= 0:
            raise ValueError(
                f"masses must be a number or {prior.dim} numbers, all above 0, got "
                f"shape {masses.shape} with least entry {masses.min(initial=np.inf):g}"
            )
        self._speeds = 1 / np.sqrt(masses)
        friction = _FRICTION if friction is None else friction
        self.friction = number("friction", friction, above=0, infinite=True)
        if subsample is None:  # A Metropolis run keeps to one training loss throughout.
            subsample = math.inf if metropolis else _ROWS_A_UNIT * self.unit
        self.subsample = number("subsample", subsample, above=0, infinite=True)
        if batch_size is not None:
            batch_size = integer("batch_size", batch_size, at_most=self.n)
        self.batch_size = batch_size
        self._mean, self._scale = np.asarray(prior.mean), np.asarray(prior.scale)
        # Any force gives a valid bound, so a network's may be in single precision.
        quick = has_formulas_of(loss, Network)
        self._data = rng.permutation(data).astype(np.float32 if quick else float)
        self._count = 0
        self._functions: tuple[_Function, _Function]

    def weights(self, standardised: Array) -> Array:
        """Return the model's own weights."""
        return self._mean + self._scale * standardised

    def standardised(self, weights: Array) -> Array:
        """Return the weights in units in which the prior is N(0, I)."""
        return (weights - self._mean) / self._scale

    def stage(self, inverse_temperature: float, step_size: float) -> Stage:
        """Return the next stage of a run."""
        if self.batch_size is not None:
            rows = self._rng.choice(self.n, self.batch_size, replace=False)
            self._functions = self._on(self._data[rows])
        elif (count := self._rows(inverse_temperature)) != self._count:
            self._count, self._functions = count, self._on(self._data[:count])
        memory = math.exp(-self.friction * step_size) if step_size else 1.0
        angle = step_size * self._speeds
        return Stage(*self._functions, inverse_temperature, angle, memory)

    def _rows(self, inverse_temperature: float) -> int:
        wanted = max(_FEWEST_ROWS, self.subsample * inverse_temperature)
        if self.subsample == math.inf or wanted >= self.n:
            return self.n
        level = math.ceil(_ROWS_A_DOUBLING * math.log2(wanted)) / _ROWS_A_DOUBLING
        return min(self.n, math.ceil(2**level))

    def _on(self, rows: Array) -> tuple[_Function, _Function]:
        gradient = self.loss.batch_gradient(rows)

        def force(w: Array) -> Array:
            slope = gradient(self.weights(w).astype(rows.dtype), None)
            return -self._scale * slope.astype(float)

        def energy(w: Array) -> Array:
            losses = self.loss.values(self.weights(w).astype(rows.dtype), rows[None])
            return losses.mean(axis=1, dtype=float)

        return _remembered(force), _remembered(energy)


def _remembered(function: _Function) -> _Function:
    """Keep the last two results, since a step begins at one end of the step before."""
    kept: list[tuple[Array, Array]] = []

    def recall(w: Array) -> Array:
        result = next((old for point, old in kept if np.array_equal(point, w)), None)
        result = function(w) if result is None else result
        kept[:] = [(w, result), *kept[:1]]
        return result

    return recall
