"""The result of a measurement."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array, finite_array
from ..common.numeric import Numeric
from ..course.checks import shaped
from ._moments import Moments
from .intervals import betting_limits, log_gains


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Numeric):
    """A measured number, or an array of them, with a 95% interval.

    It acts as its `value` in sums, comparisons and formats, and an array of them can
    be indexed. The intervals of an array hold one at a time, not all at once.

    Attributes
    ----------
    value : float or ndarray
        The measured number.
    low, high : float or ndarray
        The interval. It holds by proof, unless it is `approximate`.
    standard_error : float or ndarray
        Estimated from the runs; infinite where the interval is unbounded.
    approximate : bool
        True if no range was known for the outcomes. The interval is then Student's,
        and a rare large outcome that no run met can put the truth outside it.
    runs : int
        The runs, or pairs of runs, that were averaged.
    pilot_runs : int
        Further runs that chose the method and the test point and were then set aside.
    method : str
        How the number was obtained: ``"exact"`` if the algorithm is known or declared
        to be deterministic, and ``"repeated"`` if it was only seen to repeat itself.
    test_point : ndarray or None
        For stability, the example at which it was measured: shape ``(columns,)``, or
        ``(times, columns)`` for a curve.
    population : str
        For a gap, where the samples were drawn from.
    may_have_diverged : bool
        Whether the weights grew far beyond the scale of the data and the steps.
    note : str
        Anything else that was seen and should be known. It is printed too.

    Examples
    --------
    >>> found = Estimate(0.25, low=0.21, high=0.29, runs=400, method="shared seed")
    >>> print(found)
    0.25 (95% interval 0.21 to 0.29; 400 runs; shared seed)
    >>> found < 1, 2 * found, f"{found:.0%}"
    (True, 0.5, '25%')
    """

    value: Any
    low: Any
    high: Any
    standard_error: Any = 0.0
    _: KW_ONLY
    approximate: bool = False
    runs: int = 1
    pilot_runs: int = 0
    method: str = "exact"
    test_point: Array | None = None
    population: str = ""
    may_have_diverged: bool = False
    note: str = ""

    __iter__ = None  # Indexing is not meant to make one number look like a list.

    @property
    def supported(self) -> Any:
        """Whether the interval is bounded, as it always is if it holds by proof."""
        bounded = np.isfinite(self.high)
        return bounded if bounded.ndim else bool(bounded)

    @classmethod
    def from_samples(
        cls, values: ArrayLike, *, within: tuple[float, float] | None = None
    ) -> "Estimate":
        r"""Return the mean of independent values, with its 95% interval.

        Parameters
        ----------
        values : array_like of shape (runs,) or (runs, ...)
            One independent run in each row, and at least two runs. If the runs are
            curves that all start at one value, as the distances of `couple` do, the
            approximate interval there is that single point.
        within : pair of float, optional
            A range that every value must lie in, known before they were seen. The
            interval then holds by proof. Without it the interval is approximate:
            Student's :math:`\bar x \pm t\,s/\sqrt{\text{runs}}`, widened for heavy
            tails and for skew, and unbounded if all the values agree.

        Returns
        -------
        Estimate
            Of scalars, or of arrays with the shape of one run. It is never "exact".

        Examples
        --------
        >>> Estimate.from_samples([1, 2, 3, 4, 5])
        3 (approximate 95% interval 1.037 to 4.963; 5 runs; sample mean)
        >>> Estimate.from_samples([0] * 100, within=(0, 1))
        0 (95% interval 0 to 0.04...; 100 runs; sample mean)
        """
        samples = finite_array("values", values)
        if samples.ndim == 0 or len(samples) < 2 or samples.size == 0:
            raise ValueError(
                "values must hold at least 2 runs along its first axis, "
                f"got shape {samples.shape}"
            )
        if within is not None:
            within = tuple(shaped("within", within, (2,)))
            if not within[0] <= samples.min() <= samples.max() <= within[1]:
                raise ValueError(
                    f"values must lie within {within[0]:g} to {within[1]:g}, but run "
                    f"from {samples.min():g} to {samples.max():g}"
                )
        found = average(samples, within=within)
        is_curve = samples.ndim == 2 and samples.shape[1] > 1
        if within is None and is_curve and np.ptp(samples[:, 0]) == 0:
            found.low[0] = found.high[0] = samples[0, 0]
            found.standard_error[0] = 0
        return found

    def __getitem__(self, index: Any) -> "Estimate":
        def part(name: str) -> Any:
            found = np.broadcast_to(getattr(self, name), np.shape(self.value))[index]
            return found.copy() if found.ndim else found.item()

        names = "value", "low", "high", "standard_error"
        return replace(self, **{name: part(name) for name in names})

    def __repr__(self) -> str:
        with np.printoptions(precision=4, threshold=12):
            value = str(self.value) if np.ndim(self.value) else f"{self.value:.4g}"
        return f"{value} ({'; '.join(self._words())})"

    def _words(self) -> Iterator[str]:
        kind = "approximate 95% interval" if self.approximate else "95% interval"
        unbounded = np.count_nonzero(np.logical_not(self.supported))
        if self.method == "repeated":
            yield f"the same in {self.runs} runs, but not declared deterministic"
        if np.ndim(self.value):
            yield f"{np.size(self.value)} values"
        if self.method == "exact":
            yield "exact"
        elif unbounded:
            where = f" at {unbounded} of them" if np.ndim(self.value) else ""
            yield f"no interval{where}, as the loss declares no loss_range"
        elif np.ndim(self.value):
            yield f"{kind}s"
        else:
            yield f"{kind} {self.low:.4g} to {self.high:.4g}"
        if self.method not in ("exact", "repeated"):
            yield from [f"{self.runs} runs", self.method]
        if self.population:
            yield f"population: {self.population}"
        if self.may_have_diverged:
            yield "the runs seem to have diverged, for the weights grew very large"
        if self.note:
            yield self.note


def average(
    outcomes: Array,
    *,
    within: tuple[float, float] | None = None,
    present: np.ndarray | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Return the means along the first axis: by proof, if the outcomes lie `within`.

    Only the outcomes that are `present` count. A mean of none is put at 0, with all of
    the range for its interval.
    """
    present = np.ones(outcomes.shape, dtype=bool) if present is None else present
    # In units of a power of two, fourth powers neither overflow nor vanish.
    unit = np.ldexp(0.5, np.frexp(np.abs(outcomes).max(axis=0))[1])
    moments = Moments.where(outcomes / unit, present)
    value, error = unit * moments.mean, unit * moments.standard_error
    if within is None:
        low, high = unit * np.array(moments.interval(confidence))
    else:
        gains = log_gains(np.where(present, outcomes, np.nan), *within)
        low, high = betting_limits(
            gains, present.sum(axis=0), *within, confidence=confidence
        )
    error = np.where(np.isfinite(high) & (present.sum(axis=0) > 1), error, np.inf)
    found = Estimate(
        value, low, high, error, approximate=within is None, runs=len(outcomes)
    )
    return replace(found, method="sample mean")[...]
