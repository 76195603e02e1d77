"""Totals: a row of them that is no case, and the control totals that the spec gives."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from reporter.data.arrays import ArrowColumn, Floats, Mask, matches
from reporter.data.formats.stored_values import distinct, tidy
from reporter.data.parsing.numbers import NumberReader, last_place
from reporter.data.parsing.selection import Selection
from reporter.spec.base import fold
from reporter.spec.model import Spec
from reporter.spec.source import ControlTotals

_LABEL = (
    r"(?i)^(.+ total|(grand |sub-? ?|overall )?"
    r"(totals?|sum|mean|average|totaal|totale|summe|gesamt\w*|合計|合计))"
    r"( général| general)?( ?\(.*\))? ?:?$"
)
# With fewer rows, one value may well be the sum of the others by chance.
_FEWEST_FOR_SUM = 8
_MOST_ROWS = 3
_WRONG_EXTRACT = "Check that this is the whole extract and the right one"
_REMEDY = "Delete totals and subtotals; if this is a case, move it between other rows"


def _is_label(text: str) -> bool:
    return bool(re.match(_LABEL, tidy(text)))


def without_totals(
    table: Selection, spec: Spec, reader: NumberReader, sums: Sequence[str]
) -> Selection:
    """Drop last rows that are labelled as totals, if the id or the `sums` show them to be so."""
    hidden = set(map(fold, spec.outcome.columns))
    visible = [at for at, title in enumerate(table.raw.header) if fold(title) not in hidden]
    for _ in range(_MOST_ROWS):
        if table.size < 2 or not _ends_in_totals(table, visible, reader, sums):
            break
        table.note("A row of totals below the data was left out.")
        table = table.at(np.arange(table.size - 1))
    return table


def _ends_in_totals(
    table: Selection, visible: Sequence[int], reader: NumberReader, sums: Sequence[str]
) -> bool:
    last = table.at(np.array([table.size - 1]))
    labels = set(filter(_is_label, table.raw.words(int(last.raw_rows[0]), visible)))
    if not labels:
        return False
    key = tidy(last.texts(table.id)[0]) if table.id else None
    if key is not None and _is_label(key):
        return True
    quiet = table.quiet()
    columns = [reader.read(quiet, name).values for name in sums]
    if labels <= _words_above(table.at(np.arange(table.size - 1)), visible):
        # Below subtotals, a grand total is half the sum of the rows above it.
        doubtful = all(_is_sum(values, -1, times=2) for values in columns)
    elif key == "" or any(len(v) > 2 and _close(np.nansum(v[:-1]), float(v[-1])) for v in columns):
        return True
    else:
        doubtful = True
    if doubtful and key is None:
        last.refuse_rows(np.ones(1, np.bool_), "a label suggests totals", _REMEDY)
    return False


def check_labelled_ids(table: Selection, name: str, ids: ArrowColumn) -> None:
    if ids.type == pa.string():
        remedy = "Delete the row, or give the case another id"
        table.refuse_rows(matches(ids, _LABEL), f"the id '{name}' suggests totals", remedy)


def _words_above(table: Selection, visible: Sequence[int]) -> set[str]:
    """The words in these rows: 'total' may be an ordinary level, as of a knee replacement."""
    words = {word for row in table.raw_rows[-20:] for word in table.raw.words(int(row), visible)}
    names = [name for name, at in table.positions.items() if at in visible]
    return words.union(*(distinct(table.labels(name))[0] for name in names))


def _close(found: float, written: float) -> bool:
    return abs(found - written) < 0.01 * abs(written) and _ties(found, written)


def _ties(found: float, stated: float) -> bool:
    return bool(abs(found - stated) <= last_place(stated) / 2 + 1e-10 * abs(stated))


def check_unlabelled_totals(table: Selection, columns: Sequence[Floats]) -> None:
    """Refuse a first or last row whose every prediction is the sum of all the others."""
    suspect: Mask = np.zeros(table.size, np.bool_)
    for row in (0, -1):
        suspect[row] = all(_is_sum(values, row) for values in columns)
    table.refuse_rows(suspect, "the predictions are the totals of all other rows", _REMEDY)


def _is_sum(values: Floats, row: int, times: int = 1) -> bool:
    value = float(values[row])
    if len(values) < _FEWEST_FOR_SUM or not value > max(values[1], values[-2], 0):
        return False
    rest = (float(np.nansum(values)) - value) / times
    return _close(rest, value) and (values > 0).sum() > 4


def check_row_total(table: Selection, spec: Spec) -> None:
    if (stated := (spec.data.control_totals or ControlTotals()).rows) == table.size:
        table.note("The number of rows agrees with its control total.")
    elif stated is not None:
        but = f"but 'data.control_totals.rows' is {stated:,}"
        table.refuse(f"there are {table.size:,} rows, {but}. {_WRONG_EXTRACT}")


def check_exposure_total(table: Selection, spec: Spec, reader: NumberReader, name: str) -> None:
    """Check the total of the file as received, to the decimals that the spec gives."""
    if (stated := (spec.data.control_totals or ControlTotals()).exposure) is None:
        return
    if _ties(found := float(np.nansum(reader.read(table, name).values)), stated):
        table.note("The exposure, as received, agrees with its control total.")
    else:
        but = f"but 'data.control_totals.exposure' is {stated:,.12g}"
        table.refuse(f"'{name}' sums to {found:,.12g}, {but}. {_WRONG_EXTRACT}")
