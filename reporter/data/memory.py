"""The memory that a cohort will take, from peaks measured on millions of rows."""

from reporter.errors import InputError
from reporter.spec.model import Spec
from reporter.spec.outcome import Form

# For each row, in one worker: whatever the models, and for each model of one event.
_TO_ANALYSE: dict[Form, tuple[int, int]] = {
    "status": (15, 65),
    "amount": (100, 55),
    "time": (200, 40),
}
_FOR_A_DESIGN = 100
_TO_READ, _FOR_A_NUMBER, _FOR_A_LABEL = 50, 10, 4
_ALWAYS_AT_HAND = 1.5e9  # so that a small run need not ask the system


def bytes_to_read(spec: Spec, rows: int) -> int:
    numbers = {*spec.forecast_columns.values(), *spec.cut_columns, *spec.covariates, *spec.describe}
    return rows * (_TO_READ + _FOR_A_NUMBER * len(numbers) + _FOR_A_LABEL * len(spec.label_columns))


def bytes_to_analyse(spec: Spec, rows: int) -> int:
    fixed, for_a_model = _TO_ANALYSE[spec.outcome.form]
    has_design = bool(spec.design.weight or spec.design.cluster)
    return rows * (fixed + for_a_model * len(spec.models) + _FOR_A_DESIGN * has_design)


def room_for(need: int, most: int) -> int:
    """How many times over the free memory holds it, up to `most`."""
    return most if need * most <= _ALWAYS_AT_HAND else min(_free() // need, most)


def require_memory(name: str, rows: int, need: int) -> None:
    if not room_for(need, 1):
        raise InputError(
            f"{name}: {rows:,} rows need about {need / 1e9:.1f} GB of memory, and "
            f"{_free() / 1e9:.1f} GB are free. Use a larger machine or fewer models; or, if the "
            "rows are of several periods, add 'periods' to the spec."
        )


def _free() -> int:
    import psutil

    return psutil.virtual_memory().available
