"""One way to draw each kind of number: exact, estimated, a bound, a rate."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from ..common.checks import Array
from ._style import COLORS

_MOST_MARKERS = 25
_APPROXIMATE = "approximate intervals"


def plot_exact(
    axis: Axes,
    x: ArrayLike,
    y: ArrayLike,
    *,
    label: str | None = None,
    color: Any = None,
    **style: Any,
) -> Line2D:
    """Draw values that involve no sampling, as a solid line.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
    x : array_like, shape (points,)
    y : array_like, shape (points,), or one number for a level line
    label : str, optional
        The legend's entry.
    color : optional
        Blue by default.
    **style
        Passed to ``axis.plot``.

    Returns
    -------
    matplotlib.lines.Line2D

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> plot_exact(Figure().subplots(), [1, 2], [0.5, 0.25]).get_linestyle()
    '-'
    """
    return _line(axis, x, "y", y, "-", label, color or COLORS.blue, style)


def plot_bound(
    axis: Axes,
    x: ArrayLike,
    bound: Any,
    *,
    label: str | None = None,
    color: Any = None,
    **style: Any,
) -> Line2D | None:
    """Draw what a theorem guarantees, as a dashed line.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
    x : array_like, shape (points,)
    bound : Bound, a list of them, array_like, or None
        One value for each point, or one for all. None, for a theorem that does not
        apply, draws nothing, and in a list it leaves a gap. So does an infinite
        value: draw ``bound.log10`` for a bound beyond floating point.
    label : str, optional
        The legend's entry.
    color : optional
        Red by default.
    **style
        Passed to ``axis.plot``.

    Returns
    -------
    matplotlib.lines.Line2D, or None if there is nothing to draw

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> plot_bound(Figure().subplots(), [1, 2, 3], 0.5).get_ydata()
    array([0.5, 0.5, 0.5])
    """
    if _is_absent(bound):
        return None
    if isinstance(bound, list | tuple):
        values = [getattr(each, "value", each) for each in bound]
    else:
        values = getattr(bound, "value", bound)
    return _line(axis, x, "bound", values, "--", label, color or COLORS.red, style)


def plot_shape(
    axis: Axes,
    x: ArrayLike,
    y: ArrayLike,
    *,
    label: str | None = None,
    color: Any = None,
    **style: Any,
) -> Line2D:
    """Draw a rate such as :math:`1/n`, which bounds nothing, as a dotted line.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
    x : array_like, shape (points,)
    y : array_like, shape (points,), or one number for a level line
    label : str, optional
        The legend's entry.
    color : optional
        Grey by default.
    **style
        Passed to ``axis.plot``.

    Returns
    -------
    matplotlib.lines.Line2D

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> plot_shape(Figure().subplots(), [1, 2], [1, 0.5]).get_linestyle()
    ':'
    """
    return _line(axis, x, "y", y, ":", label, color or COLORS.grey, style)


def plot_estimate(
    axis: Axes,
    x: ArrayLike,
    estimate: Any,
    *,
    label: str | None = None,
    color: Any = None,
    **style: Any,
) -> Line2D | None:
    """Draw estimates as markers, and their intervals as a band.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
    x : array_like, shape (points,)
        A single point gets a bar in place of the band.
    estimate : Estimate, a list of them, ``(value, low, high)``, or None
        The band has a gap where an interval is unbounded. None draws nothing, and in
        a list it leaves a gap. An approximate `Estimate` is called so in a corner.
    label : str, optional
        The legend's entry.
    color : optional
        Green by default.
    **style
        Passed to ``axis.plot``.

    Returns
    -------
    matplotlib.lines.Line2D, or None if there is nothing to draw

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> value, low, high = [2, 1], [1.5, 0.5], [2.5, 1.5]
    >>> plot_estimate(Figure().subplots(), [1, 2], (value, low, high)).get_marker()
    'o'
    """
    if _is_absent(estimate):
        return None
    points = np.atleast_1d(x)
    value, low, high = (
        _one_each("estimate", part, points) for part in _value_low_high(estimate)
    )
    color = color or COLORS.green
    if len(points) == 1:
        axis.vlines(points, low, high, color=color, alpha=0.5)
    else:
        axis.fill_between(points, low, high, color=color, alpha=0.2, linewidth=0)
    if any(getattr(each, "approximate", False) for each in _each(estimate)):
        mark_approximate(axis)
    style.setdefault("marker", "o")
    style.setdefault("markevery", max(1, -(-len(points) // _MOST_MARKERS)))
    if "lw" not in style:
        style.setdefault("linewidth", 0.8)
    return _line(axis, points, "estimate", value, "-", label, color, style)


def mark_approximate(axis: Axes) -> None:
    """Say in a corner, once, that the intervals do not hold by proof."""
    if not any(text.get_text() == _APPROXIMATE for text in axis.texts):
        look: dict[str, Any] = {"ha": "right", "va": "bottom", "color": COLORS.black}
        axis.text(0.99, 0.01, _APPROXIMATE, size=8, transform=axis.transAxes, **look)


def _each(estimate: Any) -> list[Any]:
    return list(estimate) if isinstance(estimate, list | tuple) else [estimate]


def _is_absent(values: Any) -> bool:
    if isinstance(values, list | tuple) and values:
        return all(each is None for each in values)
    return values is None


def _value_low_high(estimate: Any) -> tuple[Any, ...]:
    if estimate is None:
        return np.nan, np.nan, np.nan
    if hasattr(estimate, "low"):
        return estimate.value, estimate.low, estimate.high
    if isinstance(estimate, list | tuple) and estimate:
        if all(each is None or hasattr(each, "low") for each in estimate):
            return tuple(zip(*map(_value_low_high, estimate), strict=True))
        if isinstance(estimate, tuple) and len(estimate) == 3:
            return estimate
    raise ValueError(
        "estimate must be an Estimate, a list of them or a tuple (value, low, high); "
        f"got {estimate!r}"
    )


def _one_each(name: str, values: Any, points: Array) -> Array:
    array = np.asarray(values, dtype=float)
    if array.shape not in ((), points.shape):
        raise ValueError(
            f"{name} has shape {array.shape}; it must be one number or have the shape "
            f"of x, {points.shape}"
        )
    return np.broadcast_to(array, points.shape)


def _line(
    axis: Axes,
    x: ArrayLike,
    name: str,
    values: Any,
    dashes: str,
    label: str | None,
    color: Any,
    style: dict[str, Any],
) -> Line2D:
    points = np.atleast_1d(x)
    if "ls" not in style:
        style.setdefault("linestyle", dashes)
    if len(points) == 1:
        style.setdefault("marker", "_")
    heights = _one_each(name, values, points)
    return axis.plot(points, heights, label=label, color=color, **style)[0]
