"""Fitting a table to the page. WeasyPrint would measure every cell twice to do the same."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from reporter.report.blocks import Cell, Column, Table
from reporter.report.fonts import can_measure, width_of
from reporter.report.look import STRIP_SIZE, TEXT_WIDTH
from reporter.report.notation import NBSP

GAP = 7.0  # between columns, in points
_FIGURE_SPACE = "\u2007"
_BOLD = 1.06  # how much wider the stressed face runs
_BADGE = 12.0  # the room for a verdict's sign
_NARROWEST_TEXT = 76.0
_LINES_IN_A_BLOCK = 20


class Fit(NamedTuple):
    widths: list[float]  # in points, each with its gap
    is_roomy: bool  # whether every number fits on one line with its interval


def blank(width: float) -> str:
    """Spaces that do not break or collapse, as near to `width` ems as they can come."""
    wide, thin = width_of(_FIGURE_SPACE), width_of(NBSP)
    most = max(int(width / wide + 1e-6), 0)
    mixes = [
        (n, max(round((width - n * wide) / thin), 0)) for n in range(max(most - 2, 0), most + 1)
    ]
    wides, thins = min(
        mixes, key=lambda mix: round(abs(mix[0] * wide + mix[1] * thin - width), 2) - 1e-4 * mix[0]
    )
    return _FIGURE_SPACE * wides + NBSP * thins


def aligned(column: Column) -> Column:
    """With its intervals padded to one width, so that the estimates before them line up."""
    if column.is_text or not any(cell.interval for cell in column.cells):
        return column
    widths = [width_of(cell.interval) for cell in column.cells]
    widest = max(widths)
    cells = [
        cell._replace(interval=cell.interval + blank(widest - width))
        for cell, width in zip(column.cells, widths, strict=True)
    ]
    return column._replace(cells=cells)


def _text(cell: Cell) -> str:
    return f"{cell.text} {cell.interval}" if cell.interval else cell.text


def _needs(column: Column, size: float) -> tuple[float, float, float]:
    """A column's width if intervals go on a second line; if not; and if its heading is one line."""
    if column.ruler:
        return (STRIP_SIZE[0] + GAP,) * 3
    word = max(map(width_of, column.heading.split(" ")))
    whole = max(width_of(_text(cell)) for cell in column.cells)
    parts = max(width_of(part) for cell in column.cells for part in (cell.text, cell.interval))
    extra = GAP + _BADGE * any(cell.style.startswith("verdict") for cell in column.cells)
    least, usual, most = (
        _BOLD * size * max(word, width) + extra
        for width in (parts, whole, max(whole, width_of(column.heading)))
    )
    return min(least, max(_NARROWEST_TEXT, extra + 60)) if column.is_text else least, usual, most


def _levelled(floors: Sequence[float], wishes: Sequence[float]) -> list[float]:
    """Widths between the two that fill the page: the widest wishes are the ones cut back."""
    low, high = 0.0, TEXT_WIDTH
    for _ in range(20):
        cap = (low + high) / 2
        widths = [max(f, min(w, cap)) for f, w in zip(floors, wishes, strict=True)]
        low, high = (cap, high) if sum(widths) < TEXT_WIDTH else (low, cap)
    return [width * TEXT_WIDTH / sum(widths) for width in widths]


def fit(columns: Sequence[Column], size: float) -> Fit:
    least, usual, most = zip(*(_needs(column, size) for column in columns), strict=True)
    if sum(most) <= TEXT_WIDTH:
        stretching = [not column.ruler for column in columns]
        slack = (TEXT_WIDTH - sum(most)) / sum(stretching)
        return Fit([w + slack * s for w, s in zip(most, stretching, strict=True)], True)
    if sum(usual) <= TEXT_WIDTH:
        return Fit(_levelled(usual, most), True)
    unbroken = [a if c.is_text else b for c, a, b in zip(columns, least, usual, strict=True)]
    if sum(unbroken) <= TEXT_WIDTH:
        return Fit(_levelled(unbroken, usual), True)
    wishes = [b if c.is_text else a for c, a, b in zip(columns, least, usual, strict=True)]
    return Fit(_levelled(least, wishes), False)


def as_lines(rows: Sequence[Sequence[Cell]], widths: Sequence[float], size: float) -> list[str]:
    """Rows of a label and numbers as blocks of spaced text: one box a row, and not one a cell."""
    edges = [edge / size for edge in accumulate(widths)]
    lines = [_line(cells, edges) for cells in rows]
    starts = range(0, len(lines), _LINES_IN_A_BLOCK)
    return ["\n".join(lines[start : start + _LINES_IN_A_BLOCK]) for start in starts]


def _line(cells: Sequence[Cell], edges: Sequence[float]) -> str:
    label = cells[0].text
    is_inline = can_measure(label) and width_of(label) <= edges[0]
    line, used = (label, width_of(label)) if is_inline else (label + "\n", 0.0)
    for cell, edge in zip(cells[1:], edges[1:], strict=True):
        text = _text(cell).replace(" ", NBSP)
        # A little short of the edge, so that rounding cannot wrap the line.
        text = blank(edge - 0.15 - used - width_of(text)) + text
        line, used = line + text, used + width_of(text)
    return line


class Setting(NamedTuple):
    table: Table
    fit: Fit
    is_lines: bool


def set_table(table: Table, size: float) -> Setting:
    fitted = fit([aligned(column) for column in table.columns], size)
    if fitted.is_roomy:
        table.columns = [aligned(column) for column in table.columns]
    return Setting(table, fitted, table.is_dense and fitted.is_roomy)
