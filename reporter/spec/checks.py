"""The checks that span a spec's sections."""

import re
from typing import TYPE_CHECKING

from reporter.errors import suggestion
from reporter.spec import by_target
from reporter.spec.base import REFERENCE, SUM_SLACK, TREAT_ALL, SpecProblem, fold, repeated

if TYPE_CHECKING:
    from reporter.spec.model import Spec


def _names_each_event(spec: "Spec", setting: object, *path: str) -> None:
    names = spec.outcome.event_names
    if len(names) > 1 and not by_target.is_by_event(setting, spec.outcome):
        example = "..." if isinstance(setting, dict) else setting
        raise SpecProblem(f"name each event, as in {{{names[0]}: {example}}}", *path)


def _models(spec: "Spec") -> None:
    if name := repeated([*spec.models, REFERENCE, TREAT_ALL]):
        raise SpecProblem(f"the name '{name}' is taken. Rename that model", "models")
    outcome = spec.outcome
    for model, setting in spec.models.items():
        path = ("models", model)
        by_target.check_keys(setting, outcome, *path, scores=True)
        if model in spec.scores:
            parts = (by_target.of_event(setting, outcome, event) for event in outcome.event_names)
            if not all(part is None or by_target.is_score(part) for part in parts):
                raise SpecProblem("give risks or scores, not both. Make two models", *path)
            continue
        _names_each_event(spec, setting, *path)
        own = {t: name for (m, t), name in spec.prediction_columns.items() if m == model}
        if name := repeated([name for t, name in own.items() if t.horizon == spec.horizon]):
            raise SpecProblem(f"the column '{name}' serves two events", *path)
        if name := repeated(list(own.values())):
            raise SpecProblem(
                f"the column '{name}' serves two horizons. Give {{horizon: column}} for each, or "
                f"put {by_target.HORIZON_MARK} in its name",
                *path,
            )
        if outcome.is_exhaustive and len(own) < len(outcome.event_names):
            raise SpecProblem("give a column for every class", *path)


def _reference(spec: "Spec") -> None:
    if spec.reference is None:
        return
    by_target.check_keys(spec.reference, spec.outcome, "reference")
    _names_each_event(spec, spec.reference, "reference")
    for name in spec.reference_columns.values():
        if re.fullmatch(r"[-+]?[\d.,]+ ?%?|[-+.]*(nan|inf)", name, re.IGNORECASE):
            raise SpecProblem(f"give a number such as 0.3, or a column, not '{name}'", "reference")
    for horizon in spec.outcome.horizons if spec.is_probability else ():
        given = (spec.reference_for(t) for t in spec.every_target if t.horizon == horizon)
        risks = [0.0, *(risk for risk in given if isinstance(risk, float))]
        if min(risks) < 0 or sum(risks) > 1 + SUM_SLACK or max(risks) > 1:
            raise SpecProblem("risks lie between 0 and 1 and sum to at most 1", "reference")


def _bins(spec: "Spec") -> None:
    for model in spec.grade_columns.keys() - dict(spec.forecasts).keys():
        advice = suggestion(model, spec.models)
        raise SpecProblem(f"no such model. {advice}", "bins", "grades", model)
    if spec.bins.equal == "exposure" and not spec.exposure_column:
        raise SpecProblem("this needs a numeric outcome with 'exposure'", "bins", "equal")
    path = ("bins", "edges")
    by_target.check_keys(spec.bins.edges, spec.outcome, *path)
    for target in spec.targets if spec.bins.edges else ():
        if not (edges := spec.edges_for(target)):
            raise SpecProblem(f"add edges for '{target.event}'", *path)
        is_of_risks = spec.is_probability and spec.primary_model not in spec.scores
        if is_of_risks and (edges[0] < 0 or edges[-1] > 1):
            raise SpecProblem("edges are probabilities, from 0 to 1", *path)


def _design(spec: "Spec") -> None:
    design = spec.design
    if design.asset_correlation and (spec.outcome.kind != "binary" or not design.is_simple):
        problem = "the one-factor test needs a binary outcome, and no weights, clusters or strata"
        raise SpecProblem(f"{problem}. Remove it", "design", "asset_correlation")
    if design.imputation and not spec.data.id:
        raise SpecProblem("add 'data.id', which ties a case's imputations", "design", "imputation")
    if design.cluster and fold(design.cluster) == fold(spec.data.id or ""):
        raise SpecProblem(
            "a cluster spans rows, and 'data.id' differs on each. Give 'data.id' another column, "
            "or remove it",
            *("design", "cluster"),
        )
    roles = [spec.data.id, design.cluster, design.strata, design.weight, design.imputation]
    roles.append(spec.exposure_column)
    if name := repeated(list(filter(None, roles))):
        raise SpecProblem(f"the column '{name}' has two parts to play. Give it one", "design")
    if design.imputation and fold(design.imputation) in map(fold, spec.label_columns):
        raise SpecProblem("imputations are pooled, so they cannot be a subgroup", "subgroups")


