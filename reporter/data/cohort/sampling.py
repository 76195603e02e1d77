"""The clusters and survey strata of `design`."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reporter.data.arrays import matches, select
from reporter.data.formats.stored_values import is_missing
from reporter.data.parsing.ids import ranks, read_ids, simplest
from reporter.data.parsing.selection import Selection
from reporter.spec.model import Spec
from reporter.stats.inference.strata import Strata

_IF_MISSING = {
    "cluster": "Give each row its cluster; a row that stands alone needs a value of its own",
    "stratum": "Give each row its stratum",
}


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
