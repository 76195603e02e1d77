"""What the lock shows about a plan, in words."""

from reporter.protocol.history import Status
from reporter.results.assessment import Projection, Subject
from reporter.wording import joined, long_date, moment
from reporter.wording.tense import Tense, present

_LABELS: dict[Status, str] = {
    "locked": "Locked",
    "amended": "Amended before outcomes",
    "amended_after_outcomes": "Amended after outcomes",
    "locked_after_outcomes": "Locked after outcomes",
    "exploratory": "Exploratory",
}
_DRAFT = ("Draft", "This version of the plan is not locked, and can still be changed.")
LIMIT = (
    "A lock shows that the plan is unchanged since a time. It cannot show that nobody had looked."
)


def status(subject: Subject, verb: Tense = present) -> tuple[str, str]:
    """Give the status of a plan as a label, and say what it means."""
    if isinstance(subject, Projection) and subject.status == "exploratory":
        return _DRAFT
    whose = subject.lock.period and "this period’s"  # earlier periods may well have been read
    unread = joined(f"The history {verb('records')} no reading of", whose, "outcomes before")
    late, unplanned = "after outcomes had been read", f"{verb('is')} not prespecified"
    meanings: dict[Status, str] = {
        "locked": f"{unread} this plan was locked.",
        "amended": f"The plan was amended. {unread} that.",
        "amended_after_outcomes": f"The plan was amended {late}. What changed {unplanned}.",
        "locked_after_outcomes": f"The plan was locked {late}. It {unplanned}.",
        "exploratory": f"No locked plan {verb('binds')} this analysis. It {unplanned}.",
    }
    return _LABELS[subject.status], meanings[subject.status]


def is_doubtful(subject: Subject) -> bool:
    return subject.status not in ("locked", "amended")


def evidence_in_brief(subject: Subject) -> str:
    entry = subject.lock.plan_entry
    if subject.evidence == "none" or entry is None:
        return "Not bound by a lock"
    return f"{long_date(entry.time)}, {subject.evidence.replace('_', '-')}"


def evidence(subject: Subject, verb: Tense = present) -> str:
    if subject.evidence == "none":
        return ""
    if stamp := subject.lock.timestamp:
        source = (
            f"The lock {verb('holds')} a timestamp of {moment(str(stamp.certified_time))} UTC from "
            f"{stamp.authority}. This document does not vouch for it: only “reporter verify "
            "--certificate” checks it."
        )
    else:
        source = (
            f"The times {verb('are')} self-declared: they {verb('come')} from the clock of the "
            f"machine that wrote the lock, and no third party {verb('attests')} them."
        )
    files: dict[bool | None, str] = {
        True: "Outcomes were in the same file as the predictions when the plan was fixed, though "
        f"fixing it {verb('reads')} no outcome column.",
        False: "The file of predictions held no outcome column when the plan was fixed.",
    }
    return joined(source, files.get(subject.outcomes_in_file_at_lock), LIMIT)
