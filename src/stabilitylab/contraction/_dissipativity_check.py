"""A numerical search for points that refute a loss's (m, b) or its smoothness."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import (
    Array,
    Rng,
    dissipativity_pair,
    generator,
    integer,
    number,
    require_fits,
)
from ..data import as_sample
from ..domains import Ball
from ..losses.base import BaseLoss, check_loss
from ..losses.gradient_check import check_gradient
from ..losses.refutation import Probes, Refuter, Rows, unit


@dataclass(frozen=True)
class DissipativityCheck:
    """What the search found. It is true when nothing refuted the constants.

    Attributes
    ----------
    offset : float
        The largest value found of ``m |w|² - <gradient, w>``, a lower bound on b.
    smoothness : float
        The steepest change of gradient found, a lower bound on M.
    violations : tuple of str
        For each refuted constant, both numbers and the place.
    """

    offset: float
    smoothness: float
    violations: tuple[str, ...]

    def __bool__(self) -> bool:
        return not self.violations

    def __str__(self) -> str:
        return "\n".join(self.violations) or (
            f"no violation found; the search needs b >= {self.offset:.4g} and "
            f"smoothness >= {self.smoothness:.4g}"
        )


def check_dissipativity(
    loss: BaseLoss,
    data: ArrayLike,
    *,
    dissipativity: tuple[float, float] | None = None,
    smoothness: float | None = None,
    radius: float = 1000,
    starts: int = 512,
    rng: Rng = None,
) -> DissipativityCheck:
    r"""Search for weights at which a loss breaks Assumption 4.1 or 4.2.

    The assumptions say that, for all weights and examples,

    .. math::

        \langle \nabla f(w, z), w \rangle \ge m|w|^2 - b, \qquad
        |\nabla f(w, z) - \nabla f(w', z)| \le M |w - w'|.

    The search climbs from random weights of many sizes. It can refute the constants,
    and cannot prove them.

    Parameters
    ----------
    loss : BaseLoss
        A built-in loss, or a `Loss` with a gradient.
    data : array_like of shape (n, columns)
        The examples to try. Include the most extreme ones that can occur.
    dissipativity : (float, float), optional
        (m, b), by default those that the loss declares.
    smoothness : float, optional
        M, by default the one that the loss declares.
    radius : float, optional
        The largest norm of the weights that are tried.
    starts : int, optional
        The number of climbs. It is raised to 4 for each example if that is more.
    rng : int or numpy.random.Generator, optional
        The source of randomness.

    Returns
    -------
    DissipativityCheck
        True unless a constant was refuted. It has the sentences `violations`, and
        lower bounds on b and M in `offset` and `smoothness`.

    Examples
    --------
    >>> from stabilitylab import losses
    >>> loss = losses.Quadratic(curvature=2, radius=1)
    >>> print(check_dissipativity(loss, [-1, 1], rng=0))
    no violation found; the search needs b >= 1 and smoothness >= 2
    >>> bool(check_dissipativity(loss, [-1, 1], dissipativity=(1, 0.9), rng=0))
    False
    """
    check_loss(loss)
    data, rng = as_sample(data), generator(rng)
    m, b = dissipativity_pair(_claimed("dissipativity", dissipativity, loss))
    claimed = number("smoothness", _claimed("smoothness", smoothness, loss), at_least=0)
    radius = number("radius", radius, above=0)
    count, dim = max(integer("starts", starts), 4 * len(data)), loss.dimension(data)
    require_fits(f"a search from {count} starts", 24 * count * dim, "use fewer")

    rows = np.arange(count) % len(data)
    sizes = radius * np.geomspace(1e-5, 1, count)[:, None]
    directions = unit(rng.standard_normal((2 * count, dim)))
    weights, partners = sizes * directions.reshape(2, count, dim)
    check_gradient(loss, weights[0], data)

    def gradient(w: Array, rows: Rows) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            slopes = loss.mean_gradient(w, data[rows, None])
        bad = np.flatnonzero(~np.isfinite(slopes).all(axis=1))
        if bad.size:
            raise ValueError(
                f"the gradient is not finite {_place(w[bad[0]], rows[bad[0]])}: make "
                f"it stable there, or lower radius = {radius:g}"
            )
        return slopes

    refuter = Refuter(
        value=None,
        gradient=gradient,
        claimed={"dissipativity": (m, b), "smoothness": claimed},
        rounding=1e-13,
        tolerance=1e-6,
        nudge=1e-5,
    )
    probes = Probes(weights, partners, rows, rows)
    probes = refuter.climbed(probes, count, Ball(radius).project, rng)
    bend, offset = refuter.evidence(probes)
    violations = []
    if offset.check.refuted:
        violations.append(
            f"dissipativity (m, b) = ({m:g}, {b:g}) fails: b must be at least "
            f"{offset.check.seen:.7g} {_place(offset.weights, offset.row)}"
        )
    if bend.check.refuted:
        violations.append(
            f"smoothness = {claimed:g} fails: the gradient changes at rate "
            f"{bend.check.seen:.7g} {_place(bend.weights, bend.row)}"
        )
    return DissipativityCheck(
        max(offset.check.seen, 0.0), bend.check.seen, tuple(violations)
    )


def _claimed(name: str, given: object, loss: BaseLoss) -> object:
    value = getattr(loss, name) if given is None else given
    if value is None:
        raise ValueError(f"the loss declares no {name}: pass {name}= to check a value")
    return value


def _place(weights: Array, row: int) -> str:
    return f"at w = {np.array2string(weights, precision=4, threshold=6)} for row {row}"
