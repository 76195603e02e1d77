"""The methods appendix: what holds for every number, then each metric's formula."""

from collections.abc import Collection, Iterator

from reporter.report.blocks import Heading, Text, folded
from reporter.report.view import AnyView, Blocks, Metric
from reporter.results.assessment import Assessment
from reporter.spec.model import Spec
from reporter.wording import joined
from reporter.wording.criteria import RULE, TEST_RULE


def methods(view: AnyView, printed: Collection[str] | None = None) -> Blocks:
    """Write the appendix. Formulas of measures that are not `printed` are folded."""
    for lead, text in _general(view):
        yield Text(text, lead=f"{lead}.", role="small_print")
    metrics = view.metrics if isinstance(view.subject, Assessment) else view.table.metrics.values()
    main = [m for m in metrics if printed is None or (m.name in printed and m.unit != "count")]
    yield Heading("Measures")
    yield from (_formula(view, metric) for metric in main)
    rest = (_formula(view, metric) for metric in metrics if metric not in main)
    yield from folded("Counts, and the measures of the supplementary results", rest)


def method(view: AnyView, metric: Metric) -> str:
    """Describe a metric's method, without what concerns other kinds of study."""
    design = view.spec.design
    holding = [*view.terms.settings, *(["design"] if design.cluster or design.weight else [])]
    return joined(metric.method, *(text for when, text in metric.particulars if when in holding))


def _formula(view: AnyView, metric: Metric) -> Text:
    source = f" ({metric.source})" if metric.source else ""
    return Text(method(view, metric), f"{view.label(metric)}{source}.", "small_print")


def _censoring(spec: Spec) -> str:
    how = (
        "G is estimated by Kaplan and Meier’s method (1958), again within each group and bin, and "
        "within any censoring stratum. This assumes that, within each, being lost says nothing "
        "about the outcome."
    )
    if spec.outcome.covariates:
        how = (
            "G comes from one Cox (1972) model of loss in the whole cohort, with Breslow’s (1974) "
            "baseline. This assumes that, given its covariates, being lost says nothing about the "
            "outcome."
        )
    return joined(
        "The target is that the event came first, at or before the horizon.",
        "A competing event is a known zero." if len(spec.outcome.event_names) > 1 else "",
        "A case lost before the horizon is unknown, and is neither counted as a zero nor dropped. "
        "With G the chance of remaining uncensored, a case that ends in any event at time T weighs "
        "1/G(T−), one that is event-free at the horizon weighs 1/G(horizon−), and a lost one "
        "weighs 0. On a shared time, events come before censorings.",
        how,
        "A stratum of risk in which nobody reaches the horizon joins a neighbour."
        if spec.outcome.censoring_model == "by_risk"
        else "",
    )


def _standard_errors(spec: Spec) -> str:
    design = spec.design
    clustered = (
        "Influence is summed within clusters, which are taken as independent, and each sum is "
        "scaled for its leverage (Bell and McCaffrey 2002)."
    )
    through = ", its influence through G included" if spec.is_timed else ""
    return joined(
        "Unless a measure says otherwise, its standard error is √(Σφ² ÷ n(n − 1)), where φ is each "
        f"case’s influence on the estimate{through}.",
        clustered if design.cluster else "Cases are taken as independent.",
        "Estimates use the sampling weights, with variances by linearisation (Binder 1983). Counts "
        "are of rows; a total of amounts or exposure is of all the cases that they stand for."
        if design.weight
        else "",
        "Each imputation is analysed alone, and the results are pooled by Rubin’s rules (1987)."
        if design.imputation
        else "",
        "A paired difference takes the difference of the two influences, case by case, and the "
        "skew-corrected interval. The models are taken as fixed. Nothing is resampled.",
    )


def _general(view: AnyView) -> Iterator[tuple[str, str]]:
    spec, words = view.spec, view.words
    symbols = (
        "A case is one row of the data. For each, p is the prediction, y the outcome and w "
        "its weight. CI is confidence interval; M, bn and tn are million, billion and trillion."
    )
    ratio = f"{words.ratio} is {words.observed} ÷ {words.predicted}, also written O/E."
    yield "Notation", joined(symbols, view.terms.difference, spec.profile == "actuarial" and ratio)
    if spec.is_timed:
        yield "Censoring", _censoring(spec)
    yield "Standard errors", _standard_errors(spec)
    yield (
        "Intervals",
        "All are two-sided at 95%, and none is adjusted for the number of intervals. The "
        "skew-corrected interval is estimate + (k(2z² + 1)/6 ± (t + 5z³k²/27)) × standard error, "
        "where z = 1.96, k = Σφ³ ÷ √(Σφ²)³ is the estimate’s skewness, and t is Student’s 97.5% "
        "point at Satterthwaite’s degrees of freedom for the variance, at most n − 1. An "
        "interval is cut to its measure’s range.",
    )
    if not spec.is_probability:
        yield (
            "The interval for amounts",
            "A gamma interval on the relative variance, as for a Poisson count of skewed amounts "
            "(Garwood 1936). Where a cell has few amounts, its variance is raised towards the "
            "cohort’s. The lower limit also holds with the largest amounts trimmed. Where the "
            "largest amounts fall away more slowly than an exponential’s, the upper limit allows "
            "for larger ones not yet seen (Hill 1975; Peng 2001), and ∞ means that there is none.",
        )
    if spec.criteria:
        rules = (
            f"{RULE} Counts, p-values and other exact descriptions of the cohort are judged by "
            f"their value. {TEST_RULE} An interval that rests on too few events is inconclusive. A "
            "criterion with several parts is not met if any part is not, and met only if all are."
        )
        if spec.multiplicity in ("holm", "benjamini_hochberg"):
            rules += (
                " The allowance counts the parts whose estimates are outside the range or within "
                "one event of it, and at least a fifth of all (Ellis, Pecanka and Goeman 2020)."
            )
        yield "Verdicts", rules
    if spec.periods:
        yield (
            "Periods",
            "Each period is analysed alone. A measure is said to have changed only where its two "
            "intervals do not overlap: a cautious rule, which holds even though periods share "
            "cases. Across periods the period is the unit, and takes the place of a level in the "
            "formulas below.",
        )
    if isinstance(view.subject, Assessment):
        yield "Findings", _findings(spec)


def _findings(spec: Spec) -> str:
    of_levels = (
        "A level stands out if its gap holds after Bonferroni’s allowance for the levels of its "
        "subgroup, and those levels differ; or else if it is apart from both the ideal and the "
        "whole, allowing for every level and event."
    )
    return joined(
        "The text claims a direction only where the whole interval lies on one side of the ideal. "
        "Findings against the model are ranked by evidence (p below 0.001, then below 0.05), and "
        "then by the gap as a share of the larger number. Where there is no test, p is that which "
        "the nearer limit of the interval implies.",
        of_levels if spec.subgroups else "",
        "A dash stands for a number that cannot be estimated or is withheld, and its mark leads to "
        "the reason.",
    )
