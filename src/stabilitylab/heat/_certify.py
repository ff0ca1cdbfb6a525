"""`certify`: check the request, settle a plan, run it once and report."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.checks import Rng, flag, integer
from ..data import as_sample
from ..losses.base import BaseLoss
from ..training import recording
from ..training.description import describe
from ..training.progress import progress
from ..training.seeding import own_stream
from ._cooling import plan_cooling, priors_of
from ._diagnosis import why_vacuous
from ._plan import Plan
from ._result import CertifiedModel, History
from ._scoring import Scoring, require_distinct
from ._sgld import plan_sgld

_RECORDS = 40
_RUNAWAY = 1e6  # Heat for each example and weight, beyond which a run has diverged.


def certify(
    network: Any,
    data: ArrayLike,
    *,
    failure_probability: float = 0.05,
    steps: int | None = None,
    rng: Rng = None,
    loss: Any = None,
    prior: Any = None,
    tries: int = 1,
    candidates: int = 1,
    metropolis: bool = False,
    inverse_temperature: Any = None,
    step_size: Any = None,
    friction: float | None = None,
    masses: ArrayLike | None = None,
    subsample: float | None = None,
    batch_size: int | None = None,
    floor: float | None = None,
    every: int | None = None,
    independent_draws: bool = False,
) -> CertifiedModel:
    r"""Train one model, and bound its test error by the heat of its own run.

    The weights start from the prior, and follow Langevin dynamics with momentum while
    it cools. With Q the energy that the data put in, and probability at least 1 − δ
    over the sample and the run,

    .. math::
        \mathrm{kl}(\text{training error} \,\|\, \text{test error})
        \le \frac{Q + \ln(2\sqrt n/\delta)}{n}.

    A pilot run on the sample chooses the cooling, the steps and the final temperature,
    which costs nothing. The certified run then uses fresh randomness.

    Parameters
    ----------
    network : loss or SGLD
        A `losses.Network`, a model from `losses.from_jax` or `losses.from_torch`, or
        any loss with a gradient. An `SGLD` whose `initial` is a `Gaussian` is run as
        it stands, and takes none of the options from `metropolis` to `floor`.
    data : array_like of shape (n, columns)
        Independent examples, which played no part in choosing the features, the
        architecture, the prior or the scoring loss.
    failure_probability : float, default 0.05
        δ, which is shared equally among all priors, `tries` and `candidates`.
    steps : int, default 6000
        The length of the run. Slower cooling wastes less heat.
    rng : int or numpy.random.Generator, optional
        Decides the run's randomness, which is not the stream that `rng` itself gives.
    loss : loss or callable, optional
        The scoring loss, with all its values in [0, 1]. By default it is the model's
        `zero_one`, or else the training loss. It must declare a `loss_range` of at
        most 1, which a plain function carries as an attribute.
    prior : Gaussian, or a list of them, optional
        By default N(0, I), or the `priors` of a JAX or PyTorch model. Of several, the
        pilots choose one.
    tries : int, default 1
        Make this many runs, and keep the one with the least bound.
    candidates : int, default 1
        The number of calls, declared beforehand, of which you will keep one.
    metropolis : bool, default False
        Accept or reject each step. The heat then never exceeds the work of cooling.
    inverse_temperature : float, sequence of `steps` floats, or callable, optional
        A number is the end of the cooling. A schedule is the whole of it.
    step_size : float, sequence of `steps` floats, or callable, optional
        The time that a step lasts. Under the prior a weight swings with period 2π.
    friction : float, default 0.7
        The rate at which the velocity is forgotten. ``math.inf`` leaves no momentum.
    masses : float or array_like of shape (dim,), default 1
        A preconditioner: each weight's step is divided by the root of its mass.
    subsample : float, optional
        A step reads a fixed subset of this many rows for each unit of inverse
        temperature, which saves time while the run is hot. ``math.inf`` reads all.
    batch_size : int, optional
        Read a fresh batch at each step instead. The bound is valid, but poor.
    floor : float, default 0.5
        The `floor` with which a `Network` is trained, unless it has its own.
    every : int, optional
        Keep every so many steps in the history; by default about 40 in all.
    independent_draws : bool, default False
        Declare that rows which repeat were drawn independently, as from a small
        population. Otherwise repeats are refused, since oversampling voids the bound.

    Returns
    -------
    CertifiedModel

    Raises
    ------
    bounds.HypothesisError
        For a force with memory, such as a rule, a start that is not the prior, a
        scoring loss that may be unbounded, or repeated rows.
    ValueError
        If the run diverges. Trying again is a choice among runs, and must be paid for.

    Notes
    -----
    This is a PAC-Bayes bound for a single draw, not uniform stability.

    Examples
    --------
    >>> import stabilitylab as sl
    >>> split = sl.datasets.ten_digits()
    >>> net = sl.losses.Network(features=64, hidden=(16,), classes=10)
    >>> model = certify(net, split.train, steps=500, rng=0)
    >>> test_error = float(net.zero_one(model.weights, split.test).mean())
    >>> test_error < model.error_bound < 0.4
    True
    """
    data, rng, run = as_sample(data), own_stream(rng), describe(network)
    trained = network if isinstance(network, BaseLoss) else run.loss
    if not isinstance(trained, BaseLoss):
        raise ValueError(
            "network must be a loss, such as losses.Network(...), losses.from_jax(...) "
            f"or losses.from_torch(...), or an SGLD, got {network!r}"
        )
    dim = trained.dimension(data)
    every = None if every is None else integer("every", every)
    if not flag("independent_draws", independent_draws):
        require_distinct(data)
    choices = integer("tries", tries) * integer("candidates", candidates)
    options: dict[str, Any] = {
        "steps": steps,
        "inverse_temperature": inverse_temperature,
        "step_size": step_size,
        "metropolis": metropolis,
        "friction": friction,
        "masses": masses,
        "subsample": subsample,
        "batch_size": batch_size,
        "floor": floor,
    }
    if network is trained:
        priors = priors_of(trained, prior, dim)
        choices *= len(priors)
        scoring = Scoring.of(trained, loss, data, failure_probability, choices)
        plan = plan_cooling(trained, priors, scoring, rng, **options)
        given = () if prior is None else plan.prior.fixed_parts
        fixed_parts = *given, *trained.fixed_parts
    else:
        _require_left_out(prior=prior, **options)
        scoring = Scoring.of(trained, loss, data, failure_probability, choices)
        plan, fixed_parts = plan_sgld(run, data, rng), run.fixed_parts

    runs = (_record(plan, scoring, every, rng) for _ in range(int(tries)))
    history = min(runs, key=lambda each: each.error_bound[-1])
    return CertifiedModel(
        weights=history.weights[-1].copy(),
        training_error=float(history.training_error[-1]),
        heat=float(history.heat[-1]),
        error_bound=float(history.error_bound[-1]),
        failure_probability=scoring.failure_probability,
        choices=scoring.choices,
        n=len(data),
        prior=plan.prior,
        training_loss=plan.loss,
        history=history,
        vacuous=why_vacuous(plan.loss, scoring.loss, data, history),
        fixed_parts=fixed_parts,
    )


def _require_left_out(**options: Any) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            raise ValueError(
                f"{name} must be left out, since an SGLD sets its run, got {value!r}"
            )


def _record(
    plan: Plan, scoring: Scoring, every: int | None, rng: np.random.Generator
) -> History:
    """Make one run from a fresh draw of the prior."""
    steps, dim = len(plan.inverse_temperatures), plan.prior.dim
    times = recording.times(steps, every or max(1, steps // _RECORDS))
    weights, heats = recording.allocate(1, len(times), dim)[0], np.zeros(len(times))
    start, kept = plan.prior(1, rng), 1
    weights[0] = start[0]
    scoring.error(start[0])  # A loss out of range is refused before the work.
    with progress(steps, "Certified run", "steps") as bar, np.errstate(all="ignore"):
        for t, (w, heat) in enumerate(plan.run(start), 1):
            if not abs(heat[0]) < _RUNAWAY * (len(scoring.data) + dim):
                raise ValueError(
                    f"the run diverged at step {t}: lower step_size, or check that the "
                    "gradient is finite. Count the next attempt in candidates="
                )
            if t == times[kept]:
                weights[kept], heats[kept], kept = w[0], heat[0], kept + 1
            bar.advance()
    errors = np.array([scoring.error(w) for w in weights])
    bounds = scoring.bound(errors, heats)
    cooling = np.append(0, plan.inverse_temperatures)[times]
    sizes = np.append(0, plan.step_sizes)[times]
    return History(times, cooling, sizes, weights, heats, errors, bounds)
