"""The comparison chain under a schedule of steps, followed one step at a time.

Each step has its own grid, whose spacing h is a fixed fraction of that step's noise.
The mass is shared among the nodes before the noise and again after it, and each sharing
is paid for with a variance of pi h^2 / 2, as in `grid`. So every concave increasing
cost comes out too high, and the noise is the same convolution at every step.
"""

import math
from dataclasses import replace

import numpy as np

from ...common.checks import Array
from .chain import Chain
from .grid import TAIL, noise_step
from .solve import ROUNDING

# Nodes per standard deviation of the noise: the first that fits the work is used.
_RESOLUTIONS = (32, 24, 16, 12, 8, 6, 4, 3)
# Multiplications in all the convolutions, and their worth of one node's other work.
_WORK, _NODE_WORK = 1e10, 300
_MOST_NODES, _MOST_STEPS = 1e6, 10**5
# The farthest mass is set aside, up to this share of all the mass away from 0.
_NEGLIGIBLE = 1e-13


def noiseless_distances(chain: Chain, sizes: Array) -> Array:
    """Bound the chain's mean after 0, ..., T steps, as `Chain.noiseless_distance`."""
    force = chain.gradient_difference / chain.n
    distances = [0.0]
    for size in sizes.tolist():
        distance = distances[-1]
        change = min(chain.smoothness * distance, chain.gradient_range)
        kept = max(1 - size * chain.weight_decay, 0)
        distances.append(kept * distance + size * (change + force))
    return np.minimum(distances, chain.balance(force))


def scheduled_costs(chain: Chain, sizes: Array, cap: float) -> Array | None:
    """Bound E min(R, cap), E R and P(R > 0) after 0, ..., T steps of positive size.

    The result is `None` if no affordable grid resolves the noise.
    """
    resolution = _choose_resolution(chain, sizes)
    if resolution is None:
        return None
    kernel = _kernel(resolution)
    drawn = chain.batch_size / chain.n
    # By Jensen's inequality, the mean from r never passes max(r, level).
    level = chain.balance(chain.gradient_difference / chain.n)

    costs, set_aside = np.zeros((len(sizes) + 1, 3)), np.zeros(3)
    nodes: Array = np.zeros(1)
    law: Array = np.ones(1)
    for t, size in enumerate(sizes.tolist(), start=1):
        step = replace(chain, step_size=size)
        spacing = step.noise / resolution
        starts = step.stretch(nodes)
        law = _share(
            np.concatenate([starts, starts + step.kick]) / spacing,
            np.concatenate([(1 - drawn) * law, drawn * law]),
        )
        law = _add_noise(law, kernel)
        nodes = spacing * np.arange(len(law), dtype=float)

        beyond = np.cumsum(law[:0:-1])
        kept = len(law) - np.count_nonzero(beyond <= _NEGLIGIBLE * beyond[-1])
        worst = np.maximum(nodes[kept:], level) @ law[kept:]
        set_aside += worst, worst, law[kept:].sum()
        nodes, law = nodes[:kept], law[:kept]
        means = np.minimum(nodes, cap) @ law, nodes @ law, law[1:].sum()
        costs[t] = (set_aside + means) * (1 + t * resolution * ROUNDING)
    return costs


def _choose_resolution(chain: Chain, sizes: Array) -> int | None:
    """Return the finest affordable resolution, judged by how far the mass can go."""
    if chain.noise == 0 or len(sizes) > _MOST_STEPS:
        return None
    noise = chain.noise * np.sqrt(sizes / chain.step_size)
    time = np.minimum(np.cumsum(sizes), 1 / chain.weight_decay)
    force = chain.gradient_range + chain.gradient_difference / chain.batch_size
    with np.errstate(over="ignore", divide="ignore"):
        widths = force * time / noise + TAIL * (np.sqrt(time / sizes) + 2)
        for resolution in _RESOLUTIONS:
            counts = resolution * widths
            work = counts.sum() * (2 * TAIL * resolution + _NODE_WORK)
            if work <= _WORK and counts.max(initial=0) <= _MOST_NODES:
                return resolution
    return None


def _kernel(resolution: int) -> Array:
    """Return the masses that free noise and a sharing give to the nodes around one."""
    far = 3 * math.ceil(TAIL * resolution)
    noise = math.sqrt(resolution**2 - math.pi)
    return noise_step(np.array([float(far)]), noise, 2 * far).data


def _share(positions: Array, masses: Array) -> Array:
    """Split each mass between the two nearest whole positions, keeping its mean."""
    below = positions.astype(int)
    upper, count = (positions - below) * masses, below.max() + 2
    law = np.bincount(below, masses - upper, count)
    return np.asarray(law + np.bincount(below + 1, upper, count), dtype=float)


def _add_noise(law: Array, kernel: Array) -> Array:
    """Run Brownian motion that is absorbed at node 0, by the method of images."""
    reach = len(kernel) // 2
    free = np.convolve(np.append(0, law[1:]), kernel)
    moved = free[reach:].copy()
    moved[: reach + 1] -= free[reach::-1]
    moved = np.maximum(moved, 0)
    moved[0] = max(1 - moved.sum(), 0)
    return moved
