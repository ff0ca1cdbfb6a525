"""Seed the global generators, from which other people's code may draw, and our own."""

# ruff: noqa: NPY002

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from ..common.checks import Rng, generator

_TURNS = threading.RLock()


def own_stream(rng: Rng) -> np.random.Generator:
    """Return a generator that `rng` decides, but that does not replay it.

    People use one seed for everything. A run whose noise repeated the numbers that
    made its data would not be independent of them, and its guarantee would be false.
    """
    return np.random.default_rng(generator(rng).integers(2**63, size=4))


@contextmanager
def seeded_globals(
    seed: int, turns: AbstractContextManager[Any] = _TURNS
) -> Iterator[None]:
    """Seed the generators of NumPy, Python and PyTorch, and put them back afterwards.

    PyTorch is seeded if it has been imported. A process has one of each generator, so
    threads that hold the same lock `turns` enter one at a time.

    Examples
    --------
    >>> with seeded_globals(7):
    ...     first = np.random.random(), random.random()
    >>> with seeded_globals(7):
    ...     first == (np.random.random(), random.random())
    True
    """
    with turns, _pytorch_restored():
        numpys, pythons = np.random.get_state(legacy=False), random.getstate()
        try:
            seed_globals(seed)
            yield
        finally:
            np.random.set_state(numpys)
            random.setstate(pythons)


def seed_globals(seed: int) -> None:
    """Start the global generators afresh. Call it only within `seeded_globals`."""
    # All three are Mersenne Twisters, which one seed would make draw alike.
    numpys, pythons, pytorchs = np.random.SeedSequence(seed).generate_state(3).tolist()
    np.random.seed(numpys)
    random.seed(pythons)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(pytorchs)


def _pytorch_restored() -> AbstractContextManager[Any]:
    if torch := sys.modules.get("torch"):
        return torch.random.fork_rng(devices=range(torch.cuda.device_count()))
    return nullcontext()
