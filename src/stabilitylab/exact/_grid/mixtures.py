"""The law of a batch's summed gradient plus Gaussian noise, without listing batches.

Each row of an array here belongs to one position of the weights. Lengths are in
standard deviations of the noise.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, special

from ...common.checks import Array
from .._limits import NotExactError
from .._samples import subsets

# A Gaussian is below rounding error this many standard deviations out.
_NEGLIGIBLE = 8.5
# The transform's cost grows with the square of this, and beyond it takes minutes.
_LONGEST_LATTICE = 300


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gaussians with `centres` (rows, count, dim) and `weights` (rows, count).

    Weights add up to one, but those from a quadrature rule can be negative.
    """

    centres: Array
    weights: Array
    deviation: float = 1.0

    def shifted(self, shift: Array) -> "Mixture":
        """Move each row's Gaussians by its row of `shift`."""
        return replace(self, centres=self.centres + shift[:, None, :])


def subset_sum(moves: Array, counts: np.ndarray, size: int) -> Mixture:
    """Return the law of standard noise plus the moves of `size` random examples.

    `moves` has shape (rows, kinds, dim), and ``counts[j]`` examples are of kind j.
    They are drawn without replacement.
    """
    rows, _, dim = moves.shape
    total = int(counts.sum())
    if 2 * size > total:
        left_out = subset_sum(-moves, counts, total - size)
        return left_out.shifted(np.einsum("k,rkd->rd", counts.astype(float), moves))
    if size == 1 and dim == 1:
        return _on_a_line(moves[..., 0], counts / total)
    if size == 1:
        return Mixture(moves, np.tile(counts / total, (rows, 1)))
    listed = subsets(counts, size, limit=200 if dim == 1 else 1000)
    if listed is not None:
        ways, chances = listed
        if dim == 1:
            return _on_a_line(moves[..., 0] @ ways.T, chances)
        return Mixture(ways @ moves, np.tile(chances, (rows, 1)))
    if dim == 1:
        return _by_fourier(moves[..., 0], counts, size)
    raise NotExactError(
        "In two dimensions the batches are listed, and these data have more than 1000 "
        "distinct ones. Use batch_size=1, the full batch, fewer distinct examples, "
        "or measure_stability."
    )


def _on_a_line(centres: Array, chances: Array) -> Mixture:
    """Return the same mixture, to rounding, with as few Gaussians as will do."""
    # Chebyshev coefficients of a Gaussian fall like (radius/2)^q / sqrt(q!).
    radius = np.ptp(centres, axis=1).max() / 2
    order = 2
    while order < len(chances) and (
        special.xlogy(order, radius / 2) - math.lgamma(order + 1) / 2 > -32
    ):
        order += 1
    nodes, weights = _condense(centres, chances, order)
    return Mixture(nodes[..., None], weights)


def _condense(values: Array, counts: np.ndarray, order: int) -> tuple[Array, Array]:
    """Replace many values a row by `order` nodes that sum polynomials alike."""
    if order >= len(counts):
        return values, np.tile(counts.astype(float), (len(values), 1))
    low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    middle, radius = (low + high) / 2, (high - low) / 2
    doubled = (values - middle) * (2 / np.maximum(radius, 1e-300))
    weights = counts.astype(float)
    moments = np.empty((len(values), order))
    previous, current = doubled / 2, np.ones_like(doubled)
    for degree in range(order):
        moments[:, degree] = current @ weights
        previous, current = current, doubled * current - previous
    angles = np.pi * (np.arange(order) + 0.5) / order
    return middle + radius * np.cos(angles), fft.dct(moments, type=3) / order


def _by_fourier(moves: Array, counts: np.ndarray, size: int) -> Mixture:
    """Invert the characteristic function of the sum plus half of the noise.

    The resulting density, sampled on a lattice, weights the other half.
    """
    mean = moves @ counts / counts.sum()
    moves = moves - mean[:, None]
    radius = np.abs(moves).max()
    half_noise = math.sqrt(0.5)
    # Hoeffding's inequality holds without replacement too.
    reach = radius * min(size, _NEGLIGIBLE * math.sqrt(size))
    spacing = 0.4
    side = math.ceil((reach + _NEGLIGIBLE * half_noise) / spacing)
    if side > _LONGEST_LATTICE:
        raise NotExactError(
            f"The batches scatter one step over {2 * reach:,.0f} deviations of its "
            "noise, too many for a grid. Lower inverse_temperature or step_size, or "
            "use measure_stability."
        )
    lattice = spacing * np.arange(-side, side + 1)
    gap = 2 * np.pi / (spacing * len(lattice))
    # After both halves of the noise, nothing is left of higher frequencies.
    frequencies = np.arange(0, _NEGLIGIBLE, gap)
    spectrum = _characteristic(moves, counts, size, frequencies)
    spectrum *= np.exp(-(frequencies**2) / 4) * np.where(frequencies > 0, 2, 1)
    weights = (spectrum @ np.exp(-1j * np.outer(frequencies, lattice))).real
    centres = size * mean[:, None] + lattice
    return Mixture(centres[..., None], weights / len(lattice), half_noise)


def _characteristic(
    moves: Array, counts: np.ndarray, size: int, frequencies: Array
) -> np.ndarray:
    """Return E exp(i f sum) over subsets of at most half the examples, for each f.

    Keep each example independently with probability p, and the characteristic
    function of the pair (sum, number kept) is a product over examples. A Fourier
    transform in the second variable conditions on keeping exactly `size`.
    """
    total = counts.sum()
    keep = size / total
    spread = math.sqrt(size * (1 - keep))
    turns = min(total + 1, math.ceil(_NEGLIGIBLE * spread) + 14)
    angles = 2 * np.pi * fft.fftfreq(turns)
    phase = max(frequencies[-1] * np.ptp(moves, axis=1).max() / 2, 1e-12)
    if phase < 1:
        # The product peaks near angle zero, and is below exp(-45) at the others.
        beyond = np.maximum(np.abs(angles) - 2 * phase, 0)
        angles = angles[spread**2 * (1 - np.cos(beyond)) < 45]
    # Interpolation converges at a rate set by the logarithm's nearest singularity.
    clearance = math.hypot(
        math.log((1 - keep) / keep), max(np.pi - np.abs(angles).max() - 2 * phase, 0)
    )
    order = math.ceil(34 / max(math.asinh(clearance / phase), 1e-9)) + 1
    nodes, weights = _condense(moves, counts, order)

    rotations = keep * np.exp(1j * angles)[:, None]
    spectrum = np.empty((len(moves), len(frequencies)), dtype=complex)
    for column, frequency in enumerate(frequencies):
        factors = rotations * np.exp(1j * frequency * nodes)[:, None, :] - keep
        # log(1 + factors), to full relative accuracy when they are small.
        real, imaginary = factors.real, factors.imag
        squared = np.maximum(real * (2 + real) + imaginary**2, -1 + 1e-16)
        length = np.log1p(squared) @ weights[..., None] / 2
        turn = np.arctan2(imaginary, 1 + real) @ weights[..., None]
        logarithm = length[..., 0] + 1j * (turn[..., 0] - size * angles)
        spectrum[:, column] = np.exp(logarithm).sum(axis=1)
    return spectrum / spectrum[:, :1]
