"""What the results show on each question that a report speaks to, from what matters most.

A direction is claimed only where the whole interval shows it. These are drawn from the table as it
is shown, so that a finding gives back nothing that is withheld.
"""

from collections.abc import Iterator
from math import erfc, sqrt
from statistics import NormalDist

from reporter.analysis.metrics import definitions
from reporter.analysis.verdicts.criteria import is_sparse
from reporter.results.assessment import Assessment, Subject
from reporter.results.conclusions import CONCERNS, Answer, Concern, Finding, Question, lights
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.review import Period, Review
from reporter.results.table import Row, Table
from reporter.spec.model import REFERENCE, TREAT_ALL
from reporter.spec.outcome import Target
from reporter.stats.inference.intervals import ALPHA

_STRONG_P = 0.001
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


def find(subject: Subject, table: Table) -> tuple[Finding, ...]:
    """List the findings, with those against the first model first: by evidence, then by size."""
    finder = _Finder(subject, table)
    found = [finding for target in subject.spec.targets for finding in finder.of(target)]
    if isinstance(subject, Assessment) and subject.review:
        found += finder.over_time(subject.review)
    return tuple(sorted(found, key=lambda f: (CONCERNS.index(f.concern), -f.size)))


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
    return erfc(_Z * abs(estimate - mark) / reach / sqrt(2)) if reach else 0.0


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
    for number, row in {verdict.criterion: verdict.row for verdict in now.criteria}.items():
        if earlier.get(number, own[number]) != own[number]:
            yield Finding(
                "verdict_changed",
                row.key.pool,
                row.metric,
                "changed",
                since=before.name,
                criterion=number,
            )


def _apart(first: float | None, second: float | None) -> float:
    """Give two numbers' difference as a share of the larger, so that twice is as far as half."""
    if first is None or second is None or first == second:
        return 0.0
    return abs(first - second) / max(abs(first), abs(second))


def _without_concern(finding: Finding) -> Finding:
    return finding._replace(concern="none", size=0.0)


