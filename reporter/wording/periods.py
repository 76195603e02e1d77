"""What changed between periods, and when a period's predictions were registered, in words."""

from collections import defaultdict

from reporter.results.assessment import Assessment
from reporter.results.conclusions import PASSING, Finding
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.review import Period, Review
from reporter.wording.criteria import in_words, lights, tally
from reporter.wording.findings import Speaker, found, gap_claim, row_of
from reporter.wording.numbers import capital, inline, joined, listed

_MOVES = {"above": "rose", "below": "fell"}


def _measure(voice: Speaker, change: Finding) -> str:
    of = f" for {voice.outcome(change.key)}" * (len(voice.targets) > 1)
    return f"the {inline(voice.label(change.metric))}{of}"


def change_claim(voice: Speaker, change: Finding) -> str:
    return f"{_measure(voice, change)} {_MOVES[change.answer]} since {change.since}"


def _shown(voice: Speaker, review: Review, change: Finding) -> str:
    before = review[str(change.since)].table.get(change.metric, change.key)
    return (
        f"{capital(_measure(voice, change))} {_MOVES[change.answer]} from "
        f"{voice.in_brackets(before)} in {change.since} to "
        f"{voice.in_brackets(row_of(voice, change))}."
    )


def _not_shown(voice: Speaker, review: Review, changes: list[Finding]) -> str:
    def both(change: Finding) -> str:
        before = review[str(change.since)].table.get(change.metric, change.key)
        was, now = (voice.with_limits(row)[0] for row in (before, row_of(voice, change)))
        return f"{_measure(voice, change)} went from {was} to {now}"

    said = []
    if overlapping := [both(change) for change in changes if change.answer == "undecided"]:
        moves = capital(listed(overlapping, most=len(overlapping)))
        said.append(f"{moves}, but the intervals overlap, so no change is claimed.")
    if unknown := [c for c in changes if not c.is_shown and c.answer != "undecided"]:
        measures = listed([_measure(voice, change) for change in unknown], last="or")
        said.append(f"A change in {measures} cannot be judged.")
    return joined(*said)


def _distinct(voice: Speaker, previous: str) -> list[Finding]:
    """The changes that are shown. One since the baseline is left out if the last step shows it."""
    shown = (finding for finding in voice.subject.findings if finding.since and finding.is_shown)
    told: dict[tuple[Key, str, str], Finding] = {}
    for change in sorted(shown, key=lambda change: change.since != previous):
        told.setdefault((change.key, change.metric, change.answer), change)
    return list(told.values())


def _criterion(voice: Speaker, number: int) -> str:
    return f"criterion {number} ({inline(voice.label(voice.spec.criteria[number - 1].metric))})"


def _verdicts(voice: Speaker, review: Review) -> str:
    assert review.previous is not None
    before, now = lights(review.previous.criteria), lights(voice.subject.criteria)
    moves = [
        f"{_criterion(voice, n)} went from {in_words(before[n])} to {in_words(now[n])}"
        for finding in voice.subject.findings
        if (n := finding.criterion)
    ]
    if moves:
        return f"{capital(listed(moves, '; ', most=len(moves)))}."
    return "No criterion’s overall verdict changed." * bool(before)


def _newly_failing(voice: Speaker, previous: Period) -> str:
    """Levels and bins, which a criterion that already failed elsewhere would hide."""
    before = {(v.criterion, v.row.key): v.verdict for v in previous.criteria}
    judged_before = {number for number, _ in before}
    places: dict[int, dict[str, None]] = defaultdict(dict)
    for part in voice.subject.criteria:
        number, key = part.criterion, part.row.key
        is_new = number in judged_before and before.get((number, key)) != "not_met"
        if part.verdict == "not_met" and is_new and (key.level or key.bin):
            places[number][voice.bin_name(key) if key.bin else f"{key.subgroup} “{key.level}”"] = (
                None
            )
    said = [f"criterion {number} in {listed(list(own))}" for number, own in places.items()]
    return f"Newly not met: {listed(said, '; ')}." if said else ""


def _ahead(voice: Speaker, review: Review) -> str:
    """The latest period's predictions can give warning before its outcomes exist."""
    latest = review.periods[-1]
    if latest.has_outcomes:
        return ""
    said = [
        f"{_criterion(voice, n)} is {in_words(light)}"
        for n, light in lights(latest.criteria).items()
    ]
    there = f"; there, {listed(said, most=len(said))}" if said else ""
    return f"{latest.name} has no outcomes yet{there}."


def changes(voice: Speaker, review: Review) -> tuple[str, str]:
    """A lead, and what changed since the period before or, where that is shown, the baseline."""
    if not (previous := review.previous):
        text = "No earlier period has outcomes, so there is nothing to compare with."
        return "First period", joined(text, _ahead(voice, review))
    recent = [f for f in voice.subject.findings if f.since == previous.name and not f.criterion]
    slow = [change for change in _distinct(voice, previous.name) if change not in recent]
    return f"Since {previous.name}", joined(
        _verdicts(voice, review),
        _newly_failing(voice, previous),
        *(_shown(voice, review, change) for change in recent if change.is_shown),
        _not_shown(voice, review, recent),
        *(f"Against the baseline, {inline(_shown(voice, review, c))}" for c in slow),
        _ahead(voice, review),
    )


def trend(voice: Speaker, review: Review) -> str:
    """The same in a few words, without numbers."""
    if not (previous := review.previous):
        return joined("First period.", _ahead(voice, review))
    shown = [change_claim(voice, f) for f in _distinct(voice, previous.name)]
    before = tally(lights(previous.criteria).values())
    has_moved = any(finding.criterion for finding in voice.subject.findings)
    said = (
        f"In {previous.name}: {before}."
        if has_moved
        else f"Same overall verdicts as in {previous.name}."
    )
    is_warned = any(light not in PASSING for light in lights(review.periods[-1].criteria).values())
    return joined(
        said * bool(before),
        _newly_failing(voice, previous),
        f"{capital(listed(shown))}." if shown else "No change is shown in calibration or ranking.",
        _ahead(voice, review) * is_warned,
    )


def across_claim(voice: Speaker, gap: Finding) -> str:
    return f"over all periods, {gap_claim(voice, gap)}"


def across(voice: Speaker, key: Key) -> str:
    for gap in found(voice, "level_across_periods", key):
        if (row := row_of(voice, gap)).estimate is not None:
            pooled = f"the pooled {voice.label(Role.RATIO)} is {voice.in_brackets(row, 1)}"
            if gap.is_shown:
                return f"{capital(across_claim(voice, gap))}: {pooled}."
            return f"For {voice.outcome(key)} over all periods, {pooled}."
    return ""


def registration(assessment: Assessment, period: str) -> str:
    """Whether the predictions now in force were on record before any reading of the outcomes."""
    lock = assessment.lock.on(period)
    if assessment.status == "exploratory" or period not in lock.periods:
        return "Predictions not registered"
    blind = lock.before(lock.readings[0]) if lock.readings else lock.entries
    own = [e for e in blind if e.period == period and e.columns == lock.periods[period].columns]
    if not own:
        return "Predictions registered after outcomes were read"
    if own[0].with_outcomes:
        return "Predictions registered only as outcomes were read"
    return "Predictions registered before outcomes were read"
