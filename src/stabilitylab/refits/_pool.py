"""The result of `refit`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .. import tables
from ..common.checks import flag, integer, one_of
from ..common.printing import as_block
from ..stability import Estimate
from ..stability.ranges import promised
from . import _display
from ._averages import Outcomes
from ._bagging import Bagged, bag
from ._churn import Predictions
from ._effects import Effects
from ._fitting import Fits
from ._floor import Floor, measure_floor
from ._halves import Halves
from ._task import Task
from ._typesetting import as_paragraphs, as_table

_CHOOSING, _MEASURING = slice(0, None, 2), slice(1, None, 2)
_BY_ROW = ("left_out_loss", "memorisation")


@dataclass(frozen=True, eq=False, repr=False)
class Pool:
    """What `refit` found. A notebook shows it as it is, and ``print`` as sentences.

    Every figure is a mean over fits on a random share of *these* rows, and every
    interval is given these rows: it covers the luck of the halves and the seeds, not
    that of the data. With several losses, ``pool[name]`` gives the figures for each,
    and the pool itself those for the first.

    Attributes
    ----------
    learner, loss : str
        Their names.
    names : sequence
        The rows' own names: a pandas index, or else their numbers.

    Examples
    --------
    >>> import stabilitylab as sl
    >>> mean = sl.ERM(sl.losses.Quadratic())
    >>> pool = sl.refit(mean, [-1, 1] * 10, fits=400, rng=0)
    >>> round(pool.gap, 1), pool.memorisation.value.shape
    (0.1, (20,))
    """

    learner: str
    loss: str
    names: Sequence[Any]
    _effects: dict[str, Effects]
    _predictions: Predictions | None
    _library: str

    @classmethod
    def _of(
        cls,
        learner: str,
        task: Task,
        halves: Halves,
        fits: Fits,
        names: Sequence[Any],
        library: str,
    ) -> "Pool":
        effects, examples = (
            {},
            [each for each in (task.data, task.test) if each is not None],
        )
        for (name, loss), losses, yes_or_no in zip(
            task.losses.items(), fits.losses, fits.yes_or_no, strict=True
        ):
            size = 1.0 if yes_or_no else promised(loss, task.run, examples).loss_range
            spread = None if size is None else float(np.float32(size))
            if spread is not None and np.ptp(losses, axis=(0, 1)).max() > spread * (
                1 + 1e-6
            ):
                raise ValueError(
                    f"the loss {name!r} must keep to its loss_range of {size:g}, but "
                    f"ran from {losses.min():g} to {losses.max():g}"
                )
            is_level = (
                spread is not None and 0 <= losses.min() <= losses.max() <= spread
            )
            within = (0.0, spread) if spread is not None and is_level else None
            effects[name] = Effects(losses, fits.inside, halves, spread, within)
        predictions = None if task.predict is None else Predictions(fits.predictions)
        return cls(learner, next(iter(effects)), names, effects, predictions, library)

    def __getitem__(self, loss: str) -> "Pool":
        return replace(self, loss=one_of("loss", loss, self._effects))

    @cached_property
    def error(self) -> Estimate:
        """The mean loss on the rows that a fit did not see."""
        return self._outcomes("error").mean()

    @cached_property
    def gap(self) -> Estimate:
        """The mean memorisation. Over fresh data, its mean is the expected gap."""
        return replace(self._outcomes("gap").mean(), population=self._share)

    @cached_property
    def left_out_loss(self) -> Estimate:
        """Each row's loss when it is not trained on, shape (n,)."""
        return self._own.left_out_loss()

    @cached_property
    def memorisation(self) -> Estimate:
        """How much lower each row's loss is when it is trained on, shape (n,)."""
        return self._own.memorisation()

    @cached_property
    def churn(self) -> Estimate | None:
        """How often the fits of a pair disagree on an unseen example, or by how much.

        It is None if there is no `predict`, as are the next two.
        """
        return None if self._predictions is None else self._outcomes("churn").mean()

    @cached_property
    def seed_churn(self) -> Estimate | None:
        """The same for two fits on the same rows, with different seeds."""
        return None if self._predictions is None else self._predictions.seed_churn()

    @cached_property
    def seed_share(self) -> Estimate | None:
        """`seed_churn` over `churn`, capped at 1: the share due to the seed alone."""
        return None if self._predictions is None else self._predictions.seed_share()

    def influence(self, example: int, *, training_row: bool = False) -> Estimate:
        """Return how much each row lowers the loss at one example, shape (n,).

        `example` is a place in `test`; or in the data, if there is no `test` or
        `training_row` is True. A training row is scored only by fits that lack it, and
        its influence on itself is its memorisation. Influence takes many fits.
        """
        n, scored = len(self.names), self._own.losses.shape[2]
        if flag("training_row", training_row) or scored == n:
            return self._own.influence_on_row(
                integer("example", example, at_least=0, at_most=n - 1)
            )
        place = integer("example", example, at_least=0, at_most=scored - n - 1)
        return self._own.influence_on_test(n + place)

    def extremes(
        self, of: str = "left_out_loss", count: int = 5
    ) -> list[tuple[Any, Estimate]]:
        """Return the names of the rows with the largest values, and those values.

        `of` is "left_out_loss" or "memorisation". The largest of n noisy values is too
        large, so half of the pairs choose the rows and the other half measure them.
        """
        one_of("of", of, _BY_ROW)
        ranks, found = (
            getattr(self._own.of_pairs(part), of)() for part in (_CHOOSING, _MEASURING)
        )
        rows = np.argsort(-ranks.value, kind="stable")[: integer("count", count)]
        return [(self.names[row], found[row]) for row in rows.tolist()]

    def floor(self) -> Floor:
        """Return lower bounds on total variation and on the parameters of privacy."""
        own = self._own
        return measure_floor(
            own.of_pairs(_CHOOSING), own.of_pairs(_MEASURING), self.names
        )

    def bagged(self) -> Bagged:
        """Return the vote or the mean of all the fits, at the examples of `test`."""
        own = self._own
        if self._predictions is None or own.losses.shape[2] == len(self.names):
            raise ValueError(
                "bagged needs a pool that was made with test= and can predict"
            )
        return bag(self._predictions, own.halves, len(own.inside))

    def to_frame(self) -> Any:
        """Return `left_out_loss` and `memorisation`, with a row for each example.

        Their intervals are in columns that end in ``_low`` and ``_high``, and further
        losses put their names first. The frame is of Polars if the data were, with a
        column "row". Otherwise it is of pandas, under the data's own index.
        """
        columns: dict[str, Any] = {}
        for loss in self._effects:
            pool, prefix = (self, "") if loss == self.loss else (self[loss], f"{loss}_")
            for name in _BY_ROW:
                found = getattr(pool, name)
                ends = {"": found.value, "_low": found.low, "_high": found.high}
                columns |= {
                    f"{prefix}{name}{end}": values for end, values in ends.items()
                }
        return tables.new_frame(columns, self.names, "row", self._library)

    def __repr__(self) -> str:
        lines = _display.sentences(
            self._share, self.learner, self.loss, self._figures()
        )
        for of, words in zip(
            _BY_ROW, ["Hardest when left out", "Most memorised"], strict=True
        ):
            rows = [
                f"{name} ({found:.3g}; {_display.ends(found)})"
                for name, found in self.extremes(of, 3)
            ]
            lines.append(
                f"{words}, measured apart from the fits that chose them: "
                f"{', '.join(rows)}."
            )
        return as_paragraphs(lines)

    def _repr_html_(self) -> str:
        lines = _display.sentences(
            self._share, self.learner, self.loss, self._figures()
        )
        rows = [
            [name, of.replace("_out_", "-out "), f"{found:.3g}", _display.ends(found)]
            for of in _BY_ROW
            for name, found in self.extremes(of)
        ]
        caption = "The extreme rows, measured apart from the fits that chose them"
        table = as_table(["row", "chosen by", "value", "95% interval"], rows, caption)
        picture = _display.scatter(
            self.left_out_loss.value, self.memorisation.value, self.names
        )
        return as_block(as_paragraphs(lines, html=True) + table + picture)

    @property
    def _own(self) -> Effects:
        return self._effects[self.loss]

    @property
    def _share(self) -> str:
        halves = self._own.halves
        unit = "rows" if halves.groups == len(self.names) else "groups"
        return (
            f"these {halves.groups:,} {unit}, of which a fit trains on {halves.size:,}"
        )

    def _outcomes(self, name: str) -> Outcomes:
        if name == "churn":
            assert self._predictions is not None
            return self._predictions.changes(1)
        return self._own.gaps() if name == "gap" else self._own.errors()

    def _figures(self) -> _display.Figures:
        classes = self._predictions is not None and self._predictions.are_classes
        overlaps = self._own.halves.overlap > 0
        return _display.Figures(
            self.error, self.gap, self.churn, self.seed_share, classes, overlaps
        )
