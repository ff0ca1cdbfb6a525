"""Rules, orders, clipping and temperatures, against every sequence of batches."""

import itertools
import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
import pytest

import stabilitylab as sl
from stabilitylab.losses import Cosine, Linear, Quadratic
from stabilitylab.stability._estimators import direct, forced, shared
from stabilitylab.stability._questions import FreshSample
from stabilitylab.training.description import describe

DATA, NEIGHBOUR = np.array([0.3, -1.0, 2.0, 0.9]), np.array([0.3, 1.2, 2.0, 0.9])
PLAIN = sl.SGD(
    Cosine(), step_size=[0.9, 0.3, 0.6], steps=3, weight_decay=0.2, initial=0.4
)
GIVEN = [[1, 1], [0, 2], [2, 1]]
CASES = {
    "momentum": {"rule": sl.rules.momentum(0.8), "step_size": [0, 0.9, 0.5]},
    "adam": {"rule": sl.rules.adam(), "batch_size": 2},
    "clip": {"clip": 0.4, "batch_size": 2},
    "clip, full batch": {"clip": 0.4, "batch_size": None},
    "shuffled": {"sampling": "shuffled"},
    "shuffled, short batch": {"sampling": "shuffled", "batch_size": 2},
    "shuffled by threes": {"sampling": "shuffled", "batch_size": 3},
    "cyclic": {"sampling": "cyclic", "batch_size": 2},
    "given": {"sampling": GIVEN},
}


