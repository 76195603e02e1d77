"""Predictions and their outcomes, put in the canonical order and hashed."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.data.arrays import Mask
from reporter.data.cohort import canonical
from reporter.data.cohort.cases import Cases
from reporter.data.cohort.checked import Cohort
from reporter.data.cohort.described import read_described
from reporter.data.cohort.exclusions import NO_OUTCOME_ROW, Exclusions
from reporter.data.cohort.join import Joined
from reporter.data.cohort.outcome_columns import OutcomeColumns
from reporter.data.cohort.outcome_kinds import in_either_file, read_outcome
from reporter.data.cohort.sampling import check_one_row_each, unused_design_columns

_HASHED = ("amount", "exposure", "status", "time", "weight")


def assemble(cases: Cases, joined: Joined) -> Cohort:
    read = _read_outcomes(cases, joined)
    known = joined.matched.copy()
    known[known] = read.known
    cases.check_imputations(known)
    finest = next(read.values[name] for name in ("time", "amount", "status") if name in read.values)
    check_one_row_each(cases.spec, joined.own, finest)
    cases.table.log.raise_problems()
    values, as_hashed = read.values, read.as_hashed
    if not known.all():
        for columns in (values, as_hashed):
            for name, column in columns.items():
                columns[name] = _spread(column[read.known], known)
    events = cases.spec.outcome.event_names
    # What is not hashed only orders rows that the digests cannot tell apart.
    unhashed = [values[name] for name in sorted(values) if name in as_hashed or name not in _HASHED]
    order = cases.order([known, *_by_meaning(values | as_hashed, events), *unhashed])
    described = read_described(cases, known, order)
    unused = dict(unused_design_columns(cases.received))
    if joined.outcomes_received is not cases.received:
        unused |= dict(unused_design_columns(joined.outcomes_received))
    predictions = cases.finish(order)
    known = known if order is None else known[order]
    for columns in (values, as_hashed):
        for name, column in columns.items():
            ordered = column if order is None else column[order]
            columns[name] = ordered if known.all() else ordered[known]
    competing = sorted(events) if len(events) > 1 else []
    return Cohort(
        predictions=predictions,
        known=None if known.all() else known,
        status=values.get("status"),
        time=values.get("time"),
        amount=values.get("amount"),
        exposure=values.get("exposure"),
        digest=canonical.digest([competing, known, *_by_meaning(values | as_hashed, events)]),
        accounting=replace(
            predictions.accounting,
            excluded=dict(read.exclusions.counts),
            analysed=int(known.sum()),
            unmatched_outcomes=joined.unmatched_outcomes,
            notes=cases.table.log.stated(),
            unused_design=tuple(unused.items()),
        ).of_one(cases.imputations),
        weight=values.get("weight"),
        described=described,
        calendar=read.calendar(values),
        spans_clock_changes="time" in as_hashed,
    )


def _read_outcomes(cases: Cases, joined: Joined) -> OutcomeColumns:
    spec = cases.spec
    joined.outcomes.check_calculated([*spec.outcome.columns, *in_either_file(spec)])
    joined.own.check_calculated(in_either_file(spec))
    exclusions = Exclusions(spec, cases.exclusions.counts.copy())
    exclusions.count(NO_OUTCOME_ROW, ~joined.matched)
    columns = OutcomeColumns(joined, exclusions, cases.reader, cases.divisor)
    read_outcome(spec.outcome, columns)
    if spec.design.weight:
        columns.read_weight(spec.design.weight)
    if spec.missing == "exclude" or spec.design.weight:
        exclusions.check_rows_left(joined.outcomes, int(columns.known.sum()))
    cases.table.log.raise_problems()
    return columns


def _by_meaning(columns: dict[str, NDArray[Any]], events: tuple[str, ...]) -> list[NDArray[Any]]:
    """The hashed columns, with events numbered by name and not by their order in the spec."""
    ranks = np.array([0, *(1 + sorted(events).index(name) for name in events)], np.int8)
    names = [name for name in _HASHED if name in columns]
    return [ranks[columns[name]] if name == "status" else columns[name] for name in names]


def _spread(values: NDArray[Any], known: Mask) -> NDArray[Any]:
    spread = np.zeros(len(known), values.dtype)
    spread[known] = values
    return spread
