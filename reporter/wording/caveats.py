"""Caveats in words. Each function has a rule's name, takes that rule's facts, and gives its text or
yields its sentences.

A number that has a row is read from the published table, so no sentence gives what is withheld.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from reporter.results.conclusions import Caveat
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.wording import counted, fixed, inline, joined, listed, number, percent
from reporter.wording.findings import Speaker
from reporter.wording.left_out import differences
from reporter.wording.search import CONFIRMED, where

Said = Iterator[str]
_Wording = Callable[..., str | Said]
SENTENCES: dict[str, tuple[str, _Wording]] = {}
_WITHHELD = "The numbers that raise this caveat are withheld."
_CAP_ADVICE = "A cap on each row, fixed in the plan (outcome.cap), would test the rest."
_BLOCKED = "Until that is settled, no criterion that rests on it is met."


def titled(title: str) -> Callable[[_Wording], _Wording]:
    def register(wording: _Wording) -> _Wording:
        SENTENCES[wording.__name__] = title, wording
        return wording

    return register


def reworded(voice: Speaker, caveat: Caveat) -> Caveat:
    """Write a caveat's title and message. One that was stored without facts keeps its own."""
    if caveat.facts is None and caveat.message:
        return caveat
    title, wording = SENTENCES[caveat.code]
    said = _WITHHELD if caveat.facts is None else wording(voice, **caveat.facts)
    return caveat._replace(title=title, message=said if isinstance(said, str) else joined(*said))


def _place(voice: Speaker, key: Key) -> str:
    group = voice.named_level(key) or "the whole cohort"
    return f"bin {key.bin} of {group}" if key.bin else group


def _when(voice: Speaker, key: Key) -> str:
    return f" at {voice.time_in_words(key.horizon)}" if len(voice.spec.outcome.horizons) > 1 else ""


def _whose(voice: Speaker, key: Key) -> str:
    """Name the model, event and horizon, where there is more than one to choose from."""
    event = (
        f" for {voice.outcome(key.target._replace(horizon=None))}"
        if len(voice.spec.events) > 1
        else ""
    )
    return voice.the_model(key) + event + _when(voice, key)


def _cases(voice: Speaker, count: float | None) -> str:
    case = voice.words.case
    return f"some {case}s" if count is None else counted(count, case)


# The plan and its history


@titled("Not prespecified")
def not_prespecified(voice: Speaker, status: str) -> Said:
    if status == "exploratory":
        yield "This is an exploratory build, not bound by a locked plan."
    else:
        yield "The plan was locked after outcomes had been read."
    yield "Its bins, subgroups and criteria may have been chosen with the results in view."


@titled("Amended after outcomes")
def amended_after_outcomes(voice: Speaker, read_on: str, amendments: int) -> Said:
    since = counted(amendments, "amendment")
    yield f"Outcomes were first read on {read_on}, and the plan has had {since} since."
    yield "What was changed is not prespecified."


@titled("Outcomes changed")
def outcomes_changed(
    voice: Speaker, periods: list[str], changes: int, days: list[str], gone: list[str]
) -> Said:
    data = f"The outcome data of {listed(periods)}" if periods else "The outcome data"
    if changes:
        seen = f"{counted(changes, 'change')}, seen on {listed(days)}"
        yield f"{data} changed after they were first read: {seen}."
        yield "The history gives the hash of each version."
    if gone:
        yield f"The outcomes of {listed(gone)} were read earlier, and are no longer in the data."
        yield "No criterion across periods can pass without them."


@titled("Model changed")
def model_changed(voice: Speaker, periods: list[str]) -> Said:
    when = listed(list(map(voice.period_name, periods)))
    yield f"The prediction of a grade moved in {when}, and no version says so."
    yield "Trends and results across periods mix the model before with the model after."


