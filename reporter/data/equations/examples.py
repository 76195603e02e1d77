"""The spec's worked examples, each put through its equations."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from reporter.data.arrays import Mask
from reporter.data.equations.evaluating import evaluate, text_key
from reporter.data.factor import Covariate, Factor
from reporter.errors import InputError
from reporter.spec.base import MISSING_LEVEL, fold
from reporter.spec.expressions import Kind, is_no_value
from reporter.spec.model import Spec

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?) ?(%?)", re.ASCII)
_FLAGS = {"true": "1", "false": "0"}


def _number(text: str) -> Decimal | None:
    """Read a number, keeping the digits with which it was written."""
    text = text.lower().replace("−", "-")
    found = _NUMBER.fullmatch(_FLAGS.get(text, text))
    return Decimal(found[1]).scaleb(-2 if found[2] else 0) if found else None


@dataclass
class _Example:
    given: Mapping[str, str]  # by folded name
    size: int = 1

    def read(self, name: str, kind: Kind) -> tuple[Covariate, Mask]:
        text = self.given.get(fold(name), "")
        number, missing = _number(text), is_no_value(text)
        if kind == "text" or (kind == "either" and number is None and not missing):
            level = MISSING_LEVEL if missing else text
            return Factor((level,), np.zeros(1, np.int16)), np.array([missing])
        return np.array([np.nan if number is None else float(number)]), np.array([number is None])


def check_examples(spec: Spec) -> None:
    """Refuse a spec whose equations do not give what a worked example says they give."""
    faults = [
        spec.origin.describe(("worked_examples", number, name), fault)
        for number, example in enumerate(spec.worked_examples)
        for name, fault in _faults(spec, example)
    ]
    if faults:
        raise InputError("\n".join(faults))


def _faults(spec: Spec, example: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    inputs = _Example({fold(name): text for name, text in example.items()})
    done = evaluate(spec.equations, example, inputs)
    for name, stated in example.items():
        if not (own := spec.equations.named(name)):
            continue
        values, lacking = done[own].values, done[own].lacking
        if lacking:
            names = ", ".join(f"'{each}'" for each in lacking)
            yield name, f"this needs a usable value of {names}. Give it in the example"
        elif done[own].faulty[0]:
            yield name, "these inputs give no finite result, or a lookup lacks one of them"
        elif (found := _unless_as_stated(values, stated)) is not None:
            remedy = "Check the equations and the example against their source"
            yield name, f"the example says {stated}, but the equations give {found}. {remedy}"


def _unless_as_stated(values: Covariate, stated: str) -> str | None:
    if isinstance(values, Factor):
        level = values.levels[values.codes[0]]
        return None if text_key(level) == text_key(stated) else level
    value = float(values[0])
    if (number := _number(stated)) is not None:
        half_a_step = float(Decimal("0.5").scaleb(int(number.as_tuple().exponent)))
        if abs(value - float(number)) <= half_a_step + 1e-12 * abs(value):
            return None
    return f"{value:.12g}"
