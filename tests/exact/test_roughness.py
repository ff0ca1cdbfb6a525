"""Jumps, kinks and spikes between the nodes, against quadrature across them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

import stabilitylab as sl
from stabilitylab import exact


def expected_after_two_steps(sgld, data, after_noise, breaks):
    """E f(w_2) by Gauss's rule between `breaks`, where `after_noise` smooths f."""
    deviation = math.sqrt(2 * sgld.step_size / sgld.inverse_temperature)

    def centres(w):
        each = [sgld.loss.mean_gradient(w[:, None], z[None, None])[:, 0] for z in data]
        each = np.clip(each, -(sgld.clip or np.inf), sgld.clip or np.inf)
        return w - sgld.step_size * (each + sgld.weight_decay * w)

    edges = np.union1d(np.linspace(-12, 12, 241), breaks)
    places, weights = special.roots_legendre(12)
    w = (edges[:-1, None] + np.outer(np.diff(edges), places + 1) / 2).ravel()
    density = stats.norm.pdf(w, centres(np.array([sgld.initial])), deviation).mean(0)
    masses = density * np.outer(np.diff(edges), weights / 2).ravel()
    return masses @ after_noise(centres(w), deviation).mean(axis=0)


def mean_hinge(centres, deviation):
    gap = (1 - centres) / deviation
    return deviation * (gap * stats.norm.cdf(gap) + stats.norm.pdf(gap))


def mean_error(centres, deviation):
    return stats.norm.cdf(-centres / deviation)


SCORES = [(sl.losses.Hinge(), mean_hinge), (sl.losses.ZeroOne(), mean_error)]
TWO_STEPS = sl.SGLD(
    sl.losses.Hinge(),
    step_size=0.3,
    steps=2,
    weight_decay=0.5,
    inverse_temperature=2,
    initial=0.3,
)


def assert_within_tolerance(sgld, data, neighbour, breaks, tolerance=1e-3):
    for loss, smoothed in SCORES:
        first, second = (
            expected_after_two_steps(sgld, sample, smoothed, breaks)
            for sample in (data, neighbour)
        )
        found = exact.stability(
            sgld, data, neighbour, [[1, 1]], loss=loss, tolerance=tolerance
        )
        assert found == pytest.approx(abs(first - second), rel=tolerance, abs=0)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-6])
@pytest.mark.parametrize("seed", range(4))
def test_the_hinge_meets_its_tolerance(seed, tolerance):
    rng = np.random.default_rng(seed)
    rows = np.column_stack([rng.uniform(0.3, 3, 5), rng.choice([-1, 1], 5)])
    sgld = replace(TWO_STEPS, inverse_temperature=rng.uniform(1, 10))
    data, neighbour = rows[:4], sl.replace_one(rows[:4], 0, rows[4])
    assert_within_tolerance(sgld, data, neighbour, 1 / rows.prod(axis=1), tolerance)


def test_two_jumps_that_nearly_cancel():
    data, neighbour = np.array([[1.0, 1]]), np.array([[1.0001, 1]])
    assert_within_tolerance(TWO_STEPS, data, neighbour, [1, 1 / 1.0001])


@pytest.mark.parametrize("feature", [30, 300])
def test_a_gradient_that_lives_between_the_nodes(feature):
    sgld = replace(
        TWO_STEPS, loss=sl.losses.Sigmoid(), step_size=0.1, inverse_temperature=0.2
    )
    data = np.array([[feature, 1.0]] * 2)
    neighbour = sl.replace_one(data, 0, [feature, -1])
    assert_within_tolerance(sgld, data, neighbour, np.arange(-99, 99) / (4 * feature))


@pytest.mark.parametrize(
    ("constants", "message"),
    [({}, "could miss a narrow bump"), ({"smoothness": 4e4}, "too narrow to look for")],
)
def test_a_loss_that_is_flat_but_for_a_spike_is_refused(constants, message):
    def bend(w):
        return np.clip((w - 0.123) * 1e4, -1, 1)

    loss = sl.Loss(
        value=lambda w, z: 1e-4 * z[..., 0] * (bend(w) - bend(w) ** 3 / 3),
        gradient=lambda w, z: z[..., :1].mean(axis=1) * (1 - bend(w) ** 2),
        dim=1,
        vectorized=True,
        **constants,
    )
    with pytest.raises(exact.NotExactError, match=message):
        exact.total_variation(replace(TWO_STEPS, loss=loss), [[1.0, 1]], [[-2.0, 1]])


def bumpy(width, height, level=0, **constants):
    """The loss z (w + a narrow bump), which returns to its level after the bump."""

    def bump(w):
        return height * np.exp(-(((w - 0.123) / width) ** 2) / 2)

    def gradient(w, z):
        return z[..., :1].mean(axis=1) * (1 - bump(w) * (w - 0.123) / width**2)

    return sl.Loss(
        value=lambda w, z: z[..., 0] * (w + bump(w)) + level,
        gradient=gradient,
        dim=1,
        vectorized=True,
        **constants,
    )


