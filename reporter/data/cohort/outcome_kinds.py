"""One reader for each form of outcome. Nothing else in the data layer asks which it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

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
from reporter.spec.outcome import BaseOutcome, Form, Numeric, TimedOutcome


class OutcomeReader(ABC):
    @property
    def in_either_file(self) -> list[str]:
        """The columns that may stand with the predictions or with the outcomes."""
        return []

    @property
    def number_columns(self) -> list[str]:
        return []

    @property
    def divisor(self) -> str | None:
        """The exposure, where the predictions are totals and so mean nothing without it."""
        return None

    @abstractmethod
    def read(self, columns: OutcomeColumns) -> None: ...


@dataclass(frozen=True)
class StatusReader(OutcomeReader):
    outcome: BaseOutcome

    @property
    def in_either_file(self) -> list[str]:
        return list(self.outcome.other_columns)

    @property
    def number_columns(self) -> list[str]:
        return self.in_either_file

    def read(self, columns: OutcomeColumns) -> None:
        columns.read_status(self.outcome.columns[-1], self.outcome.status_codes)
        if name := self.outcome.stake_column:
            table = columns.read_size("exposure", name, NO_EXPOSURE)
            check_exposure_total(
                columns.joined.as_received(table), columns.spec, columns.reader, name
            )


@dataclass(frozen=True)
class NumericReader(OutcomeReader):
    outcome: Numeric

    @property
    def in_either_file(self) -> list[str]:
        return [self.outcome.exposure] if self.outcome.exposure else []

    @property
    def number_columns(self) -> list[str]:
        return [*self.in_either_file, self.outcome.column]

    @property
    def divisor(self) -> str | None:
        return self.outcome.exposure if self.outcome.predictions == "total" else None

    def read(self, columns: OutcomeColumns) -> None:
        outcome, table = self.outcome, columns.table
        name = outcome.column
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


@dataclass(frozen=True)
class TimedReader(OutcomeReader):
    outcome: TimedOutcome

    @property
    def in_either_file(self) -> list[str]:
        return [self.outcome.start] if self.outcome.start else []

    @property
    def number_columns(self) -> list[str]:
        return [self.outcome.time] if self.outcome.time else []

    def read(self, columns: OutcomeColumns) -> None:
        outcome, table = self.outcome, columns.table
        columns.read_status(outcome.status, [outcome.censored, *outcome.event_codes.values()])
        if name := outcome.time:
            times = read_times(table, name, outcome.unit, columns.reader)
            columns.require(table, name, times.missing)
            negative = (times.values < 0) & (columns.values["status"] != NOT_DETERMINED)
            table.refuse_rows(negative, f"the time '{name}' is negative", "Correct it", name)
            columns.values["time"] = times.values
        else:
            read_follow_up(columns, outcome.start or "", outcome.end or "", outcome.unit)
        if outcome.censoring == "refuse":
            self._refuse_censored(columns)

    def _refuse_censored(self, columns: OutcomeColumns) -> None:
        outcome = self.outcome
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


_READERS: dict[Form, Callable[[Any], OutcomeReader]] = {
    "status": StatusReader,
    "amount": NumericReader,
    "time": TimedReader,
}


def outcome_reader(spec: Spec) -> OutcomeReader:
    return _READERS[spec.outcome.form](spec.outcome)


def in_either_file(spec: Spec) -> list[str]:
    return [*outcome_reader(spec).in_either_file, *filter(None, [spec.design.weight])]
