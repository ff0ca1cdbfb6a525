"""How far apart the losses of two runs can be, worked out before any run is made.

An interval holds by proof only if its outcomes have a known range, and is the shorter
the smaller that range is. Wherever nothing is known, a limit here is infinite.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import erf

from ..common.checks import Array, number
from ..course import gibbs_stability
from ..course.sgd_contraction import accumulate
from ..losses import BaseLoss, Constants
from ..tables import Table
from ..training.description import Description


@dataclass(frozen=True)
class Limits:
    """What the constants of the two losses promise, on some examples.

    Attributes
    ----------
    loss_range, lipschitz : float
        B and L of the loss that scores.
    gradient_change : float
        G, the most by which replacing an example changes its (clipped) gradient.
    convexity, smoothness : float
        Limits on the training loss's curvature, where plain steps follow its gradient.
    """

    run: Description
    loss_range: float
    lipschitz: float
    gradient_change: float
    convexity: float
    smoothness: float

    @classmethod
    def of(cls, run: Description, loss: Any, examples: list[Table]) -> "Limits":
        """Read the constants, if `examples` are among those that they cover."""
        scoring = promised(loss, run, examples)
        training = Constants()
        if run.kind != "learner" and run.loss.per_example:
            training = promised(run.loss, run, examples)
        is_gradient = run.kind != "learner" and run.loss.is_gradient
        largest_gradient = _least(run.clip, training.lipschitz if is_gradient else None)
        if not is_gradient or run.clip or run.rule or "domain_subclass" in run.settings:
            training = Constants(gradient_difference=training.gradient_difference)
        smoothness = _least(training.smoothness)
        convexity = training.strong_convexity
        return cls(
            run,
            loss_range=_least(scoring.loss_range),
            lipschitz=_least(scoring.lipschitz),
            gradient_change=_least(training.gradient_difference, 2 * largest_gradient),
            convexity=-smoothness if convexity is None else convexity,
            smoothness=smoothness,
        )

    def between_fits(self, n: int, examples: list[Table]) -> float:
        """Limit the change in expected loss between two fits on neighbours."""
        run, curvature = self.run, self.convexity + self.run.weight_decay
        if run.kind == "minimiser" and curvature > 0:
            moved = self.gradient_change / (n * curvature)
            return min(self.loss_range, _product(self.lipschitz, moved))
        if run.kind == "gibbs" and (
            size := promised(run.loss, run, examples).loss_range
        ):
            weight = run.loss_weight
            bound = gibbs_stability.stability_bound(loss_range=size, loss_weight=weight)
            return _product(self.loss_range, bound / size)
        return self.loss_range

    def chances_of_parting(self, step_sizes: Array, batch_size: int) -> Array:
        """Limit the total variation between the landings of each forced step."""
        run = self.run
        if run.substeps > 1 or run.noise_covariance is not None:
            return np.ones(len(step_sizes))
        heat = step_sizes * run.inverse_temperatures(len(step_sizes))
        return erf(_product(self.gradient_change / (4 * batch_size), np.sqrt(heat)))

    def after_one_push(self, step_sizes: Array, batch_size: int) -> Array:
        """Limit the last change in loss, for each step at which alone a pair differs.

        The pair must share its noise, and so must that of `after_every_push`.
        """
        if (factors := self._factors(step_sizes)) is None:
            return np.full(len(step_sizes), self.loss_range)
        with np.errstate(over="ignore", invalid="ignore"):
            later = np.cumprod(np.append(1, factors[:0:-1]))[::-1]
            distances = self._pushes(step_sizes, batch_size, factors) * later
        return np.fmin(self.loss_range, _product(self.lipschitz, distances))

    def after_every_push(self, step_sizes: Array, batch_size: int) -> Array:
        """Limit the change in loss at steps 0, 1, ..., if a pair may differ at all."""
        if (factors := self._factors(step_sizes)) is None:
            return np.full(len(step_sizes) + 1, self.loss_range)
        distances = accumulate(factors, self._pushes(step_sizes, batch_size, factors))
        return np.fmin(self.loss_range, _product(self.lipschitz, distances))

    def _factors(self, step_sizes: Array) -> Array | None:
        """Return the most by which each step stretches a distance, if that can help."""
        run, constants = self.run, self.smoothness + self.gradient_change
        if math.isinf(constants) or not len(step_sizes):
            return None
        curvatures = np.add([[self.convexity], [self.smoothness]], run.weight_decay)
        factors = np.abs(1 - step_sizes / run.substeps * curvatures).max(axis=0)
        if factors.max() > 1 and math.isinf(self.loss_range):
            return None  # A range that grows exponentially is as good as none.
        factors = np.minimum(factors, 1e100 ** (1 / run.substeps)) ** run.substeps
        return factors if run.average is False else np.maximum(factors, 1)

    def _pushes(self, step_sizes: Array, batch_size: int, factors: Array) -> Array:
        """Return how far a step can part a pair, with the growth in its substeps."""
        growth = np.maximum(factors, 1) ** (1 - 1 / self.run.substeps)
        return step_sizes * self.gradient_change / batch_size * growth


def promised(loss: Any, run: Description, examples: list[Table]) -> Constants:
    """Return the constants that `loss` declares for the outputs of `run`."""
    if not isinstance(loss, BaseLoss):
        size = getattr(loss, "loss_range", None)
        size = None if size is None else number("loss.loss_range", size, at_least=0)
        return Constants(loss_range=size)
    if any(map(loss.violation, examples)):
        return Constants()
    return loss.constants(domain=run.enclosure, dim=loss.dimension(examples[0]))


def _least(*limits: float | None) -> float:
    return min((each for each in limits if each is not None), default=math.inf)


def _product(first: Any, second: Any) -> Any:
    """Multiply limits, where no movement times no limit is no change."""
    with np.errstate(invalid="ignore", over="ignore"):
        product = np.multiply(first, second)
    return np.where((first == 0) | (second == 0), 0.0, product)[()]
