"""The table of characteristics. It counts rows, without weights."""

from collections.abc import Iterator

import numpy as np

from reporter.analysis.rows import AnalysedRows
from reporter.data.cohort.checked import Described
from reporter.data.factor import MISSING_LEVEL, Covariate, Factor
from reporter.results.characteristics import EVERYONE, LEFT_OUT, WITHOUT, Characteristic
from reporter.spec.base import fold
from reporter.stats.arrays.vectors import Integers


def characteristics(rows: AnalysedRows) -> tuple[Characteristic, ...]:
    if not rows.spec.describe:
        return ()
    events, fates = rows.spec.events, rows.kind.fates(rows, rows.spec.horizon)
    groups = {EVERYONE: fates >= 0} | {event: fates == code for code, event in enumerate(events)}
    groups[WITHOUT] = fates >= len(events)
    found = [Characteristic(None, None, name, int(among.sum())) for name, among in groups.items()]
    flow = rows.cohort.accounting
    found.append(Characteristic(None, None, LEFT_OUT, flow.received - flow.analysed))
    for column, (analysed, left_out) in described_columns(rows):
        parts = {name: analysed[among] for name, among in groups.items()} | {LEFT_OUT: left_out}
        found += [cell for name, part in parts.items() for cell in _summary(column, name, part)]
    return tuple(found)


def described_columns(rows: AnalysedRows) -> Iterator[tuple[str, Described]]:
    """List the columns to describe. A cluster may be a person, so it is none, under any name."""
    spec, clusters = rows.spec, rows.cohort.predictions.clusters
    for name, described in rows.cohort.described.items():
        if clusters is not None and fold(name) not in map(fold, spec.label_columns):
            if fold(name) == fold(spec.design.cluster or ""):
                continue
            values = described.analysed
            if isinstance(values, Factor) and _divide_alike(values.codes, rows.known(clusters)):
                continue
        yield name, described


def _divide_alike(first: Integers, second: Integers) -> bool:
    pairs = first + second.astype(np.int64) * (int(first.max()) + 1)
    return len(np.unique(first)) == len(np.unique(second)) == len(np.unique(pairs))


def as_levels(values: Covariate) -> Factor:
    """Make a factor of a column. Numbers have two levels: present and missing."""
    if isinstance(values, Factor):
        return values
    return Factor(("", MISSING_LEVEL), np.isnan(values).astype(np.int16))


def _summary(column: str, among: str, values: Covariate) -> Iterator[Characteristic]:
    factor = as_levels(values)
    counts = np.bincount(factor.codes, minlength=len(factor.levels)).tolist()
    for level, count in zip(factor.levels, counts, strict=True):
        quartiles = None
        if count and not level and not isinstance(values, Factor):
            quartiles = tuple(np.nanquantile(values, [0.25, 0.5, 0.75]).tolist())
        yield Characteristic(column, level or None, among, count, quartiles)
