"""A Gaussian law of the weights: a random start, and the prior of `certify`."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .common.checks import (
    Array,
    Rng,
    finite_array,
    frozen,
    generator,
    integer,
    require_fits,
    store,
)


@dataclass(frozen=True, repr=False)
class Gaussian:
    r"""Independent weights :math:`w_j \sim N(\text{mean}_j, \text{scale}_j^2)`.

    Pass it as `initial=` to `SGD` or `SGLD`, or as `prior=` to `certify`.

    Parameters
    ----------
    dim : int
        The number of weights.
    mean, scale : float or array_like of shape (dim,), default 0 and 1
        The mean and the standard deviation, which must be above 0.

    Examples
    --------
    >>> draws = Gaussian(2, scale=[1, 3])(100_000, rng=0)
    >>> draws.shape, draws.std(axis=0).round(1)
    ((100000, 2), array([1., 3.]))
    """

    dim: int
    _: KW_ONLY
    mean: Any = 0.0
    scale: Any = 1.0

    def __post_init__(self) -> None:
        store(self, dim=integer("dim", self.dim))
        for name in ("mean", "scale"):
            values = finite_array(name, getattr(self, name))
            if values.shape not in [(), (self.dim,)]:
                raise ValueError(
                    f"{name} must be a number or have shape ({self.dim},), "
                    f"got shape {values.shape}"
                )
            store(self, **{name: frozen(values)})
        if np.min(self.scale) <= 0:
            raise ValueError(f"scale must be above 0, got {np.min(self.scale):g}")

    def __call__(self, runs: int | None = None, rng: Rng = None) -> Array:
        """Draw weights of shape (runs, dim), or (dim,) if `runs` is None."""
        shape = (self.dim,) if runs is None else (integer("runs", runs), self.dim)
        require_fits(
            f"weights of shape {shape}", np.prod(shape, dtype=float), "lower runs"
        )
        return self.mean + np.multiply(
            self.scale, generator(rng).standard_normal(shape)
        )

    @property
    def fixed_parts(self) -> tuple[str, ...]:
        """Words for the values given here, which must not have seen the sample."""
        given = {
            "the prior's mean": np.any(self.mean),
            "the prior's scale": np.any(np.not_equal(self.scale, 1)),
        }
        return tuple(words for words, present in given.items() if present)

    def __repr__(self) -> str:
        mean, scale = (
            f"{value:g}" if isinstance(value, float) else f"<{self.dim} values>"
            for value in (self.mean, self.scale)
        )
        return f"Gaussian({self.dim}, mean={mean}, scale={scale})"
