"""Why a number cannot be given. `wording.reasons` puts these into words."""

from enum import Enum, auto
from typing import NamedTuple


class Why(Enum):
    NO_CASES = auto()
    FEW_CASES = auto()
    NO_EVENTS = auto()
    FEW_EVENTS = auto()
    NO_NON_EVENTS = auto()
    FEW_NON_EVENTS = auto()
    FEW_AMOUNTS = auto()
    FEW_VALUES = auto()
    FEW_LEVELS = auto()
    FEW_TO_POOL = auto()
    FEW_LOSSES = auto()
    FEW_CENSORED = auto()
    FEW_PERIODS = auto()
    NO_PAIRS = auto()
    EMPTY_CLASS = auto()
    FEW_UNITS = auto()
    NONE_FLAGGED = auto()
    ALL_FLAGGED = auto()
    ONE_BIN = auto()
    ONE_FILLED_BIN = auto()
    ONE_FOLD = auto()
    SHORT_FOLLOW_UP = auto()
    SAME_PREDICTIONS = auto()
    SAME_OUTCOMES = auto()
    SAME_RESIDUALS = auto()
    LEVELS_WITHOUT_VARIANCE = auto()
    AUC_WITHOUT_VARIANCE = auto()
    SEPARATION = auto()
    PREDICTED_NOT_POSITIVE = auto()
    OBSERVED_NOT_POSITIVE = auto()
    GROUP_NOT_POSITIVE = auto()
    NEGATIVE_PREDICTIONS = auto()
    NEGATIVE_OUTCOMES = auto()
    ZERO_OUTCOMES = auto()
    UNRANKABLE_AMOUNTS = auto()
    IMPOSSIBLE_OUTCOME = auto()
    IMPOSSIBLE_AMOUNT = auto()
    INFINITE_LIKELIHOOD_RATIO = auto()
    OUT_OF_RANGE = auto()
    NOT_BINOMIAL = auto()
    NOT_INDEPENDENT = auto()
    ONLY_RANKS = auto()
    UNPREDICTED_EVENT = auto()
    NO_RESIDUAL = auto()
    NOT_SHARES = auto()
    NO_EXPOSURE = auto()
    QUANTILE_BINS = auto()
    FIRST_PERIOD = auto()
    NOBODY_STAYED = auto()
    OVERLAPPING_PERIODS = auto()
    NEEDS_SEPARATE_WINDOWS = auto()
    EXPOSURE_UNKNOWN = auto()
    DISPERSION_UNKNOWN = auto()
    IS_A_SCORE = auto()
    BEYOND_PREDICTIONS = auto()
    NEEDS_A_WRONG_MODEL = auto()
    NEVER_ENOUGH = auto()
    IS_A_TEST = auto()
    NOT_PLANNED = auto()
    UPDATE_NOT_FITTED = auto()  # with the fit's own reason
    IN_SOME_IMPUTATIONS = auto()  # with the first such one's reason
    AS_STORED = auto()  # with the text of a report that recorded no code


class Reason(NamedTuple):
    code: Why
    detail: "int | str | Reason | None" = None  # such as the least count that would do


class NotEstimable(Exception):
    """The data do not determine this number."""

    def __init__(self, code: Why, detail: int | str | Reason | None = None) -> None:
        super().__init__(code, detail)
        self.reason = Reason(code, detail)
