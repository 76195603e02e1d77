"""Totals: a row of them that is no case, and the control totals that the spec gives."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reporter.data.arrays import Floats, Mask
from reporter.data.cells import distinct, tidy
from reporter.data.findings import Findings
from reporter.data.numbers import NumberReader, last_place
from reporter.data.table import Table
from reporter.spec.base import fold
from reporter.spec.model import Spec
from reporter.spec.source import ControlTotals

_LABEL = re.compile(
    r"(grand |sub-? ?|overall )?(totals?|sum|mean|average|totaal|totale|summe|gesamt\w*|合計|合计)"
    r"( général| general)?( ?\(.*\))? ?:?"
)
# With fewer rows, one value may well be the sum of the others by chance.
_FEWEST_FOR_SUM = 8
_REMEDY = "Delete the row; or, if it is a case, move it between other rows"


def _is_label(text: str) -> bool:
    return bool(_LABEL.fullmatch(fold(tidy(text))))


def without_totals_row(
    table: Table, spec: Spec, reader: NumberReader, sums: Sequence[str]
) -> Table:
    """Drop a last row that is labelled as totals and that the `sums` columns show to be one."""
    last = table.at(np.array([table.size - 1]))
    assert last.rows is not None
    hidden = set(map(fold, spec.outcome.columns))
    visible = [at for at, title in enumerate(table.sheet.header) if fold(title) not in hidden]
    labels = set(filter(_is_label, table.sheet.words(int(last.rows[0]), visible)))
    if not labels or table.size == 1:
        return table
    above = table.at(np.arange(table.size - 1))
    key = tidy(last.texts(table.id)[0]) if table.id else None
    if key is None or (key and not _is_label(key)):
        if labels <= _words_above(above, visible):
            return table
        quiet = replace(table, findings=Findings())
        if not (sums and all(_summarises(reader.read(quiet, name).values) for name in sums)):
            if key is None:
                last.refuse_rows(np.ones(1, np.bool_), "a label suggests totals", _REMEDY)
            return table
    table.note("A row of totals below the data was left out.")
    return above


def _words_above(table: Table, visible: Sequence[int]) -> set[str]:
    """What other rows hold: 'total' may be an ordinary level, as of a knee replacement."""
    assert table.rows is not None
    words = {word for row in table.rows[-20:] for word in table.sheet.words(int(row), visible)}
    names = [name for name, at in table.positions.items() if at in visible]
    return words.union(*(distinct(table.column(name))[0] for name in names))


def _summarises(values: Floats) -> bool:
    """Whether the last value is blank, or the sum or mean of the others as far as it is written."""
    last, others = float(values[-1]), values[:-1][~np.isnan(values[:-1])]
    if np.isnan(last):
        return True
    summaries = (others.sum(), others.mean()) if len(others) else ()
    return any(
        _ties(summary, last) and abs(summary - last) <= 0.01 * abs(last) for summary in summaries
    )


def _ties(found: float, stated: float) -> bool:
    return bool(abs(found - stated) <= last_place(stated) / 2 + 1e-10 * abs(stated))


def check_unlabelled_totals(table: Table, columns: Sequence[Floats]) -> None:
    """Refuse a first or last row whose every prediction is the sum of all the others."""
    if table.size < _FEWEST_FOR_SUM:
        return
    suspect: Mask = np.zeros(table.size, np.bool_)
    for row in (0, -1):
        suspect[row] = all(_is_sum(values, row) for values in columns)
    table.refuse_rows(suspect, "the predictions are the totals of all other rows", _REMEDY)


def _is_sum(values: Floats, row: int) -> bool:
    value = float(values[row])
    if not value > max(values[1], values[-2], 0):
        return False
    rest = float(np.nansum(values)) - value
    return abs(rest - value) <= 1e-3 * value and _ties(rest, value) and (values > 0).sum() > 4


def check_row_total(table: Table, spec: Spec) -> None:
    stated = (spec.data.control_totals or ControlTotals()).rows
    if stated is None:
        return
    if stated == table.size:
        table.note("The number of rows agrees with its control total.")
    else:
        _refuse_total(table, "rows", f"there are {table.size:,} rows", f"{stated:,}")


def check_exposure_total(table: Table, spec: Spec, reader: NumberReader, name: str) -> None:
    """The total is that of the file as received, to the decimals that the spec gives."""
    stated = (spec.data.control_totals or ControlTotals()).exposure
    if stated is None:
        return
    found = float(np.nansum(reader.read(table, name).values))
    if _ties(found, stated):
        table.note("The exposure agrees with its control total.")
    else:
        _refuse_total(table, "exposure", f"'{name}' sums to {found:,.12g}", f"{stated:,.12g}")


def _refuse_total(table: Table, key: str, found: str, stated: str) -> None:
    table.refuse(
        f"{found}, but 'data.control_totals.{key}' is {stated}. "
        "Check that this is the whole extract and the right one"
    )
