"""Look for weights and examples at which a loss breaks the constants claimed for it.

A search like this can refute a constant, and can never prove one. It tries the pairs
of weights that it is given, and then climbs from the most promising.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..common.checks import Array

Rows: TypeAlias = NDArray[np.integer]
AtRows: TypeAlias = Callable[[Array, Rows], Array]
"""Maps weights (probes, dim), and an example's number for each, to a result each."""

_CLIMBS = 40


@dataclass(frozen=True)
class ConstantCheck:
    """A declared constant, and the least favourable value that was seen for it."""

    name: str
    declared: float
    seen: float
    refuted: bool

    def __str__(self) -> str:
        return f"{self.name} is declared as {self.declared:.4g}; seen: {self.seen:.4g}"


class Evidence(NamedTuple):
    """A check, with the weights and the example that were least favourable."""

    check: ConstantCheck
    weights: Array
    row: int


class Probes(NamedTuple):
    """Pairs of weights, each (probes, dim), with the numbers of two examples."""

    weights: Array
    partners: Array
    rows: Rows
    other_rows: Rows

    def take(self, chosen: Rows) -> "Probes":
        """Return only the `chosen` probes."""
        return Probes._make(part[chosen] for part in self)


@dataclass(frozen=True, kw_only=True)
class Refuter:
    """A loss under test, and how far its arithmetic is trusted.

    Attributes
    ----------
    value, gradient : callable or None
        The loss. Results that are not finite count for nothing.
    claimed : mapping
        The constants to test: fields of `losses.Constants`, and `gradient_modulus`.
    rounding : float
        The relative error that a value or a gradient may carry.
    tolerance : float
        The share by which a constant must be exceeded, beyond rounding.
    nudge : float
        The relative distance between two weights whose gradients a climb compares.
    """

    value: AtRows | None
    gradient: AtRows | None
    claimed: Mapping[str, Any]
    rounding: float
    tolerance: float
    nudge: float

    def evidence(self, probes: Probes) -> list[Evidence]:
        """Return the least favourable probe for each claimed constant."""
        found, bend = [], 0.0
        with np.errstate(all="ignore"):
            demands = list(self._demands(probes))
        for name, values, error in demands:
            finite = np.flatnonzero(np.isfinite(values) & np.isfinite(error))
            values, error = values[finite], error[finite]
            if name == "smoothness":
                bend = values.max(initial=0)
            if name not in self.claimed or not len(finite):
                continue
            declared: Any = 1.0 if name == "gradient_modulus" else self.claimed[name]
            declared = declared[1] if name == "dissipativity" else declared
            sign = -1 if name == "strong_convexity" else 1  # The only lower bound.
            excess = sign * (values - declared) - error
            refuted = bool(excess.max() > self.tolerance * (declared or bend))
            seen, place = float(values[excess.argmax()]) + 0.0, finite[excess.argmax()]
            check = ConstantCheck(name, declared, seen, refuted)
            found.append(
                Evidence(check, probes.weights[place], int(probes.rows[place]))
            )
        return found

    def climbed(
        self,
        probes: Probes,
        climbers: int,
        project: Callable[[Array], Array],
        rng: np.random.Generator,
    ) -> Probes:
        """Add the places that climbs reach from the `climbers` best of `probes`.

        Random weights seldom come near the worst for smoothness and dissipativity.
        """
        climbs = {"smoothness": self._steepest, "dissipativity": self._outermost}
        found = [probes]
        if not climbs.keys() & self.claimed.keys():
            return probes
        with np.errstate(all="ignore"):
            for name, values, error in list(self._demands(probes)):
                if name in climbs and name in self.claimed:
                    starts = probes.take(np.argsort(error - values)[:climbers])
                    found.append(climbs[name](starts, project, rng))
        return Probes._make(map(np.concatenate, zip(*found, strict=True)))

    def _demands(self, probes: Probes) -> Iterator[tuple[str, Array, Array]]:
        """Yield each constant, what it must bound at each probe, and the rounding.

        For `dissipativity` that is the b which the claimed m needs, and for
        `gradient_modulus` the change of the gradient as a share of the modulus.
        """
        w, v, rows, other_rows = probes
        if not len(w):
            return
        distance = _norm(w - v)
        if self.gradient is not None:
            gradient, partner = self.gradient(w, rows), self.gradient(v, rows)
        if self.value is not None:
            here, there = self.value(w, rows), self.value(v, rows)
            rise, size = np.abs(here - there), np.abs(here) + np.abs(there)
            if self.gradient is None:
                yield "lipschitz", rise / distance, self.rounding * size / distance
            else:
                # Far out, a value such as log(1 - p) loses its digits long before its
                # gradient. So only a gross rise counts, as at a jump.
                slope, gross = _norm(gradient), (rise - 0.02 * size) / distance
                yield "lipschitz", np.fmax(slope, gross), self.rounding * slope
            yield "loss_range", rise, self.rounding * size
        if self.gradient is None:
            return
        change = gradient - partner
        error = self.rounding * (_norm(gradient) + _norm(partner))
        yield "smoothness", _norm(change) / distance, error / distance
        curvature = np.sum(change * (w - v), axis=1) / distance**2
        yield "strong_convexity", curvature, error / distance
        yield "gradient_range", _norm(change), error
        if "gradient_difference" in self.claimed:
            other = self.gradient(w, other_rows)
            yield "gradient_difference", _norm(gradient - other), error
        if "dissipativity" in self.claimed:
            yield "dissipativity", self._offset(w, gradient), error * _norm(w)
        if "gradient_modulus" in self.claimed:
            modulus = self.claimed["gradient_modulus"](distance)
            yield "gradient_modulus", _norm(change) / modulus, error / modulus

    def _offset(self, w: Array, gradient: Array) -> Array:
        return np.sum((self.claimed["dissipativity"][0] * w - gradient) * w, axis=1)

    def _outermost(
        self, starts: Probes, project: Callable[[Array], Array], _: np.random.Generator
    ) -> Probes:
        """Climb m |w|² - <gradient, w> from each start."""
        assert self.gradient is not None
        w, rows, m = starts.weights, starts.rows, self.claimed["dissipativity"][0]

        def height(w: Array, slopes: Array) -> Array:
            return self._offset(w, slopes) - self.rounding * _norm(slopes) * _norm(w)

        slopes, stride = self.gradient(w, rows), _norm(w)[:, None] / 2
        for _climb in range(_CLIMBS):
            outward = self.gradient(project((1 + self.nudge) * w), rows) - slopes
            trial = project(
                w + stride * unit(2 * m * w - slopes - outward / self.nudge)
            )
            trial_slopes = self.gradient(trial, rows)
            better = (height(trial, trial_slopes) > height(w, slopes))[:, None]
            w = np.where(better, trial, w)
            slopes = np.where(better, trial_slopes, slopes)
            stride = stride * np.where(better, 1.5, 0.4)
        apart = self._apart(w, starts.partners)[:, None]
        # Where the climb ends beside the partner, the start is far enough from it.
        return starts._replace(
            weights=w, partners=np.where(apart, starts.partners, starts.weights)
        )

    def _steepest(
        self,
        starts: Probes,
        project: Callable[[Array], Array],
        rng: np.random.Generator,
    ) -> Probes:
        """Find the steepest change of gradient, by power iteration and random moves."""
        assert self.gradient is not None
        w, v, rows = starts.weights, starts.partners, starts.rows
        direction, stride = unit(v - w), _norm(w)[:, None] / 2
        best = np.full(len(w), -np.inf)
        for climb in range(_CLIMBS):
            # Odd rounds stay in place, so that the direction can settle.
            move = 0 if climb % 2 else stride * unit(rng.standard_normal(w.shape))
            trial = project(w + move)
            nudged = project(trial + self._reach(trial)[:, None] * direction)
            slopes = self.gradient(trial, rows)
            change = self.gradient(nudged, rows) - slopes
            excess = _norm(change) - self.rounding * _norm(slopes)
            bend = excess / _norm(nudged - trial)
            better = (bend > best) & self._apart(trial, nudged)
            best, moved = np.where(better, bend, best), better[:, None]
            w, v = np.where(moved, trial, w), np.where(moved, nudged, v)
            direction = np.where(moved & (bend[:, None] > 0), unit(change), direction)
            stride = stride * 0.9
        return starts._replace(weights=w, partners=v)

    def _reach(self, w: Array) -> Array:
        return self.nudge * (1e-2 + _norm(w))

    def _apart(self, w: Array, v: Array) -> NDArray[np.bool_]:
        return _norm(w - v) > self._reach(w) / 2


def unit(vectors: Array) -> Array:
    """Scale each row to length one; a row that has no direction becomes zero."""
    with np.errstate(all="ignore"):
        return np.nan_to_num(vectors / _norm(vectors)[:, None], posinf=0, neginf=0)


def _norm(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
