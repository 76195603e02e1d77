"""The plan's own sections: how large each cell is, and how precise it is likely to be."""

from collections.abc import Iterator

from reporter.report.blocks import PrintedTable, TableCell, TableColumn, Text, filled_columns
from reporter.report.page_one import CriterionLine, KeyMessage, Summary, title_block
from reporter.report.sections.appendix.details import MOST_ROWS
from reporter.report.sections.study.population import flow
from reporter.report.view import Blocks, Key, Role, View
from reporter.results.assessment import Projection, Prospect
from reporter.spec.model import Spec
from reporter.wording import DASH, counted, cut, inline, is_or_are, joined, listed
from reporter.wording import criteria as verdicts
from reporter.wording.reasons import text_of

# The usual target for the width of an O/E interval in an external validation.
USUAL_WIDTH = 0.2
_MOST_TOLD, _UNLIKELY = 6, 0.5
PlanView = View[Projection]
_UNTOLD = "Whether any group is large enough cannot be told yet"
_BLIND = "This document rests on the spec and the predictions alone. Making it reads no outcome."
_REBUILT = (
    "This copy was rendered from {source} at packing, after the report was built. It is not the "
    "copy made for sign-off. Its counts are those of the rows analysed."
)
# By the key of `assume` that would tell it.
_UNKNOWNS = {
    "lost": "how many will be censored",
    "dispersion": "how far outcomes will vary",
    "correlation": "how alike a cluster's rows will be",
    "design_effect": "what weights or imputation will do",
}


def _assumed(spec: Spec) -> str:
    assume = spec.assume
    given = (
        (assume.lost and 100 * assume.lost, "{:.3g}% are censored before the horizon"),
        (assume.dispersion, "an outcome’s variance is {:,.12g} times its mean"),
        (assume.correlation, "rows in a cluster have a correlation of {:g}"),
        (assume.design_effect, "the design multiplies variances by {:g}"),
    )
    parts = [words.format(value) for value, words in given if value is not None]
    return f"Projections assume that {listed(['the first model is right', *parts])}."


def shortfalls(view: PlanView, key: Key) -> list[str]:
    """Why a cell is too small to judge. Bins have lower limits, and no target for the width."""
    limits, value = view.spec.caveats, view.table.value
    cases = limits.min_bin_cases if key.bin else limits.min_cases
    events = limits.min_bin_events if key.bin else limits.min_events
    n, expected = value(Role.SIZE, key), value(Role.EXPECTED_EVENTS, key)
    width = value(Role.PROJECTED_WIDTH, key)
    found = []
    if n is not None and n < cases:
        found.append(f"few {view.words.case}s")
    if expected is not None and expected < events:
        found.append("few events")
    elif n is not None and expected is not None and n >= cases and n - expected < events:
        found.append("few non-events")
    if not key.bin and width is not None and round(width, 2) > USUAL_WIDTH:
        found.append("wide interval")
    return found


def _basis(view: PlanView) -> str:
    if not (unknowns := view.subject.unknowns):
        return _assumed(view.spec)
    lacking = listed([f"{_UNKNOWNS[key]} (assume.{key})" for key in unknowns], last="or")
    standing = "the best case" if _is_best_case(view) else "for a simple sample, and may be far off"
    return f"{_assumed(view.spec)} They are {standing}: it is not known {lacking}."


def _is_best_case(view: PlanView) -> bool:
    """A sample that keeps the cases that matter can beat a simple one of its size."""
    may_gain = view.spec.design.weight and view.spec.assume.design_effect is None
    return bool(view.subject.unknowns) and not may_gain


def _chance_of(prospect: Prospect) -> float:
    return 1.0 if prospect.chance is None else prospect.chance


def _share(chance: float) -> str:
    return "<1%" if chance < 0.005 else ">99%" if chance >= 0.995 else f"{chance:.0%}"


def _small_groups(view: PlanView) -> tuple[list[str], int]:
    """Name the groups that are flagged, and count all of them."""
    # A group that is small only for an event that no criterion judges decides nothing.
    judged = {criterion.event for criterion in view.spec.criteria} or {None}
    leads = [key for key in view.calibrated_leads if judged & {None, key.event}]
    groups = [key for lead in leads for key in (lead, *view.levels(lead))]
    whole = f"the {view.words.cohort.lower()}"
    small = dict.fromkeys(view.named_level(k) or whole for k in groups if shortfalls(view, k))
    return list(small), len(groups) // max(len(leads), 1)


