"""Every verdict, with the estimate behind it."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from reporter.report.blocks import (
    Blocks,
    PrintedTable,
    TableCell,
    TableColumn,
    Text,
    folded,
    text_column,
)
from reporter.report.view import ReportView
from reporter.results.conclusions import PASSING, Light, Verdict
from reporter.results.metric import Role
from reporter.results.review import is_across
from reporter.spec.analysis import Criterion
from reporter.spec.model import Spec
from reporter.wording import criteria as verdicts
from reporter.wording.notation import NBSP, cut, is_difference, plain
from reporter.wording.numbers import capital, inline, joined, listed
from reporter.wording.reasons import text_of
from reporter.wording.voice import ends, threshold_name

RULE = (
    "A criterion is met when the whole 95% interval lies inside its range, and not met when the "
    "whole interval lies outside, even after allowing for the number of its parts. Otherwise it is "
    "inconclusive: too little data is never a pass."
)
TEST_RULE = "A test is not met or not rejected; not rejected does not show that the model is right."
_MOST_PARTS = 16  # of one criterion, in the table that is printed


def criteria(view: ReportView) -> Blocks:
    assessment = view.subject
    if assessment.criteria:
        judged = verdicts.by_criterion(view, assessment.criteria, view.spec)
        has_test = any(view.metric(v.row.metric).unit == "p_value" for v in assessment.criteria)
        has_amber = any(verdict.watch is not None for verdict in assessment.criteria)
        yield Text(
            joined(RULE, TEST_RULE if has_test else "", verdicts.AMBER if has_amber else ""),
            lead=f"{verdicts.headline(judged)}.",
        )
        yield from _tables(view, "Verdicts", assessment.criteria, view.spec)
    if assessment.original_criteria:
        entry = assessment.lock.blind_entry
        assert entry is not None
        yield Text(
            "The plan was amended after outcomes were read. The verdicts of the last plan fixed "
            "before then follow; only these are prespecified."
        )
        caption = f"Verdicts under the original plan, {str(entry.fingerprint)[:12]}"
        yield from _tables(view, caption, assessment.original_criteria, assessment.original_spec)


def badge(light: Light, note: str | None = None) -> TableCell:
    return TableCell(capital(verdicts.in_words(light)), outcome=light, reason=note)


def result_cell(view: ReportView, verdict: Verdict, criterion: Criterion) -> TableCell:
    """Print a result in its criterion's terms, with places enough to see a limit's side."""
    limits = (*criterion.limits, *(() if criterion.watch is None else criterion.watched.limits))
    row, marks = verdict.row, [limit for limit in limits if limit is not None]
    metric, notation = view.metric(row.metric), view.notation([row])
    if metric.unit in ("outcome", "share") and view.spec.is_probability:
        notation = notation._replace(places=notation.places + 2, factor=1, suffix="")
    notation = notation._replace(is_signed=is_difference(metric, row))
    pairs = [(end, mark) for end in ends(row) for mark in marks]
    return view.cell(row, notation.telling_apart(pairs))


def in_brief(view: ReportView, judged: verdicts.Judged) -> str:
    """Give page one the number or, of several parts, the worst one's and the others' names."""
    criterion, parts = view.spec.criteria[judged.number - 1], judged.verdicts
    limits, varying = criterion.limits, _Varying.among(parts)

    def number(verdict: Verdict) -> str:
        cell = result_cell(view, verdict, criterion)
        return cell.reason or f"{cell.text} {cell.interval}".strip()

    def name(verdict: Verdict) -> str:
        key = verdict.row.key
        level = f"{view.subgroup_name(key)} “{cut(view.level_name(key), 50)}”" if key.level else ""
        place = _place(view, verdict, varying, view.spec, level)
        return place if varying.levels else place.removeprefix(f"{view.words.cohort}, ")

    def names(some: list[Verdict]) -> str:
        key = some[0].row.key
        if not key.bin:
            return listed(list(map(name, some)), "; ")
        if len(some) == 1 or not _is_one_scale(parts):
            return "; ".join(map(name, some))
        labels, bins = view.bin_labels(key), sorted(v.row.key.bin or 0 for v in some)
        return f"{view.bin_word(key)}s {listed([labels[n - 1] for n in bins], most=len(bins))}"

    passing, by_light = verdicts.WORDS[judged.outcome], _by_light(parts, criterion)
    span = ", over all periods" if _is_across(view, parts[0]) else ""
    if len(parts) == 1 and not parts[0].row.key.bin:
        said_alone = number(parts[0]) + span
        return f"{said_alone}. {passing}, but amber." if judged.light == "amber" else said_alone
    if not by_light:
        every = f"{view.bin_word(parts[0].row.key)}s" if _is_one_scale(parts) else "parts"
        count = "both" if len(parts) == 2 else f"all {len(parts):,}"
        nearest = _worst_first(parts, limits)[0]
        return joined(
            f"{passing} in {count} {every}{span}.",
            f"Nearest a limit: {name(nearest)}, {number(nearest)}.",
        )
    worst = by_light[judged.light].pop(0)
    breach = _breach(worst, limits) if not worst.watch else f"{passing.lower()} but amber"
    place = name(worst) if worst.row.key.level else capital(name(worst))
    said = [f"{place}: {', '.join(filter(None, (number(worst), breach)))}."]
    for light, some in by_light.items():
        word = verdicts.in_words(light)
        if some:
            said.append(
                f"{f'Also {word}' if light == judged.light else capital(word)}: {names(some)}."
            )
    return joined(*said)


def _is_one_scale(parts: Sequence[Verdict]) -> bool:
    """Whether they are the bins of one model and target."""
    return bool(parts[0].row.key.bin) and len({part.row.key.pool for part in parts}) == 1


def _by_light(parts: Sequence[Verdict], criterion: Criterion) -> dict[Light, list[Verdict]]:
    """Group the parts that do not pass or are amber, from the worst."""
    found: dict[Light, list[Verdict]] = {}
    for verdict in _worst_first(parts, criterion.limits):
        if (light := verdict.light) not in PASSING:
            found.setdefault(light, []).append(verdict)
    return found


def _beyond(value: float, limits: Sequence[float | None]) -> tuple[float, str]:
    """How far it is past the nearer limit, and which that is. Twice is as far as half."""
    low, high = limits
    is_ratio = low is not None and high is not None and low > 0

    def past(larger: float, smaller: float) -> float:
        return (larger - smaller) / (max(larger, smaller) if is_ratio else 1)

    sides = [] if low is None else [(past(low, value), f"below {plain(low)}")]
    return max(sides + ([] if high is None else [(past(value, high), f"above {plain(high)}")]))


def _worst_first(parts: Sequence[Verdict], limits: Sequence[float | None]) -> list[Verdict]:
    def order(verdict: Verdict) -> tuple[int, float]:
        row, place = verdict.row, list(verdicts.SIGNS).index(verdict.light)
        if row.estimate is None:
            return place, inf
        excess, side = _beyond(row.estimate, limits)
        # An undecided part is the worse the nearer its whole interval is to lying outside.
        inner = row.upper if side.startswith("below") else row.lower
        if verdict.verdict == "inconclusive" and inner is not None:
            one_sided = (limits[0], None) if side.startswith("below") else (None, limits[1])
            excess = _beyond(inner, one_sided)[0]
        return place, -excess

    return sorted(parts, key=order)


def _breach(verdict: Verdict, limits: Sequence[float | None]) -> str:
    if verdict.row.estimate is None:
        return ""
    if verdict.verdict == "not_met":
        return _beyond(verdict.row.estimate, limits)[1]
    if note := text_of(verdict.note):
        return inline(note)
    crossed = (_beyond(end, limits) for end in ends(verdict.row))
    return f"may be {' or '.join(dict.fromkeys(side for past, side in crossed if past >= 0))}"


class _Varying(NamedTuple):
    """What tells a criterion's parts apart."""

    targets: bool
    models: bool
    levels: bool

    @classmethod
    def among(cls, parts: Sequence[Verdict]) -> "_Varying":
        # A subgroup's stability belongs to no model or event.
        keys = [part.row.key for part in parts if part.row.key.event]
        targets, models = {key.target for key in keys}, {key.model for key in keys}
        return cls(len(targets) > 1, len(models) > 1, any(part.row.key.subgroup for part in parts))


