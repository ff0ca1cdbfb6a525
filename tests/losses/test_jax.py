"""A JAX function is trained as its author would run it."""

import itertools

import numpy as np
import pytest
from precision import jax_in_double_precision

import stabilitylab as sl

jax = pytest.importorskip("jax")
jnp = jax.numpy

X = np.random.default_rng(0).normal(size=(60, 3))
DATA = sl.multiclass(X, X[:, 0] > 0)
LEAST_SQUARES = sl.SGD(sl.losses.Squared(), step_size=0.1, steps=4, batch_size=None)


def descend(loss, **options):
    settings = {"step_size": 0.1, "steps": 4, "batch_size": None} | options
    return sl.SGD(loss, initial=loss.initial, **settings)(DATA, rng=0)


@pytest.mark.parametrize(
    "function",
    [
        lambda p, x, y: (p["w"] @ x - y) ** 2 / 2,
        lambda p, z: (p["w"] @ z[:-1] - z[-1]) ** 2 / 2,
    ],
)
def test_a_function_may_be_the_loss_itself_and_keeps_double_precision(function):
    with jax_in_double_precision():
        loss = sl.losses.from_jax(function, {"w": np.zeros(3)})
    weights = descend(loss)
    assert weights == pytest.approx(LEAST_SQUARES(DATA), abs=1e-14)
    assert np.array_equal(loss.unflatten(weights)["w"], weights)
    assert jnp.ones(1).dtype == "float32"


def test_features_drawn_from_a_key_are_the_authors_own():
    def scores(p, x):
        return p @ jnp.tanh(jax.random.normal(jax.random.key(0), (16, 3)) @ x)

    net = sl.losses.from_jax(scores, np.zeros((2, 16), "float32"), classes=2)
    weights = descend(net, step_size=0.5, steps=100)
    assert net.unflatten(weights).dtype == "float32"
    own = jax.vmap(scores, (None, 0))(net.unflatten(weights), X).argmax(axis=1)
    assert np.array_equal(net.predict(weights, X), own)
    assert np.mean(own != DATA[:, -1]) < 0.1


def test_a_class_may_be_masked():
    def scores(p, x):
        return jnp.append(p @ x, -jnp.inf)

    net = sl.losses.from_jax(scores, np.zeros((2, 3)), classes=3)
    assert net(net.initial, DATA) == pytest.approx(np.log(2))
    assert net.zero_one(descend(net, steps=50), DATA).mean() < 0.1


@pytest.mark.parametrize("clip", [None, 0.3])
def test_a_function_that_cannot_be_compiled_is_looped(clip):
    def branching(p, x, y):
        return (p @ x - 1) ** 2 / 2 if y > 0 else (p @ x) ** 2 / 2

    options = {"step_size": 0.1, "steps": 2, "batch_size": 3, "clip": clip}
    loss = sl.losses.from_jax(branching, np.zeros(3, int))
    expected = sl.SGD(sl.losses.Squared(), **options)(DATA, rng=0)
    assert descend(loss, **options) == pytest.approx(expected, abs=1e-6)


def test_a_function_with_a_state_is_refused():
    calls = itertools.count()
    loss = sl.losses.from_jax(lambda p, z: next(calls) * p @ z, np.ones(4))
    with pytest.raises(ValueError, match=r"same gradient .* keeps a state"):
        descend(loss)


def test_scores_passed_for_a_loss_are_refused():
    loss = sl.losses.from_jax(lambda p, z: p * z, np.ones(4))
    with pytest.raises(ValueError, match=r"got \(4,\).*classes="):
        loss(loss.initial, DATA)
