"""What every loss can do, and the constants that it may have."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..common.checks import Array, finite_array, integer, number, require_fits, store
from ..data import as_sample
from ..domains import Domain, check_domain, is_convex

Batch: TypeAlias = NDArray[np.integer] | None
"""Row numbers of shape (runs, k), or None for the whole sample."""

BatchGradient: TypeAlias = Callable[[Array, Batch], Array]

_WORKING_FLOATS = 2**21

# The methods that say what a loss is, and what holds only while they are unchanged.
_FORMULAS = (
    *("__call__", "values", "mean_gradient", "batch_gradient", "clipped_gradient"),
    *("_value", "_slope", "_margin_slope"),
)
_DERIVED = {
    "declared_constants": _FORMULAS,
    "gradient_modulus": _FORMULAS,
    "_has_gradient": ("mean_gradient",),
    "batch_gradient": ("mean_gradient", "_slope"),
    "clipped_gradient": ("mean_gradient",),
}


@dataclass(frozen=True, kw_only=True)
class Constants:
    r"""Constants of a loss without weight decay; None where there is none.

    Each holds for all weights :math:`w, w'` and all examples :math:`z, z'`.

    Attributes
    ----------
    lipschitz : float or None
        :math:`|f(w,z) - f(w',z)| \le L\|w - w'\|`.
    smoothness : float or None
        :math:`\|\nabla f(w,z) - \nabla f(w',z)\| \le M\|w - w'\|`.
    strong_convexity : float or None
        :math:`f - \mu\|w\|^2/2` is convex: 0 for a convex loss, None otherwise.
    loss_range : float or None
        :math:`|f(w,z) - f(w',z)| \le B`.
    gradient_range : float or None
        :math:`\|\nabla f(w,z) - \nabla f(w',z)\| \le \omega`.
    gradient_difference : float or None
        :math:`\|\nabla f(w,z) - \nabla f(w,z')\| \le G`.
    dissipativity : tuple of two floats, or None
        :math:`\langle \nabla f(w,z), w\rangle \ge m\|w\|^2 - b`.

    Examples
    --------
    >>> from stabilitylab import Ball, losses
    >>> losses.Quadratic(radius=1).constants(domain=Ball(2)).lipschitz
    3.0
    """

    lipschitz: float | None = None
    smoothness: float | None = None
    strong_convexity: float | None = None
    loss_range: float | None = None
    gradient_range: float | None = None
    gradient_difference: float | None = None
    dissipativity: tuple[float, float] | None = None


def _constant(name: str) -> Any:
    def read(loss: "BaseLoss") -> Any:
        return getattr(loss.constants(), name)

    return property(read, doc=f"The `{name}` of `Constants`, over all weights.")


class BaseLoss(ABC):
    """What all losses share. For two plain functions, `Loss` is shorter.

    Calling a loss scores a model: ``loss(w, examples)`` has shape (m,) for `w`
    of shape (dim,), and (runs, m) for `w` of shape (runs, dim). The fields of
    `Constants` are attributes of the loss.

    A subclass writes `values`, `mean_gradient` and `dimension`. To get theorems it adds
    `declared_constants`, and if these hold for some examples only, `violation` and
    `project_examples`. Training calls `mean_gradient`, unless the same class offers a
    quicker way to the same numbers in `batch_gradient` or `clipped_gradient`. So a
    subclass that changes a loss's value or gradient inherits none of its constants,
    closed forms or shortcuts.

    Attributes
    ----------
    is_gradient : bool, default True
        Set it to False if `mean_gradient` is some other direction. Training follows
        it, and no theorem that needs a gradient is offered.
    per_example : bool, default True
        Set it to False if the examples of a batch affect one another, as under batch
        normalisation. Then clipping and every theorem are refused.
    deterministic : bool
        Whether the weights and the examples decide the values and gradients. It is
        True for the library's own formulas. Declare it for yours, or nothing that is
        measured with them is called exact.
    draws_at_random : bool, default False
        Set it to True if `mean_gradient` draws from the global generator of NumPy,
        Python or PyTorch, as dropout does. Training then seeds these from its `rng`.
    fixed_parts : tuple of str, default ()
        Words for whatever the loss holds that could have been fitted to the sample,
        such as "frozen layers". A printed guarantee names them.

    Examples
    --------
    >>> class Huber(BaseLoss):
    ...     def values(self, w, z):
    ...         return np.hypot(1, w - z[:, :, 0])
    ...     def mean_gradient(self, w, z):
    ...         slopes = (w - z[:, :, 0]) / self.values(w, z)
    ...         return slopes.mean(axis=1, keepdims=True)
    ...     def dimension(self, data):
    ...         return 1
    ...     def declared_constants(self, reach):
    ...         return Constants(lipschitz=1, smoothness=1, strong_convexity=0)
    >>> Huber()([0.75], [0.0, 0.75]), Huber().lipschitz
    (array([1.25, 1.  ]), 1)
    """

    is_gradient: bool = True
    per_example: bool = True
    deterministic: bool = False
    draws_at_random: bool = False
    fixed_parts: tuple[str, ...] = ()

    lipschitz = _constant("lipschitz")
    smoothness = _constant("smoothness")
    strong_convexity = _constant("strong_convexity")
    loss_range = _constant("loss_range")
    gradient_range = _constant("gradient_range")
    gradient_difference = _constant("gradient_difference")
    dissipativity = _constant("dissipativity")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for derived, sources in _DERIVED.items():
            inherited = _depth(cls, [derived])
            if _depth(cls, sources) < inherited < cls.__mro__.index(BaseLoss):
                setattr(cls, derived, vars(BaseLoss)[derived])
        if (depth := _depth(cls, _FORMULAS)) < _depth(cls, ["deterministic"]):
            author = cls.__mro__[depth].__module__
            cls.deterministic = author.startswith("stabilitylab.")

    @property
    def gradient_modulus(self) -> Callable[[ArrayLike], Array] | None:
        r"""A concave bound on the change of the gradient over a distance r, or None."""
        return None

    def __call__(self, w: ArrayLike, examples: ArrayLike) -> Array:
        """Return the loss of each model at each example."""
        examples = as_sample(examples, "examples")
        weights, dim = finite_array("w", w), self.dimension(examples)
        models = np.atleast_2d(weights)
        if models.shape[1:] != (dim,) or not len(models):
            raise ValueError(
                f"w must have shape ({dim},) or (runs, {dim}) for these examples, "
                f"got {weights.shape}"
            )
        shape = (len(models), len(examples))
        require_fits(f"a table of {shape} losses", math.prod(shape), "score in parts")
        table = np.empty(shape)
        rows = max(1, _WORKING_FLOATS // examples.size)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(models), rows):
                part = slice(start, start + rows)
                table[part] = self.values(models[part], examples[None])
        finite_array("the losses of w at examples", table)
        return table if weights.ndim == 2 else table[0]

    @abstractmethod
    def values(self, w: Array, z: Array) -> Array:
        """Map w (runs, dim) and z (runs or 1, k, columns) to losses (runs, k)."""

    @abstractmethod
    def mean_gradient(self, w: Array, z: Array) -> Array:
        """Map w (runs, dim) and z (runs or 1, k, columns) to gradients (runs, dim)."""

    @abstractmethod
    def dimension(self, data: Array) -> int:
        """Return the number of weights, or refuse a sample of the wrong form."""

    def violation(self, data: ArrayLike) -> str | None:
        """Describe an example for which the constants are not promised, if any."""
        return None

    def project_examples(self, examples: ArrayLike) -> Array:
        """Return the nearest examples for which the constants are promised."""
        return as_sample(examples, "examples").copy()

    def constants(
        self, *, domain: Domain | None = None, dim: int | None = None
    ) -> Constants:
        """Return the constants for weights in `domain`, or for all weights.

        `dim` is needed only for a `Box`. Smoothness, convexity and dissipativity
        always refer to all weights, and so does every constant if `domain` is a
        subclass, which may project anywhere.
        """
        check_domain(domain)
        if domain is None or not is_convex(domain):
            return _finite_only(self.declared_constants(math.inf))
        if dim is None and hasattr(domain, "radius"):
            dim = 1
        return _finite_only(self.declared_constants(domain.reach(integer("dim", dim))))

    def declared_constants(self, reach: float) -> Constants:
        """Return the constants for weights of norm at most `reach`, which may be inf.

        A constant that is None, inf or NaN is not promised.
        """
        return Constants()

    def batch_gradient(self, data: Array) -> BatchGradient:
        """Return `mean_gradient` as a function of the weights and rows of `data`.

        The row numbers have shape (runs, k), or are None for the whole sample. Override
        this to do some work on `data` once, before the first step.
        """
        return lambda w, batch: self.mean_gradient(w, examples_of(data, batch))

    def clipped_gradient(self, w: Array, z: Array, clip: float) -> Array:
        """Return `mean_gradient` with each example's gradient cut to norm `clip`."""
        return clipped_by_example(self.mean_gradient, w, z, clip)

    @property
    def _has_gradient(self) -> bool:
        return True

    def _check_stillness(self, starts: Array) -> None:  # noqa: B027
        """Refuse starts that no gradient can leave."""

    def _store_limits(self, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                store(self, **{name: number(name, getattr(self, name), at_least=0)})


def examples_of(data: Array, batch: Batch) -> Array:
    """Return the examples of a batch, of shape (runs or 1, k, columns)."""
    return data[None] if batch is None else data.take(batch, axis=0)


def clipped_by_example(
    mean_gradient: Callable[[Array, Array], Array], w: Array, z: Array, clip: float
) -> Array:
    """Return the mean of the examples' gradients, each cut to norm `clip`."""
    (runs, dim), (_, size, columns) = w.shape, z.shape
    z, total = np.broadcast_to(z, (runs, size, columns)), np.zeros(w.shape)
    most = max(1, _WORKING_FLOATS // w.size)
    for first in range(0, size, most):
        part = z[:, first : first + most]
        copies = np.repeat(w, part.shape[1], axis=0)  # A run for each example.
        each = mean_gradient(copies, part.reshape(-1, 1, columns))
        kept = clip / np.maximum(np.linalg.norm(each, axis=1, keepdims=True), clip)
        total += (kept * each).reshape(runs, -1, dim).sum(axis=1)
    return total / size


def has_formulas_of(loss: Any, *classes: type) -> bool:
    """Say whether `loss` has the value and gradient of one of `classes`, unchanged.

    Closed forms and special solvers ask this, and never for the class of a loss.
    """
    kind = type(loss)
    return (
        isinstance(loss, BaseLoss) and kind.__mro__[_depth(kind, _FORMULAS)] in classes
    )


def has_gradient(loss: Any) -> bool:
    """Say whether `loss.mean_gradient` can be called."""
    return isinstance(loss, BaseLoss) and loss._has_gradient


def check_stillness(loss: BaseLoss, starts: Array) -> None:
    """Refuse starts, of shape (runs, dim), that only noise could leave."""
    loss._check_stillness(starts)


def check_loss(loss: Any) -> None:
    """Refuse anything but a built-in loss or a `Loss`."""
    if not isinstance(loss, BaseLoss):
        raise ValueError(
            "loss must be a built-in loss such as losses.Logistic(), or "
            f"Loss(value=..., gradient=..., dim=...), got {loss!r}"
        )


def _depth(kind: type, names: Collection[str]) -> int:
    """Return how far up the bases of `kind` one of `names` was last defined."""
    bases = enumerate(kind.__mro__)
    return next(depth for depth, base in bases if vars(base).keys() & set(names))


def _finite_only(constants: Constants) -> Constants:
    return Constants(
        **{
            name: value
            for name, value in asdict(constants).items()
            if value is not None and np.isfinite(value).all()
        }
    )
