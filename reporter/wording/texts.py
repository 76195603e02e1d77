"""The step from the analysis's codes to the texts that results.json and the API give."""

from dataclasses import replace

from reporter.results.assessment import Assessment
from reporter.results.conclusions import Doubt, Verdict
from reporter.spec.model import Spec
from reporter.wording import criteria


def worded(assessment: Assessment) -> Assessment:
    """The assessment with a text for each code. What has its text already is left alone."""

    def verdicts(own: tuple[Verdict, ...], spec: Spec) -> tuple[Verdict, ...]:
        return tuple(verdict(each, spec) for each in own)

    def verdict(own: Verdict, spec: Spec) -> Verdict:
        criterion, metric = (
            spec.criteria[own.criterion - 1],
            assessment.table.metrics[own.row.metric],
        )
        return own._replace(
            requirement=own.requirement
            or criteria.requirement(criterion, metric, first_model=spec.primary_model),
            note=criteria.note(own.note) if isinstance(own.note, Doubt) else own.note,
        )

    return replace(assessment, criteria=verdicts(assessment.criteria, assessment.spec))
