"""Let a result with a `value` stand in for that value in sums, tests and formats."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np


def _forward(operation: Callable[..., Any]) -> Any:
    return lambda self, *others: operation(self.value, *others)


def _backward(operation: Callable[..., Any]) -> Any:
    return lambda self, other: operation(other, self.value)


class Numeric:
    """Acts as its `value`. Arithmetic gives plain numbers, with no interval or name."""

    value: Any

    __float__, __round__ = _forward(float), _forward(round)
    __abs__, __neg__ = _forward(abs), _forward(operator.neg)
    __lt__, __le__ = _forward(operator.lt), _forward(operator.le)
    __gt__, __ge__ = _forward(operator.gt), _forward(operator.ge)
    __eq__, __ne__ = _forward(operator.eq), _forward(operator.ne)
    __hash__ = object.__hash__
    __add__, __radd__ = _forward(operator.add), _backward(operator.add)
    __sub__, __rsub__ = _forward(operator.sub), _backward(operator.sub)
    __mul__, __rmul__ = _forward(operator.mul), _backward(operator.mul)
    __truediv__, __rtruediv__ = _forward(operator.truediv), _backward(operator.truediv)
    __pow__, __rpow__ = _forward(operator.pow), _backward(operator.pow)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.value, dtype=dtype)

    def __format__(self, style: str) -> str:
        return format(self.value, style) if style else str(self)
