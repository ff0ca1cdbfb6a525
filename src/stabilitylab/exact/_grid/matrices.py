"""Products and stationary laws of banded transition matrices."""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import sparse, special
from scipy.sparse import csgraph, linalg

from ...common.checks import Array
from .._limits import NotExactError, require_quick, require_room

_TOO_DEEP = (
    "The chain crosses between its wells too rarely for the stationary law to be "
    "computed. Lower inverse_temperature, or ask for a finite number of steps."
)


def product(left: Array, right: Array) -> Array:
    """Multiply square matrices, skipping the zeros outside their bands."""
    result = np.zeros_like(left)
    for start in range(0, len(left), 64):
        rows = slice(start, start + 64)
        inner = _occupied(left[rows])
        columns = _occupied(right[inner])
        block = left[rows, inner] @ right[inner, columns]
        # Dropping these keeps the band narrow and avoids subnormal numbers.
        block[np.abs(block) < 1e-60] = 0
        result[rows, columns] = block
    return result


def _occupied(block: Array) -> slice:
    used = np.flatnonzero(block.any(axis=0))
    return slice(used[0], used[-1] + 1) if len(used) else slice(0)


def power(matrix: Array, exponent: int) -> Array:
    """Raise a banded matrix to a positive power by repeated squaring."""
    if exponent == 1:
        return matrix
    half = power(product(matrix, matrix), exponent // 2)
    return product(matrix, half) if exponent % 2 else half


def stationary_by_elimination(matrix: sparse.csr_array) -> Array:
    """Return the stationary law, removing one state at a time from the chain.

    Each pivot is summed from the chances of leaving, never found as one minus the
    chance of staying. With no subtraction, deep wells lose no accuracy.
    """
    states = _recurrent_states(matrix)
    table, width = _banded_copy(matrix[states][:, states].tocoo())
    for last in range(len(states) - 1, 0, -1):
        near = slice(max(last - width, 0), last)
        leaving = table[last, near].sum()
        if leaving < 1e-150:
            raise NotExactError(_TOO_DEEP)
        table[near, last] /= leaving
        table[near, near] += np.outer(table[near, last], table[last, near])
    # Logarithms carry the masses over barriers at which they would underflow.
    logs = np.zeros(len(states))
    for last in range(1, len(states)):
        near = slice(max(last - width, 0), last)
        top = logs[near].max()
        arriving = np.exp(logs[near] - top) @ table[near, last]
        logs[last] = top + np.log(max(arriving, 1e-300))
    law = np.zeros(matrix.shape[0])
    law[states] = special.softmax(logs)
    return law


def _recurrent_states(matrix: sparse.csr_array) -> np.ndarray:
    """Return the one set of states that the chain enters and never leaves."""
    links = matrix > 1e-40
    count, labels = csgraph.connected_components(links, connection="strong")
    sources, targets = (labels[ends] for ends in links.nonzero())
    closed = np.setdiff1d(np.arange(count), sources[sources != targets])
    if len(closed) != 1:
        raise NotExactError(_TOO_DEEP)
    return np.flatnonzero(labels == closed[0])


def _banded_copy(matrix: sparse.coo_array) -> tuple[Array, int]:
    """Return a square view that stores only the band, and the band's half-width."""
    size = matrix.shape[0]
    width = int(np.abs(matrix.row - matrix.col).max())
    stride = min(2 * width + 1, size)
    advice = "raise step_size or lower inverse_temperature"
    require_room("The stationary law", size * (stride + 1), advice)
    require_quick("The stationary law", 4.0 * size * width**2, advice)
    storage = np.zeros(size * (stride + 1))
    table = as_strided(storage, (size, size), (8 * stride, 8))
    table[matrix.row, matrix.col] = matrix.data
    return table, width


def stationary_by_iteration(matrix: sparse.csr_array) -> Array:
    """Return the stationary law as a leading eigenvector, when the band is wide."""
    start = np.linspace(1, 2, matrix.shape[0])
    try:
        values, vectors = linalg.eigs(matrix.T, k=2, v0=start, ncv=40, maxiter=100)
    except linalg.ArpackNoConvergence:
        raise NotExactError(_TOO_DEEP) from None
    second, first = np.argsort(values.real)
    if abs(values[second]) > 1 - 1e-7:
        raise NotExactError(_TOO_DEEP)
    return (vectors[:, first] / vectors[:, first].sum()).real
