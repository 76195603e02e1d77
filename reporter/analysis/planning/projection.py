"""What to expect of each cell if the predictions are right. No outcome is read."""

from math import log1p

import numpy as np

from reporter.analysis.computing.family import measured
from reporter.analysis.metrics import catalogue, counts, definitions, level
from reporter.analysis.metrics.projected import PlannedCell
from reporter.analysis.outcomes import OutcomeKind
from reporter.data.cohort import Predictions
from reporter.protocol.bins import bin_codes
from reporter.protocol.groups import level_codes
from reporter.protocol.plan import Protocol
from reporter.results.key import Key
from reporter.results.table import Row, Table
from reporter.spec.model import Spec
from reporter.stats.inference.design import Design
from reporter.stats.reasons import Reason, Why

_BLIND = (counts.n.name, counts.exposure.name, level.predicted.name)


def cell_sizes(spec: Spec, protocol: Protocol, predictions: Predictions) -> Table:
    """The cases, exposure and mean prediction of each group and bin."""
    everyone = (None, (None,), np.zeros(predictions.size, np.intp))
    partitions = [
        (name, protocol.levels[name], codes.astype(np.intp))
        for name, codes in level_codes(spec, protocol, predictions).items()
    ]
    exposure = None if predictions.exposure is None else np.nan_to_num(predictions.exposure)
    table = Table(catalogue(spec))
    has_exposure = not spec.is_probability and (exposure is not None or not spec.exposure_column)
    for model, target in spec.forecasts:
        values, count = (
            predictions.values[model, target],
            protocol.bin_count(model, target),
        )
        bins = bin_codes(spec, protocol, predictions, model, target)
        weights = (None, exposure, values if exposure is None else values * exposure)
        for subgroup, names, codes in [everyone, *partitions]:
            sums = [np.bincount(codes * count + bins, w, len(names) * count) for w in weights]
            for name, cells in zip(names, np.stack(sums, -1).reshape(-1, count, 3), strict=True):
                for number, (n, size, total) in enumerate([cells.sum(0).tolist(), *cells.tolist()]):
                    key = Key(model, None, target, subgroup, name, number or None)
                    table.add(Row(key if number else key.group, counts.n.name, int(n)))
                    if has_exposure:
                        table.add(Row(key if number else key.group, counts.exposure.name, size))
                    mean = Row(key, level.predicted.name, reason=Reason(Why.NO_CASES))
                    table.add(Row(key, mean.metric, total / size) if size else mean)
    return table


def project(kind: OutcomeKind, sizes: Table, inflation: float) -> Table:
    """Add the projections to the rows of a table that need no outcome."""
    table = Table(sizes.metrics, (row._replace(se=None) for row in sizes if row.metric in _BLIND))
    size = counts.n if kind.spec.is_probability else counts.exposure
    projected = definitions(kind.spec, "projection")
    for mean in (row for row in sizes if row.metric == level.predicted.name):
        cell = PlannedCell(kind, mean, sizes.value(size, mean.key), inflation)
        for definition in projected:
            table.add(measured(mean.key, definition, cell).rows[0])
    return table


def inflation_of(spec: Spec, predictions: Predictions | None) -> float:
    """Give the factor by which the spec's assumptions inflate the whole cohort's variance."""
    assume, together = spec.assume, 1.0
    if predictions and predictions.clusters is not None:
        design = Design.of(predictions.size, clusters=predictions.clusters)
        together = predictions.size / design.least_effective_size.item()
    lost = assume.lost or 0
    # At a constant rate of loss, the mean weight of events that come evenly.
    of_losses = lost / (1 - lost) / -log1p(-lost) if lost else 1
    return (
        (1 + (together - 1) * (assume.correlation or 0)) * (assume.design_effect or 1) * of_losses
    )
