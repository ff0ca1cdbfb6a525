"""The law of the step at which the changed row is forced into the batch.

Any law that reaches every step gives an unbiased estimate. The variance is least when
a step's chance is proportional to its effect, which we do not know. So the law mixes
four guesses at it, and is never much worse than the best of them:

- *lasting*: nothing is forgotten, and a step counts by its size;
- *fading*: weight decay and convexity shrink a push at the rate that they promise;
- *early*: the first steps decide, as when they choose a well;
- *late*: only the last steps are remembered.

The last two give every doubling of the time since the start, or until the end, the same
share, and so suit any time scale.
"""

import numpy as np

from ...common.checks import Array
from ...training.description import Description
from .._questions import Rows

_SHARES = (0.45, 0.15, 0.2, 0.2)
_SHARES_IF_CONTRACTING = (0.05, 0.7, 0.05, 0.2)
_MOST_ENDS = 32


def contraction_rate(run: Description) -> float | None:
    """Return the rate at which small steps bring two runs together, if they must."""
    convexity = run.loss.strong_convexity
    plain = run.rule is None and run.clip is None and run.loss.is_gradient
    return convexity + run.weight_decay if plain and convexity is not None else None


def may_split(run: Description) -> bool:
    """Say whether two runs with the same Gaussian noise may settle in different wells.

    Plain steps on a convex loss never drift apart.
    """
    return run.has_full_noise and contraction_rate(run) is None


def step_law(run: Description, step_sizes: Array, times: Rows) -> tuple[Array, float]:
    """Return each step's chance, and about how many steps the output remembers."""
    sizes, rate = step_sizes, contraction_rate(run)
    if run.rule is not None:  # Even a step of size 0 changes the rule's state.
        sizes = (sizes + sizes.mean()) / 2
    shares = _SHARES if rate is None else _SHARES_IF_CONTRACTING
    pull = run.weight_decay if rate is None else rate
    kept = np.cumsum(np.log(np.clip(np.abs(1 - pull * sizes), 1e-3, 1)))
    clock = np.cumsum(sizes)

    law, fading = np.zeros(len(sizes)), np.zeros(len(sizes))
    for end, weight in zip(*_ends(run.average, times), strict=True):
        moving = np.flatnonzero(sizes[:end])
        if not len(moving):
            continue
        size, last = sizes[moving], moving[-1]
        guesses = [
            size,
            size * np.exp(kept[last] - kept[moving]),
            size / clock[moving],
            size / (clock[last] - clock[moving] + size),
        ]
        for share, guess in zip(shares, guesses, strict=True):
            law[moving] += weight * share * guess / guess.sum()
        fading[moving] += weight * guesses[1] / guesses[1].sum()
    remembered = len(sizes) if rate is None else fading.sum() ** 2 / np.sum(fading**2)
    return law / law.sum(), float(remembered)


def _ends(average: bool | tuple[float, ...], times: Rows) -> tuple[Rows, Array]:
    """Return the iterates that the outputs are mostly made of, and their weights."""
    marks = times[np.linspace(0, len(times) - 1, _MOST_ENDS).round().astype(int)]
    if average is not False:
        shares = np.ones(times[-1] + 1) if average is True else np.array(average)
        total = np.cumsum(shares)
        # The golden ratio spreads the quantiles evenly, within each time too.
        levels = (np.arange(1, _MOST_ENDS + 1) * 0.6180339887) % 1
        quantiles = np.searchsorted(total, levels * total[marks])
        marks = np.where(total[marks] > 0, quantiles, marks)
    ends, counts = np.unique(np.append(marks, times[-1]), return_counts=True)
    return ends, counts / counts.sum()
