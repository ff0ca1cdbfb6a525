import inspect

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from scipy import optimize, special

import stabilitylab as sl
from stabilitylab import losses

LIMITS = {"radius": 1.5, "feature_norm": 1.5, "target_bound": 0.7, "dim": 2}
TESTED_APART = {"BaseLoss", "Constants", "Loss", "Network", "ZeroOne"}


def built_in():
    """Yield every loss that the package exports, with limits on its examples."""
    for name in sorted(set(losses.__all__) - TESTED_APART):
        if inspect.isclass(kind := getattr(losses, name)):
            taken = inspect.signature(kind).parameters
            yield kind(**{key: LIMITS[key] for key in LIMITS if key in taken})


VARIANTS = [
    losses.Quadratic(curvature=3, radius=1.5),
    losses.Cosine(frequency=2, radius=0.2, dim=2),
    losses.Cosine(frequency=2, radius=3, dim=2),
    losses.TiltedWell(height=0.4, radius=0.5, dim=2),
]
every_loss = pytest.mark.parametrize(
    "loss", [*built_in(), *VARIANTS], ids=lambda loss: type(loss).__name__
)


def examples(loss, count, rng):
    columns = 3 if hasattr(loss, "feature_norm") else 2
    return loss.project_examples(3 * rng.normal(size=(count, columns)))


def norm(vectors):
    return np.linalg.norm(vectors, axis=1)


@every_loss
@pytest.mark.parametrize("domain", [None, sl.Ball(3)])
def test_constants_hold_and_are_nearly_reached(loss, domain):
    rng, count = np.random.default_rng(0), 20_000
    shape = count, loss.dimension(examples(loss, 1, rng))
    w = rng.normal(size=shape) * 10 ** rng.uniform(-1, 1.5, (count, 1))
    v = w + rng.normal(size=shape) * 10 ** rng.uniform(-2, 1.5, (count, 1))
    if domain:
        w, v = domain.project(w), domain.project(v)
    z, other = (examples(loss, count, rng)[:, None] for _ in range(2))
    rise = np.abs(loss.values(w, z) - loss.values(v, z))[:, 0]
    gradient, distance = loss.mean_gradient(w, z), np.maximum(norm(w - v), 1e-4)
    change = gradient - loss.mean_gradient(v, z)
    seen = {
        "lipschitz": rise / distance,
        "smoothness": norm(change) / distance,
        "loss_range": rise,
        "gradient_range": norm(change),
        "gradient_difference": norm(gradient - loss.mean_gradient(w, other)),
    }
    constants = loss.constants(domain=domain)
    for name, values in seen.items():
        if (declared := getattr(constants, name)) is not None:
            assert 0.4 * declared <= values.max() <= declared * (1 + 1e-9), name

    apart = norm(w - v) > 1e-4
    least_curvature = (np.sum(change * (w - v), axis=1) / distance**2)[apart].min()
    if constants.strong_convexity is None:
        assert least_curvature < 0
    else:
        assert -1e-9 <= least_curvature - constants.strong_convexity < 0.05
    if constants.dissipativity:
        slope, offset = constants.dissipativity
        assert np.all(np.sum(gradient * w, axis=1) >= slope * norm(w) ** 2 - offset)


@every_loss
def test_every_gradient_agrees_with_finite_differences(loss):
    rng = np.random.default_rng(1)
    data = examples(loss, 7, rng)
    weights = 2 * rng.normal(size=(4, loss.dimension(data)))
    gradient = loss.batch_gradient(data)
    for batch in [None, *rng.integers(7, size=(2, 4, 3))]:
        z = data[None] if batch is None else data[batch]
        expected = [
            optimize.approx_fprime(w, lambda w, rows=rows: loss(w, rows).mean(), 1e-7)
            for w, rows in zip(weights, np.resize(z, (4, *z.shape[1:])), strict=True)
        ]
        np.testing.assert_allclose(gradient(weights, batch), expected, atol=1e-5)
        np.testing.assert_allclose(loss.mean_gradient(weights, z), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("loss", "example", "expected"),
    [
        (losses.Cosine(frequency=3), [0.2], np.cos(1.5)),
        (losses.TiltedWell(), [0.2], 0.245 + 2 * np.cos(0.7) - 0.14),
        (losses.Logistic(), [2, -1], -np.log(special.expit(-1.4))),
        (losses.Logistic(), [2e4, -1], 1.4e4),
        (losses.Sigmoid(), [2, -1], special.expit(1.4)),
        (losses.Sigmoid(), [2e4, 1], 0),
        (losses.ZeroOne(), [0, 1], 0.5),
    ],
)
def test_values(loss, example, expected):
    assert loss([0.7], [example]) == pytest.approx([expected])


