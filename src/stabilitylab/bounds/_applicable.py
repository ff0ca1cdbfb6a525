"""Every theorem, checked against an algorithm and its data."""

import reprlib
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Rng
from ._bound import Bound
from ._case import Case
from .catalogue import our_theorems
from .theorem import QUANTITIES, STABILITY, Theorem, names


def applicable(
    algorithm: Any,
    data: ArrayLike,
    loss: Any = None,
    *,
    theorems: Iterable[Theorem] = (),
    quantity: str | Collection[str] = STABILITY,
    failure_probability: float = 0.05,
    rng: Rng = None,
) -> dict[str, Bound | str]:
    """Give each theorem's bound on uniform stability, or the reason why it has none.

    This reads the constants from the loss, and checks each hypothesis against the
    algorithm and the data. The constants that a `Loss` declares are taken on trust.

    Parameters
    ----------
    algorithm : algorithm or learner
        `ERM`, `Gibbs`, `SGD` or `SGLD`. The diffusions are bounded as the sub-stepped
        SGLD that they run. None of our theorems covers other learners, or subclasses.
    data : array_like of shape (n, columns)
        The sample. A bound covers all samples of this size within the loss's limits.
    loss : loss, optional
        The loss that scores the model, if it is not the training loss.
    theorems : iterable of Theorem, optional
        Your own. Each is consulted after ours, whatever quantity it bounds.
    quantity : str or collection of str, default "uniform stability"
        Which of our theorems to consult: those that bound "uniform stability", the
        "expected gap" or the "error of one model". The last trains that model, and
        bounds its population risk.
    failure_probability : float, default 0.05
        The chance that a bound on the error of one model may be wrong.
    rng : int, Generator or None, optional
        The randomness with which that model is trained.

    Returns
    -------
    dict of str to Bound or str
        One entry for every theorem consulted, by name: an upper bound, which may be
        vacuous, or the first hypothesis that fails.

    Examples
    --------
    >>> import stabilitylab as sl
    >>> sgd = sl.SGD(sl.losses.Linear(radius=1), step_size=0.1, steps=5)
    >>> verdicts = applicable(sgd, [-1, 0, 0.5, 1])
    >>> print(verdicts["Zhang Theorem 11"])
    0.25 (Zhang Theorem 11)
    >>> verdicts["Zhang Theorem 15"]
    'covers SGLD, not SGD'
    >>> applicable(sgd, [-1, 0, 0.5, 3])["Zhang Theorem 11"]
    "needs data within the loss's limits, but row 3 has |z| = 3, above radius = 1"
    >>> list(applicable(sgd, [-1, 0, 0.5, 1], quantity="expected gap"))
    ['Rademacher']
    """
    asked = names("quantity", quantity, QUANTITIES)
    ours = [theorem for theorem in our_theorems() if theorem.quantity in asked]
    consulted = [*ours, *_checked(theorems)]
    case = Case.of(
        algorithm, data, loss, failure_probability=failure_probability, rng=rng
    )
    return {theorem.name: theorem(case) for theorem in consulted}


def _checked(theorems: Any) -> list[Theorem]:
    """Return a user's theorems, each of which needs a name of its own."""
    listed = list(theorems) if np.iterable(theorems) else [theorems]
    taken = {theorem.name for theorem in our_theorems()}
    for theorem in listed:
        if not isinstance(theorem, Theorem):
            raise ValueError(
                f"theorems must hold Theorem objects, got {reprlib.repr(theorem)}"
            )
        if theorem.name in taken:
            raise ValueError(
                f"theorems must each have a new name, but {theorem.name!r} is taken"
            )
        taken.add(theorem.name)
    return listed
