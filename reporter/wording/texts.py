"""The step from the analysis's codes to the texts that results.json and the API give."""

from dataclasses import replace
from functools import cache

from reporter.results.assessment import Assessment, Projection
from reporter.results.candidates import Candidate
from reporter.results.conclusions import Verdict
from reporter.results.table import Row, Table
from reporter.spec.model import Spec
from reporter.wording.caveats import reworded
from reporter.wording.criteria import requirement
from reporter.wording.profiles import VOCABULARIES
from reporter.wording.reasons import text_of
from reporter.wording.search import condition
from reporter.wording.voice import Voice


class _Literal(Voice[Assessment]):
    """The voice of results.json, which keeps the spec's own names."""

    cluster_word = None

    def name(self, name: str, level: str | None = None) -> str:
        return name if level is None else level

    def variable(self, name: str | None) -> str:
        return str(name)


def worded_plan(plan: Projection) -> Projection:
    """Give a text to each code in a projection."""
    prospects = tuple(each._replace(reason=text_of(each.reason)) for each in plan.prospects)
    return replace(plan, table=_table(plan.table), prospects=prospects)


def worded(subject: Assessment) -> Assessment:
    """Give a text to each code in an assessment. Doing so twice changes nothing."""
    voice, plain, review = _Literal(subject), _Literal(subject), subject.review
    plain.words = VOCABULARIES["general"]  # a stored requirement reads alike under every profile
    if review:
        periods = tuple(
            p._replace(table=_table(p.table), criteria=_verdicts(plain, p.criteria, subject.spec))
            for p in review.periods
        )
        review = replace(review, periods=periods)
    original = subject.original_criteria
    return replace(
        subject,
        table=_table(subject.table),
        criteria=_verdicts(plain, subject.criteria, subject.spec),
        original_criteria=original and _verdicts(plain, original, subject.original_spec),
        caveats=tuple(reworded(voice, caveat) for caveat in subject.caveats),
        candidates=tuple(_candidate(voice, candidate) for candidate in subject.candidates),
        review=review,
    )


def _row(row: Row) -> Row:
    return row._replace(reason=text_of(row.reason)) if row.reason else row


def _table(table: Table) -> Table:
    return Table(table.metrics, map(_row, table))


def _verdicts(voice: _Literal, verdicts: tuple[Verdict, ...], spec: Spec) -> tuple[Verdict, ...]:
    asked_by = cache(lambda number: requirement(voice, spec.criteria[number - 1], spec))

    def in_words(verdict: Verdict) -> Verdict:
        verdict = verdict._replace(row=_row(verdict.row), note=text_of(verdict.note))
        if verdict.criterion > len(spec.criteria):  # it was dropped
            return verdict
        criterion = spec.criteria[verdict.criterion - 1]
        asked = verdict.requirement or asked_by(verdict.criterion)
        return verdict._replace(requirement=asked, name=criterion.name, source=criterion.source)

    return tuple(map(in_words, verdicts))


def _candidate(voice: _Literal, found: Candidate) -> Candidate:
    inside, outside = (s._replace(ratio=_row(s.ratio)) for s in (found.inside, found.outside))
    conditions = tuple(condition(voice, clause) for clause in found.rule)
    return found._replace(inside=inside, outside=outside, conditions=conditions)
