"""The results that R is to recompute, each with the columns of the rows that it rests on."""

from collections.abc import Iterator
from typing import Any

from reporter.analysis.metrics.definition import outside_finance
from reporter.report.records import Records, csv_of
from reporter.results.assessment import Assessment
from reporter.results.metric import Role
from reporter.results.review import is_across
from reporter.results.table import Row
from reporter.spec.base import REFERENCE, TREAT_ALL
from reporter.spec.outcome import Numeric
from reporter.workflow.replication.columns import horizon_number, prediction_column, target_number

_OF_EACH_PERIOD = {Role.COUNTS, Role.EVENTS, Role.KEY_NUMBERS}
_OF_THE_COHORT = _OF_EACH_PERIOD | {Role.RESIDUAL, Role.FITS, Role.SCORES, Role.OVER_CLASSES}
_OF_THE_COHORT |= {Role.RATIO_BY_STAKE, Role.SHORTFALL, Role.OVER_HORIZONS}
_OF_A_BIN = {Role.OBSERVED, Role.PREDICTED, Role.SHORTFALL}
_OF_A_LEVEL = _OF_A_BIN | {Role.SIZE, Role.EVENTS, Role.RATIO}


def claims_csv(assessment: Assessment) -> bytes:
    review, metrics = assessment.review, assessment.table.metrics
    earlier = review.earlier if review else []
    claims = [
        {"period": period.name, "in_period": number} | _claim(assessment, row)
        for number, period in enumerate(earlier, 1)
        for row in period.table
        if row.key == row.key.pool and _OF_EACH_PERIOD & set(metrics[row.metric].roles)
    ]
    reported = {"period": review and review.reported, "in_period": len(earlier) + 1}
    claims += [
        (dict.fromkeys(reported) if is_across(metrics, row) else reported) | _claim(assessment, row)
        for row in _page_one(assessment)
    ]
    estimated = [list(claim.values()) for claim in claims if claim["estimate"] is not None]
    return csv_of(Records(list(claims[0]), estimated))


def _page_one(assessment: Assessment) -> Iterator[Row]:
    """Yield all that page one could show, and the cohort's other scores and fits."""
    table, spec = assessment.table, assessment.spec
    named = {(verdict.row.key, verdict.row.metric) for verdict in assessment.criteria}
    named |= {(finding.key, finding.metric) for finding in assessment.findings}

    def is_shown(row: Row) -> bool:
        key, roles = row.key, set(table.metrics[row.metric].roles)
        if key == key.pool._replace(versus=key.versus) and roles & _OF_THE_COHORT:
            return True
        if key.horizon != spec.horizon:
            return False
        if key.model not in (None, spec.primary_model):
            is_of_a_level = bool(key.level) and not key.bin
            return is_of_a_level and Role.RATIO in roles and not outside_finance(spec)
        if key.bin:
            return not key.level and bool(roles & _OF_A_BIN)
        return bool(roles & (_OF_A_LEVEL if key.level else {Role.POOLED}))

    named |= {(row.key, row.metric) for row in table if is_shown(row)}
    # R pools our results for the levels, so it must check those too.
    for key, name in list(named):
        if key.subgroup and (pooled := table.metrics[name].summarises):
            for level in assessment.levels(key.subgroup, key):
                named |= {(level, pooled.name), (level.group, table.metrics.name(Role.EVENTS))}
    return (row for row in table if (row.key, row.metric) in named)


def _claim(assessment: Assessment, row: Row) -> dict[str, Any]:
    """Give a result in words and numbers for the reader, and then in codes for the script."""
    spec, protocol, key = assessment.spec, assessment.protocol, row.key
    outcome, is_of_target, review = spec.outcome, key.target in spec.targets, assessment.review
    has_fit = (key.model, key.target) in spec.forecasts
    claim = key.to_dict() | {"metric": row.metric, "estimate": row.estimate, "se": row.se}
    return claim | {
        "prediction": _prediction(assessment, key.model, row),
        "against": _prediction(assessment, key.versus, row),
        "status": key.event and 1 + outcome.event_names.index(key.event),
        "subgroup_column": key.subgroup
        and f"subgroup_{1 + list(protocol.levels).index(key.subgroup)}",
        "level_code": None
        if key.level is None
        else 1 + protocol.levels[str(key.subgroup)].index(key.level),
        "time_column": key.horizon and f"time_{horizon_number(spec, key.horizon)}",
        "censoring_column": f"censoring_{target_number(spec, key.target) if is_of_target else 1}"
        if spec.is_timed
        else None,
        "censoring": outcome.censoring_model,
        "link": protocol.forecast(str(key.model), key.target).link if has_fit else None,
        "power": outcome.tweedie_power if isinstance(outcome, Numeric) else None,
        "initial_auc": spec.initial_auc,
        "pooled_from": review and 1 + sum(each not in review.comparable for each in review.earlier),
        "overlaps": review and review.overlaps,
    }


def _prediction(assessment: Assessment, model: str | None, row: Row) -> str | None:
    """Name a model's column; or for a result over several targets, all its columns."""
    spec, key = assessment.spec, row.key
    is_over_horizons = Role.OVER_HORIZONS in assessment.table.metrics[row.metric].roles
    if model is None or model == TREAT_ALL:
        return model
    return " ".join(
        prediction_column(spec, model, target)
        for target in spec.targets
        if key.event in (None, target.event) and (is_over_horizons or key.horizon == target.horizon)
        if model == REFERENCE or model in spec.rankers_of(target.event)
    )
