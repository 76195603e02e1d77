"""Whether a report's numbers, verdicts and caveats are the ones that the data give."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from math import isclose
from os import PathLike
from pathlib import Path
from typing import Any, cast

from reporter.analysis.assess import assess
from reporter.analysis.review import Panel, review_periods
from reporter.analysis.revisions import Revision, Revisions
from reporter.analysis.rows import AnalysedRows
from reporter.data.cohort import Cohort, Predictions
from reporter.data.reading import Source, open_periods, read_cohort
from reporter.errors import InputError
from reporter.protocol.comparing import data_changes
from reporter.protocol.plan import Run
from reporter.results.assessment import Assessment, Subject
from reporter.results.table import NUMBERS, Row
from reporter.spec.loader import load_spec
from reporter.spec.model import Spec
from reporter.spec.published import lacks_ids
from reporter.version import VERSION
from reporter.wording.numbers import listed
from reporter.workflow.analysing import complete
from reporter.workflow.manifest import AS_BUILT
from reporter.workflow.opening import BuiltReport, Verification

# Two machines may round a logarithm differently, and a fit then stops a hair elsewhere.
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-7, 1e-12


def check_numbers(
    report: BuiltReport,
    data: Source,
    outcomes: Source | None,
    original: Path | None,
    outcome: Verification,
) -> None:
    stored = report.assessment
    beside = Path(data).parent if isinstance(data, str | PathLike) else None
    spec = _with_ids(report, original, beside)
    if outcomes is None and spec.data.outcomes and beside:
        is_folder = spec.periods and Path(cast(Path, data)).is_dir()
        outcomes = (
            (data if is_folder else beside) if spec.periods else beside / str(spec.data.outcomes)
        )
    faults: list[str] = []
    try:
        recompute = _periods_again if stored.review else _again
        fresh, rows = recompute(stored, spec, data, outcomes, faults)
    except InputError as error:
        if not faults:
            raise
        outcome.faults += [*faults, str(error)]
        return
    comparison = _Comparison(stored, fresh, Revisions(report.release, rows, fresh))
    faults += comparison.faults(is_same_release=report.release == VERSION)
    outcome.faults += faults
    outcome.unconfirmed += comparison.unconfirmed()
    if not faults and comparison.revised_rows:
        agreeing = f"{len(stored.table) - comparison.revised_rows:,} of {len(stored.table):,}"
        outcome.checked.append(f"The results were recomputed: {agreeing} agree in every part.")
    elif not faults:
        outcome.checked.append(
            f"All {len(list(stored.every_row())):,} results were recomputed and agree."
        )


def _again(
    stored: Assessment, spec: Spec, data: Source, outcomes: Source | None, faults: list[str]
) -> tuple[Assessment, AnalysedRows | None]:
    def read(like: Spec) -> Cohort:
        return read_cohort(like, data, outcomes)

    plan, cohort = stored.plan, read(stored.plan.reading(spec))
    changes = data_changes(plan, spec, Run(cohort.predictions.digests))
    faults += [f"not the data that were locked: {change}" for change in changes]
    if cohort.digest != stored.run.outcomes:
        faults.append("not the outcomes that the report was built on")
    rows = AnalysedRows(spec, plan.protocol, cohort)
    fresh = assess(Subject(stored.spec, plan, stored.lock, stored.status), rows)
    return complete(fresh, spec, read), rows


def _periods_again(
    stored: Assessment, spec: Spec, data: Source, outcomes: Source | None, faults: list[str]
) -> tuple[Assessment, AnalysedRows | None]:
    """Periods and outcomes that have come since the report are left aside."""
    assert stored.review is not None
    was, reader = stored.review, open_periods(spec, data, outcomes, is_blind=False)

    if absent := [period.name for period in was.periods if not reader.find(period.name)]:
        raise InputError(
            f"The report also rests on {listed(absent)}. Give --data the folder that holds the "
            "files of all its periods."
        )

    def read(name: str) -> Cohort | Predictions:
        return (reader.cohort if was[name].has_outcomes else reader.predictions)(reader.named(name))

    names = [period.name for period in was.periods]
    panel = Panel(names, was.baseline, reader.predictions(reader.named(was.baseline)), read)
    subject = Subject(stored.spec, stored.plan, stored.lock, stored.status)
    fresh = review_periods(subject, spec, panel, was.reported)
    assert fresh.review is not None
    for before, after in zip(was.periods, fresh.review.periods, strict=True):
        parts = ((tuple(each.table), each.criteria, each.series) for each in (before, after))
        if before.run != after.run:
            faults.append(f"not the data that period {before.name} was built on")
        elif not _agree(*parts):
            faults.append(f"the results of period {before.name} differ")
    return complete(fresh, spec, partial(read_cohort, data=data)), None


def _with_ids(report: BuiltReport, original: Path | None, data_folder: Path | None) -> Spec:
    """A report lists no ids. The hash of the id column shows whether these are the right ones."""
    spec = report.assessment.spec
    if not lacks_ids(spec):
        return spec
    name = report.manifest.spec.replace(AS_BUILT, "")
    folders = filter(None, (report.folder, data_folder, report.folder.resolve().parent))
    for path in [original] if original else [folder / name for folder in folders]:
        if (
            (original or path.is_file())
            and (own := load_spec(path)).id_rules
            and not lacks_ids(own)
        ):
            named = iter(own.id_rules)
            rules = [next(named, r) if r in spec.id_rules else r for r in spec.eligibility]
            return spec.model_copy(update={"eligibility": tuple(rules)})
    raise InputError(
        "An eligibility rule lists ids, which the report leaves out. Give the original spec with "
        "--spec."
    )


class _Comparison:
    def __init__(self, stored: Assessment, fresh: Assessment, revisions: Revisions) -> None:
        self.stored, self.fresh, self.revisions = stored, fresh, revisions
        self.revised_rows = 0
        self._excused: dict[Revision, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def faults(self, is_same_release: bool) -> Iterator[str]:
        yield from self._rows()
        yield from self._verdicts()
        parts: dict[str, Callable[[Assessment], Any]] = {
            "row counts": lambda f: (f.flow.received, *f.flow.excluded.values(), f.flow.analysed),
        }
        # A later release may add metrics, and word or draw things differently.
        if is_same_release:
            parts["criteria"] = lambda f: (f.criteria, f.original_criteria)
            parts |= {"figures' data": lambda f: f.series, "caveats": lambda f: f.caveats}
            parts |= {
                "findings": lambda f: f.findings,
                "characteristics": lambda f: f.characteristics,
            }
            parts["groups found by the search"] = lambda f: f.candidates
            parts["notes on the rows"] = lambda f: tuple(f.flow.excluded)
            for row in self.fresh.table:
                if not self.stored.table.find(row.metric, row.key):
                    yield f"{_label(row)}: missing from the report"
        for name, part in parts.items():
            if not _agree(part(self.stored), part(self.fresh)):
                yield f"the {name} differ"

    def _rows(self) -> Iterator[str]:
        for row in self.stored.table:
            again = self.fresh.table.find(row.metric, row.key) or Row(row.key, row.metric)
            if not (part := _first_difference(row, again)):
                continue
            if revision := self.revisions.of_row(row, again, part):
                self.revised_rows += 1
                self._excused[revision]["" if part == "estimate" else "the intervals of "].append(
                    row.metric
                )
            else:
                was, now = getattr(row, part), getattr(again, part)
                yield f"{_label(row)}: {part} is {was} in the report and {now} from the data"

    def _verdicts(self) -> Iterator[str]:
        was, now = ((*f.criteria, *f.original_criteria) for f in (self.stored, self.fresh))
        if len(was) != len(now):
            yield "the verdicts differ"
            return
        for before, after in zip(was, now, strict=True):
            if before.verdict == after.verdict:
                continue
            change = f"criterion {before.criterion} for {_label(before.row)}"
            change += f", {before.verdict} then and {after.verdict} now".replace("_", " ")
            part = _first_difference(before.row, after.row)
            if revision := self.revisions.of_verdict(before, after, part):
                self._excused[revision][change] = []
            else:
                yield f"the verdicts differ: {change}"

    def unconfirmed(self) -> list[str]:
        return [
            "; ".join(lead + ", ".join(dict.fromkeys(names)) for lead, names in parts.items())
            + f". In {revision.release}: {revision.change}"
            for revision, parts in self._excused.items()
        ]


def _first_difference(row: Row, again: Row) -> str | None:
    return next((p for p in NUMBERS if not _agree(getattr(row, p), getattr(again, p))), None)


def _agree(first: Any, second: Any) -> bool:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(_agree, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return isclose(first, second, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE)
    return bool(first == second)


def _label(row: Row) -> str:
    where = ", ".join(f"{k} {v}" for k, v in row.key.to_dict().items() if v is not None)
    return f"{row.metric} ({where})"
