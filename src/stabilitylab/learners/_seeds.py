"""Find every `random_state` in an estimator: to set it, or to see that it has none."""

import inspect
import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np


def promised_determinism(estimator: Any) -> bool | None:
    """Return what follows from scikit-learn's promise to draw through `random_state`.

    It says nothing of other people's code. A frozen part keeps its own `random_state`,
    from which it may draw when it predicts.
    """
    if any(map(_takes_a_seed, _parts(estimator))):
        return None
    parts = list(_parts(estimator, frozen_too=True))
    seeded = filter(_takes_a_seed, parts)
    seeds = [getattr(part, "random_state", None) for part in seeded]
    fixed = all(isinstance(seed, numbers.Integral) for seed in seeds)
    return True if fixed and not any(map(_is_foreign, parts)) else None


def frozen_parts(estimator: Any) -> list[Any]:
    """Return the estimators within that were fitted elsewhere."""
    return [part.estimator for part in filter(_is_frozen, _parts(estimator))]


def _parts(value: Any, *, frozen_too: bool = False) -> Iterator[Any]:
    """Yield `value` and all within it, also where ``get_params`` does not look."""
    yield value
    inside: Any = ()
    if _is_frozen(value):  # Never refitted, and never cloned.
        inside = [value.estimator] if frozen_too else ()
    elif hasattr(value, "get_params") and not isinstance(value, type):
        inside = value.get_params(deep=False).values()
    elif isinstance(value, dict):
        inside = value.values()
    elif isinstance(value, list | tuple) or getattr(value, "dtype", None) == "O":
        inside = value if np.iterable(value) else ()
    for each in inside:
        yield from _parts(each, frozen_too=frozen_too)


def _is_frozen(part: Any) -> bool:
    return type(part).__name__ == "FrozenEstimator"


def _is_foreign(part: Any) -> bool:
    """Say whether `part` may run code that is not scikit-learn's."""
    plain = str | numbers.Number | list | tuple | dict | range | slice | type
    if part is None or isinstance(part, plain | np.ndarray | np.generic | np.ufunc):
        return False
    return inspect.isfunction(part) or not type(part).__module__.startswith("sklearn.")


def _takes_a_seed(part: Any) -> bool:
    """Spot an estimator or splitter with a `random_state`, or a grid over one."""
    if isinstance(part, dict):
        return bool(_seed_keys(part))
    if hasattr(part, "get_params") and not isinstance(part, type):
        return bool(_seed_keys(part.get_params(deep=False)))
    splitter = hasattr(part, "split") and hasattr(part, "random_state")
    return splitter and bool(getattr(part, "shuffle", True))


def _seed_keys(parameters: dict[Any, Any]) -> list[str]:
    return [key for key in parameters if str(key).endswith("random_state")]


def seeded_clone(estimator: Any, rng: np.random.Generator) -> Any:
    """Return an unfitted copy in which each part that takes a seed has one."""
    from sklearn.base import clone

    model = clone(estimator)
    for part in filter(_takes_a_seed, _parts(model)):
        seed = int(rng.integers(2**31))
        if isinstance(part, dict):  # The seeds that a grid lists are its candidates.
            for key in _seed_keys(part):
                if isinstance(part[key], list | tuple):
                    part[key] = [seed if each is None else each for each in part[key]]
                else:
                    part[key] = seed if part[key] is None else part[key]
        elif hasattr(part, "get_params"):
            keys = _seed_keys(part.get_params(deep=False))
            part.set_params(**dict.fromkeys(keys, seed))
        else:
            part.random_state = seed
    return model
