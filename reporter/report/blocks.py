"""What a document is made of. Every string here is plain text: the templates hold the markup."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import ClassVar, Literal, NamedTuple, TypeVar

from reporter.report.charts import legend
from reporter.report.charts.chart import Chart
from reporter.results.conclusions import Caveat, Light

_REASON_MARKS = "*†‡§¶"
_Item = TypeVar("_Item")


class TableCell(NamedTuple):
    text: str
    interval: str = ""
    reason: str | None = None  # why there is no number
    link: str | None = None  # an anchor, or the id of a section
    strip: Chart | None = None  # its row of a forest plot
    outcome: Light | None = None  # if it is a verdict
    is_warning: bool = False
    counts: str = ""  # what it rests on, set beneath it
    shade: float = 0  # in a heat map, from 0 to 1


class TableColumn(NamedTuple):
    heading: str
    cells: Sequence[TableCell]
    is_text: bool = False
    metrics: frozenset[str] = frozenset()  # those whose values it prints
    ruler: Chart | None = None  # the scale of a column of strips
    is_boxed: bool = False  # its cells are the squares of a row of lights, or of a heat map

    @property
    def has_intervals(self) -> bool:
        return any(cell.interval for cell in self.cells)


def text_column(heading: str, texts: Sequence[str | TableCell]) -> TableColumn:
    return TableColumn(
        heading, [TableCell(t) if isinstance(t, str) else t for t in texts], is_text=True
    )


class RowGroup(NamedTuple):
    heading: str | None
    rows: list[tuple[int, tuple[TableCell, ...]]]


@dataclass(kw_only=True)
class Exhibit:
    """A table or figure: it has a number, and can be linked to."""

    anchor: str = ""  # by which findings refer to it, from `View.anchor`
    number: str = ""

    @property
    def kind(self) -> str:
        return "Figure"

    @property
    def label(self) -> str:
        return f"{self.kind} {self.number}"

    @property
    def id(self) -> str:
        return self.label.lower().replace(" ", "-")


@dataclass
class PrintedTable(Exhibit):
    macro: ClassVar[str] = "table"
    caption: str
    columns: list[TableColumn]
    headings: Sequence[str | None] = ()  # each row's group; a change starts a new one
    totals: frozenset[int] = frozenset()  # the rows to stress
    note: str = ""
    chart: Chart | None = None  # for a forest plot: the same as a figure that stands alone
    boxes: Literal["lights", "heat"] | None = None  # what its boxed columns are
    has_upright_headings: bool = False  # of boxed columns too narrow for them
    reasons: dict[str, str] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        self.columns = [c._replace(cells=list(map(self._marked, c.cells))) for c in self.columns]

    def _marked(self, cell: TableCell) -> TableCell:
        if not cell.reason:
            return cell
        repeats, place = divmod(len(self.reasons), len(_REASON_MARKS))
        mark = self.reasons.setdefault(cell.reason, _REASON_MARKS[place] * (repeats + 1))
        return cell._replace(text=cell.text + mark)

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    @property
    def kind(self) -> str:
        return "Figure" if self.chart else "Table"

    @property
    def is_grid(self) -> bool:
        return any(cell.counts for column in self.columns for cell in column.cells)

    @property
    def footnote(self) -> str:
        reasons = (f"{mark}\u00a0{reason}." for reason, mark in self.reasons.items())
        return " ".join(filter(None, (self.note, *reasons)))

    def groups(self) -> list[RowGroup]:
        groups: list[RowGroup] = []
        for index, cells in enumerate(zip(*(c.cells for c in self.columns), strict=True)):
            heading = self.headings[index] if self.headings else None
            if not groups or groups[-1].heading != heading:
                groups.append(RowGroup(heading, []))
            groups[-1].rows.append((index, cells))
        return groups


@dataclass
class Figure(Exhibit):
    macro: ClassVar[str] = "figure"
    caption: str
    panels: list[Chart]
    note: str = ""

    @property
    def legend(self) -> dict[str, Chart]:
        return legend.keys(self.panels)


@dataclass
class Heading:
    macro: ClassVar[str] = "heading"
    text: str


@dataclass
class Text:
    macro: ClassVar[str] = "text"
    text: str
    lead: str = ""  # set in bold before the text
    role: Literal["statement", "small_print", "commentary"] = "statement"


@dataclass
class Facts:
    macro: ClassVar[str] = "facts"
    items: list[tuple[str, str]]
    role: Literal["definitions", "small_print", "hashes"] = "definitions"


@dataclass
class Caveats:
    macro: ClassVar[str] = "caveats"
    items: list[Caveat]


@dataclass
class Links:
    macro: ClassVar[str] = "links"
    lead: str
    items: list[tuple[str, str]]  # a text, and an anchor


@dataclass
class Folded:
    """Detail: folded in the HTML, and printed only under `report.detail: full`."""

    macro: ClassVar[str] = "folded"
    title: str
    blocks: "list[Block]"


@dataclass
class Listing:
    macro: ClassVar[str] = "listing"
    text: str


@dataclass
class SignOff:
    macro: ClassVar[str] = "sign_off"
    roles: Sequence[str]


class Fact(NamedTuple):
    name: str
    value: str
    detail: str = ""
    is_doubtful: bool = False


@dataclass
class Particulars:
    """What was validated, on whom, and under what plan."""

    macro: ClassVar[str] = "particulars"
    items: list[Fact]


@dataclass
class KeyNumbers:
    macro: ClassVar[str] = "key_numbers"
    items: list[Fact]


@dataclass
class Headline:
    macro: ClassVar[str] = "headline"
    text: str


class CriterionLine(NamedTuple):
    number: int
    requirement: str
    result: str
    verdict: TableCell


@dataclass
class Scorecard:
    """A verdict for each criterion."""

    macro: ClassVar[str] = "scorecard"
    lines: list[CriterionLine]
    unlisted: str = ""  # the tally of those that have no line
    originally: str = ""  # the tally under the plan as it was before outcomes were read


@dataclass
class KeyMessage:
    macro: ClassVar[str] = "key_message"
    topic: str
    text: str
    anchor: str  # of what bears it out
    is_concern: bool = False


@dataclass
class Opinion:
    """The author's own words."""

    macro: ClassVar[str] = "opinion"
    text: str
    issues: str  # their tally


