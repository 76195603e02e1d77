"""Field types and limits that the parts of the spec share."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from typing import Annotated, Any, TypeVar

import pydantic
from pydantic import AfterValidator, ConfigDict, Discriminator, Field, StringConstraints, Tag

MAX_BINS = 100
MAX_LEVELS = 1_000
MAX_HORIZONS = 120
MAX_PERIODS = 600
MAX_COVARIATES = 100

MISSING_LEVEL = "(missing)"
IMPUTED = "(imputed)"  # the level of the rows that lacked a value in the unimputed copy
REFERENCE = "reference"
TREAT_ALL = "treat_all"
SUM_SLACK = 0.001


class Section(pydantic.BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class SpecProblem(ValueError):
    """A fault found by comparing keys, with the path to the key that is to blame."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


def fold(text: str) -> str:
    """The form in which names, codes and levels are compared: 'A ' is 'a', and '1.0' is '1'."""
    spaced = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", spaced)


def repeated(names: Sequence[str]) -> str | None:
    """The first name that stands twice, however it is spelt."""
    seen = set()
    for name in names:
        if fold(name) in seen:
            return name
        seen.add(fold(name))
    return None


def day_of(written: object) -> date:
    """Read a day in the one spelling that cannot be mistaken."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", text := str(written).strip(), re.ASCII):
        raise ValueError("write the day as in 2025-06-30")
    return date.fromisoformat(text)


def _increasing(values: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(values)):
        raise ValueError("each number must be larger than the one before it")
    return values


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _by_shape(tag: str, *kinds: type) -> Discriminator:
    """Pick the branch of a union by shape, so that a fault is reported once, not once a branch."""
    return Discriminator(lambda value: tag if isinstance(value, kinds) else "<plain>")


_One = TypeVar("_One")
_Many = TypeVar("_Many")
_Plain = Annotated[_One, Tag("<plain>")]
OrList = Annotated[_Plain[_One] | Annotated[_Many, Tag("<list>")], _by_shape("<list>", list, tuple)]
OrMapping = Annotated[
    _Plain[_One] | Annotated[_Many, Tag("<mapping>")], _by_shape("<mapping>", dict, Section)
]
INCREASING = AfterValidator(_increasing)
SORTED_SET = AfterValidator(lambda values: tuple(sorted(set(values))))

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]
_AS_LIST = pydantic.BeforeValidator(_as_list, json_schema_input_type=Name | list[Name])
Names = Annotated[tuple[Name, ...], Field(min_length=1), _AS_LIST, SORTED_SET]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(gt=0, lt=1)]
Count = Annotated[int, Field(ge=0)]
