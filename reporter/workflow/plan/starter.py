"""A commented first spec, from the names in a file's header alone."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from jinja2 import Environment

from reporter.data.cohort.sampling import ANY_WEIGHT, IMPUTATION, words_of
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

_STARTER = """\
# Replace each FILL_IN and check each guess. Then run `reporter lock`.
# Columns: {{ listed }}
title: FILL_IN  # what the report is called
# about: {intended_use: TEXT, population: TEXT, period: TEXT}
{% if profile != "general" %}
profile: {{ profile }}
{% endif %}

data:
  file: {{ file }}  # relative to this spec
{% if sheet %}
  sheet: {{ sheet }}
{% endif %}
{% set id = guess("id") or guess("id", is_literal=True) %}
  {{ "id: " ~ id ~ "  # one row for each; guessed from its name" if id else "# id: COLUMN" }}
  # outcomes: outcomes.csv  # outcomes held apart, joined on id
  # control_totals: {rows: 1000}  # what the sender says the file holds

# How were the rows sampled? If any answer is yes, every result depends on saying so.
# design:
#   cluster: COLUMN  # Can a subject appear twice, or do rows come in sites?{{ hint("subject") }}
{% if hint("stratum") or hint("weight") %}
#   strata: COLUMN  # Was a survey sample drawn within strata?{{ hint("stratum") }}
{% endif %}
#   weight: COLUMN  # Were some cases more likely to be kept than others?{{ hint("weight") }}
#   imputation: COLUMN  # Are the rows several imputed copies of one cohort?{{ hint("copy") }}
{% if profile == "credit" and kind == "binary" %}
#   asset_correlation: 0.12  # Do defaults move together? It adds the one-factor test.
{% endif %}
{% if perhaps("period") or profile == "credit" %}
# A column may hold periods{{ perhaps("period") }}. If subjects recur in them, set
# cluster; or review each in turn, from one file or a pattern such as loans-*.xlsx:
# periods: {column: COLUMN}
{% endif %}

outcome:
  kind: {{ kind }}
{% if kind == "numeric" %}
  {% set exposure = guess("exposure") %}
  # name: cost  # what the report calls the outcome
  column: {{ required("amount", "the column of observed amounts") }}
  # unit: USD  # none for a share, such as a loss given default
  # cap: 50000  # the most that counts of one row, if the predictions are capped too
  {% if exposure %}
  exposure: {{ exposure }}  # guessed from its name
  predictions: FILL_IN  # rate (for each unit of exposure) or total (for the whole row)
  {% else %}
  # exposure: COLUMN
  # predictions: rate  # rate (for each unit of exposure) or total (for the whole row)
  {% endif %}
{% elif kind == "multiclass" %}
  column: {{ required("class", "the column that holds the class") }}
  classes:  # rename these here and under models, and add the others
    first_class: FILL_IN  # its code, or [codes]
    second_class: FILL_IN  # its code, or [codes]
{% elif kind == "binary" %}
  # name: default  # what the report calls the event
  column: {{ required("flag", "the column that says what happened") }}
  event: FILL_IN  # the code, or [codes], for the event
  no_event: FILL_IN  # the code, or [codes], for no event
  {% if profile == "credit" %}
  # exposure: COLUMN  # for results by amount{{ perhaps("stake") }}
  {% endif %}
{% else %}
  time: {{ required("time", "the column of follow-up times") }}
  # start: COLUMN  # two date columns, in place of time
  # end: COLUMN
  status: {{ required("status", "the column that says how follow-up ended") }}
  {% if kind == "survival" %}
  # name: death  # what the report calls the event
  event: FILL_IN  # the code, or [codes], for the event
  {% else %}
  events:  # rename these here and under models
    first_event: FILL_IN  # its code, or [codes]
    competing_event: FILL_IN  # its code, or [codes]
  {% endif %}
  censored: FILL_IN  # the code, or [codes], for no event so far
  horizon: FILL_IN  # the time by which the risks are predicted, or [times]
  unit: FILL_IN  # of time and horizon: days, weeks, months or years
  # censoring: {cox: [COLUMN]}  # if loss to follow-up goes with more than predicted risk
{% endif %}

# derive: {equation: {{ {"numeric": "exp", "survival": "1 - 0.9 ^ exp"}.get(kind, "expit") -}}
(-4.2 + 0.05 * age)}  # if the file has only the model's inputs

models:  # the first is the one under validation
{% if kind == "multiclass" %}
  current:
    first_class: FILL_IN  # the column of its probabilities
    second_class: FILL_IN  # the column of its probabilities
{% elif kind == "competing_risks" %}
  current:
    first_event: FILL_IN  # the column of its predicted risks
    # competing_event: COLUMN
{% else %}
  {% set meaning = "the column of predictions" ~ (", or {time: column}" if kind == "survival") %}
  current: {{ required("expected" if kind == "numeric" else "risk", meaning) }}
  # other: COLUMN  # one to compare with; {score: COLUMN} if it only ranks
{% endif %}

{% set equal = ", equal: exposure" if profile == "actuarial" and kind == "numeric" and exposure %}
{% set grade = perhaps("grade") %}
bins: {quantiles: 10{{ equal }}}  # or {edges: [0, 0.1, 0.3, 1]}, or {grades: COLUMN}{{ grade }}

{% set named = {"competing_risks": "{first_event: 0.2}", "multiclass": "{first_class: 0.2}"} %}
# reference: {{ named.get(kind, 0.2) }}  # a constant forecast, frozen from the training cohort
# subgroups:
#   - {column: COLUMN, reason: Why it matters}
#   - {column: COLUMN, cuts: [30, 60]}
# eligibility:
#   - {column: COLUMN, at_least: 18}
# missing: exclude  # count and leave out rows that lack a prediction or an outcome
{% if kind != "numeric" %}
# thresholds: [0.1, 0.2]  # for net benefit
{% endif %}
# criteria:
#   - {metric: oe_ratio, within: [0.8, 1.25]}
{% set back_test = {"binary": "jeffreys_p", "numeric": "t_test_p"}.get(kind) %}
{% if back_test and profile == "credit" %}
#   - {metric: {{ back_test }}, above: 0.01, watch: 0.05, groups: bins}
{% endif %}
# privacy: {min_cell: 11}
{% if profile == "clinical" %}
# describe: [COLUMN]  # for a table of characteristics
# update: intercept  # or slope: recalibrate the first model
  {% if kind in ("survival", "competing_risks") %}
# assume: {lost: 0.2}  # for the plan
  {% endif %}
{% elif back_test and profile == "credit" %}
# initial_auc: 0.75  # at initial validation
{% elif profile == "actuarial" and kind == "numeric" %}
# assume: {dispersion: 1}  # for the plan: 1 for counts; for costs, E[X²] ÷ E[X]
{% endif %}
"""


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
    return jinja.from_string(_STARTER).render(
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
