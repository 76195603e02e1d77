"""The period in which a gap began, for the whole cohort and for each level and bin."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from reporter.results.conclusions import Answer, Concern, Finding
from reporter.results.key import Key

# What the findings leave of ALPHA to all the looks at every group in every period.
LOOKS_ALPHA = 0.005


class Look(NamedTuple):
    period: str
    gap: Finding  # as that period alone would judge it
    p: float


def onsets(
    histories: Mapping[Key, Sequence[Look]], upheld: Collection[tuple[Key, Answer]]
) -> Iterator[Finding]:
    """Date each gap that is `upheld` now, or that holds after Bonferroni's allowance for the looks.

    The periods before it are then tested in turn, from the latest, until one shows no such gap. A
    fixed sequence of tests needs no further allowance.
    """
    least = LOOKS_ALPHA / max(sum(map(len, histories.values())), 1)
    for key, looks in histories.items():
        for answer in ("above", "below"):
            shown = [look.gap.answer == answer and look.gap.is_material for look in looks]
            sure = [place for place, look in enumerate(looks) if shown[place] and look.p < least]
            last, is_upheld = len(looks) - 1, (key, answer) in upheld
            if not (sure or (is_upheld and shown[last])):
                continue
            first = min(sure, default=last)
            while first and shown[first - 1]:
                first -= 1
            concern: Concern = "none" if is_upheld else "minor"
            # No other finding speaks of a bin, unless it only shares the whole cohort's gap.
            if key.bin and last in sure and (key.pool, answer) not in upheld:
                concern = looks[last].gap.concern
            gap = looks[last if last in sure else first].gap
            size = gap.size if concern != "none" else 0.0
            yield gap._replace(concern=concern, size=size, since=looks[first].period)
