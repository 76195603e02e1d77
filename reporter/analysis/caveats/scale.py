"""A caveat for numbers that seem to be in the wrong unit."""

from typing import Literal

import numpy as np

from reporter.analysis.caveats.rules import Block, Evidence, Raised, rule
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.spec.outcome import DAYS_IN

_FOLD = 20  # no model in use is this far off
_LONGEST_YEARS = 120
# Months taken for years leave times far past the horizon, and a twelfth of the events before it.
_FAR_PAST, _FOLD_IF_FAR_PAST = 5, 5


@rule("calibration", can_block=True)
def implausible_scale(evidence: Evidence, _: str | None) -> Raised | None:
    if fault := _times(evidence):
        return Raised({"times": fault, "years": _LONGEST_YEARS}, major=True, blocks=Block())
    if not (off := [key for key in evidence.forecasts if _is_far_off(evidence, key)]):
        return None
    models = frozenset(key.model for key in off)
    # If the first model is that far off, the outcome itself may be misread.
    blocks = Block() if evidence.spec.primary_model in models else Block(models)
    return Raised({"keys": off}, major=True, blocks=blocks)


def _is_far_off(evidence: Evidence, key: Key) -> bool:
    """Tell whether a ratio is further off than chance, or one large amount, could explain."""
    row = evidence.table.get(Role.RATIO, key)
    if row.estimate is None:
        return False
    if row.estimate > _FOLD:
        return row.lower is None or row.lower > _FOLD / 2
    if evidence.spec.is_probability or not row.estimate:  # a prudent model may well see no event
        return row.upper is not None and row.upper < 1 / _FOLD
    return abs(row.estimate) < 1 / _FOLD and (row.upper is None or row.upper < 5 / _FOLD)


def _times(evidence: Evidence) -> Literal["too_long", "too_short", "too_late"] | None:
    cohort, outcome = evidence.rows.cohort, evidence.spec.outcome
    if cohort.time is None or not (horizon := max(h or 0 for h in outcome.horizons)):
        return None
    # Those with no event may carry a stand-in, such as 9999.
    ended = cohort.time[np.asarray(cohort.status) > 0]
    times, unit = ended if len(ended) else cohort.time, outcome.unit_name

    def mostly_above(limit: float) -> bool:
        return 2 * int(np.count_nonzero(times > limit)) > len(times)

    days = DAYS_IN.get(unit.lower().removesuffix("s") + "s")
    if days and mostly_above(_LONGEST_YEARS * DAYS_IN["years"] / days):
        return "too_long"
    if cohort.time.max() < horizon / 10:
        return "too_short"
    first = next(key for key in evidence.forecasts if key.horizon == horizon)
    upper = evidence.table.get(Role.RATIO, first).upper
    if mostly_above(_FAR_PAST * horizon) and upper is not None and upper < 1 / _FOLD_IF_FAR_PAST:
        return "too_late"
    return None
