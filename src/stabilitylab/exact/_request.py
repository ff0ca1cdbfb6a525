"""The checked arguments of a measurement, and which method serves which time."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Array, number
from ..data import as_sample, differing_row
from ..training.description import describe
from ..training.recording import parse_at
from . import _affine, _direct, _enumeration
from ._atoms import Atoms, clusters
from ._grid.nodes import Grid
from ._grid.problem import SUPPORTED, Problem
from ._grid.refinement import Reading, solve
from ._grid.roughness import Scores
from ._limits import NotExactError
from ._runs import last_step, require_supported, starting_point, step_sizes
from ._samples import Samples


class Request:
    """An algorithm, one or two samples, and the distinct `times` in increasing order.

    The laws at the first `listed` times are finite lists, and the rest need a grid.
    """

    def __init__(
        self,
        algorithm: Any,
        samples: list[ArrayLike],
        at: ArrayLike | None,
        tolerance: float,
    ) -> None:
        self.run = run = describe(algorithm)
        if run.kind not in ("minimiser", "gibbs", "descent"):
            raise NotExactError(
                f"algorithm must be an ERM, a Gibbs, an SGD or an SGLD, got "
                f"{algorithm!r}. Use measure_stability for any other learner."
            )
        self.tolerance = number("tolerance", tolerance, at_least=1e-10, at_most=0.1)
        self.pair = list(map(as_sample, samples, ["data", "neighbour"]))
        self.data = self.pair[0]
        row = differing_row(self.data, self.pair[-1])
        self.dim = run.dimension(self.pair[-1])
        self.is_iterative = run.kind == "descent"

        if self.is_iterative:
            run.starts(self.data, 1, np.random.default_rng(0))
            self.samples = Samples.split(self.pair, row or 0)
        elif at is not None:
            raise ValueError(
                f"at must be None for {run.name}, which takes no steps, got {at!r}"
            )
        self.times, self.order = parse_at(
            at, run.steps, most=last_step(run), infinite=True
        )
        self.listed = len(self.times)
        if run.is_noisy:
            idle = 0
            if run.constant_step is None:
                idle = np.sum(np.cumsum(step_sizes(run, self.times[-1])) == 0)
            self.listed = int(np.sum(self.times <= idle))
        self.needs_grid = self.listed < len(self.times)

    def is_affine(self, scorer: Any) -> bool:
        """Say whether training, and scoring by `scorer`, have a closed form."""
        return self.is_iterative and _affine.covers(self.run, scorer)

    def atoms(self) -> Iterable[Atoms]:
        """Return the laws at the listed times."""
        run, count = self.run, len(self.pair)
        if run.kind == "gibbs":
            return [_direct.gibbs(run, self.pair)]
        if run.kind == "minimiser":
            return [_direct.minimisers(run, self.pair)]
        start = starting_point(run, self.dim)
        if run.is_noisy:
            require_supported("A grid", run, SUPPORTED)
            points = np.tile(start, (count, 1, 1))
            still = Atoms(points, np.ones((count, 1)), lambda: [clusters(points, 0)])
            return [still] * self.listed
        if not run.has_deterministic_parts:
            raise NotExactError(
                "A loss or rule of your own may draw random numbers, and so may a "
                "subclass of Ball or Box. Declare deterministic = True on a loss or "
                "rule that does not, or use measure_stability."
            )
        if run.draws_nothing(len(self.data)):
            return _enumeration.only_path(run, self.pair, self.times)
        return _enumeration.all_paths(run, self.samples, self.times)

    @cached_property
    def problem(self) -> Problem:
        """The run as a grid sees it."""
        return Problem.of(self.run, self.samples, self.times[-1])

    def solve(
        self, read: Reading, scores: Scores | None = None
    ) -> tuple[Grid, Array, Array]:
        """Return a grid, the laws at the other times, and what `read` makes of them."""
        times = self.times[self.listed :]
        return solve(self.problem, times, read, self.tolerance, scores)

    def measure(
        self,
        on_atoms: Callable[[Atoms], float],
        on_grid: Reading,
        scores: Scores | None = None,
    ) -> Any:
        """Return a number for each time asked for, by whichever method serves it.

        `scores` are the functions, if any, that `on_grid` integrates.
        """
        values = [on_atoms(atoms) for atoms in self.atoms()]
        if self.needs_grid:
            values += list(self.solve(on_grid, scores)[2])
        return self.arrange(np.array(values))

    def arrange(self, values: Array) -> Any:
        """Put values for the distinct times in the order and shape of `at`."""
        return values[self.order] if self.order.ndim else float(values[self.order])