class _Finder:
    def __init__(self, subject: Subject, table: Table) -> None:
        self.subject, self.spec, self.table = subject, subject.spec, table

    def of(self, target: Target) -> Iterator[Finding]:
        forecasts = [Key(model, None, target) for model in self.spec.rankers_of(target.event)]
        calibrated = [key for key in forecasts if key.model not in self.spec.scores]
        if target.horizon != self.spec.horizon:
            yield from map(self._earlier_level, calibrated[:1])
            return
        for key in calibrated:
            yield self._level(key)
            yield from self._slope(key)
        for key in calibrated[:1]:
            if row := self.table.find(Role.RATIO_BY_STAKE, key):
                # It adds a concern only where the count does not show the same.
                gap = self._other_level("level_by_exposure", row)
                yield _without_concern(gap) if gap.answer == self._level(key).answer else gap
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

    def _weighed(self, finding: Finding, p: float, size: float, least: float = 0) -> Finding:
        """In a large cohort the least gap is beyond chance: below `least` it is never strong."""
        if not finding.is_shown or p >= ALPHA:
            return finding
        concern: Concern = "strong" if p < _STRONG_P and size >= least else "some"
        return finding._replace(concern=concern, size=size)

    def _gap(self, question: Question, key: Key, tries: int, least_p: float = 0) -> Finding:
        """Judge a gap by the ratio or, where there is none, by the residual."""
        row, mark = self.table.get(Role.RATIO, key), 1
        if row.estimate is None:
            row, mark = self.table.get(Role.RESIDUAL, key), 0
        gap = self._finding(question, row, mark, self.spec.is_probability)
        size = _apart(*(self.table.value(role, key) for role in (Role.OBSERVED, Role.PREDICTED)))
        p = max(tries * implied_p(row, mark, is_ratio=bool(mark)), least_p)
        return self._weighed(gap, p, size, self.spec.caveats.material_gap)

    def _of_first_model(self, finding: Finding) -> Finding:
        """A challenger's own faults are no mark against the model under validation."""
        is_first = finding.key.model == self.spec.primary_model
        return finding if is_first else _without_concern(finding)

    def _level(self, key: Key, tries: int = 1) -> Finding:
        return self._of_first_model(self._gap("level", key, tries))

    def _other_level(self, question: Question, row: Row) -> Finding:
        """Judge a ratio that is weighted or pooled."""
        p, size = implied_p(row, 1, is_ratio=True), _apart(row.estimate, 1)
        gap = self._finding(question, row, 1)
        return self._of_first_model(self._weighed(gap, p, size, self.spec.caveats.material_gap))

    def _earlier_level(self, key: Key) -> Finding:
        """Judge an earlier horizon, which adds a concern only if the last does not show it."""
        level = self._level(key, len(self.spec.targets))
        last = self._level(key._replace(target=Target(key.event, self.spec.horizon)))
        return _without_concern(level) if level.answer == last.answer else level

    def _slope(self, key: Key) -> Iterator[Finding]:
        if row := self.table.find(Role.SLOPE, key):
            slope, least = self._finding("slope", row, 1), self.spec.caveats.material_gap
            weighed = self._weighed(slope, implied_p(row, 1), _apart(row.estimate, 1), least)
            yield self._of_first_model(weighed)

    def _subgroup(self, pool: Key, name: str) -> Iterator[Finding]:
        """Whether the levels differ, and each level whose gap is beyond chance among them."""
        test = self.table.get(Role.LEVELS_DIFFER, pool._replace(subgroup=name))
        p = 1.0 if test.estimate is None else test.estimate
        levels = self.subject.levels(name, pool)
        if p < ALPHA:
            # A level's evidence is no stronger than the test's: it may only share the overall gap.
            gaps = [self._gap("level_gap", key, len(levels), p) for key in levels]
        else:
            gaps = list(self._lone_gaps(pool, levels))
        gaps = [gap for gap in gaps if gap.concern != "none"]
        yield from map(self._of_first_model, gaps)
        size = max((gap.size for gap in gaps), default=0.0)
        least = self.spec.caveats.material_gap
        yield self._of_first_model(self._test("levels_differ", test, size, least))

    def _test(self, question: Question, row: Row, size: float, least: float = 0) -> Finding:
        """Judge a p-value, whose answer is `below` if it is under the significance level."""
        if row.estimate is None:
            return Finding(question, row.key, row.metric, "no_estimate")
        answer: Answer = "below" if row.estimate < ALPHA else "undecided"
        return self._weighed(
            Finding(question, row.key, row.metric, answer), row.estimate, size, least
        )

    def _lone_gaps(self, pool: Key, levels: list[Key]) -> Iterator[Finding]:
        """A test of many levels can miss one that is far out. Such a level must stand apart from
        the whole cohort too, allowing for every level and event in the plan."""
        tries = len(self.spec.events) * sum(map(len, self.subject.protocol.levels.values()))
        if (overall := self.table.value(Role.RATIO, pool)) is not None:
            for key in levels:
                if tries * implied_p(self.table.get(Role.RATIO, key), overall, True) < ALPHA:
                    yield self._gap("level_gap", key, tries)

    def _comparisons(self, forecasts: list[Key], calibrated: list[Key]) -> Iterator[Finding]:
        first, ranking = self.spec.primary_model, self.table.metrics[Role.RANKING]
        row, chance = self.table.get(ranking, forecasts[0]), ranking.chance or 0
        own = self._finding("ranking", row, chance)
        if own.answer == "below":
            own = self._weighed(own, implied_p(row, chance), _apart(row.estimate, chance))
        yield self._of_first_model(own)
        if fell := self.table.find(Role.AUC_FELL, forecasts[0]):
            now = self.table.value(Role.RATING_AUC, fell.key)
            yield self._test("ranking_fell", fell, _apart(now, self.spec.initial_auc))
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
        is_better = (finding.answer == "above") == (self.table.metrics[metric].ideal == "higher")
        if (key.versus if is_better else key.model) == first:  # it is the one that loses
            own = self.table.value(metric, key._replace(versus=None)) or 0
            size = _apart(own, own - (row.estimate or 0))
            finding = self._weighed(finding, implied_p(row, 0), size)
        yield finding

    def _headline_score(self, lead: Key) -> str:
        """Choose the score to quote. That depends on the kind of outcome, not on who wins."""
        scores = [d.name for d in definitions(self.spec) if d.is_headline(self.spec)]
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
        names, metrics = [period.name for period in review.periods], self.table.metrics
        compared = (review.previous and review.previous.name, review.baseline)
        earlier = [
            period
            for period in reversed(review.periods[: names.index(review.reported)])
            if period.name in compared and period.has_outcomes
        ]
        if review.previous:
            yield from _changed_verdicts(review[review.reported], review.previous)
        for key in self.subject.forecasts:
            if key.model != self.spec.primary_model or key.horizon != self.spec.horizon:
                continue
            for period in earlier:
                yield from self._changes(key, period)
            pooled = (m for m in metrics.having(Role.POOLED) if m.summarises is metrics[Role.RATIO])
            if (metric := next(pooled, None)) and (row := self.table.find(metric, key)):
                yield self._other_level("level_across_periods", row)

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
            # A ratio counts against the model only if it has moved to where it is shown to be off.
            if change.is_shown and answer == (side(now, 1) if role is Role.RATIO else "below"):
                change = change._replace(concern="some", size=_apart(now.estimate, before.estimate))
            yield change
