"""The title and wording of each caveat, by its code."""

from collections.abc import Callable, Iterator

from reporter.results.conclusions import Caveat
from reporter.wording import joined
from reporter.wording.findings import Speaker

Said = Iterator[str]
_Wording = Callable[..., str | Said]
SENTENCES: dict[str, tuple[str, _Wording]] = {}
_WITHHELD = "The numbers that raise this caveat are withheld."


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
