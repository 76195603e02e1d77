"""What the lock shows about a plan, in words."""

from reporter.protocol.history import Status
from reporter.results.assessment import Projection, Subject
from reporter.wording import joined, long_date, moment

_STATUS: dict[Status, tuple[str, str]] = {
    "locked": ("Locked", "The history records no reading of outcomes before this plan was locked."),
    "amended": (
        "Amended before outcomes",
        "The plan was amended. The history records no reading of outcomes before that.",
    ),
    "amended_after_outcomes": (
        "Amended after outcomes",
        "The plan was amended after outcomes had been read. What changed is not prespecified.",
    ),
    "locked_after_outcomes": (
        "Locked after outcomes",
        "The plan was locked after outcomes had been read. It is not prespecified.",
    ),
    "exploratory": ("Exploratory", "No locked plan binds this analysis. It is not prespecified."),
}
_DRAFT = ("Draft", "This version of the plan is not locked, and can still be changed.")
LIMIT = (
    "A lock shows that the plan is unchanged since a time. It cannot show that nobody had looked."
)


def status(subject: Subject) -> tuple[str, str]:
    """Give the status of a plan as a label, and say what it means."""
    is_draft = isinstance(subject, Projection) and subject.status == "exploratory"
    label, meaning = _DRAFT if is_draft else _STATUS[subject.status]
    if subject.lock.period:  # earlier periods may well have been read
        meaning = meaning.replace("no reading of outcomes", "no reading of this period’s outcomes")
    return label, meaning


def is_doubtful(subject: Subject) -> bool:
    return subject.status not in ("locked", "amended")


def evidence_in_brief(subject: Subject) -> str:
    entry = subject.lock.plan_entry
    if subject.evidence == "none" or entry is None:
        return "Not bound by a lock"
    return f"{long_date(entry.time)}, {subject.evidence.replace('_', '-')}"


def evidence(subject: Subject) -> str:
    if subject.evidence == "none":
        return ""
    if stamp := subject.lock.timestamp:
        source = (
            f"The lock holds a timestamp of {moment(str(stamp.certified_time))} UTC from "
            f"{stamp.authority}. This document does not vouch for it: only “reporter verify "
            "--certificate” checks it."
        )
    else:
        source = (
            "The times are self-declared: they come from the clock of the machine that wrote the "
            "lock, and no third party attests them."
        )
    files: dict[bool | None, str] = {
        True: "Outcomes were in the same file as the predictions when the plan was fixed, though "
        "fixing it reads no outcome column.",
        False: "The file of predictions held no outcome column when the plan was fixed.",
    }
    return joined(source, files.get(subject.outcomes_in_file_at_lock), LIMIT)
