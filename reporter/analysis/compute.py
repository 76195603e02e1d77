"""Every row and series of a plan."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from threading import local
from typing import NamedTuple, cast

import numpy as np

from reporter.analysis import cores
from reporter.analysis.computed import Computed, Measured
from reporter.analysis.imputed import Pooled
from reporter.analysis.metrics import catalogue
from reporter.analysis.rows import AnalysedRows, Arranged
from reporter.analysis.series import at_risk, target_series
from reporter.analysis.tabulate import Tabulator
from reporter.data.memory import bytes_to_analyse, room_for
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.series import Series
from reporter.spec.analysis import Criterion
from reporter.spec.outcome import Target

_Made = Measured | Series
_Step = Callable[[Arranged], Iterable[_Made]]

# A result costs about as much as this many rows in one pass; and a fork as much as this work.
_ROWS_FOR_A_RESULT, _LEAST_WORK_TO_FORK = 100, 200_000
# In groups smaller than this the time goes to Python, not NumPy, and threads only get in the way.
_LEAST_ROWS_FOR_THREADS = 20_000
# Under a design, results hold a term for each row until their target's cells have been compared.
_MOST_ROWS_IN_A_WAVE = 4_000_000


class _Unit(NamedTuple):
    imputation: int
    target: Target


def compute(
    imputations: list[AnalysedRows],
    progress: cores.Progress | None = None,
    only: Sequence[Criterion] | None = None,
) -> Computed:
    """Unimputed rows count as one imputation. Given `only`, it is what those criteria need."""
    spec, size = imputations[0].spec, len(imputations[0])
    tabulator = Tabulator(spec, imputations[0].protocol, only)
    units = [_Unit(number, t) for number in range(len(imputations)) for t in spec.targets]
    each = [Computed(catalogue(spec)) for _ in imputations]
    workers, work = _workers(tabulator, size, len(imputations)), _Work(imputations, tabulator)
    freedom = replace(imputations[0]).design.freedom
    at_once = max(_MOST_ROWS_IN_A_WAVE // size // workers, 1) * workers

    def report(start: int, count: int, share: float) -> None:
        if progress:
            progress((start + share * count) / len(units))

    with cores.ONE_BLAS_THREAD, np.errstate(all="ignore"):  # an overflow becomes a null
        for start in range(0, len(units), at_once):
            steps = {unit: _steps(tabulator, unit.target) for unit in units[start:][:at_once]}
            tasks = [partial(work.run, unit, step) for unit in steps for step in steps[unit]]
            made = iter(cores.side_by_side(tasks, workers, partial(report, start, len(steps))))
            for unit, own in steps.items():
                for _ in own:
                    each[unit.imputation].extend(next(made))
                each[unit.imputation].relate_cells(freedom)
        work.forget()
        for computed, rows in zip(each, imputations, strict=True):
            computed.extend(tabulator.of_rows(replace(rows)))
        computed = each[0] if len(each) == 1 else Pooled(each)
        computed.extend(list(tabulator.from_table(computed)))
    return computed


def _workers(tabulator: Tabulator, size: int, imputations: int) -> int:
    passes = len(tabulator.spec.targets) * (1 + len(tabulator.levels))
    work = imputations * (size * passes + _ROWS_FOR_A_RESULT * tabulator.row_count())
    levels = max(map(len, tabulator.levels.values()), default=1)
    if cores.can_fork():
        is_worth_it = work >= _LEAST_WORK_TO_FORK
    else:
        is_worth_it = size >= _LEAST_ROWS_FOR_THREADS * min(levels, 5)
    most = cores.free_cores() if is_worth_it else 1
    return max(room_for(bytes_to_analyse(tabulator.spec, size), most), 1)


class _Work:
    """Each worker keeps the rows as its latest step arranged them."""

    def __init__(self, imputations: list[AnalysedRows], tabulator: Tabulator) -> None:
        spec, self._imputations = tabulator.spec, imputations
        self._latest = local()
        # Intervals at other levels are asked of these alone, and the rest would only take room.
        self._with_limits = {criterion.metric for criterion in spec.criteria}
        self._with_limits.add(catalogue(spec).name(Role.RESIDUAL))
        if len(imputations) > 1:
            self._with_limits = set(catalogue(spec))

    def run(self, unit: _Unit, step: _Step) -> list[_Made]:
        return [
            item._replace(limits=None)
            if isinstance(item, Measured)
            and item.limits
            and item.row.metric not in self._with_limits
            else item
            for item in step(self._arranged(unit))
        ]

    def _arranged(self, unit: _Unit) -> Arranged:
        latest = self._latest
        if (before := getattr(latest, "unit", None)) != unit:
            if not before or before.imputation != unit.imputation:
                # A copy, so that what it works out goes with it.
                latest.rows = replace(self._imputations[unit.imputation])
            latest.arranged = None
            latest.unit, latest.arranged = unit, latest.rows.arranged(unit.target)
        return cast(Arranged, latest.arranged)

    def forget(self) -> None:
        self._latest = local()


def _steps(tabulator: Tabulator, target: Target) -> list[_Step]:
    steps: list[_Step] = [partial(_cohort, tabulator)]
    for subgroup, names in tabulator.levels.items():
        steps += [partial(_level, tabulator, subgroup, code) for code in range(len(names))]
    if tabulator.spec.is_timed and tabulator.is_whole:
        steps.append(partial(_follow_up, tabulator, target.event == tabulator.spec.events[0]))
    return steps


def _cohort(tabulator: Tabulator, arranged: Arranged) -> Iterator[_Made]:
    # Copies, so that their working arrays go when this step ends.
    shared = arranged.whole
    cell = replace(shared.cell, sample=replace(shared.cell.sample), parent=shared.cell)
    whole = shared.with_forecasts(cell, lambda f: replace(f, cell=cell, parent=f))
    yield from tabulator.group(Key(target=cell.target), whole)
    yield from target_series(whole) if tabulator.is_whole else ()


def _level(tabulator: Tabulator, subgroup: str, code: int, arranged: Arranged) -> Iterator[_Made]:
    level, whole = tabulator.levels[subgroup][code], arranged.whole
    key = Key(target=whole.cell.target, subgroup=subgroup, level=level)
    return tabulator.group(key, whole.part(arranged.members(subgroup, code)))


def _follow_up(tabulator: Tabulator, is_first: bool, arranged: Arranged) -> Iterator[_Made]:
    yield from tabulator.follow_up(arranged, is_first)
    if is_first:
        yield at_risk(arranged.whole.cell)
