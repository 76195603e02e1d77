"""Discrimination."""

import numpy as np
import scipy

from reporter.analysis.cells import Forecast
from reporter.analysis.metrics.counts import competing_rows
from reporter.analysis.registry import Scope, Value, metric, numeric, probability, skewed, timed
from reporter.spec.model import Spec
from reporter.stats import concordance, intervals, ranking
from reporter.stats.estimate import Estimate, Floats, NotEstimable
from reporter.stats.ranking import Ranks

_RANKING = {"of": "forecast", "ideal": "higher", "paired": True}


def cases_and_controls(forecast: Forecast) -> tuple[Floats, Floats]:
    """The two masses that a ranking should tell apart."""
    sample = forecast.sample
    if forecast.cell.spec.is_probability:
        forecast.cell.require_both_classes()
        return sample.weighted(sample.response), sample.weighted(1 - sample.response)
    if sample.observed.value <= 0 or forecast.cell.lowest_response < 0:
        raise NotEstimable("Needs outcomes that are not negative, and not all zero")
    return sample.weighted(sample.response), sample.weighted(np.ones(len(sample)))


def _area(forecast: Forecast, ranks: Ranks | None = None) -> Estimate:
    sample, masses = forecast.sample, cases_and_controls(forecast)
    area = sample.estimate(*ranking.area(ranks or forecast.ranks, *masses))
    is_plain = forecast.cell.spec.is_probability and not sample.censoring
    return ranking.delong(area, sample.response) if is_plain else area


def _chance(forecast: Forecast, estimate: Estimate) -> Value:
    """A chance of ordering a pair rightly, with its interval."""
    fewest = max(min(forecast.cell.events, forecast.cell.non_events), 1)
    if estimate.se and 0 < estimate.value < 1 and fewest > 1:
        interval = intervals.on_logit_scale(estimate)
    elif forecast.span[0] == forecast.span[1]:
        interval = None
    else:  # the variance cannot be estimated, so take the most that it can be
        interval = intervals.wilson(estimate.value, fewest)
    return Value(estimate.value, estimate.se, interval, estimate)


@metric(
    "AUC",
    "The weighted chance that a case with the event has a higher prediction than one known not to "
    "have had it; ties count half. Without censoring the variance is DeLong's. The interval is on "
    "the logit scale.",
    applies=probability,
    bounds=(0, 1),
    **_RANKING,
)
def auc(forecast: Forecast) -> Value:
    return _chance(forecast, _area(forecast))


@metric(
    "C-index",
    "Uno's, cut at the horizon: the chance that a case with the event has a higher prediction than "
    "one still followed at that time, with weight 1/G(T−)², or (after Wolbers) than one with an "
    "earlier competing event. The interval is on the logit scale.",
    applies=timed,
    scope=Scope.COHORT,
    bounds=(0, 1),
    **_RANKING,
)
def c_index(forecast: Forecast) -> Value:
    cell = forecast.cell
    assert cell.follow_up is not None
    if not cell.sample.observed.value:
        raise NotEstimable("No events")
    keys, rivals = cell.follow_up.keys, competing_rows(cell)
    return _chance(forecast, concordance.c_index(cell.sample, keys, rivals, forecast.ranks))


@metric(
    "Gini",
    "1 − 2 × the area under the share of the outcome against the share of exposure, from the "
    "lowest prediction up. Ties are pooled; not normalised. Skew-corrected interval.",
    applies=numeric,
    bounds=(-1, 1),
    **_RANKING,
)
def gini(forecast: Forecast) -> Value:
    area = _area(forecast)
    return skewed(area.mapped(2 * area.value - 1, 2))


def _tests_auc(spec: Spec) -> bool:
    return spec.initial_auc is not None


# The grades and the initial AUC are those of the model under validation, not of a challenger.
_AUC_TEST = {"of": "forecast", "applies": _tests_auc, "first_model_only": True}


def _rating_auc(forecast: Forecast) -> Estimate:
    spec, grades = forecast.cell.spec, forecast.bins
    if not spec.bins.grades or grades is None:
        return _area(forecast)
    # Grades may be listed from the best or from the worst: the predictions tell which.
    codes, top = grades.astype(np.intp), int(grades.max(initial=0))
    rises = codes @ (forecast.predictions - forecast.mean_prediction) >= 0
    return _area(forecast, Ranks(codes if rises else top - codes, top + 1))


@metric(
    "AUC of the rating",
    "The AUC on the grades, or on the predictions where the bins are not grades.",
    **_AUC_TEST,
    scope=Scope.COHORT,
    ideal="higher",
    bounds=(0, 1),
)
def rating_auc(forecast: Forecast) -> Value:
    return _chance(forecast, _rating_auc(forecast))


@metric(
    "AUC test statistic",
    "S = (AUC at initial validation − AUC of the rating) ÷ DeLong's standard error of the latter.",
    **_AUC_TEST,
    scope=Scope.COHORT,
)
def auc_test_statistic(forecast: Forecast) -> float:
    forecast.cell.require_both_classes(2)
    current = _rating_auc(forecast)
    if not current.se:
        raise NotEstimable("The AUC has no variance")
    return ((forecast.cell.spec.initial_auc or 0) - current.value) / current.se


@metric(
    "AUC test p-value",
    "1 − Φ(S). One-sided: small when the AUC has fallen since initial validation.",
    **_AUC_TEST,
    unit="p_value",
    scope=Scope.COHORT,
)
def auc_test_p(forecast: Forecast) -> float:
    return float(scipy.special.ndtr(-auc_test_statistic(forecast)))
