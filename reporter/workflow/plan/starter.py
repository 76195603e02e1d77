"""A commented first spec, from the names in a file's header alone."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from reporter.data.cohort.sampling import ANY_WEIGHT, IMPUTATION, words_of
from reporter.data.formats.opening import read_header
from reporter.errors import InputError, suggestion
from reporter.spec.outcome import OUTCOME_KINDS
from reporter.spec.presentation import Profile
from reporter.spec.yaml_text import PLACEHOLDER

# Patterns for a whole name, in lower case with underscores between its words.
_ID = r"(\w+_)?id|usubjid|subjid"
_PREDICTION = r"(\w+_)?(p|pd|pred|predicted|prediction|prob|probability|risk|forecast)(_\w+)?"
_EXPECTED = _PREDICTION + r"|(\w+_)?(expected|estimated|rate)(_\w+)?"
_TIME = r"(\w+_)?time|futime|days?|months|years|duration|follow_?up(_\w+)?"
_STATUS = r"(\w+_)?status|event|outcome|cause"
_FLAG = r"y|outcome|event|status|default(ed)?|target|label|observed|(\w+_)?flag"
_CLASS = r"y|outcome|class|category|label|observed"
_CLASSES = ("first_class", "second_class")
_AMOUNT = (
    r"y|outcome|actual|observed|amount|cost|paid|claims|count|loss|incurred|reali[sz]ed(_\w+)?"
)
_SUBJECT = (
    r"(patient|subject|person|customer|client|borrower|obligor|site|cent(re|er)|hospital)(_id|_no)?"
)
_GRADE = r"(\w+_)?(grade|rating)"
_PERIOD = r"(\w+_)?(period|quarter|month|year|snapshot|vintage|as_of)(_date)?|reporting_date"
_STAKE = r"(ead|exposure|balance)(_\w+)?"
_BINS = "bins: {quantiles: 10}  # or {edges: [0, 0.1, 0.3, 1]}, or {grades: COLUMN}"
_MOST_LISTED = 40


class _Columns:
    """Hands out a column only where its name leaves no choice, and each column once."""

    def __init__(self, header: Sequence[str]) -> None:
        self.unused = [name for name in header if name and header.count(name) == 1]

    def matching(self, pattern: str) -> list[str]:
        return [name for name in self.unused if re.fullmatch(pattern, words_of(name))]

    def guess(self, pattern: str, is_literal: bool = False) -> str | None:
        names = [
            name for name in self.matching(pattern) if not is_literal or name.lower() == pattern
        ]
        if len(names) != 1:
            return None
        self.unused.remove(names[0])
        return _scalar(names[0])

    def required(self, pattern: str, meaning: str) -> str:
        if name := self.guess(pattern):
            return f"{name}  # {meaning}; guessed from its name"
        return _to_fill(meaning + self.perhaps(pattern))

    def perhaps(self, pattern: str) -> str:
        choices = " or ".join(map(_scalar, self.matching(pattern)[:5]))
        return f": perhaps {choices}" if choices else ""


def _scalar(text: str) -> str:
    if re.fullmatch(r"[\w./][\w./-]*", text) and text != "null":
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _to_fill(meaning: str) -> str:
    return f"{PLACEHOLDER}  # {meaning}"


def starter_spec(
    data: Path, kind: str, spec_path: Path, sheet: str | None = None, profile: str = "general"
) -> str:
    """A first spec. What the header cannot tell is a placeholder, which the loader refuses."""
    if kind not in OUTCOME_KINDS:
        raise InputError(f"'{kind}' is not a kind of outcome. {suggestion(kind, OUTCOME_KINDS)}")
    if profile not in (profiles := get_args(Profile)):
        raise InputError(f"'{profile}' is not a profile. {suggestion(profile, profiles)}")
    header, sheet = read_header(data, sheet)
    columns = _Columns(header)
    sections = [
        _preamble(header) + ([] if profile == "general" else [f"profile: {profile}"]),
        _data(columns, _relative(data, spec_path), sheet),
        _design(columns) + _periods(columns, profile),
        [
            "outcome:",
            f"  kind: {kind}",
            *(f"  {line}" for line in _outcome(columns, kind, profile)),
        ],
        _models(columns, kind),
        [f"{_BINS}{columns.perhaps(_GRADE)}"],
        _options(kind, profile) + _usual_in_field(kind, profile),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _relative(data: Path, spec_path: Path) -> str:
    try:
        return Path(os.path.relpath(data.resolve(), spec_path.parent.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        return data.resolve().as_posix()


def _preamble(header: Sequence[str]) -> list[str]:
    names = [_scalar(name) for name in header if name]
    more = ", ..." if len(names) > _MOST_LISTED else ""
    return [
        f"# Replace each {PLACEHOLDER} and check each guess. Then run `reporter lock`.",
        f"# Columns: {', '.join(names[:_MOST_LISTED])}{more}",
        f"title: {_to_fill('what the report is called')}",
        "# about: {intended_use: TEXT, population: TEXT, period: TEXT}",
    ]


def _data(columns: _Columns, file: str, sheet: str | None) -> list[str]:
    key = columns.guess(_ID) or columns.guess("id", is_literal=True)
    return [
        "data:",
        f"  file: {_scalar(file)}  # relative to this spec",
        *([f"  sheet: {_scalar(sheet)}"] if sheet else []),
        f"  id: {key}  # one row for each; guessed from its name" if key else "  # id: COLUMN",
        "  # outcomes: outcomes.csv  # outcomes held apart, joined on id",
        "  # control_totals: {rows: 1000}  # what the sender says the file holds",
    ]


def _design(columns: _Columns) -> list[str]:
    lines = [
        "# How were the rows sampled? If any answer is yes, every result depends on saying so.",
        "# design:",
        "#   cluster: COLUMN  # Can a subject appear twice, or do rows come in sites?",
        "#   weight: COLUMN  # Were some cases more likely to be kept than others?",
        "#   imputation: COLUMN  # Are the rows several imputed copies of one cohort?",
    ]
    for line, pattern in enumerate((_SUBJECT, ANY_WEIGHT, IMPUTATION), 2):
        lines[line] += columns.perhaps(pattern).replace(": perhaps", " Perhaps")
    return lines


def _periods(columns: _Columns, profile: str) -> list[str]:
    if not (columns.matching(_PERIOD) or profile == "credit"):
        return []
    return [
        f"# A column may hold periods{columns.perhaps(_PERIOD)}. If subjects recur in them, set",
        "# cluster; or review each in turn, from one file or a pattern such as loans-*.xlsx:",
        "# periods: {column: COLUMN}",
    ]


def _outcome(columns: _Columns, kind: str, profile: str) -> list[str]:
    if kind == "numeric":
        return _numeric_outcome(columns)
    if kind == "multiclass":
        return [
            f"column: {columns.required(_CLASS, 'the column that holds the class')}",
            "classes:  # rename these here and under models, and add the others",
            *(f"  {name}: {_to_fill('its code, or [codes]')}" for name in _CLASSES),
        ]
    event = f"event: {_to_fill('the code, or [codes], for the event')}"
    if kind == "binary":
        exposure = f"# exposure: COLUMN  # for results by amount{columns.perhaps(_STAKE)}"
        return [
            "# name: default  # what the report calls the event",
            f"column: {columns.required(_FLAG, 'the column that says what happened')}",
            event,
            f"no_event: {_to_fill('the code, or [codes], for no event')}",
            *([exposure] if profile == "credit" else []),
        ]
    events = [
        "events:  # rename these here and under models",
        f"  first_event: {_to_fill('its code, or [codes]')}",
        f"  competing_event: {_to_fill('its code, or [codes]')}",
    ]
    return [
        f"time: {columns.required(_TIME, 'the column of follow-up times')}",
        "# start: COLUMN  # two date columns, in place of time",
        "# end: COLUMN",
        f"status: {columns.required(_STATUS, 'the column that says how follow-up ended')}",
        *(
            ["# name: death  # what the report calls the event", event]
            if kind == "survival"
            else events
        ),
        f"censored: {_to_fill('the code, or [codes], for no event so far')}",
        f"horizon: {_to_fill('the time by which the risks are predicted, or [times]')}",
        f"unit: {_to_fill('of time and horizon: days, weeks, months or years')}",
        "# censoring: {cox: [COLUMN]}  # if loss to follow-up goes with more than predicted risk",
    ]


def _numeric_outcome(columns: _Columns) -> list[str]:
    exposure = columns.guess("exposure")
    scale = "rate (for each unit of exposure) or total (for the whole row)"
    return [
        "# name: cost  # what the report calls the outcome",
        f"column: {columns.required(_AMOUNT, 'the column of observed amounts')}",
        "# unit: USD  # none for a share, such as a loss given default",
        "# cap: 50000  # the most that counts of one row, if the predictions are capped too",
        f"exposure: {exposure}  # guessed from its name" if exposure else "# exposure: COLUMN",
        f"predictions: {_to_fill(scale)}" if exposure else f"# predictions: rate  # {scale}",
    ]


def _models(columns: _Columns, kind: str) -> list[str]:
    heading = "models:  # the first is the one under validation"
    if kind == "multiclass":
        meaning = _to_fill("the column of its probabilities")
        return [heading, "  current:", *(f"    {name}: {meaning}" for name in _CLASSES)]
    if kind != "competing_risks":
        pattern = _EXPECTED if kind == "numeric" else _PREDICTION
        meaning = "the column of predictions"
        if kind == "survival":
            meaning += ", or {time: column}"
        return [
            heading,
            f"  current: {columns.required(pattern, meaning)}",
            "  # other: COLUMN  # one to compare with; {score: COLUMN} if it only ranks",
        ]
    return [
        heading,
        "  current:",
        f"    first_event: {_to_fill('the column of its predicted risks')}",
        "    # competing_event: COLUMN",
    ]


def _options(kind: str, profile: str) -> list[str]:
    named = {"competing_risks": "{first_event: 0.2}", "multiclass": "{first_class: 0.2}"}
    reference = named.get(kind, "0.2")
    test = (
        {"binary": "jeffreys_p", "numeric": "t_test_p"}.get(kind) if profile == "credit" else None
    )
    return [
        f"# reference: {reference}  # a constant forecast, frozen from the training cohort",
        "# subgroups:",
        "#   - {column: COLUMN, reason: Why it matters}",
        "#   - {column: COLUMN, cuts: [30, 60]}",
        "# eligibility:",
        "#   - {column: COLUMN, at_least: 18}",
        "# missing: exclude  # count and leave out rows that lack a prediction or an outcome",
        *([] if kind == "numeric" else ["# thresholds: [0.1, 0.2]  # for net benefit"]),
        "# criteria:",
        "#   - {metric: oe_ratio, within: [0.8, 1.25]}",
        *([f"#   - {{metric: {test}, above: 0.01, watch: 0.05, groups: bins}}"] if test else []),
        "# privacy: {min_cell: 11}",
    ]


def _usual_in_field(kind: str, profile: str) -> list[str]:
    if profile == "clinical":
        is_timed = kind in ("survival", "competing_risks")
        return [
            "# describe: [COLUMN]  # for a table of characteristics",
            "# update: intercept  # or slope: recalibrate the first model",
            *(["# assume: {lost: 0.2}  # for the plan"] if is_timed else []),
        ]
    if profile == "credit" and kind in ("binary", "numeric"):
        return ["# initial_auc: 0.75  # at initial validation"]
    if profile == "actuarial" and kind == "numeric":
        return ["# assume: {dispersion: 1}  # for the plan: 1 for counts; for costs, E[X²] ÷ E[X]"]
    return []
