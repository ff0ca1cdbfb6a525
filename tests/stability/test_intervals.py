"""What an interval says, and when it declines to say anything."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import stabilitylab as sl
from stabilitylab.losses import Linear
from stabilitylab.stability._moments import Moments
from stabilitylab.stability._questions import _random_rows

SGD = sl.SGD(Linear(), step_size=0.1, steps=5)


@given(st.integers(1, 59), st.floats(-1e3, 1e3))
def test_merged_moments_are_those_of_the_whole(cut, offset):
    outcomes = offset + np.random.default_rng(cut).exponential(size=(60, 2))
    merged = Moments.of(outcomes[:cut]) + Moments.of(outcomes[cut:])
    np.testing.assert_allclose(merged.mean, outcomes.mean(axis=0))
    for power, total in enumerate([merged.squares, merged.cubes, merged.fourths], 2):
        np.testing.assert_allclose(total[0] / 60, stats.moment(outcomes, power))


@given(st.integers(1, 59))
def test_strata_are_averaged_whatever_the_blocks(cut):
    outcomes = (
        np.random.default_rng(cut).normal(size=(61, 1)) + np.arange(61)[:, None] % 4
    )
    merged = Moments.of(outcomes[:cut], 4) + Moments.of(outcomes[cut:], 4, first=cut)
    strata = [outcomes[first::4, 0] for first in range(4)]
    assert merged.mean == pytest.approx(np.mean([each.mean() for each in strata]))
    within = np.linalg.norm([stats.sem(each) for each in strata]) / 4
    assert within < merged.standard_error < 1.2 * within


def test_light_symmetric_outcomes_get_students_interval():
    outcomes = np.linspace(-1, 1.2, 15)[:, None]
    expected = stats.ttest_1samp(outcomes, 0).confidence_interval()
    np.testing.assert_allclose(Moments.of(outcomes).interval(), expected)


@pytest.mark.parametrize("events", [8, 20, 100])
def test_rare_events_get_about_the_exact_binomial_interval(events):
    [low], [high] = Moments.of(1.0 * (np.arange(10_000) < events)[:, None]).interval()
    exact = stats.binomtest(events, 10_000).proportion_ci()
    assert low <= exact.low
    assert high == pytest.approx(exact.high, rel=0.03)
    assert high - low < 1.2 * (exact.high - exact.low)


def test_a_rare_event_is_never_zero_plus_or_minus_zero():
    data = np.ones(10**5)
    neighbour = sl.replace_one(data, 0, -1)
    found = sl.measure_stability(SGD, data, neighbour, [1], rng=0, method="shared")
    assert (found.low, found.high, found.supported) == (0, np.inf, False)
    assert found.standard_error == np.inf
    assert "no interval" in str(found)

    gap = sl.measure_gap(SGD, [-1, 1], n=10**5, at=[0, 5], rng=0, method="shared")
    assert (gap.low.tolist(), gap.high.tolist()) == ([0, -np.inf], [0, np.inf])
    assert "no interval at 1 of them" in str(gap)


def test_a_learner_that_rarely_looks_at_its_data_is_not_called_stable():
    def sleepy(data, *, rng):
        return data[0] * (rng.random() < 1e-6)

    found = sl.measure_stability(sleepy, [0], [1], [1], loss=Linear(), rng=0)
    assert found.high == np.inf


def test_equal_samples_are_exactly_stable():
    found = sl.measure_stability(SGD, [1, 2], [1, 2], [1, 3], at=[2, 5])
    assert found.method == "exact"
    assert found.high.tolist() == [0, 0]


def test_no_steps_are_exactly_stable():
    found = sl.measure_stability(SGD, [1, 2], [1, 3], [1, 3], at=0)
    assert (found.high, str(found)) == (0, "0 (exact)")


def test_an_unreached_precision_is_an_error():
    with pytest.raises(RuntimeError, match=r"precision=0\.001 .* in 200 runs"):
        sl.measure_gap(SGD, [-1, 1], n=9, precision=0.001, runs=200, rng=0)
    with pytest.raises(RuntimeError, match="no interval"):
        sl.measure_stability(SGD, [1, 2], [1, 3], [0], precision=0.1, runs=200, rng=0)


def test_samples_read_on_demand_are_uniform_and_independent():
    keys = np.random.default_rng(0).integers(2**64, size=(5000, 1), dtype=np.uint64)
    rows = _random_rows(keys, np.array([[0, 1, 10**6]]), 5)
    counts = np.bincount(rows @ [1, 5, 25], minlength=125)
    assert stats.chisquare(counts).pvalue > 1e-3
