"""The table of characteristics. Counts are of rows; shares, means and quartiles are weighted."""

from collections.abc import Iterator

import numpy as np

from reporter.analysis.outcomes.kind import LOST, NO_EVENT, UNPREDICTED_EVENT
from reporter.analysis.rows import AnalysedRows
from reporter.data.cohort.checked import Described
from reporter.data.factor import Covariate, Factor
from reporter.results.characteristics import (
    CENSORED,
    COMPETING,
    EVERYONE,
    LEFT_OUT,
    WITHOUT,
    Characteristic,
)
from reporter.spec.base import IMPUTED, MISSING_LEVEL, fold
from reporter.stats.arrays.vectors import Flags, Floats, Integers

_QUARTILES = np.array([0.25, 0.5, 0.75])


def characteristics(rows: AnalysedRows) -> tuple[Characteristic, ...]:
    if not rows.spec.describe:
        return ()
    groups, weight = _groups(rows), rows.cohort.weight
    weights = {name: None if weight is None else weight[among] for name, among in groups.items()}
    found = [
        Characteristic(None, None, name, int(among.sum()), share=None if weight is None else 1.0)
        for name, among in groups.items()
    ]
    left_out = _as_levels(next(iter(rows.cohort.described.values())).left_out)
    found.append(Characteristic(None, None, LEFT_OUT, len(left_out.codes)))
    for column, described in described_columns(rows):
        for part in filter(None, (described, described.imputed)):
            by_group = {name: part.analysed[among] for name, among in groups.items()}
            for name, values in (by_group | {LEFT_OUT: part.left_out}).items():
                cells = _summary(column, name, values, weights.get(name))
                found += [cell for cell in cells if part is described or cell.level == IMPUTED]
    return tuple(found)


def _groups(rows: AnalysedRows) -> dict[str, Flags]:
    events, fates = rows.spec.events, rows.kind.fates(rows, rows.spec.horizon)
    others = {WITHOUT: NO_EVENT}
    if rows.spec.is_timed:
        others = {COMPETING: UNPREDICTED_EVENT, **others, CENSORED: LOST}
    groups = {EVERYONE: fates >= 0} | {event: fates == code for code, event in enumerate(events)}
    return groups | {name: fates == len(events) + fate for name, fate in others.items()}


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


def described_factors(rows: AnalysedRows) -> dict[str, Factor]:
    """Give every way in which the table divides the rows analysed, by `division_of` its cells."""
    factors = {}
    for name, described in described_columns(rows):
        factors[name] = _as_levels(described.analysed)
        if described.imputed:
            factors[division_of(name, IMPUTED)] = _as_levels(described.imputed.analysed)
    return factors


def division_of(column: str, level: str | None) -> str:
    return f"{column}\n{IMPUTED}" if level == IMPUTED else column


def _divide_alike(first: Integers, second: Integers) -> bool:
    pairs = first + second.astype(np.int64) * (int(first.max()) + 1)
    return len(np.unique(first)) == len(np.unique(second)) == len(np.unique(pairs))


def _as_levels(values: Covariate) -> Factor:
    """Make a factor of a column. Numbers have two levels: present and missing."""
    if isinstance(values, Factor):
        return values
    return Factor(("", MISSING_LEVEL), np.isnan(values).astype(np.int16))


def _summary(
    column: str, among: str, values: Covariate, weights: Floats | None
) -> Iterator[Characteristic]:
    factor = _as_levels(values)
    counts, totals = (np.bincount(factor.codes, w, len(factor.levels)) for w in (None, weights))
    for level, count, total in zip(factor.levels, counts.tolist(), totals, strict=True):
        cell = Characteristic(column, level or None, among, count)
        if count and not level and not isinstance(values, Factor):
            has_one = factor.codes == 0
            cell = _with_spread(
                cell, values[has_one], None if weights is None else weights[has_one]
            )
        elif weights is not None and len(weights):
            cell = cell._replace(share=float(total / totals.sum()))
        yield cell


def _with_spread(cell: Characteristic, values: Floats, weights: Floats | None) -> Characteristic:
    if weights is None or weights.min() == weights.max():
        values, weights = np.sort(values), None  # so that no sum depends on the file's order
        quartiles = np.quantile(values, _QUARTILES)
    else:
        quartiles = np.quantile(values, _QUARTILES, weights=weights, method="inverted_cdf")
    mean, count = float(np.average(values, weights=weights)), len(values)
    spread = float(np.average((values - mean) ** 2, weights=weights))
    sd = (spread * count / (count - 1)) ** 0.5 if count > 1 else None
    return cell._replace(quartiles=tuple(quartiles.tolist()), mean=mean, sd=sd)
