"""Where a change of model would matter most."""

from math import inf

from reporter.results.impact import share_of
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.table import Row
from reporter.wording import listed_in_full
from reporter.wording.findings import Speaker

_MOST_MODELS = 4


def largest_change(voice: Speaker, pool: Key) -> str:
    """Give each model's ratio in the level whose gap, as a total, changes most between them.

    Gaps are from each model's overall ratio, so that a flat loading changes none. A level is named
    only if some model's interval there leaves that ratio out.
    """
    models = [key.model for key in voice.calibrated(pool.target)][:_MOST_MODELS]
    if len(models) < 2 or "models_by_level" not in voice.words.own:
        return ""

    def overall(row: Row) -> float:
        return voice.table.value(Role.RATIO, row.key.pool) or 1

    def is_missed(row: Row) -> bool:
        return not (row.lower or 0) <= overall(row) <= (inf if row.upper is None else row.upper)

    def gap(row: Row) -> float:
        predicted = voice.table.value(Role.PREDICTED, row.key) or 0
        return abs((row.estimate or 0) - overall(row)) * predicted * share_of(voice.table, row.key)

    def change(rows: list[Row]) -> float:
        return max(map(gap, rows)) - min(map(gap, rows))

    by_level = (
        [voice.table.get(Role.RATIO, level._replace(model=model)) for model in models]
        for level in voice.levels(pool, voice.subgroups_with_few_levels)
    )
    known = (rows for rows in by_level if all(row.lower is not None for row in rows))
    missed = [rows for rows in known if any(map(is_missed, rows))]
    if not missed:
        return ""
    rows = max(missed, key=change)
    each = [f"{voice.in_brackets(row, 1)} under {voice.the_model(row.key)}" for row in rows]
    ratios = f"the {voice.label(Role.RATIO)} is {listed_in_full(each)}"
    return f"For {voice.named_level(rows[0].key)}, {ratios}."
