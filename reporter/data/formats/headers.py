"""Finding the header among the top rows of a sheet or a text, by the spec's names."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from reporter.data.formats.stored_values import tidy
from reporter.spec.base import fold

HEADER_WITHIN = 100
TITLE_NOTE = "Rows above the header were skipped."
TWO_ROWS_NOTE = "The header was read from two rows."

_UNIT = re.compile(r"[(\[]\D+[)\]]|[-–%$€£¥]|(in )?(days|weeks|months|years|percent)|0/1|")
Merge = tuple[tuple[int, int], tuple[int, int]]  # (top, left), (bottom, right)


class Header(NamedTuple):
    """The titles, with the rows above them and the rows or lines above the data."""

    titles: list[str]
    first_row: int
    end: int
    separator: str = ""


def title_key(cell: str) -> str:
    return fold(tidy(cell))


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


def find_sheet_header(
    top: list[list[str]], merges: Sequence[Merge], names: Sequence[str], others: Sequence[str]
) -> Header:
    """The spec's `names` tell which row it is. Its `others` may be absent before the outcomes."""
    row = find_header(top, names)
    wanted = set(map(fold, [*names, *others]))
    candidates = [Header(top[row], row, row + 1)]
    for upper in range(len(top) - 1) if names else ():
        if row in (upper, upper + 1) or not holds_all(top[row], names):
            titles = _stacked(top[upper], top[upper + 1], _groups(top, upper, merges), wanted)
            candidates.append(Header(titles, upper, upper + 2))
    header = max(
        candidates, key=lambda it: [header_score(it.titles, n)[0] for n in (names, [*wanted])]
    )
    below = top[header.end : header.end + 1]
    if header is candidates[0] and below and _is_subheading(below[0], row, merges):
        return header._replace(end=row + 2)
    return header


def _groups(top: list[list[str]], row: int, merges: Sequence[Merge]) -> list[str]:
    """The row with each merged cell's text over all of its columns."""
    groups = top[row].copy()
    for (first, left), (_, right) in merges:
        if first == row:
            for position in range(left, min(right + 1, len(groups))):
                groups[position] = groups[left]
    return groups


def _stacked(upper: list[str], lower: list[str], groups: list[str], wanted: set[str]) -> list[str]:
    """A column is called by both of its cells, by its lower or by its upper: as the spec has it."""
    titles = []
    for above, below, group in zip(upper, lower, groups, strict=True):
        spellings = [f"{group} {below}", below] if below else [above]
        # A heading over several columns names none of them, and one over a number is no pair.
        if groups.count(above) == 1 and is_unit(below):
            spellings.append(above)
        titles.append(next((s for s in spellings if title_key(s) in wanted), below or above))
    return titles


def _is_subheading(cells: list[str], header_row: int, merges: Sequence[Merge]) -> bool:
    """Whether a row belongs to the header, as only a merge or units show: it may be a case."""
    merged = any(first == header_row < last for (first, _), (last, _) in merges)
    has_number = any(re.fullmatch(r"[-+\d.,: e]*\d%?", cell) for cell in cells)
    return are_units(cells) or (merged and any(cells) and not has_number)


def find_text_header(lines: Sequence[bytes], names: Sequence[str]) -> tuple[Header, bool]:
    """Find the header, and whether it ends with a row of units."""
    texts = [line.decode(errors="ignore") for line in lines]
    header = _best_header(texts, ",;\t|", names)
    if not holds_all(header.titles, names):  # spaces come last, as a title has them too
        spaced = _best_header(texts, " ", names)
        if holds_all(spaced.titles, names) or len(header.titles) == 1 < len(spaced.titles):
            header = spaced
    below = _header_candidates(texts[header.end :][:1], header.separator)
    has_units = any(are_units(row.titles) for row in below)
    return header._replace(end=header.end + has_units), has_units


def _best_header(lines: Sequence[str], separators: str, names: Sequence[str]) -> Header:
    each = (_header_candidates(lines, separator) for separator in separators)
    headers = sorted(chain(*each), key=lambda header: header.first_row) or [Header([], 0, 0, ",")]
    return headers[find_header([header.titles for header in headers], names)]


def _header_candidates(lines: Sequence[str], separator: str) -> Iterator[Header]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        for row, cells in enumerate(reader):
            yield Header(cells, row, reader.line_num, separator)
