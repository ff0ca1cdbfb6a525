"""The cost of measuring stability to a 5% standard error, as the sample grows."""

from dataclasses import replace
from functools import partial

import numpy as np

import stabilitylab as sl
from stabilitylab.stability._estimators.base import Estimator
from stabilitylab.stability._estimators.choice import as_measured, candidates
from stabilitylab.stability._estimators.forced import ForcedDraw
from stabilitylab.stability._questions import Neighbours
from stabilitylab.stability.workers import Workers

from .timing import in_turns, ratio

PRECISION = 0.05
CALLS_A_ROUND = 10
TIMED_BLOCKS = 16
PLAIN = [("shared", "synchronous")] + [
    ("forced", coupling) for coupling in ("synchronous", "reflection", "auto")
]
TEST_POINT = np.array([[1.5]])
DOUBLE_WELL = sl.SGLD(
    sl.losses.Cosine(),
    step_size=0.1,
    steps=200,
    weight_decay=0.5,
    inverse_temperature=2,
)


def neighbours(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return examples spread over [-0.5, 0.5], and the same with -0.5 made 0.5."""
    data = np.linspace(-0.5, 0.5, n)[:, None]
    return data, sl.replace_one(data, 0, 0.5)


def plain(n: int, method: str, coupling: str) -> Estimator:
    """Return a method with no pilot, whose forced step is uniform and has no strata."""
    question, steps = Neighbours(*neighbours(n), 0, TEST_POINT), DOUBLE_WELL.steps
    run, times = as_measured(DOUBLE_WELL), np.array([steps])
    [estimator] = candidates(run, run.loss, question, times, 10**6, method, coupling)
    if isinstance(estimator, ForcedDraw):
        return replace(estimator, law=np.full(steps, 1 / steps), most_strata=1)
    return estimator


def pairs_needed(estimator: Estimator) -> float:
    """Return the pairs that the estimator's variance calls for, and not one more."""
    n = estimator.question.n
    truth = float(sl.exact.stability(DOUBLE_WELL, *neighbours(n), TEST_POINT))
    runs = max(4 * 10**5, 20 * n)  # Enough for shared draws to meet the replaced row.
    variance = estimator.average(runs, Workers(0, None), "").moments.variance.item()
    return variance / (PRECISION * truth) ** 2


def costs(n: int, rivals: list[Estimator]) -> tuple[list[float], np.ndarray]:
    """Return the pairs, and the CPU seconds in each round, of the default and rivals.

    The default is the whole public call, pilots included. A rival is timed on full
    blocks, and charged only for the pairs that it needs.
    """
    problem, rng = (DOUBLE_WELL, *neighbours(n), TEST_POINT), np.random.default_rng(0)
    spent = []

    def default() -> None:
        for _ in range(CALLS_A_ROUND):
            found = sl.measure_stability(*problem, precision=PRECISION, rng=rng)
            spent.append(found.runs + found.pilot_runs)

    needed = [pairs_needed(each) for each in rivals]
    timed = [TIMED_BLOCKS * each.block for each in rivals]
    turns = [
        partial(each.average, runs, Workers(0, None), "")
        for each, runs in zip(rivals, timed, strict=True)
    ]
    seconds = in_turns([default, *turns])
    shares = np.array([1 / CALLS_A_ROUND, *np.divide(needed, timed)])
    return [float(np.mean(spent)), *needed], seconds * shares


def main() -> None:
    """Print the table, and the ratio of pairs that has a target."""
    small, large, default = 10**2, 10**5, {}
    print("| n | Method | Pairs of runs | CPU seconds | The default's time over it |")
    print("|--:|---|--:|--:|--:|")
    for n in (small, 10**3, 10**4, large):
        rivals = [plain(n, *each) for each in PLAIN] if n in (small, large) else []
        pairs, seconds = costs(n, rivals)
        default[n] = pairs[0]
        names = ["default", *(each.name for each in rivals)]
        for name, count, column in zip(names, pairs, seconds.T, strict=True):
            versus = "" if name == "default" else ratio(seconds[:, 0], column)
            cells = f"{n:,} | {name} | {count:,.0f} | {np.median(column):.2f}"
            print(f"| {cells} | {versus} |", flush=True)
    print("\nTarget: at most 1.5 times any plain method's time.")
    print("Target: at most 0.01 times that of shared draws at n = 100,000.")
    growth = default[large] / default[small]
    print(f"Pairs at n = 100,000 over n = 100: {growth:.2f} (target: at most 2).")
