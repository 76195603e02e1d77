"""The methods appendix: the paragraphs that hold for every number, then each metric's formula."""

from collections.abc import Collection, Iterable
from itertools import chain

from reporter.report.blocks import Heading, Text, folded
from reporter.report.view import AnyView, Blocks, Metric
from reporter.results.assessment import Assessment
from reporter.results.metric import Setting
from reporter.wording import joined
from reporter.wording.citations import cited_in
from reporter.wording.methods import paragraphs
from reporter.wording.optional_methods import optional_paragraphs


def methods(view: AnyView, printed: Collection[str] | None = None) -> Blocks:
    """Write the appendix. Formulas of measures that are not `printed` are folded."""
    for lead, text in chain(paragraphs(view), optional_paragraphs(view)):
        yield Text(text, f"{lead}.", "small_print", cites=True)
    metrics = view.metrics if isinstance(view.subject, Assessment) else view.table.metrics.values()
    judged = {criterion.metric for criterion in view.spec.criteria}
    shown = (m for m in metrics if printed is None or m.name in printed or m.name in judged)
    main = [metric for metric in shown if printed is None or metric.unit != "count"]
    yield Heading("Measures")
    yield from _formulas(view, main)
    rest = _formulas(view, (metric for metric in metrics if metric not in main))
    yield from folded("Counts, and the measures of the supplementary results", rest)


def method(view: AnyView, metric: Metric) -> str:
    """Describe a metric's method, without what concerns other kinds of study."""
    spec = view.spec
    further: dict[Setting, object] = {
        "design": not spec.design.is_simple,
        "risks_by_design": spec.is_probability and not spec.design.is_simple,
        "timed_weights": spec.is_timed and spec.design.weight,
        "cox": spec.outcome.covariates,
        "periods": spec.periods,
    }
    holding = [*view.terms.settings, *filter(further.get, further)]
    return joined(metric.method, *(text for when, text in metric.particulars if when in holding))


def _formulas(view: AnyView, metrics: Iterable[Metric]) -> Blocks:
    """Name each one's sources, unless its text does, or the one before it has the same."""
    before = ""
    for metric in metrics:
        text = method(view, metric)
        sources = [work for work in cited_in(metric.source) if work not in cited_in(text)]
        if sources and metric.source != before:
            text += f" After {'; '.join(sources)}."
        yield Text(text, f"{view.label(metric)}.", "small_print", cites=True)
        before = metric.source
