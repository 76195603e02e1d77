"""Finding the header among the top rows, by the names that the spec gives."""

import re
from collections.abc import Sequence

from reporter.data.formats.stored_values import tidy
from reporter.spec.base import fold

HEADER_WITHIN = 100
TITLE_NOTE = "Rows above the header were skipped."
TWO_ROWS_NOTE = "The header was read from two rows."

_UNIT = re.compile(r"[(\[]\D+[)\]]|[-–%$€£¥]|(in )?(days|weeks|months|years|percent)|0/1|")


def find_header(rows: Sequence[Sequence[str]], names: Sequence[str]) -> int:
    """The first row with the most names. R's low.risk or X3. shows a header too, if no match."""
    bare = set(map(_bare, names))
    perfect = (len(bare), len(set(map(fold, names))), 2)
    scores = []
    for cells in rows:
        scores.append((len(bare & set(map(_bare, cells))), *header_score(cells, names)))
        if scores[-1] == perfect:
            break
    return scores.index(max(scores))


def _bare(name: str) -> str:
    return re.sub(r"^x(?=[\d._])|[\W_]", "", title_key(name)) or name


def header_score(cells: Sequence[str], names: Sequence[str]) -> tuple[int, int]:
    """How many of the spec's names a row holds; or, with no names to look for, how many words."""
    titles = {title_key(cell) for cell in cells} - {""}
    if not names:
        words = [title for title in titles if re.search(r"[^\W\d_e]|^e", title)]
        return len(words), len(words) == len(titles)
    return len(titles & set(map(fold, names))), min(len(titles), 2)


def holds_all(cells: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a row holds all the names or, with none to look for, two words."""
    return header_score(cells, names)[0] >= (len(set(map(fold, names))) or 2)


def is_unit(cell: str) -> bool:
    """Whether a cell is a unit or blank. Any other word below a name may belong to a case."""
    return bool(_UNIT.fullmatch(title_key(cell)))


def are_units(cells: Sequence[str]) -> bool:
    return any(map(title_key, cells)) and all(map(is_unit, cells))


def title_key(cell: str) -> str:
    return fold(tidy(cell))
