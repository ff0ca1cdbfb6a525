"""What a loss can hide between two points at which it is read."""

from typing import Any

from ... import losses
from ...losses.base import has_formulas_of
from .._limits import NotExactError

# These have no bump, and grow like polynomials. The grid finds their kinks and jumps.
_UNDERSTOOD = (
    *(losses.Cosine, losses.Linear, losses.Quadratic, losses.TiltedWell),
    *(losses.Hinge, losses.Logistic, losses.Sigmoid, losses.Squared, losses.ZeroOne),
)


def unseen_height(loss: Any, gap: float) -> float:
    """Return how far the loss can stray from a chord of length `gap`, or refuse it."""
    if has_formulas_of(loss, *_UNDERSTOOD):
        return 0.0
    heights = [
        constant * factor
        for name, factor in [("lipschitz", gap / 2), ("smoothness", gap**2 / 8)]
        if (constant := getattr(loss, name, None)) is not None
    ]
    if not heights:
        raise NotExactError(
            f"A grid could miss a narrow bump or a fast rise of the loss {loss!r}. "
            "Declare its smoothness or lipschitz with Loss(...), or use "
            "measure_stability."
        )
    return min(heights)
