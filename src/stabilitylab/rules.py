r"""Update rules, for the `rule=` of `SGD` and `SGLD`.

A rule is a function ``rule(gradient, state, weights) -> (direction, state)``, and the
step is then :math:`w \leftarrow w - \eta \cdot \text{direction}`. The arrays have shape
(runs, dim), and the gradient includes the weight decay and SGLD's noise. The state is
None at first, and then an array or a tuple of arrays whose first axis is the run. A
rule must treat each run alone, and keep all its memory in the state. To declare that
yours draws nothing at random, set ``rule.deterministic = True``: only then is a
measurement of a full-batch run called exact.

Examples
--------
>>> import stabilitylab as sl
>>> def sign(gradient, state, weights):
...     return np.sign(gradient), state
>>> sl.SGD(sl.losses.Quadratic(), step_size=0.25, steps=3, rule=sign)([10.0])
array([0.75])
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .common.checks import Array, number
from .training.rule import Rule

__all__ = ["adam", "momentum"]


@dataclass(frozen=True, repr=False)
class _Momentum:
    memory: float

    deterministic = True

    def __call__(
        self, gradient: Array, state: Any, weights: Array
    ) -> tuple[Array, Any]:
        velocity = gradient if state is None else self.memory * state + gradient
        return velocity, velocity

    def __repr__(self) -> str:
        return f"momentum({self.memory:g})"


@dataclass(frozen=True, repr=False)
class _Adam:
    mean_memory: float
    square_memory: float
    epsilon: float

    deterministic = True

    def __call__(
        self, gradient: Array, state: Any, weights: Array
    ) -> tuple[Array, Any]:
        count, mean, square = state or (np.zeros((len(gradient), 1)), 0.0, 0.0)
        count = count + 1
        mean = self.mean_memory * mean + (1 - self.mean_memory) * gradient
        square = self.square_memory * square + (1 - self.square_memory) * gradient**2
        # Both averages start from zero, so divide by the weight that they have so far.
        size = np.sqrt(square / (1 - self.square_memory**count)) + self.epsilon
        return mean / (1 - self.mean_memory**count) / size, (count, mean, square)

    def __repr__(self) -> str:
        return "adam({})".format(", ".join(f"{k}={v:g}" for k, v in vars(self).items()))


def momentum(memory: float = 0.9) -> Rule:
    r"""Return the heavy-ball rule, as in PyTorch's SGD with no dampening.

    The direction is :math:`v_t = m\,v_{t-1} + g_t`, from :math:`v_0 = 0`. A steady
    gradient therefore moves the weights 1 / (1 - m) times as far as without it.

    Parameters
    ----------
    memory : float, default 0.9
        m, at least 0 and below 1.

    Returns
    -------
    rule

    Examples
    --------
    >>> import stabilitylab as sl
    >>> sgd = sl.SGD(sl.losses.Linear(), step_size=1, steps=2, rule=momentum(0.5))
    >>> sgd.trajectory([-1.0]).ravel()
    array([0. , 1. , 2.5])
    """
    return _Momentum(number("memory", memory, at_least=0, below=1))


def adam(
    *, mean_memory: float = 0.9, square_memory: float = 0.999, epsilon: float = 1e-8
) -> Rule:
    r"""Return the Adam rule, with PyTorch's conventions.

    The direction is :math:`\hat m_t / (\sqrt{\hat v_t} + \epsilon)`, where
    :math:`\hat m_t` and :math:`\hat v_t` are exponentially weighted averages of the
    gradients so far and of their squares.

    Parameters
    ----------
    mean_memory, square_memory : float, default 0.9 and 0.999
        How much of each average is kept at a step, at least 0 and below 1.
    epsilon : float, default 1e-8
        :math:`\epsilon`, above 0.

    Returns
    -------
    rule

    Examples
    --------
    A steady gradient, whatever its size, moves each weight by the step size.

    >>> import stabilitylab as sl
    >>> sl.SGD(sl.losses.Linear(), step_size=0.1, steps=5, rule=adam())([-30.0])
    array([0.5])
    """
    return _Adam(
        number("mean_memory", mean_memory, at_least=0, below=1),
        number("square_memory", square_memory, at_least=0, below=1),
        number("epsilon", epsilon, above=0),
    )
