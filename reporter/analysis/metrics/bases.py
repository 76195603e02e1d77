"""What a metric can be computed on, and so where its rows stand in the results."""

from typing import Literal, NamedTuple

BasisName = Literal[
    "cell",
    "forecast",
    "decision",
    "rows",
    "level",
    "model_level",
    "subgroup",
    "remainder",
    "model_remainder",
    "losses",
    "classes",
    "horizons",
    "step",
    "model_step",
    "bin_exposures",
    "sites",
    "shift",
    "bin_shift",
    "moves",
    "periods",
    "projection",
]


class Basis(NamedTuple):
    # One period's predictions, their outcomes too, or those of every period.
    span: Literal["predictions", "outcomes", "across"] = "outcomes"
    # What a subgroup gives: a row for each level, one for its levels together, or none.
    by_subgroup: Literal["each_level", "together"] | None = "each_level"
    has_model: bool = True  # outside the bins, which are always some model's
    has_event: bool = True
    has_threshold: bool = False
    is_at_latest_horizon: bool = False  # and at no other
    has_cohort_row: bool = True
    needs_bins: bool = False  # so a later model that is only a score lacks it
    is_pooled: bool = False  # over a subgroup with `pool`, or over periods


BASES: dict[BasisName, Basis] = {
    "cell": Basis(has_model=False),
    "decision": Basis(has_threshold=True),
    "classes": Basis(has_event=False),
    "horizons": Basis(by_subgroup=None, is_at_latest_horizon=True),
    "step": Basis(by_subgroup=None, has_model=False),
    "model_step": Basis(by_subgroup=None, needs_bins=True),
    "bin_exposures": Basis(by_subgroup=None, needs_bins=True),
    "subgroup": Basis(by_subgroup="together", has_cohort_row=False),
    "sites": Basis(by_subgroup="together", has_cohort_row=False, needs_bins=True, is_pooled=True),
    "shift": Basis("predictions", "together", needs_bins=True),
    "bin_shift": Basis("predictions", None, needs_bins=True),
    "moves": Basis("predictions", None, needs_bins=True),
    "periods": Basis("across", None),
}
