r"""The forced parting: two noisy runs land well apart, and the pair is weighted.

At its forced step a pair lands with Gaussian densities p and q whose centres are close.
So small a push seldom sends a run into another well, and the few pairs in which it does
can carry the mean. But only the parts in which p and q differ matter. For any h,

.. math:: \int h\,(p - q) = c\,\mathbb{E}\big[h(u) - h(\bar u)\big],

where c is their total variation, u has density :math:`(p - q)_+ / c`, and
:math:`\bar u` is its mirror image. These two are as far apart as the noise is wide.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy.special import erf, erfinv

from ...common.checks import Array
from ...couplings import Synchronous
from ...training.description import Description
from ...training.noise import Move
from .._questions import Rows


def can_part(run: Description) -> bool:
    """Say whether the forced batch acts on the future through one Gaussian alone.

    With sub-steps that is the last one's landing, unless a rule recalls the others.
    """
    return run.has_full_noise and (run.rule is None or run.substeps == 1)


def will_part(run: Description, coupling: str) -> bool:
    """Say whether a forced draw with this coupling parts its pairs."""
    return coupling != "synchronous" and can_part(run)


def parted_heights(offsets: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw from the excess of N(a, 1) over N(-a, 1), and return its mass too.

    We take a uniform point under the first bell and above the second. At the level
    where a bell's half-width is r, that region runs from ``|r - a|`` to ``r + a``. It
    is as wide there as the part of the standard bell with ``|x| < a``, so a uniform
    point of that part gives the level.
    """
    chances = erf(offsets / math.sqrt(2))
    across, along = rng.random((2, *offsets.shape))
    depth = rng.standard_exponential(offsets.shape)
    radius = np.sqrt(2 * (erfinv(across * chances) ** 2 + depth))
    return radius + offsets - 2 * along * np.minimum(radius, offsets), chances


class Parting(Synchronous):
    """Follows `coupling`, but parts pair j at the end of step ``forced[j]``.

    The pair's outcome must then be multiplied by ``chances[j]``.
    """

    def __init__(self, coupling: Synchronous, forced: Rows, substeps: int) -> None:
        super().__init__(coupling.rng)
        self.chances = np.ones(len(forced))
        self._coupling, self._forced, self._substeps = coupling, forced, substeps
        self._step = self._substep = 0

    def counting(self, batches: Iterable[Any]) -> Iterator[Any]:
        """Pass the batches on, counting the steps: a step without noise counts too."""
        for batch in batches:
            self._step, self._substep = self._step + 1, 0
            yield batch

    def land_round(self, move: Move, shape: tuple[int, ...], scale: float) -> Array:
        """Return the landings of all runs, with this step's pairs parted."""
        landings = self._coupling.land_round(move, shape, scale)
        self._substep += 1
        [pairs] = np.nonzero(self._forced == self._step)
        if self._substep < self._substeps or not len(pairs) or not scale:
            return landings
        centres, partners = move(0.0), pairs + len(self._forced)
        first, landing = centres[pairs], landings[pairs]
        half = (first - centres[partners]) / 2
        offset = np.sqrt((half * half).sum(axis=1, keepdims=True))
        direction = half / np.where(offset > 0, offset, 1)
        heights, chances = parted_heights(offset / scale, self.rng)

        # Within the mirror's plane the noise stays as it was drawn.
        along = ((landing - first) * direction).sum(axis=1, keepdims=True)
        foot, rise = landing - half - along * direction, scale * heights * direction
        landings[pairs], landings[partners] = foot + rise, foot - rise
        self.chances[pairs] = chances[:, 0]
        return landings
