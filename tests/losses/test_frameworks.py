"""A JAX or PyTorch copy of a `Network` must behave as the `Network` does."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from precision import jax_in_double_precision

import stabilitylab as sl

DRAW = np.random.default_rng(0).normal
DATA = sl.multiclass(DRAW(size=(12, 1)), [0, 1, 2] * 4)
# With these scales every layer is plainly W h + b.
NET = sl.losses.Network(features=1, hidden=(4,), classes=3, scales=(1, 2))
START = [DRAW(size=shape) for shape in [(4, 1), 4, (3, 4), 3]]


def scores(p, x):
    import jax.numpy as jnp

    return p[2] @ jnp.tanh(p[0] @ x + p[1]) + p[3]


def in_jax():
    with jax_in_double_precision():
        return sl.losses.from_jax(scores, START, classes=3)


def in_torch():
    import torch
    from torch import nn

    module = nn.Sequential(nn.Linear(1, 4), nn.Tanh(), nn.Linear(4, 3))
    flat = torch.tensor(np.concatenate([part.ravel() for part in START]))
    nn.utils.vector_to_parameters(flat, module.double().parameters())
    return sl.losses.from_torch(module, nn.CrossEntropyLoss())


@pytest.fixture(
    scope="module", params=[in_jax, pytest.param(in_torch, marks=pytest.mark.torch)]
)
def model(request):
    return request.param()


@pytest.mark.parametrize(
    "options", [{"batch_size": None}, {"batch_size": 3, "clip": 0.7}]
)
def test_training_and_scoring_match_the_network(model, options):
    sgd = sl.SGD(NET, step_size=0.3, steps=5, initial=model.initial, **options)
    expected = sgd(DATA, runs=2, rng=0)
    assert replace(sgd, loss=model)(DATA, runs=2, rng=0) == pytest.approx(
        expected, abs=1e-11
    )
    assert model(expected, DATA) == pytest.approx(NET(expected, DATA), abs=1e-11)
    assert np.array_equal(model.zero_one(expected, DATA), NET.zero_one(expected, DATA))


def test_a_model_travels_to_a_worker(model):
    expected = model(model.initial, DATA)
    assert np.array_equal(
        pickle.loads(pickle.dumps(model))(model.initial, DATA), expected
    )


def test_a_model_is_certified_and_pays_for_its_priors(model):
    found = sl.certify(model, DATA, steps=20, rng=0)
    share = {"n": 12, "failure_probability": 0.05 / 3}
    bound = sl.bounds.heat(
        training_error=found.training_error, heat=found.heat, **share
    )
    assert found.error_bound == pytest.approx(bound.value)
    assert found.training_error == NET.zero_one(found.weights, DATA).mean()


def test_a_zero_start_and_a_wrong_label_are_refused(model):
    with pytest.raises(ValueError, match=r"initial=network\.initial"):
        sl.SGD(model, step_size=1, steps=1)(DATA)
    with pytest.raises(ValueError, match="labels 0 to 2"):
        model(model.initial, [[0.0, 3]])


def test_default_priors_come_from_the_shapes_and_not_from_trained_values(model):
    inputs = np.repeat([4, 4, 4, 3], [4, 4, 12, 3])
    for prior, width in zip(model.priors, [1, 3, 9], strict=True):
        assert prior.mean == 0
        assert prior.scale == pytest.approx(width / np.sqrt(3 * inputs))


def test_neither_framework_is_imported_otherwise():
    program = (
        "import sys, stabilitylab as sl\n"
        "sl.losses.from_jax, sl.losses.from_torch, sl.certify, sl.audit\n"
        "print(*{'jax', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b""
