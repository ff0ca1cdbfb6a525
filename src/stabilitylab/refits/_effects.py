"""What being trained on does to a row's own loss, and to that at other examples."""

from dataclasses import dataclass, replace

import numpy as np

from ..common.checks import Array
from ..stability import Estimate
from ._averages import Outcomes, Range, for_each_row
from ._halves import Halves


@dataclass(frozen=True, eq=False)
class Effects:
    """One loss of some pairs, of shape (pairs, 2, rows and then test examples).

    Losses of two models differ by at most `spread`, and all lie `within` a range.
    Either may be None. A pair *splits* a row if just one of its fits trained on it.
    """

    losses: np.ndarray
    inside: np.ndarray
    halves: Halves
    spread: float | None
    within: Range

    def of_pairs(self, pairs: slice) -> "Effects":
        """Keep only some of the pairs."""
        return replace(self, losses=self.losses[pairs], inside=self.inside[pairs])

    def left_out_loss(self) -> Estimate:
        """Return each row's mean loss under the fits that lack it."""

        def outcomes(rows: slice) -> tuple[Array, np.ndarray]:
            outside = ~self.inside[:, :, rows]
            counts = outside.sum(axis=1)
            totals = (self.losses[:, :, rows] * outside).sum(axis=1, dtype=float)
            return totals / np.maximum(counts, 1), counts > 0

        return for_each_row(outcomes, self._shape, self.within)

    def memorisation(self) -> Estimate:
        """Return how much each row lowers its own loss."""
        return for_each_row(
            lambda rows: self._benefit(rows, rows), self._shape, self._both_ways
        )

    def influence_on_test(self, column: int) -> Estimate:
        """Return how much each row lowers the loss at a test example."""
        at = slice(column, column + 1)
        return for_each_row(
            lambda rows: self._benefit(rows, at), self._shape, self._both_ways
        )

    def influence_on_row(self, row: int) -> Estimate:
        """Return the same at a training row, from one fit without it in each pair."""
        pairs = np.arange(len(self.inside))
        slots = self.inside[:, 0, row].astype(int)
        usable = ~self.inside[pairs, slots, row][:, None]
        losses = self.losses[pairs, slots, row].astype(float)[:, None]

        def mean_loss(trained_on: bool) -> Estimate:
            def outcomes(rows: slice) -> tuple[Array, np.ndarray]:
                present = usable & (self.inside[pairs, slots, rows] == trained_on)
                return losses * present, present

            return for_each_row(outcomes, self._shape, self.within, confidence=0.975)

        out, within = mean_loss(False), mean_loss(True)
        # Rows that come and go with `row` are never in without it.
        own = self.halves.group_of == self.halves.group_of[row]
        found = for_each_row(
            lambda rows: self._benefit(slice(row, row + 1), slice(row, row + 1)),
            (len(pairs), 1),
            self._both_ways,
        )
        return replace(
            out,
            value=np.where(own, found.value, out.value - within.value),
            low=np.where(own, found.low, out.low - within.high),
            high=np.where(own, found.high, out.high - within.low),
            standard_error=np.where(
                own,
                found.standard_error,
                np.hypot(out.standard_error, within.standard_error),
            ),
        )

    def gaps(self) -> Outcomes:
        """Return each pair's estimate of the mean memorisation."""
        halves, n = self.halves, self._shape[1]
        split = 2 * (halves.size - halves.overlap)
        expected = n * split / halves.groups  # The rows that a pair splits, on average.
        totals = [
            (second[:n].astype(float) - first[:n])
            @ (inside[0].astype(float) - inside[1])
            for (first, second), inside in zip(self.losses, self.inside, strict=True)
        ]
        within = _scaled(self._both_ways, halves.most_rows(split) / expected)
        return Outcomes(np.divide(totals, expected), within)

    def errors(self) -> Outcomes:
        """Return each pair's estimate of the mean left-out loss."""
        halves, n = self.halves, self._shape[1]
        outside = halves.groups - halves.size
        expected = n * outside / halves.groups
        totals = [
            losses[:, :n].sum(where=~inside, dtype=float) / 2
            for losses, inside in zip(self.losses, self.inside, strict=True)
        ]
        within = _scaled(self.within, halves.most_rows(outside) / expected)
        return Outcomes(np.divide(totals, expected), within)

    def _benefit(self, rows: slice, at: slice) -> tuple[Array, np.ndarray]:
        """Return the loss `at` some examples without each row, less that with it."""
        signs = self.inside[:, 0, rows].astype(float) - self.inside[:, 1, rows]
        return signs * (
            self.losses[:, 1, at].astype(float) - self.losses[:, 0, at]
        ), signs != 0

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.inside), self.inside.shape[2]

    @property
    def _both_ways(self) -> Range:
        return None if self.spread is None else (-self.spread, self.spread)


def _scaled(within: Range, factor: float) -> Range:
    return None if within is None else (factor * within[0], factor * within[1])
