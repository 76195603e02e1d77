"""The works that texts cite, and where a text cites them.

A text cites a work by its key in `works.toml`: "Hall 1992", "Hall (1992)", "Hall’s (1992)" or
"Hall’s interval (1992)".
"""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files

WORKS: dict[str, str] = tomllib.loads((files(__package__) / "works.toml").read_text("utf-8"))

_AUTHORS = "|".join(re.escape(key.rpartition(" ")[0]) for key in WORKS)
_CITATION = re.compile(
    rf"(?<![A-Za-z])({_AUTHORS})(?:['’]s(?: [a-z]+)?)? (?:(\d{{4}})\b|\((\d{{4}})\))"
)


def split_at_citations(text: str) -> Iterator[tuple[str, str | None]]:
    """Give the parts of a text, each with the key of the work that it ends by citing, if any."""
    start = 0
    for found in _CITATION.finditer(text):
        if (key := f"{found[1]} {found[2] or found[3]}") in WORKS:
            yield text[start : found.end()], key
            start = found.end()
    yield text[start:], None


def cited_in(text: str) -> list[str]:
    return [key for _, key in split_at_citations(text) if key]
