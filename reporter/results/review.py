"""The periods of a standing plan."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from reporter.protocol.history import Lock
from reporter.protocol.plan import Run
from reporter.results.conclusions import Verdict
from reporter.results.metric import Catalogue, Role
from reporter.results.series import Series
from reporter.results.table import Row, Table


class Period(NamedTuple):
    name: str
    run: Run
    table: Table  # without outcomes: sizes and stability alone
    criteria: tuple[Verdict, ...]
    series: tuple[Series, ...]  # of migration into it

    @property
    def has_outcomes(self) -> bool:
        return self.run.outcomes is not None


def is_across(metrics: Catalogue, row: Row) -> bool:
    """Whether a row is of all the periods together."""
    roles = metrics[row.metric].roles
    return Role.ACROSS_PERIODS in roles or (Role.POOLED in roles and not row.key.subgroup)


@dataclass(frozen=True)
class Review:
    """The reported period's table and verdicts also hold those that are across periods."""

    periods: tuple[Period, ...]
    baseline: str
    reported: str

    def __getitem__(self, name: str) -> Period:
        return next(period for period in self.periods if period.name == name)

    @property
    def previous(self) -> Period | None:
        """The last one with outcomes before that which is reported."""
        earlier = self.periods[: [period.name for period in self.periods].index(self.reported)]
        return next((period for period in reversed(earlier) if period.has_outcomes), None)

    def vanished(self, lock: Lock) -> list[str]:
        """The periods whose outcomes were once read, and are now blank or out of the data."""
        blank = {period.name for period in self.periods if not period.has_outcomes}
        present = (lock.periods.keys() | {period.name for period in self.periods}) - blank
        readings = [entry for entry in lock.on(None).readings if entry.period]
        held = {entry.first_hash for entry in readings if entry.period in present}  # if renamed
        return list(dict.fromkeys(str(e.period) for e in readings if e.first_hash not in held))

    def rows(self) -> Iterator[tuple[str | None, Row]]:
        for period in self.periods:
            for row in period.table:
                yield None if is_across(period.table.metrics, row) else period.name, row

    def verdicts(self) -> Iterator[tuple[str | None, Verdict]]:
        for period in self.periods:
            for verdict in period.criteria:
                yield None if is_across(period.table.metrics, verdict.row) else period.name, verdict

    def to_dict(self) -> dict[str, Any]:
        """What it adds to results.json, or replaces there."""
        runs = [{"period": period.name, "data": vars(period.run)} for period in self.periods]
        return {
            "periods": {"baseline": self.baseline, "reported": self.reported, "runs": runs},
            "criteria": [verdict.to_dict() | {"period": name} for name, verdict in self.verdicts()],
            "results": [{"period": name} | row.to_dict() for name, row in self.rows()],
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], metrics: Catalogue) -> "Review":
        about = stored["periods"]
        parts: dict[str, dict[str, list[dict[str, Any]]]] = {
            run["period"]: {"results": [], "criteria": [], "series": []} for run in about["runs"]
        }
        for key in ("results", "criteria", "series"):
            for item in stored[key]:
                parts[item["period"] or about["reported"]][key].append(item)
        periods = tuple(
            Period(
                run["period"],
                Run(**run["data"]),
                Table(metrics, map(Row.from_dict, own["results"])),
                tuple(map(Verdict.from_dict, own["criteria"])),
                tuple(Series.from_dict(s) for s in own["series"] if s["kind"] in MIGRATION_KINDS),
            )
            for run, own in zip(about["runs"], parts.values(), strict=True)
        )
        return cls(periods, about["baseline"], about["reported"])


MIGRATION_KINDS = ("migration", "migration_p")
