"""Which rows the results table has, for each thing that metrics are computed on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reporter.analysis.cells import Decision, Forecast, Group
from reporter.analysis.computed import Computed, Measured
from reporter.analysis.metrics import DEFINITIONS, definitions
from reporter.analysis.metrics.bases import BasisName
from reporter.analysis.metrics.classes import classes_by_model
from reporter.analysis.metrics.definition import Definition, Scope
from reporter.analysis.metrics.follow_up import Losses, LossesBy
from reporter.analysis.metrics.sites import Sites
from reporter.analysis.metrics.subgroups import Family, Level, Levels
from reporter.analysis.rows import AnalysedRows, Arranged
from reporter.analysis.value import Result, attempt, skewed
from reporter.data.cohort import MISSING_LEVEL
from reporter.protocol.plan import Protocol
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.spec.analysis import Criterion
from reporter.spec.model import REFERENCE, TREAT_ALL, Spec
from reporter.spec.outcome import Target
from reporter.stats.reasons import Reason, Why
from reporter.stats.vectors import split

_BASIC = {Role.SIZE, Role.EVENTS, Role.EXPOSURE, Role.RESIDUAL}  # other rows are made from these


def _result(definition: Definition, subject: object) -> Result:
    forecast = subject.forecast if isinstance(subject, Decision) else subject
    if isinstance(forecast, Forecast) and forecast.lacking:
        return forecast.lacking
    if isinstance(forecast, Forecast) and forecast.is_score and not definition.ranks_only:
        return Reason(Why.ONLY_RANKS)
    return attempt(definition.compute, subject)


def measured(key: Key, definition: Definition, subject: object) -> Measured:
    return Measured.of(key, definition.metric, _result(definition, subject))


class Tabulator:
    def __init__(
        self, spec: Spec, protocol: Protocol, only: Sequence[Criterion] | None = None
    ) -> None:
        self.spec, self.protocol, self.is_whole = spec, protocol, only is None
        of_rows, self.levels = definitions(spec, "cell", "forecast", "decision"), protocol.levels
        groups = {criterion.groups for criterion in only or ()}
        if only is not None:
            named = {criterion.metric for criterion in only}
            of_rows = [d for d in of_rows if d.name in named or _BASIC & set(d.metric.roles)]
            self.levels = {
                name: own for name, own in self.levels.items() if groups & {name, "each"}
            }
        widened = {c.metric for c in spec.criteria if c.groups != "overall"}
        self.in_cohort = [d for d in of_rows if d.scope != Scope.BINS]
        self.in_groups = [
            d
            for d in self.in_cohort
            if (d.scope > Scope.COHORT and d.by_level(spec)) or d.name in widened
        ]
        has_bins = self.is_whole or "bins" in groups
        self.in_bins = [d for d in of_rows if d.scope >= Scope.GROUPS_AND_BINS and has_bins]
        self.asked_pairs: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for criterion in spec.criteria:
            if criterion.versus in spec.models and criterion.versus != spec.primary_model:
                pair = criterion.model or spec.primary_model, criterion.versus
                self.asked_pairs[criterion.metric].append(pair)

    def row_count(self) -> int:
        """About how many rows the whole plan gives, counting each part of a criterion as one."""
        spec, count = self.spec, 0
        thresholds = max(len(spec.thresholds_for(target)) for target in spec.targets)
        levels = sum(map(len, self.protocol.levels.values()))
        in_group = sum(
            (1 + len(d.baselines) + d.paired) * (thresholds if d.of == "decision" else 1)
            for d in self.in_groups
        )
        for model, target in spec.forecasts:
            in_bins = self.protocol.bin_count(model, target) * len(self.in_bins)
            count += (1 + levels) * (in_bins + in_group)
        for criterion in spec.criteria:
            is_at_each = DEFINITIONS[criterion.metric].of == "decision" and not criterion.threshold
            groups = len(self.protocol.levels.get(criterion.groups, ())) or 1
            groups += levels * (criterion.groups == "each")
            count += groups * len(spec.targets) * (thresholds if is_at_each else 1)
        return count

    def group(self, key: Key, group: Group) -> Iterator[Measured]:
        cell, wanted = group.cell, self.in_groups if key.subgroup else self.in_cohort
        constants = {REFERENCE: self.spec.reference_for(key.target), TREAT_ALL: 1.0}
        everyone = group.forecasts | group.unbinned
        everyone |= {
            name: Forecast(cell, np.broadcast_to(constant, len(cell.sample)))
            for name, constant in constants.items()
            if isinstance(constant, float)
        }
        predicting = {m: f for m, f in everyone.items() if m in group.forecasts or not f.is_score}
        # An update ranks as its original does: any difference would be its folds' noise.
        ranking = {name: f for name, f in everyone.items() if name != self.spec.updated_model}
        for definition in wanted:
            if definition.of == "cell":
                yield measured(key, definition, cell)
            elif definition.of == "forecast":
                yield from self._compared(
                    key, definition, ranking if definition.ranks_only else predicting
                )
        for threshold in self.spec.thresholds_for(key.target):
            decisions = {name: Decision(f, threshold) for name, f in predicting.items()}
            for definition in wanted:
                if definition.of == "decision":
                    yield from self._compared(
                        key._replace(threshold=threshold), definition, decisions
                    )
            del decisions  # with their arrays
        for model, forecast in group.forecasts.items() if self.in_bins else ():
            yield from self._bins(key._replace(model=model), forecast)

    def _bins(self, key: Key, forecast: Forecast) -> Iterator[Measured]:
        assert forecast.bins is not None
        count = self.protocol.bin_count(str(key.model), key.target)
        for number, rows in enumerate(split(forecast.bins, count), 1):
            part, at = forecast.part(forecast.cell.part(rows), rows), key._replace(bin=number)
            for definition in self.in_bins:
                yield measured(at, definition, part.cell if definition.of == "cell" else part)

    def _compared(
        self, key: Key, definition: Definition, subjects: Mapping[str, object]
    ) -> Iterator[Measured]:
        """Each model's value, and its paired differences. Only the yardsticks' are kept."""
        yardsticks: dict[str, Result] = {}
        pairs = [p for p in self.asked_pairs.get(definition.name, ()) if set(p) <= subjects.keys()]
        in_pairs: dict[str, Result] = {}
        baselines = [name for name in definition.baselines if name in subjects]
        models = [self.spec.primary_model] if definition.first_model_only else self.spec.models
        for name in [*baselines, *(name for name in subjects if name in models)]:
            result = _result(definition, subjects[name])
            yield Measured.of(key._replace(model=name), definition.metric, result)
            for versus, other in yardsticks.items() if name not in baselines else ():
                at = key._replace(model=name, versus=versus)
                yield Measured.of(at, definition.metric, _difference(result, other))
            if name in baselines or (definition.paired and name == self.spec.primary_model):
                yardsticks[name] = result
            if any(name in pair for pair in pairs):
                in_pairs[name] = result
        for model, versus in pairs:
            difference = _difference(in_pairs[model], in_pairs[versus])
            yield Measured.of(
                key._replace(model=model, versus=versus), definition.metric, difference
            )

    def _each(self, basis: BasisName, key: Key, subject: object) -> Iterator[Measured]:
        return (measured(key, definition, subject) for definition in definitions(self.spec, basis))

    def follow_up(self, arranged: Arranged, is_first: bool) -> Iterator[Measured]:
        """What holds for every event comes with the first target of each horizon."""
        cell = arranged.whole.cell
        losses, any_event = Losses(cell), Key(target=cell.target._replace(event=None))
        if is_first:
            yield from self._each("remainder", any_event, cell)
            for name, codes in arranged.levels.items():
                key = any_event._replace(subgroup=name)
                yield from self._each("losses", key, LossesBy(losses, codes))
        for model, forecast in arranged.whole.forecasts.items():
            assert forecast.bins is not None
            key = Key(model=model, target=cell.target)
            yield from self._each("losses", key, LossesBy(losses, forecast.bins))

    def of_rows(self, rows: AnalysedRows) -> Iterator[Measured]:
        yield from self._each("rows", Key(target=self.spec.targets[0]), rows)
        if not (over_classes := definitions(self.spec, "classes")):
            return
        whole = classes_by_model(rows)
        for definition in over_classes:
            yield from self._compared(Key(), definition, whole)
        for subgroup, names in self.levels.items():
            for level, members in zip(names, split(rows.levels[subgroup], len(names)), strict=True):
                parts = {name: classes.take(members) for name, classes in whole.items()}
                for definition in over_classes:
                    yield from self._compared(
                        Key(subgroup=subgroup, level=level), definition, parts
                    )

    def from_table(self, computed: Computed) -> Iterator[Measured]:
        """The rows that other rows give."""
        spec, table = self.spec, computed.table
        for model, horizon in dict.fromkeys((m, target.horizon) for m, target in spec.forecasts):
            keys = [Key(model, None, Target(e, horizon)) for e in spec.outcome.event_names]
            risks = [table.value(Role.PREDICTED, key) for key in keys]
            yield from self._each("model_remainder", Key(model, None, Target(None, horizon)), risks)
            levels = {
                key._replace(subgroup=subgroup): [
                    key._replace(subgroup=subgroup, level=level) for level in names
                ]
                for key in keys
                if model in spec.models_of(key.event)
                for subgroup, names in self.levels.items()
            }
            family = Family(computed, levels, spec.multiplicity)
            for key, of_subgroup in levels.items():
                for level in of_subgroup:
                    yield from self._each("level", level.group, Level(table, level))
                    yield from self._each("model_level", level, Level(table, level))
                yield from self._each("subgroup", key, Levels(family, key))
                if any(s.pool and s.label == key.subgroup for s in spec.subgroups):
                    named = [level for level in of_subgroup if level.level != MISSING_LEVEL]
                    yield from self._each("sites", key, Sites(computed, named))


def _difference(first: Result, second: Result) -> Result:
    if isinstance(first, Reason):
        return first
    if isinstance(second, Reason):
        return second
    assert first.source is not None and second.source is not None
    return attempt(skewed, first.source - second.source)
