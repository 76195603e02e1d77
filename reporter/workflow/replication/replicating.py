"""Writing the folder from which a reviewer recomputes page one in R."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from reporter.analysis.periods.single import PeriodAnalysis
from reporter.analysis.rows import AnalysedRows
from reporter.data.reading import PeriodReader, Source, read_cohort
from reporter.errors import InputError
from reporter.files import AnyPath, check_is_folder, file_errors
from reporter.protocol.comparing import spec_changes
from reporter.results.assessment import Assessment, Subject
from reporter.spec.loader import restated
from reporter.spec.model import Spec
from reporter.workflow.analysing import analyse
from reporter.workflow.output.overwriting import check_file, loose_files, write_loose
from reporter.workflow.output.publishing import Written
from reporter.workflow.plan.study import SpecSource, open_study
from reporter.workflow.replication.claims import claims_csv
from reporter.workflow.replication.columns import columns_csv, rows_csv

ROWS, COLUMNS, OURS, SCRIPT = NAMES = "rows.csv", "columns.csv", "ours.csv", "check.R"


@file_errors()
def replicate(
    spec: SpecSource,
    path: AnyPath,
    data: Source | None = None,
    *,
    outcomes: Source | None = None,
    period: str | None = None,
    exploratory: bool = False,
) -> Written:
    """Write the analysed rows, our results and `check.R` into the folder `path`.

    The script recomputes page one with R's own packages. The lock applies as it does to `analyse`.
    The folder holds every row, though no id, and `privacy.min_cell` withholds nothing from it.
    """
    folder, (spec, _) = Path(path), open_study(spec, data, outcomes)
    _check_folder(spec, folder)

    def analysed(own: Spec) -> Assessment:
        return analyse(own, data, outcomes=outcomes, period=period, exploratory=exploratory)

    assessment = analysed(spec)
    if spec.privacy.withholds:  # rounded numbers would hide a disagreement
        privacy = spec.privacy.model_copy(update={"min_cell": 0})
        assessment = analysed(spec.model_copy(update={"privacy": privacy}))
    periods = list(_rows_again(assessment, spec, data, outcomes))
    content = {
        ROWS: rows_csv(periods),
        COLUMNS: columns_csv(assessment, periods[-1]),
        OURS: claims_csv(assessment),
        SCRIPT: (files(__package__) / SCRIPT).read_bytes(),
    }
    write_loose(folder, content, None)
    warning = (
        f"{folder} holds a row for every case, without ids, and no count is withheld. Guard it as "
        "you do the data. `reporter pack` and `reporter email` never include it."
    )
    return Written(tuple(folder / name for name in content), (warning,))


def _check_folder(spec: Spec, folder: Path) -> None:
    """Keep the rows out of any folder that has another use, since that may be sent on whole."""
    check_is_folder(folder)
    is_used = folder.is_dir() and any(not each.name.startswith(".") for each in folder.iterdir())
    if is_used and not loose_files(folder).keys() & set(NAMES):
        raise InputError(
            f"{folder} has other files, and a replication holds the rows of your data. Give it a "
            "folder of its own with -o."
        )
    for name in NAMES:
        check_file(spec, folder / name)


def _rows_again(
    assessment: Assessment, spec: Spec, data: Source | None, outcomes: Source | None
) -> Iterator[AnalysedRows]:
    """Read the rows behind an assessment: of each period up to the reported one, if it has any."""
    plan, review = assessment.plan, assessment.review
    if spec_changes(plan, spec):  # an old review is rebuilt under the plan of its time
        spec = restated(plan.spec(spec))
    if review:
        reader = PeriodReader(plan.reading(spec), data, outcomes, is_blind=False)
        periods = review.so_far
        subject = Subject(assessment.spec, plan, assessment.lock, assessment.status)
        analysis = PeriodAnalysis(subject, spec, [p.name for p in periods], reader.cohort, {})
        if spec.update:
            analysis.sketches = list(map(analysis.sketch, range(len(periods))))
        read = [(analysis.rows(number), each.run) for number, each in enumerate(periods)]
    else:
        cohort = read_cohort(plan.reading(spec), data, outcomes)
        read = [(AnalysedRows(spec, assessment.protocol, cohort), assessment.run)]
    for rows, run in read:
        if rows is None or rows.run != run:
            raise InputError("The data changed while they were being read. Try again.")
        yield rows
