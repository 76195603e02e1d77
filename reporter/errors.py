"""The error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the place, the cause and the remedy."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The nearest right spelling as a question, or else the list of choices."""
    names = list(choices)
    nearest = get_close_matches(word.lower(), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
