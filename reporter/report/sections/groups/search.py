"""The prespecified search for gaps, set apart from the planned results."""

from reporter.report.blocks import PrintedTable, TableColumn, Text
from reporter.report.view import Blocks, Key, ReportView, Role, result_section
from reporter.wording import CI, listed
from reporter.wording.search import where


@result_section("Search for other gaps")
def search(view: ReportView) -> Blocks:
    if not (planned := view.spec.search):
        return
    over = listed(list(map(view.name, planned.columns)))
    yield Text(
        f"The plan asked for a search over {over}. One half of the data chose "
        "the group, of up to three conditions, in which the first model is furthest from its "
        "overall error. The other half judged it. This changes no verdict."
    )
    if not view.subject.candidates:
        yield Text("There was too little to search.")
    for candidate in view.subject.candidates:
        key = Key(target=candidate.inside.ratio.key.target)
        yield from view.event_heading(key)
        verdict = "The other half did not confirm a gap. That does not show that there is none."
        if candidate.is_confirmed:
            verdict = "The other half confirmed a gap. The group is a candidate for the next plan."
        yield Text(verdict)
        sides = candidate.inside, candidate.outside
        columns = [
            TableColumn.of_text("Group", [where(view, candidate), "Elsewhere"]),
            TableColumn(view.label(Role.SIZE), [view.count(side.n) for side in sides]),
            TableColumn(view.label(Role.EVENTS), [view.count(side.events) for side in sides]),
            TableColumn(f"{view.label(Role.RATIO)} ({CI})", view.cells([s.ratio for s in sides])),
        ]
        caption = "The group that was found, in the other half of the data"
        yield PrintedTable(view.titled(caption, key), columns, anchor=view.anchor("search", key))
