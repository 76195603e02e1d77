"""Rows about follow-up as a whole: who stays free of every event, and who is lost."""

from collections.abc import Iterator

import numpy as np

from reporter.analysis.layout import Layout
from reporter.analysis.metrics.level import observed
from reporter.analysis.table import Key, Row
from reporter.analysis.tabulate import attempt, to_row
from reporter.stats.censoring import runs
from reporter.stats.estimate import NotEstimable
from reporter.stats.follow_up import compare_losses, expected_losses


def event_free_rows(layout: Layout) -> Iterator[Row]:
    yield to_row(Key(), "observed_event_free", attempt(observed, layout.event_free))
    events = layout.spec.outcome.event_names
    for model in layout.spec.models:
        key, name = Key(model=model), "predicted_event_free"
        if all((model, event) in layout.forecasts for event in events):
            risk = sum(layout.forecasts[model, event].mean_prediction for event in events)
            yield Row(*key, name, max(1 - risk, 0.0))
        else:
            yield Row(*key, name, reason="The model does not predict every event")


def censoring_rows(layout: Layout) -> Iterator[Row]:
    cell = layout.any_cell
    lost, follow_up = cell.sample.lost, cell.follow_up
    assert lost is not None and follow_up is not None
    strata, keys = runs(cell.sample.stratum, len(lost)), follow_up.keys
    expected = np.concatenate([expected_losses(keys[s], lost[s]) for s in strata])
    partitions = {Key(subgroup=name): codes for name, codes in layout.codes.items()} | {
        Key(model=model, event=event): forecast.bins
        for (model, event), forecast in layout.forecasts.items()
        if forecast.bins is not None
    }
    names = ("censoring_p", "censoring_ratio")
    for key, codes in partitions.items():
        try:
            values = compare_losses(lost, expected, codes)
            yield from (Row(*key, name, value) for name, value in zip(names, values, strict=True))
        except NotEstimable as reason:
            yield from (Row(*key, name, reason=str(reason)) for name in names)
