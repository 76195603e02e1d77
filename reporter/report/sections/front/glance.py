"""Page one's picture."""

from reporter.report.blocks import PrintedTable
from reporter.report.charts.calibration import cohort_charts
from reporter.report.charts.forest import Forest
from reporter.report.page_one import Glance
from reporter.report.view import Key, ReportView, Role
from reporter.wording import capital, cut, joined, subgroups

_MOST_GROUPS, _LONGEST_NAME, _SHORTEST_SUBGROUP = 7, 25, 7


def glance(view: ReportView) -> Glance | None:
    """Draw the event with the finding that matters most."""
    leads = [key for key in view.calibrated_leads if key.model == view.spec.primary_model]
    pools = (finding.key.pool for finding in view.subject.findings)
    if (pool := next((key for key in pools if key in leads), None)) is None:
        return None
    words = view.words
    charts = [
        chart._replace(size="brief", y=chart.y._replace(label=capital(words.observed)))
        for chart in cohort_charts(view, [pool], steps=4)
    ]
    levels = _levels(view, pool)
    groups = _groups(view, [pool, *levels]) if levels else None
    if not charts and not groups:
        return None
    note = joined(
        f"{capital(view.outcome(pool))}, {words.observed} against {words.predicted}.",
        charts
        and f"Squares are {view.bin_word(pool)}s with 95% confidence intervals (CI); above "
        "the diagonal the model underpredicts.",
        groups and f"The {view.label(Role.RATIO)} is {words.observed} ÷ {words.predicted}.",
        "Not every subgroup level is shown." if 0 < len(levels) < len(view.levels(pool)) else "",
    )
    return Glance(next(iter(charts), None), groups, note)


def _levels(view: ReportView, pool: Key) -> list[Key]:
    """Choose the levels that stand out, and then whole subgroups while there is room."""
    notable, few = subgroups.notable(view, pool), view.subgroups_with_few_levels
    gaps: list[Key] = []
    for name in notable:
        found = subgroups.standing_out(view, pool, name)[:3] or subgroups.extremes(view, pool, name)
        gaps += [each.key for each in found]
    chosen = set(gaps[:_MOST_GROUPS])
    order = list(dict.fromkeys([*notable, *few]))
    for name in (name for name in order if name in few):
        if len(more := chosen | set(view.levels(pool, [name]))) <= _MOST_GROUPS:
            chosen = more
    return [key for key in view.levels(pool, order) if key in chosen]


def _groups(view: ReportView, keys: list[Key]) -> PrintedTable:
    forest, is_one_subgroup = Forest(view, keys), len({key.subgroup for key in keys[1:]}) == 1

    def name(key: Key) -> str:
        if is_one_subgroup:
            return cut(view.level_name(key), _LONGEST_NAME)
        # The subgroup's name is cut before the level's, which is what tells the rows apart.
        level = cut(view.level_name(key), _LONGEST_NAME - _SHORTEST_SUBGROUP)
        return joined(cut(view.subgroup_name(key), _LONGEST_NAME - len(level)), level, by=": ")

    heading = cut(view.subgroup_name(keys[1]), _LONGEST_NAME) if is_one_subgroup else "Group"
    metrics = view.metric(view.terms.counts[0]), forest.metric
    return PrintedTable(
        "", view.columns(keys, {heading: name}, *metrics, forest.column()), totals=[0]
    )
