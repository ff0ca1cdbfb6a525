"""Cross-validation: what an algorithm does on rows that it has never seen.

A sample drawn from the data with replacement holds about 1 - 1/e of the rows. So when
the data stand in for the population, a learner that memorises shows only 1/e of its
gap. Holding rows out has no such bias, at the price of a smaller sample.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..common.checks import Array
from ..losses.scoring import losses_of
from ..stability import Estimate
from ..tables import Table, copy_of, take
from ..training.seeding import seeded_globals

_FOLDS = 10
_FEWEST_ROWS = 4


class HeldOut(NamedTuple):
    """The loss on held-out rows, and its excess over the training loss."""

    loss: Estimate | None = None
    gap: Estimate | None = None


def fit_and_score(
    algorithm: Any, loss: Any, sample: Table, examples: Table, rng: np.random.Generator
) -> tuple[Any, Array]:
    """Return a model trained on `sample`, and its loss at each of `examples`."""
    with seeded_globals(int(rng.integers(2**63))):
        model = algorithm(copy_of(sample), rng=rng)
        return model, losses_of(loss, model, examples)


def cross_validate(
    algorithm: Any, loss: Any, data: Table, rng: np.random.Generator
) -> HeldOut:
    """Train without each tenth of the rows in turn, if the algorithm allows that."""
    n = len(data)
    if n < _FEWEST_ROWS:
        return HeldOut()
    count = min(_FOLDS, n)
    held = rng.permutation(n) % count == np.arange(count)[:, None]
    samples = (take(data, np.flatnonzero(~fold)) for fold in held)
    try:
        losses = np.array(
            [fit_and_score(algorithm, loss, each, data, rng)[1] for each in samples]
        )
    except ValueError:  # It ran on all n rows, so it needs them all, as a batch may.
        return HeldOut()
    # How hard a row is cancels over the folds, so it is no part of the uncertainty.
    excess = losses - np.mean(losses, axis=0, where=~held)
    gaps = np.mean(excess, axis=1, where=held) - np.mean(excess, axis=1, where=~held)
    return HeldOut._make(
        replace(Estimate.from_samples(values), method="cross-validation")
        for values in (np.mean(losses, axis=1, where=held), gaps)
    )
