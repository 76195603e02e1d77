"""What the results show on each question that a report speaks to, from what matters most.

A direction is claimed only where the whole interval shows it. These are drawn from the table as it
is shown, so that a finding gives back nothing that is withheld. All the questions that could count
against the first model share one significance level.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import erfc, hypot, sqrt
from typing import NamedTuple

import numpy as np

from reporter.analysis.metrics import definitions
from reporter.analysis.metrics.subgroups import heterogeneity_p
from reporter.analysis.verdicts.criteria import is_sparse
from reporter.analysis.verdicts.onsets import LOOKS_ALPHA, Look, onsets
from reporter.results.assessment import Assessment
from reporter.results.candidates import Candidate
from reporter.results.conclusions import (
    PASSING,
    Answer,
    Concern,
    Finding,
    Question,
    Verdict,
    binding,
    lights,
)
from reporter.results.impact import aspect, impact, mean_outcome, share_of
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.review import Period, Review
from reporter.results.table import Row, Table
from reporter.spec.model import REFERENCE, TREAT_ALL, Spec
from reporter.spec.outcome import Target
from reporter.stats.inference.intervals import ALPHA, Z
from reporter.stats.inference.testing import weighted_holm

_STRONG_P, _MANY_EVENTS = 0.001, 20
# What the findings leave of ALPHA to each main caveat that has a test of its own.
CAVEAT_ALPHA = 0.005
# The tests of one topic share its weight equally.
_WEIGHTS = {"level": 4, "levels_differ": 3, "slope": 2, "level_gap": 1, "other": 2}
_GAPS = ("level", "level_gap")


class _Charge(NamedTuple):
    """A test that could count against the model, with the findings that stand or fall by it."""

    topic: str
    p: float
    findings: list[Finding]


def find(subject: Assessment, table: Table) -> tuple[Finding, ...]:
    """List the findings: the material faults, the minor ones, and the rest; each by its impact."""
    spec, review, finder = subject.spec, subject.review, _Finder(subject, table)
    found = [finding for target in spec.targets for finding in finder.of(target)]
    found += finder.over_time(review) if review else ()
    histories = finder.histories(review) if review else {}
    reserved = CAVEAT_ALPHA * (2 if spec.search else 1) + (LOOKS_ALPHA if histories else 0)
    upheld = _upheld(finder.charges, ALPHA - reserved)
    overall = {(f.key.event, f.answer): f for f in found if f in upheld and finder.is_overall(f)}

    def allowed(finding: Finding) -> Finding:
        same = overall.get((finding.key.event, finding.answer))
        repeats = same and not finder.is_overall(finding)
        if finding.question == "level_changed":  # only a move to where the ratio is shown to be off
            is_minor = same and not finder.tolerated(same).is_material
            finding = finding._replace(concern="minor") if is_minor else finding
            return finding if repeats else _without_concern(finding)
        if finding.concern != "none" and finding not in upheld:
            return _without_concern(finding)._replace(answer="undecided", among_many=True)
        if finding.question in ("level", "level_by_exposure") and repeats:
            return _without_concern(finding)
        return finding

    kept = [f for f in map(allowed, found) if f.question != "level_gap" or f.is_shown]
    gaps = {(f.key, f.answer) for f in kept if f.question in _GAPS and f.concern != "none"}
    kept = list(map(finder.tolerated, [*kept, *finder.searched(), *onsets(histories, gaps)]))
    return tuple(
        sorted((finder.as_its_levels(f, kept) for f in kept), key=lambda f: finder.rank(f, kept))
    )


def stands_apart(spec: Spec, found: Candidate) -> bool:
    """Tell whether a group that the search confirmed is sure enough for page one."""
    inside, outside = found.inside.ratio, found.outside.ratio
    # The direction was chosen on other rows, so the test is one-sided. A side with no ratio had
    # outcomes where none were predicted.
    least = 2 * CAVEAT_ALPHA / len(spec.events)
    return None in (inside.estimate, outside.estimate) or apart_p(inside, outside) < least


def _upheld(charges: list[_Charge], alpha: float) -> set[Finding]:
    counts = Counter(charge.topic for charge in charges)
    weights = np.array([_WEIGHTS[charge.topic] / counts[charge.topic] for charge in charges])
    adjusted = weighted_holm(np.array([charge.p for charge in charges]), weights)
    standing = (charge for charge, p in zip(charges, adjusted, strict=True) if p < alpha)
    return {finding for charge in standing for finding in charge.findings}


def side(row: Row, mark: float) -> Answer:
    if row.estimate is None:
        return "no_estimate"
    if row.lower is None:
        return "no_interval"
    if row.lower > mark:
        return "above"
    return "below" if row.upper is not None and row.upper < mark else "undecided"


def implied_p(row: Row, mark: float, is_ratio: bool = False) -> float:
    """The two-sided p-value against `mark` that the nearer limit of the row's interval implies.

    A ratio is taken on the square-root scale, where a count's spread does not grow with its mean.
    """
    limit = {"above": row.lower, "below": row.upper}.get(side(row, mark))
    if limit is None or row.estimate is None:
        return 1.0
    estimate = row.estimate
    if is_ratio and min(estimate, limit, mark) >= 0:
        estimate, limit, mark = sqrt(estimate), sqrt(limit), sqrt(mark)
    reach = abs(estimate - limit)
    return erfc(Z * abs(estimate - mark) / reach / sqrt(2)) if reach else 0.0


def apart_p(first: Row, second: Row) -> float:
    """Give the two-sided p-value that the facing limits of two independent estimates imply."""
    low, high = sorted((first, second), key=lambda row: row.estimate or 0)
    if low.estimate is None or high.estimate is None or low.upper is None or high.lower is None:
        return 1.0
    reach = hypot(low.upper - low.estimate, high.estimate - high.lower)
    return erfc(Z * (high.estimate - low.estimate) / reach / sqrt(2)) if reach else 0.0


def _beside(now: Row, before: Row) -> Answer:
    """Periods may share cases. Intervals that do not overlap show a change however they do."""
    if now.estimate is None or before.estimate is None:
        return "no_estimate"
    if now.lower is None or before.lower is None:
        return "no_interval"
    if before.upper is not None and now.lower > before.upper:
        return "above"
    return "below" if now.upper is not None and now.upper < before.lower else "undecided"


def _changed_verdicts(now: Period, before: Period) -> Iterator[Finding]:
    earlier, own = lights(before.criteria), lights(now.criteria)
    for number, row in {
        verdict.criterion: verdict.row for verdict in binding(now.criteria)
    }.items():
        if earlier.get(number, own[number]) != own[number]:
            yield Finding(
                "verdict_changed",
                row.key.pool,
                row.metric,
                "changed",
                since=before.name,
                criterion=number,
            )


def _apart(first: float | None, second: float | None, origin: float = 0) -> float:
    """Give two numbers' difference as a share of the larger, so that twice is as far as half."""
    if first is None or second is None or first == second:
        return 0.0
    return abs(first - second) / max(abs(first - origin), abs(second - origin))


