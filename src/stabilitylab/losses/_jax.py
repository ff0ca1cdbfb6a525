"""A JAX function as a loss. JAX is imported only when one is made."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from ..common.checks import Array, finite_array, integer
from ._adapter import Model, as_loss
from ._framework import Framework, optional_module


def from_jax(
    function: Callable[..., Any], parameters: Any, *, classes: int | None = None
) -> Model:
    """Make a loss from a JAX function of one example.

    The function runs as you would run it: in the precision of its parameters, on their
    device, and with ``jax_enable_x64`` as it is now. Before first use, our loss and
    gradient are compared with JAX's own. A function that cannot be compiled, such as
    one with an ``if`` on the data, is run example by example.

    Parameters
    ----------
    function : callable
        The loss of one example, as ``function(parameters, x, y)``, or as
        ``function(parameters, example)`` for the whole row. With `classes`, it is
        ``function(parameters, x)``, the scores of the classes, and the loss is their
        cross-entropy.
    parameters : pytree of arrays
        Initial values, which also give the shapes.
    classes : int, optional
        The number of classes, for rows (x, class index).

    Returns
    -------
    loss
        Its weights are one flat vector. It has `dim`, the flat `initial`, the `priors`
        that `certify` tries, and ``unflatten(weights)``. With `classes` it has
        `predict` and `zero_one`, as a `Network` does.

    Examples
    --------
    A small convolutional network on the digits:

    >>> import jax, stabilitylab as sl
    >>> def scores(p, x):
    ...     maps = jax.lax.conv(x.reshape(1, 1, 8, 8), p["filters"], (2, 2), "VALID")
    ...     return p["dense"] @ jax.numpy.tanh(maps).ravel()
    >>> draw, split = np.random.default_rng(0).normal, sl.datasets.ten_digits()
    >>> start = {"filters": draw(size=(4, 1, 4, 4)), "dense": draw(size=(10, 36)) / 6}
    >>> net = from_jax(scores, start, classes=10)
    >>> sgd = sl.SGD(net, step_size=1, steps=300, batch_size=32, initial=net.initial)
    >>> bool(net.zero_one(sgd(split.train, rng=0), split.test).mean() < 0.12)
    True
    """
    if classes is not None:
        classes = integer("classes", classes, at_least=2)
    return as_loss(_Jax(function, parameters, classes))


class _Jax(Framework):
    name = "from_jax"
    fixed_parts = ("any arrays inside the function",)

    def __init__(
        self, function: Callable[..., Any], parameters: Any, classes: int | None
    ) -> None:
        jax = optional_module("jax")
        leaves, self._tree = jax.tree.flatten(parameters)
        self.parameters = [finite_array("parameters", _wide(leaf)) for leaf in leaves]
        if not leaves:
            raise ValueError(f"parameters must hold some arrays, got {parameters!r}")
        # Times 1.0, whole numbers become floats and floats keep their precision.
        arrays = [jax.numpy.asarray(leaf) * 1.0 for leaf in leaves]
        self._types = [array.dtype for array in arrays]
        self.rounding = max(float(jax.numpy.finfo(each).eps) for each in self._types)
        device = next(iter(arrays[0].devices()))
        self._platform, self._device = device.platform, device.id
        self._x64 = jax.config.jax_enable_x64
        self._function, self.classes = function, classes
        self._takes_row = _takes(function, 2)
        if not (self._takes_row or (classes is None and _takes(function, 3))):
            raise ValueError(
                "function must take (parameters, x, y) or (parameters, example), or "
                f"with classes (parameters, x), got {function!r}"
            )
        self._compiled: dict[str, Callable[..., Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": {}}

    def unflatten(self, weights: Any) -> Any:
        parts = []
        for like, dtype in zip(self.parameters, self._types, strict=True):
            parts.append(weights[: like.size].reshape(like.shape).astype(dtype))
            weights = weights[like.size :]
        return self._tree.unflatten(parts)

    def values(self, w: Array, z: Array) -> Array:
        return self._for_runs(self._values, w, z)

    def gradient(self, w: Array, z: Array, clip: float | None) -> Array:
        if clip is None:
            return self._for_runs(self._gradient, w, z)
        return self._for_runs(self._clipped, w, z, clip)

    def scores(self, w: Array, x: Array) -> Array:
        return self._for_runs(self._scores, w, x)

    def _inspect(self, batch: Array) -> None:
        jnp = optional_module("jax").numpy
        shape = (self.classes,) if self.classes else ()
        with self._settings():
            start = self.unflatten(jnp.asarray(self.initial))
            got = jnp.shape(self._output(start, jnp.asarray(batch[0])))
        if got != shape:
            raise ValueError(
                f"function must return shape {shape} for one example, got {got}: it is "
                "one loss, or with classes= one score for each class"
            )

    def _as_written(self, batch: Array) -> tuple[float, Array]:
        jax = optional_module("jax")
        with self._settings():
            start = jax.tree.map(jax.numpy.asarray, self.unflatten(self.initial))
            each = [
                jax.value_and_grad(self._loss)(start, jax.numpy.asarray(row))
                for row in batch
            ]
            slopes = [_wide(_flat(slope)) for _, slope in each]
        return sum(float(loss) for loss, _ in each) / len(each), np.mean(slopes, axis=0)

    # The formulas for one run.

    def _output(self, parameters: Any, row: Any) -> Any:
        if self.classes:
            return self._function(parameters, row[:-1])
        if self._takes_row:
            return self._function(parameters, row)
        return self._function(parameters, row[:-1], row[-1])

    def _loss(self, parameters: Any, row: Any) -> Any:
        output = self._output(parameters, row)
        if not self.classes:
            return output
        return -optional_module("jax").nn.log_softmax(output)[row[-1].astype(int)]

    def _values(self, parameters: Any, z: Any) -> Any:
        return self._map(partial(self._loss, parameters), z)

    def _scores(self, parameters: Any, x: Any) -> Any:
        return self._map(partial(self._function, parameters), x)

    def _gradient(self, parameters: Any, z: Any) -> Any:
        slope = optional_module("jax").grad(lambda p: self._values(p, z).mean())
        return _flat(slope(parameters))

    def _clipped(self, parameters: Any, z: Any, clip: Any) -> Any:
        jnp = optional_module("jax").numpy
        each = self._map(partial(self._gradient, parameters), z[:, None])
        return clip / jnp.maximum(jnp.linalg.norm(each, axis=1), clip) @ each / len(z)

    # From one run to all.

    def _map(self, function: Callable[..., Any], *arrays: Any) -> Any:
        jax = optional_module("jax")
        if self.vectorised:
            return jax.vmap(function)(*arrays)
        return jax.numpy.stack(list(map(function, *arrays)))

    def _for_runs(
        self, formula: Callable[..., Any], w: Array, z: Array, *more: float
    ) -> Array:
        jax = optional_module("jax")

        def runs(w: Any, z: Any, *more: Any) -> Any:
            def one(w: Any, own: Any = z[0]) -> Any:
                return formula(self.unflatten(w), own, *more)

            return self._map(one, w) if len(z) == 1 else self._map(one, w, z)

        with self._settings():
            if not self.vectorised:
                return _wide(runs(jax.numpy.asarray(w), jax.numpy.asarray(z), *more))
            if formula.__name__ not in self._compiled:
                self._compiled[formula.__name__] = jax.jit(runs)
            return _wide(self._compiled[formula.__name__](w, z, *more))

    @contextmanager
    def _settings(self) -> Iterator[None]:
        """Restore the author's precision and device, which a worker would not know."""
        jax = optional_module("jax")
        # JAX 0.8 moved this switch.
        home = jax if hasattr(jax, "enable_x64") else import_module("jax.experimental")
        [device] = (d for d in jax.devices(self._platform) if d.id == self._device)
        with home.enable_x64(self._x64), jax.default_device(device):
            yield


def _takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    return True


def _flat(tree: Any) -> Any:
    jax = optional_module("jax")
    return jax.numpy.concatenate([part.ravel() for part in jax.tree.leaves(tree)])


def _wide(array: Any) -> Array:
    return np.array(array, dtype=float)
