"""The digits that a reader needs. Further ones could be solved for a withheld count."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from typing import TypeVar

from reporter.results.metric import Catalogue
from reporter.results.table import Row

_Number = TypeVar("_Number", float, float | None)
_DIGITS, _DIGITS_OF_TOTALS, _DIGITS_OF_ERRORS, _PLACES_OF_P_VALUES = 3, 4, 2, 3


def places_for(size: float, digits: int = _DIGITS) -> int:
    """Count the decimal places that give a number of this size so many significant digits."""
    return digits - 1 - _decimal(size).adjusted()


def _decimal(value: float) -> Decimal:
    return Decimal(f"{value:.11g}")  # so that two machines' last bits cannot round two ways


def to_places(value: _Number, places: int, rounding: str = ROUND_HALF_EVEN) -> _Number:
    if value is None:
        return None
    return float(_decimal(value).scaleb(places).to_integral_value(rounding).scaleb(-places)) + 0.0


def rounded(row: Row, metrics: Catalogue) -> Row:
    """Round a result. Its interval is rounded outwards, and so claims no more than before."""
    metric = metrics[row.metric]
    if row.estimate is None or metric.unit == "count":
        return row
    reaches = [abs(limit - row.estimate) for limit in (row.lower, row.upper) if limit is not None]
    if metric.unit == "p_value":
        places = max(_PLACES_OF_P_VALUES, places_for(row.estimate, 1))
    elif metric.unit in ("total", "exposure") and metric.is_exact:
        places = places_for(row.estimate, _DIGITS_OF_TOTALS)
    elif metric.places is not None:
        places = metric.places
    else:
        places = places_for(max(abs(row.estimate), min(reaches, default=0)))
    if any(reaches) and places_for(max(reaches), 2) > places:
        places += 1  # a narrow interval needs a further digit
    marks = {0} if row.key.versus else {metric.mark, metric.chance}
    for limit, outwards in ((row.lower, ROUND_FLOOR), (row.upper, ROUND_CEILING)):
        if limit is not None and limit not in marks and to_places(limit, places, outwards) in marks:
            places += 1  # so that an interval that just misses the ideal value still does
    return row._replace(
        estimate=to_places(row.estimate, places),
        se=row.se and to_places(row.se, places_for(row.se, _DIGITS_OF_ERRORS)),
        lower=to_places(row.lower, places, ROUND_FLOOR),
        upper=to_places(row.upper, places, ROUND_CEILING),
    )


def rounded_axis(values: Sequence[_Number]) -> tuple[_Number, ...]:
    """Round a figure's coordinates, keeping more digits where they lie close together."""
    known = [value for value in values if value is not None]
    span = max(known, default=0) - min(known, default=0)
    return tuple(x and to_places(x, places_for(min(abs(x), span or abs(x)))) for x in values)
