"""Columns that the spec leaves out, but that look like a weight, an imputation or a horizon."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from reporter.data.arrays import Floats
from reporter.data.formats.stored_values import as_text, distinct, is_readable
from reporter.data.parsing.numbers import NumberReader
from reporter.data.parsing.selection import Selection
from reporter.errors import InputError
from reporter.spec.base import MAX_HORIZONS, fold
from reporter.spec.model import Spec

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


def words_of(name: str) -> str:
    """The name in lower case, with underscores between its words."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()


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