def _gaps_within(subgroup: Key, findings: Sequence[Finding]) -> list[Finding]:
    gaps = (finding for finding in findings if finding.question == "level_gap")
    return [gap for gap in gaps if gap.key._replace(level=None) == subgroup]


def _without_concern(finding: Finding) -> Finding:
    return finding._replace(concern="none", size=0.0)


class _Finder:
    def __init__(self, subject: Assessment, table: Table) -> None:
        self.subject, self.spec, self.table = replace(subject, table=table), subject.spec, table
        self.charges: list[_Charge] = []

    def is_overall(self, finding: Finding) -> bool:
        return finding.question == "level" and finding.key.horizon == self.spec.horizon

    def tolerated(self, finding: Finding) -> Finding:
        """Make a fault minor if the plan judges it, and has room for it."""
        if not finding.is_material or finding.question == "search_gap":
            return finding
        metrics, planned = self.table.metrics, binding(self.subject.criteria)
        levels = (v for v in planned if aspect(metrics[v.row.metric]) == "level")
        is_judged = any(verdict.row.key == finding.key for verdict in levels)

        def judges(verdict: Verdict) -> bool:
            metric, key = metrics[verdict.row.metric], verdict.row.key
            is_test, is_here = metric.unit == "p_value", key == finding.key
            if not aspect(metric) == aspect(metrics[finding.metric]) == "level":
                return is_here and metric.name == finding.metric
            if is_test:  # it is one-sided
                return is_here and finding.answer == "above"
            # The whole cohort's gap is a mean of its parts', so limits on all of those bound it.
            return is_here or (not is_judged and key.pool == finding.key and not key.versus)

        def accepts(verdict: Verdict) -> bool:
            low, high = self.spec.criteria[verdict.criterion - 1].limits
            if verdict.verdict != "inconclusive" or (value := verdict.row.estimate) is None:
                return verdict.verdict in PASSING
            return (low is None or low <= value) and (high is None or value <= high)

        verdicts = list(filter(judges, planned))
        is_accepted = verdicts and all(map(accepts, verdicts))
        return finding._replace(concern="minor") if is_accepted else finding

    def as_its_levels(self, finding: Finding, others: Sequence[Finding]) -> Finding:
        """That levels differ is minor, if the gaps that make them differ are."""
        if finding.question != "levels_differ" or not finding.is_material:
            return finding
        gaps = _gaps_within(finding.key, others)
        if not gaps:
            levels = self.subject.levels(str(finding.key.subgroup), finding.key)
            as_gaps = (self._gap("level_gap", key)[0]._replace(concern="some") for key in levels)
            gaps = list(map(self.tolerated, as_gaps))
        is_material = any(gap.is_material for gap in gaps)
        return finding if is_material else finding._replace(concern="minor")

    def rank(self, finding: Finding, others: Sequence[Finding]) -> tuple[int, float]:
        """Order by tier and then by impact. That another model is better is not a gap."""
        if finding.concern == "none":
            return 3, 0.0
        size = impact(self.subject, finding.metric, finding.key)
        if finding.question == "level":
            size -= max((self._excess(gap, finding) for gap in others), default=0)
        if finding.question == "levels_differ":
            size = self._between_levels(finding.key) / 2
        if finding.question == "search_gap":
            found = self.subject.candidate(finding.key)
            ratio, share = found.inside.ratio.estimate or 0, found.share
            size = abs(ratio - 1) * share * mean_outcome(self.table, finding.key)
        is_of_a_rival = finding.key.versus not in (None, REFERENCE)
        return int(is_of_a_rival) if finding.is_material else 2, -size

    def _excess(self, gap: Finding, overall: Finding) -> float:
        """The part of the overall gap that would go, were a level like the rest of the cohort."""
        is_alike = (gap.key.pool, gap.answer) == (overall.key, overall.answer)
        if not (gap.question == "level_gap" and gap.is_material and is_alike):
            return 0.0
        own, whole = (self.table.value(Role.PREDICTED, f.key) or 0 for f in (gap, overall))
        share = share_of(self.table, gap.key) * own / whole if whole else 0
        own, whole = (impact(self.subject, f.metric, f.key) for f in (gap, overall))
        return min(max(own - share * whole, 0) / (1 - share), whole) if share < 1 else 0.0

    def _between_levels(self, key: Key) -> float:
        """The mean distance of a subgroup's residuals from the whole cohort's."""
        table, levels = self.table, self.subject.levels(str(key.subgroup), key)
        overall = table.value(Role.RESIDUAL, key.pool) or 0
        known = ((share_of(table, level), table.value(Role.RESIDUAL, level)) for level in levels)
        return sum(share * abs(own - overall) for share, own in known if own is not None)

    def searched(self) -> Iterator[Finding]:
        for found in self.subject.candidates:
            row = found.inside.ratio
            if found.is_confirmed and stands_apart(self.spec, found):
                gap = Finding("search_gap", row.key.pool, row.metric, side(row, 1))
                gap = self._weighed(gap, implied_p(row, 1, is_ratio=True), _apart(row.estimate, 1))
                yield from [gap] if gap.is_shown else ()

    def of(self, target: Target) -> Iterator[Finding]:
        forecasts = [Key(model, None, target) for model in self.spec.rankers_of(target.event)]
        calibrated = [key for key in forecasts if key.model not in self.spec.scores]
        if target.horizon != self.spec.horizon:
            yield from (self._charged("other", *self._gap("level", key)) for key in calibrated[:1])
            return
        for key in calibrated:
            yield self._charged("level", *self._gap("level", key))
            yield from self._slope(key)
        for key in calibrated[:1]:
            if row := self.table.find(Role.RATIO_BY_STAKE, key):
                yield self._other_level("level_by_exposure", row)
            for name in self.subject.protocol.levels:
                yield from self._subgroup(key, name)
        yield from self._comparisons(forecasts, calibrated)
        for key in calibrated[:1]:
            yield from self._benefits(key)

    def _finding(
        self, question: Question, row: Row, mark: float, holds_when_sparse: bool = False
    ) -> Finding:
        answer, sparse = side(row, mark), is_sparse(self.spec, self.table, row.key)
        if answer in ("above", "below") and sparse and not holds_when_sparse:
            answer = "too_few"
        return Finding(question, row.key, row.metric, answer, sparse)

    def _weighed(self, finding: Finding, p: float, size: float) -> Finding:
        """In a large cohort the least gap is beyond chance: under `material_gap` it is minor."""
        if not finding.is_shown or p >= ALPHA:
            return finding
        concern: Concern = "strong" if p < _STRONG_P else "some"
        # A model that a simple rule beats is at fault, by however little.
        if size < self.spec.caveats.material_gap and finding.key.versus != REFERENCE:
            concern = "minor"
        return finding._replace(concern=concern, size=size)

    def _charged(self, topic: str, finding: Finding, p: float, *followers: Finding) -> Finding:
        """Count a test among those made. A challenger's own faults are no mark against the model
        under validation."""
        if self.spec.primary_model not in (finding.key.model, finding.key.versus):
            return _without_concern(finding)
        if finding.answer not in ("no_estimate", "no_interval", "too_few"):
            self.charges.append(_Charge(topic, p, [finding, *followers]))
        return finding

    def _gap(
        self, question: Question, key: Key, tries: int = 1, least_p: float = 0
    ) -> tuple[Finding, float]:
        """Judge a gap by the ratio or, where there is none, by the residual. Give its p too."""
        row, mark = self.table.get(Role.RATIO, key), 1
        if row.estimate is None:
            row, mark = self.table.get(Role.RESIDUAL, key), 0
        gap = self._finding(question, row, mark, self.spec.is_probability)
        size = _apart(self.table.value(Role.OBSERVED, key), self.table.value(Role.PREDICTED, key))
        p = max(tries * implied_p(row, mark, is_ratio=bool(mark)), least_p, self._cycle_p(key))
        return self._weighed(gap, p, size), p

    def _cycle_p(self, key: Key) -> float:
        """Where defaults move together, a gap is no surer than the one-factor test makes it."""
        if (upper := self.table.value("one_factor_p", key)) is None:
            return 0.0
        # The lower tail leaves out the count that was seen, which matters unless there are many.
        is_many = (self.table.value(Role.EVENTS, key) or 0) >= _MANY_EVENTS
        return 2 * min(upper, 1 - upper if is_many else 0.5)

    def _off_one(self, topic: str, question: Question, row: Row, p: float) -> Finding:
        gap = self._finding(question, row, 1)
        return self._charged(topic, self._weighed(gap, p, _apart(row.estimate, 1)), p)

    def _other_level(self, question: Question, row: Row) -> Finding:
        """Judge a ratio that is weighted or pooled."""
        cycle_p = self._cycle_p(row.key) if question == "level_by_exposure" else 0
        return self._off_one("other", question, row, max(implied_p(row, 1, is_ratio=True), cycle_p))

    def _slope(self, key: Key) -> Iterator[Finding]:
        if row := self.table.find(Role.SLOPE, key):
            yield self._off_one("slope", "slope", row, implied_p(row, 1))

    def _subgroup(self, pool: Key, name: str) -> Iterator[Finding]:
        """Ask whether the levels differ, and which level's gap is beyond chance among them."""
        test = self.table.get(Role.LEVELS_DIFFER, pool._replace(subgroup=name))
        p = 1.0 if test.estimate is None else test.estimate
        levels = self.subject.levels(name, pool)
        lone = list(self._lone_gaps(pool, levels))
        # A level's evidence is no stronger than the test's: it may only share the overall gap.
        gaps = [self._gap("level_gap", key, len(levels), p)[0] for key in levels if p < ALPHA]
        by_key = {gap.key: gap for gap in (*(gap for gap, _ in lone), *gaps)}
        by_key = {key: gap for key, gap in by_key.items() if gap.concern != "none"}
        is_first = pool.model == self.spec.primary_model
        yield from (gap if is_first else _without_concern(gap) for gap in by_key.values())
        for gap, own in lone if is_first else ():
            self.charges.append(
                _Charge("level_gap", own, [by_key[gap.key]] if gap.key in by_key else [])
            )
        spread = self._between_levels(test.key) / (mean_outcome(self.table, pool) or 1)
        size = max((gap.size for gap in by_key.values()), default=min(spread, 1.0))
        differ = self._test("levels_differ", test, size)
        raw = self.table.value(heterogeneity_p, test.key)
        yield self._charged("levels_differ", differ, p if raw is None else min(raw, p), *gaps)

    def _test(self, question: Question, row: Row, size: float) -> Finding:
        """Judge a p-value, whose answer is `below` if it is under the significance level."""
        if row.estimate is None:
            return Finding(question, row.key, row.metric, "no_estimate")
        answer: Answer = "below" if row.estimate < ALPHA else "undecided"
        return self._weighed(Finding(question, row.key, row.metric, answer), row.estimate, size)

    def _lone_gaps(self, pool: Key, levels: list[Key]) -> Iterator[tuple[Finding, float]]:
        """Test each level alone, since a test of many can miss one that is far out. Such a level
        must stand apart from the whole cohort too."""
        if (overall := self.table.value(Role.RATIO, pool)) is not None:
            for key in levels:
                gap, p = self._gap("level_gap", key, len(levels))
                apart = implied_p(self.table.get(Role.RATIO, key), overall, is_ratio=True)
                yield gap if apart < ALPHA else _without_concern(gap), max(p / len(levels), apart)

    def _comparisons(self, forecasts: list[Key], calibrated: list[Key]) -> Iterator[Finding]:
        first, ranking = self.spec.primary_model, self.table.metrics[Role.RANKING]
        row, chance = self.table.get(ranking, forecasts[0]), ranking.chance or 0
        own = self._finding("ranking", row, chance)
        # A one-sided question counts only if its estimate is on the wrong side: it is conditional.
        if row.estimate is not None and row.estimate < chance:
            p = implied_p(row, chance)
            own = self._charged(
                "other", self._weighed(own, p, _apart(row.estimate, chance, chance)), p
            )
        yield own
        if fell := self.table.find(Role.AUC_FELL, forecasts[0]):
            now = self.table.value(Role.RATING_AUC, fell.key)
            test = self._test("ranking_fell", fell, _apart(now, self.spec.initial_auc, 0.5))
            p = 1 if fell.estimate is None else 2 * fell.estimate
            yield self._charged("other", test, p) if p < 1 else test
        score = self._headline_score(calibrated[0]) if calibrated else ""
        for key in forecasts:
            yield from self._difference("score", score, key._replace(versus=REFERENCE))
            yield from self._difference("score", score, key._replace(versus=first))
            if key.model != first:
                yield from self._difference("ranking", ranking.name, key._replace(versus=first))

    def _difference(self, question: Question, metric: str, key: Key) -> Iterator[Finding]:
        if not (row := self.table.find(metric, key)):
            return
        finding, first = self._finding(question, row, 0), self.spec.primary_model
        is_better = ((row.estimate or 0) > 0) == (self.table.metrics[metric].ideal == "higher")
        if (key.versus if is_better else key.model) == first:  # it is the one that loses
            own = self.table.value(metric, key._replace(versus=None)) or 0
            size = _apart(own, own - (row.estimate or 0), self.table.metrics[metric].chance or 0)
            p = implied_p(row, 0)
            finding = self._charged("other", self._weighed(finding, p, size), p)
        yield finding

    def _headline_score(self, lead: Key) -> str:
        """Choose the score to quote: the criteria's, or else the usual one for the outcome."""
        losses = [
            d for d in definitions(self.spec) if Role.SCORES in d.roles and d.ideal == "lower"
        ]
        scores = [d.name for d in losses if d.is_headline(self.spec)]
        scores += [d.name for c in self.spec.criteria[::-1] for d in losses if d.name == c.metric]
        return next(
            (s for s in reversed(scores) if self.table.value(s, lead) is not None), scores[0]
        )

    def _benefits(self, lead: Key) -> Iterator[Finding]:
        """At each threshold, whether the model beats both flagging all and flagging none."""
        for threshold in self.spec.thresholds_for(lead.target):
            keys = (lead._replace(threshold=threshold, versus=v) for v in (None, TREAT_ALL))
            yield min(
                (self._finding("benefit", self.table.get(Role.BENEFIT, key), 0) for key in keys),
                key=lambda finding: (finding.answer != "no_estimate", finding.answer == "above"),
            )

    def over_time(self, review: Review) -> Iterator[Finding]:
        """Compare with the period before and the baseline, against which a slow drift shows."""
        metrics = self.table.metrics
        if review.previous:
            yield from _changed_verdicts(review[review.reported], review.previous)
        for key in self.subject.forecasts:
            if key.model != self.spec.primary_model or key.horizon != self.spec.horizon:
                continue
            for period in review.compared:
                yield from self._changes(key, period)
            pooled = (m for m in metrics.having(Role.POOLED) if m.summarises is metrics[Role.RATIO])
            if (metric := next(pooled, None)) and (row := self.table.find(metric, key)):
                yield self._other_level("level_across_periods", row)

    def histories(self, review: Review) -> dict[Key, list[Look]]:
        """Look at the first model's gap in every group, in each period of its version so far."""
        first, own = self.spec.primary_model, {period.name for period in review.comparable}
        finders = {p.name: _Finder(self.subject, p.table) for p in review.earlier if p.name in own}
        if not finders or first in self.spec.scores:
            return {}
        finders[review.reported], keys = self, []
        for pool in self.subject.forecasts:
            if pool.model == first and pool.horizon == self.spec.horizon:
                levels = (self.subject.levels(name, pool) for name in self.subject.protocol.levels)
                bins = self.subject.bins(pool)
                keys += [pool, *(key for own in levels for key in own), *(bins if bins[1:] else ())]
        return {
            key: [Look(name, *finder._gap("onset", key)) for name, finder in finders.items()]
            for key in keys
        }

    def _changes(self, key: Key, period: Period) -> Iterator[Finding]:
        sparse = any(is_sparse(self.spec, table, key) for table in (self.table, period.table))
        asked: dict[Question, Role] = {"level_changed": Role.RATIO, "ranking_changed": Role.RANKING}
        for question, role in asked.items():
            if not (now := self.table.find(role, key)):
                continue
            before = period.table.get(role, key)
            answer = _beside(now, before)
            if sparse and answer in ("above", "below"):
                answer = "too_few"
            change = Finding(question, key, now.metric, answer, sparse, since=period.name)
            if change.is_shown and (role is Role.RATIO or answer == "below"):
                origin = self.table.metrics[role].chance or 0
                change = self._weighed(
                    change, apart_p(now, before), _apart(now.estimate, before.estimate, origin)
                )
            if role is Role.RANKING and (now.estimate or 0) < (before.estimate or 0):
                change = self._charged("other", change, apart_p(now, before))
            yield change
