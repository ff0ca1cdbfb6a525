"""A theorem covers what it lists, refuses the rest, and keeps to its quantity."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pytest

import stabilitylab as sl
from stabilitylab import losses
from stabilitylab.bounds import Bound, Theorem, applicable, bounded_differences
from stabilitylab.bounds.catalogue import our_theorems
from stabilitylab.bounds.theorem import ERROR, GAP, QUANTITIES, STABILITY

DATA = sl.labelled([[0.6, 0.8], [1, 0], [0, -1], [-0.5, 0]], [1, 0, 1, 0])
LOSS = losses.Logistic(feature_norm=1)
SCORE = losses.Sigmoid(feature_norm=1)
RUN = {"step_size": 0.1, "steps": 3, "batch_size": None, "weight_decay": 0.5}
SGD = sl.SGD(LOSS, **RUN)
SGLD = sl.SGLD(LOSS, **RUN, inverse_temperature=2)
OURS = [
    SGD,
    SGLD,
    sl.ERM(LOSS, weight_decay=0.5),
    sl.Gibbs(LOSS, loss_weight=1, support=np.eye(2)),
]
MINE = Theorem("Mine", lambda case: 1 / case.n, quantity=STABILITY, algorithms="SGD")


def holding(algorithm, loss=SCORE):
    verdicts = applicable(algorithm, DATA, loss, quantity=QUANTITIES)
    return {name for name, found in verdicts.items() if isinstance(found, Bound)}


def test_a_field_that_a_subclass_adds_is_refused():
    @dataclass(frozen=True, kw_only=True)
    class Dropping(sl.SGD):
        dropout: float = 0.5

    tolerant = replace(MINE, supports={"subclass"})
    verdicts = applicable(Dropping(LOSS, **RUN), DATA, theorems=[tolerant])
    assert verdicts["Mine"] == "does not cover dropout=0.5"


class Direction(losses.Logistic):
    is_gradient = False


class Normalised(losses.Logistic):
    per_example = False


class Scaled(losses.Logistic):
    def mean_gradient(self, w, z):
        return 100 * super().mean_gradient(w, z)


@pytest.mark.parametrize(
    ("change", "without_noise", "with_noise"),
    [
        ({"rule": sl.rules.momentum(0.9)}, set(), {"Noisy gradient"}),
        ({"rule": sl.rules.adam()}, set(), {"Noisy gradient"}),
        ({"clip": 0.1}, set(), {"Noisy gradient"}),
        ({"loss": Direction(feature_norm=1)}, set(), {"Noisy gradient"}),
        ({"sampling": "shuffled", "batch_size": 2}, {"Rademacher"}, {"Rademacher"}),
        ({"sampling": "cyclic", "batch_size": 2}, {"Rademacher"}, {"Rademacher"}),
        ({"loss": Normalised(feature_norm=1)}, set(), set()),
        ({"loss": Scaled(feature_norm=1)}, set(), set()),
    ],
)
def test_a_setting_gets_only_what_is_proved_for_it(change, without_noise, with_noise):
    assert holding(replace(SGD, **change)) == without_noise
    assert holding(replace(SGLD, **change)) == with_noise


def test_cooling_and_a_scoring_loss_that_mixes_examples():
    assert holding(replace(SGLD, inverse_temperature=[1, 2, 3])) == {"Noisy gradient"}
    assert not holding(SGLD, Normalised(feature_norm=1))


def test_sgld_without_noise_is_also_sgd():
    frozen = holding(replace(SGLD, inverse_temperature=math.inf))
    assert frozen == holding(SGD) | {"Zhang Theorem 14"}


def test_only_stability_is_given_unless_more_is_asked_for():
    quantities = {theorem.name: theorem.quantity for theorem in our_theorems()}
    assert {quantities[name] for name in applicable(SGD, DATA)} == {STABILITY}
    assert list(applicable(SGD, DATA, quantity=[ERROR, GAP])) == [
        "Rademacher",
        "Bounded differences",
    ]


def test_rademacher_takes_the_radius_from_training_and_the_slope_from_scoring():
    def found(algorithm, loss=SCORE):
        return applicable(algorithm, DATA, loss, quantity=GAP)["Rademacher"]

    assert found(SGLD).value == pytest.approx(2 * 0.25 * (1 / 0.5) / math.sqrt(4))
    assert "margin" in found(SGLD, losses.ZeroOne())
    assert "a domain" in found(replace(SGLD, domain=sl.Ball(1)))
    assert "1 / weight_decay" in found(replace(SGLD, step_size=2.5))


def test_bounded_differences_adds_the_training_loss_of_a_deterministic_model():
    def found(algorithm, data=DATA, loss=SCORE):
        verdicts = applicable(
            algorithm, data, loss, quantity=ERROR, failure_probability=0.2
        )
        return verdicts["Bounded differences"]

    erm = OURS[2]
    gap = bounded_differences(stability=0.25, n=4, failure_probability=0.2)
    assert found(erm).value == pytest.approx(SCORE(erm(DATA), DATA).mean() + gap.value)
    assert "deterministic" in found(replace(SGD, batch_size=1))
    assert "no theorem gives one" in found(erm, loss=losses.ZeroOne())
    # The range over the weights is 4, but the loss of an example may be anything.
    shifted = sl.Loss(
        value=lambda w, z: np.sin(w[0]) + z[0],
        dim=1,
        lipschitz=1,
        loss_range=4,
        deterministic=True,
    )
    assert "one interval" in found(sl.ERM(shifted), [0, 1e6], None)


def test_a_users_theorem_is_consulted_after_ours_and_keeps_to_its_list():
    verdicts = applicable(SGD, DATA, theorems=[replace(MINE, quantity=GAP)])
    assert list(verdicts)[-1] == "Mine" and str(verdicts["Mine"]) == "0.25 (Mine)"
    assert applicable(SGLD, DATA, theorems=MINE)["Mine"] == "covers SGD, not SGLD"
    clipped = replace(SGD, clip=1)
    assert "does not cover clipped" in applicable(clipped, DATA, theorems=MINE)["Mine"]
    assert applicable(clipped, DATA, theorems=replace(MINE, supports="clip"))[
        "Mine"
    ].value


def test_a_users_theorem_may_cover_a_learner_and_read_its_model():
    mine = Theorem(
        "Mine", lambda case: case.training_loss, quantity=ERROR, algorithms={"other"}
    )
    verdicts = applicable(
        lambda data, *, rng: rng.random(),
        [0, 2],
        lambda model, examples: model + examples[:, 0],
        theorems=[mine],
        rng=3,
    )
    assert 1 < verdicts["Mine"] < 2
    assert verdicts["Mine"] != 1 + np.random.default_rng(3).random(), "a replay"


def test_the_limits_of_the_data_are_checked_once():
    calls = []

    class Counting(losses.Logistic):
        def violation(self, data):
            calls.append(len(data))

    applicable(replace(SGLD, loss=Counting(feature_norm=1)), DATA, quantity=QUANTITIES)
    assert calls == [4]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": ""}, "name must be"),
        ({"name": "Certificate"}, "'Certificate' is taken"),
        ({"bound": 0.1}, "bound must be a function"),
        ({"bound": lambda case: math.nan}, "the bound of 'Mine' must be a number"),
        ({"bound": lambda case: -1}, "at least 0, got -1"),
        ({"bound": lambda case: case.training("slope")}, "got 'slope'"),
        ({"quantity": "gap"}, "quantity must be one of"),
        ({"algorithms": [sl.SGD]}, "algorithms must be one of"),
        ({"algorithms": []}, "algorithms must list"),
        ({"supports": [None]}, "supports must hold names"),
    ],
)
def test_a_faulty_theorem_is_an_error(change, message):
    with pytest.raises(ValueError, match=message):
        applicable(SGD, DATA, theorems=[replace(MINE, **change)])


@pytest.mark.parametrize("size", [5e-324, 1e-300, 1e160, 1e300])
@pytest.mark.parametrize("name", ["inverse_temperature", "weight_decay", "initial"])
def test_an_extreme_setting_gets_a_bound_or_a_reason(name, size):
    verdicts = applicable(replace(SGLD, **{name: size}), DATA, quantity=QUANTITIES)
    for found in verdicts.values():
        if isinstance(found, str):
            assert "needs" in found or "covers" in found
        else:
            assert found.value >= 0
