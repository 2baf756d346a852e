"""The result of an estimate, and its text."""

from dataclasses import dataclass, field
from typing import Any

import fastsep as fs
from fastsep.data.common import Name, spell_list
from fastsep.data.effects.intervals import Scale


@dataclass(frozen=True)
class Arm:
    """One of the two treatments that an effect compares.

    `mean` is the outcome's adjusted mean, or its risk, had all the target rows had this
    `treatment`. `rows` had it and a recorded outcome. `events` of those had the event, or it is
    None for a continuous outcome.
    """

    treatment: str
    mean: float
    interval: tuple[float, float]
    rows: int
    events: int | None


@dataclass(frozen=True, repr=False)
class Effect:
    """An `estimate` of the `estimand` on a `scale`, with its confidence `interval` at `level`.

    `covariates` are what the `method` used: the adjustment set, the mediators, or the
    instrument's conditioning set. `rows` were used, of which `missing_outcomes` lack the outcome.
    `dropped` others lack a value that was needed.

    `arms` has the treated and the control `Arm`, where the method gives their means. Where a model
    of the treatment was fitted, `propensities` is a data frame with the data's index. It has each
    row's probability of being `treated` and of being a `control`, and whether the row `overlaps`:
    has a fair chance of both. `overlap` is the share of the target rows that do.
    """

    estimate: float
    interval: tuple[float, float]
    level: float
    estimand: str
    method: str
    covariates: tuple[Name, ...]
    formula: fs.Formula | None
    assumptions: tuple[str, ...]
    rows: int
    dropped: int
    overlap: float | None = None
    scale: Scale = "difference"
    arms: tuple[Arm, ...] = ()
    missing_outcomes: int = 0
    propensities: Any = field(default=None, compare=False)

    def __repr__(self) -> str:
        lines = [
            f"Effect: {spell_number(self.estimate)}, {100 * self.level:g}% interval "
            f"{spell_interval(self.interval)}, in the {self.estimand}.",
            *(f"  {_arm(arm)}" for arm in self.arms),
            f"Method: {self.method}, with {{{spell_list(self.covariates)}}}.",
        ]
        if self.formula:
            lines.append(f"Formula: {self.formula}")
        data = f"Data: {self.rows:,} rows"
        if self.dropped:
            data += f", after dropping {self.dropped:,} with missing values"
        if self.missing_outcomes:
            data += f". The outcome is missing in {self.missing_outcomes:,} of them"
        lines.append(f"{data}.")
        if self.overlap is not None:
            lines.append(f"Overlap: {self.overlap:.0%} have a fair chance of each treatment.")
        return "\n".join([*lines, "Assumes:", *(f"  {each}" for each in self.assumptions)])


def _arm(arm: Arm) -> str:
    estimate = f"{spell_number(arm.mean)} {spell_interval(arm.interval)}"
    if arm.events is None:
        return f"do({arm.treatment}): mean {estimate}, from {arm.rows:,} rows"
    events = "1 event" if arm.events == 1 else f"{arm.events:,} events"
    return f"do({arm.treatment}): risk {estimate}, from {events} in {arm.rows:,} rows"


def spell_interval(limits: tuple[float, float]) -> str:
    return f"[{spell_number(limits[0])}, {spell_number(limits[1])}]"


def spell_number(value: float) -> str:
    """To three digits, as 0.0123 or 1,790."""
    return f"{float(f'{value:.3g}'):,.15g}"
