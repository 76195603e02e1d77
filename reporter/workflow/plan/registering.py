"""The periods that a standing plan's history knows, against those in the data."""

from collections.abc import Collection, Mapping

from reporter.data.parsing.earlier_releases import misreadings
from reporter.data.reading import Source, open_periods, read_predictions
from reporter.protocol.comparing import column_changes
from reporter.protocol.history import Entry, Lock
from reporter.protocol.plan import Run
from reporter.spec.model import Spec

Registered = Mapping[str, Entry]


def period_runs(spec: Spec, data: Source | None) -> dict[str, Run]:
    """Hash each period's predictions, if the plan has periods. No outcome is read."""
    if not spec.periods:
        return {}
    reader = open_periods(spec, data)
    return {name: Run(reader.predictions(name).digests) for name in reader.periods}


def every_run(spec: Spec, data: Source | None) -> dict[str | None, Run]:
    """Hash the predictions of each period, or else of the one cohort under None."""
    runs: dict[str | None, Run] = dict(period_runs(spec, data).items())
    return runs or {None: Run(read_predictions(spec, data).digests)}


def period_changes(registered: Registered, spec: Spec, runs: dict[str, Run]) -> list[str]:
    """List how the predictions of `runs` differ from those that were registered."""
    changes = [
        f"period {name}: {change}"
        for name, run in runs.items()
        if name in registered
        for change in column_changes(registered[name].columns or {}, run.columns, spec.data.id)
    ]
    earlier = spec.origin.plan_format
    return changes + misreadings(spec, earlier) if changes and earlier else changes


def periods_gone(registered: Registered, names: Collection[str]) -> list[str]:
    """List the periods that were left out, which is a change like any other."""
    return [f"period {name} is no longer in the data" for name in registered if name not in names]


def baseline_moved(registered: Registered, spec: Spec, names: Collection[str]) -> list[str]:
    """Say so if another period now comes first, and so would fix the bins and levels."""
    was, now = next(iter(registered), None), next(iter(names), None)
    if spec.periods and not spec.periods.baseline and was in names and now not in registered:
        return [f"period {now} comes before {was}, and would replace it as the baseline"]
    return []


def with_periods(history: Lock, runs: dict[str, Run]) -> Lock:
    for name, run in runs.items():
        if name not in history.periods:
            history = history.append(
                "period_registered",
                period=name,
                columns=run.columns,
                with_outcomes=run.outcomes is not None,
            )
    return history
