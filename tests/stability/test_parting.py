"""The forced parting, against closed forms and against plain independent runs."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import stabilitylab as sl
from stabilitylab.losses import Cosine, Quadratic
from stabilitylab.stability._estimators.parting import parted_heights

DATA = np.array([[0.3, 0.0], [-1.0, 0.5], [2.0, -0.4], [0.9, 1.0]])
NEIGHBOUR = sl.replace_one(DATA, 1, [1.2, -0.8])
POINT = np.array([[1.0, -0.5]])
SGLD = sl.SGLD(
    Cosine(dim=2),
    step_size=[0.7, 0.3, 0.5],
    steps=3,
    weight_decay=0.2,
    inverse_temperature=6,
    initial=0.4,
)
# With a declared Lipschitz constant, shared noise would prove these short runs close,
# and no pair would be parted.
SCORE = sl.Loss(
    value=lambda w, z: np.cos(w[:, None] - z).sum(axis=2), dim=2, vectorized=True
)


class Centred(Cosine):
    """Its examples are measured from half of the batch's mean."""

    per_example = False

    def values(self, w, z):
        return super().values(w, z - z.mean(axis=1, keepdims=True) / 2)

    def mean_gradient(self, w, z):
        return super().mean_gradient(w, z - z.mean(axis=1, keepdims=True) / 2)


CASES = {
    "plain": {},
    "batches": {"batch_size": 2},
    "full batch": {"batch_size": None},
    "full batch, clipped": {"batch_size": None, "clip": 0.4},
    "full batch, mixed examples": {"batch_size": None, "loss": Centred(dim=2)},
    "shuffled": {"sampling": "shuffled", "batch_size": 2},
    "cyclic": {"sampling": "cyclic", "batch_size": 2},
    "given": {"sampling": [[1, 1], [0, 2], [2, 1]]},
    "momentum": {"rule": sl.rules.momentum(0.8)},
    "adam": {"rule": sl.rules.adam()},
    "substeps": {"substeps": 3},
    "covariance": {"noise_covariance": [[1, 0.5], [0.5, 2]]},
    "domain": {"domain": sl.Ball(radius=0.9)},
    "average": {"average": [0, 2, 1, 1]},
    "noiseless step": {"inverse_temperature": [3, np.inf, 9]},
    "random start": {"initial": lambda runs, rng: rng.normal(size=(runs, 2))},
}


@pytest.mark.parametrize("offset", [1e-6, 0.3, 1.5, 40])
def test_heights_follow_the_excess_of_one_bell_over_the_other(offset):
    heights, chances = parted_heights(np.full(20_000, offset), np.random.default_rng(0))
    first, second = stats.norm(offset), stats.norm(-offset)
    mass, _ = integrate.quad(
        lambda x: first.pdf(x) - second.pdf(x), max(0, offset - 9), offset + 9
    )
    assert chances == pytest.approx(mass, rel=1e-6)
    found = stats.kstest(heights, lambda x: 1 - (first.sf(x) - second.sf(x)) / mass)
    assert found.pvalue > 1e-3


@given(st.floats(0, 1e6))
def test_heights_are_on_the_first_runs_side(offset):
    heights, chances = parted_heights(np.full(50, offset), np.random.default_rng(0))
    assert np.all((heights > 0) & np.isfinite(heights))
    assert np.all((chances >= 0) & (chances <= min(1, offset)))


def mean_loss(sgld, data, points, runs=100_000):
    """Return the mean loss of independent runs, and its variance, by step and point."""
    path = sgld.trajectory(data, runs=runs, rng=1)
    losses = np.cos(path[:, 1:, None] - points).sum(axis=3)
    return losses.mean(axis=0), losses.var(axis=0) / runs


def assert_agrees(found, truth, variance):
    error = np.sqrt(found.standard_error**2 + variance)
    assert np.all(np.abs(found.value - truth) <= 4.5 * error), (found.value, truth)
    assert np.all(error <= 0.05 * np.abs(truth).max()), (error, truth)


