"""Stability between periods, and tests across them."""

from functools import partial
from typing import NamedTuple

from reporter.analysis.metrics.definition import Scope, metric
from reporter.analysis.metrics.sites import Sites
from reporter.analysis.value import Value
from reporter.results.conclusions import Doubt
from reporter.results.metric import Discloses, Role
from reporter.spec.model import Spec
from reporter.stats.arrays.branching import require
from reporter.stats.arrays.partition import Partition
from reporter.stats.arrays.vectors import Floats, Integers
from reporter.stats.comparison import long_run, stability
from reporter.stats.inference import testing
from reporter.stats.inference.intervals import ALPHA
from reporter.stats.reasons import NotEstimable, Why


class Shift(NamedTuple):
    """Rows in each bin or level."""

    now: Integers
    baseline: Integers
    is_even_by_design: bool  # the bins are the baseline's quantiles


class Moves(NamedTuple):
    """Rows from each planned bin to each; None in the first period."""

    counts: Integers | None


def _has_periods(spec: Spec) -> bool:
    return spec.periods is not None


_ECB = "European Central Bank 2019"
_of_rows = partial(
    metric,
    applies=_has_periods,
    discloses=Discloses.SIZE,
    is_exact=True,
    ranks_only=True,
    scope=Scope.COHORT,
    roles=(Role.STABILITY,),
)


@_of_rows(
    "PSI",
    "The population stability index, Σ(a − b) ln(a ÷ b) over the shares of rows now and at "
    "baseline, in a model's bins or a subgroup's levels. An empty one counts as half a row. A "
    "criterion is met by its value, and not met only if its p-value is also below 0.05.",
    of="shift",
    places=3,
    ideal="lower",
    roles=(Role.SHIFT, Role.STABILITY),
)
def psi(shift: Shift) -> float:
    return float(stability.psi(shift.now, shift.baseline))


@_of_rows(
    "PSI p-value",
    "The chance of so large a PSI in an unchanged population of independent rows: PSI ÷ (1/n + "
    "1/m) is χ² on K − 1 degrees of freedom, for n and m rows in K filled bins or levels. We "
    "depart from that where a count under 20 is expected, and deal the rows at random between the "
    "two periods 1,999 times (NumPy’s multivariate hypergeometric draws, seed 1).",
    of="shift",
    applies=lambda spec: _has_periods(spec) and any(c.metric == psi.name for c in spec.criteria),
    source="Yurdakul and Naranjo 2020",
    unit="p_value",
    can_be_judged=False,
)
def psi_p(shift: Shift) -> float:
    return stability.psi_p(shift.now, shift.baseline)


@_of_rows(
    "Herfindahl index",
    "1 + ln((CV² + 1) ÷ K) ÷ ln K, where CV² = KΣ(share − 1/K)² over K bins: 0 if rows are spread "
    "evenly, and 1 if they are all in one.",
    of="bin_shift",
    source=_ECB,
    places=3,
)
def herfindahl(shift: Shift) -> float:
    return stability.herfindahl(shift.now)


@_of_rows(
    "Concentration p-value",
    "1 − Φ(√(K − 1)(CV − CV at baseline) ÷ √(CV²(0.5 + CV²))). Small when concentration has risen.",
    of="bin_shift",
    source=_ECB,
    unit="p_value",
)
def concentration_p(shift: Shift) -> float:
    if shift.is_even_by_design:  # the statistic would then be large for a move of any size
        raise NotEstimable(Why.QUANTILE_BINS)
    return stability.concentration_p(shift.now, shift.baseline)


def _has_concentration(spec: Spec) -> bool:
    is_named = any(criterion.metric == "exposure_herfindahl" for criterion in spec.criteria)
    is_wanted = is_named or spec.periods or spec.bins.grades or spec.profile == "credit"
    return bool(is_wanted and (spec.exposure_column or spec.outcome.stake_column))


