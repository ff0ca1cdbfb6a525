"""What all printed results share."""

import math
from collections.abc import Sequence

WIDTH = 79


def as_block(html: str) -> str:
    """Wrap some HTML so that long names break, and a $ in one starts no formula."""
    plain = "tex2jax_ignore mathjax_ignore"
    return f'<div class="{plain}" style="overflow-wrap: anywhere">{html}</div>'


def listed(words: Sequence[str]) -> str:
    """Return "a", "a and b" or "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def scientific(log10: float) -> str:
    """Write ``10**log10`` to three figures, even beyond floating point."""
    if abs(log10) < 300 or math.isinf(log10):
        return f"{10**log10:.3g}"
    exponent = math.floor(log10)
    mantissa, carry = f"{10 ** (log10 - exponent):.2e}".split("e")
    return f"{mantissa}e{exponent + int(carry):+d}"
