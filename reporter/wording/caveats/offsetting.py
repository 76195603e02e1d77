"""Caveats on gaps that the overall numbers hide, in words."""

from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.wording import fixed, inline, joined, listed
from reporter.wording.caveats.phrases import counted_cases, model_of, place_of
from reporter.wording.caveats.register import SENTENCES, Said, titled
from reporter.wording.findings import Speaker
from reporter.wording.search import CONFIRMED, where


@titled("Subgroup errors cancel")
def offsetting_subgroups(
    voice: Speaker, pool: Key, over: Key, under: Key, others: list[Key]
) -> Said:
    def part(key: Key) -> str:
        name = voice.bin_name(key) if key.bin else place_of(voice, key)
        rows = [voice.table.get(role, key) for role in (Role.RATIO, Role.RESIDUAL)]
        known = (row for row in rows if row.estimate is not None)
        gaps = [f"{inline(voice.label(row.metric))} {voice.with_limits(row)[0]}" for row in known]
        size = counted_cases(voice, voice.table.value(Role.SIZE, key))
        return f"{name} ({joined(*gaps[:1], size, by=', ')})"

    yield (
        f"The result for {place_of(voice, pool)} {voice.verb('hides')} errors that "
        f"{voice.verb('cancel')}:"
    )
    whose = model_of(voice, pool)
    yield f"{whose} predicted more than was seen in {part(over)} and less in {part(under)}."
    if also := [joined(model_of(voice, k), k.level and f"in {place_of(voice, k)}") for k in others]:
        yield f"Errors also {voice.verb('cancel')} for {listed(also)}."


SENTENCES["offsetting_bins"] = "Bin errors cancel", offsetting_subgroups


@titled("Gap found by the search")
def unplanned_gap(voice: Speaker) -> Said:
    for found in (each for each in voice.subject.candidates if each.is_confirmed):
        ratios = (found.inside.ratio.estimate, found.outside.ratio.estimate)
        shown = [fixed(ratio, 2) for ratio in ratios if ratio is not None]
        numbers = f": {shown[0]} against {shown[1]}" if len(shown) == 2 else ""
        what = f"observed ÷ predicted for {model_of(voice, found.inside.ratio.key)}"
        yield f"{where(voice, found)}, {what} {voice.verb('differs')} from elsewhere{numbers}."
    yield CONFIRMED
    yield f"It {voice.verb('changes')} no verdict, and is a candidate for the next plan."
