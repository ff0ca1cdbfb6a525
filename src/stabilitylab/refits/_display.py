"""A pool in sentences, and in a small picture that needs no drawing library."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from ..common.checks import Array
from ..stability import Estimate

_MOST_POINTS = 1000


class Figures(NamedTuple):
    """The headline of a pool."""

    error: Estimate
    gap: Estimate
    churn: Estimate | None
    seed_share: Estimate | None
    are_classes: bool
    overlaps: bool


def ends(found: Estimate, style: str = ".3g") -> str:
    """Return an interval in a few words."""
    if not found.supported:
        return "no interval"
    roughly = "approximately " if found.approximate else ""
    return f"{roughly}{found.low:{style}} to {found.high:{style}}"


def stated(found: Estimate, style: str = ".3g") -> str:
    """Return a value with its interval."""
    if found.method == "exact":
        return f"{found:{style}} (exact)"
    return f"{found:{style}} ({ends(found, style)})"


def sentences(share: str, learner: str, loss: str, figures: Figures) -> list[str]:
    """Say what was fitted, and what the error, the gap and the churn are."""
    error, gap, churn, seed_share, are_classes, overlaps = figures
    lines = [
        f"{2 * gap.runs:,} fits of {learner}. The figures describe {share}. Brackets "
        f"hold 95% intervals, given these rows.",
        f"On rows that a fit did not see, its mean {loss} is {stated(error)}. Training "
        f"on a row lowers the row's own {loss} by {stated(gap)} on average: that is "
        f"the gap.",
    ]
    if churn is None or seed_share is None:
        return [*lines, "For churn, give predict=."]
    fits = f"Two fits on {'overlapping' if overlaps else 'different'} rows"
    if are_classes:
        moved = f"{fits} disagree on {stated(churn, '.1%')} of unseen examples."
    else:
        moved = f"{fits} differ by {stated(churn)} on an unseen example, on average."
    return [
        *lines,
        f"{moved} A new seed alone causes {stated(seed_share, '.0%')} of that.",
    ]


def scatter(left_out: Array, memorisation: Array, names: Sequence[Any]) -> str:
    """Return an SVG of the rows. Of many, it has the hardest and an even share."""
    order = np.argsort(-left_out, kind="stable")
    rows = np.union1d(
        order[: _MOST_POINTS // 2], order[:: 1 + 2 * len(order) // _MOST_POINTS]
    )
    x, y = (
        (each - each.min()) / (np.ptp(each) or 1) for each in (left_out, memorisation)
    )
    points = "".join(
        f'<circle cx="{60 + 330 * x[row]:.1f}" cy="{200 - 190 * y[row]:.1f}" r="3">'
        f"<title>{escape(str(names[row]))}</title></circle>"
        for row in rows.tolist()
    )
    labels = [
        (60, 222, "start", f"{left_out.min():.2g}"),
        (390, 222, "end", f"{left_out.max():.2g}"),
        (225, 236, "middle", "left-out loss"),
        (50, 204, "end", f"{memorisation.min():.2g}"),
        (50, 16, "end", f"{memorisation.max():.2g}"),
    ]
    words = "".join(
        f'<text x="{a}" y="{b}" text-anchor="{c}">{d}</text>' for a, b, c, d in labels
    )
    return (
        '<svg viewBox="0 0 400 244" style="width: 100%; max-width: 480px" role="img" '
        'aria-label="Each row\'s memorisation against its left-out loss" '
        f'font-size="12" fill="currentColor"><g fill="#0072b2" '
        f'fill-opacity="0.5">{points}</g>{words}<text transform="translate(14 105) '
        f'rotate(-90)" text-anchor="middle">memorisation</text><path d="M54 5V206H396" '
        f'fill="none" stroke="currentColor"/></svg>'
    )
