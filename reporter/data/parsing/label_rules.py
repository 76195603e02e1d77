"""Which spellings of an id, a level or a code are one, and which stand for no value."""

import re
from collections.abc import Sequence
from decimal import Decimal

from reporter.data.arrays import ArrowColumn
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.stored_values import NULL_MARKS, means_missing, narrow, tidy
from reporter.data.formats.unpack import USUAL_ENCODINGS
from reporter.spec.base import MISSING_LEVEL, fold

# As programs print a number: 1.000000, 0E-10 or 1.0e+00. Fewer decimals may belong to a code, as
# in 250.10, and three may be thousands.
_PRINTED = r"-?(0|[1-9]\d*)[.,]\d{4,}|-?\d\.\d+[eE][-+]\d\d?|0[eE][-+]\d+|\de[-+]\d\d"
_NUMBER_OR_FLAG = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?%?|true|false", re.ASCII)


def level_key(text: str) -> str:
    return fold(narrow(text)) or MISSING_LEVEL


def plain_number(text: str) -> str:
    """A printed number without its spare zeros; any other text as it is."""
    if not re.fullmatch(_PRINTED, number := text.strip(), re.ASCII):
        return text
    digits = format(Decimal(number.replace(",", ".")), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def plain_numbers_in(texts: Sequence[str], decimal_marks: str) -> list[str]:
    """A column's texts as plain numbers. 1.000 is 1 if its mark is given, or 0.000 shows it."""
    texts = [tidy(text) for text in texts]
    marks = {*decimal_marks, *(text[1] for text in texts if re.fullmatch(r"0[.,]\d{3}", text))}
    whole = (re.fullmatch(r"(-?\d+)([.,])000", text) for text in texts)
    return [
        found[1] if found and found[2] in marks else plain_number(text)
        for found, text in zip(whole, texts, strict=True)
    ]


def are_numbers(texts: Sequence[str]) -> bool:
    """Whether a column has values, and all of them are numbers or flags."""
    keys = {level_key(text) for text in texts if not means_missing(text)} - {MISSING_LEVEL}
    return bool(keys) and all(map(_NUMBER_OR_FLAG.fullmatch, keys))


class LabelRules:
    """The choices that a lock's hashes depend on, and that have changed between releases."""

    encodings: Sequence[str] | None = USUAL_ENCODINGS  # to guess among; None for all
    printed_id = r"^(-?\d+[.,](00?|0{4,})|-?\d(\.\d+)?[eE]\+\d\d|0E-\d+)$"
    ids_may_be_null = True
    ignores_case_of_listed_ids = False

    def column(self, raw: RawTable, position: int) -> ArrowColumn:
        return raw.labels(position)

    def is_null(self, mark: str, among_numbers: bool, is_ordered: bool) -> bool:
        """Whether a mark is no level. Among words NA may be Namibia, but not as a grade."""
        return among_numbers or mark in NULL_MARKS or (is_ordered and mark.upper() in ("NA", "N/A"))

    def levels(self, texts: Sequence[str], decimal_marks: str) -> Sequence[str]:
        return plain_numbers_in(texts, decimal_marks)

    def id(self, printed: str) -> str:
        if "e" in printed.lower():
            return format(Decimal(printed).normalize(), "f")
        return re.split("[.,]", printed)[0]
