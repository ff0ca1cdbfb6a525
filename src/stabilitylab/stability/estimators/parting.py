r"""Mirrored runs that are made to part at their forced step.

At that step two runs leave from one point, and land with Gaussian densities p and q.
Under plain reflection most pairs land together, and those say nothing. So we force
the parting as we forced the draw, and multiply by its chance c. For any function h,

.. math:: \int h\,(p - q) = c\,\mathbb{E}\big[h(u) - h(\bar u)\big],

where u has density :math:`(p - q)_+ / c`, and :math:`\bar u` is its mirror image.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import erf, erfinv

from ..._checks import Array
from ...couplings import Reflection
from ..questions import Rows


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


class Parting(Reflection):
    """Reflection that parts pair j at step ``forced[j]``, which had ``chances[j]``."""

    def __init__(self, rng: np.random.Generator, forced: Rows) -> None:
        super().__init__(rng)
        self.chances = np.ones(len(forced))
        self._forced, self._step = forced, 0

    def counting(self, batches: Iterator[Rows]) -> Iterator[Rows]:
        """Pass the batches on, counting the steps: a step without noise counts too."""
        for batch in batches:
            self._step += 1
            yield batch

    def perturb(self, centres: Array, scale: float) -> Array:
        """Return the landings of all runs, with this step's pairs parted."""
        landings = super().perturb(centres, scale)
        [pairs] = np.nonzero(self._forced == self._step)
        if not len(pairs):
            return landings
        partners = pairs + len(self._forced)
        first, second, landing = centres[pairs], centres[partners], landings[pairs]
        half = (first - second) / 2
        offset = np.sqrt((half * half).sum(axis=1, keepdims=True))
        direction = half / np.where(offset > 0, offset, 1)
        heights, chances = parted_heights(offset / scale, self.rng)

        # Within the mirror's plane the noise stays as it was drawn.
        along = ((landing - first) * direction).sum(axis=1, keepdims=True)
        foot, rise = landing - half - along * direction, scale * heights * direction
        landings[pairs], landings[partners] = foot + rise, foot - rise
        self.chances[pairs] = chances[:, 0]
        return landings