def sequences(sgd, n):
    """Every sequence of batches, each as likely as the next."""
    k = sgd.batch_size or n
    if not isinstance(sgd.sampling, str):
        return [sgd.sampling]
    if sgd.sampling == "fresh":
        return itertools.product(itertools.combinations(range(n), k), repeat=3)
    orders = (
        itertools.permutations(range(n)) if sgd.sampling == "shuffled" else [range(n)]
    )
    epochs = [[order[i : i + k] for i in range(0, n, k)] for order in orders]
    needed = -(-3 // len(epochs[0]))
    return (
        [*itertools.chain(*each)][:3]
        for each in itertools.product(epochs, repeat=needed)
    )


def enumerated(sgd, data, points):
    """E cos(w - z) after each step, of shape (4, points)."""
    table, limit = [], sgd.clip or np.inf
    for sequence in sequences(sgd, len(data)):
        path, state = [np.full((1, 1), 0.4)], None
        for size, rows in zip(sgd.step_size, sequence, strict=True):
            w, examples = path[-1], np.array(data)[list(rows)]
            slope = np.clip(-np.sin(w - examples), -limit, limit).mean() + 0.2 * w
            if sgd.rule:
                slope, state = sgd.rule(slope, state, w)
            path.append(w - size * slope)
        table.append(np.cos(np.subtract.outer(np.ravel(path), points)))
    return np.mean(table, axis=0)


def assert_agrees(found, truth, within=0.06):
    error = np.asarray(found.standard_error)
    assert np.all(np.abs(found.value - truth) <= 4.5 * error + 1e-12), (found, truth)
    assert np.all(error <= within * np.max(np.abs(truth))), (found, truth)


@pytest.mark.parametrize("case", CASES)
def test_stability(case):
    sgd, at = replace(PLAIN, **CASES[case]), [1, 2, 3]
    change = enumerated(sgd, NEIGHBOUR, [0.5]) - enumerated(sgd, DATA, [0.5])
    problem, truth = (sgd, DATA, NEIGHBOUR, [0.5]), np.abs(change[at, 0])
    found = sl.measure_stability(*problem, at=at, runs=8000, rng=0, method="shared")
    assert_agrees(found, truth)
    if case in ("clip, full batch", "cyclic", "given"):
        assert found.method == "exact"
        with pytest.raises(ValueError, match="use method='shared'"):
            sl.measure_stability(*problem, method="forced")
    else:
        found = sl.measure_stability(*problem, at=at, runs=8000, rng=0, method="forced")
        assert_agrees(found, truth)


@pytest.mark.parametrize("case", CASES)
def test_gap(case):
    sgd, values = replace(PLAIN, **CASES[case]), np.array([-1.0, 1.5])
    gaps = []
    for labels in itertools.product([0, 1], repeat=3):
        losses = enumerated(sgd, values[list(labels)], values)
        gaps.append(losses.mean(axis=1) - losses[:, labels].mean(axis=1))
    forcible = ["forced"] * (sgd.batch_size not in (None, 3))
    for method in ["shared", "direct", *forcible]:
        found = sl.measure_gap(
            sgd, values, n=3, at=[2, 3], runs=8000, rng=0, method=method
        )
        assert_agrees(found, np.mean(gaps, axis=0)[2:])


@pytest.mark.parametrize("case", CASES)
def test_leave_one_out(case):
    sgd = replace(PLAIN, **CASES[case])
    without = [enumerated(sgd, np.delete(DATA, i), DATA)[:, i] for i in range(4)]
    truth = np.transpose(without) - enumerated(sgd, DATA, DATA)
    found = sl.measure_leave_one_out(sgd, DATA, at=[3, 2], runs=3000, rng=0)
    assert_agrees(found, truth[[3, 2]])


def test_given_rows_must_outlast_the_row_that_is_left_out():
    with pytest.raises(ValueError, match="below the sample size 2, got 2"):
        sl.measure_leave_one_out(replace(PLAIN, sampling=GIVEN), DATA[:3])


def test_a_row_that_is_not_yet_read_changes_exactly_nothing():
    sgld = sl.SGLD(
        Linear(), step_size=0.5, steps=3, inverse_temperature=1, sampling="cyclic"
    )
    found = sl.measure_stability(sgld, DATA, NEIGHBOUR, [1], at=[1, 2], rng=0)
    assert found.high[0] == 0
    assert found.value == pytest.approx([0, 1.1])


def test_the_gap_of_a_short_cyclic_run_on_a_large_sample():
    sgd = sl.SGD(Quadratic(), step_size=0.2, steps=20, sampling="cyclic")
    found = sl.measure_gap(sgd, [-1, 1], n=10**5, rng=0)
    assert_agrees(found, (1 - 0.8**20) / 10**5)


@pytest.mark.parametrize("coupling", ["synchronous", "reflection"])
@pytest.mark.parametrize("sampling", ["fresh", "shuffled"])
@pytest.mark.parametrize("rule", [None, sl.rules.momentum(0.5)])
def test_a_temperature_schedule_with_noiseless_steps(coupling, sampling, rule):
    settings = {"step_size": 0.3, "steps": 5, "rule": rule}
    sgld = sl.SGLD(
        Quadratic(),
        inverse_temperature=[np.inf, 2, np.inf, 8, 1],
        sampling=sampling,
        **settings,
    )
    mean = sl.SGD(Quadratic(), batch_size=None, **settings)  # The steps are linear.
    options = {"loss": Linear(), "method": "forced", "coupling": coupling}
    found = sl.measure_stability(
        sgld, DATA, NEIGHBOUR, [1], runs=6000, rng=0, **options
    )
    assert_agrees(found, abs(mean(DATA) - mean(NEIGHBOUR)).item())


def test_adam_on_ten_thousand_examples_gets_an_interval():
    data = np.linspace(-0.5, 0.5, 10_000)
    adam = sl.SGD(Quadratic(), step_size=0.05, steps=50, rule=sl.rules.adam())
    found = sl.measure_stability(adam, data, sl.replace_one(data, 0, 0.5), [1], rng=0)
    assert found.method == "forced draw"
    assert 0 < found.low < found.high < 2 * found.low


@dataclass(frozen=True)
class Invented(sl.SGD):
    whim: float = 0.0


class OwnTrajectory(sl.SGD):
    def __call__(self, data, *, rng=None):
        return self.trajectory(data, rng=rng)[-1]

    def trajectory(self, data, *, rng=None, every=1):
        return 2 * super().trajectory(data, rng=rng, every=every)


class OwnCall(sl.SGD):
    def __call__(self, data, *, rng=None):
        return 2 * super().__call__(data, rng=rng)


@pytest.mark.parametrize(("kind", "factor"), [(Invented, 1), (OwnTrajectory, 2)])
def test_an_unknown_algorithm_is_measured_by_its_trajectory(kind, factor):
    odd = kind(Linear(), step_size=0.5, steps=5, batch_size=2)
    at = np.array([4, 2, 5])
    found = sl.measure_stability(odd, DATA, NEIGHBOUR, [1], at=at, runs=200, rng=0)
    assert found.method == "shared seed"
    assert_agrees(found, factor * 0.5 * at * 2.2 / 4)
    gap = sl.measure_gap(odd, [-1, 1], n=4, at=at, runs=200, rng=0, method="direct")
    assert_agrees(gap, factor * 0.5 * at / 4, 0.15)
    with pytest.raises(ValueError, match="method='forced'"):
        sl.measure_stability(odd, DATA, NEIGHBOUR, [1], method="forced")


def test_a_trajectory_that_the_call_has_outdated_is_refused():
    odd = OwnCall(Linear(), step_size=0.5, steps=5)
    with pytest.raises(ValueError, match="at needs"):
        sl.measure_stability(odd, DATA, NEIGHBOUR, [1], at=[2])


@pytest.mark.parametrize(
    ("estimator", "more"),
    [
        (shared.SharedDraws, ["synchronous"]),
        (forced.ForcedDraw, ["synchronous", np.ones(1)]),
        (direct.DirectDescents, []),
    ],
)
def test_each_estimator_refuses_an_invented_setting(estimator, more):
    run = describe(Invented(Linear(), step_size=1, steps=1, whim=0.5))
    question = FreshSample(DATA[:, None], 4)
    with pytest.raises(ValueError, match=r"does not cover whim=0\.5"):
        estimator(run, run.loss, question, np.array([1]), np.ones(1), 1, *more)


def test_a_wide_network_is_measured_in_modest_memory():
    rng, net = (
        np.random.default_rng(0),
        sl.losses.Network(features=2, hidden=(900,), classes=3),
    )
    data = sl.multiclass(rng.normal(size=(6000, 2)), rng.integers(3, size=6000))
    adam = sl.SGD(
        net, step_size=0.01, steps=1, initial=net.initial, rule=sl.rules.adam()
    )
    tracemalloc.start()
    try:
        sl.measure_gap(adam, data, n=10, runs=4, method="direct", rng=0)
        sl.measure_leave_one_out(adam, data[:300], runs=2, rng=0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert net.dim > 5000
    assert peak < 60e6
