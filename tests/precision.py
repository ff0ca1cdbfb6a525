"""Switch JAX to float64 for a while, in a way that all its releases know."""

from contextlib import contextmanager

import pytest


@contextmanager
def jax_in_double_precision():
    config = pytest.importorskip("jax").config
    before = config.jax_enable_x64
    config.update("jax_enable_x64", True)
    try:
        yield
    finally:
        config.update("jax_enable_x64", before)