@dataclass
class Glance:
    """The first model's calibration, beside the subgroups that matter."""

    macro: ClassVar[str] = "glance"
    chart: Chart | None
    groups: PrintedTable | None
    note: str


@dataclass
class MainCaveats:
    macro: ClassVar[str] = "main_caveats"
    items: list[Caveat]
    closing: str


SummaryBlock = (
    Particulars | Headline | Scorecard | Opinion | KeyNumbers | Glance | KeyMessage | MainCaveats
)
Block = (
    PrintedTable | Figure | Heading | Text | Facts | Caveats | Links | Folded | Listing | SignOff
)
Blocks = Iterator[Block]


def folded(title: str, blocks: Iterable[Block]) -> Blocks:
    """Fold some blocks under a title, unless there are none."""
    if inside := list(blocks):
        yield Folded(title, inside)


def unfolded(blocks: Iterable[Block], with_detail: bool = True) -> Blocks:
    for block in blocks:
        if not isinstance(block, Folded):
            yield block
        elif with_detail:
            yield from unfolded(block.blocks)


def in_parts(items: Sequence[_Item], most: int) -> Iterator[tuple[Sequence[_Item], bool, bool]]:
    """Even parts of what is too wide for one table, and whether each is the first and the last."""
    size = ceil(len(items) / ceil(len(items) / most))
    for start in range(0, len(items), size):
        yield items[start : start + size], not start, start + size >= len(items)


def caveat_anchor(caveat: Caveat) -> str:
    return f"caveats/{caveat.code}/{caveat.subgroup}"


def caveat_title(caveat: Caveat) -> str:
    return ": ".join(filter(None, (caveat.title, caveat.subgroup)))


@dataclass
class Chapter:
    id: str
    title: str
    blocks: list[Block]
    is_appendix: bool = False
    number: str = ""
