"""The prespecified search for gaps, set apart from the planned results."""

from reporter.report.blocks import Blocks, PrintedTable, TableCell, TableColumn, Text, text_column
from reporter.report.sections.titles import result_section
from reporter.report.view import ReportView
from reporter.results.candidates import Candidate
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.table import HIDDEN
from reporter.wording.caveats import where
from reporter.wording.notation import DASH, NBSP
from reporter.wording.numbers import listed


@result_section("Search for other gaps")
def search(view: ReportView) -> Blocks:
    if not (planned := view.spec.search):
        return
    columns = listed(list(map(view.name, planned.columns)))
    yield Text(
        f"The plan asked for a search over {columns}. One half of the data chose "
        "the group, of up to three conditions, in which the first model is furthest from its "
        "overall error. The other half judged it. This changes no verdict."
    )
    if not view.subject.candidates:
        yield Text("There was too little to search.")
    for candidate in view.subject.candidates:
        key = Key(target=candidate.inside.ratio.key.target)
        yield from view.event_heading(key)
        if candidate.is_confirmed:
            yield Text(
                "The other half confirmed a gap. The group is a candidate for the next plan."
            )
        else:
            yield Text(
                "The other half did not confirm a gap. That does not show that there is none."
            )
        yield _table(view, key, candidate)


def _table(view: ReportView, key: Key, candidate: Candidate) -> PrintedTable:
    sides = candidate.inside, candidate.outside

    def counts(role: Role, values: list[float | None]) -> TableColumn:
        cells = [
            TableCell(DASH, reason=HIDDEN) if n is None else TableCell(f"{n:,.0f}") for n in values
        ]
        return TableColumn(view.label(role), cells)

    return PrintedTable(
        view.titled("The group that was found, in the half that did not choose it", key),
        [
            text_column("Group", [where(view, candidate), "Elsewhere"]),
            counts(Role.SIZE, [side.n for side in sides]),
            counts(Role.EVENTS, [side.events for side in sides]),
            TableColumn(
                f"{view.label(Role.RATIO)} (95%{NBSP}CI)",
                view.cells([side.ratio for side in sides]),
            ),
        ],
    )
