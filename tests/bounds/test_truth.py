"""No bound is below the exact stability, and the sharp ones are attained."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stabilitylab as sl
from stabilitylab import bounds, exact, losses
from stabilitylab.bounds.catalogue import our_theorems
from stabilitylab.training import description

ENDS = [-1.0, 1.0]
PROBES = np.linspace(-1, 1, 9)
examples = st.sampled_from(ENDS) | st.floats(-1, 1).map(lambda z: round(z, 2))
convex_losses = st.sampled_from(
    [
        losses.Linear(radius=1),
        losses.Quadratic(curvature=0.7, radius=1),
        losses.TiltedWell(height=0.8, radius=1),
    ]
)
cosines = st.floats(0.5, 2).map(lambda a: losses.Cosine(frequency=a, radius=1))
intervals = st.sampled_from([sl.Ball(0.5), sl.Box(-1, 2), sl.Box(0.25, 1)])
any_domain = st.none() | intervals
small_batches = st.integers(1, 2)
on_a_grid = settings(max_examples=12)
THRESHOLD = sl.Loss(value=lambda w, z: 2.0 * (w[0] > 0), dim=1, loss_range=2)


@st.composite
def neighbours(draw, largest=4):
    """Two samples in [-1, 1] whose first rows lie at least 1/2 apart."""
    rest = draw(st.lists(examples, min_size=1, max_size=largest - 1))
    first, second = draw(st.sampled_from([(-1, 1), (1, 0), (-0.25, 0.25), (0.5, -1)]))
    return np.array([first, *rest], dtype=float), np.array([second, *rest], dtype=float)


def assert_below(truth, algorithm, data, *names, loss=None):
    """Check every bound on offer, which must include the named ones."""
    verdicts = bounds.applicable(algorithm, data, loss)
    for name in names:
        assert isinstance(verdicts[name], bounds.Bound), verdicts[name]
    for bound in verdicts.values():
        if isinstance(bound, bounds.Bound):
            assert truth <= bound.value * (1 + 1e-6) + 1e-12, bound


def value(algorithm, data, name, loss=None):
    return bounds.applicable(algorithm, data, loss)[name].value


WELL, BALL = losses.Cosine(radius=1), sl.Ball(2)
SHORT = {"step_size": 0.1, "steps": 4, "weight_decay": 0.5}
CASES = [
    sl.ERM(losses.Quadratic(radius=1), domain=BALL),
    sl.ERM(losses.Logistic(feature_norm=1), weight_decay=0.5, domain=BALL),
    sl.ERM(losses.Sigmoid(feature_norm=1), weight_decay=0.5),
    sl.Gibbs(WELL, loss_weight=0.3, support=[-1, 0, 2]),
    *(
        algorithm
        for loss, domain in [(losses.Linear(radius=1), BALL), (WELL, None)]
        for size in (1, None)
        for run in [SHORT | {"domain": domain, "batch_size": size}]
        for algorithm in (
            sl.SGD(loss, **run),
            sl.SGLD(loss, **run, inverse_temperature=3),
        )
    ),
]


def examples_for(algorithm):
    """Four examples, of which the last can take the place of the first."""
    points = np.array([-1, 0.3, 0.5, 1])
    labelled = hasattr(algorithm.loss, "feature_norm")
    return np.column_stack([points, np.ones(4)]) if labelled else points


@pytest.mark.parametrize("theorem", our_theorems(), ids=lambda theorem: theorem.name)
def test_every_theorem_covers_a_case_and_no_invented_setting(theorem, monkeypatch):
    """A new theorem is tested here unasked, and needs a case only if none suits it."""

    def covered():
        for algorithm in CASES:
            bound = theorem(bounds.Case.of(algorithm, examples_for(algorithm)[:3]))
            if isinstance(bound, bounds.Bound):
                yield algorithm, bound

    found = list(covered())
    assert found, "add to CASES an algorithm that this theorem covers"
    if theorem.quantity == "uniform stability":
        for algorithm, bound in found:
            z = examples_for(algorithm)
            truth = exact.stability(algorithm, z[:3], z[[3, 1, 2]], z)
            assert 0 < truth <= bound.value * (1 + 1e-6), algorithm
    monkeypatch.setitem(description.SETTINGS, "dropout", ("dropout", lambda it: True))
    assert not list(covered())


def enumerated_stability(sgd, data, neighbour):
    """Run Algorithm 1 on every sequence of batches, apart from the library's loop."""
    batches = list(itertools.combinations(range(len(data)), sgd.batch_size))
    sequences = np.array(list(itertools.product(batches, repeat=sgd.steps)))
    shares = {False: [0] * sgd.steps + [1], True: [1] * sgd.steps + [0]}
    means = []
    for sample in (data, neighbour):
        path = [sgd.domain.project(np.full((len(sequences), 1), sgd.initial))]
        for t, size in enumerate(sgd.step_sizes()):
            w = path[-1]
            slope = sgd.loss.mean_gradient(w, sample[sequences[:, t], None])
            path.append(sgd.domain.project(w - size * (slope + sgd.weight_decay * w)))
        output = np.average(path, axis=0, weights=shares.get(sgd.average, sgd.average))
        means.append(sgd.loss(output, PROBES).mean(axis=0))
    return np.abs(means[0] - means[1]).max()


