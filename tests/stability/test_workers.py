"""Workers, clusters, progress bars, interruption and memory."""

import io
import sys
import tracemalloc
from dataclasses import replace

import joblib
import numpy as np
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

import stabilitylab as sl
from stabilitylab.losses import Linear, Quadratic
from stabilitylab.training import progress

DATA = np.linspace(-0.5, 0.5, 50)
NEIGHBOUR = sl.replace_one(DATA, 0, 0.5)
WELL = sl.SGLD(sl.losses.Cosine(), step_size=0.1, steps=10, inverse_temperature=2)


def everything(n_jobs):
    """Each kind of measurement, large enough to fill several blocks."""

    def bagged_mean(data, *, rng):
        return rng.choice(data, len(data)).mean(axis=0)

    shared = {"rng": 0, "n_jobs": n_jobs}
    estimates = [
        sl.measure_stability(
            WELL, DATA, NEIGHBOUR, [1, 2], runs=9000, at=[3, 10], **shared
        ),
        sl.measure_stability(
            replace(WELL, rule=sl.rules.adam(), sampling="shuffled", clip=0.5),
            *(DATA, NEIGHBOUR, [1]),
            runs=5000,
            **shared,
        ),
        sl.measure_gap(WELL, DATA, n=20, precision=0.03, **shared),
        sl.measure_gap(bagged_mean, DATA, n=9, runs=40, loss=Quadratic(), **shared),
        sl.measure_leave_one_out(sl.ERM(Quadratic()), DATA, **shared),
    ]
    return [np.array([each.value, each.low, each.high]).tolist() for each in estimates]


@pytest.mark.parametrize(
    ("backend", "n_jobs"),
    [
        ("loky", 2),
        ("threading", 3),
        ("sequential", 2),
    ],
)
def test_workers_do_not_change_a_single_bit(backend, n_jobs):
    with joblib.parallel_config(backend=backend):
        assert everything(n_jobs) == everything(1)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_the_configuration_of_scikit_learn_reaches_the_workers(backend):
    import sklearn

    def configured(data, *, rng):
        return data[0] * sklearn.get_config()["working_memory"]

    options = {"n": 1, "loss": Linear(), "method": "direct", "runs": 40, "rng": 0}
    with sklearn.config_context(working_memory=7), joblib.parallel_config(backend):
        assert sl.measure_gap(configured, [-1, 1], n_jobs=2, **options).value == -7


def test_a_dask_cluster_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster),
    ):
        with joblib.parallel_config(backend="dask"):
            on_cluster = everything(-1)
        assert cluster.scheduler.n_tasks > 0
    assert on_cluster == everything(1)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.delenv("STABILITYLAB_BOOK", raising=False)


def shown_on(stream, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream)
    sl.measure_stability(WELL, DATA, NEIGHBOUR, [1], runs=77, rng=0)
    return stream.getvalue()


def test_long_work_shows_a_bar_in_a_terminal_only(impatient, monkeypatch):
    assert "Measuring" in shown_on(Terminal(), monkeypatch)
    assert shown_on(io.StringIO(), monkeypatch) == ""


def test_short_work_shows_no_bar(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 1e6)
    assert shown_on(Terminal(), monkeypatch) == ""


def test_a_notebook_gets_a_bar():
    source = (
        "import stabilitylab as sl, stabilitylab.training.progress as progress\n"
        "progress._QUIET_SECONDS = 0\n"
        "sl.measure_gap(sl.ERM(sl.losses.Quadratic()), [0, 1], n=2, runs=4, rng=0);"
    )
    page = NotebookClient(new_notebook(cells=[new_code_cell(source)])).execute()
    shown = [output.get("data", {}) for output in page.cells[0].outputs]
    assert any("application/vnd.jupyter.widget-view+json" in each for each in shown)


def test_work_goes_on_without_a_standard_error(impatient, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert sl.measure_stability(WELL, DATA, NEIGHBOUR, [1], runs=77, rng=0).runs == 77


def test_a_back_end_that_cannot_stream_is_refused_with_the_others_named():
    with (
        joblib.parallel_config("multiprocessing"),
        pytest.raises(ValueError, match="loky"),
    ):
        sl.measure_stability(WELL, DATA, NEIGHBOUR, [1], runs=77, rng=0)


def test_the_book_is_built_without_bars(impatient, monkeypatch):
    monkeypatch.setenv("STABILITYLAB_BOOK", "1")
    assert shown_on(Terminal(), monkeypatch) == ""


def test_an_interrupt_stops_the_work_and_clears_the_bar(impatient, monkeypatch):
    fits = []

    def interrupted(data, *, rng):
        fits.append(rng.random())
        if len(fits) == 100:
            raise KeyboardInterrupt
        return data[0]

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with pytest.raises(KeyboardInterrupt):
        sl.measure_stability(interrupted, [0], [1], [1], loss=Linear(), runs=1000)
    assert len(fits) == 100
    assert "Measuring" in terminal.getvalue()
    assert terminal.getvalue().endswith(" \r")


@pytest.mark.parametrize(("n", "runs"), [(10**6, 100), (10, 2 * 10**5)])
def test_memory_is_bounded(n, runs):
    sgd, data = sl.SGD(Linear(), step_size=0.1, steps=3), np.ones(n)
    neighbour = sl.replace_one(data, 0, -1)
    tracemalloc.start()
    try:
        sl.measure_stability(sgd, data, neighbour, np.arange(40), runs=runs, rng=0)
        sl.measure_gap(sgd, [-1, 1], n=n, runs=runs, rng=0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * data.nbytes + 8e6
