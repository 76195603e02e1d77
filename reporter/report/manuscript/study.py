"""The Methods on what was studied, and under what plan."""

from collections.abc import Iterator

from reporter.protocol.history import Entry
from reporter.report.blocks import Exhibit, Heading
from reporter.report.manuscript import names
from reporter.report.manuscript.names import cases, the_model
from reporter.report.manuscript.passages import Blank, See, Tells, given, passage, printed
from reporter.report.sections.study.equations import equations
from reporter.report.sections.study.plan_history import conditions, plan
from reporter.report.view import Blocks, ReportView
from reporter.spec.base import MISSING_LEVEL
from reporter.spec.published import WITHHELD
from reporter.spec.source import Eligibility
from reporter.wording import (
    capital,
    counted,
    inline,
    joined,
    listed_in_full,
    lock_status,
    long_date,
    plain,
)
from reporter.wording.periods import registration, versions


def participants(view: ReportView) -> Blocks:
    about = view.spec.about
    yield Heading("Data and participants")
    yield passage(
        given(about.source, Blank("the source of the data", "5a"), "Source of the data:"),
        given(about.population, Blank("who was studied", "6b"), "Population:"),
        given(about.period, Blank("when accrual and follow-up began and ended", "5b"), "Dates:"),
        Blank("why these data suit the question, and the data that developed the model", "5a"),
        Blank("the setting, and the number and places of the centres", "6a"),
    )
    yield passage(
        _selection(view),
        Blank("any selection before the data reached this analysis", "6b"),
        Blank("any treatments received, and how they were handled", "6c"),
        Blank("how the data were prepared and checked, and whether alike in all groups", "7"),
    )


def _selection(view: ReportView) -> Iterator[object]:
    every_rule, case = view.spec.eligibility, view.words.case
    if case == "row":
        yield "The unit of analysis was a row of the data"
        yield Blank("say what a row is, and use that word throughout"), "."
    if rules := [_rule(view, rule) for rule in every_rule if rule.none_of != (WITHHELD,)]:
        yield Tells("6b"), f"{capital(cases(view))} were eligible if {listed_in_full(rules)}."
    if len(rules) < len(every_rule):
        yield f"Some {cases(view)} were left out by their identifiers."
    if review := view.subject.review:
        yield f"The data had {counted(len(review.periods), 'period')}, each analysed alone,"
        yield f"with {view.period_name(review.baseline)} as the baseline."
        yield f"Results are for {view.period_name(review.reported)} unless others are named."


def _rule(view: ReportView, rule: Eligibility) -> str:
    def either(levels: tuple[str, ...]) -> str:
        named = (
            f"“{view.name(rule.column, n)}”" if n != MISSING_LEVEL else "missing" for n in levels
        )
        return listed_in_full(named, last="or")

    return f"{view.variable(rule.column)} was {conditions(rule, either)}"


def outcome(view: ReportView) -> Blocks:
    yield Heading("Outcome")
    yield passage(
        _outcome(view),
        Blank(
            "how and when it was assessed, whether alike in all groups, and why it matters", "8a"
        ),
        Blank("who assessed it, if that took judgement, and whether they were blinded", "8b 8c"),
    )


def _outcome(view: ReportView) -> Iterator[object]:
    spec, kind = view.spec, view.spec.outcome
    yield (
        Tells("8a"),
        "The outcomes were" if spec.is_timed and spec.events[1:] else "The outcome was",
    )
    yield names.predicted(view)
    yield kind.is_exhaustive and f"({listed_in_full(map(view.name, kind.event_names), last='or')})"
    yield not spec.is_probability and view.unit and f", in {view.unit}", "."
    if kind.row_cap:
        yield f"Each {view.words.case}’s amount was capped at {plain(kind.row_cap)}."
    if not spec.is_timed:
        return
    if spec.events[1:]:
        yield "Only the first event counted, so each competed with the others."
    if competing := [view.event_in_a_sentence(n) for n in kind.event_names if n not in spec.events]:
        yield capital(listed_in_full(competing))
        yield "were competing events." if competing[1:] else "was a competing event."
    if kind.horizons[1:]:
        yield f"Results are at {view.horizon} unless another time is named."
    yield Blank("when follow-up began, and what counted as censoring", "8a")