@titled("New since the plan")
def new_level(voice: Speaker) -> str:
    additions, name = voice.subject.additions, voice.name
    assert additions is not None
    new = [f"{name(s)} “{name(s, x)}”" for s, levels in additions.levels.items() for x in levels]
    for model, grades in additions.grades.items():
        new += [f"grade “{voice.grade_name(model, grade)}” of {name(model)}" for grade in grades]
    return f"The baseline had no {listed(new)}. The plan's rules are applied there too."


# Sampling and units


@titled("Sampling design unused")
def unused_design(voice: Speaker, columns: list[list[str]]) -> Said:
    looks = {"weight": "a sampling weight", "imputation": "the number of an imputation"}
    for column, key in columns:
        name = voice.name(column)
        yield f"The column “{name}” looks like {looks[key]}, and the plan does not use it."
        yield f"Name it in design.{key} or, if it is not one, in design.ignore."
    yield "Until then any number may be wrong, and no criterion is met."


@titled("Few clusters")
def few_clusters(voice: Speaker, clusters: int | None = None) -> str:
    if clusters == 1:
        return "All rows are in one cluster, so they are treated as independent."
    count = joined(clusters is None and "few", voice.clusters(clusters))
    return f"Every interval rests on only {count}, so its own width is uncertain."


@titled("Check the units")
def implausible_scale(
    voice: Speaker, keys: Sequence[Key] = (), times: str = "", years: int = 0
) -> str:
    if times:
        faults = {
            "too_long": f"Taken as {voice.unit}, most of the times are over {years} years.",
            "too_short": "Every time is under a tenth of the horizon.",
            "too_late": "Most events come long after the horizon, and far fewer before it than "
            "predicted.",
        }
        advice = "Check that the times and the horizon are in the unit that the spec gives."
        return joined(faults[times], advice, _BLOCKED)
    ratios = [(voice.table.value(Role.RATIO, key) or 0, _whose(voice, key)) for key in keys]
    found = listed([f"{number(ratio, 2)} for {whose}" for ratio, whose in ratios])
    advice = "Check that both are in one unit"
    if voice.spec.is_probability:
        advice = "Check the outcome's codes, and whether the risks are percentages (data.risks)"
    elif voice.has_exposure:
        advice += ", and whether each is a rate or a total (outcome.observed, outcome.predictions)"
    return f"Observed ÷ predicted is {found}. {advice}. {_BLOCKED}"


# The predictions


@titled("Inverted ranking")
def inverted_ranking(voice: Speaker, keys: list[Key]) -> str:
    values = []
    for key in keys:
        value = fixed(voice.table.value(Role.RANKING, key) or 0, 2)
        values.append(f"{value} for {_whose(voice, key)} in {_place(voice, key)}")
    label = voice.metric(Role.RANKING).label
    fact = f"Higher predictions go with lower outcomes: the {label} is {listed(values)}."
    if keys[0].subgroup:
        return f"{fact} Nothing was flipped."
    cause = voice.terms.inversion
    if voice.spec.outcome.is_exhaustive:
        cause = "the classes' columns or codes are swapped"
    if all(key.model in voice.spec.scores for key in keys):
        cause = "the score runs the other way"
    return f"{fact} The likely cause is that {cause}. Nothing was flipped. {_BLOCKED}"


@titled("Constant prediction")
def constant_prediction(voice: Speaker, keys: list[Key]) -> Said:
    models = listed([_whose(voice, key) for key in keys])
    yield f"Every {voice.words.case} has the same prediction from {models}."
    yield "There is nothing to rank, and no slope or curve to fit."


@titled("Predictions of 0 or 1")
def extreme_predictions(voice: Speaker, keys: list[Key]) -> str:
    counts = {key: voice.table.value("extreme_predictions", key) for key in keys}
    extreme = [f"{_cases(voice, count)} by {_whose(voice, key)}" for key, count in counts.items()]
    return (
        f"A risk of exactly 0 or 1 is given to {listed(extreme)}. To fit the intercept, slope and "
        "curve, these risks are moved slightly away from 0 and 1, which can sway those results. "
        "Every other result uses them as they are."
    )


