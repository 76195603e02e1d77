"""The methods appendix: the paragraphs that hold for every number, then each metric's formula."""

from collections.abc import Collection

from reporter.report.blocks import Heading, Text, folded
from reporter.report.view import AnyView, Blocks, Metric
from reporter.results.assessment import Assessment
from reporter.wording import joined
from reporter.wording.methods import paragraphs


def methods(view: AnyView, printed: Collection[str] | None = None) -> Blocks:
    """Write the appendix. Formulas of measures that are not `printed` are folded."""
    for lead, text in paragraphs(view):
        yield Text(text, f"{lead}.", "small_print", cites=True)
    metrics = view.metrics if isinstance(view.subject, Assessment) else view.table.metrics.values()
    main = [m for m in metrics if printed is None or (m.name in printed and m.unit != "count")]
    yield Heading("Measures")
    yield from (_formula(view, metric) for metric in main)
    rest = (_formula(view, metric) for metric in metrics if metric not in main)
    yield from folded("Counts, and the measures of the supplementary results", rest)


def method(view: AnyView, metric: Metric) -> str:
    """Describe a metric's method, without what concerns other kinds of study."""
    design = view.spec.design
    holding = [*view.terms.settings, *([] if design.is_simple else ["design"])]
    return joined(metric.method, *(text for when, text in metric.particulars if when in holding))


def _formula(view: AnyView, metric: Metric) -> Text:
    text = joined(method(view, metric), metric.source and f"After {metric.source}.")
    return Text(text, f"{view.label(metric)}.", "small_print", cites=True)
