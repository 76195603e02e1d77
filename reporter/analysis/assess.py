"""The whole analysis of a plan: results, verdicts, findings and caveats."""

import platform
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy
import scipy

from reporter.analysis.caveats import data_caveats
from reporter.analysis.characteristics import characteristics
from reporter.analysis.compute import compute
from reporter.analysis.computed import Computed
from reporter.analysis.cores import ONE_BLAS_THREAD, Progress
from reporter.analysis.criteria import judge, without_a_pass
from reporter.analysis.criterion_parts import span_of
from reporter.analysis.findings import find
from reporter.analysis.outcomes import kind_of
from reporter.analysis.outlook import prospects, unknowns
from reporter.analysis.privacy.census import census_of_predictions
from reporter.analysis.privacy.withhold import withheld_flow, withheld_sizes, withhold
from reporter.analysis.projection import assumed, cell_sizes, inflation_of, project
from reporter.analysis.rows import AnalysedRows
from reporter.analysis.search import search
from reporter.analysis.stability import Stability
from reporter.data.cohort import Accounting, Predictions
from reporter.results.assessment import Assessment, Flow, Projection, Subject
from reporter.results.table import Table
from reporter.version import VERSION


class Assessed(NamedTuple):
    assessment: Assessment  # with no findings yet
    computed: Computed
    is_blocked: bool


def versions() -> dict[str, str]:
    return {
        "reporter": VERSION,
        "python": platform.python_version(),
        "numpy": numpy.__version__,
        "scipy": scipy.__version__,
    }


def assess(subject: Subject, rows: AnalysedRows, progress: Progress | None = None) -> Assessment:
    """With small counts withheld, and all caveats but those from the history."""
    with ONE_BLAS_THREAD:
        return concluded(assess_fully(subject, rows, progress).assessment)


def concluded(assessment: Assessment) -> Assessment:
    return replace(assessment, findings=find(assessment, assessment.table))


def assess_fully(
    subject: Subject,
    rows: AnalysedRows,
    progress: Progress | None,
    stability: Stability | None = None,
) -> Assessed:
    spec, imputations = subject.spec, rows.imputations
    computed = compute(imputations, progress)
    computed.extend(stability.rows if stability else ())
    shown = whole = Assessment(
        **vars(subject),
        flow=_flow(rows.cohort.accounting),
        table=computed.table,
        series=tuple(computed.series),
        criteria=judge(subject, computed, lambda criterion: span_of(spec, criterion) != "across"),
        original_criteria=(),
        findings=(),
        caveats=(),
        characteristics=characteristics(imputations[0]),
        candidates=search(imputations),
        provenance={"data": asdict(rows.run), "versions": versions()},
    )
    if spec.privacy.withholds:
        secret, changes = (stability.secret, stability.changes_in_size()) if stability else ((), {})
        shown = withhold(whole, imputations, secret, changes)
    caveats, blocks = data_caveats(whole, shown, computed, imputations[0])
    criteria = tuple(
        without_a_pass(verdict) if any(block(verdict.row.key) for block in blocks) else verdict
        for verdict in shown.criteria
    )
    return Assessed(replace(shown, criteria=criteria, caveats=caveats), computed, bool(blocks))


def project_plan(subject: Subject, predictions: Predictions) -> Projection:
    spec, protocol, predictions = subject.spec, subject.protocol, predictions.imputation(0)
    sizes, flow = cell_sizes(spec, protocol, predictions), _flow(predictions.accounting)
    if spec.privacy.withholds:
        sizes = withheld_sizes(
            subject, sizes, census_of_predictions(spec, protocol, predictions), {}
        )
        flow = withheld_flow(spec, flow)
    projection = projection_of(subject, flow, sizes, inflation_of(spec, predictions))
    return replace(projection, prospects=prospects(subject, predictions))


def projection_of(
    subject: Subject, flow: Flow, sizes: Table, inflation: float | None = None
) -> Projection:
    kind = kind_of(subject.spec)
    return Projection(
        subject.spec,
        subject.plan,
        subject.lock,
        subject.status,
        flow=flow,
        table=project(kind, sizes, inflation or inflation_of(subject.spec, None)),
        assumption=assumed(subject.spec),
        unknowns=tuple(unknowns(subject.spec)),
    )


def _flow(rows: Accounting) -> Flow:
    return Flow(
        rows.received, dict(rows.excluded), rows.analysed, rows.unmatched_outcomes, rows.notes
    )
