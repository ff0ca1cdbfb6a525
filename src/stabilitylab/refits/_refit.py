"""`refit` and `compare`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .. import tables
from ..common.checks import Rng, generator, integer
from ..stability.workers import Workers
from ..training.description import name_of
from ._comparison import Comparison
from ._fitting import make_fits, require_room
from ._halves import Halves, group_numbers
from ._pool import Pool
from ._store import Store
from ._task import Task


def refit(
    learner: Any,
    data: Any,
    *,
    target: Any = None,
    fits: int = 200,
    loss: Any = None,
    predict: Callable[[Any, Any], Any] | None = None,
    test: Any = None,
    fraction: float = 0.5,
    groups: Any = None,
    store: str | Path | None = None,
    rng: Rng = None,
    n_jobs: int | None = None,
) -> Pool:
    r"""Train on many random halves of the data, and see what each row changes.

    .. math::
        \text{memorisation}_i = \mathbb{E}[f(A(S), z_i) \mid i \notin S]
        - \mathbb{E}[f(A(S), z_i) \mid i \in S]

    The same fits give the gap, each row's left-out loss, influence and churn. All of
    them describe training on that share of these rows (chapter 16).

    Parameters
    ----------
    learner : estimator, algorithm or callable
        A scikit-learn estimator or pipeline as it is, one of our algorithms, or a
        function ``learner(sample, *, rng)``. Each fit has seeds of its own, in `rng`,
        in every `random_state`, and in the global generators of NumPy, Python and
        PyTorch.
    data : array, DataFrame, pair (X, y), or any object with len and indexing
        The learner gets its rows in the same form, shuffled. A table's target is last.
    target : column name or number, optional
        A table's target, if it is not the last column.
    fits : int, default 200
        An even number, at least 4, since fits come in pairs on opposite halves. Unless
        the learner is known to be deterministic, one more fit for every four pairs
        shows what the seed alone does. The losses of all fits must fit in 2 GB, at 4
        bytes each.
    loss : callable, str, or a dict of these, optional
        ``loss(model, examples)``, one number for each example. An estimator may name a
        loss of `from_sklearn`, and its default is the 0-1 or the squared error.
        Intervals hold by proof if the loss gives True and False, or if it has the
        attribute `loss_range` and lies between 0 and that.
    predict : callable, optional
        ``predict(model, examples)``, for churn and bagging. Floats are compared by
        their distance, and anything else as classes. Estimators and our models have
        one.
    test : like `data`, optional
        More examples to score. Without them, each pair sets a few rows aside for churn.
    fraction : float, default 0.5
        The share of the rows in a fit. Above a half, the fits of a pair overlap.
    groups : sequence of n labels, or a column's name, optional
        Rows with one label go in or out together, as the scans of one patient should.
    store : str or Path, optional
        A folder that keeps each finished fit. The same call then goes on where it was
        stopped, and more `fits` extend it, with the result of an unbroken run.
    rng : int or numpy.random.Generator, optional
        The source of randomness; by default, that of the store if it has one.
    n_jobs : int, optional
        The number of joblib workers. It does not change the result, because each fit
        keeps BLAS and PyTorch to one thread.

    Returns
    -------
    Pool

    Raises
    ------
    ValueError
        If `store` was made from other data or settings, or has a damaged file.

    Examples
    --------
    A tree memorises the one wrong label.

    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> x = np.arange(40.0)[:, None]
    >>> y = (x[:, 0] >= 20) != (x[:, 0] == 7)
    >>> pool = refit(DecisionTreeClassifier(), (x, y), fits=40, rng=0)
    >>> int(pool.memorisation.value.argmax()), pool.memorisation[7].value
    (7, 1.0)
    """
    if integer("fits", fits, at_least=4) % 2:
        raise ValueError(f"fits must be even, since fits come in pairs, got {fits}")
    task, pairs = Task.of(learner, data, target, test, loss, predict), int(fits) // 2
    require_room(task, pairs)
    group_of, workers = group_numbers(groups, data), Workers(0, n_jobs)
    entropy = tuple(generator(rng).bit_generator.random_raw(2).tolist())
    sets_aside = test is None and task.predict is not None
    halves, folder = Halves.of(group_of, fraction, sets_aside, entropy), None
    if store is not None:
        settings = {
            "data": data,
            "target": target,
            "test": test,
            "groups": group_of,
            "fraction": float(fraction),
            "learner": learner,
            "loss": list(loss.items()) if isinstance(loss, Mapping) else loss,
            "predict": predict,
        }
        folder = Store.opened(store, settings, entropy, any_entropy=rng is None)
        halves = Halves.of(group_of, fraction, sets_aside, folder.entropy)
    made = make_fits(task, halves, pairs, folder, workers)
    return Pool._of(
        name_of(learner),
        task,
        halves,
        made,
        tables.row_names(data),
        tables.library_of(data),
    )


def compare(
    learners: Mapping[str, Any],
    data: Any,
    *,
    store: str | Path | None = None,
    rng: Rng = None,
    **options: Any,
) -> Comparison:
    """Refit several learners on the same halves, and compare them pair by pair.

    Parameters
    ----------
    learners : dict from a name to a learner
        Two or more, as for `refit`. The others are compared with the first.
    data : array, DataFrame, pair (X, y), or any object with len and indexing
        As for `refit`.
    store : str or Path, optional
        A folder, with one inside for each learner.
    rng : int or numpy.random.Generator, optional
        The source of randomness.
    **options
        The other arguments of `refit`, which all the learners share.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import stabilitylab as sl
    >>> from sklearn.tree import DecisionTreeClassifier as Tree
    >>> trees = {"deep": Tree(), "stump": Tree(max_depth=1)}
    >>> data = sl.datasets.breast_cancer(components=2).train
    >>> compare(trees, data, fits=20, rng=0).difference("stump")["gap"] < 0
    True
    """
    if not isinstance(learners, Mapping) or len(learners) < 2:
        raise ValueError(f"learners must be a dict of two or more, got {learners!r}")
    shared = map(options.get, ["target", "test", "loss", "predict"])
    arguments = data, *shared
    tasks = [Task.of(learner, *arguments) for learner in learners.values()]
    if len(kinds := {(*task.losses, task.predict is None) for task in tasks}) > 1:
        raise ValueError(
            "learners must share their losses, and all or none must predict, got "
            f"{sorted(kind[:-1] for kind in kinds)}: give loss= and predict="
        )
    seed, pools = int(generator(rng).bit_generator.random_raw()), {}
    if store is not None and rng is None:
        seed = 0  # The same call must find the same halves in each learner's folder.
    for name, learner in learners.items():
        folder = (
            None if store is None else Path(store) / f"of-{quote(str(name), safe='')}"
        )
        pools[name] = refit(learner, data, store=folder, rng=seed, **options)
    return Comparison(pools)
