"""Long runs survive interrupts, and a store is never mixed up or spoiled."""

import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.tree import DecisionTreeClassifier

import stabilitylab as sl

TUMOURS = sl.datasets.breast_cancer(components=3).train[:40]
SGD = sl.SGD(sl.losses.Sigmoid(), step_size=1, steps=10)
FOREST = ExtraTreesClassifier(2)


def figures(pool):
    return [
        *pool.to_frame().to_numpy().ravel(),
        pool.churn.value,
        pool.seed_churn.value,
    ]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("learner", [FOREST, SGD])
def test_more_fits_extend_a_store_to_the_unbroken_result(learner, tmp_path):
    sl.refit(learner, TUMOURS, fits=6, store=tmp_path, rng=0)
    before = contents(tmp_path)
    longer = sl.refit(learner, TUMOURS, fits=44, store=tmp_path)
    assert figures(longer) == figures(sl.refit(learner, TUMOURS, fits=44, rng=0))
    assert before.items() < contents(tmp_path).items()


def test_after_an_interrupt_the_same_call_makes_only_the_missing_fits(tmp_path):
    calls = []

    def learner(sample, *, rng):
        calls.append(1)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return sample[:, 0].mean() + np.random.random()

    def call(**options):
        return sl.refit(
            learner,
            TUMOURS,
            loss=lambda w, z: abs(z[:, 0] - w),
            fits=12,
            rng=1,
            **options,
        )

    with pytest.raises(KeyboardInterrupt):
        call(store=tmp_path)
    resumed = call(store=tmp_path)
    assert len(calls) == 13
    pd.testing.assert_frame_equal(resumed.to_frame(), call().to_frame())


KILLED = """
import os, pathlib, sys
import stabilitylab as sl

def learner(sample, *, rng):
    if len(list(pathlib.Path("run").glob("fit*"))) == int(os.environ["DIE_AFTER"]):
        os._exit(9)
    return rng.choice(sample[:, 0])

print(sl.refit(learner, range(9), loss=lambda w, z: abs(z[:, 0] - w), fits=10,
store=sys.argv[1], rng=0))
"""


def test_a_killed_process_goes_on_in_another(tmp_path, monkeypatch):
    (tmp_path / "script.py").write_text(KILLED)

    def run(folder, die_after):
        monkeypatch.setenv("DIE_AFTER", die_after)
        return subprocess.run(
            [sys.executable, "script.py", folder],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

    assert run("run", "4").returncode == 9
    (tmp_path / "run" / ".half-written.tmp").write_text("PK")
    resumed = run("run", "-1")
    assert resumed.returncode == 0, resumed.stderr
    assert resumed.stdout == run("fresh", "-1").stdout


def shrunk(factor):
    def learner(sample, *, rng):
        return factor * sample[:, :-1].mean(axis=0)

    return learner


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        ({}, {"data": TUMOURS[::-1]}, "data"),
        ({}, {"learner": ExtraTreesClassifier(3)}, "learner"),
        ({}, {"loss": "brier"}, "loss"),
        ({}, {"fraction": 0.4}, "fraction"),
        ({}, {"groups": np.arange(40) // 2}, "groups"),
        ({}, {"test": TUMOURS[:2]}, "test"),
        ({}, {"rng": 1}, "rng"),
        (
            {"learner": SGD},
            {"learner": sl.SGD(SGD.loss, step_size=1, steps=11)},
            "learner",
        ),
        (
            {"learner": shrunk(1), "loss": SGD.loss},
            {"learner": shrunk(2), "loss": SGD.loss},
            "learner",
        ),
        (
            {"loss": lambda m, z: z[:, 0] + 1},
            {"loss": lambda m, z: z[:, 0] - 1},
            "loss",
        ),
    ],
)
def test_another_call_is_refused_and_the_store_left_whole(
    first, second, name, tmp_path
):
    usual = {"learner": FOREST, "data": TUMOURS, "fits": 4, "rng": 0, "store": tmp_path}
    sl.refit(**usual | first)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=f"made with other {name}\\. It is left"):
        sl.refit(**usual | second)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["fit-000001-0.npz", "refits.json"])
