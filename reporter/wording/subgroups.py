"""What the findings say of subgroups."""

from reporter.results.conclusions import Finding
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.table import Row
from reporter.wording import capital, counted, findings, inline, joined, listed
from reporter.wording.findings import DIRECTIONS, Speaker, evidence, found, gap_claim, row_of

_MOST_NAMED_EACH_WAY = 2


def tests(voice: Speaker, pool: Key) -> dict[str, Finding]:
    """Whether its levels differ, by subgroup."""
    return {str(f.key.subgroup): f for f in found(voice, "levels_differ", pool)}


def standing_out(voice: Speaker, pool: Key, name: str) -> list[Finding]:
    """The levels whose gap is beyond chance, from the one that adds most to the pooled gap."""
    gaps = [f for f in found(voice, "level_gap", pool) if f.key.subgroup == name]
    return sorted(gaps, key=lambda f: -abs(voice.table.value(Role.CONTRIBUTION, f.key) or 0))


def notable(voice: Speaker, pool: Key) -> list[str]:
    """The subgroups whose levels differ or that have a level far out, in the findings' order."""
    about = (f for f in voice.subject.findings if f.key.pool == pool and f.key.subgroup)
    return list(dict.fromkeys(str(f.key.subgroup) for f in about if f.is_shown))


def adjusted_p(voice: Speaker, test: Finding) -> str:
    adjusted = "unadjusted" if voice.spec.multiplicity == "none" else "adjusted"
    return f"{adjusted} {voice.p_value(row_of(voice, test))}"


def claim(voice: Speaker, finding: Finding) -> str:
    """The subgroup's main gap in each direction, without numbers."""
    key = finding.key
    if not (gaps := standing_out(voice, key.pool, str(key.subgroup))):
        return f"the gap for {voice.outcome(key)} differs by {voice.subgroup_name(key)}"
    first = gaps[0]
    is_overall_too = any(f.answer == first.answer for f in found(voice, "level", first.key))
    where = "overall and for" if is_overall_too else "for"
    said = f"{gap_claim(voice, first)} {where} {voice.named_level(first.key)}"
    if other := next((gap for gap in gaps if gap.answer != first.answer), None):
        said += f", and {DIRECTIONS[other.answer]} for {voice.quoted_level(other.key)}"
    return said


def subgroup(voice: Speaker, pool: Key, name: str) -> str:
    """Say how a notable subgroup's levels differ."""
    test, gaps = tests(voice, pool)[name], standing_out(voice, pool, name)
    differ = ""
    if test.is_shown:
        differ = f"The gap differs by {voice.name(name)} ({adjusted_p(voice, test)})."
    elif test.answer == "undecided":
        differ = f"Taken together, the levels are not shown to differ ({adjusted_p(voice, test)})."
        differ = findings.unclaimed(differ, test)
    if not gaps:
        return joined(differ, _range(voice, pool, name))
    clauses: list[str] = []
    for direction in dict.fromkeys(gap.answer for gap in gaps):
        same = [gap for gap in gaps if gap.answer == direction]
        rows = (row_of(voice, gap) for gap in same[:_MOST_NAMED_EACH_WAY])
        places = [f"{voice.quoted_level(row.key)} ({evidence(voice, row)})" for row in rows]
        if more := len(same) - len(places):
            places.append(counted(more, "more level"))
        start = f"{gap_claim(voice, same[0])} for {voice.name(name)}"
        lead = f"It {DIRECTIONS[direction]} for" if clauses else capital(start)
        clauses.append(f"{lead} {listed(places)}.")
    return joined(*clauses, differ)


def extremes(voice: Speaker, pool: Key, name: str) -> list[Row]:
    """The lowest ratio and the highest. Among many levels those are the work of chance."""
    rows = [voice.table.get(Role.RATIO, key) for key in voice.levels(pool, [name])]
    known = sorted((r for r in rows if r.estimate is not None), key=lambda r: r.estimate or 0)
    has_none = name in voice.subgroups_with_many_levels or len(known) < 2
    return [] if has_none else [known[0], known[-1]]


def _range(voice: Speaker, pool: Key, name: str) -> str:
    rows = (voice.table.get(Role.RATIO, key) for key in voice.levels(pool, [name]))
    shown = " that can be shown" if any(row.estimate is None for row in rows) else ""
    if not (ends := extremes(voice, pool, name)):
        return f"No single level{shown} stands out for {voice.outcome(pool)}."
    low, high = (f"{voice.quoted_level(row.key)} ({evidence(voice, row)})" for row in ends)
    label = inline(voice.label(Role.RATIO))
    lowest = f"the lowest {label}{shown} is in {low}"
    return f"For {voice.outcome(pool)}, {lowest}, and the highest in {high}."


def the_rest(voice: Speaker, pool: Key) -> str:
    """Say what was found of the subgroups that are not notable."""
    named = notable(voice, pool)
    rest = {name: test for name, test in tests(voice, pool).items() if name not in named}
    tested = [voice.name(name) for name, test in rest.items() if test.answer == "undecided"]
    untested = [voice.name(name) for name, test in rest.items() if test.answer != "undecided"]
    levels = (voice.table.get(Role.RESIDUAL, key) for key in voice.levels(pool))
    withheld = sum(row.is_withheld for row in levels)
    gap = f"the gap for {voice.outcome(pool)}"
    return joined(
        tested
        and f"{capital(gap)} is not shown to differ by {listed(tested, last='or')}, though a "
        "difference is not ruled out.",
        untested and f"No test is shown of whether {gap} differs by {listed(untested, last='or')}.",
        withheld and f"The results for {counted(withheld, 'level')} are withheld.",
    )