@titled("Risk falls with time")
def falling_risk(voice: Speaker, keys: list[Key]) -> Said:
    models = listed([_whose(voice, key) for key in keys])
    yield f"Some risks are lower than at the horizon before, from {models}."
    yield "A risk by a later time cannot be lower."
    yield "Check that each column is cumulative, and stands under its own horizon."


@titled("Unstable ratio")
def unstable_ratio(voice: Speaker, keys: list[Key]) -> Said:
    places = listed([f"{_whose(voice, key)} in {_place(voice, key)}" for key in keys])
    yield f"The predicted total is negative, zero or close to zero for {places}."
    yield "An O/E ratio means little there: read the residual."


# Gaps that the overall numbers hide


@titled("Subgroup errors cancel")
def offsetting_subgroups(
    voice: Speaker, pool: Key, over: Key, under: Key, others: list[Key]
) -> Said:
    def part(key: Key) -> str:
        name = voice.bin_name(key) if key.bin else _place(voice, key)
        rows = [voice.table.get(role, key) for role in (Role.RATIO, Role.RESIDUAL)]
        known = (row for row in rows if row.estimate is not None)
        gaps = [f"{inline(voice.label(row.metric))} {voice.with_limits(row)[0]}" for row in known]
        size = _cases(voice, voice.table.value(Role.SIZE, key))
        return f"{name} ({joined(*gaps[:1], size, by=', ')})"

    yield f"The result for {_place(voice, pool)} hides errors that cancel:"
    whose = _whose(voice, pool)
    yield f"{whose} predicted more than was seen in {part(over)} and less in {part(under)}."
    if also := [joined(_whose(voice, k), k.level and f"in {_place(voice, k)}") for k in others]:
        yield f"Errors also cancel for {listed(also)}."


SENTENCES["offsetting_bins"] = "Bin errors cancel", offsetting_subgroups


@titled("Gap found by the search")
def unplanned_gap(voice: Speaker) -> Said:
    for found in (each for each in voice.subject.candidates if each.is_confirmed):
        ratios = (found.inside.ratio.estimate, found.outside.ratio.estimate)
        shown = [fixed(ratio, 2) for ratio in ratios if ratio is not None]
        numbers = f": {shown[0]} against {shown[1]}" if len(shown) == 2 else ""
        what = f"observed ÷ predicted for {_whose(voice, found.inside.ratio.key)}"
        yield f"{where(voice, found)}, {what} differs from elsewhere{numbers}."
    yield CONFIRMED
    yield "It changes no verdict, and is a candidate for the next plan."


# Amounts


@titled("A heavy tail")
def heavy_tail(voice: Speaker, plain: Sequence[float] = (), is_ratio: bool = False) -> str:
    what = voice.label(Role.RATIO if is_ratio else Role.OBSERVED)
    shown = " to ".join(fixed(limit, 2) if is_ratio else number(limit) for limit in plain)
    return joined(
        "The largest amounts fall away slowly and show no sign of a limit, so upper limits allow "
        "for larger ones not yet seen. Where one is ∞, these data cannot show that a model is high "
        "enough.",
        shown and f"From the amounts seen alone, the interval ({what}) would be {shown}.",
        not voice.spec.outcome.row_cap and _CAP_ADVICE,
    )


@titled("A few rows dominate")
def dominant_rows(voice: Speaker, shares: Sequence[float] = ()) -> Said:
    fact = "The largest row holds {:.0%} of the total, and the five largest {:.0%}."
    yield fact.format(*shares) if shares else "A few rows hold much of the total."
    yield "The results turn on whether such amounts happened to occur."
    yield "" if voice.spec.outcome.row_cap else _CAP_ADVICE


@titled("Amounts are capped")
def capped_amounts(voice: Speaker, rows: float, excess: float, share: float) -> str:
    cap, unit = voice.spec.outcome.row_cap, f" {voice.unit}".rstrip()
    return (
        f"In {counted(rows, 'row')} the amount was above the cap of {cap:,.12g}{unit}. "
        f"The excess, {number(excess)}{unit} or {share:.1%} of the total, is in no other result. "
        "Unless the predictions too are of capped amounts, the model seems higher than it is, and "
        "its verdicts do not hold."
    )