def models(view: ReportView) -> Blocks:
    spec = view.spec
    own = [model for model in spec.models if model != spec.updated_model]
    read = {m for (m, _), column in spec.prediction_columns.items() if not spec.is_derived(column)}
    stored, derived = [m for m in own if m in read], [m for m in own if m not in read]

    def predictions(some: list[str]) -> str:
        whose = some != own and f"of {listed_in_full(the_model(view, model) for model in some)}"
        return joined("the predictions", whose)

    yield Heading("Models and predictors" if own[1:] else "Model and predictors")
    yield passage(
        given(spec.about.model, Blank("the model, and where it was published", "3a"), "Model:"),
        _comparisons(view, own[1:]),
        stored and f"{capital(predictions(stored))} came with the data",
        stored and (Blank("how they were calculated", "12g"), "."),
        Blank("how and when each predictor was measured, by whom, and whether blind", "9b 9c"),
        Blank("how the setting, eligibility, outcome and predictors differ from development", "16"),
    )
    if not spec.derive:
        return
    shown = [block for block in equations(view) if not isinstance(block, Heading)]
    inputs, examples = spec.equations.inputs.values(), len(spec.worked_examples)
    yield passage(
        (Tells("12g 22"), f"We calculated {predictions(derived)}")
        if derived
        else "We calculated further variables",
        inputs and f"from {names.variables(view, inputs)}",
        "by the equations below.",
        examples and f"They reproduced {counted(examples, 'worked example')}",
        examples and (See((), printed(shown)), Blank("the source of each example"), "."),
    )
    yield from (block for block in shown if not isinstance(block, Exhibit))


def _comparisons(view: ReportView, others: list[str]) -> Iterator[object]:
    if others:
        rivals = listed_in_full(the_model(view, model) for model in others)
        yield f"We compared {the_model(view)} with {rivals}."
    if scores := [the_model(view, model) for model in view.spec.scores]:
        yield f"We assessed {listed_in_full(scores)} for discrimination alone, as"
        yield "they were scores." if scores[1:] else "it was a score."
    if view.spec.reference is not None:
        yield "A reference forecast served as a benchmark", Blank("what it is, and its source"), "."
    if review := view.subject.review:
        yield versions(view, review.periods)


def size_and_missing_data(view: ReportView) -> Blocks:
    spec, flow = view.spec, view.subject.flow
    lacked = "an input to the equations, a prediction" if spec.derive else "a prediction"
    copies = flow.imputations
    has_gaps = flow.left_out or any(each.missing != 0 for each in flow.missing)
    yield Heading("Sample size and missing data")
    yield passage(
        Blank("how the size of the study was arrived at, and why it is enough", "10"),
        Tells("11"),
        copies and f"The data came as {copies:,} imputed copies",
        copies and (Blank("the variables and method of the imputation", "11"), "."),
        f"{capital(cases(view))} that lacked {lacked} or an outcome were left out."
        if spec.missing == "exclude"
        else f"No {view.words.case} was left out for lack of a prediction.",
        has_gaps and Blank("why any values were missing", "11"),
    )


def prespecification(view: ReportView) -> Blocks:
    subject, lock = view.subject, view.subject.lock
    yield Heading("Prespecification")
    if subject.status == "exploratory":
        yield passage(lock_status.status(subject, view.verb)[1])
        return
    explored = [long_date(entry.moment[0]) for entry in lock.readings if entry.exploratory]
    period = subject.period
    yield passage(
        [_dated(view, entry) for entry in lock.entries if entry.plan],
        lock_status.status(subject, view.verb)[1],
        explored and f"Outcomes were read in an exploratory analysis, first on {explored[0]}.",
        period and f"For {view.period_name(period)}: {inline(registration(subject, period))}.",
        lock_status.evidence(subject, view.verb),
        f"The plan’s SHA-256 fingerprint began with {subject.fingerprint[:12]}",
        (See((), printed(plan(view))[-1:]), "."),  # its history
        Blank("whether any author had seen these outcomes before the plan was locked"),
    )


def _dated(view: ReportView, entry: Entry) -> str:
    day = long_date(entry.time)
    if entry.action == "locked":
        return f"The analysis plan was locked on {day}."
    late = ", after outcomes had been read" if entry in view.subject.lock.late_amendments else ""
    reason = f" (“{entry.reason.strip().rstrip('.')}”)" if entry.reason else ""
    return f"It was amended on {day}{late}{reason}."