@given(neighbours(8), convex_losses, intervals, st.floats(0.05, 3))
def test_theorem_8_holds(pair, loss, domain, decay):
    erm = sl.ERM(loss, weight_decay=decay, domain=domain)
    assert_below(exact.stability(erm, *pair, PROBES), erm, pair[0], "Zhang Theorem 8")


def test_the_linear_loss_attains_theorem_8():
    erm = sl.ERM(losses.Linear(radius=3), weight_decay=0.7)
    truth = exact.stability(erm, [-3, 1, 2], [3, 1, 2], [3])
    assert truth == pytest.approx(value(erm, [-3, 1, 2], "Zhang Theorem 8"))


@given(neighbours(8), st.floats(0.05, 3))
def test_the_leave_one_out_bound_holds(pair, decay):
    data = pair[0]
    # The minimiser of the mean of z w + decay w^2 / 2 is -mean(z) / decay.
    without, including = (
        data[0] * w + decay * w**2 / 2
        for w in (-data[1:].mean() / decay, -data.mean() / decay)
    )
    bound = bounds.leave_one_out(lipschitz=1, n=len(data) - 1, weight_decay=decay)
    assert without - including <= bound.value


def test_the_leave_one_out_bound_is_nearly_attained():
    n, decay = 200, 0.4
    without, including = (
        w + decay * w**2 / 2 for w in (1 / decay, (n - 1) / (n + 1) / decay)
    )
    bound = bounds.leave_one_out(lipschitz=1, n=n, weight_decay=decay)
    assert 0.99 < (without - including) / bound.value <= 1


@given(neighbours(), convex_losses, intervals, st.floats(0, 2), st.data())
def test_theorem_11_holds(pair, loss, domain, decay, choose):
    shares = choose.draw(st.lists(st.floats(0, 1), min_size=1, max_size=4))
    weights = np.arange(1.0, len(shares) + 2)
    sgd = sl.SGD(
        loss,
        step_size=np.array(shares) / max(loss.smoothness + decay, 0.1),
        steps=len(shares),
        batch_size=choose.draw(st.integers(1, len(pair[0]))),
        weight_decay=decay,
        domain=domain,
        initial=choose.draw(examples),
        average=choose.draw(st.sampled_from([False, True, weights, weights[::-1]])),
    )
    assert_below(enumerated_stability(sgd, *pair), sgd, pair[0], "Zhang Theorem 11")


@pytest.mark.parametrize("average", [False, True, [3, 0, 1, 2]])
@pytest.mark.parametrize("batch_size", [1, 2])
def test_the_linear_loss_attains_theorem_11(average, batch_size):
    sgd = sl.SGD(
        losses.Linear(radius=1),
        step_size=[0.9, 0.2, 0.5],
        steps=3,
        batch_size=batch_size,
        weight_decay=0.7,
        domain=sl.Ball(9),
        average=average,
    )
    data, neighbour = np.array([[-1, 0.3, 0.5], [1, 0.3, 0.5]])
    truth = enumerated_stability(sgd, data, neighbour)
    assert truth == pytest.approx(value(sgd, data, "Zhang Theorem 11"))


@given(
    neighbours(8),
    cosines | st.just(losses.Linear(radius=1)),
    st.floats(0, 5),
    st.data(),
)
def test_theorem_12_holds(pair, loss, weight, choose):
    support = choose.draw(st.lists(st.floats(-3, 3), min_size=2, max_size=6))
    prior = np.arange(1, len(support) + 1)
    gibbs = sl.Gibbs(loss, loss_weight=weight, support=support, prior=prior)
    for scored in (None, THRESHOLD):
        truth = exact.stability(gibbs, *pair, PROBES, loss=scored)
        assert_below(truth, gibbs, pair[0], "Zhang Theorem 12", loss=scored)


@pytest.mark.parametrize("weight", [0.01, 0.7])
def test_two_weights_attain_the_sharpened_theorem_12(weight):
    gibbs = sl.Gibbs(losses.Linear(radius=1), loss_weight=weight, support=[-1.5, 1.5])
    truth = exact.stability(gibbs, [-1, 0], [1, 0], ENDS)
    assert truth == pytest.approx(value(gibbs, [-1, 0], "Zhang Theorem 12, sharpened"))


