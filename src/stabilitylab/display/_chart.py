"""One small drawing function, for the cells that stand on the course alone."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
from numpy.typing import ArrayLike

from ._curves import curves
from ._marks import plot_bound, plot_estimate, plot_exact
from ._style import COLORS, figure


def chart(
    x: ArrayLike,
    *,
    lines: Mapping[str, ArrayLike] | None = None,
    points: Mapping[str, Any] | None = None,
    bounds: Mapping[str, ArrayLike] | None = None,
    x_label: str = "",
    y_label: str = "",
    log: str = "",
) -> None:
    """Draw some curves over one `x`, and show the picture.

    Parameters
    ----------
    x : array_like of shape (points,)
        The positions.
    lines, points, bounds : dict from a label to an array_like of shape (points,)
        Curves to draw solid, as markers, and dashed. One number is a level line. In
        `points`, a tuple ``(value, low, high)`` of arrays draws its intervals too.
    x_label, y_label : str
        The names of the axes.
    log : {"", "x", "y", "xy"}
        The axes that are logarithmic.

    Examples
    --------
    >>> n = [1, 2, 4]
    >>> chart(n, lines={"gap": [0.5, 0.25, 0.125]}, bounds={"bound": 1}, log="xy")
    """
    found = curves(x, lines=lines, points=points, bounds=bounds, log=log)
    picture, axis = figure()
    for number, (style, label, places, value, low, high) in enumerate(found):
        look: dict[str, Any] = {"label": label, "color": COLORS[number % len(COLORS)]}
        if style == "points":
            plot_estimate(axis, places, (value, low, high), **look)
        else:
            draw = plot_exact if style == "lines" else plot_bound
            draw(axis, places, value, **look)
    axis.set(xlabel=x_label, ylabel=y_label)
    if "x" in log:
        axis.set_xscale("log", nonpositive="mask")
    if "y" in log:
        axis.set_yscale("log", nonpositive="mask")
    picture.legend(loc="outside upper center", ncols=2)
    plt.show()
    plt.close(picture)
