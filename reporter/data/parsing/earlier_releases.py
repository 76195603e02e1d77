"""Labels as earlier releases read them, for as long as a plan that hashed them is in force."""

from collections.abc import Sequence
from decimal import Decimal

from reporter.data.arrays import ArrowColumn
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.stored_values import is_readable
from reporter.data.parsing.label_rules import LabelRules
from reporter.spec.model import Spec


class _Format2(LabelRules):
    printed_id = r"^-?\d+[.,]00?$|^-?\d(\.\d+)?[eE]\+\d\d$"
    ids_may_be_null = False

    def is_null(self, mark: str, among_numbers: bool, is_ordered: bool) -> bool:
        return mark.lower() == "#n/a" or (among_numbers and mark[1:-1].lower() != "null")

    def levels(self, texts: Sequence[str], decimal_marks: str) -> Sequence[str]:
        return texts

    def id(self, printed: str) -> str:
        return format(Decimal(printed), "f") if "e" in printed.lower() else super().id(printed)


class _Format1(_Format2):
    encodings = None
    ignores_case_of_listed_ids = True

    def column(self, raw: RawTable, position: int) -> ArrowColumn:
        stored = raw.column(position)
        return stored if is_readable(stored.type) else raw.labels(position)

    def is_null(self, mark: str, among_numbers: bool, is_ordered: bool) -> bool:
        return False


def label_rules(spec: Spec) -> LabelRules:
    return {1: _Format1, 2: _Format2}.get(spec.origin.plan_format or 0, LabelRules)()


def misreadings(spec: Spec, plan_format: int) -> list[str]:
    """Why unchanged data may not fit an earlier release's plan: faults that are not repeated."""
    has_percentages = plan_format == 1 and spec.data.risks == "percent"
    has_lists = any(rule.one_of or rule.none_of for rule in spec.eligibility)
    faults = {
        "it divided a workbook's percent cells twice": has_percentages,
        "its eligibility rules did not take 1.0000 for 1": has_lists,
        "it left out all of imputation 0, even cases found nowhere else": spec.design.imputation,
        "it put periods such as Dec-99 or 122023 in the wrong order": spec.periods,
    }
    release = {1: "0.1.0", 2: "0.2.0"}.get(plan_format)
    found = [fault for fault, applies in faults.items() if applies]
    return [f"or release {release} misread them: {'; '.join(found)}"] if release and found else []
