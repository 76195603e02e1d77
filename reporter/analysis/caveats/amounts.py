"""Caveats about the largest amounts."""

import numpy as np

from reporter.analysis.caveats.rules import Evidence, Raised, rule
from reporter.analysis.cells import Forecast
from reporter.analysis.metrics import counts, level
from reporter.analysis.outcomes.amounts import AmountCell
from reporter.analysis.value import Value
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.stats.inference import imputation
from reporter.stats.inference.intervals import ALPHA

# A share matters only if it is this many times an even one: among ten rows, each has a tenth.
_TIMES_AN_EVEN_SHARE, _ROWS_NAMED = 5, 5


@rule("calibration")
def heavy_tail(evidence: Evidence, _: str | None) -> Raised | None:
    spec, target = evidence.spec, evidence.spec.targets[0]
    if spec.is_probability:
        return None
    each, plain = evidence.rows.imputations, []
    cells = [rows.kind.cell(rows, target)[0] for rows in each]
    if all(isinstance(cell, AmountCell) and cell.reach == 1 for cell in cells):
        return None
    is_ratio = evidence.table.value(Role.RATIO, Key(spec.primary_model, target=target))
    for rows, cell in zip(each, cells, strict=True):
        seen = cell.with_sample(cell.sample)  # it has no fitted tail
        forecast = Forecast(seen, rows.predictions(spec.primary_model, target))
        value = level.oe_ratio.compute(forecast) if is_ratio else level.observed_value(seen)
        assert isinstance(value, Value)
        if value.limits is None:
            return Raised({}, major=True)
        plain.append((value.estimate, *value.limits.at(ALPHA)))
    estimates, lower, upper = np.array(plain).swapaxes(0, 1)
    limits = imputation.interval(estimates, lower, upper, ALPHA) if each[1:] else (lower, upper)
    facts = {"plain": np.ravel(limits).tolist(), "is_ratio": bool(is_ratio)}
    return Raised({}, major=True, from_rows=facts)


@rule("calibration")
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
    # With the total, an exact share would give a row's own amount.
    rounded = [round(float(share), 2) for share in (shares[-1], shares.sum())]
    return Raised({}, major=True, from_rows={"shares": rounded})


@rule("calibration")
def capped_amounts(evidence: Evidence, _: str | None) -> Raised | None:
    key, outcome = Key(target=evidence.spec.targets[0]), evidence.spec.outcome
    rows, excess, kept = (
        evidence.table.value(metric, key)
        for metric in (counts.capped_rows, level.excess_total, level.observed_total)
    )
    if not (rows and excess and kept and outcome.row_cap):
        return None
    share = excess / (excess + abs(kept))
    facts = {"rows": rows, "excess": excess, "share": share}
    return Raised(facts, major=share >= evidence.spec.caveats.material_gap)
