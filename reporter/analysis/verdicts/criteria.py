"""The verdicts on an acceptance criterion's parts."""

from collections.abc import Callable
from math import ceil, inf
from typing import Literal

import numpy as np

from reporter.analysis.cells import LEAST_EVENTS_TO_FIT
from reporter.analysis.computing.computed import Computed
from reporter.analysis.metrics import DEFINITIONS
from reporter.analysis.metrics.periods import psi, psi_p
from reporter.analysis.verdicts import margins
from reporter.analysis.verdicts.criterion_parts import parts_of
from reporter.results.assessment import Subject
from reporter.results.conclusions import PASSING, Doubt, Ruling, Verdict
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.table import Row, Table
from reporter.spec.analysis import Criterion
from reporter.spec.model import Spec
from reporter.stats.inference import testing
from reporter.stats.inference.intervals import ALPHA

# Our own floor: conditionalising assumes independent parts, and several subgroups' levels overlap.
_LEAST_SHARE_COUNTED = 0.2
_NO_MARGIN = 0.99  # an interval this likely to miss is the estimate, give or take one event


def judge(
    subject: Subject, computed: Computed, is_wanted: Callable[[Criterion], bool]
) -> tuple[Verdict, ...]:
    spec, table, verdicts = subject.spec, computed.table, []
    for number, criterion in enumerate(spec.criteria, 1):
        if not is_wanted(criterion):
            continue
        keys = dict.fromkeys(parts_of(subject, criterion, table))
        rows = [table.get(criterion.metric, key) for key in keys]
        for row, (ruling, doubt) in zip(
            rows, _rulings(spec, criterion, rows, computed), strict=True
        ):
            watch = None
            if criterion.watch is not None:
                amber = _ruling(spec, criterion.watched, row, table)[0]
                watch = ruling in PASSING and amber not in PASSING
            note, advisory = doubt or row.reason, criterion.advisory or None
            verdicts.append(Verdict(number, "", row, ruling, note, watch, advisory))
    return tuple(verdicts)


def without_a_pass(verdict: Verdict) -> Verdict:
    if verdict.verdict not in PASSING:
        return verdict
    watch = verdict.watch and False
    return verdict._replace(verdict="inconclusive", note=Doubt.BLOCKED, watch=watch)


_Ruled = tuple[Ruling, Doubt | None]


def _rulings(spec: Spec, criterion: Criterion, rows: list[Row], computed: Computed) -> list[_Ruled]:
    """`met` needs every part inside, so it needs no allowance for their number; `not_met` does."""
    rulings = [_ruling(spec, criterion, row, computed.table) for row in rows]
    if criterion.metric == psi.name:
        return _beyond_chance(spec, criterion, rows, rulings, computed.table)
    limits = {part: found for part, row in enumerate(rows) if (found := computed.limits(row))}
    for part, row in enumerate(rows):
        if rulings[part][0] not in ("met", "not_met"):
            continue
        if doubt := computed.doubts.get((row.key, row.metric)):
            rulings[part] = "inconclusive", doubt
        elif part in limits and (share := _share_of_alpha(spec, computed.table, row)) < 1:
            limits[part] = margins.stricter(row, limits[part], share)
            if _stands(criterion, *limits[part].at(ALPHA)) == "across":
                doubt = Doubt.TOO_FEW if spec.is_probability else Doubt.FEW_AMOUNTS
                rulings[part] = "inconclusive", doubt
    outside = [part for part in limits if rulings[part][0] == "not_met"]

    def is_outside(part: int, alpha: float) -> bool:
        return _stands(criterion, *limits[part].at(alpha)) == "outside"

    tests = len(limits)
    if outside and spec.multiplicity != "bonferroni":
        # Conditionalised (Ellis and others 2020): a part on the range's edge looks inside only half
        # the time, and has only half of alpha on its wrong side, so those inside need not count.
        suspect = sum(
            _stands(criterion, *each.at(_NO_MARGIN)) != "inside" for each in limits.values()
        )
        tests = max(suspect, ceil(_LEAST_SHARE_COUNTED * tests))
    failing = testing.rejected(outside, is_outside, tests, ALPHA, spec.multiplicity)
    for part in set(outside) - set(failing):
        rulings[part] = "inconclusive", Doubt.MANY_PARTS
    return rulings


