"""Two runs, on neighbouring samples, built from the same randomness.

Both runs read the same rows. Their noises are equal (`Synchronous`), or mirror each
other until the runs meet (`Reflection`). An array of shape (2 * runs, dim) holds the
first runs above their partners.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from .common.checks import Array, Rng, generator, integer, one_of
from .course.sgld_contraction import reflect
from .data import as_sample, differing_row
from .training import recording, starts
from .training.description import Algorithm, Description, describe
from .training.gradients import paired, seeded
from .training.loop import descend, outputs
from .training.noise import Independent, Move

__all__ = ["reflect"]  # The rest is public as sl.couple and sl.CoupledRuns.


class Synchronous(Independent):
    """Both runs of a pair have the same noise."""

    def draw(self, shape: tuple[int, ...]) -> Array:
        """Return standard normal noise whose two halves are equal."""
        noise = super().draw((shape[0] // 2, *shape[1:]))
        return np.concatenate([noise, noise])


class Reflection(Synchronous):
    """The runs meet as often as their laws allow, and otherwise mirror each other."""

    def land_round(self, move: Move, shape: tuple[int, ...], scale: float) -> Array:
        """Return the landings, which depend on where the runs would go undisturbed."""
        return self.perturb(move(0.0), scale) if scale else move(0.0)

    def perturb(self, centres: Array, scale: float) -> Array:
        """Return draws from the laws N(centre, scale^2 I), coupled by `reflect`."""
        first, second = sides = centres.reshape(2, -1, centres.shape[1])
        noise = self.rng.standard_normal(first.shape)
        landings = sides + scale * noise
        # Runs that are together stay so, and they are often most of the pairs.
        [apart] = np.nonzero((first != second).any(axis=1))
        exponential = self.rng.standard_exponential((len(apart), 1))
        _, landings[1, apart] = reflect(
            first[apart], second[apart], noise[apart], exponential, scale=scale
        )
        return landings.reshape(centres.shape)


COUPLINGS = {"synchronous": Synchronous, "reflection": Reflection}


@dataclass(frozen=True, eq=False)
class CoupledRuns:
    """What `couple` returns. Without `runs`, the arrays lack their first axis.

    Attributes
    ----------
    first, second : ndarray of shape (runs, times, dim)
        The runs on the sample and on its neighbour.
    steps : ndarray of shape (times,)
        The recorded steps.

    Examples
    --------
    >>> CoupledRuns(np.array([[0, 0]]), np.array([[3, 4]]), np.array([0])).distance
    array([5.])
    """

    first: Array
    second: Array
    steps: np.ndarray

    @property
    def distance(self) -> Array:
        """The distance within each pair, of shape (runs, times).

        Its mean over runs, which `Estimate.from_samples` gives with an interval,
        estimates an upper bound on the distance W1 of the laws.
        """
        return np.linalg.norm(self.first - self.second, axis=-1)


def couple(
    algorithm: Algorithm,
    data: ArrayLike,
    neighbour: ArrayLike,
    *,
    coupling: str = "synchronous",
    runs: int | None = None,
    rng: Rng = None,
    every: int = 1,
    initial: tuple[ArrayLike, ArrayLike] | None = None,
) -> CoupledRuns:
    r"""Run an algorithm on two samples, with the same batches and coupled noise.

    Each run, seen alone, has the law of the algorithm on its own sample.

    Parameters
    ----------
    algorithm : SGD or SGLD
        The algorithm.
    data, neighbour : array_like of shape (n, columns)
        Samples that differ in at most one row.
    coupling : {"synchronous", "reflection"}
        Synchronous runs share their noise. Under reflection, two steps whose
        centres are r apart land together with the greatest possible probability,
        :math:`\operatorname{erfc}(r / \sqrt{16\eta/\beta})`, and otherwise have
        mirrored noise. A `noise_covariance` is mirrored up to its least eigenvalue.
        Under a `rule`, it is the noisy gradients that coincide or are mirrored.
    runs : int, optional
        The number of pairs.
    rng : int or numpy.random.Generator, optional
        The source of randomness.
    every : int, default 1
        Record steps 0, `every`, 2 `every`, ... and the last.
    initial : pair of points, optional
        Start the two runs apart. By default they share the algorithm's start.

    Returns
    -------
    CoupledRuns

    Examples
    --------
    >>> from stabilitylab import SGD, losses
    >>> sgd = SGD(losses.Linear(), step_size=0.5, steps=2, batch_size=None)
    >>> couple(sgd, [0, 1], [0, -1]).distance
    array([0. , 0.5, 1. ])
    """
    description = describe(algorithm)
    check_coupling(description, coupling)
    data, neighbour = as_sample(data), as_sample(neighbour, "neighbour")
    differing_row(data, neighbour)
    description.dimension(neighbour)
    count = 1 if runs is None else integer("runs", runs)
    times, rng = recording.times(description.steps, every), generator(rng)
    record = recording.allocate(2 * count, len(times), description.dimension(data))
    record = record.reshape(2, count, len(times), -1)
    sides = _starts(description, data, initial, count, rng)
    gradients = [description.gradient(sample) for sample in (data, neighbour)]
    if description.loss.draws_at_random:  # Both runs get the same masks for dropout.
        seed = rng.integers(2**63)
        gradients = [seeded(each, np.random.default_rng(seed)) for each in gradients]
    gradient = paired(*gradients)
    for group in recording.groups(count, description.floats_a_run(data)):
        start = np.concatenate([side[group] for side in sides])
        draws = description.batches(len(data), len(start) // 2, rng)
        iterates = descend(
            description, start, gradient, draws, COUPLINGS[coupling](rng)
        )
        for column, output in enumerate(outputs(description, start, iterates, times)):
            record[:, group, column] = np.split(output, 2)
    first, second = record[:, 0] if runs is None else record
    return CoupledRuns(first, second, times)


def check_coupling(description: Description, coupling: str) -> None:
    """Refuse a coupling that does not suit the algorithm."""
    if description.kind != "descent":
        raise ValueError(
            "algorithm must be SGD or SGLD, with no __call__ or other method of its "
            f"own, got {description.algorithm!r}"
        )
    one_of("coupling", coupling, COUPLINGS)
    if coupling == "reflection" and not description.has_full_noise:
        raise ValueError(
            "coupling='reflection' needs noise in every direction (SGLD with a finite "
            "inverse_temperature and a non-singular noise_covariance): "
            "use coupling='synchronous'"
        )


def _starts(
    description: Description,
    data: Array,
    initial: tuple[ArrayLike, ArrayLike] | None,
    runs: int,
    rng: np.random.Generator,
) -> list[Array]:
    if initial is None:
        return [description.starts(data, runs, rng)] * 2
    if not np.iterable(initial) or len(initial) != 2:
        raise ValueError(f"initial must be a pair of points, got {initial!r}")
    apart = [replace(description, initial=starts.checked(w)) for w in initial]
    return [side.starts(data, runs, rng) for side in apart]
