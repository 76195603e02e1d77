"""The equations of `derive` taken together, and how they must fit the rest of the spec."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from reporter.errors import suggestion
from reporter.spec.base import SpecProblem, fold, repeated
from reporter.spec.expressions import Kind, Mistake, Node, parse

if TYPE_CHECKING:
    from reporter.spec.model import Spec

_SHOWN_AROUND = 30


class Equations:
    """The parsed expressions in their order. Names are matched as columns are."""

    def __init__(self, derive: Mapping[str, str]) -> None:
        if name := repeated(list(derive)):
            raise SpecProblem("this name is derived twice. Rename one", "derive", name)
        self.texts, self._names = derive, {fold(name): name for name in derive}
        self.trees: dict[str, Node] = {}
        kinds: dict[str, Kind] = {}
        for name, text in derive.items():
            try:
                self.trees[name] = tree = parse(text, kinds)
            except Mistake as mistake:
                raise self.problem(name, str(mistake), mistake.at) from None
            for column in tree.columns():
                if self.named(column.given) == name:
                    raise self.problem(name, "it reads itself. Give it a new name", column.at)
                if self.named(column.given) and fold(column.given) not in kinds:
                    fault = f"'{column.given}' is derived further down. Move it up"
                    raise self.problem(name, fault, column.at)
            kinds[fold(name)] = tree.kind

    def problem(self, name: str, message: str, at: int) -> SpecProblem:
        """Place a fault. Its path ends in the word's number, by which its line is found."""
        text = self.texts[name]
        before, after = text[max(at - _SHOWN_AROUND, 0) : at], text[at : at + _SHOWN_AROUND]
        place = f"at character {at + 1} (“{' '.join(f'{before}▸{after}'.split())}”)"
        return SpecProblem(f"{place}: {message}", "derive", name, len(f"{text[:at]}x".split()) - 1)

    def named(self, name: str) -> str | None:
        """The derived column that a name means, if it means one."""
        return self._names.get(fold(name))

    def behind(self, names: Iterable[str]) -> list[str]:
        """The derived columns among these and all those that they need, in their order."""
        needed = set(map(self.named, names))
        for name in reversed(self.trees):
            if name in needed:
                needed.update(self.named(column.given) for column in self.trees[name].columns())
        return [name for name in self.trees if name in needed]

    @cached_property
    def _read(self) -> list[Node]:
        every = (column for tree in self.trees.values() for column in tree.columns())
        return [column for column in every if not self.named(column.given)]

    @cached_property
    def inputs(self) -> dict[str, str]:
        """The columns of the file that are read, as first spelt, by their folded names."""
        inputs: dict[str, str] = {}
        for column in self._read:
            inputs.setdefault(fold(column.given), column.given)
        return inputs

    def input_named(self, name: str) -> str:
        return self.inputs[fold(name)]

    def inputs_of(self, names: Iterable[str]) -> list[str]:
        """The file's columns that these inputs or derived columns rest on."""
        names = list(names)
        names += [
            column.given for own in self.behind(names) for column in self.trees[own].columns()
        ]
        return list(dict.fromkeys(self.input_named(name) for name in names if not self.named(name)))

    @cached_property
    def numeric_inputs(self) -> list[str]:
        used = {fold(column.given) for column in self._read if column.kind == "number"}
        return [name for key, name in self.inputs.items() if key in used]


def check_equations(spec: "Spec") -> None:
    equations, design = spec.equations, spec.design
    unseen = dict.fromkeys(spec.outcome.columns, "an outcome, and the plan is fixed without them")
    unseen[design.weight or ""] = "the weight, which may depend on the outcome"
    unseen[spec.data.id or ""] = "the id, and the equations are printed"
    if fold(design.cluster or "") not in map(fold, spec.label_columns):
        unseen[design.cluster or ""] = (
            "the cluster, whose values stay private unless it is a subgroup"
        )
    unseen = {fold(name): what for name, what in unseen.items()}
    of_file = [*spec.outcome.columns, *spec.outcome.other_columns, spec.data.id]
    of_file += [*design.model_dump().values(), spec.periods.column if spec.periods else None]
    for name in filter(None, (equations.named(each) for each in of_file if isinstance(each, str))):
        fault = "an id, a period, and the columns of 'outcome' and 'design' must come from the file"
        raise SpecProblem(fault, "derive", name)
    for name, tree in equations.trees.items():
        for column in tree.columns():
            if what := unseen.get(fold(column.given)):
                raise equations.problem(name, f"'{column.given}' is {what}", column.at)
    for name in (*spec.forecast_columns.values(), *spec.cut_columns):
        if (own := equations.named(name)) and equations.trees[own].kind == "text":
            raise SpecProblem(
                "this gives text, and is used where numbers are needed", "derive", own
            )
    for name, stored in spec.reconcile.items():
        if not equations.named(name):
            advice = suggestion(name, spec.derive) if spec.derive else "Add 'derive'"
            raise SpecProblem(f"no such derived column. {advice}", "reconcile", name)
        if what := "derived too" if equations.named(stored) else unseen.get(fold(stored)):
            raise SpecProblem(f"'{stored}' is {what}. Name a stored result", "reconcile", name)
    for number, example in enumerate(spec.worked_examples):
        _check_example(equations, list(example), "worked_examples", number)


def _check_example(equations: Equations, names: list[str], *path: str | int) -> None:
    if not any(map(equations.named, names)):
        raise SpecProblem("give the value of at least one column of 'derive'", *path)
    if name := repeated(names):
        raise SpecProblem("this is given twice. Keep one", *path, name)
    for name in names:
        if not (equations.named(name) or fold(name) in equations.inputs):
            advice = suggestion(name, [*equations.inputs.values(), *equations.trees])
            raise SpecProblem(f"no equation reads or makes this. {advice}", *path, name)
