"""The certificate for an algorithm: its sub-steps, averages and scoring loss."""

import numpy as np

from ...common.checks import require_fits
from .._bound import Bound
from .._case import Case
from .._hypotheses import CLASSICAL, coldest_direction
from ..theorem import STABILITY, Theorem
from .formula import NAME, Certificate, certificate


def _bound(case: Case) -> Bound:
    run = case.description
    averaged = run.average is not False
    scored, known = case.constants(case.scored), case.constants(run.loss)
    lipschitz, smoothness = map(case.training, ("lipschitz", "smoothness"))
    if averaged or scored.loss_range is None:
        case.scoring("lipschitz")

    step_size, steps = case.step_size / run.substeps, run.steps * run.substeps
    scheduled = np.ndim(step_size) > 0
    if scheduled:
        require_fits(f"a schedule of {steps} sub-steps", 8 * steps, "lower steps")
        step_size = np.repeat(step_size, run.substeps)
    # Only under a constant step is the last distance sure to be the largest.
    every_time = averaged and scheduled and len(np.unique(step_size)) > 1
    bound = certificate(
        lipschitz=lipschitz,
        smoothness=smoothness,
        gradient_range=known.gradient_range,
        gradient_difference=known.gradient_difference,
        gradient_modulus=run.loss.gradient_modulus,
        loss_range=None if averaged else known.loss_range,
        weight_decay=run.weight_decay,
        inverse_temperature=coldest_direction(case),
        n=case.n,
        # The full-batch chain dominates one that keeps its batch for several steps.
        batch_size=run.batch_size if run.substeps == 1 else None,
        step_size=step_size,
        steps=np.arange(0, steps + 1, run.substeps) if every_time else steps,
    )
    if averaged:  # Distances average, but total variation does not.
        farthest = np.max(bound.wasserstein)
        return Bound.from_value(case.scoring("lipschitz") * farthest, NAME)
    if case.scores_training_loss:
        return bound
    distances = bound.wasserstein, bound.total_variation
    routes = zip((scored.lipschitz, scored.loss_range), distances, strict=True)
    best = Bound.from_value(min(a * b for a, b in routes if a is not None), NAME)
    return Certificate(best.value, best.log10, NAME, *distances, bound.method)


THEOREM = Theorem(
    NAME,
    _bound,
    quantity=STABILITY,
    algorithms={"SGD", "SGLD"},
    supports=CLASSICAL,
    hypotheses="a Lipschitz, smooth loss, weight decay, and steps of at most "
    "1 / weight_decay",
)
