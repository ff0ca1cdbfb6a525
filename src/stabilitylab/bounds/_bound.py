"""What every formula returns."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..common.checks import Array, HypothesisError
from ..common.numeric import Numeric
from ..common.printing import listed, scientific
from ._logarithms import log


@dataclass(frozen=True, eq=False)
class Bound(Numeric):
    """An upper bound, with the name of the theorem that guarantees it.

    It acts as its `value` in sums, comparisons and formats.

    Attributes
    ----------
    value : float or ndarray
        The bound, or ``inf`` where it is too large for floating point. It is an
        array when the formula was given an array for `n` or `steps`.
    log10 : float or ndarray
        Its decimal logarithm, which stays finite when `value` overflows. It is
        ``-inf`` for a bound of zero.
    theorem : str
        The result that gives the bound.
    fixed_parts : tuple of str
        Parts of the model that must not have seen the sample, such as a given start.

    Examples
    --------
    >>> bound = Bound.from_log(1000.0, "An astronomical theorem")
    >>> bound.value, round(bound.log10, 2)
    (inf, 434.29)
    >>> print(bound)
    1.97e+434 (An astronomical theorem)
    """

    value: Any
    log10: Any
    theorem: str
    fixed_parts: tuple[str, ...] = field(default=(), kw_only=True)

    @staticmethod
    def from_log(natural_log: Any, theorem: str) -> "Bound":
        """Return the bound whose natural logarithm is `natural_log`."""
        natural_log = np.asarray(natural_log, dtype=float)
        with np.errstate(over="ignore"):
            value = np.exp(natural_log)
        return _assemble(value, natural_log, theorem)

    @staticmethod
    def from_value(value: Any, theorem: str) -> "Bound":
        """Return the bound equal to `value`, which must not be negative."""
        return _assemble(np.asarray(value, dtype=float), log(value), theorem)

    def __str__(self) -> str:
        source = self.theorem
        if self.fixed_parts:
            source += f", if {listed(self.fixed_parts)} did not depend on the sample"
        if np.ndim(self.value) > 0:
            return f"{np.array2string(self.value, precision=3)} ({source})"
        return f"{scientific(self.log10)} ({source})"


def _assemble(value: Array, natural_log: Array, theorem: str) -> Bound:
    if np.isnan(natural_log).any():
        raise HypothesisError(f"{theorem} cannot be evaluated at these inputs")
    log10 = natural_log / math.log(10)
    if value.ndim == 0:
        return Bound(float(value), float(log10), theorem)
    return Bound(value, log10, theorem)
