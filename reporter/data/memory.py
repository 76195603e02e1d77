"""The memory that a cohort will take, from peaks measured on millions of rows."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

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
_ALWAYS_AT_HAND = 5e7  # so that a small run need not ask the system
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# In versions 2 and 1 of cgroups: the limit, the use, and the cached files that can be given up.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def bytes_to_read(spec: Spec, rows: int) -> int:
    numbers = {*spec.forecast_columns.values(), *spec.cut_columns, *spec.covariates, *spec.describe}
    numbers.update((*spec.derive, *spec.equations.inputs) if spec.derive else ())
    return rows * (_TO_READ + _FOR_A_NUMBER * len(numbers) + _FOR_A_LABEL * len(spec.label_columns))


def bytes_to_analyse(spec: Spec, rows: int) -> int:
    fixed, for_a_model = _TO_ANALYSE[spec.outcome.form]
    design = 0 if spec.design.is_simple else _FOR_A_DESIGN
    return rows * (fixed + for_a_model * len(spec.models) + design)


def room_for(need: int, most: int) -> int:
    """Count how many times over the free memory holds `need` bytes, up to `most`."""
    return most if need * most <= _ALWAYS_AT_HAND else min(_free() // need, most)


def require_memory(name: str, rows: int, need: int) -> None:
    if not room_for(need, 1):
        raise InputError(
            f"{name}: {rows:,} rows need about {need / 1e9:.1f} GB of memory, and "
            f"{_free() / 1e9:.1f} GB are free. Allow more memory or use fewer models; or, if the "
            "rows are of several periods, add 'periods' to the spec."
        )


def _free() -> int:
    """The least that the machine, the container and the limit on address space leave free."""
    import psutil

    rooms = [psutil.virtual_memory().available, *_left_in_control_groups()]
    if sys.platform == "linux":
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            rooms.append(limit - process.memory_info().vms)
    return max(min(rooms), 0)


def _left_in_control_groups() -> Iterator[int]:
    """The room under the limit of this process's group, and of each group above it."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers in _GROUP_FILES:
            limit, usage, cache = _GROUP_FILES[controllers]
            for level in (own := Path(group.lstrip("/")), *own.parents):
                folder = _GROUPS / controllers / level
                with suppress(OSError, ValueError):  # not mounted here, or 'max' for no limit
                    room = int((folder / limit).read_text()) - int((folder / usage).read_text())
                    lines = stat.read_text() if (stat := folder / "memory.stat").exists() else ""
                    yield room + int(dict(map(str.split, lines.splitlines())).get(cache, 0))
