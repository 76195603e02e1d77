"""Caveats about the largest amounts."""

import numpy as np

from reporter.analysis.caveats.rules import Evidence, Raised, rule
from reporter.analysis.metrics import counts, level
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.wording.numbers import counted, number

# A share matters only if it is this many times an even one: among ten rows, each has a tenth.
_TIMES_AN_EVEN_SHARE, _ROWS_NAMED = 5, 5
_CAP_ADVICE = "A cap on each row, fixed in the plan (outcome.cap), would test the rest."


@rule("No upper limit", "calibration")
def heavy_tail(evidence: Evidence, _: str | None) -> Raised | None:
    row = evidence.table.get(Role.OBSERVED, Key(target=evidence.spec.targets[0]))
    if row.lower is None or row.upper is not None:
        return None
    return Raised(
        "The largest amounts fall away so slowly that these data put no upper limit on the mean. "
        f"They can show that a model is too low, but not that it is high enough. {_CAP_ADVICE}",
        major=True,
    )


@rule("A few rows dominate", "calibration")
def dominant_rows(evidence: Evidence, _: str | None) -> Raised | None:
    if (amounts := evidence.rows.cohort.amount) is None:
        return None
    cap = evidence.spec.outcome.row_cap
    sizes = np.abs(amounts[amounts != 0].clip(max=cap or np.inf))
    if len(sizes) <= _TIMES_AN_EVEN_SHARE:
        return None
    shares = np.sort(np.partition(sizes, -_ROWS_NAMED)[-_ROWS_NAMED:]) / sizes.sum()
    if shares[-1] < max(evidence.spec.caveats.dominant_share, _TIMES_AN_EVEN_SHARE / len(sizes)):
        return None
    largest, five = shares[-1], shares.sum()
    fact = f"The largest row holds {largest:.0%} of the total, and the five largest {five:.0%}."
    if evidence.spec.privacy.withholds:  # with the total, a share gives a row's own amount
        fact = "A few rows hold much of the total."
    advice = "" if cap else f" {_CAP_ADVICE}"
    return Raised(
        f"{fact} The results turn on whether such amounts happened to occur.{advice}", True
    )


@rule("Amounts are capped", "calibration")
def capped_amounts(evidence: Evidence, _: str | None) -> Raised | None:
    key, outcome = Key(target=evidence.spec.targets[0]), evidence.spec.outcome
    rows, excess, kept = (
        evidence.table.value(metric, key)
        for metric in (counts.capped_rows, level.excess_total, level.observed_total)
    )
    if not (rows and excess and kept and outcome.row_cap):
        return None
    share, unit = excess / (excess + abs(kept)), f" {outcome.unit_name}".rstrip()
    return Raised(
        f"In {counted(rows, 'row')} the amount was above the cap of {outcome.row_cap:,.12g}{unit}. "
        f"The excess, {number(excess)}{unit} or {share:.1%} of the total, is in no other result. "
        "Unless the predictions too are of capped amounts, the model seems higher than it is, and "
        "its verdicts do not hold.",
        major=share >= evidence.spec.caveats.material_gap,
    )
