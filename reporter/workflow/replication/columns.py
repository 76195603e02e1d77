"""The analysed rows as a table of numbers, under names that we choose.

No name or value comes from the user's text, so none can be taken for code or for a formula.
"""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from reporter.analysis.rows import AnalysedRows
from reporter.data.factor import Factor
from reporter.report.records import Records, csv_of
from reporter.results.assessment import Assessment
from reporter.spec.base import REFERENCE
from reporter.spec.model import Spec
from reporter.spec.outcome import Target
from reporter.stats.censoring.kaplan_meier import KaplanMeier

# A time that is just short of the horizon, or just past it, stays so in any reader of decimals.
_NEAR_HORIZON = 1e-10


class Column(NamedTuple):
    name: str
    meaning: str
    values: NDArray[Any]


def prediction_column(spec: Spec, model: str, target: Target) -> str:
    number = REFERENCE if model == REFERENCE else 1 + list(spec.models).index(model)
    return f"p_{number}_{target_number(spec, target)}"


def target_number(spec: Spec, target: Target) -> int:
    return 1 + spec.targets.index(target)


def horizon_number(spec: Spec, horizon: float | None) -> int:
    return 1 + spec.outcome.horizons.index(horizon)


def rows_csv(periods: Sequence[AnalysedRows]) -> bytes:
    """Stack the imputations of each period."""
    tables = []
    for period, stack in enumerate(periods, 1):
        for imputation, rows in enumerate(stack.imputations, 1):
            counts = {"period": period, "imputation": imputation}
            columns = {name: np.full(len(rows), count) for name, count in counts.items()}
            columns |= {column.name: column.values for column in _columns(rows)}
            # Neither a row's place nor its cluster's number may follow the order of the ids.
            spec = rows.spec
            first = rows.predictions(*spec.forecasts[0])
            order = np.lexsort([*columns.values(), first])
            columns = {name: values[order] for name, values in columns.items()}
            if spec.design.cluster:
                columns["cluster"] = _by_first_appearance(columns["cluster"])
            tables.append(pa.table(columns))
    file = BytesIO()
    pyarrow.csv.write_csv(pa.concat_tables(tables, promote_options="permissive"), file)
    return file.getvalue()


def _by_first_appearance(codes: NDArray[Any]) -> NDArray[Any]:
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    return 1 + firsts.argsort().argsort()[places]


def columns_csv(assessment: Assessment, rows: AnalysedRows) -> bytes:
    review = assessment.review
    periods = [each.name for each in review.so_far] if review else []
    described = [
        ("period", _coded("The period", periods) if review else "Always 1"),
        ("imputation", "The imputation" if rows.spec.design.imputation else "Always 1"),
        *(column[:2] for column in _columns(rows.imputations[0])),
    ]
    return csv_of(Records(["column", "meaning"], described))


def _coded(subject: str, names: Sequence[str], first: int = 1) -> str:
    return f"{subject}: " + "; ".join(f"{code} = {name}" for code, name in enumerate(names, first))


def _in_words(target: Target) -> str:
    return f"{target.event}" + ("" if target.horizon is None else f" at {target.horizon:g}")


def _columns(rows: AnalysedRows) -> Iterator[Column]:
    spec = rows.spec
    yield from _outcomes(rows)
    yield from _sampling(rows)
    for target in spec.targets:
        models, about = spec.rankers_of(target.event), _in_words(target)
        for model in models:
            meaning = f"The prediction of {model} for {about}"
            values = rows.predictions(model, target)
            yield Column(prediction_column(spec, model, target), meaning, values)
        if (given := spec.reference_for(target)) is not None:
            is_column, name = isinstance(given, str), prediction_column(spec, REFERENCE, target)
            values = rows.predictions(REFERENCE, target) if is_column else np.full(len(rows), given)
            yield Column(name, f"The reference for {about}", values)
        for model in spec.models_of(target.event):
            name, bins = prediction_column(spec, model, target), rows.bins(model, target)
            yield Column(f"bin_{name}", f"The bin of {name}", 1 + bins.astype(np.int32))
    for number, (name, codes) in enumerate(rows.levels.items(), 1):
        meaning = _coded(f"The level of {name}", rows.protocol.levels[name])
        yield Column(f"subgroup_{number}", meaning, 1 + codes.astype(np.int32))
    if spec.is_timed:
        yield from _follow_up(rows)


def _outcomes(rows: AnalysedRows) -> Iterator[Column]:
    cohort, outcome = rows.cohort, rows.spec.outcome
    if cohort.status is not None:
        names = ["censored" if rows.spec.is_timed else "no event", *outcome.event_names]
        yield Column("status", _coded("The outcome", names, 0), cohort.status)
    if cohort.amount is not None:
        amounts = np.minimum(cohort.amount, outcome.row_cap or np.inf)
        yield Column("amount", "The outcome, after any cap", amounts)
    if cohort.exposure is not None and outcome.stake_column:
        yield Column("stake", "The exposure, for the measures by exposure", cohort.exposure)
    elif cohort.exposure is not None:
        yield Column("exposure", "The exposure. Predictions are for each unit", cohort.exposure)


def _sampling(rows: AnalysedRows) -> Iterator[Column]:
    design = rows.design
    if rows.cohort.weight is not None:
        yield Column("weight", "The sampling weight", rows.cohort.weight)
    if design.clusters is not None:
        yield Column("cluster", "The cluster, numbered anew in each period", design.clusters)
    if design.strata is not None:
        yield Column("stratum", "The survey stratum, by a number", 1 + design.strata.of_row)


def _follow_up(rows: AnalysedRows) -> Iterator[Column]:
    spec = rows.spec
    for horizon in filter(None, spec.outcome.horizons):
        time = rows.cohort.times_for(horizon)
        is_near = abs(time - horizon) < _NEAR_HORIZON * horizon
        time = np.where(is_near, horizon * (1 + _NEAR_HORIZON * np.sign(time - horizon)), time)
        meaning = f"The time followed, as the horizon {horizon:g} takes it"
        yield Column(f"time_{horizon_number(spec, horizon)}", meaning, time)
    for target in spec.targets:
        cell, order = rows.kind.cell(rows, target)
        censoring, strata = cell.sample.censoring, np.ones(len(rows), np.int32)
        if isinstance(censoring, KaplanMeier) and censoring.stratum is not None:
            strata[order] += censoring.stratum
        meaning = f"The stratum within which censoring is estimated, for {_in_words(target)}"
        yield Column(f"censoring_{target_number(spec, target)}", meaning, strata)
    for number, name in enumerate(spec.outcome.covariates, 1):
        covariate, about = rows.cohort.predictions.covariates[name], "in the Cox model of loss"
        if isinstance(covariate, Factor):
            codes = 1 + rows.known(covariate.codes).astype(np.int32)
            yield Column(f"loss_factor_{number}", f"The level of {name}, {about}", codes)
        else:
            values = rows.known(covariate)
            meaning = f"The value of {name}, or 0 if it is missing, {about}"
            yield Column(f"loss_number_{number}", meaning, np.nan_to_num(values))
            yield Column(f"loss_missing_{number}", f"1 if {name} is missing", 1 * np.isnan(values))
