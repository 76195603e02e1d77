"""Keeping a label, above all one in Arabic or Hebrew, from reordering the text around it."""

import re

_LEFT_TO_RIGHT_MARK = "\u200e"
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
# Control characters, and the overrides with which a label could reverse the numbers after it.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_BEFORE_A_NUMBER = re.compile(f"{_RIGHT_TO_LEFT}(?=[”:;,)]| \\()")


def printable(text: str) -> str:
    """Replace control characters, and keep a number from jumping before the label it follows."""
    text = _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))
    return _BEFORE_A_NUMBER.sub(f"\\g<0>{_LEFT_TO_RIGHT_MARK}", text)


def isolated(text: str) -> str:
    """Make a line read from the left, and keep what follows it out of its last word's run."""
    mark = _LEFT_TO_RIGHT_MARK if re.search(_RIGHT_TO_LEFT, text) else ""
    return f"{mark}{text}{mark}"