@pytest.mark.parametrize("case", CASES)
def test_stability(case):
    sgld = replace(SGLD, **CASES[case])
    (own, spread), (rival, more) = (
        mean_loss(sgld, z, POINT) for z in (DATA, NEIGHBOUR)
    )
    options = {"at": [1, 2, 3], "runs": 20_000, "rng": 0, "loss": SCORE}
    for coupling in ["auto", "reflection"]:
        found = sl.measure_stability(
            sgld, DATA, NEIGHBOUR, POINT, method="forced", coupling=coupling, **options
        )
        assert found.method in {
            "forced draw, parted coupling",
            "forced draw, reflection coupling",
        }
        assert_agrees(found, np.abs(own - rival)[:, 0], (spread + more)[:, 0])


@pytest.mark.parametrize("case", ["plain", "full batch", "cyclic", "momentum"])
def test_gap(case):
    sgld, values, gaps = replace(SGLD, **CASES[case]), DATA[1:3], []
    for labels in map(list, itertools.product([0, 1], repeat=3)):
        losses, _ = mean_loss(sgld, values[labels], values, runs=30_000)
        gaps.append(losses.mean(axis=1) - losses[:, labels].mean(axis=1))
    found = sl.measure_gap(
        sgld, values, n=3, at=[1, 2, 3], runs=20_000, rng=0, method="forced", loss=SCORE
    )
    assert "synchronous" not in found.method
    assert_agrees(found, np.mean(gaps, axis=0), 4 / 30_000 / 8)


@pytest.mark.parametrize(
    "case", ["plain", "full batch", "full batch, clipped", "full batch, mixed examples"]
)
def test_leave_one_out(case):
    sgld = replace(SGLD, **CASES[case])
    (full, spread), truth = mean_loss(sgld, DATA, DATA), []
    for row in range(4):
        truth.append(mean_loss(sgld, np.delete(DATA, row, axis=0), DATA)[0][-1, row])
    found = sl.measure_leave_one_out(sgld, DATA, runs=8000, rng=0, loss=SCORE)
    assert "synchronous" not in found.method
    assert_agrees(found, truth - full[-1], 3 * spread[-1])


def test_a_left_out_row_that_cannot_be_forced_still_has_an_interval_by_proof():
    sgld = replace(SGLD, sampling="shuffled", batch_size=20)
    found = sl.measure_leave_one_out(
        sgld, np.tile(DATA, (25, 1)), rows=0, runs=400, rng=0
    )
    assert not found.approximate and found.high - found.low < 0.15


@pytest.mark.parametrize(
    "changes",
    [
        {"loss": Quadratic()},
        {"noise_covariance": [[1, 1], [1, 1]]},
        {"rule": sl.rules.momentum(0.5), "substeps": 2},
    ],
)
def test_pairs_are_not_parted_where_that_is_needless_or_wrong(changes):
    data = np.tile(DATA, (100, 1))
    neighbour = sl.replace_one(data, 0, [1, 1])
    found = sl.measure_stability(
        replace(SGLD, **changes), data, neighbour, POINT, rng=0
    )
    assert found.method == "forced draw, synchronous coupling"


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
@pytest.mark.parametrize(("coldness", "method"), [(1, "forced"), (10**4, "shared")])
def test_pairs_share_if_the_push_is_large_beside_the_noise(coldness, method, scale):
    """Every `scale` gives the same steps, in other units of loss."""
    loss = sl.Loss(
        value=lambda w, z: scale * np.cos(w[:, None] - z).sum(axis=2),
        gradient=lambda w, z: -scale * np.sin(w[:, None] - z).mean(axis=1),
        dim=1,
        vectorized=True,
    )
    sgld = sl.SGLD(
        loss,
        step_size=0.1 / scale,
        steps=100,
        batch_size=10,
        inverse_temperature=coldness / scale,
    )
    data = np.linspace(-0.5, 0.5, 100)
    found = sl.measure_stability(
        sgld, data, sl.replace_one(data, 0, 0.5), [1], runs=200, rng=0
    )
    assert found.method.startswith(method)


def test_a_row_that_is_never_read_is_not_forced():
    sgld = replace(SGLD, sampling="cyclic")
    neighbour = sl.replace_one(DATA, 3, [0, 0])
    found = sl.measure_stability(sgld, DATA, neighbour, POINT, method="forced")
    assert str(found) == "0 (exact)"
