"""The step from the analysis's codes to the texts that results.json and the API give."""

from dataclasses import replace
from typing import Any, TypeVar

from reporter.results.assessment import Assessment, Obstacle, Projection
from reporter.results.candidates import Candidate
from reporter.results.conclusions import Doubt, Verdict
from reporter.results.table import Row, Table
from reporter.spec.model import Spec
from reporter.wording.caveats import condition, reworded
from reporter.wording.criteria import requirement
from reporter.wording.profiles import VOCABULARIES
from reporter.wording.projections import OBSTACLES
from reporter.wording.voice import Voice

_Worded = TypeVar("_Worded", Assessment, Projection)
_DOUBTS = {
    Doubt.NO_INTERVAL: "There is no interval to judge by",
    Doubt.NOT_REJECTED: "A test that fails to reject does not show that the model is right",
    Doubt.NO_UPPER_LIMIT: "The largest amounts are too extreme for an upper limit",
    Doubt.NO_EVENTS: "With no events, a prediction cannot be shown to be too low",
    Doubt.MANY_PARTS: "Outside the range, but by no more than chance gives among so many parts",
    Doubt.BLOCKED: "A main caveat puts these numbers in doubt",
    Doubt.TOO_FEW: "Too few cases or events for this interval to be trusted",
}
# By kind first, since codes of two kinds may be spelt alike.
_TEXTS: dict[type, dict[Any, str]] = {Doubt: _DOUBTS, Obstacle: OBSTACLES}


class _Literal(Voice[Assessment]):
    """The voice of results.json, which keeps the spec's own names."""

    def name(self, name: str, level: str | None = None) -> str:
        return name if level is None else level


def text_of(code: str | None) -> str | None:
    """Word a reason, a doubt or an obstacle. What is text already stays as it is."""
    return _TEXTS[type(code)][code] if type(code) in _TEXTS else code


def worded(subject: _Worded) -> _Worded:
    """Give a text to each code in an assessment or a projection. Doing so twice changes nothing."""
    if isinstance(subject, Projection):
        prospects = tuple(p._replace(reason=text_of(p.reason)) for p in subject.prospects)
        return replace(subject, table=_table(subject.table), prospects=prospects)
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
    return tuple(
        v._replace(
            requirement=v.requirement or requirement(voice, spec.criteria[v.criterion - 1], spec),
            row=_row(v.row),
            note=text_of(v.note),
        )
        for v in verdicts
    )


def _candidate(voice: _Literal, found: Candidate) -> Candidate:
    inside, outside = (s._replace(ratio=_row(s.ratio)) for s in (found.inside, found.outside))
    conditions = tuple(condition(voice, clause) for clause in found.rule)
    return found._replace(inside=inside, outside=outside, conditions=conditions)
