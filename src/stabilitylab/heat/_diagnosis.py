"""Say whether a bound is vacuous, and what probably made it so."""

from typing import Any

import numpy as np

from ..common.checks import Array
from ..losses import ZeroOne
from ..losses.base import has_formulas_of
from ._result import History

_NOTHING = 0.99  # Where the chance level is unknown, a bound must beat this.
_FAIR_NORMS = (1 / 4, 4)


def why_vacuous(loss: Any, scoring: Any, data: Array, history: History) -> str | None:
    """Return the likely reasons, or None if the bound beats guessing."""
    classes = 2 if has_formulas_of(scoring, ZeroOne) else getattr(scoring, "classes", 0)
    if history.error_bound[-1] < (1 - 1 / classes if classes else _NOTHING):
        return None
    reasons = []
    norm = np.sqrt(np.sum(data[:, :-1] ** 2, axis=1).mean())
    if classes and not _FAIR_NORMS[0] < norm < _FAIR_NORMS[1]:
        reasons.append(
            f"the features are unscaled, with norm {norm:.3g} where the default prior "
            "expects about 1, so scale them by a rule that ignores the sample"
        )
    heat, waste = history.heat[-1], _integration_heat(loss, data, history)
    if waste > max(heat / 3, 10):
        reasons.append(
            f"the integrator is too hot, and made about {min(waste, heat):,.0f} of the "
            f"heat {heat:,.0f}, so lower step_size or use the full batch"
        )
    return "; and ".join(reasons) or (
        f"{len(data):,} examples are too few for what there is to learn, since a "
        f"training error of {history.training_error[-1]:.2f} already cost a heat of "
        f"{heat:,.0f}"
    )


def _integration_heat(loss: Any, data: Array, history: History) -> float:
    """Estimate the heat beyond what exact steps would have made on this path."""
    energies = loss(history.weights, data).mean(axis=1)
    cooling = history.inverse_temperature
    exact = np.diff(cooling) @ energies[:-1] - cooling[-1] * energies[-1]
    return float(history.heat[-1] - exact)
