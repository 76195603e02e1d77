"""Each fault in one clause, with its direction and size. The model is the clause's subject."""

from collections.abc import Callable

from reporter.results.conclusions import Answer, Finding, Question
from reporter.results.impact import aspect, has_money
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.wording import NBSP, fixed, inline, joined, plainly
from reporter.wording.findings import (
    DIRECTIONS,
    Speaker,
    found,
    other_model,
    row_of,
    scope,
    slope_fault,
)
from reporter.wording.search import where


def place(voice: Speaker, key: Key) -> str:
    """Give "for sex “female”" or "in grade E", or nothing for the whole cohort."""
    if key.bin:
        return f"in {voice.bin_name(key)}"
    return f"for {voice.named_level(key)}" if key.level else ""


def times(voice: Speaker, ratio: float) -> str:
    spec, predicted = voice.spec, voice.words.predicted
    if spec.is_probability:
        return plainly.times_as_many(ratio, "events", predicted)
    if spec.outcome.counts_events and not has_money(spec):
        return plainly.times_as_many(ratio, "", predicted)
    return f"a total {plainly.times_as_high(ratio, predicted)}"


def _means(voice: Speaker, key: Key) -> str:
    predicted, observed = (voice.table.value(r, key) for r in (Role.PREDICTED, Role.OBSERVED))
    if predicted is None or observed is None:
        return ""
    factor, unit = (
        (100, "%") if voice.spec.is_probability else (1, voice.unit and NBSP + voice.unit)
    )
    first, second = plainly.apart(predicted, observed, factor)
    return f"{first}{unit} {voice.words.predicted} and {second}{unit} {voice.words.observed}"


def _money(voice: Speaker, key: Key, answer: Answer) -> str:
    """Give the shortfall, if it is money and its own interval shows the same gap."""
    row = voice.table.get(Role.SHORTFALL, key)
    if not has_money(voice.spec) or row.estimate is None or row.lower is None:
        return ""
    is_above, is_below = row.lower > 0, row.upper is not None and row.upper < 0
    if not (is_above if answer == "above" else is_below):
        return ""
    amount = joined(plainly.rounded(abs(row.estimate), 3), voice.unit_name(row), by=NBSP)
    of = "in exposure" if voice.spec.is_probability else ""
    return joined(f"a {'shortfall' if is_above else 'surplus'} of {amount}", of)


def gap(voice: Speaker, key: Key, answer: Answer) -> str:
    """Say that a group's outcome is over or under its prediction, and by how much."""
    ratio, is_overall = voice.table.value(Role.RATIO, key), key == key.pool
    size = _means(voice, key)
    if ratio and ratio > 0 and not (size and is_overall and voice.spec.is_probability):
        size = times(voice, ratio)
    claim = joined(
        DIRECTIONS[answer], voice.outcome(key), place(voice, key), _since(voice, key, answer)
    )
    sizes = joined(size, _money(voice, key, answer), by=", and " if " and " in size else " and ")
    return joined(joined(claim, sizes, by=", with "), _opposite(voice, key, answer), by=", and ")


def _opposite(voice: Speaker, key: Key, answer: Answer) -> str:
    """Name the level of the same subgroup that is furthest off the other way, if one is."""
    gaps = (f for f in found(voice, "level_gap", key) if f.key.subgroup == key.subgroup)
    others = (f for f in gaps if f.is_material and f.answer != answer)
    return next((f"{DIRECTIONS[f.answer]} for {voice.quoted_level(f.key)}" for f in others), "")


def _since(voice: Speaker, key: Key, answer: Answer) -> str:
    review, findings = voice.subject.review, voice.subject.findings
    dates = [f.since for f in findings if (f.question, f.key, f.answer) == ("onset", key, answer)]
    is_older = review and dates and dates[0] != review.reported
    return f"(first in {voice.period_name(dates[0])})" if is_older else ""


def _gap(voice: Speaker, finding: Finding) -> str:
    return gap(voice, finding.key, finding.answer)


def _weighted_gap(voice: Speaker, finding: Finding) -> str:
    claim = f"{DIRECTIONS[finding.answer]} {voice.outcome(finding.key)} {scope(voice, finding)}"
    ratio, is_money = row_of(voice, finding).estimate or 0, finding.question == "level_by_exposure"
    if not is_money:
        return f"{claim}, with {times(voice, ratio)}"
    size = f"a total {plainly.times_as_high(ratio, voice.words.predicted)}"
    return f"{claim}, with {joined(size, _money(voice, finding.key, finding.answer), by=' and ')}"


