"""The search for a miscalibrated group: found on half of the rows, and judged on the others."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from math import hypot, inf
from typing import NamedTuple

import numpy as np

from reporter.analysis.cells import LEAST_EVENTS_TO_FIT, Forecast
from reporter.analysis.computing.computed import Computed, Measured
from reporter.analysis.computing.family import measured
from reporter.analysis.computing.imputed import Pooled
from reporter.analysis.metrics import DEFINITIONS, catalogue, counts, level
from reporter.analysis.rows import AnalysedRows
from reporter.data.factor import Covariate, Factor
from reporter.results.candidates import Candidate, Clause, Side
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.spec.outcome import Target
from reporter.stats.arrays.vectors import Flags, Floats
from reporter.stats.comparison.rule_search import Column, Condition, Rule, RuleSearch, rows_under
from reporter.stats.inference.folds import folds_of
from reporter.stats.inference.intervals import ALPHA
from reporter.stats.reasons import NotEstimable, Why

_CUTS, _LEAST_ROWS, _LEAST_SHARE = 19, 30, 0.02
_LARGEST_AMOUNT, _SPREAD_AT_ZERO = 0.9, 0.01
_INSIDE, _OUTSIDE = "inside", "outside"


class _Halves(NamedTuple):
    """One imputation's rows, in the order of the target's sample."""

    forecast: Forecast
    columns: list[Column]
    chooses: Flags


def search(imputations: list[AnalysedRows]) -> tuple[Candidate, ...]:
    """The first imputation chooses, and all of them judge."""
    spec = imputations[0].spec
    if not spec.search:
        return ()
    values = [imputations[0].cohort.predictions.covariates[name] for name in spec.search.columns]
    cuts = list(map(_cuts, values))
    targets = [
        t for m, t in spec.forecasts if m == spec.primary_model and t.horizon == spec.horizon
    ]
    found = []
    for target in targets:
        with suppress(NotEstimable), np.errstate(all="ignore"):
            first = _halves(imputations[0], target, cuts)
            if not (rule := _chosen(first)):
                continue
            later = (_halves(rows, target, cuts) for rows in imputations[1:])
            made = [[*_judged(halves, rule)] for halves in chain([first], later)]
            each = [Computed(catalogue(spec)) for _ in made]
            for computed, own in zip(each, made, strict=True):
                computed.extend(own)
            computed = each[0] if len(each) == 1 else Pooled(each, made)
            clauses = [
                _clause(spec.search.columns[c.column], values[c.column], cuts[c.column], c)
                for c in rule
            ]
            found.append(_candidate(first, rule, tuple(clauses), computed, ALPHA / len(targets)))
    return tuple(found)


def _cuts(values: Covariate) -> Floats:
    """Round numbers, so that they are easy to quote and give no row's own value."""
    if isinstance(values, Factor) or np.isnan(values).all():
        return np.empty(0)
    quantiles = np.nanquantile(values, np.arange(1, _CUTS + 1) / (_CUTS + 1), method="lower")
    spread = float(np.ptp(quantiles)) or float(np.nanmax(values) - np.nanmin(values)) or 1.0
    return np.unique(np.round(quantiles, 2 - int(np.ceil(np.log10(spread)))))


def _halves(rows: AnalysedRows, target: Target, cuts: list[Floats]) -> _Halves:
    assert rows.spec.search is not None
    forecast, order = rows.first_forecast(target)
    columns = []
    for name, edges in zip(rows.spec.search.columns, cuts, strict=True):
        values = rows.cohort.predictions.covariates[name]
        if isinstance(values, Factor):
            column = Column(values.codes, len(values.levels), False)
        else:
            codes = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
            column = Column(codes.astype(np.int8), len(edges) + 2, True)
        columns.append(column._replace(codes=rows.known(column.codes)[order]))
    return _Halves(forecast, columns, folds_of(rows.design, 2)[order] == 0)


def _part(forecast: Forecast, among: Flags) -> Forecast:
    return forecast.part(forecast.cells.where(among))


