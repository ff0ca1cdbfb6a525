"""Our theorems: every `Theorem` that a module of this package defines."""

from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from .. import bounds
from ._bounded_differences import built_on
from .theorem import ALGORITHMS, QUANTITIES, STABILITY, Theorem


@cache
def our_theorems() -> tuple[Theorem, ...]:
    """Return them in order of quantity, then of algorithm, then of name."""
    found = {
        each
        for module in walk_packages(bounds.__path__, f"{bounds.__name__}.")
        for each in vars(import_module(module.name)).values()
        if isinstance(each, Theorem)
    }

    found.add(built_on([each for each in found if each.quantity == STABILITY]))
    return tuple(sorted(found, key=_place))


def _place(theorem: Theorem) -> tuple[int, int, str]:
    algorithm = ALGORITHMS.index([*theorem.algorithms][-1])
    return QUANTITIES.index(theorem.quantity), algorithm, theorem.name
