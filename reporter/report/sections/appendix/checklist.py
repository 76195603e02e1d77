"""Where the report speaks to each item of a field's guidance. The items are paraphrases."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from reporter.report.blocks import PrintedTable, TableCell, Text
from reporter.report.view import Blocks, ReportView, Role


class Item(NamedTuple):
    number: str
    topic: str
    section: str | None = None
    needs: str | None = None  # what `_available` names, without which the section is silent
    rest: str = ""  # what the author must add even so
    is_optional: bool = False  # without its section, it is only named among those left out


class Guidance(NamedTuple):
    name: str
    items: list[Item]
    left_out: str  # what the table does not list, and the author must cover elsewhere


_AI_ACT = Guidance(
    "EU AI Act",
    [
        Item("Art. 9(8)", "Testing against measures and limits set before", "criteria", "blind"),
        Item("Annex IV 2(g)", "Test reports, dated and signed", "sign_off", rest="Sign and date"),
        Item("Annex IV 3", "Accuracy for particular groups", "subgroups"),
        Item("Annex IV 4", "Why the measures suit the system", "methods", rest="Give the reasons"),
    ],
    "the rest of Article 9 (risk management); data governance (Article 10); record-keeping, "
    "transparency and human oversight (12 to 14); robustness and cybersecurity (15); and the rest "
    "of Annex IV: the system’s description, development, changes, standards, declaration of "
    "conformity and monitoring after sale",
)
_TRIPOD = Guidance(
    "TRIPOD+AI",
    [
        Item("5b", "Dates of the data", "plan", "period"),
        Item("8a", "The outcome and its horizon", "plan", rest="How it was assessed"),
        Item("10", "How the sample size was reached"),
        Item("11", "Handling of missing data", "plan", rest="Any earlier imputation"),
        Item("12e", "Measures and plots of performance", "methods"),
        Item("14", "Approach to fairness", "subgroups", rest="Why these groups"),
        Item("18c", "Access to the protocol", "record", rest="Where it is held"),
        Item("20a", "Flow of participants", "cohort", rest="Any earlier selection"),
        Item("20b", "Characteristics of participants", "cohort", "described", "Any others"),
        Item("21", "Participants and events in each analysis", "cohort", "counted"),
        Item("23a", "Performance with intervals: calibration", "calibration", "calibrated"),
        Item("23a", "Performance with intervals: discrimination", "discrimination", "ranked"),
        Item("23a", "Performance in key subgroups", "subgroups"),
        Item("23b", "Heterogeneity across clusters", "sites", is_optional=True),
        Item("24", "Updating the model", "update", is_optional=True),
        Item("26", "Limitations", "caveats", rest="Those of the study’s design"),
    ],
    "title (1), abstract (2), background (3), objectives (4), sources of data (5a), setting and "
    "eligibility (6), preparation of data (7), assessors and blinding (8b, 8c), predictors (9), "
    "other analytical methods (12), class imbalance (13), model output (15), differences from the "
    "training data (16, 20c), ethics (17), funding, conflicts, registration and sharing (18), "
    "patient involvement (19), the model itself (22), {optional}interpretation (25) and usability "
    "(27)",
)
_ECB_FOR_RISKS = Guidance(
    "ECB validation reporting",
    [
        Item("2.5.3.1", "Jeffreys test for each grade and the portfolio", "use", "back_test"),
        Item("2.5.4.1", "AUC now against AUC at initial validation", "discrimination", "auc_test"),
        Item("2.5.5.1", "Migration between grades", "stability", "migration"),
        Item("2.5.5.2", "Stability of the migration matrix", "stability", "migration_tests"),
        Item("2.5.5.3", "Concentration in grades", "stability", "concentration"),
    ],
    "statistics of the rating or assignment process, such as overrides and technical defaults; and "
    "the templates for other kinds of model, ELBE and slotting among them",
)
_ECB_FOR_AMOUNTS = _ECB_FOR_RISKS._replace(
    items=[
        Item("2.6.2.1", "t-test for each grade or bin and the portfolio", "use", "t_test"),
        Item("2.6.3.1", "Generalised AUC against its initial value", "discrimination", "auc_test"),
    ]
)
_MODEL_RISK = Guidance(
    "SR 26-2 and SS1/23",
    [
        Item("SR 26-2", "Outcomes set against thresholds fixed in advance", "criteria", "blind"),
        Item("SS1/23 4.2", "Independent review", "sign_off", rest="Soundness; independence"),
        Item("SS1/23 4.3", "Checks of inputs and processing", "cohort", rest="Implementation"),
        Item("SS1/23 4.4", "Monitoring of performance", "calibration", "calibrated"),
        Item("SS1/23 4.4", "Trend over time", "periods", "trend"),
        Item("SS1/23 4.4", "Comparison with benchmarks", "discrimination", "benchmark"),
    ],
    "model inventory and tiering; governance; development and conceptual soundness; vendor models; "
    "and mitigants such as post-model adjustments",
)
_ASOP = Guidance(
    "ASOP 56",
    [
        Item("3.6.1", "Inputs reconciled to their source", "cohort", "control_totals"),
        Item("3.6.2", "Output tested against actual results", "calibration", "calibrated"),
        Item("3.6.2", "Output tested on hold-out data", "plan", "source", "Confirm the hold-out"),
        Item("4.1", "The model’s intended purpose", "plan", "intended_use"),
        Item("4.1", "Material limitations", "caveats", rest="Those of the model itself"),
    ],
    "fitness for the purpose, structure, data and assumptions (3.1); understanding the model "
    "(3.2); reliance on others’ data, models and expertise (3.3 to 3.5); review by another "
    "professional, governance and presentation (the rest of 3.6); documentation (3.7); and other "
    "disclosures (4)",
)


def checklist(view: ReportView, sections: Collection[str]) -> Blocks:
    ecb = _ECB_FOR_RISKS if view.spec.is_probability else _ECB_FOR_AMOUNTS
    own = {"clinical": [_TRIPOD], "credit": [ecb, _MODEL_RISK], "actuarial": [_ASOP]}
    guidance, available = own.get(view.spec.profile, [_AI_ACT]), _available(view)
    every = [(each.name, item) for each in guidance for item in each.items]
    absent = [item for _, item in every if item.is_optional and item.section not in sections]
    names, items = zip(*(pair for pair in every if pair[1] not in absent), strict=True)

    def row(item: Item) -> tuple[str | TableCell, ...]:
        if item.section not in sections or (item.needs and item.needs not in available):
            return item.number, item.topic, "Not covered", "All of it"
        place = TableCell(view.title(str(item.section)), link=item.section)
        return item.number, item.topic, place, item.rest or "To review"

    yield Text(
        "A finding aid, and no claim of compliance. The items are a selection, in our own words: "
        "check them against the current text of the guidance."
    )
    headings = ("Item", "Topic", "In this report", "Left for the author")
    caption = f"Where this report speaks to {', '.join(each.name for each in guidance)}"
    table = PrintedTable.of_texts(caption, headings, map(row, items))
    yield replace(table, headings=names) if len(guidance) > 1 else table
    optional = "".join(f"{item.topic.lower()} ({item.number}), " for item in absent)
    for name, _, rest in guidance:
        yield Text(f"{rest.format(optional=optional)}.", f"{name}, left out here:", "small_print")


def _available(view: ReportView) -> set[str]:
    """What the report really gives: a measure that is only a dash does not count."""
    spec, review = view.spec, view.subject.review
    grades = view.grades(view.leads[0])
    series = review[review.reported].series if review else ()
    moves = {each.kind for each in series if any(y is not None for y in each.y)}

    def is_estimated(role: Role) -> bool:
        return any(
            view.table.value(m, k) is not None for k in view.leads for m in view.having(role)
        )

    present = spec.about.model_dump() | {
        "blind": view.subject.status in ("locked", "amended") or view.subject.original_criteria,
        "counted": is_estimated(Role.EVENTS),
        "described": view.subject.characteristics,
        "calibrated": is_estimated(Role.PREDICTED) and is_estimated(Role.OBSERVED),
        "ranked": is_estimated(Role.RANKING),
        "back_test": grades and is_estimated(Role.BACK_TEST),
        "t_test": is_estimated(Role.BACK_TEST),
        "auc_test": is_estimated(Role.AUC_FELL),
        "concentration": grades and is_estimated(Role.STABILITY),
        "migration": grades and "migration" in moves,
        "migration_tests": grades and "migration_p" in moves,
        "trend": review and sum(period.has_outcomes for period in review.periods) > 1,
        "benchmark": spec.reference is not None or len(spec.models) > 1,
        "control_totals": spec.data.control_totals,
    }
    return {name for name, value in present.items() if value}