def _chosen(halves: _Halves) -> Rule:
    half = _part(halves.forecast, halves.chooses)
    sample, spec = half.sample, half.cell.spec
    if half.mean_prediction <= 0 or half.cell.events < LEAST_EVENTS_TO_FIT:
        raise NotEstimable(Why.FEW_EVENTS, LEAST_EVENTS_TO_FIT)
    response, weight = sample.pseudo_values, sample.prior_weight
    if not spec.is_probability:  # one very large amount must not choose the group
        most = np.quantile(np.abs(sample.amounts[response != 0]), _LARGEST_AMOUNT)
        response = sample.amounts.clip(-most, most) / (
            1 if sample.exposure is None else sample.exposure
        )
    expected = half.predictions * (np.average(response, weights=weight) / half.mean_prediction)
    # A prediction of zero implies no variance, and a group without any could never be chosen.
    spread = np.where(expected == 0, _SPREAD_AT_ZERO * np.abs(expected).mean(), np.abs(expected))
    residuals, shape = (
        each * (1 if weight is None else weight) for each in (response - expected, spread)
    )
    if spec.is_probability:
        shape *= np.maximum(1 - expected, 0.05)
    variances = shape * (residuals.dot(residuals) / shape.sum())
    least = max(_LEAST_ROWS, int(_LEAST_SHARE * len(response)))
    columns = [column._replace(codes=column.codes[halves.chooses]) for column in halves.columns]
    return RuleSearch(columns, residuals, variances, least).best()


def _sides(halves: _Halves, rule: Rule, among: Flags) -> Iterator[tuple[str, Forecast]]:
    is_inside = rows_under(rule, halves.columns)
    for name, flags in ((_INSIDE, is_inside), (_OUTSIDE, ~is_inside)):
        yield name, _part(halves.forecast, flags & among)


def _key(halves: _Halves, side: str) -> Key:
    cell = halves.forecast.cell
    return Key(cell.spec.primary_model, None, cell.target, "search", side)


def _judged(halves: _Halves, rule: Rule) -> Iterator[Measured]:
    metrics = catalogue(halves.forecast.cell.spec)
    for side, forecast in _sides(halves, rule, ~halves.chooses):
        for role in (Role.SIZE, Role.EVENTS, Role.RATIO, Role.RESIDUAL):
            definition = DEFINITIONS[metrics.name(role)]
            subject = forecast if definition.basis.has_model else forecast.cell
            yield measured(_key(halves, side), definition, subject)


def _ratio(forecast: Forecast) -> float:
    return forecast.ratio.value.item() if forecast.mean_prediction > 0 else inf


def _candidate(
    halves: _Halves, rule: Rule, clauses: tuple[Clause, ...], computed: Computed, alpha: float
) -> Candidate:
    keys, table = [_key(halves, side) for side in (_INSIDE, _OUTSIDE)], computed.table
    rows = [table.get(level.oe_ratio, key) for key in keys]
    inside, outside = (forecast for _, forecast in _sides(halves, rule, halves.chooses))
    # Only the direction that the first half chose can be confirmed.
    high, low = rows if _ratio(inside) > _ratio(outside) else rows[::-1]
    is_confirmed = False
    if (of_high := computed.limits(high)) and (of_low := computed.limits(low)):
        top, bottom = high.estimate or 0, low.estimate or 0
        gap = top - bottom
        is_material = gap >= halves.forecast.cell.spec.caveats.material_gap * abs(top)
        reach = hypot(top - of_high.at(alpha)[0], of_low.at(alpha)[1] - bottom)
        is_confirmed = bool(is_material and gap > reach)
    elif high.estimate is None and low.estimate is not None:
        # Where nothing is predicted the ratio is infinite, if the outcome is shown to occur.
        residual = computed.limits(table.get(Role.RESIDUAL, high.key))
        is_confirmed = bool(residual and residual.at(alpha)[0] > 0)
    first, second = [
        Side(round(table.value(counts.n, key) or 0), table.value(Role.EVENTS, key), row)
        for key, row in zip(keys, rows, strict=True)
    ]
    return Candidate(clauses, is_confirmed, first, second)


def _clause(name: str, values: Covariate, cuts: Floats, condition: Condition) -> Clause:
    if isinstance(values, Factor):
        relation, code = condition.relation, condition.code
        if relation == "is not" and len(values.levels) == 2:
            relation, code = "is", 1 - code
        return Clause(name, relation, values.levels[code])
    if condition.code == len(cuts):
        return Clause(name, "known")
    return Clause(name, condition.relation, float(cuts[condition.code]))
