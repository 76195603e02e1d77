"""An assessment as a Python user meets them: data frames, figures and a notebook display."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from reporter.analysis.metrics import DEFINITIONS
from reporter.errors import InputError, suggestion
from reporter.report.outputs import matplotlib_figures, notebook_html
from reporter.report.records import result_records, verdict_records
from reporter.results.assessment import Assessment
from reporter.results.conclusions import Caveat

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class Results(Assessment):
    """What `analyse` returns."""

    def frame(self, *metrics: str) -> "DataFrame":
        """The results table, or its rows for some metrics. It has every period."""
        for name in metrics:
            if name not in DEFINITIONS:
                raise InputError(f"'{name}' is not a metric. {suggestion(name, DEFINITIONS)}")
        columns, rows = result_records(self)
        place = columns.index("metric")
        rows = [row for row in rows if not metrics or row[place] in metrics]
        return _frame(columns, rows).astype({"bin": "Int64"})

    def criteria_frame(self) -> "DataFrame":
        return _frame(*verdict_records(self))

    def caveats_frame(self) -> "DataFrame":
        return _frame(Caveat._fields, self.caveats).drop(columns="facts")

    def figures(self) -> "dict[str, Figure]":
        """The report's figures by name. They are not registered with pyplot."""
        return matplotlib_figures(self)

    def _repr_html_(self) -> str:
        return notebook_html(self)


def _frame(columns: Iterable[str], rows: Iterable[Any]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(list(rows), columns=list(columns))
