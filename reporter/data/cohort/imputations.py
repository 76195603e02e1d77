"""Stacked imputations: which copy each row is in, and that every copy has every case."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from reporter.data.arrays import ArrowColumn, Rows
from reporter.data.formats.stored_values import as_text, distinct, is_missing, tidy
from reporter.data.parsing.ids import ranks, read_ids
from reporter.data.parsing.label_rules import plain_numbers_in
from reporter.data.parsing.selection import Selection
from reporter.spec.base import fold
from reporter.spec.model import Spec

MOST_IMPUTATIONS = 200
# mice, Stata and SPSS keep the number 0 for the data before imputation.
_RESERVING_ZERO = (".imp", "_mi_m", "imputation_", "_imputation_")
_ORIGINAL = r".*(origin|oorspronk|unimputed).*|observed( data)?"


def _number(label: str) -> int:
    """The number in 3, imp3 or Imputation 3; 0 for SPSS's Original data; otherwise -1."""
    if found := re.fullmatch(r"(?:[^\W\d]+[ .=#-]*)?(\d{1,9})", fold(tidy(label))):
        return int(found[1])
    return 0 if re.fullmatch(_ORIGINAL, fold(label)) else -1


def imputed_copies(table: Selection, spec: Spec, blind: list[str]) -> Selection:
    """The rows of every imputation, each with its number, and without any unimputed copy."""
    if not (name := spec.design.imputation):
        return table
    labels, codes = distinct(table.column(name))
    numbers = np.array(list(map(_number, plain_numbers_in(labels, ".,"))), np.intp)[codes]
    cause = f"the imputation '{name}' is missing, or no whole number"
    table.refuse_rows(numbers < 0, cause, "Number the imputations 1, 2, 3 and so on", name)
    if len(imputed := np.unique(numbers[numbers > 0])) > MOST_IMPUTATIONS:
        table.refuse(f"'{name}' has more than {MOST_IMPUTATIONS} imputations, which is the limit")
    table.log.raise_problems()
    table = replace(table, imputation=numbers)
    if numbers.all() or not numbers.any():
        return table
    zero, key = table.where(numbers == 0), str(spec.data.id)
    if fold(name) not in _RESERVING_ZERO and not re.search(_ORIGINAL, fold(" ".join(labels))):
        others = [column for column in blind if column not in (name, key)]
        if _is_imputed(zero, table.where(numbers == imputed[0]), others):
            table.note(f"The rows with '{name}' 0 are complete, and were read as an imputation.")
            return table
    table.note(f"The rows with '{name}' 0 are the unimputed copy, and were left out.")
    cases = ranks(read_ids(table.quiet(), key))
    only_in_zero = np.flatnonzero(~np.isin(cases, cases[numbers > 0]))
    if len(only_in_zero):  # Stata's mlong layout repeats only the cases that were imputed
        table.note("Cases that stand only in that copy were read as they are into each imputation.")
    rows = np.append(np.flatnonzero(numbers), np.tile(only_in_zero, len(imputed)))
    numbers = np.append(numbers[numbers > 0], imputed.repeat(len(only_in_zero)))
    return replace(table.at(rows), imputation=numbers)


def _is_imputed(zero: Selection, first: Selection, names: list[str]) -> bool:
    """Whether copy 0 is as full as the next, and differs from it as imputations do."""
    pairs = [(as_text(zero.labels(name)), as_text(first.labels(name))) for name in names]
    return (
        zero.size == first.size
        and all(is_missing(own).sum() <= is_missing(other).sum() for own, other in pairs)
        and not all(own.sort().equals(other.sort()) for own, other in pairs)
    )


def stacked_ids(ids: ArrowColumn, imputations: Rows) -> NDArray[np.int64]:
    """Number each row so that the numbers sort by imputation and then by id."""
    return np.unique(imputations, return_inverse=True)[1] * len(ids) + ranks(ids)


def check_same_cases(table: Selection, ids: ArrowColumn) -> int:
    """Refuse a case that some imputations lack, and return the number of imputations."""
    assert table.imputation is not None
    cases, count = ranks(ids), len(np.unique(table.imputation))
    cause = "a case is analysed in some imputations only"
    remedy = "Give every id a complete row in each, and base eligibility on what is not imputed"
    table.refuse_rows(np.bincount(cases)[cases] < count, cause, remedy)
    return count


def case_count(table: Selection) -> int:
    if table.imputation is None:
        return table.size
    return len(pc.unique(read_ids(table.quiet(), str(table.id))))


def first_copy(table: Selection) -> Selection:
    """The rows of the first imputation, or all the rows if there is none."""
    numbers = table.imputation
    return table if numbers is None else table.where(numbers == numbers.min())


def unimputed_copy(whole: Selection, imputed: Selection) -> Selection | None:
    """The rows of a file that stand in none of its imputations."""
    if imputed.imputation is None:
        return None
    is_apart = ~np.isin(whole.raw_rows, imputed.raw_rows)
    return whole.where(is_apart) if is_apart.any() else None