def _place(
    view: ReportView, verdict: Verdict, varying: _Varying, spec: Spec, level: str = ""
) -> str:
    key = verdict.row.key
    group = level or view.group_name(key)
    if key.bin:  # an earlier plan had its own bins
        group = view.bin_name(key) if spec is view.spec else f"bin {key.bin}"
    parts = [
        group,
        key.event and varying.targets and view.outcome(key),
        key.event and varying.models and view.model_name(key.model),
        key.threshold and f"at {threshold_name(key)}",
        _is_across(view, verdict) and "all periods",
    ]
    return ", ".join(str(part) for part in parts if part)


def _is_across(view: ReportView, verdict: Verdict) -> bool:
    return bool(view.subject.review) and is_across(view.table.metrics, verdict.row)


def _counts(view: ReportView, judged: Sequence[Verdict]) -> Iterator[TableColumn]:
    """Give the counts, but none that would misdescribe a verdict on all periods or events."""
    keys = [v.row.key._replace(versus=None) if v.row.key.bin else v.row.key.group for v in judged]
    keys = [key if key.event else key._replace(target=view.targets[0]) for key in keys]
    for metric in view.size_metrics:
        column, is_of_event = view.column(metric, keys), Role.EVENTS in metric.roles
        cells = [
            TableCell("") if _is_across(view, v) or (is_of_event and not v.row.key.event) else cell
            for v, cell in zip(judged, column.cells, strict=True)
        ]
        yield column._replace(cells=cells)


