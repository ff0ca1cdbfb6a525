"""Other versions, Pythons and platforms: `make check-versions`."""

import os
import shutil
import sys
import tomllib

import pytest
from downloading import download, executed
from environments import environment, run

from tools.contents import ROOT

pytestmark = pytest.mark.versions
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def run_the_tests(python):
    book_tools = ["--ignore=tests/notebooks", "--ignore=tests/tools"]
    options = ["-q", "-p", "no:cacheprovider", "--numprocesses=auto", *book_tools]
    print(run(python, "-m", "pip", "freeze", cwd=ROOT))
    print(run(python, "-m", "pytest", *options, "tests", cwd=ROOT))


def test_the_oldest_declared_dependencies(tmp_path):
    oldest = [line.replace(">=", "==") for line in PROJECT["dependencies"]]
    oldest.append("polars==1.20.0")  # That scikit-learn cannot read Polars 2.
    run_the_tests(environment(tmp_path, f"{ROOT}[test]", *oldest))


def test_the_newest_python_and_dependencies(tmp_path):
    later = range(sys.version_info.minor + 10, sys.version_info.minor, -1)
    found = (shutil.which(f"python3.{minor}") for minor in later)
    python = os.environ.get("NEWEST_PYTHON") or next(filter(None, found), None)
    assert python, "no newer Python is on PATH: name one in NEWEST_PYTHON"
    run_the_tests(environment(tmp_path, f"{ROOT}[test]", python=python))


def test_a_download_leaves_the_ipywidgets_of_colab_in_place(tmp_path):
    notebook = download("welcome", tmp_path)
    python = environment(tmp_path, "nbclient", "ipykernel", "ipywidgets==7.7.1")
    assert "application/vnd.jupyter.widget-view+json" in executed(python, notebook)
    assert "ipywidgets==7.7.1" in run(python, "-m", "pip", "freeze", cwd=tmp_path)


@pytest.mark.parametrize("python", ["3.11.0", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize(
    "platform",
    [
        "x86_64-manylinux_2_28",
        "aarch64-manylinux_2_28",
        "x86_64-pc-windows-msvc",
        "aarch64-apple-darwin",
        "x86_64-apple-darwin",
    ],
)
def test_the_pins_have_wheels(platform, python):
    resolved = run(
        *(sys.executable, "-m", "uv", "pip", "compile", "--only-binary=:all:"),
        *(f"--python-platform={platform}", f"--python-version={python}"),
        *("requirements.txt", "pyproject.toml", "--extra=test"),
        cwd=ROOT,
        MACOSX_DEPLOYMENT_TARGET="14.0",
    )
    assert "jupyter-book==" in resolved
