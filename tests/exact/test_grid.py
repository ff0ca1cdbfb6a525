"""The law of SGLD on a grid, against closed forms, quadrature and simulation."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import stabilitylab as sl
from stabilitylab import exact
from stabilitylab.exact._grid.small_steps import SmallSteps

WELL = sl.SGLD(
    sl.losses.Cosine(), step_size=0.1, steps=20, weight_decay=0.5, inverse_temperature=2
)
TESTS = [-0.5, 0.1, 0.5]


def pair(n):
    data = np.linspace(-0.5, 0.5, n) ** 2 * np.sign(np.linspace(-1, 2, n))
    return data, sl.replace_one(data, 0, 0.5)


def disguised(loss, dim=1):
    """The same loss, but with no closed form that the library could recognise."""
    return sl.Loss(
        value=loss.values,
        gradient=loss.mean_gradient,
        dim=dim,
        vectorized=True,
        smoothness=loss.smoothness,
    )


def gaussian_mixture(algorithm, data):
    """Centres and deviation of the law after one step, from every batch."""
    w, step = algorithm.initial, algorithm.step_size
    batches = np.array(list(itertools.combinations(data, algorithm.batch_size)))
    drift = -np.sin(w - batches).mean(axis=1) + algorithm.weight_decay * w
    return w - step * drift, math.sqrt(2 * step / algorithm.inverse_temperature)


def test_one_step_without_a_gradient_has_the_variance_of_the_noise():
    sgld = sl.SGLD(sl.losses.Linear(), step_size=0.01, steps=1, inverse_temperature=4)
    law = exact.law(sgld, [0])
    assert law.covariance[0, 0] == pytest.approx(0.005, rel=1e-7)
    truth = stats.norm.pdf(law.points[:, 0], scale=math.sqrt(0.005))
    assert law.density == pytest.approx(truth, abs=1e-7)
    assert law.masses.sum() == pytest.approx(1)


@pytest.mark.parametrize("beta", [4, 8])
@pytest.mark.parametrize("time", [300, 10**12, math.inf])
def test_long_run_variance_is_the_chains_and_not_the_gibbs_value(beta, time):
    sgld = sl.SGLD(
        sl.losses.Quadratic(), step_size=0.1, steps=1, inverse_temperature=beta
    )
    variance = exact.law(sgld, [0.3], at=time).covariance[0, 0]
    assert variance == pytest.approx(1 / (beta * 0.95), rel=1e-9)


@pytest.mark.parametrize(
    ("n", "batch_size", "beta"),
    [
        (1, 1, 2),
        (4, 2, 2),
        (14, 1, 2),
        (14, 5, 2),
        (14, 7, 900),
        (14, 11, 50),
        (60, 2, 9),
    ],
)
def test_one_step_is_the_mixture_over_all_batches(n, batch_size, beta):
    sgld = replace(
        WELL, steps=1, batch_size=batch_size, initial=0.4, inverse_temperature=beta
    )
    data = 6 * pair(n)[0]
    centres, deviation = gaussian_mixture(sgld, data)
    law = exact.law(sgld, data)
    truth = stats.norm.pdf(law.points[::8], centres, deviation).mean(axis=1)
    assert law.density[::8] == pytest.approx(truth, abs=1e-8 / deviation)


def test_distances_after_one_step_match_quadrature():
    sgld = replace(WELL, steps=1, batch_size=2, initial=0.4, inverse_temperature=40)
    data, neighbour = np.array([-2, 0, 0.3, 1, 2]), np.array([0.5, 0, 0.3, 1, 2])
    (first, deviation), (second, _) = (
        gaussian_mixture(sgld, sample) for sample in (data, neighbour)
    )
    w = np.linspace(-1, 2, 30_001)[:, None]

    def area(function):
        gap = function(w, first, deviation) - function(w, second, deviation)
        return integrate.trapezoid(np.abs(gap.mean(axis=1)), w[:, 0])

    assert exact.wasserstein(sgld, data, neighbour) == pytest.approx(
        area(stats.norm.cdf), rel=1e-4
    )
    assert exact.total_variation(sgld, data, neighbour) == pytest.approx(
        area(stats.norm.pdf) / 2, rel=1e-4
    )


@pytest.mark.parametrize(
    ("n", "changes"),
    [
        (2, {}),
        (300, {}),
        (300, {"batch_size": 3}),
        (2000, {"batch_size": 1000}),
        (40, {"batch_size": 33}),
        (40, {"batch_size": None}),
        (5, {"batch_size": 2, "substeps": 3}),
        (5, {"batch_size": None, "substeps": 4}),
        (9, {"noise_covariance": [[0.3]]}),
        (9, {"step_size": 0.9}),
    ],
)
def test_grid_matches_the_closed_form_for_mean_estimation(n, changes):
    loss = sl.losses.Quadratic(curvature=1.5)
    sgld = replace(WELL, loss=loss, initial=0.7, **changes)
    at = [0, 1, 7, 100_000, math.inf]
    truth = exact.stability(sgld, *pair(n), TESTS, at=at)
    found = exact.stability(replace(sgld, loss=disguised(loss)), *pair(n), TESTS, at=at)
    assert found == pytest.approx(truth, rel=1e-7, abs=0)


def test_grid_follows_a_schedule_with_pauses():
    loss = sl.losses.Quadratic()
    sgld = replace(WELL, loss=loss, steps=5, step_size=[0, 0.4, 0.4, 0, 0.1])
    at = [5, 1, 2, 4, 2]
    found = exact.stability(replace(sgld, loss=disguised(loss)), *pair(6), TESTS, at=at)
    assert found == pytest.approx(
        exact.stability(sgld, *pair(6), TESTS, at=at), rel=1e-7
    )


@pytest.mark.slow
@pytest.mark.parametrize("batch_size", [1, 3, 9, None])
def test_a_long_schedule_matches_the_closed_form(batch_size):
    loss = sl.losses.Quadratic()
    sgld = replace(
        WELL,
        loss=loss,
        steps=80,
        step_size=lambda t: 0.2 / t if t != 60 else 0,
        inverse_temperature=lambda t: 1 + t / 80,
        batch_size=batch_size,
        initial=0.7,
    )
    arguments, at = (*pair(12), TESTS), [3, 30, 59, 60, 80]
    found = exact.stability(replace(sgld, loss=disguised(loss)), *arguments, at=at)
    assert found == pytest.approx(exact.stability(sgld, *arguments, at=at), rel=1e-8)


@pytest.mark.parametrize("batch_size", [1, 2, 4])
def test_small_steps_by_transform_agree_with_matrices(monkeypatch, batch_size):
    sgld = replace(
        WELL, steps=18, step_size=lambda t: 0.5 / (9 + t), batch_size=batch_size
    )
    data = 8 * pair(6)[0]
    by_transform = exact.law(sgld, data)
    monkeypatch.setattr(SmallSteps, "can_take", lambda *_: False)
    by_matrices = exact.law(sgld, data)
    assert by_transform.masses == pytest.approx(by_matrices.masses, abs=1e-13)
    assert not np.array_equal(by_transform.masses, by_matrices.masses)


def test_a_temperature_schedule_adds_up_its_variances():
    sgld = sl.SGLD(
        sl.losses.Linear(), step_size=0.1, steps=3, inverse_temperature=[1, 4, 2]
    )
    assert exact.law(sgld, [0]).covariance[0, 0] == pytest.approx(0.2 + 0.05 + 0.1)


@pytest.mark.parametrize("batch_size", [1, 50, None])
def test_a_million_examples_do_not_cancel(batch_size):
    data = np.resize([-1.0, 1.0], 10**6)
    sgld = replace(WELL, loss=disguised(sl.losses.Linear()), batch_size=batch_size)
    at = np.array([3, math.inf])
    found = exact.wasserstein(sgld, data, sl.replace_one(data, 0, 1), at=at)
    assert found == pytest.approx(2 * (1 - 0.95**at) / (0.5 * 10**6), rel=1e-7, abs=0)


def test_small_steps_approach_the_gibbs_law():
    sgld = replace(WELL, step_size=2e-4, batch_size=None)
    law = exact.law(sgld, [0.3], at=math.inf)
    w = law.points[:, 0]
    gibbs = special.softmax(-2 * (np.cos(w - 0.3) + w**2 / 4))
    assert np.abs(law.masses - gibbs).sum() < 2e-4


def test_a_deep_well_far_from_the_start_is_found():
    sgld = replace(WELL, inverse_temperature=120, initial=1.9)
    soon, settled = exact.law(sgld, [0.0], at=[1000, math.inf])
    assert soon.expect(lambda w: w[:, 0] < 0) < 1e-12
    assert settled.expect(lambda w: w[:, 0] < 0) == pytest.approx(0.5, abs=1e-9)


def test_elimination_and_squaring_agree_in_deep_wells():
    sgld = replace(WELL, inverse_temperature=32)
    late, settled = exact.wasserstein(sgld, *pair(1000), at=[10**14, math.inf])
    assert late == pytest.approx(settled, rel=1e-7)


def test_projection_puts_the_gaussian_tails_on_the_walls():
    sgld = replace(WELL, steps=1, initial=0.1, domain=sl.Box(-0.2, 0.5))
    centres, deviation = gaussian_mixture(sgld, [0.2, 1.0])
    law = exact.law(sgld, [0.2, 1.0])
    assert law.points[[0, -1], 0].tolist() == [-0.2, 0.5]
    tails = (
        stats.norm.cdf(-0.2, centres, deviation),
        stats.norm.sf(0.5, centres, deviation),
    )
    assert law.masses[[0, -1]] == pytest.approx(np.mean(tails, axis=1), rel=1e-9)
    inside = stats.norm.pdf(law.points, centres, deviation).mean(axis=1)
    assert law.density == pytest.approx(inside, rel=1e-4)


def test_distant_walls_change_nothing():
    free = exact.wasserstein(WELL, *pair(10), at=[5, math.inf])
    walled = replace(WELL, domain=sl.Ball(1e6))
    assert exact.wasserstein(walled, *pair(10), at=[5, math.inf]) == pytest.approx(free)


PLANE = replace(WELL, loss=sl.losses.Cosine(dim=2), step_size=0.4, steps=4)
PLANE_DATA = np.array([[-0.5, 0.3], [0.4, 0.1], [0.2, -0.6]])


@pytest.mark.parametrize(
    ("sgld", "data"),
    [
        (replace(WELL, batch_size=4), 3 * pair(30)[0]),
        (replace(WELL, batch_size=2, clip=0.3), 3 * pair(4)[0]),
        (replace(WELL, domain=sl.Box(-0.3, 1.2), substeps=3, steps=6), 3 * pair(4)[0]),
        (replace(WELL, domain=sl.Box(-0.3, 50), initial=-4), pair(9)[0]),
        (replace(PLANE, batch_size=2, domain=sl.Box([-1, 0], [0.5, 2])), PLANE_DATA),
        (replace(PLANE, noise_covariance=[[1, 0.4], [0.4, 0.5]]), PLANE_DATA),
    ],
)
def test_law_matches_the_algorithm_itself(sgld, data):
    def features(w):
        return np.column_stack([w, w**2, np.sin(w[:, 0] + 2 * w[:, -1])])

    draws = features(sgld(data, runs=60_000, rng=0))
    error = draws.mean(axis=0) - exact.law(sgld, data).expect(features)
    assert np.all(np.abs(error) < 4.5 * stats.sem(draws))


def test_two_dimensions_match_the_closed_form():
    loss = sl.losses.Quadratic()
    sgld = replace(PLANE, loss=loss, noise_covariance=[[1, 0.4], [0.4, 0.5]])
    arguments = PLANE_DATA, sl.replace_one(PLANE_DATA, 1, [1, 1]), PLANE_DATA
    at = [2, math.inf]
    found = exact.stability(
        replace(sgld, loss=disguised(loss, 2)), *arguments, at=at, loss=loss
    )
    assert found == pytest.approx(exact.stability(sgld, *arguments, at=at), rel=1e-4)


def test_total_variation_between_two_gaussians_in_the_plane():
    sgld = replace(
        PLANE, loss=sl.losses.Linear(), steps=1, noise_covariance=np.diag([1, 4])
    )
    shift = math.hypot(0.4 * 0.5, 0.4 * 1 / 2) / math.sqrt(0.4)
    found = exact.total_variation(sgld, [[0, 0]], [[0.5, 1]])
    assert found == pytest.approx(special.erf(shift / math.sqrt(8)), rel=1e-3)


@settings(max_examples=8)
@given(
    data=st.lists(st.floats(-2, 2), min_size=2, max_size=5),
    change=st.floats(0.01, 2),
    beta=st.floats(0.5, 8),
)
def test_distances_are_symmetric_and_bound_the_change_in_loss(data, change, beta):
    sgld = replace(WELL, inverse_temperature=beta, steps=6)
    neighbour = sl.replace_one(data, 0, data[0] + change)
    distance = exact.wasserstein(sgld, data, neighbour)
    assert exact.wasserstein(sgld, neighbour, data) == pytest.approx(distance, rel=1e-3)
    loss_change = exact.stability(sgld, data, neighbour, TESTS)
    assert loss_change <= min(
        distance, 2 * exact.total_variation(sgld, data, neighbour)
    )


def test_a_kink_in_the_gradient_meets_the_tolerance():
    loss = sl.Loss(
        value=lambda w, z: z[..., 0] * w - special.huber(0.5, w) * 2,
        gradient=lambda w, z: z.mean(axis=1) - np.clip(2 * w, -1, 1),
        dim=1,
        vectorized=True,
        smoothness=2,
    )
    sgld = replace(WELL, loss=loss, steps=2, step_size=0.3, weight_decay=1)
    deviation = math.sqrt(0.3)

    def mean(z):
        def second(w):
            return 0.7 * w - 0.3 * (z - np.clip(2 * w, -1, 1))

        return integrate.quad(
            lambda w: second(w) * stats.norm.pdf(w, -0.3 * z, deviation),
            -6,
            6,
            points=[-0.5, 0.5],
        )[0]

    arguments = sgld, [0.0], [0.4], [1.0]
    found = exact.stability(*arguments, loss=sl.losses.Linear())
    assert found == pytest.approx(mean(0) - mean(0.4), rel=1e-3)
    found = exact.stability(*arguments, loss=sl.losses.Linear(), tolerance=1e-9)
    assert found == pytest.approx(mean(0) - mean(0.4), rel=1e-9)


def test_equal_samples_are_at_distance_zero():
    data = pair(5)[0]
    assert exact.wasserstein(WELL, data, data, at=[0, 4, math.inf]).tolist() == [
        0,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("changes", "at", "message"),
    [
        ({"step_size": 1e-13}, math.inf, r"nodes needs .* above the limit"),
        ({"weight_decay": 0}, math.inf, "no stationary law"),
        ({"inverse_temperature": 3e4, "step_size": 0.5}, math.inf, "too rarely"),
        ({"loss": sl.losses.Quadratic(), "step_size": 2.5}, 5000, "diverges"),
        ({"inverse_temperature": 1e9, "initial": 0.3}, 100, "nodes needs"),
        ({"inverse_temperature": 1e9, "batch_size": 10}, 100, "nodes needs"),
        ({"inverse_temperature": 1e7, "batch_size": 10}, 100, "scatter one step"),
        ({"inverse_temperature": 1e300, "initial": 0.3}, 100, "too small for a grid"),
        ({"inverse_temperature": lambda t: [2, math.inf][t % 2]}, 3, "at every step"),
        (
            {"step_size": lambda t: 0.5 / t, "steps": 10**4, "substeps": 2},
            None,
            "This schedule",
        ),
        ({"average": True}, None, "does not cover an average"),
        (
            {"initial": lambda runs, rng: rng.random(runs)},
            None,
            "initial is a function",
        ),
        ({"noise_covariance": [[0]]}, None, "no density"),
        ({"domain": sl.Box(1, 1)}, None, "domain with width"),
        ({"batch_size": 10, "substeps": 2}, None, "distinct batches"),
    ],
)
def test_refusals_say_why(changes, at, message):
    with pytest.raises(exact.NotExactError, match=message):
        exact.law(replace(WELL, **changes), pair(30)[0], at=at)


def test_refusals_in_the_plane():
    with pytest.raises(exact.NotExactError, match="only onto a Box"):
        exact.law(replace(PLANE, domain=sl.Ball(1)), PLANE_DATA)
    with pytest.raises(exact.NotExactError, match="needs one dimension"):
        exact.wasserstein(PLANE, PLANE_DATA, PLANE_DATA)


def test_continuous_sgld_is_close_to_the_diffusion():
    setting = {"step_size": 0.5, "steps": 2, "inverse_temperature": 3}
    law = exact.law(sl.ContinuousSGLD(sl.losses.Quadratic(), **setting), [0.0, 1.0])
    truth = exact.mean_estimation_moments(
        [0, 1], curvature=1, continuous=True, **setting
    )
    assert law.mean[0] == pytest.approx(truth.mean, rel=0.02)
    assert law.covariance[0, 0] == pytest.approx(truth.variance, rel=0.02)