_Part = tuple[verdicts.Judged, Verdict]


def _tables(view: ReportView, caption: str, judged: Sequence[Verdict], spec: Spec) -> Blocks:
    """Of a criterion with many parts the worst are printed, and all are folded."""
    each = verdicts.by_criterion(view, judged, spec)
    every = [(criterion, verdict) for criterion in each for verdict in criterion.verdicts]
    shown: list[_Part] = []
    notes = []
    for criterion in each:
        parts = criterion.verdicts
        if len(parts) > _MOST_PARTS:
            tally = verdicts.tally(part.light for part in parts)
            notes.append(
                f"Criterion {criterion.number} has {len(parts):,} parts "
                f"({tally}), of which these are the worst."
            )
            ranked = _worst_first(parts, spec.criteria[criterion.number - 1].limits)
            parts = ranked[: _MOST_PARTS // 2]
        shown += [(criterion, verdict) for verdict in parts]
    yield _table(view, caption, shown, spec, joined(*notes))
    if notes:
        yield from folded("Every part", [_table(view, f"{caption}, in full", every, spec)])


def _table(
    view: ReportView, caption: str, parts: Sequence[_Part], spec: Spec, note: str = ""
) -> PrintedTable:
    results = [result_cell(view, v, spec.criteria[v.criterion - 1]) for _, v in parts]
    # A null estimate already carries its reason.
    badges = [badge(v.light, None if v.row.reason else text_of(v.note)) for _, v in parts]
    varying = {
        n: _Varying.among(own) for n, own in {c.number: c.verdicts for c, _ in parts}.items()
    }
    places = ((_place(view, v, varying[c.number], spec), v.row.key.bin) for c, v in parts)
    names = [capital(place) if is_bin else place for place, is_bin in places]
    columns = [
        text_column("Group", names),
        text_column("Verdict", badges),
        TableColumn(f"Estimate (95%{NBSP}CI)", results),
    ]
    if spec is view.spec:  # the results table has the counts of the plan in force alone
        columns += _counts(view, [verdict for _, verdict in parts])
    headings = [f"{c.number}. {c.requirement}" for c, _ in parts]
    return PrintedTable(caption, columns, headings, note=note, anchor="criteria/verdicts")
