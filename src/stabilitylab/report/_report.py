"""The result of an audit."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ..bounds.theorem import ERROR, GAP, STABILITY
from ..common.printing import listed
from ..losses.refutation import ConstantCheck
from ..refits import Pool
from ..stability import Estimate
from . import _outline
from ._typesetting import Outline, Section
from ._verdicts import Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What `audit` found. A notebook shows it as it is, and ``print`` as text.

    Attributes
    ----------
    algorithm : str
        The algorithm's name.
    stability : Estimate
        The change in expected loss at ``stability.test_point`` between `sample` and
        `neighbour`. It estimates a *lower* bound on uniform stability.
    gap : Estimate
        The expected gap when the data, drawn with replacement, is the population.
        For a learner that memorises this is about e times less than on fresh data.
    sample, neighbour : ndarray of shape (n, columns)
        The worst pair found. Both equal the data except in `row`. They hold objects
        if the data hold text.
    row : int
        The row in which they differ.
    theorems : dict
        Our theorems on uniform stability, and all that you passed, by name. Each has
        the ``quantity`` that it bounds and a ``status``: "applies", "vacuous", "does
        not apply" or "contradicted". The first two have a ``bound`` and a ``slack``,
        the bound divided by the measurement of that quantity, or None if that is not
        above 0 or has no interval. The others have a ``reason``.
    constants : tuple
        For each declared constant: its ``name``, the value ``declared``, the least
        favourable value ``seen``, and whether it is ``refuted``.
    scale : float
        A bound of this size is called vacuous. It is the range of the loss or, if
        there is none, the largest size of a trained model's loss on the data.
    alarms : tuple of str
        Data outside the loss's domain, runs that seem to diverge, refuted constants
        and contradicted bounds.
    other_theorems : dict
        As `theorems`, for ours on the expected gap and on the error of one model.
        The bound of "Heat" has the ``model`` that it is about, as from `certify`.
    held_out_gap, held_out_loss : Estimate or None
        The gap and the loss by ten-fold cross-validation, so for a sample a tenth
        smaller. The folds share training rows, which makes the intervals approximate.
        None if there are under four rows, or the algorithm fails on fewer than n.
    searched : str
        The examples among which the search looked and the constants were tested.
    scored_by : str
        "the 0-1 loss" if the audit chose that in place of the training loss.
    fixed_parts : tuple of str
        The parts of this model that must not have seen the sample, if any bound is to
        hold, such as a given start or frozen layers.
    row_name
        What the data's own index calls `row`.
    pool : Pool or None
        For a learner from outside the library, `refit` on twice `runs` halves.

    Examples
    --------
    >>> import stabilitylab as sl
    >>> erm = sl.ERM(sl.losses.Linear(radius=1), weight_decay=0.5)
    >>> report = sl.audit(erm, [0.2, 0.6] * 50, rng=0)
    >>> report.to_dict()["theorems"]["Zhang Theorem 8"]["status"]
    'applies'
    """

    algorithm: str
    stability: Estimate
    gap: Estimate
    sample: np.ndarray
    neighbour: np.ndarray
    row: int
    theorems: dict[str, Verdict]
    constants: tuple[ConstantCheck, ...]
    scale: float
    alarms: tuple[str, ...]
    other_theorems: dict[str, Verdict] = field(default_factory=dict)
    held_out_gap: Estimate | None = None
    held_out_loss: Estimate | None = None
    searched: str = ""
    scored_by: str = ""
    fixed_parts: tuple[str, ...] = ()
    row_name: Any = None
    pool: Pool | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the report as plain Python values; of the samples, only `row`."""
        assert self.stability.test_point is not None
        return {
            "algorithm": self.algorithm,
            "n": len(self.sample),
            "stability": _plain_estimate(self.stability),
            "gap": _plain_estimate(self.gap),
            "row": self.row,
            "example": _plain_example(self.sample[self.row]),
            "replacement": _plain_example(self.neighbour[self.row]),
            "test_point": _plain_example(self.stability.test_point),
            "theorems": _plain_verdicts(self.theorems),
            "constants": [asdict(check) for check in self.constants],
            "scale": self.scale,
            "alarms": list(self.alarms),
            "other_theorems": _plain_verdicts(self.other_theorems),
            "held_out_gap": _plain_estimate(self.held_out_gap),
            "held_out_loss": _plain_estimate(self.held_out_loss),
            "searched": self.searched,
            "scored_by": self.scored_by,
            "fixed_parts": list(self.fixed_parts),
        }

    def __repr__(self) -> str:
        return self._outline().as_text()

    def _repr_html_(self) -> str:
        return self._outline().as_html()

    def _outline(self) -> Outline:
        verdicts = [*self.theorems.values(), *self.other_theorems.values()]
        stability, gap, error = (
            _outline.bounds(verdicts, each, self.scale)
            for each in (STABILITY, GAP, ERROR)
        )
        chosen = listed([*self.fixed_parts, "the features", "the settings"])
        provided = [("Chosen apart from this sample", chosen)]
        if error and self.held_out_loss is not None:
            error.insert(0, ("Measured on held-out rows", str(self.held_out_loss)))
        searched = f"Found at row {self.row_name}, among", self.searched
        sections = [
            *_outline.averages(self.pool),
            Section(
                "Uniform stability",
                [_outline.change(self.stability), *stability, searched],
            ),
            Section(
                "Expected gap", [*_outline.gaps(self.gap, self.held_out_gap), *gap]
            ),
            Section("Error of one model, bounded with probability 95%", error),
            Section(
                "What the bounds take on trust",
                provided if stability or gap or error else [],
            ),
            Section("Declared constants", list(_outline.constants(self.constants))),
            Section("No bound", _outline.refusals(verdicts), folded=True),
        ]
        scored = f", scored by {self.scored_by}" if self.scored_by else ""
        title = f"Audit of {self.algorithm} on {len(self.sample)} examples{scored}"
        return Outline(title, sections, self.alarms)


def _plain_estimate(estimate: Estimate | None) -> dict[str, Any] | None:
    names = ["value", "low", "high", "supported", "approximate", "runs", "method"]
    return None if estimate is None else {key: getattr(estimate, key) for key in names}


def _plain_example(example: np.ndarray) -> list[Any]:
    entries = (e.item() if isinstance(e, np.generic) else e for e in example.tolist())
    return [e if isinstance(e, int | float | str | None) else str(e) for e in entries]


def _plain_verdicts(verdicts: dict[str, Verdict]) -> dict[str, Any]:
    return {
        name: {
            "status": verdict.status,
            "bound": verdict.bound and verdict.bound.value,
            "log10_bound": verdict.bound and verdict.bound.log10,
            "slack": verdict.slack,
            "reason": verdict.reason,
            "quantity": verdict.quantity,
        }
        for name, verdict in verdicts.items()
    }
