"""One written date, read by `strptime` and `fromisoformat`. Neither guesses a missing part."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time

DAY = 86_400

# Months are numbered here, because strptime knows their names only in the process's language.
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: f"m{number}"
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_FORMATS = ("%Y %m %d", "%Y m%m %d", "%d m%m %Y", "m%m %d %Y", "%d m%m %y", "m%m %d %y")
_ORDERS = {"day_first": "%d %m", "month_first": "%m %d"}
_ENDS_IN_CLOCK = re.compile(
    r"((?:[a-z]+\.? \d\d?\D+)?.*?\d)(?:t|:|,? )"
    r"(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?(z|utc|[-+][\d:]+)?"
)


@dataclass(frozen=True)
class Day:
    """`readings` holds the date, or for 03/04/2026 the date in each order that gives one."""

    readings: dict[str | None, date]
    numbers: tuple[int, int] | None = None  # the two that may each be the day
    has_short_year: bool = False
    has_month_name: bool = False


def split_clock(text: str) -> tuple[str, float, float]:
    """The day's text, the seconds since midnight (NaN if unreal) and those ahead of UTC, or NaN."""
    if not (found := _ENDS_IN_CLOCK.fullmatch(text)):
        return text, 0, float("nan")
    day, clock, half, zone = found.groups("")
    hour, rest = clock.split(":", 1)
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    try:
        read = time.fromisoformat(f"{hours:02}:{rest}{'Z' if zone.isalpha() else zone}")
    except ValueError:
        return day, float("nan"), float("nan")
    offset = read.utcoffset()
    seconds = read.hour * 3600 + read.minute * 60 + read.second
    return day, seconds, float("nan") if offset is None else offset.total_seconds()


def read_day(text: str) -> Day:
    """The day that a text in lower case names, with no readings if it is no date."""
    if re.fullmatch(r"\d{8}(\.0)?", text, re.ASCII):
        text = f"{text[:4]} {text[4:6]} {text[6:8]}"
    plain = re.sub(r"(?<=\d)(st|nd|rd|th)", "", text)
    words = [_MONTHS.get(word, word) for word in re.findall(r"\d+|[a-z]+|[^-/., ]", plain)]
    if len(words) != 3:
        return Day({})
    spaced, is_named = " ".join(words), not "".join(words).isdecimal()
    if is_named or len(words[0]) > 2:
        found = next(filter(None, (_parse(spaced, form) for form in _FORMATS)), None)
        is_short = max(len(word) for word in words if word.isdecimal()) == 2 if found else False
        return Day({None: found} if found else {}, None, is_short, is_named)
    year = {2: "%y", 4: "%Y"}.get(len(words[2]))
    if year is None:
        return Day({})
    each = {order: _parse(spaced, f"{form} {year}") for order, form in _ORDERS.items()}
    readings: dict[str | None, date] = {order: day for order, day in each.items() if day}
    return Day(readings, (int(words[0]), int(words[1])), year == "%y")


def _parse(text: str, form: str) -> date | None:
    with suppress(ValueError):
        return datetime.strptime(text, form).date()
    return None
