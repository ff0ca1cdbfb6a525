"""Stochastic gradient Langevin dynamics: SGD with Gaussian noise."""

from dataclasses import dataclass, replace
from typing import Any

from .common.checks import covariance_matrix, frozen, integer, store
from .course.sgld_contraction import langevin_step
from .sgd import SGD
from .training import schedules
from .training.description import Description
from .training.noise import Noise

__all__ = ["langevin_step"]  # The class is public as sl.SGLD.


@dataclass(frozen=True, kw_only=True)
class SGLD(SGD):
    r"""Stochastic gradient Langevin dynamics.

    This is Zhang's Algorithm 2, and equations (1) and (9) of Farghly and
    Rebeschini. With the mean gradient :math:`g_t` of a fresh batch,

    .. math::
        w_t = \Pi_\Omega\big[w_{t-1} - \eta_t (g_t + \lambda w_{t-1})
        + \sqrt{2\eta_t/\beta}\,\xi_t\big], \qquad \xi_t \sim N(0, \Sigma).

    Parameters
    ----------
    loss, step_size, steps, batch_size, weight_decay, domain, initial, average
        As for `SGD`. ``batch_size=None`` gives the unadjusted Langevin algorithm.
    sampling, clip, rule
        As for `SGD`. A rule is given the noisy gradient
        :math:`g_t + \lambda w_{t-1} - \sqrt{2/(\eta_t\beta)}\,\xi_t` and nothing else
        of the sample, so the identity rule is SGLD. A step of size 0 skips the rule.
    inverse_temperature : float, sequence of `steps` floats, or callable
        :math:`\beta`, which multiplies the *mean* loss. ``math.inf`` gives SGD. A
        function is given t = 1, 2, ...
    substeps : int, default 1
        Split each step into this many equal steps on the same batch, each with
        its own noise and projection (Remark 3.6).
    noise_covariance : array_like of shape (dim, dim), optional
        :math:`\Sigma`, positive semidefinite; by default the identity (Remark 3.8).

    Examples
    --------
    With no gradient, one step has variance :math:`2\eta/\beta = 0.005`.

    >>> from stabilitylab import losses
    >>> sgld = SGLD(losses.Linear(), step_size=0.01, steps=1, inverse_temperature=4)
    >>> round(float(sgld([0.0], runs=100_000, rng=0).var()), 3)
    0.005
    """

    inverse_temperature: Any
    substeps: int = 1
    noise_covariance: Any = None

    def _describe(self) -> Description:
        noise = Noise(self.inverse_temperature, self.noise_covariance)
        return replace(super()._describe(), noise=noise, substeps=self.substeps)

    def __post_init__(self) -> None:
        super().__post_init__()
        store(
            self,
            inverse_temperature=schedules.checked(
                "inverse_temperature", self.inverse_temperature, self.steps
            ),
            substeps=integer("substeps", self.substeps),
        )
        if self.noise_covariance is not None:
            matrix = covariance_matrix("noise_covariance", self.noise_covariance)
            store(self, noise_covariance=frozen(matrix))
