"""A commented first spec, from the names in a file's header alone."""

import json
import os
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import get_args

from jinja2 import Environment

from reporter.data.cohort.suspects import ANY_WEIGHT, IMPUTATION, words_of
from reporter.data.formats.opening import read_header
from reporter.errors import InputError, suggestion
from reporter.spec.outcome import OUTCOME_KINDS
from reporter.spec.presentation import Profile
from reporter.spec.yaml_text import PLACEHOLDER

# Patterns for a whole name, in lower case with underscores between its words.
_PREDICTION = r"(\w+_)?(p|pd|pred|predicted|prediction|prob|probability|risk|forecast)(_\w+)?"
_SUBJECT = "patient|subject|person|customer|client|borrower|obligor|site|cent(re|er)|hospital"
_AMOUNT = "y|outcome|actual|observed|amount|cost|paid|claims|count|loss|incurred"
_PATTERNS = {
    "id": r"(\w+_)?id|usubjid|subjid",
    "risk": _PREDICTION,
    "expected": _PREDICTION + r"|(\w+_)?(expected|estimated|rate)(_\w+)?",
    "time": r"(\w+_)?time|futime|days?|months|years|duration|follow_?up(_\w+)?",
    "status": r"(\w+_)?status|event|outcome|cause",
    "flag": r"y|outcome|event|status|default(ed)?|target|label|observed|(\w+_)?flag",
    "class": r"y|outcome|class|category|label|observed",
    "amount": _AMOUNT + r"|reali[sz]ed(_\w+)?",
    "exposure": "exposure",
    "subject": f"({_SUBJECT})(_id|_no)?",
    "stratum": r"(\w+_)?strat(a|um)(_\w+)?|sdmvstra",
    "weight": ANY_WEIGHT,
    "copy": IMPUTATION,
    "grade": r"(\w+_)?(grade|rating)",
    "period": r"(\w+_)?(period|quarter|month|year|snapshot|vintage|as_of)(_date)?|reporting_date",
    "stake": r"(ead|exposure|balance)(_\w+)?",
}
_MOST_LISTED = 40


class _Columns:
    """Hands out a column only where its name leaves no choice, and each column once."""

    def __init__(self, header: Sequence[str]) -> None:
        self.unused = [name for name in header if name and header.count(name) == 1]

    def _matching(self, role: str) -> list[str]:
        return [name for name in self.unused if re.fullmatch(_PATTERNS[role], words_of(name))]

    def guess(self, role: str, is_literal: bool = False) -> str | None:
        names = [name for name in self._matching(role) if not is_literal or name.lower() == role]
        if len(names) != 1:
            return None
        self.unused.remove(names[0])
        return _scalar(names[0])

    def required(self, role: str, meaning: str) -> str:
        if name := self.guess(role):
            return f"{name}  # {meaning}; guessed from its name"
        return f"{PLACEHOLDER}  # {meaning}{self.perhaps(role)}"

    def perhaps(self, role: str, opening: str = ": perhaps") -> str:
        choices = " or ".join(map(_scalar, self._matching(role)[:5]))
        return f"{opening} {choices}" if choices else ""


def _scalar(text: str) -> str:
    if re.fullmatch(r"[\w./][\w./-]*", text) and text != "null":
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def starter_spec(
    data: Path, kind: str, spec_path: Path, sheet: str | None = None, profile: str = "general"
) -> str:
    """A first spec. What the header cannot tell is a placeholder, which the loader refuses."""
    if kind not in OUTCOME_KINDS:
        raise InputError(f"'{kind}' is not a kind of outcome. {suggestion(kind, OUTCOME_KINDS)}")
    if profile not in (profiles := get_args(Profile)):
        raise InputError(f"'{profile}' is not a profile. {suggestion(profile, profiles)}")
    header, sheet = read_header(data, sheet)
    columns, names = _Columns(header), [_scalar(name) for name in header if name]
    jinja = Environment(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    template = (files(__package__) / "starter.jinja").read_text(encoding="utf-8")
    return jinja.from_string(template).render(
        kind=kind,
        profile=profile,
        file=_scalar(_relative(data, spec_path)),
        sheet=sheet and _scalar(sheet),
        listed=", ".join(names[:_MOST_LISTED]) + (", ..." if names[_MOST_LISTED:] else ""),
        guess=columns.guess,
        required=columns.required,
        perhaps=columns.perhaps,
        hint=lambda role: columns.perhaps(role, " Perhaps"),
    )


def _relative(data: Path, spec_path: Path) -> str:
    try:
        return Path(os.path.relpath(data.resolve(), spec_path.parent.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        return data.resolve().as_posix()
