"""A theorem as an object: what it bounds, what it covers, and how to compute it."""

import reprlib
from collections.abc import Callable, Collection
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from ..common.checks import HypothesisError, number, one_of, store
from ..training.description import Description
from ._bound import Bound
from ._case import Case

STABILITY = "uniform stability"
GAP = "expected gap"
ERROR = "error of one model"
QUANTITIES = (STABILITY, GAP, ERROR)

ALGORITHMS = ("ERM", "Gibbs", "SGD", "SGLD", "other")
_BY_KIND = {"minimiser": "ERM", "gibbs": "Gibbs", "learner": "other"}


class Refusal(str):
    """A hypothesis that fails, in the words of the theorem that checked it."""


class OtherAlgorithm(Refusal):
    """The theorem is about the algorithms `covered`, and was asked about `given`."""

    covered: tuple[str, ...]
    given: str

    @classmethod
    def of(cls, covered: Collection[str], given: str) -> "OtherAlgorithm":
        """Return the refusal, in words."""
        names = ["outside learners" if each == "other" else each for each in covered]
        refusal = cls(f"covers {' or '.join(names)}, not {given}")
        refusal.covered, refusal.given = tuple(covered), given
        return refusal


@dataclass(frozen=True)
class Theorem:
    """A bound with its hypotheses, for `applicable` and `audit` to consult.

    A theorem is offered only for the `algorithms` and the settings that it lists, so it
    refuses one that it has never heard of. Calling it on a `Case` gives a `Bound`, or
    the reason why there is none.

    Parameters
    ----------
    name : str
        Its key among the results.
    bound : callable
        Maps a `Case` to a number or a `Bound`. It checks its other hypotheses with
        ``case.require``, or raises `HypothesisError`.
    quantity : {"uniform stability", "expected gap", "error of one model"}
        What it bounds. The last is the population risk of ``case.model``, with
        probability at least ``1 - case.failure_probability``.
    algorithms : collection of {"ERM", "Gibbs", "SGD", "SGLD", "other"}
        What it covers. "other" is any learner from outside the library.
    supports : collection of str, optional
        The departures from the plain algorithm that the proof allows: "sampling",
        "clip", "rule", "step_schedule", "temperature_schedule", "noise_covariance",
        "substeps", "domain", "random_start", "average", "direction" (one that is not a
        gradient), "batch_statistics" and "subclass". It must handle every batch size,
        weight decay and fixed start, or refuse them itself.
    hypotheses : str, optional
        What else it assumes, in words.

    Examples
    --------
    Two runs differ only if some batch holds the replaced row, whatever the rule:

    >>> import stabilitylab as sl
    >>> def ever_drawn(case):
    ...     run = case.description
    ...     case.require(not run.is_full_batch(case.n), "needs mini-batches")
    ...     return case.scoring("loss_range") * run.steps * run.batch_size / case.n
    >>> mine = Theorem(
    ...     "Ever drawn", ever_drawn, quantity="uniform stability",
    ...     algorithms={"SGD", "SGLD"}, supports={"rule"}, hypotheses="a bounded loss",
    ... )
    >>> adam = sl.SGD(sl.losses.Cosine(), step_size=1, steps=5, rule=sl.rules.adam())
    >>> print(sl.bounds.applicable(adam, range(100), theorems=[mine])["Ever drawn"])
    0.1 (Ever drawn)
    """

    name: str
    bound: Callable[[Case], Bound | float] = field(repr=False)
    _: KW_ONLY
    quantity: str
    algorithms: Collection[str]
    supports: Collection[str] = ()
    hypotheses: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ValueError(f"name must be some text, got {reprlib.repr(self.name)}")
        if not callable(self.bound):
            raise ValueError(
                f"bound must be a function of a Case, got {reprlib.repr(self.bound)}"
            )
        one_of("quantity", self.quantity, QUANTITIES)
        listed = names("algorithms", self.algorithms, ALGORITHMS)
        if not listed:
            raise ValueError(f"algorithms must list some of {ALGORITHMS}, got none")
        store(
            self,
            algorithms=tuple(each for each in ALGORITHMS if each in listed),
            supports=names("supports", self.supports),
        )

    def __call__(self, case: Case) -> Bound | str:
        """Return the bound for `case`, or the first hypothesis that fails."""
        run = case.description
        if _algorithms(run).isdisjoint(self.algorithms):
            return OtherAlgorithm.of(
                self.algorithms, run.settings.get("subclass", run.name)
            )
        if reason := run.refusal({"noise", *self.supports}) or case._obstacle:
            return Refusal(reason)
        try:
            found = self.bound(case)
        except HypothesisError as failed:
            return Refusal(failed)
        if not (isinstance(found, Bound) and np.ndim(found.value) == 0):
            value = number(
                f"the bound of {self.name!r}", found, at_least=0, infinite=True
            )
            found = Bound.from_value(value, self.name)
        return replace(found, theorem=self.name, fixed_parts=run.fixed_parts)


def names(argument: str, value: Any, allowed: Collection[str] = ()) -> frozenset[str]:
    """Return one name or a collection of them as a set, checked against `allowed`."""
    listed = (
        list(value) if np.iterable(value) and not isinstance(value, str) else [value]
    )
    for each in listed:
        if allowed:
            one_of(argument, each, allowed)
        elif not isinstance(each, str):
            raise ValueError(f"{argument} must hold names, got {reprlib.repr(each)}")
    return frozenset(listed)


def _algorithms(run: Description) -> set[str]:
    """Name the algorithms that `run` is. SGLD at zero temperature is also SGD."""
    if run.kind != "descent":
        return {_BY_KIND[run.kind]}
    if run.is_noisy:
        return {"SGLD"}
    return {"SGD"} if run.name == "SGD" else {"SGD", "SGLD"}
