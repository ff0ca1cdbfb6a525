"""Intervals hold by proof wherever a range is known, and say so where it is not."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

import stabilitylab as sl
from stabilitylab.losses import Cosine, Linear, Logistic, Quadratic, Sigmoid
from stabilitylab.stability.outliers import Outliers

DATA = np.linspace(-0.5, 0.5, 1000)
NEIGHBOUR = sl.replace_one(DATA, 0, 0.5)
WELL = sl.SGLD(
    Cosine(), step_size=0.1, steps=200, weight_decay=0.5, inverse_temperature=2
)
TUMOURS = sl.datasets.breast_cancer(components=2).train[:12]


def test_a_rare_hop_between_wells_is_covered():
    sgld = replace(WELL, steps=1000, inverse_temperature=16, initial=1.9)
    truth = sl.exact.stability(sgld, DATA, NEIGHBOUR, [1.5])
    for seed in range(6):
        found = sl.measure_stability(sgld, DATA, NEIGHBOUR, [1.5], runs=1024, rng=seed)
        assert not found.approximate and found.low <= truth <= found.high < 30 * truth


@pytest.mark.parametrize("n", [100, 100_000])
def test_the_double_wells_interval_is_short_at_every_n(n):
    data = np.resize(np.linspace(-0.5, 0.5, 10), n)
    problem = (WELL, data, sl.replace_one(data, 0, 0.5), [1.5])
    found, truth = (
        sl.measure_stability(*problem, runs=4000, rng=0),
        sl.exact.stability(*problem),
    )
    assert (
        found.low < truth < found.high and (found.high - found.low) / 2 < 0.475 * truth
    )


SETTINGS = [
    {},
    {"batch_size": 5},
    {"batch_size": None},
    {"batch_size": 5, "sampling": "shuffled"},
    {"batch_size": 5, "sampling": "cyclic"},
    {"average": True},
    {"clip": 0.05},
    {"rule": sl.rules.momentum(0.5)},
    {"step_size": lambda t: 2 / t},
    {"domain": sl.Ball(0.2)},
    {"substeps": 2},
    {"noise_covariance": [[1, 0.5], [0.5, 1]]},
]


@pytest.mark.parametrize("changes", SETTINGS, ids=",".join)
def test_no_run_leaves_the_range_that_was_worked_out_for_it(changes):
    flipped = sl.replace_one(TUMOURS, 11, TUMOURS[11] * [1, 1, -1])
    for loss, beta, method in itertools.product(
        [Sigmoid(feature_norm=1), Logistic(feature_norm=1)],
        [5, 500],
        ["auto", "shared"],
    ):
        run = {
            "step_size": 1,
            "steps": 12,
            "weight_decay": 0.05,
            "inverse_temperature": beta,
        }
        sgld, options = (
            sl.SGLD(loss, **run | changes),
            {"runs": 96, "rng": 0, "at": [1, 12]},
        )
        for found in [
            sl.measure_stability(
                sgld, TUMOURS, flipped, TUMOURS, method=method, **options
            ),
            sl.measure_gap(sgld, TUMOURS, n=12, method=method, **options),
            sl.measure_leave_one_out(sgld, TUMOURS, rows=[0, 11], **options),
        ]:
            assert not found.note
            assert loss.loss_range is None or not found.approximate


def test_a_linear_loss_fills_its_range_and_is_covered():
    sgd = sl.SGD(Linear(radius=1), step_size=0.5, steps=30, weight_decay=1)
    pair = (np.append(z, np.zeros(10**4 - 1)) for z in (1, -1))
    found = sl.measure_stability(sgd, *pair, [1], rng=0)
    assert not found.approximate and 1.5e-4 < found.low < 2e-4 < found.high < 2.5e-4


@pytest.mark.parametrize("method", ["direct", "shared"])
def test_the_gap_of_gibbs_is_covered_by_proof(method):
    gibbs = sl.Gibbs(Cosine(), loss_weight=0.5, support=[0, np.pi])
    truth = sl.course.uniform_stability.expected_gap(
        lambda rows, rng: gibbs.probabilities(rows),
        lambda law, z: law @ gibbs.loss(gibbs.support, z),
        [0, 2],
        n=3,
    )
    found = sl.measure_gap(gibbs, [0, 2], n=3, runs=1000, method=method, rng=0)
    assert not found.approximate and 0 < found.low < truth < found.high < 2 * truth


def test_a_change_in_a_zero_one_loss_stays_within_one():
    x = np.random.default_rng(0).normal(size=(30, 2))
    data = sl.labelled(x, x[:, 0] > 0)
    learner = sl.from_sklearn(ExtraTreesClassifier(1, bootstrap=True), loss="zero_one")
    pair = data, sl.replace_one(data, 0, data[0] * [1, 1, -1])
    for seed in range(5):
        found = sl.measure_stability(learner, *pair, data[:1], runs=4, rng=seed)
        assert 0 <= found.low < found.high <= 1 and not found.approximate


def test_a_private_generator_needs_no_detecting():
    own, data = np.random.default_rng(0), np.zeros(50)

    def wrong(model, examples):
        return examples[:, 0] != model

    wrong.loss_range = 1
    for seed in range(20):
        found = sl.measure_stability(
            lambda rows, *, rng: own.choice(rows[:, 0]),
            *(data, sl.replace_one(data, 0, 1), [0]),
            loss=wrong,
            rng=seed,
        )
        assert found.low <= 1 / 50 <= found.high < 1 and "exact" not in str(found)


def test_a_false_range_is_named_and_proves_nothing():
    def score(model, examples):
        return model * examples[:, 0]

    score.loss_range = 0.5
    found = sl.measure_stability(
        lambda rows, *, rng: rows.sum() * rng.exponential(),
        [0],
        [1],
        [1],
        loss=score,
        rng=0,
    )
    assert "approximate" in str(found) and "left the range" in str(found)


def assert_covers(found, truth, *, at_most):
    low, high = (
        np.array([getattr(each, end) for each in found]) for end in ("low", "high")
    )
    assert all(each.approximate for each in found)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9
    assert np.mean(high - low) < at_most * np.mean(truth)


@pytest.mark.parametrize("method", ["auto", "direct", "shared"])
def test_the_gap_meets_an_outlier_of_the_population(method):
    population = np.r_[50, np.random.default_rng(1).standard_normal(999)]
    descent = sl.SGD(Quadratic(), step_size=1, steps=1, batch_size=None)
    for mean in lambda data, *, rng: data.mean(axis=0), descent:
        options = {"n": 10, "runs": 100, "method": method, "loss": Quadratic()}
        found = [
            sl.measure_gap(mean, population, rng=seed, **options) for seed in range(200)
        ]
        assert_covers(found, population.var() / 10, at_most=8)


def test_planting_outliers_leaves_a_mean_unbiased():
    table = np.r_[40, -30, np.zeros(98)][:, None]
    rng = np.random.default_rng(0)
    rows, weights = Outliers.of(table).planted(rng.integers(100, size=(10**5, 3)), rng)
    assert np.mean(weights * table[rows, 0].sum(axis=1) ** 2) == pytest.approx(
        75.06, rel=0.02
    )


def test_leaving_out_a_row_meets_the_outlier_among_the_others():
    data, shares = (
        np.r_[50, np.random.default_rng(1).standard_normal(199)],
        0.1 * 0.9 ** np.arange(50),
    )

    def risk(rows, z):
        return (
            (shares.sum() * rows.mean() - z) ** 2 + shares @ shares * rows.var()
        ) / 2

    truth = np.array(
        [risk(np.delete(data, i), data[i]) - risk(data, data[i]) for i in range(1, 41)]
    )
    sgd, rows = sl.SGD(Quadratic(), step_size=0.1, steps=50), range(1, 41)
    found = [
        sl.measure_leave_one_out(sgd, data, rows=rows, rng=seed) for seed in range(8)
    ]
    assert_covers(found, truth, at_most=5)
    assert "outliers" in str(
        sl.measure_leave_one_out(sgd, data, rows=1, runs=50, rng=0)
    )


def test_a_gap_names_its_population():
    def coins(n, rng):
        return rng.integers(2, size=n)

    erm = sl.ERM(Quadratic())
    assert "the 3 given rows, drawn with replacement" in str(
        sl.measure_gap(erm, [0, 1, 5], n=3, runs=4)
    )
    assert "fresh draws from coins" in str(sl.measure_gap(erm, coins, n=3, runs=4))


def test_leaving_out_rows_spends_little_on_its_pilot():
    sgld = replace(WELL, loss=Cosine(dim=2), steps=20)
    found = sl.measure_leave_one_out(sgld, TUMOURS[:, :2], runs=10, rng=0)
    assert found.pilot_runs <= found.runs


def test_estimates_and_bounds_act_as_numbers():
    found = sl.Estimate.from_samples([1, 2, 6])
    bound = sl.bounds.Bound.from_value(4.0, "Mine")
    assert (float(found), found + 1, 8 / bound, bound - found) == (3, 4, 2, 1)
    assert found < bound < 5 and max(found, bound) is bound and bound != "text"
    assert f"{found:.1f} {round(bound)}" == "3.0 4" and np.log2(bound) == 2
    assert (np.ones(2) * found).tolist() == [3, 3]
