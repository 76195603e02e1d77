"""The blocks that only a manuscript has. Parts stay apart, so no user's text can pass for one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reporter.report.blocks import Block, Exhibit, unfolded
from reporter.wording import sentence
from reporter.wording.citations import cited_in


class Blank(NamedTuple):
    """What only the author can know."""

    wanted: str
    items: str = ""  # of TRIPOD+AI, with spaces between

    @property
    def text(self) -> str:
        return f"[Author: {self.wanted}]"


class Cite(NamedTuple):
    """The numbers of some references."""

    names: str  # as in "Brier 1950; Graf and others 1999"

    @property
    def works(self) -> list[str]:
        return cited_in(self.names)


class See(NamedTuple):
    """Tables and figures, named in brackets. Each is printed in the order of its first mention."""

    main: Sequence[Exhibit] = ()
    supplementary: Sequence[Exhibit] = ()


class Tells(NamedTuple):
    """The items of TRIPOD+AI that a passage speaks to. It prints nothing."""

    items: str


Part = str | Blank | Cite | See | Tells | Exhibit  # which is named, as in "Table 1"


class Passage(Block):
    """A paragraph. A space goes between its parts, unless the second starts with punctuation."""

    parts: list[Part]
    lead: str = ""


def passage(*parts: object, lead: str = "") -> Passage:
    """Gather parts, and sequences of them. As in `joined`, `condition and part` is optional."""
    return Passage(list(_flat(parts)), lead)


def _flat(parts: object) -> Iterator[Part]:
    if isinstance(parts, Exhibit):
        yield parts
    elif isinstance(parts, str | Blank | Cite | See | Tells):
        yield from [parts] if any(parts) else ()
    elif isinstance(parts, list | tuple | Iterator):
        for part in parts:
            yield from _flat(part)


def series(*items: object) -> list[Part]:
    """Join phrases, each of any number of parts, as "a, b and c"."""
    phrases = [phrase for item in items if (phrase := list(_flat(item)))]
    parts: list[Part] = []
    for place, phrase in enumerate(phrases):
        if place:
            parts.append("and" if place == len(phrases) - 1 else ",")
        parts += phrase
    return parts


def given(text: str | None, blank: Blank, before: str) -> list[Part]:
    """Give what the spec says of something, or else a blank for it."""
    return [Tells(blank.items), before, sentence(" ".join(text.split()))] if text else [blank]


def printed(blocks: Iterable[Block], kind: str = "") -> list[Exhibit]:
    """Take the tables or figures that a section of the report prints."""
    shown = (block for block in unfolded(blocks, with_detail=False) if isinstance(block, Exhibit))
    return [block for block in shown if kind in ("", block.kind)]


class Stage(NamedTuple):
    """A box of a flow diagram, and a box beside the line that leads on from it."""

    lines: Sequence[str]  # the first is its heading
    leaving: Sequence[str] = ()


class FlowDiagram(Exhibit):
    stages: list[Stage]
    note: str = ""
