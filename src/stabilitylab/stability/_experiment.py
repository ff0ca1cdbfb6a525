"""From estimators to an estimate: choose on pilot runs, then average fresh ones.

The largest of several noisy means is biased upwards. So the runs that pick the method
and the test point are thrown away, and the interval rests on runs that chose nothing.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .._checks import Array, integer, number
from ..training.description import Description
from ._estimate import Estimate
from ._moments import Moments
from .estimators.base import Draws, Estimator, Tally
from .estimators.descents import SUSPECT_GROWTH
from .estimators.step_law import may_split
from .questions import LeftOut, Neighbours
from .workers import Workers, one_thread

_REPEATS = 8  # Pairs of fits that must agree, unless the user names a number.
_PATIENCE = 4  # How many times the usual runs it takes where rare pairs may split.


@dataclass(frozen=True)
class Budget:
    """How many runs to spend, and the relative standard error to stop at, if any."""

    runs: int  # The most.
    precision: float | None
    first: int  # The runs that are averaged before any thought of stopping.
    pilot: int
    repeats: int

    @classmethod
    def of(
        cls, run: Description, runs: int | None, precision: float | None = None
    ) -> "Budget":
        """Return the budget that a user's arguments describe."""
        if runs is not None:
            runs = integer("runs", runs, at_least=2)
        # Runs that advance together as arrays are far cheaper than separate fits.
        usual, most, least_pilot, most_pilot = (
            (1000, 10**6, 64, 256) if run.kind == "descent" else (100, 10**4, 12, 16)
        )
        patience = _PATIENCE if run.kind == "descent" and may_split(run) else 1
        if precision is None:
            total = runs or usual
            pilot = min(max(total // 8, least_pilot), 4 * most_pilot)
            return cls(runs or patience * usual, None, total, pilot, runs or _REPEATS)
        precision, total = (
            number("precision", precision, above=0, below=1),
            runs or most,
        )
        pilot = min(max(total // 8, least_pilot), most_pilot)
        return cls(total, precision, min(total, 4 * patience * pilot), pilot, _REPEATS)


def estimate(estimators: list[Estimator], budget: Budget, workers: Workers) -> Estimate:
    """Return a signed estimate whose arrays have shape (times, outcomes).

    Of the test points of `Neighbours`, only the worst at each time is kept.
    """
    estimator = estimators[0]
    if estimator.untouched.all():
        return no_change(estimator)
    if (certain := _without_sampling(estimator, budget, workers)) is not None:
        return certain

    pilot_runs, test_point = 0, None
    if len(estimators) > 1:
        estimator = _cheapest(estimators, budget.pilot, workers)
        pilot_runs += budget.pilot * len(estimators)
    if isinstance(question := estimator.question, Neighbours):
        chosen = np.zeros(len(estimator.untouched), dtype=int)
        if question.outcomes > 1:
            # A ninth of the runs gives three times the standard error.
            rough = None if budget.precision is None else 3 * budget.precision
            most, first = (
                max(runs // 4, budget.pilot) for runs in (budget.runs, budget.first)
            )
            brief = replace(budget, runs=most, first=first, precision=rough)
            search = _spend(estimator, brief, workers, "Choosing a test point").moments
            chosen = np.abs(search.mean).argmax(axis=1)
            pilot_runs += search.count
        test_point = question.test_points[0, chosen]
        estimator = replace(estimator, question=question.narrowed(chosen))

    tally = _spend(estimator, budget, workers, "Measuring")
    moments, notes = tally.moments, [_growth_note(tally.growth)]
    if budget.precision and _shortfall(estimator, moments, budget.precision) > 1:
        raise RuntimeError(_missed(estimator, moments, budget.precision))
    if moments.count < estimator.fewest_runs:
        notes.append(f"an interval needs runs={estimator.fewest_runs}")
    sampled, supported = ~estimator.untouched[:, None], _supported(estimator, moments)
    unbounded = np.array([-np.inf, np.inf, np.inf])[:, None, None]
    spread = np.where(
        supported, [*moments.interval(), moments.standard_error], unbounded
    )
    value, low, high, error = np.where(sampled, [moments.mean, *spread], 0.0)
    return Estimate(
        value,
        low,
        high,
        standard_error=error,
        supported=supported | ~sampled,
        runs=moments.count,
        pilot_runs=pilot_runs,
        method=estimator.name,
        test_point=test_point,
        note="; ".join(filter(None, notes)),
    )


def no_change(estimator: Estimator) -> Estimate:
    """Return the estimate for two outputs that are known to have the same law."""
    shape = (len(estimator.untouched), estimator.question.outcomes)
    return _single_points(estimator, np.zeros(shape))


def repeated(estimator: Estimator, runs: int) -> Draws | None:
    """Return the one outcome of `runs` runs, if they agree and draw nothing."""
    if not estimator.may_repeat:
        return None
    rng, seen = np.random.default_rng(0), None
    with one_thread():
        for _ in range(runs):
            draws = estimator.draw(1, rng)
            if draws.random or (seen and np.any(draws.outcomes != seen.outcomes)):
                return None
            seen = draws
    return seen


def _without_sampling(
    estimator: Estimator, budget: Budget, workers: Workers
) -> Estimate | None:
    """Return the result of one run, if the algorithm is or looks deterministic."""
    known, done, repeats = estimator.is_deterministic, [], 1
    if not known and not estimator.may_repeat:
        return None
    parts = [replace(estimator, question=part) for part in estimator.question.parts()]
    if not known:
        repeats = max(2, -(-budget.repeats // parts[0].question.pairs_a_run))
        if (first := repeated(parts.pop(0), repeats)) is None:
            return None
        done.append(first)
    if parts:
        done += workers.each(
            ((part.draw, 1) for part in parts), len(parts), "Measuring"
        )
    if not known and any(draws.random for draws in done):
        return None
    values = np.concatenate([draws.outcomes[0] for draws in done], axis=1)
    found = _single_points(estimator, values)
    if known:
        return replace(found, note=_growth_note(max(draws.growth for draws in done)))
    some = isinstance(estimator.question, LeftOut) and len(done) > 1
    note = (
        f"{repeats} runs{' on the first rows' * some} agreed and none was seen to draw "
        "a random number, but the learner is not declared deterministic"
    )
    return replace(found, method="repeated", runs=repeats, note=note)


def _single_points(estimator: Estimator, values: Array) -> Estimate:
    """Return the estimate for `values` (times, outcomes) that needed no sampling."""
    if not np.isfinite(values).all():
        raise ValueError(f"loss must stay finite, but the changes in it are {values}")
    test_point = None
    if isinstance(estimator.question, Neighbours):
        chosen = np.abs(values).argmax(axis=1)
        test_point = estimator.question.test_points[0, chosen]
        values = np.take_along_axis(values, chosen[:, None], axis=1)
    certain = np.ones(values.shape, dtype=bool)
    return Estimate(
        values, values, values, 0.0 * certain, certain, test_point=test_point
    )


def _growth_note(growth: float) -> str:
    return (
        "the runs seem to have diverged, for the weights grew far beyond the scale "
        "of the data and the steps"
    ) * bool(growth > SUSPECT_GROWTH)


def _cheapest(estimators: list[Estimator], runs: int, workers: Workers) -> Estimator:
    """Return the estimator with the least variance for its cost, in a pilot."""
    scores = []
    for estimator in estimators:
        pilot = estimator.for_runs(runs).average(runs, workers, "Choosing a method")
        moments, sampled = pilot.moments, ~estimator.untouched
        # A pilot that has not met the rare event shows a small variance, falsely.
        trusted = moments.supported[sampled].any(axis=1).mean() >= 0.5
        variance = moments.variance * (1 + 2 * np.sqrt(moments.variance_noise))
        scores.append(variance[sampled].sum() * estimator.cost if trusted else np.inf)
    return estimators[np.argmin(scores)]


def _spend(estimator: Estimator, budget: Budget, workers: Workers, label: str) -> Tally:
    """Average the first runs, and more until there is an interval of the precision."""
    most, precision = budget.runs, budget.precision or np.inf
    # To stop early on a part of training that was hardly tried would be to miss it.
    first = min(max(budget.first, 8 * estimator.fewest_runs), most)
    estimator = estimator.for_runs(first)
    tally = estimator.average(first, workers, label)
    while (count := tally.moments.count) < most:
        shortfall = _shortfall(estimator, tally.moments, precision)
        if shortfall <= 1:
            break
        # While the goal is far off, the variance that sets it is itself unsure.
        factor = 1.04 * shortfall if shortfall < 1.5 else min(0.8 * shortfall, 4)
        wanted = min(int(count * factor) + 1, most)
        tally += estimator.average(wanted - count, workers, label, first=count)
    return tally


def _supported(estimator: Estimator, moments: Moments) -> NDArray[np.bool_]:
    return moments.supported & (moments.count >= estimator.fewest_runs)


def _shortfall(estimator: Estimator, moments: Moments, precision: float) -> float:
    """Return the factor by which the runs must grow to reach `precision`.

    Errors are compared with the largest value, which a curve through zero also has.
    """
    sampled = ~estimator.untouched
    sizes = np.abs(moments.mean[sampled])
    supported = _supported(estimator, moments)[sampled]
    if not (sizes.any() and supported.flat[sizes.argmax()]):
        return np.inf
    return float(moments.standard_error[sampled].max() / sizes.max() / precision) ** 2


def _missed(estimator: Estimator, moments: Moments, precision: float) -> str:
    place = np.abs(moments.mean).argmax()
    found = (
        f"the estimate is {abs(moments.mean.flat[place]):.3g} in size, with standard "
        f"error {moments.standard_error.max():.3g}"
        if _supported(estimator, moments).flat[place]
        else "too few runs differed"
    )
    return (
        f"precision={precision:g} was not reached in {moments.count} runs ({found}): "
        "allow more with runs=, or drop precision if the effect may be zero"
    )
