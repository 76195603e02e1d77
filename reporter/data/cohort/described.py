"""The columns of `describe`, for the rows analysed and for those left out."""

import numpy as np

from reporter.data.arrays import Mask, Rows
from reporter.data.cohort.cases import Cases
from reporter.data.cohort.checked import Described
from reporter.data.factor import Factor
from reporter.data.parsing.selection import Selection
from reporter.spec.base import fold

# Numbers with this few values are codes, and are described as levels.
_MOST_CODES, _MOST_LEVELS = 6, 100


def _row_keys(table: Selection) -> Rows:
    return table.raw_rows + (0 if table.imputation is None else table.imputation << 32)


def read_described(cases: Cases, known: Mask, order: Rows | None) -> dict[str, Described]:
    """Read the described columns. `known` and `order` are of the rows with predictions."""
    spec, received, table = cases.spec, cases.received, cases.table
    if not spec.describe:
        return {}
    own, every = _row_keys(table), _row_keys(received)
    own, sorter = own[known] if order is None else own[order][known[order]], np.argsort(every)
    analysed = sorter[np.searchsorted(every, own, sorter=sorter)]
    is_left_out = np.ones(received.size, np.bool_)
    is_left_out[analysed] = False
    if received.imputation is not None:
        analysed = analysed[: len(analysed) // cases.imputations]
        is_left_out &= received.imputation == received.imputation.min()
    described = {}
    for name in spec.describe:
        is_label = fold(name) in map(fold, spec.label_columns)
        values = (cases.categories if is_label else cases.covariate)(received, name)
        if not isinstance(values, Factor) and len(np.unique(values)) <= _MOST_CODES:
            values = cases.categories(received, name)
        if isinstance(values, Factor) and len(values.levels) > min(
            _MOST_LEVELS, max(received.size / 2, 9)
        ):
            received.refuse(f"'{name}' has too many levels to describe. Is it an id or a date?")
        described[name] = Described(values[analysed], values[is_left_out])
    received.log.raise_problems()
    return described
