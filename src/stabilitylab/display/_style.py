"""The book's colours, type sizes and figure sizes."""

from typing import Any, NamedTuple

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from ..common.checks import integer


class _Palette(NamedTuple):
    """Okabe and Ito's colours, which colour-blind readers can tell apart."""

    blue: str = "#0072B2"
    red: str = "#D55E00"
    green: str = "#009E73"
    purple: str = "#CC79A7"
    orange: str = "#E69F00"
    sky: str = "#56B4E9"
    black: str = "#222222"
    grey: str = "#767676"


#: Colour-blind-safe colours, by position (``COLORS[0]``) or by name: ``COLORS.blue``,
#: ``red``, ``green``, ``purple``, ``orange``, ``sky``, ``black`` and ``grey``.
COLORS = _Palette()

# A phone shows a figure about 360 px wide, so 12 pt type on 6 inches becomes 10 px.
_WIDTH_INCHES = 6.0

_STYLE: dict[Any, Any] = {
    "figure.figsize": (_WIDTH_INCHES, 3.6),
    "figure.dpi": 128,
    "figure.constrained_layout.use": True,
    # An opaque background keeps dark ink legible on a dark page.
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "font.size": 12,
    "axes.titlesize": 12,
    "axes.labelsize": 12,
    "xtick.labelsize": 11,
    "ytick.labelsize": 11,
    "legend.fontsize": 11,
    "legend.frameon": False,
    "legend.handlelength": 1.8,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.3,
    "axes.prop_cycle": plt.cycler(color=COLORS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "lines.linewidth": 2.0,
    "lines.markersize": 5,
    "image.cmap": "cividis",
}


def use_style() -> None:
    """Make the book's style matplotlib's default for every later figure.

    ``matplotlib.rcdefaults()`` undoes it.

    Examples
    --------
    >>> import matplotlib
    >>> with matplotlib.rc_context():
    ...     use_style()
    ...     matplotlib.rcParams["legend.frameon"]
    False
    """
    plt.rcParams.update(_STYLE)


def figure(rows: int = 1, columns: int = 1, **keywords: Any) -> tuple[Figure, Any]:
    """Switch to the book's style and open a figure that reads on a phone.

    Parameters
    ----------
    rows, columns : int
        The grid of panels. The figure grows taller with more rows, but never wider.
    **keywords
        Passed to ``matplotlib.pyplot.subplots``.

    Returns
    -------
    figure : matplotlib.figure.Figure
    axes : matplotlib.axes.Axes, or an array of them for several panels

    Examples
    --------
    >>> picture, (left, right) = figure(1, 2, sharey=True)
    >>> len(picture.axes)
    2
    >>> plt.close(picture)
    """
    rows, columns = integer("rows", rows), integer("columns", columns)
    use_style()
    panel_height = 2.6 if columns == 1 else 2.2
    keywords.setdefault("figsize", (_WIDTH_INCHES, 1.0 + panel_height * rows))
    return plt.subplots(rows, columns, **keywords)
