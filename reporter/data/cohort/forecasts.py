"""The models' columns: read, put on their scale and checked."""

from collections import defaultdict

import numpy as np

from reporter.data.arrays import Floats
from reporter.data.parsing.numbers import LARGEST, NumberReader, Numbers, quotient
from reporter.data.parsing.selection import Selection
from reporter.spec.base import SUM_SLACK, fold
from reporter.spec.model import Spec
from reporter.spec.outcome import Target

_ROUNDING = 2.5e-7  # two steps of a 32-bit float above 1
_ROUNDING_OF_A_CLASS, _MOST_ROUNDING = 0.005, 0.04  # of probabilities given to two decimals


def read_forecast(table: Selection, spec: Spec, reader: NumberReader, name: str) -> Numbers:
    numbers = reader.read(table, name)
    users = (model for (model, _), column in spec.forecast_columns.items() if column == name)
    check_percent_unit(table, spec, name, numbers)
    if not spec.is_probability or all(model in spec.scores for model in users):
        return numbers
    values = numbers.values
    if spec.data.risks == "percent":
        if spec.is_derived(name) and (values > 0).any() and not (values > 1).any():
            table.refuse(
                f"no derived '{name}' is above 1, but 'data.risks: percent' would divide it by "
                "100. Multiply it by 100; or remove that key, and derive the other risks as shares"
            )
        values = _from_percent(table, name, numbers)
    elif numbers.percent.any():
        cause = f"'{name}' has percent signs, but lacks one"
        remedy = "Add the sign, or set 'data.risks: percent' if these are percentages too"
        table.refuse_rows(~numbers.percent & (values > 0), cause, remedy, name)
    outside = (values < 0) | (values > 1)
    if (near := outside & (values >= -_ROUNDING) & (values <= 1 + _ROUNDING)).any():
        table.note(f"Risks in '{name}' a rounding error outside [0, 1] were moved to the limit.")
        values[near] = np.clip(values[near], 0, 1)
        outside &= ~near
    remedy = "Give risks; a score or log-odds goes in as {score: column}"
    if spec.data.risks != "percent" and (values > 1).any() and not (values > 100).any():
        remedy = "If these are percentages, set 'data.risks: percent'; otherwise correct them"
    table.refuse_rows(outside, f"the risk '{name}' is outside [0, 1]", remedy, name)
    values[outside] = np.nan
    return numbers._replace(values=values)


def check_percent_unit(table: Selection, spec: Spec, name: str, numbers: Numbers) -> None:
    """Refuse a unit of % for cells that show 38%, which a report would call 0.38 %."""
    if spec.is_probability or fold(spec.outcome.unit_name) not in ("%", "percent", "per cent"):
        return
    shown = table.shown_as_percent(name)
    if numbers.percent.any() or (shown is not None and shown.any()):
        table.refuse(
            f"'{name}' shows percentages, which are read as shares of 1 (38% is 0.38), but "
            f"'outcome.unit' is '{spec.outcome.unit_name}'. Remove the unit, and give any "
            "reference or limit as a share"
        )


def _from_percent(table: Selection, name: str, numbers: Numbers) -> Floats:
    """Divide percentages by 100, except where a cell shows 72% and so holds 0.72."""
    values, divided = numbers.values, numbers.percent
    small = ~divided & (values > 0) & (values <= 1 + _ROUNDING)
    if small.any():
        if (shown := table.shown_as_percent(name)) is not None:
            divided = divided | shown
        if not (values[~divided] > 1 + _ROUNDING).any() and (shown is None or shown.any()):
            table.refuse_rows(
                small & ~divided,
                f"'{name}' may hold either a percentage or a cell's share of 1",
                "If 0.72 means 72%, remove 'data.risks: percent'; otherwise give the whole column "
                "one format and save it as .xlsx or CSV",
                name,
            )
    if (divided & ~numbers.percent).any():
        table.note(f"Cells of '{name}' in a percent format were read as they are shown.")
    if (values[~divided] > 0).any():
        table.note("Risks were given as percentages, and divided by 100.")
    values = np.where(divided, values, quotient(values, 100))
    if not (values > 0.01).any():
        table.note(f"Read as percentages, no risk in '{name}' is above 1%.")
    return values


def are_totals(spec: Spec) -> bool:
    """Whether the predictions are for whole rows, and so must be divided by any exposure."""
    return bool(spec.exposure_column) and getattr(spec.outcome, "predictions", None) == "total"


def locked_exposure(spec: Spec) -> str | None:
    """The exposure, where the predictions or their bins mean nothing without it."""
    return spec.exposure_column if are_totals(spec) or spec.bins.equal == "exposure" else None


def read_exposure(table: Selection, reader: NumberReader, name: str) -> Numbers:
    numbers = reader.read(table, name)
    unexposed = numbers.values < 1 / LARGEST
    remedy = "Correct it, or leave such rows out with an eligibility rule"
    table.refuse_rows(unexposed, f"the exposure '{name}' is not positive", remedy, name)
    numbers.values[unexposed] = np.nan
    return numbers


def check_sums(table: Selection, spec: Spec, columns: dict[str, Floats]) -> None:
    together = defaultdict(list)
    for (model, target), name in spec.forecast_columns.items():
        together[model, target.horizon].append(name)
    for (model, _), names in together.items():
        if len(names) < 2 or model in spec.scores:
            continue
        total = sum((columns[name] for name in sorted(names)), np.zeros(table.size))
        risks = f"the risks of model '{model}' ({', '.join(names)})"
        if spec.outcome.is_exhaustive and len(names) == len(spec.events):
            slack = min(_ROUNDING_OF_A_CLASS * len(names), _MOST_ROUNDING) + 1e-12
            faulty, cause = np.abs(total - 1) > slack, f"{risks} do not sum to 1"
            remedy = "Give each class's probability"
        else:
            faulty, cause = total > 1 + SUM_SLACK + 1e-12, f"{risks} sum to more than 1"
            remedy = "Give each event's cumulative incidence, allowing for the competing events"
        table.refuse_rows(faulty, cause, remedy, *names)


def check_edges(table: Selection, spec: Spec, values: dict[tuple[str, Target], Floats]) -> None:
    for key in spec.forecasts:
        if edges := spec.edges_for(key[1]):
            name = spec.prediction_columns[key]
            outside = (values[key] < edges[0]) | (values[key] > edges[-1])
            cause = f"the prediction '{name}' is outside the bins ({edges[0]:g} to {edges[-1]:g})"
            table.refuse_rows(outside, cause, "Widen 'bins.edges'", name)
