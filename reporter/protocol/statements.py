"""What a spec states beside its plan, and the history keeps: the data's date, and each period's
opinion, rating and decision."""

from datetime import date

from reporter.protocol.history import Entry, Lock
from reporter.protocol.issues import followed_issues, listed_issues
from reporter.spec.model import Spec

JUDGEMENTS = ("rating", "decision", "opinion")


def _stated(spec: Spec) -> dict[str, str | None]:
    texts = {key: getattr(spec.report, key) or "" for key in JUDGEMENTS if spec.periods}
    texts["as_of"] = str(spec.data.as_of or "")
    return {key: " ".join(text.split()) or None for key, text in texts.items()}


def _latest(lock: Lock, key: str) -> tuple[str | None, Entry | None]:
    held = ((e.stated[key], e) for e in reversed(lock.entries) if e.stated and key in e.stated)
    return next(held, (None, None))


def _unrecorded(lock: Lock, spec: Spec) -> dict[str, str | None]:
    return {key: text for key, text in _stated(spec).items() if text != _latest(lock, key)[0]}


def with_statements(lock: Lock, spec: Spec) -> Lock:
    changed = _unrecorded(lock, spec)
    return lock.append("stated", period=lock.period, stated=changed) if changed else lock


def given_for(lock: Lock, spec: Spec, key: str) -> str | None:
    """Name the period for which the spec's rating, decision or opinion was first given."""
    text, entry = _latest(lock, key)
    return entry.period if entry and text == _stated(spec).get(key) else None


def is_as_recorded(lock: Lock, spec: Spec) -> bool:
    """Tell whether a spec's statements and issues are those of the history's last build."""
    return not _unrecorded(lock, spec) and listed_issues(lock) == followed_issues(spec)


def as_recorded(lock: Lock, spec: Spec) -> Spec:
    """Give a spec the statements and issues of the history's last build."""
    unfollowed = (issue for issue in spec.report.issues if not issue.id)
    said = {key: _latest(lock, key)[0] for key in JUDGEMENTS}
    issues = (*listed_issues(lock).values(), *unfollowed)
    look = spec.report.model_copy(update=said | {"issues": issues, "house": None})
    as_of = _latest(lock, "as_of")[0]
    data = spec.data.model_copy(update={"as_of": as_of and date.fromisoformat(as_of)})
    return spec.model_copy(update={"report": look, "data": data})
