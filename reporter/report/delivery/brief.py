"""Page one on its own, for an email's body and a notebook."""

from reporter.report.render.templating import Templates, common_context
from reporter.report.sections.front.summary import in_words
from reporter.report.view import ReportView
from reporter.results.assessment import Assessment


def brief(assessment: Assessment, template: str) -> str:
    page_one = in_words(ReportView(assessment))
    return Templates().render(template, **common_context(assessment), summary=page_one)
