"""From estimators to an estimate: choose on pilot runs, then average fresh ones.

The largest of several noisy means is biased upwards. So the runs that pick the method
and the test point are thrown away, and the interval rests on runs that chose nothing.
"""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from ..common.checks import Array, integer, number
from ..training.description import Description
from ._estimate import Estimate
from ._estimators.base import SUSPECT_GROWTH, Draws, Estimator, Tally
from ._questions import Neighbours, Question, Rows
from .workers import Workers

_REPEATS = 8  # Pairs of fits that must agree, unless the user names a number.
_CHEAP_WORK = 1e9  # Weights times examples read, in about two seconds.
_FEWEST_PILOT_PAIRS = 12
# An interval by proof reaches about three standard errors, and more after few runs.
_ERRORS_IN_AN_INTERVAL = 6
_USEFUL_INTERVAL = 0.5  # By default we go on until it reaches this share of the value.


@dataclass(frozen=True)
class Budget:
    """How many runs to spend, and the relative standard error to stop at, if any."""

    first: int  # The runs that are averaged before any thought of stopping.
    most: int
    precision: float | None
    pilot: int
    repeats: int

    @classmethod
    def of(
        cls,
        run: Description,
        question: Question,
        times: Rows | None,
        runs: int | None,
        precision: float | None = None,
    ) -> "Budget":
        """Return the budget that a user's arguments describe."""
        if runs is not None:
            runs = integer("runs", runs, at_least=2)
        # Runs that advance together as arrays are far cheaper than separate fits.
        is_descent, pairs = run.kind == "descent", question.pairs_a_run
        usual, most, pilot = (1024, 10**6, 256) if is_descent else (100, 10**4, 16)
        if precision is not None:
            precision = number("precision", precision, above=0, below=1)
            first = min(runs or most, 4 * pilot)
            return cls(first, runs or most, precision, min(pilot, first), _REPEATS)
        first = most = runs or max(48, usual // pairs // 4 * 4)
        if runs is None and is_descent and times is not None:
            work = replace(run, steps=times[-1]).work(question.examples, question.n)
            affordable = _CHEAP_WORK / work / pairs
            most = first * int(np.clip(affordable / first, 1, 32))
        pilot = min(max(first // 8, pilot // 4 // pairs, 2), first // 2, 4 * pilot)
        return cls(first, most, None, max(pilot, 2), runs or _REPEATS)


def estimate(estimators: list[Estimator], budget: Budget, workers: Workers) -> Estimate:
    """Return a signed estimate whose arrays have shape (times, outcomes).

    Of the test points of `Neighbours`, only the worst at each time is kept.
    """
    estimator = estimators[0]
    if estimator.cannot_differ.all() or not estimator.question.samples_differ:
        zeros = np.zeros((len(estimator.cannot_differ), estimator.question.outcomes))
        return _at_worst_point(estimator, Estimate(zeros, zeros, zeros, zeros))
    if (certain := _without_sampling(estimator, budget, workers)) is not None:
        return certain

    pilot_runs, test_point = 0, None
    pilot_pairs = budget.pilot * estimator.question.pairs_a_run
    if len(estimators) > 1 and pilot_pairs >= _FEWEST_PILOT_PAIRS:
        estimator = _best_in_a_pilot(estimators, budget, workers)
        pilot_runs += budget.pilot * len(estimators)
    if isinstance(question := estimator.question, Neighbours):
        chosen = np.zeros(len(estimator.cannot_differ), dtype=int)
        if question.outcomes > 1:
            # A ninth of the runs gives three times the standard error.
            rough = budget.precision and 3 * budget.precision
            first = max(budget.first // 4, budget.pilot)
            most = first * (budget.most // budget.first if rough else 1)
            brief = replace(budget, first=first, most=most, precision=rough)
            search = _spend(estimator, brief, workers, "Choosing a test point")
            chosen = np.abs(search.value).argmax(axis=1)
            pilot_runs += search.runs
        test_point = question.points(chosen)
        estimator = replace(estimator, question=question.narrowed(chosen))

    found = _spend(estimator, budget, workers, "Measuring")
    if budget.precision and _shortfall(found, budget.precision) > 1:
        raise RuntimeError(_missed(found, budget.precision))
    return replace(found, pilot_runs=pilot_runs, test_point=test_point)


def _without_sampling(
    estimator: Estimator, budget: Budget, workers: Workers
) -> Estimate | None:
    """Return what very few runs give, if the algorithm is or looks deterministic."""
    known = estimator.is_deterministic
    if not (known or estimator.repeats_itself()):
        return None
    parts = [replace(estimator, question=part) for part in estimator.question.parts()]
    each = 1 if known else max(2, -(-budget.repeats // estimator.question.pairs_a_run))
    jobs = ((part.draw, 1) for _ in range(each) for part in parts)
    done: list[Draws] = []
    firsts = itertools.cycle(done)
    for draws in workers.each(jobs, each * len(parts), "Measuring"):
        if not np.isfinite(draws.outcomes).all():
            raise ValueError(f"loss must stay finite, but changed by {draws.outcomes}")
        if len(done) < len(parts):
            done.append(draws)
        elif not np.array_equal(draws.outcomes, next(firsts).outcomes):
            return None
    [values] = np.concatenate([draws.outcomes for draws in done], axis=2)
    growth = max(draws.growth for draws in done)
    if known:
        suspect = growth > SUSPECT_GROWTH
        found = Estimate(values, values, values, 0 * values, may_have_diverged=suspect)
    else:
        tally = Tally.of(np.array([values] * each), estimator.reach, growth=growth)
        found = replace(_summary(estimator, tally), value=values, method="repeated")
    return _at_worst_point(estimator, found)


def _at_worst_point(estimator: Estimator, found: Estimate) -> Estimate:
    """Keep, of values that have no noise, the largest at each time."""
    if not isinstance(estimator.question, Neighbours):
        return found
    chosen = np.abs(found.value).argmax(axis=1)
    worst = found[np.arange(len(chosen))[:, None], chosen[:, None]]
    return replace(worst, test_point=estimator.question.points(chosen))


def _best_in_a_pilot(
    estimators: list[Estimator], budget: Budget, workers: Workers
) -> Estimator:
    """Return the estimator that promises the shortest interval for its cost."""
    scores = []
    for each in estimators:
        sampled, pilot = ~each.cannot_differ, each.for_runs(budget.pilot)
        moments = pilot.average(budget.pilot, workers, "Choosing a method").moments
        variance = moments.variance * (1 + 2 * np.sqrt(moments.variance_noise))
        if each.reach is not None:
            variance = (variance**0.5 + 1.5 * each.reach / budget.most**0.5) ** 2
        # A pilot that has not met the rare event shows no variance, falsely.
        scores.append(variance[sampled].sum() * each.cost or np.inf)
    return estimators[np.argmin(scores)]


def _spend(
    estimator: Estimator, budget: Budget, workers: Workers, label: str
) -> Estimate:
    """Average the first runs, and more until the estimate is good enough."""
    estimator = estimator.for_runs(math.gcd(budget.first, budget.most))
    tally, strata = estimator.average(budget.first, workers, label), estimator.strata
    while (found := _summary(estimator, tally)).runs < budget.most:
        if budget.precision:
            shortfall = _shortfall(found, budget.precision)
        else:
            shortfall = (_relative_reach(found) / _USEFUL_INTERVAL) ** 2
            if found.approximate:  # To stop on what it shows would make it cover less.
                shortfall = estimator.runs_to_meet_outliers / found.runs
        if shortfall <= 1:
            break
        # While the goal is far off, the variance that sets it is itself unsure.
        factor = 1.04 * shortfall if shortfall < 1.5 else min(0.8 * shortfall, 4)
        wanted = min(strata * math.ceil(found.runs * factor / strata), budget.most)
        tally += estimator.average(wanted - found.runs, workers, label, found.runs)
    return found


def _summary(estimator: Estimator, tally: Tally) -> Estimate:
    """Return the estimate, by proof if the outcomes kept to their known range."""
    moments, notes = tally.moments, []
    value, error = moments.mean, moments.standard_error
    if tally.gains is not None:
        limit = estimator.limits.loss_range
        value, low, high = np.clip([value, *tally.limits()], -limit, limit)
    else:
        low, high = moments.interval()
        if estimator.reach is not None:
            notes.append("a run left the range that the loss declares, which is false")
        if moments.count < (needed := estimator.runs_to_meet_outliers):
            low, high = low - np.inf, high + np.inf
            notes.append(f"it takes runs={needed} to meet the data's outliers")
        error = np.where(np.isfinite(high), error, np.inf)
    parts = np.where(estimator.cannot_differ[:, None], 0.0, [value, low, high, error])
    return Estimate(
        *parts,
        approximate=tally.gains is None,
        runs=moments.count,
        method=estimator.name,
        may_have_diverged=tally.growth > SUSPECT_GROWTH,
        note="; ".join(notes),
    )


def _relative_reach(found: Estimate) -> float:
    return _beside_the_largest(found, (found.high - found.low) / 2)


def _beside_the_largest(found: Estimate, errors: Array) -> float:
    """Compare errors with the largest value, which a curve through zero also has."""
    size = np.abs(found.value).max()
    return float(errors.max() / size) if size else math.inf


def _shortfall(found: Estimate, precision: float) -> float:
    """Return the factor by which the runs must grow to reach `precision`."""
    error = _beside_the_largest(found, found.standard_error)
    error = max(error, _relative_reach(found) / _ERRORS_IN_AN_INTERVAL)
    return (error / precision) ** 2


def _missed(found: Estimate, precision: float) -> str:
    worst = found[np.unravel_index(np.abs(found.value).argmax(), found.value.shape)]
    return (
        f"precision={precision:g} was not reached in {found.runs} runs, which gave "
        f"{worst}: allow more with runs=, or drop precision if the effect may be zero"
    )
