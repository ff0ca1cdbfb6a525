"""Bad input is named, and untidy input gives the same result as clean input."""

import numpy as np
import pandas as pd
import pytest

import stabilitylab as sl
from stabilitylab.losses import Linear, Logistic

SGD = sl.SGD(Linear(), step_size=0.1, steps=5)
GOOD = {
    "algorithm": SGD,
    "data": [1, 2, 3],
    "neighbour": [1, 2, 4],
    "test_points": [1, 2],
    "runs": 20,
    "rng": 0,
}


def mean(data, *, rng):
    return data.mean(axis=0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"neighbour": [0, 2, 4]}, r"rows \[0, 2\]"),
        ({"neighbour": [1, 2]}, "neighbour must have the shape"),
        ({"data": [1, np.nan, 3]}, "data .* row 1"),
        ({"test_points": []}, "test_points must be a non-empty"),
        ({"test_points": [[1, 2]]}, "test_points must have 1 columns"),
        ({"test_points": [np.inf]}, "test_points"),
        ({"runs": 1}, "runs .* at least 2, got 1"),
        ({"precision": 5}, "precision .* below 1, got 5"),
        ({"at": [6]}, "at .* from 0 to 5, got 6"),
        ({"at": [np.inf]}, "at .* got inf"),
        ({"at": []}, "at must be a non-empty"),
        ({"method": "direct"}, "method must be one of"),
        ({"coupling": "reflection"}, "needs noise"),
        ({"n_jobs": 0}, "n_jobs .* got 0"),
        ({"algorithm": sl.SGD}, "algorithm must be"),
        ({"algorithm": mean}, "loss must be a function"),
        ({"algorithm": mean, "loss": Linear(), "at": [1]}, "at needs SGD"),
        ({"algorithm": mean, "loss": Linear(), "method": "forced"}, "needs SGD"),
        ({"algorithm": mean, "loss": lambda w, z: 1.0}, "one number for each"),
        ({"algorithm": mean, "loss": lambda w, z: z[:, 0] * np.nan}, "finite"),
        (
            {"algorithm": sl.SGD(Linear(), step_size=1, steps=1, batch_size=4)},
            "batch_size .* 3, got 4",
        ),
        (
            {
                "algorithm": sl.SGD(Linear(), step_size=1, steps=1, batch_size=None),
                "method": "forced",
            },
            "full batch",
        ),
        (
            {"algorithm": sl.SGD(sl.losses.Quadratic(), step_size=2.5, steps=5000)},
            "diverged at step",
        ),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        sl.measure_stability(**GOOD | changes)


def test_test_points_need_valid_labels():
    sgd = sl.SGD(Logistic(), step_size=0.1, steps=5)
    with pytest.raises(ValueError, match="labels"):
        sl.measure_stability(sgd, [[1, 1]], [[1, -1]], [[1, 0]])


def test_bad_populations_and_rows_are_named():
    with pytest.raises(ValueError, match=r"population\(n, rng\) must have shape"):
        sl.measure_gap(SGD, lambda n, rng: np.ones(3), n=10)
    with pytest.raises(ValueError, match=r"n must be .* got 0"):
        sl.measure_gap(SGD, [1, 2], n=0)
    with pytest.raises(ValueError, match=r"GB.*lower n"):
        sl.measure_gap(mean, [1, 2], n=10**10, loss=Linear())
    with pytest.raises(ValueError, match=r"rows .* from -2 to 1, got 2"):
        sl.measure_leave_one_out(SGD, [1, 2], rows=[2])
    with pytest.raises(ValueError, match="at least 2, got 1"):
        sl.measure_leave_one_out(SGD, [1])


@pytest.mark.parametrize("form", [np.float32, np.int64, pd.Series, pd.DataFrame, tuple])
def test_the_form_of_the_data_does_not_matter(form):
    untidy = {name: form(GOOD[name]) for name in ("data", "neighbour", "test_points")}
    found, clean = sl.measure_stability(**GOOD | untidy), sl.measure_stability(**GOOD)
    assert (found.value, found.high) == (clean.value, clean.high)


def test_a_learner_cannot_spoil_the_data():
    def in_place(data, *, rng):
        data *= 2
        return data.mean(axis=0)

    data = np.array([1.0, 3.0])
    found = sl.measure_stability(in_place, data, [1, 4], [1], loss=Linear())
    assert (found.value, data.tolist()) == (1, [1, 3])


@pytest.mark.parametrize("name", ["at", "rows"])
@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ([True, 2], "True"),
        (np.array([True, False], dtype=object), "True"),
        (np.array(["1"], dtype=object), "'1'"),
        ([0, None], "None"),
        (10**400, "1000"),
    ],
    ids=range(5),
)
def test_a_mask_or_text_is_not_taken_for_whole_numbers(name, value, shown):
    sgd = sl.SGD(sl.losses.Quadratic(), step_size=0.1, steps=5)
    with pytest.raises(
        ValueError, match=f"{name} must be a whole number.* got {shown}"
    ):
        sl.measure_leave_one_out(sgd, [0, 1, 2], **{name: value})
