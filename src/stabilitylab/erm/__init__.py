"""Empirical risk minimisation, with a proof that the minimum was reached."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import (
    Array,
    Rng,
    finite_array,
    integer,
    number,
    require_fits,
    store,
)
from ..data import as_sample
from ..domains import Domain, check_domain
from ..losses.base import BaseLoss, check_loss
from ..training.description import Algorithm, Description
from ..training.gradients import Gradient
from ._choose import minimise
from ._objective import Objective


@dataclass(frozen=True)
class Solution:
    """What `ERM.solve` found, and how far from the minimum it can be.

    Attributes
    ----------
    weights : ndarray of shape (dim,)
        The minimiser.
    objective : float
        Its mean loss plus its weight decay.
    objective_error : float
        An upper bound on `objective` minus the global minimum.
    distance_error : float
        An upper bound on the distance from `weights` to the true minimiser. It is
        ``inf`` unless the objective is known to be strongly convex.
    """

    weights: Array
    objective: float
    objective_error: float
    distance_error: float


@dataclass(frozen=True)
class ERM(Algorithm):
    r"""Regularised empirical risk minimisation (Zhang Theorem 8).

    .. math::

        A(S) = \arg\min_{w \in \Omega}\;
        \frac1n \sum_{i=1}^n f(w, z_i) + \frac\lambda2 \|w\|^2

    A result is returned only with a proof that its objective is within
    :math:`10^{-12}` of the global minimum, relative to the size of the losses.

    Parameters
    ----------
    loss : loss
        `losses.Hinge`, or a smooth loss with a gradient. Your own `Loss` must
        declare `strong_convexity` (0 if it is convex) or `smoothness`.
    weight_decay : float, default 0
        λ. It shapes the training, and is not part of the loss that is measured.
    domain : Ball or Box, optional
        Ω; by default all weights.

    Raises
    ------
    ValueError
        On a call, if no minimiser exists (logistic loss on separable data with no
        weight decay), or none can be certified (a non-convex objective in more
        than three dimensions), or the loss's direction is not a gradient.
    RuntimeError
        On a call, if the solver stops short of the tolerance.

    Notes
    -----
    Smooth convex objectives are solved by Newton's method, the hinge by an
    interior-point method, and non-convex objectives by branch and bound. Each
    step of the first two costs about :math:`nd^2 + d^3` for d weights; a linear
    model with more features than examples is solved in their span, with d = n, unless
    the domain is a box. Where several minimisers tie, one is returned, and always the
    same one. For least squares and logistic regression with no domain it is the
    shortest.

    In scikit-learn, with ``fit_intercept=False``, the same problems are
    ``Ridge(alpha=n * λ)``, ``LogisticRegression(C=1 / (n * λ))`` and
    ``LinearSVC(loss="hinge", C=1 / (n * λ))``.

    Examples
    --------
    >>> from stabilitylab import losses
    >>> erm = ERM(losses.Quadratic(), weight_decay=1)
    >>> erm([1, 2, 6])
    array([1.5])
    >>> erm.solve([1, 2, 6]).distance_error < 1e-6
    True
    """

    loss: BaseLoss
    _: KW_ONLY
    weight_decay: float = 0.0
    domain: Domain | None = None

    def __post_init__(self) -> None:
        check_loss(self.loss)
        check_domain(self.domain)
        store(self, weight_decay=number("weight_decay", self.weight_decay, at_least=0))

    def _describe(self) -> Description:
        gradient = Gradient(self.loss, weight_decay=self.weight_decay)
        return Description(self, "minimiser", gradient=gradient, domain=self.domain)

    def __call__(
        self, data: ArrayLike, *, runs: int | None = None, rng: Rng = None
    ) -> Array:
        """Train on `data`; return shape (runs, dim), or (dim,) if `runs` is None.

        Nothing is random, so `rng` is ignored and all runs are equal.
        """
        if runs is None:
            return self.solve(data).weights
        runs, weights = integer("runs", runs), self.solve(data).weights
        require_fits(f"the result of {runs} runs", runs * len(weights), "lower runs")
        return np.tile(weights, (runs, 1))

    def solve(self, data: ArrayLike, *, start: ArrayLike | None = None) -> Solution:
        """Return the minimiser for `data`, with upper bounds on its errors.

        Parameters
        ----------
        data : array_like of shape (n, columns)
            The sample S.
        start : array_like of shape (dim,), optional
            A guess, such as the minimiser of a similar sample. It only saves time:
            the result is certified as without it. It is used by Newton's method
            where the minimiser is unique, so it never decides a tie.

        Examples
        --------
        >>> from stabilitylab import losses
        >>> erm = ERM(losses.Quadratic(), weight_decay=1)
        >>> erm.solve([1, 2], start=erm([1, 2, 6])).weights
        array([0.75])
        """
        objective = Objective(
            self.loss, as_sample(data), self.weight_decay, self.domain
        )
        guess = objective.start if start is None else finite_array("start", start)
        if guess.shape != (objective.dim,):
            raise ValueError(
                f"start must have shape ({objective.dim},), got {guess.shape}"
            )
        weights, error = minimise(objective, guess)
        curvature = objective.curvature
        distance = math.sqrt(2 * error / curvature) if curvature > 0 else math.inf
        return Solution(weights, objective.value(weights), error, distance)
