"""The three measurements."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Rng, integer, listed_counts, require_fits
from ..data import samples_for
from ..losses.scoring import scoring_loss
from ._estimate import Estimate
from ._estimators.choice import as_measured, candidates, parse_times
from ._experiment import Budget, estimate
from ._questions import FreshSample, LeftOut, Neighbours, Question, Rows, Source
from .workers import Workers


def measure_stability(
    algorithm: Any,
    data: ArrayLike,
    neighbour: ArrayLike,
    test_points: ArrayLike,
    *,
    runs: int | None = None,
    precision: float | None = None,
    rng: Rng = None,
    loss: Callable[..., ArrayLike] | None = None,
    at: ArrayLike | None = None,
    method: str = "auto",
    coupling: str = "auto",
    n_jobs: int | None = None,
) -> Estimate:
    r"""Estimate how far replacing one example moves the expected loss.

    .. math:: \big|\mathbb{E} f(A(S'), z) - \mathbb{E} f(A(S), z)\big|

    Pilot runs choose the worst of the test points z, and fresh runs measure it. This
    estimates a *lower* bound on uniform stability (Zhang Definition 1), which is the
    worst case over all neighbours and points, so ``high`` does not bound it.

    The interval holds by proof wherever the change in loss has a known range: from a
    `loss_range`, which a plain function may carry as an attribute, or from a Lipschitz
    loss whose steps do not expand. Elsewhere it is approximate, and says so.

    `ERM`, `Gibbs` and noiseless descent on fixed rows need no sampling, if their loss
    is ours or declares ``deterministic = True``. Nor does a learner that declares it.
    The result is then exact, up to the algorithm's own tolerance. One that is only seen
    to repeat itself gets its value from a few runs, with the method "repeated".

    Parameters
    ----------
    algorithm : ERM, SGD, SGLD, Gibbs or callable
        A learner ``algorithm(data, *, rng)`` returns a model. Both fits of a pair, and
        their predictions, get the same seeds: in `rng`, and in the global generators
        of NumPy, Python and PyTorch. A subclass with methods or settings of its own
        counts as a learner. A learner may refit one object, but must not carry
        anything over from one fit to the next.
    data, neighbour : array_like of shape (n, columns)
        Samples that differ in at most one row. DataFrames are aligned by the names of
        their columns, and reach the estimator of `from_sklearn` as they are.
    test_points : array_like of shape (m, columns)
        The candidates for z.
    runs : int, optional
        The pairs of runs to average. By default a learner gets 100, and SGD and SGLD
        1,024; while runs are cheap these go on, to at most 32 times as many, until the
        interval reaches half of the value or less. Pilot runs come on top. With
        `precision` it is the most to average, by default 10,000 and 1,000,000.
    precision : float, optional
        Run until the standard error is this fraction of the value. On a curve, every
        standard error is held to this fraction of the largest value. The interval must
        also reach no further than six times that, as after few runs it may.
    rng : int or numpy.random.Generator, optional
        The source of randomness.
    loss : callable, optional
        ``loss(model, examples)``, of shape (m,). By default ``algorithm.loss``, which
        leaves out weight decay.
    at : sequence of int, optional
        Step counts at which to measure a curve in one pass: for SGD and SGLD, or a
        learner with their ``steps`` and ``trajectory``.
    method : {"auto", "shared", "forced"}
        "shared" gives both runs the same batches, and needs runs in proportion to n.
        "forced" puts the replaced example into one batch and reweights, which costs
        the same at every n. "auto" shares only if the example is drawn often anyway.
        Full batches, and cyclic or given rows, can be forced only to part the pair.
    coupling : {"auto", "synchronous", "reflection"}
        How the noises of an SGLD pair are tied, as in `couple`. On a non-convex loss,
        "auto" parts a forced pair: it lands the runs well apart at one step, and
        reweights, so that pairs which reach different wells are not rare. It then
        shares the noise, unless a pilot finds reflection cheaper.
    n_jobs : int, optional
        The number of joblib workers. It does not change the result.

    Returns
    -------
    Estimate
        Of scalars, or with `at` of arrays (times,), each time at its own worst point.

    Raises
    ------
    ValueError
        If the runs diverge.
    RuntimeError
        If `precision` is not reached within `runs`.

    Examples
    --------
    On the linear loss, the true value here is :math:`2 \cdot 10^{-5}`.

    >>> import numpy as np
    >>> import stabilitylab as sl
    >>> sgd = sl.SGD(sl.losses.Linear(), step_size=0.5, steps=40, weight_decay=1)
    >>> data = np.ones(100_000)
    >>> neighbour = sl.replace_one(data, 0, -1)
    >>> points = [0.5, 1]
    >>> found = measure_stability(sgd, data, neighbour, points, precision=0.005, rng=0)
    >>> f"{found.value:.1e}", found.test_point, found.method
    ('2.0e-05', array([1.]), 'forced draw')
    """
    given = {"data": data, "neighbour": neighbour, "test_points": test_points}
    question = Neighbours.of(*(samples := samples_for(algorithm, **given)))
    loss = scoring_loss(algorithm, loss, *samples)
    signed, order = _answer(
        question, algorithm, loss, at, runs, rng, n_jobs, precision, method, coupling
    )
    assert signed.test_point is not None
    absolute = replace(
        signed,
        value=np.abs(signed.value),
        low=np.maximum(np.maximum(signed.low, -signed.high), 0) + 0.0,
        high=np.maximum(np.abs(signed.low), np.abs(signed.high)),
        test_point=signed.test_point[order].copy(),
    )
    return absolute[order, 0]


def measure_gap(
    algorithm: Any,
    population: ArrayLike | Callable[[int, np.random.Generator], ArrayLike],
    *,
    n: int,
    runs: int | None = None,
    precision: float | None = None,
    rng: Rng = None,
    loss: Callable[..., ArrayLike] | None = None,
    at: ArrayLike | None = None,
    method: str = "auto",
    coupling: str = "auto",
    n_jobs: int | None = None,
) -> Estimate:
    r"""Estimate the expected generalization gap, with a fresh sample in every run.

    .. math::
        \mathbb{E}\big[F_P(A(S)) - F_S(A(S))\big]
        = \mathbb{E}\big[f(A(S^{(i)}), z_i) - f(A(S), z_i)\big]

    :math:`S^{(i)}` is S with a random example :math:`z_i` redrawn. For a stable
    algorithm the right side has noise of order :math:`1/n`, like the gap itself,
    where the left side has noise of order :math:`1/\sqrt n`.

    Parameters
    ----------
    algorithm : ERM, SGD, SGLD, Gibbs or callable
        As for `measure_stability`.
    population : array_like of shape (size, columns), or callable
        Rows to sample with replacement, or a function ``(n, rng)`` that draws any
        number n of independent examples. They are shuffled, so it may sort them. It
        must not balance them: fixed class sizes are not independent draws. Rows stand
        for themselves, not for where they came from: unless they are many more than n,
        new examples repeat those seen, and fresh data can give a far larger gap.
    n : int
        The size of a training sample.
    runs, precision, rng, loss, at, coupling, n_jobs
        As for `measure_stability`.
    method : {"auto", "direct", "shared", "forced"}
        "direct" averages the left side. "shared" and "forced" average the right side,
        as in `measure_stability`. "auto" takes the better side in a pilot.

    Returns
    -------
    Estimate
        Of scalars, or with `at` of arrays (times,). The gap keeps its sign.

    Raises
    ------
    ValueError
        If the runs diverge.
    RuntimeError
        If `precision` is not reached within `runs`.

    Examples
    --------
    The sample mean has gap Var(z) / n under the loss :math:`(w - z)^2/2`.

    >>> import stabilitylab as sl
    >>> def mean(data, *, rng):
    ...     return data.mean(axis=0)
    >>> squared = sl.losses.Quadratic()
    >>> gap = measure_gap(mean, [-1, 1], n=500, runs=1000, rng=0, loss=squared)
    >>> round(gap.value, 3)
    0.002
    """
    n = integer("n", integer("n", n), at_most=10**18)  # Row numbers fit in 64 bits.
    if callable(population):
        question = FreshSample(Source(population, min(n, 16), algorithm), n)
        origin = f"fresh draws from {getattr(population, '__name__', 'a function')}"
    else:
        question = FreshSample(samples_for(algorithm, population=population)[0], n)
        origin = f"the {len(question.examples):,} given rows, drawn with replacement"
    loss = scoring_loss(algorithm, loss, question.examples)
    found, order = _answer(
        question, algorithm, loss, at, runs, rng, n_jobs, precision, method, coupling
    )
    return replace(found[order, 0], population=origin)


def measure_leave_one_out(
    algorithm: Any,
    data: ArrayLike,
    *,
    rows: ArrayLike | None = None,
    runs: int | None = None,
    rng: Rng = None,
    loss: Callable[..., ArrayLike] | None = None,
    at: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Estimate:
    r"""Measure how much worse each example is fitted when training leaves it out.

    .. math::
        \mathbb{E} f(A(S \setminus z_i), z_i) - \mathbb{E} f(A(S), z_i)

    This is the left side of Zhang's Definition 5. Its mean over the rows of a random
    sample is what Theorem 6 adds to the training risk.

    Parameters
    ----------
    algorithm : ERM, SGD, SGLD, Gibbs or callable
        As for `measure_stability`, and exact in the same cases.
    data : array_like of shape (n, columns)
        The sample, with n at least 2.
    rows : sequence of int, optional
        The rows to leave out, one at a time; later rows move up. By default, all.
    runs : int, optional
        The pairs of runs for each row, if the algorithm is random: by default at least
        48, and more while they are cheap.
    rng, loss, at, n_jobs
        As for `measure_stability`.

    Returns
    -------
    Estimate
        Of arrays (rows,), or with `at` (times, rows). The values keep their signs.

    Examples
    --------
    The outlier matters most to the sample mean.

    >>> import stabilitylab as sl
    >>> def mean(data, *, rng):
    ...     return data.mean(axis=0)
    >>> measure_leave_one_out(mean, [0, 0, 6], loss=sl.losses.Quadratic()).value
    array([ 2.5,  2.5, 10. ])
    """
    [data] = samples_for(algorithm, data=data)
    n = integer("the number of rows of data", len(data), at_least=2)
    chosen = np.arange(n)
    if rows is not None:
        chosen = listed_counts("rows", rows, at_least=-n, at_most=n - 1).astype(int) % n
    question = LeftOut(data, np.atleast_1d(chosen))
    loss = scoring_loss(algorithm, loss, data)
    found, order = _answer(question, algorithm, loss, at, runs, rng, n_jobs)
    return found[order][..., np.arange(chosen.size).reshape(chosen.shape)]


def _answer(
    question: Question,
    algorithm: Any,
    loss: Any,
    at: ArrayLike | None,
    runs: int | None,
    rng: Rng,
    n_jobs: int | None,
    precision: float | None = None,
    method: str = "auto",
    coupling: str = "auto",
) -> tuple[Estimate, Rows]:
    """Return an estimate (times, outcomes), and where each of `at` is in its times."""
    run = as_measured(algorithm)
    times, order = parse_times(run, at)
    shape = int(order.max()) + 1, question.outcomes
    what = "a table of {} times by {} examples".format(*shape)
    require_fits(what, 128 * shape[0] * shape[1], "shorten at, test_points or rows")
    budget = Budget.of(run, question, times, runs, precision)
    found = candidates(run, loss, question, times, budget.first, method, coupling)
    return estimate(found, budget, Workers(rng, n_jobs)), order
