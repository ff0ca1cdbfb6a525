"""Projected stochastic gradient descent: Zhang's Algorithm 1."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from numpy.typing import ArrayLike

from .common.checks import Array, Rng, integer, number, store
from .course.sgd_contraction import sgd_step
from .domains import Domain, check_domain
from .losses.base import BaseLoss, check_loss
from .training import recording, rows, schedules, starts
from .training.description import Algorithm, Description
from .training.gradients import Gradient
from .training.loop import train
from .training.noise import NO_NOISE
from .training.rows import Rows
from .training.rule import Rule, check_rule

__all__ = ["sgd_step"]  # The class is public as sl.SGD.


@dataclass(frozen=True)
class SGD(Algorithm):
    r"""Projected stochastic gradient descent (Zhang Algorithm 1).

    .. math::
        w_t = \Pi_\Omega\Big[w_{t-1} - \eta_t \Big(\lambda w_{t-1}
        + \frac1k \sum_{i \in I_t} \nabla f(w_{t-1}, z_i)\Big)\Big]

    By default each batch :math:`I_t` is a fresh uniform subset of k rows.

    Parameters
    ----------
    loss : BaseLoss
        The loss f.
    step_size : float, sequence of `steps` floats, or callable
        The steps :math:`\eta_t`. A function is given t = 1, 2, ...
    steps : int
        The number of steps T.
    batch_size : int or None, default 1
        The batch size k. None is the whole sample.
    weight_decay : float, default 0
        The decay :math:`\lambda`.
    domain : Ball or Box, optional
        The set :math:`\Omega`.
    initial : float, array_like of shape (dim,), or callable, default 0
        The start :math:`w_0`, or a function ``(runs, rng)`` that draws an array
        (runs, dim) of starts. It is projected onto the domain.
    average : bool or sequence of T + 1 floats, default False
        False returns :math:`w_T`, and True the mean of :math:`w_0, \dots, w_{T-1}`.
        A sequence weights :math:`w_0, \dots, w_T`, and is scaled to sum to 1.
    sampling : {"fresh", "shuffled", "cyclic"} or array_like of shape (steps, k)
        Which rows a step reads. "shuffled" and "cyclic" read each row once an epoch, in
        a new random order or in the sample's own; the last batch of an epoch may be
        short. An array gives the row numbers of every step, and so the batch size.
    clip : float, optional
        Cut each example's gradient to this norm, before the mean and the weight decay.
    rule : callable, optional
        Turns the gradient, with its weight decay, into the direction of the step: see
        `stabilitylab.rules`.

    Examples
    --------
    >>> from stabilitylab import losses
    >>> sgd = SGD(losses.Quadratic(), step_size=0.5, steps=3, batch_size=None)
    >>> sgd([1.0, 3.0])
    array([1.75])
    >>> sgd.trajectory([1.0, 3.0]).ravel()
    array([0.  , 1.  , 1.5 , 1.75])
    """

    loss: BaseLoss
    _: KW_ONLY
    step_size: Any
    steps: int
    batch_size: int | None = 1
    weight_decay: float = 0.0
    domain: Domain | None = None
    initial: Any = 0.0
    average: Any = False
    sampling: Any = "fresh"
    clip: float | None = None
    rule: Rule | None = None

    def _describe(self) -> Description:
        return Description(
            self,
            "descent",
            rows=Rows(self.sampling, self.batch_size),
            gradient=Gradient(self.loss, self.clip, self.weight_decay),
            noise=NO_NOISE,
            rule=self.rule,
            step_size=self.step_size,
            steps=self.steps,
            domain=self.domain,
            initial=self.initial,
            average=self.average,
        )

    def __call__(
        self, data: ArrayLike, *, runs: int | None = None, rng: Rng = None
    ) -> Array:
        """Train on `data`; return shape (runs, dim), or (dim,) if `runs` is None."""
        return train(self._describe(), data, [self.steps], runs, rng)[..., 0, :]

    def trajectory(
        self,
        data: ArrayLike,
        *,
        runs: int | None = None,
        rng: Rng = None,
        every: int = 1,
    ) -> Array:
        """Return the output at steps 0, `every`, 2 `every`, ... and at the last step.

        The shape is (runs, times, dim), or (times, dim) if `runs` is None. With
        `average`, each output is the average so far.
        """
        times = recording.times(self.steps, every)
        return train(self._describe(), data, times, runs, rng)

    def step_sizes(self) -> Array:
        r"""Return :math:`\eta_1, \dots, \eta_T`, of shape (steps,)."""
        return schedules.as_array("step_size", self.step_size, self.steps)

    def __post_init__(self) -> None:
        check_loss(self.loss)
        check_domain(self.domain)
        check_rule(self.rule)
        steps = integer("steps", self.steps, at_least=0)
        sampling, batch_size = rows.checked(self.sampling, self.batch_size, steps)
        store(
            self,
            steps=steps,
            step_size=schedules.checked("step_size", self.step_size, steps),
            batch_size=batch_size,
            weight_decay=number("weight_decay", self.weight_decay, at_least=0),
            initial=starts.checked(self.initial),
            average=recording.checked_average(self.average, steps),
            sampling=sampling,
        )
        if self.clip is not None:
            store(self, clip=number("clip", self.clip, above=0))
            if not self.loss.per_example:
                raise ValueError(
                    f"clip={self.clip:g} needs a loss that treats examples one at a "
                    f"time, got {self.loss!r}: replace batch normalisation by layer or "
                    "group normalisation"
                )
