"""The table of characteristics under `privacy.min_cell`."""

from collections.abc import Iterator, Sequence
from itertools import compress

from reporter.analysis.characteristics import as_levels, described_columns
from reporter.analysis.privacy.complements import hide_parts
from reporter.analysis.privacy.pattern import Pattern
from reporter.analysis.privacy.rounding import rounded_axis
from reporter.analysis.rows import AnalysedRows
from reporter.results.assessment import Flow
from reporter.results.characteristics import EVERYONE, LEFT_OUT, WITHOUT, Characteristic

_QUARTERS = 4


def withheld_characteristics(
    cells: Sequence[Characteristic], rows: AnalysedRows, pattern: Pattern, flow: Flow
) -> Iterator[Characteristic]:
    tiers = {EVERYONE: [pattern.size], WITHOUT: list(pattern.event.values())}
    tiers |= {event: [tier] for event, tier in pattern.event.items()}
    numbers: dict[tuple[str | None, str | None], int] = {(None, None): 0}
    for column, described in described_columns(rows):
        levels = as_levels(described.analysed).levels
        places = zip(levels, pattern.census.described[column].cells, strict=True)
        numbers |= {(column, level or None): int(number) for level, number in places}
    of_left_out = _hidden_of_left_out(cells, pattern.least, flow)
    for cell in cells:
        if cell.among == LEFT_OUT:
            is_hidden = cell in of_left_out
        else:
            is_hidden = any(tier[numbers[cell.column, cell.level]] for tier in tiers[cell.among])
        if is_hidden:
            yield cell.hidden()
        else:  # a quartile is close to one row's own value, so each quarter must be a crowd
            is_crowd = cell.quartiles and (cell.size or 0) >= _QUARTERS * pattern.least
            yield cell._replace(quartiles=rounded_axis(cell.quartiles or ()) if is_crowd else None)


def _hidden_of_left_out(
    cells: Sequence[Characteristic], least: int, flow: Flow
) -> set[Characteristic]:
    left_out = [cell for cell in cells if cell.among == LEFT_OUT]
    if flow.received is None or None in flow.excluded.values():
        return set(left_out)
    hidden: set[Characteristic] = set()
    for column in {cell.column for cell in left_out}:
        own = [cell for cell in left_out if cell.column == column]
        hidden.update(compress(own, hide_parts((cell.size or 0 for cell in own), least)))
    return hidden
