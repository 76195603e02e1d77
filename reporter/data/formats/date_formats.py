"""The display formats by which SAS, Stata and SPSS mark a number as a date.

pyreadstat converts only the commonest. Its option for others has no months or quarters, and
changes every later reading in the process.
"""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.data.arrays import ArrowColumn, Floats, from_numpy, from_texts

_DAY = 86_400
_FROM_1960 = 3653 * _DAY  # seconds before 1970
_FROM_1582 = 141_428 * _DAY

_SAS_SECONDS = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601(D[NTXZ]|LX)"
    r"|NLDATM[A-Z]*|EURDFDT"
)
_SAS_DAYS = (
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MONYY|(B|E|IS)8601DA"
    r"|(WEEK|WORD)DAT[EX]|(YY)?WEEK[UVW]|JULIAN|JULDAY|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)"
    r"|YEAR|QTRR?|MONTH|MONNAME|DAY|WEEKDAY|DOWNAME|MINGUO|NENGO"
)
_PERIODS_IN_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def _stata_period(display: str) -> str | None:
    return found[1] if (found := re.match(r"%-?t([wmqh])", display)) else None


def _period_starts(counts: Floats, period: str) -> Floats:
    """Stata counts periods from 1960. Its year has 52 weeks, of which the last is longer."""
    years, within = np.divmod(np.floor(counts), _PERIODS_IN_YEAR[period])
    months = 0 if period == "w" else within * 12 / _PERIODS_IN_YEAR[period]
    firsts = ((years - 10) * 12 + months).astype(np.int64).astype("datetime64[M]")
    seconds: Floats = firsts.astype("datetime64[s]").astype(np.float64)
    return seconds + within * 7 * _DAY if period == "w" else seconds


def _to_seconds(display: str, suffix: str) -> Callable[[Floats], Floats] | None:
    """From the stored numbers to seconds since 1970."""
    if suffix == ".dta":
        if period := _stata_period(display):
            return lambda counts: _period_starts(counts, period)
        if re.match(r"%-?t[cC]", display):
            return lambda milliseconds: np.floor(milliseconds / 1000) - _FROM_1960
        is_days, is_seconds = bool(re.match(r"%-?t?d", display)), False
    else:
        name = re.sub(r"\d*\.?\d*$", "", display.upper())
        if suffix in (".sav", ".zsav"):
            is_date = name in ("MOYR", "QYR", "WKYR")
            return (lambda seconds: np.floor(seconds) - _FROM_1582) if is_date else None
        is_days, is_seconds = (bool(re.fullmatch(p, name)) for p in (_SAS_DAYS, _SAS_SECONDS))
    if is_seconds:
        return lambda seconds: np.floor(seconds) - _FROM_1960
    return (lambda days: np.rint(days * _DAY) - _FROM_1960) if is_days else None


def as_timestamps(numbers: Floats, display: str, suffix: str) -> ArrowColumn | None:
    """The numbers as the dates that they are displayed as; None for any other format."""
    if (convert := _to_seconds(display, suffix)) is None:
        return None
    seconds = np.clip(convert(np.nan_to_num(numbers)), -6e10, 2.5e11)  # the years 68 to 9892
    stamps = from_numpy(seconds.astype(np.int64)).cast(pa.timestamp("s"))
    return pc.if_else(from_numpy(np.isnan(numbers)), pa.nulls(1, stamps.type)[0], stamps)


def as_period_names(numbers: Floats, display: str) -> ArrowColumn | None:
    """Stata's periods by name, so that 768 months are 2024m1; None for any other format."""
    if (period := _stata_period(display)) is None:
        return None
    counts, codes = np.unique(np.floor(numbers), return_inverse=True)
    years, within = np.divmod(np.nan_to_num(counts), _PERIODS_IN_YEAR[period])
    names = [
        "" if np.isnan(count) else f"{1960 + year:.0f}{period}{1 + number:.0f}"
        for count, year, number in zip(counts, years, within, strict=True)
    ]
    return from_texts(names).take(from_numpy(codes))
