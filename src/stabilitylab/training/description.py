"""One record of what an algorithm does: all that theorems and estimators may read.

Whatever departs from the plainest algorithm of a kind is a *setting*. Each theorem,
closed form and estimator lists the settings that it supports, and `Description.refusal`
names any other. So a setting added later is refused until someone proves it.
"""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..common.checks import Array
from ..domains import Ball, Domain, is_convex
from ..gaussian import Gaussian
from ..losses.base import check_stillness
from ..losses.gradient_check import check_gradient
from . import schedules, starts
from .gradients import Gradient
from .noise import NO_NOISE, Noise
from .rows import EVERY_ROW, Rows, require_enough
from .rule import Rule, check_separate_runs

SETTINGS: dict[str, tuple[str, Callable[["Description"], bool]]] = {
    "subclass": (
        "a subclass from outside the library",
        lambda it: type(it.algorithm) is not _library_class(it.algorithm),
    ),
    "noise": ("Gaussian noise", lambda it: it.is_noisy),
    "temperature_schedule": (
        "a schedule for inverse_temperature",
        lambda it: not isinstance(it.inverse_temperature, float),
    ),
    "step_schedule": ("a schedule for step_size", lambda it: it.constant_step is None),
    "domain_subclass": (
        "a subclass of Ball or Box, whose set may not be convex",
        lambda it: it.domain is not None and not is_convex(it.domain),
    ),
    "random_start": ("a random start", lambda it: callable(it.initial)),
    "direction": (
        "a direction that is not a gradient",
        lambda it: it.kind != "gibbs" and not it.loss.is_gradient,
    ),
    "batch_statistics": (
        "a loss that mixes examples, as batch normalisation does",
        lambda it: not it.loss.per_example,
    ),
    "domain": ("a domain", lambda it: it.domain is not None),
    "average": ("an average of the iterates", lambda it: it.average is not False),
    "sampling": (
        "a sampling other than fresh batches",
        lambda it: it.sampling != "fresh",
    ),
    "clip": ("clipped gradients", lambda it: it.clip is not None),
    "rule": ("an update rule such as momentum", lambda it: it.rule is not None),
    "substeps": ("substeps", lambda it: it.substeps > 1),
    "noise_covariance": (
        "a noise_covariance",
        lambda it: it.noise_covariance is not None,
    ),
}
"""Each setting that we know: its words in a message, and whether it is in use."""

# Arguments that every reader of a description must understand, so are no settings.
_BASIC = {
    *("loss", "weight_decay", "step_size", "steps", "batch_size", "initial"),
    *("inverse_temperature", "loss_weight", "support", "prior"),
}


class Step(NamedTuple):
    """The scheduled values at step t = 1, 2, ..."""

    t: int
    size: float
    inverse_temperature: float


