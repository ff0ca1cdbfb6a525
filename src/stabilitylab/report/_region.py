"""The examples that the losses declare, and the moves of a search among them."""

from collections.abc import Iterable

import numpy as np

from ..common.checks import Array
from ..losses import BaseLoss

_FAR = 1e12


class Region:
    """The domain that the losses declare. Free columns keep to the data's range."""

    def __init__(self, data: Array, losses: Iterable[BaseLoss]) -> None:
        self._losses = [loss for loss in losses if loss.violation(data) is None]
        far = np.outer([-_FAR, _FAR], np.ones(data.shape[1]))
        low, high = self._declared(far)
        self._free = free = (low == -_FAR) & (high == _FAR)
        low[free], high[free] = data.min(axis=0)[free], data.max(axis=0)[free]
        self._centre, self._width = (low + high) / 2, high - low
        self._walls = np.where(free, [low, high], far * np.inf)

    def __str__(self) -> str:
        declared = "the domain that the loss declares"
        return f"{declared}, and the data's targets" if self._free[-1] else declared

    @property
    def is_declared(self) -> bool:
        """Whether the losses limit every feature, so that examples may be invented."""
        return not (self._free[:-1].any() or self._free.all())

    def project(self, examples: Array) -> Array:
        """Return allowed examples near the rows of `examples`."""
        return self._declared(np.clip(examples, *self._walls))

    def stretched(self, examples: Array) -> Array:
        """Push each example away from the centre, as far as it may go."""
        return self.project(self._centre + _FAR * (examples - self._centre))

    def on_edge(self, example: Array, rng: np.random.Generator) -> Array:
        """Stretch one example; from the very centre, in a random direction."""
        if np.array_equal(example, self._centre):
            example = self.nearby(example, 1, 1, rng)[0]
        return self.stretched(example[None])[0]

    def along(self, axis: Array, example: Array) -> Array:
        """Turn an example's features to point along `axis`, and stretch it."""
        turned = np.append(self._centre[:-1] + axis, example[-1])
        return self.stretched(turned[None])[0]

    def opposites(self, example: Array) -> Array:
        """Mirror the label, the features, and both, about the centre."""
        mirror = 2 * self._centre - example
        mirrored = np.array([example, mirror, mirror])
        mirrored[0, -1], mirrored[1, -1] = mirror[-1], example[-1]
        return self.project(mirrored)

    def nearby(
        self, example: Array, size: float, count: int, rng: np.random.Generator
    ) -> Array:
        """Return `count` examples about `size` widths from one, or from one each."""
        noise = rng.standard_normal((count, example.shape[-1]))
        return self.project(example + size * self._width * noise)

    def _declared(self, examples: Array) -> Array:
        for loss in self._losses:
            examples = loss.project_examples(examples)
        return np.array(examples)
