"""The equations of `derive` with their worked examples, and how they stand to stored results."""

from collections.abc import Iterator

from reporter.report.blocks import (
    Heading,
    Listing,
    PrintedTable,
    TableCell,
    TableColumn,
    Text,
    filled_columns,
)
from reporter.report.view import AnyView, Blocks
from reporter.results.table import HIDDEN
from reporter.spec.base import fold
from reporter.wording import DASH, joined, listed_in_full, number

_MEANINGS = {
    "log": "log is the natural logarithm.",
    "expit": "expit(x) is 1 / (1 + exp(−x)).",
    "logit": "logit(p) is log(p / (1 − p)).",
    "compare": "A condition counts as 1 if it is true, and as 0 if not.",
    "in": "A condition counts as 1 if it is true, and as 0 if not.",
    "where": "where(c, a, b) is a if c is true, and b if not.",
    "bands": "bands(x, edges, values) is the first value below the first edge, and the next "
    "from each edge on.",
    "lookup": "lookup(x, keys, values) is the value in the place of the key that x equals.",
}
_EXAMPLES_ACROSS = 5


def equations(view: AnyView) -> Blocks:
    if not (spec := view.spec).derive:
        return
    yield Heading("Equations")
    yield Listing("\n".join(f"{name} = {_indented(text)}" for name, text in spec.derive.items()))
    used = {part.does for tree in spec.equations.trees.values() for part in tree.walk()}
    columns = [*spec.equations.inputs.values(), *spec.derive]
    labels = [f"{name} is {label}" for name in columns if (label := view.column_name(name)) != name]
    yield Text(
        joined(
            "They are worked out in this order, for each row.",
            *dict.fromkeys(meaning for does, meaning in _MEANINGS.items() if does in used),
            labels and f"Here {listed_in_full(labels, '; ')}.",
            spec.data.risks == "percent" and "Risks are in percent.",
        ),
        role="small_print",
    )
    yield from _worked_examples(view, columns)


def _indented(text: str) -> str:
    return "\n    ".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _worked_examples(view: AnyView, columns: list[str]) -> Iterator[PrintedTable]:
    examples = [{fold(k): v for k, v in each.items()} for each in view.spec.worked_examples]
    for start in range(0, len(examples), _EXAMPLES_ACROSS):
        part = examples[start : start + _EXAMPLES_ACROSS]
        names = [name for name in columns if any(fold(name) in each for each in part)]
        shown = [TableColumn.of_text("Column", map(view.column_name, names))]
        for place, each in enumerate(part, start + 1):
            shown.append(
                TableColumn.of_text(f"Example {place}", (each.get(fold(n), "") for n in names))
            )
        headings = ["Result" if name in view.spec.derive else "Given" for name in names]
        note = "The equations give each result, to its last digit."
        yield PrintedTable("Worked examples", shown, headings, note=note)


def reconciliation(view: AnyView) -> Blocks:
    if not (found := view.subject.flow.reconciled):
        return

    def largest(value: float | None, places: int | None) -> TableCell:
        if value is None:
            return TableCell("") if places is None else TableCell(DASH, reason=HIDDEN)
        return TableCell(number(value, 2))

    columns = [
        TableColumn.of_text("Derived", (view.column_name(each.derived) for each in found)),
        TableColumn.of_text("Stored", (view.column_name(each.stored) for each in found)),
        TableColumn(
            "Its decimals", [TableCell("" if f.places is None else str(f.places)) for f in found]
        ),
        TableColumn("Rows compared", [view.count(each.compared) for each in found]),
        TableColumn("Rows that differ", [view.count(each.differing) for each in found]),
        TableColumn("Largest difference", [largest(f.largest, f.places) for f in found]),
    ]
    note = joined(
        "Eligible rows that have both values are compared. A row differs if the stored column’s "
        "rounding cannot explain the gap.",
        view.spec.design.imputation and "It counts once, if it differs in any imputation.",
    )
    yield PrintedTable("The equations against stored results", filled_columns(columns), note=note)