@pytest.mark.parametrize(
    ("width", "height", "constants"),
    [
        (2e-3, 0.05, {"smoothness": 0.05 / 2e-3**2}),
        (2e-4, 0.002, {"smoothness": 0.002 / 2e-4**2}),
        (2e-3, 0.01, {"lipschitz": 5}),
        (2e-3, 0.05, {"smoothness": 0.05 / 2e-3**2, "level": 1e5}),
    ],
)
def test_a_bump_of_the_training_loss_that_no_node_meets(width, height, constants):
    sgld = replace(TWO_STEPS, loss=bumpy(width, height, **constants))
    data, breaks = np.array([[1.0, 1]]), 0.123 + width * np.linspace(-8, 8, 65)
    truth = expected_after_two_steps(sgld, data, lambda c, d: c**2 + d**2, breaks)
    law = exact.law(sgld, data)
    assert law.expect(lambda w: w[:, 0] ** 2) == pytest.approx(truth, rel=1e-5)
    flat = exact.law(replace(sgld, loss=bumpy(1, 0, smoothness=0)), data)
    assert law.covariance - flat.covariance > 1e-3


def test_a_bump_in_the_plane_is_found():
    def bump(w):
        return 0.01 * np.exp(-np.sum(((w - 0.77) / 0.02) ** 2, axis=1) / 2)[:, None]

    loss = sl.Loss(
        value=lambda w, z: (z @ w[:, :, None])[..., 0] + bump(w),
        gradient=lambda w, z: z.mean(axis=1) - bump(w) * (w - 0.77) / 0.02**2,
        dim=2,
        vectorized=True,
        smoothness=0.01 / 0.02**2,
    )
    with pytest.raises(exact.NotExactError, match="two dimensions cannot follow"):
        exact.law(replace(TWO_STEPS, loss=loss), [[1.0, 1]])


@pytest.mark.parametrize(
    ("constants", "message"),
    [
        ({}, "could miss a narrow bump"),
        ({"smoothness": 2e4, "level": 1e15}, "too rough"),
        ({"lipschitz": 1e4}, "too narrow to look for"),
        ({"smoothness": 1, "is_gradient": False}, "not a gradient"),
    ],
)
def test_a_training_loss_that_could_hide_a_bump_is_refused(constants, message):
    sgld = replace(TWO_STEPS, loss=bumpy(2e-3, 0.05, **constants))
    with pytest.raises(exact.NotExactError, match=message):
        exact.law(sgld, [[1.0, 1]])


def test_a_kink_of_your_own_is_located():
    absolute = sl.Loss(
        value=lambda w, z: abs(w[0] - z[0]),
        gradient=lambda w, z: np.sign(w - z[0]),
        dim=1,
        lipschitz=1,
    )
    data, neighbour = np.array([[0.4, 1], [-1, 1]]), np.array([[0.9, 1], [-1, 1]])
    sgld = replace(TWO_STEPS, loss=absolute)
    assert_within_tolerance(sgld, data, neighbour, [0.4, 0.9, -1], 1e-2)


def test_the_kinks_of_clipping():
    sgld = replace(TWO_STEPS, loss=sl.losses.Squared(), clip=0.5)
    data, neighbour = np.array([[1.0, 1], [2, -1]]), np.array([[1.0, -1], [2, -1]])
    breaks = [0.5, 1.5, -0.5, -1.5, -0.375, -0.625]
    assert_within_tolerance(sgld, data, neighbour, breaks, 1e-6)


def test_a_score_that_jumps():
    sgld = replace(TWO_STEPS, loss=sl.losses.Logistic())
    assert_within_tolerance(sgld, np.array([[1.0, 1]]), np.array([[2.0, -1]]), [], 1e-6)


@pytest.mark.parametrize(
    ("loss", "scale"), [(sl.losses.Hinge(), 1), (sl.losses.Sigmoid(), 3000)]
)
def test_roughness_in_the_plane_is_refused(loss, scale):
    data = np.array([[scale, 0, 1.0]])
    with pytest.raises(exact.NotExactError, match="two dimensions cannot follow"):
        exact.law(replace(TWO_STEPS, loss=loss), data)


LINE = sl.SGLD(
    sl.losses.Linear(), step_size=0.1, steps=10, inverse_temperature=2, batch_size=None
)
ZEROS = np.zeros(10), np.r_[1, np.zeros(9)]  # The outputs are N(0, 1) and N(-0.1, 1).


@pytest.mark.parametrize("score", [lambda w: 0.7 < w < 0.71, lambda w: np.exp(9 * w)])
def test_a_score_that_declares_nothing_is_refused(score):
    with pytest.raises(exact.NotExactError, match="narrow bump or a fast rise"):
        exact.stability(
            LINE, *ZEROS, [0], loss=lambda w, z: np.full(len(z), score(w[0]))
        )


def test_a_declared_bump_is_right_if_it_is_wide_and_refused_if_it_is_narrow():
    def change(width):
        bump = sl.Loss(
            value=lambda w, z: np.exp(-(((w[0] - 0.7) / width) ** 2) / 2),
            dim=1,
            smoothness=width**-2,
        )
        return exact.stability(LINE, *ZEROS, [0], loss=bump)

    means = 0.5 * math.sqrt(2 * math.pi) * stats.norm.pdf([0.7, 0.8], scale=1.25**0.5)
    assert change(0.5) == pytest.approx(means[0] - means[1], rel=1e-6)
    with pytest.raises(exact.NotExactError, match="leave room between"):
        change(1e-4)


def test_a_large_column_does_not_merge_the_points_of_a_small_one():
    sgd = sl.SGD(sl.losses.Quadratic(), step_size=1, steps=1)
    assert exact.law(sgd, [[1.7e12, 0.01], [1.7e12, 0.03]]).mean[1] == pytest.approx(
        0.02
    )
    assert len(exact.law(sgd, [1.7e12, 1.7e12 + 0.01]).points) == 2
