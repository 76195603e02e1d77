"""The migration matrix, as a heat map with its tests."""

from collections.abc import Sequence

from reporter.report.blocks import PrintedTable, TableCell, TableColumn, Text, folded, in_parts
from reporter.report.charts.chart import known
from reporter.report.view import Blocks, Key, ReportView, Role
from reporter.results.review import Review
from reporter.results.series import Series
from reporter.stats.inference.intervals import ALPHA
from reporter.wording import DASH, capital, counted, cut, joined, percent
from reporter.wording.notation import Notation

# How many characters fit across a page beside the names, and between two columns.
_ACROSS, _BETWEEN = 105, 0.5
_P_VALUE = Notation(3, is_p_value=True)
_Grid = list[list[TableCell]]


def migration(view: ReportView, review: Review, key: Key) -> Blocks:
    """Into the reported period."""
    own = [s for s in review[review.reported].series if Key(s.model, None, s.target) == key.pool]
    counts, tests = ([s for s in own if s.kind == kind] for kind in ("migration", "migration_p"))
    if not counts:
        return
    before = review.periods[[period.name for period in review.periods].index(review.reported) - 1]
    earlier, later = map(view.period_name, (before.name, review.reported))
    span = f"from {earlier} to {later}"
    if all(count is None for line in counts for count in line.y):
        yield Text(f"{view.titled(f'Migration {span}', key)} is withheld to protect small counts.")
        return
    if not any(count != 0 for line in counts for count in line.y[:-2]):
        yield Text(f"{view.titled(f'Migration {span}', key)}: no {view.words.case} is in both.")
        return
    sizes = (before.table.value(Role.SIZE, key._replace(bin=n + 1)) for n in range(len(counts)))
    totals = [n if None in s.y else sum(known(s.y)) for s, n in zip(counts, sizes, strict=True)]
    lines = list(zip(counts, tests, totals, strict=True))
    exact, rounded = ([_line(*line, as_shares) for line in lines] for as_shares in (False, True))
    as_shares = _most_across(exact) < len(exact[0])
    cases, by = f"{view.words.case}s", view.bin_word(key)
    has_events = (
        before.has_outcomes and view.spec.is_probability and not view.spec.outcome.is_exhaustive
    )
    is_partial = any(None in line.y for line in counts)
    note = joined(
        f"{f'Percentages of the {cases}' if as_shares else capital(cases)} in each {by} of "
        f"{earlier} (rows), by {by} in {later} (columns). The darker, the larger "
        "the share of the row; an empty square has none.",
        f"“Event”: it had the event in {earlier}." if has_events else "",
        f"“Left”: not in the data of {later}. Underlined: commoner than the next shorter "
        f"move (one-sided p below {ALPHA:g}; among so many, some are by chance).",
        f"{DASH} is withheld to protect small counts." if is_partial else "",
    )
    column = view.spec.grade_columns.get(str(key.model), "")
    parts = enumerate((line.part for line in counts), 1)
    names = [view.name(column, part) + view.new_mark(key._replace(bin=n)) for n, part in parts]

    headings = [*view.bin_labels(key), "Event" if has_events else None, "Left"]

    def tables(caption: str, grid: _Grid, note: str = "") -> Blocks:
        named = zip(headings, zip(*grid, strict=True), strict=False)
        columns = [
            TableColumn(cut(name, 24), cells, is_boxed=True) for name, cells in named if name
        ]
        for some, is_first, is_last in in_parts(columns, _most_across(grid)):
            yield PrintedTable(
                view.titled(f"{caption} {span}" + ("" if is_first else ", continued"), key),
                [TableColumn.of_text("From", names), *some],
                note=note if is_last else "",
                boxes="heat",
                has_upright_headings=len(some) * max(len(c.heading) + 1 for c in some) > _ACROSS,
            )

    yield from _in_short(view, key, counts)
    yield from tables("Migration", rounded if as_shares else exact, note)
    p_values = [[TableCell("" if p is None else _P_VALUE(p)) for p in s.y[:-2]] for s in tests]
    detail = [*tables("Counts of moves", exact)] if as_shares else []
    detail += tables("p-values of moves", p_values)
    yield from folded(view.titled("Migration in detail", key), detail)


def _in_short(view: ReportView, key: Key, counts: Sequence[Series]) -> Blocks:
    # Of the planned grades alone: a new one has no rank.
    size = view.subject.plan.protocol.bin_count(str(key.model), key.target)
    square = [line.y[:size] for line in counts[:size]]
    cells = [(end - start, n) for start, line in enumerate(square) for end, n in enumerate(line)]
    if any(n is None for _, n in cells) or not (total := sum(n or 0 for _, n in cells)):
        return
    later, earlier = (sum(n or 0 for step, n in cells if step * way > 0) for way in (1, -1))
    by, moves = view.bin_word(key), ("moved to a higher bin", "to a lower one")
    if view.grades(key):
        means = [view.table.value(Role.PREDICTED, key._replace(bin=n + 1)) for n in range(size)]
        moves, ends = ("were downgraded", "upgraded"), known(means)
        if not ends[1:]:
            moves = ("moved down the list of grades", "up it")
        elif ends[0] > ends[-1]:  # the plan lists the worst grade first
            later, earlier = earlier, later
    yield Text(
        f"Of the {counted(total, view.words.case)} with a planned {by} in both periods, "
        f"{percent(later / total)} {moves[0]} and {percent(earlier / total)} {moves[1]}."
    )


def _line(counts: Series, tests: Series, total: float | None, as_shares: bool) -> list[TableCell]:
    def cell(count: float | None, p: float | None) -> TableCell:
        if count == 0:
            return TableCell("")
        if count is None or (as_shares and not total):
            return TableCell(DASH)
        share = count / total if total else 0
        percent = f"{100 * share:.0f}" if share > 0.005 else "<1"
        is_low = p is not None and p < ALPHA
        return TableCell(percent if as_shares else f"{count:,.0f}", is_warning=is_low, shade=share)

    return list(map(cell, counts.y, tests.y))


def _most_across(grid: _Grid) -> int:
    return int(_ACROSS / (max(3, *(len(cell.text) for line in grid for cell in line)) + _BETWEEN))
