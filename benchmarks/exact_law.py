"""How much sooner the grid gives a 1% answer than Monte Carlo does.

The quantity is the stability of SGLD on the double well after 200 steps, for one pair
of samples and one test point. The grid is timed in full, with its own choice of window
and its refinement check. Monte Carlo is timed on a fixed number of paired runs, and
the time is scaled to the runs at which the 95% interval would be within 1%.
"Off by" is the distance between the two answers, in standard errors of that sample.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import stabilitylab as sl

from .estimators import DOUBLE_WELL, neighbours

ACCURACY = 0.01
RUNS = 100_000
METHODS = {
    "shared noise": {"method": "shared", "coupling": "synchronous"},
    "default": {},
}


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[Any, float]:
    """Return the result and the median CPU time in seconds."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, float(np.median(seconds))


def main() -> None:
    """Print the comparison as a Markdown table."""
    print("| n | Grid time | Monte Carlo | Off by | Pairs for 1% | Time | Ratio |")
    print("|---:|---:|---|---:|---:|---:|---:|")
    for n in (100, 1000, 10_000):
        problem = DOUBLE_WELL, *neighbours(n), [0.5]
        value, grid_time = timed(
            partial(sl.exact.stability, *problem, tolerance=ACCURACY), repeats=5
        )
        for name, options in METHODS.items():
            estimate, seconds = timed(
                partial(sl.measure_stability, *problem, runs=RUNS, rng=0, **options)
            )
            pairs = RUNS * (1.96 * estimate.standard_error / (ACCURACY * value)) ** 2
            seconds *= pairs / (estimate.runs + estimate.pilot_runs)
            off_by = abs(estimate.value - value) / estimate.standard_error
            print(
                f"| {n:,} | {1000 * grid_time:.0f} ms | {name} | {off_by:.1f} s.e. "
                f"| {pairs:.1e} | {seconds:,.0f} s "
                f"| {seconds / grid_time:,.0f} |"
            )


if __name__ == "__main__":
    main()
