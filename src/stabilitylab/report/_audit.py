"""An audit, from top to bottom: measure, consult the theorems, report."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..bounds import Theorem
from ..bounds.theorem import STABILITY
from ..common.checks import Array, Rng, generator, integer
from ..data import samples_for
from ..losses import BaseLoss
from ..losses.scoring import scoring_loss
from ..refits import refit
from ..stability import measure_gap, measure_stability
from ..stability.screening import Screen
from ..tables import Table, as_array, row_names
from ..training.description import Description, describe, name_of
from ._constants import check_constants
from ._consult import Checks, Consultation
from ._defaults import default_runs, error_rate
from ._held_out import cross_validate, fit_and_score
from ._region import Region
from ._report import Report
from ._search_domain import Search
from ._search_rows import worst_among_rows
from ._verdicts import Measurements, Verdict


def audit(
    algorithm: Any,
    data: ArrayLike,
    *,
    rng: Rng = None,
    loss: Callable[..., ArrayLike] | None = None,
    runs: int | None = None,
    trials: int = 36,
    n_jobs: int | None = None,
    theorems: Iterable[Theorem] = (),
) -> Report:
    r"""Ask whether an algorithm is stable, and which theorem says so.

    The audit searches for neighbours :math:`S, S'` and a point z that make

    .. math:: \big|\mathbb{E} f(A(S'), z) - \mathbb{E} f(A(S), z)\big|

    large. It changes the targets of extreme, badly fitted and random rows. Where the
    loss declares a domain for the features, it also moves examples about within that.
    Elsewhere it invents no features. Fresh randomness then measures the worst
    case found: a lower bound on uniform stability, to set beside each upper bound.
    Bounds on the expected gap stand beside the measured gap, and bounds on the error
    of one model beside the loss on held-out rows.

    For a learner from outside the library the worst case says little, so the report
    leads with the averages of `refit`.

    Parameters
    ----------
    algorithm : ERM, SGD, SGLD, Gibbs or callable
        As for `measure_stability`. Wrap a scikit-learn estimator in `from_sklearn`.
    data : array_like of shape (n, columns), or DataFrame
        The training sample. For `from_sklearn` a frame may hold text and categories,
        and its last column is the target.
    rng : int or numpy.random.Generator, optional
        The source of randomness.
    loss : callable, optional
        ``loss(model, examples)``, of shape (m,); by default ``algorithm.loss``. But if
        SGLD trains a network, or clips or starts from a Gaussian on the hinge or
        logistic loss, it is the 0-1 loss: the theorems there need a bounded one.
    runs : int, optional
        The pairs of runs behind each estimate: by default 800 for SGD and SGLD with
        a vectorised loss, falling to 64 as a run grows long, and otherwise 50. A trial
        of the search takes a 25th, and at least 3.
    trials : int, default 36
        The pairs of samples that the search tries.
    n_jobs : int, optional
        The number of joblib workers. It does not change the result.
    theorems : iterable of bounds.Theorem, optional
        Your own theorems, to consult beside ours.

    Returns
    -------
    Report

    Raises
    ------
    ValueError
        If the runs diverge.

    Warns
    -----
    UserWarning
        If a measurement exceeds a bound by five standard errors, or by more when the
        runs are few; or a bound on one model fails far too often on samples from the
        data. Some hypothesis is then false, most likely a declared constant.

    Examples
    --------
    The linear loss attains Zhang's Theorem 8, and the search finds where.

    >>> import stabilitylab as sl
    >>> erm = sl.ERM(sl.losses.Linear(radius=1), weight_decay=0.5)
    >>> report = audit(erm, [0.2, 0.6] * 50, rng=0)
    >>> print(report.stability)
    0.04 (exact)
    >>> round(report.theorems["Zhang Theorem 8"].slack, 6)
    1.0
    """
    [data], rng = samples_for(algorithm, data=data), generator(rng)
    run = describe(algorithm)
    chosen = error_rate(run) if loss is None else None
    loss = scoring_loss(algorithm, loss if chosen is None else chosen, data)
    runs = default_runs(run, data) if runs is None else runs
    runs = integer("runs", runs, at_least=2)
    trials = integer("trials", trials)
    own = list(theorems) if np.iterable(theorems) else [theorems]
    consultation = Consultation(algorithm, data, loss, own, _seed(rng))

    # Measure: find the worst neighbours, and then start again with fresh randomness.
    both = [run.loss] if loss is run.loss else [run.loss, loss]
    declaring = [each for each in both if isinstance(each, BaseLoss)]
    region = Region(data, declaring) if declaring else None
    model, losses = fit_and_score(algorithm, loss, data, data, rng)
    screen = Screen(algorithm, loss, max(3, runs // 25), _seed(rng), n_jobs)
    if region is not None and region.is_declared:
        worst = Search(screen, data, losses, region, rng).worst(trials)
    else:
        worst = worst_among_rows(screen, data, losses, trials, rng)
    options: dict[str, Any] = {"runs": runs, "rng": rng, "loss": loss, "n_jobs": n_jobs}
    change = measure_stability(
        algorithm, worst.sample, worst.neighbour, worst.test_points, **options
    )
    gap = measure_gap(algorithm, data, n=len(data), **options)
    held_out = cross_validate(algorithm, loss, data, rng)
    found = Measurements(change, gap, held_out.loss, _scale(run, loss, data, losses))
    pool = None
    if run.kind == "learner":
        with suppress(ValueError):  # It ran on all n rows, so half of them are too few.
            pool = refit(
                algorithm, data, loss=loss, fits=2 * runs, rng=rng, n_jobs=n_jobs
            )

    # Consult the theorems, without any constant that proves false.
    outside = {each.violation(data) for each in declaring} - {None}
    checks: Checks = []
    if region is not None and run.kind != "learner" and not outside:
        checks = [
            (each, check_constants(each, run, data, region, model, rng))
            for each in declaring
        ]
    constants = tuple(check for _, some in checks for check in some)
    verdicts = consultation.verdicts(found, checks)

    # Report.
    alarms = sorted(f"the data is outside the loss's domain: {how}" for how in outside)
    if change.may_have_diverged or gap.may_have_diverged:
        alarms.append("the runs seem to have diverged, for the weights grew very large")
    alarms += [str(check) for check in constants if check.refuted]
    alarms += _contradictions(verdicts.values())
    main = {name for name, each in verdicts.items() if each.quantity == STABILITY}
    main |= {theorem.name for theorem in own}
    return Report(
        algorithm=name_of(algorithm),
        stability=change,
        gap=gap,
        sample=as_array(worst.sample),
        neighbour=as_array(worst.neighbour),
        row=worst.row,
        theorems={name: each for name, each in verdicts.items() if name in main},
        constants=constants,
        scale=found.scale,
        alarms=tuple(alarms),
        other_theorems={k: each for k, each in verdicts.items() if k not in main},
        held_out_gap=held_out.gap,
        held_out_loss=held_out.loss,
        searched=worst.searched,
        scored_by="" if chosen is None else "the 0-1 loss",
        fixed_parts=run.fixed_parts,
        row_name=row_names(data)[worst.row],
        pool=pool,
    )


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _scale(run: Description, loss: Any, data: Table, losses: Array) -> float:
    size = getattr(loss, "loss_range", None)
    if isinstance(loss, BaseLoss):
        size = loss.constants(domain=run.enclosure, dim=loss.dimension(data)).loss_range
    return float(np.abs(losses).max() if size is None else size)


def _contradictions(verdicts: Iterable[Verdict]) -> Iterator[str]:
    for each in verdicts:
        if each.status == "contradicted":
            alarm = f"a measurement contradicts {each.theorem}: {each.reason}"
            warnings.warn(alarm, stacklevel=3)
            yield alarm
