"""Consult every theorem, and withdraw those that the audit's findings undermine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import bdtrc

from ..bounds import Bound, Case, Theorem, applicable
from ..bounds.catalogue import our_theorems
from ..bounds.theorem import ERROR, QUANTITIES, OtherAlgorithm
from ..losses import BaseLoss, Loss
from ..losses.refutation import ConstantCheck
from ..losses.scoring import losses_of
from ..tables import Table, take
from ..training.description import describe
from ._heat import HEAT
from ._verdicts import FALSE_ALARMS, Measurements, Verdict

Outcomes = dict[str, Bound | str]
Checks = list[tuple[BaseLoss, tuple[ConstantCheck, ...]]]

_RESAMPLES = 20


@dataclass
class Consultation:
    """Our theorems and the user's `own`, put to one algorithm, sample and loss."""

    algorithm: Any
    data: Table
    loss: Any
    own: Sequence[Theorem]
    seed: int

    def __post_init__(self) -> None:
        self._declared = self._outcomes(self.algorithm, self.loss)

    def verdicts(self, found: Measurements, checks: Checks) -> dict[str, Verdict]:
        """Return each theorem's verdict, given the checks of each loss's constants."""
        outcomes, verdicts = self._without_refuted(checks), {}
        for theorem in (*our_theorems(), HEAT, *self.own):
            name, quantity = theorem.name, theorem.quantity
            outcome = outcomes[name]
            if reason := self._contradiction(theorem, found):
                verdict = Verdict(
                    name, "contradicted", reason=reason, quantity=quantity
                )
            else:
                verdict = found.judge(name, quantity, outcome)
            elsewhere = isinstance(outcome, OtherAlgorithm) and theorem not in self.own
            verdicts[name] = replace(verdict, concerns_others=elsewhere)
        # Bounded differences starts from the least of our bounds on stability.
        ours = [verdicts[theorem.name] for theorem in our_theorems()]
        if any(each.status == "contradicted" for each in ours):
            reason = "it rests on a contradicted bound"
            for each in ours:
                if each.quantity == ERROR and each.bound:
                    verdicts[each.theorem] = found.judge(each.theorem, ERROR, reason)
        return verdicts

    def _outcomes(self, algorithm: Any, loss: Any) -> Outcomes:
        options: dict[str, Any] = {"quantity": QUANTITIES, "rng": self.seed}
        added = [HEAT, *self.own]
        return applicable(algorithm, self.data, loss, theorems=added, **options)

    def _without_refuted(self, checks: Checks) -> Outcomes:
        """Consult the theorems again, without the constants that proved false."""
        refuted = [check for _, own in checks for check in own if check.refuted]
        if not refuted:
            return self._declared
        mended, again = {}, {}
        for loss, own in checks:
            withdrawn: dict[str, Any] = {c.name: None for c in own if c.refuted}
            if withdrawn and not isinstance(loss, Loss):
                break  # Its constants cannot be withdrawn one by one.
            mended[id(loss)] = replace(loss, **withdrawn) if withdrawn else loss  # type: ignore[type-var]
        else:
            training = mended[id(describe(self.algorithm).loss)]
            scoring = mended.get(id(self.loss), self.loss)
            again = self._outcomes(replace(self.algorithm, loss=training), scoring)
        reason = f"it needs a refuted constant: {'; '.join(map(str, refuted))}"
        kept = {name: new for name, new in again.items() if isinstance(new, Bound)}
        return {
            name: old if isinstance(old, str) else kept.get(name, reason)
            for name, old in self._declared.items()
        }

    def _contradiction(self, theorem: Theorem, found: Measurements) -> str | None:
        bound = self._declared[theorem.name]
        if isinstance(bound, str):
            return None
        if theorem.quantity != ERROR:
            return found.contradiction(theorem.quantity, bound)
        if theorem not in self.own:  # Ours assume nothing that is not tested apart.
            return None
        suspect = found.error is None or found.exceeds(found.error.value, bound)
        return self._fails_too_often(theorem, found) if suspect else None

    def _fails_too_often(self, theorem: Theorem, found: Measurements) -> str | None:
        """Test a bound on one model where its risk is known: on samples of the data."""
        rng, failures = np.random.default_rng(self.seed), 0
        for _ in range(_RESAMPLES):
            sample = take(self.data, rng.integers(len(self.data), size=len(self.data)))
            case = Case.of(self.algorithm, sample, self.loss, rng=rng)
            if isinstance(bound := theorem(case), Bound):
                risk = losses_of(self.loss, case.model, self.data).mean()
                failures += found.exceeds(risk, bound)
        if bdtrc(failures - 1, _RESAMPLES, case.failure_probability) > FALSE_ALARMS:
            return None
        return (
            f"it may fail on {case.failure_probability:.0%} of samples, but failed on "
            f"{failures} of {_RESAMPLES} that were drawn from the data"
        )