@dataclass(frozen=True, eq=False)
class Description:
    """What an algorithm does, as it states it. What its kind lacks keeps its default.

    Attributes
    ----------
    algorithm : callable
        The algorithm itself, to be called and for nothing else.
    kind : {"descent", "minimiser", "gibbs", "learner"}
        Nothing is known of a learner but its `loss`, if it has one.
    rows, gradient, noise, rule
        The four choices that make a step.
    """

    algorithm: Any
    kind: str
    _: KW_ONLY
    rows: Rows = EVERY_ROW
    gradient: Gradient
    noise: Noise = NO_NOISE
    rule: Rule | None = None

    # How the steps are strung together.
    step_size: Any = 0.0
    steps: int = 0
    substeps: int = 1
    domain: Domain | None = None
    initial: Any = 0.0
    average: Any = False

    # The Gibbs law.
    loss_weight: float = 0.0
    support: Any = None
    prior: Any = None

    # A theorem reads each argument of the algorithm under its own name.
    sampling: ClassVar[Any] = property(attrgetter("rows.sampling"))
    batch_size: ClassVar[Any] = property(attrgetter("rows.batch_size"))
    is_full_batch: ClassVar[Any] = property(attrgetter("rows.is_full_batch"))
    batches: ClassVar[Any] = property(attrgetter("rows.batches"))
    loss: ClassVar[Any] = property(attrgetter("gradient.loss"))
    clip: ClassVar[Any] = property(attrgetter("gradient.clip"))
    weight_decay: ClassVar[Any] = property(attrgetter("gradient.weight_decay"))
    inverse_temperature: ClassVar[Any] = property(
        attrgetter("noise.inverse_temperature")
    )
    noise_covariance: ClassVar[Any] = property(attrgetter("noise.covariance"))
    is_noisy: ClassVar[Any] = property(attrgetter("noise.is_present"))
    has_full_noise: ClassVar[Any] = property(attrgetter("noise.is_full"))

    @cached_property
    def settings(self) -> dict[str, str]:
        """The name of each setting in use, with its words in a message."""
        if self.kind == "learner":
            return {}
        found = {name: text for name, (text, used) in SETTINGS.items() if used(self)}
        # An argument that is listed nowhere, or was not stated here, is a setting too.
        for name in (argument.name for argument in fields(self.algorithm)):
            value, listed = getattr(self.algorithm, name), name in {*_BASIC, *SETTINGS}
            if not listed or getattr(self, name, None) is not value:
                found[f"{self.name}.{name}"] = f"{name}={reprlib.repr(value)}"
        return found

    def refusal(self, supported: Collection[str]) -> str | None:
        """Say "does not cover ..." if a setting is not among those `supported`."""
        others = [text for name, text in self.settings.items() if name not in supported]
        return f"does not cover {' or '.join(others)}" if others else None

    @property
    def name(self) -> str:
        """What a message calls the algorithm."""
        if self.kind == "learner":
            return "a learner from outside the library"
        return type(self.algorithm).__name__

    @property
    def constant_step(self) -> float | None:
        """The step size, or None if it follows a schedule."""
        return self.step_size if isinstance(self.step_size, float) else None

    @property
    def enclosure(self) -> Domain | None:
        """A set that holds every output, if one is known."""
        if self.kind == "gibbs":
            return Ball(np.linalg.norm(self.support, axis=1).max() or 1)
        return self.domain

    def work(self, examples: Array, n: int) -> float:
        """Return about how many numbers one run of descent on `n` rows goes through."""
        rows = (self.batch_size or n) + 8  # A step costs some rows' worth itself.
        slowness = 1 if getattr(self.loss, "vectorized", True) else 1000
        dim = self.loss.dimension(examples)
        return max(self.steps, 1) * self.substeps * rows * dim * slowness

    def draws_nothing(self, n: int) -> bool:
        """Say whether our own code draws nothing on `n` rows; the user's still may."""
        if self.kind != "descent":
            return self.kind == "minimiser"
        drawn = self.sampling in ("fresh", "shuffled") and not self.is_full_batch(n)
        certain = SETTINGS.keys() - {"noise", "random_start"}
        return not drawn and self.refusal(certain) is None

    def is_deterministic(self, n: int) -> bool:
        """Say whether it is proved or declared that `n` rows decide the output.

        A loss, a rule or a learner of the user's declares it with the
        attribute ``deterministic = True``.
        """
        if self.kind == "learner":
            return _declares_determinism(self.algorithm)
        return self.draws_nothing(n) and self.has_deterministic_parts

    @property
    def has_deterministic_parts(self) -> bool:
        """Whether the loss, the rule and the domain are known to draw nothing."""
        functions = [self.loss, self.rule]
        declared = map(_declares_determinism, filter(callable, functions))
        return all(declared) and "domain_subclass" not in self.settings

    @property
    def fixed_parts(self) -> tuple[str, ...]:
        """Words for the parts of this model that must not have seen the sample.

        Nothing can check where they came from, so a printed guarantee names them.
        """
        given = {
            "the given start": not callable(self.initial) and np.any(self.initial),
            "the law of the start": callable(self.initial)
            and type(self.initial) is not Gaussian,
            "the given order of the rows": not isinstance(self.sampling, str),
            "the noise covariance": self.noise_covariance is not None,
            "the support": self.support is not None,
            "the prior's masses": self.prior is not None,
        }
        parts = [words for words, present in given.items() if present]
        for holder in self.initial, self.loss, self.algorithm:
            parts += getattr(holder, "fixed_parts", ())
        return tuple(dict.fromkeys(parts))

    def step_sizes(self, steps: int | None = None) -> Array:
        """Return the first `steps` step sizes, by default all."""
        count = self.steps if steps is None else steps
        return schedules.as_array("step_size", self.step_size, count)

    def inverse_temperatures(self, steps: int | None = None) -> Array:
        """Return the first `steps` inverse temperatures, by default all."""
        name, count = "inverse_temperature", self.steps if steps is None else steps
        return schedules.as_array(name, self.inverse_temperature, count)

    def schedule(self) -> Iterator[Step]:
        """Yield every step's size and inverse temperature."""
        return map(
            Step,
            range(1, self.steps + 1),
            schedules.entries("step_size", self.step_size),
            schedules.entries("inverse_temperature", self.inverse_temperature),
        )

    def dimension(self, data: Array) -> int:
        """Return the number of weights, after checking that `data` suits them."""
        require_enough(self.sampling, self.batch_size, self.rows.seen(len(data)))
        dim = self.loss.dimension(data)
        if self.noise_covariance is not None and len(self.noise_covariance) != dim:
            raise ValueError(
                f"noise_covariance must have shape ({dim}, {dim}), "
                f"got {np.shape(self.noise_covariance)}"
            )
        if self.support is not None and self.support.shape[1] != dim:
            raise ValueError(
                f"support must have shape (candidates, {dim}) for this loss and data, "
                f"got {self.support.shape}"
            )
        return dim

    def starts(self, data: Array, runs: int, rng: np.random.Generator) -> Array:
        """Return w_0, of shape (runs, dim), after checking the loss and rule there."""
        points = starts.draw(self.initial, runs, self.dimension(data), rng)
        if self.domain is not None:
            points = self.domain.project(points)
        check_gradient(self.loss, points[0], data, self.domain)
        if self.kind == "descent" and not self.is_noisy:
            check_stillness(self.loss, points)
        if self.rule is not None:
            check_separate_runs(self.rule, points[0])
        return points

    def floats_a_run(self, data: Array) -> int:
        """Return about how many numbers one step of one run works on."""
        return self.rows.floats_a_run(*data.shape) + 4 * self.loss.dimension(data)