# Follow-up


@titled("Thin follow-up")
def thin_follow_up(voice: Speaker, keys: list[Key]) -> str:
    def described(key: Key) -> str:
        names = ("event_free", "largest_weight", "supported_horizon")
        followed, weight, longest = (voice.table.value(name, key) for name in names)
        weights = f"weights up to {number(weight, 2)}" if weight else "no risk can be estimated"
        reach = "too few to support any horizon"
        if longest is not None:
            reach = f"longest supported horizon {number(longest)} {voice.unit}"
        facts = f"{_cases(voice, followed)} followed to the horizon; {weights}; {reach}"
        return f"{_place(voice, key)}{_when(voice, key)} ({facts})"

    return f"Follow-up to the horizon is thin in {listed(list(map(described, keys)))}."


@titled("Uneven censoring")
def uneven_censoring(voice: Speaker, key: Key, ratio: float) -> Said:
    between = f"levels of {voice.subgroup_name(key)}"
    if not key.subgroup:
        between = f"the bins of {_whose(voice, key)}"
    remedies = {
        "strata": (" in each stratum", "Further strata"),
        "cox": (" given the Cox model's columns", "Further columns"),
        "by_risk": (" at each level of predicted risk", "Censoring strata"),
    }
    otherwise = ("", "Estimating them by risk, the default, or in strata")
    within, remedy = remedies.get(str(voice.spec.outcome.censoring_model), otherwise)
    yield f"The rate of censoring differs {number(ratio, 2)}-fold between {between}."
    yield f"The weights assume one rate{within}, so pooled risks may be biased."
    yield f"{remedy} can allow for this."


@titled("Drift over calendar time")
def calendar_drift(voice: Speaker, key: Key, ratio: float | None = None) -> str:
    size = f", {number(ratio, 2)} times as high for late starters as for early" if ratio else ""
    return (
        f"Given the predictions, the rate of {voice.outcome(key)} moves with the start date{size}. "
        "The results average over those dates and may not hold for new cases. If late starters "
        "were followed for less time, the results also lean towards the early ones."
    )


# The cohort


@titled("Small numbers")
def small_group(
    voice: Speaker, subgroup: str | None, weak: list[Key], sound: list[Key], bins: int, few: int
) -> Said:
    spec, limits, noun = voice.spec, voice.spec.caveats, voice.terms.event

    def counts(key: Key) -> str:
        n, seen = (voice.table.value(role, key) for role in (Role.SIZE, Role.EVENTS))
        return _cases(voice, n) if seen is None else f"{counted(seen, noun)} in {_cases(voice, n)}"

    for event, keys in groupby(weak, lambda key: str(key.event)):
        results = f"The results for {voice.name(event)}" if len(spec.events) > 1 else "The results"
        if subgroup:
            places = listed([f"{voice.quoted_level(key)} ({counts(key)})" for key in keys])
            yield f"{results} are imprecise in {places}."
        else:
            yield f"{results} rest on only {counts(next(keys))}, so they are imprecise."
    yield from (f"Those for {voice.event_name(key)} rest on {counts(key)}." for key in sound)
    if weak:
        events = f"{limits.min_events:,} {voice.terms.enough}"
        yield f"A group should have at least {_cases(voice, limits.min_cases)}, and {events}."
    if few:
        within = f"within levels of {voice.name(subgroup)}" if subgroup else "of the whole cohort"
        if len(spec.forecasts) > 1:
            within += ", counting every model and event"
        least = f"{_cases(voice, limits.min_bin_cases)} or {limits.min_bin_events:,} {noun}s"
        fall = "falls" if few == 1 else "fall"
        yield f"Of the {counted(bins, 'bin')} {within}, {few:,} {fall} short of {least}."


