"""What a change of model would move: the dislocation table."""

from collections.abc import Sequence
from itertools import pairwise

from reporter.report.blocks import PrintedTable, TableCell, TableColumn, Text, folded
from reporter.report.charts.curves import is_flat_loading, ratio_edges
from reporter.report.view import Blocks, Key, ReportView, Role, Row
from reporter.results.impact import has_money
from reporter.wording import DASH, NBSP
from reporter.wording.notation import Notation

_MOST_PRINTED = 2  # challengers
_COUNT, _SHARE, _CHANGE = Notation(0), Notation(1, 100, "%"), Notation(1, 100, "%", is_signed=True)


def dislocation(view: ReportView, challengers: Sequence[Key]) -> Blocks:
    banded = {key: bands for key in challengers if (bands := view.series("double_lift", key, "n"))}
    flat = {key: bands.x[0] for key, bands in banded.items() if is_flat_loading(bands)}
    tables = [_table(view, key) for key in banded if key not in flat]
    printed = _MOST_PRINTED if "dislocation" in view.words.own else 0
    yield from tables[:printed]
    yield from folded("Dislocation", tables[printed:])
    for key, factor in flat.items():
        multiple = f"{factor:.3g} times those of {view.the_model(Key(view.spec.primary_model))}"
        yield Text(f"In every row, the predictions of {view.the_model(key)} are {multiple}.")
    if printed and len(banded) < len(challengers) and view.spec.privacy.withholds:
        yield Text("A double lift and its dislocation are left out if a band has a small count.")


def _band_names(edges: Sequence[str]) -> list[str]:
    if not edges:
        return ["All"]
    between = (f"{low}{NBSP}to{NBSP}<{high}" for low, high in pairwise(edges))
    return [f"<{edges[0]}", *between, f"≥{edges[-1]}"]


def _table(view: ReportView, key: Key) -> PrintedTable:
    parts = {
        series.part: series
        for series in view.subject.series
        if (series.kind, series.model, series.target) == ("double_lift", key.model, key.target)
    }
    names = {"first": view.model_name(view.spec.primary_model), "challenger": view.model_of(key)}
    is_premium = has_money(view.spec) and view.spec.profile == "actuarial"
    total = "premium" if is_premium else f"{view.words.predicted} total"

    def plain(heading: str, part: str, notation: Notation, less: float = 0) -> TableColumn:
        texts = (DASH if y is None else notation(y - less) for y in parts[part].y)
        return TableColumn(heading, list(map(TableCell, texts)))

    def ratios(whose: str) -> TableColumn:
        series, metric = parts[f"{whose}_ratio"], view.metric(Role.RATIO).name
        numbers = zip(series.y, series.lower or (), series.upper or (), strict=True)
        rows = [Row(key, metric, y, None, lower, upper) for y, lower, upper in numbers]
        return view.values(f"{view.words.ratio}: {names[whose]}", rows)

    columns = [
        TableColumn.of_text("Band", _band_names(ratio_edges(parts["n"]))),
        plain(view.label(Role.SIZE), "n", _COUNT),
        *([plain("Share of exposure", "exposure_share", _SHARE)] if view.has_exposure else []),
        plain(f"Share of {total}", "first_share", _SHARE),
        plain(f"Change in {total}", "change", _CHANGE, less=1),
        *map(ratios, names),
    ]
    first, other = names.values()
    note = (
        f"Bands are of the prediction of “{other}” ÷ that of “{first}”. The {total} is that of "
        f"“{first}”, and the change is what “{other}” would make of it, with no rebasing."
    )
    return PrintedTable(f"Dislocation: from {first} to {other}", columns, note=note)
