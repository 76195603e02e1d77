"""The findings in words. A direction is claimed only where the whole interval supports it."""

from math import inf, log

from reporter.analysis.cells import LEAST_EVENTS_TO_FIT
from reporter.analysis.findings import HIDDEN
from reporter.analysis.table import Key, Row
from reporter.analysis.wording import counted
from reporter.report.notation import NBSP
from reporter.report.view import ReportView
from reporter.spec.model import REFERENCE

_PROPER_NAMES = ("Brier", "Poisson", "Tweedie", "Gini", "Jeffreys")


def side(row: Row, mark: float) -> int:
    """+1 or −1 if the interval lies wholly above or below the mark; otherwise 0."""
    if row.estimate is None or row.lower is None or row.upper is None:
        return 0
    return (row.lower > mark) - (row.upper < mark)


def _inline(label: str) -> str:
    """A label as it stands inside a sentence."""
    keeps_case = label.startswith(_PROPER_NAMES) or not label[1:2].islower()
    return label if keeps_case else label[0].lower() + label[1:]


def _value(view: ReportView, row: Row, mark: float | None = None) -> tuple[str, str]:
    """An estimate with its unit, and its interval."""
    notation = view.notation([row], [] if mark is None else [mark])
    assert row.estimate is not None
    limits = notation.interval(row).replace(NBSP, " ")
    estimate = NBSP.join(filter(None, (notation(row.estimate), view.unit_name(row))))
    return estimate, limits and f"95%{NBSP}CI {limits}"


def _stated(view: ReportView, row: Row, mark: float | None = None) -> str:
    estimate, limits = _value(view, row, mark)
    return f"{estimate} ({limits})" if limits else estimate


def _lacking(what: str, row: Row) -> str:
    if row.reason == HIDDEN:
        return f"{what} is withheld to protect small counts."
    return f"{what} cannot be estimated ({_inline(row.reason or 'not available')})."


def _the_model(view: ReportView, key: Key) -> str:
    return f"model {key.model}" if len(view.spec.models) > 1 else "the model"


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def counts(view: ReportView, key: Key) -> str:
    n, events = view.table.value("n", key), view.table.value("events", key)
    cases = "" if n is None else counted(n, view.words.case)
    return cases if events is None else " in ".join(filter(None, (counted(events, "event"), cases)))


def _is_sparse(view: ReportView, key: Key) -> bool:
    """Whether intervals that rest on a variance are not to be trusted here."""
    group = key._replace(model=None, versus=None)
    n, events, nonzero, lost = (
        view.table.value(name, group) for name in ("n", "events", "nonzero", "censored")
    )
    others = None if n is None or events is None else n - events - (lost or 0)
    return any(c is not None and c < LEAST_EVENTS_TO_FIT for c in (events, others, nonzero))


def gap(view: ReportView, key: Key) -> tuple[Row, float]:
    """The row that sets observed against predicted, and its value for a perfect model."""
    ratio = view.table.get("oe_ratio", key)
    return (ratio, 1) if ratio.estimate is not None else (view.table.get("residual", key), 0)


def _direction(view: ReportView, key: Key) -> str:
    if not view.spec.is_probability and _is_sparse(view, key):
        return ""
    return {1: "underpredicts", -1: "overpredicts", 0: ""}[side(*gap(view, key))]


def _comparison(view: ReportView, key: Key) -> str:
    """'10.3% observed against 12.8% predicted (O/E ratio 0.81, 95% CI ...; 103 events in ...)'."""
    row, mark = gap(view, key)
    observed, predicted = (view.table.get(name, key) for name in ("observed", "predicted"))
    evidence = (
        f"{_inline(view.label(row.metric))} {', '.join(filter(None, _value(view, row, mark)))}"
    )
    evidence = "; ".join(filter(None, (evidence, counts(view, key))))
    if observed.estimate is None or predicted.estimate is None:
        return evidence
    notation = view.notation([observed])
    if _direction(view, key):
        notation = notation.telling_apart([(observed.estimate, predicted.estimate)])
    seen, expected = (
        NBSP.join(filter(None, (notation(value), view.unit_name(observed))))
        for value in (observed.estimate, predicted.estimate)
    )
    basis = "unit of exposure" if view.has_exposure else view.words.case
    per = "" if view.spec.is_probability else f" per {basis}"
    words = view.words
    return f"{seen} {words.observed} against {expected} {words.predicted}{per} ({evidence})"


def level(view: ReportView, key: Key) -> str:
    """Observed against predicted, in the whole cohort."""
    row, mark = gap(view, key)
    if row.estimate is None:
        words = view.words
        return _lacking(f"The gap between {words.observed} and {words.predicted} {key.event}", row)
    model, comparison = _the_model(view, key), _comparison(view, key)
    if direction := _direction(view, key):
        return f"{_capital(model)} {direction} {key.event}: {comparison}."
    if row.lower is None:
        doubt = "There is no interval to judge this by."
    elif side(row, mark):
        doubt = "There are too few outcomes for this interval to be trusted."
    else:
        doubt = f"The interval includes {mark:g}, so a gap is neither shown nor ruled out."
    return f"For {key.event}, {model} has {comparison}. {doubt}"


