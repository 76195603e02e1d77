"""Derived columns set against those that the file stores, such as a production system's scores."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from reporter.data.arrays import Floats, Mask
from reporter.data.cohort.imputations import case_count
from reporter.data.equations.columns import DIGITS, Derivation, numbers_or_flags
from reporter.data.equations.evaluating import same_texts, void
from reporter.data.factor import Covariate, Factor
from reporter.data.parsing.numbers import to_digits
from reporter.data.parsing.selection import Selection
from reporter.data.reading_log import SHOWN, printable
from reporter.tallies import Reconciliation

_OF_32_BITS = 1.2e-7  # one step, as a share of the number
_FEWEST_DIGITS_OF_32_BITS, _SAMPLE = 7, 200
_FEWEST_SIGNIFICANT = 3


class Reconciled(NamedTuple):
    summary: Reconciliation
    stored: Covariate
    examples: list[str]  # they name rows, so are for the terminal alone


def reconcile(derivation: Derivation, name: str, column: str) -> Reconciled:
    table, derived = derivation.extended([name]), derivation.values(name)
    largest = places = None
    stored: Covariate
    if isinstance(derived, Factor):
        stored = derivation.inputs.levels_like(column, derived.levels)
        compared = ~void(derived) & ~void(stored)
        differs = compared & ~same_texts(derived, stored)
    else:
        stored = _stored_numbers(derivation, name, column)
        compared, gaps = ~void(derived) & ~void(stored), np.abs(derived - stored)
        places, allowed = _rounding(stored)
        differs = gaps > allowed
        largest = float(f"{gaps.max(where=compared, initial=0):.6g}")
    counts = (case_count(table.where(rows)) if rows.any() else 0 for rows in (compared, differs))
    summary = Reconciliation(name, column, next(counts), next(counts), largest, places)
    return Reconciled(summary, stored, _examples(table, differs, name, column))


def _examples(table: Selection, differs: Mask, name: str, column: str) -> list[str]:
    if not differs.any():
        return []
    few = table.at(np.flatnonzero(differs)[:SHOWN])
    # Finding a row's line means reading a text file again, which an id spares.
    ids = [f"id {printable(each)}" for each in few.texts(few.id)] if few.id else []
    cells = zip(
        ids or few.raw.places(few.raw_rows), few.texts(name), few.texts(column), strict=True
    )
    return [f"{row}: {name} is {own}, and {column} is {printable(it)}" for row, own, it in cells]


def _stored_numbers(derivation: Derivation, name: str, column: str) -> Floats:
    """Read on the derived column's scale: among risks in percent, a cell that shows 72% is 72."""
    spec, table = derivation.spec, derivation.inputs.table
    numbers = numbers_or_flags(table, column, derivation.inputs.reader)
    risks = {spec.equations.named(each) for each in spec.forecast_columns.values()}
    if spec.data.risks != "percent" or spec.equations.named(name) not in risks:
        return numbers.values
    shown = table.shown_as_percent(column)
    is_share = numbers.percent if shown is None else numbers.percent | shown
    return np.where(is_share, to_digits(100 * numbers.values, 15), numbers.values)


def _rounding(stored: Floats) -> tuple[int, Floats]:
    """Find a column's decimal places, and how far its rounding may have moved each value."""
    known = stored[~np.isnan(stored)]
    counts = range(DIGITS)
    places = bisect_left(counts, True, key=lambda n: np.array_equal(np.round(known, n), known))
    digits = bisect_left(counts, True, 1, key=lambda n: np.array_equal(to_digits(known, n), known))
    allowed = np.full(len(stored), 0.5 * 10.0**-places)
    if places and digits >= _FEWEST_SIGNIFICANT:  # it may have been written to so many digits
        with np.errstate(divide="ignore"):
            step = 10 ** (np.floor(np.log10(np.abs(stored))) + 1 - digits)
        allowed = np.maximum(allowed, step / 2)
    is_single = places and digits >= _FEWEST_DIGITS_OF_32_BITS and _fits_32_bits(known)
    return places, allowed + np.abs(stored) * (_OF_32_BITS if is_single else 10.0 ** (1 - DIGITS))


def _fits_32_bits(values: Floats) -> bool:
    """Whether the values are 32-bit floats, or those as they are printed."""
    sample = np.sort(values)[:: len(values) // _SAMPLE + 1]
    with np.errstate(over="ignore"):
        single = sample.astype(np.float32)
    return bool((single == sample).all() or (single.astype(str).astype(float) == sample).all())