def _share_of_alpha(spec: Spec, table: Table, row: Row) -> float:
    share = margins.share_for_events(row, _fewest(spec, table, row.key), bool(spec.design.weight))
    return share if spec.is_probability else min(share, margins.share_for_amounts(row, table))


def _beyond_chance(
    spec: Spec, criterion: Criterion, rows: list[Row], rulings: list[_Ruled], table: Table
) -> list[_Ruled]:
    """Keep `not_met` for a PSI that is too large only if an unchanged population seldom has it."""
    tests = np.array([table.value(psi_p, row.key) for row in rows], float)
    for part, p in enumerate(testing.adjust(np.nan_to_num(tests, nan=1), spec.multiplicity)):
        high = criterion.limits[1]
        if high is not None and (rows[part].estimate or 0) >= high and p >= ALPHA:
            rulings[part] = "inconclusive", Doubt.SHIFT_BY_CHANCE
    return rulings


def _stands(
    criterion: Criterion, lower: float, upper: float
) -> Literal["inside", "outside", "across"]:
    low, high = criterion.limits
    if low is not None and high is not None:
        inside, outside = low <= lower and upper <= high, upper < low or lower > high
    elif low is not None:
        inside, outside = lower > low, upper <= low
    else:
        assert high is not None
        inside, outside = upper < high, lower >= high
    return "inside" if inside else "outside" if outside else "across"


def _ruling(spec: Spec, criterion: Criterion, row: Row, table: Table) -> _Ruled:
    metric = DEFINITIONS[row.metric]
    if row.estimate is None:
        return "inconclusive", None
    lower, upper = (row.estimate, row.estimate) if metric.is_exact else (row.lower, row.upper)
    if lower is None:
        return "inconclusive", Doubt.NO_INTERVAL
    stands = _stands(criterion, lower, inf if upper is None else upper)
    if stands == "across":
        return "inconclusive", Doubt.NO_UPPER_LIMIT if upper is None else None
    if metric.unit == "p_value" and (least := criterion.limits[0]):
        if stands == "inside":
            return "not_rejected", Doubt.NOT_REJECTED
        if metric.needs_an_event and lower <= least:
            roles = Role.SIZE, Role.EVENTS, Role.PREDICTED
            cases, events, risk = (table.value(role, row.key) or 0 for role in roles)
            if not events:
                return "not_rejected", Doubt.NO_EVENTS
            if testing.binomial_p(cases, events, risk) >= 2 * max(least, ALPHA):
                return "inconclusive", Doubt.BY_CHANCE
    rests_on_a_variance = not (metric.is_exact or metric.holds_when_sparse(spec))
    if rests_on_a_variance and is_sparse(spec, table, row.key, metric.least_events):
        return "inconclusive", Doubt.TOO_FEW
    return "met" if stands == "inside" else "not_met", None


def scarcer_class(spec: Spec, table: Table, key: Key) -> float | None:
    """The events of a cell or, for a risk, the cases known to be without, if those are fewer."""
    n, events = table.value(Role.SIZE, key), table.value(Role.EVENTS, key)
    if n is None or events is None or not spec.is_probability:
        return events
    return min(events, n - events - (table.value(Role.LOST, key) or 0))


def is_sparse(spec: Spec, table: Table, key: Key, least: int = LEAST_EVENTS_TO_FIT) -> bool:
    """Whether intervals that rest on a variance are not to be trusted in the key's group."""
    count = _fewest(spec, table, key)
    return count is not None and count < least


def _fewest(spec: Spec, table: Table, key: Key) -> float | None:
    """Count the scarcer class in the key's cell; or, for a key of all the classes, the scarcest."""
    cell = key if key.bin else key.group
    targets = spec.targets if key.event is None else [key.target]
    counts = (scarcer_class(spec, table, cell._replace(target=target)) for target in targets)
    return min((count for count in counts if count is not None), default=None)
