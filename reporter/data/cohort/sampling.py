"""The columns of `design`: clusters, strata, imputations, and columns that look like these."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reporter.data.arrays import ArrowColumn, Floats, Rows, matches, select
from reporter.data.formats.stored_values import as_text, distinct, is_missing, is_readable, tidy
from reporter.data.parsing.ids import ranks, read_ids, simplest
from reporter.data.parsing.label_rules import plain_numbers_in
from reporter.data.parsing.numbers import NumberReader
from reporter.data.parsing.selection import Selection
from reporter.errors import InputError
from reporter.spec.base import MAX_HORIZONS, fold
from reporter.spec.model import Spec
from reporter.stats.inference.strata import Strata

# Patterns for a whole name, as `words_of` gives it.
IMPUTATION = r"(mi_)?(imp|imputation|imputed_(data_?)?set)(_?(no|nr|num|number|id|index))?|mi_m"
SAMPLING_WEIGHT = (
    r"(\w+_)?(samp(le|ling)?|survey|svy|design|case|case_?cohort|selection|ipw|p)_?(weight|wg?t)s?"
    r"|ipw|ips?w_\w+|wt(mec|int)\w+"
)
ANY_WEIGHT = SAMPLING_WEIGHT + r"|w|wg?ts?|weights?"
_HORIZON = r"(\w+_)?horizons?(_\w+)?|(eval|pred(iction)?)_time|time_?point"
_ANY_TIME = r"(\w+_)?(t|h|tau|term|tenor|times?|years?|yrs?|months?|weeks?|days?|fu|follow_?up)"
# No patient or car weighs this much, in any usual unit.
_HEAVIEST_THING = 10_000
MOST_IMPUTATIONS = 200
# mice, Stata and SPSS keep the number 0 for the data before imputation.
_RESERVING_ZERO = (".imp", "_mi_m", "imputation_", "_imputation_")
_ORIGINAL = r".*(origin|oorspronk|unimputed).*|observed( data)?"
_IF_MISSING = {
    "cluster": "Give each row its cluster; a row that stands alone needs a value of its own",
    "stratum": "Give each row its stratum",
}


def words_of(name: str) -> str:
    """The name in lower case, with underscores between its words."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()


def read_groups(table: Selection, name: str, group: str) -> NDArray[np.int32]:
    """Number each row's `group`, a cluster or stratum, as ids are but in any letter case."""
    ids = read_ids(table, name)
    if ids.type != pa.int64():
        missing = is_missing(ids)
        # Among codes like EU or APAC, NA is a place too.
        if 0 < missing.sum() < len(ids) and matches(select(ids, ~missing), "^[A-Z]{2,5}$").all():
            missing &= ~matches(ids, "^NA$")
        table.refuse_rows(missing, f"the {group} '{name}' is missing", _IF_MISSING[group], name)
        ids = simplest(pc.utf8_lower(ids))
    return ranks(ids).astype(np.int32)


def nested(inner: NDArray[np.int32], outer: NDArray[Any] | None) -> NDArray[np.int32]:
    """Number groups so that one name in two `outer` groups makes two."""
    if outer is None:
        return inner
    pairs = outer.astype(np.int64) * (int(inner.max(initial=0)) + 1) + inner
    return np.unique(pairs, return_inverse=True)[1].astype(np.int32)


def check_strata(
    table: Selection, spec: Spec, strata: NDArray[np.int32], clusters: NDArray[np.int32] | None
) -> None:
    """Refuse a stratum with one sampled unit, which tells nothing of its variance."""
    strata, unit = nested(strata, table.imputation), "row" if clusters is None else "cluster"
    units = Strata.of(strata, None if clusters is None else nested(clusters, strata)).units
    name = str(spec.design.strata)
    cause = f"a stratum of '{name}' has only one {unit} to analyse, and so no variance"
    remedy = (
        "Merge it with a similar stratum, by giving both one value. If an eligibility rule took "
        f"its other {unit}s, you can instead keep those rows and make the condition a subgroup"
    )
    table.refuse_rows(units.take(strata) == 1, cause, remedy, name)


def is_suspect(spec: Spec, title: str) -> bool:
    """Whether a column's name calls for a look at its values."""
    design = spec.design
    used = {
        ANY_WEIGHT: design.weight,
        IMPUTATION: design.imputation,
        f"{_HORIZON}|{_ANY_TIME}": spec.data.id or design.cluster,
    }
    is_ignored = fold(title) in map(fold, design.ignore or ())
    return not is_ignored and any(re.fullmatch(p, words_of(title)) for p in used if not used[p])


def check_one_row_each(spec: Spec, table: Selection, outcome: NDArray[Any]) -> None:
    """Without ids, refuse a file that has a row for each case and horizon."""
    for name in table.positions:
        words = words_of(name)
        is_time = re.fullmatch(f"{_HORIZON}|{_ANY_TIME}", words) and is_suspect(spec, name)
        if not is_time or name in spec.outcome.columns:
            continue
        if not is_readable(table.raw.labels(table.positions[name]).type):
            continue
        column = as_text(table.codes(name))
        if not 1 < len(pc.unique(column)) <= MAX_HORIZONS:
            continue
        codes = distinct(column)[1]
        counts = np.bincount(codes)
        if counts.min() < max(2, 0.9 * counts.max()):
            continue
        first, *others = (np.sort(outcome[codes == code]) for code in range(len(counts)))
        is_repeated = len(np.unique(first)) > 4 and all(np.array_equal(first, o) for o in others)
        if is_repeated or re.fullmatch(_HORIZON, words):
            table.refuse(
                f"each case seems to have {len(counts)} rows, one for each '{name}', and would be "
                f"counted {len(counts)} times. Give each horizon a column, or keep one with an "
                "eligibility rule. If the rows are different cases, add 'data.id', or list the "
                "column in 'design.ignore'"
            )


def unused_design_columns(table: Selection) -> Iterator[tuple[str, str]]:
    """Yield each column that is plainly a weight or an imputation number, with its key."""
    for name in table.suspects:
        if not re.fullmatch(f"{IMPUTATION}|{ANY_WEIGHT}", words := words_of(name)):
            continue
        with suppress(InputError):
            values = NumberReader(None, [name]).read(table.quiet(), name).values
            values = values[~np.isnan(values)]
            if not len(values) or not 0 <= values.min() < values.max():
                continue
            if re.fullmatch(IMPUTATION, words):
                numbers, counts = np.unique(values, return_counts=True)
                is_even = counts.min() >= max(2, 0.9 * counts.max())
                if is_even and (np.diff(numbers) == 1).all() and 2 <= numbers[-1] <= 1000:
                    yield name, "imputation"
            elif re.fullmatch(SAMPLING_WEIGHT, words) or _weighs_nothing_real(values):
                yield name, "weight"


def _weighs_nothing_real(values: Floats) -> bool:
    """Whether the values cannot be body weights, which a column called `weight` may be."""
    distinct = np.unique(values)
    if distinct[0] == 0 or (np.diff(distinct) == 1).all():  # a flag, or the codes of classes
        return False
    is_from_one = values.min() == 1 and (values == 1).mean() > 0.01
    is_rescaled = abs(values.mean() - 1) < 0.005 or abs(values.sum() - 1) < 0.005
    is_by_stratum = len(distinct) <= min(5, len(values) / 10)
    return bool(is_from_one or is_rescaled or is_by_stratum or np.median(values) > _HEAVIEST_THING)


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
