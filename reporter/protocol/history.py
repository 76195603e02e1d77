"""The lock: an append-only history in which each entry holds the hash of the one before."""

import json
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import ValidationError

from reporter.errors import InputError
from reporter.protocol.migrations import FIRST_RELEASE, LOCK_FORMAT, Record, release_number
from reporter.protocol.plan import Plan, digest
from reporter.spec.base import Section
from reporter.version import VERSION

Action = Literal[
    "locked", "amended", "timestamped", "period_registered", "outcomes_read", "outcomes_changed"
]
Status = Literal[
    "locked", "amended", "amended_after_outcomes", "locked_after_outcomes", "exploratory"
]
Moment = tuple[str, int]  # a time, and the microsecond within it


class Provenance(Section):
    """Where a reading that was carried in from another history was first recorded."""

    lock: str  # that file's name
    moment: Moment
    hash: str
    history: tuple[Record, ...]  # its entries that this history lacks, so that none is lost


class Entry(Section):
    action: Action
    time: str  # UTC, by the clock of the machine that wrote the entry
    microsecond: int = 0  # orders the entries of two histories
    release: str = FIRST_RELEASE
    author: str | None = None
    fingerprint: str | None = None

    # locked, amended
    outcomes_in_file: bool | None = None
    reason: str | None = None
    severity: Literal["minor", "major"] | None = None
    changes: tuple[str, ...] | None = None
    plan: Plan | None = None

    # period_registered, and the readings of a period
    period: str | None = None
    columns: dict[str, str] | None = None  # the SHA-256 of each that is known before outcomes
    with_outcomes: bool | None = None  # by the build that read them

    # outcomes_read, outcomes_changed
    outcomes: str | None = None  # their SHA-256
    definition: str | None = None  # the SHA-256 of what was read, and for whom
    exploratory: bool | None = None
    explored: Plan | None = None  # the plan of an exploratory build
    verdicts: tuple[dict[str, Any], ...] | None = None  # words only: a number could be disclosive
    carried_from: Provenance | None = None

    # timestamped: an RFC 3161 response, in base 64, over the hash of the entry before
    authority: str | None = None
    certified_time: str | None = None
    token: str | None = None

    previous: str | None = None
    hash: str = ""

    @property
    def moment(self) -> Moment:
        """When it happened, which for a carried reading is before it was entered here."""
        return self.carried_from.moment if self.carried_from else (self.time, self.microsecond)

    def is_after(self, release: str) -> bool:
        return release_number(self.release) > release_number(release)

    @property
    def first_hash(self) -> str:
        """The same in every history that holds this event."""
        return self.carried_from.hash if self.carried_from else self.hash