def _told(view: PlanView) -> list[Prospect]:
    """The acceptance criteria whose chance can be told, from the least likely."""
    if view.subject.unknowns and not _is_best_case(view):
        return []
    own = (p for p in view.subject.prospects if not view.spec.criteria[p.criterion - 1].advisory)
    return sorted((p for p in own if p.chance is not None), key=_chance_of)


def _passing(view: PlanView, prospect: Prospect) -> str:
    is_test = view.metric(view.spec.criteria[prospect.criterion - 1].metric).unit == "p_value"
    return "not being rejected" if is_test else "being met"


def _named(view: PlanView, *numbers: int) -> str:
    """Refer to criteria; a single one that has no name, by what it asks too."""
    criterion, which = view.spec.criteria[numbers[0] - 1], verdicts.called(view.spec, *numbers)
    if numbers[1:] or criterion.name:
        return which
    return f"{which} ({inline(cut(verdicts.requirement(view, criterion, view.spec), 90))})"


def _plan_headline(view: PlanView) -> str:
    """Lead with the criteria, since they decide; a plan without any is judged by its groups."""
    (small, total), told = _small_groups(view), _told(view)
    if doubtful := sorted(p.criterion for p in told if _chance_of(p) < _UNLIKELY):
        which = f"{_named(view, *doubtful)} {is_or_are(len(doubtful))}"
        return f"Even if the model is right, {which} unlikely to be met"
    if told:
        least, which = told[0], _named(view, told[0].criterion)
        at_best = "at best " if _is_best_case(view) else ""
        chance = f"has {at_best}a chance of {_share(_chance_of(least))} of {_passing(view, least)}"
        if len(told) > 1:
            is_all = len(told) == sum(not each.advisory for each in view.spec.criteria)
            which += ", the least sure," if is_all else ", the least sure of those projected,"
        return f"If the model is right, {which} {chance}"
    if view.subject.unknowns and not (small and _is_best_case(view)):
        return _UNTOLD
    if small:
        return f"{len(small):,} of {counted(total, 'planned group')} may be too small to judge"
    return "No planned group is flagged as too small to judge"


def _precision(view: PlanView) -> str:
    """Name the flagged groups in terms that agree with the criteria's chances."""
    small, total = _small_groups(view)
    groups = [key for lead in view.calibrated_leads for key in (lead, *view.levels(lead))]
    is_partial = any(view.table.value(Role.PROJECTED_WIDTH, key) is None for key in groups)
    is_flagged = small and (_is_best_case(view) or not view.subject.unknowns)
    target = f"the usual targets for size and for the width of the {view.words.ratio} interval"
    return joined(
        is_flagged
        and f"Of {counted(total, 'planned group')}, {len(small):,} may fall short of {target}: "
        f"{listed(small, '; ')}.",
        is_flagged
        and _told(view)
        and "The chances above allow for that, at the plan’s own limits.",
        is_partial and "The precision of some groups cannot be projected.",
        _basis(view),
    )


def _lines(view: PlanView) -> Iterator[CriterionLine]:
    prospects = {prospect.criterion: prospect for prospect in view.subject.prospects}
    is_untold = view.subject.unknowns and not _is_best_case(view)
    for number, asked in enumerate(_requirements(view), 1):
        own = prospects.get(number, Prospect(number))
        chance, outlook = "Not known", "" if is_untold else text_of(own.reason) or ""
        if own.chance is not None and not is_untold:
            chance = joined(_is_best_case(view) and "At best", _share(own.chance))
            if own.rows_needed:
                needed = counted(own.rows_needed, view.words.case)
                how_near = "at least" if _is_best_case(view) else "about"
                outlook = f"A chance of 80% needs {how_near} {needed}"
        yield CriterionLine(number, cut(asked, 200), outlook, TableCell(chance))


def _requirements(view: PlanView) -> list[str]:
    spec = view.spec
    return [verdicts.titled(each, verdicts.requirement(view, each, spec)) for each in spec.criteria]