@metric(
    "Herfindahl index by exposure",
    "1 + ln((CV² + 1) ÷ K) ÷ ln K, where CV² = KΣ(share − 1/K)² over the K bins’ shares of "
    "exposure: 0 if it is spread evenly, and 1 if it is all in one.",
    of="bin_exposures",
    applies=_has_concentration,
    discloses=Discloses.SIZE,
    source="European Central Bank 2019",
    roles=(Role.OVER_BINS, Role.STABILITY),
    places=3,
    is_exact=True,
    ranks_only=True,
    scope=Scope.COHORT,
)
def exposure_herfindahl(exposures: Floats) -> float:
    require(exposures.sum(keepdims=True) > 0, Why.NO_EXPOSURE)
    return stability.herfindahl(exposures)


def _bandwidth(moves: Moves, is_upper: bool) -> float:
    if moves.counts is None:
        raise NotEstimable(Why.FIRST_PERIOD)
    if not moves.counts.any():
        raise NotEstimable(Why.NOBODY_STAYED)
    return stability.bandwidth(moves.counts, is_upper)


_of_moves = partial(
    _of_rows,
    of="moves",
    applies=lambda spec: _has_periods(spec) and bool(spec.data.id),
    source=_ECB,
    places=3,
    roles=(Role.MIGRATION,),
)


@_of_moves(
    "Upper bandwidth",
    "Σ|i − j|N ÷ Σ max(K − i, i − 1)N, over the N rows that moved from a bin i to a later one j "
    "since the period before: how far they moved, beside how far they could have.",
)
def mwb_upper(moves: Moves) -> float:
    return _bandwidth(moves, is_upper=True)


@_of_moves(
    "Lower bandwidth",
    "The same, over moves to an earlier bin.",
)
def mwb_lower(moves: Moves) -> float:
    return _bandwidth(moves, is_upper=False)


@metric(
    "Normal test p-value",
    "1 − Φ(√T mean(d) ÷ sd(d)), where d is the residual in each of T periods. One-sided: small "
    "when the model underpredicts. With few periods, or runs of bad ones, it rejects more often "
    "than its level. So “not met” also needs p < 0.05 by Student’s t on the pooled ratio’s "
    "effective number N of periods, found from d.",
    of="periods",
    applies=_has_periods,
    discloses=Discloses.TOTALS,
    source="Basel Committee on Banking Supervision 2005",
    roles=(Role.ACROSS_PERIODS,),
    unit="p_value",
    scope=Scope.GROUPS_AND_BINS,
)
def normal_test_p(periods: Sites) -> Value | float:
    if len(found := periods.values(Role.RESIDUAL)) < 2:
        raise NotEstimable(Why.FEW_PERIODS)
    if overlap := periods.overlap_of(periods.residuals):
        return overlap.mean_above_zero_p(found)
    p = testing.mean_above_zero_p(found, Partition([len(found)]))
    return Value(p, doubt=None if long_run.above_zero_p(found) < ALPHA else Doubt.BY_CHANCE)


_long_run = partial(
    metric,
    of="periods",
    applies=_has_periods,
    discloses=Discloses.TOTALS,
    roles=(Role.ACROSS_PERIODS,),
    unit="outcome",
    scope=Scope.GROUPS_AND_BINS,
    is_exact=True,
    can_be_judged=False,
)


def _mean_over(periods: Sites, role: Role) -> float:
    if not len(values := periods.values(role)):
        raise NotEstimable(Why.NO_RESIDUAL)
    return float(values.mean())


@_long_run("{observed}, long run", "The plain mean of the periods’ observed values.")
def long_run_observed(periods: Sites) -> float:
    return _mean_over(periods, Role.OBSERVED)


@_long_run("{predicted}, long run", "The plain mean of the same periods’ mean predictions.")
def long_run_predicted(periods: Sites) -> float:
    return _mean_over(periods, Role.PREDICTED)