def test_the_sigmoid_modulus_is_the_largest_change_of_slope():
    margins, distances = np.linspace(-40, 10, 100_001), np.array([0.01, 0.5, 2, 6, 20])

    def slope(margin):
        return 1.5 * special.expit(margin) * special.expit(-margin)

    searched = [(slope(margins) - slope(margins + 1.5 * r)).max() for r in distances]
    modulus = losses.Sigmoid(feature_norm=1.5).gradient_modulus
    np.testing.assert_allclose(modulus(distances), searched, rtol=1e-6)


def test_no_constant_is_promised_without_a_limit_on_the_examples():
    assert losses.Logistic().lipschitz is None
    assert losses.Logistic(feature_norm=1).loss_range is None
    assert losses.Quadratic().dissipativity is None


def test_violations_name_the_row_and_both_numbers():
    loss = losses.Squared(feature_norm=1, target_bound=2)
    assert loss.violation([[1, 2]]) is None
    assert loss.violation([[1, 0], [3, 0]]) == (
        "row 1 has |x| = 3, above feature_norm = 1"
    )
    assert "target_bound = 2" in loss.violation([[1, 5]])


def test_raw_labels_are_refused():
    with pytest.raises(ValueError, match="got 0 in row 1: use labelled"):
        losses.Logistic()([1], [[1, 1], [1, 0]])


def quadratic(w, z):
    return anp.sum((w - z) ** 2) / 2


def train(loss):
    sgd = sl.SGD(loss, step_size=0.3, steps=5, batch_size=2)
    return sgd([[1, 2], [3, -1], [0, 5]], runs=3, rng=0)


@pytest.mark.parametrize(
    "arguments",
    [
        {"value": quadratic, "gradient": lambda w, z: w - z},
        {"value": quadratic, "gradient": autograd.grad(quadratic)},
        {
            "value": lambda w, z: np.float32(quadratic(w, z)),
            "gradient": lambda w, z: list(w - z),
        },
        {
            "value": lambda w, z: np.sum((w[:, None] - z) ** 2, axis=2) / 2,
            "gradient": lambda w, z: w - z.mean(axis=1),
            "vectorized": True,
        },
    ],
)
def test_a_users_loss_trains_like_the_built_in_one(arguments):
    mine = sl.Loss(dim=2, **arguments)
    np.testing.assert_allclose(train(mine), train(losses.Quadratic()))


@pytest.mark.parametrize(
    ("gradient", "message"),
    [
        (lambda w, z: z - w, "disagrees"),
        (lambda w, z: 1.05 * (w - z), "disagrees"),
        (lambda w, z: (w - z) * [1, 0], "disagrees"),
        (lambda w, z: 0 * w, "disagrees"),
        (lambda w, z: np.nan * w, "disagrees"),
        (lambda w, z: (w - z)[:1], r"shape \(2,\), got \(1,\)"),
        (lambda w, z: w.__isub__(z), "read-only"),
        (None, r"needs Loss\(gradient="),
    ],
)
def test_a_wrong_gradient_is_refused(gradient, message):
    with pytest.raises(ValueError, match=message):
        train(sl.Loss(value=quadratic, gradient=gradient, dim=2))


def test_a_loss_with_kinks_passes_the_gradient_check():
    absolute = sl.Loss(
        value=lambda w, z: np.abs(w - z).sum(),
        gradient=lambda w, z: np.sign(w - z),
        dim=1,
    )
    assert sl.SGD(absolute, step_size=0.25, steps=2)([1.0]) == [0.5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lipschitz": -1}, "lipschitz .* got -1"),
        ({"smoothness": 1, "strong_convexity": 2}, "smoothness .* at least 2"),
        ({"dissipativity": 1}, "pair"),
        ({"gradient_modulus": lambda r: min(r, 2)}, "array of distances"),
        ({"gradient": 3}, "gradient must be a function"),
        ({"example_domain": 3}, "example_domain must be a Ball"),
    ],
)
def test_bad_declarations(arguments, message):
    with pytest.raises(ValueError, match=message):
        sl.Loss(value=quadratic, dim=2, **arguments)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_wrong_dim_gets_one_sentence(vectorized):
    loss = sl.Loss(
        value=lambda w, z: np.sum(w * z, axis=-1),
        gradient=lambda w, z: z + 0 * w,
        dim=2,
        vectorized=vectorized,
    )
    with pytest.raises(ValueError, match=r"dim = 2 weights .* of 3 columns"):
        sl.SGD(loss, step_size=1, steps=1)(np.eye(3))
