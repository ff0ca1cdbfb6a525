"""Choose the cooling, the steps and the final temperature by a pilot run.

The pilot adapts as it goes, which a certified run may not. It hands on nothing but two
schedules, and these may be any function of the sample.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..common.checks import Array
from ..training.progress import progress
from ._landscape import Landscape
from ._scoring import Scoring
from .dynamics import leapfrog, refresh

_LEG = 20  # Steps between two looks at the pilot.
_LONGEST = 2.5  # A pilot that is still improving may overrun by this factor.
_SMALLEST_STEP, _LARGEST_STEP = 1e-8, 0.5
_POWER = 4  # The pilot cools like this power of time.
_SMOOTH = 3  # Legs on each side of a moving average.


@dataclass(frozen=True, eq=False)
class Survey:
    """What the pilot saw on each leg, at increasing inverse temperatures."""

    inverse_temperatures: Array
    step_sizes: Array
    energies: Array
    bounds: Array

    @property
    def least_bound(self) -> float:
        """The least bound along the way, after smoothing."""
        return float(_smoothed(self.bounds).min())

    @property
    def final(self) -> float:
        """The inverse temperature at which that bound was reached."""
        return float(self.inverse_temperatures[_smoothed(self.bounds).argmin()])

    def steps_for(self, inverse_temperatures: Array) -> Array:
        """Return a step size for each inverse temperature."""
        known = self.inverse_temperatures
        sizes = np.exp(_smoothed(np.log(self.step_sizes)))
        beyond = np.sqrt(known[-1] / np.maximum(inverse_temperatures, known[-1]))
        return np.interp(inverse_temperatures, known, sizes) * beyond

    def cooling(self, final: float, steps: int) -> Array:
        """Return inverse temperatures that rise to `final`, wasting the least heat.

        A change of dβ made in a time s wastes about |dF dβ| / s, where F is the mean
        training loss. So each stretch gets steps in proportion to the square root of
        |dF dβ| over its step size.
        """
        known = self.inverse_temperatures
        ladder = np.concatenate([[0], known[known < final], [final]])
        falling = np.minimum.accumulate(_smoothed(self.energies))
        falls = np.abs(np.diff(np.interp(ladder, known, falling)))
        wastes = falls * np.diff(ladder) / self.steps_for(ladder[1:])
        shares = _smoothed(np.sqrt(wastes))
        shares += shares.mean() / 10 or 1  # Every stretch gets a few.
        clock = np.concatenate([[0], np.cumsum(shares)]) / shares.sum()
        return np.interp(np.arange(1, steps + 1) / steps, clock, ladder)


def survey(
    landscape: Landscape,
    scoring: Scoring,
    certified_steps: int,
    metropolis: bool,
    final: float | None,
    rng: np.random.Generator,
) -> Survey:
    """Cool more quickly than the run to come, to `final` or while the bound falls."""
    steps = min(max(certified_steps // 8, 300), 1000)
    w, velocity = rng.standard_normal((2, 1, landscape.prior.dim))
    end = final or landscape.n / landscape.unit
    heat, step_size, legs, sizes, energies = 0.0, _LARGEST_STEP, [], [], []
    with progress(steps, "Pilot run", "steps") as bar:
        for t in range(1, int(steps * (1 if final else _LONGEST)) + 1):
            inverse_temperature = end * (t / steps) ** _POWER
            stage = landscape.stage(inverse_temperature, step_size)
            velocity = refresh(velocity, stage.memory, rng)
            with np.errstate(all="ignore"):
                before = stage.energy(w)[0]
                moved, carried, gained = leapfrog(w, velocity, stage)
                fall = inverse_temperature * (before - stage.energy(moved)[0])
                # A perfect step would gain just the energy that the loss gives up.
                allowed = _tolerance(heat, certified_steps, metropolis)
                miss = abs(gained[0] - fall) / allowed
            if miss < 20:
                w, velocity, heat = moved, carried, heat + fall
                step_size *= math.exp(0.02 * (1 - miss))
            else:
                step_size /= 1.5
            step_size = min(max(step_size, _SMALLEST_STEP), _LARGEST_STEP)
            sizes.append(step_size)
            energies.append(before)
            bar.advance()
            if t % _LEG == 0:
                leg = np.mean(sizes[-_LEG:]), np.mean(energies[-_LEG:])
                bound = scoring.bound(scoring.error(landscape.weights(w)[0]), heat)
                legs.append((inverse_temperature, *leg, bound))
                found = Survey(*np.array(legs).T)
                if not final and t >= steps and found.final < inverse_temperature / 2:
                    break
    return found


def _tolerance(heat: float, steps: int, metropolis: bool) -> float:
    """Return how far the energy of one of the certified run's `steps` may be out.

    Steps that are out by e add about e^2 / 5 each to the heat, and we let them add 3%.
    A Metropolis test adds nothing, and rejects about one step in six.
    """
    return 0.3 if metropolis else min(0.3, math.sqrt(0.15 * max(heat, 30) / steps))


def _smoothed(values: Array) -> Array:
    padded = np.pad(values, _SMOOTH, mode="edge")
    return np.convolve(padded, np.full(2 * _SMOOTH + 1, 1 / (2 * _SMOOTH + 1)), "valid")
