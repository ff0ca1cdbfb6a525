"""Set each theorem beside the measurement of the quantity that it bounds."""

import math
from dataclasses import dataclass, field

from scipy.special import stdtrit

from ..bounds import Bound
from ..bounds.theorem import ERROR, GAP, STABILITY
from ..common.printing import scientific
from ..stability import Estimate

# A bound can be attained, so the edge of a 95% interval would often cry wolf.
FALSE_ALARMS = 3e-7  # Five standard errors, when the runs are many.
_SOLVER_ERROR = 1e-3


@dataclass(frozen=True)
class Verdict:
    """What one theorem says of its quantity: a bound, or why it gives none."""

    theorem: str
    status: str
    bound: Bound | None = None
    log10_slack: float | None = None
    reason: str | None = None
    quantity: str = STABILITY
    measured: Estimate | None = field(default=None, compare=False, repr=False)
    concerns_others: bool = field(default=False, repr=False)  # Other algorithms.

    @property
    def slack(self) -> float | None:
        """The bound divided by the measurement of its quantity, if there are both."""
        if self.log10_slack is None:
            return None
        return 10**self.log10_slack if self.log10_slack < 308 else math.inf


@dataclass(frozen=True)
class Measurements:
    """A measurement for each quantity, and the size at which a bound is vacuous."""

    change: Estimate
    gap: Estimate
    error: Estimate | None
    scale: float

    def exceeds(self, measured: float, bound: Bound) -> bool:
        """Say whether `measured` is above `bound` by more than a solver's error."""
        return measured > bound.value * (1 + _SOLVER_ERROR) + 1e-12 * self.scale

    def contradiction(self, quantity: str, bound: Bound) -> str | None:
        """Name a measurement that is all but certainly above a bound on a mean.

        Uniform stability bounds the gap too, and whatever its sign.
        """
        rivals = {"change in loss": self.change, "gap": self.gap}
        if quantity == GAP:
            rivals = {"gap": self.gap} if self.gap.value > 0 else {}
        for name, estimate in rivals.items():
            if self.exceeds(_surely(estimate), bound):
                return (
                    f"it would give {scientific(bound.log10)}, but the measured {name} "
                    f"is {estimate}"
                )
        return None

    def judge(self, theorem: str, quantity: str, outcome: Bound | str) -> Verdict:
        """Return the verdict on an entry of `applicable` that nothing contradicts."""
        if isinstance(outcome, str):
            return Verdict(theorem, "does not apply", reason=outcome, quantity=quantity)
        measured = {STABILITY: self.change, GAP: self.gap, ERROR: self.error}[quantity]
        slack = None
        if measured is not None and measured.value > 0:
            slack = outcome.log10 - math.log10(measured.value)
        vacuous = outcome.value >= self.scale and outcome.value > 0
        status = "vacuous" if vacuous else "applies"
        return Verdict(theorem, status, outcome, slack, None, quantity, measured)


def _surely(estimate: Estimate) -> float:
    """Return a size that the measured quantity all but certainly reaches."""
    size = abs(estimate.value)
    if estimate.method == "repeated" or not estimate.supported:
        return size if estimate.method == "repeated" else 0.0
    inner = estimate.low if estimate.value >= 0 else -estimate.high
    sure, usual = stdtrit(max(estimate.runs - 1, 1), [1 - FALSE_ALARMS, 0.975])
    return size - max(sure * estimate.standard_error, sure / usual * (size - inner))
