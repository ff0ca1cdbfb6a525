"""SGLD on a sample or a pair of samples, in coordinates that suit a grid."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...common.checks import Array
from ...domains import Ball
from ...training.description import Description, Step
from ...training.noise import spectrum
from .._limits import NotExactError
from .._runs import (
    batch_size,
    example_gradients,
    last_step,
    require_supported,
    schedule,
    starting_point,
)
from .._samples import Samples

SUPPORTED = (
    *("noise", "noise_covariance", "temperature_schedule", "step_schedule"),
    *("clip", "substeps", "domain"),
)


@dataclass(frozen=True, eq=False)
class Problem:
    """Along the columns of `basis` the noise is independent, with sizes `scales`.

    The algorithm clips coordinate j to ``walls[j]``, whose ends may be infinite.
    `steps` are those that move; if `is_constant`, one stands for them all.
    """

    run: Description
    samples: Samples
    basis: Array
    scales: Array
    walls: Array
    steps: list[Step]
    is_constant: bool

    @classmethod
    def of(cls, run: Description, samples: Samples, last_time: float) -> "Problem":
        """Choose the coordinates, or say why no grid will do."""
        require_supported("A grid", run, SUPPORTED)
        dim = run.loss.dimension(samples.own)
        if dim > 2:
            raise NotExactError(
                f"A grid covers one or two dimensions, but the weights have {dim}. "
                "Use measure_stability, or sample the algorithm."
            )
        basis, variances = _principal_axes(run, dim)
        walls = np.tile([-math.inf, math.inf], (dim, 1))
        if isinstance(run.domain, Ball) and dim == 1:
            walls[0] = -run.domain.radius, run.domain.radius
        elif isinstance(run.domain, Ball) or (
            run.domain is not None and not np.array_equal(basis, np.eye(dim))
        ):
            raise NotExactError(
                "In two dimensions a grid covers projection only onto a Box, with a "
                "diagonal noise_covariance. Use measure_stability."
            )
        elif run.domain is not None:
            walls[:, 0], walls[:, 1] = run.domain.low, run.domain.high
        if (walls[:, 0] == walls[:, 1]).any():
            raise NotExactError(f"A grid needs a domain with width, not {run.domain}.")
        is_constant = last_step(run) is None
        steps = schedule(run, 1 if is_constant else last_time)
        steps = [step for step in steps if step.size > 0]
        if any(math.isinf(step.inverse_temperature) for step in steps):
            raise NotExactError(
                "A grid needs noise at every step, but inverse_temperature is inf at "
                "some. Use measure_stability."
            )
        return cls(run, samples, basis, np.sqrt(variances), walls, steps, is_constant)

    @property
    def dim(self) -> int:
        """The number of weights."""
        return len(self.basis)

    @property
    def batch_size(self) -> int:
        """The number of examples in a batch."""
        return batch_size(self.run, self.samples.n)

    @property
    def start(self) -> Array:
        """The initial weights."""
        return starting_point(self.run, self.dim)

    @cached_property
    def narrowest_step(self) -> Step:
        """The step with the least noise, which decides the spacing of the nodes."""
        return min(self.steps, key=lambda step: step.size / step.inverse_temperature)

    @cached_property
    def largest_gain(self) -> float:
        """The most noise deviations by which a unit gradient moves a sub-step."""
        step = max(self.steps, key=lambda step: step.size * step.inverse_temperature)
        return step.size / (self.run.substeps * self.deviations(step).min())

    def deviations(self, step: Step) -> Array:
        """Return the size of one sub-step's noise in each coordinate."""
        variance = 2 * step.size / (self.run.substeps * step.inverse_temperature)
        return math.sqrt(variance) * self.scales

    def gradients(self, points: Array, examples: Array) -> Array:
        """Return coordinates of the gradients, shape (points, examples, dim)."""
        found = example_gradients(self.run.loss, points, examples, self.run.clip)
        return found if self.dim == 1 else found @ self.basis

    def largest_push(self, points: Array) -> float:
        """Return the most deviations by which the replaced example parts two runs."""
        own = self.gradients(points, self.samples.own)
        gain = self.largest_gain * math.sqrt(self.run.substeps) / self.batch_size
        return float(gain * np.linalg.norm(own[:, 0] - own[:, 1], axis=1).max())


def _principal_axes(run: Description, dim: int) -> tuple[Array, Array]:
    """Return the eigenvectors and eigenvalues of the noise's covariance."""
    if run.noise_covariance is None:
        return np.eye(dim), np.ones(dim)
    covariance = np.asarray(run.noise_covariance, dtype=float)
    variances, basis = spectrum(covariance)
    if variances[0] == 0:
        raise NotExactError(
            "noise_covariance is singular, so the law has no density to put on a grid. "
            "Use measure_stability."
        )
    if np.array_equal(covariance, np.diag(np.diag(covariance))):
        return np.eye(dim), np.diag(covariance)
    return basis, variances
