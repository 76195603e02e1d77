"""Numbers, lists and labels as they stand in a sentence."""

from collections.abc import Sequence
from math import floor, log10

from reporter.spec.model import Spec

_MOST_LISTED = 4
_SYMBOLS = ("τ", "t-test")  # which a capital would change
_PROPER_NAMES = ("Brier", "Poisson", "Tweedie", "Gini", "Jeffreys", "Aalen", "Herfindahl")


def decimals_for(value: float, digits: int = 3) -> int:
    """The decimal places that show `digits` significant ones."""
    return max(digits - 1 - floor(log10(abs(value))), 0) if value else 0


def fixed(value: float, places: int, signed: bool = False) -> str:
    """Write a number with thousands separators and a true minus sign; zero has no sign."""
    sign = "" if not round(value, places) else "−" if value < 0 else "+" if signed else ""
    return f"{sign}{abs(value):,.{places}f}"


def number(value: float, digits: int = 3, signed: bool = False) -> str:
    return fixed(value, min(decimals_for(value, digits), 10), signed)


def percent(share: float) -> str:
    return fixed(100 * share, min(max(decimals_for(100 * share, 2), 1), 8)) + "%"


def residual(spec: Spec, value: float) -> str:
    if spec.is_probability:
        return f"{number(100 * value, 2, signed=True)} points"
    return " ".join(filter(None, [number(value, 3, True), spec.outcome.unit_name]))


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def listed(
    items: Sequence[str], separator: str = ", ", last: str = "and", most: int = _MOST_LISTED
) -> str:
    """Join items as 'a, b and c', cut short where the list is long."""
    shown = list(items[:most])
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    before_last = f" {last} " if separator == ", " else separator
    return separator.join(shown[:-1]) + before_last + shown[-1] if shown[1:] else shown[0]


def inline(label: str) -> str:
    """A label as it stands inside a sentence."""
    keeps_case = label.startswith(_PROPER_NAMES) or not label[1:2].islower()
    return label if keeps_case else label[0].lower() + label[1:]


def capital(text: str) -> str:
    return text if text.startswith(_SYMBOLS) else text[:1].upper() + text[1:]


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
