"""The result of `compare`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import tables
from ..common.printing import as_block
from ..stability import Estimate
from ._display import stated
from ._pool import Pool
from ._typesetting import as_paragraphs, as_table


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Several learners on the same halves. Intervals are given the data.

    Attributes
    ----------
    pools : dict from a name to a Pool

    Examples
    --------
    >>> import stabilitylab as sl
    >>> means = {k: sl.ERM(sl.losses.Quadratic(), weight_decay=k) for k in (0, 1)}
    >>> frame = sl.compare(means, [-1, 1] * 10, fits=20, rng=0).to_frame()
    >>> list(frame.columns[:4])
    ['error', 'error_low', 'error_high', 'error_standard_error']
    """

    pools: dict[Any, Pool]

    def difference(self, name: Any, baseline: Any = None) -> dict[str, Estimate]:
        """Return a learner's "error", "gap" and any "churn", less those of `baseline`.

        By default that is the first learner. Each pair of halves gives one difference,
        so the luck of the halves cancels.
        """
        baseline = next(iter(self.pools)) if baseline is None else baseline
        for argument, value in ("name", name), ("baseline", baseline):
            if value not in self.pools:
                raise ValueError(
                    f"{argument} must be one of {list(self.pools)}, got {value!r}"
                )
        if name == baseline:
            return dict.fromkeys(self._quantities, Estimate(0.0, 0.0, 0.0))
        ours, theirs = self.pools[name], self.pools[baseline]
        return {
            key: (ours._outcomes(key) - theirs._outcomes(key)).mean()
            for key in self._quantities
        }

    def to_frame(self) -> Any:
        """Return a row for each learner, with its figures and their differences.

        Further columns end in ``_low``, ``_high`` and ``_standard_error``. An interval
        by proof allows for a rare, very different fit, and so is many standard errors
        wide. It narrows in proportion to `fits`.
        """
        columns = {}
        for key in self._quantities:
            own = [getattr(pool, key) for pool in self.pools.values()]
            differences = [self.difference(name)[key] for name in self.pools]
            for title, found in (key, own), (f"{key}_difference", differences):
                for end, part in (
                    ("", "value"),
                    ("_low", "low"),
                    ("_high", "high"),
                    ("_standard_error", "standard_error"),
                ):
                    columns[title + end] = np.array(
                        [getattr(each, part) for each in found]
                    )
        return tables.new_frame(
            columns, list(self.pools), "learner", self._first._library
        )

    def __repr__(self) -> str:
        lines = [
            f"{name}: "
            + ", ".join(map(" ".join, zip(self._quantities, cells, strict=True)))
            for name, *cells in self._rows()
        ]
        return as_paragraphs([self._caption, *lines])

    def _repr_html_(self) -> str:
        return as_block(
            as_table(["learner", *self._quantities], self._rows(), self._caption)
        )

    @property
    def _first(self) -> Pool:
        return next(iter(self.pools.values()))

    @property
    def _quantities(self) -> list[str]:
        return (
            ["error", "gap"] if self._first.churn is None else ["error", "gap", "churn"]
        )

    @property
    def _caption(self) -> str:
        first = self._first
        return (
            f"The {first.loss} over {2 * first.gap.runs:,} fits of each learner. The "
            f"figures describe {first._share}. Brackets hold 95% intervals, given "
            f"these rows, and narrow with more fits."
        )

    def _rows(self) -> list[list[Any]]:
        baseline, *others = self.pools
        rows = [
            [name, *(stated(getattr(pool, key)) for key in self._quantities)]
            for name, pool in self.pools.items()
        ]
        for name in others:
            cells = (stated(each, "+.3g") for each in self.difference(name).values())
            rows.append([f"{name} less {baseline}", *cells])
        return rows