@dataclass(frozen=True)
class Lock:
    """Entries are kept as they were written, so that their hashes hold in any later release."""

    records: tuple[Record, ...] = ()
    format: int = LOCK_FORMAT
    period: str | None = field(default=None, compare=False)  # whose readings decide the status

    def on(self, period: str | None) -> "Lock":
        return self if period == self.period else replace(self, period=period)

    def __repr__(self) -> str:
        return f"<Lock: {self.status}; {', '.join(entry.action for entry in self.entries)}>"

    @classmethod
    def parse(cls, content: bytes, name: str) -> "Lock":
        restore = "Restore it from version control, or from the copy beside a built report."
        try:
            document = json.loads(content)
            if document["format"] > LOCK_FORMAT:
                raise InputError(f"{name}: written by a later release. Upgrade reporter.")
            lock = cls(tuple(document["history"]), document["format"])
            previous = None
            for number, (entry, record) in enumerate(zip(lock.entries, lock.records, strict=True)):
                if entry.previous != previous or entry.hash != _hash(record):
                    raise InputError(f"{name}: history entry {number + 1} was edited. {restore}")
                previous = entry.hash
            if document != lock._document():
                raise InputError(f"{name}: the history was cut short or edited. {restore}")
            _ = lock.plan and lock.plan.protocol
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, ValidationError, RecursionError):
            raise InputError(f"{name}: not a readable lock. {restore}") from None
        return lock

    def _document(self) -> dict[str, Any]:
        return {"format": self.format, "head": self.head, "history": list(self.records)}

    def to_bytes(self) -> bytes:
        return (json.dumps(self._document(), indent=2, ensure_ascii=False) + "\n").encode()

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        return tuple(Entry.model_validate(record) for record in self.records)

    @property
    def head(self) -> str | None:
        return self.entries[-1].hash if self.entries else None

    @property
    def first_release(self) -> str:
        return self.entries[0].release if self.entries else VERSION

    def append(self, action: Action, **details: Any) -> "Lock":
        now = datetime.now(UTC)
        entry = Entry(
            action=action,
            time=utc_text(now),
            microsecond=now.microsecond,
            release=VERSION,
            previous=self.head,
            **details,
        )
        record = {k: v for k, v in entry.model_dump(mode="json").items() if v is not None}
        return Lock((*self.records, record | {"hash": _hash(record)}), period=self.period)

    @cached_property
    def chronology(self) -> tuple[Entry, ...]:
        """The entries, with each carried reading where it happened."""
        ordered: list[Entry] = []
        for entry in self.entries:
            later = (i for i, other in enumerate(ordered) if entry.moment < other.moment)
            ordered.insert(next(later, len(ordered)) if entry.carried_from else len(ordered), entry)
        return tuple(ordered)

    @property
    def plan_entry(self) -> Entry | None:
        """The entry that holds the plan now in force."""
        return _last_plan(self.entries)

    @property
    def plan(self) -> Plan | None:
        return self.plan_entry.plan if self.plan_entry else None

    @property
    def readings(self) -> tuple[Entry, ...]:
        every = (entry for entry in self.chronology if entry.outcomes)
        return tuple(e for e in every if not self.period or e.period in (None, self.period))

    @cached_property
    def periods(self) -> dict[str, Entry]:
        """Those registered under the plan in force."""
        since = self.entries[self.entries.index(self.plan_entry) :] if self.plan_entry else ()
        return {entry.period: entry for entry in since if entry.period and entry.columns}

    @property
    def since_first_reading(self) -> tuple[Entry, ...]:
        return self.chronology[self.chronology.index(self.readings[0]) :] if self.readings else ()

    @property
    def blind_entry(self) -> Entry | None:
        """The entry that holds the last plan fixed before any outcome was read."""
        return _last_plan(self.chronology[: len(self.entries) - len(self.since_first_reading)])

    @property
    def late_amendments(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.since_first_reading if entry.action == "amended")

    @property
    def first_reading(self) -> Entry:
        return self.readings[0]

    @property
    def status(self) -> Status:
        current, blind = self.plan_entry, self.blind_entry
        if current is None:
            return "exploratory"
        if blind is None:
            return "locked_after_outcomes"
        if blind != current:
            return "amended_after_outcomes"
        return "amended" if current.action == "amended" else "locked"

    @property
    def timestamp(self) -> Entry | None:
        """The first timestamp that covers the plan now in force."""
        if self.plan_entry is None:
            return None
        later = self.entries[self.entries.index(self.plan_entry) :]
        return next((entry for entry in later if entry.token), None)

    @cached_property
    def every_record(self) -> dict[str, Record]:
        """By hash: the events of this history, and of those that it carries readings from."""
        return {
            record["hash"]: record
            for entry, own in zip(self.entries, self.records, strict=True)
            for record in (entry.carried_from.history if entry.carried_from else [own])
        }


def _last_plan(entries: tuple[Entry, ...]) -> Entry | None:
    return next((entry for entry in reversed(entries) if entry.plan), None)


def utc_text(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _hash(record: Record) -> str:
    return digest({key: value for key, value in record.items() if key != "hash"})
