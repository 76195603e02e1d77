"""The error that users are meant to see."""

from collections.abc import Iterable
from difflib import SequenceMatcher

_NEAREST, _MOST_LISTED = 3, 10
_CLOSE, _SURE = 0.6, 0.8  # of difflib's ratio
# Other tools' words, with the choices that are nearest in meaning and not in spelling.
_MEANT = {
    "recall": ("sensitivity",),
    "precision": ("ppv",),
    "f1": ("sensitivity", "ppv"),
    "accuracy": ("sensitivity", "specificity", "brier"),
    "ece": ("ici",),
    "rmse": ("mse",),
    "min": ("above", "at_least"),
    "max": ("below", "at_most"),
}


class InputError(ValueError):
    """Bad input. The message names the file, the place, the cause and the remedy."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The right spelling as a question; or else a short list of choices, or the three nearest."""
    names, word = list(dict.fromkeys(choices)), word.lower()
    if meant := [f"'{name}'" for name in _MEANT.get(word, ()) if name in names]:
        return f"The nearest in meaning: {', '.join(meant)}."

    def likeness(name: str) -> float:
        return SequenceMatcher(None, name.lower(), word).ratio()

    nearest = sorted(names, key=likeness, reverse=True)[:_NEAREST]
    if close := [f"'{name}'" for name in nearest if likeness(name) >= _CLOSE]:
        is_plain = likeness(nearest[0]) >= _SURE
        return f"Did you mean {' or '.join(close[: 1 if is_plain else None])}?"
    if len(names) <= _MOST_LISTED:
        return f"Choose from: {', '.join(names)}."
    return f"The nearest of the {len(names):,} choices are {', '.join(nearest)}."
