"""The numbered list of the works that a document cites."""

from collections.abc import Iterable, Sequence

from reporter.report.blocks import Block, Blocks, Text, folded, unfolded
from reporter.wording.citations import WORKS, cited_in


def references(blocks: Sequence[Block], prints_detail: bool) -> Blocks:
    """List the works in the order of their first citation.

    Those that only folded blocks cite come last and are folded too, so that every format lists
    what it cites and no more, under the same numbers.
    """
    printed = _cited(unfolded(blocks, prints_detail))
    entries = numbered([*printed, *_cited(unfolded(blocks))])
    yield from entries[: len(printed)]
    yield from folded("Works that only the folded methods cite", entries[len(printed) :])


def numbered(works: Iterable[str]) -> list[Block]:
    """Give each work its entry, at its first mention."""
    once = enumerate(dict.fromkeys(works), 1)
    return [Text(WORKS[key], f"{number}.", "small_print", work=key) for number, key in once]


def _cited(blocks: Iterable[Block]) -> list[str]:
    texts = (block.text for block in blocks if isinstance(block, Text) and block.cites)
    return list(dict.fromkeys(key for text in texts for key in cited_in(text)))