class Algorithm(ABC):
    """The base of our algorithms, which are frozen dataclasses."""

    @abstractmethod
    def _describe(self) -> Description:
        """State what the library's own methods do with these arguments."""


def describe(algorithm: Any) -> Description:
    """Return the description of any algorithm or learner.

    An algorithm is ours if it runs our code. A subclass that replaces one of our
    methods is a learner like any other.
    """
    if isinstance(algorithm, Description):
        return algorithm
    if isinstance(algorithm, Algorithm) and not _replaces_a_method(algorithm):
        return algorithm._describe()
    gradient = Gradient(getattr(algorithm, "loss", None))
    return Description(algorithm, "learner", gradient=gradient)


def name_of(algorithm: Any) -> str:
    """Return what a report calls an algorithm, a function or an estimator."""
    named = (
        getattr(algorithm, "estimator", algorithm) if callable(algorithm) else algorithm
    )
    name, rule = getattr(named, "__name__", type(named).__name__), describe(named).rule
    return name if rule is None else f"{name} with {getattr(rule, '__name__', rule)}"


def _declares_determinism(function: Any) -> bool:
    return getattr(function, "deterministic", False) is True


def _library_class(algorithm: Algorithm) -> Any:
    bases = type(algorithm).__mro__
    return next(base for base in bases if base.__module__.startswith("stabilitylab."))


def _replaces_a_method(algorithm: Algorithm) -> bool:
    kind, ours = type(algorithm), _library_class(algorithm)
    return kind is not ours and any(
        getattr(kind, name) is not getattr(ours, name)
        for name in dir(ours)
        if name == "__call__" or not name.startswith("__")
        if callable(getattr(ours, name))
    )
