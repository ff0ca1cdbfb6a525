"""The picture of an audit."""

import math
import textwrap
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..bounds import Bound
from ..bounds.theorem import ERROR, GAP, STABILITY
from ..common.printing import scientific
from ..report import Report
from ..stability import Estimate
from ._style import COLORS, figure

_Row = tuple[str, Estimate | Bound]


def plot_report(report: Report) -> Figure:
    """Draw an audit's measurements and bounds on one logarithmic axis.

    The rows are grouped by quantity. Uniform stability lies between the measured
    change and the least bound of its group. A value off the scale is drawn as an arrow
    at the edge. Alarms stand above the picture.

    Parameters
    ----------
    report : Report
        The result of `audit`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import stabilitylab as sl
    >>> erm = sl.ERM(sl.losses.Linear(radius=1), weight_decay=0.5)
    >>> picture = plot_report(sl.audit(erm, [0.2, 0.6] * 50, rng=0))
    >>> picture.axes[0].get_xscale()
    'log'
    >>> plt.close(picture)
    """
    if not isinstance(report, Report):
        raise ValueError(f"report must be the result of audit, got {report!r}")
    groups = _groups(report)
    rows = [row for group in groups.values() for row in group]
    scale = report.scale or 1.0
    sizes = [scale, *(item.value for _, item in rows)]
    left = min(size for size in sizes if size > 0) / 10
    reaches_scale = any(isinstance(x, Bound) and x.value >= scale for _, x in rows)
    right = max(scale, report.stability.value) * (1000 if reaches_scale else 3)

    alarms = [textwrap.fill(f"ALARM: {alarm}", 68) for alarm in report.alarms]
    warning = "\n".join(alarms)
    height = 1.4 + 0.45 * len(rows) + 0.3 * len(groups)
    height += 0.2 * len(warning.splitlines())
    picture, axis = figure(figsize=(6, height), FigureClass=_ShownOnce)
    axis.set(xscale="log", xlim=(left, right), xlabel="loss")
    if alarms:
        style = {"color": COLORS.red, "size": 11, "parse_math": False}
        picture.suptitle(warning, x=0.02, ha="left", **style)
    if reaches_scale:
        axis.axvspan(scale, right, color=COLORS.grey, alpha=0.15, lw=0)
        where: dict[str, Any] = {"transform": axis.get_xaxis_transform(), "va": "top"}
        axis.text(scale, 0.99, " vacuous", color=COLORS.grey, size=11, **where)

    place, places = 0.0, []
    for quantity, group in groups.items():
        _heading(axis, place, quantity)
        for _, item in group:
            place += 1
            places.append(place)
            (_bound if isinstance(item, Bound) else _estimate)(axis, place, item)
        place += 0.7
    names = [textwrap.fill(name, 22) for name, _ in rows]
    axis.set_yticks(places, names, parse_math=False)
    axis.set_ylim(place - 0.2, -0.3)
    axis.grid(False, axis="y")
    handles, labels = axis.get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    picture.legend(legend.values(), legend, loc="outside lower center", ncols=2)
    return picture


class _ShownOnce(Figure):
    """A notebook draws a cell's value, and then all open figures: so this closes."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        if "inline" in plt.get_backend():
            plt.close(self)
        return {}


def _groups(report: Report) -> dict[str, list[_Row]]:
    """Return the measurements of each quantity and then its bounds, least first."""
    measured: dict[str, dict[str, Estimate | None]] = {
        STABILITY: {"Measured change": report.stability},
        GAP: {"Measured gap": report.gap, "Held-out gap": report.held_out_gap},
        ERROR: {"Held-out loss": report.held_out_loss},
    }
    verdicts = report.theorems | report.other_theorems
    groups = {}
    for quantity, estimates in measured.items():
        bounds = [
            (name, each.bound)
            for name, each in verdicts.items()
            if each.bound is not None and each.quantity == quantity
        ]
        if bounds or quantity != ERROR:
            rows: list[_Row] = [(k, v) for k, v in estimates.items() if v is not None]
            bounds.sort(key=lambda row: row[1].log10)
            groups[quantity] = [*rows, *bounds]
    return groups


def _heading(axis: Axes, place: float, quantity: str) -> None:
    if place:
        axis.axhline(place - 0.25, color=COLORS.grey, linewidth=0.8)
    where: dict[str, Any] = {"transform": axis.get_yaxis_transform(), "va": "center"}
    axis.text(0.01, place + 0.05, quantity, weight="bold", size=11, **where)


def _estimate(axis: Axes, place: float, estimate: Any) -> None:
    text, color = f"{estimate.value:.3g}", COLORS.green
    if estimate.method == "exact":
        _mark(axis, place, estimate.value, text, "o", COLORS.blue, label="exact")
    elif not estimate.supported:
        text += " (repeated)" if estimate.method == "repeated" else " (no interval)"
        _mark(axis, place, estimate.value, text, "o", color, fillstyle="none")
    else:
        ends = [_on_scale(axis, end) for end in (estimate.low, estimate.high)]
        label, shape = "95% interval", "|-"
        if estimate.approximate:
            label, shape = "approximate 95%", "|:"
        axis.plot(ends, [place] * 2, shape, color=color, markersize=9, label=label)
        _mark(axis, place, estimate.value, text, "o", color)


def _bound(axis: Axes, place: float, bound: Any) -> None:
    ends = [axis.get_xlim()[0], _on_scale(axis, bound.value)]
    axis.plot(ends, [place] * 2, "--", color=COLORS.red, label="upper bound")
    _mark(axis, place, bound.value, scientific(bound.log10), "D", COLORS.red)


def _on_scale(axis: Axes, value: float) -> float:
    left, right = axis.get_xlim()
    return min(max(value, left), right)


def _mark(
    axis: Axes, y: float, value: float, text: str, shape: str, color: str, **style: Any
) -> None:
    (left, right), x = axis.get_xlim(), _on_scale(axis, value)
    shape = shape if x == value else "<" if value < left else ">"
    axis.plot(x, y, shape, color=color, markersize=7, clip_on=False, **style)
    share = math.log(x / left) / math.log(right / left)
    margin = 0.016 * len(text)
    side = "right" if share > 1 - margin else "left" if share < margin else "center"
    axis.annotate(text, (x, y), (0, 7), textcoords="offset points", ha=side, size=11)
