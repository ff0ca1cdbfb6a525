"""Hypotheses and conversions that several of our theorems share."""

import math
from typing import Any

import numpy as np

from ..common.checks import HypothesisError, require
from ._bound import Bound
from ._case import Case
from ._inputs import noise_spectrum
from ._logarithms import log, log_product

# What the theorems of the two sources allow, though some only in part.
CLASSICAL = frozenset(
    {
        "step_schedule",
        "noise_covariance",
        "substeps",
        "domain",
        "random_start",
        "average",
    }
)


def rescored(bound: Bound, case: Case, name: str, trained: float) -> Bound:
    """Swap the training loss's constant for the scoring loss's.

    Each proof bounds a distance between the two laws, and only then multiplies by a
    Lipschitz constant or a range. That last factor belongs to the scoring loss.
    """
    scoring = case.scoring(name)
    if scoring == trained or trained == 0:
        return bound
    log_bound = log_product(bound.log10 * math.log(10), log(scoring) - log(trained))
    return Bound.from_log(log_bound, bound.theorem)


def langevin_run(case: Case) -> dict[str, Any]:
    """Return the keywords that the two contraction theorems share."""
    run = case.description
    require_last_iterate(case)
    return {
        "inverse_temperature": run.inverse_temperature,
        "n": case.n,
        "batch_size": run.batch_size,
        "step_size": constant_step(case),
        "steps": run.steps,
        "substeps": run.substeps,
        "dim": case.dim,
    }


def constant_step(case: Case) -> float:
    """Return the step size of a run whose steps are all equal."""
    sizes = np.atleast_1d(case.step_size)
    require(sizes.any(), "needs a constant step_size above 0, but no step moves")
    require(
        sizes == sizes[0],
        f"needs a constant step_size, but it varies from {sizes.min():.10g} to "
        f"{sizes.max():.10g}",
    )
    return float(sizes[0])


def require_last_iterate(case: Case) -> None:
    """Refuse an average of the iterates."""
    average = case.description.average
    require(
        average is False or (average is not True and not any(average[:-1])),
        "covers the last iterate, but the algorithm returns an average",
    )


def initial_norm(case: Case) -> float:
    """Return an upper bound on the norm of the starting point."""
    initial, domain = case.description.initial, case.domain
    if not callable(initial):
        point = np.broadcast_to(initial, case.dim)
        return math.hypot(*(point if domain is None else domain.project(point)))
    if domain is None:
        raise HypothesisError(
            "needs a moment of the initial law, but initial is a function: call "
            "the formula yourself with initial_moment, or give a domain"
        )
    return domain.reach(case.dim)


def coldest_direction(case: Case) -> Any:
    """Return the inverse temperature, or its schedule, where the noise is least."""
    run = case.description
    if not run.is_noisy:
        return math.inf
    least = noise_spectrum(run.noise_covariance, case.dim)[0]
    if "temperature_schedule" in run.settings:
        return run.inverse_temperatures() / least
    return run.inverse_temperature / least


def bounded_difference(case: Case) -> float:
    """Return the least bound on how far two examples' gradients differ, once clipped.

    Clipping is a projection onto a ball, so it brings no two gradients further apart.
    """
    run = case.description
    known = case.constants(run.loss)
    norms = [run.clip, None if "direction" in run.settings else known.lipschitz]
    bounds = [2 * norm for norm in norms if norm is not None]
    if known.gradient_difference is not None:
        bounds.append(known.gradient_difference)
    return min(bounds) if bounds else case.training("gradient_difference")