def plan_summary(view: PlanView, is_rebuilt: bool) -> Summary:
    page = title_block(view, "Analysis plan", f"{_plan_headline(view)}.")
    lines, order = list(_lines(view)), [prospect.criterion for prospect in _told(view)]
    lines.sort(key=lambda line: [*order, line.number].index(line.number))
    page.criteria = sorted(lines[:_MOST_TOLD])
    page.criteria_headings = ("Requirement", "If the model is right", "Chance to pass")
    if rest := len(lines[_MOST_TOLD:]):
        page.other_criteria = f"Not listed here: {rest:,} more."
    if all(criterion.advisory for criterion in view.spec.criteria):
        page.other_criteria = (
            "The plan sets no acceptance criteria, so the report will give no verdict."
        )
    source = "an exploratory build" if view.subject.status == "exploratory" else "the lock"
    page.findings = [
        KeyMessage("Precision", _precision(view), "precision"),
        KeyMessage("Basis", _REBUILT.format(source=source) if is_rebuilt else _BLIND, "plan"),
    ]
    return page


def planned_criteria(view: PlanView) -> Blocks:
    if not view.spec.criteria:
        return
    texts = [f"{number}. {asked}" for number, asked in enumerate(_requirements(view), 1)]
    yield Text(verdicts.RULE)
    columns, note = [TableColumn.of_text("Requirement", texts)], ""
    if prospects := view.subject.prospects:
        at_most, at_least = (", at most", ", at least") if _is_best_case(view) else ("", "")
        chances, needed = [], []
        for each in prospects:
            unknown = TableCell(DASH, reason=text_of(each.reason))
            chance = TableCell(_share(_chance_of(each)), is_warning=_chance_of(each) < _UNLIKELY)
            chances.append(unknown if each.chance is None else chance)
            needed.append(view.count(each.rows_needed) if each.rows_needed else unknown)
        columns.append(TableColumn("Chance of being met" + at_most, chances))
        columns.append(TableColumn("Rows for 80%" + at_least, needed))
        note = f"{_basis(view)} More rows are taken to be like these, in more clusters if any."
    yield PrintedTable("Planned criteria", columns, note=note, anchor="criteria/verdicts")


def _columns(view: PlanView, keys: list[Key]) -> list[TableColumn]:
    roles = (Role.SIZE, Role.EXPOSURE, Role.PREDICTED, Role.EXPECTED_EVENTS, Role.PROJECTED_WIDTH)
    flags = [", ".join(shortfalls(view, key)).capitalize() for key in keys]
    cells = [TableCell(flag, is_warning=bool(flag)) for flag in flags]
    return view.columns(keys, *roles) + filled_columns([TableColumn.of_text("Flags", cells)])


def precision(view: PlanView) -> Blocks:
    limits = view.spec.caveats
    yield from flow(view)
    events = view.terms.expected and f", under {limits.min_events:,} {view.terms.expected},"
    yield Text(
        f"A group is flagged if it has under {limits.min_cases:,} {view.words.case}s{events} or a "
        f"95% interval for its {view.label(Role.RATIO)} likely to be wider than the usual target "
        f"of {USUAL_WIDTH}. A criterion for such a group may well end inconclusive. " + _basis(view)
    )
    for lead in view.calibrated_leads:
        keys = [lead, *view.levels(lead)]
        caption = view.titled("Size and projected precision of each group", lead)
        yield view.level_table(caption, keys, *_columns(view, keys))


def bins(view: PlanView) -> Blocks:
    limits = view.spec.caveats
    events = view.terms.expected and f" or {limits.min_bin_events:,} {view.terms.expected}"
    yield Text(
        f"A bin is flagged if it has under {limits.min_bin_cases:,} {view.words.case}s{events}."
    )
    every = (key for target in view.targets for key in view.calibrated(target))
    for key in (key for key in every if key.model != view.spec.updated_model):
        keys = view.subject.bins(key)
        yield view.bin_table("Planned bins", keys, *_columns(view, keys))


def cells(view: PlanView) -> Blocks:
    crossed = list(map(view.bins_within_levels, view.calibrated_leads))
    if sum(map(len, crossed)) > MOST_ROWS:
        yield Text(f"The bins within levels run to over {MOST_ROWS:,} rows, and are not listed.")
        return
    for keys in filter(None, crossed):
        columns = (column for column in _columns(view, keys) if not column.is_text)
        yield view.bin_table("Planned bins within each level", keys, *columns)