@titled("Rows left out")
def excluded_rows(voice: Speaker) -> Said:
    flow = voice.subject.flow
    counts = {voice.exclusion(why): n for why, n in flow.excluded.items()}
    if reasons := [why if n is None else f"{why}: {n:,}" for why, n in counts.items()]:
        how_many = "Some rows"
        if flow.received is not None and flow.analysed is not None:
            how_many = f"{flow.received - flow.analysed:,} of {counted(flow.received, 'row')}"
        yield f"{how_many} did not enter the analysis ({listed(reasons, '; ')})."
        if unlike := list(differences(voice)):
            yield from ("Their outcomes differ.", *unlike)
        yield "The results do not speak for them."
    if (unmatched := flow.unmatched_outcomes) != 0:
        rows = "Some outcome rows" if unmatched is None else counted(unmatched, "outcome row")
        yield f"{rows} had no prediction."


@titled("Rule unused")
def unused_rule(voice: Speaker, values: list[list[str]]) -> Said:
    named = [
        f"“{voice.name(column, value)}” in {voice.name(column)}"
        if value
        else f"some of the ids listed for {voice.name(column)}"
        for column, value in values
    ]
    sources = {"an eligibility rule": "rows analysed"} if voice.spec.eligibility else {}
    sources |= {"an equation": "derived values"} if voice.spec.derive else {}
    yield f"No row has {listed(named)}, which {' or '.join(sources)} names."
    wrong = " or ".join(sources.values())
    yield f"If that is a slip of spelling, the {wrong} are not those intended."


@titled("Stored results differ from the equations")
def implementation_differs(voice: Speaker) -> Said:
    for each in (each for each in voice.subject.flow.reconciled if each.differing != 0):
        rows = "some rows" if each.differing is None else counted(each.differing, "row")
        if each.differing and each.compared:
            rows = f"{each.differing:,} of {counted(each.compared, 'row')}"
        by = f", by up to {number(each.largest, 2)}" if each.largest else ""
        stored, derived = map(voice.column_name, (each.stored, each.derived))
        yield f"Column {stored} differs from the derived {derived} in {rows}{by}."
    yield "Either the equations or the inputs are not those that made the stored results."


@titled("Missing subgroup values")
def missing_subgroup(voice: Speaker, key: Key) -> str:
    n, total = voice.table.value(Role.SIZE, key), voice.subject.flow.analysed
    cases = f"{_cases(voice, n)} ({percent(n / total)})" if n and total else _cases(voice, None)
    level = voice.name(str(key.subgroup), key.level)
    return f"There is no value of {voice.subgroup_name(key)} for {cases}, shown as {level}."


@titled("Small counts withheld")
def withheld_cells(voice: Speaker) -> Said:
    most, many = (voice.spec.privacy.min_cell or 0) - 1, f"that many {voice.words.case}s"
    yield f"Counts from 1 to {most} are withheld, with whatever would give them back."
    yield "Verdicts use all the data."
    yield f"Curves and histograms are rounded to {many}, or left out where this would distort them."
    yield "Other numbers are rounded to the digits that a reader needs, and intervals outwards."


# What no report can say


@titled("No reference")
def no_reference(voice: Speaker, events: list[str]) -> str:
    return (
        f"The plan has no frozen reference forecast for {listed(list(map(voice.name, events)))}, "
        "so the report cannot say whether the model does better than a simple rule fixed in "
        "advance."
    )


@titled("Many comparisons")
def many_comparisons(voice: Speaker, count: int) -> Said:
    places, misses = f"{count:,} groups and bins", max(round(count / 20), 1)
    yield f"Observed is compared with predicted in {places}, each with its own 95% interval."
    yield f"Even for a perfect model, about {misses:,} would miss by chance alone."


@titled("Scope")
def scope(voice: Speaker) -> Said:
    units = "clusters" if voice.spec.design.cluster else f"{voice.words.case}s"
    treated = f"treat {units} as independent of one another"
    yield "A gap between observed and predicted does not show its cause."
    yield "Good ranking is not good calibration."
    yield f"The results hold for this population and period, and {treated}."
