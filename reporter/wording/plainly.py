"""Numbers as a person says them aloud."""

from reporter.wording import NBSP, decimals_for, fixed, joined
from reporter.wording.notation import Notation

_SMALL = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_LARGE = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))
_MANY_TIMES = 1.5  # from here, "1.8 times" is said and not "80% more"


def count(number: int) -> str:
    return _SMALL[number] if number < len(_SMALL) else f"{number:,}"


def rounded(value: float, digits: int = 2) -> str:
    """Keep `digits` significant ones, as in "0.57", "924,000" or "1.25 million"."""
    value = float(f"{value:.{digits}g}")
    divisor, word = next((large for large in _LARGE if abs(value) >= large[0]), (1, ""))
    text = fixed(value / divisor, min(decimals_for(value / divisor, digits), 10))
    return f"{text}{NBSP}{word}" if word else text


def apart(first: float, second: float, factor: float = 1) -> tuple[str, str]:
    """Round two numbers no further than keeps them different."""
    pairs = [(rounded(factor * first, n), rounded(factor * second, n)) for n in range(2, 7)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


def decimals(first: float, second: float) -> tuple[str, str]:
    """Give two indices to two decimals, or to as many as keep them different."""
    notation = Notation(2).telling_apart([(first, second)])
    return notation(first), notation(second)


def times_as_many(ratio: float, noun: str, predicted: str) -> str:
    """Say "1.8 times as many events as predicted" or "32% fewer than expected"."""
    if ratio >= _MANY_TIMES:
        return joined(rounded(ratio), "times as many", noun, "as", predicted)
    return joined(share(abs(ratio - 1)), "more" if ratio >= 1 else "fewer", noun, "than", predicted)


def times_as_high(ratio: float, predicted: str) -> str:
    if ratio >= _MANY_TIMES:
        return f"{rounded(ratio)} times as high as {predicted}"
    return f"{share(abs(ratio - 1))} {'higher' if ratio >= 1 else 'lower'} than {predicted}"


def share(value: float) -> str:
    """Give a whole percentage, unless that would be 0% or 100% of what is neither."""
    if 0 < value < 0.005 or 0.995 <= value < 1:
        return "under 1%" if value < 0.5 else "over 99%"
    return f"{value:.0%}"
