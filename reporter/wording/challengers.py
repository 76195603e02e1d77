"""Where a change of model would matter most."""

from math import inf

from reporter.results.impact import impact
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.table import Row
from reporter.wording import listed
from reporter.wording.findings import Speaker

_MOST_MODELS = 4


def largest_change(voice: Speaker, pool: Key) -> str:
    """Give each model's ratio in the level whose gap, as a total, changes most between them.

    Only a level in which some model's interval leaves out 1 is named.
    """
    models = [key.model for key in voice.calibrated(pool.target)][:_MOST_MODELS]
    if len(models) < 2 or "models_by_level" not in voice.words.own:
        return ""

    def change(rows: list[Row]) -> float:
        gaps = [impact(voice.subject, row.metric, row.key) for row in rows]
        return max(gaps) - min(gaps)

    by_level = (
        [voice.table.get(Role.RATIO, level._replace(model=model)) for model in models]
        for level in voice.levels(pool, voice.subgroups_with_few_levels)
    )
    known = (rows for rows in by_level if all(row.lower is not None for row in rows))
    missed = [rows for rows in known if any(map(_leaves_out_one, rows)) and change(rows)]
    if not missed:
        return ""
    rows = max(missed, key=change)
    each = [f"{voice.in_brackets(row, 1)} under {voice.the_model(row.key)}" for row in rows]
    ratios = f"the {voice.label(Role.RATIO)} is {listed(each, most=len(each))}"
    return f"For {voice.named_level(rows[0].key)}, {ratios}."


def _leaves_out_one(row: Row) -> bool:
    return not (row.lower or 0) <= 1 <= (inf if row.upper is None else row.upper)