def _periods(spec: "Spec") -> None:
    data = spec.data
    if not spec.periods:
        for key in ("file", "outcomes"):
            if isinstance(getattr(data, key), tuple):
                raise SpecProblem("several files need 'periods'. Give one", "data", key)
        return
    if data.control_totals:
        raise SpecProblem("totals differ between periods. Remove them", "data", "control_totals")
    design = spec.design
    others = [data.id, design.cluster, design.strata, design.imputation, *spec.label_columns]
    if fold(spec.periods.column) in map(fold, filter(None, others)):
        problem = "each period is analysed alone, so this column has no other use"
        raise SpecProblem(problem, "periods")


def _blinding(spec: "Spec") -> None:
    outcome, design = spec.outcome, spec.design
    if name := repeated([*outcome.columns, *outcome.other_columns]):
        raise SpecProblem(f"the column '{name}' is named twice", "outcome")
    uses: dict[str, list[str | None]] = {
        "data": [spec.data.id],
        "design": [design.cluster, design.strata, design.imputation],
        "models": [*spec.prediction_columns.values()],
        "reference": [*spec.reference_columns.values()],
        "bins": [*spec.grade_columns.values()],
        "periods": [spec.periods.column] if spec.periods else [],
        "eligibility": [rule.column for rule in spec.eligibility],
        "outcome": [*(stratum.column for stratum in spec.strata), *outcome.covariates],
        "subgroups": [factor.column for factor in spec.factors],
        "describe": [*spec.describe],
        "search": [*spec.search.columns] if spec.search else [],
    }
    unseen = {fold(name): "an outcome column" for name in outcome.columns}
    if design.weight:
        if fold(design.weight) in unseen:
            raise SpecProblem("this is an outcome column, not a weight", "design", "weight")
        unseen[fold(design.weight)] = "the weight, which may depend on the outcome"
    for key, columns in uses.items():
        for column in filter(None, columns):
            if fold(column) in unseen:
                raise SpecProblem(
                    f"'{column}' is {unseen[fold(column)]}, and the plan is fixed without "
                    "outcomes. Use a column that was known when the prediction was made",
                    key,
                )


def _subgroups(spec: "Spec") -> None:
    if name := repeated([subgroup.label for subgroup in spec.subgroups]):
        raise SpecProblem(f"two subgroups are called '{name}'. Give one a 'name'", "subgroups")
    if name := repeated([*spec.describe, *filter(None, [spec.data.id])]):
        raise SpecProblem(f"'{name}' is the id, or is listed twice. Remove it", "describe")


def _options(spec: "Spec") -> None:
    by_target.check_keys(spec.thresholds, spec.outcome, "thresholds")
    if spec.thresholds and (not spec.is_probability or len(spec.scores) == len(spec.models)):
        raise SpecProblem("thresholds apply to probabilities. Remove them", "thresholds")
    if spec.curve.variance == "binomial" and not spec.is_timed:
        raise SpecProblem("this is for time to event. Remove it", "curve", "variance")
    if spec.initial_auc and (spec.is_timed or spec.outcome.is_exhaustive):
        problem = "the AUC test needs a binary or numeric outcome. Remove it"
        raise SpecProblem(problem, "initial_auc")
    totals = spec.data.control_totals
    if totals and totals.exposure and not (spec.exposure_column or spec.outcome.stake_column):
        raise SpecProblem("the outcome has no 'exposure' to total", "data", "control_totals")
    if spec.primary_model in spec.scores and len(spec.scores) < len(spec.models):
        raise SpecProblem("list a model that predicts first, and the scores after it", "models")


def _next_steps(spec: "Spec") -> None:
    first, assume = spec.primary_model, spec.assume
    for key in ("update", "search"):
        if getattr(spec, key) and first in spec.scores:
            raise SpecProblem("a score has no calibration. Remove this", key)
    if (updated := spec.updated_model) and spec.models[updated] != spec.models[first]:
        raise SpecProblem(f"the update is called '{updated}'. Rename that model", "models")
    private = [fold(name) for name in (spec.data.id, spec.design.cluster) if name]
    for name in spec.search.columns if spec.search else ():
        if fold(name) in private:
            raise SpecProblem(f"'{name}' identifies subjects. Remove it", "search", "columns")
    applies = {
        "lost": spec.is_timed,
        "dispersion": not spec.is_probability,
        "correlation": spec.design.cluster,
    }
    for key, does_apply in applies.items():
        if getattr(assume, key) is not None and not does_apply:
            raise SpecProblem("this does not apply to the study. Remove it", "assume", key)


def _equations(spec: "Spec") -> None:
    if spec.derive or spec.worked_examples or spec.reconcile:
        from reporter.spec.equations import check_equations

        check_equations(spec)


def check_spec(spec: "Spec") -> None:
    of_columns = (_models, _reference, _bins, _design, _periods, _blinding, _equations)
    for check in (*of_columns, _subgroups, _options, _next_steps):
        check(spec)