def slope(view: ReportView, key: Key) -> str:
    row = view.table.find("calibration_slope", key)
    if row is None:
        return ""
    if row.estimate is None:
        return _lacking("The calibration slope", row)
    stated = f"calibration slope is {_stated(view, row, 1)}"
    if side(row, 1) > 0:
        return f"Its predictions vary too little: the {stated}."
    if side(row, 1) < 0 and row.estimate > 0:
        return f"Its predictions are too extreme: the {stated}."
    return f"The {stated}; 1 is ideal."


def ranking(view: ReportView, key: Key) -> str:
    name, chance = ("auc", 0.5) if view.spec.is_probability else ("gini", 0)
    row, label = view.table.get(name, key), f"The {view.label(name)}"
    if row.estimate is None:
        return _lacking(label, row)
    return f"{label} is {_stated(view, row, chance)}, where {chance:g} is no better than chance."


def main_score(view: ReportView, key: Key) -> str:
    """The score that the text quotes. It depends on the kind of outcome, not on who wins."""
    if view.spec.is_probability:
        return "brier"
    is_rate = view.has_exposure and not view.unit
    has_deviance = view.table.value("poisson_deviance", key) is not None
    return "poisson_deviance" if is_rate and has_deviance else "mse"


def difference(view: ReportView, key: Key, versus: str) -> str:
    """One model's score against the reference's or the first model's."""
    name = main_score(view, view.lead(str(key.event)))
    row = view.table.find(name, key._replace(versus=versus))
    if row is None:
        return ""
    label = _inline(view.label(name))
    other = "the frozen reference" if versus == REFERENCE else f"model {versus}"
    model = _the_model(view, key)
    if row.estimate is None:
        return _lacking(f"The difference in {label} between {model} and {other}", row)
    claim = {-1: "scores better than", 1: "scores worse than", 0: "is not shown to differ from"}
    direction = 0 if _is_sparse(view, key) else side(row, 0)
    numbers = ", ".join(filter(None, _value(view, row, 0)))
    doubt = "; too few events to trust the interval" if direction != side(row, 0) else ""
    return f"{_capital(model)} {claim[direction]} {other} (difference in {label} {numbers}{doubt})."


def _distance(row: Row, value: float | None) -> float:
    """How far from agreement: twice as much is as far as half as much."""
    if row.metric != "oe_ratio":
        return abs(value or 0)
    return abs(log(value)) if value and value > 0 else inf


def _gap_order(view: ReportView, key: Key) -> tuple[bool, bool, float]:
    """Gaps that the interval supports come first, by the least that they can be."""
    row, mark = gap(view, key)
    if not _direction(view, key):
        return False, not _is_sparse(view, key), abs(view.table.value("residual", key) or 0)
    return True, bool(mark), _distance(row, row.lower if side(row, mark) > 0 else row.upper)


def worst_level(view: ReportView, key: Key) -> str:
    levels = view.levels(key)
    shown = [level for level in levels if gap(view, level)[0].estimate is not None]
    if not shown:
        return "No subgroup level has a result that can be shown." if levels else ""
    worst = max(shown, key=lambda level: _gap_order(view, level))
    among = f"the {counted(len(shown), 'subgroup level')}" + " with a result" * (shown != levels)
    place, comparison = f"{worst.subgroup} {worst.level}", _comparison(view, worst)
    if direction := _direction(view, worst):
        return (
            f"Of {among}, the clearest gap is in {place}, where {_the_model(view, key)} "
            f"{direction} {key.event}: {comparison}. {_heterogeneity(view, worst)}"
        ).strip()
    enough = " among those with enough events" * any(_is_sparse(view, k) for k in shown)
    widest = f"The widest{'' if _is_sparse(view, worst) else enough} is in {place}: {comparison}."
    if _is_sparse(view, worst):
        widest = f"The widest is in {place}, on very few events: {comparison}."
    return f"In none of {among} is a gap in {key.event} shown, or ruled out. {widest}"


def _heterogeneity(view: ReportView, level: Key) -> str:
    """The level was picked for its gap, so its own interval overstates the evidence."""
    row = view.table.get("heterogeneity_p_adjusted", level._replace(level=None))
    picked = "That interval does not allow for the level being picked out"
    if row.estimate is None:
        return f"{picked}."
    p = view.notation([row], [view.spec.caveats.significance])(row.estimate)
    p = f"p{NBSP}{p[0]}{NBSP}{p[1:]}" if p[0] in "<>" else f"p{NBSP}={NBSP}{p}"
    adjusted = "unadjusted" if view.spec.multiplicity == "none" else "adjusted"
    if row.estimate < view.spec.caveats.significance:
        return f"The levels of {level.subgroup} differ ({adjusted} {p})."
    return f"The levels of {level.subgroup} are not shown to differ ({adjusted} {p})."


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
