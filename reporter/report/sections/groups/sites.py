"""The random-effects summary over a subgroup's levels."""

from reporter.report.blocks import Blocks, PrintedTable, TableColumn, Text, folded, text_column
from reporter.report.sections.titles import result_section
from reporter.report.view import ReportView
from reporter.results.key import Key
from reporter.results.metric import Metric, Role
from reporter.wording.notation import NBSP


@result_section("Variation between sites")
def sites(view: ReportView) -> Blocks:
    for name in (subgroup.label for subgroup in view.spec.subgroups if subgroup.pool):
        leads = [view.lead(target)._replace(subgroup=name) for target in view.targets]
        over = f"over the levels of {view.name(name)}"
        for key in leads:
            yield from _expectation(view, key)
            yield pooled_table(view, key, f"Summary {over}")
        others = [k for key in view.forecasts if (k := key._replace(subgroup=name)) not in leads]
        tables = (pooled_table(view, key, f"Summary {over}") for key in others)
        yield from folded(f"Other models {over}", tables)


def _by_measure(view: ReportView) -> dict[Metric, list[Metric]]:
    """For each measure: its pooled value, that of a new level, τ, and the count of levels."""
    found: dict[Metric, list[Metric]] = {}
    for metric in view.having(Role.POOLED):
        found.setdefault(metric.summarises or metric, []).append(metric)
    return found


def _expectation(view: ReportView, key: Key) -> Blocks:
    ratio = view.metric(Role.RATIO)
    pooled, new = (view.table.get(metric, key) for metric in _by_measure(view)[ratio][:2])
    if pooled.estimate is not None and new.lower is not None:
        yield Text(
            f"For {view.outcome(key)}, the {view.label(ratio)} of a typical "
            f"{view.subgroup_name(key)} is {view.in_brackets(pooled)}. In a new one like these it "
            f"is expected to lie from {view.notation([new]).interval(new)}."
        )


def pooled_table(view: ReportView, key: Key, caption: str, unit: str = "level") -> PrintedTable:
    measures = _by_measure(view)
    headings = (
        f"Pooled (95%{NBSP}CI)",
        f"A new {unit} (95% prediction)",
        f"τ (95%{NBSP}CI)",
        f"{unit.capitalize()}s",
    )
    columns = [
        TableColumn(
            heading,
            [view.cell(view.table.get(metric, key)) for metric in metrics],
            metrics=frozenset(metric.name for metric in metrics),
        )
        for heading, metrics in zip(headings, zip(*measures.values(), strict=True), strict=True)
    ]
    return PrintedTable(
        view.titled(caption, key),
        [text_column("Measure", [view.label(measure) for measure in measures]), *columns],
        note=f"τ is the standard deviation between {unit}s: {view.terms.pooling_scales}. "
        f"A {unit} in which a measure cannot be estimated is left out of it.",
        anchor=view.anchor("sites", key) if key.subgroup else "",
    )
