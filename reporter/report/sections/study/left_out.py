"""The outcomes of the rows left out, and the values that were missing."""

from reporter.report.blocks import PrintedTable, TableCell, TableColumn, Text
from reporter.report.view import AnyView, Blocks
from reporter.results.left_out import SeenOutcome
from reporter.results.table import HIDDEN
from reporter.wording import DASH, capital, joined, listed_in_full, percent
from reporter.wording.left_out import amount, measure


def outcomes_left_out(view: AnyView) -> Blocks:
    spec, flow = view.spec, view.subject.flow
    if not flow.outcomes:
        return
    seen = [each for event in spec.events for each in flow.outcomes if each.event == event]
    measures = [capital(measure(view, each.event)) for each in seen]
    heading = "Risk" if spec.is_timed else "Share"
    heading = measures[0] if len(spec.events) == 1 else heading
    unit = not spec.is_probability and view.unit
    columns = [
        TableColumn.of_text(
            "Rows",
            (view.not_analysed(s.reason) if s.reason else "Analysed" for s in seen),
        ),
        TableColumn("Outcome known", [view.count(each.known) for each in seen]),
        TableColumn(
            "Events" if spec.is_probability else "Not zero", [view.count(s.events) for s in seen]
        ),
        TableColumn(joined(heading, unit, by=", "), [_estimate(view, each) for each in seen]),
    ]
    others = flow.excluded.keys() - {each.reason for each in seen}
    note = joined(
        spec.is_timed
        and "Risks are Aalen-Johansen estimates with no strata, so that of the rows analysed may "
        "differ a little from the observed risk elsewhere.",
        spec.design.weight and "No weights are used, since a row left out may have none.",
        spec.design.imputation and "The rows are those of the first imputation.",
        others and "For the other reasons, no outcome is known or none was read.",
    )
    totals = [place for place, each in enumerate(seen) if each.reason is None]
    which = "not analysed" if flow.ineligible else "left out"
    headings = measures if len(spec.events) > 1 else ()
    yield PrintedTable(f"Outcomes of the rows {which}", columns, headings, totals, note)


def _estimate(view: AnyView, seen: SeenOutcome) -> TableCell:
    if seen.estimate is None:
        short = "Too few were followed to the horizon"
        return TableCell(DASH, reason=HIDDEN if seen.known is None else short)
    differs = "It differs from that of the rows analysed by more than chance, and by over a tenth"
    return TableCell(amount(view, seen.estimate), reason=differs if seen.differs else None)


def missing_values(view: AnyView) -> Blocks:
    if not (counts := view.subject.flow.missing):
        return
    when = " before imputation" if view.spec.design.imputation else ""
    complete = [view.variable(each.column) for each in counts if each.missing == 0]
    note = joined(
        complete and f"No value of {listed_in_full(complete, last='or')} was missing{when}.",
        view.spec.eligibility and "Rows that are known to be ineligible are not counted.",
    )
    if not (lacking := [each for each in counts if each.missing != 0]):
        yield Text(note)
        return
    cells = [
        view.count(n)._replace(interval=f"({percent(n / among)})" if n and among else "")
        for _, n, among in lacking
    ]
    names = TableColumn.of_text("Column", (view.name(each.column) for each in lacking))
    columns = [names, TableColumn("Rows that lack it", cells)]
    yield PrintedTable(f"Missing values{when}", columns, note=note)
