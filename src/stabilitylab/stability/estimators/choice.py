"""Which estimators suit an algorithm, a question and the user's choice of method."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._checks import Array, one_of, require_fits
from ...couplings import check_coupling
from ...training.description import Description, describe
from ...training.recording import parse_at
from ...training.rows import require_enough
from ..questions import FreshSample, LeftOut, Question, Rows
from .base import Estimator
from .direct import DirectDescents, DirectFits
from .fitting import Fits
from .forced import ForcedDraw
from .parting import can_part
from .shared import SharedDraws, SharedSeed
from .step_law import may_split, step_law

# Beyond this many trainings' worth of scoring, the direct gap is not even tried.
_DEAREST_DIRECT = 16


def as_measured(algorithm: Any) -> Description:
    """Describe the algorithm, as a plain learner if no estimator knows its settings."""
    run = describe(algorithm)
    known = SharedDraws.supports if run.kind == "descent" else Fits.supports
    return run if run.refusal(known) is None else replace(run, kind="learner")


def parse_times(run: Description, at: ArrayLike | None) -> tuple[Rows | None, Rows]:
    """Return the distinct step counts in order, and where each of `at` is in them."""
    if run.kind == "descent":
        return parse_at(at, run.steps, most=run.steps)
    if at is None:
        return None, np.array(0)
    if not _has_a_true_trajectory(run.algorithm):
        raise ValueError(
            "at needs SGD or SGLD, or a learner with steps and a trajectory that is "
            f"defined alongside its __call__, got {run.algorithm!r}"
        )
    return parse_at(at, run.algorithm.steps, most=run.algorithm.steps)


def _has_a_true_trajectory(algorithm: Any) -> bool:
    """Say whether there is a `trajectory` that no later `__call__` has outdated."""
    for base in type(algorithm).__mro__:
        if "trajectory" in vars(base):
            return hasattr(algorithm, "steps")
        if "__call__" in vars(base):
            break
    return False


def candidates(
    run: Description,
    loss: Any,
    question: Question,
    times: Rows | None,
    runs: int,
    method: str = "auto",
    coupling: str = "auto",
) -> list[Estimator]:
    """Return the estimators worth trying for `runs` runs, the safest first."""
    direct = ["direct"] if isinstance(question, FreshSample) else []
    one_of("method", method, ["auto", "shared", "forced", *direct])
    one_of("coupling", coupling, ["auto", "synchronous", "reflection"])
    if run.kind == "descent":
        assert times is not None
        return _for_descent(run, loss, question, times, runs, method, coupling)
    if method == "forced" or coupling == "reflection":
        why = run.refusal(ForcedDraw.supports)
        raise ValueError(
            f"method={method!r} with coupling={coupling!r} needs SGD or SGLD with no "
            f"training of its own{f', and {why}' if why else ''}; got "
            f"{run.algorithm!r}: leave both at 'auto'"
        )
    found: list[Estimator] = []
    if isinstance(question, FreshSample):
        require_fits(f"training on n = {question.n}", _copies(question), "lower n")
        if method != "shared":
            found.append(DirectFits(run, loss, question, times))
    if method != "direct":
        found.append(SharedSeed(run, loss, question, times))
    return found


def _for_descent(
    run: Description,
    loss: Any,
    question: Question,
    times: Rows,
    runs: int,
    method: str,
    coupling: str,
) -> list[Estimator]:
    left_out = isinstance(question, LeftOut)
    require_enough(run.sampling, run.batch_size, question.n - left_out)
    dim = run.loss.dimension(question.examples[:1])
    _require_room(run, question, int(times[-1]), dim, method)
    step_sizes = run.step_sizes(int(times[-1]))
    couplings = when_forced = [coupling]
    if coupling == "auto":
        mirrored = ["reflection"] * _mirroring_may_help(run, step_sizes, dim)
        parted = may_split(run) and can_part(run)
        couplings = ["synchronous", *mirrored]
        when_forced = ["parted" if parted else "synchronous", *mirrored]
    else:
        check_coupling(run, coupling)

    common = (run, loss, question, times, step_sizes, dim)
    shared = [SharedDraws(*common, each) for each in couplings]
    found: list[Estimator] = [] if method == "direct" else [*shared]
    if method in ("auto", "forced"):
        parts = when_forced[0] != "synchronous" and can_part(run)
        law = _forcing(shared[0], runs, parts, insist=method == "forced")
        if law is not None:
            found = [ForcedDraw(*common, each, law) for each in when_forced]
    if isinstance(question, FreshSample):
        direct = DirectDescents(run, loss, question, times, step_sizes, dim)
        if method == "direct" or (method == "auto" and direct.cost <= _DEAREST_DIRECT):
            found.append(direct)
    return found


def _mirroring_may_help(run: Description, step_sizes: Array, dim: int) -> bool:
    """Say whether shared noise may be chaotic, and mirrored runs could meet.

    Under a rule they never do. On the line, small steps with shared noise keep two runs
    in order, and then no coupling keeps them closer.
    """
    if not may_split(run) or run.rule is not None:
        return False
    curvature = run.loss.smoothness
    if dim > 1 or curvature is None:
        return True
    return bool(step_sizes.max(initial=0) * (curvature + run.weight_decay) > 1)


def _forcing(shared: SharedDraws, runs: int, parts: bool, insist: bool) -> Array | None:
    """Return the law of the step to force, unless none can be or `shared` is enough."""
    run, question, step_sizes = shared.run, shared.question, shared.step_sizes
    if shared.knows_its_steps and not parts:
        if insist:
            raise ValueError(
                "method='forced' needs steps that may or may not read the differing "
                "example, but a full batch always does, and cyclic or given rows leave "
                "nothing to chance: use method='shared'"
            )
        return None
    # Without a row, an epoch's later batches all change.
    if (
        isinstance(question, LeftOut)
        and run.sampling != "fresh"
        and not shared.full_batch
    ):
        return None
    if shared.untouched.all():
        return None
    law, remembered = step_law(run, step_sizes, shared.times)
    if parts:
        enough = _splits_are_common(question.n, remembered, runs)
    else:
        enough = _sharing_is_enough(shared.batch_size / question.n, remembered, runs)
    if not (law := law * shared.may_read).any() or (enough and not insist):
        return None
    return law / law.sum()


def _splits_are_common(n: int, remembered: float, runs: int) -> bool:
    """Say whether to leave it to chance that a pair reaches different wells.

    The changed row pushes a run by 1 / n of a step on average, whatever the batch size.
    So sharing is cheaper than parting only in runs of several times n steps, and it is
    safe only with several times n pairs.
    """
    return remembered >= 4 * n and runs >= 8 * n


def _sharing_is_enough(chance: float, remembered: float, runs: int) -> bool:
    """Say whether to leave it to `chance` that a step reads the changed row.

    Sharing is cheaper than forcing if a run reads that row at least once within the
    steps that it remembers. It is safe only if each single step, which may carry the
    whole mean, reads the row in several of the runs.
    """
    reads_a_run = chance * remembered
    if reads_a_run >= 8:
        return chance * runs >= 3
    return reads_a_run >= 1 and chance * min(runs, 1024) >= 8


def _copies(question: Question) -> int:
    return 4 * question.n * question.columns


def _require_room(
    run: Description, question: Question, steps: int, dim: int, method: str
) -> None:
    """Refuse, before any work, what even one pair of runs could not hold."""
    n, columns, k = question.n, question.columns, run.batch_size
    require_fits(f"measuring {steps} steps", 10 * steps, "lower steps, or give at=")
    require_fits(f"a pair of runs with {dim} weights", 16 * dim, "use fewer weights")
    if k is not None:
        require_fits(
            f"a pair of batches of {k}", k * (4 * columns + 8), "lower batch_size"
        )
    if isinstance(question, FreshSample):
        held = callable(question.population) or k is None or method == "direct"
        if held or run.sampling in ("shuffled", "cyclic"):
            require_fits(f"training on n = {n}", _copies(question), "lower n")
