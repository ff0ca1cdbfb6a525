"""Runs cut into blocks whose results do not depend on who computes them."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from ..common.checks import Rng, generator
from ..training.progress import progress

Result = TypeVar("Result")
Task = Callable[[int, np.random.Generator], Result]


class Workers:
    """Deals out blocks of runs through joblib.

    Block number `j` always gets the `j`-th random stream, and results come back in
    order. So nothing depends on the number of workers, down to the last bit.
    """

    def __init__(self, rng: Rng, n_jobs: int | None) -> None:
        if n_jobs is not None and (
            not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or n_jobs == 0
        ):
            raise ValueError(
                "n_jobs must be a number of workers, -1 for all cores, or None; "
                f"got {n_jobs!r}"
            )
        entropy = generator(rng).integers(2**63, size=2)
        self._seeds = np.random.SeedSequence(entropy.tolist())
        self._n_jobs = n_jobs

    def each(
        self,
        jobs: Iterable[tuple[Task[Result], int]],
        runs: int,
        label: str,
        unit: str = "runs",
    ) -> Iterator[Result]:
        """Yield ``task(size, rng)`` for each job. The sizes add up to `runs`."""
        [seeds] = self._seeds.spawn(1)
        settings = _sklearn_settings()
        try:
            parallel = joblib.Parallel(n_jobs=self._n_jobs, return_as="generator")
        except ValueError as error:
            advice = "use joblib's back end 'loky', 'threading' or 'dask'"
            raise ValueError(f"{error}: {advice}") from None
        calls = (
            joblib.delayed(_work)(task, size, seeds.spawn(1)[0], settings)
            for task, size in jobs
        )
        with (
            one_thread(),
            progress(runs, label, unit) as bar,
            closing(parallel(calls)) as results,
        ):
            for size, result in results:
                bar.advance(size)
                yield result


def _work(
    task: Task[Result],
    size: int,
    seed: np.random.SeedSequence,
    settings: dict[str, Any] | None,
) -> tuple[int, Result]:
    context: Any = nullcontext()
    if settings is not None:
        import sklearn

        context = sklearn.config_context(**settings)
    # A learner's own workers would escape its seeds, or wait for ours without end.
    with one_thread(), context, joblib.parallel_config(backend="sequential"):
        return size, task(size, np.random.default_rng(seed))


def _sklearn_settings() -> dict[str, Any] | None:
    """Return the caller's ``set_config``, which other threads and processes lack."""
    sklearn = sys.modules.get("sklearn")
    return None if sklearn is None else sklearn.get_config()


def one_thread() -> Any:
    """Stop BLAS from splitting sums, whose rounding would vary with its threads."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy has its own BLAS, seen only once loaded)

    return ThreadpoolController()
