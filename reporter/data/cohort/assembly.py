"""Predictions and their outcomes, put in the canonical order and hashed."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.data.cohort import canonical
from reporter.data.cohort.cases import Cases
from reporter.data.cohort.checked import OUTCOME_ARRAYS, Cohort, LeftOut
from reporter.data.cohort.described import read_described
from reporter.data.cohort.join import Joined
from reporter.data.cohort.left_out import read_left_out
from reporter.data.cohort.outcome_columns import OutcomeColumns
from reporter.data.cohort.suspects import check_one_row_each, unused_design_columns

_HASHED = ("amount", "exposure", "status", "time", "weight")


def assemble(cases: Cases, joined: Joined) -> Cohort:
    read = OutcomeColumns(cases.spec, joined, cases.reader, cases.columns.only("locked_exposure"))
    read.read(cases.exclusions)
    known = joined.matched.copy()
    known[known] = read.known
    cases.check_design(known)
    values, as_hashed, events = read.values, read.as_hashed, cases.spec.outcome.event_names
    finest = next(values[name] for name in ("time", "amount", "status") if name in values)
    check_one_row_each(cases.spec, joined.own, finest)
    cases.table.log.raise_problems()
    left_out = read_left_out(cases, read)
    for columns in () if known.all() else (values, as_hashed):
        for name, column in columns.items():
            columns[name] = np.zeros(len(known), column.dtype)
            columns[name][known] = column[read.known]
    # What is not hashed only orders rows that the digests cannot tell apart.
    others = [values[key] for key in ("amount", "end", "start", "time", "entry") if key in values]
    order = cases.order([known, *_by_meaning(values | as_hashed, events), *others])
    described = read_described(cases, known, order) if cases.spec.describe else {}
    unused = dict(unused_design_columns(cases.received))
    if joined.outcomes_received is not cases.received:
        unused |= dict(unused_design_columns(joined.outcomes_received))
    predictions, known = cases.finish(order), known[order]
    for columns in (values, as_hashed):
        for name, column in columns.items():
            columns[name] = column[order] if known.all() else column[order][known]
    competing = sorted(events) if len(events) > 1 else []
    hashed = _by_meaning(values | as_hashed, events)
    return Cohort(
        predictions=predictions,
        known=None if known.all() else known,
        digest=canonical.digest([competing, known, *hashed]),
        left_out=left_out,
        left_out_digest=_digest_with(left_out, hashed),
        accounting=replace(
            predictions.accounting,
            excluded=dict(read.exclusions.counts),
            analysed=int(known.sum()),
            unmatched_outcomes=joined.unmatched_outcomes,
            notes=cases.table.log.stated(),
            unused_design=tuple(unused.items()),
        ).of_one(cases.imputations),
        described=described,
        calendar=read.calendar(values),
        **{name: values.get(name) for name in OUTCOME_ARRAYS},
    )


def _digest_with(left_out: dict[str, LeftOut], analysed: list[NDArray[Any]]) -> str:
    """Hash the outcomes left out. Alone, a few could be found by trying every value."""
    own = [part for each in left_out.values() for part in each if isinstance(part, np.ndarray)]
    return canonical.digest([*own, *analysed]) if own else ""


def _by_meaning(columns: dict[str, NDArray[Any]], events: tuple[str, ...]) -> list[NDArray[Any]]:
    """The hashed columns, with events numbered by name and not by their order in the spec."""
    ranks = np.array([0, *(1 + sorted(events).index(name) for name in events)], np.int8)
    names = [name for name in _HASHED if name in columns]
    return [ranks[columns[name]] if name == "status" else columns[name] for name in names]