def _search_gap(voice: Speaker, finding: Finding) -> str:
    group = voice.subject.candidate(finding.key)
    claim = f"{DIRECTIONS[finding.answer]} {voice.outcome(finding.key)}"
    size = times(voice, group.inside.ratio.estimate or 0)
    return f"{claim} {inline(where(voice, group))} (a group found by search), with {size}"


def _levels_differ(voice: Speaker, finding: Finding) -> str:
    key = finding.key
    claim = f"has errors{voice.for_outcome(key)} that differ by {voice.variable(key.subgroup)}"
    levels = voice.levels(key, [str(key.subgroup)])
    ratios = [ratio for k in levels if (ratio := voice.table.value(Role.RATIO, k)) is not None]
    if len(ratios) < 2 or key.subgroup in voice.subgroups_with_many_levels:
        return claim
    low, high = plainly.decimals(min(ratios), max(ratios))
    return (
        f"{claim}, from {low} to {high} times the {voice.words.predicted} {voice.terms.prediction}"
    )


def slope(voice: Speaker, key: Key) -> str:
    row = voice.table.get(Role.SLOPE, key)
    whose = joined("makes predictions", voice.for_outcome(key).strip(), place(voice, key))
    size = f"a calibration slope of {plainly.decimals(row.estimate or 0, 1)[0]} where 1 is right"
    return f"{whose} that {slope_fault(row)}, with {size}"


def _fall(voice: Speaker, key: Key, since: str, measure: str, was: float, now: float) -> str:
    start, end = plainly.decimals(was, now)
    claim = f"ranks worse{voice.for_outcome(key)} than {since}"
    return f"{claim}, with {measure} down from {start} to {end}"


def ranking_fell(voice: Speaker, key: Key) -> str:
    was, now = voice.spec.initial_auc or 0, voice.table.value(Role.RATING_AUC, key) or 0
    return _fall(voice, key, "at initial validation", voice.terms.tested_auc, was, now)


def _ranking_changed(voice: Speaker, finding: Finding) -> str:
    review, since = voice.subject.review, str(finding.since)
    assert review is not None
    was, now = (
        t.value(finding.metric, finding.key) or 0 for t in (review[since].table, voice.table)
    )
    measure = f"the {inline(voice.label(finding.metric))}"
    return _fall(voice, finding.key, f"in {voice.period_name(since)}", measure, was, now)


def loses(voice: Speaker, metric: str, key: Key) -> str:
    """Say that the key's model does worse than the one that it is compared with."""
    label, whom = inline(voice.label(metric)), other_model(voice, key.versus)
    own, theirs = (voice.table.value(metric, key._replace(model=m, versus=None)) for m in key[:2])
    is_ranking = aspect(voice.metric(metric)) == "ranking"
    claim = "ranks worse than" if is_ranking else "is less accurate than"
    claim = joined(claim, whom + voice.for_outcome(key), place(voice, key))
    if own is None or theirs is None:
        return claim
    if is_ranking or voice.metric(metric).ideal == "higher" or theirs <= 0:
        return f"{claim}, with the {label} at {' against '.join(plainly.decimals(own, theirs))}"
    return f"{claim}, with its {label} {plainly.share(own / theirs - 1)} higher"


def _loses(voice: Speaker, finding: Finding) -> str:
    key, first = finding.key, voice.spec.primary_model
    if key.versus:
        rival = key.versus if key.model == first else key.model
        return loses(voice, finding.metric, key._replace(model=first, versus=rival))
    value = fixed(row_of(voice, finding).estimate or 0, 2)
    size = f"with the {inline(voice.label(finding.metric))} at {value}"
    return f"ranks worse than chance{voice.for_outcome(key)}, {size}"


CLAIMS: dict[Question, Callable[[Speaker, Finding], str]] = {
    "level": _gap,
    "level_gap": _gap,
    "onset": _gap,
    "level_by_exposure": _weighted_gap,
    "level_across_periods": _weighted_gap,
    "search_gap": _search_gap,
    "levels_differ": _levels_differ,
    "slope": lambda voice, finding: slope(voice, finding.key),
    "ranking_fell": lambda voice, finding: ranking_fell(voice, finding.key),
    "ranking_changed": _ranking_changed,
    "ranking": _loses,
    "score": _loses,
}
