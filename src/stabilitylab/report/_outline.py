"""The lines of a report."""

from collections.abc import Iterable, Iterator

from ..common.printing import scientific
from ..losses.refutation import ConstantCheck
from ..refits import Pool
from ..stability import Estimate
from ._heat import HeatBound
from ._typesetting import Line, Section
from ._verdicts import Verdict


def averages(pool: Pool | None) -> list[Section]:
    """Give the figures of a pool of refits, and say what to do with them."""
    if pool is None:
        return []
    figures = {"Gap": pool.gap, "Loss on unseen rows": pool.error, "Churn": pool.churn}
    lines = [(name, str(found)) for name, found in figures.items() if found is not None]
    for of, words in (
        ("left_out_loss", "Hardest rows"),
        ("memorisation", "Most memorised"),
    ):
        rows = (f"{name} ({found:.3g})" for name, found in pool.extremes(of, 3))
        lines.append((words, ", ".join(rows)))
    advice = [
        ("Check the hardest rows for wrong labels", "report.pool.to_frame()"),
        ("Narrow these intervals", "refit(learner, data, fits=1000, store=...)"),
        (
            "See what regularising would change",
            "compare({'now': ..., 'new': ...}, data)",
        ),
        ("Lower the churn", "refit(learner, data, test=...).bagged()"),
    ]
    return [
        Section("On average, over refits on halves", lines),
        Section("What to do next", advice),
    ]


def change(found: Estimate) -> Line:
    """Describe the measured change in loss."""
    if found.low <= 0 < found.value and found.method != "repeated":
        return "No lower bound without more runs", f"the mean change was {found}"
    return "Measured, so at least", str(found)


def gaps(resampled: Estimate, held_out: Estimate | None) -> list[Line]:
    """Describe the two measurements of the gap."""
    text = str(resampled)
    if held_out is None or held_out.low > resampled.value:
        text += "; this understates the gap of a learner that memorises"
    lines = [("With the data as the population", text)]
    return lines if held_out is None else [*lines, ("On held-out rows", str(held_out))]


def bounds(verdicts: Iterable[Verdict], quantity: str, scale: float) -> list[Line]:
    """Describe the bounds on `quantity`, least first, and the vacuous ones together."""
    lines, vacuous = [], []
    found = [
        (each.bound.log10, each)
        for each in verdicts
        if each.bound is not None and each.quantity == quantity
    ]
    for log10, verdict in sorted(found, key=lambda pair: pair[0]):
        size = scientific(log10) + _run(verdict)
        if verdict.status == "vacuous":
            vacuous.append(f"{verdict.theorem} ({size})")
        else:
            lines.append((verdict.theorem, f"at most {size}{_slack(verdict)}"))
    if vacuous:
        name = f"True but vacuous for losses of size {scale:.3g}"
        lines.append((name, "; ".join(vacuous)))
    return lines


def _run(verdict: Verdict) -> str:
    if not isinstance(verdict.bound, HeatBound):
        return ""
    model = verdict.bound.model
    return (
        f" for a run with training error {model.training_error:.3g} and heat "
        f"{model.heat:.3g}"
    )


def _slack(verdict: Verdict) -> str:
    measured = verdict.measured
    if (
        verdict.log10_slack is None
        or measured is None
        or (measured.low <= 0 and measured.method != "repeated")
    ):
        return ""
    return f", {scientific(verdict.log10_slack)} times the measurement"


def constants(checks: tuple[ConstantCheck, ...]) -> Iterator[Line]:
    """Say which declared constants were refuted, and which were not."""
    for refuted, name in [(True, "REFUTED"), (False, "Not refuted")]:
        found = [
            f"{check.name} {check.declared:.3g} (seen {check.seen:.3g})"
            for check in checks
            if check.refuted == refuted
        ]
        if found:
            yield name, ", ".join(found)


def refusals(verdicts: Iterable[Verdict]) -> list[Line]:
    """Give each reason once, and one line for our theorems on other algorithms."""
    by_reason: dict[str, list[str]] = {}
    elsewhere = False
    for verdict in verdicts:
        if verdict.concerns_others:
            elsewhere = True
        elif verdict.reason is not None:
            by_reason.setdefault(verdict.reason, []).append(verdict.theorem)
    lines = [("; ".join(names), reason) for reason, names in by_reason.items()]
    if elsewhere:
        lines.append(("Our other theorems", "cover other kinds of algorithm"))
    return lines
