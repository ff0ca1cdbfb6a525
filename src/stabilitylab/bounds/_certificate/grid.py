"""A finite Markov chain that lies above the comparison chain at every time.

Sharing mass between neighbouring nodes spreads it, which lowers every concave cost,
so the plain grid underestimates. But sharing on a grid of spacing h spreads less
than a Brownian motion of variance pi h^2 / 2. We take that variance out of the noise
first, and then every concave increasing cost comes out too high.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...common.checks import Array
from .chain import Chain

# A Gaussian has mass below the rounding error beyond this many standard deviations.
TAIL = 8.3
# Nodes per standard deviation of the noise: the first that fits the limits is used.
_RESOLUTIONS = (24, 20, 16, 14, 12, 10, 8, 6, 5, 4, 3, 2)
_MOST_TRANSITIONS = 6e6
_MOST_BAND_ENTRIES = 2.5e7
_MOST_SOLVER_WORK = 1e10
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Grid:
    """Equally spaced distances from 0, and the transition matrix between them."""

    nodes: Array
    transitions: sparse.csr_matrix


def discretise(chain: Chain) -> Grid | None:
    """Return the finite chain, or `None` if no affordable grid resolves the noise."""
    nodes = _choose_nodes(chain)
    if nodes is None:
        return None
    chain.require_concave_modulus(nodes)
    noise = math.sqrt((chain.noise / nodes[1]) ** 2 - math.pi / 2)
    drawn = chain.batch_size / chain.n
    starts = chain.stretch(nodes) / nodes[1]
    kick = chain.kick / nodes[1]

    blocks = []
    for first in range(0, len(nodes), _ROWS_AT_ONCE):
        rows = starts[first : first + _ROWS_AT_ONCE]
        block = drawn * noise_step(rows + kick, noise, len(nodes))
        if drawn < 1:
            block += (1 - drawn) * noise_step(rows, noise, len(nodes))
        blocks.append(block)
    return Grid(nodes, sparse.vstack(blocks, format="csr"))


def _choose_nodes(chain: Chain) -> Array | None:
    """Return the finest affordable nodes, up to a top from which every step falls."""
    decay = chain.step_size * chain.weight_decay
    if chain.noise == 0 or decay == 0:
        return None
    spread = chain.noise / math.sqrt(decay * (2 - decay))
    force = chain.kick / chain.step_size + 3 * chain.weight_decay * spread
    top = chain.balance(force) + 3 * spread + TAIL * chain.noise
    # A row is two tails wide, and one that does not fit under the top loses its noise.
    top = max(top, (2 * TAIL + 3) * chain.noise)

    probes = np.linspace(0, top, 200)
    moves = chain.stretch(probes) - probes
    down = TAIL - float(moves.min()) / chain.noise
    up = TAIL + (float(moves.max()) + chain.kick) / chain.noise
    for resolution in _RESOLUTIONS:
        count = top / chain.noise * resolution
        below, above = min(down * resolution, count), min(up * resolution, count)
        if (
            count * 2 * TAIL * resolution <= _MOST_TRANSITIONS
            and count * (below + 2 * above) <= _MOST_BAND_ENTRIES
            and count * below * above <= _MOST_SOLVER_WORK
        ):
            return np.arange(math.ceil(count) + 1.0) * (chain.noise / resolution)
    return None


def noise_step(starts: Array, noise: float, count: int) -> sparse.csr_matrix:
    """Run absorbed Brownian motion from each start, and share its mass among nodes.

    Lengths are in units of the spacing. Starts within reach of the top get no noise,
    which can only raise a concave cost and keeps the chain on the grid.
    """
    reach = math.ceil(TAIL * noise) + 1
    first = np.clip(np.floor(starts).astype(int) - reach, 0, None)
    columns = first[:, None] + np.arange(2 * reach + 1)
    weights = np.zeros(columns.shape)

    # Gauss quadrature of the density keeps tiny masses accurate. Their closed form, a
    # second difference, cancels to nothing when n is large.
    points, masses = np.polynomial.legendre.leggauss(3 if noise > 10 else 6)
    start = starts[:, None]
    for share, mass in zip((points + 1) / 2, masses / 2, strict=True):
        end = columns[:, :-1] + share
        density = np.exp(-0.5 * ((end - start) / noise) ** 2)
        if first.min() == 0:
            density *= -np.expm1(-2 / noise**2 * start * end)
        density *= mass / (noise * math.sqrt(2 * math.pi))
        weights[:, :-1] += (1 - share) * density
        weights[:, 1:] += share * density
    absorbing = first == 0
    weights[absorbing, 0] = np.maximum(1 - weights[absorbing, 1:].sum(axis=1), 0)

    quiet = columns[:, -1] >= count
    weights[quiet] = np.maximum(1 - np.abs(columns[quiet] - start[quiet]), 0)

    kept = weights > 0
    ends = np.concatenate([[0], np.cumsum(kept.sum(axis=1))])
    return sparse.csr_matrix(
        (weights[kept], columns[kept], ends), shape=(len(starts), count)
    )
