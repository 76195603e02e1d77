"""Metrics of a whole subgroup or of all events at once. Other modules compute their rows."""

from reporter.analysis.registry import describe, timed
from reporter.spec.model import Spec


def _has_subgroups(spec: Spec) -> bool:
    return bool(spec.subgroups)


describe(
    "predicted_event_free",
    "Predicted event-free",
    "The mean of 1 − the sum of a model's predicted risks, for a model that predicts every event.",
    applies=timed,
    unit="outcome",
)
describe(
    "observed_event_free",
    "Observed event-free",
    "The Kaplan-Meier chance of no event of any kind by the horizon. Wilson's interval, at the "
    "effective number of cases.",
    applies=timed,
    unit="outcome",
)
describe(
    "share",
    "Share",
    "A level's share of the cases, or of the exposure if there is one.",
    applies=_has_subgroups,
    unit="share",
)
describe(
    "contribution",
    "Contribution",
    "A level's share × its residual.",
    applies=_has_subgroups,
    unit="outcome",
)
describe(
    "contribution_remainder",
    "Remainder",
    "The pooled residual − the sum of the contributions. It is zero without censoring. Under "
    "censoring it need not be, because each level estimates its own censoring weights.",
    applies=_has_subgroups,
    unit="outcome",
)
describe(
    "equal_weight_residual",
    "Equal-weight residual",
    "The plain mean of the levels' residuals. The interval combines theirs in quadrature.",
    applies=_has_subgroups,
    unit="outcome",
    ideal=0,
)
describe(
    "heterogeneity_p",
    "Heterogeneity p-value",
    "Cochran's Q test that the O/E ratio (or, where a ratio is lacking, the residual) is the same "
    "at every level. Each level's variance comes from the side of its interval that faces the "
    "common value.",
    applies=_has_subgroups,
    unit="p_value",
)
describe(
    "heterogeneity_p_adjusted",
    "Adjusted heterogeneity p-value",
    "Adjusted by the plan's method over all the subgroups and events of one model.",
    applies=_has_subgroups,
    unit="p_value",
)
describe(
    "censoring_p",
    "Uneven censoring p-value",
    "A log-rank test that cases are lost at the same rate in each level, or each of a model's "
    "bins, within any censoring strata. Levels that expect under five losses are left out.",
    applies=timed,
    unit="p_value",
)
describe(
    "censoring_ratio",
    "Censoring ratio",
    "The highest of those levels' rates of loss ÷ the lowest, each as (lost + ½) ÷ expected.",
    applies=timed,
)
