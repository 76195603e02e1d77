"""The results table as a document reads it: in cells and columns."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from reporter.report.blocks import (
    Blocks,
    Heading,
    PrintedTable,
    TableCell,
    TableColumn,
    text_column,
)
from reporter.report.sections.titles import PLAN_TITLES, TITLES
from reporter.results.assessment import Assessment, Projection
from reporter.results.conclusions import Caveat
from reporter.results.key import Key
from reporter.results.metric import Metric, MetricRef, Role
from reporter.results.series import Series, SeriesKind
from reporter.results.table import Row
from reporter.spec.outcome import Target
from reporter.wording.caveats import reworded
from reporter.wording.notation import DASH, NBSP, Notation
from reporter.wording.numbers import capital
from reporter.wording.reasons import text_of
from reporter.wording.voice import Spoken, Voice

_FIGURE_SPACE, _EN_SPACE = "\u2007", "\u2002"


class View(Voice[Spoken]):
    @cached_property
    def metrics(self) -> list[Metric]:
        """The metrics that have a row, in the order of their declaration."""
        present = {row.metric for row in self.table}
        return [metric for name, metric in self.table.metrics.items() if name in present]

    def having(self, *roles: Role) -> list[Metric]:
        return [metric for metric in self.table.metrics.having(*roles) if metric in self.metrics]

    @property
    def size_metrics(self) -> list[Metric]:
        """The counts that stand beside every estimate."""
        return self.having(Role.COUNTS) + (self.having(Role.EXPOSURE) if self.has_exposure else [])

    def anchor(self, section: str, key: Key) -> str:
        """A name for the table or figure in a section that is about the key's target and subgroup.
        If none takes the name, a link goes to the target's, or else to the section."""
        place = [self.spec.targets.index(key.target)]
        if key.subgroup:
            place.append(list(self.protocol.levels).index(key.subgroup))
        return "/".join(map(str, [section, *place]))

    def title(self, section: str) -> str:
        return (TITLES | PLAN_TITLES | self.words.titles)[section]

    def cell(self, row: Row, notation: Notation | None = None, interval: bool = True) -> TableCell:
        if row.estimate is None:
            return TableCell(DASH, reason=text_of(row.reason) or "Not available")
        notation = notation or self.notation([row])
        limits = notation.interval(row) if interval else ""
        return TableCell(notation(row.estimate), limits and f"({limits})")

    def cells(self, rows: Sequence[Row], interval: bool = True) -> list[TableCell]:
        notation = self.notation(rows) if rows else None
        return [self.cell(row, notation, interval) for row in rows]

    def column(
        self, metric: MetricRef, keys: Sequence[Key], heading: str = "", interval: bool = True
    ) -> TableColumn:
        rows = [self.table.get(metric, key) for key in keys]
        cells = self.cells(rows, interval)
        heading = heading or self.metric(metric).heading or self.heading(rows[0])
        if any(cell.interval for cell in cells):
            heading += f" (95%{NBSP}CI)"
        return TableColumn(heading, cells, metrics=frozenset([rows[0].metric]))

    def columns(self, metrics: Iterable[MetricRef], keys: Sequence[Key]) -> list[TableColumn]:
        """Make a column for each metric. A role stands for every metric that has it."""
        found = (
            self.having(each) if isinstance(each, Role) else [self.metric(each)] for each in metrics
        )
        return [self.column(metric, keys) for some in found for metric in some]

    def level_column(self, keys: Sequence[Key]) -> TableColumn:
        return text_column("Group", list(map(self.level_name, keys)))

    def level_table(
        self, caption: str, keys: Sequence[Key], columns: Iterable[TableColumn], note: str = ""
    ) -> PrintedTable:
        """Lay out a row for each level, under its subgroup. The whole cohort's row is a total."""
        totals = frozenset(place for place, key in enumerate(keys) if key.level is None)
        headings = [self.subgroup_name(key) or None for key in keys]
        return PrintedTable(caption, [self.level_column(keys), *columns], headings, totals, note)

    def model_column(self, keys: Iterable[Key]) -> TableColumn:
        return text_column("Model", [self.model_name(key.model) for key in keys])

    def bin_column(self, keys: Sequence[Key]) -> TableColumn:
        """Name the bins of one model and target."""
        names = self.bin_names(keys[0])
        texts = [names[key.bin - 1] if key.bin else "All" for key in keys]
        if self.grades(keys[0]):
            return text_column("Grade", texts)
        digits = len(str(len(names)))
        return text_column(
            f"Bin of {self.words.predicted} {self.terms.prediction}",
            [
                f"{key.bin:{_FIGURE_SPACE}>{digits}}{_EN_SPACE}{text.replace(' ', NBSP)}"
                if key.bin
                else text
                for key, text in zip(keys, texts, strict=True)
            ],
        )


class ReportView(View[Assessment]):
    def __init__(self, assessment: Assessment) -> None:
        super().__init__(assessment)
        self._series = {(s.kind, s.model, s.target, s.part): s for s in assessment.series}

    @cached_property
    def caveats(self) -> list[Caveat]:
        """The caveats with the reader's names, where results.json has the spec's."""
        own = (reworded(self, caveat) for caveat in self.subject.caveats)
        return [c._replace(subgroup=c.subgroup and self.name(c.subgroup)) for c in own]

    def series(self, kind: SeriesKind, key: Key, part: str | None = None) -> Series | None:
        """Find a series, unless it is absent or has no point left to draw."""
        series = self._series.get((kind, key.model, key.target, part))
        return series if series and any(y is not None for y in series.y) else None

    def thresholds(self, target: Target) -> list[Key]:
        """Give the planned thresholds, as keys for no model."""
        return [Key(target=target, threshold=t) for t in self.spec.thresholds_for(target)]

    @property
    def has_back_test(self) -> bool:
        """Whether the back-test is printed, and is then the one table by grade."""
        return self.spec.profile == "credit" and bool(self.having(Role.BACK_TEST))

    def event_heading(self, key: Key) -> Blocks:
        if len(self.targets) > 1:
            yield Heading(capital(self.outcome(key)))


AnyView = View[Assessment | Projection]
