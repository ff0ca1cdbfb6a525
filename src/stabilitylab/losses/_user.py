"""A loss made from the user's own functions."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array, dissipativity_pair, flag, integer, number, store
from ..data import as_sample
from ..domains import Domain, check_domain
from .base import BaseLoss, Constants


@dataclass(frozen=True, kw_only=True)
class Loss(BaseLoss):
    """Your own loss f(w, z), with whichever constants you can prove for it.

    Before training, the gradient is compared with finite differences of `value`.
    The constants are taken on trust, except by `audit`, which tests them. They must
    hold for all weights, and for all examples unless you give `example_domain`.

    Parameters
    ----------
    value : callable
        ``value(w, z)`` gives a number for `w` of shape (dim,) and one example
        `z` of shape (columns,).
    gradient : callable, optional
        ``gradient(w, z)`` gives shape (dim,). Only `Gibbs` trains without it.
    dim : int
        The number of weights.
    vectorized : bool, default False
        If True, both functions take `w` (runs, dim) and `z` (runs, k, columns).
        `value` gives (runs, k), and `gradient` the mean over k, (runs, dim).
    lipschitz, smoothness, strong_convexity, loss_range : float, optional
        As in `losses.Constants`. Say ``strong_convexity=0`` for a convex loss.
    gradient_range, gradient_difference : float, optional
        As in `losses.Constants`.
    dissipativity : tuple of two floats, optional
        The pair (m, b).
    gradient_modulus : callable, optional
        A concave, increasing bound on the change of the gradient over a distance.
        It is given an array of distances.
    example_domain : Ball or Box, optional
        The examples for which the constants hold; by default all.
    is_gradient : bool, default True
        Say False if `gradient` is some other direction, such as a sign. It is then
        not compared with `value`, and gets no theorem that needs a gradient.
    deterministic : bool, default False
        Say True if neither function draws anything at random or keeps a memory. Only
        then is a measurement of a full-batch run called exact.

    Examples
    --------
    >>> huber = Loss(
    ...     value=lambda w, z: np.hypot(1, w[0] - z[0]),
    ...     gradient=lambda w, z: (w - z) / np.hypot(1, w - z),
    ...     dim=1, lipschitz=1, smoothness=1, strong_convexity=0,
    ... )
    >>> huber([0.75], [0.0, 0.75])
    array([1.25, 1.  ])
    """

    value: Callable[[Array, Array], Any]
    gradient: Callable[[Array, Array], Any] | None = None
    dim: int
    vectorized: bool = False
    lipschitz: float | None = None
    smoothness: float | None = None
    strong_convexity: float | None = None
    loss_range: float | None = None
    gradient_range: float | None = None
    gradient_difference: float | None = None
    dissipativity: tuple[float, float] | None = None
    gradient_modulus: Callable[[ArrayLike], Array] | None = None
    example_domain: Domain | None = None
    is_gradient: bool = True
    deterministic: bool = False

    def __post_init__(self) -> None:
        for name in ("value", "gradient", "gradient_modulus"):
            function = getattr(self, name)
            if not callable(function) and (name == "value" or function is not None):
                raise ValueError(f"{name} must be a function, got {function!r}")
        if self.gradient_modulus is not None:
            _check_modulus(self.gradient_modulus)
        store(self, dim=integer("dim", self.dim))
        store(self, is_gradient=flag("is_gradient", self.is_gradient))
        store(self, deterministic=flag("deterministic", self.deterministic))
        check_domain(self.example_domain, "example_domain")
        self._store_limits(*asdict(Constants()).keys() - {"dissipativity"})
        if self.smoothness is not None and self.strong_convexity is not None:
            number("smoothness", self.smoothness, at_least=self.strong_convexity)
        if self.dissipativity is not None:
            store(self, dissipativity=dissipativity_pair(self.dissipativity))

    def values(self, w: Array, z: Array) -> Array:
        w, z = _protected(w, z)
        if self.vectorized:
            return _result("value", _call(self.value, w, z), z.shape[:2])
        return _each("value", self.value, w, z, ())

    def mean_gradient(self, w: Array, z: Array) -> Array:
        if self.gradient is None:
            raise ValueError("this algorithm needs Loss(gradient=...), got None")
        w, z = _protected(w, z)
        if self.vectorized:
            return _result("gradient", _call(self.gradient, w, z), w.shape)
        return _each("gradient", self.gradient, w, z, (self.dim,)).mean(axis=1)

    def dimension(self, data: Array) -> int:
        return self.dim

    def violation(self, data: ArrayLike) -> str | None:
        domain, data = self.example_domain, as_sample(data)
        if domain is None or domain.contains(data).all():
            return None
        row = int(domain.contains(data).argmin())
        return f"row {row} is {data[row]}, outside example_domain = {domain}"

    def project_examples(self, examples: ArrayLike) -> Array:
        domain, examples = self.example_domain, as_sample(examples, "examples")
        return examples.copy() if domain is None else domain.project(examples)

    def declared_constants(self, reach: float) -> Constants:
        return Constants(**{f.name: getattr(self, f.name) for f in fields(Constants)})

    @property
    def _has_gradient(self) -> bool:
        return self.gradient is not None


def _check_modulus(modulus: Callable[[ArrayLike], Array]) -> None:
    try:
        modulus(np.array([0.5, 2.0]))
    except (TypeError, ValueError) as error:
        raise ValueError(
            "gradient_modulus must take an array of distances, as np.minimum does and "
            f"min does not, got {modulus!r}"
        ) from error


def _protected(w: Array, z: Array) -> tuple[Array, Array]:
    """Return read-only views, with one batch for each run."""
    return np.broadcast_to(w, w.shape), np.broadcast_to(z, (len(w), *z.shape[1:]))


def _call(function: Callable[..., Any], w: Array, z: Array) -> Any:
    """Add the shapes to an error, which a wrong `dim` causes deep in a user's code."""
    try:
        return function(w, z)
    except (ValueError, IndexError) as error:
        raise ValueError(
            f"the loss failed on dim = {w.shape[-1]} weights and examples of "
            f"{z.shape[-1]} columns: {error}"
        ) from error


def _each(
    name: str, function: Callable[..., Any], w: Array, z: Array, shape: tuple[int, ...]
) -> Array:
    return np.array(
        [
            [_result(name, _call(function, model, example), shape) for example in batch]
            for model, batch in zip(w, z, strict=True)
        ]
    )


def _result(name: str, returned: Any, shape: tuple[int, ...]) -> Array:
    if returned is None:
        raise ValueError(f"the loss's {name} must return shape {shape}, got None")
    result = np.asarray(returned)
    if result.dtype.kind == "c":  # Python's ** gives one where NumPy's gives NaN.
        result = np.where(result.imag == 0, result.real, np.nan)
    result = result.astype(np.float64, copy=False)
    if result.shape != shape and not {result.shape, shape} <= {(), (1,)}:
        raise ValueError(
            f"the loss's {name} must return shape {shape}, got {result.shape}"
        )
    return result.reshape(shape)
