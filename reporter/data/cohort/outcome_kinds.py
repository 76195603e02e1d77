"""One reader for each form of outcome."""

from functools import singledispatch

import numpy as np

from reporter.data.cohort.dated_follow_up import read_follow_up
from reporter.data.cohort.exclusions import NO_EXPOSURE
from reporter.data.cohort.forecasts import check_percent_unit
from reporter.data.cohort.horizon_times import times_for
from reporter.data.cohort.outcome_columns import OutcomeColumns
from reporter.data.cohort.totals import check_exposure_total
from reporter.data.parsing.durations import read_times
from reporter.data.parsing.statuses import NOT_DETERMINED, read_amounts
from reporter.spec.model import Spec
from reporter.spec.outcome import BaseOutcome, Numeric, TimedOutcome


def in_either_file(spec: Spec) -> list[str]:
    """The columns that may stand with the predictions or with the outcomes."""
    return [*spec.outcome.other_columns, *filter(None, [spec.design.weight])]


@singledispatch
def read_outcome(outcome: BaseOutcome, columns: OutcomeColumns) -> None:
    """Fill `columns` with the outcome, which by default is a code for each row."""
    columns.read_status(outcome.columns[-1], outcome.status_codes)
    if name := outcome.stake_column:
        columns.add_number_columns(name)
        table = columns.read_size("exposure", name, NO_EXPOSURE)
        check_exposure_total(columns.joined.as_received(table), columns.spec, columns.reader, name)


@read_outcome.register
def _read_amounts(outcome: Numeric, columns: OutcomeColumns) -> None:
    table, name = columns.table, outcome.column
    columns.add_number_columns(name, *outcome.other_columns)
    amounts, undetermined = read_amounts(table, name, outcome.unknown or (), columns.reader)
    check_percent_unit(table, columns.spec, name, amounts)
    columns.values["amount"] = amounts.values
    columns.set_aside(name, undetermined)
    columns.require(table, name, amounts.missing)
    if outcome.exposure:
        columns.read_exposure(outcome.exposure)
    if outcome.observed == "rate":
        columns.as_hashed["amount"] = amounts.values
        columns.values["amount"] = amounts.values * columns.values["exposure"]
        table.note(f"Observed rates in '{name}' were multiplied by the exposure.")


@read_outcome.register
def _read_times(outcome: TimedOutcome, columns: OutcomeColumns) -> None:
    table = columns.table
    columns.read_status(outcome.status, [outcome.censored, *outcome.event_codes.values()])
    if name := outcome.time:
        columns.add_number_columns(name)
        times = read_times(table, name, outcome.unit, columns.reader)
        columns.require(table, name, times.missing)
        negative = (times.values < 0) & (columns.values["status"] != NOT_DETERMINED)
        table.refuse_rows(negative, f"the time '{name}' is negative", "Correct it", name)
        columns.values["time"] = times.values
    else:
        read_follow_up(columns, outcome.start or "", outcome.end or "", outcome.unit)
    if outcome.censoring == "refuse":
        _refuse_censored(outcome, columns)


def _refuse_censored(outcome: TimedOutcome, columns: OutcomeColumns) -> None:
    usable = columns.known & (columns.values["time"] >= 0)
    if not usable.any():
        return
    values = {name: column[usable] for name, column in columns.values.items()}
    horizon = max(outcome.horizons)
    time = times_for(values["time"], columns.calendar(values), horizon)
    lost = np.zeros(len(usable), np.bool_)
    lost[usable] = (values["status"] == 0) & (time < horizon)
    columns.table.refuse_rows(
        lost,
        f"follow-up is censored before the horizon ({horizon:g} {outcome.unit})",
        "The spec has 'censoring: refuse'. Complete the follow-up, or remove that key",
        *outcome.columns,
    )