@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:5] + bytes(900) + b[905:]],
)
def test_a_damaged_file_is_named(name, damage, tmp_path):
    sl.refit(FOREST, TUMOURS, fits=4, store=tmp_path, rng=0)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        sl.refit(FOREST, TUMOURS, fits=4, store=tmp_path, rng=0)


def test_a_folder_of_other_files_and_a_later_format_are_refused(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(ValueError, match=r"holds thesis\.tex"):
        sl.refit(FOREST, TUMOURS, fits=4, store=tmp_path)
    assert contents(tmp_path) == {"thesis.tex": b"mine"}
    (tmp_path / "refits.json").write_text('{"version": 2}')
    with pytest.raises(ValueError, match="has format 2"):
        sl.refit(FOREST, TUMOURS, fits=4, store=tmp_path)


def stored_call(store):
    """The call that made `format_1`. Neither may ever change."""
    x = np.arange(12.0)
    table = pd.DataFrame({"sick": list("nnynnnyyyyyy"), "x": x, "square": x**2})
    return sl.refit(
        DecisionTreeClassifier(max_depth=3),
        table,
        target="sick",
        fits=4,
        store=store,
        rng=7,
    )


def test_a_store_of_format_1_opens_without_a_fit(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "store")
    fresh, before = stored_call(None), contents(folder)
    monkeypatch.setattr(DecisionTreeClassifier, "fit", None)
    assert figures(stored_call(folder)) == figures(fresh)
    assert contents(folder) == before


@pytest.mark.parametrize("backend", ["loky", "threading", "dask"])
def test_the_workers_do_not_change_the_result(backend, request, tmp_path):
    if backend == "dask":
        from distributed import Client

        client = Client(
            n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
        )
        request.addfinalizer(client.close)
    alone = [figures(sl.refit(each, TUMOURS, fits=8, rng=0)) for each in (FOREST, SGD)]
    with joblib.parallel_config(backend=backend):
        pools = [
            sl.refit(
                each,
                TUMOURS,
                fits=8,
                rng=0,
                n_jobs=2,
                store=tmp_path / type(each).__name__,
            )
            for each in (FOREST, SGD)
        ]
    assert list(map(figures, pools)) == alone


def test_a_comparison_resumes_from_its_store(tmp_path):
    learners = {"a/b": FOREST, "..": DecisionTreeClassifier()}
    first, again = (
        sl.compare(learners, TUMOURS, fits=4, store=tmp_path) for _ in range(2)
    )
    assert str(first) == str(again) and len(list(tmp_path.iterdir())) == 2


def test_what_a_model_compiles_on_the_way_does_not_stop_it_resuming(tmp_path):
    pytest.importorskip("jax")
    data = np.random.default_rng(0).normal(size=(20, 3))

    def pool(function, fits):
        sgd = sl.SGD(models[function], step_size=0.1, steps=3, clip=1)
        return sl.refit(sgd, data, fits=fits, store=tmp_path, rng=0)

    models = {
        "square": sl.losses.from_jax(lambda p, x, y: (p @ x - y) ** 2, np.zeros(2)),
        "fourth": sl.losses.from_jax(lambda p, x, y: (p @ x - y) ** 4, np.zeros(2)),
    }
    assert [pool("square", fits).gap.runs for fits in (4, 8)] == [2, 4]
    with pytest.raises(ValueError, match="made with other learner"):
        pool("fourth", 8)


class Scaled:
    """A learner with a setting in a slot, which its pickle leaves out."""

    __slots__ = ("scale",)

    def __init__(self, scale):
        self.scale = scale

    def __getstate__(self):
        return {}

    def __call__(self, data, *, rng):
        return self.scale * data.mean(axis=0)


def test_a_setting_counts_wherever_its_object_keeps_it(tmp_path):
    options = {"loss": sl.losses.Quadratic(), "fits": 4, "store": tmp_path, "rng": 0}
    first = sl.refit(Scaled(1), np.arange(8.0), **options)
    assert sl.refit(Scaled(1), np.arange(8.0), **options).gap.value == first.gap.value
    with pytest.raises(ValueError, match="made with other learner"):
        sl.refit(Scaled(2), np.arange(8.0), **options)