@st.composite
def langevin(draw, loss, domain=any_domain, batch_size=small_batches):
    """SGLD in one dimension, with every option that the exact law covers."""
    return sl.SGLD(
        draw(loss),
        step_size=draw(st.floats(0.05, 0.3)),
        steps=draw(st.sampled_from([1, 4, 30])),
        batch_size=draw(batch_size),
        inverse_temperature=draw(st.floats(0.5, 6)),
        weight_decay=draw(st.floats(0.3, 1.5)),
        domain=draw(domain),
        initial=draw(examples),
        substeps=draw(st.integers(1, 2)),
        noise_covariance=draw(st.sampled_from([None, [[0.5]], [[2.0]]])),
    )


@on_a_grid
@given(neighbours(), langevin(convex_losses, domain=intervals))
def test_theorem_14_holds(pair, sgld):
    truth = exact.stability(sgld, *pair, PROBES, tolerance=0.01)
    assert_below(truth, sgld, pair[0], "Zhang Theorem 14")


def test_the_linear_loss_attains_theorem_14_with_substeps():
    sgld = sl.SGLD(
        losses.Linear(radius=2),
        step_size=1.5,
        steps=4,
        substeps=3,
        inverse_temperature=3,
        weight_decay=0.8,
    )
    truth = exact.stability(sgld, [-2, 0.3, 1], [2, 0.3, 1], [2])
    assert truth == pytest.approx(value(sgld, [-2, 0.3, 1], "Zhang Theorem 14"))


@on_a_grid
@given(neighbours(8), langevin(cosines, batch_size=st.none()))
def test_theorem_15_holds(pair, ula):
    # The worst loss with a range of 2 is a step function, which changes by 2 TV.
    truth = 2 * exact.total_variation(ula, *pair, tolerance=0.01) / 1.01
    verdicts = bounds.applicable(ula, pair[0])
    sharp, printed = (verdicts[f"Zhang Theorem 15{end}"] for end in (", sharpened", ""))
    assert truth <= sharp.value <= printed.value


def test_a_threshold_attains_the_sharpened_theorem_15():
    ula = sl.SGLD(
        losses.Linear(radius=1),
        step_size=0.2,
        steps=5,
        batch_size=None,
        inverse_temperature=3,
    )
    data, neighbour = [-1, 0, 0, 0], [1, 0, 0, 0]
    truth = 2 * exact.total_variation(ula, data, neighbour)
    sharp = value(ula, data, "Zhang Theorem 15, sharpened", THRESHOLD)
    assert truth == pytest.approx(sharp, rel=2e-3)
    assert value(ula, data, "Zhang Theorem 15", THRESHOLD) < 1.3 * truth


@on_a_grid
@given(neighbours(8), langevin(cosines | st.just(losses.Linear(radius=1))))
def test_theorem_3_1_holds(pair, sgld):
    truth = exact.stability(sgld, *pair, PROBES, tolerance=0.01)
    name = "Farghly-Rebeschini Theorem 3.1"
    assert_below(truth, sgld, pair[0], name, f"{name}, sharpened")


@given(
    lipschitz=st.floats(0.1, 3),
    decay=st.floats(0.1, 3),
    beta=st.floats(0.1, 30),
    batch_size=st.integers(1, 20),
    steps=st.integers(1, 10_000),
)
def test_the_linear_diffusion_attains_the_sharpened_theorem_3_1(
    lipschitz, decay, beta, batch_size, steps
):
    truth = -2 * lipschitz**2 * math.expm1(-decay * 0.1 * steps) / (decay * 20)
    printed, sharp = (
        bounds.sgld_lipschitz(
            lipschitz=lipschitz,
            smoothness=0,
            weight_decay=decay,
            inverse_temperature=beta,
            n=20,
            batch_size=batch_size,
            step_size=0.1,
            steps=steps,
            dim=3,
            continuous=True,
            sharp=sharp,
        ).value
        for sharp in (False, True)
    )
    assert truth <= printed
    assert truth == pytest.approx(sharp)
    if steps == batch_size == 1:
        assert printed < 2.4 * truth


@pytest.mark.parametrize("beta", [0.25, 1])
def test_the_sharpened_theorem_3_1_holds_on_a_warm_double_well(beta):
    # With many sub-steps SGLD is close to the diffusion, whose bound has no floor.
    run = {"step_size": 0.5, "steps": 100, "batch_size": None, "weight_decay": 0.9}
    run["inverse_temperature"] = beta
    diffusion = sl.SGLD(losses.Cosine(), **run, substeps=16)
    rest = [0.0] * 19
    truth = exact.wasserstein(diffusion, [-1.5, *rest], [1.5, *rest], tolerance=0.01)
    bound = bounds.sgld_lipschitz(
        lipschitz=1, smoothness=1, n=20, dim=1, **run, continuous=True, sharp=True
    )
    assert truth < bound.value < 100 * truth
