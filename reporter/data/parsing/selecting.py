"""Finding the columns that the spec names, and the rows that are not empty."""

import numpy as np

from reporter.data.formats.opening import Source, Wanted, check_header, open_raw_table
from reporter.data.formats.raw_table import MAX_ROWS, RawTable
from reporter.data.formats.stored_values import as_text, is_blank
from reporter.data.parsing.earlier_releases import label_rules
from reporter.data.parsing.selection import Selection
from reporter.data.reading_log import ReadingLog, printable
from reporter.errors import InputError, suggestion
from reporter.spec.base import fold
from reporter.spec.model import Spec


def select_columns(source: Source, wanted: Wanted, spec: Spec) -> Selection:
    """The wanted columns of all rows that are not empty."""
    rules = label_rules(spec)
    raw = open_raw_table(source, wanted, spec.data, rules.encodings)
    positions = named = _positions(raw, wanted)
    others = {title: at for at, title in enumerate(raw.header) if at not in positions.values()}
    suspects = tuple(filter(wanted.is_suspect, others)) if wanted.is_suspect else ()
    positions = named | {title: others[title] for title in suspects}
    folded = [fold(title) for title in raw.header]
    same_name = {name: [at for at, it in enumerate(folded) if it == fold(name)] for name in named}
    raw.load(sorted(set(positions.values()).union(*same_name.values())))
    if (size := raw.size) > MAX_ROWS:
        raise InputError(f"{raw.name}: {size:,} rows; the limit is {MAX_ROWS:,}. Split it.")
    log = ReadingLog(notes=raw.notes.copy())
    for name, (first, *repeats) in same_name.items():
        if not all(as_text(raw.column(at)).equals(as_text(raw.column(first))) for at in repeats):
            raise InputError(
                f"{raw.name}: the header names '{name}' more than once, over different values. "
                "Rename or remove the others."
            )
    if any(raw.header[positions[name]] != name for name in wanted.identifying):
        log.notes.append("Column names were matched without regard to letter case.")
    table = Selection(raw, positions, size, spec.data.id, log, rules, suspects=suspects)
    table = _without_empty_rows(table)
    raw.release()
    if not table.size:
        raise InputError(f"{raw.name}: there are no rows below the header. Export it again.")
    return table


def _positions(raw: RawTable, wanted: Wanted) -> dict[str, int]:
    check_header(raw)
    folded = [fold(title) for title in raw.header]
    titles = [printable(title) for title in raw.header[:200] if title]
    required = dict.fromkeys([*wanted.identifying, *wanted.required])
    problems = [
        f"{raw.name}: no column is called '{name}'. {suggestion(name, titles)}{raw.advice}"
        for name in required
        if fold(name) not in folded
    ]
    if problems:
        raise InputError("\n".join(problems))
    names = [*required, *wanted.optional]
    return {name: folded.index(fold(name)) for name in names if fold(name) in folded}


def _without_empty_rows(table: Selection) -> Selection:
    """A row with anything at all in it is a case, even if every column that is read is blank."""
    empty = is_blank(table.labels(next(iter(table.positions))))
    if empty.any():
        rows = np.flatnonzero(empty)
        empty[rows] = table.raw.empty(rows)
    if empty.any():
        table.note("Empty rows were skipped.")
    return table.where(~empty)
