"""Which values were missing, before any was imputed."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from reporter.data.arrays import Mask
from reporter.data.cohort.exclusions import UNDECIDED
from reporter.data.cohort.imputations import first_copy
from reporter.data.parsing.ids import find, read_ids
from reporter.data.parsing.selection import Selection
from reporter.spec.base import MISSING_LEVEL, fold
from reporter.tallies import MissingCount

if TYPE_CHECKING:
    from reporter.data.cohort.cases import Cases


def count_missing(cases: "Cases") -> tuple[MissingCount, ...]:
    """Count the gaps in the equations' inputs and, under imputation, in the other columns.

    A row counts unless it is known to be ineligible.
    """
    spec, missing = cases.spec, {}
    if not (spec.derive or spec.design.imputation):
        return ()
    table = first_copy(cases.table)
    if (undecided := cases.exclusions.rows.get(UNDECIDED)) is not None:
        every = first_copy(cases.received)
        table = every.where(np.isin(every.raw_rows, np.append(table.raw_rows, undecided)))
    inputs = list(spec.equations.inputs.values()) if spec.derive else []
    if spec.design.imputation:
        others = [*spec.forecast_columns.values(), *spec.label_columns, *spec.cut_columns]
        names = {fold(name): name for name in (*inputs, *others, *spec.covariates)}
        missing = before_imputation(cases, table, names.values())
        if not cases.unimputed:
            table.note("The file has no unimputed copy, so missing values cannot be counted.")
    elif cases.deriving:
        read = cases.deriving.columns if undecided is None else cases.deriving.of(table.quiet(), [])
        missing = {name: read.missing(name) for name in inputs}
    return tuple(MissingCount(name, int(rows.sum()), len(rows)) for name, rows in missing.items())


def before_imputation(cases: "Cases", table: Selection, names: Iterable[str]) -> dict[str, Mask]:
    """Find the rows whose case lacks each value in the unimputed copy, if there is one."""
    if not (copy := cases.unimputed):
        return {}
    found = find(*(read_ids(each.quiet(), str(table.id)) for each in (table, copy)))
    # The copy may leave out the cases that are complete.
    rows = np.where(found < 0, table.raw_rows, copy.raw_rows[found])
    spec, own, names = cases.spec, replace(copy.quiet(), size=table.size, rows=rows), list(names)
    derivation = cases.deriving.of(own, names) if cases.deriving else None

    def missing(name: str) -> Mask:
        if derivation and (spec.is_derived(name) or fold(name) in spec.equations.inputs):
            return derivation.missing(name)
        if cases.levels.holds_numbers(table, name):
            return cases.reader.read(own, name).missing
        # R writes NA, which among words could be a level; but then the imputations would have it.
        imputed_has_it = cases.levels.match(table, name, ["NA"])[0].any()
        blanks = [MISSING_LEVEL] if imputed_has_it else [MISSING_LEVEL, "NA"]
        return cases.levels.match(own, name, blanks)[0]

    return {name: missing(name) for name in names}
