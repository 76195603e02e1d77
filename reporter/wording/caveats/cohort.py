"""Caveats on the cohort, and on what no report can say, in words."""

from itertools import groupby

from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.wording import counted, listed, number, percent
from reporter.wording.caveats.phrases import counted_cases
from reporter.wording.caveats.register import Said, titled
from reporter.wording.findings import Speaker
from reporter.wording.left_out import differences


@titled("Small numbers")
def small_group(
    voice: Speaker, subgroup: str | None, weak: list[Key], sound: list[Key], bins: int, few: int
) -> Said:
    spec, limits, noun = voice.spec, voice.spec.caveats, voice.terms.event

    def counts(key: Key) -> str:
        n, seen = (voice.table.value(role, key) for role in (Role.SIZE, Role.EVENTS))
        return (
            counted_cases(voice, n)
            if seen is None
            else f"{counted(seen, noun)} in {counted_cases(voice, n)}"
        )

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
        cases = counted_cases(voice, limits.min_cases)
        yield f"A group should have at least {cases}, and {events}."
    if few:
        within = f"within levels of {voice.name(subgroup)}" if subgroup else "of the whole cohort"
        if len(spec.forecasts) > 1:
            within += ", counting every model" + (" and event" if len(spec.targets) > 1 else "")
        least = f"{counted_cases(voice, limits.min_bin_cases)} or {limits.min_bin_events:,} {noun}s"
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
    cases = (
        f"{counted_cases(voice, n)} ({percent(n / total)})"
        if n and total
        else counted_cases(voice, None)
    )
    level = voice.name(str(key.subgroup), key.level)
    return f"There is no value of {voice.subgroup_name(key)} for {cases}, shown as {level}."


@titled("Small counts withheld")
def withheld_cells(voice: Speaker) -> Said:
    most, many = (voice.spec.privacy.min_cell or 0) - 1, f"that many {voice.words.case}s"
    yield f"Counts from 1 to {most} are withheld, with whatever would give them back."
    yield "Verdicts use all the data."
    yield f"Curves and histograms are rounded to {many}, or left out where this would distort them."
    yield "Other numbers are rounded to the digits that a reader needs, and intervals outwards."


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
