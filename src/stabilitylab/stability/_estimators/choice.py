"""Which estimators suit an algorithm, a question and the user's choice of method."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...common.checks import Array, one_of, require_fits
from ...couplings import check_coupling
from ...training.description import Description, describe
from ...training.recording import parse_at
from ...training.rows import require_enough
from .._questions import FreshSample, LeftOut, Question, Rows
from ..outliers import Outliers
from .base import Estimator
from .descents import Descents
from .direct import DirectDescents, DirectFits
from .fitting import Fits
from .forced import ForcedDraw
from .parting import can_part, will_part
from .shared import SharedDraws, SharedSeed
from .step_law import may_split, step_law

# Beyond this many trainings' worth of scoring, the direct gap is not even tried.
_DEAREST_DIRECT = 16


def as_measured(algorithm: Any) -> Description:
    """Describe the algorithm, as a plain learner if no estimator knows its settings."""
    run = describe(algorithm)
    known = Descents.supports if run.kind == "descent" else Fits.supports
    # A learner's two fits share their seeds, and so their masks for dropout.
    if run.refusal(known) or getattr(run.loss, "draws_at_random", False):
        return replace(run, kind="learner")
    return run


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
        found = _for_descent(run, loss, question, times, runs, method, coupling)
    else:
        found = _for_fits(run, loss, question, times, method, coupling)
    if by_proof := [each for each in found if each.reach is not None]:
        return by_proof
    if isinstance(question, FreshSample) and not callable(question.population):
        question = replace(question, outliers=Outliers.of(question.population))
    return [replace(each, question=question) for each in found]


def _for_fits(
    run: Description,
    loss: Any,
    question: Question,
    times: Rows | None,
    method: str,
    coupling: str,
) -> list[Estimator]:
    if method == "forced" or coupling == "reflection":
        why = run.refusal(Descents.supports)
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
        mirrored = ["reflection"] if _mirroring_may_help(run, step_sizes, dim) else []
        parted = may_split(run) and can_part(run)
        couplings = ["synchronous", *mirrored]
        when_forced = ["parted" if parted else "synchronous", *mirrored]
    else:
        check_coupling(run, coupling)

    common = (run, loss, question, times, step_sizes, dim)
    shared = [SharedDraws(*common, each) for each in couplings]
    found: list[Estimator] = [] if method == "direct" else [*shared]
    if method in ("auto", "forced"):
        found = [*_forced(shared[0], when_forced, runs, method == "forced")] or found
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


def _forced(
    shared: SharedDraws, couplings: list[str], runs: int, insist: bool
) -> list[ForcedDraw]:
    """Return the forced draws, or none if there can be none or `shared` is enough."""
    run, step_sizes, times = shared.run, shared.step_sizes, shared.times
    parts = will_part(run, couplings[0])
    if shared.knows_its_steps and not parts:
        if insist:
            raise ValueError(
                "method='forced' needs steps that may or may not read the differing "
                "example, but a full batch always does, and cyclic or given rows leave "
                "nothing to chance: use method='shared'"
            )
        return []
    if shared.shifts_its_epochs or shared.cannot_differ.all():
        return []
    law, remembered = step_law(run, step_sizes, times)
    if not (law := law * shared.may_read).any():
        return []
    common = (run, shared.loss, shared.question, times, step_sizes, shared.dim)
    forced = [ForcedDraw(*common, each, law / law.sum()) for each in couplings]
    if couplings[0] == "parted":  # Shared noise may keep a pair provably close.
        plain = replace(forced[0], coupling="synchronous")
        if not shared.knows_its_steps and _range(plain) < _range(forced[0]):
            forced = [plain]
    if insist:
        return forced
    n = shared.question.n
    enough = _sharing_is_enough(shared.batch_size / n, remembered, runs)
    if parts:
        enough = _passes_are_many(n, remembered, runs) or (
            enough and _sharing_is_enough(forced[0].chance_a_step(), remembered, runs)
        )
    if math.isfinite(ratio := _range(forced[0]) / _range(shared)) and ratio > 0:
        # An interval by proof is no shorter than a few times its range over the runs.
        enough = ratio > 4 or (enough and ratio > 5 / runs**0.5)
    return [] if enough else forced


def _range(estimator: Estimator) -> float:
    reach = estimator.reach
    return math.inf if reach is None else float(reach.max()) or 1e-300


def _passes_are_many(n: int, remembered: float, runs: int) -> bool:
    """Say whether enough pairs reach different wells, however small each push is.

    The changed row pushes a run by 1 / n of a step on average, whatever the batch size.
    So sharing is cheaper than parting in runs of several times n steps, and it is safe
    with several times n pairs.
    """
    return remembered >= 4 * n and runs >= 8 * n


def _sharing_is_enough(chance: float, remembered: float, runs: int) -> bool:
    """Say whether to leave it to `chance` that a step reads the changed row, or parts.

    Sharing is cheaper than forcing if that happens at least once within the steps that
    a run remembers. It is safe only if it happens at each single step, which may carry
    the whole mean, in several of the runs.
    """
    events_a_run = chance * remembered
    if events_a_run >= 8:
        return chance * runs >= 3
    return events_a_run >= 1 and chance * min(runs, 1024) >= 8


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
        floats = k * (4 * columns + 8)
        require_fits(f"a pair of batches of {k}", floats, "lower batch_size")
    if isinstance(question, FreshSample):
        held = callable(question.population) or k is None or method == "direct"
        if held or run.sampling in ("shuffled", "cyclic"):
            require_fits(f"training on n = {n}", _copies(question), "lower n")
